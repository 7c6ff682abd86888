//! Davies and Bouldin (1979): the mean over clusters i of the largest (s_i + s_j) / d_ij.
//!
//! s is a cluster's mean distance from its centre and d the distance between two centres. As in
//! scikit-learn, a pair whose centres coincide is passed over.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use crate::input::points::largest_magnitude;
use crate::kernels::centres::Centres;
use crate::kernels::quantised::{Frame, LANES, Panels, Quantised, ROWS};
use crate::kernels::search::lanes;
use crate::memory::{collected, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// From this many clusters and columns on, pairs of centres are screened by 16-bit products.
const MIN_SCREENED: (usize, usize) = (64, 8);
/// Clusters in a task of that screening.
const BLOCK: usize = 8 * ROWS;
/// Centres nearer than this share of s_i + s_j differ by rounding alone.
const COINCIDENT: f64 = 1e-12;

pub fn davies_bouldin(centres: Centres, radii: &[f64], rt: &Runtime) -> Result<f64> {
    let count = radii.len();
    let work = count * (centres.dims / 8 + 2);
    let suits = count >= MIN_SCREENED.0 && centres.dims >= MIN_SCREENED.1;
    let screen = suits.then(|| Screen::new(centres, radii, rt)).transpose()?;
    let sums = rt.for_work(count * work).map(blocks(count, BLOCK), |clusters| {
        let mut worst = [0.0; BLOCK];
        dispatch!(rt.level(), simd => match &screen {
            Some(screen) => screen.raise(simd, centres, radii, clusters, &mut worst),
            None => for (worst, cluster) in worst.iter_mut().zip(clusters) {
                for other in 0..count {
                    raise(worst, centres, radii, [cluster, other]);
                }
            },
        });
        Ok(worst.into_iter().map(f64::sqrt).sum::<f64>())
    })?;
    Ok(sums.iter().sum::<f64>() / count as f64)
}

/// Raises `worst` to the squared ratio of a pair.
#[inline(always)]
fn raise(worst: &mut f64, centres: Centres, radii: &[f64], [one, other]: [usize; 2]) {
    let (reach, gap) = ((radii[one] + radii[other]).powi(2), centres.squared_between(one, other));
    if reach > *worst * gap && gap > COINCIDENT * COINCIDENT * reach {
        *worst = reach / gap;
    }
}

/// Lower bounds on the distances between centres, which rule out most pairs.
struct Screen {
    centres: Quantised,
    panels: Panels,
    /// For each centre, padded to whole panels: its radius, rounded up, and its part of the most by
    /// which a squared distance can be too high.
    radii: Vec<f32>,
    errors: Vec<f32>,
}

impl Screen {
    fn new(centres: Centres, radii: &[f64], rt: &Runtime) -> Result<Self> {
        let (points, _) = centres.joined(0)?;
        let largest = largest_magnitude(points.cells()).max(largest_magnitude(radii));
        let frame = Frame::new(zeroed(centres.dims)?, largest);
        let centres = Quantised::new(points.len(), &frame, rt, |clusters, take| {
            clusters.for_each(|cluster| take(points.row(cluster)));
            Ok(())
        })?;
        let mut panels = Panels::default();
        panels.fill(&centres, 0..centres.len())?;
        let padded = || (0..panels.count() * LANES).map(|cluster| cluster.min(radii.len() - 1));
        let radius =
            |cluster: usize| (frame.scale.apply(radii[cluster]) * (1.0 + 1e-5) + 1e-15) as f32;
        // Moving two points by a share e of their lengths changes their squared distance by little
        // more than 4e times the sum of their squared lengths.
        let share = 5.0 * centres.largest_error() + 1e-6;
        let error = |cluster: usize| share * centres.sizes[cluster].squared_length + 1e-30;
        let (radii, errors) = (collected(padded().map(radius))?, collected(padded().map(error))?);
        Ok(Self { centres, panels, radii, errors })
    }

    #[inline(always)]
    fn raise<S: Simd>(
        &self,
        simd: S,
        centres: Centres,
        radii: &[f64],
        clusters: Range<usize>,
        worst: &mut [f64],
    ) {
        for (panel, first_other) in (0..self.panels.count()).zip((0..).step_by(LANES)) {
            let their_radii = f32x16::from_slice(simd, &self.radii[first_other..][..LANES]);
            let their_errors = f32x16::from_slice(simd, &self.errors[first_other..][..LANES]);
            let real = (1 << (radii.len() - first_other).min(LANES)) - 1;
            for first in clusters.clone().step_by(ROWS) {
                let group = [0, 1, 2, 3].map(|place| (first + place).min(clusters.end - 1));
                let tile = self.centres.tile(simd, group, self.panels.get(panel));
                for (squared, cluster) in tile.into_iter().zip(first..clusters.end) {
                    let (worst, reach) =
                        (&mut worst[cluster - clusters.start], their_radii + self.radii[cluster]);
                    let least_gap = squared - their_errors - self.errors[cluster];
                    for lane in lanes(
                        (reach * reach).simd_ge(least_gap * *worst as f32).to_bitmask() & real,
                    ) {
                        raise(worst, centres, radii, [cluster, first_other + lane]);
                    }
                }
            }
        }
    }
}
