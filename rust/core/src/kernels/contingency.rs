//! The contingency table of two labelings: how many rows each two of their clusters share.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::input::partition::{extremes, tally};
use crate::input::{Cell, Partition};
use crate::memory::{filled, grow, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Rows whose cells are numbered together, in the first cache.
const RUN: usize = 1 << 10;
const TASK_ROWS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Overlap {
    pub left: u32,
    pub right: u32,
    pub rows: u64,
}

/// Only the cells that are not 0, grouped by their left cluster. Clusters may be empty.
pub struct Contingency {
    pub cells: Vec<Overlap>,
    pub left_sizes: Vec<u64>,
    pub right_sizes: Vec<u64>,
}

/// Whole-number labels of any type, read where they lie.
pub trait Numbers: Sync {
    fn rows(&self) -> usize;
    fn bounds(&self, rows: Range<usize>, rt: &Runtime) -> (i64, i64);
    /// Appends a digit to each cell's number: the row's label less `low`, in base `span`.
    fn append(&self, rows: Range<usize>, low: i64, span: u32, cells: &mut [u32], rt: &Runtime);
}

impl<T: Cell> Numbers for &[T] {
    fn rows(&self) -> usize {
        self.len()
    }

    fn bounds(&self, rows: Range<usize>, rt: &Runtime) -> (i64, i64) {
        dispatch!(rt.level(), _ => extremes(&self[rows]))
    }

    fn append(&self, rows: Range<usize>, low: i64, span: u32, cells: &mut [u32], rt: &Runtime) {
        dispatch!(rt.level(), _ => for (cell, label) in cells.iter_mut().zip(&self[rows]) {
            *cell = cell.wrapping_mul(span).wrapping_add(label.to_i64().wrapping_sub(low) as u32);
        });
    }
}

impl Contingency {
    pub fn new(cells: Vec<Overlap>, [height, width]: [usize; 2]) -> Result<Self> {
        let (mut left_sizes, mut right_sizes) = (zeroed(height)?, zeroed(width)?);
        for cell in &cells {
            left_sizes[cell.left as usize] += cell.rows;
            right_sizes[cell.right as usize] += cell.rows;
        }
        Ok(Self { cells, left_sizes, right_sizes })
    }

    pub fn rows(&self) -> u64 {
        self.left_sizes.iter().sum()
    }

    /// Of the rows that neither partition calls noise.
    pub fn of(left: &Partition, right: &Partition, rt: &Runtime) -> Result<Self> {
        let (len, [height, width]) = (left.codes().len(), [left.clusters(), right.clusters()]);
        // Noise has a last row and a last column of its own.
        if !is_mostly_full([height + 1, width + 1], len) {
            return Self::new(sparse_cells(left, right)?, [height, width]);
        }
        let mut cells = dense_cells([height + 1, width + 1], len, rt, |rows, cells| {
            let codes = [left, right].map(|side| &side.codes()[rows.clone()]);
            dispatch!(rt.level(), _ => number_cells(codes, [height as u32, width as u32], cells));
        })?;
        cells.retain(|cell| (cell.left as usize) < height && (cell.right as usize) < width);
        Self::new(cells, [height, width])
    }

    /// Without renumbering the labels first, if they span few numbers.
    pub fn of_numbers(labels: [&dyn Numbers; 2], rt: &Runtime) -> Result<Option<Self>> {
        let len = labels[0].rows();
        let parts = rt.for_work(len).map(blocks(len, TASK_ROWS), |rows| {
            Ok(labels.map(|labels| labels.bounds(rows.clone(), rt)))
        })?;
        let lows = [0, 1].map(|side| parts.iter().map(|part| part[side].0).min().unwrap_or(0));
        let highs = [0, 1].map(|side| parts.iter().map(|part| part[side].1).max().unwrap_or(0));
        let shape = [0, 1].map(|side| highs[side].abs_diff(lows[side]).saturating_add(1) as usize);
        if len >= u32::MAX as usize || !is_mostly_full(shape, len) {
            return Ok(None);
        }
        let cells = dense_cells(shape, len, rt, |rows, cells| {
            labels[0].append(rows.clone(), lows[0], 0, cells, rt);
            labels[1].append(rows, lows[1], shape[1] as u32, cells, rt);
        })?;
        Self::new(cells, shape).map(Some)
    }
}

/// The shape comes by value: read through a closure's reference, it keeps the loop scalar.
#[inline(always)]
fn number_cells([left, right]: [&[u32]; 2], [height, width]: [u32; 2], cells: &mut [u32]) {
    for (cell, (&left, &right)) in cells.iter_mut().zip(left.iter().zip(right)) {
        *cell = left.min(height) * (width + 1) + right.min(width);
    }
}

fn is_mostly_full([height, width]: [usize; 2], rows: usize) -> bool {
    height.saturating_mul(width) <= (rows / 4).max(256)
}

/// `number(rows, cells)` writes each row's place in the row-major table.
fn dense_cells(
    [height, width]: [usize; 2],
    len: usize,
    rt: &Runtime,
    number: impl Fn(Range<usize>, &mut [u32]) + Sync,
) -> Result<Vec<Overlap>> {
    let tables = rt.for_work(len).fold(blocks(len, TASK_ROWS), Vec::new, |tallies, task| {
        if tallies.is_empty() {
            *tallies = filled(height * width, [0; 4])?;
        }
        let mut cells = [0; RUN];
        for first in task.clone().step_by(RUN) {
            let rows = first..task.end.min(first + RUN);
            let cells = &mut cells[..rows.len()];
            number(rows, cells);
            tally(cells, tallies);
        }
        Ok(())
    })?;
    let mut cells = Vec::new();
    for place in 0..height * width {
        let tallies = tables.iter().filter_map(|tallies| tallies.get(place)).flatten();
        let rows = tallies.map(|&tally| u64::from(tally)).sum();
        if rows > 0 {
            grow(&mut cells, 1)?;
            cells.push(Overlap {
                left: (place / width) as u32,
                right: (place % width) as u32,
                rows,
            });
        }
    }
    Ok(cells)
}

/// The table would be mostly empty, so it is made and cleared one row at a time.
fn sparse_cells(left: &Partition, right: &Partition) -> Result<Vec<Overlap>> {
    let (members, width) = (left.members()?, right.clusters());
    let (mut tally, mut cells) = (zeroed::<u32>(width + 1)?, Vec::new());
    for cluster in 0..left.clusters() {
        let own = members.of(cluster);
        let others = own.iter().map(|&row| (right.codes()[row as usize] as usize).min(width));
        others.clone().for_each(|other| tally[other] += 1);
        grow(&mut cells, own.len().min(width))?;
        for other in others {
            let rows = u64::from(std::mem::take(&mut tally[other]));
            if rows > 0 && other < width {
                cells.push(Overlap { left: cluster as u32, right: other as u32, rows });
            }
        }
    }
    Ok(cells)
}
