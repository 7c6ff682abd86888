//! The distances between chosen points of a tree, each by the quickest way to its precision.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::Tree;
use super::tree::ID_BITS;
use crate::kernels::distance::squared_distance;
use crate::kernels::rowwise::squared_length;

pub(super) const ID_MASK: u64 = (1 << ID_BITS) - 1;
/// Pairs that are summed side by side, which hides the latency of the additions and of the cache.
const ABREAST: usize = 4;
/// With fewer columns, summing in column order is as fast as summing in lanes.
const MIN_LANE_DIMS: usize = 16;

/// `squared` rounded to 24 significant bits, ties to even.
#[inline(always)]
pub fn rounded(squared: f64) -> f64 {
    let bits = squared.to_bits();
    f64::from_bits((bits + ID_MASK / 2 + (bits >> ID_BITS & 1)) & !ID_MASK)
}

/// The rounded `exact()` value. An `estimate` within `error` of it nearly always lies too far from
/// a boundary to round otherwise.
#[inline(always)]
pub(super) fn rounded_from(estimate: f64, error: f64, exact: impl FnOnce() -> f64) -> f64 {
    let low = rounded((estimate - error).max(0.0));
    if low == rounded(estimate + error) { low } else { rounded(exact()) }
}

/// How far a sum of squares can move if it is added up in another order.
#[inline(always)]
fn order_error(squared: f64, dims: usize) -> f64 {
    squared * (dims + 2) as f64 * f64::EPSILON
}

/// The squared distance by which neighbours are ordered.
#[inline(always)]
pub fn rounded_squared(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < MIN_LANE_DIMS {
        return rounded(squared_distance(a, b));
    }
    let estimate = squared_length(a, b);
    rounded_from(estimate, order_error(estimate, a.len()), || squared_distance(a, b))
}

impl Tree {
    /// [`squared_distance`] between two positions.
    #[inline(always)]
    pub fn squared_distance(&self, a: usize, b: usize) -> f64 {
        match &self.sparse_rows {
            Some(rows) => rows.squared_distance(a, b),
            None => squared_distance(self.points.row(a), self.points.row(b)),
        }
    }

    /// [`rounded_squared`] between two positions.
    #[inline(always)]
    pub fn rounded_squared(&self, a: usize, b: usize) -> f64 {
        if self.points.dims() < MIN_LANE_DIMS {
            return rounded(squared_distance(self.points.row(a), self.points.row(b)));
        }
        if let Some(rows) = &self.sparse_rows {
            return rounded(rows.squared_distance(a, b));
        }
        let measure = || rounded_squared(self.points.row(a), self.points.row(b));
        let Some(matrix) = self.matrix.get() else { return measure() };
        let estimate = matrix.row(a)[b].powi(2);
        rounded_from(estimate, matrix.error(estimate), measure)
    }

    /// The distance between two positions to ten digits or more, which must not break ties.
    #[inline(always)]
    pub fn length(&self, a: usize, b: usize) -> f64 {
        // Whether a longer tree has its matrix may depend on the threads.
        match (&self.sparse_rows, self.matrix.get().filter(|_| self.is_short)) {
            (Some(rows), _) => rows.squared_distance(a, b).sqrt(),
            (_, Some(matrix)) => matrix.row(a)[b],
            _ => squared_length(self.points.row(a), self.points.row(b)).sqrt(),
        }
    }

    /// Writes [`Self::squared_distance`] from `position` to each of `others`.
    #[inline(always)]
    pub fn write_squared_distances(&self, position: usize, others: &[u32], out: &mut [f64]) {
        if let Some(rows) = &self.sparse_rows {
            let pairs = out.iter_mut().zip(others);
            return pairs
                .for_each(|(out, &other)| *out = rows.squared_distance(position, other as usize));
        }
        let point = self.points.row(position);
        for (others, out) in others.chunks(ABREAST).zip(out.chunks_mut(ABREAST)) {
            let (rows, mut sums) = (self.abreast(others, point.len()), [0.0; ABREAST]);
            // Squares are taken along the rows, and then added across them.
            let (fours, rest) = point.as_chunks::<4>();
            for (at, cells) in fours.iter().enumerate() {
                let mut squares = [[0.0; 4]; ABREAST];
                for (squares, row) in squares.iter_mut().zip(rows) {
                    for ((square, cell), other) in
                        squares.iter_mut().zip(cells).zip(&row[4 * at..][..4])
                    {
                        *square = (cell - other) * (cell - other);
                    }
                }
                for column in 0..4 {
                    sums.iter_mut()
                        .zip(&squares)
                        .for_each(|(sum, squares)| *sum += squares[column]);
                }
            }
            for (cell, column) in rest.iter().zip(4 * fours.len()..) {
                for (sum, row) in sums.iter_mut().zip(rows) {
                    *sum += (cell - row[column]) * (cell - row[column]);
                }
            }
            match out.first_chunk_mut() {
                Some(out) => *out = sums,
                None => out.copy_from_slice(&sums[..others.len()]),
            }
        }
    }

    /// Calls `take` with [`rounded_squared`] from any `point` to each of `others`.
    #[inline(always)]
    pub(super) fn rounded_squares<S: Simd>(
        &self,
        simd: S,
        point: &[f64],
        others: &[u32],
        mut take: impl FnMut(f64),
    ) {
        let (eights, rest) = point.as_chunks::<8>();
        for others in others.chunks(ABREAST) {
            let rows = self.abreast(others, point.len());
            let mut sums = [f64x8::splat(simd, 0.0); ABREAST];
            let mut parts = [eights; ABREAST];
            for (part, row) in parts.iter_mut().zip(rows) {
                *part = &row.as_chunks::<8>().0[..eights.len()];
            }
            for (at, cells) in eights.iter().enumerate() {
                let cells = f64x8::load_array_ref(simd, cells);
                for (sum, part) in sums.iter_mut().zip(parts) {
                    let gaps = cells - f64x8::load_array_ref(simd, &part[at]);
                    *sum = gaps.mul_add(gaps, *sum);
                }
            }
            for (sum, row) in sums.into_iter().zip(rows).take(others.len()) {
                let estimate = sum.reduce_sum() + squared_distance(rest, &row[8 * eights.len()..]);
                let error = order_error(estimate, point.len()) + f64::MIN_POSITIVE;
                take(rounded_from(estimate, error, || squared_distance(point, row)));
            }
        }
    }

    /// The rows at `positions`, of which the last fills any spare places.
    #[inline(always)]
    fn abreast(&self, positions: &[u32], dims: usize) -> [&[f64]; ABREAST] {
        let mut rows = [&[][..]; ABREAST];
        for (place, row) in rows.iter_mut().enumerate() {
            *row = &self.points.row(positions[place.min(positions.len() - 1)] as usize)[..dims];
        }
        rows
    }
}
