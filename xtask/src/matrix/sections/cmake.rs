//! The `cmake` keys of the engine, of a variant and of a component.

use fatship_gpu::{Backend, Platform, Version, arch_lists};
use fatship_packaging::build::is_native_flag;

use super::engine_traits::{EngineTraits, Hosts};
use super::files::{BUILT_FILES, Files};
use super::layers::Layers;
use super::source::{SOURCE, Source};
use crate::matrix::syntax::Shape::{self, Either, Flag, List, Map, Number, Record, Text};
use crate::matrix::syntax::placeholders;
use crate::matrix::syntax::{At, BACKEND, Key, Node, PLATFORM, Reader, optional, parsed, placed};
use crate::term::Span;

pub const CMAKE: Shape = Record(&[
    optional(
        "source",
        Either(&Text, &SOURCE),
        "The folder of its top CMakeLists.txt, or these keys to fetch it. Default: the matrix's folder.",
    ),
    optional(
        "program",
        Text,
        "The main program's path in the package, without `.exe`. Default: the only one.",
    ),
    DEFINES,
    TARGETS,
    FILES,
    INPUTS,
    optional("backends", Map(&BACKEND, &CMAKE_SETTINGS), "More settings, by backend."),
    optional(
        "platforms",
        Map(&PLATFORM, &CMAKE_SETTINGS),
        "More settings, by platform. They come after the backend's, and before the variant's.",
    ),
    optional(
        "launcher",
        Flag,
        "Whether compiles go through `fatship launch`, which caches each arch. Default: true.",
    ),
    optional("version", Shape::Version, "The oldest CMake that the project takes. Default: 3.21."),
    MEMORY,
]);

pub const CMAKE_SETTINGS: Shape = Record(&[
    DEFINES,
    TARGETS,
    FILES,
    INPUTS,
    optional("folder", Text, "A folder of the source to configure, in place of its top one."),
]);

pub const MEMORY: Key = optional(
    "memory",
    Number,
    "MiB that one compile may take, which limits how many run at once. Default: 2048.",
);

const DEFINES: Key = optional("defines", Map(&Text, &Text), "CMake variables, by name.");

const TARGETS: Key =
    optional("targets", List(&Text), "Targets to build. Default: the project's `all`.");

const FILES: Key = optional(
    "files",
    List(&Either(&Text, &BUILT_FILES)),
    "What to ship from the build tree: a pattern, or these keys. Default: what the project installs.",
);

const INPUTS: Key = optional(
    "inputs",
    Map(&Text, &Either(&Text, &SOURCE)),
    "Further sources, by the CMake variable that gets each one's folder.",
);

pub const CMAKE_COMPONENT: Shape = Record(&[
    optional("archs", Text, "The project's variable for its arch list."),
    optional("targets", List(&Text), "Its targets. Default: the one with its name."),
    INPUTS,
]);

pub const DEFAULT_MEMORY_MIB: u64 = 2048;

pub const TRAITS: EngineTraits = EngineTraits {
    has_own_device_code: true,
    takes_toolchain: true,
    has_default_glibc_floor: false,
    is_prebuilt: false,
    hosts: Hosts::OwnOrLinux(linux_cross_builds),
};

fn linux_cross_builds(platform: Platform, backend: Backend) -> bool {
    match platform {
        // nvcc on Linux cannot compile for a Windows host.
        Platform::WindowsX86_64 => matches!(backend, Backend::Cpu | Backend::Hip | Backend::Vulkan),
        Platform::LinuxAarch64 => backend == Backend::Cpu,
        _ => false,
    }
}

#[derive(Debug)]
pub struct CmakeEngine {
    pub span: Span,
    pub source: Source,
    pub program: Option<At<String>>,
    /// The oldest CMake that will do.
    pub version: Option<Version>,
    pub memory_mib: u64,
    /// Whether compiles go through `fatship launch`.
    pub launcher: bool,
    pub layers: Layers<Settings>,
}

