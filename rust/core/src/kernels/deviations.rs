//! Sums over the rows' deviations from the centres of [`moments`](super::moments).
//!
//! Each is a second pass over X, and those of chunks add up. Rows count by their weights.

use fearless_simd::dispatch;

use super::by_column::{self, Grouped, Pass};
use super::centres::{CentreDistances, Centres};
use super::moments::stripes;
use crate::input::stream::{Buffers, Row, Stream};
use crate::input::{NOISE, Partition};
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// For each cluster, the sum of its rows' distances from its centre.
pub fn radius_sums(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    if by_column::suits(x) {
        return radius_sums_by_column(x, labels, centres, rt);
    }
    let distances = CentreDistances::new(centres, x)?;
    sum_rows(
        x,
        labels,
        [labels.clusters(), 1],
        rt,
        #[inline(always)]
        |sums, row, own, weight, [zeros, _]| {
            let mut squared = [0.0];
            distances.measure(row, own..own + 1, zeros, &mut squared);
            sums[own] += weight * squared[0].sqrt();
        },
    )
}

fn radius_sums_by_column(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let anchors = Grouped::new(centres.anchors, x.dims())?;
    let offsets = Grouped::new(centres.offsets, x.dims())?;
    let (rt, codes) = (rt.for_work(x.cells() / 3 + x.rows() * 3), labels.codes());
    let tables = rt.map(stripes(x, labels.clusters()), |stripe| {
        let mut sums = zeroed::<f64>(labels.clusters())?;
        by_column::measure(
            (x, labels),
            stripe,
            (&anchors, Pass::Offset(&offsets)),
            &rt,
            |row, squared| {
                if let Some(sum) = sums.get_mut(codes[row] as usize) {
                    *sum += labels.weight(row) * squared.sqrt();
                }
            },
        )?;
        Ok(sums)
    });
    tables.map(added)
}

/// Clusters by columns: the sums of squared deviations.
pub fn column_squares(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let dims = x.dims();
    sum_rows(
        x,
        labels,
        [labels.clusters() * dims, 2],
        rt,
        #[inline(always)]
        |sums, row, own, weight, [steps, _]| {
            steps.resize(dims, 0.0);
            write_deviation(row, centres, own, steps);
            let sums = sums[own * dims..].iter_mut().zip(&*steps);
            sums.for_each(|(sum, step)| *sum += weight * step * step);
        },
    )
}

/// For each cluster, the sum of its rows' distances from its centre over those from the nearest other
/// centre, where 0 / 0 is 1. `places` has the number among `centres` of each cluster of `labels`.
pub fn radius_ratio_sums(
    x: &Stream,
    labels: &Partition,
    places: &[i32],
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (distances, count) = (CentreDistances::new(centres, x)?, centres.count());
    sum_rows(
        x,
        labels,
        [count, count],
        rt,
        #[inline(always)]
        |sums, row, own, weight, [zeros, squares]| {
            let own = places[own] as usize;
            squares.resize(count, 0.0);
            distances.measure(row, 0..count, zeros, squares);
            let inner = std::mem::replace(&mut squares[own], f64::INFINITY);
            let outer =
                f64::from_bits(squares.iter().fold(u64::MAX, |low, s| low.min(s.to_bits())));
            sums[own] += weight * if inner == outer { 1.0 } else { inner.sqrt() / outer.sqrt() };
        },
    )
}

/// Writes `row` less the centre of `cluster`.
#[inline(always)]
pub fn write_deviation(row: Row, centres: Centres, cluster: usize, out: &mut [f64]) {
    if row.columns.is_some() {
        out.fill(0.0);
    }
    row.write_to(out);
    let [anchor, offset] = centres.parts(cluster);
    out.iter_mut()
        .zip(anchor)
        .zip(offset)
        .for_each(|((out, anchor), offset)| *out = *out - anchor - offset);
}

/// A table of `cells` sums, to which `add(table, row, its cluster, its weight, scratch)` adds each
/// row in about `passes` passes over its cells.
fn sum_rows(
    x: &Stream,
    labels: &Partition,
    [cells, passes]: [usize; 2],
    rt: &Runtime,
    add: impl Fn(&mut [f64], Row, usize, f64, &mut [Vec<f64>; 2]) + Sync,
) -> Result<Vec<f64>> {
    let rt = rt.for_work((x.cells() / 3 + x.rows() * 3).saturating_mul(passes));
    let tables = rt.map(stripes(x, cells), |stripe| {
        let (mut sums, mut buffers, mut scratch) =
            (zeroed(cells)?, Buffers::default(), Default::default());
        for rows in x.blocks(stripe) {
            rt.check()?;
            let block = x.read(rows.clone(), &mut buffers)?;
            dispatch!(rt.level(), _ => for row in rows {
                if labels.codes()[row] != NOISE {
                    let own = labels.codes()[row] as usize;
                    add(&mut sums, block.row(row), own, labels.weight(row), &mut scratch);
                }
            });
        }
        Ok(sums)
    })?;
    Ok(added(tables))
}

/// The tables of the stripes, added in order.
pub fn added(tables: Vec<Vec<f64>>) -> Vec<f64> {
    let add = |mut sums: Vec<f64>, more: Vec<f64>| {
        sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        sums
    };
    tables.into_iter().reduce(add).unwrap_or_default()
}
