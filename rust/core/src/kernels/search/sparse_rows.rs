//! Quick exact distances between mostly constant rows, such as one-hot ones, which tie very often.

use crate::input::Points;
use crate::memory::{grow, reserved};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// A column that is visited alone costs about as much as this many in a vector.
const SPARSITY: usize = 24;
/// The column of the entry that ends each row.
const END: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Entry {
    column: usize,
    value: f64,
    /// The value less the column's usual one.
    offset: f64,
}

/// For each point, the cells that differ from their column's usual value.
pub(super) struct SparseRows {
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl SparseRows {
    pub fn if_sparse(points: &Points, rt: &Runtime) -> Result<Option<Self>> {
        // Two sparse rows differ in the cells of both.
        let sample = (0..points.len()).step_by(points.len().div_ceil(8));
        let differing = |point: usize| {
            let next = points.row((point + 1) % points.len());
            points.row(point).iter().zip(next).filter(|(a, b)| a != b).count()
        };
        if sample.clone().map(differing).sum::<usize>() * SPARSITY
            > 2 * sample.len() * points.dims()
        {
            return Ok(None);
        }
        let usual = &points.rough_median()?;
        let unusual = |point: usize| {
            let cells = points.row(point).iter().zip(usual).enumerate();
            cells
                .filter(|(_, (value, usual))| value != usual)
                .map(|(column, (&value, usual))| Entry { column, value, offset: value - usual })
        };
        let (mut starts, mut entries) = (reserved(points.len())?, Vec::new());
        for block in blocks(points.len(), 64) {
            rt.check()?;
            for point in block {
                starts.push(entries.len());
                grow(&mut entries, usual.len() + 1)?;
                entries.extend(unusual(point));
                entries.push(Entry { column: END, value: 0.0, offset: 0.0 });
            }
            // The sample has misled.
            if entries.len() * SPARSITY > 2 * (points.cells().len() + SPARSITY * points.len()) {
                return Ok(None);
            }
        }
        Ok(Some(Self { starts, entries }))
    }

    /// The same bits as [`squared_distance`](crate::kernels::distance::squared_distance), since only
    /// zeros are left out of its sum.
    #[inline(always)]
    pub fn squared_distance(&self, a: usize, b: usize) -> f64 {
        let (mut a, mut b, mut sum) = (self.starts[a], self.starts[b], 0.0);
        loop {
            let (one, other) = (self.entries[a], self.entries[b]);
            if one.column.min(other.column) == END {
                return sum;
            }
            // Which row comes next cannot be predicted, so the gap is looked up without a branch.
            let (is_one, is_other) = (one.column <= other.column, other.column <= one.column);
            let (is_one, is_other) = (usize::from(is_one), usize::from(is_other));
            let gap = [one.offset, other.offset, one.value - other.value][is_other << is_one];
            (a, b, sum) = (a + is_one, b + is_other, sum + gap * gap);
        }
    }
}
