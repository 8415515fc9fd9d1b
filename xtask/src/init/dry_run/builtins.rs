//! What each of CMake's commands does in a dry run. Most do nothing.

use anyhow::Result;
use fatship_gpu::Version;
use fatship_packaging::build::is_native_flag;

use super::body::Flow;
use super::facts::{Caveat, CmakeOption};
use super::gpu::arch_variable_backend;
use super::script::{self, Command};
use super::state::Run;
use super::values::{BUILD_TREE, after, has, is_known};

/// Commands whose result only a real run could give. Their first argument is the output variable.
const QUERY_COMMANDS: [&str; 11] = [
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

/// The keywords before the output variables of `execute_process` and similar commands.
const OUTPUT_KEYWORDS: [&str; 5] =
    ["OUTPUT_VARIABLE", "ERROR_VARIABLE", "RESULT_VARIABLE", "RESULT", "OUTPUT"];

impl Run<'_> {
    pub(super) fn run_command(&mut self, command: &Command) -> Result<Flow> {
        let args = self.expand_to_text(&command.args);
        if let Some(function) = self.functions.get(&command.name).cloned() {
            // A function that may call itself, say for each subfolder, is followed once.
            if !self.is_certain && self.open_calls.contains(&command.name) {
                return Ok(Flow::Next);
            }
            self.open_calls.push(command.name.clone());
            let flow = self.call_function(&function, &args);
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
            "option" => self.declare_option(first, rest.get(1).map_or("OFF", String::as_str), true),
            "cmake_dependent_option" => self.dependent_option(&args),
            "set" => self.set(command, first, rest),
            "unset" if has(rest, "CACHE") => self.variables.set_cached(first, None),
            "unset" => self.set(command, first, rest),
            "list" => self.watch_arch_lists(command, &args, Self::list),
            "string" => self.watch_arch_lists(command, &args, Self::string),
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
                self.facts.caveats.insert(Caveat::Download { place: command.place() });
            }
            "add_compile_options" | "add_definitions" | "target_compile_options" => {
                self.compile_flags(command, &args);
            }
            _ => {
                self.run_target_command(command, &args);
                self.make_outputs_unknown(&command.name, &args);
            }
        }
        Ok(Flow::Next)
    }

    /// For a command that a dry run does not carry out, sets its output variables to unknown.
    fn make_outputs_unknown(&mut self, command: &str, args: &[String]) {
        if ["find_library", "find_path"].contains(&command) {
            self.search_variables.extend(args.first().cloned());
        }
        let mut outputs: Vec<&String> = Vec::new();
        if QUERY_COMMANDS.contains(&command) {
            outputs.extend(args.first());
        } else if command == "math" {
            outputs.extend(args.get(1));
        } else if ["execute_process", "cmake_host_system_information", "check_ipo_supported"]
            .contains(&command)
        {
            outputs
                .extend(OUTPUT_KEYWORDS.iter().filter_map(|keyword| after(args, keyword).first()));
        } else if command.starts_with("check_") || command == "cmake_path" {
            outputs.extend(args.last());
        } else if command.starts_with("pkg_") {
            self.package_prefixes.insert(format!("{}_", args[0].to_uppercase()));
        }
        for name in outputs {
            self.assign(name, None);
        }
    }

    /// `message(FATAL_ERROR)`. A run goes on after an error that is certain, since the rest may
    /// still be worth knowing.
    fn fail(&mut self, command: &Command, words: &[String]) -> Flow {
        if !self.is_certain {
            self.last_uncertain_error = Some((command.place(), words.concat()));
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
        let is_top_level = if self.folder.binary == BUILD_TREE { "ON" } else { "OFF" };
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

    /// Declares a cache variable. As in CMake, an option gives way to a normal variable of its
    /// name.
    fn declare_option(&mut self, name: &str, default: &str, is_boolean: bool) {
        if is_boolean && self.variables.normal(name).is_some() {
            return;
        }
        if self.variables.cached(name).is_none() {
            self.variables.set_cached(name, Some(default));
        }
        self.steps += self.facts.options.len() / 64;
        if self.facts.option(name).is_none() {
            let value = self.variables.cached(name).unwrap_or_default().to_owned();
            self.facts.options.push(CmakeOption { name: name.to_owned(), value, is_boolean });
        }
    }

    fn dependent_option(&mut self, args: &[String]) {
        let [name, _, default, conditions @ .., otherwise] = args else { return };
        // Every condition in the list must hold.
        let text = format!("if(({}))", conditions.join(";").replace(';', ") AND ("));
        let condition = script::commands("", &text).pop();
        match condition.and_then(|command| self.evaluate(&command.args)) {
            Some(false) => self.variables.set(name, otherwise),
            _ => self.declare_option(name, default, true),
        }
    }

    fn set(&mut self, command: &Command, name: &str, args: &[String]) {
        let values = args.split(|arg| arg == "CACHE" || arg == "PARENT_SCOPE").next();
        let values = values.unwrap_or_default();
        let value = values.join(";");
        let cache_type = after(args, "CACHE").first().map(String::as_str);
        match cache_type {
            Some(cache_type) if cache_type == "INTERNAL" || has(args, "FORCE") => {
                self.variables.set_cached(name, Some(&value));
                self.variables.unset(name);
            }
            Some(cache_type) => {
                let is_given = self.variables.cached(name).is_some();
                self.declare_option(name, &value, cache_type == "BOOL");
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
        self.record_value(command, name, &value);
    }

    /// Runs a command, and records each arch list or flags variable that it changes.
    fn watch_arch_lists(
        &mut self,
        command: &Command,
        args: &[String],
        change: fn(&mut Self, &[String]),
    ) {
        let mut before = Vec::new();
        for name in args.iter().filter(|name| may_hold_archs(name)) {
            before.push((name, self.variables.get(name).map(str::to_owned)));
        }
        change(self, args);
        for (name, old) in before {
            let new = self.variables.get(name).map(str::to_owned);
            if new != old {
                self.record_value(command, name, &new.unwrap_or_default());
            }
        }
    }

    /// Records a variable's new value, if it is an arch list or holds compiler flags.
    fn record_value(&mut self, command: &Command, name: &str, value: &str) {
        self.record_arch_list(command, name, name, value);
        if holds_compiler_flags(name) {
            self.record_flags(command, name, value);
        }
    }

    fn compile_flags(&mut self, command: &Command, args: &[String]) {
        // The flags are their own holder, since one command in a loop may add a flag for each arch.
        let flags = args.join(" ");
        self.record_flags(command, &flags, &flags);
    }

    fn record_flags(&mut self, command: &Command, holder: &str, flags: &str) {
        self.record_arch_flags(command, holder, flags);
        let mut words = flags.split([' ', ';', ':', '>']).filter(|word| is_known(word));
        let is_first =
            !self.facts.caveats.iter().any(|caveat| matches!(caveat, Caveat::NativeFlag { .. }));
        if is_first && let Some(flag) = words.find(|word| is_native_flag(word)) {
            self.facts
                .caveats
                .insert(Caveat::NativeFlag { place: command.place(), flag: flag.into() });
        }
    }
}

/// Whether CMake passes a variable to a compiler as flags.
fn holds_compiler_flags(name: &str) -> bool {
    let is_cmake_flags =
        name.starts_with("CMAKE_") && name.trim_end_matches("_RELEASE").ends_with("_FLAGS");
    is_cmake_flags || ["CUDA_NVCC_FLAGS", "HIP_HIPCC_FLAGS"].contains(&name)
}

fn may_hold_archs(name: &str) -> bool {
    holds_compiler_flags(name) || arch_variable_backend(name).is_some()
}
