//! Sparse 0/1 columns: one step for each stored cell.

use super::Tables;
use crate::input::{Csr, NOISE, Partition};
use crate::kernels::flags::{Mark, scan_sparse};
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime};

pub(super) fn count(
    (cells, transposed): (&Csr, bool),
    partition: &Partition,
    tables: &Tables,
    rt: &Runtime,
) -> Result<()> {
    let (codes, width) = (partition.codes(), tables.present.width);
    let counters = partition.clusters().saturating_mul(width);
    let stored = cells.cells(0..cells.rows()).len();
    // Each task has counters for the whole table, so there are only as many as the cells repay.
    let tasks = (stored / counters.saturating_mul(8).max(1 << 18)).max(1);
    let tasks = blocks(cells.rows(), cells.rows().div_ceil(tasks).max(1));
    rt.for_work(stored).for_each(tasks, |lines| {
        let pass = |mark| -> Result<_> {
            let mut tally = zeroed::<u32>(counters)?;
            let visit = |line: usize, places: &[u32], flags: &[u8]| {
                let cells = places.iter().map(|&place| place as usize).zip(flags);
                if transposed {
                    for (row, &flag) in cells.filter(|&(row, _)| codes[row] != NOISE) {
                        tally[codes[row] as usize * width + line] += u32::from(flag);
                    }
                } else if codes[line] != NOISE {
                    let tally = &mut tally[codes[line] as usize * width..][..width];
                    cells.for_each(|(column, &flag)| tally[column] += u32::from(flag));
                }
            };
            let missing = scan_sparse((cells, transposed), lines.clone(), mark, codes, rt, visit)?;
            Ok((tally, missing))
        };
        let (present, any_missing) = pass(Mark::Ones)?;
        if any_missing {
            tables.missing.add(0, pass(Mark::Missing)?.0)?;
        }
        tables.present.add(0, present)
    })
}
