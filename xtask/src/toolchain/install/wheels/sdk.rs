//! The wheels that a plan needs, and their entries in the lock.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fatship_gpu::{Arch, Platform, join};
use pep440_rs::Version;
use url::Url;

use super::index::{self, WheelName};
use super::release::Wanted;
use crate::toolchain::install::environments::Environments;
use crate::toolchain::install::lock::Environment;
use crate::util::http;

/// Names the index, in place of the matrix's or AMD's.
pub const INDEX_VARIABLE: &str = "FATSHIP_ROCM_INDEX";

/// The wheel that has the compiler.
pub(super) const CORE: &str = "rocm-sdk-core";

/// The chips that the wheels must serve, by platform.
pub type Chips = BTreeMap<Platform, BTreeSet<Arch>>;

/// The wheels of one version, for some platforms and chips.
pub struct Sdk<'a> {
    /// The start of its entries' names in the lock.
    pub name: String,
    pub(super) wanted: Wanted,
    /// The index that the matrix names.
    index: Option<&'a str>,
    pub(super) chips: Chips,
    pub(super) environments: &'a Environments,
}

impl<'a> Sdk<'a> {
    /// With no `version`, it is AMD's current release.
    pub fn new(
        version: Option<&str>,
        index: Option<&'a str>,
        chips: Chips,
        environments: &'a Environments,
    ) -> Result<Self> {
        let wanted = version.map_or(Ok(Wanted::Current), Wanted::parse)?;
        let name = format!("rocm-{}", version.unwrap_or("current"));
        Ok(Self { name, wanted, index, chips, environments })
    }

    /// The name of the lock's entry for a platform's SDK, or for one of its chips.
    fn entry_name(&self, platform: Platform, chip: Option<&Arch>) -> String {
        let system = if Some(platform) == self.environments.host { "" } else { "-windows" };
        let chip = chip.map(|chip| format!("-{chip}")).unwrap_or_default();
        format!("{}{system}{chip}", self.name)
    }

    /// Each entry that it has in the lock: the name, the platform, and for a device wheel the chip.
    pub(super) fn parts(&self) -> impl Iterator<Item = (String, Platform, Option<&Arch>)> {
        self.chips.iter().flat_map(move |(&platform, chips)| {
            let chips = [None].into_iter().chain(chips.iter().map(Some));
            chips.map(move |chip| (self.entry_name(platform, chip), platform, chip))
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        self.parts().map(|(name, ..)| name)
    }

    /// Whether the lock has all of it.
    pub fn is_locked(&self) -> bool {
        self.names().all(|name| self.environments.entry(&name).is_some())
    }

    pub(super) fn describe(&self) -> String {
        let chips: BTreeSet<&Arch> = self.chips.values().flatten().collect();
        if chips.is_empty() {
            self.name.clone()
        } else {
            format!("{} for {}", self.name, join(chips))
        }
    }

    /// The indexes to ask: the one that the user names, or else AMD's.
    pub(super) fn indexes(&self, wanted: &Wanted) -> Result<Vec<Url>> {
        let chosen = std::env::var(INDEX_VARIABLE).ok().filter(|index| !index.is_empty());
        let named = chosen.as_deref().or(self.index);
        let addresses = named.map_or_else(|| wanted.default_indexes(), |index| vec![index]);
        addresses.into_iter().map(index::address).collect()
    }

    /// The index that an install would ask first.
    pub fn source(&self) -> Result<String> {
        let wanted = self.locked_version().map_or_else(|| self.wanted.clone(), Wanted::Exact);
        Ok(http::shown(&self.indexes(&wanted)?[0]))
    }

    /// The version that the lock has for any platform.
    pub(super) fn locked_version(&self) -> Option<Version> {
        let names = [self.name.clone(), format!("{}-windows", self.name)];
        let entries = names.iter().filter_map(|name| self.environments.entry(name));
        let wheels = entries.flat_map(|entry| entry.packages);
        let mut names = wheels.filter_map(|package| WheelName::parse(&package.file));
        names.find(|name| name.project == CORE).map(|name| name.version)
    }

    /// A platform's entries in the lock: the SDK's, and those of its chips.
    pub(super) fn locked(&self, platform: Platform) -> Option<(Environment, Vec<Environment>)> {
        let entry = |chip| self.environments.entry(&self.entry_name(platform, chip));
        let devices = self.chips[&platform].iter().map(|chip| entry(Some(chip)));
        Some((entry(None)?, devices.collect::<Option<_>>()?))
    }
}
