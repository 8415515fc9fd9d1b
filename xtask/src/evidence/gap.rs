//! The one line of the matrix that would cover a card.

use fatship_gpu::{Arch, Platform, join};

use crate::matrix::{Matrix, Variant};
use crate::plan::{self, Plan, Selection};

/// Says how to change the matrix so that it covers an arch. It is `None` if the plan covers it already.
pub fn matrix_change(
    matrix: &Matrix,
    plan: &Plan,
    arch: &Arch,
    platform: Platform,
) -> Option<String> {
    let mut for_platform = plan.packages.iter().filter(|package| package.platform == platform);
    if for_platform.any(|package| package.covers(arch, &matrix.catalog)) {
        return None;
    }
    if matrix.catalog.info(arch).is_none() {
        return Some(format!(
            "First declare its arch in {}: catalog: {{ {arch}: {{ like: <the closest arch> }} }}",
            matrix.file.name
        ));
    }
    let runs_on_card =
        |code: &Arch| matrix.catalog.runs(&code.clone().into(), &arch.clone().into()).is_ok();
    Some(match closest_variant(matrix, arch, platform) {
        Some(variant) if variant.platforms.contains(&platform) => add_arch(matrix, variant, arch),
        Some(variant) if variant.archs.iter().any(|listed| runs_on_card(&listed.value)) => {
            add_platform(matrix, variant, platform)
        }
        closest => add_variant(matrix, closest, arch, platform),
    })
}

/// The variant whose settings `--arch` would use for this arch.
fn closest_variant<'a>(matrix: &'a Matrix, arch: &Arch, platform: Platform) -> Option<&'a Variant> {
    let selection =
        Selection { archs: vec![arch.clone()], platforms: vec![platform], ..Selection::default() };
    let (plan, _problems) = plan::plan(matrix, &selection);
    let name = plan.packages.first()?.settings_variant;
    matrix.variants.iter().find(|variant| variant.name == name)
}

fn add_arch(matrix: &Matrix, variant: &Variant, arch: &Arch) -> String {
    let first_arch = variant.archs.first().and_then(|first| first.span.as_ref());
    let place = file_and_line(matrix, first_arch.unwrap_or(&variant.span).start);
    let mut archs: Vec<&Arch> = variant.archs.iter().map(|listed| &listed.value).collect();
    archs.push(arch);
    archs.sort();
    format!("In {place}, give `{}` this: archs: [{}]", variant.name, join(archs))
}

fn add_platform(matrix: &Matrix, variant: &Variant, platform: Platform) -> String {
    let place = file_and_line(matrix, variant.span.start);
    let platforms = join(variant.platforms.iter().chain([&platform]));
    format!("In {place}, give `{}` this: platforms: [{platforms}]", variant.name)
}

/// The new variant takes the toolchain of the `closest` one.
fn add_variant(
    matrix: &Matrix,
    closest: Option<&Variant>,
    arch: &Arch,
    platform: Platform,
) -> String {
    let backend = arch.vendor().backend();
    let toolchain = match closest.and_then(|variant| variant.toolchain.as_ref()) {
        Some(name) => format!(" toolchain: {name},"),
        None => String::new(),
    };
    format!(
        "In {}, add to `variants`: {}: {{ backend: {backend},{toolchain} platforms: [{platform}], archs: [{arch}] }}",
        matrix.file.name,
        arch.slug()
    )
}

/// A byte offset in the matrix, as `matrix.yaml:12`.
fn file_and_line(matrix: &Matrix, offset: usize) -> String {
    let line = matrix.file.text[..offset].split('\n').count();
    format!("{}:{line}", matrix.file.name)
}
