use ndarray::{Array2, ShapeBuilder};

use super::{count, count_weighted};
use crate::Error;
use crate::input::Matrix;
use crate::input::features::{Coding, Features};
use crate::runtime::testing::at_every_level;
use crate::testing::{Sample, Sparse, by_column};

/// Clusters by columns by `values`: the weight of the rows that hold each.
fn plain(sample: &Sample, values: &[f64], weight: impl Fn(usize) -> u32) -> Vec<u32> {
    let mut counts = Vec::new();
    for rows in sample.members() {
        for (column, value) in
            sample.x.columns().into_iter().flat_map(|c| values.iter().map(move |v| (c, v)))
        {
            let holders = rows.iter().filter(|&&row| column[row].total_cmp(value).is_eq());
            counts.push(holders.map(|&row| weight(row)).sum());
        }
    }
    counts
}

fn dense(rows: usize, cells: Matrix, coding: Option<Coding>) -> Features {
    Features::dense(rows, [(cells, coding)].into_iter())
}

#[test]
fn ones_are_counted_in_every_type_and_layout() {
    for (rows, columns, clusters) in [(1100, 3, 2), (700, 70, 3), (600, 9, 40)] {
        let sample = Sample::grid(rows, columns, clusters, 2).with_noise();
        let (bytes, singles) =
            (sample.x.mapv(|cell| cell as u8), sample.x.mapv(|cell| cell as f32));
        let (bytes_by_column, wide_by_column) = (by_column(&bytes), by_column(&sample.x));
        let mut packed = Array2::zeros((rows.div_ceil(8), columns).f());
        bytes.indexed_iter().for_each(|((row, at), bit)| packed[[row / 8, at]] |= bit << (row % 8));
        let matrices = [
            Matrix::F64(sample.x.view()),
            Matrix::F64(wide_by_column.view()),
            Matrix::F32(singles.view()),
            Matrix::U8(bytes.view()),
            Matrix::U8(bytes_by_column.view()),
            Matrix::U8(packed.view()),
        ];
        let sparse = Sparse::of(&sample.x);
        let tables = matrices.map(|cells| dense(rows, cells, None));
        let weight = |row| 1 + row as u32 % 4;
        let weights: Vec<_> = (0..rows).map(|row| f64::from(weight(row))).collect();
        let weighted = sample.labels.weighted(&weights).unwrap().0;
        let (ones, sums) = (plain(&sample, &[1.0], |_| 1), plain(&sample, &[1.0], weight));
        at_every_level(|rt| {
            for features in &tables {
                assert_eq!(count(features, &sample.labels, rt)?.present, ones);
                let found = count_weighted(features, &weighted, rt)?.present;
                assert!(found.into_iter().eq(sums.iter().map(|&sum| f64::from(sum))));
            }
            let features = Features::sparse(sparse.csr(), false);
            assert_eq!(count(&features, &sample.labels, rt)?.present, ones);
            Ok(())
        });
    }
}

#[test]
fn codes_and_missing_cells_are_counted() {
    for (levels, coding) in [(2, None), (3, Some(Coding { low: 0, width: 3 }))] {
        let mut sample = Sample::grid(600, 5, 3, levels).with_noise();
        sample.x.iter_mut().step_by(13).for_each(|cell| *cell = f64::NAN);
        let values = if coding.is_some() { &[0.0, 1.0, 2.0][..] } else { &[1.0] };
        at_every_level(|rt| {
            for x in [&sample.x, &by_column(&sample.x)] {
                let found = count(&dense(600, Matrix::F64(x.view()), coding), &sample.labels, rt)?;
                assert_eq!(found.present, plain(&sample, values, |_| 1));
                assert_eq!(found.missing, Some(plain(&sample, &[f64::NAN], |_| 1)));
            }
            Ok(())
        });
    }
}

#[test]
fn a_value_that_is_not_binary_is_found_in_any_lane() {
    let sample = Sample::grid(70, 70, 2, 2);
    at_every_level(|rt| {
        for place in [0, 15, 33, 69] {
            let mut bytes = sample.x.mapv(|cell| cell as u8);
            bytes[[place, place]] = 2;
            for x in [&bytes, &by_column(&bytes)] {
                let found = count(&dense(70, Matrix::U8(x.view()), None), &sample.labels, rt);
                assert!(matches!(found, Err(Error::NotBinary { column, .. }) if column == place));
            }
        }
        Ok(())
    });
}
