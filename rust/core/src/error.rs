//! Everything that can go wrong, worded for the person who passed the data.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("interrupted")]
    Interrupted,
    #[error("this needs another {} MB of memory, which is not available; use fewer rows", bytes.div_ceil(1_000_000))]
    OutOfMemory { bytes: usize },
    #[error(
        "X has {} at row {row}, column {column}; fill or drop such values first",
        if value.is_nan() { "NaN (a missing value)" } else { "infinity" }
    )]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error("column {column} holds {value}, which is neither 0 nor 1")]
    NotBinary { column: usize, value: f64 },
    /// Any other bad input. The text names the cause and the place, and says what to do.
    #[error("{0}")]
    Invalid(String),
}
