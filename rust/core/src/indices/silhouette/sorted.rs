//! Silhouettes under a distance that is a sum over columns, with no pass over pairs.
//!
//! In a sorted column, a step to the next value lengthens the distance to every earlier row by the
//! same gap. So one walk up and one down give each row's sum to each cluster, from additions of
//! positive numbers alone. Clusters are taken eight at a time, one in each vector lane.

use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::coefficient;
use crate::input::{Cell, Matrix, NOISE, Partition, Scale};
use crate::kernels::distinct::ordered_bits;
use crate::memory::{collected, filled, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime, with_view};

const LANES: usize = 8;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    value: f64,
    row: u32,
}

/// The gap is the absolute difference in the first `numbers` columns, and 1 for a mismatch in the
/// rest. Without the rest that is Manhattan distance; with numbers of range 1, a multiple of Gower's.
pub fn silhouettes(
    x: &Matrix,
    numbers: usize,
    labelings: &[&Partition],
    rt: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    let scale = Scale::of(x, rt)?;
    let scale = if numbers < x.columns() { Scale::NONE } else { scale };
    let columns = rt.for_work(x.rows() * x.columns() * 20).map(0..x.columns(), |column| {
        let entry =
            |(row, value): (usize, f64)| Entry { value: scale.apply(value), row: row as u32 };
        let mut entries = with_view!(x, view => {
            collected(view.column(column).iter().map(|cell| cell.to_f64()).enumerate().map(entry))
        })?;
        entries.sort_unstable_by_key(|entry| ordered_bits(entry.value));
        Ok(entries)
    })?;
    labelings.iter().map(|labels| score(columns.split_at(numbers), labels, rt)).collect()
}

fn score(
    (numbers, categories): (&[Vec<Entry>], &[Vec<Entry>]),
    labels: &Partition,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (codes, masses) = (labels.codes(), labels.masses()?);
    // Each row's sum to its own cluster, and its least mean to another.
    let found = Mutex::new(filled(codes.len(), [0.0, f64::INFINITY])?);
    let groups = blocks(labels.clusters(), LANES);
    let rt = rt.for_work(groups.len() * codes.len() * (numbers.len() + categories.len()) * 5);
    rt.for_each(groups, |clusters| {
        let mut table = zeroed::<[f64; LANES]>(codes.len())?;
        let mut totals = [0.0; LANES];
        totals[..clusters.len()].copy_from_slice(&masses[clusters.clone()]);
        let lanes = Lanes { labels, first: clusters.start as u32 };
        for column in numbers {
            rt.check()?;
            dispatch!(rt.level(), simd => {
                lanes.add_gaps(simd, column.iter(), &mut table);
                lanes.add_gaps(simd, column.iter().rev(), &mut table);
            });
        }
        for column in categories {
            rt.check()?;
            dispatch!(rt.level(), simd => lanes.add_mismatches(simd, column, totals, &mut table));
        }
        let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
        for (([own, nearest], sums), &code) in found.iter_mut().zip(table).zip(codes) {
            for (sum, cluster) in sums.into_iter().zip(clusters.clone()) {
                if cluster == code as usize {
                    *own = sum;
                } else {
                    *nearest = nearest.min(sum / masses[cluster]);
                }
            }
        }
        Ok(())
    })?;
    let found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    collected(found.into_iter().zip(codes).map(|([own, nearest], &code)| {
        if code == NOISE { f64::NAN } else { coefficient(own, masses[code as usize], nearest) }
    }))
}

/// The clusters from `first` on.
struct Lanes<'a> {
    labels: &'a Partition,
    first: u32,
}

impl Lanes<'_> {
    /// The row's weight in the lane of its cluster, and 0 in the others.
    #[inline(always)]
    fn weight<S: Simd>(&self, simd: S, row: u32) -> f64x8<S> {
        const ONE_IN_THE_MIDDLE: [f64; 2 * LANES + 1] = {
            let mut lanes = [0.0; 2 * LANES + 1];
            lanes[LANES] = 1.0;
            lanes
        };
        let lane = (self.labels.codes()[row as usize].wrapping_sub(self.first) as usize).min(LANES);
        f64x8::from_slice(simd, &ONE_IN_THE_MIDDLE[LANES - lane..][..LANES])
            * self.labels.weight(row as usize)
    }

    #[inline(always)]
    fn add_gaps<'e, S: Simd>(
        &self,
        simd: S,
        entries: impl Iterator<Item = &'e Entry>,
        table: &mut [[f64; LANES]],
    ) {
        let (mut passed, mut sums, mut last) =
            (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0), 0.0);
        for &Entry { value, row } in entries {
            sums += passed * f64::abs(value - last);
            let out = &mut table[row as usize];
            *out = (f64x8::load_array_ref(simd, out) + sums).to_array();
            (passed, last) = (passed + self.weight(simd, row), value);
        }
    }

    #[inline(always)]
    fn add_mismatches<S: Simd>(
        &self,
        simd: S,
        entries: &[Entry],
        totals: [f64; LANES],
        table: &mut [[f64; LANES]],
    ) {
        for alike in entries.chunk_by(|a, b| a.value == b.value) {
            let mut unlike = f64x8::load_array(simd, totals);
            for entry in alike {
                unlike -= self.weight(simd, entry.row);
            }
            for entry in alike {
                let out = &mut table[entry.row as usize];
                *out = (f64x8::load_array_ref(simd, out) + unlike).to_array();
            }
        }
    }
}
