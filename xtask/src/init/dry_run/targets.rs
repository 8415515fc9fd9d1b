//! A project's programs and libraries: their names, their folders, and where they are installed.

use std::collections::BTreeMap;

use fatship_gpu::{Backend, Os};

use super::Run;
use super::script::Command;
use super::values::{BUILD_TREE, UNKNOWN, absolute, after, generated, has, is_known, items, truth};

/// The folder that `cmake --install` fills, which has no real place yet.
pub const INSTALL_PREFIX: &str = "/<install>";

const MAX_TARGETS: usize = 5000;

const INSTALL_KEYWORDS: [&str; 11] = [
    "RUNTIME",
    "LIBRARY",
    "ARCHIVE",
    "OBJECTS",
    "FRAMEWORK",
    "BUNDLE",
    "PUBLIC_HEADER",
    "PRIVATE_HEADER",
    "RESOURCE",
    "FILE_SET",
    "INCLUDES",
];

/// The properties that a new target takes from the variable with `CMAKE_` before their name.
const INHERITED: [&str; 4] = [
    "RUNTIME_OUTPUT_DIRECTORY",
    "RUNTIME_OUTPUT_DIRECTORY_RELEASE",
    "LIBRARY_OUTPUT_DIRECTORY",
    "LIBRARY_OUTPUT_DIRECTORY_RELEASE",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Program,
    Shared,
    /// A plug-in, which is loaded at run time.
    Module,
    /// Nothing of it ships: a static library, an alias or the like.
    Other,
}

pub struct Target {
    pub name: String,
    pub kind: Kind,
    /// `file:line`.
    pub place: String,
    /// Whether a real run is sure to have it.
    pub is_certain: bool,
    /// Whether it is built only if another target needs it.
    pub is_excluded: bool,
    pub links: Vec<String>,
    /// The folder that an `install` rule puts it in.
    destination: Option<String>,
    properties: BTreeMap<String, String>,
    /// Where it goes unless a property names another folder.
    default_folder: String,
    binary_folder: String,
    /// `RUNTIME` or `LIBRARY`: which of the properties and rules apply to it.
    role: &'static str,
}

impl Target {
    /// Its file's name, without the system's prefix and extension. A part of it may be unknown.
    pub fn stem(&self) -> String {
        let own = format!("{}_OUTPUT_NAME", self.role);
        let keys = [&format!("{own}_RELEASE"), &own, "OUTPUT_NAME_RELEASE", "OUTPUT_NAME"];
        let name = keys.into_iter().find_map(|key| self.property(key));
        name.unwrap_or(self.name.clone()) + &self.property("RELEASE_POSTFIX").unwrap_or_default()
    }

    pub fn property(&self, key: &str) -> Option<String> {
        self.properties.get(key).map(|value| generated(value))
    }

    /// Its folder from the top of the build tree, or `None` if it is not known to be in there.
    pub fn folder(&self) -> Option<String> {
        let own = format!("{}_OUTPUT_DIRECTORY", self.role);
        let named = self.property(&format!("{own}_RELEASE")).or_else(|| self.property(&own));
        let folder = named.unwrap_or_else(|| self.default_folder.clone());
        below(BUILD_TREE, &absolute(&self.binary_folder, &folder))
    }

    pub fn has_install_rule(&self) -> bool {
        self.destination.is_some()
    }

    /// The folder of the package that it is installed into, if it is known to be.
    pub fn installed_folder(&self) -> Option<String> {
        below(INSTALL_PREFIX, &absolute(INSTALL_PREFIX, &generated(self.destination.as_ref()?)))
    }
}

fn below(top: &str, path: &str) -> Option<String> {
    let rest = path.strip_prefix(top).filter(|rest| is_known(rest))?;
    if rest.is_empty() { Some(String::new()) } else { rest.strip_prefix('/').map(str::to_owned) }
}

