//! DBCV (Moulavi et al. 2014), following the authors' code on rows in lexicographic order.
//!
//! Each cluster gets a spanning tree under mutual reachability. Its sparseness is the longest edge
//! between internal vertices, and its separation the least reachability from those to the internal
//! vertices of another cluster. It scores (separation - sparseness) / the larger of the two, or 0
//! for 0 / 0, weighted by its share of all rows. Singletons are noise; under two clusters score 0.

mod core_distances;

use core_distances::{core_distances, core_distances_among};

use crate::input::{Geometry, Partition, Points, Space};
use crate::kernels::clusters::{map_clusters, squared_gaps, squared_gaps_among};
use crate::kernels::distinct::Distinct;
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::spanning::{Edge, prim};
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

/// The dissimilarity is the `squared` distance, or else the plain one, in a space of `dims` columns.
pub fn dbcv(
    geometry: &Geometry,
    labels: &Partition,
    squared: bool,
    dims: usize,
    rt: &Runtime,
) -> Result<f64> {
    let mut labels =
        Partition::from_codes(collected(labels.codes().iter().copied())?, labels.clusters());
    labels.retain(|_, size| size > 1);
    if labels.clusters() < 2 {
        return Ok(0.0);
    }
    let (sparseness, separations) = match geometry {
        Geometry::Euclidean(space) => by_search(space, &labels, squared, rt)?,
        _ => by_all_pairs(geometry, &labels, dims, rt)?,
    };

    let dissimilarity = |value: f64| if squared { value } else { value.sqrt() };
    let weighted = separations.into_iter().zip(sparseness).zip(labels.sizes()).map(
        |((between, within), &size)| {
            let (between, within) = (dissimilarity(between), dissimilarity(within));
            if between == within {
                0.0
            } else {
                size as f64 * ((between - within) / between.max(within))
            }
        },
    );
    Ok(weighted.sum::<f64>() / geometry.rows() as f64)
}

/// Each cluster's sparseness and separation, squared.
type Terms = (Vec<f64>, Vec<f64>);

fn by_search(space: &Space, labels: &Partition, squared: bool, rt: &Runtime) -> Result<Terms> {
    let cost_per_row = labels.clustered_rows() / labels.clusters() * (space.dims() + 4) / 4;
    let interiors = map_clusters(&labels.members()?, cost_per_row, rt, |rows, rt| {
        Interior::of(space.points(rows, rt)?, squared, rt)
    })?;
    let sparseness: Vec<f64> = interiors.iter().map(|interior| interior.sparseness).collect();
    let floors: Vec<f64> =
        interiors.iter().flat_map(|interior| &interior.floors).copied().collect();
    let points = interiors.into_iter().map(|interior| interior.points).collect();
    Ok((sparseness, squared_gaps(points, Some(&floors), rt)?))
}

fn by_all_pairs(
    geometry: &Geometry,
    labels: &Partition,
    dims: usize,
    rt: &Runtime,
) -> Result<Terms> {
    let interiors = map_clusters(&labels.members()?, labels.clustered_rows(), rt, |rows, rt| {
        let order = Dissimilarities::new(geometry, rows, rt)?.distinct(rt)?.rows;
        let rows = collected(order.iter().map(|&point| rows[point as usize]))?;
        let distances = Dissimilarities::new(geometry, &rows, rt)?;
        let floors = core_distances_among(&distances, dims, rt)?;
        let (internal, sparseness) =
            internal_vertices(&distances.spanning_tree(Some(&floors), rt)?)?;
        Ok((
            collected(internal.iter().map(|&at| (rows[at as usize], floors[at as usize])))?,
            sparseness,
        ))
    })?;
    let (rows, floors): (Vec<u32>, Vec<f64>) =
        interiors.iter().flat_map(|each| &each.0).copied().unzip();
    let separations = squared_gaps_among(geometry, &rows, labels, Some(&floors), rt)?;
    Ok((interiors.iter().map(|each| each.1).collect(), separations))
}

/// Those of a cluster's tree, and its sparseness.
fn internal_vertices(edges: &[Edge]) -> Result<(Vec<u32>, f64)> {
    let mut degrees = zeroed::<u32>(edges.len() + 1)?;
    edges.iter().flat_map(|edge| edge.ends).for_each(|end| degrees[end as usize] += 1);
    let is_internal = |row: &u32| degrees[*row as usize] > 1;
    let lengths =
        edges.iter().filter(|edge| edge.ends.iter().all(is_internal)).map(|edge| edge.squared);
    let longest = edges.iter().map(|edge| edge.squared).fold(0.0, f64::max);
    let mut rows = collected(0..degrees.len() as u32)?;
    // Only a tree of two rows has no internal vertex.
    rows.retain(|row| is_internal(row) || edges.len() == 1);
    Ok((rows, lengths.reduce(f64::max).unwrap_or(longest)))
}

/// A cluster's distinct internal vertices. Lengths are squared under either dissimilarity.
struct Interior {
    points: Points,
    floors: Vec<f64>,
    sparseness: f64,
}

impl Interior {
    fn of(points: Points, squared: bool, rt: &Runtime) -> Result<Self> {
        let points = points.select(&Distinct::of(&points, rt)?.rows, rt)?;
        let floors = core_distances(&points, squared, rt)?;
        let (mut rows, sparseness) = internal_vertices(&prim(&points, Some(&floors), rt)?)?;
        rows.dedup_by_key(|row| points.row(*row as usize));
        let floors = rows.iter().map(|&row| floors[row as usize]).collect();
        Ok(Self { points: points.select(&rows, rt)?, floors, sparseness })
    }
}
