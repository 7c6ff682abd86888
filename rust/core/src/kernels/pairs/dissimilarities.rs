//! The distances among some rows of any [`Geometry`], by the tile or by the pair.

use std::ops::Range;

use fearless_simd::dispatch;

use super::arcs::to_arcs;
use super::{Distances, LANES, Metric, PointSet, Scratch, gower};
use crate::input::geometry::arc;
use crate::input::points::largest_magnitude;
use crate::input::{Cell, Geometry, Matrix, Points, Scale, bit_rows};
use crate::kernels::distance::squared_distance;
use crate::kernels::rowwise::manhattan_length;
use crate::memory::zeroed;
use crate::{Error, Result, Runtime, with_view};

/// A *point* is a place in `rows`. Distances are scaled as coordinates are.
pub struct Dissimilarities<'a> {
    rows: &'a [u32],
    source: Source<'a>,
}

enum Source<'a> {
    Kernel { distances: Distances, as_arcs: bool },
    Gower(Points),
    Given(Matrix<'a>, Scale),
}

/// Space that a thread reuses from tile to tile.
#[derive(Default)]
pub struct Table {
    scratch: Scratch,
    cells: Vec<f64>,
}

impl<'a> Dissimilarities<'a> {
    pub fn new(geometry: &'a Geometry, rows: &'a [u32], rt: &Runtime) -> Result<Self> {
        let kernel = |points, metric| {
            let as_arcs = matches!(geometry, Geometry::Arcs(_));
            Distances::new(points, metric, rt)
                .map(|distances| Source::Kernel { distances, as_arcs })
        };
        let source = match geometry {
            Geometry::Euclidean(space) | Geometry::Arcs(space) => {
                kernel(space.points(rows, rt)?, Metric::Euclidean)?
            }
            Geometry::Measured(x, metric, _) if metric.reads_bits() => {
                kernel(bit_rows(x, rows, rt)?, *metric)?
            }
            Geometry::Measured(x, metric, scale) => {
                kernel(Points::gather(x, rows, *scale, rt)?, *metric)?
            }
            Geometry::Gower(x) => Source::Gower(Points::gather(x, rows, Scale::NONE, rt)?),
            Geometry::Given(x, scale) => Source::Given(x.reborrowed(), *scale),
        };
        Ok(Self { rows, source })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The coordinates, unless the distances are in a matrix.
    pub fn points(&self) -> Option<&Points> {
        match &self.source {
            Source::Kernel {
                distances: Distances { points: PointSet::Dense(points), .. }, ..
            }
            | Source::Gower(points) => Some(points),
            _ => None,
        }
    }

    /// Points on a side of a tile, which stays in the second cache.
    pub fn block(&self) -> usize {
        (self.len() / 16).next_multiple_of(LANES).clamp(4 * LANES, 192)
    }

    /// Roughly the time that all pairs take on one core, with a little work on each.
    pub fn nanoseconds(&self) -> usize {
        self.len().saturating_pow(2).saturating_mul(self.points().map_or(0, Points::dims) + 40) / 50
    }

    /// `rows` by `others`, row-major.
    pub fn tile<'t>(
        &self,
        [rows, others]: [Range<usize>; 2],
        table: &'t mut Table,
        rt: &Runtime,
    ) -> Result<&'t [f64]> {
        rt.check()?;
        let (width, size) = (others.len(), rows.len() * others.len());
        if table.cells.len() < size {
            table.cells = zeroed(size)?;
        }
        let out = &mut table.cells[..size];
        match &self.source {
            Source::Kernel { distances, as_arcs } => {
                let first = others.start;
                distances.for_each_strip(
                    [rows, others],
                    &mut table.scratch,
                    rt,
                    &mut |lanes, strip| {
                        for (out, row) in out.chunks_exact_mut(width).zip(strip) {
                            let (out, row) =
                                (&mut out[lanes.start - first..], row.0.as_flattened());
                            // A whole strip has a constant length, and is moved without a call.
                            if lanes.len() == LANES {
                                out[..LANES].copy_from_slice(row);
                            } else {
                                out.copy_from_slice(&row[..lanes.len()]);
                            }
                        }
                    },
                )?;
                if *as_arcs {
                    dispatch!(rt.level(), simd => to_arcs(simd, out));
                }
            }
            Source::Gower(points) => {
                gower::measure(points, [rows.clone(), others.clone()], out, rt)?;
                if largest_magnitude(out).is_nan() {
                    let at = out.iter().position(|distance| distance.is_nan()).unwrap_or(0);
                    return Err(
                        self.nothing_shared(rows.start + at / width, others.start + at % width)
                    );
                }
            }
            Source::Given(matrix, scale) => with_view!(matrix, view => {
                for (out, &row) in out.chunks_exact_mut(width).zip(&self.rows[rows]) {
                    let cells = view.row(row as usize);
                    for (out, &other) in out.iter_mut().zip(&self.rows[others.clone()]) {
                        *out = given(cells[other as usize].to_f64(), *scale, row == other);
                    }
                }
            }),
        }
        Ok(out)
    }

    /// Writes the distance from `point` to each of `others`. A tile may differ in the last bits.
    pub fn write_from(&self, point: u32, others: &[u32], out: &mut [f64]) -> Result<()> {
        let pairs = out.iter_mut().zip(others);
        match (&self.source, self.points()) {
            (Source::Given(matrix, scale), _) => with_view!(matrix, view => {
                let cells = view.row(self.rows[point as usize] as usize);
                for (out, &other) in pairs {
                    *out = given(cells[self.rows[other as usize] as usize].to_f64(), *scale, point == other);
                }
            }),
            (source, Some(points)) => {
                let own = points.row(point as usize);
                for (out, &other) in pairs {
                    *out = source.between(own, points.row(other as usize))?;
                    if out.is_nan() {
                        return Err(self.nothing_shared(point as usize, other as usize));
                    }
                }
            }
            (
                Source::Kernel {
                    distances: Distances { points: PointSet::Matrix(matrix), .. },
                    ..
                },
                _,
            ) => {
                pairs.for_each(|(out, &other)| *out = matrix.row(point as usize)[other as usize]);
            }
            _ => {}
        }
        Ok(())
    }

    fn nothing_shared(&self, one: usize, other: usize) -> Error {
        let (one, other) = (self.rows[one], self.rows[other]);
        Error::Invalid(if one == other {
            format!("row {one} has only missing cells, so it has no Gower distance; drop it")
        } else {
            format!(
                "rows {one} and {other} share no column that both have a value in, so they have no Gower distance; drop one, or fill some cells"
            )
        })
    }
}

