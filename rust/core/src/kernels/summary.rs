//! What the schema needs to know of numeric columns, the same for any order of the rows.

use foldhash::HashMap;

use super::bins::{GROUP, visit_runs};
use crate::input::Matrix;
use crate::memory::filled;
use crate::runtime::blocks;
use crate::{Result, Runtime};

const TOTALS: usize = 6;

/// The length of one column's summary.
pub fn width(size: usize) -> usize {
    TOTALS + 2 * size
}

/// For each column: the number of NaN; 1 if some value is not whole; the least value and its
/// count; the greatest and its count; `size` distinct values in ascending order, padded with NaN;
/// and their counts, padded with 0.
///
/// The values are those whose hashes are least, so the sample of two samples is that of their rows.
pub fn summarise(x: Matrix, size: usize, rt: &Runtime) -> Result<Vec<f64>> {
    let mut out = filled(x.columns().saturating_mul(width(size)), 0.0)?;
    let groups = blocks(x.columns(), GROUP).zip(out.chunks_mut(GROUP * width(size)));
    rt.for_work(x.rows() * x.columns() * 2).for_each(groups, |(columns, out)| {
        let mut tallies: Vec<Tally> = columns.clone().map(|_| Tally::new(size)).collect();
        visit_runs(x.section(0..x.rows(), columns), rt, |column, _, cells| {
            tallies[column].add_run(cells);
        })?;
        tallies.into_iter().zip(out.chunks_mut(width(size))).for_each(|(t, out)| t.write(out));
        Ok(())
    })?;
    Ok(out)
}

struct Tally {
    size: usize,
    missing: u64,
    has_fractions: bool,
    low: (f64, u64),
    high: (f64, u64),
    /// Counts of 0 to 255, which spare flags, ratings and pixels the hash table.
    bytes: [u64; 256],
    /// Counts by the value's bits, for the values whose hash is at most `bound`.
    counts: HashMap<u64, u64>,
    bound: u64,
}

impl Tally {
    fn new(size: usize) -> Self {
        Self {
            size,
            missing: 0,
            has_fractions: false,
            low: (f64::INFINITY, 0),
            high: (f64::NEG_INFINITY, 0),
            bytes: [0; 256],
            counts: HashMap::default(),
            bound: u64::MAX,
        }
    }

    fn add_run(&mut self, cells: &[f64]) {
        // A column of measurements would make the table grow time and again.
        if cells.first().is_some_and(|cell| cell.fract().abs() > 0.0) {
            self.counts.reserve((2 * self.size).saturating_sub(self.counts.len()));
        }
        for &cell in cells {
            let byte = cell as u8;
            if f64::from(byte) == cell {
                self.bytes[usize::from(byte)] += 1;
            } else if cell.is_nan() {
                self.missing += 1;
            } else {
                self.add(cell, 1);
            }
        }
        if self.counts.len() > 2 * self.size {
            self.keep_least();
        }
    }

    #[inline(always)]
    fn add(&mut self, value: f64, count: u64) {
        if value <= self.low.0 {
            self.low = (value, count + if value == self.low.0 { self.low.1 } else { 0 });
        }
        if value >= self.high.0 {
            self.high = (value, count + if value == self.high.0 { self.high.1 } else { 0 });
        }
        if !self.has_fractions {
            self.has_fractions = value.is_infinite() || value.trunc() != value;
        }
        if scramble(value.to_bits()) <= self.bound {
            *self.counts.entry(value.to_bits()).or_default() += count;
        }
    }

    fn keep_least(&mut self) {
        let mut hashes: Vec<u64> = self.counts.keys().map(|&bits| scramble(bits)).collect();
        let bound = *hashes.select_nth_unstable(self.size - 1).1;
        self.counts.retain(|&bits, _| scramble(bits) <= bound);
        self.bound = bound;
    }

    fn write(mut self, out: &mut [f64]) {
        for (byte, count) in self.bytes.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            self.add(byte as f64, count);
        }
        if self.counts.len() > self.size {
            self.keep_least();
        }
        let (totals, sample) = out.split_at_mut(TOTALS);
        totals.copy_from_slice(&[
            self.missing as f64,
            f64::from(u8::from(self.has_fractions)),
            self.low.0,
            self.low.1 as f64,
            self.high.0,
            self.high.1 as f64,
        ]);
        let mut kept: Vec<(f64, u64)> =
            self.counts.into_iter().map(|(bits, count)| (f64::from_bits(bits), count)).collect();
        kept.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (values, counts) = sample.split_at_mut(self.size);
        values.fill(f64::NAN);
        for (place, (value, count)) in kept.into_iter().enumerate() {
            (values[place], counts[place]) = (value, count as f64);
        }
    }
}

/// A fixed one-to-one hash.
#[inline(always)]
fn scramble(bits: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (bits ^ (bits >> 32)).wrapping_mul(ODD);
    (mixed ^ (mixed >> 32)).wrapping_mul(ODD)
}
