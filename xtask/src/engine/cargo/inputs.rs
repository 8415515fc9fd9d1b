//! The variables that a package's build scripts get, and which of them each script may notice.
//!
//! A marker stands for some of these inputs. Most markers are a variable's name, or its start: a
//! compiled build script that reads the variable has that text in it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, Result};
use fatship_packaging::Digest;

use crate::util::process::Tool;

/// The marker of a crate that may depend on any of the inputs.
pub const EVERYTHING: &str = "";

/// The marker of one that may depend on any variable of the matrix's `env`.
pub const ANY_OF_MATRIX: &str = "any of env";
/// The marker of one that has asked the GPU's compiler for its version.
pub const COMPILER: &str = "the compiler";

/// For each marker, the hash of the inputs that it stands for.
pub type Fingerprint = BTreeMap<String, Digest>;

/// All that a program depends on, beside its sources and its target.
#[derive(Clone, Default)]
pub struct Inputs {
    /// `None` keeps the builder's own variable from cargo.
    variables: BTreeMap<String, Option<OsString>>,
    /// Each variable with each of its markers.
    markers: BTreeSet<(String, String)>,
    /// The folders that go before the builder's own on `PATH`.
    pub path: Vec<PathBuf>,
    /// What else the build depends on, such as the content of its compilers.
    pub facts: BTreeMap<String, String>,
}

impl Inputs {
    /// Sets a variable that scripts read by its name.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<OsString>) {
        let name = name.into();
        self.add_marker(&name, &name);
        self.variables.insert(name, Some(value.into()));
    }

    /// Sets a variable that scripts may also find by its first word, as one of all `GGML_…`.
    pub fn set_in_family(&mut self, name: impl Into<String>, value: impl Into<OsString>) {
        let name = name.into();
        let first_word = name.split_inclusive('_').next().unwrap_or(&name);
        self.add_marker(&name, first_word);
        self.variables.insert(name, Some(value.into()));
    }

    /// Sets a variable that leads to a tool which itself notes the crates that use it.
    ///
    /// Its name is no marker, since every script that uses the `cc` crate has such names.
    pub fn set_tool(&mut self, name: impl Into<String>, value: impl Into<OsString>) {
        self.variables.insert(name.into(), Some(value.into()));
    }

    /// Makes a variable one of those that a marker stands for.
    pub fn add_marker(&mut self, name: &str, marker: &str) {
        self.markers.insert((name.to_owned(), marker.to_owned()));
    }

    pub fn remove(&mut self, name: impl Into<String>) {
        self.variables.insert(name.into(), None);
    }

    pub fn apply(&self, mut cargo: Tool) -> Result<Tool> {
        for (name, value) in &self.variables {
            cargo = match value {
                Some(value) => cargo.env(name, value),
                None => cargo.without_env(name),
            };
        }
        if self.path.is_empty() {
            return Ok(cargo);
        }
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = self.path.iter().cloned().chain(std::env::split_paths(&inherited));
        let path =
            std::env::join_paths(folders).context("a toolchain's folder cannot be on PATH")?;
        Ok(cargo.env("PATH", path))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let mut texts: BTreeMap<&str, Vec<u8>> = BTreeMap::new();
        let mut add = |marker, name: &str, value: &OsStr| {
            let line = [name.as_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat();
            texts.entry(marker).or_default().extend(line);
        };
        for (name, value) in &self.variables {
            let Some(value) = value else { continue };
            add(EVERYTHING, name, value);
            for (_, marker) in self.markers.iter().filter(|(own, _)| own == name) {
                add(marker, name, value);
            }
        }
        for folder in &self.path {
            add(EVERYTHING, "PATH", folder.as_ref());
        }
        for (name, value) in &self.facts {
            add(EVERYTHING, name, value.as_ref());
        }
        texts.into_iter().map(|(marker, text)| (marker.to_owned(), Digest::of(&text))).collect()
    }
}
