//! The neighbourhoods of X: natural neighbours, radii, noise, and the core that each point is shifted to.

use fearless_simd::dispatch;

use crate::input::{NOISE, Space};
use crate::kernels::distinct::Distinct;
use crate::kernels::natural::{NaturalNeighbours, Stop};
use crate::kernels::rowwise::squared_miss;
use crate::kernels::search::{GrowingSearch, Tree};
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// Values this close, relatively, count as equal, so that rounding decides nothing.
pub(super) const TOLERANCE: f64 = 1e-9;

const TASK_SIZE: usize = 256;

/// Points are positions in `tree`, whose ids number the `distinct` rows.
pub struct Neighbourhoods {
    pub distinct: Distinct,
    pub tree: Tree,
    pub natural: NaturalNeighbours,
    /// The rounded squared distance from each point to its last natural neighbour.
    pub squared_radii: Vec<f64>,
    /// The core that each point reaches, or [`NOISE`].
    pub representatives: Vec<u32>,
    /// Unless distances are Euclidean, the squared one to each of `natural.neighbours`, list by list.
    pub edge_lengths: Option<Vec<f64>>,
}

impl Neighbourhoods {
    /// Keeps at least `least(number of points)` neighbours of each point, however small lambda is.
    pub(super) fn with_neighbours(
        space: &Space,
        least: fn(usize) -> usize,
        rt: &Runtime,
    ) -> Result<Self> {
        let (distinct, tree) = Distinct::with_tree(space.all_points(rt)?, rt)?;
        let (len, mut growing) = (distinct.count(), GrowingSearch::new(&tree, rt));
        let search =
            move |k: usize, likely: usize| growing.lists(k.max(least(len)), likely.max(least(len)));
        let natural = NaturalNeighbours::find(len, space.dims(), Stop::WhenStalled, rt, search)?;

        let mut squared_radii = zeroed(len)?;
        let tasks = (0..).step_by(TASK_SIZE).zip(squared_radii.chunks_mut(TASK_SIZE));
        rt.for_work(len * space.dims() * 2).for_each(tasks, |(first, out)| {
            for (out, point) in out.iter_mut().zip(first..) {
                *out = natural
                    .of(point)
                    .last()
                    .map_or(0.0, |&last| tree.rounded_squared(point, last as usize));
            }
            Ok(())
        })?;

        let is_noise = find_noise(&natural.times_named, &squared_radii);
        let mut representatives = zeroed(len)?;
        if len < 3 || is_noise.iter().all(|&noise| noise) {
            representatives.iter_mut().zip(0..).for_each(|(out, point)| *out = point);
        } else {
            let shift = MeanShift {
                tree: &tree,
                natural: &natural,
                squared_radii: &squared_radii,
                is_noise: &is_noise,
            };
            let tasks = (0..).step_by(TASK_SIZE).zip(representatives.chunks_mut(TASK_SIZE));
            rt.for_work(len * natural.rounds * space.dims()).for_each(tasks, |(first, out)| {
                // A constant width turns the loops over columns into straight code.
                dispatch!(rt.level(), _ => match space.dims() {
                    1 => shift.write_steps(&mut [0.0; 1], first, out),
                    2 => shift.write_steps(&mut [0.0; 2], first, out),
                    3 => shift.write_steps(&mut [0.0; 3], first, out),
                    4 => shift.write_steps(&mut [0.0; 4], first, out),
                    dims => shift.write_steps(&mut vec![0.0; dims], first, out),
                });
                Ok(())
            })?;
            let priority =
                |point: u32| (squared_radii[point as usize].to_bits(), tree.ids()[point as usize]);
            follow_steps(&mut representatives, priority)?;
        }
        Ok(Self { distinct, tree, natural, squared_radii, representatives, edge_lengths: None })
    }

    pub fn is_noise(&self, point: u32) -> bool {
        self.representatives[point as usize] == NOISE
    }

    /// The number of rows at `point`.
    pub fn copies(&self, point: u32) -> usize {
        // Most data has no copies, and looking them up misses the cache.
        if self.distinct.count() == self.distinct.rows.len() {
            return 1;
        }
        self.distinct.copies(self.tree.ids()[point as usize] as usize).len()
    }
}

