//! Mutual information, and its expectation under random labels (Vinh, Epps and Bailey 2010).
//!
//! Of N rows, two clusters of a and b rows that share n add n/N ln(N n / (a b)). Under random labels
//! n is hypergeometric. Its terms depend on the sizes alone, so each two distinct sizes are taken
//! once, from the mode outwards until what is left is below rounding.

use crate::kernels::contingency::Contingency;
use crate::memory::collected;
use crate::{Result, Runtime};

/// The share of the mode's probability at which a tail ends. Tails fall faster than geometrically.
const NEGLIGIBLE: f64 = 1e-18;

/// In nats.
pub fn entropy(sizes: &[u64]) -> f64 {
    let total = sizes.iter().sum::<u64>() as f64;
    let held = sizes.iter().filter(|&&size| size > 0).map(|&size| size as f64);
    held.map(|size| size / total * (total / size).ln()).sum::<f64>() + 0.0
}

pub fn mutual_information(table: &Contingency) -> f64 {
    let total = table.rows() as f64;
    let terms = table.cells.iter().map(|cell| {
        let (a, b) = (table.left_sizes[cell.left as usize], table.right_sizes[cell.right as usize]);
        term(cell.rows as f64, [a as f64, b as f64], total)
    });
    terms.sum::<f64>().max(0.0) + 0.0
}

fn term(shared: f64, [a, b]: [f64; 2], total: f64) -> f64 {
    if shared == 0.0 { 0.0 } else { shared / total * (total * shared / (a * b)).ln() }
}

pub fn expected_mutual_information(table: &Contingency, rt: &Runtime) -> Result<f64> {
    let (left, right) = (distinct(&table.left_sizes)?, distinct(&table.right_sizes)?);
    let total = table.rows() as f64;
    let terms_per_pair =
        10 + 18 * (table.rows() as usize / (left.len() * right.len()).max(1)).isqrt();
    let rt = rt.for_work(left.len() * right.len() * terms_per_pair * 4);
    let sums = rt.map(left.iter(), |&[a, times]| {
        let expected = right.iter().map(|&[b, times]| times * expected_term([a, b], total));
        Ok(times * expected.sum::<f64>())
    })?;
    Ok(sums.iter().sum::<f64>() + 0.0)
}

/// Each size above 0, and how many clusters have it.
fn distinct(sizes: &[u64]) -> Result<Vec<[f64; 2]>> {
    let mut sorted = collected(sizes.iter().copied())?;
    sorted.sort_unstable();
    let runs = sorted.chunk_by(|a, b| a == b).filter(|run| run[0] > 0);
    Ok(runs.map(|run| [run[0] as f64, run.len() as f64]).collect())
}

/// Probabilities come from the ratios of successive ones, and are divided by their sum. That keeps
/// the digits which differences of log-factorials lose.
fn expected_term([a, b]: [f64; 2], total: f64) -> f64 {
    let (least, most, rest) = ((a + b - total).max(0.0), a.min(b), total - a - b);
    let mode = ((a + 1.0) * (b + 1.0) / (total + 2.0)).floor().clamp(least, most);
    let (mut mass, mut sum) = (1.0, term(mode, [a, b], total));
    let (mut n, mut chance) = (mode, 1.0);
    while n < most && chance > NEGLIGIBLE {
        chance *= (a - n) * (b - n) / ((n + 1.0) * (rest + n + 1.0));
        n += 1.0;
        mass += chance;
        sum += chance * term(n, [a, b], total);
    }
    (n, chance) = (mode, 1.0);
    while n > least && chance > NEGLIGIBLE {
        chance *= n * (rest + n) / ((a - n + 1.0) * (b - n + 1.0));
        n -= 1.0;
        mass += chance;
        sum += chance * term(n, [a, b], total);
    }
    sum / mass
}
