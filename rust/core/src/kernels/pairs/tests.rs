use super::*;
use crate::input::space::unit_scale;
use crate::input::{Geometry, Scale};
use crate::runtime::testing::{at_every_level, on_paths};
use crate::testing::{DISTANCES, Row, Sample, assert_close, gaps, greatest, least};

/// The distances within clusters, and those between them.
fn split(sample: &Sample) -> [Vec<f64>; 2] {
    let (distances, codes) = (sample.distances(DISTANCES[0].1), sample.labels.codes());
    [true, false].map(|is_within| {
        let pairs = distances.indexed_iter();
        let wanted = pairs.filter(|&((a, b), _)| a < b && (codes[a] == codes[b]) == is_within);
        wanted.map(|(_, &distance)| distance).collect()
    })
}

fn all_distances(geometry: &Geometry, scale: Scale, rt: &Runtime) -> Result<Vec<f64>> {
    let (len, mut table) = (geometry.rows(), Table::default());
    let rows: Vec<_> = (0..len as u32).collect();
    let distances = Dissimilarities::new(geometry, &rows, rt)?;
    let tile = distances.tile([0..len, 0..len], &mut table, rt)?;
    Ok(tile.iter().map(|&length| scale.undo(length)).collect())
}

#[test]
fn tiles_hold_the_distances_under_every_metric() {
    for columns in [1, 3, 23, 200] {
        let sample = Sample::blobs(21, columns, 2);
        for (metric, distance) in DISTANCES {
            let expected = sample.distances(distance);
            on_paths(&["narrow", "wide"], |rt| {
                let x = sample.matrix();
                let found = all_distances(&Geometry::new(x, metric, rt)?, Scale::of(&x, rt)?, rt)?;
                assert_close(&found, expected.as_slice().unwrap(), 1e-10);
                Ok(())
            });
        }
    }
}

#[test]
fn gower_skips_missing_cells_and_counts_a_mismatch_as_one() {
    fn gower(a: Row, b: Row) -> f64 {
        let known: Vec<_> = gaps(a.view(), b.view()).filter(|gap| !gap.is_nan()).collect();
        known.iter().map(|gap| gap.min(1.0)).sum::<f64>() / known.len() as f64
    }
    let mut sample = Sample::blobs(37, 6, 2);
    for missing in [0, 30] {
        sample.x.iter_mut().step_by(7).take(missing).for_each(|cell| *cell = f64::NAN);
        at_every_level(|rt| {
            let found = all_distances(&Geometry::Gower(sample.matrix()), unit_scale(), rt)?;
            assert_close(&found, sample.distances(gower).as_slice().unwrap(), 1e-12);
            Ok(())
        });
    }
}

#[test]
fn sums_and_extremes_are_those_of_all_pairs() {
    let sample = Sample::blobs(70, 5, 3);
    let ([within, between], distances) = (split(&sample), sample.distances(DISTANCES[0].1));
    let [diameter, gap] = [greatest(within.clone()), least(between.clone())];
    let expected = [within.iter().sum(), between.iter().sum(), diameter, gap];
    let rows = distances.rows().into_iter();
    let nearest: Vec<_> = rows.map(|row| least(row.iter().copied().filter(|&d| d > 0.0))).collect();
    let clusters = sample.clusters().into_iter();
    let clusters: Vec<_> = clusters.map(|x| Points::new(x.into_iter().collect(), 5)).collect();
    at_every_level(|rt| {
        let (x, scale) = (sample.matrix(), Scale::of(&sample.matrix(), rt)?);
        let pairs = cluster_pairs(&Geometry::new(x, "euclidean", rt)?, &sample.labels, rt)?;
        let within = pairs.within_sums.iter().sum();
        let found = [within, pairs.between_sum, pairs.diameter, pairs.linkages[0]];
        assert_close(&found.map(|length| scale.undo(length)), &expected, 1e-12);
        assert_close(&[widest_diameter(&clusters, rt)?], &[diameter], 1e-12);
        let found = nearest_distances(Distances::euclidean(sample.points()), rt)?;
        assert_close(&found, &nearest, 1e-12);
        Ok(())
    });
}

#[test]
fn ranks_are_those_of_a_full_sort_despite_ties() {
    let sample = Sample::grid(40, 3, 3, 9);
    let [within, between] = split(&sample);
    let shorter = |these: &[f64], those: &[f64]| {
        these.iter().map(|a| those.iter().filter(|&b| a < b).count() as u128).sum::<u128>()
    };
    let expected = [shorter(&within, &between), shorter(&between, &within)];
    let mut all = [&within[..], &between].concat();
    all.sort_by(f64::total_cmp);
    let sums =
        [&within[..], &all[..within.len()], &all[between.len()..]].map(|all| all.iter().sum());
    on_paths(&["few"], |rt| {
        let (x, members) =
            (Geometry::new(sample.matrix(), "euclidean", rt)?, sample.labels.members()?);
        let ranked = RankedPairs::new(&x, &sample.labels, &members, rt)?;
        assert_eq!(ranked.concordance()?, expected);
        let scale = Scale::of(&sample.matrix(), rt)?;
        assert_close(&ranked.within_sum_and_bounds()?.map(|sum| scale.undo(sum)), &sums, 1e-9);
        Ok(())
    });
}
