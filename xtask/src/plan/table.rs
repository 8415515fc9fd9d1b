//! The plan as people read it.

use std::fmt::Display;

use fatship_gpu::{Platform, join};

use super::decision::{Decision, by_reason};
use super::package::{Package, Plan};
use crate::term;

/// If a variant lacks more components than this, they share one row so as not to bury its own.
const MAX_UNLISTED: usize = 10;

pub fn render(plan: &Plan) -> String {
    // A variant's packages differ in little but platform, so they share one table.
    let variants =
        plan.packages.chunk_by(|a, b| (a.backend, &a.variant) == (b.backend, &b.variant));
    let mut blocks: Vec<String> = variants.map(variant_table).collect();
    blocks.push(term::count(plan.packages.len(), "package"));
    blocks.join("\n\n")
}

fn variant_table(packages: &[Package]) -> String {
    let package = &packages[0];
    let mut facts = vec![
        ("archs", join(&package.archs)),
        ("toolchain", join(package.toolchain).replace('`', "")),
        ("defines", join(&package.defines)),
        ("libraries", join(&package.libraries)),
    ];
    facts.extend(by_platform(packages, "features", features));
    facts.extend(by_platform(packages, "env", environment));
    facts.extend(by_platform(packages, "cmake", variables));
    facts.extend(by_platform(packages, "targets", targets));
    facts.extend(by_platform(packages, "hosts", hosts));
    facts.retain(|(_, value)| !value.is_empty());
    let mut rows: Vec<Vec<String>> =
        facts.into_iter().map(|(name, value)| vec![format!("{name}:"), value]).collect();
    let unlisted = package.components.unlisted();
    if unlisted <= MAX_UNLISTED {
        for decision in package.components.all() {
            rows.extend(component_rows(package, &decision));
        }
    } else {
        for decision in package.components.iter() {
            rows.extend(component_rows(package, decision));
        }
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
    let row = |package: &Package| (name, format!("for {}: {}", package.platform, value(package)));
    packages.iter().map(row).collect()
}

fn features(package: &Package) -> String {
    let Some(cargo) = &package.cargo else { return String::new() };
    let named = join(cargo.features.iter().map(|feature| &feature.value));
    match (cargo.default_features, named.is_empty()) {
        (true, _) => named,
        (false, true) => "none".into(),
        (false, false) => format!("only {named}"),
    }
}

fn environment(package: &Package) -> String {
    assignments(package.cargo.iter().flat_map(|cargo| &cargo.env))
}

fn variables(package: &Package) -> String {
    assignments(package.cmake.iter().flat_map(|cmake| &cmake.defines))
}

/// Variables as `A=1 B=2`.
fn assignments(variables: impl Iterator<Item = (impl Display, impl Display)>) -> String {
    variables.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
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
    let package_toolchain = package.toolchain.map(|toolchain| &toolchain.name);
    let own_toolchain = match decision.toolchain {
        Some(own) if Some(&own.name) != package_toolchain => format!(" (toolchain {})", own.name),
        _ => String::new(),
    };
    let mut lines = Vec::new();
    if decision.enabled {
        lines.push(vec!["on".to_owned(), format!("{}{own_toolchain}", join(&decision.archs))]);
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
