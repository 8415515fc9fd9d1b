//! Reads the variables that describe a package.

use std::ffi::OsString;

use fatship_gpu::{Arch, Catalog, Meaning};

use crate::error::Error;

type Lookup = dyn Fn(&str) -> Option<OsString> + Send + Sync;

/// Where the variables come from.
pub struct Variables(pub Box<Lookup>);

impl Variables {
    /// The build script's own. cargo runs the script again when one that was read has changed.
    pub fn of_process() -> Self {
        Self(Box::new(|name| {
            // PATH differs from one shell to the next.
            if name != "PATH" {
                println!("cargo::rerun-if-env-changed={name}");
            }
            std::env::var_os(name)
        }))
    }

    /// A variable's value, even if that is empty.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.0(name)?.to_string_lossy().into_owned())
    }

    /// A variable's value, unless that is empty.
    pub fn get(&self, name: &str) -> Option<OsString> {
        self.0(name).filter(|value| !value.is_empty())
    }

    /// A list of archs or cards, in order and each once.
    pub fn archs(&self, name: &str) -> Result<Option<Vec<Arch>>, Error> {
        let Some(text) = self.text(name) else { return Ok(None) };
        // fatship's own list may have an arch that only its matrix declares.
        if let Ok(archs) = text.split(',').map(str::parse).collect()
            && self.get("FATSHIP_PLAN").is_some()
        {
            return Ok(Some(archs));
        }
        let wrong = |problem: String| Error::Variable { name: name.to_owned(), problem };
        let (items, errors) = Catalog::builtin().parse_list(&text);
        if let Some(error) = errors.first() {
            return Err(wrong(format!("{}; {}", error.problem, error.help)));
        }
        let mut archs = Vec::new();
        for item in items {
            let Meaning::Archs(named) = item.meaning else {
                return Err(wrong("name the archs; or unset it, to build for this PC".into()));
            };
            archs.extend(named);
        }
        archs.sort();
        archs.dedup();
        Ok(Some(archs))
    }
}
