//! The `variants` key: the packages to build.

use std::collections::BTreeSet;

use fatship_gpu::{Arch, Backend, NvidiaArch, Platform};

use super::bundle::{BUNDLE, BundleRule};
use super::cargo::{self, CARGO_SETTINGS};
use super::cmake::{self, CMAKE_SETTINGS};
use super::floors::{self, DeclaredFloors, FLOORS};
use super::toolchains::{Toolchain, ToolchainKind};
use crate::matrix::syntax::Shape::{self, Flag, List, Name, Record, Text};
use crate::matrix::syntax::{
    At, BACKEND, Node, PLATFORM, Reader, optional, parsed, parsed_list, placed, required,
};
use crate::term::{Problem, Span};

pub const VARIANT: Shape = Record(&[
    required("backend", BACKEND, "The API that its engine computes with."),
    optional("toolchain", Name, "Its compiler. Default: the first toolchain for the backend."),
    optional("platforms", List(&PLATFORM), "Where it runs. Default: linux-x86_64."),
    optional(
        "archs",
        List(&Text),
        "What it is compiled for. Required for hip and cuda, and refused elsewhere.",
    ),
    optional(
        "split",
        Flag,
        "Whether each arch gets a package of its own, named `<variant>-<arch>`. Default: false.",
    ),
    optional("advertises", List(&Text), "Cards or series that it must cover."),
    optional("components", List(&Name), "The only components that it has. Default: all."),
    optional("requires", List(&Name), "Components that are required in this variant."),
    optional("bundle", List(&BUNDLE), "More rules, as at the top level."),
    optional("cargo", CARGO_SETTINGS, "More settings for a Rust engine."),
    optional("cmake", CMAKE_SETTINGS, "More settings for a CMake engine."),
    optional("floors", FLOORS, "Its own floors, as at the top level."),
]);

#[derive(Debug)]
pub struct Variant {
    pub name: String,
    pub span: Span,
    pub backend: Backend,
    pub toolchain: Option<String>,
    pub platforms: Vec<Platform>,
    pub archs: Vec<At<Arch>>,
    /// Whether each arch gets a package of its own.
    pub split: bool,
    pub advertises: Vec<At<String>>,
    pub components: Option<Vec<String>>,
    pub requires: Vec<String>,
    pub bundle: Vec<BundleRule>,
    pub floors: DeclaredFloors,
    pub cargo: cargo::Settings,
    pub cmake: cmake::Settings,
}

impl Variant {
    /// The name of the part that an arch goes into, if `all` are split.
    ///
    /// PTX goes with the machine code that is made from it.
    pub fn part_name(&self, arch: &Arch, all: &[At<Arch>]) -> String {
        if let Arch::Nvidia(nvidia) = arch {
            let machine_code = Arch::Nvidia(NvidiaArch { ptx: false, ..*nvidia });
            if all.iter().any(|other| other.value == machine_code) {
                return format!("{}-{machine_code}", self.name);
            }
        }
        format!("{}-{}", self.name, arch.slug())
    }

    /// The names of its parts. It has none unless it is split.
    pub fn part_names(&self) -> BTreeSet<String> {
        let archs = self.archs.iter().filter(|_| self.split);
        archs.map(|arch| self.part_name(&arch.value, &self.archs)).collect()
    }
}

