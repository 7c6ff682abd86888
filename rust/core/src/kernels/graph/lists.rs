//! Each row's nearest other rows, and how far they are.

use fearless_simd::dispatch;

use super::approximate::approximate_neighbours;
use super::sparse::sparse_neighbours;
use crate::input::Space;
use crate::input::stream::Storage;
use crate::kernels::distinct::Ties;
use crate::kernels::row_neighbours::RowNeighbours;
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

#[derive(Clone, Copy, PartialEq)]
pub enum Accuracy {
    Exact,
    Approximate { seed: u64 },
}

/// Row-major tables with `k` columns, nearest first.
pub struct NeighbourLists {
    pub rows: Vec<u32>,
    /// Euclidean, after scaling the rows to length 1 if the metric is the cosine.
    pub distances: Vec<f64>,
}

impl NeighbourLists {
    pub fn zeroed(len: usize, k: usize) -> Result<Self> {
        let cells = len.saturating_mul(k);
        Ok(Self { rows: zeroed(cells)?, distances: zeroed(cells)? })
    }

    /// The lists of `block` rows at a time, with the first of those rows.
    pub fn blocks_mut(
        &mut self,
        block: usize,
        k: usize,
    ) -> impl Iterator<Item = (usize, (&mut [u32], &mut [f64]))> + Send {
        let lists = self.rows.chunks_mut(block * k).zip(self.distances.chunks_mut(block * k));
        (0..).step_by(block).zip(lists)
    }

    /// The lists among the `kept` rows of `x`, which are numbered by their place in it. There must
    /// be more than `k`, and `k` is at least 1.
    pub fn find(
        x: Storage,
        cosine: bool,
        kept: &[u32],
        k: usize,
        ties: Ties,
        accuracy: Accuracy,
        rt: &Runtime,
    ) -> Result<Self> {
        match x {
            Storage::Dense(matrix) => {
                let space = Space::new(matrix, cosine, rt)?;
                match accuracy {
                    Accuracy::Exact => Self::exact(&space, kept, k, ties, rt),
                    Accuracy::Approximate { seed } => {
                        approximate_neighbours(&space, kept, k, seed, rt)
                    }
                }
            }
            Storage::Columns(_) => unreachable!("its binding takes a data frame as one matrix"),
            Storage::Sparse(_) => {
                sparse_neighbours(x, cosine, kept, ties, k, accuracy == Accuracy::Exact, rt)
            }
        }
    }

    fn exact(space: &Space, kept: &[u32], k: usize, ties: Ties, rt: &Runtime) -> Result<Self> {
        let nodes = RowNeighbours::new(space, kept, usize::MAX, ties, rt)?;
        let found = nodes.search(k, rt)?;
        let mut places: Vec<u32> = zeroed(space.rows())?;
        kept.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        let place_of_node = collected(nodes.rows.iter().map(|&row| places[row as usize]))?;
        let mut node_of_row = places;
        place_of_node.iter().zip(0..).for_each(|(&place, node)| node_of_row[place as usize] = node);

        let mut lists = Self::zeroed(kept.len(), k)?;
        let rt = rt.for_work(kept.len() * k * (space.dims() + 16) / 4);
        rt.for_each(lists.blocks_mut(64, k), |(first, (rows, distances))| {
            let outs = rows.chunks_exact_mut(k).zip(distances.chunks_exact_mut(k));
            dispatch!(rt.level(), _ => for ((rows, distances), &node) in outs.zip(&node_of_row[first..]) {
                for ((row, distance), &other) in
                    rows.iter_mut().zip(distances).zip(found.of(node as usize))
                {
                    *row = place_of_node[other as usize];
                    *distance =
                        space.unscaled(nodes.length(node as usize, other as usize));
                }
            });
            Ok(())
        })?;
        Ok(lists)
    }
}
