//! Limits on the work and memory that an input may cost, whatever its headers claim.

use std::cell::Cell;

use crate::{Error, Result};

/// Any input may expand to this many bytes.
pub const FREE_EXPANSION: u64 = 256 << 20;
/// Each byte of the input allows this many more bytes of expansion.
pub const EXPANSION_RATIO: u64 = 250;
/// The most bytes that one member of an archive, or one compressed bundle, may expand to.
pub const MAX_EXPANDED: u64 = 16 << 30;
/// The most files in one folder or archive.
pub const MAX_MEMBERS: u64 = 1_000_000;
/// The most bytes in the path of a member or in the target of a link.
pub const MAX_PATH: usize = 4096;
/// The most memory, in bytes, for the list of all units, images and kernels.
pub const MAX_LISTING: u64 = 256 << 20;

/// What is left of the limits. All layers of one input share a budget, so nesting archives does not
/// raise the limits.
pub(crate) struct Budget {
    expansion: Cell<u64>,
    listing: Cell<u64>,
}

impl Budget {
    pub fn new(input: u64) -> Self {
        let budget = Self { expansion: FREE_EXPANSION.into(), listing: MAX_LISTING.into() };
        budget.add_input(input);
        budget
    }

    /// Raises the limit on expansion for `input` more bytes on disk.
    pub fn add_input(&self, input: u64) {
        self.expansion.update(|left| left.saturating_add(input.saturating_mul(EXPANSION_RATIO)));
    }

    /// Counts `bytes` against the limit on expansion. Call it before expanding them.
    pub fn charge_expansion(&self, bytes: u64) -> Result<()> {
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

    /// Counts a `T`, and `text` further bytes that it owns, against the limit on memory.
    pub fn charge_listing<T>(&self, text: usize) -> Result<()> {
        // The size counts twice, because a `Vec` doubles its capacity when it grows.
        spend(&self.listing, (2 * size_of::<T>() + text) as u64, || {
            format!("the list of its device code passes the limit of {} MiB", MAX_LISTING >> 20)
        })
    }
}

fn spend(left: &Cell<u64>, cost: u64, problem: impl FnOnce() -> String) -> Result<()> {
    let Some(remaining) = left.get().checked_sub(cost) else {
        return Err(Error::Limit(problem()));
    };
    left.set(remaining);
    Ok(())
}
