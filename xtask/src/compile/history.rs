//! Remembers what each unit was last compiled from, so that `--explain` can say what has changed.

use anyhow::Result;
use fatship_packaging::Digest;

use super::recipe::{Recipe, Unit};
use crate::cache::hashes::Hashes;
use crate::cache::store::{Compile, Store};

const MAX_CHANGES_SHOWN: usize = 4;

/// `inputs` is the hash of the record of the files that the unit read.
pub fn remember(store: &Store, unit: &Unit, inputs: Digest) -> Result<()> {
    store.set_last(&name(unit), &(&unit.recipe, inputs))
}

/// Why a unit that is not in the store has to be compiled.
pub fn explain(store: &Store, unit: &Unit, hashes: &Hashes) -> String {
    let Some((recipe, inputs)) = store.last::<(Recipe, Digest)>(&name(unit)) else {
        return "not compiled for this arch before".into();
    };
    let mut changes = unit.recipe.changes(&recipe, unit.source);
    if let Some(inputs) = store.inputs(inputs) {
        changes.extend(inputs.changes(&unit.scope(), hashes));
    }
    if changes.is_empty() {
        return "its cache entry is missing or damaged".into();
    }
    if changes.len() > MAX_CHANGES_SHOWN {
        let more = changes.len() - MAX_CHANGES_SHOWN;
        changes.truncate(MAX_CHANGES_SHOWN);
        changes.push(format!("and {more} more"));
    }
    changes.join(", ")
}

fn name(unit: &Unit) -> String {
    format!("{} {} {unit}", unit.dir.display(), unit.toolchain)
}
