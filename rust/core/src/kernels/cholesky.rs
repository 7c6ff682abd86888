//! The inverse and determinant of a small symmetric positive definite matrix.

use crate::Result;
use crate::memory::zeroed;

/// The inverse `M` of the Cholesky factor of a matrix `A`, so that `A⁻¹ = MᵀM`.
pub struct InverseFactor {
    /// Lower triangular, by rows.
    cells: Vec<f64>,
    dims: usize,
}

impl InverseFactor {
    /// Reads the lower triangle of `matrix`. A pivot that rounding has lost is raised to stay positive.
    pub fn of(mut matrix: Vec<f64>, dims: usize) -> Result<Self> {
        for i in 0..dims {
            let left = eliminate(&mut matrix, dims, i);
            let diagonal = &mut matrix[i * dims + i];
            *diagonal = left.max((*diagonal * 1e-12).max(f64::MIN_POSITIVE)).sqrt();
        }
        let mut cells: Vec<f64> = zeroed(dims * dims)?;
        for i in 0..dims {
            let (above, row) = cells.split_at_mut(i * dims);
            let factor = &matrix[i * dims..][..=i];
            for j in 0..i {
                add_scaled(&mut row[..=j], -factor[j] / factor[i], &above[j * dims..]);
            }
            row[i] = 1.0 / factor[i];
        }
        Ok(Self { cells, dims })
    }

    fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.dims).map(|i| &self.cells[i * self.dims..][..=i])
    }

    /// `A⁻¹ vector`
    pub fn solve(&self, vector: &[f64]) -> Vec<f64> {
        let mut solution = vec![0.0; self.dims];
        self.rows().for_each(|row| add_scaled(&mut solution, dot(row, vector), row));
        solution
    }

    /// One cell of `A⁻¹`.
    pub fn inverse(&self, i: usize, j: usize) -> f64 {
        self.rows().skip(i.max(j)).map(|row| row[i] * row[j]).sum()
    }

    pub fn log_determinant(&self) -> f64 {
        -2.0 * self.rows().map(|row| row[row.len() - 1].ln()).sum::<f64>()
    }
}

/// Puts row `i` of the factor left of the diagonal, given the rows above. Returns the squared pivot.
pub fn eliminate(matrix: &mut [f64], dims: usize, i: usize) -> f64 {
    let (above, row) = matrix.split_at_mut(i * dims);
    for j in 0..i {
        row[j] = (row[j] - dot(&row[..j], &above[j * dims..])) / above[j * dims + j];
    }
    row[i] - dot(&row[..i], &row[..i])
}

/// Over the shorter of the two.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `sums += scale * terms`, over the shorter of the two.
#[inline(always)]
pub fn add_scaled(sums: &mut [f64], scale: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += scale * term);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverts_a_known_matrix() {
        let matrix = vec![4.0, 2.0, 0.0, 2.0, 5.0, 3.0, 0.0, 3.0, 6.0];
        let factor = InverseFactor::of(matrix, 3).unwrap();
        assert!((factor.log_determinant() - 60f64.ln()).abs() < 1e-12);
        assert!((factor.inverse(0, 2) - 0.1).abs() < 1e-12);
        let solution = factor.solve(&[8.0, 21.0, 24.0]);
        assert!(solution.iter().zip([1.0, 2.0, 3.0]).all(|(a, b)| (a - b).abs() < 1e-12));
    }
}
