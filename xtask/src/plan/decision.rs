//! What becomes of one component in one package.

use fatship_gpu::Arch;
use fatship_packaging::Dropped;
use serde::Serialize;

use crate::matrix::{Component, Toolchain};

/// What becomes of one component in one package. If it is off, its lists are empty.
#[derive(Clone, Serialize)]
pub struct Decision<'a> {
    #[serde(skip)]
    pub component: &'a Component,
    pub name: &'a str,
    pub enabled: bool,
    pub required: bool,
    pub fallback: Option<&'a str>,
    #[serde(serialize_with = "by_name")]
    pub toolchain: Option<&'a Toolchain>,
    pub archs: Vec<Arch>,
    pub dropped: Vec<Dropped>,
    pub sources: Vec<&'a str>,
    pub defines: &'a [String],
    pub libraries: &'a [String],
}

/// Writes a toolchain into JSON as its name.
pub fn by_name<S: serde::Serializer>(
    toolchain: &Option<&Toolchain>,
    to: S,
) -> Result<S::Ok, S::Error> {
    toolchain.map(|toolchain| &toolchain.name).serialize(to)
}

/// Dropped archs, grouped by their reason, in order.
pub fn by_reason<'a>(
    dropped: impl IntoIterator<Item = &'a Dropped>,
) -> Vec<(&'a str, Vec<&'a Arch>)> {
    let mut groups: Vec<(&str, Vec<&Arch>)> = Vec::new();
    for Dropped { arch, reason } in dropped {
        match groups.iter_mut().find(|(known, _)| known == reason) {
            Some((_, archs)) => archs.push(arch),
            None => groups.push((reason, vec![arch])),
        }
    }
    groups
}
