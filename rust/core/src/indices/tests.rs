//! Indices with vector code of their own. The Python suite compares each with its reference.

use ndarray::Axis;

use super::dcvi::clustering::{Constants, mst_dcvi};
use super::{cdr, csp, davies_bouldin, dbcv, dcvi, disco, lccv, s_dbw, separation};
use crate::input::{Geometry, Matrix, Space};
use crate::kernels::centres::Centres;
use crate::runtime::testing::at_every_level;
use crate::testing::{Sample, assert_close, greatest, nearest, squared};

#[test]
fn davies_bouldin_is_the_mean_of_the_worst_ratios() {
    for (clusters, dims) in [(19, 3), (70, 9)] {
        let x = Sample::blobs(clusters, dims, 1).x;
        let radii = x.column(0).to_vec();
        let ratio = |a: usize, b: usize| (radii[a] + radii[b]) / squared(x.row(a), x.row(b)).sqrt();
        let worst = |a| greatest((0..clusters).filter(|&b| b != a).map(|b| ratio(a, b)));
        let expected = (0..clusters).map(worst).sum::<f64>() / clusters as f64;
        let centres =
            Centres { anchors: x.as_slice().unwrap(), offsets: &vec![0.0; x.len()], dims };
        at_every_level(|rt| {
            assert_close(
                &[davies_bouldin::davies_bouldin(centres, &radii, rt)?],
                &[expected],
                1e-12,
            );
            Ok(())
        });
    }
}

#[test]
fn s_dbw_compares_the_density_midway_with_that_at_the_centres() {
    let (sample, radius) = (Sample::blobs(91, 3, 2), 0.6);
    let [a, b] = [0, 1].map(|at| sample.clusters()[at].mean_axis(Axis(0)).unwrap());
    let [at_a, at_b, midway] = [&a, &b, &((&a + &b) / 2.0)].map(|point| {
        let rows = sample.x.rows().into_iter();
        rows.filter(|&row| squared(row, point.view()).sqrt() <= radius).count() as f64
    });
    let centres =
        Centres { anchors: &[a.to_vec(), b.to_vec()].concat(), offsets: &[0.0; 6], dims: 3 };
    at_every_level(|rt| {
        let found = s_dbw::density_between(&sample.stream(), &sample.labels, centres, radius, rt)?;
        assert_close(&[found], &[midway / at_a.max(at_b)], 1e-12);
        Ok(())
    });
}

/// The expected values are those of the NumPy references, on rows in lexicographic order.
#[test]
fn the_indices_on_neighbours_have_their_reference_values() {
    for (columns, expected) in [
        (2, [6.86202889, -0.56034285, 13.22251479, -0.74783573, -0.04207401, -0.00995066]),
        (23, [1.00539326, 0.04077583, 2.31036128, 0.20623327, -0.00115706, 0.24830309]),
    ] {
        let Sample { x: cells, labels } = &Sample::blobs(90, columns, 3);
        at_every_level(|rt| {
            let space = Space::new(Matrix::F64(cells.view()), false, rt)?;
            let x = Geometry::Euclidean(space);
            let cores = mst_dcvi(&x, Some(5), &Constants::default(), rt)?.cores;
            let rows: Vec<_> =
                cores.representatives.iter().map(|row| row.cast_signed().into()).collect();
            let found = [
                dcvi::score::dcvi(&x, &rows, &cores.is_core, labels, rt)?,
                csp::csp(&x, labels, rt)?,
                cdr::cdr(&space, labels, false, rt)?,
                dbcv::dbcv(&x, labels, true, columns, rt)?,
                disco::disco(&x, &[labels], 5, rt)?[0].iter().sum::<f64>() / 90.0,
                lccv::lccv(&space, &[labels], rt)?[0],
            ];
            assert_close(&found, &expected, 1e-8);
            Ok(())
        });
    }
}

#[test]
fn separation_has_the_silhouette_of_root_mean_squares() {
    let (sample, k) = (Sample::blobs(90, 19, 2), 4);
    let (distances, members, clusters) =
        (sample.distances(squared), sample.members(), sample.clusters());
    let cells: Vec<_> = sample.x.iter().map(|&cell| cell as f32).collect();
    let rows = separation::Rows { cells: &cells, dims: 19, weights: &[1.0; 90], noise: &[0.0; 19] };
    let targets: Vec<_> = (0..90).flat_map(|row| nearest(distances.row(row), row, k)).collect();
    let starts: Vec<_> = (0..=90).map(|row| row * k).collect();
    let graph = separation::Graph { starts: &starts, targets: &targets, weights: &[0.25; 360] };
    let coefficient = |&row: &usize| {
        let [a, b] = [&clusters[0], &clusters[1]].map(|x| {
            let to_mean = squared(sample.x.row(row), x.mean_axis(Axis(0)).unwrap().view());
            (to_mean + x.var_axis(Axis(0), 1.0).sum()).sqrt()
        });
        (b - a) / a.max(b)
    };
    let expected = members[0].iter().map(coefficient).sum::<f64>() / 45.0;
    at_every_level(|rt| {
        let found = separation::measure(rows, graph, &[sample.labels.codes()], rt)?;
        assert_close(&[found[0].clusters[0].silhouette], &[expected], 1e-5);
        Ok(())
    });
}
