//! The `cargo` keys of the engine and of a variant: a Rust program.

use std::path::PathBuf;

use fatship_gpu::{Backend, Platform};
use fatship_packaging::build::is_native_flag;

use super::cmake::{DEFAULT_MEMORY_MIB, MEMORY};
use super::engine_traits::{EngineTraits, Hosts};
use super::files::{BUILT_FILES, Files};
use super::layers::Layers;
use crate::matrix::syntax::Shape::{self, Either, Flag, List, Map, Record, Text};
use crate::matrix::syntax::placeholders;
use crate::matrix::syntax::{
    At, BACKEND, Key, Node, PLATFORM, Reader, optional, parsed, placed, placed_path, required,
};

pub const CARGO: Shape = Record(&[
    required("package", Text, "The package to build."),
    optional(
        "bin",
        Text,
        "The main program. Default: the one with the package's name, or else the first of `bins`, or the only one.",
    ),
    optional("path", Text, "A folder in its workspace. Default: the matrix's folder."),
    FEATURES,
    DEFAULT_FEATURES,
    ENV,
    BINS,
    FILES,
    optional("backends", Map(&BACKEND, &CARGO_SETTINGS), "More settings, by backend."),
    optional(
        "platforms",
        Map(&PLATFORM, &CARGO_SETTINGS),
        "More settings, by platform. They come after the backend's, and before the variant's.",
    ),
    optional(
        "own_kernels",
        Flag,
        "Whether its build scripts compile its GPU code, and so get the archs and the toolchain. Default: true if the matrix asks for GPU code, and nothing else in it provides that.",
    ),
    MEMORY,
]);

pub const CARGO_SETTINGS: Shape = Record(&[FEATURES, DEFAULT_FEATURES, ENV, BINS, FILES]);

const FEATURES: Key = optional("features", List(&Text), "Cargo features to turn on.");

const DEFAULT_FEATURES: Key =
    optional("default_features", Flag, "Whether its default features are on. Default: true.");

const ENV: Key =
    optional("env", Map(&Text, &Text), "Variables for cargo and its build scripts, by name.");

const BINS: Key = optional("bins", List(&Text), "Programs of the workspace to ship.");

const FILES: Key = optional(
    "files",
    List(&Either(&Text, &BUILT_FILES)),
    "What to ship from a build script's OUT_DIR: a pattern, or these keys.",
);

/// The variables that fatship cannot leave to the matrix, each with what to do instead.
const RESERVED: [(&str, &str); 6] = [
    ("PATH", "set it before you run fatship"),
    ("CARGO_ENCODED_RUSTFLAGS", "set RUSTFLAGS"),
    ("CARGO_BUILD_RUSTFLAGS", "set RUSTFLAGS"),
    ("CARGO_TARGET_DIR", "set it before you run fatship"),
    ("CARGO_BUILD_TARGET_DIR", "set it before you run fatship"),
    ("CARGO_BUILD_BUILD_DIR", "set CARGO_TARGET_DIR before you run fatship"),
];

/// Those of an engine that loads the fatbins which fatship compiles.
const LOADS_KERNELS: EngineTraits = EngineTraits {
    has_own_device_code: false,
    takes_toolchain: false,
    has_default_glibc_floor: true,
    is_prebuilt: false,
    hosts: Hosts::OwnOrLinux(|platform, _| platform == Platform::WindowsX86_64),
};

const COMPILES_KERNELS: EngineTraits = EngineTraits {
    has_own_device_code: true,
    takes_toolchain: true,
    // nvcc on Linux cannot compile for a Windows host.
    hosts: Hosts::OwnOrLinux(|platform, backend| {
        platform == Platform::WindowsX86_64
            && matches!(backend, Backend::Cpu | Backend::Hip | Backend::Vulkan)
    }),
    ..LOADS_KERNELS
};

#[derive(Debug)]
pub struct CargoEngine {
    pub package: At<String>,
    /// The main program.
    pub bin: Option<At<String>>,
    pub path: PathBuf,
    /// Whether its build scripts compile its GPU code.
    pub has_own_kernels: bool,
    pub memory_mib: u64,
    pub layers: Layers<Settings>,
}

impl CargoEngine {
    pub fn traits(&self) -> &'static EngineTraits {
        if self.has_own_kernels { &COMPILES_KERNELS } else { &LOADS_KERNELS }
    }
}

