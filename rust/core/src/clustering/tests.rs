use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::kmeans;
use super::mixture::{self, Covariance, Rows};
use crate::input::{Matrix, Partition, Space};
use crate::runtime::testing::at_every_level;
use crate::testing::{Sample, assert_close, nearest, squared};

#[test]
fn k_means_ends_at_a_fixed_point_of_lloyds_algorithm() {
    let options = kmeans::Options { starts: 1, max_iterations: 100, tolerance: 0.0, seed: 0 };
    for (columns, k) in [(2, 3), (19, 18)] {
        let x = Sample::blobs(101, columns, k).x;
        at_every_level(|rt| {
            let space = Space::new(Matrix::F64(x.view()), false, rt)?;
            let fit = kmeans::kmeans(&space, None, &[k], options, rt)?.remove(0);
            let centres = ArrayView2::from_shape((k, columns), &fit.centres).unwrap();
            for (row, &label) in x.rows().into_iter().zip(&fit.labels) {
                let distances = centres.map_axis(Axis(1), |centre| squared(row, centre));
                assert_eq!(nearest(distances.view(), k, 1), [label]);
            }
            let clusters =
                Sample { x: x.clone(), labels: Partition::from_codes(fit.labels, k) }.clusters();
            let means: Vec<_> =
                clusters.iter().flat_map(|x| x.mean_axis(Axis(0)).unwrap()).collect();
            assert_close(&fit.centres, &means, 1e-6);
            Ok(())
        });
    }
}

#[test]
fn a_mixture_is_the_softmax_of_its_terms_and_the_same_at_every_level() {
    let sample = Sample::blobs(101, 3, 5);
    let numbers = sample.x.mapv(|cell| cell as f32);
    let rows = Rows {
        len: 101,
        numbers: numbers.as_slice().unwrap(),
        dims: 3,
        codes: &[],
        levels: &[],
        covariance: Covariance::Full,
    };
    let options = mixture::Options { max_iterations: 3, tolerance: 0.0 };
    at_every_level(|rt| {
        let starts = [sample.labels.codes()];
        let fit = mixture::fit(rows, &[1.0; 101], &[1e-3; 3], &starts, options, rt)?.remove(0);
        let coefficients = Array2::from_shape_vec((5, rows.terms()), fit.coefficients.clone());
        let coefficients = coefficients.unwrap().mapv(f64::from);
        let chances = mixture::probabilities(rows, &fit.coefficients, rt)?;
        let labels = mixture::assign(rows, &[&fit.coefficients], rt)?.remove(0);
        for ((x, chances), label) in sample.x.rows().into_iter().zip(chances.chunks(5)).zip(labels)
        {
            let products = rows.products().map(|(a, b)| x[a] * x[b]);
            let terms: Vec<_> = [1.0].into_iter().chain(x.to_vec()).chain(products).collect();
            let densities = (&coefficients * &ArrayView1::from(&terms)).sum_axis(Axis(1)).exp();
            let found: Vec<_> = chances.iter().map(|&chance| f64::from(chance)).collect();
            assert_close(&found, &(&densities / densities.sum()).to_vec(), 1e-4);
            assert_eq!(nearest((-densities).view(), 5, 1), [label]);
        }
        // As fitted with AVX2.
        assert_close(&[fit.log_likelihood], &[182.2998], 1e-5);
        Ok(())
    });
}
