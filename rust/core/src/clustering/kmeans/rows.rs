//! The rows of a k-means problem: in `f32`, measured from their median, sixteen to a panel.

use crate::input::{Scale, Space};
use crate::kernels::distance::Sixteen;
use crate::kernels::quantised::Frame;
use crate::memory::filled;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Rows in a panel.
pub(super) const LANES: usize = 16;
/// Rows in a task. Sums over rows are added up block by block, whatever the number of threads.
pub(super) const BLOCK: usize = 64 * LANES;

pub(super) struct Rows {
    pub len: usize,
    pub dims: usize,
    /// `dims` columns for each panel.
    columns: Vec<Sixteen<f32>>,
    /// For each panel; at most 1, and 0 in spare lanes.
    pub weights: Vec<Sixteen<f32>>,
    weight_scale: Scale,
    frame: Frame,
}

impl Rows {
    pub fn new(space: &Space, given_weights: Option<&[f64]>, rt: &Runtime) -> Result<Self> {
        let (len, dims) = (space.rows(), space.dims());
        let frame = Frame::of(space, rt)?;

        let mut columns = filled(len.div_ceil(LANES) * dims, Sixteen::default())?;
        let tasks = blocks(len, 8 * LANES).zip(columns.chunks_mut(8 * dims));
        rt.for_work(len * dims * 2).for_each(tasks, |(rows, columns)| {
            let points = space.run(rows, &rt.share(0, 1))?;
            for row in 0..points.len() {
                let cells = frame.place(points.row(row));
                for (column, cell) in columns[row / LANES * dims..].iter_mut().zip(cells) {
                    column.0[row % LANES] = cell as f32;
                }
            }
            Ok(())
        })?;

        let weight = |row: usize| given_weights.map_or(1.0, |weights| weights[row]);
        let weight_scale = Scale::to_exponent((0..len).map(weight).fold(0.0, f64::max), 0);
        let mut weights = filled(len.div_ceil(LANES), Sixteen::default())?;
        for row in 0..len {
            weights[row / LANES].0[row % LANES] = weight_scale.apply(weight(row)) as f32;
        }
        Ok(Self { len, dims, columns, weights, weight_scale, frame })
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[Sixteen<f32>] {
        &self.columns[panel * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.panel(row / LANES).iter().map(move |column| column.0[row % LANES])
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        f64::from(self.weights[row / LANES].0[row % LANES])
    }

    /// Roughly the time that measuring all rows against `centres` takes on one core.
    pub fn nanoseconds(&self, centres: usize) -> usize {
        (self.len * (self.dims + 3)).saturating_mul(centres) / 30
    }

    /// The first `dims` of `cells` in the caller's coordinates.
    pub fn restore(&self, cells: &[f32], space: &Space) -> impl Iterator<Item = f64> {
        let cells = self.frame.origin.iter().zip(cells);
        cells.map(|(origin, &cell)| space.unscaled(origin + self.frame.scale.undo(f64::from(cell))))
    }

    /// A weighted sum of squares in the caller's units.
    pub fn restore_squared(&self, squares: f64, space: &Space) -> f64 {
        let undo = |length| space.unscaled(self.frame.scale.undo(length));
        self.weight_scale.undo(undo(undo(squares)))
    }
}

/// The sum of one block's lanes, in a fixed order.
#[inline(always)]
pub(super) fn total(lanes: [f32; LANES]) -> f64 {
    lanes.into_iter().map(f64::from).sum()
}
