//! The commands that lead to another script: `add_subdirectory` and `include`.

use std::path::Path;

use anyhow::Result;

use super::body::{Body, Flow};
use super::facts::Caveat;
use super::script::Command;
use super::sources::slashed;
use super::state::{Folder, Run};
use super::values::{BUILD_TREE, UNKNOWN, absolute, has, is_known, items};

pub const CMAKE_LISTS: &str = "CMakeLists.txt";

impl Run<'_> {
    pub(super) fn follow_folder(&mut self, folder: Folder) -> Result<Flow> {
        self.variables.set("CMAKE_CURRENT_SOURCE_DIR", &folder.source);
        self.variables.set("CMAKE_CURRENT_BINARY_DIR", &folder.binary);
        let lists = Path::new(&folder.source).join(CMAKE_LISTS);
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
        let flow = self.run_until_return(&Body { range: 0..script.len(), script });
        self.open_files.pop();
        self.variables.set("CMAKE_CURRENT_LIST_DIR", &outer.unwrap_or_default());
        flow
    }

    pub(super) fn add_subdirectory(&mut self, command: &Command, args: &[String]) -> Result<Flow> {
        let Some(name) = args.first() else { return Ok(Flow::Next) };
        let source = absolute(&self.folder.source, name);
        if !is_known(&source) || source.starts_with(BUILD_TREE) {
            self.facts.caveats.insert(Caveat::ComputedFolder { place: command.place() });
            return Ok(Flow::Next);
        }
        if !Path::new(&source).join(CMAKE_LISTS).is_file() {
            if self.is_certain {
                let folder = self.sources.relative(source.as_ref());
                self.facts.caveats.insert(Caveat::MissingFolder { place: command.place(), folder });
            }
            return Ok(Flow::Next);
        }
        let binary = self.binary_folder(&source, args.get(1));
        let is_excluded = self.folder.is_excluded || has(args, "EXCLUDE_FROM_ALL");
        self.variables.enter_scope();
        let flow = self.follow_folder(Folder { source, binary, is_excluded });
        self.variables.leave_scope();
        flow
    }

    /// A subfolder's place in the build tree, which `add_subdirectory` may name after the source.
    fn binary_folder(&self, source: &str, second_arg: Option<&String>) -> String {
        let relative = match second_arg.map(String::as_str) {
            None | Some("EXCLUDE_FROM_ALL" | "SYSTEM") => {
                let parent = format!("{}/", self.folder.source);
                source.strip_prefix(&parent).unwrap_or(UNKNOWN)
            }
            Some(named) => named,
        };
        absolute(&self.folder.binary, relative)
    }

    /// Follows a script or module of the project. CMake's own modules are skipped.
    pub(super) fn include(&mut self, args: &[String]) -> Result<Flow> {
        let Some(name) = args.first() else { return Ok(Flow::Next) };
        let module_path = self.read("CMAKE_MODULE_PATH").unwrap_or_default();
        let modules = items(&module_path).map(|folder| format!("{folder}/{name}.cmake"));
        for candidate in modules.chain([name.clone()]) {
            let path = absolute(&self.folder.source, &candidate);
            if Path::new(&path).is_file() {
                return self.follow_file(path.as_ref());
            }
        }
        Ok(Flow::Next)
    }
}
