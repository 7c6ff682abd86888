//! Divides each cluster at the level of its dendrogram with the best evidence of valleys, if any.
//!
//! A level's score sums, over its parts, the squared mean z-score of the part's main borders. So
//! several touching groups are found together where no two of them would be found alone.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::borders::Border;
use super::graph::Graph;
use super::merging::Dendrogram;
use super::projection::{Sample, Shape, z_score};
use super::{Constants, LeastSize};
use crate::input::Partition;
use crate::input::partition::Members;
use crate::kernels::search::rounded;
use crate::memory::{collected, filled, grow, reserved};
use crate::{Result, Runtime};

/// The levels tried in each cluster, for each column of X. The neighbour search costs more in more
/// columns, so this keeps their share of the time small.
const LEVELS_PER_COLUMN: usize = 64;
/// How many of a part's borders are tested, the heaviest first.
const MAIN_BORDERS: usize = 4;
/// Beside a part so many times larger, no valley shows in projection.
const MAX_SIZE_RATIO: usize = 16;

/// The top of one cluster's dendrogram. Its nodes are the `leaves`, and then one for each merge.
#[derive(Default)]
struct Top {
    /// Numbered across all clusters.
    leaves: Vec<u32>,
    merges: Vec<[u32; 2]>,
    /// The weight of the border between each two leaves.
    borders: Vec<BTreeMap<u32, f64>>,
}

/// The cluster of each point, and the number of clusters.
pub fn divide(
    graph: &Graph,
    basins: &Partition,
    borders: &[Border],
    dendrogram: &Dendrogram,
    least: LeastSize,
    constants: &Constants,
    rt: &Runtime,
) -> Result<Partition> {
    let levels = LEVELS_PER_COLUMN * graph.row(0).len();
    let (tops, leaf_of_basin) = tops(dendrogram, borders, levels)?;
    let leaf_count = tops.iter().map(|top| top.leaves.len()).sum();
    let codes = collected(basins.codes().iter().map(|&basin| leaf_of_basin[basin as usize]))?;
    let leaves = Partition::from_codes(codes, leaf_count);
    let members = leaves.members()?;

    let cuts = rt.for_work(graph.vertices.len() * 100).map(tops.into_iter(), |mut top| {
        let mut search = Search { graph, least, constants, nodes: Vec::new(), z: HashMap::new() };
        let merges = search.best_level(&mut top, &members, rt)?;
        Ok((top, merges))
    })?;
    let (mut of_leaf, mut count) = (filled(leaf_count, 0)?, 0);
    for (Top { leaves, merges, .. }, kept) in cuts {
        let mut labels = filled(leaves.len() + kept, None)?;
        for node in (0..labels.len()).rev() {
            let label = *labels[node].get_or_insert_with(|| (count += 1, count - 1).1);
            match node.checked_sub(leaves.len()) {
                Some(merge) => {
                    merges[merge].iter().for_each(|&to| labels[to as usize] = Some(label))
                }
                None => of_leaf[leaves[node] as usize] = label,
            }
        }
    }
    let codes = collected(leaves.codes().iter().map(|&leaf| of_leaf[leaf as usize]))?;
    Ok(Partition::from_codes(codes, count as usize))
}

/// The last `levels` merges of each cluster, and the leaf that each basin lies in.
fn tops(
    dendrogram: &Dendrogram,
    borders: &[Border],
    levels: usize,
) -> Result<(Vec<Top>, Vec<u32>)> {
    const NONE: u32 = u32::MAX;
    let Dendrogram { basins, merges } = dendrogram;
    // For each node its cluster, its leaf unless it lies above them, and its number in the top.
    let mut places = filled(basins + merges.len(), [NONE; 3])?;
    let (mut tops, mut undone, mut leaf_count) = (Vec::<Top>::new(), Vec::new(), 0);
    for node in (0..places.len()).rev() {
        let [cluster, leaf, number] = &mut places[node];
        if *cluster == NONE {
            *cluster = tops.len() as u32;
            grow(&mut tops, 1).and(grow(&mut undone, 1))?;
            tops.push(Top::default());
            undone.push(0);
        }
        let (top, undone) = (&mut tops[*cluster as usize], &mut undone[*cluster as usize]);
        if *leaf == NONE && node >= *basins && *undone < levels {
            *undone += 1;
        } else if *leaf == NONE {
            (*leaf, *number) = (leaf_count, top.leaves.len() as u32);
            top.leaves.push(leaf_count);
            top.borders.push(BTreeMap::new());
            leaf_count += 1;
        }
        if let Some(merge) = node.checked_sub(*basins) {
            merges[merge].iter().for_each(|&child| places[child as usize] = places[node]);
        }
    }
    for (children, node) in merges.iter().zip(*basins..) {
        if let [cluster, NONE, _] = places[node] {
            let top = &mut tops[cluster as usize];
            places[node][2] = (top.leaves.len() + top.merges.len()) as u32;
            top.merges.push(children.map(|child| places[child as usize][2]));
        }
    }
    for border in borders {
        let [[cluster, _, a], [other, _, b]] = border.sides.map(|side| places[side as usize]);
        if cluster == other && a != b {
            let borders = &mut tops[cluster as usize].borders;
            *borders[a as usize].entry(b).or_default() += border.edges.weight;
            *borders[b as usize].entry(a).or_default() += border.edges.weight;
        }
    }
    Ok((tops, collected(places[..*basins].iter().map(|&[_, leaf, _]| leaf))?))
}

