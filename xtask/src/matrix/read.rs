//! From a checked YAML tree to a [`Matrix`], with the checks that need more than its shape.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use fatship_gpu::{Arch, Backend, Catalog, Platform, Version};
use fatship_packaging::Product;

use super::keys::MATRIX;
use super::yaml::{Node, Value};
use super::{
    At, Component, Matrix, MinToolchain, Toolchain, ToolchainKind, Variant, archs, shipping,
};
use crate::problem::{Problem, Problems, SourceFile};

const SCHEMA: u32 = 1;
const DEFAULT_MEMORY_MIB: u64 = 1024;
/// Flags that would put other code into a unit than the plan says.
const ARCH_FLAGS: &[&str] = &[
    "--offload-arch",
    "--amdgpu-target",
    "--cuda-gpu-arch",
    "-arch",
    "--gpu-architecture",
    "-gencode",
    "--generate-code",
    "-mcpu",
];

pub fn matrix(
    file: SourceFile,
    dir: PathBuf,
    root: &Node,
) -> Result<(Matrix, Vec<Problem>), Problems> {
    let mut problems = Vec::new();
    let top = Node { span: 0..0, value: Value::Null };
    let Some(root) = MATRIX.check(root, &top, &mut problems) else {
        return Err(Problems::new(&file, problems));
    };
    // Under another schema the other problems may be no problems.
    if let Some(schema) = root.get("schema").filter(|_| parsed(&root, "schema") != Some(SCHEMA)) {
        let problem =
            Problem::new(format!("this fatship reads schema {SCHEMA}, not {}", schema.text()));
        let problem = problem.help("update fatship, or write `schema: 1`").at(schema.span.clone());
        return Err(Problems::new(&file, vec![problem]));
    }
    let mut catalog = Catalog::builtin().clone();
    for (key, entry) in root.map("catalog") {
        problems.extend(archs::declare(&mut catalog, key, entry).err());
    }

    let mut reader =
        Reader { text: &file.text, dir: &dir, root: &root, catalog: &catalog, problems };
    let product = reader.product();
    let repository = root.get("product").and_then(|product| reader.report_repository(product));
    let engine = root.pairs().iter().find(|(key, _)| key.text() == "engine");
    let engine = engine.and_then(|(key, node)| reader.engine(key, node));
    let (bundle, floors) = (reader.bundle(&root), shipping::floors(&root));
    let toolchains = reader.each("toolchains", Reader::toolchain);
    let components = reader.each("components", Reader::component);
    let variants =
        reader.each("variants", |reader, key, node| reader.variant(key, node, &toolchains));
    let ci = reader.ci(&root);
    let evidence = reader.evidence(&root);
    let problems = reader.problems;
    Ok((
        Matrix {
            file,
            dir,
            product,
            repository,
            engine,
            bundle,
            floors,
            catalog,
            toolchains,
            components,
            variants,
            evidence,
            ci,
        },
        problems,
    ))
}

/// The value at `key`, whose form the shape has already checked.
pub fn parsed<T: FromStr>(node: &Node, key: &str) -> Option<T> {
    node.get(key)?.text().parse().ok()
}

pub fn parsed_list<T: FromStr>(node: &Node, key: &str) -> Vec<T> {
    node.list(key).iter().filter_map(|item| item.text().parse().ok()).collect()
}

pub fn placed(node: &Node) -> At<String> {
    At { value: node.text().to_owned(), span: Some(node.span.clone()) }
}

/// A path as written on any system.
pub fn placed_path(node: &Node) -> At<String> {
    At { value: node.text().replace('\\', "/"), ..placed(node) }
}

pub struct Reader<'a> {
    text: &'a str,
    pub dir: &'a Path,
    pub root: &'a Node,
    pub catalog: &'a Catalog,
    problems: Vec<Problem>,
}

