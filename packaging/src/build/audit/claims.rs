//! What a package claims about itself.

use fatship_fatbin::Container;
use fatship_gpu::{Arch, Backend, Platform};

use super::wheel::Wheel;
use crate::{Manifest, Policy};

/// What a package claims about itself, which the audit checks.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Claims {
    /// Its platform. If this is `None`, the platform of its programs is used.
    pub platform: Option<Platform>,
    /// The archs that it is for. If this is empty, the archs of its own code are used.
    pub archs: Vec<Arch>,
    /// If true, `archs` are cards, and any code that runs on them is enough. If false, the package
    /// must have code for exactly these archs.
    pub are_cards: bool,
    /// The archs that some component was deliberately not built for.
    pub partly: Vec<Arch>,
    /// Its main program.
    pub engine: Option<String>,
    /// Its folders that are on `PATH` when a Windows program of it starts.
    pub library_path: Vec<String>,
    /// The places of the libraries that its engine opens by name, where that is known.
    pub opened: Vec<String>,
    /// Its floors, and what it expects the PC to have.
    pub policy: Policy,
    /// The backend that it computes with, where that is known.
    pub backend: Option<Backend>,
    /// Whether another tool made it, so that it has no manifest.
    pub(super) is_foreign: bool,
    /// Whether it is only ever unpacked on its own system, as a tar archive or a wheel is.
    pub(super) stays_on_its_system: bool,
    pub(super) wheel: Option<Wheel>,
    /// Whether it is a wheel that is still to be installed.
    pub(super) is_packed_wheel: bool,
}

impl From<&Manifest> for Claims {
    fn from(manifest: &Manifest) -> Self {
        // A component that is off is not in any binary, so it cannot explain missing code in one.
        let on = manifest.components.iter().filter(|component| !component.archs.is_empty());
        Self {
            platform: Some(manifest.platform),
            archs: manifest.archs.clone(),
            are_cards: false,
            partly: on
                .flat_map(|component| &component.dropped)
                .map(|dropped| dropped.arch.clone())
                .collect(),
            engine: manifest.engine.as_ref().map(|engine| engine.path.clone()),
            library_path: manifest.library_path.clone(),
            policy: manifest.policy.clone(),
            backend: Some(manifest.backend),
            ..Self::default()
        }
    }
}

impl Claims {
    /// The claims of a package that has no manifest. A wheel's are in its tags.
    pub(super) fn foreign(container: Container, wheel: Option<Wheel>) -> Self {
        let mut claims = Self { is_foreign: true, ..Self::default() };
        claims.stays_on_its_system =
            wheel.is_some() || matches!(container, Container::Tar | Container::TarGz);
        if let Some(wheel) = &wheel {
            claims.platform = wheel.platform();
            claims.policy.floors.glibc = wheel.glibc();
            claims.policy.min_macos = wheel.macos();
            claims.is_packed_wheel = container == Container::Zip;
        }
        Self { wheel, ..claims }
    }

    /// Whether it is a Python wheel, whose tags give its floors.
    pub fn is_wheel(&self) -> bool {
        self.wheel.is_some()
    }

    pub(super) fn is_for_musl(&self) -> bool {
        self.wheel.as_ref().is_some_and(Wheel::is_for_musl)
    }
}
