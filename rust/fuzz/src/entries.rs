//! The core's entry points, called as the bindings call them.

use fastcvi_core::clustering::{kmeans, leiden::leiden};
use fastcvi_core::indices::dcvi::clustering::{Constants, mst_dcvi};
use fastcvi_core::indices::dcvi::{cores::Cores, neighbourhoods::Neighbourhoods, score};
use fastcvi_core::indices::silhouette::{linear, sorted, sweep, tiled};
use fastcvi_core::indices::{self, mutual_information, rand};
use fastcvi_core::input::features::{Coding, Features};
use fastcvi_core::input::stream::{Storage, Units};
use fastcvi_core::input::{Metric, Partition, Scale, Space, codes};
use fastcvi_core::kernels::centres::Centres;
use fastcvi_core::kernels::contingency::Contingency;
use fastcvi_core::kernels::distinct::Ties;
use fastcvi_core::kernels::graph::{Accuracy, Graph, NeighbourLists};
use fastcvi_core::kernels::pairs::{self, RankedPairs};
use fastcvi_core::kernels::patterns::{Bitsets, Itemsets};
use fastcvi_core::kernels::{counts, deviations, moments, nearest_row, scatter, summary};
use fastcvi_core::{Result, Runtime};

use crate::case::Case;

pub struct Entry {
    pub name: &'static str,
    /// How far two code paths may differ. `None` if rounding may send them different ways.
    pub tolerance: Option<f64>,
    pub run: fn(&Case, &Runtime) -> Result<Vec<f64>>,
}

macro_rules! entries {
    ($($run:ident: $tolerance:expr),* $(,)?) => {
        &[$(Entry { name: stringify!($run), tolerance: $tolerance, run: $run }),*]
    };
}

const EXACT: Option<f64> = Some(0.0);
const CLOSE: Option<f64> = Some(1e-6);

pub const ENTRIES: &[Entry] = entries![
    dcvi: CLOSE,
    clusters_by_dcvi: EXACT,
    csp: CLOSE,
    cdr: CLOSE,
    dbcv: CLOSE,
    disco: CLOSE,
    lccv: CLOSE,
    cvnn: CLOSE,
    dunn: CLOSE,
    cluster_pairs: CLOSE,
    ranked_pairs: None,
    silhouette: Some(1e-4),
    silhouette_by_columns: CLOSE,
    centroid_indices: CLOSE,
    exact_neighbours: EXACT,
    nearest_known: EXACT,
    communities: None,
    k_means: None,
    feature_counts: EXACT,
    agreement: CLOSE,
    column_summaries: EXACT,
];

fn floats(numbers: impl IntoIterator<Item = u32>) -> Vec<f64> {
    numbers.into_iter().map(f64::from).collect()
}

fn dcvi(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let x = case.geometry(rt)?;
    let cores = Cores::of(&Neighbourhoods::among(&x, |_| 0, rt)?)?;
    let rows: Vec<_> = cores.representatives.iter().map(|row| row.cast_signed().into()).collect();
    let score = score::dcvi(&x, &rows, &cores.is_core, &case.labels(), rt)?;
    Ok([floats(cores.representatives), vec![score]].concat())
}

fn clusters_by_dcvi(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let least_rows = case.switch.then_some(case.count);
    Ok(floats(mst_dcvi(&case.geometry(rt)?, least_rows, &Constants::default(), rt)?.labels))
}

fn csp(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    Ok(vec![indices::csp::csp(&case.geometry(rt)?, &case.labels(), rt)?])
}

fn cdr(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    Ok(vec![indices::cdr::cdr(&case.space(rt)?, &case.labels(), case.switch, rt)?])
}

fn dbcv(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let (x, dims) = (case.geometry(rt)?, case.matrix().columns());
    let squared = case.is_cosine() || (case.switch && x.space().is_some());
    Ok(vec![indices::dbcv::dbcv(&x, &case.labels(), squared, dims, rt)?])
}

fn disco(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    Ok(indices::disco::disco(&case.geometry(rt)?, &[&case.labels()], case.count, rt)?.concat())
}

fn lccv(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    indices::lccv::lccv(&case.space(rt)?, &[&case.labels()], rt)
}

fn cvnn(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let (x, labels) = (case.space(rt)?, case.labels());
    let mut terms = indices::cvnn::separations(&x, &[&labels], case.count, rt)?;
    terms.push(indices::cvnn::compactness(&x, &labels, case.switch, rt)?);
    Ok(terms)
}

fn dunn(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    Ok(indices::dunn::dunn_terms(&case.geometry(rt)?, &case.labels(), rt)?.to_vec())
}

fn cluster_pairs(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let found = pairs::cluster_pairs(&case.geometry(rt)?, &case.labels(), rt)?;
    Ok([&found.within_sums[..], &found.linkages, &[found.between_sum, found.diameter]].concat())
}

fn ranked_pairs(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let (x, labels) = (case.geometry(rt)?, case.labels());
    let members = labels.members()?;
    let ranked = RankedPairs::new(&x, &labels, &members, rt)?;
    ranked.concordance()?;
    Ok(ranked.within_sum_and_bounds()?.to_vec())
}

