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
    pub fn normals(self) -> [f64; 2] {
        let stretch = (-2.0 * self.squared_radius().ln() / self.squared_radius()).sqrt();
        [stretch * self.0[1], stretch * self.0[0]]
    }
}

/// A number in [0, 1) from 27 bits of one word and 26 of the next.
#[inline(always)]
fn unit([high, low]: [u32; 2]) -> f64 {
    let (high, low) = (f64::from((high >> 5).cast_signed()), f64::from((low >> 6).cast_signed()));
    (high * (1 << 26) as f64 + low) / (1u64 << 53) as f64
}

/// `binomial(1, p)`, which NumPy draws by inversion on the rarer outcome.
#[derive(Clone, Copy)]
pub(super) struct Coin {
    common_is_one: bool,
    common: f64,
    rare: f64,
}

impl Coin {
    pub fn new(p: f64) -> Self {
        let common_is_one = p > 0.5;
        let p = if common_is_one { 1.0 - p } else { p };
        // These round as NumPy's general formulas do for one trial.
        let common = (1.0 - p).ln().exp();
        Self { common_is_one, common, rare: p * common / (1.0 - p) }
    }

    /// Rounding can leave the two chances a hair short of 1. A draw in that gap is made again.
    #[inline(always)]
    fn misses(self, words: [u32; 2]) -> bool {
        unit(words) - self.common > self.rare
    }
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

    #[inline(always)]
    pub(super) fn fill_flips(&mut self, coin: Coin, mut flips: &mut [u8]) {
        while !flips.is_empty() {
            let count = flips.len().min(KEY_WORDS / 2);
            let draws = &self.twister.ahead().as_chunks().0[..count];
            let mut missed = false;
            for (flip, &words) in flips.iter_mut().zip(draws) {
                *flip = u8::from((unit(words) > coin.common) != coin.common_is_one);
                missed |= coin.misses(words);
            }
            let miss = missed.then(|| draws.iter().position(|&words| coin.misses(words))).flatten();
            self.twister.skip(2 * miss.map_or(count, |place| place + 1));
            flips = &mut flips[miss.unwrap_or(count)..];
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
