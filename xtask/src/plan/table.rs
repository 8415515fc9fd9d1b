//! The plan as people read it.

use fatship_gpu::{Platform, join};

use super::decision::{Decision, by_reason};
use super::package::{Package, Plan};
use crate::term;

const MAX_UNLISTED: usize = 10;

pub fn render(plan: &Plan) -> String {
    // A variant's packages differ in little but platform, so they share one table.
    let variants =
        plan.packages.chunk_by(|a, b| (a.backend, &a.variant) == (b.backend, &b.variant));
    let mut blocks: Vec<String> = variants.map(variant).collect();
    blocks.push(term::count(plan.packages.len(), "package"));
    blocks.join("\n\n")
}

fn variant(packages: &[Package]) -> String {
    let package = &packages[0];
    let facts = [
        ("archs", join(&package.archs)),
        ("toolchain", join(package.toolchain).replace('`', "")),
        ("defines", join(&package.defines)),
        ("libraries", join(&package.libraries)),
    ];
    let facts = facts.into_iter().chain(by_platform(packages, "cmake", variables));
    let facts = facts.chain(by_platform(packages, "targets", targets));
    let facts = facts.chain(by_platform(packages, "hosts", hosts));
    let facts = facts.filter(|(_, value)| !value.is_empty());
    let mut rows: Vec<Vec<String>> =
        facts.map(|(name, value)| vec![format!("{name}:"), value]).collect();
    // A variant that picks a few of very many components would be buried under the rest.
    let unlisted = package.components.unlisted();
    if unlisted <= MAX_UNLISTED {
        rows.extend(
            package.components.all().flat_map(|decision| component_rows(package, &decision)),
        );
    } else {
        rows.extend(
            package.components.iter().flat_map(|decision| component_rows(package, decision)),
        );
        rows.push(vec![
            format!("{unlisted} others"),
            "off".into(),
            "not among this variant's components".into(),
        ]);
    }
    let title = format!("\x1b[1m{}\x1b[0m", join(packages.iter().map(|package| &package.name)));
    format!("{title}\n{}", term::table("  ", &rows)).trim_end().to_owned()
}

/// One row if the packages agree, and else one for each.
fn by_platform(
    packages: &[Package],
    name: &'static str,
    value: fn(&Package) -> String,
) -> Vec<(&'static str, String)> {
    let first = value(&packages[0]);
    if packages.iter().all(|package| value(package) == first) {
        return vec![(name, first)];
    }
    packages.iter().map(|p| (name, format!("for {}: {}", p.platform, value(p)))).collect()
}

fn variables(package: &Package) -> String {
    let defines = package.cmake.iter().flat_map(|cmake| &cmake.defines);
    defines.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

fn targets(package: &Package) -> String {
    join(package.cmake.iter().flat_map(|cmake| &cmake.targets).map(|target| &target.value))
}

fn hosts(package: &Package) -> String {
    match package.hosts.len() {
        0 => "none".into(),
        count if count == Platform::ALL.len() => "any".into(),
        _ => join(&package.hosts),
    }
}

fn component_rows(package: &Package, decision: &Decision) -> Vec<Vec<String>> {
    let fallback =
        decision.fallback.map(|name| format!(" (falls back to {name})")).unwrap_or_default();
    let own = decision.toolchain.filter(|own| package.toolchain.is_none_or(|t| t.name != own.name));
    let own = own.map(|toolchain| format!(" (toolchain {})", toolchain.name)).unwrap_or_default();
    let mut lines = Vec::new();
    if decision.enabled {
        lines.push(vec!["on".to_owned(), format!("{}{own}", join(&decision.archs))]);
    }
    let state = if decision.enabled { "drops" } else { "off" };
    for (reason, archs) in by_reason(&decision.dropped) {
        let all = archs.len() == package.archs.len() && archs.len() > 1;
        let archs = if all { "all archs".to_owned() } else { join(archs) };
        lines.push(vec![state.to_owned(), format!("{archs}: {reason}{fallback}")]);
    }
    for (index, line) in lines.iter_mut().enumerate() {
        line.insert(0, if index == 0 { decision.name.to_owned() } else { String::new() });
    }
    lines
}
