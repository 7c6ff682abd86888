//! Rows as the terms in which every cluster's log-density is linear.
//!
//! The terms are 1, the numbers, their squares, their products in pairs, and an indicator for each
//! level of each category. Both steps of EM are then matrix products.

use std::ops::Range;

use crate::Result;
use crate::kernels::distance::Sixteen;
use crate::memory::{collected, filled};

pub const LANES: usize = 16;

/// How the numbers vary within clusters.
#[derive(Clone, Copy, PartialEq)]
pub enum Covariance {
    /// One matrix for all clusters, whose quadratic terms therefore cancel.
    Shared,
    Diagonal,
    Full,
}

/// Row-major numbers, and row-major category codes of which the negative ones are missing.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub len: usize,
    pub numbers: &'a [f32],
    pub dims: usize,
    pub codes: &'a [i8],
    /// How many levels each category has.
    pub levels: &'a [usize],
    pub covariance: Covariance,
}

impl Rows<'_> {
    pub fn numbers_of(&self, row: usize) -> &[f32] {
        &self.numbers[row * self.dims..][..self.dims]
    }

    /// The two numbers that each quadratic term multiplies.
    pub fn products(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let squared = if self.covariance == Covariance::Shared { 0 } else { self.dims };
        let paired = if self.covariance == Covariance::Full { self.dims } else { 0 };
        (0..squared).map(|i| (i, i)).chain((0..paired).flat_map(|i| (0..i).map(move |j| (i, j))))
    }

    pub fn first_indicator(&self) -> usize {
        1 + self.dims + self.products().count()
    }

    pub fn terms(&self) -> usize {
        self.first_indicator() + self.levels.iter().sum::<usize>()
    }
}

/// Some rows' terms: for each sixteen rows a panel, with an entry for each term.
pub struct Panels {
    cells: Vec<Sixteen<f32>>,
    terms: usize,
    pub rows: Range<usize>,
}

impl Panels {
    pub fn new(table: &Rows, rows: Range<usize>) -> Result<Self> {
        let (terms, first_indicator) = (table.terms(), table.first_indicator());
        let mut cells = filled(rows.len().div_ceil(LANES) * terms, Sixteen([0.0; LANES]))?;
        for (panel, first) in cells.chunks_mut(terms).zip(rows.clone().step_by(LANES)) {
            for (lane, row) in (first..rows.end.min(first + LANES)).enumerate() {
                panel[0].0[lane] = 1.0;
                for (term, &number) in panel[1..].iter_mut().zip(table.numbers_of(row)) {
                    term.0[lane] = number;
                }
                let mut start = first_indicator;
                let codes = &table.codes[row * table.levels.len()..];
                for (&code, &levels) in codes.iter().zip(table.levels) {
                    if (code as usize) < levels {
                        panel[start + code as usize].0[lane] = 1.0;
                    }
                    start += levels;
                }
            }
            for (term, (i, j)) in (1 + table.dims..).zip(table.products()) {
                let (a, b) = (panel[1 + i].0, panel[1 + j].0);
                panel[term].0 = std::array::from_fn(|lane| a[lane] * b[lane]);
            }
        }
        Ok(Self { cells, terms, rows })
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Sixteen<f32>]> {
        self.cells.chunks(self.terms)
    }

    /// For each sixteen terms a panel, with an entry for each row. Rows are padded to whole panels.
    pub fn transposed(&self) -> Result<Vec<Sixteen<f32>>> {
        let padded = self.rows.len().next_multiple_of(LANES);
        collected((0..self.terms.div_ceil(LANES) * padded).map(|place| {
            let (first_term, row) = (place / padded * LANES, place % padded);
            let panel = &self.cells[row / LANES * self.terms..][first_term..self.terms];
            Sixteen(std::array::from_fn(|lane| panel.get(lane).map_or(0.0, |t| t.0[row % LANES])))
        }))
    }
}