struct Node {
    sample: Sample,
    shape: OnceCell<Shape>,
    rows: usize,
    /// The id of its lexicographically smallest point, which settles ties.
    first: u32,
}

struct Search<'a> {
    graph: &'a Graph<'a>,
    least: LeastSize,
    constants: &'a Constants,
    nodes: Vec<Node>,
    /// The z-score of each pair of nodes tested so far.
    z: HashMap<[u32; 2], f64>,
}

impl Search<'_> {
    /// How many of the merges to keep.
    fn best_level(&mut self, top: &mut Top, members: &Members, rt: &Runtime) -> Result<usize> {
        let Top { leaves, merges, borders } = top;
        let graph = self.graph;
        self.nodes = reserved(leaves.len() + merges.len())?;
        for &leaf in leaves.iter() {
            let points = members.of(leaf as usize);
            self.nodes.push(Node {
                sample: Sample::new(graph, &[points], points.len())?,
                shape: OnceCell::new(),
                rows: points.iter().map(|&point| graph.neighbourhoods.copies(point)).sum(),
                first: points.iter().map(|&point| graph.id(point)).min().unwrap_or(0),
            });
        }
        let mut gains = filled(leaves.len() + merges.len(), 0.0)?;
        let mut changed = collected(0..leaves.len() as u32)?;
        let mut best = (self.constants.split_penalty, merges.len());
        for (level, children) in merges.iter().enumerate() {
            for &node in &changed {
                rt.check()?;
                gains[node as usize] = self.gain(node, &borders[node as usize])?;
            }
            // Every border is counted from both sides, and k parts need only k - 1 of them.
            let parts = (leaves.len() - level) as f64;
            let score = gains.iter().sum::<f64>() * (parts - 1.0) / parts;
            if score > best.0 {
                best = (score, level);
            }

            let [a, b] = children.map(|child| &self.nodes[child as usize]);
            let (sample, node) = (a.sample.union(&b.sample, graph)?, self.nodes.len() as u32);
            let (rows, first) = (a.rows + b.rows, a.first.min(b.first));
            self.nodes.push(Node { sample, shape: OnceCell::new(), rows, first });
            let mut own = BTreeMap::new();
            for child in children {
                gains[*child as usize] = 0.0;
                for (other, weight) in std::mem::take(&mut borders[*child as usize]) {
                    if !children.contains(&other) {
                        borders[other as usize].remove(child);
                        *borders[other as usize].entry(node).or_default() += weight;
                        *own.entry(other).or_default() += weight;
                    }
                }
            }
            changed = own.keys().copied().chain([node]).collect();
            borders.push(own);
        }
        Ok(best.1)
    }

    /// What `node` adds to the score of a level at which it has these `borders`.
    fn gain(&mut self, node: u32, borders: &BTreeMap<u32, f64>) -> Result<f64> {
        let mut main = collected(borders.iter())?;
        if main.len() > MAIN_BORDERS {
            main.select_nth_unstable_by_key(MAIN_BORDERS, |&(&other, &weight)| {
                (Reverse(rounded(weight).to_bits()), self.nodes[other as usize].first)
            });
            main.truncate(MAIN_BORDERS);
        }
        let total: f64 = main.iter().map(|&(_, weight)| weight).sum();
        let mut mean = 0.0;
        for (&other, weight) in main {
            mean += weight / total * self.z_score([node.min(other), node.max(other)])?;
        }
        Ok(mean * mean - self.constants.cluster_penalty)
    }

    fn z_score(&mut self, pair: [u32; 2]) -> Result<f64> {
        let [a, b] = pair.map(|node| &self.nodes[node as usize]);
        let is_testable = |own: &Node, other: &Node| {
            self.least.admits(own.sample.size, own.rows)
                && other.sample.size <= MAX_SIZE_RATIO * own.sample.size
        };
        if !is_testable(a, b) || !is_testable(b, a) {
            return Ok(0.0);
        }
        if let Some(&z) = self.z.get(&pair) {
            return Ok(z);
        }
        let sides = [a.measured(self.graph)?, b.measured(self.graph)?];
        let z = z_score(self.graph, sides, self.constants);
        self.z.insert(pair, z);
        Ok(z)
    }
}

impl Node {
    fn measured(&self, graph: &Graph) -> Result<(&Sample, &Shape)> {
        let shape = match self.shape.get() {
            Some(shape) => shape,
            None => Shape::of(&self.sample, graph).map(|shape| self.shape.get_or_init(|| shape))?,
        };
        Ok((&self.sample, shape))
    }
}
