//! The `cmake` keys: of the engine, of a variant and of a component.

use std::str::FromStr;

use fatship_gpu::{Backend, Platform, Version};
use fatship_packaging::Digest;
use fatship_packaging::build::is_native_flag;

use super::At;
use super::read::{Reader, parsed, placed, placed_path};
use super::yaml::Node;
use crate::problem::Span;

/// The variables by which projects take their arch list. Only the plan sets them.
pub const HIP_ARCHS: [&str; 3] = ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"];
pub const CUDA_ARCHS: [&str; 1] = ["CMAKE_CUDA_ARCHITECTURES"];

const DEFAULT_MEMORY_MIB: u64 = 2048;

#[derive(Debug)]
pub struct Engine {
    pub span: Span,
    pub source: Source,
    pub program: Option<At<String>>,
    /// The oldest CMake that will do.
    pub version: Option<Version>,
    pub memory_mib: u64,
    /// Whether compiles go through `fatship launch`.
    pub launcher: bool,
    pub settings: Settings,
    pub backends: Vec<(Backend, Settings)>,
    pub platforms: Vec<(Platform, Settings)>,
}

/// What the engine, a backend, a platform and a variant can each add.
#[derive(Debug, Default)]
pub struct Settings {
    pub defines: Vec<(At<String>, String)>,
    pub targets: Vec<At<String>>,
    pub files: Vec<Files>,
    /// Further sources, by the variable that gets each one's folder.
    pub inputs: Vec<(String, Source)>,
    /// The folder of the source that is configured, if not its top one.
    pub folder: Option<At<String>>,
}

#[derive(Debug)]
pub struct Files {
    pub from: At<String>,
    /// Without it, a file has the same path in the package as in the build tree.
    pub to: Option<String>,
    /// Whether `from` may match nothing.
    pub optional: bool,
}

#[derive(Debug, Default)]
pub struct Component {
    /// The variable for its arch list, beside fatship's own.
    pub archs: Option<String>,
    pub targets: Vec<At<String>>,
    pub inputs: Vec<(String, Source)>,
}

#[derive(Debug)]
pub struct Source {
    pub archive: Option<Archive>,
    /// A folder in the archive, or else beside the matrix.
    pub path: At<String>,
}

#[derive(Debug)]
pub struct Archive {
    pub origin: Origin,
    pub sha256: Digest,
    pub span: Span,
}

#[derive(Debug)]
pub enum Origin {
    /// An address, or a file beside the matrix.
    Url(String),
    /// `name==version`, in whichever index pip is set up for.
    Pip(String),
}

/// Whether a path stays within the folder that it is relative to.
fn is_inside(path: &str) -> bool {
    !path.starts_with('/') && !path.contains(':') && path.split('/').all(|part| part != "..")
}

