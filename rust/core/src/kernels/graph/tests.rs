use super::{Accuracy, NeighbourLists};
use crate::input::stream::Storage;
use crate::kernels::distinct::Ties;
use crate::runtime::testing::at_every_level;
use crate::testing::{DISTANCES, Sample, Sparse, assert_close, nearest};

#[test]
fn lists_hold_the_nearest_rows_and_their_distances() {
    let (sample, k) = (Sample::blobs(150, 24, 3), 5);
    let (distances, sparse) = (sample.distances(DISTANCES[0].1), Sparse::of(&sample.x));
    let expected: Vec<_> = (0..150).map(|row| nearest(distances.row(row), row, k)).collect();
    let all: Vec<_> = (0..150).collect();
    at_every_level(|rt| {
        for (x, accuracy, least_recall, tolerance) in [
            (Storage::Dense(sample.matrix()), Accuracy::Exact, 1.0, 1e-9),
            (Storage::Sparse(sparse.csr()), Accuracy::Exact, 1.0, 1e-9),
            (Storage::Dense(sample.matrix()), Accuracy::Approximate { seed: 0 }, 0.98, 1e-3),
        ] {
            let lists = NeighbourLists::find(x, false, &all, k, Ties::ByRow, accuracy, rt)?;
            let links = lists.rows.iter().enumerate().map(|(at, other)| (at / k, other));
            let hits = links.clone().filter(|&(row, other)| expected[row].contains(other)).count();
            assert!(hits as f64 >= least_recall * lists.rows.len() as f64, "{hits} are right");
            let lengths: Vec<_> =
                links.map(|(row, &other)| distances[[row, other as usize]]).collect();
            assert_close(&lists.distances, &lengths, tolerance);
        }
        Ok(())
    });
}
