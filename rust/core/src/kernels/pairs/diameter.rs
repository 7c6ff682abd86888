//! The longest distance inside any cluster.
//!
//! Two points are no farther apart than the sum of their distances from any centre. With the
//! outermost points first, most tiles cannot beat the longest distance so far and are skipped.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::{Distances, Lanes, Scratch};
use crate::input::Points;
use crate::kernels::rowwise::squared_length;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Covers the rounding of the radii, so that which tiles are skipped never changes the result.
const SLACK: f64 = 1.0 + 1e-9;

pub fn widest_diameter(clusters: &[Points], rt: &Runtime) -> Result<f64> {
    let longest = Longest(AtomicU64::new(0));
    let total: usize = clusters.iter().map(Points::len).sum();
    let rt = rt.for_work(total * (clusters[0].dims() + 10) * 5);
    rt.for_each(clusters.iter().filter(|points| points.len() > 1), |points| {
        longest.raise_to_diameter(points, &rt.share(points.len(), total))
    })?;
    Ok(longest.get())
}

/// The bits of a distance, which are ordered as distances are.
struct Longest(AtomicU64);

impl Longest {
    fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Relaxed))
    }

    fn raise_to_diameter(&self, points: &Points, rt: &Runtime) -> Result<()> {
        let (radii, outermost) = outermost_first(points);
        let distances = Distances::euclidean(points.select(&outermost, rt)?);
        let (block, level) = (distances.block(), rt.level());
        let tasks = blocks(radii.len(), block).enumerate();
        let rt = rt.for_work(distances.nanoseconds());
        rt.fold(tasks, Scratch::default, |scratch, (place, rows)| {
            for others in blocks(radii.len(), block).skip(place) {
                if (radii[rows.start] + radii[others.start]) * SLACK <= self.get() {
                    break;
                }
                rt.check()?;
                let mut longest = 0.0f64;
                distances.for_each_strip(
                    [rows.clone(), others],
                    scratch,
                    &rt,
                    &mut |_, strip| {
                        longest = longest.max(dispatch!(level, simd => largest(simd, strip)));
                    },
                )?;
                self.0.fetch_max(longest.to_bits(), Relaxed);
            }
            Ok(())
        })
        .map(drop)
    }
}

/// The radii and the rows of the points that may end the diameter.
fn outermost_first(points: &Points) -> (Vec<f64>, Vec<u32>) {
    let rows = || points.cells().chunks_exact(points.dims());
    let mut centre = vec![0.0; points.dims()];
    rows().for_each(|row| centre.iter_mut().zip(row).for_each(|(sum, cell)| *sum += cell));
    centre.iter_mut().for_each(|sum| *sum /= points.len() as f64);

    let mut radii: Vec<(f64, u32)> =
        rows().map(|row| squared_length(row, &centre).sqrt()).zip(0..).collect();
    let outer = radii.iter().fold(radii[0], |a, &b| if b.0 > a.0 { b } else { a });
    let reach = rows().map(|row| squared_length(row, points.row(outer.1 as usize)));
    let known = reach.fold(0.0, f64::max).sqrt();
    radii.retain(|&(radius, _)| (radius + outer.0) * SLACK >= known);
    radii.sort_unstable_by_key(|&(radius, _)| std::cmp::Reverse(radius.to_bits()));
    radii.into_iter().unzip()
}

#[inline(always)]
fn largest<S: Simd>(simd: S, strip: &[Lanes]) -> f64 {
    let mut largest = f64x8::splat(simd, 0.0);
    for row in strip {
        let [low, high] = row.load(simd);
        largest = largest.max(low.max(high));
    }
    largest.reduce_max()
}
