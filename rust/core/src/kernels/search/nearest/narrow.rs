//! Neighbours in narrow data: a sorted list of keys runs down each vector lane.
//!
//! Branches on distances cannot be predicted, so candidates are queued without one, and then merged
//! into all lanes at once by sorting networks.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8, u64x8};

use super::Queries;
use crate::kernels::distance::pack;
use crate::kernels::search::measuring::ID_MASK;
use crate::kernels::search::tree::{ID_BITS, NARROW_LEAF};
use crate::kernels::search::walk::{ExactWalker, Visitor, lanes};

/// Keys that are merged at a time. The networks below are for this size.
const BLOCK: usize = 8;
/// At least the rows of the longest scan: one bit each in a word.
const SCAN: usize = 64;

type Block<S> = [f64x8<S>; BLOCK];

#[inline(always)]
pub(super) fn search_narrow<S: Simd>(
    mut walker: ExactWalker<S>,
    positions: &[u32],
    queries: Queries,
    k: usize,
    out: &mut [u32],
) {
    let unset = f64x8::splat(walker.simd, f64::INFINITY);
    let mut blocks = vec![[unset; BLOCK]; k.div_ceil(BLOCK)];
    let (mut squared, mut queued) = ([unset; BLOCK], [0; BLOCK]);
    let mut scanned = [unset; SCAN];
    let dims = walker.panel.len();
    for (out, first) in out.chunks_mut(NARROW_LEAF * k).zip((queries.first..).step_by(NARROW_LEAF))
    {
        pack(&queries.points.cells()[first * dims..][..out.len() / k * dims], &mut walker.panel);
        let queries = Queries { first, ..queries };
        let mut best = SortedLanes {
            simd: walker.simd,
            ids: &walker.tree.ids,
            queries,
            k,
            blocks: &mut blocks,
            filled: 0,
            reach: unset,
            scanned: &mut scanned,
            passed: 0,
            squared: &mut squared,
            queued: &mut queued,
            queue_len: 0,
        };
        walker.walk(queries.home(), &mut best);
        if best.queue_len > 0 {
            best.merge_block();
        }
        for (lane, list) in out.chunks_exact_mut(k).enumerate() {
            for (neighbour, keys) in list.iter_mut().zip(blocks.as_flattened()) {
                *neighbour = positions[(keys[lane].to_bits() & ID_MASK) as usize];
            }
        }
    }
}

struct SortedLanes<'a, S: Simd> {
    simd: S,
    ids: &'a [u32],
    queries: Queries<'a>,
    k: usize,
    /// The sorted keys, of which the first `filled` blocks are in use.
    blocks: &'a mut [Block<S>],
    filled: usize,
    reach: f64x8<S>,
    /// The distances of the current scan by position, and a bit for each within reach of a lane.
    scanned: &'a mut [f64x8<S>; SCAN],
    passed: u64,
    /// The distances and positions of the points that wait to be merged.
    squared: &'a mut Block<S>,
    queued: &'a mut [u32; BLOCK],
    queue_len: usize,
}

impl<S: Simd> Visitor<f64x8<S>, 1> for SortedLanes<'_, S> {
    #[inline(always)]
    fn reach(&self) -> [f64x8<S>; 1] {
        [self.reach]
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, [squared]: [f64x8<S>; 1]) {
        self.scanned[position % SCAN] = squared;
        self.passed |= u64::from(squared.simd_le(self.reach).any_true()) << (position % SCAN);
    }

    #[inline(always)]
    fn end_scan(&mut self, start: usize) {
        for offset in lanes(std::mem::take(&mut self.passed).rotate_right((start % SCAN) as u32)) {
            self.squared[self.queue_len % BLOCK] = self.scanned[(start + offset) % SCAN];
            self.queued[self.queue_len % BLOCK] = (start + offset) as u32;
            self.queue_len += 1;
            if self.queue_len == BLOCK {
                self.merge_block();
            }
        }
    }
}

/// Orders each of the given pairs of `$keys`, in every lane.
macro_rules! exchange {
    ($keys:ident: $(($low:literal, $high:literal))*) => {
        $(($keys[$low], $keys[$high]) = ($keys[$low].min($keys[$high]), $keys[$low].max($keys[$high]));)*
    };
}

impl<S: Simd> SortedLanes<'_, S> {
    /// Empties the queue into the lists.
    #[inline(always)]
    fn merge_block(&mut self) {
        let unset = f64x8::splat(self.simd, f64::INFINITY);
        let mut new = [unset; BLOCK];
        for (place, key) in new.iter_mut().enumerate() {
            let position = self.queued[place] as usize;
            let bits: u64x8<S> = self.squared[place].to_bits();
            let rounded = (bits + ID_MASK / 2 + ((bits >> ID_BITS) & 1)) & !ID_MASK;
            let own_lane = self.queries.own_lane(position);
            let left_out = if place < self.queue_len { own_lane } else { u64::MAX };
            let keys = f64x8::from_bits(rounded | u64::from(self.ids[position]));
            *key = mask64x8::from_bitmask(self.simd, left_out).select(unset, keys);
        }
        self.queue_len = 0;
        exchange!(new: (0,2) (1,3) (4,6) (5,7) (0,4) (1,5) (2,6) (3,7) (0,1) (2,3) (4,5) (6,7));
        exchange!(new: (2,4) (3,5) (1,4) (3,6) (1,2) (3,4) (5,6));

        // Each block keeps the lower half of itself and the new keys, and passes on the upper half.
        for block in &mut self.blocks[..self.filled] {
            let mut both = [unset; 2 * BLOCK];
            both[..BLOCK].copy_from_slice(block);
            both[BLOCK..].copy_from_slice(&new);
            exchange!(both: (0,8) (1,9) (2,10) (3,11) (4,12) (5,13) (6,14) (7,15));
            exchange!(both: (4,8) (5,9) (6,10) (7,11) (2,4) (3,5) (6,8) (7,9) (10,12) (11,13));
            exchange!(both: (1,2) (3,4) (5,6) (7,8) (9,10) (11,12) (13,14));
            block.copy_from_slice(&both[..BLOCK]);
            new.copy_from_slice(&both[BLOCK..]);
        }
        if let Some(block) = self.blocks.get_mut(self.filled) {
            *block = new;
            self.filled += 1;
        }
        if self.filled == self.blocks.len() {
            // A slightly larger distance can still round to the worst one, and win on its id.
            self.reach = self.blocks.as_flattened()[self.k - 1] * (1.0 + f64::from(f32::EPSILON));
        }
    }
}
