//! Sums along single rows, in eight fixed lanes, so that they have the same bits on any processor.
//!
//! The order differs from that of the distance kernel: these sums must not break distance ties.

const LANES: usize = 8;

#[inline(always)]
fn sum_terms(rows: [&[f64]; 4], term: impl Fn([f64; 4]) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (rows[0].as_chunks::<LANES>(), rows[1].as_chunks::<LANES>());
    let ((c, c_rest), (d, d_rest)) = (rows[2].as_chunks::<LANES>(), rows[3].as_chunks::<LANES>());
    let mut sum = 0.0;
    if !a.is_empty() {
        let mut sums = [0.0; LANES];
        for (((a, b), c), d) in a.iter().zip(b).zip(c).zip(d) {
            for lane in 0..LANES {
                sums[lane] += term([a[lane], b[lane], c[lane], d[lane]]);
            }
        }
        // Without this the compiler fits the loop to the pairs below, and uses vectors of two.
        sum = total(std::hint::black_box(sums));
    }
    for (((&a, &b), &c), &d) in a_rest.iter().zip(b_rest).zip(c_rest).zip(d_rest) {
        sum += term([a, b, c, d]);
    }
    sum
}

#[inline(always)]
pub fn total(sums: [f64; LANES]) -> f64 {
    (sums[0] + sums[4] + (sums[2] + sums[6])) + (sums[1] + sums[5] + (sums[3] + sums[7]))
}

/// `|to - from|²`
#[inline(always)]
pub fn squared_length(to: &[f64], from: &[f64]) -> f64 {
    sum_terms([to, from, to, to], |[to, from, ..]| (to - from) * (to - from))
}

/// The sum of `|to - from|` over the columns.
#[inline(always)]
pub fn manhattan_length(to: &[f64], from: &[f64]) -> f64 {
    sum_terms([to, from, to, to], |[to, from, ..]| (to - from).abs())
}

/// `|to - from - offset|²`
#[inline(always)]
pub fn squared_miss(to: &[f64], from: &[f64], offset: &[f64]) -> f64 {
    sum_terms([to, from, offset, to], |[to, from, offset, _]| {
        (to - from - offset) * (to - from - offset)
    })
}

/// `(to - from) · direction`
#[inline(always)]
pub fn projection(to: &[f64], from: &[f64], direction: &[f64]) -> f64 {
    sum_terms([to, from, direction, to], |[to, from, direction, _]| (to - from) * direction)
}

/// `|to - from|²` for points that are each the sum of a large part and a small one.
#[inline(always)]
pub fn squared_gap(to: [&[f64]; 2], from: [&[f64]; 2]) -> f64 {
    sum_terms([to[0], from[0], to[1], from[1]], |[a, b, c, d]| {
        (a - b + (c - d)) * (a - b + (c - d))
    })
}
