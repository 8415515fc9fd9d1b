//! Writes a package's manifest: what the plan says, and then what the audit read from the files.

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Catalog, DeclaredArch, Image, Vendor, join};
use fatship_packaging::build::Audit;
use fatship_packaging::{Engine, Floors, Manifest, Product, Run, Smoke};

use super::revision::Revision;
use crate::engine::Contents;
use crate::matrix::Matrix;
use crate::plan::Package;
use crate::term;

/// The manifest as far as it is known before the files are staged.
pub fn planned(
    matrix: &Matrix,
    product: &Product,
    package: &Package,
    revision: &Revision,
) -> Manifest {
    let mut manifest =
        Manifest::new(product.clone(), package.platform, package.backend, &package.variant);
    manifest.commit = revision.commit.clone();
    manifest.source_commit =
        matrix.git_source().and_then(|git| Some(git.commit.get()?.hash.clone()));
    manifest.repository = matrix.repository.clone();
    manifest.archs = package.policy.counted(&package.archs, &matrix.catalog);
    let is_for_backend =
        |arch: &&DeclaredArch| Some(arch.name.vendor()) == package.backend.vendor();
    manifest.declared_archs =
        matrix.declared_archs.iter().filter(is_for_backend).cloned().collect();
    manifest.defines = package.defines.clone();
    manifest.policy = package.policy.clone();
    manifest
}

/// The main program and its tests, if the package has a main program.
pub fn engine(matrix: &Matrix, package: &Package, contents: &Contents) -> Result<Option<Engine>> {
    let (Some(program), Some(declared)) = (&contents.program, &matrix.engine) else {
        return Ok(None);
    };
    let mut engine = Engine::new(
        program.clone(),
        smoke_for(package.backend, &declared.smoke, declared.vulkan_run.as_ref()),
    );
    if package.backend == Backend::Vulkan {
        engine.vulkan_device = declared.vulkan_device.clone();
        engine.vulkan_software_env = declared.vulkan_software_env.clone();
    }
    engine.bench = declared.bench.clone();
    if let Some(name) = &declared.smoke_program {
        let found = contents.find_program(name, &package.name);
        engine.smoke_program = Some(found.map_err(|problem| matrix.error([problem]))?);
    }
    Ok(Some(engine))
}

/// The test with the placeholder that the backend's manifests have. Every updater knows `{arch}`.
fn smoke_for(backend: Backend, declared: &Smoke, vulkan_run: Option<&Run>) -> Smoke {
    let mut smoke = declared.clone();
    if let (Smoke::Command { gpu, .. }, Some(run), Backend::Vulkan) =
        (&mut smoke, vulkan_run, backend)
    {
        *gpu = Some(run.clone());
    }
    if let Smoke::Command { gpu: Some(run), .. } = &mut smoke {
        let (from, to) = match backend {
            Backend::Vulkan if run.names_device() => ("{arch}", Run::DEVICE),
            _ => (Run::DEVICE, "{arch}"),
        };
        for text in &mut run.expect {
            *text = text.replace(from, to);
        }
    }
    smoke
}

/// Adds what the audit read from the files.
pub fn add_audit(manifest: &mut Manifest, audit: &Audit, matrix: &Matrix) {
    let catalog = &matrix.catalog;
    manifest.images = claimed_images(manifest, audit, catalog);
    manifest.archs = manifest.images.iter().map(|image| image.arch.clone()).collect();
    manifest.floors = Floors { cpu: manifest.policy.floors.cpu, ..audit.floors.clone() };
    manifest.min_macos = audit.min_macos.clone();
    manifest.gaps = audit.gaps.clone();

    // `inspect` reads no imports, so the manifest tells it what the audit worked out from them.
    let optional = &mut manifest.policy.optional;
    for unused in &audit.unused {
        let is_listed = optional
            .iter()
            .any(|known| known.library == unused.library && known.arch == unused.arch);
        if !is_listed {
            optional.push(unused.clone());
        }
    }
    for (arch, needed) in &matrix.evidence.experimental {
        if catalog.best(&manifest.images, &arch.clone().into()).is_ok() {
            manifest.experimental.insert(arch.to_string(), *needed);
        }
    }
    // With no floor in the manifest, a later `audit` would hold the package to the default.
    let floors = &mut manifest.policy.floors;
    if floors.glibc.is_none() {
        floors.glibc = audit.floors.glibc.clone();
        if matrix.engine_traits().takes_toolchain && floors.glibcxx.is_none() {
            floors.glibcxx = audit.floors.glibcxx.clone();
        }
    }
}

/// The code that covers cards, with the driver that each NVIDIA image needs.
fn claimed_images(manifest: &Manifest, audit: &Audit, catalog: &Catalog) -> Vec<Image> {
    let fatbins = manifest.components.iter().flat_map(|component| &component.fatbins);
    let compiled = fatbins.flat_map(|fatbin| &fatbin.images);
    let compiled = compiled.filter(|image| manifest.policy.counts(&image.arch, catalog));
    let mut images = Image::highest_floors(audit.claimed_images().chain(compiled).cloned());
    for image in images.iter_mut().filter(|image| image.arch.vendor() == Vendor::Nvidia) {
        let driver_for = |api| catalog.driver_for(api, manifest.platform.os()).cloned();
        image.min_driver = image.min_api.as_ref().and_then(driver_for);
    }
    images
}

/// Tells of code in the package that its manifest does not claim.
pub fn report_unclaimed(manifest: &Manifest, audit: &Audit, catalog: &Catalog) {
    let name = &manifest.name;
    let archs = audit.images.iter().map(|image| &image.arch);
    let (counted, uncounted): (Vec<&Arch>, Vec<&Arch>) =
        archs.partition(|arch| manifest.policy.counts(arch, catalog));
    let is_unclaimed = |arch: &&Arch| {
        Some(arch.vendor()) == manifest.backend.vendor() && !manifest.archs.contains(arch)
    };
    let unclaimed = join(counted.into_iter().filter(is_unclaimed));
    if !unclaimed.is_empty() {
        term::step(
            "Note",
            format_args!("{name} also has code for {unclaimed}, which it does not claim"),
        );
    }
    if !uncounted.is_empty() {
        term::warn(format_args!(
            "{name} has code for {}, which covers no card; if the engine is right on each chip of the family with it, set `engine.generic_code: true`",
            join(uncounted)
        ));
    }
}
