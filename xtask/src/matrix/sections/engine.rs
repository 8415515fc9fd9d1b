//! The `engine` key: the program that ships.

use std::collections::BTreeMap;

use fatship_packaging::{Run, Smoke};

use super::cargo::{CARGO, CargoEngine};
use super::cmake::{self, CMAKE, CmakeEngine};
use super::engine_traits::EngineTraits;
use super::prebuilt::{self, PREBUILT, PrebuiltEngine};
use super::smoke::{BENCH, SMOKE};
use crate::matrix::syntax::Shape::{self, Either, Flag, List, Map, Record, Text, Word};
use crate::matrix::syntax::{At, Node, Reader, optional, parsed, placed_path};

pub const ENGINE: Shape = Record(&[
    optional("cargo", CARGO, "Build a Rust program."),
    optional("cmake", CMAKE, "Build a CMake project."),
    optional(
        "prebuilt",
        Either(&Text, &PREBUILT),
        "Take a folder that your own scripts built: its path, or these keys.",
    ),
    optional(
        "smoke",
        Either(&Word("smoke test", &["selftest", "none"]), &SMOKE),
        "How it is tested: `selftest` (the default for `cargo`), `none` (for the others), or these keys.",
    ),
    optional(
        "bench",
        BENCH,
        "How a report times it. Default: `--bench --json`, if `smoke` is `selftest`.",
    ),
    optional(
        "vulkan_device",
        Text,
        "The variable from which it takes the number of the Vulkan device to use, such as `GGML_VK_VISIBLE_DEVICES`.",
    ),
    optional(
        "vulkan_software_env",
        Map(&Text, &Text),
        "Variables that it gets on a software Vulkan device, such as one that turns off what lavapipe gets wrong.",
    ),
    optional(
        "generic_code",
        Flag,
        "Whether its code for a generic target is right on each chip of the family, and so covers them. Default: only for components' `sources`.",
    ),
    optional(
        "cpu_dispatch",
        List(&Text),
        "Sources whose code it runs only after checking the CPU, so that their flags raise no floor: the ends of their paths, with `*` and `**`.",
    ),
]);

#[derive(Debug)]
pub struct Engine {
    pub kind: EngineKind,
    pub smoke: Smoke,
    /// What a Vulkan package runs in place of the smoke test's `gpu` command.
    pub vulkan_run: Option<Run>,
    pub smoke_program: Option<At<String>>,
    pub bench: Option<fatship_packaging::smoke::Bench>,
    /// The variable that gets the number of the Vulkan device.
    pub vulkan_device: Option<String>,
    pub vulkan_software_env: BTreeMap<String, String>,
    /// Whether its code for a generic target covers that target's chips, if the matrix says.
    pub generic_code: Option<bool>,
    /// Patterns for the sources whose code it runs only after it has checked the CPU.
    pub cpu_dispatch: Vec<String>,
}

#[derive(Debug)]
pub enum EngineKind {
    Cargo(Box<CargoEngine>),
    Cmake(Box<CmakeEngine>),
    Prebuilt(PrebuiltEngine),
}

impl EngineKind {
    pub fn traits(&self) -> &'static EngineTraits {
        match self {
            Self::Cargo(engine) => engine.traits(),
            Self::Cmake(_) => &cmake::TRAITS,
            Self::Prebuilt(_) => &prebuilt::TRAITS,
        }
    }
}

impl Reader<'_> {
    pub fn engine(&mut self) -> Option<Engine> {
        let (key, node) = self.root.entry("engine")?;
        let kind = self.engine_kind(key, node)?;
        let smoke = match (node.get("smoke"), &kind) {
            (Some(smoke), _) => self.smoke(smoke),
            (None, EngineKind::Cargo(_)) => Smoke::Selftest,
            (None, _) => Smoke::None,
        };
        let smoke_program = node.get("smoke").and_then(|smoke| smoke.get("program"));
        let vulkan_run = node.get("smoke").and_then(|smoke| smoke.get("vulkan"));
        let mut vulkan_software_env = BTreeMap::new();
        for (name, value) in node.map("vulkan_software_env") {
            vulkan_software_env.insert(self.environment_variable(name), value.text().to_owned());
        }
        let cpu_dispatch = node.list("cpu_dispatch").iter().map(|path| placed_path(path).value);
        Some(Engine {
            kind,
            smoke,
            vulkan_run: vulkan_run.map(|run| self.vulkan_run(run)),
            smoke_program: smoke_program.map(|path| self.package_path(path)),
            bench: node.get("bench").map(|bench| self.bench(bench)),
            vulkan_device: node.get("vulkan_device").map(|name| self.environment_variable(name)),
            vulkan_software_env,
            generic_code: parsed(node, "generic_code"),
            cpu_dispatch: cpu_dispatch.collect(),
        })
    }

    fn environment_variable(&mut self, node: &Node) -> String {
        self.check_variable_name(node, "");
        node.text().to_owned()
    }

    fn engine_kind(&mut self, key: &Node, engine: &Node) -> Option<EngineKind> {
        let mut given =
            ["cargo", "cmake", "prebuilt"].into_iter().filter_map(|name| engine.entry(name));
        let (Some((name, node)), None) = (given.next(), given.next()) else {
            let message = "`engine` needs one of `cargo`, `cmake` and `prebuilt`";
            self.refuse(key, message, "give one, or remove `engine` to ship fatbins alone");
            return None;
        };
        Some(match name.text() {
            "cargo" => EngineKind::Cargo(Box::new(self.cargo_engine(node)?)),
            "cmake" => EngineKind::Cmake(Box::new(self.cmake_engine(name, node)?)),
            _ => EngineKind::Prebuilt(self.prebuilt_engine(node)?),
        })
    }
}
