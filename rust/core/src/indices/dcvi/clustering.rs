//! MST-DCVI: clusters from one spanning tree over the density cores.

use super::cores::Cores;
use super::landscape::Landscape;
use super::published::best_cut;
use crate::input::{NOISE, Space};
use crate::kernels::search::Tree;
use crate::kernels::spanning::boruvka;
use crate::memory::{ensure_room, filled};
use crate::{Result, Runtime};

pub struct Clustering {
    pub cores: Cores,
    /// Each row's cluster, numbered in the order of their first rows, or [`NOISE`].
    pub labels: Vec<u32>,
    /// The spanning tree's edges, as pairs of rows.
    pub edges: Vec<[u32; 2]>,
    /// The DCVI of each number of clusters that was tried, ascending.
    pub scores: Vec<(usize, f64)>,
}

pub fn mst_dcvi(space: &Space, rt: &Runtime) -> Result<Clustering> {
    let landscape = Landscape::of(space, rt)?;
    let (tree, points) = tree_of_cores(&landscape, rt)?;
    let mut edges = boruvka(&tree, None, rt)?;
    let cut = best_cut(&mut edges);

    ensure_room::<[u32; 8]>(space.rows())?;
    let mut of_core = filled(landscape.representatives.len(), NOISE)?;
    points.iter().zip(&cut.labels).for_each(|(&point, &label)| of_core[point as usize] = label);
    let label = |core: &u32| of_core.get(*core as usize).copied().unwrap_or(NOISE);
    let mut labels =
        landscape.by_row(&landscape.representatives.iter().map(label).collect::<Vec<_>>())?;
    number_by_first_row(&mut labels);

    let first_row =
        |&point: &u32| landscape.distinct.copies(landscape.tree.ids()[point as usize] as usize)[0];
    let rows: Vec<u32> = points.iter().map(first_row).collect();
    let edges = edges.iter().map(|edge| edge.ends.map(|end| rows[end as usize])).collect();
    Ok(Clustering { cores: Cores::of(&landscape)?, labels, edges, scores: cut.scores })
}

/// A tree over the cores, with ids in lexicographic order, and the point at each of its positions.
fn tree_of_cores(landscape: &Landscape, rt: &Runtime) -> Result<(Tree, Vec<u32>)> {
    let mut cores = landscape.tree.positions()?;
    cores.retain(|&point| landscape.representatives[point as usize] == point);
    let tree = Tree::new(landscape.tree.points().select(&cores, rt)?, rt)?;
    let points = tree.arrange(&cores);
    Ok((tree, points))
}

fn number_by_first_row(labels: &mut [u32]) {
    let highest = labels.iter().filter(|&&label| label != NOISE).max();
    let mut numbers = vec![NOISE; highest.map_or(0, |&label| label as usize + 1)];
    let mut count = 0;
    for label in labels {
        if let Some(number) = numbers.get_mut(*label as usize) {
            if *number == NOISE {
                (*number, count) = (count, count + 1);
            }
            *label = *number;
        }
    }
}
