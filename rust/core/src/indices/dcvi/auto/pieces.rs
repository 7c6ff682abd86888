//! Cuts the cores' tree at every dip in density: into far more pieces than there are clusters.

use super::relief::{Relief, Spot};
use crate::input::{NOISE, Partition};
use crate::kernels::search::rounded;
use crate::kernels::spanning::{DisjointSets, Edge};
use crate::memory::filled;
use crate::{Result, Runtime};

/// Edges are laid from the highest down. Gaps are cut, and so is an edge that joins two branches
/// of `least_points`.
pub fn cut(
    relief: &Relief,
    edges: &[Edge],
    least_points: usize,
    rt: &Runtime,
) -> Result<Partition> {
    let len = relief.spots.len();
    let (mut pieces, mut branches) = (DisjointSets::new(len), DisjointSets::new(len));
    let mut sizes = filled(len, 0u32)?;
    for (&core, point) in relief.landscape.representatives.iter().zip(0..) {
        if core == NOISE {
            pieces.join(point, uphill(relief, point));
        } else {
            pieces.join(point, core);
            sizes[core as usize] += 1;
        }
    }
    rt.check()?;
    for (ends, is_gap) in highest_first(relief, edges) {
        let [a, b] = ends.map(|end| branches.find(end));
        let [size_a, size_b] = [a, b].map(|branch| sizes[branch as usize]);
        if !is_gap && (size_a.min(size_b) as usize) < least_points {
            pieces.join(ends[0], ends[1]);
        }
        branches.join(a, b);
        sizes[a.min(b) as usize] = size_a + size_b;
    }
    let (codes, count) = pieces.into_numbers();
    Ok(Partition::from_codes(codes, count))
}

/// Noise is not in the tree. It follows its nearest higher neighbour if no gap lies between them,
/// so a sparse cluster that is all noise still makes pieces of its own.
fn uphill(relief: &Relief, point: u32) -> u32 {
    let spot = |point: u32| &relief.spots[point as usize];
    let height = rounded(spot(point).height);
    let higher = relief.links_of(point).find(|&(to, _)| rounded(spot(to).height) > height);
    higher
        .filter(|&(to, squared)| !is_gap(spot(point), spot(to), squared))
        .map_or(point, |(to, _)| to)
}

/// Whether a line of `squared` length dips below both of its ends.
fn is_gap(a: &Spot, b: &Spot, squared: f64) -> bool {
    rounded(a.pass(b, squared)) < rounded(a.height.min(b.height))
}

/// The ends of each edge and whether it is a gap. Ties go to the shorter edge, then to the
/// lexicographically smaller ends.
fn highest_first(relief: &Relief, edges: &[Edge]) -> impl Iterator<Item = ([u32; 2], bool)> {
    let keyed = |edge: &Edge| {
        let [a, b] = edge.ends.map(|end| &relief.spots[end as usize]);
        let [id_a, id_b] = edge.ends.map(|end| relief.landscape.tree.ids()[end as usize]);
        let (height, length) = (rounded(a.pass(b, edge.squared)), rounded(edge.squared));
        let key = (!height.to_bits(), length.to_bits(), id_a.min(id_b), id_a.max(id_b));
        (key, (edge.ends, is_gap(a, b, edge.squared)))
    };
    let mut edges: Vec<_> = edges.iter().map(keyed).collect();
    edges.sort_unstable_by_key(|&(key, _)| key);
    edges.into_iter().map(|(_, edge)| edge)
}
