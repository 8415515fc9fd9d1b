//! Turns a command's arguments, as they are written, into their values.

use super::script::{Argument, Form};
use super::state::Run;
use super::values::{MAX_VALUE_BYTES, UNKNOWN, is_known, items};

/// The prefixes of variables that CMake's own modules set, and projects do not.
const SET_BY_CMAKE: [&str; 3] = ["CMAKE_", "MSVC_", "CPACK_"];

/// The suffixes of those of CMake's variables that are empty until a project sets them.
const SET_BY_PROJECTS: [&str; 14] = [
    "_ARCHITECTURES",
    "_COMPILER",
    "_CONFIGURATION_TYPES",
    "_DIRECTORY",
    "_DIRECTORY_RELEASE",
    "_FLAGS",
    "_FLAGS_RELEASE",
    "_GENERATOR_PLATFORM",
    "_JS_VERSION",
    "_LAUNCHER",
    "_MODULE_PATH",
    "_POSTFIX",
    "_STANDARD",
    "_TOOLCHAIN_FILE",
];

const REFERENCE_STARTS: [&str; 3] = ["${", "$CACHE{", "$ENV{"];

impl Run<'_> {
    /// A variable's value, or `None` if it is not defined. An undefined name is recorded, since a
    /// user could set it with `-D`.
    pub(super) fn read(&mut self, name: &str) -> Option<String> {
        if let Some(value) = self.variables.get(name) {
            return Some(value.to_owned());
        }
        if !is_known(name) {
            return Some(UNKNOWN.into());
        }
        if SET_BY_CMAKE.iter().any(|start| name.starts_with(start)) {
            let is_empty = SET_BY_PROJECTS.iter().any(|end| name.ends_with(end));
            return (!is_empty).then(|| UNKNOWN.into());
        }
        let upper = name.to_uppercase();
        if self.package_prefixes.iter().any(|prefix| upper.starts_with(prefix)) {
            return Some(UNKNOWN.into());
        }
        if !self.facts.undefined.contains(name) {
            self.facts.undefined.insert(name.to_owned());
        }
        None
    }

    /// The arguments' values, each with whether it was quoted.
    pub(super) fn expand_all(&mut self, args: &[Argument]) -> Vec<Argument> {
        let mut expanded = Vec::new();
        let mut size = 0;
        for Argument { text, form } in args {
            let form = *form;
            let mut text = if form == Form::Bracket { text.clone() } else { self.expand(text) };
            size += text.len();
            if size > MAX_VALUE_BYTES {
                text = UNKNOWN.into();
            }
            match form {
                Form::Bare => {
                    expanded.extend(items(&text).map(|item| Argument { text: item.into(), form }));
                }
                Form::Quoted | Form::Bracket => expanded.push(Argument { text, form }),
            }
        }
        self.steps += expanded.len() / 4 + size / 256;
        expanded
    }

    pub(super) fn expand_to_text(&mut self, args: &[Argument]) -> Vec<String> {
        self.expand_all(args).into_iter().map(|arg| arg.text).collect()
    }

    /// Replaces the variable references and the escapes in one argument.
    fn expand(&mut self, text: &str) -> String {
        let mut result = String::new();
        // For each reference that is open, where its name starts and whether it is the
        // environment's.
        let mut open: Vec<(usize, bool)> = Vec::new();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            if let Some(start) = REFERENCE_STARTS.into_iter().find(|start| rest.starts_with(start))
            {
                open.push((result.len(), start == "$ENV{"));
                rest = &rest[start.len()..];
                continue;
            }
            rest = &rest[first.len_utf8()..];
            if first == '\\'
                && let Some(escaped) = rest.chars().next()
            {
                rest = &rest[escaped.len_utf8()..];
                match escaped {
                    'n' => result.push('\n'),
                    't' => result.push('\t'),
                    'r' => result.push('\r'),
                    '\n' => {}
                    other => result.push(other),
                }
            } else if first == '}'
                && let Some((at, is_environment)) = open.pop()
            {
                let name = result.split_off(at);
                let value = if is_environment { self.environment(&name) } else { self.read(&name) };
                result += &value.unwrap_or_default();
                if result.len() > MAX_VALUE_BYTES {
                    return UNKNOWN.into();
                }
            } else {
                result.push(first);
            }
        }
        result
    }

    /// An environment variable's value. The matrix must suit any builder, so only the variables
    /// that `build` sets exist, and their values are unknown.
    pub(super) fn environment(&self, name: &str) -> Option<String> {
        ["ROCM_PATH", "HIP_PATH", "PATH", "HOME"].contains(&name).then(|| UNKNOWN.into())
    }
}