/// What the engine, a backend, a platform and a variant can each add.
#[derive(Debug, Default)]
pub struct Settings {
    pub features: Vec<At<String>>,
    pub default_features: Option<bool>,
    pub env: Vec<(String, At<String>)>,
    pub bins: Vec<At<String>>,
    pub files: Vec<Files>,
}

impl Reader<'_> {
    pub fn cargo_engine(&mut self, node: &Node) -> Option<CargoEngine> {
        let path = node.get("path").map(|path| placed_path(path).value).unwrap_or_default();
        let layers = self.layers(node, Self::cargo_settings);
        Some(CargoEngine {
            package: placed(node.get("package")?),
            bin: node.get("bin").map(placed),
            path: self.dir.join(path),
            has_own_kernels: parsed(node, "own_kernels")
                .unwrap_or(self.leaves_kernels_to_engine(node)),
            memory_mib: parsed(node, "memory").unwrap_or(DEFAULT_MEMORY_MIB),
            layers,
        })
    }

    pub fn cargo_variant(&mut self, variant: &Node) -> Settings {
        let node = self.key_for_engine(variant, "cargo", "cargo");
        node.map(|node| self.cargo_settings(node)).unwrap_or_default()
    }

    /// Whether the matrix asks for GPU code, and gives fatship no source to make it from.
    fn leaves_kernels_to_engine(&self, engine: &Node) -> bool {
        let mut components = self.root.map("components").iter();
        let has_sources = components.any(|(_, component)| !component.list("sources").is_empty());
        let needs_no_toolchain = |(_, variant): &(Node, Node)| {
            matches!(parsed(variant, "backend"), Some(Backend::Vulkan | Backend::Metal))
        };
        let has_toolchain = !self.root.map("toolchains").is_empty();
        let wants_code = has_toolchain || self.root.map("variants").iter().any(needs_no_toolchain);
        wants_code && !has_sources && !self.may_ship_ready_kernels(engine)
    }

    /// Whether a `bundle` rule may bring the kernels, and no setting differs by package.
    ///
    /// Released matrices of this form must keep the hosts and the lock entries that they have.
    fn may_ship_ready_kernels(&self, engine: &Node) -> bool {
        let has_any = |node: &Node, keys: &[&str]| keys.iter().any(|key| node.get(key).is_some());
        let variants = || self.root.map("variants").iter().map(|(_, variant)| variant);
        let mut rules = variants().chain([self.root]).flat_map(|owner| owner.list("bundle"));
        rules.any(|rule| has_any(rule, &["data", "libraries", "hook"]))
            && !has_any(engine, &["backends", "platforms", "env"])
            && !variants().any(|variant| has_any(variant, &["cargo", "split"]))
    }

    fn cargo_settings(&mut self, node: &Node) -> Settings {
        for feature in node.list("features") {
            self.check_placeholders(feature, placeholders::OF_FEATURE);
        }
        let mut env = Vec::new();
        for (name, value) in node.map("env") {
            self.check_variable(name, value);
            env.push((name.text().to_owned(), placed(value)));
        }
        Settings {
            features: node.list("features").iter().map(placed).collect(),
            default_features: parsed(node, "default_features"),
            env,
            bins: node.list("bins").iter().map(placed).collect(),
            files: self.files(node),
        }
    }

    /// Refuses a variable that only fatship may set.
    fn refuse_reserved(&mut self, key: &Node) {
        let name = key.text();
        if let Some((_, help)) = RESERVED.iter().find(|(own, _)| *own == name) {
            self.refuse(key, format!("fatship sets `{name}` itself"), *help);
        } else if name.starts_with("FATSHIP_") {
            let message = format!("`{name}` has a name that is kept for fatship's own variables");
            self.refuse(key, message, "choose another name, or set it before you run fatship");
        }
    }

    fn check_variable(&mut self, key: &Node, value: &Node) {
        if self.check_variable_name(key, "-.") {
            self.refuse_reserved(key);
        }
        if let Some(flag) = value.text().split([' ', ';']).find(|word| is_native_flag(word)) {
            self.refuse_native_flag(value, flag);
        } else if value.text().contains('\0') {
            self.refuse(value, "a variable cannot hold a NUL character", "remove it");
        }
        self.check_placeholders(value, placeholders::OF_VARIABLE);
    }
}
