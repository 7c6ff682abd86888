//! Small tables for tests, and the plain forms that several kernels are compared with.

use fastrand::Rng;
use ndarray::{Array2, ArrayView1, Axis};

use crate::input::sparse::Indices;
use crate::input::stream::{Storage, Stream, Units};
use crate::input::{Csr, Matrix, NOISE, Partition, Points};

pub type Row<'a> = ArrayView1<'a, f64>;
pub type Distance = fn(Row, Row) -> f64;

pub const DISTANCES: [(&str, Distance); 3] = [
    ("euclidean", |a, b| squared(a, b).sqrt()),
    ("manhattan", |a, b| gaps(a, b).sum()),
    ("chebyshev", |a, b| gaps(a, b).fold(0.0, f64::max)),
];

pub fn gaps<'a>(a: Row<'a>, b: Row<'a>) -> impl Iterator<Item = f64> {
    a.into_iter().zip(b).map(|(a, b)| (a - b).abs())
}

pub fn squared(a: Row, b: Row) -> f64 {
    gaps(a.view(), b.view()).map(|gap| gap * gap).sum()
}

/// Labelled rows. Row `r` is in cluster `r % clusters`.
pub struct Sample {
    pub x: Array2<f64>,
    pub labels: Partition,
}

impl Sample {
    /// Overlapping clusters. Every cell is exact in `f32`.
    pub fn blobs(rows: usize, columns: usize, clusters: usize) -> Self {
        let mut rng = Rng::with_seed(0);
        let centres = Array2::from_shape_simple_fn((clusters, columns), || rng.f32());
        Self::new(rows, columns, clusters, |(row, column)| {
            (centres[[row % clusters, column]] + rng.f32()).into()
        })
    }

    /// Whole numbers below `levels`, so that many distances tie.
    pub fn grid(rows: usize, columns: usize, clusters: usize, levels: u32) -> Self {
        let mut rng = Rng::with_seed(0);
        Self::new(rows, columns, clusters, |_| rng.u32(..levels).into())
    }

    fn new(
        rows: usize,
        columns: usize,
        clusters: usize,
        cell: impl FnMut((usize, usize)) -> f64,
    ) -> Self {
        let codes = (0..rows).map(|row| (row % clusters) as u32).collect();
        let x = Array2::from_shape_fn((rows, columns), cell);
        Self { x, labels: Partition::from_codes(codes, clusters) }
    }

    /// Every seventh row becomes noise.
    pub fn with_noise(self) -> Self {
        let mut codes = self.labels.codes().to_vec();
        codes.iter_mut().step_by(7).for_each(|code| *code = NOISE);
        Self { labels: Partition::from_codes(codes, self.labels.clusters()), ..self }
    }

    pub fn matrix(&self) -> Matrix<'_> {
        Matrix::F64(self.x.view())
    }

    pub fn stream(&self) -> Stream<'_> {
        Stream { storage: Storage::Dense(self.matrix()), units: Units::Raw }
    }

    pub fn points(&self) -> Points {
        Points::new(self.x.iter().copied().collect(), self.x.ncols())
    }

    /// The rows of each cluster.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let codes = self.labels.codes();
        let of = |cluster| (0..codes.len()).filter(|&row| codes[row] as usize == cluster).collect();
        (0..self.labels.clusters()).map(of).collect()
    }

    /// The cells of each cluster.
    pub fn clusters(&self) -> Vec<Array2<f64>> {
        self.members().iter().map(|rows| self.x.select(Axis(0), rows)).collect()
    }

    pub fn distances(&self, distance: Distance) -> Array2<f64> {
        let rows = self.x.nrows();
        Array2::from_shape_fn((rows, rows), |(a, b)| distance(self.x.row(a), self.x.row(b)))
    }
}

/// The arrays of a sparse matrix.
pub struct Sparse {
    starts: Vec<i64>,
    indices: Vec<i32>,
    values: Array2<f64>,
    columns: usize,
}

impl Sparse {
    pub fn of(x: &Array2<f64>) -> Self {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in x.rows() {
            for (&value, column) in row.iter().zip(0..).filter(|(value, _)| **value != 0.0) {
                indices.push(column);
                values.push([value]);
            }
            starts.push(indices.len() as i64);
        }
        Self { starts, indices, values: values.into(), columns: x.ncols() }
    }

    pub fn csr(&self) -> Csr<'_> {
        let indices = Indices::Narrow(&self.indices);
        let values = Matrix::F64(self.values.view());
        Csr::new(&self.starts, indices, values, self.columns).unwrap()
    }

    pub fn stream(&self) -> Stream<'_> {
        Stream { storage: Storage::Sparse(self.csr()), units: Units::Raw }
    }
}

pub fn by_column<T: Clone>(x: &Array2<T>) -> Array2<T> {
    x.t().as_standard_layout().into_owned().reversed_axes()
}

/// The `k` rows nearest to `row` by its `distances`, the lowest first among equals.
pub fn nearest(distances: Row, row: usize, k: usize) -> Vec<u32> {
    let mut others: Vec<_> = (0..distances.len()).filter(|&other| other != row).collect();
    others.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    others[..k].iter().map(|&other| other as u32).collect()
}

pub fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

pub fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// `tolerance` is relative above 1 and absolute below.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (place, (&a, &b)) in found.iter().zip(expected).enumerate() {
        let is_close = a == b || (a - b).abs() <= tolerance * a.abs().min(b.abs()).max(1.0);
        assert!(is_close || (a.is_nan() && b.is_nan()), "{a} is not {b}, at {place}");
    }
}