/// What the engine, a backend, a platform and a variant can each add.
#[derive(Debug, Default)]
pub struct Settings {
    pub defines: Vec<(At<String>, At<String>)>,
    pub targets: Vec<At<String>>,
    pub files: Vec<Files>,
    /// Further sources, by the variable that gets each one's folder.
    pub inputs: Vec<(String, Source)>,
    /// The folder of the source that is configured, if not its top one.
    pub folder: Option<At<String>>,
}

/// What a component is in the CMake project.
#[derive(Debug, Default)]
pub struct Component {
    /// The variable for its arch list, beside fatship's own.
    pub archs: Option<String>,
    pub targets: Vec<At<String>>,
    pub inputs: Vec<(String, Source)>,
}

impl Reader<'_> {
    pub fn cmake_engine(&mut self, key: &Node, node: &Node) -> Option<CmakeEngine> {
        let matrix_folder = At { value: String::new(), span: Some(key.span.clone()) };
        let source = match node.get("source") {
            Some(source) => self.source(source),
            None => Some(Source { fetched: None, path: matrix_folder }),
        };
        let layers = self.layers(node, Self::settings);
        Some(CmakeEngine {
            span: key.span.clone(),
            source: source?,
            program: node.get("program").map(|path| self.package_path(path)),
            version: parsed(node, "version"),
            memory_mib: parsed(node, "memory").unwrap_or(DEFAULT_MEMORY_MIB),
            launcher: parsed(node, "launcher").unwrap_or(true),
            layers,
        })
    }

    pub fn cmake_variant(&mut self, variant: &Node) -> Settings {
        self.cmake_key(variant).map(|node| self.settings(node)).unwrap_or_default()
    }

    pub fn cmake_component(&mut self, component: &Node) -> Component {
        let Some(node) = self.cmake_key(component) else { return Component::default() };
        Component {
            archs: node.get("archs").and_then(|name| self.variable_name(name)),
            targets: self.targets(node),
            inputs: self.inputs(node),
        }
    }

    fn cmake_key<'n>(&mut self, owner: &'n Node) -> Option<&'n Node> {
        self.key_for_engine(owner, "cmake", "CMake")
    }

    fn settings(&mut self, node: &Node) -> Settings {
        let mut defines = Vec::new();
        for (name, value) in node.map("defines") {
            if let Some(flag) = value.text().split([' ', ';']).find(|word| is_native_flag(word)) {
                self.refuse_native_flag(value, flag);
            } else if self.variable_name(name).is_some() {
                self.check_placeholders(value, placeholders::OF_DEFINE);
                defines.push((placed(name), placed(value)));
            }
        }
        let files = self.files(node);
        let folder = node.get("folder").and_then(|path| self.path_in_source(path));
        Settings { defines, files, folder, targets: self.targets(node), inputs: self.inputs(node) }
    }

    fn variable_name(&mut self, node: &Node) -> Option<String> {
        let name = node.text();
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
        if name.is_empty() || name.starts_with('-') || !name.chars().all(allowed) {
            let message = format!("`{name}` is not the name of a CMake variable");
            self.refuse(node, message, "write the name alone, without -D, a type or `=`");
            return None;
        }
        if arch_lists::HIP_VARIABLES
            .iter()
            .chain(&arch_lists::CUDA_VARIABLES)
            .any(|own| *own == name)
        {
            let message = format!("`{name}` chooses archs behind the plan's back");
            self.refuse(node, message, "fatship sets it from the variant's `archs`");
            return None;
        }
        Some(name.to_owned())
    }

    fn targets(&mut self, node: &Node) -> Vec<At<String>> {
        for name in node.list("targets") {
            if name.text().is_empty() || name.text().starts_with('-') {
                let message = format!("`{}` is not the name of a target", name.text());
                self.refuse(name, message, "write the name that add_executable or add_library has");
            }
            self.check_placeholders(name, placeholders::OF_PACKAGE);
        }
        node.list("targets").iter().map(placed).collect()
    }

    fn inputs(&mut self, node: &Node) -> Vec<(String, Source)> {
        let mut inputs = Vec::new();
        for (name, source) in node.map("inputs") {
            // Both are read even if the first is wrong, so that each mistake is reported.
            let name = self.variable_name(name);
            let source = self.source(source);
            inputs.extend(name.zip(source));
        }
        inputs
    }
}
