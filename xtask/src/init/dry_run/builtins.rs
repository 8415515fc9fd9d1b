//! What each of CMake's commands does in a dry run. Most do nothing.

use anyhow::Result;
use fatship_gpu::Version;
use fatship_packaging::build::is_native_flag;

use super::expand::MAX_VALUE;
use super::flow::Flow;
use super::script::Command;
use super::values::{UNKNOWN, after, has, is_known};
use super::{Gap, Knob, Run};

/// Commands that ask the machine, and put the answer into their first argument.
const ANSWER_FIRST: [&str; 11] = [
    "find_file",
    "find_library",
    "find_path",
    "find_program",
    "get_cmake_property",
    "get_directory_property",
    "get_property",
    "get_source_file_property",
    "get_target_property",
    "try_compile",
    "try_run",
];

/// The keywords before the variables that other such commands set.
const ANSWER_AFTER: [&str; 5] =
    ["OUTPUT_VARIABLE", "ERROR_VARIABLE", "RESULT_VARIABLE", "RESULT", "OUTPUT"];

impl Run<'_> {
    pub(super) fn command(&mut self, command: &Command) -> Result<Flow> {
        let args = self.values(&command.args);
        if let Some(function) = self.functions.get(&command.name).cloned() {
            // A function that may call itself, say for each subfolder, is followed once.
            if !self.is_certain && self.open_calls.contains(&command.name) {
                return Ok(Flow::Next);
            }
            self.open_calls.push(command.name.clone());
            let flow = self.call(&function, &args);
            self.open_calls.pop();
            return flow;
        }
        let Some((first, rest)) = args.split_first() else { return Ok(Flow::Next) };
        match command.name.as_str() {
            "add_subdirectory" => return self.add_subdirectory(command, &args),
            "include" => return self.include(&args),
            "message" if first == "FATAL_ERROR" => return Ok(self.fail(command, rest)),
            "cmake_minimum_required" if self.is_certain => {
                let version = rest.first().and_then(|text| Version::leading(text));
                self.facts.oldest_cmake = self.facts.oldest_cmake.take().max(version);
            }
            "project" => self.project(first, rest),
            "option" => self.declare(first, rest.get(1).map_or("OFF", String::as_str), true),
            "cmake_dependent_option" => self.dependent_option(&args),
            "set" => self.set(command, first, rest),
            "unset" if has(rest, "CACHE") => self.variables.set_cached(first, None),
            "unset" => self.set(command, first, rest),
            "list" => self.changing_arch_lists(command, &args, Self::list),
            "string" => self.changing_arch_lists(command, &args, Self::string),
            "file" => self.file(&args),
            "get_filename_component" => self.filename_component(&args),
            "cmake_parse_arguments" => self.parse_arguments(&args),
            "enable_language" => self.enable_languages(&args),
            "find_package" => self.find_package(command, first, rest),
            // The language's compiler is defined from the start if its SDK is there.
            "check_language" => {}
            "cuda_select_nvcc_arch_flags" => self.select_nvcc_flags(first, rest),
            "externalproject_add" if !has(rest, "URL") && !has(rest, "GIT_REPOSITORY") => {}
            "fetchcontent_makeavailable" | "externalproject_add" | "cpmaddpackage" => {
                self.facts.gaps.insert(Gap::Download { place: command.place() });
            }
            "add_compile_options" | "add_definitions" | "target_compile_options" => {
                self.compile_flags(command, &args);
            }
            _ => {
                self.target_command(command, &args);
                self.forget_answers(&command.name, &args);
            }
        }
        Ok(Flow::Next)
    }

    /// Sets a variable, to an unknown value for `None`.
    pub(super) fn assign(&mut self, name: &str, value: Option<String>) {
        let value = value.filter(|value| value.len() <= MAX_VALUE);
        self.variables.set(name, value.as_deref().unwrap_or(UNKNOWN));
    }

    fn forget_answers(&mut self, command: &str, args: &[String]) {
        if ["find_library", "find_path"].contains(&command) {
            self.searches.extend(args.first().cloned());
        }
        let mut answers: Vec<&String> = Vec::new();
        if ANSWER_FIRST.contains(&command) {
            answers.extend(args.first());
        } else if command == "math" {
            answers.extend(args.get(1));
        } else if ["execute_process", "cmake_host_system_information", "check_ipo_supported"]
            .contains(&command)
        {
            answers.extend(ANSWER_AFTER.iter().filter_map(|keyword| after(args, keyword).first()));
        } else if command.starts_with("check_") || command == "cmake_path" {
            answers.extend(args.last());
        } else if command.starts_with("pkg_") {
            self.package_prefixes.insert(format!("{}_", args[0].to_uppercase()));
        }
        for name in answers {
            self.assign(name, None);
        }
    }

    /// A run goes on after an error that is certain, since the rest may still be worth knowing.
    fn fail(&mut self, command: &Command, words: &[String]) -> Flow {
        if !self.is_certain {
            self.last_stop = Some((command.place(), words.concat()));
            return Flow::Stop;
        }
        self.facts.errors.insert(command.place(), words.concat());
        Flow::Next
    }

    fn project(&mut self, name: &str, rest: &[String]) {
        let version = after(rest, "VERSION").first();
        if self.facts.name.is_none() {
            self.facts.name = Some(name.to_owned());
            self.facts.version = version.cloned();
            self.variables.set("CMAKE_PROJECT_NAME", name);
        }
        self.variables.set("PROJECT_NAME", name);
        let is_top_level = if self.folder.binary == super::BUILD_TREE { "ON" } else { "OFF" };
        for prefix in ["PROJECT", name] {
            self.variables.set(&format!("{prefix}_SOURCE_DIR"), &self.folder.source);
            self.variables.set(&format!("{prefix}_BINARY_DIR"), &self.folder.binary);
            self.variables.set(&format!("{prefix}_IS_TOP_LEVEL"), is_top_level);
            let Some(version) = version else { continue };
            self.variables.set(&format!("{prefix}_VERSION"), version);
            for (part, number) in ["MAJOR", "MINOR", "PATCH"].iter().zip(version.split('.')) {
                self.variables.set(&format!("{prefix}_VERSION_{part}"), number);
            }
        }
        let languages = if has(rest, "LANGUAGES") { after(rest, "LANGUAGES") } else { rest };
        self.enable_languages(languages);
    }

    /// Offers a cache variable, unless the project has already given that name a value of its own.
    fn declare(&mut self, name: &str, default: &str, is_switch: bool) {
        if is_switch && self.variables.normal(name).is_some() {
            return;
        }
        if self.variables.cached(name).is_none() {
            self.variables.set_cached(name, Some(default));
        }
        self.steps += self.facts.knobs.len() / 64;
        if self.facts.knob(name).is_none() {
            let value = self.variables.cached(name).unwrap_or_default().to_owned();
            self.facts.knobs.push(Knob { name: name.to_owned(), value, is_switch });
        }
    }

    fn dependent_option(&mut self, args: &[String]) {
        let [name, _, default, conditions @ .., otherwise] = args else { return };
        let text = format!("if(({}))", conditions.join(";").replace(';', ") AND ("));
        let condition = super::script::commands("", &text).pop();
        match condition.and_then(|command| self.holds(&command.args)) {
            Some(false) => self.variables.set(name, otherwise),
            _ => self.declare(name, default, true),
        }
    }

    fn set(&mut self, command: &Command, name: &str, args: &[String]) {
        let values = args.split(|arg| arg == "CACHE" || arg == "PARENT_SCOPE").next();
        let values = values.unwrap_or_default();
        let value = values.join(";");
        let kind = after(args, "CACHE").first().map(String::as_str);
        match kind {
            Some(kind) if kind == "INTERNAL" || has(args, "FORCE") => {
                self.variables.set_cached(name, Some(&value));
                self.variables.unset(name);
            }
            Some(kind) => {
                let is_given = self.variables.cached(name).is_some();
                self.declare(name, &value, kind == "BOOL");
                if is_given {
                    return;
                }
            }
            None if has(args, "PARENT_SCOPE") => {
                self.variables.set_in_parent(name, (!values.is_empty()).then_some(&value));
            }
            None if values.is_empty() => return self.variables.unset(name),
            None => self.variables.set(name, &value),
        }
        self.note_value(command, name, &value);
    }

    /// Runs a command that may change the arch lists and flags that it names.
    fn changing_arch_lists(
        &mut self,
        command: &Command,
        args: &[String],
        change: fn(&mut Self, &[String]),
    ) {
        let names = args.iter().filter(|name| is_watched(name));
        let before: Vec<_> =
            names.map(|name| (name, self.variables.get(name).map(str::to_owned))).collect();
        change(self, args);
        for (name, old) in before {
            let new = self.variables.get(name).map(str::to_owned);
            if new != old {
                self.note_value(command, name, &new.unwrap_or_default());
            }
        }
    }

    fn note_value(&mut self, command: &Command, name: &str, value: &str) {
        self.note_arch_list(command, name, name, value);
        if is_flags(name) {
            self.note_flags(command, name, value);
        }
    }

    fn compile_flags(&mut self, command: &Command, args: &[String]) {
        // One command in a loop may add a flag for each arch.
        let flags = args.join(" ");
        self.note_flags(command, &flags, &flags);
    }

    fn note_flags(&mut self, command: &Command, holder: &str, flags: &str) {
        self.note_arch_flags(command, holder, flags);
        let mut words = flags.split([' ', ';', ':', '>']).filter(|word| is_known(word));
        let is_new = !self.facts.gaps.iter().any(|gap| matches!(gap, Gap::NativeFlag { .. }));
        if is_new && let Some(flag) = words.find(|word| is_native_flag(word)) {
            self.facts.gaps.insert(Gap::NativeFlag { place: command.place(), flag: flag.into() });
        }
    }
}

/// Whether a variable holds flags that reach a compiler without more ado.
fn is_flags(name: &str) -> bool {
    let is_cmakes =
        name.starts_with("CMAKE_") && name.trim_end_matches("_RELEASE").ends_with("_FLAGS");
    is_cmakes || ["CUDA_NVCC_FLAGS", "HIP_HIPCC_FLAGS"].contains(&name)
}

fn is_watched(name: &str) -> bool {
    is_flags(name) || super::arch_variable_backend(name).is_some()
}
