//! Silhouettes from distances or sums that the caller holds, and the sums between two chunks.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::from_sums;
use super::plan::runs;
use super::sweep::read;
use crate::input::distances::checked_distances;
use crate::input::points::largest_magnitude;
use crate::input::{Matrix, NOISE, Partition, Points, Scale};
use crate::kernels::pairs::{Distances, Metric, PointSet, TileSums};
use crate::memory::{filled, reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Rows read together, which use the whole of each cache line of a column-major matrix.
const BLOCK_ROWS: usize = 8;
/// Sums kept for each cluster, so that a run of one label does not wait on a single one.
const TURNS: usize = 4;

/// The coefficients of the rows from `first_row` on, from their distances to all rows.
pub fn from_distances(
    distances: &Matrix,
    first_row: usize,
    labels: &Partition,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (codes, clusters) = (labels.codes(), labels.clusters());
    let sizes = labels.masses()?;
    let mut coefficients = filled(distances.rows(), f64::NAN)?;
    let tasks = coefficients.chunks_mut(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS));
    rt.for_work(distances.rows() * codes.len() / 2).fold(
        tasks,
        || (Vec::new(), vec![[0.0; TURNS]; clusters + 1], vec![0.0; clusters]),
        |(buffer, turns, sums), (out, first)| {
            let cells = distances.read_rows(first..first + out.len(), buffer);
            let rows = cells.chunks_exact(codes.len()).zip(first_row + first..);
            for (out, (cells, row)) in out.iter_mut().zip(rows) {
                if labels.weights().is_some() || !add_by_cluster(cells, codes, turns) {
                    let mut cells = checked_distances(cells, row)?;
                    cells
                        .iter_mut()
                        .zip(labels.weights().unwrap_or_default())
                        .for_each(|(cell, weight)| *cell *= weight);
                    add_by_cluster(&cells, codes, turns);
                }
                for (sum, turns) in sums.iter_mut().zip(&*turns) {
                    *sum = turns.iter().sum();
                }
                if codes[row] != NOISE {
                    *out = from_sums(sums, &sizes, codes[row] as usize);
                }
            }
            Ok(())
        },
    )?;
    Ok(coefficients)
}

/// The last sum is that of the noise. False if a cell has its sign set or a sum is not finite.
fn add_by_cluster(cells: &[f64], codes: &[u32], sums: &mut [[f64; TURNS]]) -> bool {
    sums.fill([0.0; TURNS]);
    let noise = sums.len() - 1;
    let mut add = |cells: &[f64], codes: &[u32]| {
        for (turn, (cell, &code)) in cells.iter().zip(codes).enumerate() {
            sums[(code as usize).min(noise)][turn] += cell;
        }
    };
    let ((runs, rest), (code_runs, code_rest)) =
        (cells.as_chunks::<TURNS>(), codes.as_chunks::<TURNS>());
    runs.iter().zip(code_runs).for_each(|(run, codes)| add(run, codes));
    add(rest, code_rest);
    let signs = cells.iter().fold(0, |signs, cell| signs | cell.to_bits());
    signs >> 63 == 0 && largest_magnitude(sums.as_flattened()) < f64::MAX / TURNS as f64
}

/// The coefficients of rows from their `sums`, which have one run of all rows for each cluster.
pub fn from_table(sums: &[f64], codes: &[u32], sizes: &[f64]) -> Vec<f64> {
    let mut own_sums = vec![0.0; sizes.len()];
    let coefficient = |(row, &code): (usize, &u32)| {
        let column = sums.iter().skip(row).step_by(codes.len());
        own_sums.iter_mut().zip(column).for_each(|(own, sum)| *own = *sum);
        if code == NOISE { f64::NAN } else { from_sums(&mut own_sums, sizes, code as usize) }
    };
    codes.iter().enumerate().map(coefficient).collect()
}

/// The table for [`from_table`] of the rows of `x` against the clusters of `others`, in the
/// unit of `scale`. The tables against several chunks add up.
pub fn sums_between(
    x: &Matrix,
    others: &Matrix,
    labels: &Partition,
    metric: Metric,
    scale: Scale,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (len, members) = (x.rows(), labels.members()?);
    let own_rows: Vec<u32> = (0..len as u32).collect();
    let parts =
        [read(others, metric, &members.rows, scale, rt)?, read(x, metric, &own_rows, scale, rt)?];
    let mut cells = reserved(parts[0].cells().len() + parts[1].cells().len())?;
    let (first, dims) = (parts[0].len(), parts[0].dims());
    parts.into_iter().for_each(|part| cells.extend_from_slice(part.cells()));
    let distances = Distances { points: PointSet::Dense(Points::new(cells, dims)), metric };

    let code = |position: usize| labels.codes()[members.rows[position] as usize] as usize;
    let weight = |position: usize| labels.weight(members.rows[position] as usize);
    let groups: Vec<_> = blocks(first, distances.block())
        .map(|block| runs(block, |at| code(at) == code(at - 1) && weight(at) == weight(at - 1)))
        .collect();
    let mut table = zeroed(labels.clusters().saturating_mul(len))?;
    let shared = Mutex::new(&mut table);
    let measure = |sums: &mut TileSums, rows: Range<usize>| {
        let positions = first + rows.start..first + rows.end;
        for groups in &groups {
            rt.check()?;
            sums.measure(&distances, [groups, std::slice::from_ref(&positions)], false, rt)?;
            let mut table = shared.lock().unwrap_or_else(PoisonError::into_inner);
            for (place, group) in groups.iter().enumerate() {
                let out = &mut table[code(group.start) * len..][rows.clone()];
                let weight = weight(group.start);
                out.iter_mut().zip(sums.to_rows(place)).for_each(|(out, sum)| *out += weight * sum);
            }
        }
        Ok(())
    };
    let tasks = blocks(len, distances.block());
    rt.for_work(distances.nanoseconds()).fold(tasks, TileSums::default, measure)?;
    Ok(table)
}
