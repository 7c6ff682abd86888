//! Sums along single rows, in eight fixed lanes, so that they have the same bits on any processor.
//!
//! The order differs from that of the distance kernel: these sums must not break distance ties.

const LANES: usize = 8;

#[inline(always)]
fn sum_terms(rows: [&[f64]; 3], term: impl Fn(f64, f64, f64) -> f64) -> f64 {
    let [(a, a_rest), (b, b_rest), (c, c_rest)] =
        [rows[0].as_chunks::<LANES>(), rows[1].as_chunks::<LANES>(), rows[2].as_chunks::<LANES>()];
    let mut sum = 0.0;
    if !a.is_empty() {
        let mut sums = [0.0; LANES];
        for ((a, b), c) in a.iter().zip(b).zip(c) {
            for lane in 0..LANES {
                sums[lane] += term(a[lane], b[lane], c[lane]);
            }
        }
        sum = (sums[0] + sums[4] + (sums[2] + sums[6])) + (sums[1] + sums[5] + (sums[3] + sums[7]));
    }
    for ((&a, &b), &c) in a_rest.iter().zip(b_rest).zip(c_rest) {
        sum += term(a, b, c);
    }
    sum
}

/// `|to - from|²`
#[inline(always)]
pub fn squared_length(to: &[f64], from: &[f64]) -> f64 {
    sum_terms([to, from, from], |to, from, _| (to - from) * (to - from))
}

/// `|to - from - offset|²`
#[inline(always)]
pub fn squared_miss(to: &[f64], from: &[f64], offset: &[f64]) -> f64 {
    sum_terms([to, from, offset], |to, from, offset| (to - from - offset) * (to - from - offset))
}

/// `(to - from) · direction`
#[inline(always)]
pub fn projection(to: &[f64], from: &[f64], direction: &[f64]) -> f64 {
    sum_terms([to, from, direction], |to, from, direction| (to - from) * direction)
}
