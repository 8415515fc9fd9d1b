//! Reads `names.toml`, the first time that a name is looked up.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Arch;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub words: Words,
    pub arch: BTreeMap<Arch, ArchNames>,
}

/// The words of a name that are not its model. `names.toml` explains each list.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub amd: Vec<String>,
    pub nvidia: Vec<String>,
    pub lines: Vec<String>,
    pub qualifiers: Vec<String>,
    pub families: Vec<String>,
    pub laptops: Vec<String>,
    pub ignored: Vec<String>,
    pub versioned: Vec<String>,
    pub chip_suffixes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ArchNames {
    pub cards: Vec<String>,
    pub chips: Vec<String>,
}

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../names.toml")).expect("the tests read names.toml")
});
