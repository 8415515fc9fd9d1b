//! The plan: a pure function of matrix, catalog and selection.

mod checks;
pub mod cmake;
mod components;
pub mod hosts;
mod select;
mod shipping;
pub mod table;

use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::{Dropped, HipRuntime, Manifest, Policy};
use serde::Serialize;

pub use checks::conflict;
pub use select::Selection;

use crate::matrix::{At, BundleRule, Component, Matrix, Toolchain, ToolchainKind};
use crate::problem::Problem;

#[derive(Serialize)]
pub struct Plan<'a> {
    pub packages: Vec<Package<'a>>,
}

#[derive(Serialize)]
pub struct Package<'a> {
    /// `<platform>-<backend>-<variant>`.
    pub name: String,
    pub platform: Platform,
    pub backend: Backend,
    pub variant: String,
    #[serde(serialize_with = "by_name")]
    pub toolchain: Option<&'a Toolchain>,
    pub archs: Vec<Arch>,
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
    pub components: components::Decisions<'a>,
    pub policy: Policy,
    /// The hosts that can build it.
    pub hosts: Vec<Platform>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cmake: Option<cmake::Cmake<'a>>,
    #[serde(skip)]
    pub rules: Vec<&'a BundleRule>,
    /// The variant whose settings it has, which differs from `variant` under `--arch`.
    #[serde(skip)]
    pub settings: &'a str,
}

/// What becomes of one component in one package. If it is off, its lists are empty.
#[derive(Clone, Serialize)]
pub struct Decision<'a> {
    #[serde(skip)]
    pub component: &'a Component,
    pub name: &'a str,
    pub enabled: bool,
    pub required: bool,
    pub fallback: Option<&'a str>,
    #[serde(serialize_with = "by_name")]
    pub toolchain: Option<&'a Toolchain>,
    pub archs: Vec<Arch>,
    pub dropped: Vec<Dropped>,
    pub sources: Vec<&'a str>,
    pub defines: &'a [String],
    pub libraries: &'a [String],
}

fn by_name<S: serde::Serializer>(toolchain: &Option<&Toolchain>, to: S) -> Result<S::Ok, S::Error> {
    toolchain.map(|toolchain| &toolchain.name).serialize(to)
}

impl<'a> Package<'a> {
    /// Text of the matrix with its placeholders filled in.
    pub fn fill(&self, text: &At<String>) -> At<String> {
        let package = Manifest::package_name(self.platform, self.backend, self.settings);
        let values = [
            ("{package}", &*package),
            ("{platform}", self.platform.name()),
            ("{backend}", self.backend.name()),
            ("{variant}", self.settings),
        ];
        let value =
            values.iter().fold(text.value.clone(), |text, (name, value)| text.replace(name, value));
        At { value, span: text.span.clone() }
    }

    /// The components that have device code to compile.
    pub fn compiled(&self) -> impl Iterator<Item = &Decision<'a>> {
        self.components.iter().filter(|c| !c.sources.is_empty() && !c.archs.is_empty())
    }

    /// The components that need a compiler: for their own sources, or within a CMake engine.
    pub fn with_compiler(&self) -> impl Iterator<Item = &Decision<'a>> {
        let in_cmake = self.cmake.is_some();
        self.components.iter().filter(move |c| c.enabled && (in_cmake || !c.sources.is_empty()))
    }

    /// The toolchain that a CMake engine is given.
    pub fn engine_toolchain(&self) -> Option<&'a Toolchain> {
        self.toolchain.filter(|_| self.cmake.is_some())
    }

    /// Every toolchain that building it takes.
    pub fn toolchains(&self) -> impl Iterator<Item = &'a Toolchain> {
        self.with_compiler().filter_map(|c| c.toolchain).chain(self.engine_toolchain())
    }

    /// The toolchain in whose SDK the bundler looks first.
    pub fn sdk(&self) -> Option<&'a Toolchain> {
        self.toolchains().find(|toolchain| toolchain.kind != ToolchainKind::Llvm)
    }

    /// Whether this host, not being Windows, needs ROCm's Windows wheels for it.
    /// It does not if the matrix says where the Windows files are.
    pub fn takes_windows_wheels(&self) -> bool {
        let is_cross = self.platform == Platform::WindowsX86_64 && !cfg!(windows);
        let bundles_sdk = self.policy.hip_runtime == Some(HipRuntime::Bundled)
            || !self.libraries.is_empty()
            || self.rules.iter().any(|rule| !rule.libraries.is_empty());
        let needs_sdk = match &self.cmake {
            Some(cmake) => !cmake.has_toolchain_file(),
            None => bundles_sdk && self.rules.iter().all(|rule| rule.search.is_empty()),
        };
        is_cross && needs_sdk && self.sdk().is_some_and(|sdk| sdk.kind == ToolchainKind::Rocm)
    }
}

/// Plans the selected packages. With any problem, the plan is not to be used.
pub fn plan<'a>(matrix: &'a Matrix, selection: &Selection) -> (Plan<'a>, Vec<Problem>) {
    let (mut packages, mut problems) = (Vec::new(), Vec::new());
    for choice in select::choose(matrix, selection, &mut problems) {
        problems.extend(checks::conflicts(&choice.archs));
        problems.extend(checks::advertised(&matrix.catalog, &choice));
        let components = components::decide(matrix, &choice, selection, &mut problems);
        problems.extend(checks::toolchain_range(matrix, &choice, &components));

        let gathered = |list: fn(&Decision<'a>) -> &'a [String]| {
            let mut all: Vec<String> = components.iter().flat_map(list).cloned().collect();
            let mut seen = std::collections::HashSet::new();
            all.retain(|item| seen.insert(item.clone()));
            all
        };
        let rules = |platform| shipping::rules(matrix, choice.variant, platform);
        let first = packages.len();
        packages.extend(choice.platforms.iter().map(|&platform| Package {
            name: Manifest::package_name(platform, choice.variant.backend, &choice.name),
            platform,
            backend: choice.variant.backend,
            variant: choice.name.clone(),
            toolchain: choice.toolchain,
            archs: choice.archs.iter().map(|arch| arch.value.clone()).collect(),
            defines: gathered(|decision| decision.defines),
            libraries: gathered(|decision| decision.libraries),
            components: components.clone(),
            policy: shipping::policy(
                matrix,
                choice.variant,
                platform,
                &rules(platform),
                &components,
            ),
            hosts: Vec::new(),
            cmake: None,
            rules: rules(platform),
            settings: &choice.variant.name,
        }));
        for package in &mut packages[first..] {
            if let Some(engine) = matrix.cmake_engine() {
                package.cmake =
                    Some(cmake::plan(matrix, engine, choice.variant, package, &mut problems));
            }
            package.hosts = hosts::of(matrix, package);
        }
    }
    (Plan { packages }, problems)
}
