//! One planned package.

use std::collections::BTreeSet;

use fatship_gpu::{Arch, Backend, Catalog, Image, Platform, Target};
use fatship_packaging::Policy;
use serde::Serialize;

use super::cargo_plan::CargoPlan;
use super::cmake_plan::CmakePlan;
use super::components::Decisions;
use super::decision::{Decision, by_name};
use crate::matrix::source::Git;
use crate::matrix::{
    At, BundleRule, DeclaredFloors, Matrix, Toolchain, ToolchainKind, placeholders,
};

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
    /// The archs of the cards that it must cover.
    #[serde(skip)]
    pub advertised: BTreeSet<Arch>,
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
    pub components: Decisions<'a>,
    pub policy: Policy,
    /// The floors in the matrix. The policy has defaults in place of those that are not declared.
    #[serde(skip)]
    pub declared: DeclaredFloors,
    /// The hosts that can build it.
    pub hosts: Vec<Platform>,
    /// The host that is to build it.
    #[serde(skip)]
    pub host: Option<Platform>,
    /// Why no host can build it, if none can.
    #[serde(skip)]
    pub unbuildable: Option<String>,
    /// Whether the engine's own build is given its toolchain.
    #[serde(skip)]
    pub engine_takes_toolchain: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cargo: Option<CargoPlan<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cmake: Option<CmakePlan<'a>>,
    /// The `bundle` rules that apply to it.
    #[serde(skip)]
    pub rules: Vec<&'a BundleRule>,
    /// The variant whose settings it has, which differs from `variant` under `--arch` or if it is split.
    #[serde(skip)]
    pub settings_variant: &'a str,
    /// What `{package}` stands for, which differs from its name under `--arch`.
    #[serde(skip)]
    pub placeholder_name: String,
}

impl<'a> Package<'a> {
    /// Text of the matrix with the package's placeholders filled in.
    pub fn fill(&self, text: &At<String>) -> At<String> {
        At { value: self.fill_with(&text.value, &[]), span: text.span.clone() }
    }

    /// Fills in the package's placeholders, and `more` of them.
    pub fn fill_with(&self, text: &str, more: &[(&str, &str)]) -> String {
        let own = [
            ("package", self.placeholder_name.as_str()),
            ("platform", self.platform.name()),
            ("backend", self.backend.name()),
            ("variant", self.settings_variant),
        ];
        placeholders::fill(text, &[&own, more].concat())
    }

    /// Whether a device of this arch runs any of its code.
    pub fn covers(&self, device: &Arch, catalog: &Catalog) -> bool {
        let target = Target::from(device.clone());
        let archs = self.policy.counted(&self.archs, catalog);
        archs.into_iter().any(|arch| catalog.runs(&Image::from(arch), &target).is_ok())
    }

    /// The components that have device code to compile.
    pub fn compiled(&self) -> impl Iterator<Item = &Decision<'a>> {
        self.components
            .iter()
            .filter(|decision| !decision.sources.is_empty() && !decision.archs.is_empty())
    }

    /// Whether fatship compiles any component's sources for this arch.
    pub fn has_fatbins_for(&self, arch: &Arch) -> bool {
        self.compiled().any(|decision| decision.archs.contains(arch))
    }

    /// The components that need a compiler: for their own sources, or within the engine's own build.
    pub fn with_compiler(&self) -> impl Iterator<Item = &Decision<'a>> {
        let enabled = self.components.iter().filter(|component| component.enabled);
        enabled.filter(|component| self.engine_takes_toolchain || !component.sources.is_empty())
    }

    /// The toolchain that the engine's own build is given.
    pub fn engine_toolchain(&self) -> Option<&'a Toolchain> {
        self.toolchain.filter(|_| self.engine_takes_toolchain)
    }

    /// Its engine's sources that come from git. `matrix` is the one that it was planned from.
    pub fn git_sources(&self, matrix: &'a Matrix) -> impl Iterator<Item = &'a Git> {
        let inputs = self.cmake.iter().flat_map(|plan| &plan.inputs);
        matrix.git_source().into_iter().chain(inputs.filter_map(|(_, source)| source.git()))
    }

    /// Every toolchain that building it takes.
    pub fn toolchains(&self) -> impl Iterator<Item = &'a Toolchain> {
        self.with_compiler()
            .filter_map(|decision| decision.toolchain)
            .chain(self.engine_toolchain())
    }

    /// Whether it is for Vulkan and has no toolchain, so that the headers and loader are the builder's.
    pub fn uses_machines_vulkan(&self) -> bool {
        self.backend == Backend::Vulkan && self.toolchain.is_none()
    }

    /// The toolchain in whose SDK the bundler looks first.
    pub fn sdk(&self) -> Option<&'a Toolchain> {
        self.toolchains().find(|toolchain| toolchain.kind != ToolchainKind::Llvm)
    }

    pub fn is_built_on_windows(&self) -> bool {
        self.host.map_or(cfg!(windows), |host| host == Platform::WindowsX86_64)
    }

    /// Whether it is cross-built for Windows and needs ROCm's Windows wheels for that.
    ///
    /// It does not if the matrix says where the Windows files are.
    pub fn takes_windows_wheels(&self) -> bool {
        let is_cross = self.platform == Platform::WindowsX86_64 && !self.is_built_on_windows();
        let bundles_sdk = self.policy.bundles_hip_runtime()
            || !self.libraries.is_empty()
            || self.rules.iter().any(|rule| !rule.libraries.is_empty());
        let needs_sdk = match &self.cmake {
            Some(cmake) => !cmake.has_toolchain_file(),
            None if self.engine_takes_toolchain => true,
            None => bundles_sdk && self.rules.iter().all(|rule| rule.search.is_empty()),
        };
        is_cross && needs_sdk && self.sdk().is_some_and(|sdk| sdk.kind == ToolchainKind::Rocm)
    }
}
