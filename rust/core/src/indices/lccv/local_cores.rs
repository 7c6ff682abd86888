//! LCCV's local cores: the densest point of each neighbourhood, and the rows that it represents.

use std::iter::{once, repeat_n};

use fearless_simd::dispatch;

use crate::kernels::natural::NaturalNeighbours;
use crate::kernels::row_neighbours::RowNeighbours;
use crate::kernels::search::Neighbours;
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime};

const UNSET: u32 = u32::MAX;

pub(super) struct LocalCores {
    /// In tree order, so that consecutive cores lie close together.
    pub nodes: Vec<u32>,
    pub weights: Vec<u32>,
}

impl LocalCores {
    pub fn find(rows: &RowNeighbours, natural: &NaturalNeighbours, rt: &Runtime) -> Result<Self> {
        let len = rows.rows.len();
        let (sparseness, reaches) = distance_sums(rows, natural, rt)?;
        let position = |node: u32| rows.positions[node as usize];
        let sparseness_at = |node: &u32| sparseness[position(*node) as usize].to_bits();
        let mut order: Vec<u32> = (0..len as u32).collect();
        order.sort_by_cached_key(|node| {
            (sparseness_at(node), rows.tree.ids()[position(*node) as usize])
        });

        let mut representatives = filled(len, UNSET)?;
        let mut held_at = filled(len, f64::INFINITY)?;
        let mut last_tried = filled(len, UNSET)?;
        for node in order {
            if node % 1024 == 0 {
                rt.check()?;
            }
            let named = natural.times_named[node as usize] as usize;
            let nearest = rows.nodes_from(node, &reaches[position(node) as usize]).take(named);
            let members = once(node).chain(nearest);
            let densest = members.clone().min_by_key(sparseness_at).unwrap_or(node) as usize;
            if representatives[densest] == UNSET {
                (representatives[densest], held_at[densest]) = (densest as u32, 0.0);
            }
            let core = representatives[densest];
            for member in members.map(|member| member as usize) {
                // A core that was no nearer before is no nearer now.
                if std::mem::replace(&mut last_tried[member], core) != core
                    && representatives[member] != core
                {
                    let [from, to] = [member as u32, core].map(|node| position(node) as usize);
                    let squared = rows.tree.rounded_squared(from, to);
                    if squared < held_at[member] {
                        (representatives[member], held_at[member]) = (core, squared);
                    }
                }
            }
        }
        let mut weights = zeroed::<u32>(len)?;
        representatives.iter().for_each(|&core| weights[core as usize] += 1);
        for (&surplus, position) in rows.surplus.iter().zip(0..) {
            let last = rows.nodes_at(position).end - 1;
            weights[representatives[last as usize] as usize] += surplus;
        }
        let (nodes, weights) = (0..).zip(weights).filter(|&(_, weight)| weight > 0).unzip();
        Ok(Self { nodes, weights })
    }
}

/// For each position: the sum of the distances to its mu nearest rows, where mu is the most that
/// any row was named; and as many of the nearest positions as its own rows were named.
fn distance_sums(
    rows: &RowNeighbours,
    natural: &NaturalNeighbours,
    rt: &Runtime,
) -> Result<(Vec<f64>, Vec<Vec<u32>>)> {
    let points = rows.tree.points();
    if points.len() == 1 {
        return Ok((vec![0.0], vec![Vec::new()]));
    }
    let most_named = natural.times_named.iter().max().map_or(1, |&most| most as usize);
    let has_copies = points.len() < rows.rows.len();
    let found = Neighbours::summarise(
        &rows.tree,
        most_named.min(points.len() - 1),
        rt,
        |position, list| {
            let own = rows.nodes_at(position as u32);
            let mut lengths = vec![0.0; list.len()];
            dispatch!(rt.level(), _ => {
                rows.tree.write_squared_distances(position, list, &mut lengths);
                lengths.iter_mut().for_each(|length| *length = length.sqrt());
            });
            let sum = if has_copies {
                let copies = list.iter().map(|&other| rows.nodes_at(other).len());
                let all = lengths
                    .into_iter()
                    .zip(copies)
                    .flat_map(|(length, copies)| repeat_n(length, copies));
                all.take(most_named.saturating_sub(own.len() - 1))
                    .fold(0.0, |sum, length| sum + length)
            } else {
                lengths.into_iter().sum()
            };
            let named =
                own.map(|node| natural.times_named[node as usize] as usize).max().unwrap_or(0);
            (sum, list[..named.min(list.len())].to_vec())
        },
    )?;
    Ok(found.into_iter().unzip())
}
