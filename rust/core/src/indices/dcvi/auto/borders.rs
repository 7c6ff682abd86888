//! Sums over the points of each piece, and over the links between each two pieces.

use std::ops::AddAssign;

use super::relief::Relief;
use crate::input::Partition;
use crate::memory::reserved;
use crate::runtime::blocks;
use crate::{Result, Runtime};

const TASK_PIECES: usize = 64;

/// Sums over a set of points or of links.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: usize,
    /// The links' total strength. For points, that of the links from them.
    pub strength: f64,
    pub height: f64,
    weighted_logs: f64,
}

impl Sums {
    #[inline(always)]
    fn one(strength: f64, height: f64) -> Self {
        Self { count: 1, strength, height, weighted_logs: height * height.ln() }
    }

    /// The mean log height. It is weighted by height, so that tails and noise hardly count.
    pub fn level(&self) -> f64 {
        self.weighted_logs / self.height
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.strength += other.strength;
        self.height += other.height;
        self.weighted_logs += other.weighted_logs;
    }
}

#[derive(Clone, Copy)]
pub struct Region {
    pub points: Sums,
    pub rows: usize,
    /// The id of its lexicographically smallest point, which settles ties.
    pub first: u32,
}

/// Links from the first of `sides` to the second.
pub struct Border {
    pub sides: [u32; 2],
    pub links: Sums,
}

pub fn survey(
    relief: &Relief,
    pieces: &Partition,
    rt: &Runtime,
) -> Result<(Vec<Region>, Vec<Border>)> {
    let members = pieces.members()?;
    let rt = rt.for_work(relief.spots.len() * relief.links * 8);
    let parts = rt.map(blocks(pieces.clusters(), TASK_PIECES), |block| {
        let mut borders = Vec::new();
        let survey = |piece| survey_piece(relief, pieces.codes(), members.of(piece), &mut borders);
        Ok((block.map(survey).collect::<Vec<_>>(), borders))
    })?;
    let mut regions = reserved(pieces.clusters())?;
    let mut borders = reserved(parts.iter().map(|(_, borders)| borders.len()).sum())?;
    for part in parts {
        regions.extend(part.0);
        borders.extend(part.1);
    }
    Ok((regions, borders))
}

fn survey_piece(
    relief: &Relief,
    pieces: &[u32],
    points: &[u32],
    borders: &mut Vec<Border>,
) -> Region {
    let (piece, start) = (pieces[points[0] as usize], borders.len());
    let mut region = Region { points: Sums::default(), rows: 0, first: u32::MAX };
    for &point in points {
        let spot = &relief.spots[point as usize];
        let mut total_strength = 0.0;
        for (to, squared) in relief.links_of(point) {
            let (other, beyond) = (&relief.spots[to as usize], pieces[to as usize]);
            // A link that its other end does not return fades, as from a sparse cluster to a dense one.
            let strength = (other.reach / squared).min(1.0).powi(2);
            total_strength += strength;
            if beyond != piece {
                let links = Sums::one(strength, spot.pass(other, squared));
                match borders[start..].iter_mut().rfind(|border| border.sides[1] == beyond) {
                    Some(border) => border.links += links,
                    None => borders.push(Border { sides: [piece, beyond], links }),
                }
            }
        }
        region.points += Sums::one(total_strength, spot.height);
        region.rows += relief.landscape.copies(point);
        region.first = region.first.min(relief.landscape.tree.ids()[point as usize]);
    }
    region
}
