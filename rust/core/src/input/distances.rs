//! Distances that the caller has computed.

use crate::memory::collected;
use crate::{Error, Result};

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
