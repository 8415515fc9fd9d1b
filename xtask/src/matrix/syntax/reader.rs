//! What every section's reader uses: values with their place, references, and arch lists.

use std::path::Path;
use std::str::FromStr;

use fatship_gpu::{Arch, Catalog, Meaning, Version};

use super::placeholders;
use super::yaml::Node;
use crate::term::{Problem, Span};

/// A value and its place in the matrix, if it is from there.
#[derive(Debug, Clone)]
pub struct At<T> {
    pub value: T,
    pub span: Option<Span>,
}

impl<T> From<T> for At<T> {
    fn from(value: T) -> Self {
        Self { value, span: None }
    }
}

/// The value at `key`, whose form the shape has already checked.
pub fn parsed<T: FromStr>(node: &Node, key: &str) -> Option<T> {
    node.get(key)?.text().parse().ok()
}

pub fn parsed_list<T: FromStr>(node: &Node, key: &str) -> Vec<T> {
    node.list(key).iter().filter_map(|item| item.text().parse().ok()).collect()
}

/// A scalar's text, with its place.
pub fn placed(node: &Node) -> At<String> {
    At { value: node.text().to_owned(), span: Some(node.span.clone()) }
}

/// A path with its place. It has `/` between its parts, whichever system it was written on.
pub fn placed_path(node: &Node) -> At<String> {
    At { value: node.text().replace('\\', "/"), ..placed(node) }
}

/// Reads a checked YAML tree into types. It collects problems and goes on, so that one run shows all.
pub struct Reader<'a> {
    /// The file's text, which spans point into.
    pub text: &'a str,
    pub dir: &'a Path,
    pub root: &'a Node,
    pub catalog: &'a Catalog,
    pub problems: Vec<Problem>,
}

impl Reader<'_> {
    pub fn refuse(&mut self, node: &Node, message: impl Into<String>, help: impl Into<String>) {
        self.problems.push(Problem::new(message).help(help).at(node.span.clone()));
    }

    /// Reads each entry of a top-level map.
    pub fn each<T>(
        &mut self,
        section: &str,
        mut read: impl FnMut(&mut Self, &Node, &Node) -> Option<T>,
    ) -> Vec<T> {
        self.root.map(section).iter().filter_map(|(key, node)| read(self, key, node)).collect()
    }

    /// The name in `node`, if the matrix defines it. `what` is `toolchain`, `component` or `variant`.
    pub fn reference(&mut self, what: &str, node: &Node) -> Option<String> {
        let names = || self.root.map(&format!("{what}s")).iter().map(|(key, _)| key.text());
        let known = names().any(|name| name == node.text());
        if !known {
            self.problems.push(Problem::unknown(what, node.text(), names()).at(node.span.clone()));
        }
        known.then(|| node.text().to_owned())
    }

    /// Refuses a variable's name that has more than letters, digits, `_` and any of `more`.
    ///
    /// Returns whether the name is valid.
    pub fn check_variable_name(&mut self, node: &Node, more: &str) -> bool {
        let name = node.text();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || more.contains(c);
        let is_valid = !name.is_empty() && name.chars().all(is_allowed);
        if !is_valid {
            let message = format!("`{name}` is not the name of a variable");
            self.refuse(node, message, "write the name alone, without `$` or `=`");
        }
        is_valid
    }

    /// Refuses a placeholder in this value that is not among `known`.
    pub fn check_placeholders(&mut self, node: &Node, known: &[&str]) {
        if let Some(problem) = placeholders::check(node.text(), known) {
            self.problems.push(problem.at(node.span.clone()));
        }
    }

    /// A path that may hold a package's placeholders.
    pub fn package_path(&mut self, node: &Node) -> At<String> {
        self.check_placeholders(node, placeholders::OF_PACKAGE);
        placed_path(node)
    }

    /// Reads one scalar of an arch list. `toolkit` is the CUDA version that `all` would refer to.
    pub fn archs(&mut self, node: &Node, toolkit: Option<&Version>) -> Vec<At<Arch>> {
        // Escapes and folding can make a scalar differ from its source. Then all of it is marked.
        let offset = self.text.get(node.span.clone()).and_then(|source| source.find(node.text()));
        let place = |inner: Span| match offset {
            Some(offset) => {
                let start = node.span.start + offset;
                start + inner.start..start + inner.end
            }
            None => node.span.clone(),
        };
        let (entries, errors) = self.catalog.parse_list(node.text());
        for error in errors {
            self.problems.push(Problem::new(error.problem).help(error.help).at(place(error.span)));
        }
        let mut archs = Vec::new();
        for entry in entries {
            let span = Some(place(entry.span));
            match self.archs_meant(entry.meaning, toolkit) {
                Ok(found) => {
                    archs.extend(found.into_iter().map(|value| At { value, span: span.clone() }));
                }
                Err(problem) => self.problems.push(problem.at(span)),
            }
        }
        archs
    }

    fn archs_meant(
        &self,
        meaning: Meaning,
        toolkit: Option<&Version>,
    ) -> Result<Vec<Arch>, Problem> {
        match (meaning, toolkit) {
            (Meaning::Archs(archs), _) => Ok(archs),
            (Meaning::All { majors_only }, Some(toolkit)) => {
                Ok(self.catalog.all_cuda(toolkit, majors_only))
            }
            (Meaning::All { .. }, None) => {
                Err(Problem::new("`all` needs a CUDA toolchain with a version")
                    .help("list the archs, or a family such as rdna2 or dgpu-all"))
            }
            (Meaning::Native, _) => {
                Err(Problem::new("`native` would make a release depend on the PC that builds it")
                    .help("list the archs here; to build for this PC, run `build --arch native`"))
            }
        }
    }

    /// A map from arch lists to reasons.
    pub fn reasons(&mut self, map: &Node) -> Vec<(Arch, String)> {
        let mut all = Vec::new();
        for (archs, reason) in map.pairs() {
            let reason = reason.text().trim();
            if reason.is_empty() {
                self.refuse(archs, "this has no reason", "say why, for whoever reads the plan");
            }
            for arch in self.archs(archs, None) {
                all.push((arch.value, reason.to_owned()));
            }
        }
        all
    }
}
