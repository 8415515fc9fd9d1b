//! What a CMake project says of itself, read without running it, since its compilers may be missing.
//!
//! Every branch is read. Each fact keeps the conditions that it stands under.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Backend, Version};

use super::guards::{Block, Guard, Guards};
use super::script::{Command, commands};
use crate::files;
use crate::matrix::cmake::{CUDA_ARCHS, HIP_ARCHS};
use crate::problem::Problem;

pub const LISTS: &str = "CMakeLists.txt";
const MAX_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 2000;
const MAX_DEPTH: usize = 32;
/// A longer value is no name, path or arch list, and variables that double themselves grow fast.
const MAX_VALUE: usize = 4096;
const INSTALL_KINDS: [&str; 7] =
    ["RUNTIME", "LIBRARY", "ARCHIVE", "PUBLIC_HEADER", "PRIVATE_HEADER", "FILE_SET", "INCLUDES"];

/// A sign that the project compiles for a backend.
pub struct Use {
    pub backend: Backend,
    /// CMake's language for it, or else a package that was looked for.
    pub is_language: bool,
    pub guards: Guards,
}

pub struct ArchList {
    pub backend: Backend,
    pub text: String,
    /// `file:line`.
    pub place: String,
    /// The project's own cache variable that it comes from.
    pub variable: Option<String>,
    /// Whether it wins over what the command line says.
    pub is_forced: bool,
}

pub struct Target {
    pub name: String,
    pub is_program: bool,
    /// Its folder in the build tree, and its name there without prefix or extension.
    pub folder: String,
    pub file: String,
    pub guards: Guards,
}

/// A target that an `install` rule names.
pub struct Installed {
    pub name: String,
    /// The folder that it goes to if it is a program.
    pub folder: String,
    pub guards: Guards,
}

#[derive(Default)]
pub struct Project {
    pub name: Option<String>,
    pub version: Option<String>,
    pub oldest_cmake: Option<Version>,
    /// With whether each is on by default, where that is plain.
    pub options: BTreeMap<String, Option<bool>>,
    pub uses: Vec<Use>,
    pub arch_lists: Vec<ArchList>,
    /// Packages that are looked for and imported targets that are linked, in lower case.
    pub imports: BTreeSet<String>,
    pub targets: Vec<Target>,
    /// Libraries that are not said to be shared.
    pub static_libraries: BTreeSet<String>,
    pub installed: Vec<Installed>,
    pub has_licence: Option<String>,
    pub root: PathBuf,
}

struct Reader<'a> {
    root: &'a Path,
    project: Project,
    variables: BTreeMap<String, String>,
    cached: BTreeSet<String>,
    seen: BTreeSet<PathBuf>,
    conditions: Vec<Block>,
}

pub fn read(root: &Path) -> Result<Project> {
    let mut reader = Reader {
        root,
        project: Project::default(),
        variables: BTreeMap::new(),
        cached: BTreeSet::new(),
        seen: BTreeSet::new(),
        conditions: Vec::new(),
    };
    reader.file(&root.join(LISTS), root, 0)?;
    reader.presets()?;
    let names = files::children(root).into_iter().filter(|path| path.is_file());
    let is_licence = |name: &String| {
        ["license", "licence", "copying"].iter().any(|start| name.to_lowercase().starts_with(start))
    };
    let has_licence = names.map(|path| files::name_of(&path)).find(is_licence);
    Ok(Project { has_licence, root: root.to_owned(), ..reader.project })
}

/// The backend whose arch list a variable or a target's property holds.
fn listing(name: &str) -> Option<Backend> {
    let among = |names: &[&str]| {
        names.iter().any(|own| *own == name || own.strip_prefix("CMAKE_") == Some(name))
    };
    (among(&HIP_ARCHS).then_some(Backend::Hip)).or(among(&CUDA_ARCHS).then_some(Backend::Cuda))
}

/// The arguments after a keyword.
fn after<'a>(args: &'a [String], keyword: &str) -> &'a [String] {
    args.iter().position(|arg| arg == keyword).map_or(&[], |at| &args[at + 1..])
}