impl Reader<'_> {
    pub(super) fn cmake_engine(&mut self, key: &Node, node: &Node) -> Option<Engine> {
        let beside = At { value: String::new(), span: Some(key.span.clone()) };
        let source = match node.get("source") {
            Some(source) => self.cmake_source(source),
            None => Some(Source { archive: None, path: beside }),
        };
        let backends = self.settings_by_name(node, "backends");
        let platforms = self.settings_by_name(node, "platforms");
        let settings = self.settings(node);
        Some(Engine {
            span: key.span.clone(),
            source: source?,
            program: node.get("program").map(placed_path),
            version: parsed(node, "version"),
            memory_mib: parsed(node, "memory").unwrap_or(DEFAULT_MEMORY_MIB),
            launcher: parsed(node, "launcher").unwrap_or(true),
            settings,
            backends,
            platforms,
        })
    }

    /// The map at `key`, from backends or platforms to their settings.
    fn settings_by_name<T: FromStr>(&mut self, engine: &Node, key: &str) -> Vec<(T, Settings)> {
        let entries = engine.map(key).iter();
        entries
            .filter_map(|(name, node)| Some((name.text().parse().ok()?, self.settings(node))))
            .collect()
    }

    pub(super) fn cmake_variant(&mut self, variant: &Node) -> Settings {
        self.cmake_key(variant).map(|node| self.settings(node)).unwrap_or_default()
    }

    pub(super) fn cmake_component(&mut self, component: &Node) -> Component {
        let Some(node) = self.cmake_key(component) else { return Component::default() };
        Component {
            archs: node.get("archs").and_then(|name| self.variable(name)),
            targets: self.targets(node),
            inputs: self.inputs(node),
        }
    }

    /// The `cmake` of a variant or component, which would do nothing for another sort of engine.
    fn cmake_key<'n>(&mut self, owner: &'n Node) -> Option<&'n Node> {
        let (key, node) = owner.pairs().iter().find(|(key, _)| key.text() == "cmake")?;
        if self.root.get("engine").and_then(|engine| engine.get("cmake")).is_none() {
            let help = "add `engine: { cmake: … }`, or remove this key";
            self.refuse(key, "the engine is not built with CMake", help);
        }
        Some(node)
    }

    fn settings(&mut self, node: &Node) -> Settings {
        let mut defines = Vec::new();
        for (name, value) in node.map("defines") {
            if let Some(flag) = value.text().split([' ', ';']).find(|word| is_native_flag(word)) {
                self.refuse(
                    value,
                    format!("`{flag}` would make the package need the builder's CPU"),
                    "name a level such as -march=x86-64-v3, and declare it under `floors`",
                );
            } else if self.variable(name).is_some() {
                defines.push((placed(name), value.text().to_owned()));
            }
        }
        let files = node.list("files").iter().filter_map(|entry| self.files(entry)).collect();
        let folder = node.get("folder");
        if let Some(path) = folder.filter(|path| !is_inside(&placed_path(path).value)) {
            let message = format!("`{}` leads out of the source", path.text());
            self.refuse(path, message, "write a relative path without `..`");
        }
        let folder = folder.map(placed_path);
        Settings { defines, files, folder, targets: self.targets(node), inputs: self.inputs(node) }
    }

    fn variable(&mut self, node: &Node) -> Option<String> {
        let name = node.text();
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
        if name.is_empty() || name.starts_with('-') || !name.chars().all(allowed) {
            let message = format!("`{name}` is not the name of a CMake variable");
            self.refuse(node, message, "write the name alone, without -D, a type or `=`");
            return None;
        }
        if HIP_ARCHS.iter().chain(&CUDA_ARCHS).any(|own| *own == name) {
            let message = format!("`{name}` chooses archs behind the plan's back");
            self.refuse(node, message, "fatship sets it from the variant's `archs`");
            return None;
        }
        Some(name.to_owned())
    }

    fn targets(&mut self, node: &Node) -> Vec<At<String>> {
        let unfit = |name: &&Node| name.text().is_empty() || name.text().starts_with('-');
        for name in node.list("targets").iter().filter(unfit) {
            let message = format!("`{}` is not the name of a target", name.text());
            self.refuse(name, message, "write the name that add_executable or add_library has");
        }
        node.list("targets").iter().map(placed).collect()
    }

    fn files(&mut self, entry: &Node) -> Option<Files> {
        let from = if entry.text().is_empty() { entry.get("from")? } else { entry };
        let outside = |path: &&Node| !is_inside(&placed_path(path).value);
        if let Some(path) = [from].into_iter().chain(entry.get("to")).find(outside) {
            self.refuse(
                path,
                format!("`{}` leads out of its folder", path.text()),
                "write a relative path without `..`; for files that are not built, use `bundle.data`",
            );
            return None;
        }
        Some(Files {
            from: placed_path(from),
            to: entry.get("to").map(|to| placed_path(to).value),
            optional: parsed(entry, "optional").unwrap_or(false),
        })
    }

    fn inputs(&mut self, node: &Node) -> Vec<(String, Source)> {
        let inputs = node.map("inputs").iter();
        inputs.filter_map(|(name, node)| self.variable(name).zip(self.cmake_source(node))).collect()
    }

    fn cmake_source(&mut self, node: &Node) -> Option<Source> {
        if !node.text().is_empty() {
            return Some(Source { archive: None, path: placed_path(node) });
        }
        let (named, origin) = match (node.get("url"), node.get("pip")) {
            (Some(url), None) => (url, Origin::Url(url.text().to_owned())),
            (None, Some(pin)) => (pin, Origin::Pip(self.pin(pin)?)),
            _ => {
                let help = "give one, with its `sha256`; for a folder, write just its path";
                self.refuse(node, "a source to fetch needs one of `url` and `pip`", help);
                return None;
            }
        };
        let hash = node.get("sha256")?;
        let Ok(sha256) = hash.text().trim().to_lowercase().parse() else {
            let help = "write the 64 hex digits that `sha256sum` prints for the archive";
            self.refuse(hash, format!("`{}` is not a SHA-256", hash.text()), help);
            return None;
        };
        let span = named.span.clone();
        let path = match node.get("path") {
            Some(path) if !is_inside(&placed_path(path).value) => {
                let message = format!("`{}` leads out of the archive", path.text());
                self.refuse(path, message, "write a relative path without `..`");
                return None;
            }
            Some(path) => placed_path(path),
            None => At { value: String::new(), span: Some(span.clone()) },
        };
        Some(Source { archive: Some(Archive { origin, sha256, span }), path })
    }

    fn pin(&mut self, node: &Node) -> Option<String> {
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c))
        };
        let pin = node.text();
        if !pin.split_once("==").is_some_and(|(name, version)| is_word(name) && is_word(version)) {
            self.refuse(node, format!("`{pin}` does not pin one version"), "write NAME==VERSION");
            return None;
        }
        Some(pin.to_owned())
    }
}
