//! Silhouettes in linear time, for the metrics whose sums follow from a summary of each cluster.
//!
//! The summary may be of more rows than `x` holds, so a chunk is scored just as the whole is.

use fearless_simd::dispatch;

use super::{coefficient, from_sums};
use crate::input::space::unit_scale;
use crate::input::stream::{Buffers, Row, Stream, Units};
use crate::input::{Csr, NOISE, Points};
use crate::kernels::centres::{CentreDistances, Centres};
use crate::kernels::search::{Neighbours, Tree};
use crate::memory::{filled, zeroed};
use crate::{Error, Result, Runtime};

/// Directions whose squared distance is below this, at length 1, differ by rounding alone.
const PARALLEL: f64 = 1e-30;

/// From this many clusters on, a search among their centres is faster than measuring them all.
const MIN_SEARCHED_CLUSTERS: usize = 128;
/// The search ranks by seven digits, so it keeps the row's own cluster, the nearest and two more.
const CANDIDATES: usize = 4;

/// The summary for squared Euclidean distance: one entry a cluster, as in `Moments`.
pub struct Spheres<'a> {
    pub centres: Centres<'a>,
    pub sizes: &'a [f64],
    pub scatter: &'a [f64],
    pub blanks: &'a [f64],
}

/// Squared Euclidean distance, where the sum to a cluster is size * |row - centre|² + scatter.
///
/// Between directions that is twice the cosine distance. A row of zeros is at cosine distance 1
/// from every other, as in scikit-learn, so it adds 1 to each squared distance that it ends.
pub fn squared(x: &Stream, codes: &[u32], clusters: &Spheres, rt: &Runtime) -> Result<Vec<f64>> {
    let Spheres { centres, sizes, scatter, blanks } = *clusters;
    let distances = CentreDistances::new(centres, x)?;
    let cosine = matches!(x.units, Units::Directions);
    let unit = if cosine { unit_scale().apply(1.0).powi(2) } else { 0.0 };
    let spread: Vec<f64> =
        scatter.iter().zip(blanks).map(|(s, blanks)| s + unit * blanks).collect();
    let blank = |row: Row| if cosine && row.is_blank() { unit } else { 0.0 };
    let sum = |squared: f64, size: f64, spread: f64| {
        let total = size * squared + spread;
        if total < PARALLEL * unit * size { 0.0 } else { total }
    };
    if !x.is_sparse() && sizes.len() >= MIN_SEARCHED_CLUSTERS {
        return score_by_search(
            x,
            codes,
            clusters,
            &spread,
            rt,
            #[inline(always)]
            |row, cluster, is_own| {
                let (mut squared, blank) = ([0.0], blank(row));
                distances.measure(row, cluster..cluster + 1, &mut Vec::new(), &mut squared);
                sum(squared[0] + blank, sizes[cluster], spread[cluster])
                    - if is_own { 2.0 * blank } else { 0.0 }
            },
        );
    }
    score_rows(
        x,
        codes,
        sizes,
        rt,
        #[inline(always)]
        |row, own, scratch, sums| {
            distances.measure(row, 0..sizes.len(), scratch, sums);
            let blank = blank(row);
            for ((out, &size), &spread) in sums.iter_mut().zip(sizes).zip(&spread) {
                *out = sum(*out + blank, size, spread);
            }
            sums[own] -= 2.0 * blank;
        },
    )
}

