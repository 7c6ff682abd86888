//! CUBAGE (Gao and Yang 2018): AGE / E, from the counts of each value in each cluster.
//!
//! H(S) sums the entropy of each column over the rows of S that answered it, and w is a
//! cluster's share of the rows. E is the sum of w H(C), and AGE is the mean over the clusters of
//! H(all) - w H(C) - (1 - w) H(all but C). If E is 0 the index is infinite, or 0 if AGE is 0 too.

use crate::input::Matrix;
use crate::input::stream::{Buffers, Row, Storage, Stream, Units};
use crate::memory::{collected, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// `widths` has each column's number of features. The rows that answered a column with none of
/// them, such as the zeros of a 0/1 column, share one more value.
pub fn cubage(
    present: Stream,
    missing: Option<Matrix>,
    sizes: &[f64],
    widths: &[usize],
    rt: &Runtime,
) -> Result<f64> {
    let rows: f64 = sizes.iter().sum();
    let cells = sizes.len() * present.dims();
    let entropy = Entropy::new(widths, (rows as usize + 1).min(cells).min(1 << 16));
    let all_present = column_sums(&present, rt)?;
    let all_missing = missing.map_or_else(
        || zeroed(widths.len()),
        |m| column_sums(&Stream { storage: Storage::Dense(m), units: Units::Raw }, rt),
    )?;
    let whole = entropy.of(|feature| all_present[feature], |column| rows - all_missing[column]);
    if present.is_sparse() {
        return Ok(ratio(
            &sparse_terms(&present, sizes, &all_present, whole, &entropy, rt)?,
            sizes,
        ));
    }
    let none_missing = zeroed(widths.len())?;
    let batches = blocks(sizes.len(), (1usize << 14).div_ceil(present.dims().max(1)));
    let sums = rt.for_work(cells * 8).map(batches, |batch| {
        let (mut present_buffer, mut missing_buffer) = (Buffers::default(), Vec::new());
        let mut terms = Terms::default();
        for cluster in batch {
            let (size, row) = (sizes[cluster], cluster..cluster + 1);
            let block = present.read(row.clone(), &mut present_buffer)?;
            let present = block.row(cluster).values;
            let missing = missing
                .as_ref()
                .map_or(&none_missing[..], |m| m.read_rows(row, &mut missing_buffer));
            let inside = entropy.of(|feature| present[feature], |column| size - missing[column]);
            let outside = entropy.of(
                |feature| all_present[feature] - present[feature],
                |column| rows - size - (all_missing[column] - missing[column]),
            );
            terms.add(size, rows, [whole, inside, outside]);
        }
        Ok(terms)
    })?;
    Ok(ratio(&sums, sizes))
}

/// Sums over some clusters of E, and of the information gain.
#[derive(Default)]
struct Terms {
    within: f64,
    gain: f64,
}

impl Terms {
    fn add(&mut self, size: f64, rows: f64, [whole, inside, outside]: [f64; 3]) {
        self.within += size / rows * inside;
        self.gain += size / rows * (whole - inside) + (rows - size) / rows * (whole - outside);
    }
}

fn ratio(parts: &[Terms], sizes: &[f64]) -> f64 {
    let (within, gain) =
        parts.iter().fold((0.0, 0.0), |sum, part| (sum.0 + part.within, sum.1 + part.gain));
    // An information gain is never negative, though rounding or missing cells can make it seem so.
    if gain <= 0.0 { 0.0 } else { gain / sizes.len() as f64 / within }
}

/// For sparse counts, which are of complete 0/1 columns. The entropy outside a cluster is that
/// outside one of its size that has no feature, corrected for the features that it has.
fn sparse_terms(
    present: &Stream,
    sizes: &[f64],
    totals: &[f64],
    whole: f64,
    entropy: &Entropy,
    rt: &Runtime,
) -> Result<Vec<Terms>> {
    let rows: f64 = sizes.iter().sum();
    let mut order = collected(0..sizes.len())?;
    order.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
    let alike = order.chunk_by(|&a, &b| sizes[a] == sizes[b]);
    rt.for_work(alike.clone().count() * totals.len() * 8).map(alike, |clusters| {
        let (size, mut terms, mut buffers) =
            (sizes[clusters[0]], Terms::default(), Buffers::default());
        let others = rows - size;
        let featureless: f64 = totals.iter().map(|&total| entropy.of_flag(total, others)).sum();
        for &cluster in clusters {
            let block = present.read(cluster..cluster + 1, &mut buffers)?;
            let (row, mut inside, mut outside) = (block.row(cluster), 0.0, featureless);
            for (&feature, &count) in row.columns.unwrap_or_default().iter().zip(row.values) {
                let total = totals[feature as usize];
                inside += entropy.of_flag(count, size);
                outside += entropy.of_flag(total - count, others) - entropy.of_flag(total, others);
            }
            terms.add(size, rows, [whole, inside, outside]);
        }
        Ok(terms)
    })
}

fn column_sums(counts: &Stream, rt: &Runtime) -> Result<Vec<f64>> {
    let (mut sums, mut buffers) = (zeroed(counts.dims())?, Buffers::default());
    for row in 0..counts.rows() {
        if row % 16 == 15 {
            rt.check()?;
        }
        let block = counts.read(row..row + 1, &mut buffers)?;
        let Row { values, columns } = block.row(row);
        match columns {
            Some(at) => at.iter().zip(values).for_each(|(&at, count)| sums[at as usize] += count),
            None => sums.iter_mut().zip(values).for_each(|(sum, count)| *sum += count),
        }
    }
    Ok(sums)
}

struct Entropy<'a> {
    widths: &'a [usize],
    /// n ln n for small whole n.
    known: Vec<f64>,
}

impl<'a> Entropy<'a> {
    fn new(widths: &'a [usize], known: usize) -> Self {
        Self {
            widths,
            known: (0..known.max(1)).map(|n| n as f64 * (n.max(1) as f64).ln()).collect(),
        }
    }

    #[inline(always)]
    fn n_ln_n(&self, n: f64) -> f64 {
        match self.known.get(n as usize) {
            Some(&known) if n as u32 as f64 == n => known,
            _ if n > 0.0 => n * n.ln(),
            _ => 0.0,
        }
    }

    /// Of a column with this many `ones` among its `rows`. More ones than rows count as all of them.
    fn of_flag(&self, ones: f64, rows: f64) -> f64 {
        let ones = ones.min(rows);
        (self.n_ln_n(rows) - self.n_ln_n(ones) - self.n_ln_n(rows - ones)) / rows
    }

    fn of(&self, present: impl Fn(usize) -> f64, answered: impl Fn(usize) -> f64) -> f64 {
        let (mut sum, mut first) = (0.0, 0);
        for (column, &width) in self.widths.iter().enumerate() {
            let answered = answered(column);
            let (mut rest, mut scaled) = (answered, self.n_ln_n(answered));
            for count in (first..first + width).map(&present) {
                rest -= count;
                scaled -= self.n_ln_n(count);
            }
            sum += (scaled - self.n_ln_n(rest)) / answered.max(f64::MIN_POSITIVE);
            first += width;
        }
        sum
    }
}
