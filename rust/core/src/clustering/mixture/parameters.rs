//! The M step: from each cluster's sums of the terms to its coefficients on them.

use super::terms::{Covariance, Rows};
use crate::Result;
use crate::kernels::cholesky::{InverseFactor, add_scaled, dot};
use crate::memory::{reserved, zeroed};

/// Jeffreys' prior for the frequency of a level.
const PRIOR_COUNT: f64 = 0.5;

pub struct Estimator<'a> {
    rows: Rows<'a>,
    /// Added to each number's variance, so that no cluster collapses onto tied values.
    noise: &'a [f64],
    /// The weighted sums of products over all rows, as a lower triangle.
    products: Vec<f64>,
}

impl<'a> Estimator<'a> {
    pub fn new(rows: Rows<'a>, weights: &[f64], noise: &'a [f64]) -> Result<Self> {
        let mut products = zeroed(rows.dims * rows.dims)?;
        let mut numbers = Vec::new();
        for (row, weight) in weights.iter().enumerate() {
            numbers.clear();
            numbers.extend(rows.numbers_of(row).iter().map(|&number| f64::from(number)));
            for (i, number) in numbers.iter().enumerate() {
                add_scaled(&mut products[i * rows.dims..], weight * number, &numbers[..=i]);
            }
        }
        Ok(Self { rows, noise, products })
    }

    /// Coefficients for each cluster that has any weight left, given `sums` by cluster and term.
    ///
    /// Also returns the part of the log-likelihood that all clusters share, and that they omit.
    pub fn coefficients(&self, sums: &[f64]) -> Result<(Vec<f32>, f64)> {
        let (dims, terms) = (self.rows.dims, self.rows.terms());
        let total: f64 = sums.iter().step_by(terms).sum();
        let clusters = || sums.chunks(terms).filter(|sums| sums[0] > 1e-9 * total);
        let mut pooled: Vec<f64> = self.products.iter().map(|sum| sum / total).collect();
        for sums in clusters() {
            for i in 0..dims {
                let scale = -sums[1 + i] / sums[0] / total;
                add_scaled(&mut pooled[i * dims..], scale, &sums[1..=1 + i]);
            }
        }
        let shared = self.factor(pooled.clone())?;
        let mut coefficients = reserved(sums.len())?;
        for sums in clusters() {
            let own = (self.rows.covariance != Covariance::Shared)
                .then(|| self.factor(self.own_covariance(sums, &pooled)))
                .transpose()?;
            let factor = own.as_ref().unwrap_or(&shared);
            let mean: Vec<f64> = sums[1..=dims].iter().map(|sum| sum / sums[0]).collect();
            let linear = factor.solve(&mean);
            let noise: f64 = (0..dims).map(|i| self.noise[i] * factor.inverse(i, i)).sum();
            let spread = dot(&linear, &mean) + factor.log_determinant() + noise;
            let quadratic = self.rows.products().map(|(i, j)| coefficient(factor, i, j));
            let gaussian = [(sums[0] / total).ln() - spread / 2.0].into_iter().chain(linear);
            coefficients.extend(gaussian.chain(quadratic).map(|value| value as f32));
            let mut counts = &sums[self.rows.first_indicator()..];
            for &levels in self.rows.levels {
                let (own, rest) = counts.split_at(levels);
                let answers = own.iter().sum::<f64>() + PRIOR_COUNT * levels as f64;
                coefficients
                    .extend(own.iter().map(|n| (((n + PRIOR_COUNT) / answers) as f32).ln()));
                counts = rest;
            }
        }
        let omitted = if self.rows.covariance == Covariance::Shared { dims } else { 0 };
        let quadratic =
            Rows { dims: omitted, covariance: Covariance::Full, ..self.rows }.products();
        let shared =
            quadratic.map(|(i, j)| coefficient(&shared, i, j) * self.products[i * dims + j]);
        Ok((coefficients, shared.sum()))
    }

    /// Shrunk towards the `pooled` one by just enough imagined rows to determine it.
    fn own_covariance(&self, sums: &[f64], pooled: &[f64]) -> Vec<f64> {
        let dims = self.rows.dims;
        let imagined = if self.rows.covariance == Covariance::Full { dims + 1 } else { 2 } as f64;
        let mut covariance = vec![0.0; dims * dims];
        for ((i, j), product) in self.rows.products().zip(&sums[1 + dims..]) {
            let scatter = product - sums[1 + i] * sums[1 + j] / sums[0];
            covariance[i * dims + j] =
                (scatter + imagined * pooled[i * dims + j]) / (sums[0] + imagined);
        }
        covariance
    }

    fn factor(&self, mut covariance: Vec<f64>) -> Result<InverseFactor> {
        let dims = self.rows.dims;
        for (variance, noise) in covariance.iter_mut().step_by(dims + 1).zip(self.noise) {
            *variance = variance.max(0.0) + noise;
        }
        InverseFactor::of(covariance, dims)
    }
}

/// A Gaussian log-density's coefficient on the product of two numbers.
fn coefficient(covariance: &InverseFactor, i: usize, j: usize) -> f64 {
    -covariance.inverse(i, j) * if i == j { 0.5 } else { 1.0 }
}
