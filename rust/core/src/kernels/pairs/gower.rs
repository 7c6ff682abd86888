//! Gower's distance (1971): the mean, over the columns that both rows have, of their gap.
//!
//! Numbers come scaled to the range 0 to 1 and categories as whole-number codes, so either kind's
//! gap is min(|a - b|, 1).

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::dense::{empty_panel, run_of};
use super::{Lanes, strips};
use crate::input::Points;
use crate::input::space::unit_scale;
use crate::kernels::distance::pack;
use crate::{Result, Runtime};

/// In [`unit_scale`], as the other distances are. NaN if the rows share no column.
pub(super) fn between(a: &[f64], b: &[f64]) -> f64 {
    let gaps = a.iter().zip(b).map(|(a, b)| (a - b).abs()).filter(|gap| !gap.is_nan());
    let (sum, shared) =
        gaps.fold((0.0, 0.0), |(sum, shared), gap| (sum + gap.min(1.0), shared + 1.0));
    sum / shared * unit_scale().apply(1.0)
}

/// [`between`] for `rows` by `others`, row-major.
pub(super) fn measure(
    points: &Points,
    [rows, others]: [Range<usize>; 2],
    out: &mut [f64],
    rt: &Runtime,
) -> Result<()> {
    let (cells, dims, unit) = (points.cells(), points.dims(), unit_scale().apply(1.0));
    dispatch!(rt.level(), simd => {
        let mut panel = empty_panel(simd, dims)?;
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        for lanes in strips(&others) {
            rt.check()?;
            pack(run_of(cells, dims, lanes.clone()), &mut panel);
            for (out, row) in out.chunks_exact_mut(others.len()).zip(rows.clone()) {
                let (mut sums, mut shared) = ([zero; 2], [zero; 2]);
                for (column, &cell) in panel.iter().zip(points.row(row)) {
                    for half in 0..2 {
                        let gap = (column[half] - cell).abs();
                        let is_known = gap.simd_eq(gap);
                        sums[half] += is_known.select(gap.min(one), zero);
                        shared[half] += is_known.select(one, zero);
                    }
                }
                let means = Lanes::of([sums[0] / shared[0] * unit, sums[1] / shared[1] * unit]);
                out[lanes.start - others.start..][..lanes.len()]
                    .copy_from_slice(&means.0.as_flattened()[..lanes.len()]);
            }
        }
        Ok(())
    })
}