fn boolean(text: Option<&String>) -> Option<bool> {
    match text.map(|text| text.to_uppercase()).as_deref() {
        Some("ON" | "TRUE" | "YES" | "1") => Some(true),
        None | Some("OFF" | "FALSE" | "NO" | "0") => Some(false),
        _ => None,
    }
}

/// Where `install(TARGETS …)` puts programs.
fn destination(args: &[String]) -> &str {
    let is_kind = |arg: &String| INSTALL_KINDS.contains(&arg.as_str());
    let general = args.split(is_kind).next();
    let own = after(args, "RUNTIME").split(is_kind).next();
    let folder =
        [own, general].into_iter().flatten().find_map(|part| after(part, "DESTINATION").first());
    folder.filter(|folder| !folder.is_empty()).map_or("bin", String::as_str)
}

impl Reader<'_> {
    /// Reads a script as part of the folder `dir`.
    fn file(&mut self, path: &Path, dir: &Path, depth: usize) -> Result<()> {
        let Some(path) = dunce::canonicalize(path).ok().filter(|path| path.is_file()) else {
            return Ok(());
        };
        if !self.seen.insert(path.clone()) {
            return Ok(());
        }
        if self.seen.len() > MAX_FILES || depth > MAX_DEPTH {
            let problem = Problem::new(format!(
                "at {}, the project has more than {MAX_FILES} CMake files, or {MAX_DEPTH} levels of them",
                path.display()
            ));
            return Err(problem
                .help("write matrix.yaml by hand, with `engine: { cmake: {} }`")
                .into());
        }
        let (name, open) = (self.relative(&path), self.conditions.len());
        for command in commands(&files::read_text(&path, MAX_BYTES)?) {
            let args: Vec<String> = command.args.iter().map(|arg| self.expand(arg, dir)).collect();
            let is_open = self.conditions.len() > open;
            match command.name.as_str() {
                "if" => self.conditions.push(Block::when(&command.args)),
                "function" | "macro" | "foreach" => {
                    self.conditions.push(Block::under(Guard::Unknown))
                }
                "elseif" | "else" => {
                    if let Some(block) = self.conditions[open..].last_mut() {
                        block.otherwise((command.name == "elseif").then_some(&command.args));
                    }
                }
                "endif" | "endfunction" | "endmacro" | "endforeach" if is_open => {
                    self.conditions.pop();
                }
                "include" | "add_subdirectory" => self.descend(&command, &args, dir, depth + 1)?,
                _ => self.note(&command, &args, dir, &format!("{name}:{}", command.line)),
            }
        }
        self.conditions.truncate(open);
        Ok(())
    }

    fn descend(
        &mut self,
        command: &Command,
        args: &[String],
        dir: &Path,
        depth: usize,
    ) -> Result<()> {
        let Some(name) = args.first() else { return Ok(()) };
        if command.name == "include" {
            let module = dir.join("cmake").join(format!("{name}.cmake"));
            return [dir.join(name), module]
                .iter()
                .try_for_each(|path| self.file(path, dir, depth));
        }
        // A function's argument may name any folder, as in ggml.
        let is_open = !self.is_plain() && command.args[0].contains('$');
        let folders = if is_open { files::children(dir) } else { vec![dir.join(name)] };
        for folder in folders {
            // A folder's variables end with it.
            let outer = self.variables.clone();
            let is_left_out = args.iter().any(|arg| arg == "EXCLUDE_FROM_ALL");
            let known = (self.project.targets.len(), self.project.installed.len());
            self.file(&folder.join(LISTS), &folder, depth)?;
            if is_left_out {
                self.project.targets.truncate(known.0);
                self.project.installed.truncate(known.1);
            }
            self.variables.retain(|name, _| self.cached.contains(name));
            self.variables.extend(outer);
        }
        Ok(())
    }

    fn note(&mut self, command: &Command, args: &[String], dir: &Path, place: &str) {
        let Some((first, rest)) = args.split_first() else { return };
        match command.name.as_str() {
            "cmake_minimum_required" if self.project.oldest_cmake.is_none() => {
                self.project.oldest_cmake = rest.first().and_then(|text| Version::leading(text));
            }
            "project" => {
                if self.project.name.is_none() {
                    self.project.name = Some(first.clone());
                    self.project.version = after(args, "VERSION").first().cloned();
                }
                self.variables.insert("PROJECT_NAME".into(), first.clone());
                self.languages(rest);
            }
            "enable_language" => self.languages(args),
            "find_package" => {
                let name = first.to_lowercase();
                if name == "hip" {
                    let (backend, guards) = (Backend::Hip, self.guards());
                    self.project.uses.push(Use { backend, is_language: false, guards });
                }
                self.project.imports.insert(name);
            }
            "target_link_libraries" => {
                let imported = rest.iter().filter(|name| name.contains("::"));
                self.project.imports.extend(imported.map(|name| name.to_lowercase()));
            }
            "option" => {
                self.project.options.entry(first.clone()).or_insert(boolean(command.args.get(2)));
            }
            "set" => self.set(first, rest, &command.args[1..], place),
            "list" if first == "APPEND" && rest.len() > 1 => {
                self.arch_list(&rest[0], &rest[1..], &command.args[2..], place, false);
            }
            "set_target_properties" | "set_property" => self.properties(command, args, place),
            "add_executable" | "add_library" => self.target(&command.name, first, rest, dir),
            "install" if first == "TARGETS" => {
                let is_keyword =
                    |arg: &&String| arg.chars().all(|c| c.is_ascii_uppercase() || c == '_');
                let (folder, guards) = (destination(args), self.guards());
                self.project.installed.extend(rest.iter().take_while(|arg| !is_keyword(arg)).map(
                    |name| Installed {
                        name: name.clone(),
                        folder: folder.to_owned(),
                        guards: guards.clone(),
                    },
                ));
            }
            _ => {}
        }
    }

    fn languages(&mut self, args: &[String]) {
        for (word, backend) in [("HIP", Backend::Hip), ("CUDA", Backend::Cuda)] {
            if args.iter().any(|arg| arg.split(';').any(|language| language == word)) {
                self.project.uses.push(Use { backend, is_language: true, guards: self.guards() });
            }
        }
    }

    fn set(&mut self, name: &str, args: &[String], written: &[String], place: &str) {
        let values =
            args.split(|arg| arg == "CACHE" || arg == "PARENT_SCOPE").next().unwrap_or_default();
        let is_cached =
            args.iter().any(|arg| arg == "CACHE") && !args.iter().any(|arg| arg == "FORCE");
        if is_cached {
            self.cached.insert(name.to_owned());
            if after(args, "CACHE").first().is_some_and(|kind| kind == "BOOL") {
                self.project.options.entry(name.to_owned()).or_insert(boolean(written.first()));
            }
        }
        self.arch_list(name, values, written, place, !is_cached);
        self.variables.insert(name.to_owned(), values.join(";"));
    }

    /// `written` are the values before their variables were expanded.
    fn arch_list(
        &mut self,
        name: &str,
        values: &[String],
        written: &[String],
        place: &str,
        replaces: bool,
    ) {
        let Some(backend) = listing(name) else { return };
        let source = written.first().and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
        let variable = source.filter(|name| self.cached.contains(*name) && listing(name).is_none());
        let is_given = source.is_some_and(|name| listing(name).is_some());
        let is_plain = self.is_plain();
        self.project.arch_lists.push(ArchList {
            backend,
            text: values.join(";"),
            place: place.to_owned(),
            is_forced: replaces && is_plain && !is_given && variable.is_none(),
            variable: variable.map(str::to_owned),
        });
    }

    fn properties(&mut self, command: &Command, args: &[String], place: &str) {
        let is_one = command.name == "set_property";
        let start = args.len() - after(args, if is_one { "PROPERTY" } else { "PROPERTIES" }).len();
        let width = if is_one { args.len() } else { 2 };
        for (pair, written) in args[start..].chunks(width).zip(command.args[start..].chunks(width))
        {
            let [key, values @ ..] = pair else { continue };
            self.arch_list(key, values, &written[1..], place, true);
            let named = self.project.targets.iter_mut().filter(|t| args[..start].contains(&t.name));
            for (target, value) in named.zip(values.iter().take(1).cycle()) {
                match key.as_str() {
                    "OUTPUT_NAME" => target.file.clone_from(value),
                    _ if key == output_property(target.is_program) => {
                        target.folder.clone_from(value)
                    }
                    _ => {}
                }
            }
        }
    }

    fn target(&mut self, command: &str, name: &str, rest: &[String], dir: &Path) {
        let (kind, is_program) =
            (rest.first().map_or("", String::as_str), command == "add_executable");
        let ships = is_program || ["SHARED", "MODULE"].contains(&kind);
        if !ships {
            self.project.static_libraries.insert(name.to_owned());
        }
        if !ships
            || rest
                .iter()
                .any(|arg| arg == "IMPORTED" || arg == "ALIAS" || arg == "EXCLUDE_FROM_ALL")
        {
            return;
        }
        let chosen = self.variables.get(&format!("CMAKE_{}", output_property(is_program)));
        let folder = chosen.cloned().unwrap_or_else(|| self.relative(dir));
        let (name, guards) = (name.to_owned(), self.guards());
        self.project.targets.push(Target { file: name.clone(), name, is_program, folder, guards });
    }

    /// Ollama, for one, has its arch lists nowhere else.
    fn presets(&mut self) -> Result<()> {
        const NAME: &str = "CMakePresets.json";
        if !self.root.join(NAME).is_file() {
            return Ok(());
        }
        let text = files::read_text(&self.root.join(NAME), MAX_BYTES)?;
        let presets: serde_json::Value = serde_json::from_str(&text).map_err(|error| {
            Problem::new(format!("{NAME} is not JSON: {error}"))
                .help("mend it; CMake cannot read it either")
        })?;
        let presets = presets["configurePresets"].as_array().into_iter().flatten();
        for (name, value) in
            presets.filter_map(|preset| preset["cacheVariables"].as_object()).flatten()
        {
            let text = value.as_str().or(value["value"].as_str()).unwrap_or_default();
            self.arch_list(name, &[text.to_owned()], &[], NAME, false);
        }
        Ok(())
    }

    fn guards(&self) -> Guards {
        self.conditions.iter().flat_map(Block::guards).collect()
    }

    /// Whether turning options on is enough to get here.
    fn is_plain(&self) -> bool {
        self.guards().iter().all(|guard| guard.switch().is_some())
    }

    fn relative(&self, path: &Path) -> String {
        path.strip_prefix(self.root).unwrap_or(path).to_string_lossy().replace('\\', "/")
    }

    /// A variable that is not known is empty, as in CMake. Folders of the build tree are from its top.
    fn expand(&self, text: &str, dir: &Path) -> String {
        let mut parts = text.split("${");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for (name, rest) in parts.map(|part| part.split_once('}').unwrap_or(("", part))) {
            expanded += &match name {
                "CMAKE_CURRENT_SOURCE_DIR" | "CMAKE_CURRENT_LIST_DIR" => dir.display().to_string(),
                "CMAKE_SOURCE_DIR" | "PROJECT_SOURCE_DIR" => self.root.display().to_string(),
                "CMAKE_CURRENT_BINARY_DIR" => self.relative(dir),
                _ => self.variables.get(name).cloned().unwrap_or_default(),
            };
            expanded += rest;
            if expanded.len() > MAX_VALUE {
                return String::new();
            }
        }
        expanded
    }
}

fn output_property(is_program: bool) -> &'static str {
    if is_program { "RUNTIME_OUTPUT_DIRECTORY" } else { "LIBRARY_OUTPUT_DIRECTORY" }
}
