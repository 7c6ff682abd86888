//! The kernels that are one file each.

use ndarray::{Array2, Axis, s};

use super::centres::{Centres, centre_gaps};
use super::contingency::Contingency;
use super::{deviations, geodesics, moments, nearest_row, scatter};
use crate::input::{Matrix, Partition, Space};
use crate::runtime::testing::at_every_level;
use crate::testing::{Sample, Sparse, assert_close, by_column, greatest, least, nearest, squared};

#[test]
fn moments_and_scatter_are_those_around_the_means() {
    for columns in [1, 3, 19] {
        let sample = Sample::blobs(75, columns, 3).with_noise();
        let (clusters, sparse) = (sample.clusters(), Sparse::of(&sample.x));
        let columnar = Sample { x: by_column(&sample.x), ..Sample::blobs(75, columns, 3) };
        let means: Vec<_> = clusters.iter().map(|x| x.mean_axis(Axis(0)).unwrap()).collect();
        let centred: Vec<_> = clusters.iter().zip(&means).map(|(x, mean)| x - mean).collect();
        let squares: Vec<_> = centred.iter().map(|x| x.pow2()).collect();
        let scatters: Vec<_> = squares.iter().map(|x| x.sum()).collect();
        let radii: Vec<_> = squares.iter().map(|x| x.sum_axis(Axis(1)).sqrt().sum()).collect();
        let by_columns: Vec<_> = squares.iter().flat_map(|x| x.sum_axis(Axis(0))).collect();
        let product = |a, b| centred.iter().map(|x| (&x.column(a) * &x.column(b)).sum()).sum();
        let gaps =
            [(0, 1), (0, 2), (1, 2)].map(|(a, b)| squared(means[a].view(), means[b].view()).sqrt());
        at_every_level(|rt| {
            for x in [sample.stream(), columnar.stream(), sparse.stream()] {
                let (labels, found) = (&sample.labels, moments::moments(&x, &sample.labels, rt)?);
                assert_close(&found.scatter, &scatters, 1e-12);
                let centres =
                    Centres { anchors: &found.anchors, offsets: &found.offsets, dims: columns };
                assert_close(
                    &centre_gaps(centres, rt)?[..2],
                    &[least(gaps), greatest(gaps)],
                    1e-12,
                );
                assert_close(&deviations::radius_sums(&x, labels, centres, rt)?, &radii, 1e-10);
                assert_close(
                    &deviations::column_squares(&x, labels, centres, rt)?,
                    &by_columns,
                    1e-12,
                );
                for (a, row) in
                    scatter::pooled_scatter(&x, labels, centres, rt)?.chunks(columns).enumerate()
                {
                    let expected: Vec<f64> = (0..=a).map(|b| product(a, b)).collect();
                    assert_close(&row[..=a], &expected, 1e-12);
                }
            }
            Ok(())
        });
    }
}

#[test]
fn a_contingency_table_counts_each_pair_of_labels() {
    for [height, width] in [[3, 4], [90, 70]] {
        let left: Vec<u32> = (0..1003).map(|row| row % height).collect();
        let right: Vec<u32> = (0..1003).map(|row| row / 7 % width).collect();
        let mut expected = Array2::zeros((height as usize, width as usize));
        left.iter().zip(&right).for_each(|(&a, &b)| expected[[a as usize, b as usize]] += 1);
        let sides = [(&left, height), (&right, width)]
            .map(|(codes, clusters)| Partition::from_codes(codes.clone(), clusters as usize));
        at_every_level(|rt| {
            let direct = Contingency::of_numbers([&&left[..], &&right[..]], rt)?;
            assert_eq!(direct.is_some(), height == 3);
            for table in direct.into_iter().chain([Contingency::of(&sides[0], &sides[1], rt)?]) {
                let mut found = Array2::zeros(expected.dim());
                table
                    .cells
                    .iter()
                    .for_each(|at| found[[at.left as usize, at.right as usize]] = at.rows);
                assert_eq!(found, expected);
            }
            Ok(())
        });
    }
}

#[test]
fn the_nearest_centre_is_the_first_among_equals() {
    for columns in [2, 21] {
        let sample = Sample::grid(77, columns, 1, 3);
        let centres = sample.x.slice(s![..19, ..]);
        let distances = sample.distances(squared);
        let rows = distances.slice(s![.., ..19]);
        let expected: Vec<_> =
            rows.rows().into_iter().flat_map(|row| nearest(row, 19, 1)).collect();
        at_every_level(|rt| {
            let [x, centres] =
                Space::pair(Matrix::F64(sample.x.view()), Matrix::F64(centres), false, rt)?;
            assert_eq!(nearest_row::nearest_centres(&x, &centres, rt)?, expected);
            Ok(())
        });
    }
}

#[test]
fn shortest_paths_are_those_of_floyd_and_warshall() {
    let len = 45;
    let distances = Sample::blobs(len, 2, 3).distances(squared);
    let lists: Vec<_> = (0..len).map(|row| nearest(distances.row(row), row, 2)).collect();
    let mut paths = Array2::from_shape_fn((len, len), |(a, b)| {
        let is_joined = a == b || lists[a].contains(&(b as u32)) || lists[b].contains(&(a as u32));
        if is_joined { distances[[a, b]] } else { f64::INFINITY }
    });
    for (via, a, b) in ndarray::indices((len, len, len)) {
        paths[[a, b]] = paths[[a, b]].min(paths[[a, via]] + paths[[via, b]]);
    }
    let sources: Vec<_> = (0..geodesics::BATCH as u32 - 1).collect();
    at_every_level(|rt| {
        let graph =
            geodesics::Graph::undirected(len, |node| &lists[node], |a, b| distances[[a, b]], rt)?;
        let mut found = Vec::new();
        graph.shortest_paths(&sources, &mut found, rt)?;
        for (node, paths) in paths.rows().into_iter().enumerate() {
            assert_close(&found[node][..sources.len()], &paths.to_vec()[..sources.len()], 1e-12);
        }
        Ok(())
    });
}
