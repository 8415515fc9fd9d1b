//! The `components` key: groups of kernels, each with its own arch list.

use fatship_gpu::{Arch, Capability, Version};

use super::cmake::{self, CMAKE_COMPONENT};
use super::toolchains::{Toolchain, ToolchainKind};
use crate::matrix::syntax::Shape::{
    self, Either, Flag, List, Map, Name, Number, Record, Text, Word,
};
use crate::matrix::syntax::{At, Node, Reader, optional, parsed, parsed_list, placed_path};
use crate::term::Span;

pub const COMPONENT: Shape = Record(&[
    optional(
        "sources",
        List(&Text),
        "Source files, or patterns with `*` and `**`. Each file becomes a fatbin.",
    ),
    optional("include", List(&Text), "Folders to search for headers."),
    optional("flags", List(&Text), "Compiler flags, one argument an item."),
    optional(
        "required",
        Flag,
        "Whether it is an error for an arch to go without it. Default: false.",
    ),
    optional(
        "needs",
        List(&Word("capability", Capability::NAMES)),
        "What an arch must have; others are dropped.",
    ),
    optional("exclude", Map(&Text, &Text), "Archs to drop, each with the reason."),
    optional(
        "min_toolchain",
        Map(&Text, &Either(&Shape::Version, &Map(&Name, &Shape::Version))),
        "Archs to drop while the toolchain is below a version. To name a version for each toolchain or kind, write `{ rocm: \"7.14\" }`.",
    ),
    optional("fallback", Name, "The component that serves the dropped archs."),
    optional(
        "define",
        List(&Text),
        "Macros, `NAME` or `NAME=value`, for its sources and the engine while it is on.",
    ),
    optional("libraries", List(&Text), "Libraries that the package needs while it is on."),
    optional("toolchain", Name, "Its own toolchain, in place of the variant's."),
    optional(
        "wave",
        Number,
        "The wave size that its kernels must have, 32 or 64. Default: the arch's.",
    ),
    optional(
        "memory",
        Number,
        "MiB that one compile may take, which limits how many run at once. Default: 1024.",
    ),
    optional(
        "cmake",
        CMAKE_COMPONENT,
        "What it is in a CMake engine, whose switch for it is `define`.",
    ),
]);

const DEFAULT_MEMORY_MIB: u64 = 1024;

#[derive(Debug)]
pub struct Component {
    pub name: String,
    pub span: Span,
    pub sources: Vec<At<String>>,
    pub include: Vec<At<String>>,
    pub flags: Vec<String>,
    pub required: bool,
    pub needs: Vec<Capability>,
    pub exclude: Vec<(Arch, String)>,
    pub min_toolchain: Vec<MinToolchain>,
    pub fallback: Option<String>,
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
    pub toolchain: Option<String>,
    pub wave: Option<u32>,
    pub memory_mib: u64,
    pub cmake: cmake::Component,
}

impl Component {
    /// Its name as part of a variable's: `CK_GEMM`.
    pub fn variable(&self) -> String {
        self.name.to_uppercase().replace(['-', '.'], "_")
    }
}

/// The oldest toolchain version with which a component is built for an arch.
#[derive(Debug)]
pub struct MinToolchain {
    pub arch: Arch,
    /// The name or kind of the toolchain that it applies to; `None` for any.
    pub toolchain: Option<String>,
    pub version: At<Version>,
}

impl MinToolchain {
    pub fn applies(&self, toolchain: &Toolchain, arch: &Arch) -> bool {
        let names_toolchain =
            |name: &String| *name == toolchain.name || name == toolchain.kind.name();
        self.arch.stands_for(arch) && self.toolchain.as_ref().is_none_or(names_toolchain)
    }
}

/// Whether it is `NAME` or `NAME=value`, with nothing that would split it in a CMake list.
fn is_macro_definition(text: &str) -> bool {
    let name = text.split('=').next().unwrap_or_default();
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit())
        && !text.contains([';', '\n'])
}

impl Reader<'_> {
    pub fn component(&mut self, key: &Node, node: &Node) -> Option<Component> {
        for define in node.list("define") {
            if !is_macro_definition(define.text()) {
                let message = format!("`{}` is not a macro definition", define.text());
                self.refuse(
                    define,
                    message,
                    "write NAME or NAME=value, without -D and with no `;`",
                );
            }
        }
        if let Some(wave) = node.get("wave").filter(|wave| !matches!(wave.text(), "32" | "64")) {
            self.refuse(
                wave,
                format!("no GPU has waves of {} lanes", wave.text()),
                "write 32 or 64",
            );
        }
        Some(Component {
            name: key.text().to_owned(),
            span: key.span.clone(),
            sources: node.list("sources").iter().map(placed_path).collect(),
            include: node.list("include").iter().map(placed_path).collect(),
            flags: self.flags(node),
            required: parsed(node, "required").unwrap_or(false),
            needs: parsed_list(node, "needs"),
            exclude: node.get("exclude").map(|map| self.reasons(map)).unwrap_or_default(),
            min_toolchain: self.min_toolchain(node),
            fallback: self.fallback(key, node),
            defines: parsed_list(node, "define"),
            libraries: parsed_list(node, "libraries"),
            toolchain: node.get("toolchain").and_then(|name| self.reference("toolchain", name)),
            wave: parsed(node, "wave"),
            memory_mib: parsed(node, "memory").unwrap_or(DEFAULT_MEMORY_MIB),
            cmake: self.cmake_component(node),
        })
    }

    fn fallback(&mut self, key: &Node, node: &Node) -> Option<String> {
        let first = node.get("fallback")?;
        let components = self.root.get("components")?;
        let chain =
            std::iter::successors(Some(first), |name| components.get(name.text())?.get("fallback"));
        if chain.take(components.pairs().len()).any(|name| name.text() == key.text()) {
            let message = format!("the fallbacks of `{}` lead back to itself", key.text());
            self.refuse(first, message, "fall back to a component that runs on more archs");
            return None;
        }
        self.reference("component", first)
    }

    fn min_toolchain(&mut self, node: &Node) -> Vec<MinToolchain> {
        let mut all = Vec::new();
        for (archs, versions) in node.map("min_toolchain") {
            let archs = self.archs(archs, None);
            // `versions` is either a map by toolchain or one version for all. The other form reads as empty.
            let by_toolchain = versions.pairs().iter().map(|(name, version)| (Some(name), version));
            for (name, version) in by_toolchain.chain([(None, versions)]) {
                let Ok(value) = version.text().parse::<Version>() else { continue };
                if let Some(name) = name
                    && name.text().parse::<ToolchainKind>().is_err()
                {
                    self.reference("toolchain", name);
                }
                all.extend(archs.iter().map(|arch| MinToolchain {
                    arch: arch.value.clone(),
                    toolchain: name.map(|name| name.text().to_owned()),
                    version: At { value: value.clone(), span: Some(version.span.clone()) },
                }));
            }
        }
        all
    }
}