impl Reader<'_> {
    pub fn variant(
        &mut self,
        key: &Node,
        node: &Node,
        toolchains: &[Toolchain],
    ) -> Option<Variant> {
        let backend: Option<Backend> = parsed(node, "backend");
        let toolchain = self.variant_toolchain(node, backend, toolchains);

        let problems_before = self.problems.len();
        let cuda = toolchain.filter(|toolchain| toolchain.kind == ToolchainKind::Cuda);
        let toolkit = cuda.and_then(|cuda| cuda.version.as_ref());
        let mut archs: Vec<At<Arch>> =
            node.list("archs").iter().flat_map(|item| self.archs(item, toolkit)).collect();
        let components = node.get("components").map(|_| self.component_names(node, "components"));
        let requires = self.component_names(node, "requires");
        let backend = backend?;
        self.remove_foreign_archs(&mut archs, backend);
        let are_archs_valid = self.problems.len() == problems_before;

        let lacks_archs = archs.is_empty() && backend.vendor().is_some();
        if lacks_archs && are_archs_valid {
            let message = format!("variant `{}` has no archs", key.text());
            let help = "list them, as in `archs: [gfx1030, gfx1032]` or `archs: [sm_86]`";
            self.refuse(node.get("archs").unwrap_or(key), message, help);
        }
        if let (Some(toolchain), Some(name)) = (toolchain, node.get("toolchain"))
            && toolchain.kind.backend() != backend
        {
            let message =
                format!("toolchain {toolchain} does not compile for the {backend} backend");
            self.refuse(
                name,
                message,
                format!("it is for `backend: {}`", toolchain.kind.backend()),
            );
            return None;
        }

        let split = parsed(node, "split").unwrap_or(false);
        if let Some((key, _)) = node.entry("split").filter(|_| split && backend.vendor().is_none())
        {
            let message = format!("the {backend} backend has no archs to split a variant by");
            self.refuse(key, message, "remove `split`");
        }

        let advertises = self.advertises(node);
        let variant = Variant {
            name: key.text().to_owned(),
            span: key.span.clone(),
            backend,
            toolchain: toolchain.map(|toolchain| toolchain.name.clone()),
            platforms: platforms(node),
            archs,
            split,
            // With an arch mistyped, a gap in coverage would be the same error again.
            advertises: if are_archs_valid { advertises } else { Vec::new() },
            components,
            requires,
            bundle: self.bundle(node),
            floors: floors::read(node),
            cargo: self.cargo_variant(node),
            cmake: self.cmake_variant(node),
        };
        if lacks_archs { None } else { Some(variant) }
    }

    /// The toolchain that a variant names, or else the first for its backend.
    fn variant_toolchain<'t>(
        &mut self,
        variant: &Node,
        backend: Option<Backend>,
        toolchains: &'t [Toolchain],
    ) -> Option<&'t Toolchain> {
        match variant.get("toolchain") {
            Some(name) => {
                let name = self.reference("toolchain", name)?;
                toolchains.iter().find(|toolchain| toolchain.name == name)
            }
            None => toolchains.iter().find(|toolchain| Some(toolchain.kind.backend()) == backend),
        }
    }

    fn component_names(&mut self, variant: &Node, key: &str) -> Vec<String> {
        variant.list(key).iter().filter_map(|name| self.reference("component", name)).collect()
    }

    fn remove_foreign_archs(&mut self, archs: &mut Vec<At<Arch>>, backend: Backend) {
        for foreign in archs.extract_if(.., |arch| Some(arch.value.vendor()) != backend.vendor()) {
            let message = format!("{} is not an arch of the {backend} backend", foreign.value);
            let needed = foreign.value.vendor().backend();
            let help = format!("move it to a variant with `backend: {needed}`");
            self.problems.push(Problem::new(message).help(help).at(foreign.span));
        }
    }

    fn advertises(&mut self, node: &Node) -> Vec<At<String>> {
        let (known, unknown): (Vec<&Node>, Vec<&Node>) = node
            .list("advertises")
            .iter()
            .partition(|name| !self.catalog.cards_named(name.text()).is_empty());
        for name in unknown {
            if let Some(ambiguous) = self.catalog.ambiguity(name.text()) {
                self.refuse(name, ambiguous.problem(), ambiguous.help());
                continue;
            }
            let help = self.catalog.suggest_card(name.text()).unwrap_or_else(|| {
                "write a card, such as RX 6600, or a series, such as RX 6000".to_owned()
            });
            self.refuse(name, format!("unknown card or series `{}`", name.text()), help);
        }
        known.into_iter().map(placed).collect()
    }
}

/// A variant's platforms, in order and each once.
fn platforms(variant: &Node) -> Vec<Platform> {
    let mut platforms: Vec<Platform> = parsed_list(variant, "platforms");
    platforms.sort();
    platforms.dedup();
    if platforms.is_empty() {
        platforms.push(Platform::LinuxX86_64);
    }
    platforms
}
