//! What makes a package impossible: clashing archs, a compiler too old or too new, a false claim.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Catalog, Image, Suffix, Vendor, join};

use super::choice::Choice;
use super::decision::Decision;
use crate::matrix::{At, Matrix, Toolchain, ToolchainKind};
use crate::term::Problem;

/// Whether a runtime could not choose between two archs, of which `a` sorts first.
pub fn conflict(a: &Arch, b: &Arch) -> bool {
    match (a, b) {
        (Arch::Amd(a), Arch::Amd(b)) => {
            let features_of_a = a.settings().map(|(feature, _)| feature);
            let features_of_b = b.settings().map(|(feature, _)| feature);
            a.processor == b.processor && !features_of_a.eq(features_of_b)
        }
        (Arch::Nvidia(a), Arch::Nvidia(b)) => {
            a.sm == b.sm && a.ptx == b.ptx && a.suffix == Suffix::None && b.suffix == Suffix::Family
        }
        _ => false,
    }
}

/// A problem for each pair of these sorted archs that cannot be in one package.
pub fn conflicts(archs: &[At<Arch>]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (index, first) in archs.iter().enumerate() {
        for second in &archs[index + 1..] {
            if conflict(&first.value, &second.value) {
                let message =
                    format!("{} and {} cannot be in one package", first.value, second.value);
                let help = "both would match the same device: keep one";
                problems.push(Problem::new(message).help(help).at(second.span.clone()));
            }
        }
    }
    problems
}

const ALLOW_GENERIC: &str = "if the engine's generic code is right on each chip of the family, set `engine.generic_code: true`";

/// The images that cover cards, and the generic ones that do not.
fn counted_images(matrix: &Matrix, choice: &Choice) -> (Vec<Image>, Vec<Image>) {
    let all = choice.archs.iter().map(|arch| Image::from(arch.value.clone()));
    all.partition(|image| matrix.generic_code_counts() || !matrix.catalog.is_generic(&image.arch))
}

/// A package that covers no card.
pub fn only_generic(matrix: &Matrix, choice: &Choice) -> Option<Problem> {
    let (images, _) = counted_images(matrix, choice);
    let first = choice.archs.first().filter(|_| images.is_empty())?;
    let message = format!(
        "variant `{}` has only generic code, which covers no card for this engine",
        choice.name
    );
    let help = format!("list the chips' own archs; or {ALLOW_GENERIC}");
    Some(Problem::new(message).help(help).at(first.span.clone()))
}

/// Advertised cards that a variant does not cover.
pub fn advertised(matrix: &Matrix, choice: &Choice) -> Vec<Problem> {
    let catalog = &matrix.catalog;
    let (images, uncounted) = counted_images(matrix, choice);
    if images.is_empty() && !uncounted.is_empty() {
        // `only_generic` has the cause.
        return Vec::new();
    }
    let mut problems = Vec::new();
    for claim in choice.advertises {
        let mut gaps: BTreeMap<&Arch, Vec<&str>> = BTreeMap::new();
        for card in catalog.cards_named(&claim.value) {
            if catalog.best(&images, &card.arch.clone().into()).is_err() {
                gaps.entry(card.arch).or_default().push(card.name);
            }
        }
        if gaps.is_empty() {
            continue;
        }
        let missing: Vec<String> =
            gaps.iter().map(|(arch, cards)| format!("{arch} ({})", join(cards))).collect();
        let mut help = format!("add {} to its `archs`", join(gaps.keys()));
        if gaps.keys().any(|&arch| catalog.best(&uncounted, &arch.clone().into()).is_ok()) {
            help += &format!("; or {ALLOW_GENERIC}");
        }
        let message = format!(
            "variant `{}` advertises {}, and has no code for {}",
            choice.name,
            claim.value,
            missing.join(" or ")
        );
        problems.push(Problem::new(message).help(help).at(claim.span.clone()));
    }
    problems
}

