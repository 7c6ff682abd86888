//! Distances that the caller has computed.

use super::Matrix;
use super::points::largest_magnitude;
use crate::memory::collected;
use crate::runtime::blocks;
use crate::{Error, Result, Runtime};

/// How far below zero a distance may round: a hundred `f32` roundings of 1 or of the row's largest,
/// since distances such as one minus a cosine come from a subtraction.
const ROUNDING: f64 = 1e-5;
/// In a row of tiny distances, a negative one of their own size is no rounding.
const MOST_OF_LARGEST: f64 = 1e-3;

/// One row of the matrix, with what has rounded below zero put at zero.
pub fn checked_distances(cells: &[f64], row: usize) -> Result<Vec<f64>> {
    let largest = cells.iter().fold(0.0f64, |largest, &cell| largest.max(cell));
    let least = -(ROUNDING * largest.max(1.0)).min(MOST_OF_LARGEST * largest);
    if let Some(column) = cells.iter().position(|&cell| cell < least || !cell.is_finite()) {
        let value =
            if cells[column].is_infinite() { "infinity".into() } else { cells[column].to_string() };
        return Err(Error::Invalid(format!(
            "the distance from row {row} to row {column} is {value}; distances must be finite and not negative"
        )));
    }
    if !cells.iter().sum::<f64>().is_finite() {
        return Err(Error::Invalid(
            "the distances are too large to add up; divide them by a large number".into(),
        ));
    }
    collected(cells.iter().map(|&cell| if cell > 0.0 { cell } else { 0.0 }))
}

/// Checks every row, and that the distance from one row to another is that of the way back.
pub fn check_symmetric(matrix: &Matrix, rt: &Runtime) -> Result<()> {
    const SIDE: usize = 64;
    let len = matrix.rows();
    let rt = rt.for_work(len * len * 2);
    rt.fold(blocks(len, SIDE), <[Vec<f64>; 2]>::default, |[ours, theirs], rows| {
        let cells = matrix.read_rows(rows.clone(), ours);
        let largest = largest_magnitude(cells);
        if !largest.is_finite() || cells.iter().fold(0, |signs, cell| signs | cell.to_bits()) >> 63 == 1 {
            for (cells, row) in cells.chunks_exact(len).zip(rows.clone()) {
                checked_distances(cells, row)?;
            }
        }
        for others in blocks(rows.end, SIDE) {
            let mirrored = matrix.section(others.clone(), rows.clone());
            let back = mirrored.read_rows(0..others.len(), theirs);
            for (back, other) in back.chunks_exact(rows.len()).zip(others) {
                let differs = |&at: &usize| (back[at] - cells[at * len + other]).abs() > MOST_OF_LARGEST * largest;
                if let Some(at) = (0..rows.len()).find(differs) {
                    return Err(Error::Invalid(format!(
                        "the distance from row {} to row {other} is {}, but {} the other way; this index needs a symmetric matrix, such as (X + X.T) / 2",
                        rows.start + at, cells[at * len + other], back[at]
                    )));
                }
            }
        }
        Ok(())
    }).map(drop)
}
