//! Counts units of device code by where they came from.

use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub compiled: usize,
    pub cached: usize,
    /// Those that were made from a sibling's code.
    pub derived: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.compiled += other.compiled;
        self.cached += other.cached;
        self.derived += other.derived;
    }
}
