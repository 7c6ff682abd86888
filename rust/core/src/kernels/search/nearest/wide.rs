//! Neighbours in wide data: a leaf's points walk through the sieve, each gathering a shortlist.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::shortlist::{Refiner, Shortlist};
use super::{MAX_SORTED_LANES, Queries};
use crate::Result;
use crate::kernels::search::sifting::Sifter;
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::{Visitor, lanes, within};

/// False, with `out` unwritten, if the sieve cannot tell the candidates apart.
#[inline(always)]
pub(super) fn search_wide<S: Simd>(
    mut sifter: Sifter<S>,
    shortlists: &mut [Shortlist; WIDE_LEAF],
    queries: Queries,
    k: usize,
    out: &mut [u32],
) -> Result<bool> {
    let (tree, simd) = (sifter.tree(), sifter.simd());
    let rows: [usize; WIDE_LEAF] = std::array::from_fn(|lane| queries.first + lane);
    let Some(margins) = sifter.load(queries.points, &rows[..out.len() / k])? else {
        return Ok(false);
    };
    let mut reach = [f32x16::splat(simd, f32::NEG_INFINITY); 2];
    for (lane, shortlist) in shortlists.iter_mut().enumerate().take(out.len() / k) {
        shortlist.reset(margins[lane], k);
        reach[lane / 16][lane % 16] = f32::INFINITY;
    }
    let refiner = Refiner::new(tree, queries, simd.level());
    let may_give_up = k <= MAX_SORTED_LANES && !refiner.is_quick();
    let mut visitor = Shortlists {
        shortlists,
        refiner,
        reach,
        queries,
        k,
        compared: 0,
        may_give_up,
        has_given_up: false,
    };
    sifter.walk(queries.home(), &mut visitor);
    let Shortlists { mut refiner, has_given_up: false, .. } = visitor else { return Ok(false) };
    for ((shortlist, list), row) in shortlists.iter_mut().zip(out.chunks_exact_mut(k)).zip(rows) {
        shortlist.finish(row, &mut refiner, list);
    }
    Ok(true)
}

struct Shortlists<'a, 'b, S: Simd> {
    shortlists: &'b mut [Shortlist; WIDE_LEAF],
    refiner: Refiner<'a>,
    reach: [f32x16<S>; 2],
    queries: Queries<'a>,
    k: usize,
    compared: usize,
    /// Whether the exact search in lanes would be faster than measuring many pairs one by one.
    may_give_up: bool,
    has_given_up: bool,
}

impl<S: Simd> Visitor<f32x16<S>, 2> for Shortlists<'_, '_, S> {
    #[inline(always)]
    fn reach(&self) -> [f32x16<S>; 2] {
        self.reach
    }

    #[inline(always)]
    fn begin_scan(&mut self, points: usize) {
        self.compared += points;
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, squared: [f32x16<S>; 2]) {
        let near = within(squared, self.reach) & !self.queries.own_lane(position);
        if near == 0 {
            return;
        }
        let squared = [*squared[0].max(0.0), *squared[1].max(0.0)];
        for lane in lanes(near).map(|lane| lane % WIDE_LEAF) {
            let shortlist = &mut self.shortlists[lane];
            if shortlist.push(squared.as_flattened()[lane], position) && !self.has_given_up {
                self.reach[lane / 16][lane % 16] =
                    shortlist.trim(self.k, self.queries.first + lane, &mut self.refiner);
                self.has_given_up =
                    self.may_give_up && shortlist.is_unresolved(self.k, self.compared);
            }
        }
    }

    #[inline(always)]
    fn skips(&self, _: usize) -> bool {
        self.has_given_up
    }
}
