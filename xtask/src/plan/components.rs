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
/// The others are made only to be shown, or planning would take packages times components.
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
        self.variant.backend.vendor().map_or(&[], |_| &self.matrix.components)
    }

    pub fn unlisted(&self) -> usize {
        self.components().len() - self.listed.len()
    }

    /// One for each component of the matrix, in its order.
    pub fn all(&self) -> impl Iterator<Item = Cow<'_, Decision<'a>>> {
        let reason = format!("not among the components of variant {}", self.variant.name);
        let mut listed = self.listed.iter().peekable();
        self.components().iter().map(move |component| {
            let unlisted =
                || Cow::Owned(self.decide(component, false, |_, _| Some(reason.clone())));
            listed.next_if(|own| own.name == component.name).map_or_else(unlisted, Cow::Borrowed)
        })
    }

    fn decide(
        &self,
        component: &'a Component,
        required: bool,
        mut why_not: impl FnMut(Option<&Toolchain>, &Arch) -> Option<String>,
    ) -> Decision<'a> {
        let own = component.toolchain.as_ref().and_then(|own| self.matrix.toolchain(own));
        let toolchain = own.or(self.toolchain);
        let (mut archs, mut dropped) = (Vec::new(), Vec::new());
        for arch in self.archs.iter().cloned() {
            match why_not(toolchain, &arch) {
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

pub fn decide<'a>(
    matrix: &'a Matrix,
    choice: &Choice<'a>,
    selection: &Selection,
    problems: &mut Vec<Problem>,
) -> Decisions<'a> {
    let (variant, toolchain) = (choice.variant, choice.toolchain);
    let archs = choice.archs.iter().map(|arch| arch.value.clone()).collect();
    let mut all = Decisions { listed: Vec::new(), matrix, variant, toolchain, archs };
    for component in all.components() {
        let name = &component.name;
        let asked = variant.requires.contains(name) || selection.require.contains(name);
        if asked || variant.components.as_ref().is_none_or(|only| only.contains(name)) {
            all.listed.push(all.decide(
                component,
                asked || component.required,
                |toolchain, arch| why_not(&matrix.catalog, component, toolchain, arch, problems),
            ));
        }
    }
    problems.extend(all.iter().filter_map(|decision| unmet(decision, &all, choice)));
    all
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
fn unmet(decision: &Decision, all: &Decisions, choice: &Choice) -> Option<Problem> {
    if !decision.required {
        return None;
    }
    let next = |c: &&Component| {
        all.components().iter().find(|other| Some(&other.name) == c.fallback.as_ref())
    };
    let served = |arch| {
        let mut chain = std::iter::successors(Some(decision.component), next);
        chain.any(|c| all.iter().any(|d| d.name == c.name && d.archs.contains(arch)))
    };
    let gaps: Vec<&Dropped> =
        decision.dropped.iter().filter(|d| !decision.enabled || !served(&d.arch)).collect();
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
