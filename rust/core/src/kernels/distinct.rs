//! The distinct rows in lexicographic order, which is the order that breaks every tie.

use std::cmp::Ordering;

use super::search::Tree;
use crate::input::Points;
use crate::memory::{collected, reserved, zeroed};
use crate::{Result, Runtime};

/// Shorter runs are sorted by comparing rows, longer ones by integer keys.
const LONG_RUN: usize = 24;
/// The most keys that one task sorts, so that it stays short.
const PIECE: usize = 1 << 20;

/// Which of two equally near rows comes first.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    /// The lexicographically smaller, so that the order of the rows does not matter.
    ByValue,
    /// The earlier, so that the order and signs of the columns do not matter.
    ByRow,
}

pub struct Distinct {
    /// All rows, sorted. Copies are adjacent and keep their order.
    pub rows: Vec<u32>,
    /// The copies of distinct row `i` are `rows[starts[i]..starts[i + 1]]`.
    pub starts: Vec<u32>,
}

impl Distinct {
    pub fn of(points: &Points, rt: &Runtime) -> Result<Self> {
        let rt = rt.for_work(points.len() * 20);
        let sorter = Sorter { points, row_bits: usize::BITS - points.len().leading_zeros() };
        let mut keys = reserved(points.len())?;
        keys.extend(0..points.len() as u64);
        let mut is_first = zeroed(points.len())?;
        let column = sorter.write_keys(&mut keys, 0);
        sort(&mut keys, &rt)?;

        let mut tasks = Vec::new();
        let (mut rest, mut rest_flags) = (&mut keys[..], &mut is_first[..]);
        while !rest.is_empty() {
            let last = rest[rest.len().min(1 << 14) - 1];
            let len = rest.partition_point(|&key| key <= last || sorter.tied(key, last));
            tasks.extend(rest.split_off_mut(..len).zip(rest_flags.split_off_mut(..len)));
        }
        rt.for_each(tasks.into_iter(), |(keys, flags)| {
            sorter.settle_ties(keys, flags, column, &rt)
        })?;

        let mut rows = reserved(keys.len())?;
        rows.extend(keys.iter().map(|&key| sorter.row(key) as u32));
        let mut starts = reserved(keys.len() + 1)?;
        starts.extend((0..).zip(is_first).filter(|&(_, first)| first).map(|(place, _)| place));
        starts.push(rows.len() as u32);
        Ok(Self { rows, starts })
    }

    /// The distinct rows of `points`, and a tree over them whose ids are their numbers.
    pub fn with_tree(points: Points, rt: &Runtime) -> Result<(Self, Tree)> {
        Self::of(&points, rt)?.and_tree(points, rt)
    }

    /// The same sets of copies, numbered in the order of their first rows.
    pub fn in_row_order(self) -> Result<Self> {
        let mut order = collected(0..self.count() as u32)?;
        order.sort_unstable_by_key(|&set| self.copies(set as usize)[0]);
        let (mut rows, mut starts) = (reserved(self.rows.len())?, reserved(self.starts.len())?);
        starts.push(0);
        for set in order {
            rows.extend_from_slice(self.copies(set as usize));
            starts.push(rows.len() as u32);
        }
        Ok(Self { rows, starts })
    }

    /// [`Self::with_tree`] for the distinct rows of `points` that are known already.
    pub fn and_tree(self, points: Points, rt: &Runtime) -> Result<(Self, Tree)> {
        let tree = Tree::of_rows(points, Some(&self.first_rows()), rt)?;
        Ok((self, tree))
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn copies(&self, distinct: usize) -> &[u32] {
        &self.rows[self.starts[distinct] as usize..self.starts[distinct + 1] as usize]
    }

    /// The first copy of each distinct row.
    pub fn first_rows(&self) -> Vec<u32> {
        self.starts[..self.count()].iter().map(|&start| self.rows[start as usize]).collect()
    }
}

/// Sorts keys that hold a row number below the leading bits of one of that row's cells.
struct Sorter<'a> {
    points: &'a Points,
    row_bits: u32,
}

impl Sorter<'_> {
    fn row(&self, key: u64) -> usize {
        (key & ((1 << self.row_bits) - 1)) as usize
    }

    fn tied(&self, a: u64, b: u64) -> bool {
        (a ^ b) >> self.row_bits == 0
    }

    /// Keys the rows by the first column from `column` on in which they differ, and returns it.
    /// If they are all copies, leaves the keys tied and returns the number of columns.
    fn write_keys(&self, keys: &mut [u64], column: usize) -> usize {
        for column in column..self.points.dims() {
            let cell = |key: u64| ordered_bits(self.points.row(self.row(key))[column]);
            let extremes = |(low, high): (u64, u64), bits: u64| (low.min(bits), high.max(bits));
            let (low, high) = keys.iter().map(|&key| cell(key)).fold((u64::MAX, 0), extremes);
            if low < high {
                let shift = (high - low).leading_zeros();
                for key in keys {
                    let leading = (cell(*key) - low) << shift >> self.row_bits << self.row_bits;
                    *key = leading | self.row(*key) as u64;
                }
                return column;
            }
        }
        self.points.dims()
    }

    /// Orders the rows within each run of tied `keys`, and flags the first of each set of copies.
    fn settle_ties(
        &self,
        keys: &mut [u64],
        is_first: &mut [bool],
        column: usize,
        rt: &Runtime,
    ) -> Result<()> {
        let mut pending = vec![(keys, is_first, column)];
        while let Some((keys, mut is_first, column)) = pending.pop() {
            rt.check()?;
            for run in keys.chunk_by_mut(|&a, &b| self.tied(a, b)) {
                let Some(flags) = is_first.split_off_mut(..run.len()) else { break };
                flags[0] = true;
                if run.len() >= LONG_RUN {
                    let column = self.write_keys(run, column);
                    if column < self.points.dims() {
                        run.sort_unstable();
                        pending.push((run, flags, column));
                    }
                } else if run.len() > 1 {
                    let cells = |key: u64| &self.points.row(self.row(key))[column..];
                    run.sort_by(|&a, &b| cells(a).partial_cmp(cells(b)).unwrap_or(Ordering::Equal));
                    for (flag, pair) in flags[1..].iter_mut().zip(run.windows(2)) {
                        *flag = cells(pair[0]) != cells(pair[1]);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Bits that sort as the numbers do.
#[inline(always)]
pub fn ordered_bits(value: f64) -> u64 {
    value.to_bits() ^ ((value.to_bits().cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

/// Halves the keys at their medians until every thread has a piece, then sorts the pieces.
fn sort(keys: &mut [u64], rt: &Runtime) -> Result<()> {
    let mut pieces = vec![keys];
    while pieces[0].len() > 1 && (pieces.len() < rt.threads() || pieces[0].len() > PIECE) {
        let halves = rt.map(pieces.into_iter(), |piece| {
            piece.select_nth_unstable(piece.len() / 2);
            Ok(<[_; 2]>::from(piece.split_at_mut(piece.len() / 2)))
        })?;
        pieces = halves.into_flattened();
    }
    rt.for_each(pieces.into_iter(), |piece| {
        piece.sort_unstable();
        Ok(())
    })
}
