//! The publisher's half: signs packages, makes the next feed, and puts it where clients look.
//!
//! A [`Site`] is the place that serves the feed, and [`Site::open`] reads what is published there.
//! A [`Draft`] changes that feed, and writes the new files into a local folder, the [`Outbox`].
//! [`publish`] then copies them to the site, with the pointer last.

mod built;
mod draft;
mod drops;
mod evidence;
mod outbox;
mod outbox_files;
pub mod prune;
mod secret_key;
mod site;
mod staged;
mod store;
pub mod strata;
mod support_page;
mod tags;

use std::collections::BTreeSet;

use fatship_gpu::{Arch, Catalog};

pub use built::BuiltPackage;
pub use draft::Draft;
pub use drops::PlannedPackage;
pub use evidence::{Ledger, Standing};
pub use outbox::{Outbox, sign_archives};
pub use secret_key::SecretKey;
pub use site::Site;
pub use staged::{StagedRelease, finish_publishing, finish_publishing_in, publish};
pub use store::Store;
pub use tags::ReleaseTags;

/// The former name of [`BuiltPackage`].
#[deprecated(note = "renamed to `BuiltPackage`")]
pub type Built = BuiltPackage;
/// The former name of [`ReleaseTags`].
#[deprecated(note = "renamed to `ReleaseTags`")]
pub type Shelves = ReleaseTags;
/// The former name of [`StagedRelease`].
#[deprecated(note = "renamed to `StagedRelease`")]
pub type Staged = StagedRelease;

/// The name of the file that lists the hashes of a release's archives.
const CHECKSUMS: &str = "SHA256SUMS";

/// The archs of real chips: the catalog's, and those in `listed`, which may be newer than it.
///
/// Generic targets are left out.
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

/// What an archive's name has for its revision: nothing for the first, and then `-r2` and so on.
fn revision_suffix(revision: u32) -> String {
    if revision > 1 { format!("-r{revision}") } else { String::new() }
}
