//! A table and its labels from a fuzzer's bytes, as the Python layer could pass them on.

use arbitrary::Unstructured;
use fastcvi_core::input::stream::{Storage, Stream, Units};
use fastcvi_core::input::{Geometry, Matrix, NOISE, Partition, Space};
use fastcvi_core::{Result, Runtime};
use fastrand::Rng;
use ndarray::{Array2, ShapeBuilder};

/// Each lies just past a width at which some kernel changes its method.
const WIDTHS: [usize; 12] = [1, 2, 3, 4, 8, 9, 17, 21, 41, 49, 65, 129];
const MAX_CELLS: usize = 1 << 14;
const EXTREMES: [f64; 14] = [
    0.0,
    1.0,
    -1.0,
    2.0,
    -0.0,
    0.3,
    0.1 + 0.2,
    1e8,
    1e-30,
    1e-200,
    5e-324,
    1e200,
    f64::MAX,
    f64::MIN,
];

#[derive(Debug)]
enum Cells {
    F64(Array2<f64>),
    F32(Array2<f32>),
    U8(Array2<u8>),
}

#[derive(Debug)]
pub struct Case {
    metric: &'static str,
    /// For whichever option an entry point has.
    pub switch: bool,
    /// From 1, and below the number of rows that are not noise.
    pub count: usize,
    pub seed: u64,
    /// Two clusters or more, none of them empty.
    codes: Vec<u32>,
    cells: Cells,
}

impl Case {
    /// Cells are picked from a few values, so that ties and copies are common, and may be jittered.
    /// The bytes make the first picks and a generator the rest, so a short input can be a large table.
    pub fn new(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let columns = *bytes.choose(&WIDTHS)?;
        let most_rows = *bytes.choose(&[8, 8, 20, 20, 40, 80, 150, 400])?;
        let rows = bytes.int_in_range(2..=most_rows.min(MAX_CELLS / columns))?;
        let clusters = bytes.int_in_range(2..=rows.min(70) as u32)?;
        let metrics = ["euclidean", "euclidean", "cosine", "manhattan", "chebyshev"];
        let metric = *bytes.choose(&metrics)?;
        let [switch, has_noise, by_column, follows_labels] = bytes.arbitrary()?;
        let [kind, count, seed]: [u8; 3] = bytes.arbitrary()?;
        let jitter = *bytes.choose(&[0.0, 0.0, 1.0, 0.05, 1e-7, 1e-15, 1e-170])?;
        let mut values = Vec::new();
        for _ in 0..bytes.int_in_range(1..=6)? {
            let listed = EXTREMES.get(bytes.int_in_range(0..=EXTREMES.len())?);
            values.push(listed.copied().map_or_else(|| bytes.arbitrary(), Ok)?);
        }

        let mut rng = Rng::with_seed(seed.into());
        let mut pick = |rng: &mut Rng| bytes.bytes(1).map_or_else(|_| rng.u8(..), |byte| byte[0]);
        let mut codes: Vec<u32> = (0..clusters).collect();
        codes.resize_with(rows, || {
            let code = u32::from(pick(&mut rng)) % (clusters + u32::from(has_noise));
            if code == clusters { NOISE } else { code }
        });
        let cells = Array2::from_shape_fn((rows, columns).set_f(by_column), |(row, column)| {
            let of_cluster = codes[row] as usize >> (column % 3);
            let place = if follows_labels { of_cluster } else { pick(&mut rng).into() };
            values[place % values.len()] + jitter * rng.f64()
        });
        let cells = match kind % 4 {
            0 => Cells::F32(cells.mapv(|cell| cell as f32)),
            1 => Cells::U8(cells.mapv(|cell| cell as u8)),
            _ => Cells::F64(cells),
        };
        let clustered = codes.iter().filter(|&&code| code != NOISE).count();
        let count = 1 + usize::from(count) % (clustered - 1);
        Ok(Self { metric, switch, count, seed: seed.into(), codes, cells })
    }

    pub fn matrix(&self) -> Matrix<'_> {
        match &self.cells {
            Cells::F64(cells) => Matrix::F64(cells.view()),
            Cells::F32(cells) => Matrix::F32(cells.view()),
            Cells::U8(cells) => Matrix::U8(cells.view()),
        }
    }

    pub fn stream(&self, units: Units) -> Stream<'_> {
        Stream { storage: Storage::Dense(self.matrix()), units }
    }

    pub fn is_cosine(&self) -> bool {
        self.metric == "cosine"
    }

    pub fn space(&self, rt: &Runtime) -> Result<Space<'_>> {
        Space::new(self.matrix(), self.is_cosine(), rt)
    }

    pub fn geometry(&self, rt: &Runtime) -> Result<Geometry<'_>> {
        Geometry::new(self.matrix(), self.metric, rt)
    }

    pub fn labels(&self) -> Partition {
        let last = self.codes.iter().filter(|&&code| code != NOISE).max();
        Partition::from_codes(self.codes.clone(), last.map_or(0, |&last| last as usize + 1))
    }

    /// The values of the rows that are not noise.
    pub fn without_noise(&self, by_row: Vec<f64>) -> Vec<f64> {
        let pairs = by_row.into_iter().zip(&self.codes);
        pairs.filter(|(_, code)| **code != NOISE).map(|(value, _)| value).collect()
    }
}
