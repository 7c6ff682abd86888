//! The Mersenne Twister MT19937 (Matsumoto and Nishimura 1998), read many words at a time.

use fearless_simd::{Level, dispatch};

pub const KEY_WORDS: usize = 624;
const MIDDLE: usize = 397;

/// Holds the current key and the next, so that a whole key's worth of words always lies ahead.
pub struct Twister {
    keys: [u32; 2 * KEY_WORDS],
    /// `keys`, tempered.
    words: [u32; 2 * KEY_WORDS],
    /// At most `KEY_WORDS`, as in NumPy, which changes key only once it needs a word of the next.
    position: usize,
    level: Level,
}

impl Twister {
    pub fn new(key: &[u32; KEY_WORDS], position: usize, level: Level) -> Self {
        let (mut keys, mut words) = ([0; 2 * KEY_WORDS], [0; 2 * KEY_WORDS]);
        keys[KEY_WORDS..].copy_from_slice(key);
        words[KEY_WORDS..].copy_from_slice(&key.map(temper));
        let mut twister = Self { keys, words, position: position.min(KEY_WORDS), level };
        twister.change_key();
        twister
    }

    pub fn key(&self) -> &[u32] {
        &self.keys[..KEY_WORDS]
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// The next words, which stay the next until [`Self::skip`] passes them.
    #[inline(always)]
    pub fn ahead(&self) -> &[u32] {
        &self.words[self.position..][..KEY_WORDS]
    }

    /// Passes `count` of the words [`Self::ahead`].
    #[inline(always)]
    pub fn skip(&mut self, count: usize) {
        self.position += count;
        if self.position > KEY_WORDS {
            self.position -= KEY_WORDS;
            self.change_key();
        }
    }

    #[inline(always)]
    pub fn take<const COUNT: usize>(&mut self) -> [u32; COUNT] {
        let words = std::array::from_fn(|place| self.ahead()[place]);
        self.skip(COUNT);
        words
    }

    #[inline(never)]
    fn change_key(&mut self) {
        self.keys.copy_within(KEY_WORDS.., 0);
        self.words.copy_within(KEY_WORDS.., 0);
        dispatch!(self.level, _simd => extend(&mut self.keys, &mut self.words));
    }
}

/// Fills the second halves. A word depends on none of the 226 before it, so this vectorises.
#[inline(always)]
fn extend(keys: &mut [u32; 2 * KEY_WORDS], words: &mut [u32; 2 * KEY_WORDS]) {
    const STEP: usize = KEY_WORDS / 3;
    for first in [0, STEP, 2 * STEP] {
        let (known, new) = keys.split_at_mut(KEY_WORDS + first);
        let known = &known[first..];
        let words = &mut words[KEY_WORDS + first..];
        for place in 0..STEP {
            let joined = (known[place] & 0x8000_0000) | (known[place + 1] & 0x7fff_ffff);
            new[place] = known[place + MIDDLE] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
            words[place] = temper(new[place]);
        }
    }
}

#[inline(always)]
fn temper(mut word: u32) -> u32 {
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c_5680;
    word ^= (word << 15) & 0xefc6_0000;
    word ^ (word >> 18)
}
