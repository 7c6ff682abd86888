//! What `select_k` measures of a clustering: how compact each cluster is, and how well each border
//! between neighbouring clusters is marked by a valley in density or by a gap.

mod clusters;
mod links;
mod valley;

use clusters::Clusters;
use fearless_simd::dispatch;
pub use links::Graph;
use links::{Links, Mutual};
pub use valley::{Valley, deepest_valley};

use crate::memory::{collected, filled};
use crate::{Result, Runtime};

/// Each cluster's borders with this many others are tested: those that it has most links to.
const BORDERS: usize = 3;

/// Rows in random order, so that the first rows of a cluster are a sample of it.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub cells: &'a [f32],
    pub dims: usize,
    /// Frequencies.
    pub weights: &'a [f64],
    /// For each column, the variance of what rounding or ties hide of a value.
    pub noise: &'a [f64],
}

impl Rows<'_> {
    #[inline(always)]
    fn row(&self, row: u32) -> &[f32] {
        &self.cells[row as usize * self.dims..][..self.dims]
    }
}

pub struct Cluster {
    pub weight: f64,
    /// The mean silhouette, with root mean square distances to clusters in place of mean ones.
    pub silhouette: f64,
    /// The share of its rows' links that leave it.
    pub cut: f64,
}

pub struct Border {
    pub clusters: [u32; 2],
    pub valley: Valley,
    /// The density on the border over that on a section through the middle of either cluster.
    pub contact: f64,
    /// How many links cross the thinner of those two sections.
    pub section_links: f64,
    /// The spacing of the rows on the sparser of those sections, over that on the border.
    pub crowding: f64,
}

pub struct Separation {
    pub clusters: Vec<Cluster>,
    pub borders: Vec<Border>,
}

/// Each labeling must have two or more clusters, numbered from 0 with none empty.
pub fn measure(
    rows: Rows,
    graph: Graph,
    labelings: &[&[u32]],
    rt: &Runtime,
) -> Result<Vec<Separation>> {
    let rt = rt.for_work(rows.weights.len() * (rows.dims + 50) * 10 * labelings.len());
    let links = Links::new(rows, graph, &rt)?;
    let inner = rt.share(1, labelings.len());
    rt.map(labelings.iter(), |labels| measure_one(rows, &links, labels, &inner))
}

fn measure_one(rows: Rows, links: &Links, labels: &[u32], rt: &Runtime) -> Result<Separation> {
    let clusters = Clusters::new(rows, labels, rt)?;
    let each = || 0..clusters.len() as u32;
    let outward = rt.map(each(), |own| Ok(links.leaving(own, clusters.members(own), labels)))?;
    let compactness = clusters.silhouettes(rt)?;

    let mut neighbours = filled(clusters.len(), Vec::new())?;
    let mut closest = filled(clusters.len(), 0)?;
    for (own, (outward, &(_, nearest))) in each().zip(outward.iter().zip(&compactness)) {
        closest[own as usize] = outward.first().map_or(nearest, |link| link.cluster);
        for other in outward.iter().take(BORDERS).map(|link| link.cluster).chain([nearest]) {
            if !neighbours[own as usize].contains(&other) {
                neighbours[own as usize].push(other);
                neighbours[other as usize].push(own);
            }
        }
    }
    let pairs: Vec<[u32; 2]> = each()
        .flat_map(|a| neighbours[a as usize].iter().filter(move |&&b| a < b).map(move |&b| [a, b]))
        .collect();
    let tested = rt.map(pairs.iter(), |&[a, b]| {
        let [of_a, of_b] = [a, b].map(|own| &neighbours[own as usize]);
        let beside: Vec<u32> = of_a.iter().copied().filter(|other| of_b.contains(other)).collect();
        dispatch!(rt.level(), _ => valley::between(&clusters, [a, b], &beside))
    })?;

    // Each cluster is cut through its mean, parallel to its closest border.
    let mut is_beyond = filled(labels.len(), false)?;
    for (&[a, b], (_, direction)) in pairs.iter().zip(&tested) {
        for (own, _) in [(a, b), (b, a)].into_iter().filter(|&(c, d)| closest[c as usize] == d) {
            let middle = dot(clusters.mean(own), direction);
            for &row in clusters.members(own) {
                is_beyond[row as usize] = dot(rows.row(row), direction) > middle;
            }
        }
    }
    let sections =
        rt.map(each(), |own| Ok(links.section(clusters.members(own), labels, &is_beyond)))?;

    let borders = pairs.iter().zip(tested).map(|(&[a, b], (valley, _))| {
        let [of_a, of_b] = [a, b].map(|own| sections[own as usize]);
        let [from_a, from_b] = [(a, b), (b, a)].map(|(from, to)| {
            let link = outward[from as usize].iter().find(|link| link.cluster == to);
            link.map_or(Mutual::default(), |link| link.mutual)
        });
        let (weight, density) = (from_a.weight + from_b.weight, from_a.density + from_b.density);
        let spacing = Mutual { weight, density, ..from_a }.spacing();
        Border {
            clusters: [a, b],
            valley,
            contact: density / of_a.density.min(of_b.density).max(1e-100),
            section_links: of_a.count.min(of_b.count),
            crowding: of_a.spacing().max(of_b.spacing()).min(1e100) / spacing,
        }
    });
    let summaries = each().map(|own| {
        let weight = clusters.weight(own);
        let leaving: f64 = outward[own as usize].iter().map(|link| link.weight).sum();
        Cluster { weight, silhouette: compactness[own as usize].0, cut: leaving / weight }
    });
    Ok(Separation { borders: collected(borders)?, clusters: collected(summaries)? })
}

/// The sum of `term` over the columns of two rows, in eight lanes so that it vectorises.
#[inline(always)]
fn column_sum(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
    }
    let rest: f32 = rest_a.iter().zip(rest_b).map(|(&a, &b)| term(a, b)).sum();
    (0..4).map(|lane| sums[lane] + sums[lane + 4]).sum::<f32>() + rest
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    column_sum(a, b, |a, b| a * b)
}

#[inline(always)]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    column_sum(a, b, |a, b| (a - b) * (a - b))
}
