//! The one decision for each component: its archs, and with them its sources, defines and libraries.

use std::borrow::Cow;
use std::ops::Deref;

use fatship_gpu::{Arch, Catalog, Target, join};
use fatship_packaging::Dropped;
use serde::Serialize;

use super::choice::{Choice, Selection};
use super::decision::{Decision, by_reason};
use crate::matrix::{Component, Matrix, Toolchain, Variant};
use crate::term::Problem;

/// A package's decisions. As a slice, they are those of the components that its variant has.
///
/// The decisions for the other components are made only when they are shown. Otherwise the cost of
/// planning would grow with the number of packages times the number of components.
#[derive(Clone)]
pub struct Decisions<'a> {
    listed: Vec<Decision<'a>>,
    matrix: &'a Matrix,
    variant: &'a Variant,
    toolchain: Option<&'a Toolchain>,
    archs: Vec<Arch>,
}

impl<'a> Deref for Decisions<'a> {
    type Target = [Decision<'a>];

    fn deref(&self) -> &Self::Target {
        &self.listed
    }
}

impl Serialize for Decisions<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.all())
    }
}

impl<'a> Decisions<'a> {
    /// Only a package with archs has components.
    fn components(&self) -> &'a [Component] {
        if self.variant.backend.vendor().is_some() { &self.matrix.components } else { &[] }
    }

    /// How many components of the matrix its variant does not have.
    pub fn unlisted(&self) -> usize {
        self.components().len() - self.listed.len()
    }

    /// One for each component of the matrix, in its order.
    pub fn all(&self) -> impl Iterator<Item = Cow<'_, Decision<'a>>> {
        let reason = format!("not among the components of variant {}", self.variant.name);
        let mut listed = self.listed.iter().peekable();
        self.components().iter().map(move |component| {
            match listed.next_if(|decision| decision.name == component.name) {
                Some(decision) => Cow::Borrowed(decision),
                None => Cow::Owned(self.decide(component, false, |_, _| Some(reason.clone()))),
            }
        })
    }

    fn decide(
        &self,
        component: &'a Component,
        required: bool,
        mut drop_reason: impl FnMut(Option<&Toolchain>, &Arch) -> Option<String>,
    ) -> Decision<'a> {
        let own = component.toolchain.as_ref().and_then(|own| self.matrix.toolchain(own));
        let toolchain = own.or(self.toolchain);
        let mut archs = Vec::new();
        let mut dropped = Vec::new();
        for arch in self.archs.iter().cloned() {
            match drop_reason(toolchain, &arch) {
                Some(reason) => dropped.push(Dropped { arch, reason }),
                None => archs.push(arch),
            }
        }
        let enabled = !archs.is_empty();
        let when_on = |list: &'a [String]| if enabled { list } else { &[] };
        let sources = component.sources.iter().filter(|_| enabled);
        Decision {
            component,
            name: &component.name,
            enabled,
            required,
            fallback: component.fallback.as_deref(),
            toolchain,
            archs,
            dropped,
            sources: sources.map(|source| source.value.as_str()).collect(),
            defines: when_on(&component.defines),
            libraries: when_on(&component.libraries),
        }
    }
}

/// Decides for each component of a variant which of the variant's archs it is built for.
pub fn decide<'a>(
    matrix: &'a Matrix,
    choice: &Choice<'a>,
    selection: &Selection,
    problems: &mut Vec<Problem>,
) -> Decisions<'a> {
    let variant = choice.variant;
    let toolchain = choice.toolchain;
    let archs = choice.archs.iter().map(|arch| arch.value.clone()).collect();
    let mut all = Decisions { listed: Vec::new(), matrix, variant, toolchain, archs };
    for component in all.components() {
        let name = &component.name;
        let is_requested = variant.requires.contains(name) || selection.require.contains(name);
        let is_in_variant = variant.components.as_ref().is_none_or(|only| only.contains(name));
        if is_requested || is_in_variant {
            let required = is_requested || component.required;
            let decision = all.decide(component, required, |toolchain, arch| {
                drop_reason(&matrix.catalog, component, toolchain, arch, problems)
            });
            all.listed.push(decision);
        }
    }
    problems.extend(all.iter().filter_map(|decision| unmet_requirement(decision, &all, choice)));
    all
}

/// Why the component is not built for an arch, if it is not.
fn drop_reason(
    catalog: &Catalog,
    component: &Component,
    toolchain: Option<&Toolchain>,
    arch: &Arch,
    problems: &mut Vec<Problem>,
) -> Option<String> {
    if let Some(toolchain) = toolchain
        && toolchain.kind.backend() != arch.vendor().backend()
    {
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
    if info.is_generic()
        && let Some((named, reason)) = component.exclude.iter().find(|(named, _)| reaches(named))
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
fn unmet_requirement(decision: &Decision, all: &Decisions, choice: &Choice) -> Option<Problem> {
    if !decision.required {
        return None;
    }
    let fallback_of = |component: &&Component| {
        all.components().iter().find(|other| Some(&other.name) == component.fallback.as_ref())
    };
    let is_built_for = |component: &Component, arch: &Arch| {
        all.iter().any(|other| other.name == component.name && other.archs.contains(arch))
    };
    let is_served = |arch: &Arch| {
        let mut chain = std::iter::successors(Some(decision.component), fallback_of);
        chain.any(|component| is_built_for(component, arch))
    };
    let gaps: Vec<&Dropped> = decision
        .dropped
        .iter()
        .filter(|dropped| !decision.enabled || !is_served(&dropped.arch))
        .collect();
    if gaps.is_empty() {
        return None;
    }
    let reasons = by_reason(gaps);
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
