//! The neighbourhoods under any metric, by trying all pairs unless it is the great circle.
//!
//! The member of a neighbourhood that is nearest to its mean is the one with the least sum of squared
//! distances to the members. That needs no coordinates, and for Euclidean distances is the same.

use super::neighbourhoods::{Neighbourhoods, TOLERANCE, find_noise, follow_steps};
use crate::input::{Geometry, NOISE, Points};
use crate::kernels::natural::{NaturalNeighbours, Stop};
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::search::{GrowingSearch, Tree, rounded};
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

/// The most coordinates that are made from distances.
const MAX_AXES: usize = 32;
/// An axis whose squared extent is below this share of the first's is rounding.
const FLAT: f64 = 1e-9;
/// The least squared length between distinct points, which rounding may have left at 0 one way.
const SHORTEST: f64 = 1e-100;

impl Neighbourhoods {
    /// As [`Self::with_neighbours`]. Unless distances are Euclidean, the tree's points only stand in
    /// for the rows, for what needs directions.
    pub fn among(geometry: &Geometry, least: fn(usize) -> usize, rt: &Runtime) -> Result<Self> {
        if let Geometry::Euclidean(space) = geometry {
            return Self::with_neighbours(space, least, rt);
        }
        let all_rows = collected(0..geometry.rows() as u32)?;
        let distinct = Dissimilarities::new(geometry, &all_rows, rt)?.distinct(rt)?;
        let (first_rows, len) = (distinct.first_rows(), distinct.count());
        let by_id = Dissimilarities::new(geometry, &first_rows, rt)?;
        let points = match by_id.points() {
            Some(points) if !matches!(geometry, Geometry::Gower(_)) => points.copy()?,
            _ => embedding(&by_id, rt)?,
        };
        let tree = Tree::new(points, rt)?;
        let rows = tree.arrange(&first_rows);
        let distances = Dissimilarities::new(geometry, &rows, rt)?;
        // Arcs have the order of their chords, which the tree can search.
        let mut growing = geometry.space().map(|_| GrowingSearch::new(&tree, rt));
        let (ids, all_pairs) = (tree.ids(), &distances);
        let search = move |k: usize, likely: usize| match &mut growing {
            Some(growing) => growing.lists(k.max(least(len)), likely.max(least(len))),
            None => all_pairs.neighbours(likely.max(least(len)), ids, rt),
        };
        let natural =
            NaturalNeighbours::find(len, tree.points().dims(), Stop::WhenStalled, rt, search)?;

        let (k, rounds) = (natural.neighbours.k(), natural.rounds);
        let mut lengths = zeroed(len * k)?;
        rt.for_work(20 * len * k).for_each(
            lengths.chunks_mut(k.max(1)).zip(0..),
            |(out, point)| {
                distances.write_from(point, natural.neighbours.of(point as usize), out)?;
                out.iter_mut().for_each(|length| *length = (*length * *length).max(SHORTEST));
                Ok(())
            },
        )?;
        let radius =
            |point: usize| lengths[point * k..][..rounds].last().map_or(0.0, |&last| rounded(last));
        let squared_radii = collected((0..len).map(radius))?;

        let is_noise = find_noise(&natural.times_named, &squared_radii);
        let mut representatives = collected(0..len as u32)?;
        if len >= 3 && !is_noise.iter().all(|&noise| noise) {
            let tasks = representatives.iter_mut().enumerate();
            rt.for_work(10 * len * rounds * rounds).for_each(tasks, |(point, step)| {
                let around = natural.of(point).iter().zip(&lengths[point * k..]);
                let inside = around.filter(|&(&other, &squared)| {
                    rounded(squared) < squared_radii[point] && !is_noise[other as usize]
                });
                // The point itself comes first, so that it wins ties.
                let members: Vec<u32> =
                    [*step].into_iter().chain(inside.map(|(&other, _)| other)).collect();
                *step = if is_noise[point] {
                    NOISE
                } else {
                    medoid(&distances, &members, squared_radii[point])?
                };
                Ok(())
            })?;
            let priority =
                |point: u32| (squared_radii[point as usize].to_bits(), tree.ids()[point as usize]);
            follow_steps(&mut representatives, priority)?;
        }
        Ok(Self {
            distinct,
            tree,
            natural,
            squared_radii,
            representatives,
            edge_lengths: Some(lengths),
        })
    }
}

fn medoid(distances: &Dissimilarities, members: &[u32], squared_radius: f64) -> Result<u32> {
    let (mut lengths, mut means) = (vec![0.0; members.len()], Vec::new());
    for &member in members {
        distances.write_from(member, members, &mut lengths)?;
        means
            .push(lengths.iter().map(|length| length * length).sum::<f64>() / members.len() as f64);
    }
    let limit = means.iter().copied().fold(f64::INFINITY, f64::min) + TOLERANCE * squared_radius;
    Ok(members[means.iter().position(|&mean| mean <= limit).unwrap_or(0)])
}

/// Coordinates around the first point, by a pivoted Cholesky factorisation of the inner products
/// that the distances imply. They reproduce Euclidean distances of up to [`MAX_AXES`] columns.
fn embedding(distances: &Dissimilarities, rt: &Runtime) -> Result<Points> {
    let (len, everyone) = (distances.len(), collected(0..distances.len() as u32)?);
    let squares_from = |point: usize| {
        let mut lengths = zeroed(len)?;
        distances.write_from(point as u32, &everyone, &mut lengths)?;
        collected(lengths.iter().map(|length| length * length))
    };
    let norms = squares_from(0)?;
    let (mut left, mut axes) = (collected(norms.iter().copied())?, Vec::<Vec<f64>>::new());
    let flat = FLAT * norms.iter().copied().fold(0.0, f64::max);
    while axes.len() < MAX_AXES
        && let Some(pivot) =
            (0..len).filter(|&point| left[point] > flat).max_by_key(|&point| left[point].to_bits())
    {
        rt.check()?;
        let (mut axis, length) = (squares_from(pivot)?, left[pivot].sqrt());
        for (point, (cell, left)) in axis.iter_mut().zip(&mut left).enumerate() {
            let explained: f64 = axes.iter().map(|axis| axis[point] * axis[pivot]).sum();
            // Distances that no coordinates have would give a point more length than it has left.
            let most = left.max(0.0).sqrt();
            *cell = (((norms[point] + norms[pivot] - *cell) / 2.0 - explained) / length)
                .clamp(-most, most);
            *left -= *cell * *cell;
        }
        axes.push(axis);
    }
    let dims = axes.len().max(1);
    let cell = |at: usize| axes.get(at % dims).map_or(0.0, |axis| axis[at / dims]);
    Ok(Points::new(collected((0..len * dims).map(cell))?, dims))
}
