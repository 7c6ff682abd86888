//! Neighbours in very wide data, where boxes prune little: each pair of points is
//! multiplied once, block against block, and offered to the shortlists of both.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};

use super::Queries;
use super::shortlist::{Refiner, Shortlist};
use crate::kernels::quantised::{LANES, Panels, Quantised, ROWS};
use crate::kernels::search::Tree;
use crate::kernels::search::sieve::{Margin, Sieve};
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::lanes;
use crate::memory::{reserved, zeroed};
use crate::{Result, Runtime};

/// With fewer columns, keeping two sets of shortlists costs more than halving the products saves.
const MIN_DIMS: usize = 40;
/// All shortlists are held at once, so the neighbours of all points may number only this many.
pub(super) const MAX_NEIGHBOURS: usize = 1 << 24;
/// The most points in a block.
const BLOCK: usize = 8 * WIDE_LEAF;

struct Block {
    node: usize,
    span: Range<usize>,
    panels: Panels,
    /// Pairs within a group are left out. Spare lanes repeat the first.
    groups: [u32; BLOCK],
    lists: Mutex<Lists>,
}

struct Lists {
    shortlists: Vec<Shortlist>,
    /// Negative infinity in spare lanes.
    reach: [f32; BLOCK],
    /// How many points the block has been compared with.
    compared: usize,
}

/// A sieved distance above the places of its two points in their blocks.
type Pair = u64;

impl Block {
    fn lists(&self) -> MutexGuard<'_, Lists> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn only_group(&self) -> Option<u32> {
        self.groups.iter().all(|&group| group == self.groups[0]).then_some(self.groups[0])
    }

    /// Takes its `pairs` with `other`, in which its own places are byte number `side`. False if the
    /// sieve proves of no use.
    fn offer(
        &self,
        other: &Self,
        pairs: &[Pair],
        side: usize,
        k: usize,
        refiner: &mut Refiner,
    ) -> bool {
        let Lists { shortlists, reach, compared } = &mut *self.lists();
        *compared += other.span.len();
        for pair in pairs {
            let [own, theirs] =
                [side, 1 - side].map(|side| usize::from((pair >> (8 * side)) as u8));
            let (squared, shortlist) = (f32::from_bits((pair >> 32) as u32), &mut shortlists[own]);
            if squared <= reach[own] && shortlist.push(squared, other.span.start + theirs) {
                reach[own] = shortlist.trim(k, self.span.start + own, refiner);
                if !refiner.is_quick() && shortlist.is_unresolved(k, *compared) {
                    return false;
                }
            }
        }
        true
    }
}

/// The nodes that are blocks, in order.
fn block_nodes(tree: &Tree) -> Result<Vec<usize>> {
    let (mut nodes, mut pending) = (reserved(tree.nodes.len())?, vec![0]);
    while let Some(node) = pending.pop() {
        match tree.span(node).len() {
            ..=BLOCK => nodes.push(node),
            _ => pending.extend(tree.children(node).into_iter().rev()),
        }
    }
    Ok(nodes)
}

/// Whether this search beats the walk for `k` neighbours of each point.
pub fn suits_each_pair(tree: &Tree, k: usize, rt: &Runtime) -> Result<bool> {
    let is_wide = tree.is_wide() && (tree.points.dims() >= MIN_DIMS || rt.forces("products"));
    Ok(is_wide
        && tree.ids.len().saturating_mul(k) <= MAX_NEIGHBOURS
        && !boxes_prune(tree, tree.sieve(rt)?, &block_nodes(tree)?, rt))
}

