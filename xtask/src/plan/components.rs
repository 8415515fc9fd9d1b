//! The one decision for each component: its archs, and with them its sources, defines and libraries.

use fatship_gpu::{Arch, Catalog, Target, join};
use fatship_packaging::Dropped;

use super::select::Choice;
use super::{Decision, Selection};
use crate::matrix::{Component, Matrix, Toolchain};
use crate::problem::Problem;

pub fn decide<'a>(
    matrix: &'a Matrix,
    choice: &Choice<'a>,
    selection: &Selection,
    problems: &mut Vec<Problem>,
) -> Vec<Decision<'a>> {
    let variant = choice.variant;
    if variant.backend.vendor().is_none() {
        return Vec::new();
    }
    let mut decisions = Vec::new();
    for component in &matrix.components {
        let name = &component.name;
        let asked = variant.requires.contains(name) || selection.require.contains(name);
        let listed = variant.components.as_ref().is_none_or(|only| only.contains(name));
        let toolchain =
            component.toolchain.as_ref().and_then(|own| matrix.toolchain(own)).or(choice.toolchain);
        let (mut archs, mut dropped) = (Vec::new(), Vec::new());
        for arch in choice.archs.iter().map(|arch| arch.value.clone()) {
            let reason = if listed || asked {
                why_not(&matrix.catalog, component, toolchain, &arch, problems)
            } else {
                Some(format!("not among the components of variant {}", variant.name))
            };
            match reason {
                Some(reason) => dropped.push(Dropped { arch, reason }),
                None => archs.push(arch),
            }
        }
        let enabled = !archs.is_empty();
        let when_on = |list: &'a [String]| if enabled { list } else { &[] };
        decisions.push(Decision {
            component,
            name,
            listed: listed || asked,
            enabled,
            required: asked || (listed && component.required),
            fallback: component.fallback.as_deref(),
            toolchain,
            archs,
            dropped,
            sources: component
                .sources
                .iter()
                .filter(|_| enabled)
                .map(|s| s.value.as_str())
                .collect(),
            defines: when_on(&component.defines),
            libraries: when_on(&component.libraries),
        });
    }
    problems.extend(decisions.iter().filter_map(|d| unmet(d, &decisions, choice)));
    decisions
}

/// Why the component is not built for an arch, if it is not.
fn why_not(
    catalog: &Catalog,
    component: &Component,
    toolchain: Option<&Toolchain>,
    arch: &Arch,
    problems: &mut Vec<Problem>,
) -> Option<String> {
    if let Some(toolchain) = toolchain.filter(|t| t.kind.backend() != arch.vendor().backend()) {
        return Some(format!("its toolchain {toolchain} is for {}", toolchain.kind.backend()));
    }
    if let Some((_, reason)) = component.exclude.iter().find(|(named, _)| named.stands_for(arch)) {
        return Some(reason.clone());
    }
    let info = catalog.info(arch)?;
    if let Some(missing) = component.needs.iter().find(|need| !info.has(**need)) {
        return Some(format!("no {}", missing.in_words()));
    }
    // Generic code would be loaded on the very arch that was excluded.
    let reaches =
        |named: &Arch| catalog.runs(&arch.clone().into(), &Target::from(named.clone())).is_ok();
    if let Some((named, reason)) =
        component.exclude.iter().find(|(n, _)| info.is_generic() && reaches(n))
    {
        return Some(format!("it would also run on {named}: {reason}"));
    }

    let toolchain = toolchain?;
    for floor in component.min_toolchain.iter().filter(|floor| floor.applies(toolchain, arch)) {
        let needed = &floor.version.value;
        match &toolchain.version {
            Some(version) if version >= needed => {}
            Some(_) => {
                return Some(format!("needs version {needed} or newer of toolchain {toolchain}"));
            }
            None => problems.push(
                Problem::new(format!(
                    "toolchain {toolchain} has no version to compare with {needed}"
                ))
                .help("give the toolchain a `version`")
                .at(floor.version.span.clone()),
            ),
        }
    }
    None
}

/// A required component must be on, and its fallbacks must serve each arch that it drops.
fn unmet(decision: &Decision, all: &[Decision], choice: &Choice) -> Option<Problem> {
    if !decision.required {
        return None;
    }
    let next = |d: &&Decision| all.iter().find(|other| Some(other.name) == d.fallback);
    let served = |arch| std::iter::successors(Some(decision), next).any(|d| d.archs.contains(arch));
    let gaps: Vec<&Dropped> =
        decision.dropped.iter().filter(|d| !decision.enabled || !served(&d.arch)).collect();
    if gaps.is_empty() {
        return None;
    }
    let reasons = super::table::by_reason(gaps);
    let reasons: Vec<String> =
        reasons.iter().map(|(why, archs)| format!("{} ({why})", join(archs))).collect();
    let message = format!(
        "component `{}` is required in {}, and cannot be built for {}",
        decision.name,
        choice.name,
        reasons.join(" or ")
    );
    let help = match decision.fallback {
        Some(fallback) => {
            format!("leave those archs out, or do not require it: `{fallback}` then serves them")
        }
        None => "leave those archs out, or do not require it".to_owned(),
    };
    Some(Problem::new(message).help(help).at(decision.component.span.clone()))
}
