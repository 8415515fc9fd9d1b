//! The publisher's half: sign packages, make the next feed, and put it where clients look.
//!
//! [`Site::open`] reads what is published. [`Draft`] changes it and writes the new files into an
//! outbox, and [`publish`] moves an outbox's files to the site, the pointer last.

mod built;
mod draft;
mod drops;
mod evidence;
mod outbox;
mod secret;
mod shelves;
mod site;
mod staged;
pub mod strata;

use std::collections::BTreeSet;

use fatship_gpu::{Arch, Catalog};

pub use built::Built;
pub use draft::Draft;
pub use evidence::{Ledger, Standing};
pub use outbox::{Outbox, sign_archives};
pub use secret::SecretKey;
pub use shelves::Shelves;
pub use site::Site;
pub use staged::{Staged, publish};

/// The catalog's chips and those among `listed`, which may be newer than it. A generic target is no chip.
fn chips<'a>(catalog: &Catalog, listed: impl IntoIterator<Item = &'a Arch>) -> BTreeSet<Arch> {
    let known = catalog.archs().iter().filter(|info| !info.is_generic());
    let mut chips: BTreeSet<Arch> = known.map(|info| info.name.clone()).collect();
    for arch in listed.into_iter().map(Arch::base) {
        if !chips.contains(&arch) && !catalog.is_generic(&arch) {
            chips.insert(arch);
        }
    }
    chips
}
