//! Order statistics of all distances, exact and in bounded memory.
//!
//! One pass counts the distances into bins. Most bins are then settled by their counts. The few
//! that must be looked into are gathered by another pass, or if too full are binned again.

use std::ops::{Range, RangeInclusive};

use fearless_simd::dispatch;

use super::{Dissimilarities, Table};
use crate::input::partition::Members;
use crate::input::{Geometry, Partition};
use crate::memory::{filled, grow, reserved};
use crate::runtime::blocks;
use crate::{Result, Runtime};

const BINS: usize = 1 << 12;
/// Distances that are gathered at a time, at four bytes each.
const MOST_GATHERED: u64 = 1 << 25;
/// Distances are compared by their leading 36 bits, so that rounding in the last ones breaks no tie.
const DROPPED_BITS: u32 = 17;

#[inline(always)]
fn key(distance: f64) -> u64 {
    (distance.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS
}

#[derive(Clone, Copy)]
struct Bin {
    /// Of pairs between clusters, and within one.
    counts: [u64; 2],
    least: u64,
    most: u64,
}

impl Bin {
    const EMPTY: Self = Self { counts: [0; 2], least: u64::MAX, most: 0 };

    fn len(&self) -> u64 {
        self.counts[0] + self.counts[1]
    }
}

/// The keys in `range`, binned evenly from `low` on. The end bins take what lies beyond them.
struct Histogram {
    range: RangeInclusive<u64>,
    low: u64,
    shift: u32,
    bins: Vec<Bin>,
}

impl Histogram {
    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        ((key.saturating_sub(self.low) >> self.shift) as usize).min(BINS - 1)
    }
}

/// The pairs of the rows that are in clusters.
pub struct RankedPairs<'a> {
    distances: Dissimilarities<'a>,
    labels: &'a Partition,
    members: &'a Members,
    most_gathered: u64,
    rt: Runtime<'a>,
}

impl<'a> RankedPairs<'a> {
    pub fn new(
        geometry: &'a Geometry,
        labels: &'a Partition,
        members: &'a Members,
        rt: &Runtime<'a>,
    ) -> Result<Self> {
        let distances = Dissimilarities::new(geometry, &members.rows, rt)?;
        let most_gathered = if rt.forces("few") { 200 } else { MOST_GATHERED };
        Ok(Self {
            rt: rt.for_work(distances.nanoseconds()),
            distances,
            labels,
            members,
            most_gathered,
        })
    }

    /// How often a distance within a cluster is shorter than one between two, and how often longer.
    pub fn concordance(&self) -> Result<[u128; 2]> {
        self.concordance_in(&self.first_histogram()?)
    }

    /// The sum of the distances within clusters, and the least and the most that so many could have.
    pub fn within_sum_and_bounds(&self) -> Result<[f64; 3]> {
        let histogram = self.first_histogram()?;
        let all: u64 = histogram.bins.iter().map(Bin::len).sum();
        let within: u64 = histogram.bins.iter().map(|bin| bin.counts[1]).sum();
        if within == 0 {
            return Ok([0.0; 3]);
        }
        let ends = self.select(&histogram, &[within - 1, all - within])?;
        // Whatever ties with an end counts at the end's own value.
        let [low, high] = [ends[0], ends[1]].map(|key| f64::from_bits(key << DROPPED_BITS));
        let parts = self.rt.map(blocks(self.distances.len(), self.distances.block()), |rows| {
            let mut sums = [[0.0; 8]; 3];
            self.visit(rows, &mut Table::default(), |run, is_within| {
                dispatch!(self.rt.level(), _ => add_run(&mut sums, run, is_within, [low, high]));
                Ok(())
            })?;
            Ok(sums.map(|lanes| lanes.iter().sum::<f64>()))
        })?;
        let [sum, short, excess] =
            [0, 1, 2].map(|at| parts.iter().map(|part| part[at]).sum::<f64>());
        Ok([sum, within as f64 * low - short, within as f64 * high + excess])
    }

    /// Calls `take(distances, whether within a cluster)` for the pairs of `rows` with later points.
    fn visit(
        &self,
        rows: Range<usize>,
        table: &mut Table,
        mut take: impl FnMut(&[f64], bool) -> Result<()>,
    ) -> Result<()> {
        let later = blocks(self.distances.len() - rows.start, 2 * self.distances.block());
        for others in later.map(|block| rows.start + block.start..rows.start + block.end) {
            let tile = self.distances.tile([rows.clone(), others.clone()], table, &self.rt)?;
            for (distances, point) in tile.chunks_exact(others.len()).zip(rows.clone()) {
                let cluster = self.labels.codes()[self.members.rows[point] as usize] as usize;
                let [first, end] = [point + 1, self.members.starts[cluster + 1]]
                    .map(|point| point.clamp(others.start, others.end) - others.start);
                take(&distances[first..end], true)?;
                take(&distances[end..], false)?;
            }
        }
        Ok(())
    }

