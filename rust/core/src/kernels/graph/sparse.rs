//! Neighbours among sparse rows, from an inverted index: a row meets only those that share a column.

use super::{NeighbourLists, Tally};
use crate::input::space::unit_scale;
use crate::input::stream::{Stream, Units};
use crate::input::{Scale, SparsePoints};
use crate::kernels::distinct::Ties;
use crate::kernels::search::rounded;
use crate::memory::{collected, filled, zeroed};
use crate::{Result, Runtime};

/// A squared distance below this share of the squared lengths is measured again from differences.
const CANCELLATION: f64 = 1e-4;
/// An approximate search reads this many entries of the index for each neighbour wanted...
const ENTRIES_PER_NEIGHBOUR: usize = 512;
/// ...and then measures this many rows in full.
const CANDIDATES_PER_NEIGHBOUR: usize = 16;

/// `x` is sparse, and in [`Units::Scaled`] or [`Units::Directions`].
/// In the latter a row of zeros is at a right angle to every row.
///
/// Unless `exact`, a column that many rows use leads only to those where it weighs most.
pub(super) fn sparse_neighbours(
    x: &Stream,
    kept: &[u32],
    k: usize,
    ties: Ties,
    exact: bool,
    rt: &Runtime,
) -> Result<NeighbourLists> {
    let len = kept.len();
    // Points are numbered in the order that breaks ties.
    let mut order = collected(0..len as u32)?;
    let mut points = SparsePoints::gather(x, kept, false, rt)?;
    if ties == Ties::ByValue {
        order.sort_by(|&a, &b| {
            let first = points.differences(a as usize, b as usize).find(|&gap| gap != 0.0);
            first.unwrap_or(0.0).total_cmp(&0.0)
        });
        points = SparsePoints::gather(
            x,
            &collected(order.iter().map(|&place| kept[place as usize]))?,
            false,
            rt,
        )?;
    }
    let mut point_of_row: Vec<u32> = zeroed(len)?;
    order.iter().zip(0..).for_each(|(&row, point)| point_of_row[row as usize] = point);

    let (scale, cosine) = match x.units {
        Units::Raw => (Scale::NONE, false),
        Units::Scaled(scale) => (scale, false),
        Units::Directions => (unit_scale(), true),
    };
    let length = |point: usize| match cosine {
        true => scale.apply(1.0).powi(2),
        false => points.row(point).1.iter().map(|value| value * value).sum(),
    };
    let index = Index::new(&points, collected((0..len).map(length))?, k, exact, rt)?;

    let mut lists = NeighbourLists::zeroed(len, k)?;
    let rt = rt.for_work(len.saturating_mul(len));
    rt.fold(
        lists.blocks_mut(16, k),
        || None,
        |scratch, (first, (rows, distances))| {
            let scratch = match scratch {
                Some(scratch) => scratch,
                None => scratch.insert(Scratch::new(&points)?),
            };
            let outs = rows.chunks_exact_mut(k).zip(distances.chunks_exact_mut(k));
            for ((rows, distances), &point) in outs.zip(&point_of_row[first..]) {
                scratch.best.clear();
                match exact {
                    true => index.try_all(point as usize, scratch),
                    false => index.try_likely(point as usize, scratch),
                }
                for ((row, distance), best) in rows.iter_mut().zip(distances).zip(&scratch.best) {
                    (*row, *distance) =
                        (order[best.point as usize], scale.undo(best.squared.sqrt()));
                }
            }
            Ok(())
        },
    )?;
    Ok(lists)
}

struct Index<'a> {
    points: &'a SparsePoints,
    squared_lengths: Vec<f64>,
    k: usize,
    /// Where each column's entries start.
    starts: Vec<usize>,
    /// The points that use each column, and their values there.
    entries: Vec<(u32, f64)>,
    /// For the approximate search: the shortest points, which are nearest if none shares a column.
    shortest: Vec<u32>,
}

struct Candidate {
    squared: f64,
    point: u32,
}

struct Scratch {
    /// By point, and all zeros between searches; `cells` is the same by column.
    products: Vec<f64>,
    cells: Vec<f64>,
    tally: Tally,
    likely: Vec<(u64, u32)>,
    best: Vec<Candidate>,
}

impl Scratch {
    fn new(points: &SparsePoints) -> Result<Self> {
        let (products, cells) = (zeroed(points.len())?, zeroed(points.dims())?);
        let tally = Tally::new(points.len())?;
        Ok(Self { products, cells, tally, likely: Vec::new(), best: Vec::new() })
    }
}

