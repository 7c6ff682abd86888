//! An undirected graph with positive weights, in compressed rows.

use super::groups::Groups;
use crate::input::stream::{Buffers, Stream};
use crate::memory::{collected, prefetch, reserved, zeroed};
use crate::{Error, Result, Runtime};

/// Nodes between two checks for an interrupt.
const BLOCK: usize = 1 << 12;

/// A symmetric matrix. Each node's neighbours are distinct, and in no particular order.
pub struct Graph {
    pub starts: Vec<usize>,
    pub neighbours: Vec<u32>,
    pub weights: Vec<f64>,
    /// The sum of each node's weights.
    pub degrees: Vec<f64>,
    /// The diagonal, which is also among the weights.
    pub loops: Vec<f64>,
}

impl Graph {
    /// A + Aᵀ, where `arcs(visit)` calls `visit(row, column, weight)` for each cell of A, twice over.
    pub fn symmetrised(
        len: usize,
        rt: &Runtime,
        arcs: impl Fn(&mut dyn FnMut(u32, u32, f64)) -> Result<()>,
    ) -> Result<Self> {
        // Each count sits two places on, so that filling moves it to where its node ends.
        let mut starts: Vec<usize> = zeroed(len + 2)?;
        arcs(&mut |from, to, weight| {
            starts[from as usize + 2] += usize::from(weight > 0.0);
            starts[to as usize + 2] += usize::from(weight > 0.0);
        })?;
        (1..len + 2).for_each(|node| starts[node] += starts[node - 1]);
        let (mut neighbours, mut weights) = (zeroed(starts[len + 1])?, zeroed(starts[len + 1])?);
        arcs(&mut |from, to, weight| {
            for (node, other) in [(from, to), (to, from)].into_iter().filter(|_| weight > 0.0) {
                let place = &mut starts[node as usize + 1];
                (neighbours[*place], weights[*place]) = (other, weight);
                *place += 1;
            }
        })?;
        starts.pop();
        let with_repeats =
            Self { starts, neighbours, weights, degrees: Vec::new(), loops: Vec::new() };
        with_repeats.contracted(&collected(0..len as u32)?, len, rt)
    }

    /// A + Aᵀ, where A links each row to the `k` of its list, with `weights` or else 1.
    pub fn from_lists(
        lists: &[u32],
        k: usize,
        weights: Option<&[f64]>,
        rt: &Runtime,
    ) -> Result<Self> {
        Self::symmetrised(lists.len() / k, rt, |visit| {
            for (row, list) in lists.chunks_exact(k).enumerate() {
                if row % BLOCK == 0 {
                    rt.check()?;
                }
                for (&other, cell) in list.iter().zip(row * k..) {
                    visit(row as u32, other, weights.map_or(1.0, |weights| weights[cell]));
                }
            }
            Ok(())
        })
    }

