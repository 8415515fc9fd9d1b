//! The one line of the matrix that would cover a card.

use fatship_gpu::{Arch, Platform, join};

use crate::matrix::Matrix;
use crate::plan::{self, Plan, Selection};

/// `None` if the plan covers the card already.
pub fn change(matrix: &Matrix, plan: &Plan, arch: &Arch, platform: Platform) -> Option<String> {
    let runs =
        |code: &Arch| matrix.catalog.runs(&code.clone().into(), &arch.clone().into()).is_ok();
    let mut for_platform = plan.packages.iter().filter(|package| package.platform == platform);
    if for_platform.any(|package| package.covers(arch, &matrix.catalog)) {
        return None;
    }
    let (file, backend) = (&matrix.file, arch.vendor().backend());
    if matrix.catalog.info(arch).is_none() {
        return Some(format!(
            "First declare its arch in {}: catalog: {{ {arch}: {{ like: <the closest arch> }} }}",
            file.name
        ));
    }
    let selection =
        Selection { archs: vec![arch.clone()], platforms: vec![platform], ..Selection::default() };
    let closest = plan::plan(matrix, &selection).0.packages.first().map(|package| package.settings);
    let line = |offset: usize| file.text[..offset].split('\n').count();
    Some(match matrix.variants.iter().find(|variant| Some(&*variant.name) == closest) {
        Some(variant) if variant.platforms.contains(&platform) => {
            let place = variant
                .archs
                .first()
                .and_then(|first| first.span.as_ref())
                .unwrap_or(&variant.span);
            let mut archs: Vec<&Arch> =
                variant.archs.iter().map(|listed| &listed.value).chain([arch]).collect();
            archs.sort();
            format!(
                "In {}:{}, give `{}` this: archs: [{}]",
                file.name,
                line(place.start),
                variant.name,
                join(archs)
            )
        }
        Some(variant) if variant.archs.iter().any(|listed| runs(&listed.value)) => {
            let platforms = join(variant.platforms.iter().chain([&platform]));
            format!(
                "In {}:{}, give `{}` this: platforms: [{platforms}]",
                file.name,
                line(variant.span.start),
                variant.name
            )
        }
        closest => {
            let toolchain = closest
                .and_then(|variant| variant.toolchain.as_ref())
                .map(|name| format!(" toolchain: {name},"));
            format!(
                "In {}, add to `variants`: {}: {{ backend: {backend},{} platforms: [{platform}], archs: [{arch}] }}",
                file.name,
                arch.slug(),
                toolchain.unwrap_or_default()
            )
        }
    })
}
