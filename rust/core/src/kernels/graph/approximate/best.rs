//! The nearest points found so far for each point, shared among threads.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use crate::kernels::distance::Sixteen;
use crate::kernels::quantised::{LANES, Panels, Quantised, ROWS};
use crate::kernels::search::lanes;
use crate::memory::collected;
use crate::{Result, Runtime};

/// Rows that are multiplied by each panel while they are in cache.
const BLOCK: usize = 8 * ROWS;

/// A squared distance above a point, so that keys sort by the one and then by the other.
#[inline(always)]
pub(super) fn key(squared: f32, point: u32) -> u64 {
    (squared.to_bits().cast_signed().max(0) as u64) << 32 | u64::from(point)
}

/// Enters `key` among the sorted `keys` if it is small enough. Returns the last one's distance.
#[inline(always)]
pub(super) fn insert(keys: &mut [u64], key: u64) -> f32 {
    let place = keys.iter().filter(|&&other| other.cast_signed() < key.cast_signed()).count();
    if keys.get(place).is_some_and(|&other| other != key) {
        keys.copy_within(place..keys.len() - 1, place + 1);
        keys[place] = key;
    }
    f32::from_bits((keys[keys.len() - 1] >> 32) as u32)
}

/// A pair always gets the same key, so a list holds the least keys offered, in whatever order.
pub(super) struct Best<'a> {
    points: &'a Quantised,
    lists: Vec<Mutex<&'a mut [u64]>>,
    /// The bits of the last squared distance in each list, to be read without the lock.
    limits: Vec<AtomicU32>,
}

/// Space that a thread reuses from join to join.
#[derive(Default)]
pub(super) struct JoinScratch {
    panels: Panels,
    limits: Vec<Sixteen<f32>>,
}

impl<'a> Best<'a> {
    /// Spare lanes are infinitely far, and must not pass.
    pub const EMPTY: u64 = (f32::MAX.to_bits() as u64) << 32;

    pub fn new(points: &'a Quantised, keys: &'a mut [u64], width: usize) -> Result<Self> {
        let limits = collected((0..points.len()).map(|_| AtomicU32::new(f32::MAX.to_bits())))?;
        Ok(Self { points, lists: collected(keys.chunks_exact_mut(width).map(Mutex::new))?, limits })
    }

    /// Visits the list of `point`, nearest first.
    #[inline(always)]
    pub fn read(&self, point: usize, mut visit: impl FnMut(u32)) {
        let list = self.lists[point].lock().unwrap_or_else(PoisonError::into_inner);
        list.iter().for_each(|&key| visit(key as u32));
    }

    /// Compares the `members` with each other and with the `others`.
    pub fn join(
        &self,
        members: &[u32],
        others: &[u32],
        scratch: &mut JoinScratch,
        rt: &Runtime,
    ) -> Result<()> {
        self.gather(members, true, others, scratch, rt)
    }

    /// Compares the `members` only with the `others`.
    pub fn cross_join(
        &self,
        members: &[u32],
        others: &[u32],
        scratch: &mut JoinScratch,
        rt: &Runtime,
    ) -> Result<()> {
        self.gather(members, false, others, scratch, rt)
    }

    fn gather(
        &self,
        members: &[u32],
        mutual: bool,
        others: &[u32],
        scratch: &mut JoinScratch,
        rt: &Runtime,
    ) -> Result<()> {
        if members.is_empty() {
            return Ok(());
        }
        dispatch!(rt.level(), simd => {
            scratch.panels.fill(self.points, members.iter().map(|&member| member as usize))?;
            scratch.limits.resize(scratch.panels.count(), Sixteen::default());
            for (place, &member) in members.iter().enumerate() {
                scratch.limits[place / LANES].0[place % LANES] = self.limit(member);
            }
            for (rows, are_members) in [(if mutual { members } else { &[] }, true), (others, false)] {
                for (block, first) in rows.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
                    if first > 0 {
                        rt.check()?;
                    }
                    self.measure(simd, members, block, are_members.then_some(first), scratch);
                }
            }
            Ok(())
        })
    }

    /// If `rows` are the members from `first` on, each is compared only with the members before it.
    #[inline(always)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        members: &[u32],
        rows: &[u32],
        first: Option<usize>,
        scratch: &mut JoinScratch,
    ) {
        let JoinScratch { panels, limits } = scratch;
        for (panel, member_limits) in limits.iter_mut().enumerate() {
            for (group, start) in rows.chunks(ROWS).zip((0..).step_by(ROWS)) {
                // How many of this panel's members come before the row at `place` in the group.
                let before = |place: usize| match first {
                    Some(first) => (first + start + place).saturating_sub(panel * LANES).min(LANES),
                    None => LANES,
                };
                if before(group.len() - 1) == 0 {
                    continue;
                }
                if panel == 0 {
                    rows.iter()
                        .skip(start + ROWS)
                        .take(ROWS)
                        .for_each(|&row| self.points.prefetch(row as usize));
                }
                let points = [0, 1, 2, 3].map(|place| group[place.min(group.len() - 1)] as usize);
                let tile = self.points.tile(simd, points, panels.get(panel));
                for (place, &row) in group.iter().enumerate() {
                    let (squared, wanted) = (tile[place], (1 << before(place)) - 1);
                    let for_row = squared.simd_le(self.limit(row)).to_bitmask() & wanted;
                    let for_members =
                        squared.simd_le(f32x16::load_array_ref(simd, &member_limits.0));
                    let members = &members[panel * LANES..];
                    if for_row != 0 {
                        self.offer(
                            row,
                            lanes(for_row).map(|lane| key(squared[lane], members[lane])),
                        );
                    }
                    for lane in lanes(for_members.to_bitmask() & wanted) {
                        member_limits.0[lane] =
                            self.offer(members[lane], [key(squared[lane], row)].into_iter());
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn limit(&self, point: u32) -> f32 {
        f32::from_bits(self.limits[point as usize].load(Relaxed))
    }

    #[inline(always)]
    fn offer(&self, point: u32, keys: impl Iterator<Item = u64>) -> f32 {
        let mut list = self.lists[point as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let mut limit = f32::MAX;
        for key in keys {
            limit = insert(&mut list, key);
        }
        self.limits[point as usize].store(limit.to_bits(), Relaxed);
        limit
    }
}
