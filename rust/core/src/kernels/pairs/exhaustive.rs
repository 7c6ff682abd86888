//! Neighbours, spanning trees and gaps by trying all pairs, for the metrics that no tree can search.
//!
//! They keep the conventions of their Euclidean counterparts: lengths are squared, and raised to the
//! `floors` of both ends if those are given.

use super::{Dissimilarities, Table};
use crate::input::Points;
use crate::input::points::largest_magnitude;
use crate::kernels::distinct::Distinct;
use crate::kernels::search::{Neighbours, rounded};
use crate::kernels::spanning::Edge;
use crate::memory::{collected, filled, reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

impl Dissimilarities<'_> {
    /// The points in the order that breaks ties, which the order of the rows does not change.
    ///
    /// That is lexicographic, as everywhere. Without complete coordinates it is by the sum of the distances,
    /// and points count as copies if the distance between them is 0.
    pub fn distinct(&self, rt: &Runtime) -> Result<Distinct> {
        if let Some(points) =
            self.points().filter(|points| !largest_magnitude(points.cells()).is_nan())
        {
            return Distinct::of(points, rt);
        }
        let everyone = collected(0..self.len() as u32)?;
        let mut keys = zeroed(3 * self.len())?;
        let tasks = keys.chunks_exact_mut(3).zip(0..);
        rt.for_work(2 * self.nanoseconds()).fold(tasks, Vec::new, |lengths, (key, point)| {
            lengths.resize(self.len(), 0.0);
            self.write_from(point, &everyone, lengths)?;
            let sums =
                lengths.iter().fold([0.0; 2], |[sum, squares], d| [sum + d, squares + d * d]);
            let first_copy = lengths.iter().position(|&length| length == 0.0).unwrap_or(0);
            key.copy_from_slice(&[rounded(sums[0]), rounded(sums[1]), first_copy as f64]);
            Ok(())
        })?;
        for point in 0..self.len() {
            let first = keys[3 * point + 2] as usize;
            keys.copy_within(3 * first..3 * first + 3, 3 * point);
        }
        Distinct::of(&Points::new(keys, 3), rt)
    }

    /// The `k` nearest others of each point, by rounded squared distance and then by their `ids`.
    pub fn neighbours(&self, k: usize, ids: &[u32], rt: &Runtime) -> Result<Neighbours> {
        let (len, block) = (self.len(), self.block());
        let mut lists = zeroed(len.saturating_mul(k))?;
        // With k = 0 there are no lists, and so no tasks.
        let tasks = blocks(len, block).zip(lists.chunks_mut(block * k.max(1)));
        let rt = rt.for_work(2 * self.nanoseconds());
        rt.fold(tasks, Table::default, |table, (own, lists)| {
            let mut shortlists = vec![(Vec::new(), f64::INFINITY); own.len()];
            for others in blocks(len, block) {
                let tile = self.tile([own.clone(), others.clone()], table, &rt)?;
                let rows = tile.chunks_exact(others.len()).zip(own.clone());
                for ((distances, point), (list, limit)) in rows.zip(&mut shortlists) {
                    for (distance, other) in distances.iter().zip(others.clone()) {
                        let squared = rounded(distance * distance);
                        if squared <= *limit && other != point {
                            list.push((squared.to_bits(), ids[other], other as u32));
                        }
                    }
                    if list.len() >= 2 * k {
                        *limit = f64::from_bits(list.select_nth_unstable(k - 1).1.0);
                        list.truncate(k);
                    }
                }
            }
            for ((list, _), out) in shortlists.iter_mut().zip(lists.chunks_exact_mut(k)) {
                list.sort_unstable();
                out.iter_mut().zip(list).for_each(|(out, entry)| *out = entry.2);
            }
            Ok(())
        })?;
        Ok(Neighbours::from_lists(lists, k))
    }

    /// The tree of [`prim`](crate::kernels::spanning::prim), with the same rule for ties.
    pub fn spanning_tree(&self, floors: Option<&[f64]>, rt: &Runtime) -> Result<Vec<Edge>> {
        let floor = |point: u32| floors.map_or(0.0, |floors| floors[point as usize]);
        let mut waiting = collected(1..self.len() as u32)?;
        let mut best = filled(waiting.len(), (f64::INFINITY, 0))?;
        let (mut lengths, mut edges) = (zeroed(waiting.len())?, reserved(waiting.len())?);
        let mut newest = 0;
        while !waiting.is_empty() {
            rt.check()?;
            self.write_from(newest, &waiting, &mut lengths)?;
            let (mut next, mut shortest) = (0, f64::INFINITY);
            for (slot, ((best, length), &point)) in
                best.iter_mut().zip(&lengths).zip(&waiting).enumerate()
            {
                if length * length < best.0 {
                    let squared = (length * length).max(floor(point)).max(floor(newest));
                    *best = if squared < best.0 { (squared, newest) } else { *best };
                }
                if best.0 < shortest {
                    (next, shortest) = (slot, best.0);
                }
            }
            // Removing in order lets the lowest point win ties, and reads a given row forwards.
            newest = waiting.remove(next);
            edges.push(Edge { squared: shortest, ends: [best.remove(next).1, newest] });
        }
        Ok(edges)
    }

    /// For each of `count` groups of points, its least length to another.
    pub fn group_gaps(
        &self,
        groups: &[u32],
        count: usize,
        floors: Option<&[f64]>,
        rt: &Runtime,
    ) -> Result<Vec<f64>> {
        let (len, block) = (self.len(), self.block());
        let floor = |point: usize| floors.map_or(0.0, |floors| floors[point]);
        let mut nearest = filled(len, f64::INFINITY)?;
        let rt = rt.for_work(2 * self.nanoseconds());
        rt.fold(
            blocks(len, block).zip(nearest.chunks_mut(block)),
            Table::default,
            |table, (own, nearest)| {
                for others in blocks(len, block) {
                    let tile = self.tile([others.clone(), own.clone()], table, &rt)?;
                    for (distances, other) in tile.chunks_exact(own.len()).zip(others) {
                        let (its_group, its_floor) = (groups[other], floor(other));
                        for ((nearest, distance), &group) in
                            nearest.iter_mut().zip(distances).zip(&groups[own.clone()])
                        {
                            let squared = if group == its_group {
                                f64::INFINITY
                            } else {
                                distance * distance
                            };
                            *nearest = nearest.min(squared.max(its_floor));
                        }
                    }
                }
                Ok(())
            },
        )?;
        let mut gaps = filled(count, f64::INFINITY)?;
        for (point, (&group, nearest)) in groups.iter().zip(nearest).enumerate() {
            gaps[group as usize] = gaps[group as usize].min(nearest.max(floor(point)));
        }
        Ok(gaps)
    }
}