/// Among many clusters. With the root of its mean `spread` as one more coordinate, a centre's squared
/// distance from a row is the row's mean to that cluster, so a neighbour search finds the least.
/// `sum_to(row, cluster, whether it is the row's own)` then gives the exact sums.
fn score_by_search(
    x: &Stream,
    codes: &[u32],
    Spheres { centres, sizes, .. }: &Spheres,
    spread: &[f64],
    rt: &Runtime,
    sum_to: impl Fn(Row, usize, bool) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let (dims, (mut lifted, origin)) = (x.dims(), centres.joined(1)?);
    for (cluster, cells) in lifted.cells_mut().chunks_exact_mut(dims + 1).enumerate() {
        cells[dims] = (spread[cluster] / sizes[cluster]).sqrt();
    }
    let tree = Tree::new(lifted, rt)?;
    let mut coefficients = filled(x.rows(), f64::NAN)?;
    let block = ((1 << 16) / dims).max(1).next_multiple_of(32);
    let tasks = coefficients.chunks_mut(block).zip((0..).step_by(block));
    rt.for_work(x.cells().saturating_mul(sizes.len()) / 50).fold(
        tasks,
        Buffers::default,
        |buffers, (out, first)| {
            let (rt, block) = (rt.share(0, 1), x.read(first..first + out.len(), buffers)?);
            let mut cells = zeroed(out.len() * (dims + 1))?;
            for (cells, row) in cells.chunks_exact_mut(dims + 1).zip(first..) {
                for ((out, cell), origin) in
                    cells.iter_mut().zip(block.row(row).values).zip(&origin)
                {
                    *out = cell - origin;
                }
            }
            let (points, ids) = Tree::order(Points::new(cells, dims + 1), &rt)?;
            let found = Neighbours::of_others(&tree, &points, CANDIDATES, &rt)?;
            dispatch!(rt.level(), _ => for (position, &id) in ids.iter().enumerate() {
                let (row, own) = (block.row(first + id as usize), codes[first + id as usize]);
                if own != NOISE {
                    let (own, mut nearest) = (own as usize, f64::INFINITY);
                    for &at in found.of(position) {
                        let rival = tree.ids()[at as usize] as usize;
                        if rival != own {
                            nearest = nearest.min(sum_to(row, rival, false) / sizes[rival]);
                        }
                    }
                    out[id as usize] = coefficient(sum_to(row, own, true), sizes[own], nearest);
                }
            });
            Ok(())
        },
    )?;
    Ok(coefficients)
}

/// Rows as sets of features, at the distance of how many features only one of them has.
///
/// `counts` has a row for each feature and a column for each cluster. The values of `x` are unread.
pub fn sets(
    x: &Stream,
    codes: &[u32],
    counts: &Csr,
    sizes: &[f64],
    rt: &Runtime,
) -> Result<Vec<f64>> {
    if (counts.rows(), counts.columns) != (x.dims(), sizes.len()) || !x.is_sparse() {
        return Err(Error::Invalid("the counts do not fit the features".into()));
    }
    let (mut clusters, mut buffer) = (Vec::new(), Vec::new());
    let stored = counts.cells(0..counts.rows());
    counts.read_columns(stored.clone(), &mut clusters)?;
    let tallies = counts.values.read_rows(stored, &mut buffer);
    let mut features = vec![0.0; sizes.len()];
    clusters.iter().zip(tallies).for_each(|(&cluster, tally)| features[cluster as usize] += tally);

    score_rows(
        x,
        codes,
        sizes,
        rt,
        #[inline(always)]
        |row, _, _, sums| {
            let held = row.columns.unwrap_or_default();
            sums.fill(0.0);
            for &feature in held {
                let cells = counts.cells(feature as usize..feature as usize + 1);
                if cells.len() == sums.len() {
                    sums.iter_mut()
                        .zip(&tallies[cells])
                        .for_each(|(shared, tally)| *shared += tally);
                } else {
                    cells.for_each(|cell| sums[clusters[cell] as usize] += tallies[cell]);
                }
            }
            for ((sum, size), features) in sums.iter_mut().zip(sizes).zip(&features) {
                *sum = (size * held.len() as f64 + features - 2.0 * *sum).max(0.0);
            }
        },
    )
}

/// `write_sums(row, its cluster, scratch, sums)` gives a row's sum of distances to each cluster.
fn score_rows(
    x: &Stream,
    codes: &[u32],
    sizes: &[f64],
    rt: &Runtime,
    write_sums: impl Fn(Row, usize, &mut Vec<f64>, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let mut coefficients = filled(x.rows(), f64::NAN)?;
    let block = x.block_rows();
    let tasks = coefficients.chunks_mut(block).zip((0..).step_by(block));
    rt.for_work((x.cells() / 8 + 2 * x.rows()).saturating_mul(sizes.len())).fold(
        tasks,
        || (Buffers::default(), Vec::new(), vec![0.0; sizes.len()]),
        |(buffers, scratch, sums), (out, first)| {
            let block = x.read(first..first + out.len(), buffers)?;
            dispatch!(rt.level(), _ => for (out, row) in out.iter_mut().zip(first..) {
                if codes[row] != NOISE {
                    write_sums(block.row(row), codes[row] as usize, scratch, sums);
                    *out = from_sums(sums, sizes, codes[row] as usize);
                }
            });
            Ok(())
        },
    )?;
    Ok(coefficients)
}
