//! Follows a CMake project's scripts as CMake would, but starts no program and writes no file.
//!
//! CMake itself cannot be asked, since the project's compilers may not be installed yet. What only
//! a real run could tell is unknown here, and each fact says whether it is certain.

mod builtins;
mod condition;
mod expand;
mod facts;
mod flow;
mod gpu;
mod regex;
mod script;
mod sources;
mod system;
mod targets;
mod text;
mod values;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use fatship_gpu::Backend;

pub use facts::{ArchList, Facts, Gap, Knob};
pub use gpu::arch_variable_backend;
pub use sources::{MAX_BYTES, Sources};
pub use system::System;
pub use targets::{Kind, Target};
pub use values::{UNKNOWN, is_known, items, truth};

use flow::{Body, Flow, Function};
use script::Command;
use sources::slashed;
use values::{BUILD_TREE, absolute, has};
use variables::Variables;

pub const LISTS: &str = "CMakeLists.txt";

/// Cache variables, as `-D` gives them.
pub type Defines = BTreeMap<String, String>;

/// What one run is for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setup {
    pub system: System,
    /// The backends whose SDKs the project finds if it looks.
    pub sdks: Vec<Backend>,
    pub defines: Defines,
}

/// The folder whose CMakeLists.txt is being followed.
#[derive(Clone)]
struct Folder {
    source: String,
    binary: String,
    /// Whether it is under `EXCLUDE_FROM_ALL`.
    is_excluded: bool,
}

struct Run<'a> {
    sources: &'a mut Sources,
    setup: &'a Setup,
    facts: Facts,
    targets: Vec<Target>,
    variables: Variables,
    functions: BTreeMap<String, Rc<Function>>,
    /// `NAME_` of each package that was looked for, whose own script would set such variables.
    package_prefixes: BTreeSet<String>,
    /// The variables that say whether a library or a package was found.
    searches: BTreeSet<String>,
    /// The place and text of the last error in a branch that only may have run.
    last_stop: Option<(String, String)>,
    folder: Folder,
    open_files: Vec<PathBuf>,
    open_calls: Vec<String>,
    /// Whether a real run is sure to come here.
    is_certain: bool,
    nesting: usize,
    steps: usize,
}

pub fn run(sources: &mut Sources, setup: &Setup) -> Result<Facts> {
    let source = slashed(&sources.root);
    let top = Folder { source, binary: BUILD_TREE.into(), is_excluded: false };
    let mut run = Run {
        sources,
        setup,
        facts: Facts::default(),
        targets: Vec::new(),
        variables: Variables::new(),
        functions: BTreeMap::new(),
        package_prefixes: BTreeSet::new(),
        searches: BTreeSet::new(),
        last_stop: None,
        folder: top.clone(),
        open_files: Vec::new(),
        open_calls: Vec::new(),
        is_certain: true,
        nesting: 0,
        steps: 0,
    };
    run.describe_system();
    for (name, value) in &setup.defines {
        run.variables.set_cached(name, Some(value));
    }
    run.variables.set("CMAKE_SOURCE_DIR", &top.source);
    run.variables.set("CMAKE_BINARY_DIR", BUILD_TREE);
    run.follow_folder(top)?;
    run.sources.steps += run.steps;
    run.facts.targets = run.targets;
    run.facts.variables = Some(run.variables);
    Ok(run.facts)
}

impl Run<'_> {
    fn follow_folder(&mut self, folder: Folder) -> Result<Flow> {
        self.variables.set("CMAKE_CURRENT_SOURCE_DIR", &folder.source);
        self.variables.set("CMAKE_CURRENT_BINARY_DIR", &folder.binary);
        let lists = Path::new(&folder.source).join(LISTS);
        let outer = std::mem::replace(&mut self.folder, folder);
        let flow = self.follow_file(&lists);
        self.folder = outer;
        flow
    }

    fn follow_file(&mut self, path: &Path) -> Result<Flow> {
        let path = dunce::canonicalize(path)?;
        // A file that includes itself has a guard in a real project, or is a mistake.
        if self.open_files.contains(&path) {
            return Ok(Flow::Next);
        }
        let script = self.sources.script(&path, self.open_files.len())?;
        let outer = self.variables.get("CMAKE_CURRENT_LIST_DIR").map(str::to_owned);
        self.variables.set("CMAKE_CURRENT_LIST_DIR", &slashed(path.parent().unwrap_or(&path)));
        self.open_files.push(path);
        let flow = self.until_return(&Body { range: 0..script.len(), script });
        self.open_files.pop();
        self.variables.set("CMAKE_CURRENT_LIST_DIR", &outer.unwrap_or_default());
        flow
    }

    fn add_subdirectory(&mut self, command: &Command, args: &[String]) -> Result<Flow> {
        let Some(name) = args.first() else { return Ok(Flow::Next) };
        let source = absolute(&self.folder.source, name);
        if !is_known(&source) || source.starts_with(BUILD_TREE) {
            self.facts.gaps.insert(Gap::ComputedFolder { place: command.place() });
            return Ok(Flow::Next);
        }
        if !Path::new(&source).join(LISTS).is_file() {
            if self.is_certain {
                let folder = self.sources.relative(source.as_ref());
                self.facts.gaps.insert(Gap::MissingFolder { place: command.place(), folder });
            }
            return Ok(Flow::Next);
        }
        let named = args.get(1).filter(|arg| !["EXCLUDE_FROM_ALL", "SYSTEM"].contains(&&***arg));
        let below = source.strip_prefix(&format!("{}/", self.folder.source)).unwrap_or(UNKNOWN);
        let binary = absolute(&self.folder.binary, named.map_or(below, String::as_str));
        let is_excluded = self.folder.is_excluded || has(args, "EXCLUDE_FROM_ALL");
        self.variables.enter();
        let flow = self.follow_folder(Folder { source, binary, is_excluded });
        self.variables.leave();
        flow
    }

    /// One of CMake's own modules is passed over, since it is not in the project.
    fn include(&mut self, args: &[String]) -> Result<Flow> {
        let Some(name) = args.first() else { return Ok(Flow::Next) };
        let modules = self.read("CMAKE_MODULE_PATH").unwrap_or_default();
        let in_modules = items(&modules).map(|folder| format!("{folder}/{name}.cmake"));
        let mut paths = in_modules.chain([name.clone()]).map(|p| absolute(&self.folder.source, &p));
        match paths.find(|path| Path::new(path).is_file()) {
            Some(path) => self.follow_file(path.as_ref()),
            None => Ok(Flow::Next),
        }
    }
}
