//! The last step of each metric, from the sums of the distance kernel to distances.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::Lanes;
use crate::kernels::distance::{
    DifferingAndSetBits, DifferingBits, FusedSquares, Gaps, Term, WidestGap,
};

/// One value for each point of a strip.
pub(super) type Sums<S> = [f64x8<S>; 2];

impl Lanes {
    #[inline(always)]
    pub(super) fn of<S: Simd>([low, high]: Sums<S>) -> Self {
        Self([low.to_array(), high.to_array()])
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> Sums<S> {
        [f64x8::load_array_ref(simd, &self.0[0]), f64x8::load_array_ref(simd, &self.0[1])]
    }

    /// Replaces each lane whose bit is set in `doubtful` by `exact(its point)`.
    #[inline(always)]
    pub(super) fn remeasure(
        &mut self,
        mut doubtful: u64,
        points: &Range<usize>,
        exact: impl Fn(usize) -> f64,
    ) {
        while doubtful != 0 {
            let lane = doubtful.trailing_zeros() as usize;
            self.0.as_flattened_mut()[lane] = exact((points.start + lane).min(points.end - 1));
            doubtful &= doubtful - 1;
        }
    }
}

/// A bit for each lane where what is `left` of `whole` has fewer than about twelve digits.
#[inline(always)]
pub(super) fn cancelled<S: Simd>(left: Sums<S>, whole: Sums<S>) -> u64 {
    const SHARE: f64 = 1e-3;
    left[0].simd_lt(whole[0] * SHARE).to_bitmask()
        | left[1].simd_lt(whole[1] * SHARE).to_bitmask() << 8
}

pub(super) trait Measure: Term {
    #[inline(always)]
    fn finish<S: Simd>(_: S, sums: Sums<S>) -> Sums<S> {
        sums
    }
}

impl Measure for Gaps {}

impl Measure for WidestGap {}

impl Measure for FusedSquares {
    #[inline(always)]
    fn finish<S: Simd>(simd: S, sums: Sums<S>) -> Sums<S> {
        square_roots(simd, sums)
    }
}

impl Measure for DifferingBits {
    #[inline(always)]
    fn finish<S: Simd>(simd: S, [low, high]: Sums<S>) -> Sums<S> {
        square_roots(simd, [to_float(low.to_bits()), to_float(high.to_bits())])
    }
}

impl Measure for DifferingAndSetBits {
    #[inline(always)]
    fn finish<S: Simd>(_: S, [low, high]: Sums<S>) -> Sums<S> {
        [share_differing(low.to_bits()), share_differing(high.to_bits())]
    }
}

#[inline(always)]
fn share_differing<S: Simd>(counts: u64x8<S>) -> f64x8<S> {
    to_float(counts & u64::from(u32::MAX)) / to_float(counts >> 32).max(1.0)
}

/// Counts below 2^52 as floats, which only AVX-512 has an instruction for.
#[inline(always)]
fn to_float<S: Simd>(counts: u64x8<S>) -> f64x8<S> {
    const SHIFT: f64 = (1u64 << 52) as f64;
    f64x8::from_bits(counts | SHIFT.to_bits()) - SHIFT
}

/// The square root unit bounds narrow data, so where there is a fine enough estimate to start
/// from, the multipliers take half of the roots. Theirs are within a unit of the last place.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn square_roots<S: Simd>(simd: S, [low, high]: Sums<S>) -> Sums<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        let inverse = inverse_root_to_14_bits(avx512, high.max(f64::MIN_POSITIVE).into());
        let inverse: f64x8<S> = inverse.simd_into(simd);
        // With miss = 1 - root * inverse, the true root is root / sqrt(1 - miss).
        let root = high * inverse;
        let miss = root.mul_add(-inverse, 1.0);
        let series = miss.mul_add(5.0 / 16.0, 3.0 / 8.0).mul_add(miss, 0.5);
        return [low.sqrt(), (root * miss).mul_add(series, root)];
    }
    [low.sqrt(), high.sqrt()]
}

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m512d, _mm512_rsqrt14_pd};

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn inverse_root_to_14_bits(avx512: Avx512, squares: __m512d) -> __m512d {
        _mm512_rsqrt14_pd(squares)
    }
);
