//! SLEDge (Aquino, Curtis and Verri 2023, doi:10.1007/978-3-031-45392-2_21).
//!
//! A cluster's descriptors are the features with a support above 0 in it. With z of them, its
//! Support is their mean support; Length is 1 / (1 + |z - the mean z of described clusters|);
//! Exclusivity is the share that describe no other cluster; and Difference is the square root of
//! the widest gap in its sorted supports, zeros included. All four are 0 if z is.

use crate::input::Matrix;
use crate::memory::{ensure_room, filled};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// A support this close below the bound of particularisation lies on it but for rounding.
const TOLERANCE: f64 = 1e-12;

/// Clusters by features: counts over sizes, with those that are too low as 0.
pub struct Supports<'a, 'b> {
    counts: Matrix<'a>,
    sizes: &'b [f64],
    /// For each feature, the least support that is kept.
    floors: Vec<f64>,
}

impl<'a, 'b> Supports<'a, 'b> {
    pub fn new(
        counts: Matrix<'a>,
        sizes: &'b [f64],
        min_support: f64,
        particular_threshold: Option<f64>,
        rt: &Runtime,
    ) -> Result<Self> {
        let features = counts.columns();
        ensure_room::<[f64; 8]>(features)?;
        let mut supports = Self { counts, sizes, floors: vec![min_support; features] };
        if let Some(threshold) = particular_threshold {
            let widen = |range: &mut [f64; 2], [low, high]: [f64; 2]| {
                *range = [range[0].min(low), range[1].max(high)];
            };
            let empty = [f64::INFINITY, f64::NEG_INFINITY];
            let ranges =
                supports.fold(empty, |range, value| widen(range, [value; 2]), widen, rt)?;
            for (floor, [low, high]) in supports.floors.iter_mut().zip(ranges) {
                *floor = floor.max(low + threshold * (high - low) - TOLERANCE);
            }
        }
        Ok(supports)
    }

    pub fn read(&self, cluster: usize, buffer: &mut Vec<f64>, out: &mut [f64]) {
        let counts = self.counts.read_rows(cluster..cluster + 1, buffer);
        for ((out, count), &floor) in out.iter_mut().zip(counts).zip(&self.floors) {
            let support = count / self.sizes[cluster];
            *out = if support < floor { 0.0 } else { support };
        }
    }

    /// Runs `task` on each cluster's supports, with one state for each thread.
    fn visit<State: Send>(
        &self,
        init: impl Fn() -> State + Sync,
        task: impl Fn(&mut State, usize, &mut [f64]) + Sync,
        rt: &Runtime,
    ) -> Result<Vec<State>> {
        let (clusters, features) = (self.sizes.len(), self.floors.len());
        let init = || (init(), Vec::new(), vec![0.0; features]);
        let batches = blocks(clusters, (1usize << 14).div_ceil(features.max(1)));
        let states = rt.for_work(clusters * features).fold(batches, init, |state, batch| {
            let (state, buffer, supports) = state;
            for cluster in batch {
                self.read(cluster, buffer, supports);
                task(state, cluster, supports);
            }
            Ok(())
        })?;
        Ok(states.into_iter().map(|state| state.0).collect())
    }

    /// Reduces each feature's supports over the clusters.
    fn fold<T: Copy + Send + Sync>(
        &self,
        empty: T,
        add: impl Fn(&mut T, f64) + Sync,
        merge: impl Fn(&mut T, T),
        rt: &Runtime,
    ) -> Result<Vec<T>> {
        let add_all = |totals: &mut Vec<T>, _, supports: &mut [f64]| {
            totals.iter_mut().zip(supports).for_each(|(total, support)| add(total, *support));
        };
        let parts = self.visit(|| vec![empty; self.floors.len()], add_all, rt)?;
        let merge_all = |mut totals: Vec<T>, part: Vec<T>| {
            totals.iter_mut().zip(part).for_each(|(total, part)| merge(total, part));
            totals
        };
        Ok(parts.into_iter().reduce(merge_all).unwrap_or_default())
    }
}

/// S, L, E and D of each cluster.
pub fn indicators(supports: &Supports, rt: &Runtime) -> Result<Vec<[f64; 4]>> {
    let add = |holders: &mut u32, support: f64| *holders += u32::from(support > 0.0);
    let holders = supports.fold(0, add, |holders, more| *holders += more, rt)?;
    let measure = |(done, buckets): &mut (Vec<_>, Vec<_>), cluster, values: &mut [f64]| {
        let (mut descriptors, mut exclusive, mut sum) = (0, 0, 0.0);
        for (place, &holders) in holders.iter().enumerate() {
            let value = values[place];
            values[descriptors] = value;
            descriptors += usize::from(value > 0.0);
            exclusive += usize::from((value > 0.0) & (holders == 1));
            sum += value;
        }
        if descriptors > 0 {
            // One zero stands for all of them.
            values.get_mut(descriptors).into_iter().for_each(|zero| *zero = 0.0);
            let gap = widest_gap(&values[..values.len().min(descriptors + 1)], buckets);
            let count = descriptors as f64;
            done.push((cluster, [sum / count, count, exclusive as f64 / count, gap.sqrt()]));
        }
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
fn widest_gap(values: &[f64], buckets: &mut Vec<(f64, f64)>) -> f64 {
    const EMPTY: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);
    let widen = |(low, high): (f64, f64), &value: &f64| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    let (low, high) = values.iter().fold(EMPTY, widen);
    if low >= high {
        return 0.0;
    }
    buckets.clear();
    buckets.resize(values.len() + 1, EMPTY);
    let scale = values.len() as f64 / (high - low);
    for value in values {
        let bucket = &mut buckets[(((value - low) * scale) as usize).min(values.len())];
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