fn silhouette(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let labels = case.labels();
    Ok(case.without_noise(if case.switch {
        tiled::silhouettes(&case.geometry(rt)?, &labels, rt)?
    } else {
        let metrics = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::Jaccard];
        let metric = metrics[case.count % metrics.len()];
        sweep::silhouettes(&case.stream(Units::Raw), metric, &[&labels], rt)?.concat()
    }))
}

fn silhouette_by_columns(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let x = case.matrix();
    Scale::of(&x, rt)?;
    Ok(case.without_noise(sorted::silhouettes(&x, x.columns(), &[&case.labels()], rt)?.concat()))
}

fn centroid_indices(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let scaled = Units::Scaled(Scale::of(&case.matrix(), rt)?);
    let x = case.stream(if case.is_cosine() { Units::Directions } else { scaled });
    let labels = case.labels();
    let (found, sizes) = (moments::moments(&x, &labels, rt)?, labels.masses()?);
    let centres = Centres { anchors: &found.anchors, offsets: &found.offsets, dims: x.dims() };
    let mut radii = deviations::radius_sums(&x, &labels, centres, rt)?;
    radii.iter_mut().zip(&sizes).for_each(|(radius, size)| *radius /= size);
    indices::s_dbw::density_between(&x, &labels, centres, radii[0], rt)?;
    scatter::pooled_scatter(&x, &labels, centres, rt)?;
    let spheres =
        linear::Spheres { centres, sizes: &sizes, scatter: &found.scatter, blanks: &found.blanks };
    let mut values = case.without_noise(linear::squared(&x, labels.codes(), &spheres, rt)?);
    values.push(indices::davies_bouldin::davies_bouldin(centres, &radii, rt)?);
    Ok(values)
}

fn neighbours(case: &Case, k: usize, accuracy: Accuracy, rt: &Runtime) -> Result<Vec<u32>> {
    let x = case.matrix();
    let (all, cosine) = ((0..x.rows() as u32).collect::<Vec<_>>(), case.is_cosine());
    let x = Storage::Dense(x);
    Ok(NeighbourLists::find(x, cosine, &all, k, Ties::ByRow, accuracy, rt)?.rows)
}

fn exact_neighbours(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    neighbours(case, case.count, Accuracy::Exact, rt).map(floats)
}

fn nearest_known(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let x = case.matrix();
    let [known, rows] =
        [0..case.count, case.count..x.rows()].map(|rows| x.section(rows, 0..x.columns()));
    let [known, rows] = Space::pair(known, rows, case.is_cosine(), rt)?;
    nearest_row::nearest_known(&known, &rows, rt).map(floats)
}

fn communities(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    // The descent's time grows with the square of k, so the Python layer keeps k small.
    let k = case.count.min(20);
    let lists = neighbours(case, k, Accuracy::Approximate { seed: case.seed }, rt)?;
    let graph = Graph::from_lists(&lists, k, None, rt)?;
    let codes = leiden(&graph, &[1.0], 2, case.seed, rt)?.concat();
    Ok(vec![indices::modularity::modularity(&graph, &codes, codes.len(), 1.0)?])
}

fn k_means(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let options = kmeans::Options { starts: 2, max_iterations: 5, tolerance: 0.0, seed: case.seed };
    let weights: Vec<_> = (1..=case.matrix().rows()).map(|row| (row % 3) as f64).collect();
    let weights = case.switch.then_some(&weights[..]);
    Ok(kmeans::kmeans(&case.space(rt)?, weights, &[case.count], options, rt)?.remove(0).centres)
}

fn feature_counts(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let (x, labels) = (case.matrix(), case.labels());
    let coding = case.switch.then_some(Coding { low: -1, width: case.count });
    let features = Features::dense(x.rows(), [(x, coding)].into_iter());
    let present = counts::count(&features, &labels, rt)?.present;

    let items: Vec<_> = (0..features.count.min(70) as u32).collect();
    let ranges: Vec<_> = items.iter().map(|&item| [item; 2]).collect();
    let itemsets = Itemsets { items: &items, length: 1, masks: &vec![u64::MAX; items.len()] };
    let numbers: Vec<_> = (0..labels.clusters()).collect();
    let bitsets = Bitsets::new(&features, &labels, &ranges, rt)?;
    let by_bitsets = bitsets.count::<u32>(itemsets, &numbers, rt)?;
    for (some, all) in by_bitsets.chunks(items.len()).zip(present.chunks(features.count)) {
        assert_eq!(some, &all[..items.len()], "the bitsets and the count kernel differ: {case:?}");
    }
    Ok(floats(present))
}

fn agreement(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    let x = case.matrix();
    let (numbered, first_rows) = codes::number_values(x, rt)?;
    let other = Partition::from_codes(numbered[..x.rows()].to_vec(), first_rows[0].len());
    let table = Contingency::of(&case.labels(), &other, rt)?;
    Ok(vec![
        rand::adjusted_rand(&table),
        mutual_information::mutual_information(&table),
        mutual_information::expected_mutual_information(&table, rt)?,
    ])
}

fn column_summaries(case: &Case, rt: &Runtime) -> Result<Vec<f64>> {
    codes::whole_range(case.matrix(), case.switch, rt)?;
    let mut summaries = summary::summarise(case.matrix(), case.count, rt)?;
    summaries.retain(|value| !value.is_nan());
    Ok(summaries)
}