    /// A + Aᵀ for the caller's square, sparse matrix of similarities.
    pub fn from_similarities(matrix: &Stream, rt: &Runtime) -> Result<Self> {
        Self::symmetrised(matrix.rows(), rt, |visit| {
            let mut buffers = Buffers::default();
            for rows in matrix.blocks(0..matrix.rows()) {
                rt.check()?;
                let block = matrix.read(rows.clone(), &mut buffers)?;
                for row in rows {
                    let cells = block.row(row);
                    for (&to, &weight) in cells.columns.unwrap_or_default().iter().zip(cells.values)
                    {
                        if !(0.0..1e290).contains(&weight) {
                            return Err(Error::Invalid(format!(
                                "graph has {weight:?} at row {row}, column {to}; similarities must \
                                 be finite and not negative"
                            )));
                        }
                        visit(row as u32, to, weight);
                    }
                }
            }
            Ok(())
        })
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn edges(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let span = self.starts[node]..self.starts[node + 1];
        let edges = self.neighbours[span.clone()].iter().zip(&self.weights[span]);
        edges.map(|(&other, &weight)| (other as usize, weight))
    }

    /// Asks for the first edges of `node` to be brought into cache.
    #[inline(always)]
    pub fn prefetch(&self, node: usize) {
        let neighbours = self.neighbours[self.starts[node]..].as_ptr().addr();
        let weights = self.weights[self.starts[node]..].as_ptr().addr();
        prefetch(neighbours..neighbours + 128);
        prefetch(weights..weights + 256);
    }

    /// The graph whose nodes are the `count` `groups`. The weight within a group becomes a loop.
    pub fn contracted(&self, groups: &[u32], count: usize, rt: &Runtime) -> Result<Self> {
        let members = Groups::new(count, || groups.iter().copied().zip(0u32..))?;
        let most = self.neighbours.len().min(count.saturating_mul(count));
        let mut graph = Self {
            starts: reserved(count + 1)?,
            neighbours: reserved(most)?,
            weights: reserved(most)?,
            degrees: reserved(count)?,
            loops: reserved(count)?,
        };
        graph.starts.push(0);
        let mut tally = Tally::new(count)?;
        for group in 0..count {
            if group % BLOCK == 0 {
                rt.check()?;
            }
            for (place, &node) in (members.starts[group]..).zip(members.of(group)) {
                self.prefetch(members.items[(place + 3).min(groups.len() - 1)] as usize);
                tally.add(self.edges(node as usize).map(|(other, weight)| (groups[other], weight)));
            }
            graph.loops.push(tally.get(group as u32));
            let mut degree = 0.0;
            tally.drain(|other, weight| {
                graph.neighbours.push(other);
                graph.weights.push(weight);
                degree += weight;
            });
            graph.starts.push(graph.neighbours.len());
            graph.degrees.push(degree);
        }
        Ok(graph)
    }
}

/// Sums of positive weights by key, cleared in time proportional to the keys that were met.
pub struct Tally {
    sums: Vec<f64>,
    keys: Vec<u32>,
    len: usize,
}

impl Tally {
    pub fn new(keys: usize) -> Result<Self> {
        Ok(Self { sums: zeroed(keys)?, keys: zeroed(keys + 1)?, len: 0 })
    }

    #[inline(always)]
    pub fn add(&mut self, terms: impl Iterator<Item = (u32, f64)>) {
        let (sums, keys, mut len) = (&mut self.sums[..], &mut self.keys[..], self.len);
        for (key, weight) in terms {
            // Whether a key is new cannot be predicted, so it is written either way.
            keys[len] = key;
            len += usize::from(sums[key as usize].to_bits() == 0);
            sums[key as usize] += weight;
        }
        self.len = len;
    }

    #[inline(always)]
    pub fn get(&self, key: u32) -> f64 {
        self.sums[key as usize]
    }

    /// Visits each key and its sum, in the order in which they were met, and forgets them.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(u32, f64)) {
        for &key in &self.keys[..std::mem::take(&mut self.len)] {
            visit(key, std::mem::take(&mut self.sums[key as usize]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::testing::with_threads;

    #[test]
    fn mutual_arcs_add_up_and_contraction_keeps_the_degrees() {
        with_threads(1, |rt| {
            let graph = Graph::symmetrised(3, rt, |visit| {
                for (from, to, weight) in [(0, 1, 1.0), (1, 0, 1.0), (2, 1, 5.0), (2, 0, 0.0)] {
                    visit(from, to, weight);
                }
                Ok(())
            })
            .unwrap();
            assert_eq!(graph.edges(1).collect::<Vec<_>>(), [(0, 2.0), (2, 5.0)]);
            let pair = graph.contracted(&[0, 0, 1], 2, rt).unwrap();
            assert_eq!(pair.edges(0).collect::<Vec<_>>(), [(0, 4.0), (1, 5.0)]);
            assert_eq!(pair.degrees, [9.0, 5.0]);
        });
    }
}