/// The archs of the advertised cards that fall to this part of a variant.
pub fn advertised_archs(matrix: &Matrix, choice: &Choice) -> BTreeSet<Arch> {
    let catalog = &matrix.catalog;
    let all: Vec<Image> =
        choice.variant.archs.iter().map(|arch| arch.value.clone().into()).collect();
    let falls_to_it = |card: &&Arch| {
        let best = catalog.best(&all, &(*card).clone().into());
        best.is_ok_and(|(best, _)| choice.archs.iter().any(|own| own.value == best.arch))
    };
    let cards = choice.advertises.iter().flat_map(|claim| catalog.cards_named(&claim.value));
    cards.map(|card| card.arch).filter(falls_to_it).cloned().collect()
}

/// Whether the toolchain may be able to compile for an arch, going by its version alone.
pub fn can_compile(catalog: &Catalog, toolchain: &Toolchain, arch: &Arch) -> bool {
    if toolchain.kind.backend() != arch.vendor().backend() {
        return false;
    }
    let Some(version) = &toolchain.version else { return true };
    if toolchain.kind != ToolchainKind::Rocm {
        return catalog.compiles(version, arch);
    }
    // The catalog gives an AMD arch's range in versions of LLVM, not of ROCm.
    match (catalog.llvm_of_rocm(version), catalog.toolchain_range(arch)) {
        (Some(llvm), Some((since, _))) => llvm >= since,
        _ => true,
    }
}

/// Archs that the toolchain of a component, or of the variant, cannot compile for.
pub fn toolchain_range(matrix: &Matrix, choice: &Choice, components: &[Decision]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let uses_variants_toolchain =
        matrix.components.is_empty() || matrix.engine_traits().takes_toolchain;
    let of_variant = if uses_variants_toolchain { choice.toolchain } else { None };
    for arch in &choice.archs {
        let users = components.iter().filter(|decision| decision.archs.contains(&arch.value));
        for toolchain in users.filter_map(|decision| decision.toolchain).chain(of_variant) {
            if !can_compile(&matrix.catalog, toolchain, &arch.value) {
                let message = format!("toolchain {toolchain} cannot compile for {}", arch.value);
                problems.push(
                    Problem::new(message)
                        .help(toolchain_help(matrix, &arch.value))
                        .at(arch.span.clone()),
                );
            }
        }
    }
    let lacks_toolchain =
        |decision: &&Decision| !decision.sources.is_empty() && decision.toolchain.is_none();
    if let Some(component) = components.iter().find(lacks_toolchain) {
        let example = match choice.variant.backend.vendor() {
            Some(Vendor::Nvidia) => "cuda12: { kind: cuda, version: \"12.9\" }",
            _ => "llvm: { kind: llvm, version: \"22\" }",
        };
        let message = format!(
            "variant `{}` has no toolchain to compile `{}` with",
            choice.variant.name, component.name
        );
        problems.push(Problem::new(message).help(format!("add `{example}` under `toolchains`")));
    }
    problems
}

/// Says which compiler versions know an arch, and which toolchain of the matrix is one of them.
fn toolchain_help(matrix: &Matrix, arch: &Arch) -> String {
    let (family, kind) = match arch.vendor() {
        Vendor::Amd => ("LLVM", ToolchainKind::Llvm),
        Vendor::Nvidia => ("CUDA", ToolchainKind::Cuda),
    };
    let Some((since, until)) = matrix.catalog.toolchain_range(arch) else {
        return "no known compiler can".to_owned();
    };
    let range = until.map_or("or newer".to_owned(), |until| format!("to {until}"));
    let is_able = |toolchain: &&Toolchain| {
        toolchain.version.is_some() && can_compile(&matrix.catalog, toolchain, arch)
    };
    let fix = match matrix.toolchains.iter().find(is_able) {
        Some(able) => format!(
            "toolchain {able} can: name it in the variant, or pass --toolchain {}",
            able.name
        ),
        None => format!(
            "use a toolchain such as `{{ kind: {kind}, version: \"{}\" }}`",
            until.unwrap_or(since)
        ),
    };
    format!("{arch} needs {family} {since} {range}; {fix}")
}
