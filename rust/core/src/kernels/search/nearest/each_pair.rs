//! Neighbours in very wide data, where boxes prune little: each pair of points is
//! multiplied once, block against block, and offered to the shortlists of both.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::rounded_squared;
use super::shortlists::Shortlist;
use crate::kernels::quantised::{LANES, Panels, Quantised, ROWS};
use crate::kernels::search::Tree;
use crate::kernels::search::sieve::{Margin, Sieve};
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::lanes;
use crate::memory::reserved;
use crate::{Result, Runtime};

/// With fewer columns, keeping two sets of shortlists costs more than halving the products saves.
const MIN_DIMS: usize = 40;
/// All shortlists are held at once, so the neighbours of all points may number only this many.
const MAX_NEIGHBOURS: usize = 1 << 24;
/// The most points in a block.
const BLOCK: usize = 8 * WIDE_LEAF;
/// Candidates beyond twice k that a shortlist may keep, before the search leaves it to the walk.
const MOST_IN_DOUBT: usize = 96;

struct Block {
    node: usize,
    span: Range<usize>,
    panels: Panels,
    lists: Mutex<Lists>,
}

struct Lists {
    shortlists: Vec<Shortlist>,
    /// Negative infinity in spare lanes.
    reach: [f32; BLOCK],
}

/// A sieved distance, and the places of its two points in their blocks.
type Pair = (f32, u16, u16);

impl Block {
    fn lists(&self) -> MutexGuard<'_, Lists> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a sieved distance, a place in this block and another point's position. False if too
    /// many are in doubt.
    fn offer(&self, k: usize, pairs: impl Iterator<Item = (f32, u16, usize)>) -> bool {
        let Lists { shortlists, reach } = &mut *self.lists();
        for (squared, place, other) in pairs {
            let (shortlist, reach) = (&mut shortlists[place as usize], &mut reach[place as usize]);
            if squared <= *reach && shortlist.push(squared, other) {
                *reach = shortlist.trim(k);
                if shortlist.len() > 2 * k + MOST_IN_DOUBT {
                    return false;
                }
            }
        }
        true
    }
}

/// Fills `out` with `k` neighbours of each point. False if the walk suits the data better.
pub(super) fn search_each_pair(
    tree: &Tree,
    k: usize,
    out: &mut [u32],
    rt: &Runtime,
) -> Result<bool> {
    let Some(sieve @ Sieve { integers: Some((points, error)), .. }) = &tree.sieve else {
        return Ok(false);
    };
    let dims = tree.points.dims();
    if (dims < MIN_DIMS && !rt.forces("products")) || out.len() > MAX_NEIGHBOURS {
        return Ok(false);
    }
    let (mut nodes, mut pending) = (reserved(tree.nodes.len())?, vec![0]);
    while let Some(node) = pending.pop() {
        match tree.span(node).len() {
            ..=BLOCK => nodes.push(node),
            _ => pending.extend(tree.children(node).into_iter().rev()),
        }
    }
    if boxes_prune(tree, sieve, &nodes, rt) {
        return Ok(false);
    }
    let rt = rt.for_work(points.len().saturating_pow(2).saturating_mul(dims) / 100);
    let blocks = rt.map(nodes.into_iter(), |node| {
        let (span, mut panels) = (tree.span(node), Panels::default());
        panels.fill(points, span.clone())?;
        let mut lists =
            Lists { shortlists: reserved(span.len())?, reach: [f32::NEG_INFINITY; BLOCK] };
        for (size, reach) in points.sizes[span.clone()].iter().zip(&mut lists.reach) {
            let norm = f64::from(size.squared_length).sqrt() * 1.001 / (1.0 - f64::from(*error));
            let margin = Margin::of_differences(norm, dims).with_products(norm, *error);
            lists.shortlists.push(Shortlist::new(margin, k)?);
            *reach = f32::MAX;
        }
        Ok(Block { node, span, panels, lists: Mutex::new(lists) })
    })?;

    // Blocks that are near in the tree come first, since they shorten the reach most.
    let count = blocks.len();
    let tiles = (0..count).flat_map(|apart| (apart..count).map(move |high| (high - apart, high)));
    let is_crowded = AtomicBool::new(false);
    let tiles = tiles.take_while(|_| !is_crowded.load(Relaxed));
    rt.fold(tiles, <[Vec<Pair>; 2]>::default, |pairs, (low, high)| {
        let (rows, others) = (&blocks[low], &blocks[high]);
        let row_reach = rows.lists().reach;
        let reach = [row_reach, others.lists().reach];
        dispatch!(rt.level(), simd => {
            let farthest = reach.as_flattened().iter().fold(0, |most, reach| most.max(reach.to_bits().cast_signed()));
            if squared_gap(simd, sieve, dims, [rows.node, others.node]) > f32::from_bits(farthest as u32) {
                return;
            }
            sift(simd, points, [rows, others], &reach, pairs);
        });
        let [for_rows, for_others] = pairs;
        let at = |block: &Block, place: u16| block.span.start + place as usize;
        let kept = rows.offer(k, for_rows.drain(..).map(|(squared, row, other)| (squared, row, at(others, other))))
            & others.offer(k, for_others.drain(..).map(|(squared, row, other)| (squared, other, at(rows, row))));
        is_crowded.fetch_or(!kept, Relaxed);
        Ok(())
    })?;
    if is_crowded.into_inner() {
        return Ok(false);
    }

    let mut rest = out;
    let outs = blocks
        .into_iter()
        .filter_map(|block| Some((rest.split_off_mut(..block.span.len() * k)?, block)));
    rt.for_each(outs, |(out, block)| {
        let shortlists = &mut block.lists().shortlists;
        let lists = shortlists.iter_mut().zip(out.chunks_exact_mut(k)).zip(block.span.clone());
        dispatch!(rt.level(), _ => for ((shortlist, list), position) in lists {
            shortlist.finish(
                tree,
                list,
                #[inline(always)]
                |other| rounded_squared(tree.points.row(position), tree.points.row(other)),
            );
        });
        Ok(())
    })?;
    Ok(true)
}