impl Source<'_> {
    #[inline(always)]
    fn between(&self, a: &[f64], b: &[f64]) -> Result<f64> {
        let Self::Kernel { distances, as_arcs } = self else { return Ok(gower::between(a, b)) };
        Ok(match distances.metric {
            Metric::Euclidean if *as_arcs => arc(squared_distance(a, b).sqrt()),
            Metric::Euclidean => squared_distance(a, b).sqrt(),
            Metric::Manhattan => manhattan_length(a, b),
            Metric::Chebyshev => widest_gap(a, b),
            _ => return Err(Error::Invalid("this index does not take that metric".into())),
        })
    }
}

/// Chebyshev distance. Separate maxima do not wait for each other.
#[inline(always)]
fn widest_gap(a: &[f64], b: &[f64]) -> f64 {
    let mut widest = [0.0; 4];
    let mut widen = |a: &[f64], b: &[f64]| {
        for ((widest, a), b) in widest.iter_mut().zip(a).zip(b) {
            *widest = if *widest > (a - b).abs() { *widest } else { (a - b).abs() };
        }
    };
    let (a, b) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    a.0.iter().zip(b.0).for_each(|(a, b)| widen(a, b));
    widen(a.1, b.1);
    widest.into_iter().fold(0.0, f64::max)
}

/// What has rounded away from zero is put back there.
#[inline(always)]
fn given(distance: f64, scale: Scale, is_diagonal: bool) -> f64 {
    if distance > 0.0 && !is_diagonal { scale.apply(distance) } else { 0.0 }
}
