//! Ward's and average linkage, by the nearest-neighbour chain on a table of all distances.

use fearless_simd::dispatch;

use crate::kernels::pairs::{Distances, distance_matrix};
use crate::kernels::spanning::DisjointSets;
use crate::memory::{collected, filled, reserved};
use crate::{Result, Runtime};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Ward,
    Average,
}

#[derive(Clone, Copy)]
pub struct Merge {
    /// A row of each of the two clusters.
    pub rows: [u32; 2],
    /// As SciPy's: for Ward, the root of twice the rise in inertia.
    pub height: f64,
}

/// All merges, lowest first. A row of weight w counts as w copies; weights are positive.
pub fn linkage(
    distances: &Distances,
    weights: &[f64],
    method: Method,
    rt: &Runtime,
) -> Result<Vec<Merge>> {
    let len = weights.len();
    let mut table = distance_matrix(distances, rt)?;
    for (row, (cells, &own)) in table.chunks_exact_mut(len).zip(weights).enumerate() {
        if method == Method::Ward {
            for (cell, &other) in cells.iter_mut().zip(weights) {
                *cell = cell.powi(2) * (2.0 * (own * other) / (own + other));
            }
        }
        cells[row] = f64::INFINITY;
    }
    let mut clusters = Clusters {
        table,
        weights: collected(weights.iter().copied())?,
        merged_away: filled(len, 0.0)?,
        grown: reserved(len)?,
        seen: filled(len, 0)?,
    };
    let mut merges = dispatch!(rt.level(), _simd => clusters.merge_all(method, rt))?;
    merges.sort_by(|a, b| a.height.total_cmp(&b.height));
    if method == Method::Ward {
        merges.iter_mut().for_each(|merge| merge.height = merge.height.sqrt());
    }
    Ok(merges)
}

/// The labels of `k` clusters, numbered in the order of their first rows.
pub fn cut(merges: &[Merge], k: usize) -> Result<Vec<u32>> {
    let len = merges.len() + 1;
    let mut sets = DisjointSets::new(len);
    for merge in &merges[..len.saturating_sub(k)] {
        sets.join(merge.rows[0], merge.rows[1]);
    }
    Ok(sets.into_numbers().0)
}

/// A cluster goes by one of its rows.
struct Clusters {
    /// A merge writes one row. Other rows fetch their cell of it when next used, since writing a
    /// column would miss the cache at every cell.
    table: Vec<f64>,
    weights: Vec<f64>,
    /// Infinite for a cluster that no longer exists, and otherwise 0.
    merged_away: Vec<f64>,
    /// The cluster that each merge left, and how many of those each row has fetched.
    grown: Vec<u32>,
    seen: Vec<u32>,
}

impl Clusters {
    #[inline(always)]
    fn merge_all(&mut self, method: Method, rt: &Runtime) -> Result<Vec<Merge>> {
        let len = self.weights.len();
        let (mut merges, mut chain) = (reserved(len)?, reserved(len)?);
        while merges.len() + 1 < len {
            rt.check()?;
            // A merge keeps the lower row, so row 0 always exists.
            let tip = chain.pop().unwrap_or(0);
            self.refresh(tip);
            let (nearest, height) = self.nearest(tip);
            match chain.last() {
                // The way back wins ties, or the chain could run in a circle.
                Some(&before) if self.table[tip * len + before] <= height => {
                    chain.pop();
                    self.merge(tip.min(before), tip.max(before), height, method);
                    merges.push(Merge { rows: [tip as u32, before as u32], height });
                }
                _ => chain.extend([tip, nearest]),
            }
        }
        Ok(merges)
    }

    #[inline(always)]
    fn refresh(&mut self, row: usize) {
        let len = self.weights.len();
        for &other in &self.grown[self.seen[row] as usize..] {
            let other = other as usize;
            if self.merged_away[other] == 0.0 {
                self.table[row * len + other] = self.table[other * len + row];
            }
        }
        self.seen[row] = self.grown.len() as u32;
    }

    #[inline(always)]
    fn nearest(&self, row: usize) -> (usize, f64) {
        let cells = &self.table[row * self.weights.len()..][..self.weights.len()];
        // The bits of non-negative floats order as integers, whose minimum vectorises.
        let least = |(cells, away): (&[f64], &[f64])| {
            let bits = cells.iter().zip(away).map(|(cell, away)| (cell + away).to_bits() as i64);
            bits.fold(i64::MAX, i64::min)
        };
        let mut best = (i64::MAX, 0);
        for (part, first) in cells.chunks(128).zip(self.merged_away.chunks(128)).zip(0..) {
            best = best.min((least(part), first * 128));
        }
        let height = f64::from_bits(best.0 as u64);
        let is_nearest = |&other: &usize| cells[other] + self.merged_away[other] == height;
        ((best.1..cells.len()).find(is_nearest).unwrap_or(best.1), height)
    }

    /// The update of Lance and Williams.
    #[inline(always)]
    fn merge(&mut self, kept: usize, gone: usize, height: f64, method: Method) {
        let len = self.weights.len();
        self.refresh(kept);
        self.refresh(gone);
        let (a, b) = (self.weights[kept], self.weights[gone]);
        let (above, below) = self.table.split_at_mut(gone * len);
        let cells = above[kept * len..][..len].iter_mut().zip(&below[..len]).zip(&self.weights);
        for ((from_a, &from_b), &c) in cells {
            let merged = match method {
                Method::Ward => ((a + c) * *from_a + (b + c) * from_b - c * height) / (a + b + c),
                Method::Average => (a * *from_a + b * from_b) / (a + b),
            };
            // The chain relies on this bound, which only rounding could break.
            let nearer = if *from_a < from_b { *from_a } else { from_b };
            *from_a = if merged > nearer { merged } else { nearer };
        }
        self.table[kept * len + kept] = f64::INFINITY;
        (self.weights[kept], self.merged_away[gone]) = (a + b, f64::INFINITY);
        self.grown.push(kept as u32);
        self.seen[kept] = self.grown.len() as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Points;
    use crate::runtime::testing::with_threads;

    #[test]
    fn a_weight_counts_as_copies() {
        let heights = |cells: &[f64], weights: &[f64], method| {
            let distances = Distances::euclidean(Points::new(cells.to_vec(), 1));
            let merges = with_threads(1, |rt| linkage(&distances, weights, method, rt)).unwrap();
            merges
                .iter()
                .map(|merge| merge.height)
                .filter(|&height| height > 0.0)
                .collect::<Vec<_>>()
        };
        for method in [Method::Ward, Method::Average] {
            let weighted = heights(&[0.0, 1.0, 5.0, 12.0], &[3.0, 1.0, 2.0, 1.0], method);
            let copied = heights(&[0.0, 0.0, 0.0, 1.0, 5.0, 5.0, 12.0], &[1.0; 7], method);
            assert_eq!(weighted.len(), copied.len());
            assert!(weighted.iter().zip(copied).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}
