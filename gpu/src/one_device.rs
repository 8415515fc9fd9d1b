//! Reads the name of a single GPU, as a user types it.

use std::collections::BTreeSet;

use crate::{Arch, Catalog, Meaning, SpellingError, join, with_fix};

/// Why a text does not name exactly one GPU.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum NotOneDevice {
    /// The text is not a known card or a well-formed arch.
    Spelling(SpellingError),
    /// The text names a generic target, which no device has as its arch.
    Generic {
        /// The text as it was given.
        text: String,
    },
    /// The text stands for several archs, as a series of cards does.
    Several {
        /// The text as it was given.
        text: String,
        /// The archs that it stands for.
        archs: Vec<Arch>,
    },
    /// The text names no particular arch: it is empty, or has a word such as `native` or `all`.
    NoArch {
        /// The text as it was given.
        text: String,
    },
}

impl NotOneDevice {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::Spelling(error) => error.problem(),
            Self::Generic { text } => {
                format!("`{text}` is not one GPU: it is a target for compilers, not a device")
            }
            Self::Several { text, archs } => {
                format!("`{text}` is not one GPU: it stands for {}", join(archs))
            }
            Self::NoArch { text } => format!("`{text}` is not one GPU"),
        }
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        match self {
            Self::Spelling(error) => error.fix(),
            _ => Some("name one card or arch, such as \"RX 6600\" or gfx1032".to_owned()),
        }
    }
}

impl Catalog {
    /// The arch of the one device that `text` names, as a card or as an arch in any spelling.
    ///
    /// If the text names a card, the card's name is returned too. For [`Catalog::builtin`], that
    /// name is a `&'static str`.
    pub fn one_device(&self, text: &str) -> Result<(Arch, Option<&str>), NotOneDevice> {
        let listed = self.listed_archs(text).map_err(NotOneDevice::Spelling)?;
        let devices: BTreeSet<Arch> = listed.into_iter().map(as_device).collect();
        let archs: Vec<Arch> = devices.into_iter().collect();
        match archs.as_slice() {
            [] => Err(NotOneDevice::NoArch { text: text.to_owned() }),
            [arch] if self.is_generic(arch) => Err(NotOneDevice::Generic { text: text.to_owned() }),
            [arch] if text.parse::<Arch>().is_ok() => Ok((arch.clone(), None)),
            [arch] => Ok((arch.clone(), self.card(text).map(|card| card.name))),
            _ => Err(NotOneDevice::Several { text: text.to_owned(), archs }),
        }
    }

    /// The archs that `text` lists. The list is empty if it has a word such as `native`.
    fn listed_archs(&self, text: &str) -> Result<Vec<Arch>, SpellingError> {
        let (items, errors) = self.parse_list(text);
        if let Some(error) = errors.into_iter().next() {
            let named = text.parse::<Arch>().ok().or_else(|| Some(self.card(text)?.arch.clone()));
            return match named {
                // A package may have code for a card that is newer or older than this catalog.
                Some(arch) if self.info(&arch).is_none() => Ok(vec![arch]),
                _ => Err(error),
            };
        }
        let mut listed = Vec::new();
        for item in items {
            let Meaning::Archs(archs) = item.meaning else { return Ok(Vec::new()) };
            listed.extend(archs);
        }
        Ok(listed)
    }
}

/// An AMD device has feature settings, but an NVIDIA device has no suffix and no PTX form.
fn as_device(arch: Arch) -> Arch {
    match arch {
        Arch::Amd(_) => arch,
        Arch::Nvidia(_) => arch.base(),
    }
}
