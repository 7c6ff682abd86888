//! Whether the density dips between two clusters.
//!
//! The rows in a cylinder around the two means, of whatever cluster, are projected on the pair's
//! Fisher direction and smoothed. A log-concave density has no valley in any such projection.

use super::clusters::Clusters;
use super::{dot, squared_distance};
use crate::Result;
use crate::kernels::cholesky::{self, InverseFactor};
use crate::memory::{collected, reserved};

/// The kernel's width, in standard deviations within the clusters.
const BANDWIDTH: f64 = 0.5;
/// The cylinder holds the rows whose squared distance from its axis is within this many standard
/// deviations of the pair's mean: about nine tenths of the pair.
const RADIUS: f64 = 1.3;
/// A valley counts only where a cut misplaces at most this much more than the best cut does.
const MISPLACED: f64 = 0.1;
/// The means lie at 0 and 1, and the density is read this far beyond them.
const MARGIN: f64 = 0.25;
const POINTS: usize = 31;
const BINS: usize = 128;
/// Shrinkage of the covariance that is left when rows are plentiful.
const RIDGE: f64 = 0.01;

#[derive(Clone, Copy, Default)]
pub struct Valley {
    /// 1 less the ratio of the density in the valley to that on the lower peak beside it.
    pub depth: f64,
    /// The same difference in standard errors.
    pub z: f64,
}

/// A projected row. Its `weight` includes that of the rows that it stands for, `inflation` times its own.
#[derive(Clone, Copy)]
struct Projected {
    place: f64,
    weight: f64,
    inflation: f64,
}

/// The valley between a `pair`, and their Fisher direction. `beside` are the clusters next to both.
#[inline(always)]
pub(super) fn between(
    clusters: &Clusters,
    pair: [u32; 2],
    beside: &[u32],
) -> Result<(Valley, Vec<f32>)> {
    let rows = clusters.rows;
    let (origin, end) = (clusters.mean(pair[0]), clusters.mean(pair[1]));
    let axis: Vec<f32> = end.iter().zip(origin).map(|(to, from)| to - from).collect();
    let sizes = pair.map(|own| clusters.sampled_weight(own));
    let (direction, freedom) = fisher_direction(clusters, pair, &axis)?;
    let (offset, length) = (dot(origin, &direction), dot(&axis, &axis));
    let along = dot(origin, &axis);

    let mut groups = Vec::new();
    for &own in pair.iter().chain(beside) {
        let inflation = clusters.weight(own) / clusters.sampled_weight(own);
        let mut group = reserved(clusters.sample(own).len())?;
        for &row in clusters.sample(own) {
            let cells = rows.row(row);
            let place = dot(cells, &direction) - offset;
            let radial = squared_distance(cells, origin)
                - place * (2.0 * (dot(cells, &axis) - along) - place * length);
            let weight = rows.weights[row as usize] * inflation;
            group.push((Projected { place: place.into(), weight, inflation }, f64::from(radial)));
        }
        groups.push(group);
    }
    let (mean, variance) = moments(groups[..2].iter().flatten().map(|(row, r)| (*r, row.weight)));
    // The allowance keeps rounding from emptying a cylinder of no width.
    let radius = mean + RADIUS * variance.sqrt() + 1e-4 * f64::from(length);

    let [of_a, of_b] =
        [0, 1].map(|side| moments(groups[side].iter().map(|(row, _)| (row.place, row.weight))).1);
    let share = sizes[0] / (sizes[0] + sizes[1]);
    let within = share * of_a + (1.0 - share) * of_b;
    // The direction was fitted to these very rows. Leaving each out would draw the pair together
    // and spread it out by about this much, as the leverages of the equivalent regression show.
    let leverage = (freedom / (sizes[0] + sizes[1])).min(0.9);
    let stretch = 1.0 / (1.0 - leverage);
    let overfit = leverage * stretch * within / (share * (1.0 - share));
    if overfit >= 1.0 || length == 0.0 {
        return Ok((Valley::default(), direction));
    }
    let shifts = [overfit * (1.0 - share), -overfit * share];
    let noise: f64 = direction.iter().zip(rows.noise).map(|(&w, n)| f64::from(w * w) * n).sum();
    // Three times the noise is a kernel as wide as half a step, which leaves no dip between steps.
    let width =
        ((BANDWIDTH * stretch).powi(2) * within.min((of_a + of_b) / 2.0) + 3.0 * noise).sqrt();
    let mut density = Density::new(shifts[0], 1.0 + shifts[1], width);
    let mut sides = [[0.0; POINTS + 1]; 2];
    for (side, group) in groups.iter().enumerate() {
        for (row, radial) in group {
            let left_out = |shift| side as f64 + shift + stretch * (row.place - side as f64);
            let row = Projected { place: shifts.get(side).map_or(row.place, left_out), ..*row };
            if *radial <= radius {
                density.add(row);
            }
            if side < 2 {
                sides[side][density.points_below(row.place)] += row.weight;
            }
        }
    }
    let totals = pair.map(|own| clusters.weight(own));
    let mut misplaced = 1.0;
    let errors: [f64; POINTS] = std::array::from_fn(|point| {
        misplaced += sides[1][point] / totals[1] - sides[0][point] / totals[0];
        misplaced
    });
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
    Ok((density.valley(|point| errors[point] <= least + MISPLACED), direction))
}

/// The clearest valley anywhere among weighted `values`, for a kernel of this `width`.
pub fn deepest_valley(values: &[f64], weights: &[f64], span: [f64; 2], width: f64) -> Valley {
    let inset = (span[1] - span[0]) * MARGIN / (1.0 + 2.0 * MARGIN);
    let mut density = Density::new(span[0] + inset, span[1] - inset, width);
    for (&place, &weight) in values.iter().zip(weights).filter(|(place, _)| !place.is_nan()) {
        density.add(Projected { place, weight, inflation: 1.0 });
    }
    density.valley(|_| true)
}

