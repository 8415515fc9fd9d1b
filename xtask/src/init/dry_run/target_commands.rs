//! The commands that make, link, change and install targets.

use std::collections::BTreeMap;

use fatship_gpu::{Backend, Os};

use super::script::Command;
use super::state::Run;
use super::target::{Target, TargetKind};
use super::values::{UNKNOWN, after, before, expand_generator_expressions, has, items, truth};

const MAX_TARGETS: usize = 5000;

/// The keywords that start a section of `install(TARGETS)`, each for one kind of file.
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

impl Run<'_> {
    /// Does nothing for a command that is not about targets.
    pub(super) fn run_target_command(&mut self, command: &Command, args: &[String]) {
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
                let names = before(args, "PROPERTIES");
                for pair in after(args, "PROPERTIES").chunks_exact(2) {
                    self.set_property(command, names, &pair[0], &pair[1]);
                }
            }
            "set_property" if first == "TARGET" => {
                let names = before(rest, "PROPERTY");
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
            _ if has(rest, "IMPORTED") || keyword == "ALIAS" => TargetKind::Other,
            _ if is_program => TargetKind::Program,
            "SHARED" => TargetKind::Shared,
            "MODULE" => TargetKind::Module,
            "STATIC" | "OBJECT" | "INTERFACE" => TargetKind::Other,
            _ => {
                let is_shared = truth(&self.read("BUILD_SHARED_LIBS").unwrap_or_default());
                is_certain &= is_shared.is_some() && keyword != UNKNOWN;
                if is_shared == Some(false) { TargetKind::Other } else { TargetKind::Shared }
            }
        };
        let is_dll = kind == TargetKind::Shared && self.setup.system.platform.os() == Os::Windows;
        let properties = self.inherited_properties(is_program);
        let legacy_folder_variable =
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
            default_folder: self.variables.get(legacy_folder_variable).unwrap_or(".").to_owned(),
            binary_folder: self.folder.binary.clone(),
            role: if is_program || is_dll { "RUNTIME" } else { "LIBRARY" },
        };
        self.steps += self.targets.len() / 64;
        if self.targets.len() < MAX_TARGETS {
            self.targets.push(target);
        }
    }

    /// The properties that a new target takes from variables.
    fn inherited_properties(&mut self, is_program: bool) -> BTreeMap<String, String> {
        let mut properties = BTreeMap::new();
        let postfix = (!is_program).then_some("RELEASE_POSTFIX");
        for key in INHERITED.into_iter().chain(postfix) {
            if let Some(value) = self.read(&format!("CMAKE_{key}"))
                && !value.is_empty()
            {
                properties.insert(key.to_owned(), value);
            }
        }
        properties
    }

    fn link(&mut self, name: &str, libraries: &[String]) {
        let libraries: Vec<String> = libraries
            .iter()
            .flat_map(|list| items(list))
            .map(expand_generator_expressions)
            .collect();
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
        self.record_arch_list(command, key, &format!("{} {key}", names.join(" ")), value);
        self.steps += self.targets.len() / 64;
        for target in self.targets.iter_mut().filter(|target| names.contains(&target.name)) {
            // A branch that may not run leaves the value unknown, unless the target is uncertain
            // too.
            let value = if self.is_certain || !target.is_certain { value } else { UNKNOWN };
            match key {
                "EXCLUDE_FROM_ALL" => target.is_excluded = truth(value) != Some(false),
                _ => {
                    target.properties.insert(key.to_owned(), value.to_owned());
                }
            }
        }
    }

    fn install(&mut self, args: &[String]) {
        let is_keyword = |arg: &String| INSTALL_KEYWORDS.contains(&arg.as_str());
        let common_section = args.split(is_keyword).next().unwrap_or_default();
        let names = before(before(common_section, "DESTINATION"), "EXPORT");
        self.steps += self.targets.len() / 64;
        for target in self.targets.iter_mut().filter(|target| names.contains(&target.name)) {
            let own_section = after(args, target.role).split(is_keyword).next().unwrap_or_default();
            let named =
                after(own_section, "DESTINATION")
                    .first()
                    .or(after(common_section, "DESTINATION").first());
            let default = if target.role == "RUNTIME" { "bin" } else { "lib" };
            // A rule that may not apply cannot be counted on.
            let is_sure = self.is_certain || !target.is_certain;
            let folder = if is_sure { named.map_or(default, String::as_str) } else { UNKNOWN };
            target.destination = Some(folder.to_owned());
        }
    }
}
