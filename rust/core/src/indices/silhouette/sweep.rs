//! Silhouettes from all pairs, each measured once, for any number of labelings.
//!
//! The sorted rows are cut into blocks, and the tile of two blocks serves both. Every block takes
//! its tiles in the order of the rows, whichever thread measured them. So the result has the same
//! bits for any number of threads, and a row keeps only the sums that its [`Plan`] holds open.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::dispatch;

use super::coefficient;
use super::plan::Plan;
use crate::input::stream::{Buffers, Storage, Stream, Units};
use crate::input::{Matrix, NOISE, Partition, Points, Scale, SparsePoints, bit_rows};
use crate::kernels::pairs::{DistanceMatrix, Distances, Metric, PointSet, Singles, TileSums};
use crate::kernels::search::resolved;
use crate::memory::filled;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Labelings that together need more sums than this for each row take more than one sweep.
const MAX_SUMS_PER_ROW: usize = 256;
/// A scaled length whose square is about to lose digits.
const TINY: f64 = 1e-150;

/// Every row's coefficient under each labeling.
pub fn silhouettes(
    x: &Stream,
    metric: Metric,
    labelings: &[&Partition],
    rt: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    let scale = Scale::to_exponent(x.largest(rt)?, Scale::TOP_EXPONENT);
    // The first labeling of a plan needs a single slot, so let it be the one with most clusters.
    let mut order: Vec<usize> = (0..labelings.len()).collect();
    order.sort_by_key(|&place| Reverse(labelings[place].clusters()));
    let mut results = vec![Vec::new(); labelings.len()];
    let mut batches = vec![&order[..]];
    while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
        let plan = Plan::new(&batch.iter().map(|&place| labelings[place]).collect::<Vec<_>>())?;
        if plan.slots + 2 * batch.len() > MAX_SUMS_PER_ROW {
            batches.extend(batch.chunks(batch.len().div_ceil(2)));
            continue;
        }
        let points = match &x.storage {
            Storage::Dense(x) => read_dense(x, metric, &plan.rows, scale, rt)?,
            Storage::Columns(_) => unreachable!("its binding takes a data frame as one matrix"),
            Storage::Sparse(_) => {
                let units = if metric.reads_bits() { Units::Raw } else { Units::Scaled(scale) };
                let x = Stream { units, ..*x };
                PointSet::Sparse(SparsePoints::gather(&x, &plan.rows, metric.reads_bits(), rt)?)
            }
        };
        let block_sums = sweep(&Distances { points, metric }, &plan, rt)?;
        for (labeling, &place) in batch.iter().enumerate() {
            let (coefficients, some_vanish) = finish(&plan, &block_sums, labeling, x.rows())?;
            if some_vanish && metric == Metric::Euclidean {
                check_no_underflow(&Stream { units: Units::Scaled(scale), ..*x }, rt)?;
            }
            results[place] = coefficients;
        }
    }
    Ok(results)
}

fn read_dense(
    x: &Matrix,
    metric: Metric,
    rows: &[u32],
    scale: Scale,
    rt: &Runtime,
) -> Result<PointSet> {
    let (dims, is_euclidean) = (x.columns(), metric == Metric::Euclidean);
    let is_single = is_euclidean && matches!(x, Matrix::F32(_)) && Singles::suits(rows.len(), dims);
    if is_euclidean && !is_single && DistanceMatrix::suits(rows.len(), dims) {
        let matrix = DistanceMatrix::new(rows.len(), dims, rt, |columns, rt| {
            Points::gather(&x.section(0..x.rows(), columns), rows, scale, rt)
        });
        return matrix.map(PointSet::Matrix);
    }
    let points = read(x, metric, rows, scale, rt)?;
    Ok(if is_single {
        PointSet::Single(Singles::new(points, rt)?)
    } else {
        PointSet::Dense(points)
    })
}

/// The given rows in the form that `metric` measures.
pub(super) fn read(
    x: &Matrix,
    metric: Metric,
    rows: &[u32],
    scale: Scale,
    rt: &Runtime,
) -> Result<Points> {
    if metric.reads_bits() { bit_rows(x, rows, rt) } else { Points::gather(x, rows, scale, rt) }
}

/// What the rows of one block know so far. Each table has one run of them for a slot or labeling.
struct BlockSums {
    positions: Range<usize>,
    blocks_taken: usize,
    open_sums: Vec<f64>,
    own_sums: Vec<f64>,
    nearest: Vec<f64>,
}

