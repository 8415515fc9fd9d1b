//! Remembers what each unit was last compiled from, so that `--explain` can say what has changed.

use fatship_packaging::Digest;

use super::recipe::{Recipe, Unit};
use crate::cache::entry::Blob;
use crate::cache::inputs::Inputs;
use crate::cache::store::{Compile, Store};

const MAX_CHANGES_SHOWN: usize = 4;

/// `inputs` is the record of the files that the unit read.
pub fn remember(store: &Store, unit: &Unit, inputs: Blob) {
    store.disk.set_note(name(unit), &(&unit.recipe, inputs));
}

/// Why a unit is not in the store.
pub fn explain(store: &Store, unit: &Unit) -> String {
    let Some((recipe, inputs)) = store.disk.note::<(Recipe, Blob)>(name(unit)) else {
        return "not compiled for this arch before".into();
    };
    let mut changes = unit.recipe.changes(&recipe, unit.source);
    let bytes = store.disk.object(inputs).unwrap_or_default();
    if let Some(inputs) = Inputs::from_bytes(&bytes, &unit.roots) {
        changes.extend(inputs.changes(&unit.scope(), &store.hashes));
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

fn name(unit: &Unit) -> Digest {
    Digest::of(format!("{} {} {unit}", unit.dir.display(), unit.toolchain).as_bytes())
}
