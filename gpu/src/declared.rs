//! Archs that a project declares because the built-in catalog lacks them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Arch, ArchInfo, Catalog};

/// At most this many declarations of one package count.
const MAX_DECLARED: usize = 256;

/// An arch as a matrix declares it. A package carries this, so that every program which reads the
/// package knows the arch too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeclaredArch {
    /// Its name, with no features or suffix.
    pub name: Arch,
    /// The known arch whose facts it has.
    pub like: Arch,
    /// The generic target whose code it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generic: Option<Arch>,
    /// The names of its cards, by series.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cards: BTreeMap<String, Vec<String>>,
}

impl DeclaredArch {
    /// An arch that has no cards, and runs no generic code.
    pub fn new(name: Arch, like: Arch) -> Self {
        Self { name, like, generic: None, cards: BTreeMap::new() }
    }

    /// Its facts. Returns `None` if `like` is not an arch of the same vendor in this catalog.
    pub fn info(&self, catalog: &Catalog) -> Option<ArchInfo> {
        let like = catalog.info(&self.like).filter(|like| like.name.vendor() == self.name.vendor());
        let mut info = like?.clone();
        // If the catalog knows the arch too, what identifies its devices still comes from there.
        let known = catalog.info(&self.name).cloned();
        info.mach = known.as_ref().and_then(|known| known.mach);
        (info.therock, info.pci, info.cards) = match known {
            Some(known) => (known.therock, known.pci, known.cards),
            None => Default::default(),
        };
        info.name = self.name.base();
        info.until = None;
        info.generic = self.generic.clone();
        info.cards.extend(self.cards.clone());
        Some(info)
    }
}

impl Catalog {
    /// This catalog, with a package's declared archs added.
    pub fn with_declared(&self, archs: &[DeclaredArch]) -> Cow<'_, Self> {
        let mut catalog = Cow::Borrowed(self);
        for arch in archs.iter().take(MAX_DECLARED) {
            if let Some(info) = arch.info(&catalog) {
                catalog.to_mut().declare(info);
            }
        }
        catalog
    }
}
