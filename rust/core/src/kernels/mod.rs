//! The hot loops that all indices share.

pub mod distance;