impl Run<'_> {
    /// Does nothing for a command that is not about targets.
    pub(super) fn target_command(&mut self, command: &Command, args: &[String]) {
        let Some((first, rest)) = args.split_first() else { return };
        match command.name.as_str() {
            "add_executable" | "hip_add_executable" => self.add_target(command, first, rest, true),
            "add_library" | "hip_add_library" => self.add_target(command, first, rest, false),
            "cuda_add_executable" | "cuda_add_library" => {
                self.compile_with_find_cuda(command);
                self.add_target(command, first, rest, command.name == "cuda_add_executable");
            }
            "cuda_compile" | "cuda_wrap_srcs" => self.compile_with_find_cuda(command),
            "target_link_libraries" => self.link(first, rest),
            "link_libraries" => self.link("", args),
            "cuda_add_cublas_to_target" => self.link(first, &["cublas".into()]),
            "cuda_add_cufft_to_target" => self.link(first, &["cufft".into()]),
            "set_target_properties" => {
                let names = args.split(|arg| arg == "PROPERTIES").next().unwrap_or_default();
                for pair in after(args, "PROPERTIES").chunks_exact(2) {
                    self.set_property(command, names, &pair[0], &pair[1]);
                }
            }
            "set_property" if first == "TARGET" => {
                let names = rest.split(|arg| arg == "PROPERTY").next().unwrap_or_default();
                if let [key, values @ ..] = after(rest, "PROPERTY") {
                    self.set_property(command, names, key, &values.join(";"));
                }
            }
            "install" if first == "TARGETS" && !self.folder.is_excluded => self.install(rest),
            _ => {}
        }
    }

    fn add_target(&mut self, command: &Command, name: &str, rest: &[String], is_program: bool) {
        let keyword = rest.first().map_or("", String::as_str);
        let mut is_certain = self.is_certain;
        let kind = match keyword {
            _ if has(rest, "IMPORTED") || keyword == "ALIAS" => Kind::Other,
            _ if is_program => Kind::Program,
            "SHARED" => Kind::Shared,
            "MODULE" => Kind::Module,
            "STATIC" | "OBJECT" | "INTERFACE" => Kind::Other,
            _ => {
                let is_shared = truth(&self.read("BUILD_SHARED_LIBS").unwrap_or_default());
                is_certain &= is_shared.is_some() && keyword != UNKNOWN;
                if is_shared == Some(false) { Kind::Other } else { Kind::Shared }
            }
        };
        let is_dll = kind == Kind::Shared && self.setup.system.platform.os() == Os::Windows;
        let mut properties = BTreeMap::new();
        let postfix = (!is_program).then_some("RELEASE_POSTFIX");
        for key in INHERITED.into_iter().chain(postfix) {
            if let Some(value) = self.read(&format!("CMAKE_{key}")).filter(|v| !v.is_empty()) {
                properties.insert(key.to_owned(), value);
            }
        }
        let old_variable =
            if is_program { "EXECUTABLE_OUTPUT_PATH" } else { "LIBRARY_OUTPUT_PATH" };
        let target = Target {
            name: name.to_owned(),
            kind,
            place: command.place(),
            is_certain,
            is_excluded: self.folder.is_excluded || has(rest, "EXCLUDE_FROM_ALL"),
            links: after(rest, "ALIAS").to_vec(),
            destination: None,
            properties,
            default_folder: self.variables.get(old_variable).unwrap_or(".").to_owned(),
            binary_folder: self.folder.binary.clone(),
            role: if is_program || is_dll { "RUNTIME" } else { "LIBRARY" },
        };
        self.steps += self.targets.len() / 64;
        if self.targets.len() < MAX_TARGETS {
            self.targets.push(target);
        }
    }

    fn link(&mut self, name: &str, libraries: &[String]) {
        let libraries: Vec<String> =
            libraries.iter().flat_map(|list| items(list)).map(generated).collect();
        for library in &libraries {
            match library.split_once("::") {
                Some(("hip", _)) => self.use_backend(Backend::Hip),
                Some(("Vulkan", _)) => self.use_backend(Backend::Vulkan),
                _ => {}
            }
            self.facts.imports.insert(library.to_lowercase());
        }
        self.steps += self.targets.len() / 64;
        for target in self.targets.iter_mut().filter(|target| target.name == name) {
            target.links.extend(libraries.iter().cloned());
        }
    }

    fn set_property(&mut self, command: &Command, names: &[String], key: &str, value: &str) {
        self.note_arch_list(command, key, &format!("{} {key}", names.join(" ")), value);
        self.steps += self.targets.len() / 64;
        for target in self.targets.iter_mut().filter(|target| names.contains(&target.name)) {
            // In a branch that may not run, it is only known where the target is as doubtful.
            let value = if self.is_certain || !target.is_certain { value } else { UNKNOWN };
            match key {
                "EXCLUDE_FROM_ALL" => target.is_excluded = truth(value) != Some(false),
                _ => drop(target.properties.insert(key.to_owned(), value.to_owned())),
            }
        }
    }

    fn install(&mut self, args: &[String]) {
        let is_keyword = |arg: &String| INSTALL_KEYWORDS.contains(&arg.as_str());
        let general = args.split(is_keyword).next().unwrap_or_default();
        let names = general.split(|arg| arg == "DESTINATION" || arg == "EXPORT").next();
        let names = names.unwrap_or_default();
        self.steps += self.targets.len() / 64;
        for target in self.targets.iter_mut().filter(|target| names.contains(&target.name)) {
            let own = after(args, target.role).split(is_keyword).next().unwrap_or_default();
            let named =
                [own, general].into_iter().find_map(|part| after(part, "DESTINATION").first());
            let default = if target.role == "RUNTIME" { "bin" } else { "lib" };
            // A rule that may not apply cannot be counted on.
            let is_sure = self.is_certain || !target.is_certain;
            let folder = if is_sure { named.map_or(default, String::as_str) } else { UNKNOWN };
            target.destination = Some(folder.to_owned());
        }
    }
}