    /// [`Self::visit`] for all pairs, with a state for each thread.
    fn fold<State: Send>(
        &self,
        start: impl Fn() -> Result<State> + Sync,
        take: impl Fn(&mut State, &[f64], bool) -> Result<()> + Sync,
    ) -> Result<Vec<State>> {
        let tasks = blocks(self.distances.len(), self.distances.block());
        let states = self.rt.fold(
            tasks,
            || (Table::default(), None),
            |(table, state), rows| {
                let state = match state {
                    Some(state) => state,
                    None => state.insert(start()?),
                };
                self.visit(rows, table, |run, is_within| take(state, run, is_within))
            },
        )?;
        Ok(states.into_iter().filter_map(|state| state.1).collect())
    }

    /// Its bins span a sample of the distances with a margin, which affects only the speed.
    fn first_histogram(&self) -> Result<Histogram> {
        let (len, mut table) = (self.distances.len(), Table::default());
        let (mut least, mut most) = (f64::INFINITY, 0.0f64);
        for point in [0, len / 2, len - 1] {
            for others in blocks(len, self.distances.block()) {
                let tile = self.distances.tile([point..point + 1, others], &mut table, &self.rt)?;
                for &distance in tile.iter().filter(|&&distance| distance > 0.0) {
                    (least, most) = (least.min(distance), most.max(distance));
                }
            }
        }
        let least = (least.min(most) / 4.0).max(most / 4096.0);
        self.histogram(0..=u64::MAX, [key(least), key(2.0 * most)])
    }

    fn histogram(&self, range: RangeInclusive<u64>, [low, high]: [u64; 2]) -> Result<Histogram> {
        let shift = u64::BITS - ((high - low) / BINS as u64).leading_zeros();
        let mut histogram = Histogram { range, low, shift, bins: filled(BINS, Bin::EMPTY)? };
        let parts = self.fold(
            || filled(BINS, Bin::EMPTY),
            |bins, run, is_within| {
                let (bins, side) = (&mut bins[..BINS], usize::from(is_within));
                for key in run
                    .iter()
                    .map(|&distance| key(distance))
                    .filter(|key| histogram.range.contains(key))
                {
                    let bin = &mut bins[histogram.place(key)];
                    bin.counts[side] += 1;
                    (bin.least, bin.most) = (bin.least.min(key), bin.most.max(key));
                }
                Ok(())
            },
        )?;
        for (bin, part) in parts.iter().flat_map(|bins| bins.iter().enumerate()) {
            let bin = &mut histogram.bins[bin];
            bin.counts = [0, 1].map(|side| bin.counts[side] + part.counts[side]);
            (bin.least, bin.most) = (bin.least.min(part.least), bin.most.max(part.most));
        }
        Ok(histogram)
    }

    fn binned_again(&self, bin: &Bin) -> Result<Histogram> {
        self.histogram(bin.least..=bin.most, [bin.least, bin.most])
    }

    fn can_gather(&self, bin: &Bin) -> bool {
        bin.len() <= self.most_gathered && bin.most - bin.least < 1 << 31
    }