fn sweep(distances: &Distances, plan: &Plan, rt: &Runtime) -> Result<Vec<BlockSums>> {
    let (len, labelings) = (plan.rows.len(), plan.labelings.len());
    let sides = || blocks(len, distances.block());
    let groups: Vec<_> = sides().map(|positions| plan.groups(positions)).collect();
    let blank = |positions: Range<usize>| {
        Ok(Mutex::new(BlockSums {
            blocks_taken: 0,
            open_sums: filled(plan.slots * positions.len(), 0.0)?,
            own_sums: vec![0.0; labelings * positions.len()],
            nearest: vec![f64::INFINITY; labelings * positions.len()],
            positions,
        }))
    };
    let block_sums = sides().map(blank).collect::<Result<Vec<_>>>()?;

    // Along anti-diagonals, where the tiles share no block and so seldom wait for each other.
    let count = block_sums.len();
    let tiles = (0..2 * count).flat_map(|sum| {
        ((sum + 1).saturating_sub(count)..=sum / 2).map(move |low| (low, sum - low))
    });
    let rt = rt.for_work(distances.nanoseconds());
    rt.fold(tiles, TileSums::default, |sums, (low, high)| {
        sums.measure(distances, [&groups[low], &groups[high]], low != high, &rt)?;
        let sums = &*sums;
        wait_for_turn(&block_sums[high], low, &rt)?.take(
            plan,
            &groups[low],
            &|g| sums.to_rows(g),
            &rt,
        );
        if low != high {
            wait_for_turn(&block_sums[low], high, &rt)?.take(
                plan,
                &groups[high],
                &|g| sums.to_others(g),
                &rt,
            );
        }
        Ok(())
    })?;
    let unlocked = |sums_so_far: Mutex<BlockSums>| {
        sums_so_far.into_inner().unwrap_or_else(PoisonError::into_inner)
    };
    Ok(block_sums.into_iter().map(unlocked).collect())
}

/// Waits until `sums_so_far` has taken the blocks before `block`, whose tiles were handed out earlier.
fn wait_for_turn<'a>(
    sums_so_far: &'a Mutex<BlockSums>,
    block: usize,
    rt: &Runtime,
) -> Result<MutexGuard<'a, BlockSums>> {
    loop {
        let sums_so_far = sums_so_far.lock().unwrap_or_else(PoisonError::into_inner);
        if sums_so_far.blocks_taken == block {
            return Ok(sums_so_far);
        }
        drop(sums_so_far);
        rt.check()?;
        std::thread::yield_now();
    }
}

impl BlockSums {
    /// Takes the sums from these rows to each group of the next block.
    fn take<'a>(
        &mut self,
        plan: &Plan,
        groups: &[Range<usize>],
        sums: &dyn Fn(usize) -> &'a [f64],
        rt: &Runtime,
    ) {
        dispatch!(rt.level(), _ => for (place, group) in groups.iter().enumerate() {
            let sums = sums(place);
            for labeling in 0..plan.labelings.len() {
                self.add(plan, labeling, group, sums);
            }
        });
        self.blocks_taken += 1;
    }

    #[inline(always)]
    fn add(&mut self, plan: &Plan, labeling: usize, group: &Range<usize>, sums: &[f64]) {
        let (labels, len) = (&plan.labelings[labeling], self.positions.len());
        let code = labels.codes[group.start];
        let Some(cluster) = labels.clusters.get(code as usize) else { return };
        let open = &mut self.open_sums[cluster.slot * len..][..len];
        if cluster.end != group.end {
            open.iter_mut().zip(sums).for_each(|(open, sum)| *open += sum);
            return;
        }
        let own = &mut self.own_sums[labeling * len..][..len];
        let nearest = &mut self.nearest[labeling * len..][..len];
        let (codes, sums) = (&labels.codes[self.positions.start..][..len], &sums[..len]);
        for row in 0..len {
            let sum = std::mem::take(&mut open[row]) + sums[row];
            let (is_own, mean) = (codes[row] == code, sum / cluster.size);
            own[row] += if is_own { sum } else { 0.0 };
            let mean = if is_own { f64::INFINITY } else { mean };
            nearest[row] = if mean < nearest[row] { mean } else { nearest[row] };
        }
    }
}

/// The coefficients, and whether some row is at next to no distance from two clusters.
fn finish(
    plan: &Plan,
    block_sums: &[BlockSums],
    labeling: usize,
    rows: usize,
) -> Result<(Vec<f64>, bool)> {
    let labels = &plan.labelings[labeling];
    let mut coefficients = filled(rows, f64::NAN)?;
    let mut some_vanish = false;
    for sums_so_far in block_sums {
        for (position, at) in
            sums_so_far.positions.clone().zip(labeling * sums_so_far.positions.len()..)
        {
            if labels.codes[position] != NOISE {
                let size = labels.clusters[labels.codes[position] as usize].size;
                let (own_sum, nearest) = (sums_so_far.own_sums[at], sums_so_far.nearest[at]);
                coefficients[plan.rows[position] as usize] = coefficient(own_sum, size, nearest);
                some_vanish |= size > 1.0 && own_sum.max(nearest) < TINY;
            }
        }
    }
    Ok((coefficients, some_vanish))
}

/// Rows at no distance are copies of each other, unless their differences were too small to square.
fn check_no_underflow(x: &Stream, rt: &Runtime) -> Result<()> {
    let mut buffers = Buffers::default();
    for rows in x.blocks(0..x.rows()) {
        rt.check()?;
        let block = x.read(rows.clone(), &mut buffers)?;
        if rows.flat_map(|row| block.row(row).values).any(|cell| *cell != 0.0 && cell.abs() < TINY)
        {
            resolved(0.0)?;
        }
    }
    Ok(())
}
