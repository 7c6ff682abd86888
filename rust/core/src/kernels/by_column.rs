//! Each row's squared deviation from a point of its cluster, for a table that lies by column.
//!
//! Columns are taken in groups of eight, and transposed only in registers. Squares are summed as
//! [`rowwise`](super::rowwise) does, so the result has the bits that it has for rows.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch, f64x8};

use super::flags::within;
use super::rowwise::total;
use crate::input::columns::{GROUP, Transposer, for_each_row, pieces};
use crate::input::stream::{Storage, Stream, Units};
use crate::input::{Matrix, Partition};
use crate::memory::filled;
use crate::{Result, Runtime};

/// Rows whose sums stay in cache from one group of columns to the next. Of 128 to 4,096, this was
/// the quickest.
const RUN_ROWS: usize = 1024;
static ONES: [f64; RUN_ROWS] = [1.0; RUN_ROWS];
static ZEROS: [f64; RUN_ROWS] = [0.0; RUN_ROWS];

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; GROUP]);

/// Clusters by columns, held as groups of columns by clusters. It is padded with zeros to a last
/// group that is short or empty, and with a last cluster for noise.
pub struct Grouped {
    lanes: Vec<Lanes>,
    clusters: usize,
    dims: usize,
}

impl Grouped {
    /// From a row-major table.
    pub fn new(cells: &[f64], dims: usize) -> Result<Self> {
        let clusters = cells.len() / dims;
        let mut lanes = filled((dims / GROUP + 1) * (clusters + 1), Lanes::default())?;
        for (cluster, row) in cells.chunks_exact(dims).enumerate() {
            for (group, cells) in row.chunks(GROUP).enumerate() {
                lanes[group * (clusters + 1) + cluster].0[..cells.len()].copy_from_slice(cells);
            }
        }
        Ok(Self { lanes, clusters, dims })
    }

    pub fn write_to(&self, cells: &mut [f64]) {
        for (cluster, row) in cells.chunks_exact_mut(self.dims).enumerate() {
            for (group, cells) in row.chunks_mut(GROUP).enumerate() {
                cells.copy_from_slice(&self.lanes[self.of(group)][cluster].0[..cells.len()]);
            }
        }
    }

    #[inline(always)]
    fn of(&self, group: usize) -> Range<usize> {
        group * (self.clusters + 1)..(group + 1) * (self.clusters + 1)
    }
}

/// What a pass does besides subtracting the anchors.
pub enum Pass<'a> {
    /// Adds the weighted deviations to this table.
    Sum(&'a mut Grouped),
    /// Subtracts these offsets too.
    Offset(&'a Grouped),
}

pub fn suits(x: &Stream) -> bool {
    matches!(x.units, Units::Raw) && x.lies_by_column()
}

/// Calls `finish(row, its squared deviation)` for `rows` of a stream that [`suits`]. Noise is
/// measured from the origin.
pub fn measure(
    (x, labels): (&Stream, &Partition),
    rows: Range<usize>,
    (anchors, mut pass): (&Grouped, Pass),
    rt: &Runtime,
    mut finish: impl FnMut(usize, f64),
) -> Result<()> {
    let (whole, rest) = (x.dims() / GROUP, x.dims() % GROUP);
    let mut reader = Transposer::default();
    // For each row, the squares of the whole groups, and those of the columns left over.
    let mut squares = [0; 2].map(|_| vec![Lanes::default(); rows.len().min(RUN_ROWS)]);
    let mut run = |parts: &[Matrix], offset: usize, own: Range<usize>| {
        let rows = offset + own.start..offset + own.end;
        let codes = &labels.codes()[rows.clone()];
        let weights = labels.weights().map_or(&ONES[..], |weights| &weights[rows.clone()]);
        reader.for_each_group(parts, own, |first, runs, ahead| {
            let mut padded = [&ZEROS[..rows.len()]; GROUP];
            padded[..runs.len()].copy_from_slice(runs);
            let (group, out) = (first / GROUP, &mut squares[usize::from(runs.len() < GROUP)]);
            if !runs.is_empty() {
                let cells = Cells { runs: &padded, ahead, codes, weights };
                dispatch!(rt.level(), simd => add_group(simd, cells, anchors, &mut pass, group, out));
            }
        });
        let [sums, others] = &mut squares;
        for ((row, Lanes(sums)), Lanes(others)) in rows.zip(sums).zip(others) {
            let mut squared = if whole > 0 { total(std::mem::take(sums)) } else { 0.0 };
            others[..rest].iter().for_each(|square| squared += square);
            *others = [0.0; GROUP];
            finish(row, squared);
        }
    };
    for rows in within(rows, RUN_ROWS) {
        rt.check()?;
        match &x.storage {
            Storage::Dense(matrix) => run(&[matrix.reborrowed()], 0, rows),
            Storage::Columns(batches) => {
                pieces(batches, rows).for_each(|(parts, offset, rows)| run(parts, offset, rows));
            }
            Storage::Sparse(_) => unreachable!("sparse rows do not lie by column"),
        }
    }
    Ok(())
}

/// A run of rows in one group of columns.
struct Cells<'a> {
    runs: &'a [&'a [f64]; GROUP],
    ahead: &'a [usize],
    codes: &'a [u32],
    weights: &'a [f64],
}

#[inline(always)]
fn add_group<S: Simd>(
    simd: S,
    Cells { runs, ahead, codes, weights }: Cells,
    anchors: &Grouped,
    pass: &mut Pass,
    group: usize,
    squares: &mut [Lanes],
) {
    // Slices of known lengths need no checks in the loop.
    let (len, place) = (runs[0].len(), anchors.of(group));
    let (codes, weights, squares) = (&codes[..len], &weights[..len], &mut squares[..len]);
    let anchors = &anchors.lanes[place.clone()];
    let Some(noise) = anchors.len().checked_sub(1) else { return };
    match pass {
        Pass::Sum(sums) => {
            let sums = &mut sums.lanes[place];
            for_each_row(
                simd,
                runs,
                ahead,
                #[inline(always)]
                |row, cells| {
                    let own = (codes[row] as usize).min(noise);
                    let steps = cells - anchors[own].load(simd);
                    sums[own].add(simd, steps * weights[row]);
                    squares[row].add(simd, steps * steps);
                },
            );
        }
        Pass::Offset(offsets) => {
            let offsets = &offsets.lanes[place];
            for_each_row(
                simd,
                runs,
                ahead,
                #[inline(always)]
                |row, cells| {
                    let own = (codes[row] as usize).min(noise);
                    let steps = cells - anchors[own].load(simd) - offsets[own].load(simd);
                    squares[row].add(simd, steps * steps);
                },
            );
        }
    }
}

impl Lanes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::from_slice(simd, &self.0)
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, terms: f64x8<S>) {
        (self.load(simd) + terms).store_slice(&mut self.0);
    }
}
