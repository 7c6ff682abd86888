//! The counts of rows that have weights. Sums of those are exact, so their order does not matter.

use fearless_simd::dispatch;
use ndarray::ArrayView2;

use super::{Counts, count};
use crate::input::features::{Block, Features, Storage};
use crate::input::{Cell, NOISE, Partition};
use crate::kernels::deviations::added;
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime, with_view};

/// Rows that one task reads, few enough for their labels to stay in cache from column to column.
const TASK_ROWS: usize = 1 << 11;

pub fn count_weighted(
    features: &Features,
    labels: &Partition,
    rt: &Runtime,
) -> Result<Counts<f64>> {
    // The plain count names any bad cell, in a fraction of the time.
    let has_gaps = count(features, labels, rt)?.missing.is_some();
    let widths = [features.count, if has_gaps { features.columns } else { 0 }];
    let (lines, cells) = match &features.storage {
        Storage::Dense(_) => (features.rows, features.rows * features.columns),
        Storage::Sparse { cells, .. } => (cells.rows(), cells.cells(0..cells.rows()).len()),
    };
    // Each thread has tables of its own, which must repay their making.
    let rt = rt.for_work(cells.saturating_sub(4 * labels.clusters() * features.count));
    let states = rt.fold(blocks(lines, TASK_ROWS), || None, |state, lines| {
        let tally = match state {
            Some(tally) => tally,
            None => state.insert(Tally::new(labels, widths)?),
        };
        match &features.storage {
            Storage::Dense(blocks) => {
                for block in blocks {
                    let cells = block.cells.section(lines.clone(), 0..block.cells.columns());
                    with_view!(cells, view => dispatch!(rt.level(), _ => tally.add_block(block, view, lines.start)));
                }
            }
            Storage::Sparse { cells, transposed } => {
                let (mut places, mut buffer) = (Vec::new(), Vec::new());
                for line in lines {
                    let stored = cells.cells(line..line + 1);
                    cells.read_columns(stored.clone(), &mut places)?;
                    for (&place, &cell) in places.iter().zip(cells.values.read_rows(stored, &mut buffer)) {
                        let (row, column) = if *transposed { (place as usize, line) } else { (line, place as usize) };
                        tally.add(row, column, (!cell.is_nan()).then_some((column, cell)));
                    }
                }
            }
        }
        Ok(())
    })?;
    let (present, missing): (Vec<_>, Vec<_>) =
        states.into_iter().flatten().map(|t| (t.present, t.missing)).unzip();
    Ok(Counts { present: added(present), missing: has_gaps.then(|| added(missing)) })
}

struct Tally<'a> {
    labels: &'a Partition,
    widths: [usize; 2],
    present: Vec<f64>,
    missing: Vec<f64>,
}

impl<'a> Tally<'a> {
    fn new(labels: &'a Partition, widths: [usize; 2]) -> Result<Self> {
        let [present, missing] =
            widths.map(|width| zeroed(labels.clusters().saturating_mul(width)));
        Ok(Self { labels, widths, present: present?, missing: missing? })
    }

    /// `answer` is a feature and 0 or 1, unless the cell is missing.
    #[inline(always)]
    fn add(&mut self, row: usize, column: usize, answer: Option<(usize, f64)>) {
        let (cluster, weight) = (self.labels.codes()[row], self.labels.weight(row));
        match answer {
            _ if cluster == NOISE => {}
            Some((feature, flag)) => {
                self.present[cluster as usize * self.widths[0] + feature] += weight * flag
            }
            None if self.widths[1] > 0 => {
                self.missing[cluster as usize * self.widths[1] + column] += weight
            }
            None => {}
        }
    }

    #[inline(always)]
    fn add_block<T: Cell>(&mut self, block: &Block, cells: ArrayView2<T>, first_row: usize) {
        for (cells, row) in cells.rows().into_iter().zip(first_row..) {
            let (cluster, weight) = (self.labels.codes()[row], self.labels.weight(row));
            if let (Some(flags), None, 0, true) =
                (cells.as_slice(), block.coding, self.widths[1], cluster != NOISE)
            {
                let sums =
                    &mut self.present[cluster as usize * self.widths[0] + block.first_feature..];
                sums.iter_mut().zip(flags).for_each(|(sum, flag)| *sum += weight * flag.to_f64());
                continue;
            }
            for (place, &cell) in cells.iter().enumerate() {
                let first = block.first_feature + place * block.features_per_column();
                let answer = match block.coding {
                    Some(coding) => Some(coding.place(cell))
                        .filter(|&at| at < coding.width)
                        .map(|at| (first + at, 1.0)),
                    None => Some((first, cell.to_f64())).filter(|(_, flag)| !flag.is_nan()),
                };
                self.add(row, block.first_column + place, answer);
            }
        }
    }
}
