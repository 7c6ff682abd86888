use super::{linear, sampled, sorted, sweep, tiled};
use crate::input::stream::{Storage, Stream, Units};
use crate::input::{Geometry, Matrix, Metric};
use crate::kernels::centres::Centres;
use crate::kernels::moments::moments;
use crate::runtime::testing::at_every_level;
use crate::testing::{
    DISTANCES, Distance, Row, Sample, Sparse, assert_close, gaps, least, squared,
};

fn plain(sample: &Sample, distance: Distance) -> Vec<f64> {
    let (distances, members) = (sample.distances(distance), sample.members());
    let mut coefficients = vec![f64::NAN; distances.nrows()];
    for (own, row) in members.iter().flat_map(|own| own.iter().map(move |&row| (own, row))) {
        let sum = |rows: &[usize]| rows.iter().map(|&other| distances[[row, other]]).sum::<f64>();
        let a = sum(own) / (own.len() - 1) as f64;
        let others = members.iter().filter(|&rows| rows != own);
        let b = least(others.map(|rows| sum(rows) / rows.len() as f64));
        coefficients[row] = if own.len() > 1 { (b - a) / a.max(b) } else { 0.0 };
    }
    coefficients
}

#[test]
fn every_route_over_pairs_gives_the_definition() {
    for columns in [2, 23] {
        let sample = Sample::blobs(53, columns, 3).with_noise();
        let (labels, sparse) = (&sample.labels, Sparse::of(&sample.x));
        for (name, distance) in DISTANCES {
            let expected = plain(&sample, distance);
            at_every_level(|rt| {
                for x in [sample.stream(), sparse.stream()] {
                    let found = sweep::silhouettes(&x, Metric::named(name)?, &[labels], rt)?;
                    assert_close(&found[0], &expected, 1e-10);
                }
                let x = Geometry::new(sample.matrix(), name, rt)?;
                assert_close(&tiled::silhouettes(&x, labels, rt)?, &expected, 1e-10);
                let found = sampled::silhouettes(&x, labels, &[1, 2, 3], rt)?;
                assert_close(&found, &expected[1..4], 1e-10);
                Ok(())
            });
        }
    }
}

#[test]
fn wide_singles_keep_six_digits() {
    let sample = Sample::blobs(257, 49, 3);
    let (expected, singles) = (plain(&sample, DISTANCES[0].1), sample.x.mapv(|cell| cell as f32));
    let x = Stream { storage: Storage::Dense(Matrix::F32(singles.view())), units: Units::Raw };
    at_every_level(|rt| {
        let found = sweep::silhouettes(&x, Metric::Euclidean, &[&sample.labels], rt)?;
        assert_close(&found[0], &expected, 1e-6);
        Ok(())
    });
}

#[test]
fn counting_bits_gives_the_distances_of_sets() {
    fn jaccard(a: Row, b: Row) -> f64 {
        let differing: f64 = gaps(a.view(), b.view()).sum();
        2.0 * differing / (a.sum() + b.sum() + differing)
    }
    let sample = Sample::grid(41, 131, 3, 2);
    for (metric, distance) in
        [(Metric::Jaccard, jaccard as Distance), (Metric::BitEuclidean, DISTANCES[0].1)]
    {
        let expected = plain(&sample, distance);
        at_every_level(|rt| {
            let found = sweep::silhouettes(&sample.stream(), metric, &[&sample.labels], rt)?;
            assert_close(&found[0], &expected, 1e-10);
            Ok(())
        });
    }
}

#[test]
fn the_routes_without_pairs_give_the_definition() {
    let sample = Sample::blobs(75, 11, 5).with_noise();
    let (x, labels) = (sample.stream(), &sample.labels);
    let (by_gaps, by_squares) = (plain(&sample, DISTANCES[1].1), plain(&sample, squared));
    at_every_level(|rt| {
        assert_close(
            &sorted::silhouettes(&sample.matrix(), 11, &[labels], rt)?[0],
            &by_gaps,
            1e-10,
        );
        let (found, sizes) = (moments(&x, labels, rt)?, &labels.masses()?);
        let centres = Centres { anchors: &found.anchors, offsets: &found.offsets, dims: 11 };
        let spheres =
            linear::Spheres { centres, sizes, scatter: &found.scatter, blanks: &found.blanks };
        assert_close(&linear::squared(&x, labels.codes(), &spheres, rt)?, &by_squares, 1e-10);
        Ok(())
    });
}
