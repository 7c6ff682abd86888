//! Natural neighbours: every point names its next nearest, until a round names nobody new.

use super::search::Neighbours;
use crate::memory::{filled, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Points between two checks for an interrupt.
const BLOCK: usize = 1 << 12;

pub struct NaturalNeighbours {
    /// The number of rounds, lambda.
    pub rounds: usize,
    /// At least `rounds` neighbours of each point.
    pub neighbours: Neighbours,
    /// How often each point was named.
    pub times_named: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// At the first round after the first that names nobody new.
    WhenStalled,
    /// Or earlier, as soon as everybody is named.
    WhenStalledOrComplete,
}

impl NaturalNeighbours {
    /// `search(least, likely)` gives lists for `len` points, as
    /// [`GrowingSearch::lists`](super::search::GrowingSearch::lists) does.
    pub fn find(
        len: usize,
        dims: usize,
        stop: Stop,
        rt: &Runtime,
        mut search: impl FnMut(usize, usize) -> Result<Neighbours>,
    ) -> Result<Self> {
        let mut likely = likely_rounds(len, dims).min(len - 1);
        let (mut least, mut growth) = (likely.min(1), 1.5);
        loop {
            let neighbours = search(least, likely)?;
            let k = neighbours.k();
            if let Some(rounds) =
                last_round(&neighbours, len, stop, rt)?.or((k == len - 1).then_some(k))
            {
                let mut times_named = zeroed(len)?;
                for points in blocks(len, BLOCK) {
                    rt.check()?;
                    for point in points {
                        neighbours.of(point)[..rounds]
                            .iter()
                            .for_each(|&named| times_named[named as usize] += 1);
                    }
                }
                return Ok(Self { rounds, neighbours, times_named });
            }
            least = k + 1;
            if least > likely {
                // A first miss is mostly narrow. A second means data unlike any that the guess is for.
                (likely, growth) = (((k as f64 * growth) as usize).clamp(least, len - 1), 4.0);
            }
        }
    }

    #[inline(always)]
    pub fn of(&self, point: usize) -> &[u32] {
        &self.neighbours.of(point)[..self.rounds]
    }
}

/// A guess that affects speed only: just above what Gaussian blobs took, from 300 to 1e6 rows and
/// 1 to 128 columns. Uniform data and data of low intrinsic dimension take fewer rounds.
fn likely_rounds(len: usize, dims: usize) -> usize {
    let (len, dims) = (len as f64, dims as f64);
    let narrow = len.ln() * (0.68 * dims.powf(1.1) - 0.25).max(1.0);
    let wide = len.sqrt() * dims.ln() * 0.22 + 8.0;
    narrow.min(wide.max(16.0)).max(8.0) as usize
}

fn last_round(
    neighbours: &Neighbours,
    len: usize,
    stop: Stop,
    rt: &Runtime,
) -> Result<Option<usize>> {
    let k = neighbours.k();
    let mut first_named = filled(len, k as u32)?;
    for points in blocks(len, BLOCK) {
        rt.check()?;
        for point in points {
            for (&named, round) in neighbours.of(point).iter().zip(0..) {
                first_named[named as usize] = first_named[named as usize].min(round);
            }
        }
    }
    let mut newly_named = vec![0; k + 1];
    first_named.iter().for_each(|&round| newly_named[round as usize] += 1);
    let mut unnamed = len;
    Ok((1..=k).find(|&round| {
        unnamed -= newly_named[round - 1];
        newly_named[round - 1] == 0 || (stop == Stop::WhenStalledOrComplete && unnamed == 0)
    }))
}
