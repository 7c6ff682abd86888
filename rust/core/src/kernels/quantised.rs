//! Points as 16-bit integers, whose products take half the time of `f32` ones and are exact.
//!
//! Each point has a step of its own, which gives it the greatest length at which no product of two
//! points overflows 32 bits. Its error is then about 6e-6 of its length times the root of the columns.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i16x32, i32x16};

use super::distance::Sixteen;
use super::rowwise::squared_length;
use crate::input::points::largest_magnitude;
use crate::input::{Scale, Space};
use crate::memory::{filled, prefetch, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Points in a panel.
pub const LANES: usize = 16;
/// Rows that are measured against a panel at a time, which is what the vector registers hold.
pub const ROWS: usize = 4;
/// The root of 2^31, rounded down.
const MAX_LENGTH: f64 = 46_340.0;
/// A point with a smaller step becomes the origin, since its products would underflow an `f32`.
const MIN_STEP: f32 = 1e-22;

/// Where coordinates are measured from, and the scale that brings them within the range of `f32`.
pub struct Frame {
    pub origin: Vec<f64>,
    pub scale: Scale,
}

impl Frame {
    /// Coordinates stay below two to this power, so that no sum of squares overflows an `f32`.
    const TOP_EXPONENT: i32 = 44;

    /// For coordinates that differ from `origin` by at most `largest`.
    pub fn new(origin: Vec<f64>, largest: f64) -> Self {
        Self { origin, scale: Scale::to_exponent(largest, Self::TOP_EXPONENT) }
    }

    /// For any scaled coordinates.
    pub fn around(origin: Vec<f64>) -> Self {
        Self::new(origin, 2f64.powi(Scale::TOP_EXPONENT))
    }

    /// For any rows of `space`, from the median of a few.
    pub fn of(space: &Space, rt: &Runtime) -> Result<Self> {
        let sample: Vec<u32> = (0..space.rows() as u32).step_by(space.rows().div_ceil(9)).collect();
        Ok(Self::around(space.points(&sample, rt)?.rough_median()?))
    }

    #[inline(always)]
    pub fn place(&self, row: &[f64]) -> impl Iterator<Item = f64> {
        row.iter().zip(&self.origin).map(|(cell, origin)| self.scale.apply(cell - origin))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    step: f32,
    /// Of the quantised point.
    pub squared_length: f32,
    /// How far quantising moved the point, as a share of its length.
    pub error: f32,
}

pub struct Quantised {
    /// Row-major, two columns to a word.
    words: Vec<i32>,
    width: usize,
    pub sizes: Vec<Size>,
}

impl Quantised {
    /// `len` points, where `read(points, take)` calls `take` with the coordinates of each of `points`.
    pub fn new(
        len: usize,
        frame: &Frame,
        rt: &Runtime,
        read: impl Fn(Range<usize>, &mut dyn FnMut(&[f64])) -> Result<()> + Sync,
    ) -> Result<Self> {
        let width = frame.origin.len().div_ceil(2);
        let (mut words, mut sizes) = (zeroed(len * width)?, filled(len, Size::default())?);
        let block = (1usize << 13).div_ceil(width);
        let outs = words.chunks_mut(block * width).zip(sizes.chunks_mut(block));
        rt.for_work(len * width * 3).for_each(blocks(len, block).zip(outs), |(points, out)| {
            let mut outs = out.0.chunks_exact_mut(width).zip(out.1);
            let mut scratch = zeroed(4 * width)?;
            read(points, &mut |row| {
                if let Some((words, size)) = outs.next() {
                    let cells = bytemuck::cast_slice_mut(words);
                    *size = dispatch!(rt.level(), _ => quantise(row, frame, &mut scratch, cells));
                }
            })
        })?;
        Ok(Self { words, width, sizes })
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// The most that quantising moved a point, as a share of its length.
    pub fn largest_error(&self) -> f32 {
        self.sizes.iter().fold(0.0, |largest, size| size.error.max(largest))
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    #[inline(always)]
    fn words(&self, point: usize) -> &[i32] {
        &self.words[point * self.width..][..self.width]
    }

    /// The coordinates, in the frame's unit. An odd number of them is followed by a zero.
    #[inline(always)]
    pub fn coordinates(&self, point: usize) -> impl Iterator<Item = f64> {
        let (cells, step): (&[i16], _) =
            (bytemuck::cast_slice(self.words(point)), self.sizes[point].step);
        cells.iter().map(move |&cell| f64::from(cell) * f64::from(step))
    }

    /// The squared distance between two quantised points, without the cancellation of [`Self::tile`].
    #[inline(always)]
    pub fn squared_between(&self, a: usize, b: usize) -> f64 {
        let product = |a: usize, b: usize| {
            let [x, y]: [&[i16]; 2] = [a, b].map(|point| bytemuck::cast_slice(self.words(point)));
            let sum = x
                .iter()
                .zip(y)
                .fold(0i32, |sum, (&x, &y)| sum.wrapping_add(i32::from(x) * i32::from(y)));
            f64::from(sum) * (f64::from(self.sizes[a].step) * f64::from(self.sizes[b].step))
        };
        (product(a, a) + product(b, b) - 2.0 * product(a, b)).max(0.0)
    }

    #[inline(always)]
    pub fn prefetch(&self, point: usize) {
        let words = self.words(point).as_ptr_range();
        prefetch(words.start.addr()..words.end.addr());
    }

    /// The squared distances from `points` to those of `panel`.
    ///
    /// Each has the same bits on any processor and in both directions. It differs from that between
    /// the quantised points by at most 2^-22 of the sum of their squared lengths, and may be negative.
    #[inline(always)]
    pub fn tile<S: Simd>(&self, simd: S, points: [usize; ROWS], panel: Panel) -> [f32x16<S>; ROWS] {
        let mut rows = [&[][..]; ROWS];
        for (row, point) in rows.iter_mut().zip(points) {
            // Equal lengths let the compiler drop the bounds checks below.
            *row = &self.words(point)[..panel.columns.len()];
        }
        let mut sums = [i32x16::splat(simd, 0); ROWS];
        for column in 0..panel.columns.len() {
            let lanes: i16x32<S> = i32x16::load_array_ref(simd, &panel.columns[column].0).bitcast();
            for (sum, row) in sums.iter_mut().zip(&rows) {
                *sum += lanes
                    .pairwise_dot_product(i32x16::splat(simd, row[column]).bitcast::<i16x32<S>>());
            }
        }
        let steps = f32x16::load_array_ref(simd, &panel.sizes[0].0);
        let squared_lengths = f32x16::load_array_ref(simd, &panel.sizes[1].0);
        let mut squared = [steps; ROWS];
        for place in 0..ROWS {
            let size = self.sizes[points[place]];
            let products = sums[place].to_float::<f32x16<S>>() * (steps * (2.0 * size.step));
            squared[place] = (squared_lengths + size.squared_length) - products;
        }
        squared
    }
}

#[inline(always)]
fn quantise(row: &[f64], frame: &Frame, scratch: &mut [f64], out: &mut [i16]) -> Size {
    /// Adding this rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let (placed, rounded) = scratch.split_at_mut(out.len());
    placed.iter_mut().zip(frame.place(row)).for_each(|(out, cell)| *out = cell);
    rounded.fill(0.0);
    let length = squared_length(placed, rounded).sqrt();
    // Rounding the cells may add half the root of their number to the length.
    let room = MAX_LENGTH - (out.len() as f64).sqrt() / 2.0;
    let step = (length / room).max(largest_magnitude(placed) / f64::from(i16::MAX - 1)) as f32;
    if !(MIN_STEP..f32::INFINITY).contains(&step) {
        return Size::default();
    }
    let (per_step, mut squared_steps) = (f64::from(step).recip(), 0i32);
    for ((out, rounded), cell) in out.iter_mut().zip(&mut *rounded).zip(&*placed) {
        let shifted = cell * per_step + ROUNDER;
        (*out, *rounded) = (shifted.to_bits() as i16, (shifted - ROUNDER) * f64::from(step));
    }
    out.iter().for_each(|&cell| squared_steps += i32::from(cell).pow(2));
    Size {
        step,
        squared_length: (f64::from(squared_steps) * f64::from(step).powi(2)) as f32,
        error: ((squared_length(placed, rounded).sqrt() / length) as f32).next_up(),
    }
}

/// Quantised points, transposed sixteen at a time.
#[derive(Default)]
pub struct Panels {
    columns: Vec<Sixteen<i32>>,
    sizes: Vec<[Sixteen<f32>; 2]>,
    width: usize,
}

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    columns: &'a [Sixteen<i32>],
    /// The steps and the squared lengths.
    sizes: &'a [Sixteen<f32>; 2],
}

impl Panels {
    /// Holds these `points` of `from` instead. Spare lanes are infinitely far from every point.
    #[inline(always)]
    pub fn fill(
        &mut self,
        from: &Quantised,
        points: impl ExactSizeIterator<Item = usize>,
    ) -> Result<()> {
        let (count, width) = (points.len().div_ceil(LANES), from.width);
        if self.columns.len() < count * width {
            self.columns = filled(count * width, Sixteen::default())?;
        }
        self.width = width;
        self.sizes.clear();
        self.sizes.resize(count, [Sixteen::default(), Sixteen([f32::INFINITY; LANES])]);
        for (place, point) in points.enumerate() {
            let (panel, lane) = (place / LANES, place % LANES);
            for (column, &word) in self.columns[panel * width..].iter_mut().zip(from.words(point)) {
                column.0[lane] = word;
            }
            self.sizes[panel][0].0[lane] = from.sizes[point].step;
            self.sizes[panel][1].0[lane] = from.sizes[point].squared_length;
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    #[inline(always)]
    pub fn get(&self, panel: usize) -> Panel<'_> {
        Panel {
            columns: &self.columns[panel * self.width..][..self.width],
            sizes: &self.sizes[panel],
        }
    }
}
