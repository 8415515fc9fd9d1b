//! What makes a package impossible: clashing archs, a compiler too old or too new, a false claim.

use std::collections::BTreeMap;

use fatship_gpu::{Arch, Catalog, Image, Suffix, Vendor, join};

use super::choice::Choice;
use super::decision::Decision;
use crate::matrix::{At, Matrix, Toolchain, ToolchainKind};
use crate::term::Problem;

/// Whether a runtime could not choose between two archs, of which `a` sorts first.
pub fn conflict(a: &Arch, b: &Arch) -> bool {
    match (a, b) {
        (Arch::Amd(a), Arch::Amd(b)) => {
            a.processor == b.processor && !a.settings().map(|s| s.0).eq(b.settings().map(|s| s.0))
        }
        (Arch::Nvidia(a), Arch::Nvidia(b)) => {
            (a.sm, a.ptx, a.suffix, b.suffix) == (b.sm, b.ptx, Suffix::None, Suffix::Family)
        }
        _ => false,
    }
}

pub fn conflicts(archs: &[At<Arch>]) -> Vec<Problem> {
    let pairs =
        archs.iter().enumerate().flat_map(|(i, a)| archs[i + 1..].iter().map(move |b| (a, b)));
    pairs
        .filter(|(a, b)| conflict(&a.value, &b.value))
        .map(|(a, b)| {
            Problem::new(format!("{} and {} cannot be in one package", a.value, b.value))
                .help("both would match the same device: keep one")
                .at(b.span.clone())
        })
        .collect()
}

const ALLOW_GENERIC: &str = "if the engine's generic code is right on each chip of the family, set `engine.generic_code: true`";

/// A variant that covers no card, or advertised cards that it does not cover.
pub fn coverage(matrix: &Matrix, choice: &Choice) -> Vec<Problem> {
    let catalog = &matrix.catalog;
    let all = choice.archs.iter().map(|arch| Image::from(arch.value.clone()));
    let (images, uncounted): (Vec<Image>, Vec<Image>) =
        all.partition(|image| matrix.generic_code_counts() || !catalog.is_generic(&image.arch));
    if let Some(first) = choice.archs.first().filter(|_| images.is_empty()) {
        let message = format!(
            "variant `{}` has only generic code, which covers no card for this engine",
            choice.name
        );
        let help = format!("list the chips' own archs; or {ALLOW_GENERIC}");
        return vec![Problem::new(message).help(help).at(first.span.clone())];
    }
    let check = |claim: &At<String>| {
        let mut gaps: BTreeMap<&Arch, Vec<&str>> = BTreeMap::new();
        for card in catalog.cards_named(&claim.value) {
            if catalog.best(&images, &card.arch.clone().into()).is_err() {
                gaps.entry(card.arch).or_default().push(card.name);
            }
        }
        let missing: Vec<String> =
            gaps.iter().map(|(arch, cards)| format!("{arch} ({})", join(cards))).collect();
        let mut help = format!("add {} to its `archs`", join(gaps.keys()));
        if gaps.keys().any(|&arch| catalog.best(&uncounted, &arch.clone().into()).is_ok()) {
            help += &format!("; or {ALLOW_GENERIC}");
        }
        (!gaps.is_empty()).then(|| {
            let (name, claimed) = (&choice.name, &claim.value);
            Problem::new(format!(
                "variant `{name}` advertises {claimed}, and has no code for {}",
                missing.join(" or ")
            ))
            .help(help)
            .at(claim.span.clone())
        })
    };
    choice.advertises.iter().filter_map(check).collect()
}

/// Whether the toolchain may be able to compile for an arch, going by its version alone.
pub fn can_compile(catalog: &Catalog, toolchain: &Toolchain, arch: &Arch) -> bool {
    toolchain.kind.backend() == arch.vendor().backend()
        && toolchain.version.as_ref().is_none_or(|version| match toolchain.kind {
            ToolchainKind::Rocm => {
                (catalog.llvm_of_rocm(version).zip(catalog.toolchain_range(arch)))
                    .is_none_or(|(llvm, (since, _))| llvm >= since)
            }
            _ => catalog.compiles(version, arch),
        })
}

/// Archs that the toolchain of a component, or of the variant, cannot compile for.
pub fn toolchain_range(matrix: &Matrix, choice: &Choice, components: &[Decision]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for arch in &choice.archs {
        let users = components.iter().filter(|c| c.archs.contains(&arch.value));
        let own = (matrix.components.is_empty() || matrix.engine_traits().takes_toolchain)
            .then_some(choice.toolchain);
        for toolchain in users.map(|component| component.toolchain).chain(own).flatten() {
            if !can_compile(&matrix.catalog, toolchain, &arch.value) {
                let message = format!("toolchain {toolchain} cannot compile for {}", arch.value);
                problems.push(
                    Problem::new(message).help(who_can(matrix, &arch.value)).at(arch.span.clone()),
                );
            }
        }
    }
    if let Some(orphan) = components.iter().find(|c| !c.sources.is_empty() && c.toolchain.is_none())
    {
        let example = match choice.variant.backend.vendor() {
            Some(Vendor::Nvidia) => "cuda12: { kind: cuda, version: \"12.9\" }",
            _ => "llvm: { kind: llvm, version: \"22\" }",
        };
        let message = format!(
            "variant `{}` has no toolchain to compile `{}` with",
            choice.variant.name, orphan.name
        );
        problems.push(Problem::new(message).help(format!("add `{example}` under `toolchains`")));
    }
    problems
}

fn who_can(matrix: &Matrix, arch: &Arch) -> String {
    let (family, kind) = match arch.vendor() {
        Vendor::Amd => ("LLVM", ToolchainKind::Llvm),
        Vendor::Nvidia => ("CUDA", ToolchainKind::Cuda),
    };
    let Some((since, until)) = matrix.catalog.toolchain_range(arch) else {
        return "no known compiler can".to_owned();
    };
    let range = until.map_or("or newer".to_owned(), |until| format!("to {until}"));
    let able = |t: &&Toolchain| t.version.is_some() && can_compile(&matrix.catalog, t, arch);
    let fix = match matrix.toolchains.iter().find(able) {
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
