//! Synthetic clustered tables, drawn as `rdga_4k` draws them from NumPy's `RandomState`.

mod canard;
mod catbird;
mod draws;
mod twister;

pub use canard::Canard;
pub use catbird::Catbird;
pub use draws::RandomState;
pub use twister::KEY_WORDS;

#[cfg(test)]
mod tests;
