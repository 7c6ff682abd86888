//! SLEDge (Aquino, Curtis and Verri 2023, doi:10.1007/978-3-031-45392-2_21).
//!
//! A cluster's descriptors are the features with a support above 0 in it. With z of them, its
//! Support is their mean support; Length is 1 / (1 + |z - the mean z of described clusters|);
//! Exclusivity is the share that describe no other cluster; and Difference is the square root of
//! the widest gap in its sorted supports, zeros included. All four are 0 if z is.

use ndarray::ArrayView1;

use crate::input::Cell;
use crate::input::stream::{Buffers, Storage, Stream};
use crate::memory::filled;
use crate::runtime::blocks;
use crate::{Result, Runtime, with_view};

/// A support this close below the bound of particularisation lies on it but for rounding.
const TOLERANCE: f64 = 1e-12;

/// Clusters by features: counts over sizes, with those that are too low as 0.
pub struct Supports<'a, 'b> {
    counts: Stream<'a>,
    sizes: &'b [f64],
    /// For each feature, the least support that is kept.
    floors: Vec<f64>,
}

/// A feature and its support.
pub type Descriptor = (usize, f64);

/// Of the clusters that a feature describes: how many, and its least and greatest support there.
#[derive(Clone, Copy)]
struct Spread {
    holders: usize,
    low: f64,
    high: f64,
}

impl<'a, 'b> Supports<'a, 'b> {
    pub fn new(
        counts: Stream<'a>,
        sizes: &'b [f64],
        min_support: f64,
        particular_threshold: Option<f64>,
        rt: &Runtime,
    ) -> Result<Self> {
        let features = counts.dims();
        let mut supports = Self { counts, sizes, floors: filled(features, min_support)? };
        let Some(threshold) = particular_threshold else { return Ok(supports) };
        let widen = |spread: &mut Spread, more: Spread| {
            spread.holders += more.holders;
            (spread.low, spread.high) = (spread.low.min(more.low), spread.high.max(more.high));
        };
        let empty = Spread { holders: 0, low: f64::INFINITY, high: 0.0 };
        let spreads =
            supports.fold(empty, |low| Spread { holders: 1, low, high: low }, widen, rt)?;
        for (floor, Spread { holders, low, high }) in supports.floors.iter_mut().zip(spreads) {
            let low = if holders < sizes.len() { 0.0 } else { low };
            *floor = floor.max(low + threshold * (high - low) - TOLERANCE);
        }
        Ok(supports)
    }

    pub fn read(&self, cluster: usize, descriptors: &mut Vec<Descriptor>) -> Result<()> {
        descriptors.clear();
        if let Storage::Dense(counts) = self.counts.storage {
            with_view!(counts, view => push_non_zeros(view.row(cluster), descriptors));
        } else {
            let mut buffers = Buffers::default();
            let block = self.counts.read(cluster..cluster + 1, &mut buffers)?;
            let row = block.row(cluster);
            let cells = row.columns.unwrap_or_default().iter().zip(row.values);
            descriptors
                .extend(cells.filter(|cell| *cell.1 != 0.0).map(|(&at, &n)| (at as usize, n)));
        }
        descriptors.iter_mut().for_each(|(_, count)| *count /= self.sizes[cluster]);
        descriptors.retain(|&(feature, support)| support >= self.floors[feature]);
        Ok(())
    }

    /// Runs `task` on each cluster's descriptors, with one state for each thread.
    fn visit<State: Send>(
        &self,
        init: impl Fn() -> State + Sync,
        task: impl Fn(&mut State, usize, &[Descriptor]) + Sync,
        rt: &Runtime,
    ) -> Result<Vec<State>> {
        let (clusters, features) = (self.sizes.len(), self.floors.len());
        let init = || (init(), Vec::with_capacity(features));
        let batches = blocks(
            clusters,
            (1usize << 14).div_ceil((self.counts.cells() / clusters.max(1)).max(1)),
        );
        let states = rt.for_work(self.counts.cells()).fold(
            batches,
            init,
            |(state, descriptors), batch| {
                for cluster in batch {
                    self.read(cluster, descriptors)?;
                    task(state, cluster, descriptors);
                }
                Ok(())
            },
        )?;
        Ok(states.into_iter().map(|state| state.0).collect())
    }