impl<'a> Index<'a> {
    fn new(
        points: &'a SparsePoints,
        squared_lengths: Vec<f64>,
        k: usize,
        exact: bool,
        rt: &Runtime,
    ) -> Result<Self> {
        // Each count sits two places on, so that filling moves it to where its column ends.
        let mut starts: Vec<usize> = zeroed(points.dims() + 2)?;
        for &column in (0..points.len()).flat_map(|point| points.row(point).0) {
            starts[column as usize + 2] += 1;
        }
        (1..starts.len()).for_each(|column| starts[column] += starts[column - 1]);
        let mut entries = filled(points.cells().len(), (0, 0.0f64))?;
        for point in 0..points.len() {
            let (columns, values) = points.row(point);
            for (&column, &value) in columns.iter().zip(values) {
                entries[starts[column as usize + 1]] = (point as u32, value);
                starts[column as usize + 1] += 1;
            }
        }
        let mut shortest = Vec::new();
        if !exact {
            for span in starts.windows(2) {
                rt.check()?;
                entries[span[0]..span[1]].sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            }
            shortest = collected(0..points.len() as u32)?;
            shortest.sort_by_key(|&point| squared_lengths[point as usize].to_bits());
            shortest.truncate(k + 1);
        }
        Ok(Self { points, squared_lengths, k, starts, entries, shortest })
    }

    fn column(&self, column: u32) -> &[(u32, f64)] {
        &self.entries[self.starts[column as usize]..self.starts[column as usize + 1]]
    }

    fn try_all(&self, point: usize, Scratch { products, best, .. }: &mut Scratch) {
        let (columns, values) = self.points.row(point);
        for (&column, &value) in columns.iter().zip(values) {
            for &(other, cell) in self.column(column) {
                products[other as usize] += value * cell;
            }
        }
        let (own, mut reach) = (self.squared_lengths[point], f64::INFINITY);
        for (other, (product, length)) in products.iter_mut().zip(&self.squared_lengths).enumerate()
        {
            let product = std::mem::take(product);
            // Later points lose ties, so those that only equal the reach are passed over.
            if own + length - 2.0 * product < reach {
                reach = self.offer(point, other, product, best);
            }
        }
    }

    fn try_likely(&self, point: usize, scratch: &mut Scratch) {
        let Scratch { cells, tally, likely, best, .. } = scratch;
        let (columns, values) = self.points.row(point);
        // Rare columns come first, and leave what they do not use to the common ones.
        likely.clear();
        likely.extend(
            columns.iter().zip(0..).map(|(&c, place)| (self.column(c).len() as u64, place)),
        );
        likely.sort_unstable();
        let mut budget = ENTRIES_PER_NEIGHBOUR * self.k;
        for (done, &(_, place)) in likely.iter().enumerate() {
            let (entries, value) = (self.column(columns[place as usize]), values[place as usize]);
            let entries = &entries[..entries.len().min(budget.div_ceil(columns.len() - done))];
            let products = entries.iter().map(|&(other, cell)| (other, value * cell));
            tally.add(products.filter(|&(_, product)| product > 0.0));
            budget -= entries.len();
        }

        likely.clear();
        let own = self.squared_lengths[point];
        tally.drain(|other, product| {
            let at_most = own + self.squared_lengths[other as usize] - 2.0 * product;
            likely.push((at_most.max(0.0).to_bits(), other));
        });
        let kept = CANDIDATES_PER_NEIGHBOUR * self.k;
        if likely.len() > kept {
            likely.select_nth_unstable(kept);
            likely.truncate(kept);
        }
        likely.extend(self.shortest.iter().map(|&other| (0, other)));
        likely.sort_unstable_by_key(|&(_, other)| other);
        likely.dedup_by_key(|&mut (_, other)| other);

        columns.iter().zip(values).for_each(|(&column, &value)| cells[column as usize] = value);
        for &(_, other) in &*likely {
            let (columns, values) = self.points.row(other as usize);
            let product =
                columns.iter().zip(values).map(|(&c, value)| cells[c as usize] * value).sum();
            self.offer(point, other as usize, product, best);
        }
        columns.iter().for_each(|&column| cells[column as usize] = 0.0);
    }

    /// Enters `other` among the `best` if it is near enough, and returns the squared distance that
    /// the next must be under. Points must be offered in ascending order.
    #[inline]
    fn offer(&self, point: usize, other: usize, product: f64, best: &mut Vec<Candidate>) -> f64 {
        let lengths = self.squared_lengths[point] + self.squared_lengths[other];
        let mut squared = lengths - 2.0 * product;
        if squared < CANCELLATION * lengths {
            squared = self.points.differences(point, other).map(|gap| gap * gap).sum();
        }
        if other != point {
            let place = best.partition_point(|rival| rounded(rival.squared) <= rounded(squared));
            best.insert(place, Candidate { squared, point: other as u32 });
            best.truncate(self.k);
        }
        match best.get(self.k - 1).map(|worst| worst.squared) {
            None => f64::INFINITY,
            Some(0.0) => f64::NEG_INFINITY,
            // So near, the product has too few digits to rule a point out.
            Some(worst) => worst.max(CANCELLATION * self.squared_lengths[point]),
        }
    }
}
