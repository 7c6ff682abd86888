//! The algorithms that propose clusterings. Each is seeded, and ignores the number of threads.

pub mod kmeans;
pub mod leiden;
pub mod mixture;

/// Renumbers `labels`, which are below `bound`, in the order of their first rows. Returns the old
/// label of each new one.
fn renumber(labels: &mut [u32], bound: usize) -> crate::Result<Vec<u32>> {
    let mut numbers = crate::memory::filled(bound, u32::MAX)?;
    let mut old = crate::memory::reserved(bound)?;
    for label in labels {
        let number = &mut numbers[*label as usize];
        if *number == u32::MAX {
            *number = old.len() as u32;
            old.push(*label);
        }
        *label = *number;
    }
    Ok(old)
}

#[cfg(test)]
mod tests;
