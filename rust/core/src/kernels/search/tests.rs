use fastrand::Rng;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::sieve::Margin;
use super::{Neighbours, Tree, group_gaps, rounded};
use crate::input::Points;
use crate::kernels::distance::{FusedSquares, Term, squared_distance};
use crate::kernels::quantised::{LANES, Panels};
use crate::runtime::testing::{at_every_level, on_paths};
use crate::testing::{Sample, least, nearest, squared};

const PATHS: &[&str] = &["narrow", "wide", "products"];

#[test]
fn lists_are_those_of_a_full_sort_with_ties_by_id() {
    let mut sparse = Sample::blobs(40, 150, 2);
    sparse
        .x
        .indexed_iter_mut()
        .filter(|((a, b), _)| (a + b) % 37 > 0)
        .for_each(|(_, cell)| *cell = 0.0);
    let cases = [
        (Sample::blobs(150, 2, 3), 5, PATHS),
        (Sample::grid(70, 12, 1, 4), 9, PATHS),
        (Sample::blobs(70, 45, 3), 20, PATHS),
        (Sample::blobs(170, 3, 3), 165, &[]),
        (Sample::blobs(30, 130, 3), 4, &[]),
        (sparse, 4, &["wide"]),
    ];
    for (sample, k, paths) in cases {
        let distances = sample.distances(|a, b| rounded(squared(a, b)));
        let rows = distances.rows().into_iter().enumerate();
        let expected: Vec<_> = rows.map(|(row, distances)| nearest(distances, row, k)).collect();
        on_paths(paths, |rt| {
            let tree = Tree::new(sample.points(), rt)?;
            let (lists, ids) = (Neighbours::search(&tree, k, rt)?, tree.ids());
            for (position, &id) in ids.iter().enumerate() {
                let found: Vec<_> = lists.of(position).iter().map(|&at| ids[at as usize]).collect();
                assert_eq!(found, expected[id as usize]);
            }
            Ok(())
        });
    }
}

#[test]
fn gaps_are_the_least_distances_to_other_groups() {
    for columns in [2, 45] {
        let sample = Sample::blobs(90, columns, 4);
        let (distances, codes) = (sample.distances(squared), sample.labels.codes());
        let expected = [0, 1, 2, 3].map(|group| {
            let leaves =
                |&((a, b), _): &((usize, usize), _)| codes[a] == group && codes[b] != group;
            least(distances.indexed_iter().filter(leaves).map(|(_, &squared)| squared))
        });
        on_paths(PATHS, |rt| {
            let tree = Tree::new(sample.points(), rt)?;
            assert_eq!(group_gaps(&tree, &tree.arrange(codes), 4, None, rt)?, expected);
            Ok(())
        });
    }
}

/// Three clusters far apart, whose spreads range over thirteen orders of magnitude.
fn at_every_scale(len: usize, dims: usize) -> Points {
    let mut rng = Rng::with_seed(0);
    let cells = (0..len * dims).map(|at| {
        let (row, column) = (at / dims, at % dims);
        (column * (row % 3)) as f64 + (rng.f64() - 0.5) * 10f64.powi(2 - (row % 13) as i32)
    });
    Points::new(cells.collect(), dims)
}

#[inline(always)]
fn fused_squares<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for (&a, &b) in a.iter().zip(b) {
        sum = FusedSquares::add(sum, f32x16::splat(simd, a), f32x16::splat(simd, b));
    }
    sum[0]
}

#[test]
fn the_sieve_loses_no_candidate_at_any_scale() {
    let (len, dims) = (3 * LANES, 33);
    at_every_level(|rt| {
        let tree = Tree::new(at_every_scale(len, dims), rt)?;
        let sieve = tree.sieve(rt)?;
        let singles: Vec<_> = sieve.cells(&tree, rt)?.chunks(dims).collect();
        let (integers, error) = sieve.integers.as_ref().unwrap();
        let mut panels = Panels::default();
        panels.fill(integers, 0..len)?;
        for a in 0..len {
            let row = tree.points().row(a);
            let truths: Vec<_> =
                (0..len).map(|b| squared_distance(row, tree.points().row(b))).collect();
            let norm = sieve.frame.place(row).map(|cell| cell * cell).sum::<f64>().sqrt();
            let margin = Margin::of_differences(norm, dims);
            let by_differences: Vec<_> = (singles.iter())
                .map(|b| dispatch!(rt.level(), simd => fused_squares(simd, singles[a], b)))
                .collect();
            let by_products: Vec<_> = (0..panels.count())
                .flat_map(|at| dispatch!(rt.level(), simd => integers.tile(simd, [a; 4], panels.get(at))[0].as_slice().to_vec()))
                .collect();
            for (margin, sieved) in
                [(margin, by_differences), (margin.with_products(norm, *error), by_products)]
            {
                for b in 0..len {
                    assert!(sieved[b] <= sieve.limit(margin, truths[b]));
                    let limit = margin.rival_limit(sieved[b].max(0.0));
                    assert!(
                        (0..len).all(|rival| truths[rival] > truths[b] || sieved[rival] <= limit)
                    );
                }
            }
        }
        Ok(())
    });
}