    /// `finish(place, entries)` for each of the bins at `places`. An entry is twice its key's
    /// distance from the bin's least, plus 1 for a pair within a cluster.
    fn gathered<T: Send>(
        &self,
        histogram: &Histogram,
        places: &[usize],
        finish: impl Fn(usize, &mut [u32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        if places.is_empty() {
            return Ok(Vec::new());
        }
        // A key is wanted if it is at most its bin's `span` above that bin's least.
        let mut wanted = vec![(u64::MAX, 0); BINS];
        for &place in places {
            let Bin { least, most, .. } = histogram.bins[place];
            wanted[place] = (least, most - least);
        }
        let start = || {
            let mut lists = vec![Vec::new(); BINS];
            for &place in places {
                lists[place] = reserved(histogram.bins[place].len() as usize / self.rt.threads())?;
            }
            Ok(lists)
        };
        let parts = self.fold(start, |lists, run, is_within| {
            for key in run.iter().map(|&distance| key(distance)) {
                let place = histogram.place(key);
                let (least, span) = wanted[place];
                if key.wrapping_sub(least) <= span {
                    let list = &mut lists[place];
                    if list.len() == list.capacity() {
                        grow(list, 1)?;
                    }
                    list.push(((key - least) as u32) << 1 | u32::from(is_within));
                }
            }
            Ok(())
        })?;
        self.rt.map(places.iter(), |&place| {
            let mut entries = reserved(histogram.bins[place].len() as usize)?;
            parts.iter().for_each(|lists| entries.extend_from_slice(&lists[place]));
            Ok(finish(place, &mut entries))
        })
    }

    /// The key at each of `ranks`, counted from 0 within the histogram.
    fn select(&self, histogram: &Histogram, ranks: &[u64]) -> Result<Vec<u64>> {
        let locate = |&(mut rank): &u64| {
            let mut place = 0;
            while rank >= histogram.bins[place].len() {
                rank -= histogram.bins[place].len();
                place += 1;
            }
            (place, rank)
        };
        let located: Vec<_> = ranks.iter().map(locate).collect();
        let mut keys: Vec<u64> =
            located.iter().map(|&(place, _)| histogram.bins[place].least).collect();
        let mut places = Vec::new();
        for (key, &(place, rank)) in keys.iter_mut().zip(&located) {
            let bin = &histogram.bins[place];
            if bin.least < bin.most && !self.can_gather(bin) {
                *key = self.select(&self.binned_again(bin)?, &[rank])?[0];
            } else if bin.least < bin.most && !places.contains(&place) {
                places.push(place);
            }
        }
        let found = self.gathered(histogram, &places, |place, entries| {
            let here = located.iter().enumerate().filter(|(_, located)| located.0 == place);
            here.map(|(at, &(_, rank))| (at, *entries.select_nth_unstable(rank as usize).1 >> 1))
                .collect::<Vec<_>>()
        })?;
        found.into_iter().flatten().for_each(|(at, step)| keys[at] += u64::from(step));
        Ok(keys)
    }

    fn concordance_in(&self, histogram: &Histogram) -> Result<[u128; 2]> {
        let mut parts = vec![compare_in_order(histogram.bins.iter().map(|bin| bin.counts))];
        let (mut batches, mut room) = (Vec::<Vec<usize>>::new(), 0);
        for (place, bin) in histogram.bins.iter().enumerate() {
            if bin.counts.contains(&0) || bin.least == bin.most {
                continue;
            }
            if !self.can_gather(bin) {
                parts.push(self.concordance_in(&self.binned_again(bin)?)?);
                continue;
            }
            if bin.len() > room {
                batches.push(Vec::new());
                room = self.most_gathered;
            }
            room -= bin.len();
            batches.last_mut().into_iter().for_each(|batch| batch.push(place));
        }
        for batch in batches {
            parts.extend(self.gathered(histogram, &batch, |_, entries| {
                entries.sort_unstable();
                compare_in_order(entries.chunk_by(|a, b| a >> 1 == b >> 1).map(|ties| {
                    let within = ties.iter().map(|&entry| u64::from(entry & 1)).sum::<u64>();
                    [ties.len() as u64 - within, within]
                }))
            })?);
        }
        Ok([0, 1].map(|side| parts.iter().map(|part| part[side]).sum()))
    }
}

/// The concordance across ascending groups of distances, from each group's counts.
fn compare_in_order(groups: impl Iterator<Item = [u64; 2]>) -> [u128; 2] {
    let (mut earlier, mut found) = ([0u64; 2], [0u128; 2]);
    for counts in groups {
        found[0] += u128::from(earlier[1]) * u128::from(counts[0]);
        found[1] += u128::from(earlier[0]) * u128::from(counts[1]);
        earlier = [earlier[0] + counts[0], earlier[1] + counts[1]];
    }
    found
}

/// Adds the distances within clusters, what distances fall short of `low`, and what exceeds `high`.
#[inline(always)]
fn add_run(sums: &mut [[f64; 8]; 3], run: &[f64], is_within: bool, [low, high]: [f64; 2]) {
    let (share, mut local) = (f64::from(is_within), *sums);
    let mut add = |run: &[f64]| {
        for (lane, &distance) in run.iter().enumerate() {
            local[0][lane] += share * distance;
            local[1][lane] += if distance < low { low - distance } else { 0.0 };
            local[2][lane] += if distance > high { distance - high } else { 0.0 };
        }
    };
    let (eights, rest) = run.as_chunks::<8>();
    for eight in eights {
        add(eight);
    }
    add(rest);
    *sums = local;
}
