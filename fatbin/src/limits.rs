//! How much work and memory an input may cost, whatever its headers claim.

use std::cell::Cell;

use crate::{Error, Result};

/// Bytes that any input may expand to.
pub const FREE_EXPANSION: u64 = 256 << 20;
/// Further bytes that it may expand to, for each of its own.
pub const EXPANSION_RATIO: u64 = 250;
/// Bytes that one member of an archive, or one compressed bundle, may expand to.
pub const MAX_EXPANDED: u64 = 16 << 30;
/// Files in one folder or archive.
pub const MAX_MEMBERS: u64 = 1_000_000;
/// Bytes in the path of a member or the target of a link.
pub const MAX_PATH: usize = 4096;
/// Bytes of memory for the list of all units, images and kernels.
pub const MAX_LISTING: u64 = 256 << 20;

/// What is left of the limits. All layers of one input share it, so nesting multiplies nothing.
pub(crate) struct Budget {
    expansion: Cell<u64>,
    listing: Cell<u64>,
}

impl Budget {
    pub fn new(input: u64) -> Self {
        let budget = Self { expansion: FREE_EXPANSION.into(), listing: MAX_LISTING.into() };
        budget.earn(input);
        budget
    }

    /// Allows for `input` more bytes on disk.
    pub fn earn(&self, input: u64) {
        self.expansion.update(|left| left.saturating_add(input.saturating_mul(EXPANSION_RATIO)));
    }

    /// Pays for expanding `bytes`, before the work is done.
    pub fn expand(&self, bytes: u64) -> Result<()> {
        if bytes > MAX_EXPANDED {
            return Err(Error::Limit(format!(
                "it claims to expand to {bytes} bytes; the limit is {} GiB",
                MAX_EXPANDED >> 30
            )));
        }
        spend(&self.expansion, bytes, || {
            format!(
                "expanding {bytes} more bytes would pass the limit against decompression bombs \
                 ({} MiB and {EXPANSION_RATIO} times the input's size)",
                FREE_EXPANSION >> 20
            )
        })
    }

    /// Pays for keeping a `T` that owns `text` further bytes.
    pub fn keep<T>(&self, text: usize) -> Result<()> {
        // A list grows by doubling.
        spend(&self.listing, (2 * size_of::<T>() + text) as u64, || {
            format!("the list of its device code passes the limit of {} MiB", MAX_LISTING >> 20)
        })
    }
}

fn spend(left: &Cell<u64>, cost: u64, problem: impl FnOnce() -> String) -> Result<()> {
    left.set(left.get().checked_sub(cost).ok_or_else(|| Error::Limit(problem()))?);
    Ok(())
}
