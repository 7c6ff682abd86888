//! The nearest known row of each new row.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::distance::{ExactSquares, group, pack, tile};
use super::distinct::Distinct;
use super::search::{Link, find_outsiders};
use crate::input::{Points, Space};
use crate::memory::{filled, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// For each row of `space` from `known` on, the nearest of the `known` rows before them.
/// Ties go to the lexicographically smaller row.
pub fn nearest_known_rows(space: &Space, known: usize, rt: &Runtime) -> Result<Vec<u32>> {
    let (distinct, tree) = Distinct::with_tree(space.all_points(rt)?, rt)?;
    let rows = tree.arrange(&distinct.first_rows());
    let is_new: Vec<u32> = rows.iter().map(|&row| u32::from(row as usize >= known)).collect();
    let own_link =
        |(&is_new, to)| if is_new == 1 { Link::UNSEARCHED } else { Link { squared: 0.0, to } };
    let mut links: Vec<Link> = is_new.iter().zip(0..).map(own_link).collect();
    find_outsiders(&tree, &is_new, None, None, &mut links, rt)?;

    let mut nearest = zeroed(space.rows())?;
    for (&id, link) in tree.ids().iter().zip(links) {
        distinct
            .copies(id as usize)
            .iter()
            .for_each(|&row| nearest[row as usize] = rows[link.to as usize]);
    }
    Ok(nearest.split_off(known))
}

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
