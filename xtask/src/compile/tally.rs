//! Counts units of device code by where they came from.

use serde::Serialize;

use crate::derive::{Origin, Output};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub compiled: usize,
    pub cached: usize,
    /// Those that were made from a sibling's code.
    pub derived: usize,
}

impl Tally {
    pub fn of<'a>(outputs: impl IntoIterator<Item = &'a Output>) -> Self {
        let mut tally = Self::default();
        for output in outputs {
            match output.origin {
                Origin::Cached => tally.cached += 1,
                Origin::Derived => tally.derived += 1,
                Origin::Compiled(_) | Origin::Refuted(_) => tally.compiled += 1,
            }
        }
        tally
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.compiled += other.compiled;
        self.cached += other.cached;
        self.derived += other.derived;
    }
}
