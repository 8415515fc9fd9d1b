//! The modules of `xtask/src` import each other without a circle, at every level of folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

/// A module's path from the crate's root, such as `["plan", "hosts"]`.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// Collects every path that a file names. Tests within it may import anything.
#[derive(Default)]
struct Paths {
    found: Vec<Vec<String>>,
}

impl Paths {
    fn add_use(&mut self, mut path: Vec<String>, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                self.add_use(path, &inner.tree);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_use(path.clone(), item);
                }
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.push(ident.to_string());
                self.found.push(path);
            }
            syn::UseTree::Glob(_) => self.found.push(path),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.found.push(path.segments.iter().map(|part| part.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

/// Each file's module, with the paths that it names.
fn sources() -> BTreeMap<Module, Vec<Vec<String>>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root) {
        let file = entry.unwrap().into_path();
        if file.extension().is_none_or(|extension| extension != "rs") || file.ends_with("tests.rs")
        {
            continue;
        }
        let stem = file.strip_prefix(&root).unwrap().with_extension("");
        let parts = stem.iter().map(|part| part.to_str().unwrap().to_owned());
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
        sources.insert(parts.filter(|part| part != "mod").collect(), paths.found);
    }
    sources
}

/// The file that a path leads to from the module `from`, if it starts with `crate` or `super`.
fn target(from: &Module, path: &[String], modules: &BTreeSet<&Module>) -> Option<Module> {
    let levels_up = path.iter().take_while(|part| *part == "super").count();
    let mut whole = match path[0].as_str() {
        "crate" => path[1..].to_vec(),
        "super" => [&from[..from.len() - levels_up], &path[levels_up..]].concat(),
        _ => return None,
    };
    while !whole.is_empty() && !modules.contains(&whole) {
        whole.pop();
    }
    Some(whole)
}

fn reaches(graph: &Graph, from: &Module, to: &Module) -> bool {
    let mut seen = BTreeSet::new();
    let mut waiting = vec![from];
    while let Some(module) = waiting.pop() {
        if seen.insert(module) {
            waiting.extend(graph.get(module).into_iter().flatten());
        }
    }
    seen.contains(to)
}

#[test]
fn no_modules_import_each_other() {
    let sources = sources();
    let modules: BTreeSet<&Module> = sources.keys().collect();
    let mut graph = Graph::new();
    let mut faults = BTreeSet::new();
    for (from, paths) in &sources {
        for to in paths.iter().filter_map(|path| target(from, path, &modules)) {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            if shared == from.len() {
                continue;
            }
            if shared == to.len() {
                faults.insert(format!("{} imports from its own parent", from.join("::")));
                continue;
            }
            // The import counts between the two modules that lie side by side in one folder.
            graph.entry(from[..=shared].to_vec()).or_default().insert(to[..=shared].to_vec());
        }
    }
    for (from, imported) in &graph {
        for to in imported.iter().filter(|to| reaches(&graph, to, from)) {
            faults.insert(format!(
                "{} imports {}, which leads back",
                from.join("::"),
                to.join("::")
            ));
        }
    }
    assert!(graph.len() > 50, "only {} modules import others", graph.len());
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_command_line_knows_clap() {
    for (module, paths) in sources() {
        let names_clap = paths.iter().any(|path| path[0] == "clap");
        assert!(module[0] == "cli" || !names_clap, "{}", module.join("::"));
    }
}
