//! The distributions of NumPy's `RandomState`, each using the same words in the same way.

use fearless_simd::Level;

use super::twister::{KEY_WORDS, Twister};
use crate::memory::reserved;
use crate::{Error, Result, Runtime};

pub struct RandomState {
    pub twister: Twister,
    /// Normals are made in pairs. This is the second of the last pair, if nobody has used it.
    pub spare_normal: Option<f64>,
}

/// A point of the square around the unit disc. Those in the disc give two normals (Marsaglia 1964).
#[derive(Clone, Copy, Default)]
pub(super) struct PolarPoint([f64; 2]);

impl PolarPoint {
    #[inline(always)]
    fn from_words([a, b, c, d]: [u32; 4]) -> Self {
        Self([2.0 * unit([a, b]) - 1.0, 2.0 * unit([c, d]) - 1.0])
    }

    #[inline(always)]
    fn squared_radius(self) -> f64 {
        self.0[0] * self.0[0] + self.0[1] * self.0[1]
    }

    #[inline(always)]
    fn is_in_disc(self) -> bool {
        (self.squared_radius() < 1.0) & (self.squared_radius() > 0.0)
    }

    #[inline(always)]
    fn stretched(self, logarithm: f64) -> [f64; 2] {
        let stretch = (-2.0 * logarithm / self.squared_radius()).sqrt();
        [stretch * self.0[1], stretch * self.0[0]]
    }

    #[inline(always)]
    pub fn normals(self) -> [f64; 2] {
        self.stretched(self.squared_radius().ln())
    }

    /// The logarithms are the platform's, as NumPy's are. Taking them first lets the rest vectorise.
    #[inline(always)]
    pub fn write_normals(points: &[Self], pairs: &mut [[f64; 2]]) {
        for (pair, point) in pairs.iter_mut().zip(points) {
            pair[0] = point.squared_radius().ln();
        }
        for (pair, point) in pairs.iter_mut().zip(points) {
            *pair = point.stretched(pair[0]);
        }
    }
}

/// A number in [0, 1) from 27 bits of one word and 26 of the next.
#[inline(always)]
fn unit([high, low]: [u32; 2]) -> f64 {
    let (high, low) = (f64::from((high >> 5).cast_signed()), f64::from((low >> 6).cast_signed()));
    (high * (1 << 26) as f64 + low) / (1u64 << 53) as f64
}

/// A gamma distribution of shape 1 or more, set up for Marsaglia and Tsang's method (2000).
#[derive(Clone, Copy)]
pub(super) struct Gamma {
    is_exponential: bool,
    d: f64,
    c: f64,
}

impl Gamma {
    pub fn new(shape: f64) -> Self {
        let d = shape - 1.0 / 3.0;
        Self { is_exponential: shape == 1.0, d, c: 1.0 / (9.0 * d).sqrt() }
    }
}

impl RandomState {
    pub fn new(
        key: &[u32; KEY_WORDS],
        position: usize,
        spare_normal: Option<f64>,
        level: Level,
    ) -> Result<Self> {
        // Only the top bit of the first word lives on; with no bit set, rejection would never end.
        if key[0] >> 31 == 0 && key[1..].iter().all(|&word| word == 0) {
            return Err(Error::Invalid("random_state has an all-zero key; seed it afresh".into()));
        }
        Ok(Self { twister: Twister::new(key, position, level), spare_normal })
    }

    #[inline(always)]
    pub(super) fn uniform(&mut self) -> f64 {
        unit(self.twister.take())
    }

    #[inline(always)]
    pub(super) fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let point = PolarPoint::from_words(self.twister.take());
            if point.is_in_disc() {
                let [first, second] = point.normals();
                self.spare_normal = Some(second);
                return first;
            }
        }
    }

    /// The draws behind `2 * points.len()` normals, without the logarithms that turn them into such.
    #[inline(always)]
    pub(super) fn fill_disc_points(&mut self, points: &mut [PolarPoint]) {
        const BATCH: usize = 16;
        let mut found = 0;
        while found < points.len() {
            let words = &self.twister.ahead().as_chunks().0[..BATCH];
            let mut batch = [PolarPoint::default(); BATCH];
            let mut in_disc = 0u32;
            for place in 0..BATCH {
                batch[place] = PolarPoint::from_words(words[place]);
                in_disc |= u32::from(batch[place].is_in_disc()) << place;
            }
            let mut tried = 0;
            while tried < BATCH && found < points.len() {
                // A point outside is overwritten by the next: a branch here could not be predicted.
                points[found] = batch[tried];
                found += (in_disc >> tried & 1) as usize;
                tried += 1;
            }
            self.twister.skip(4 * tried);
        }
    }

    /// `binomial(1, p)`, for which NumPy gives the high uniforms to the rarer outcome.
    #[inline(always)]
    pub(super) fn fill_flips(&mut self, p: f64, flips: &mut [u8]) {
        let common = p.max(1.0 - p);
        for flips in flips.chunks_mut(KEY_WORDS / 2) {
            for (flip, &words) in flips.iter_mut().zip(self.twister.ahead().as_chunks().0) {
                *flip = u8::from((unit(words) > common) != (p > 0.5));
            }
            self.twister.skip(2 * flips.len());
        }
    }

    #[inline(always)]
    fn gamma(&mut self, Gamma { is_exponential, d, c }: Gamma) -> f64 {
        if is_exponential {
            return -(1.0 - self.uniform()).ln();
        }
        loop {
            let x = self.normal();
            let root = 1.0 + c * x;
            if root <= 0.0 {
                continue;
            }
            let (v, u) = (root * root * root, self.uniform());
            if u < 1.0 - 0.0331 * (x * x) * (x * x) || u.ln() < 0.5 * x * x + d * (1.0 - v + v.ln())
            {
                return d * v;
            }
        }
    }

    #[inline(always)]
    pub(super) fn beta(&mut self, [a, b]: [Gamma; 2]) -> f64 {
        if !(a.is_exponential && b.is_exponential) {
            let (x, y) = (self.gamma(a), self.gamma(b));
            return x / (x + y);
        }
        // Jöhnk's method, whose powers are all 1 here.
        loop {
            let (x, y) = (self.uniform(), self.uniform());
            if x + y <= 1.0 {
                return x / (x + y);
            }
        }
    }

    /// `choice(population, count, replace=False)`: the head of a shuffle of everything.
    pub(super) fn choice(
        &mut self,
        population: u32,
        count: usize,
        rt: &Runtime,
    ) -> Result<Vec<u32>> {
        let mut items = reserved(population as usize)?;
        items.extend(0..population);
        for last in (1..population).rev() {
            let mask = u32::MAX >> last.leading_zeros();
            let other = loop {
                let [word] = self.twister.take();
                if word & mask <= last {
                    break word & mask;
                }
            };
            items.swap(last as usize, other as usize);
            if last % (1 << 16) == 0 {
                rt.check()?;
            }
        }
        items.truncate(count);
        Ok(items)
    }
}