impl Reader<'_> {
    pub fn refuse(&mut self, node: &Node, message: impl Into<String>, help: impl Into<String>) {
        self.problems.push(Problem::new(message).help(help).at(node.span.clone()));
    }

    fn each<T>(
        &mut self,
        section: &str,
        mut read: impl FnMut(&mut Self, &Node, &Node) -> Option<T>,
    ) -> Vec<T> {
        self.root.map(section).iter().filter_map(|(key, node)| read(self, key, node)).collect()
    }

    /// The name, if the matrix has such a toolchain or component.
    fn reference(&mut self, what: &str, node: &Node) -> Option<String> {
        let names = || self.root.map(&format!("{what}s")).iter().map(|(key, _)| key.text());
        let known = names().any(|name| name == node.text());
        if !known {
            self.problems.push(Problem::unknown(what, node.text(), names()).at(node.span.clone()));
        }
        known.then(|| node.text().to_owned())
    }

    pub fn archs(&mut self, node: &Node, toolkit: Option<&Version>) -> Vec<At<Arch>> {
        archs::list(self.text, node, self.catalog, toolkit, &mut self.problems)
    }

    /// A map from arch lists to reasons.
    pub fn reasons(&mut self, map: &Node) -> Vec<(Arch, String)> {
        let mut all = Vec::new();
        for (archs, reason) in map.pairs() {
            let reason = reason.text().trim();
            if reason.is_empty() {
                self.refuse(archs, "this has no reason", "say why, for whoever reads the plan");
            }
            all.extend(
                self.archs(archs, None).into_iter().map(|arch| (arch.value, reason.to_owned())),
            );
        }
        all
    }

    pub(super) fn flags(&mut self, node: &Node) -> Vec<String> {
        for flag in node.list("flags") {
            let name = flag.text().split(['=', ' ']).next().unwrap_or_default();
            if fatship_packaging::build::is_native_flag(flag.text()) {
                let message =
                    format!("`{}` would make the package need the builder's CPU", flag.text());
                self.refuse(
                    flag,
                    message,
                    "name a level such as -march=x86-64-v3, and declare it under `floors`",
                );
            } else if ARCH_FLAGS.contains(&name) {
                self.refuse(
                    flag,
                    format!("`{name}` chooses an arch behind the plan's back"),
                    "list archs in a variant's `archs`",
                );
            }
        }
        parsed_list(node, "flags")
    }

    fn product(&mut self) -> Product {
        let field = |key| self.root.get("product").and_then(|product| product.get(key));
        let (name, version) = (field("name"), field("version"));
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
        let unfit =
            |v: &&Node| !(1..=48).contains(&v.text().len()) || !v.text().chars().all(allowed);
        if let Some(version) = version.filter(unfit) {
            let message = format!("`{}` cannot be part of a file name", version.text());
            self.refuse(version, message, "use up to 48 letters, digits, `-`, `_`, `.` and `+`");
        }
        let text = |node: Option<&Node>| node.map(Node::text).unwrap_or_default().to_owned();
        Product { name: text(name), version: text(version) }
    }

    fn component(&mut self, key: &Node, node: &Node) -> Option<Component> {
        for define in node.list("define") {
            let name = define.text().split('=').next().unwrap_or_default();
            let word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !word
                || !name.starts_with(|c: char| !c.is_ascii_digit())
                || define.text().contains([';', '\n'])
            {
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
        for (archs, floors) in node.map("min_toolchain") {
            let archs = self.archs(archs, None);
            let named = floors.pairs().iter().map(|(name, version)| (Some(name), version));
            for (name, version) in named.chain([(None, floors)]) {
                let Ok(value) = version.text().parse::<Version>() else { continue };
                if let Some(name) =
                    name.filter(|name| name.text().parse::<ToolchainKind>().is_err())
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

    fn variant(&mut self, key: &Node, node: &Node, toolchains: &[Toolchain]) -> Option<Variant> {
        let backend: Option<Backend> = parsed(node, "backend");
        let toolchain = match node.get("toolchain") {
            Some(name) => {
                let name = self.reference("toolchain", name);
                toolchains.iter().find(|toolchain| Some(&toolchain.name) == name.as_ref())
            }
            None => toolchains.iter().find(|toolchain| Some(toolchain.kind.backend()) == backend),
        };
        let before = self.problems.len();
        let toolkit =
            toolchain.filter(|t| t.kind == ToolchainKind::Cuda).and_then(|t| t.version.as_ref());
        let mut archs: Vec<At<Arch>> =
            node.list("archs").iter().flat_map(|item| self.archs(item, toolkit)).collect();
        let mut names = |key| -> Vec<String> {
            node.list(key).iter().filter_map(|name| self.reference("component", name)).collect()
        };
        let (components, requires) =
            (node.get("components").map(|_| names("components")), names("requires"));
        let backend = backend?;
        for foreign in archs.extract_if(.., |arch| Some(arch.value.vendor()) != backend.vendor()) {
            let needed = foreign.value.vendor().backend();
            let problem =
                Problem::new(format!("{} is not an arch of the {backend} backend", foreign.value));
            self.problems.push(
                problem
                    .help(format!("move it to a variant with `backend: {needed}`"))
                    .at(foreign.span),
            );
        }
        let archs_whole = self.problems.len() == before;
        if archs_whole && archs.is_empty() && backend.vendor().is_some() {
            let message = format!("variant `{}` has no archs", key.text());
            self.refuse(
                node.get("archs").unwrap_or(key),
                message,
                "list them, as in `archs: [gfx1030, gfx1032]` or `archs: [sm_86]`",
            );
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
        let (advertises, bundle) = (self.advertises(node), self.bundle(node));
        let cmake = self.cmake_variant(node);
        let mut platforms: Vec<Platform> = parsed_list(node, "platforms");
        platforms.sort();
        platforms.dedup();
        (backend.vendor().is_none() || !archs.is_empty()).then(|| Variant {
            name: key.text().to_owned(),
            span: key.span.clone(),
            backend,
            toolchain: toolchain.map(|toolchain| toolchain.name.clone()),
            platforms: if platforms.is_empty() { vec![Platform::LinuxX86_64] } else { platforms },
            archs,
            // With an arch mistyped, a gap in coverage would be the same error again.
            advertises: if archs_whole { advertises } else { Vec::new() },
            components,
            requires,
            bundle,
            floors: shipping::floors(node),
            cmake,
        })
    }

    fn advertises(&mut self, node: &Node) -> Vec<At<String>> {
        let (known, unknown): (Vec<&Node>, Vec<&Node>) = node
            .list("advertises")
            .iter()
            .partition(|name| !self.catalog.cards_named(name.text()).is_empty());
        for name in unknown {
            let help = match self.catalog.similar_cards(name.text()).as_slice() {
                [] => "write a card, such as RX 6600, or a series, such as RX 6000".to_owned(),
                similar => format!("did you mean `{}`?", similar.join("` or `")),
            };
            self.refuse(name, format!("unknown card or series `{}`", name.text()), help);
        }
        known.into_iter().map(placed).collect()
    }
}