/// Each point's shortlist for `k` neighbours, of other `groups` if those are given. `None` if the
/// sieve cannot tell the candidates apart.
pub(super) fn shortlist_each_pair(
    tree: &Tree,
    groups: Option<&[u32]>,
    k: usize,
    rt: &Runtime,
) -> Result<Option<Vec<Mutex<Shortlist>>>> {
    let sieve @ Sieve { integers: Some((points, error)), .. } = tree.sieve(rt)? else {
        return Ok(None);
    };
    let (dims, groups) = (tree.points.dims(), groups.unwrap_or(&tree.ids));
    let rt = rt.for_work(points.len().saturating_pow(2).saturating_mul(dims) / 100);
    let blocks = rt.map(block_nodes(tree)?.into_iter(), |node| {
        let (span, mut panels) = (tree.span(node), Panels::default());
        panels.fill(points, span.clone())?;
        let (mut shortlists, mut reach) = (reserved(span.len())?, [f32::NEG_INFINITY; BLOCK]);
        for (size, reach) in points.sizes[span.clone()].iter().zip(&mut reach) {
            let norm = f64::from(size.squared_length).sqrt() * 1.001 / (1.0 - f64::from(*error));
            let margin = Margin::of_differences(norm, dims).with_products(norm, *error);
            shortlists.push(Shortlist::new(margin, k)?);
            *reach = f32::MAX;
        }
        let mut own_groups = [groups[span.start]; BLOCK];
        own_groups[..span.len()].copy_from_slice(&groups[span.clone()]);
        let lists = Mutex::new(Lists { shortlists, reach, compared: 0 });
        Ok(Block { node, span, panels, groups: own_groups, lists })
    })?;

    // Blocks that are near in the tree come first, since they shorten the reach most.
    let count = blocks.len();
    let tiles = (0..count).flat_map(|apart| (apart..count).map(move |high| (high - apart, high)));
    let has_given_up = AtomicBool::new(false);
    let tiles = tiles.take_while(|_| !has_given_up.load(Relaxed));
    let state = || (Vec::new(), Refiner::new(tree, Queries::own(tree), rt.level()));
    rt.fold(tiles, state, |(pairs, refiner), (low, high)| {
        let (rows, others) = (&blocks[low], &blocks[high]);
        if rows.only_group().is_some_and(|group| others.only_group() == Some(group)) {
            return Ok(());
        }
        if pairs.is_empty() {
            *pairs = zeroed(2 * (points.len().min(BLOCK).pow(2) + 1))?;
        }
        let half = pairs.len() / 2;
        let (for_rows, for_others) = pairs.split_at_mut(half);
        let row_reach = rows.lists().reach;
        let reach = [row_reach, others.lists().reach];
        let counts = dispatch!(rt.level(), simd => {
            let farthest = reach.as_flattened().iter().fold(0, |most, reach| most.max(reach.to_bits().cast_signed()));
            if squared_gap(simd, sieve, dims, [rows.node, others.node]) > f32::from_bits(farthest as u32) {
                return [0; 2];
            }
            sift(simd, points, [rows, others], &reach, [for_rows, for_others])
        });
        let is_useful = rows.offer(others, &for_rows[..counts[0]], 1, k, refiner)
            && others.offer(rows, &for_others[..counts[1]], 0, k, refiner);
        has_given_up.fetch_or(!is_useful, Relaxed);
        Ok(())
    })?;
    if has_given_up.into_inner() {
        return Ok(None);
    }
    let mut all = reserved(points.len())?;
    blocks.iter().for_each(|block| all.extend(block.lists().shortlists.drain(..).map(Mutex::new)));
    Ok(Some(all))
}

/// Whether a quarter of the pairs of `nodes` are farther apart than two points of one leaf. The walk
/// then does better, since it prunes point by point.
fn boxes_prune(tree: &Tree, sieve: &Sieve, nodes: &[usize], rt: &Runtime) -> bool {
    let (sample, points) = (nodes.iter().step_by(nodes.len().div_ceil(16)), &tree.points);
    let mut apart = 0;
    for &node in sample.clone() {
        let first = tree.span(node).start;
        let near = tree.rounded_squared(first, (first + 1) % points.len());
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

/// Writes the pairs within the `reach` of the row, and those within that of the other, and counts them.
#[inline(always)]
fn sift<S: Simd>(
    simd: S,
    points: &Quantised,
    [rows, others]: [&Block; 2],
    reach: &[[f32; BLOCK]; 2],
    [for_rows, for_others]: [&mut [Pair]; 2],
) -> [usize; 2] {
    let (len, is_diagonal, mut counts) = (rows.span.len(), rows.node == others.node, [0; 2]);
    for (panel, first_other) in (0..others.panels.count()).zip((0..).step_by(LANES)) {
        let their_reach = f32x16::from_slice(simd, &reach[1][first_other..][..LANES]);
        let their_groups = u32x16::from_slice(simd, &others.groups[first_other..][..LANES]);
        let panel = others.panels.get(panel);
        for first in (if is_diagonal { first_other } else { 0 }..len).step_by(ROWS) {
            let group = [0, 1, 2, 3].map(|place| rows.span.start + (first + place).min(len - 1));
            let tile = points.tile(simd, group, panel);
            let own_reach = &reach[0][first..][..ROWS];
            let mut near = tile[0].simd_le(their_reach.max(own_reach[0]));
            for place in 1..ROWS {
                near |= tile[place].simd_le(their_reach.max(own_reach[place]));
            }
            if !near.any_true() {
                continue;
            }
            // A bit for each pair of the tile, so that there is only one loop to mispredict.
            let (mut bits, mut squared) = ([0; 2], [[0.0; LANES]; ROWS]);
            for place in 0..ROWS {
                let row = first + place;
                let before = if is_diagonal { (row - first_other).min(LANES) } else { LANES };
                let wanted = their_groups.simd_ne(rows.groups[row % BLOCK]).to_bitmask()
                    & ((u64::from(row < len) << before) - u64::from(row < len));
                bits[0] |= (tile[place].simd_le(own_reach[place]).to_bitmask() & wanted)
                    << (place * LANES);
                bits[1] |=
                    (tile[place].simd_le(their_reach).to_bitmask() & wanted) << (place * LANES);
                squared[place] = *tile[place].max(0.0);
            }
            for bit in lanes(bits[0] | bits[1]) {
                let places = (first + bit / LANES) << 8 | (first_other + bit % LANES);
                let pair = u64::from(squared.as_flattened()[bit].to_bits()) << 32 | places as u64;
                (for_rows[counts[0]], for_others[counts[1]]) = (pair, pair);
                counts = [0, 1].map(|side| counts[side] + (bits[side] >> bit & 1) as usize);
            }
        }
    }
    counts
}

const _: () = assert!(BLOCK <= 1 << 8 && ROWS * LANES <= 64);
