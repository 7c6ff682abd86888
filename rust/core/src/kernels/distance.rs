//! The distance kernel: a panel of points, one in each vector lane, against a few rows at a time.
//!
//! Lanes run across points, so every distance is summed in column order whatever the vector width.
//! All of it is inlined into the caller's `dispatch!`, from which it gets its instruction set.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// How a column adds to a running distance.
pub trait Term {
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V;
}

/// Squared Euclidean distance with the same bits on every processor, for results that decide ties.
pub struct ExactSquares;

impl Term for ExactSquares {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        sum + (a - b) * (a - b)
    }
}

/// Squared Euclidean distance with a fused multiply-add where the processor has one.
pub struct FusedSquares;

impl Term for FusedSquares {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        (a - b).mul_add(a - b, sum)
    }
}

/// The dot product.
pub struct Products;

impl Term for Products {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        a.mul_add(b, sum)
    }
}

/// Manhattan distance.
pub struct Gaps;

impl Term for Gaps {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        sum + (a - b).abs()
    }
}

/// Chebyshev distance.
pub struct WidestGap;

impl Term for WidestGap {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        sum.max((a - b).abs())
    }
}

/// For cells that are words of bits: how many bits differ, as an integer in the bits of the sum.
pub struct DifferingBits;

impl Term for DifferingBits {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        V::from_bits(sum.to_bits() + (a.to_bits() ^ b.to_bits()).count_ones())
    }
}

/// [`DifferingBits`] in the low 32 bits of the sum, and above them how many are set in either word.
pub struct DifferingAndSetBits;

impl Term for DifferingAndSetBits {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(sum: V, a: V, b: V) -> V {
        let set = (a.to_bits() | b.to_bits()).count_ones() << 32;
        V::from_bits(DifferingBits::add(sum, a, b).to_bits() + set)
    }
}

/// [`ExactSquares`] for one pair.
#[inline(always)]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
}

/// Transposes up to `WIDTH * V::LEN` row-major points into `panel`, which has one entry a column.
/// Spare lanes repeat the last point.
#[inline(always)]
pub fn pack<S: Simd, V: SimdFloat<S>, const WIDTH: usize>(
    rows: &[V::Element],
    panel: &mut [[V; WIDTH]],
) {
    let dims = panel.len();
    for point in 0..WIDTH * V::LEN {
        let row = &rows[(point * dims).min(rows.len() - dims)..][..dims];
        for (column, &cell) in panel.iter_mut().zip(row) {
            column[point / V::LEN][point % V::LEN] = cell;
        }
    }
}

/// The distances from each of `ROWS` rows to every point of `panel`.
///
/// The `ROWS * WIDTH` sums must fit in registers: AVX-512 and NEON have 32, other sets 16.
#[inline(always)]
pub fn tile<S: Simd, V: SimdFloat<S>, T: Term, const WIDTH: usize, const ROWS: usize>(
    simd: S,
    panel: &[impl Column<S, V, WIDTH>],
    mut rows: [&[V::Element]; ROWS],
) -> [[V; WIDTH]; ROWS] {
    // Equal lengths let the compiler drop the bounds checks below.
    for row in &mut rows {
        *row = &row[..panel.len()];
    }
    let mut sums = [[V::splat(simd, V::Element::default()); WIDTH]; ROWS];
    for column in 0..panel.len() {
        let lanes = panel[column].load(simd);
        for (sums, row) in sums.iter_mut().zip(&rows) {
            let cell = V::splat(simd, row[column]);
            for (sum, &lanes) in sums.iter_mut().zip(&lanes) {
                *sum = T::add(*sum, lanes, cell);
            }
        }
    }
    sums
}

/// One column of a panel.
pub trait Column<S: Simd, V, const WIDTH: usize> {
    fn load(&self, simd: S) -> [V; WIDTH];
}

impl<S: Simd, V: SimdFloat<S>, const WIDTH: usize> Column<S, V, WIDTH> for [V; WIDTH] {
    #[inline(always)]
    fn load(&self, _: S) -> Self {
        *self
    }
}

/// A column of sixteen points, for panels that outlive one `dispatch!`.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Sixteen<T>(pub [T; 16]);

impl<S: Simd> Column<S, f32x16<S>, 1> for Sixteen<f32> {
    #[inline(always)]
    fn load(&self, simd: S) -> [f32x16<S>; 1] {
        [f32x16::load_array_ref(simd, &self.0)]
    }
}

/// The `ROWS` rows of `cells` from `first` on, with `last` in place of any beyond it.
#[inline(always)]
pub fn group<T, const ROWS: usize>(
    cells: &[T],
    dims: usize,
    first: usize,
    last: usize,
) -> [&[T]; ROWS] {
    let mut group = [&[][..]; ROWS];
    for (place, row) in group.iter_mut().enumerate() {
        *row = &cells[(first + place).min(last) * dims..][..dims];
    }
    group
}
