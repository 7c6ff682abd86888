//! Union-find.

pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    pub fn new(len: usize) -> Self {
        Self { parents: (0..len as u32).collect() }
    }

    /// The lowest member of `member`'s set.
    pub fn find(&mut self, mut member: u32) -> u32 {
        loop {
            let parent = self.parents[member as usize];
            let grandparent = self.parents[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
    }

    /// Whether `member` points straight at `root`, which is enough for being in its set.
    #[inline(always)]
    pub fn is_child(&self, member: u32, root: u32) -> bool {
        self.parents[member as usize] == root
    }

    /// Joins the sets of `a` and `b`. False if they were one already.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a != b
    }

    /// Each member's set, numbered in the order of their lowest members, and the number of sets.
    pub fn into_numbers(mut self) -> (Vec<u32>, usize) {
        let mut count = 0;
        for member in 0..self.parents.len() {
            // A parent is never above its child, so it holds its number by now.
            let parent = self.parents[member] as usize;
            self.parents[member] = if parent == member { count } else { self.parents[parent] };
            count += u32::from(parent == member);
        }
        (self.parents, count as usize)
    }
}
