//! CUBAGE (Gao and Yang 2018): AGE / E, from the counts of each value in each cluster.
//!
//! H(S) sums the entropy of each column over the rows of S that answered it, and w is a
//! cluster's share of the rows. E is the sum of w H(C), and AGE is the mean over the clusters of
//! H(all) - w H(C) - (1 - w) H(all but C). If E is 0 the index is infinite, or 0 if AGE is 0 too.

use crate::input::Matrix;
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// `widths` has each column's number of features. The rows that answered a column with none of
/// them, such as the zeros of a 0/1 column, share one more value.
pub fn cubage(
    present: Matrix,
    missing: Option<Matrix>,
    sizes: &[f64],
    widths: &[usize],
    rt: &Runtime,
) -> Result<f64> {
    let rows: f64 = sizes.iter().sum();
    let cells = sizes.len() * present.columns();
    let entropy = Entropy::new(widths, (rows as usize + 1).min(cells).min(1 << 16));
    let all_present = column_sums(present, rt)?;
    let all_missing = missing.map_or_else(|| zeroed(widths.len()), |m| column_sums(m, rt))?;
    let whole = entropy.of(|feature| all_present[feature], |column| rows - all_missing[column]);
    let none_missing = zeroed(widths.len())?;
    let batches = blocks(sizes.len(), (1usize << 14).div_ceil(present.columns().max(1)));
    let sums = rt.for_work(cells * 8).map(batches, |batch| {
        let (mut present_buffer, mut missing_buffer) = (Vec::new(), Vec::new());
        let (mut within, mut gain) = (0.0, 0.0);
        for cluster in batch {
            let (size, row) = (sizes[cluster], cluster..cluster + 1);
            let present = present.read_rows(row.clone(), &mut present_buffer);
            let missing = missing
                .as_ref()
                .map_or(&none_missing[..], |m| m.read_rows(row, &mut missing_buffer));
            let inside = entropy.of(|feature| present[feature], |column| size - missing[column]);
            let outside = entropy.of(
                |feature| all_present[feature] - present[feature],
                |column| rows - size - (all_missing[column] - missing[column]),
            );
            within += size / rows * inside;
            gain += size / rows * (whole - inside) + (rows - size) / rows * (whole - outside);
        }
        Ok((within, gain))
    })?;
    let (within, gain) = sums.iter().fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    // An information gain is never negative, though rounding or missing cells can make it seem so.
    Ok(if gain <= 0.0 { 0.0 } else { gain / sizes.len() as f64 / within })
}

fn column_sums(counts: Matrix, rt: &Runtime) -> Result<Vec<f64>> {
    let (mut sums, mut buffer) = (zeroed(counts.columns())?, Vec::new());
    for row in 0..counts.rows() {
        if row % 16 == 15 {
            rt.check()?;
        }
        let counts = counts.read_rows(row..row + 1, &mut buffer);
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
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
