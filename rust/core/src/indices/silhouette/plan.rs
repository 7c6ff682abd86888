//! An order of the rows in which sums to clusters can be finished, and dropped, one after another.
//!
//! Rows are sorted by their labels. A cluster's sum needs a *slot* only from its first row to its
//! last, so one labeling needs one slot however many clusters it has.

use std::ops::Range;

use crate::Result;
use crate::input::{NOISE, Partition};
use crate::memory::{collected, reserved};

/// A *position* is a place in `rows`.
pub struct Plan {
    /// The rows that are in a cluster of any labeling.
    pub rows: Vec<u32>,
    pub labelings: Vec<Labeling>,
    pub slots: usize,
}

pub struct Labeling {
    /// The cluster at each position.
    pub codes: Vec<u32>,
    pub clusters: Vec<Cluster>,
}

#[derive(Clone, Copy)]
pub struct Cluster {
    pub size: f64,
    pub slot: usize,
    /// The position after its last row.
    pub end: usize,
}

impl Plan {
    pub fn new(partitions: &[&Partition]) -> Result<Self> {
        let labels = |row: u32| partitions.iter().map(move |labels| labels.codes()[row as usize]);
        let len = partitions[0].codes().len();
        let mut rows = reserved(len)?;
        rows.extend((0..len as u32).filter(|&row| labels(row).any(|code| code != NOISE)));
        rows.sort_unstable_by(|&a, &b| labels(a).cmp(labels(b)).then(a.cmp(&b)));
        let mut plan = Self { rows, labelings: Vec::new(), slots: 0 };
        partitions.iter().try_for_each(|labels| plan.add(labels))?;
        Ok(plan)
    }

    fn add(&mut self, labels: &Partition) -> Result<()> {
        let mut codes = reserved(self.rows.len())?;
        codes.extend(self.rows.iter().map(|&row| labels.codes()[row as usize]));
        let unplaced = |&size| Cluster { size: size as f64, slot: 0, end: 0 };
        let mut clusters = collected(labels.sizes().iter().map(unplaced))?;
        let (mut seen, mut free) = (vec![0; clusters.len()], Vec::new());
        for (position, &code) in codes.iter().enumerate().filter(|&(_, &code)| code != NOISE) {
            let (cluster, seen) = (&mut clusters[code as usize], &mut seen[code as usize]);
            if *seen == 0 {
                cluster.slot = free.pop().unwrap_or(self.slots);
                self.slots = self.slots.max(cluster.slot + 1);
            }
            *seen += 1;
            if *seen == labels.sizes()[code as usize] {
                cluster.end = position + 1;
                free.push(cluster.slot);
            }
        }
        self.labelings.push(Labeling { codes, clusters });
        Ok(())
    }

    /// `positions`, cut wherever a label changes.
    pub fn groups(&self, positions: Range<usize>) -> Vec<Range<usize>> {
        runs(positions, |at| self.labelings.iter().all(|l| l.codes[at] == l.codes[at - 1]))
    }
}

/// `positions` in runs, where `continues` says whether a position belongs with the one before.
pub fn runs(positions: Range<usize>, continues: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in positions {
        match runs.last_mut() {
            Some(last) if continues(at) => last.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
