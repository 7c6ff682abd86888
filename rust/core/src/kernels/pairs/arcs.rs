//! Great-circle distances from chords, with an arcsine that runs in vectors.

use std::f64::consts::FRAC_PI_2;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::input::geometry::arc;
use crate::input::space::unit_scale;

/// The Taylor series of asin(x) / x in x². Up to x = 1/2, the next term is below the last place.
const SERIES: [f64; 24] = {
    let (mut terms, mut power) = ([1.0; 24], 1);
    while power < terms.len() {
        let odd = (2 * power - 1) as f64;
        terms[power] = terms[power - 1] * (odd * odd) / ((odd + 1.0) * (odd + 2.0));
        power += 1;
    }
    terms
};

/// Replaces each of `chords` by its [`arc`], to within a few units of the last place.
#[inline(always)]
pub(super) fn to_arcs<S: Simd>(simd: S, chords: &mut [f64]) {
    let diameter = unit_scale().apply(2.0);
    let (eights, rest) = chords.as_chunks_mut::<8>();
    for chords in eights {
        let sines = (f64x8::load_array_ref(simd, chords) * diameter.recip()).min(1.0);
        // asin(x) = π/2 - 2 asin(√((1 - x) / 2))
        let is_large = sines.simd_gt(0.5);
        let mut x = sines;
        if is_large.any_true() {
            x = is_large.select(sines.mul_add(-0.5, 0.5).sqrt(), sines);
        }
        // Four interleaved series, whose steps do not wait for each other.
        let (square, mut sums) = (x * x, [f64x8::splat(simd, 0.0); 4]);
        let fourth = square * square;
        let eighth = fourth * fourth;
        for terms in SERIES.as_chunks::<4>().0.iter().rev() {
            for (sum, &term) in sums.iter_mut().zip(terms) {
                *sum = sum.mul_add(eighth, term);
            }
        }
        let [low, high] = [sums[1].mul_add(square, sums[0]), sums[3].mul_add(square, sums[2])];
        let small = high.mul_add(fourth, low) * x;
        *chords = *(is_large.select(small.mul_add(-2.0, FRAC_PI_2), small) * diameter);
    }
    rest.iter_mut().for_each(|chord| *chord = arc(*chord));
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::runtime::simd_levels;

    #[test]
    fn agrees_with_the_scalar_arcsine_from_tiny_chords_to_the_diameter() {
        let lengths = (0..=2001).map(|step| f64::from(step) / 1000.0);
        let lengths = lengths.chain((0..40).map(|power| 0.1f64.powi(power)));
        let chords: Vec<f64> = lengths.map(|length| unit_scale().apply(length)).collect();
        for (_, level) in simd_levels() {
            let mut arcs = chords.clone();
            dispatch!(level, simd => to_arcs(simd, &mut arcs));
            for (found, &chord) in arcs.into_iter().zip(&chords) {
                assert!((found - arc(chord)).abs() <= 8.0 * f64::EPSILON * found);
            }
        }
    }
}
