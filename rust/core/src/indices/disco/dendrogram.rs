//! The single-linkage tree of mutual reachability, which does not depend on any labels.

use crate::input::{Geometry, Space};
use crate::kernels::distinct::Distinct;
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::search::{Neighbours, Seeds, resolved};
use crate::kernels::spanning::{DisjointSets, Edge, seeded_boruvka};
use crate::memory::{collected, filled, grow, reserved, zeroed};
use crate::{Result, Runtime};

/// Two subtrees joined. The larger one comes first among the leaves.
#[derive(Clone, Copy)]
pub struct Merge {
    pub height: f64,
    /// Places among the merges, which mean nothing for a subtree of one leaf.
    pub children: [u32; 2],
    pub sizes: [u32; 2],
}

pub struct Dendrogram {
    /// Each row's distance to its `min_points`-th nearest, counting itself.
    pub core_distances: Vec<f64>,
    /// The root is last.
    pub merges: Vec<Merge>,
    /// The rows, in an order in which every subtree is a run.
    pub leaves: Vec<u32>,
}

/// Squared core distances by row, and edges between nodes, each of which stands for a row.
struct Reachability {
    floors: Vec<f64>,
    edges: Vec<Edge>,
    rows: Vec<u32>,
}

impl Dendrogram {
    pub fn of(geometry: &Geometry, min_points: usize, rt: &Runtime) -> Result<Self> {
        let Reachability { mut floors, mut edges, rows } = match geometry.space() {
            Some(space) => by_search(space, min_points, rt)?,
            None => by_all_pairs(geometry, min_points, rt)?,
        };
        floors.iter_mut().for_each(|floor| *floor = geometry.length(floor.sqrt()));
        edges.sort_unstable_by_key(|edge| edge.squared.to_bits());
        rt.check()?;

        // For each set of nodes: its top merge, its size, and the ends of its list of leaves.
        let mut tops = collected((0..rows.len() as u32).map(|node| [0, 1, node, node]))?;
        let (mut sets, mut next) = (DisjointSets::new(rows.len()), zeroed::<u32>(rows.len())?);
        let mut merges = reserved(edges.len())?;
        for edge in edges {
            let [a, b] = edge.ends.map(|end| sets.find(end));
            let [one, other] = [a, b].map(|set| tops[set as usize]);
            let [large, small] = if one[1] < other[1] { [other, one] } else { [one, other] };
            sets.join(a, b);
            next[large[3] as usize] = small[2];
            tops[a.min(b) as usize] =
                [merges.len() as u32, large[1] + small[1], large[2], small[3]];
            let height = geometry.length(edge.squared.sqrt());
            merges.push(Merge {
                height,
                children: [large[0], small[0]],
                sizes: [large[1], small[1]],
            });
        }
        rt.check()?;
        let mut node = tops[0][2] as usize;
        let leaves = collected(rows.iter().map(|_| {
            let row = rows[node];
            node = next[node] as usize;
            row
        }))?;
        Ok(Self { core_distances: floors, merges, leaves })
    }
}

/// The search orders neighbours by rounded distances, so one more is asked for than is needed.
fn core_distance(mut nearest: Vec<(f64, usize)>, mut wanted: usize) -> f64 {
    nearest.sort_unstable_by_key(|(squared, _)| squared.to_bits());
    let is_far_enough = |&(_, copies): &(f64, usize)| {
        wanted = wanted.saturating_sub(copies);
        wanted == 0
    };
    nearest.into_iter().find(is_far_enough).map_or(0.0, |(squared, _)| squared)
}

fn by_search(space: &Space, min_points: usize, rt: &Runtime) -> Result<Reachability> {
    let (distinct, tree) = Distinct::with_tree(space.all_points(rt)?, rt)?;
    let len = distinct.count();
    let copies = |position: usize| distinct.copies(tree.ids()[position] as usize);
    // Most data has no copies, and looking them up misses the cache.
    let count = |position: usize| if len == space.rows() { 1 } else { copies(position).len() };
    let (floors, mut edges) = if len == 1 {
        (vec![0.0], Vec::new())
    } else {
        let k = min_points.min(len - 1);
        let seed_len = k.max(Seeds::FOR_SPANNING);
        let (floors, seeds) = if Seeds::suit(&tree, seed_len, rt)? {
            let seeds = Seeds::new(&tree, Neighbours::search(&tree, seed_len, rt)?, rt)?;
            let floors = (0..len).map(|own| {
                let (list, squared) = seeds.of(own);
                let around = list[..k]
                    .iter()
                    .zip(squared)
                    .map(|(&other, &squared)| (squared, count(other as usize)));
                core_distance(around.chain([(0.0, count(own))]).collect(), min_points)
            });
            (collected(floors)?, Some(seeds))
        } else {
            let floors = Neighbours::summarise(&tree, k, rt, |own, list| {
                let around = list.iter().map(|&other| other as usize).chain([own]);
                let measure = |other| (tree.squared_distance(own, other), count(other));
                core_distance(around.map(measure).collect(), min_points)
            });
            (floors?, None)
        };
        let edges = seeded_boruvka(&tree, Some(&floors), seeds, rt)?;
        (floors, edges)
    };
    edges.iter().try_for_each(|edge| resolved(edge.squared).map(drop))?;

    // Further copies are nodes after those of the tree, joined to the first at its core distance.
    let (mut rows, mut by_row) = (filled(space.rows(), 0)?, zeroed(space.rows())?);
    grow(&mut edges, space.rows() - len)?;
    for (position, &floor) in floors.iter().enumerate() {
        for (place, &row) in copies(position).iter().enumerate() {
            let node = if place == 0 { position } else { edges.len() + 1 };
            if place > 0 {
                edges.push(Edge { squared: floor, ends: [position as u32, node as u32] });
            }
            (rows[node], by_row[row as usize]) = (row, floor);
        }
    }
    Ok(Reachability { floors: by_row, edges, rows })
}

fn by_all_pairs(geometry: &Geometry, min_points: usize, rt: &Runtime) -> Result<Reachability> {
    let rows = collected(0..geometry.rows() as u32)?;
    let distances = Dissimilarities::new(geometry, &rows, rt)?;
    let neighbours = distances.neighbours(min_points.min(rows.len() - 1), &rows, rt)?;
    let (mut floors, mut lengths) = (reserved(rows.len())?, vec![0.0; neighbours.k()]);
    for &row in &rows {
        distances.write_from(row, neighbours.of(row as usize), &mut lengths)?;
        let around = lengths.iter().chain(&[0.0]).map(|length| (length * length, 1));
        floors.push(core_distance(around.collect(), min_points));
    }
    let edges = distances.spanning_tree(Some(&floors), rt)?;
    drop(distances);
    Ok(Reachability { floors, edges, rows })
}
