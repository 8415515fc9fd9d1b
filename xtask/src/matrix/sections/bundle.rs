//! The `bundle` key: what ships beside the engine and its kernels.

use fatship_gpu::{Backend, Platform};
use fatship_packaging::{HipRuntime, OptionalLibrary};

use crate::matrix::syntax::Shape::{self, Either, Flag, List, Map, Record, Text, Word};
use crate::matrix::syntax::placeholders;
use crate::matrix::syntax::{
    At, BACKEND, Node, PLATFORM, Reader, optional, parsed, parsed_list, placed, required,
};

pub const BUNDLE: Shape = Record(&[
    optional("platforms", List(&PLATFORM), "The rule is only for these."),
    optional("backends", List(&BACKEND), "The rule is only for these."),
    optional(
        "search",
        List(&Text),
        "Folders or SDK roots to take libraries and data from, before the toolchain's.",
    ),
    optional(
        "libraries",
        List(&Text),
        "Libraries that are loaded at run time: `rocblas`, or a file's name.",
    ),
    optional(
        "data",
        List(&Either(&Text, &DATA)),
        "Files and folders to add: a pattern, or these keys.",
    ),
    optional("licenses", List(&Text), "The product's own licence files."),
    optional("system", List(&Text), "Libraries that users' PCs have, which are not bundled."),
    optional(
        "optional",
        Map(&Text, &Map(&Text, &Text)),
        "By library, the archs for which it needs no code or data, each with the reason.",
    ),
    optional(
        "hip_runtime",
        Word("HIP runtime choice", HipRuntime::NAMES),
        "Where the HIP runtime comes from. Required if anything imports it.",
    ),
    optional(
        "hook",
        List(&Text),
        "A program and its arguments, run on the staged files before they are hashed.",
    ),
]);

const DATA: Shape = Record(&[
    required("from", Text, "A pattern, tried beside the matrix and then in each SDK root."),
    optional("to", Text, "The folder of the package that the matches go into. Default: its root."),
    optional(
        "trim",
        Flag,
        "Whether to leave out files whose path names another AMD arch. Default: true.",
    ),
]);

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

/// Files to add to a package: one item of a rule's `data`.
#[derive(Debug)]
pub struct Data {
    pub from: At<String>,
    pub to: String,
    /// Whether files whose path names another AMD arch are left out.
    pub trim: bool,
}

impl BundleRule {
    pub fn applies(&self, platform: Platform, backend: Backend) -> bool {
        (self.platforms.is_empty() || self.platforms.contains(&platform))
            && (self.backends.is_empty() || self.backends.contains(&backend))
    }
}

impl Reader<'_> {
    /// The rules of the matrix or of a variant.
    pub fn bundle(&mut self, owner: &Node) -> Vec<BundleRule> {
        owner.list("bundle").iter().map(|rule| self.bundle_rule(rule)).collect()
    }

    fn bundle_rule(&mut self, node: &Node) -> BundleRule {
        let mut optional = Vec::new();
        for (library, reasons) in node.map("optional") {
            for (arch, reason) in self.reasons(reasons) {
                optional.push(OptionalLibrary { library: library.text().to_owned(), arch, reason });
            }
        }
        BundleRule {
            platforms: parsed_list(node, "platforms"),
            backends: parsed_list(node, "backends"),
            search: node.list("search").iter().map(|path| self.package_path(path)).collect(),
            libraries: node.list("libraries").iter().map(placed).collect(),
            data: node.list("data").iter().filter_map(|entry| self.data(entry)).collect(),
            licenses: node.list("licenses").iter().map(|path| self.package_path(path)).collect(),
            system: parsed_list(node, "system"),
            optional,
            hip_runtime: parsed(node, "hip_runtime"),
            hook: node.list("hook").iter().map(|word| self.hook_word(word)).collect(),
        }
    }

    fn data(&mut self, entry: &Node) -> Option<Data> {
        let from = if entry.text().is_empty() { entry.get("from")? } else { entry };
        let to = entry.get("to").map(|to| self.package_path(to).value).unwrap_or_default();
        let parts: Vec<&str> = to.split('/').filter(|part| !["", "."].contains(part)).collect();
        Some(Data {
            from: self.package_path(from),
            to: parts.join("/"),
            trim: parsed(entry, "trim").unwrap_or(true),
        })
    }

    /// A hook's program or one of its arguments. One that has a space in it may be a script.
    fn hook_word(&mut self, node: &Node) -> At<String> {
        let is_script = node.text().contains(char::is_whitespace);
        let check = if is_script { placeholders::check_script } else { placeholders::check };
        if let Some(problem) = check(node.text(), placeholders::OF_HOOK) {
            self.problems.push(problem.at(node.span.clone()));
        }
        placed(node)
    }
}
