//! The distances between two runs of points, in strips of sixteen points against all the others.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};

use crate::input::Points;
use crate::kernels::distance::{
    DifferingAndSetBits, DifferingBits, FusedSquares, Gaps, Term, WidestGap, pack, tile,
};
use crate::memory::reserved;
use crate::{Result, Runtime};

/// Points in a strip: two `f64x8`.
pub const LANES: usize = 16;
/// The most points on a side of a tile. A strip of them takes 32 kB.
const MAX_BLOCK: usize = 256;
/// With more columns than this a tile may take too long to leave Ctrl-C unanswered.
const LONG_ROW: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    Euclidean,
    Manhattan,
    Chebyshev,
    /// Euclidean, between [`bit_rows`](crate::input::bit_rows).
    BitEuclidean,
    /// Between [`bit_rows`](crate::input::bit_rows). Two empty rows are at distance 0.
    Jaccard,
}

impl Metric {
    pub fn reads_bits(self) -> bool {
        matches!(self, Self::BitEuclidean | Self::Jaccard)
    }
}

/// The distances from one row to the points of a strip.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [[f64; 8]; 2]);

/// Takes the points of a strip and each row's distances to them. Spare lanes repeat the last point.
type Visit<'a> = &'a mut dyn FnMut(Range<usize>, &[Lanes]);

#[derive(Clone, Copy)]
pub struct Distances<'a> {
    pub points: &'a Points,
    pub metric: Metric,
}

impl Distances<'_> {
    /// Points on a side of a tile: fewer in a small set, so that there are tiles for every thread.
    pub fn block(&self) -> usize {
        (self.points.len() / 16).next_multiple_of(LANES).clamp(4 * LANES, MAX_BLOCK)
    }

    /// Roughly the time that all pairs take on one core.
    pub fn nanoseconds(&self) -> usize {
        self.points.len().saturating_pow(2).saturating_mul(self.points.dims() + 12) / 50
    }

    /// Visits the strips of `others` against `rows` in order. `strip` is scratch space.
    pub(super) fn for_each_strip(
        &self,
        rows: Range<usize>,
        others: Range<usize>,
        strip: &mut Vec<Lanes>,
        rt: &Runtime,
        visit: Visit,
    ) -> Result<()> {
        strip.resize(rows.len().next_multiple_of(8), Lanes::default());
        let tile = Tile { points: self.points, rows, others, strip, rt, visit };
        match self.metric {
            Metric::Euclidean => tile.run::<FusedSquares>(),
            Metric::Manhattan => tile.run::<Gaps>(),
            Metric::Chebyshev => tile.run::<WidestGap>(),
            Metric::BitEuclidean => tile.run::<DifferingBits>(),
            Metric::Jaccard => tile.run::<DifferingAndSetBits>(),
        }
    }
}

struct Tile<'a> {
    points: &'a Points,
    rows: Range<usize>,
    others: Range<usize>,
    strip: &'a mut [Lanes],
    rt: &'a Runtime<'a>,
    visit: Visit<'a>,
}

impl Tile<'_> {
    fn run<T: Measure>(self) -> Result<()> {
        dispatch!(self.rt.level(), simd => self.fill_registers::<_, T>(simd))
    }

    #[inline(always)]
    fn fill_registers<S: Simd, T: Measure>(self, simd: S) -> Result<()> {
        if S::f64s::LEN == 8 { self.strips::<S, T, 4>(simd) } else { self.strips::<S, T, 2>(simd) }
    }

    #[inline(always)]
    fn strips<S: Simd, T: Measure, const ROWS: usize>(self, simd: S) -> Result<()> {
        let Self { points, rows, others, strip, rt, visit } = self;
        let dims = points.dims();
        let mut panel = reserved(dims)?;
        panel.resize(dims, [f64x8::splat(simd, 0.0); 2]);
        for first in others.clone().step_by(LANES) {
            let lanes = first..others.end.min(first + LANES);
            pack(&points.cells()[lanes.start * dims..lanes.end * dims], &mut panel);
            for (out, row) in
                strip.as_chunks_mut::<ROWS>().0.iter_mut().zip(rows.clone().step_by(ROWS))
            {
                let mut group = [&[][..]; ROWS];
                for (place, cells) in group.iter_mut().enumerate() {
                    *cells = points.row((row + place).min(rows.end - 1));
                }
                let sums = tile::<S, f64x8<S>, T, 2, ROWS>(simd, &panel, group);
                for (out, [low, high]) in out.iter_mut().zip(sums) {
                    out.0 = [T::finish(low).to_array(), T::finish(high).to_array()];
                }
            }
            visit(lanes, &strip[..rows.len()]);
            if dims > LONG_ROW {
                rt.check()?;
            }
        }
        Ok(())
    }
}

/// A [`Term`] and the step from its sum to a distance.
trait Measure: Term {
    #[inline(always)]
    fn finish<S: Simd>(sum: f64x8<S>) -> f64x8<S> {
        sum
    }
}

impl Measure for Gaps {}

impl Measure for WidestGap {}

impl Measure for FusedSquares {
    #[inline(always)]
    fn finish<S: Simd>(sum: f64x8<S>) -> f64x8<S> {
        sum.sqrt()
    }
}

impl Measure for DifferingBits {
    #[inline(always)]
    fn finish<S: Simd>(sum: f64x8<S>) -> f64x8<S> {
        FusedSquares::finish(to_float(sum.to_bits()))
    }
}

impl Measure for DifferingAndSetBits {
    #[inline(always)]
    fn finish<S: Simd>(sum: f64x8<S>) -> f64x8<S> {
        let counts = sum.to_bits();
        to_float(counts & u64::from(u32::MAX)) / to_float(counts >> 32).max(1.0)
    }
}

/// Counts below 2^52 as floats, which only AVX-512 has an instruction for.
#[inline(always)]
fn to_float<S: Simd>(counts: u64x8<S>) -> f64x8<S> {
    const SHIFT: f64 = (1u64 << 52) as f64;
    f64x8::from_bits(counts | SHIFT.to_bits()) - SHIFT
}
