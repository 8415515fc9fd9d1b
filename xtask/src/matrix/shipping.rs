//! The keys that say what ships beside the kernels: `engine`, `bundle` and `floors`.

use std::path::PathBuf;

use fatship_gpu::{Backend, Platform};
use fatship_packaging::{Floors, HipRuntime, OptionalLibrary, Run, Smoke};

use super::At;
use super::read::{Reader, parsed, parsed_list, placed, placed_path};
use super::yaml::Node;

#[derive(Debug)]
pub struct Engine {
    pub source: EngineSource,
    pub smoke: Smoke,
    pub smoke_program: Option<At<String>>,
    pub bench: Option<fatship_packaging::smoke::Bench>,
    /// Whether its code for a generic target covers that target's chips, if the matrix says.
    pub generic_code: Option<bool>,
    /// Patterns for the sources whose code it runs only after it has checked the CPU.
    pub cpu_dispatch: Vec<String>,
}

#[derive(Debug)]
pub enum EngineSource {
    Cargo(CargoEngine),
    Cmake(Box<super::cmake::Engine>),
    Prebuilt(Prebuilt),
}

#[derive(Debug)]
pub struct CargoEngine {
    pub package: At<String>,
    pub bin: Option<String>,
    pub path: PathBuf,
    pub features: Vec<String>,
}

/// Its paths may hold placeholders.
#[derive(Debug)]
pub struct Prebuilt {
    pub path: At<String>,
    pub program: Option<At<String>>,
    pub compile_commands: Option<At<String>>,
}

/// One item of a `bundle` list. Its paths may hold placeholders.
#[derive(Debug)]
pub struct BundleRule {
    platforms: Vec<Platform>,
    backends: Vec<Backend>,
    pub search: Vec<At<String>>,
    pub libraries: Vec<At<String>>,
    pub data: Vec<Data>,
    pub licenses: Vec<At<String>>,
    pub system: Vec<String>,
    pub optional: Vec<OptionalLibrary>,
    pub hip_runtime: Option<HipRuntime>,
    pub hook: Vec<At<String>>,
}

#[derive(Debug)]
pub struct Data {
    pub from: At<String>,
    pub to: String,
    pub trim: bool,
}

impl BundleRule {
    pub fn applies(&self, platform: Platform, backend: Backend) -> bool {
        (self.platforms.is_empty() || self.platforms.contains(&platform))
            && (self.backends.is_empty() || self.backends.contains(&backend))
    }
}

pub fn floors(node: &Node) -> Floors {
    let floors = |node| Floors {
        glibc: parsed(node, "glibc"),
        glibcxx: parsed(node, "glibcxx"),
        cpu: parsed(node, "cpu"),
    };
    node.get("floors").map(floors).unwrap_or_default()
}

impl Reader<'_> {
    pub(super) fn engine(&mut self, key: &Node, node: &Node) -> Option<Engine> {
        let cmake = node.pairs().iter().find(|(key, _)| key.text() == "cmake");
        let (source, default) = match (node.get("cargo"), cmake, node.get("prebuilt")) {
            (None, Some((key, cmake)), None) => {
                (EngineSource::Cmake(self.cmake_engine(key, cmake)?.into()), Smoke::None)
            }
            (Some(cargo), None, None) => {
                let path = self.dir.join(
                    cargo.get("path").map(|path| placed_path(path).value).unwrap_or_default(),
                );
                let (bin, features) = (parsed(cargo, "bin"), parsed_list(cargo, "features"));
                (
                    EngineSource::Cargo(CargoEngine {
                        package: placed(cargo.get("package")?),
                        bin,
                        path,
                        features,
                    }),
                    Smoke::Selftest,
                )
            }
            (None, None, Some(prebuilt)) => {
                let path = |key| prebuilt.get(key).map(placed_path);
                let folder =
                    if prebuilt.text().is_empty() { path("path")? } else { placed_path(prebuilt) };
                (
                    EngineSource::Prebuilt(Prebuilt {
                        path: folder,
                        program: path("program"),
                        compile_commands: path("compile_commands"),
                    }),
                    Smoke::None,
                )
            }
            _ => {
                self.refuse(
                    key,
                    "`engine` needs one of `cargo`, `cmake` and `prebuilt`",
                    "give one, or remove `engine` to ship fatbins alone",
                );
                return None;
            }
        };
        let proof = node.get("smoke").and_then(|smoke| smoke.get("gpu")?.get("expect"));
        if let Some(expect) =
            proof.filter(|expect| expect.items().iter().all(|text| !text.text().contains("{arch}")))
        {
            self.refuse(
                expect,
                "this would pass without naming the card",
                "expect a line of the engine's that has `{arch}` in it",
            );
        }
        let smoke = node.get("smoke").map_or(default, |smoke| match smoke.text() {
            "selftest" => Smoke::Selftest,
            "none" => Smoke::None,
            _ => Smoke::Command {
                start: self.run(smoke),
                gpu: smoke.get("gpu").map(|gpu| self.run(gpu)),
            },
        });
        let smoke_program = node.get("smoke").and_then(|smoke| smoke.get("program"));
        Some(Engine {
            generic_code: parsed(node, "generic_code"),
            cpu_dispatch: node.list("cpu_dispatch").iter().map(|p| placed_path(p).value).collect(),
            smoke_program: smoke_program.map(placed_path),
            source,
            smoke,
            bench: node.get("bench").map(|bench| self.bench(bench)),
        })
    }

    fn run(&mut self, node: &Node) -> Run {
        if let Some(expect) = node
            .get("expect")
            .filter(|expect| expect.items().iter().all(|text| text.text().trim().is_empty()))
        {
            self.refuse(
                expect,
                "`expect` is empty, and a status of 0 shows too little",
                "give text that only a working engine prints",
            );
        }
        Run { args: parsed_list(node, "args"), expect: parsed_list(node, "expect") }
    }

    pub(super) fn bundle(&mut self, node: &Node) -> Vec<BundleRule> {
        node.list("bundle").iter().map(|rule| self.rule(rule)).collect()
    }

    fn rule(&mut self, node: &Node) -> BundleRule {
        let mut optional = Vec::new();
        for (library, reasons) in node.map("optional") {
            let named = |(arch, reason)| OptionalLibrary {
                library: library.text().to_owned(),
                arch,
                reason,
            };
            optional.extend(self.reasons(reasons).into_iter().map(named));
        }
        let data = |entry: &Node| {
            let from = if entry.text().is_empty() { entry.get("from")? } else { entry };
            let to = entry.get("to").map(|to| placed_path(to).value).unwrap_or_default();
            let to = to
                .split('/')
                .filter(|part| !["", "."].contains(part))
                .collect::<Vec<_>>()
                .join("/");
            Some(Data { from: placed_path(from), to, trim: parsed(entry, "trim").unwrap_or(true) })
        };
        BundleRule {
            platforms: parsed_list(node, "platforms"),
            backends: parsed_list(node, "backends"),
            search: node.list("search").iter().map(placed_path).collect(),
            libraries: node.list("libraries").iter().map(placed).collect(),
            data: node.list("data").iter().filter_map(data).collect(),
            licenses: node.list("licenses").iter().map(placed_path).collect(),
            system: parsed_list(node, "system"),
            optional,
            hip_runtime: parsed(node, "hip_runtime"),
            hook: node.list("hook").iter().map(placed).collect(),
        }
    }
}
