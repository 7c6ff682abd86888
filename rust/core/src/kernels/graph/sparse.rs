//! Neighbours among sparse rows, from an inverted index: a row meets only those that share a column.

use super::groups::Groups;
use super::{NeighbourLists, Tally};
use crate::input::space::unit_scale;
use crate::input::stream::{Storage, Stream, Units};
use crate::input::{Scale, SparsePoints};
use crate::kernels::distinct::Ties;
use crate::kernels::search::rounded;
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

/// A squared distance below this share of the squared lengths is measured again from differences.
const CANCELLATION: f64 = 1e-4;
/// An approximate search reads this many entries of the index for each neighbour wanted, and then
/// measures this many rows in full.
const ENTRIES_PER_NEIGHBOUR: usize = 400;
const CANDIDATES_PER_NEIGHBOUR: usize = 8;
/// Then it tries the neighbours' neighbours this many times.
const DESCENTS: usize = 2;

/// Among the `kept` rows of a sparse `x`, which are enough to fill the lists.
/// Under the `cosine` a row of zeros is at a
/// right angle to every row.
///
/// Unless `exact`, a column that many rows use leads only to those where it weighs most,
/// and neighbours' neighbours make up for the rest.
pub fn sparse_neighbours(
    x: Storage,
    cosine: bool,
    kept: &[u32],
    ties: Ties,
    k: usize,
    exact: bool,
    rt: &Runtime,
) -> Result<NeighbourLists> {
    let largest = Stream { storage: x, units: Units::Raw }.largest(rt)?;
    let scale =
        if cosine { unit_scale() } else { Scale::to_exponent(largest, Scale::TOP_EXPONENT) };
    let x = &Stream {
        storage: x,
        units: if cosine { Units::Directions } else { Units::Scaled(scale) },
    };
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

    let length = |point: usize| match cosine {
        true => scale.apply(1.0).powi(2),
        false => points.row(point).1.iter().map(|value| value * value).sum(),
    };
    let index = Index::new(&points, collected((0..len).map(length))?, k, exact, rt)?;

    let mut lists = NeighbourLists::zeroed(len, k)?;
    let rt = rt.for_work(len.saturating_mul(len));
    let mut links: Option<Groups<u32>> = None;
    for descents_left in (0..=if exact { 0 } else { DESCENTS }).rev() {
        rt.fold(
            lists.blocks_mut(16, k),
            || None,
            |scratch, (first, (rows, distances))| {
                let scratch = match scratch {
                    Some(scratch) => scratch,
                    None => scratch.insert(Scratch::new(len, points.dims())?),
                };
                let outs = rows.chunks_exact_mut(k).zip(distances.chunks_exact_mut(k));
                for ((rows, distances), &point) in outs.zip(&point_of_row[first..]) {
                    scratch.best.clear();
                    match &links {
                        Some(links) => index.try_linked(point as usize, links, scratch),
                        None if exact => index.try_all(point as usize, scratch),
                        None => index.try_likely(point as usize, scratch),
                    }
                    for ((row, distance), best) in rows.iter_mut().zip(distances).zip(&scratch.best)
                    {
                        (*row, *distance) =
                            (order[best.point as usize], scale.undo(best.squared.sqrt()));
                    }
                }
                Ok(())
            },
        )?;
        if descents_left > 0 {
            // Each point's own list, and then those that list it, by the rank that they give it.
            let link =
                |cell: usize| (point_of_row[cell / k], point_of_row[lists.rows[cell] as usize]);
            let by_rank = || (0..k).flat_map(|rank| (rank..len * k).step_by(k)).map(link);
            links =
                Some(Groups::new(len, || by_rank().chain(by_rank().map(|(from, to)| (to, from))))?);
        }
    }
    Ok(lists)
}

struct Index<'a> {
    points: &'a SparsePoints,
    squared_lengths: Vec<f64>,
    k: usize,
    /// For each column, the points that use it and their values there.
    entries: Groups<(u32, f64)>,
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
    fn new(len: usize, dims: usize) -> Result<Self> {
        let (products, cells) = (zeroed(len)?, zeroed(dims)?);
        let tally = Tally::new(len)?;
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
        let cells = |point: usize| {
            let (columns, values) = points.row(point);
            columns.iter().zip(values).map(move |(&column, &value)| (column, (point as u32, value)))
        };
        let mut entries =
            Groups::new(points.dims(), || (0..squared_lengths.len()).flat_map(cells))?;
        let mut shortest = Vec::new();
        if !exact {
            for span in entries.starts.windows(2) {
                rt.check()?;
                entries.items[span[0]..span[1]].sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            }
            shortest = collected(0..squared_lengths.len() as u32)?;
            shortest.sort_by_key(|&point| squared_lengths[point as usize].to_bits());
            shortest.truncate(k + 1);
        }
        Ok(Self { points, squared_lengths, k, entries, shortest })
    }

    fn column(&self, column: u32) -> &[(u32, f64)] {
        self.entries.of(column as usize)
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
        let Scratch { tally, likely, .. } = scratch;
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
        self.measure_likely(point, scratch);
    }

    fn try_linked(&self, point: usize, links: &Groups<u32>, scratch: &mut Scratch) {
        let Scratch { tally, likely, .. } = scratch;
        let linked = |point: u32| links.of(point as usize).iter().copied().take(2 * self.k);
        for other in linked(point as u32) {
            tally.add(linked(other).chain([other]).map(|next| (next, 1.0)));
        }
        likely.clear();
        tally.drain(|other, _| likely.push((0, other)));
        self.measure_likely(point, scratch);
    }

    fn measure_likely(&self, point: usize, Scratch { cells, likely, best, .. }: &mut Scratch) {
        likely.sort_unstable_by_key(|&(_, other)| other);
        likely.dedup_by_key(|&mut (_, other)| other);
        let (columns, values) = self.points.row(point);
        let mut reach = f64::INFINITY;
        columns.iter().zip(values).for_each(|(&column, &value)| cells[column as usize] = value);
        for &(_, other) in &*likely {
            let (columns, values) = self.points.row(other as usize);
            let product: f64 =
                columns.iter().zip(values).map(|(&c, value)| cells[c as usize] * value).sum();
            let lengths = self.squared_lengths[point] + self.squared_lengths[other as usize];
            if lengths - 2.0 * product < reach {
                reach = self.offer(point, other as usize, product, best);
            }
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
