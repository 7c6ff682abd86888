use ndarray::Array2;

use super::{Edge, boruvka, longest_edge, prim};
use crate::kernels::search::Tree;
use crate::runtime::testing::{at_every_level, on_paths};
use crate::testing::{Sample, greatest, squared};

/// Kruskal's algorithm. All minimum spanning trees have the same lengths.
fn plain_lengths(distances: &Array2<f64>, floors: &[f64]) -> Vec<f64> {
    let pairs = distances.indexed_iter().filter(|((a, b), _)| a < b);
    let mut edges: Vec<_> =
        pairs.map(|((a, b), d)| (d.max(floors[a]).max(floors[b]), a, b)).collect();
    edges.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut components: Vec<_> = (0..floors.len()).collect();
    edges.retain(|&(_, a, b)| {
        let (a, b) = (components[a], components[b]);
        if a != b {
            components.iter_mut().filter(|each| **each == b).for_each(|each| *each = a);
        }
        a != b
    });
    edges.into_iter().map(|edge| edge.0).collect()
}

fn lengths(edges: Vec<Edge>) -> Vec<f64> {
    let mut lengths: Vec<_> = edges.into_iter().map(|edge| edge.squared).collect();
    lengths.sort_by(f64::total_cmp);
    lengths
}

#[test]
fn trees_have_the_lengths_of_kruskals_to_the_bit() {
    for sample in [Sample::blobs(110, 2, 3), Sample::grid(70, 12, 1, 4), Sample::blobs(50, 45, 3)] {
        let distances = sample.distances(squared);
        let floors = distances.row(0).mapv(|squared| squared / 2.0).to_vec();
        let plain = plain_lengths(&distances, &vec![0.0; floors.len()]);
        let raised = plain_lengths(&distances, &floors);
        on_paths(&["narrow", "wide", "products"], |rt| {
            let tree = Tree::new(sample.points(), rt)?;
            assert_eq!(lengths(boruvka(&tree, None, rt)?), plain);
            assert_eq!(lengths(boruvka(&tree, Some(&tree.arrange(&floors)), rt)?), raised);
            assert_eq!(longest_edge(sample.points(), rt)?, greatest(plain.clone()));
            Ok(())
        });
        at_every_level(|rt| {
            assert_eq!(lengths(prim(&sample.points(), None, rt)?), plain);
            assert_eq!(lengths(prim(&sample.points(), Some(&floors), rt)?), raised);
            Ok(())
        });
    }
}
