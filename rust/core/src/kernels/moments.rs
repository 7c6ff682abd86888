//! Each cluster's centre and scatter, in one pass.
//!
//! Sums are taken from an *anchor*, the cluster's first row, and the centre stays in two parts,
//! anchor and offset. So a tight cluster loses no digits by lying far from the origin.

use fearless_simd::dispatch;

use super::by_column::{self, Grouped, Pass};
use super::rowwise::squared_length;
use super::search::resolved;
use crate::input::points::largest_magnitude;
use crate::input::stream::{Buffers, Row, Stream, Units};
use crate::input::{NOISE, Partition};
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// A stripe has tables of its own, which cost little once it has this many cells for each of theirs.
const CELLS_PER_TABLE_CELL: usize = 32;
const MIN_STRIPE_CELLS: usize = 1 << 16;
const MAX_STRIPES: usize = 64;

/// One entry, or one row of `dims` cells, for each cluster.
pub struct Moments {
    pub anchors: Vec<f64>,
    /// From the anchor to the centre.
    pub offsets: Vec<f64>,
    /// The sum of squared distances from the centre. Not finite if the units let it overflow.
    pub scatter: Vec<f64>,
    /// How many rows are all zeros, counted only for [`Units::Directions`].
    pub blanks: Vec<f64>,
}

/// Runs of rows that sum into tables of `table_cells`, the same for any number of threads.
pub fn stripes(
    x: &Stream,
    table_cells: usize,
) -> impl Iterator<Item = std::ops::Range<usize>> + Send + use<> {
    let stripe_cells = table_cells.saturating_mul(CELLS_PER_TABLE_CELL).max(MIN_STRIPE_CELLS);
    let count = (x.cells() / stripe_cells).clamp(1, MAX_STRIPES).next_power_of_two();
    blocks(x.rows(), x.rows().div_ceil(count).max(1))
}

pub fn moments(x: &Stream, labels: &Partition, rt: &Runtime) -> Result<Moments> {
    let (dims, anchors) = (x.dims(), first_rows(x, labels)?);
    let rt = rt.for_work(x.cells() / 3 + x.rows() * 3);
    let grouped = by_column::suits(x).then(|| Grouped::new(&anchors, dims)).transpose()?;
    let mut stripes = rt.map(stripes(x, anchors.len()), |stripe| {
        let (mut sums, mut buffers) = (Sums::new(x, labels.clusters())?, Buffers::default());
        if let Some(anchors) = &grouped {
            return sums.add_by_column((x, labels), stripe, anchors, &rt).map(|()| sums);
        }
        for rows in x.blocks(stripe) {
            rt.check()?;
            let block = x.read(rows.clone(), &mut buffers)?;
            // Apart, so that the usual loop has no multiplications by 1.
            dispatch!(rt.level(), _ => match labels.weights() {
                None => for row in rows {
                    sums.add(block.row(row), labels.codes()[row], 1.0, &anchors);
                },
                Some(weights) => for row in rows {
                    sums.add(block.row(row), labels.codes()[row], weights[row], &anchors);
                },
            });
        }
        Ok(sums)
    })?;
    let mut sums = stripes.remove(0);
    stripes.into_iter().for_each(|stripe| sums.absorb(&stripe));
    if !(sums.largest_noise.is_finite() && largest_magnitude(&sums.squares).is_finite()) {
        x.largest(&rt)?;
    }

    let Sums { mut offsets, squares: mut scatter, stored, blanks, .. } = sums;
    for (cluster, &size) in labels.masses()?.iter().enumerate() {
        let cells = cluster * dims..(cluster + 1) * dims;
        for cell in cells.clone().filter(|_| x.is_sparse()) {
            let zeros = size - stored[cell];
            offsets[cell] -= zeros * anchors[cell];
            scatter[cluster] += zeros * anchors[cell] * anchors[cell];
        }
        let offset = &mut offsets[cells];
        offset.iter_mut().for_each(|sum| *sum /= size);
        let shift = size * offset.iter().map(|cell| cell * cell).sum::<f64>();
        scatter[cluster] = (scatter[cluster] - shift).abs();
        if matches!(x.units, Units::Scaled(_)) && offset.iter().any(|&cell| cell != 0.0) {
            resolved(scatter[cluster])?;
        }
    }
    Ok(Moments { anchors, offsets, scatter, blanks })
}

