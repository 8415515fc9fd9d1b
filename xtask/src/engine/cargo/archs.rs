//! Holds what the build scripts compiled against the package's archs.

use fatship_fatbin::{Unit, UnitKind};
use fatship_gpu::{Arch, Backend, Catalog, Image, Vendor, arch_lists, join};
use fatship_packaging::build::devices;

use crate::engine::native::outputs::has_planned_code;
use crate::plan::Package;
use crate::plan::split_help;
use crate::term::{self, Problem};

/// The archs that the package can claim, given the units of its files.
///
/// A script may give an NVIDIA arch another form: cudaforge makes `sm_90a` of `sm_90`, and many
/// make only PTX. The package then claims that form.
pub fn claims(catalog: &Catalog, package: &Package, units: &[Unit]) -> Result<Vec<Arch>, Problem> {
    let name = &package.name;
    let mut found = fatship_fatbin::archs(units.iter().filter(|unit| unit.counts()));
    if package.backend == Backend::Cpu && !found.is_empty() {
        let message = format!("{name} is for the CPU, and its build made code for {}", join(found));
        let help = "turn the GPU's feature on only under `backends`; if it is a default one, set `default_features: false`";
        return Err(Problem::new(message).help(help));
    }
    found.retain(|arch| Some(arch.vendor()) == package.backend.vendor());
    if found.is_empty() {
        // Its code may yet be that of a library.
        return Ok(package.archs.clone());
    }

    let mut claims = Vec::new();
    let mut missing = Vec::new();
    for planned in &package.archs {
        if package.has_fatbins_for(planned) || has_planned_code(planned, &found) {
            claims.push(planned.clone());
        } else if let Some(built) = other_form(planned, &found) {
            claims.push(built.clone());
        } else {
            missing.push(planned);
        }
    }
    if !missing.is_empty() {
        let message =
            format!("{name} has no code for {}: its build made {}", join(missing), join(&found));
        return Err(Problem::new(message).help(help_for_ignored_archs(package)));
    }
    for (planned, built) in package.archs.iter().zip(&claims).filter(|(a, b)| a != b) {
        term::step(
            "Note",
            format_args!("{name} claims {built}, which its build made of {planned}"),
        );
    }
    claims.sort();
    claims.dedup();
    check_constants(catalog, package, units)?;
    check_ptx(package, &claims, units)?;
    check_advertised(catalog, package, &claims)?;
    Ok(claims)
}

/// The code that may stand for a planned NVIDIA arch: other machine code for that card, or its PTX.
fn other_form<'a>(planned: &Arch, found: &'a [Arch]) -> Option<&'a Arch> {
    // PTX is planned for later cards, which no other form serves.
    if planned.vendor() == Vendor::Amd || planned.is_ptx() {
        return None;
    }
    found.iter().filter(|arch| arch.base() == planned.base()).min_by_key(|arch| arch.is_ptx())
}

fn help_for_ignored_archs(package: &Package) -> String {
    let variables = match package.backend {
        Backend::Cuda if arch_lists::compute_caps(&package.archs).len() > 1 => {
            return format!(
                "if the build script takes one arch, from CUDA_COMPUTE_CAP, {}; if it has fixed archs, list those under `archs`, or have it read FATSHIP_ARCHS",
                split_help(package)
            );
        }
        Backend::Cuda => "CUDA_COMPUTE_CAP",
        _ => "GPU_TARGETS",
    };
    format!(
        "have the build script take its archs from {variables} or FATSHIP_ARCHS; if it has a variable of its own, set that under `env`, as in `MY_ARCHS: \"{{arch_names}}\"`"
    )
}

/// Refuses an embedded file that no card of the package runs, since its kernels ignore the archs.
fn check_constants(catalog: &Catalog, package: &Package, units: &[Unit]) -> Result<(), Problem> {
    let cards = devices(&package.archs, catalog);
    let is_optional =
        |card: &Arch| package.policy.optional.iter().any(|own| own.arch.stands_for(card));
    if cards.iter().all(is_optional) {
        return Ok(());
    }
    let embedded =
        units.iter().filter(|unit| unit.is_embedded() && unit.vendor == package.backend.vendor());
    for constant in embedded.flat_map(|unit| unit.images.chunk_by(|a, b| a.constant == b.constant))
    {
        let images: Vec<Image> = constant.iter().map(|found| found.image(catalog)).collect();
        if cards.iter().all(|card| catalog.best(&images, &card.clone().into()).is_err()) {
            let message = format!(
                "{} holds a file with code only for {}, which none of its cards runs",
                package.name,
                join(images.iter().map(|image| &image.arch))
            );
            let help = format!(
                "{}; if they do without that file, declare `optional: {{ <program>: {{ {}: <reason> }} }}` under `bundle`",
                help_for_ignored_archs(package),
                cards[0]
            );
            return Err(Problem::new(message).help(help));
        }
    }
    Ok(())
}

/// Refuses to claim PTX, and with it all later cards, if the linked kernels have only machine code.
fn check_ptx(package: &Package, claims: &[Arch], units: &[Unit]) -> Result<(), Problem> {
    let linked = units.iter().filter(|unit| unit.counts() && unit.kind == UnitKind::Fatbin);
    let linked = fatship_fatbin::archs(linked);
    for ptx in claims.iter().filter(|arch| arch.is_ptx() && !linked.contains(arch)) {
        if let Some(other) = linked.iter().find(|arch| arch.base() == ptx.base()) {
            let message = format!(
                "{} has {ptx} for only some kernels, and {other} for the others, so later cards could not run it",
                package.name
            );
            let help = format!("in place of {ptx}, list {other} and each later arch");
            return Err(Problem::new(message).help(help));
        }
    }
    Ok(())
}

/// A form with a suffix runs on fewer cards than the plan counted on.
fn check_advertised(catalog: &Catalog, package: &Package, claims: &[Arch]) -> Result<(), Problem> {
    let images: Vec<Image> = claims.iter().cloned().map(Image::from).collect();
    let is_lost = |card: &&Arch| catalog.best(&images, &(*card).clone().into()).is_err();
    let lost = join(package.advertised.iter().filter(is_lost));
    if lost.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} is advertised for {lost}, where the {} that its build made does not run",
        package.name,
        join(claims)
    );
    Err(Problem::new(message).help(format!("add {lost} to the variant's `archs`")))
}

/// The error for a GPU's package that has no device code at all.
pub fn no_device_code(package: &Package) -> Problem {
    let backend = package.backend;
    let help = if package.engine_takes_toolchain {
        format!(
            "turn on the feature that compiles the kernels, as in `backends: {{ {backend}: {{ features: [{backend}] }} }}`; if the program reads them from files, list those under `files`"
        )
    } else {
        "if a build script compiles the kernels, declare its compiler under `toolchains` and set `engine.cargo.own_kernels: true`; else give a component `sources`".into()
    };
    let message = format!(
        "{} has no code for {}: its build made no device code",
        package.name,
        join(&package.archs)
    );
    Problem::new(message).help(help)
}
