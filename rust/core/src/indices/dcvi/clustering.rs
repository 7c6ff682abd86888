//! MSTDCVI: clusters by the published rule, from a spanning tree over the cores, or by the default.

use super::auto;
pub use super::auto::Constants;
use super::cores::Cores;
use super::neighbourhoods::Neighbourhoods;
use super::published::best_cut;
use crate::input::{Geometry, NOISE};
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::search::Tree;
use crate::kernels::spanning::{Edge, boruvka};
use crate::memory::{collected, filled};
use crate::{Result, Runtime};

pub struct Clustering {
    pub cores: Cores,
    /// Each row's cluster, numbered in the order of their first rows, or [`NOISE`].
    pub labels: Vec<u32>,
    /// The spanning tree's edges, as pairs of rows. The default rule does not need it, and leaves
    /// it and the `scores` empty for Euclidean data.
    pub edges: Vec<[u32; 2]>,
    /// The DCVI of each number of clusters that the published rule tries, ascending.
    pub scores: Vec<(usize, f64)>,
}

/// `least_rows` is the least size of a cluster. 1 means the published rule, and `None` the default.
pub fn mst_dcvi(
    geometry: &Geometry,
    least_rows: Option<usize>,
    constants: &Constants,
    rt: &Runtime,
) -> Result<Clustering> {
    let is_published = least_rows == Some(1);
    let neighbourhoods =
        Neighbourhoods::among(geometry, if is_published { |_| 0 } else { auto::degree }, rt)?;
    let (mut rows, mut scores, mut published) = (Vec::new(), Vec::new(), None);
    // Other distances may be gone by the time that the caller asks for the tree.
    if is_published || !matches!(geometry, Geometry::Euclidean(_)) {
        let first_rows = neighbourhoods.tree.arrange(&neighbourhoods.distinct.first_rows());
        let (mut edges, cores) = tree_of_cores(geometry, &neighbourhoods, &first_rows, rt)?;
        let cut = best_cut(&mut edges);
        let ends = |edge: &Edge| edge.ends.map(|end| first_rows[cores[end as usize] as usize]);
        (rows, scores) = (collected(edges.iter().map(ends))?, cut.scores);
        published = is_published.then_some((cores, cut.labels));
    }
    let of_point = match published {
        Some((cores, labels)) => labels_of_representatives(&neighbourhoods, &cores, &labels)?,
        None => auto::clusters(&neighbourhoods, least_rows, constants, rt)?,
    };
    let mut labels = neighbourhoods.by_row(&of_point)?;
    number_by_first_row(&mut labels);
    Ok(Clustering { cores: Cores::of(&neighbourhoods)?, labels, edges: rows, scores })
}

/// Gives each point the label of the one of `cores` that represents it.
fn labels_of_representatives(
    neighbourhoods: &Neighbourhoods,
    cores: &[u32],
    labels: &[u32],
) -> Result<Vec<u32>> {
    let mut of_core = filled(neighbourhoods.representatives.len(), NOISE)?;
    cores.iter().zip(labels).for_each(|(&core, &label)| of_core[core as usize] = label);
    let label = |core: &u32| of_core.get(*core as usize).copied().unwrap_or(NOISE);
    Ok(neighbourhoods.representatives.iter().map(label).collect())
}

/// The spanning tree of the cores, and the point at each number that its edges end in.
fn tree_of_cores(
    geometry: &Geometry,
    neighbourhoods: &Neighbourhoods,
    first_rows: &[u32],
    rt: &Runtime,
) -> Result<(Vec<Edge>, Vec<u32>)> {
    // In the order of their ids, which breaks ties.
    let mut cores = neighbourhoods.tree.positions()?;
    cores.retain(|&point| neighbourhoods.representatives[point as usize] == point);
    if geometry.space().is_some() {
        let tree = Tree::new(neighbourhoods.tree.points().select(&cores, rt)?, rt)?;
        let mut edges = boruvka(&tree, None, rt)?;
        if let Geometry::Arcs(_) = geometry {
            edges
                .iter_mut()
                .for_each(|edge| edge.squared = geometry.length(edge.squared.sqrt()).powi(2));
        }
        return Ok((edges, tree.arrange(&cores)));
    }
    let rows = collected(cores.iter().map(|&point| first_rows[point as usize]))?;
    Ok((Dissimilarities::new(geometry, &rows, rt)?.spanning_tree(None, rt)?, cores))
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
