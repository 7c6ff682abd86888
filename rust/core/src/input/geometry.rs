//! The caller's rows under any metric, for the indices that need only their distances.

use super::space::unit_scale;
use super::{Matrix, Metric, Scale, Space};
use crate::{Result, Runtime};

#[derive(Clone, Copy)]
pub enum Geometry<'a> {
    /// Euclidean distance, which a tree can search.
    Euclidean(Space<'a>),
    /// Great-circle distance between rows of length 1, which grows with the Euclidean.
    Arcs(Space<'a>),
    /// Another metric of the distance kernel.
    Measured(Matrix<'a>, Metric, Scale),
    /// Numbers from 0 to 1 and whole-number codes, with NaN for missing cells.
    Gower(Matrix<'a>),
    /// A symmetric matrix of distances.
    Given(Matrix<'a>, Scale),
}

impl<'a> Geometry<'a> {
    /// The geometry with this name in the Python layer, which has put X in the form that it takes.
    pub fn new(matrix: Matrix<'a>, name: &str, rt: &Runtime) -> Result<Self> {
        Ok(match name {
            "euclidean" | "cosine" => Self::Euclidean(Space::new(matrix, name == "cosine", rt)?),
            "haversine" => Self::Arcs(Space::new(matrix, true, rt)?),
            "gower" => Self::Gower(matrix),
            "precomputed" => Self::Given(matrix, Scale::of(&matrix, rt)?),
            _ => Self::Measured(matrix, Metric::named(name)?, Scale::of(&matrix, rt)?),
        })
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Euclidean(space) | Self::Arcs(space) => space.rows(),
            Self::Measured(matrix, ..) | Self::Gower(matrix) | Self::Given(matrix, _) => {
                matrix.rows()
            }
        }
    }

    /// The points whose Euclidean distances have the order of ours, if there are such.
    pub fn space(&self) -> Option<&Space<'a>> {
        if let Self::Euclidean(space) | Self::Arcs(space) = self { Some(space) } else { None }
    }

    /// Our distance for a Euclidean one in [`Self::space`].
    pub fn length(&self, chord: f64) -> f64 {
        if matches!(self, Self::Arcs(_)) { arc(chord) } else { chord }
    }
}

/// The arc over a chord of the unit sphere, both in [`unit_scale`].
#[inline(always)]
pub fn arc(chord: f64) -> f64 {
    let diameter = unit_scale().apply(2.0);
    diameter * (chord / diameter).min(1.0).asin()
}