    /// For each feature, merges `of(support)` over the clusters that it describes.
    fn fold<T: Copy + Send + Sync>(
        &self,
        empty: T,
        of: impl Fn(f64) -> T + Sync,
        merge: impl Fn(&mut T, T) + Sync,
        rt: &Runtime,
    ) -> Result<Vec<T>> {
        let add = |totals: &mut Vec<T>, _, descriptors: &[Descriptor]| {
            descriptors
                .iter()
                .for_each(|&(feature, support)| merge(&mut totals[feature], of(support)));
        };
        let parts = self.visit(|| vec![empty; self.floors.len()], add, rt)?;
        let merge_all = |mut totals: Vec<T>, part: Vec<T>| {
            totals.iter_mut().zip(part).for_each(|(total, part)| merge(total, part));
            totals
        };
        Ok(parts.into_iter().reduce(merge_all).unwrap_or_default())
    }
}

/// The counts of a sparse table are mostly zeros, which are passed over a run at a time.
fn push_non_zeros<T: Cell>(row: ArrayView1<T>, out: &mut Vec<Descriptor>) {
    const RUN: usize = 32;
    let row = row.as_standard_layout();
    for (run, cells) in row.as_slice().unwrap_or_default().chunks(RUN).enumerate() {
        if cells.iter().fold(false, |any, &cell| any | (cell != T::default())) {
            let places = (run * RUN..).zip(cells).filter(|&(_, &cell)| cell != T::default());
            out.extend(places.map(|(place, cell)| (place, cell.to_f64())));
        }
    }
}

/// S, L, E and D of each cluster.
pub fn indicators(supports: &Supports, rt: &Runtime) -> Result<Vec<[f64; 4]>> {
    let holders = supports.fold(0u32, |_| 1, |holders, more| *holders += more, rt)?;
    let measure = |(done, buckets): &mut (Vec<_>, Vec<_>), cluster, descriptors: &[Descriptor]| {
        if descriptors.is_empty() {
            return;
        }
        let values = descriptors.iter().map(|&(_, support)| support);
        let exclusive = descriptors.iter().filter(|&&(feature, _)| holders[feature] == 1).count();
        // One zero stands for all of them.
        let zero = (descriptors.len() < holders.len()).then_some(0.0);
        let gap = widest_gap(values.clone().chain(zero), buckets);
        let count = descriptors.len() as f64;
        done.push((
            cluster,
            [values.sum::<f64>() / count, count, exclusive as f64 / count, gap.sqrt()],
        ));
    };
    let states = supports.visit(Default::default, measure, rt)?;
    let described = || states.iter().flat_map(|state| &state.0);
    let mean_count =
        described().map(|(_, parts)| parts[1]).sum::<f64>() / described().count() as f64;
    let mut table = filled(supports.sizes.len(), [0.0; 4])?;
    for &(cluster, [support, count, exclusivity, difference]) in described() {
        table[cluster] =
            [support, 1.0 / (1.0 + (count - mean_count).abs()), exclusivity, difference];
    }
    Ok(table)
}

/// The widest gap between neighbours in sorted order, without sorting: among more buckets than
/// gaps, it cannot lie inside one.
fn widest_gap(values: impl Iterator<Item = f64> + Clone, buckets: &mut Vec<(f64, f64)>) -> f64 {
    const EMPTY: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);
    let widen = |(low, high): (f64, f64), value: f64| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    let (low, high) = values.clone().fold(EMPTY, widen);
    let count = values.size_hint().0;
    if low >= high {
        return 0.0;
    }
    buckets.clear();
    buckets.resize(count + 1, EMPTY);
    let scale = count as f64 / (high - low);
    for value in values {
        let bucket = &mut buckets[(((value - low) * scale) as usize).min(count)];
        *bucket = widen(*bucket, value);
    }
    let (mut gap, mut below) = (0.0f64, low);
    for &(least, most) in buckets.iter().filter(|bucket| bucket.0 <= bucket.1) {
        (gap, below) = (gap.max(least - below), most);
    }
    gap
}

#[derive(Clone, Copy)]
pub enum Aggregation {
    Median,
    Harmonic,
    Geometric,
}

impl Aggregation {
    pub fn of(self, mut parts: [f64; 4]) -> f64 {
        parts.sort_unstable_by(f64::total_cmp);
        match self {
            Self::Median => parts[1].midpoint(parts[2]),
            _ if parts[0] == 0.0 => 0.0,
            Self::Harmonic => 4.0 / parts.iter().map(|part| part.recip()).sum::<f64>(),
            Self::Geometric => parts.iter().map(|part| part.sqrt().sqrt()).product(),
        }
    }
}