/// Noise is named less than twice, or has a radius more than two deviations above the mean.
pub(super) fn find_noise(times_named: &[u32], squared_radii: &[f64]) -> Vec<bool> {
    let radii: Vec<f64> = squared_radii.iter().map(|squared| squared.sqrt()).collect();
    let count = radii.len() as f64;
    let mean = radii.iter().sum::<f64>() / count;
    let variance = radii.iter().map(|radius| (radius - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let limit = (mean + 2.0 * variance.sqrt()) * (1.0 + TOLERANCE);
    radii.iter().zip(times_named).map(|(&radius, &named)| (named < 2) | (radius > limit)).collect()
}

struct MeanShift<'a> {
    tree: &'a Tree,
    natural: &'a NaturalNeighbours,
    squared_radii: &'a [f64],
    is_noise: &'a [bool],
}

impl MeanShift<'_> {
    /// Points each point from `first` on at the member of its neighbourhood nearest to its mean.
    /// `mean` is scratch space with one place a column.
    #[inline(always)]
    fn write_steps(&self, mean: &mut [f64], first: usize, steps: &mut [u32]) {
        let dims = mean.len();
        let row = |point: u32| &self.tree.points().cells()[point as usize * dims..][..dims];
        let mut members = vec![0; self.natural.rounds + 1];
        let mut misses = vec![0.0; members.len()];
        for (step, point) in steps.iter_mut().zip(first..) {
            if self.is_noise[point] {
                *step = NOISE;
                continue;
            }
            let (origin, squared_radius) = (row(point as u32), self.squared_radii[point]);
            let mut inside = &self.natural.of(point)[..self.natural.rounds - 1];
            let is_inside =
                |&other: &u32| self.tree.rounded_squared(point, other as usize) < squared_radius;
            if let Some(&last) = inside.last()
                && self.tree.rounded_squared(point, last as usize) == squared_radius
            {
                inside = &inside[..inside.partition_point(is_inside)];
            }
            // The point itself comes first, so that it wins ties.
            members[0] = point as u32;
            let mut count = 1;
            for &neighbour in inside {
                members[count] = neighbour;
                count += usize::from(!self.is_noise[neighbour as usize]);
            }

            mean.fill(0.0);
            // Four members a pass save three quarters of the stores, and keep the order of the sum.
            let (fours, rest) = members[1..count].as_chunks::<4>();
            for &[a, b, c, d] in fours {
                let (a, b, c, d) = (row(a), row(b), row(c), row(d));
                for (column, (sum, origin)) in mean.iter_mut().zip(origin).enumerate() {
                    *sum = *sum
                        + (a[column] - origin)
                        + (b[column] - origin)
                        + (c[column] - origin)
                        + (d[column] - origin);
                }
            }
            for &member in rest {
                for ((sum, cell), origin) in mean.iter_mut().zip(row(member)).zip(origin) {
                    *sum += cell - origin;
                }
            }
            mean.iter_mut().for_each(|sum| *sum /= count as f64);
            let mut least = f64::INFINITY;
            for (miss, &member) in misses.iter_mut().zip(&members[..count]) {
                *miss = squared_miss(row(member), origin, mean);
                least = if *miss < least { *miss } else { least };
            }
            let limit = least + TOLERANCE * squared_radius;
            *step = members[misses.iter().position(|&miss| miss <= limit).unwrap_or(0)];
        }
    }
}

/// Replaces each step by the core that it leads to: the member of a cycle with the least `priority`.
pub(super) fn follow_steps<P: Ord>(steps: &mut [u32], priority: impl Fn(u32) -> P) -> Result<()> {
    let mut is_seen = zeroed(steps.len())?;
    let mut path = Vec::new();
    for start in 0..steps.len() as u32 {
        // Most points are cores or step straight to one.
        let next = steps[start as usize];
        if steps.get(next as usize).is_none_or(|&after| after == next) {
            continue;
        }
        let mut point = start;
        while !std::mem::replace(&mut is_seen[point as usize], true) {
            path.push(point);
            point = steps[point as usize];
        }
        let cycle = path.iter().skip_while(|&&member| member != point).copied();
        let core = cycle.min_by_key(|&member| priority(member)).unwrap_or(steps[point as usize]);
        path.drain(..).for_each(|member| steps[member as usize] = core);
    }
    Ok(())
}
