//! Approximate neighbours among many wide rows, on a 16-bit copy of them.
//!
//! k-means cuts the rows into cells, and each row is compared with the members of its nearest few.
//! Then rows that share a neighbour are compared, round after round, as in NN-descent (Dong, Charikar
//! and Li 2011). The pairs are settled before each step, so the result does not depend on the threads.

mod best;
mod cells;

use best::{Best, JoinScratch};
use cells::nearest_cells;
use fastrand::Rng;
use fearless_simd::dispatch;

use super::NeighbourLists;
use super::groups::Groups;
use crate::input::Space;
use crate::kernels::quantised::{Frame, LANES, Quantised};
use crate::memory::{collected, filled, reserved};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Cells, as a multiple of the root of the number of rows.
const CELLS_PER_ROOT: f64 = 2.0;
/// The cells that a row visits, its own included.
const PROBES: usize = 6;
/// A cell is cut into parts of this many times the mean size, of which a visitor sees one. Otherwise
/// many copies of a row would take quadratic time.
const MAX_CELL: usize = 4;
/// Shorter lists connect too few rows for the descent.
const MIN_LIST: usize = 15;
/// The descent ends once a round renews less than this share of the lists, or after `MAX_ROUNDS`.
const SETTLED: f64 = 0.02;
const MAX_ROUNDS: usize = 6;

/// As [`NeighbourLists::find`]. Ties go to the earlier row.
pub(super) fn approximate_neighbours(
    space: &Space,
    kept: &[u32],
    k: usize,
    seed: u64,
    rt: &Runtime,
) -> Result<NeighbourLists> {
    let (len, frame) = (kept.len(), Frame::of(space, rt)?);
    let points = Quantised::new(len, &frame, rt, |places, take| {
        let points = space.points(&kept[places], &rt.share(0, 1))?;
        points.cells().chunks_exact(space.dims()).for_each(take);
        Ok(())
    })?;
    let width = k.max(MIN_LIST).min(len - 1);
    let cells = ((len as f64).sqrt() * CELLS_PER_ROOT) as usize;
    let cells = cells.min(len / (width + 1));
    let probes = PROBES.min(cells);
    let nearest =
        nearest_cells(&points, space.dims(), cells, probes, &mut Rng::with_seed(seed), rt)?;
    let members =
        Groups::new(cells, || (0..len).map(|point| (nearest[point * probes], point as u32)))?;

    let mut keys = filled(len * width, Best::EMPTY)?;
    let best = Best::new(&points, &mut keys, width)?;
    // Runs in the order of the cells fill every list, and set limits that most later pairs fail.
    let runs = len / (width + 1).max(2 * LANES).min(len);
    rt.fold(0..runs, JoinScratch::default, |scratch, run| {
        let run = &members.items[run * len / runs..(run + 1) * len / runs];
        best.join(run, &[], scratch, rt)
    })?;
    let part_size = MAX_CELL * len / cells;
    for ranks in [0..1, 1..probes] {
        let visits = |point: usize| {
            nearest[point * probes..][ranks.clone()].iter().map(move |&cell| (cell, point as u32))
        };
        let visitors = Groups::new(cells, || (0..len).flat_map(visits))?;
        let parts = (0..cells).flat_map(|cell| {
            let count = members.of(cell).len().div_ceil(part_size);
            (0..count).map(move |part| (cell, part, count))
        });
        rt.fold(parts, JoinScratch::default, |scratch, (cell, part, count)| {
            let [own, others] = [members.of(cell), visitors.of(cell)]
                .map(|all| &all[part * all.len() / count..(part + 1) * all.len() / count]);
            if ranks.start > 0 {
                return best.cross_join(own, others, scratch, rt);
            }
            // A cell may be a whole cluster, whose parts no visitor would link.
            if count > 1 {
                let across = collected(members.of(cell)[part..].iter().step_by(count).copied())?;
                best.join(&across, &[], scratch, rt)?;
            }
            best.join(own, &[], scratch, rt)
        })?;
    }
    drop(nearest);
    descend(&best, &members.items, width, rt)?;

    let mut lists = NeighbourLists::zeroed(len, k)?;
    rt.for_each(lists.blocks_mut(256, k), |(first, (rows, distances))| {
        let mut list = reserved(width)?;
        let outs = rows.chunks_exact_mut(k).zip(distances.chunks_exact_mut(k));
        dispatch!(rt.level(), _ => for ((rows, distances), point) in outs.zip(first..) {
            list.clear();
            best.read(point, |other| list.push((0, other)));
            list.iter().for_each(|&(_, other)| points.prefetch(other as usize));
            for (bits, other) in &mut list {
                *bits = points.squared_between(point, *other as usize).to_bits();
            }
            list.sort_unstable();
            for ((row, distance), &(bits, other)) in rows.iter_mut().zip(distances).zip(&list) {
                let length = frame.scale.undo(f64::from_bits(bits).sqrt());
                (*row, *distance) = (other, space.unscaled(length));
            }
        });
        Ok(())
    })?;
    Ok(lists)
}

/// The local join: compares two neighbours of a point if either is new since the last round. `order`
/// keeps near points together, so that their neighbours stay in cache.
fn descend(best: &Best, order: &[u32], width: usize, rt: &Runtime) -> Result<()> {
    /// Marks a neighbour that was listed before the last round, and sorts it after the new.
    const OLD: u32 = 1 << 31;
    let mut lists = filled(order.len() * width, u32::MAX)?;
    for _ in 0..MAX_ROUNDS {
        let tasks = (0..).step_by(1024).zip(lists.chunks_mut(1024 * width));
        let renewed = rt.map(tasks, |(first, lists)| {
            let (mut now, mut renewed) = (reserved(width)?, 0);
            for (list, point) in lists.chunks_exact_mut(width).zip(first..) {
                now.clear();
                best.read(point, |other| {
                    let is_old =
                        list.iter().fold(false, |seen, &before| seen | (before & !OLD == other));
                    renewed += usize::from(!is_old);
                    now.push(other | (OLD * u32::from(is_old)));
                });
                list.copy_from_slice(&now);
            }
            Ok(renewed)
        })?;
        if (renewed.iter().sum::<usize>() as f64) < SETTLED * lists.len() as f64 {
            break;
        }
        // Rank by rank, so that a point that is listed very often keeps those that rank it highest.
        let listed_by = Groups::new(order.len(), || {
            let listing = |rank: usize| lists[rank..].iter().step_by(width).zip(0..);
            (0..width)
                .flat_map(listing)
                .map(|(&other, point)| (other & !OLD, point | (other & OLD)))
        })?;
        let state = || (JoinScratch::default(), Vec::new());
        rt.fold(blocks(order.len(), 64), state, |(scratch, joined), places| {
            for point in order[places].iter().map(|&point| point as usize) {
                let list = &lists[point * width..][..width];
                joined.clear();
                joined.extend_from_slice(list);
                let is_unlisted = |other: &&u32| {
                    list.iter().fold(true, |so_far, own| so_far & ((own ^ *other) & !OLD != 0))
                };
                joined.extend(listed_by.of(point).iter().filter(is_unlisted).take(width));
                joined.sort_unstable();
                let new = joined.partition_point(|&other| other < OLD);
                joined.iter_mut().for_each(|other| *other &= !OLD);
                best.join(&joined[..new], &joined[new..], scratch, rt)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
