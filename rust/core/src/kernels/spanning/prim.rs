//! Prim's algorithm, in quadratic time and linear memory.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::Edge;
use crate::input::Points;
use crate::kernels::distance::{ExactSquares, pack, tile};
use crate::memory::reserved;
use crate::{Result, Runtime};

/// Vectors in a block: enough sums in flight to hide the latency of an addition.
const WIDTH: usize = 2;
const BLOCK: usize = 8 * WIDTH;

/// The tree grown from row 0, in which a vertex changes its parent only for a strictly shorter
/// edge, and the lowest row is added first among equals. DBCV is defined on exactly this tree.
pub fn prim(points: &Points, floors: Option<&[f64]>, rt: &Runtime) -> Result<Vec<Edge>> {
    dispatch!(rt.level(), simd => grow(simd, points, floors, rt))
}

/// What is known of the vertices in one block. Row numbers are held as floats, to share masks.
#[derive(Clone, Copy)]
struct Waiting<S: Simd> {
    rows: [f64x8<S>; WIDTH],
    floors: [f64x8<S>; WIDTH],
    best: [f64x8<S>; WIDTH],
    parents: [f64x8<S>; WIDTH],
}

/// The block, the vector and the lane of a slot.
#[inline(always)]
fn locate(slot: usize) -> (usize, usize, usize) {
    (slot / BLOCK, slot / 8 % WIDTH, slot % 8)
}

#[inline(always)]
fn grow<S: Simd>(
    simd: S,
    points: &Points,
    floors: Option<&[f64]>,
    rt: &Runtime,
) -> Result<Vec<Edge>> {
    let (len, dims) = (points.len(), points.dims());
    let floor = |row: usize| floors.map_or(0.0, |floors| floors[row]);
    let infinite = [f64x8::splat(simd, f64::INFINITY); WIDTH];
    let mut panels = reserved(len.div_ceil(BLOCK) * dims)?;
    panels.resize(len.div_ceil(BLOCK) * dims, infinite);
    for (rows, panel) in points.cells().chunks(BLOCK * dims).zip(panels.chunks_exact_mut(dims)) {
        pack(rows, panel);
    }
    // An infinite floor keeps an empty slot from ever getting an edge.
    let empty = Waiting { rows: infinite, floors: infinite, best: infinite, parents: infinite };
    let mut waiting = vec![empty; len.div_ceil(BLOCK)];
    let mut slots: Vec<usize> = (0..len).collect();
    for row in 0..len {
        let (block, part, lane) = locate(row);
        waiting[block].rows[part][lane] = row as f64;
        waiting[block].floors[part][lane] = floor(row);
    }

    let mut edges = reserved(len)?;
    let mut newest = 0;
    for remaining in (1..len).rev() {
        if remaining % 16 == 0 {
            rt.check()?;
        }
        // The last waiting vertex fills the slot of the newest, so that the rest stay contiguous.
        let (to, from) = (locate(slots[newest]), locate(remaining));
        slots[waiting[from.0].rows[from.1][from.2] as usize] = slots[newest];
        for column in 0..dims {
            panels[to.0 * dims + column][to.1][to.2] =
                panels[from.0 * dims + column][from.1][from.2];
        }
        let last = waiting[from.0];
        waiting[to.0].rows[to.1][to.2] = last.rows[from.1][from.2];
        waiting[to.0].floors[to.1][to.2] = last.floors[from.1][from.2];
        waiting[to.0].best[to.1][to.2] = last.best[from.1][from.2];
        waiting[to.0].parents[to.1][to.2] = last.parents[from.1][from.2];
        waiting[from.0].floors[from.1][from.2] = f64::INFINITY;
        waiting[from.0].best[from.1][from.2] = f64::INFINITY;

        let (newest_floor, newest_row) =
            (f64x8::splat(simd, floor(newest)), f64x8::splat(simd, newest as f64));
        let (mut shortest, mut shortest_rows) = (infinite, infinite);
        for (block, panel) in
            waiting[..remaining.div_ceil(BLOCK)].iter_mut().zip(panels.chunks_exact(dims))
        {
            let [squared] = tile::<S, _, ExactSquares, WIDTH, 1>(simd, panel, [points.row(newest)]);
            for part in 0..WIDTH {
                let length = squared[part].max(block.floors[part]).max(newest_floor);
                block.parents[part] =
                    length.simd_lt(block.best[part]).select(newest_row, block.parents[part]);
                let best = length.min(block.best[part]);
                block.best[part] = best;
                let wins_tie =
                    best.simd_eq(shortest[part]) & block.rows[part].simd_lt(shortest_rows[part]);
                shortest_rows[part] = (best.simd_lt(shortest[part]) | wins_tie)
                    .select(block.rows[part], shortest_rows[part]);
                shortest[part] = shortest[part].min(best);
            }
        }
        let squared = shortest[0].min(shortest[1]).reduce_min();
        let first = shortest[0].simd_eq(squared).select(shortest_rows[0], infinite[0]);
        let second = shortest[1].simd_eq(squared).select(shortest_rows[1], infinite[0]);
        newest = first.min(second).reduce_min() as usize;
        let (block, part, lane) = locate(slots[newest]);
        edges.push(Edge {
            squared,
            ends: [waiting[block].parents[part][lane] as u32, newest as u32],
        });
    }
    Ok(edges)
}