/// Whether a quarter of the pairs of `nodes` are farther apart than two points of one leaf. The walk
/// then does better, since it prunes point by point.
fn boxes_prune(tree: &Tree, sieve: &Sieve, nodes: &[usize], rt: &Runtime) -> bool {
    let (sample, points) = (nodes.iter().step_by(nodes.len().div_ceil(16)), &tree.points);
    let mut apart = 0;
    for &node in sample.clone() {
        let first = tree.span(node).start;
        let near = rounded_squared(points.row(first), points.row((first + 1) % points.len()));
        let reach = sieve.frame.scale.apply(near.sqrt()).powi(2) as f32;
        for &other in sample.clone() {
            let gap = dispatch!(rt.level(), simd => squared_gap(simd, sieve, points.dims(), [node, other]));
            apart += usize::from(gap > reach);
        }
    }
    4 * apart > sample.len().pow(2)
}

/// No two points of these nodes are sieved as nearer by `f32` differences, but for the order of the sum.
#[inline(always)]
fn squared_gap<S: Simd>(simd: S, sieve: &Sieve, dims: usize, nodes: [usize; 2]) -> f32 {
    let [a, b] = nodes.map(|node| sieve.boxes[node * 2 * dims..][..2 * dims].split_at(dims));
    let mut sums = f32x16::splat(simd, 0.0);
    for at in (0..dims / LANES).map(|part| part * LANES) {
        let a_low = f32x16::from_slice(simd, &a.0[at..at + LANES]);
        let a_high = f32x16::from_slice(simd, &a.1[at..at + LANES]);
        let b_low = f32x16::from_slice(simd, &b.0[at..at + LANES]);
        let b_high = f32x16::from_slice(simd, &b.1[at..at + LANES]);
        let gaps = (a_low - b_high).max(b_low - a_high).max(0.0);
        sums = gaps.mul_add(gaps, sums);
    }
    sums.reduce_sum()
}

/// Gathers the pairs within the `reach` of the row, and those within that of the other.
#[inline(always)]
fn sift<S: Simd>(
    simd: S,
    points: &Quantised,
    [rows, others]: [&Block; 2],
    reach: &[[f32; BLOCK]; 2],
    [for_rows, for_others]: &mut [Vec<Pair>; 2],
) {
    let (len, is_diagonal) = (rows.span.len(), rows.node == others.node);
    for (panel, first_other) in (0..others.panels.count()).zip((0..).step_by(LANES)) {
        let their_reach = f32x16::from_slice(simd, &reach[1][first_other..][..LANES]);
        for first in (if is_diagonal { first_other } else { 0 }..len).step_by(ROWS) {
            let group = [0, 1, 2, 3].map(|place| rows.span.start + (first + place).min(len - 1));
            let tile = points.tile(simd, group, others.panels.get(panel));
            let mut any = false;
            for (place, squared) in tile.iter().enumerate() {
                any |=
                    squared.simd_le(their_reach.max(reach[0][(first + place) % BLOCK])).any_true();
            }
            if !any {
                continue;
            }
            for (squared, row) in tile.into_iter().zip(first..len) {
                let wanted =
                    if is_diagonal { (1 << (row - first_other).min(LANES)) - 1 } else { u64::MAX };
                let pair =
                    |lane: usize| (squared[lane % LANES], row as u16, (first_other + lane) as u16);
                for lane in lanes(squared.simd_le(reach[0][row]).to_bitmask() & wanted) {
                    for_rows.push(pair(lane));
                }
                for lane in lanes(squared.simd_le(their_reach).to_bitmask() & wanted) {
                    for_others.push(pair(lane));
                }
            }
        }
    }
}