fn first_rows(x: &Stream, labels: &Partition) -> Result<Vec<f64>> {
    let dims = x.dims();
    let mut anchors = zeroed(labels.clusters().saturating_mul(dims))?;
    let (mut waiting, mut left) = (vec![true; labels.clusters()], labels.clusters());
    let mut buffers = Buffers::default();
    for (row, &code) in labels.codes().iter().enumerate() {
        if left == 0 {
            break;
        }
        if waiting.get(code as usize) == Some(&true) {
            let anchor = &mut anchors[code as usize * dims..][..dims];
            x.read(row..row + 1, &mut buffers)?.row(row).write_to(anchor);
            (waiting[code as usize], left) = (false, left - 1);
        }
    }
    Ok(anchors)
}

/// Sums of `row - anchor` and of its square, over the cells that are stored.
struct Sums {
    dims: usize,
    offsets: Vec<f64>,
    squares: Vec<f64>,
    /// For sparse rows, the weight of the cells that each sum has met.
    stored: Vec<f64>,
    counts_blanks: bool,
    blanks: Vec<f64>,
    /// Noise is in no sum, but must be finite all the same.
    largest_noise: f64,
}

impl Sums {
    fn new(x: &Stream, clusters: usize) -> Result<Self> {
        let cells = clusters * x.dims();
        Ok(Self {
            dims: x.dims(),
            offsets: zeroed(cells)?,
            squares: zeroed(clusters)?,
            stored: zeroed(if x.is_sparse() { cells } else { 0 })?,
            counts_blanks: matches!(x.units, Units::Directions),
            blanks: zeroed(clusters)?,
            largest_noise: 0.0,
        })
    }

    #[inline(always)]
    fn add(&mut self, row: Row, code: u32, weight: f64, anchors: &[f64]) {
        if code == NOISE {
            self.largest_noise =
                largest_magnitude(&[self.largest_noise, largest_magnitude(row.values)]);
            return;
        }
        let (cluster, first) = (code as usize, code as usize * self.dims);
        let (anchor, sums) =
            (&anchors[first..][..self.dims], &mut self.offsets[first..][..self.dims]);
        if let Some(columns) = row.columns {
            let mut squares = 0.0;
            for (&column, value) in columns.iter().zip(row.values) {
                let step = value - anchor[column as usize];
                sums[column as usize] += weight * step;
                self.stored[first + column as usize] += weight;
                squares += step * step;
            }
            self.squares[cluster] += weight * squares;
        } else {
            self.squares[cluster] += weight * add_steps(sums, row.values, anchor, weight);
        }
        if self.counts_blanks && row.is_blank() {
            self.blanks[cluster] += weight;
        }
    }

    fn add_by_column(
        &mut self,
        (x, labels): (&Stream, &Partition),
        rows: std::ops::Range<usize>,
        anchors: &Grouped,
        rt: &Runtime,
    ) -> Result<()> {
        let (mut offsets, codes) = (Grouped::new(&self.offsets, self.dims)?, labels.codes());
        by_column::measure(
            (x, labels),
            rows,
            (anchors, Pass::Sum(&mut offsets)),
            rt,
            |row, squared| match self.squares.get_mut(codes[row] as usize) {
                Some(sum) => *sum += labels.weight(row) * squared,
                None => self.largest_noise = largest_magnitude(&[self.largest_noise, squared]),
            },
        )?;
        offsets.write_to(&mut self.offsets);
        Ok(())
    }

    fn absorb(&mut self, other: &Self) {
        fn add(sums: &mut [f64], more: &[f64]) {
            sums.iter_mut().zip(more).for_each(|(sum, &more)| *sum += more);
        }
        add(&mut self.offsets, &other.offsets);
        add(&mut self.squares, &other.squares);
        add(&mut self.stored, &other.stored);
        add(&mut self.blanks, &other.blanks);
        self.largest_noise = largest_magnitude(&[self.largest_noise, other.largest_noise]);
    }
}

/// Adds `row - anchor` to `sums`, `weight` times, and returns its square.
#[inline(always)]
fn add_steps(sums: &mut [f64], row: &[f64], anchor: &[f64], weight: f64) -> f64 {
    let (sum_runs, sum_rest) = sums.as_chunks_mut::<8>();
    let ((runs, rest), (anchor_runs, anchor_rest)) =
        (row.as_chunks::<8>(), anchor.as_chunks::<8>());
    for ((sums, run), anchor) in sum_runs.iter_mut().zip(runs).zip(anchor_runs) {
        *sums = std::array::from_fn(|lane| sums[lane] + weight * (run[lane] - anchor[lane]));
    }
    for ((sum, cell), anchor) in sum_rest.iter_mut().zip(rest).zip(anchor_rest) {
        *sum += weight * (cell - anchor);
    }
    squared_length(row, anchor)
}
