//! The package that the engine is in, and which of its components a device can use.

use std::env;
use std::path::PathBuf;

use fatship_gpu::probe::{Machine, Probe};
use fatship_gpu::{Arch, Backend, Catalog, Image, Target};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::manifest::{self, Component, Manifest};

pub struct Package {
    pub folder: PathBuf,
    /// The manifest, or `None` for an engine that was built by cargo alone.
    pub manifest: Option<Manifest>,
}

/// Whether and how a component is used on the device.
#[derive(Debug, Serialize)]
pub struct ComponentUse {
    pub name: String,
    /// The image that runs; `None` if there is none for the device, and on the CPU.
    pub image: Option<Arch>,
    /// The component that does its work, if it has no image.
    pub fallback: Option<String>,
}

impl Package {
    pub fn beside_engine() -> Result<Self> {
        let engine = env::current_exe().map_err(Error::OwnPath)?;
        let folder = engine.parent().map(PathBuf::from).unwrap_or_default();
        Ok(Self { manifest: Manifest::read(&folder)?, folder })
    }

    /// The backend to run on. It is never the CPU unless the package or the user says so.
    pub fn backend(&self, wanted: Option<Backend>) -> Result<Backend> {
        if wanted == Some(Backend::Cpu) {
            return Ok(Backend::Cpu);
        }
        match (self.gpu_manifest()?.backend, wanted) {
            (has, Some(wanted)) if has != wanted => Err(Error::OtherBackend { has, wanted }),
            (has @ (Backend::Hip | Backend::Cuda | Backend::Cpu), _) => Ok(has),
            (has, _) => Err(Error::UnknownBackend(has)),
        }
    }

    /// The manifest, or an error if there is none. A GPU backend needs it.
    pub fn gpu_manifest(&self) -> Result<&Manifest> {
        self.manifest.as_ref().ok_or_else(|| Error::NoManifest(self.folder.join(manifest::FILE)))
    }

    /// Probes this PC, with any runtime that the package bundles tried first.
    pub fn probe(&self, backends: Vec<Backend>) -> Machine {
        Probe { package: Some(self.folder.clone()), backends, ..Probe::host() }.run()
    }
}

/// The image of a component that runs on `target`. A component is used only if all its fatbins have
/// one.
pub fn image_for<'a>(
    component: &'a Component,
    target: &Target,
    catalog: &Catalog,
) -> Option<&'a Image> {
    let best = |images| Some(catalog.best(images, target).ok()?.0);
    let images: Option<Vec<&Image>> =
        component.fatbins.iter().map(|fatbin| best(&fatbin.images)).collect();
    images?.first().copied()
}
