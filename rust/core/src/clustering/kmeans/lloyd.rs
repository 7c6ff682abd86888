//! Lloyd's iteration. Only the rows that change cluster update the sums.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};

use super::Options;
use super::rows::{BLOCK, LANES, Rows, total};
use crate::kernels::distance::{Column, ExactSquares, Sixteen, group, tile};
use crate::kernels::search::lanes;
use crate::memory::{collected, filled, reserved, zeroed};
use crate::{Result, Runtime};

const UNASSIGNED: u32 = u32::MAX;
const PANELS: usize = BLOCK / LANES;

pub(super) struct Run {
    pub labels: Vec<u32>,
    pub centres: Vec<f32>,
    pub inertia: f64,
}

/// What one panel's rows know of their nearest centres.
#[derive(Clone, Copy)]
struct Nearest {
    labels: Sixteen<u32>,
    squared: Sixteen<f32>,
}

impl Nearest {
    const UNKNOWN: Self =
        Self { labels: Sixteen([UNASSIGNED; LANES]), squared: Sixteen([f32::INFINITY; LANES]) };
}

/// A row that left a cluster, and that cluster.
type Change = (u32, u32);

pub(super) fn run(rows: &Rows, seeds: &[usize], options: Options, rt: &Runtime) -> Result<Run> {
    let rt = rt.for_work(rows.nanoseconds(seeds.len()));
    let mut centres = Centres::new(rows, seeds)?;
    let mut nearest = filled(rows.weights.len(), Nearest::UNKNOWN)?;
    let mut inertia = f64::INFINITY;
    for iteration in 0..=options.max_iterations {
        let blocks = rt.map(nearest.chunks_mut(PANELS).enumerate(), |(block, nearest)| {
            Ok(dispatch!(rt.level(), simd => assign(simd, rows, &centres, block * PANELS, nearest)))
        })?;
        let before = std::mem::replace(&mut inertia, blocks.iter().map(|block| block.0).sum());
        for &(row, old) in blocks.iter().flat_map(|block| &block.1) {
            let row = row as usize;
            centres.transfer(rows, row, old, nearest[row / LANES].labels.0[row % LANES]);
        }
        let has_converged =
            before - inertia <= options.tolerance * inertia && !centres.members.contains(&0);
        if has_converged || iteration == options.max_iterations || !centres.update(rows, &nearest) {
            break;
        }
    }
    let labels = collected((0..rows.len).map(|row| nearest[row / LANES].labels.0[row % LANES]))?;
    Ok(Run { labels, centres: centres.cells, inertia })
}

struct Centres {
    cells: Vec<f32>,
    sums: Vec<f64>,
    weights: Vec<f64>,
    /// Rows with weight, counted apart because `weights` need not return to exactly 0.
    members: Vec<u32>,
    has_changed: Vec<bool>,
}

impl Centres {
    fn new(rows: &Rows, seeds: &[usize]) -> Result<Self> {
        let k = seeds.len();
        let mut cells = reserved(k * rows.dims)?;
        seeds.iter().for_each(|&row| cells.extend(rows.row(row)));
        Ok(Self {
            cells,
            sums: zeroed(k * rows.dims)?,
            weights: zeroed(k)?,
            members: zeroed(k)?,
            has_changed: zeroed(k)?,
        })
    }

    fn transfer(&mut self, rows: &Rows, row: usize, from: u32, to: u32) {
        for (cluster, sign) in [(from, -1), (to, 1)] {
            if cluster != UNASSIGNED && rows.weight(row) > 0.0 {
                let (cluster, weight) = (cluster as usize, f64::from(sign) * rows.weight(row));
                for (sum, cell) in self.sums[cluster * rows.dims..].iter_mut().zip(rows.row(row)) {
                    *sum += weight * f64::from(cell);
                }
                self.weights[cluster] += weight;
                self.members[cluster] = self.members[cluster].wrapping_add_signed(sign);
                self.has_changed[cluster] = true;
            }
        }
    }

    /// Moves each centre to its mean, and one without rows to the row of most inertia.
    /// False if none moved.
    fn update(&mut self, rows: &Rows, nearest: &[Nearest]) -> bool {
        let inertia =
            |row: usize| rows.weight(row) * f64::from(nearest[row / LANES].squared.0[row % LANES]);
        let (mut ceiling, mut moved) = (f64::INFINITY, false);
        for (cluster, cells) in self.cells.chunks_exact_mut(rows.dims).enumerate() {
            let sums = &mut self.sums[cluster * rows.dims..][..rows.dims];
            if self.members[cluster] == 0 {
                sums.fill(0.0);
                self.weights[cluster] = 0.0;
                let free =
                    (0..rows.len).filter(|&row| 0.0 < inertia(row) && inertia(row) < ceiling);
                if let Some(row) = free.max_by(|&a, &b| inertia(a).total_cmp(&inertia(b))) {
                    cells.iter_mut().zip(rows.row(row)).for_each(|(out, cell)| *out = cell);
                    (ceiling, moved) = (inertia(row), true);
                }
            } else if std::mem::take(&mut self.has_changed[cluster]) {
                moved = true;
                let weight = self.weights[cluster];
                cells.iter_mut().zip(sums).for_each(|(out, sum)| *out = (*sum / weight) as f32);
            }
        }
        moved
    }
}

/// Updates `nearest` for one block, and returns its inertia and changes.
#[inline(always)]
fn assign<S: Simd>(
    simd: S,
    rows: &Rows,
    centres: &Centres,
    first_panel: usize,
    nearest: &mut [Nearest],
) -> (f64, Vec<Change>) {
    let (mut sums, mut changes) = (f32x16::splat(simd, 0.0), Vec::new());
    let (cells, k) = (&centres.cells[..], centres.members.len());
    for (nearest, panel) in nearest.iter_mut().zip(first_panel..) {
        let columns = rows.panel(panel);
        let (mut squared, mut labels) =
            (f32x16::splat(simd, f32::INFINITY), u32x16::splat(simd, 0));
        for first in (0..k).step_by(4) {
            let tried = group(cells, rows.dims, first, k - 1);
            let found = tile::<S, f32x16<S>, ExactSquares, 1, 4>(simd, columns, tried);
            for ([found], label) in found.into_iter().zip(first as u32..) {
                labels = found.simd_lt(squared).select(u32x16::splat(simd, label), labels);
                squared = squared.min(found);
            }
        }
        let changed = labels.simd_ne(u32x16::load_array_ref(simd, &nearest.labels.0));
        for lane in lanes(changed.to_bitmask()) {
            changes.push(((panel * LANES + lane) as u32, nearest.labels.0[lane]));
        }
        *nearest =
            Nearest { labels: Sixteen(labels.to_array()), squared: Sixteen(squared.to_array()) };
        sums += squared * rows.weights[panel].load(simd)[0];
    }
    (total(sums.to_array()), changes)
}
