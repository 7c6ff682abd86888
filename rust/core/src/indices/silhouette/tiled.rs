//! Silhouettes under any metric and with any weights, measuring each pair from both ends.

use fearless_simd::dispatch;

use super::coefficient;
use crate::input::{Geometry, Partition};
use crate::kernels::pairs::{Dissimilarities, Table};
use crate::memory::{filled, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

pub fn silhouettes(geometry: &Geometry, labels: &Partition, rt: &Runtime) -> Result<Vec<f64>> {
    let (members, masses) = (labels.members()?, labels.masses()?);
    let distances = Dissimilarities::new(geometry, &members.rows, rt)?;
    let (len, block) = (distances.len(), distances.block());
    let cluster = |point: usize| labels.codes()[members.rows[point] as usize] as usize;
    let mut by_point = zeroed(len)?;
    let tasks = blocks(len, block).zip(by_point.chunks_mut(block));
    let rt = rt.for_work(2 * distances.nanoseconds());
    rt.fold(tasks, Table::default, |table, (own, out)| {
        let [mut sums, mut own_sums, mut nearest] = [0.0, 0.0, f64::INFINITY].map(|start| vec![start; own.len()]);
        for others in blocks(len, block) {
            let tile = distances.tile([others.clone(), own.clone()], table, &rt)?;
            dispatch!(rt.level(), _ => for (row, other) in tile.chunks_exact(own.len()).zip(others) {
                let (weight, met) = (labels.weight(members.rows[other] as usize), cluster(other));
                sums.iter_mut().zip(row).for_each(|(sum, distance)| *sum += weight * distance);
                if other + 1 == members.starts[met + 1] {
                    for (at, point) in own.clone().enumerate() {
                        let sum = std::mem::take(&mut sums[at]);
                        if (members.starts[met]..=other).contains(&point) {
                            own_sums[at] = sum;
                        } else {
                            nearest[at] = nearest[at].min(sum / masses[met]);
                        }
                    }
                }
            });
        }
        for (at, point) in own.enumerate() {
            out[at] = coefficient(own_sums[at], masses[cluster(point)], nearest[at]);
        }
        Ok(())
    })?;
    let mut coefficients = filled(geometry.rows(), f64::NAN)?;
    members.rows.iter().zip(by_point).for_each(|(&row, value)| coefficients[row as usize] = value);
    Ok(coefficients)
}
