//! The shortest distance between groups and the longest inside one, by trying all pairs.

use super::{Distances, Scratch};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Each pair is compared on its own, which is cheap only beside the distance of wide rows.
pub fn gap_and_diameter(distances: &Distances, groups: &[u32], rt: &Runtime) -> Result<[f64; 2]> {
    let sides = || blocks(groups.len(), distances.block());
    let tiles = sides()
        .enumerate()
        .flat_map(|(place, rows)| sides().skip(place).map(move |others| [rows.clone(), others]));
    let rt = rt.for_work(distances.nanoseconds());
    let start = || (Scratch::default(), f64::INFINITY, 0.0f64);
    let states = rt.fold(tiles, start, |(scratch, gap, diameter), tile| {
        let row_groups = &groups[tile[0].clone()];
        distances.for_each_strip(tile, scratch, &rt, &mut |lanes, strip| {
            for (row, group) in strip.iter().zip(row_groups) {
                for (&distance, other) in row.0.as_flattened().iter().zip(&groups[lanes.clone()]) {
                    if group == other {
                        *diameter = diameter.max(distance);
                    } else {
                        *gap = gap.min(distance);
                    }
                }
            }
        })
    })?;
    let gap = states.iter().fold(f64::INFINITY, |gap, state| state.1.min(gap));
    Ok([gap, states.iter().fold(0.0, |diameter, state| state.2.max(diameter))])
}
