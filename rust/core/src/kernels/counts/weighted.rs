//! The counts of rows that have weights. Sums of those are exact, so their order does not matter.

use std::ops::Range;

use fearless_simd::dispatch;
use ndarray::{ArrayView2, Zip};

use super::Counts;
use crate::input::features::{Block, Coding, Features, Storage};
use crate::input::{Cell, Csr, NOISE, Partition};
use crate::kernels::deviations::added;
use crate::kernels::flags::{Mark, Panel, scan_sparse};
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime, with_view};

/// Rows that one task reads, few enough for their labels to stay in cache from column to column.
const TASK_ROWS: usize = 1 << 11;
const PANEL_COLUMNS: usize = 512;

pub fn count_weighted(
    features: &Features,
    labels: &Partition,
    rt: &Runtime,
) -> Result<Counts<f64>> {
    let (present, may_have_gaps) = weigh(features, labels, Mark::Ones, rt)?;
    let missing = may_have_gaps.then(|| weigh(features, labels, Mark::Missing, rt)).transpose()?;
    let missing = missing.map(|(sums, _)| sums).filter(|sums| sums.iter().any(|&sum| sum > 0.0));
    Ok(Counts { present, missing })
}

/// Clusters by features, or for missing cells, clusters by columns; and whether any may be missing.
fn weigh(
    features: &Features,
    labels: &Partition,
    mark: Mark,
    rt: &Runtime,
) -> Result<(Vec<f64>, bool)> {
    let width = if mark == Mark::Ones { features.count } else { features.columns };
    let size = labels.clusters().saturating_mul(width);
    let (lines, cells) = match &features.storage {
        Storage::Dense(_) => (features.rows, features.rows * features.columns),
        Storage::Sparse { cells, .. } => (cells.rows(), cells.cells(0..cells.rows()).len()),
    };
    let panels = Panel::cover(features.blocks(), PANEL_COLUMNS);
    // Each thread has a table of its own, which must repay its making.
    let rt = &rt.for_work(cells.saturating_sub(size.saturating_mul(4)));
    let tables = rt.fold(
        blocks(lines, TASK_ROWS),
        <(Vec<f64>, bool)>::default,
        |(sums, may_have_gaps), lines| {
            if sums.is_empty() {
                *sums = zeroed(size)?;
            }
            let mut tally = Tally { labels, mark, width, sums, may_have_gaps };
            if let Storage::Sparse { cells, transposed } = &features.storage {
                return tally.add_sparse((cells, *transposed), lines, rt);
            }
            panels.iter().try_for_each(|panel| tally.add_panel(panel, lines.clone(), rt))?;
            for (block, coding) in features.blocks().iter().filter_map(|b| Some((b, b.coding?))) {
                let cells = block.cells.section(lines.clone(), 0..block.cells.columns());
                with_view!(cells, view => tally.add_codes(block, coding, view, lines.clone()));
            }
            Ok(())
        },
    )?;
    let may_have_gaps = tables.iter().any(|table| table.1);
    let tables = tables.into_iter().map(|table| table.0).filter(|sums| !sums.is_empty());
    Ok((added(tables.collect()), may_have_gaps))
}

struct Tally<'a> {
    labels: &'a Partition,
    mark: Mark,
    width: usize,
    sums: &'a mut [f64],
    may_have_gaps: &'a mut bool,
}

impl Tally<'_> {
    fn add_panel(&mut self, panel: &Panel, rows: Range<usize>, rt: &Runtime) -> Result<()> {
        let first = if self.mark == Mark::Ones { panel.first_feature } else { panel.first_column };
        let codes = self.labels.codes();
        let scanned = panel.scan(rows, self.mark, codes, rt, &mut |tile| {
            dispatch!(rt.level(), _ => for (flags, row) in tile.bytes.chunks(tile.stride).zip(tile.rows) {
                if codes[row] != NOISE {
                    let weight = self.labels.weight(row);
                    let sums = &mut self.sums[codes[row] as usize * self.width + first..];
                    for (sum, &flag) in sums[..panel.width].iter_mut().zip(flags) {
                        *sum += weight * f64::from(flag);
                    }
                }
            });
        });
        *self.may_have_gaps |= scanned?;
        Ok(())
    }

    fn add_codes<T: Cell>(
        &mut self,
        block: &Block,
        coding: Coding,
        cells: ArrayView2<T>,
        rows: Range<usize>,
    ) {
        let codes = &self.labels.codes()[rows.clone()];
        let weights = &self.labels.weights().unwrap_or_default()[rows];
        for (column, cells) in cells.columns().into_iter().enumerate() {
            Zip::from(cells).and(codes).and(weights).for_each(|&cell, &code, weight| {
                let place = match (coding.place(cell), self.mark) {
                    _ if code == NOISE => return,
                    (at, Mark::Ones) if at < coding.width => {
                        block.first_feature + column * coding.width + at
                    }
                    (at, Mark::Missing) if at == coding.width => block.first_column + column,
                    (_, Mark::Ones) => return *self.may_have_gaps = true,
                    _ => return,
                };
                self.sums[code as usize * self.width + place] += weight;
            });
        }
    }

    fn add_sparse(&mut self, cells: (&Csr, bool), lines: Range<usize>, rt: &Runtime) -> Result<()> {
        let codes = self.labels.codes();
        let scanned = scan_sparse(cells, lines, self.mark, codes, rt, |line, places, flags| {
            for (&place, &flag) in places.iter().zip(flags) {
                let (row, column) =
                    if cells.1 { (place as usize, line) } else { (line, place as usize) };
                if codes[row] != NOISE {
                    let weight = self.labels.weight(row) * f64::from(flag);
                    self.sums[codes[row] as usize * self.width + column] += weight;
                }
            }
        });
        *self.may_have_gaps |= scanned?;
        Ok(())
    }
}
