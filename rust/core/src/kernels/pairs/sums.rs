//! Sums of distances, from each point to each group of points.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::{Distances, LANES, Lanes, Metric, Scratch, Tile};
use crate::input::{Partition, Space};
use crate::kernels::clusters::map_clusters;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// The sums of one tile. Its two sides are cut into *groups*: consecutive runs of points.
#[derive(Default)]
pub struct TileSums {
    scratch: Scratch,
    totals: Totals,
    lower: Vec<Lanes>,
}

#[derive(Default)]
struct Totals {
    /// For each group of the rows, the sum from each of the others; padded to whole strips.
    to_rows: Vec<f64>,
    /// For each group of the others, the sum from each row.
    to_others: Vec<f64>,
    /// For each row, the lanes of its sum over the strips that lie wholly in the current group.
    pending: Vec<Pending>,
    rows: usize,
    others: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Pending([f64; 8]);

fn span(groups: &[Range<usize>]) -> Range<usize> {
    groups[0].start..groups[groups.len() - 1].end
}

impl TileSums {
    /// Measures every pair once. Leave `both_ways` off if [`Self::to_others`] is not needed.
    pub fn measure(
        &mut self,
        distances: &Distances,
        [rows, others]: [&[Range<usize>]; 2],
        both_ways: bool,
        rt: &Runtime,
    ) -> Result<()> {
        let Self { scratch, totals, lower } = self;
        // A tile on the diagonal is symmetric, so its lower half can be summed both ways instead.
        let lower_only = rows == others && distances.uses_products();
        let both_ways = both_ways || lower_only;
        (totals.rows, totals.others) = (span(rows).len(), span(others).len());
        totals.to_rows.resize(rows.len() * totals.others.next_multiple_of(LANES), 0.0);
        totals.to_others.clear();
        totals.to_others.resize(if both_ways { others.len() * totals.rows } else { 0 }, 0.0);
        totals.pending.resize(totals.rows, Pending::default());
        let level = rt.level();
        let visit = &mut |lanes: Range<usize>, strip: &[Lanes]| {
            let (at, mut strip) = (lanes.start - others[0].start, strip);
            if lower_only {
                lower.clear();
                lower.resize(at, Lanes::default());
                lower.extend(&strip[at..]);
                // The square on the diagonal is whole, and so counts half each way.
                for row in &mut lower[at..at + lanes.len()] {
                    row.0.as_flattened_mut().iter_mut().for_each(|length| *length /= 2.0);
                }
                strip = lower;
            }
            dispatch!(level, simd => {
                totals.add_down(simd, strip, rows, at);
                if both_ways {
                    totals.add_across(simd, strip, others, lanes);
                }
            });
        };
        distances.measure(Tile {
            rows: span(rows),
            others: span(others),
            lower_only,
            scratch,
            rt,
            visit,
        })?;
        if lower_only {
            let downs = totals.to_rows.chunks_exact_mut(totals.others.next_multiple_of(LANES));
            for (down, across) in downs.zip(totals.to_others.chunks_exact(totals.rows)) {
                down.iter_mut().zip(across).for_each(|(down, across)| *down += across);
            }
        }
        Ok(())
    }

    /// The sum from each of the others to one group of the rows.
    #[inline(always)]
    pub fn to_rows(&self, group: usize) -> &[f64] {
        let Totals { to_rows, others, .. } = &self.totals;
        &to_rows[group * others.next_multiple_of(LANES)..][..*others]
    }

    /// The sum from each row to one group of the others.
    #[inline(always)]
    pub fn to_others(&self, group: usize) -> &[f64] {
        &self.totals.to_others[group * self.totals.rows..][..self.totals.rows]
    }
}

impl Totals {
    #[inline(always)]
    fn add_down<S: Simd>(&mut self, simd: S, strip: &[Lanes], groups: &[Range<usize>], at: usize) {
        let first = groups[0].start;
        let outs = self.to_rows.chunks_exact_mut(self.others.next_multiple_of(LANES));
        for (group, out) in groups.iter().zip(outs) {
            let (twos, odd) = strip[group.start - first..group.end - first].as_chunks::<2>();
            let [mut low, mut high] = odd.first().unwrap_or(&Lanes::default()).load(simd);
            // Two rows a step, so that the additions do not wait for each other.
            for [one, two] in twos {
                let (one, two) = (one.load(simd), two.load(simd));
                low += one[0] + two[0];
                high += one[1] + two[1];
            }
            low.store_slice(&mut out[at..at + 8]);
            high.store_slice(&mut out[at + 8..at + LANES]);
        }
    }

    #[inline(always)]
    fn add_across<S: Simd>(
        &mut self,
        simd: S,
        strip: &[Lanes],
        groups: &[Range<usize>],
        lanes: Range<usize>,
    ) {
        let first = groups.partition_point(|group| group.end <= lanes.start);
        let outs = self.to_others.chunks_exact_mut(self.rows);
        for (group, out) in groups.iter().zip(outs).skip(first) {
            if group.start >= lanes.end {
                break;
            }
            let shared = group.start.max(lanes.start)..group.end.min(lanes.end);
            if shared.len() < LANES {
                for lane in shared.start - lanes.start..shared.end - lanes.start {
                    for (out, row) in out.iter_mut().zip(strip) {
                        *out += row.0.as_flattened()[lane];
                    }
                }
                continue;
            }
            for (pending, row) in self.pending.iter_mut().zip(strip) {
                let [low, high] = row.load(simd);
                pending.0 = (f64x8::load_array_ref(simd, &pending.0) + (low + high)).to_array();
            }
            if group.end < lanes.end + LANES {
                for (out, pending) in out.iter_mut().zip(&mut self.pending) {
                    *out += f64x8::load_array(simd, std::mem::take(pending).0).reduce_sum();
                }
            }
        }
    }
}

/// For each cluster, the sum of the distances over its unordered pairs, in the scale of `space`.
pub fn within_sums(space: &Space, labels: &Partition, rt: &Runtime) -> Result<Vec<f64>> {
    let largest = labels.sizes().iter().max().unwrap_or(&0);
    map_clusters(&labels.members()?, 20 + largest * (space.dims() + 12) / 50, rt, |rows, rt| {
        let distances = Distances::new(space.points(rows, rt)?, Metric::Euclidean, rt)?;
        let len = rows.len();
        let block = distances.block();
        let rt = rt.for_work(distances.nanoseconds());
        let sums = rt.map(blocks(len, block).enumerate(), |(place, rows)| {
            let (mut tile, mut total) = (TileSums::default(), 0.0);
            for others in blocks(len, block).skip(place) {
                rt.check()?;
                let sides = [std::slice::from_ref(&rows), std::slice::from_ref(&others)];
                tile.measure(&distances, sides, false, &rt)?;
                let share = if others == rows { 0.5 } else { 1.0 };
                total += share * tile.to_rows(0).iter().sum::<f64>();
            }
            Ok(total)
        })?;
        Ok(sums.iter().sum())
    })
}
