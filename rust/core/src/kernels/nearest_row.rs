//! The nearest known row of each new row.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::distance::{ExactSquares, group, pack, tile};
use super::distinct::Ties;
use super::row_neighbours::RowNeighbours;
use super::search::{Neighbours, Tree};
use crate::input::{Points, Space};
use crate::memory::{collected, filled, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Cells of new rows that are copied at a time.
const BLOCK_CELLS: usize = 1 << 19;

/// For each of `rows`, the nearest of a few `centres`, the first among equals.
pub fn nearest_centres(rows: &Space, centres: &Space, rt: &Runtime) -> Result<Vec<u32>> {
    let centres = centres.all_points(rt)?;
    let block = ((1 << 14) / rows.dims()).max(1).next_multiple_of(8);
    let mut nearest = zeroed(rows.rows())?;
    let rt = rt.for_work((rows.rows() * rows.dims()).saturating_mul(centres.len() + 16) / 15);
    rt.for_each(blocks(rows.rows(), block).zip(nearest.chunks_mut(block)), |(run, out)| {
        let points = rows.run(run, &rt.share(0, 1))?;
        dispatch!(rt.level(), simd => try_all(simd, &points, &centres, out))
    })?;
    Ok(nearest)
}

#[inline(always)]
fn try_all<S: Simd>(simd: S, points: &Points, centres: &Points, out: &mut [u32]) -> Result<()> {
    let (dims, zeros) = (points.dims(), f64x8::splat(simd, 0.0));
    let mut panel = filled(dims, [zeros])?;
    for (cells, out) in points.cells().chunks(8 * dims).zip(out.chunks_mut(8)) {
        pack(cells, &mut panel);
        let (mut squared, mut nearest) = (f64x8::splat(simd, f64::INFINITY), zeros);
        for first in (0..centres.len()).step_by(4) {
            let tried = group(centres.cells(), dims, first, centres.len() - 1);
            let found = tile::<S, f64x8<S>, ExactSquares, 1, 4>(simd, &panel, tried);
            for ([found], centre) in found.into_iter().zip(first as u32..) {
                nearest = found.simd_lt(squared).select(f64x8::splat(simd, centre.into()), nearest);
                squared = squared.min(found);
            }
        }
        out.iter_mut().zip(*nearest).for_each(|(out, centre)| *out = centre as u32);
    }
    Ok(())
}

/// For each of `rows`, the nearest of the `known` rows, which are on the same scale. Ties go to the
/// lexicographically smaller row. Only a block of `rows` is copied at a time.
pub fn nearest_known(known: &Space, rows: &Space, rt: &Runtime) -> Result<Vec<u32>> {
    let all = collected(0..known.rows() as u32)?;
    let nodes = RowNeighbours::new(known, &all, 1, Ties::ByValue, rt)?;
    let mut nearest = zeroed(rows.rows())?;
    // A block is ordered as a tree, which lets near rows share a walk if it is dense enough.
    let block = (BLOCK_CELLS / rows.dims()).clamp(32, rows.rows().div_ceil(rt.threads()).max(32));
    let tasks = rows.rows().div_ceil(block);
    let rt = rt.for_work(rows.rows() * rows.dims() * 25);
    rt.for_each(blocks(rows.rows(), block).zip(nearest.chunks_mut(block)), |(run, nearest)| {
        let rt = rt.share(1, tasks);
        let (points, ids) = Tree::order(rows.run(run, &rt)?, &rt)?;
        let found = Neighbours::of_others(&nodes.tree, &points, 1, &rt)?;
        for (position, &id) in ids.iter().enumerate() {
            for node in nodes.nodes_at(found.of(position)[0]).take(1) {
                nearest[id as usize] = nodes.rows[node as usize];
            }
        }
        Ok(())
    })?;
    Ok(nearest)
}
