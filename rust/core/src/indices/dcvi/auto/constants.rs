//! The default rule's fitted constants. `python -m benches.mstdcvi_constants` fits and ablates them.

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Constants {
    /// The weight of a neck against the depth of a valley.
    pub neck_weight: f64,
    /// The conductance assumed inside a basin, whose own cuts are too small to measure.
    pub basin_conductance: f64,
    /// The evidence that a cut through even density has, however many edges cross it.
    pub base: f64,
    /// The allowance for sampling error at a border that few edges cross.
    pub sampling: f64,
    /// The allowance for multiple testing: a large sample holds many small chance clumps.
    pub multiplicity: f64,
    /// The ratio of separation to compactness that is a gap.
    pub gap: f64,
    /// The roundness up to which a projection test does not count.
    pub least_roundness: f64,
    /// The roundness from which it counts in full.
    pub full_roundness: f64,
    /// The squared z-score that each further cluster costs.
    pub cluster_penalty: f64,
    /// The squared z-score that it costs to divide a cluster at all.
    pub split_penalty: f64,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            neck_weight: 0.58,
            basin_conductance: 0.7,
            base: 0.95,
            sampling: 1.1,
            multiplicity: 0.35,
            gap: 1.75,
            least_roundness: 0.25,
            full_roundness: 0.7,
            cluster_penalty: 2.0,
            split_penalty: 7.0,
        }
    }
}

impl Constants {
    pub fn by_name(&mut self) -> [(&'static str, &mut f64); 10] {
        [
            ("neck_weight", &mut self.neck_weight),
            ("basin_conductance", &mut self.basin_conductance),
            ("base", &mut self.base),
            ("sampling", &mut self.sampling),
            ("multiplicity", &mut self.multiplicity),
            ("gap", &mut self.gap),
            ("least_roundness", &mut self.least_roundness),
            ("full_roundness", &mut self.full_roundness),
            ("cluster_penalty", &mut self.cluster_penalty),
            ("split_penalty", &mut self.split_penalty),
        ]
    }

    pub fn set(&mut self, name: &str, value: f64) -> Result<()> {
        let found = self.by_name().into_iter().find(|&(known, _)| known == name);
        *found.ok_or_else(|| Error::Invalid(format!("there is no constant {name}")))?.1 = value;
        Ok(())
    }
}