/// The direction, scaled to put the means 1 apart, and the degrees of freedom that it spends.
fn fisher_direction(clusters: &Clusters, pair: [u32; 2], axis: &[f32]) -> Result<(Vec<f32>, f64)> {
    let dims = axis.len();
    let [a, b] = pair.map(|own| clusters.sampled_weight(own));
    let cells = clusters.covariance(pair[0]).iter().zip(clusters.covariance(pair[1]));
    let mut pooled =
        collected(cells.map(|(&x, &y)| (a * f64::from(x) + b * f64::from(y)) / (a + b)))?;
    let axis: Vec<f64> = axis.iter().map(|&cell| cell.into()).collect();
    let mean_variance = pooled.iter().step_by(dims + 1).sum::<f64>() / dims as f64;
    let ridge = mean_variance * (RIDGE + dims as f64 / (a + b)) + 1e-9;
    let added = || clusters.rows.noise.iter().map(move |noise| noise + ridge);
    pooled.iter_mut().step_by(dims + 1).zip(added()).for_each(|(cell, more)| *cell += more);
    let factor = InverseFactor::of(pooled, dims)?;
    let unused: f64 = added().enumerate().map(|(i, more)| more * factor.inverse(i, i)).sum();
    let direction = factor.solve(&axis);
    let scale = cholesky::dot(&direction, &axis).max(f64::MIN_POSITIVE);
    let direction = direction.iter().map(|cell| (cell / scale) as f32).collect();
    Ok((direction, (dims as f64 - unused - 1.0).max(0.0)))
}

/// The weighted mean and variance.
fn moments(values: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (total, sum, squares) = values.fold((0.0, 0.0, 0.0), |(total, sum, squares), (x, w)| {
        (total + w, sum + w * x, squares + w * x * x)
    });
    (sum / total, (squares / total - (sum / total).powi(2)).max(0.0))
}

/// A Gaussian kernel estimate, from a linearly binned histogram.
struct Density {
    first_point: f64,
    points_per_unit: f64,
    first_bin: f64,
    bins_per_unit: f64,
    width: f64,
    /// The weight in each bin, and its variance.
    bins: [[f64; 2]; BINS],
}

impl Density {
    fn new(low: f64, high: f64, width: f64) -> Self {
        let (first_point, span) =
            (low - MARGIN * (high - low), (high - low) * (1.0 + 2.0 * MARGIN));
        let step = span / (POINTS - 1) as f64;
        // A narrower kernel could hide a peak between two points.
        let width = width.max(step);
        Self {
            first_point,
            points_per_unit: 1.0 / step,
            first_bin: first_point - 3.5 * width,
            bins_per_unit: (BINS - 1) as f64 / (span + 7.0 * width),
            width,
            bins: [[0.0; 2]; BINS],
        }
    }

    #[inline(always)]
    fn add(&mut self, row: Projected) {
        let at = (row.place - self.first_bin) * self.bins_per_unit;
        if at >= 0.0 && at < (BINS - 1) as f64 {
            let bin = at as usize;
            let upper = row.weight * (at - bin as f64);
            for (bin, weight) in [(bin, row.weight - upper), (bin + 1, upper)] {
                self.bins[bin][0] += weight;
                self.bins[bin][1] += weight * row.inflation;
            }
        }
    }

    #[inline(always)]
    fn points_below(&self, place: f64) -> usize {
        (((place - self.first_point) * self.points_per_unit + 1.0) as usize).min(POINTS)
    }

    /// The smoothed weight at a point, and its variance.
    fn at(&self, point: usize) -> [f64; 2] {
        let place = self.first_point + point as f64 / self.points_per_unit;
        let (offset, step) =
            ((self.first_bin - place) / self.width, 1.0 / self.bins_per_unit / self.width);
        let first = ((-5.0 - offset) / step).ceil().max(0.0);
        let offset = offset + first * step;
        // Successive values of a Gaussian differ by a factor that itself changes by a constant one.
        let mut kernel = (-offset * offset / 2.0).exp();
        let (mut factor, change) = ((-step * (offset + step / 2.0)).exp(), (-step * step).exp());
        let mut sums = [0.0; 2];
        for bin in self.bins.iter().skip(first as usize).take((10.0 / step) as usize + 1) {
            sums = [sums[0] + kernel * bin[0], sums[1] + kernel * bin[1]];
            (kernel, factor) = (kernel * factor, factor * change);
        }
        sums
    }

    fn valley(&self, is_allowed: impl Fn(usize) -> bool) -> Valley {
        let curve: [[f64; 2]; POINTS] = std::array::from_fn(|point| self.at(point));
        let top = |part: &[[f64; 2]]| {
            part.iter().copied().fold([0.0; 2], |top, at| if at[0] > top[0] { at } else { top })
        };
        let mut best = Valley::default();
        for point in (1..POINTS - 1).filter(|&point| is_allowed(point)) {
            let (left, right, low) = (top(&curve[..point]), top(&curve[point..]), curve[point]);
            let peak = if left[0] < right[0] { left } else { right };
            // The root of a kernel sum over Poisson rows has a variance of 1 / √32 whatever its mean.
            let dispersion = (peak[1] + low[1]) / (peak[0] + low[0]);
            let z = (peak[0].sqrt() - low[0].sqrt()) / (dispersion / 8f64.sqrt()).sqrt();
            if z > best.z {
                best = Valley { depth: 1.0 - low[0] / peak[0], z };
            }
        }
        best
    }
}
