//! Finds the files that components' source patterns name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::matrix::{At, Component, Matrix};
use crate::plan::Package;
use crate::term::Problem;
use crate::util::files;

/// Each component's files, relative to the matrix and with `/` between their parts.
pub struct Sources(BTreeMap<String, Vec<String>>);

impl Sources {
    /// Expands the patterns. Only the components that these packages compile must have files.
    pub fn find(matrix: &Matrix, packages: &[Package]) -> Result<Self> {
        let used: BTreeSet<&str> =
            packages.iter().flat_map(Package::compiled).map(|decision| decision.name).collect();
        let mut all = BTreeMap::new();
        let mut problems = Vec::new();
        for component in &matrix.components {
            let (files, its_problems) = of_component(&matrix.dir, component);
            if used.contains(component.name.as_str()) {
                problems.extend(its_problems);
            }
            all.insert(component.name.clone(), files);
        }
        matrix.check(problems)?;
        Ok(Self(all))
    }

    pub fn of(&self, component: &str) -> &[String] {
        self.0.get(component).map_or(&[], Vec::as_slice)
    }
}

/// A source's name without folder and extension, which is also its fatbin's.
pub fn stem(source: &str) -> &str {
    Path::new(source).file_stem().and_then(|stem| stem.to_str()).unwrap_or(source)
}

/// A component's source files, and what is wrong with its patterns and include folders.
fn of_component(dir: &Path, component: &Component) -> (Vec<String>, Vec<Problem>) {
    let mut files = BTreeSet::new();
    let mut problems = Vec::new();
    for pattern in &component.sources {
        match expand(dir, pattern) {
            Ok(found) => files.extend(found),
            Err(problem) => problems.push(problem),
        }
    }
    let mut stems = HashMap::new();
    for file in &files {
        if let Some(other) = stems.insert(stem(file).to_lowercase(), file) {
            let message =
                format!("{other} and {file} would both become the fatbin `{}`", stem(file));
            let help = "rename one, or move it to another component";
            problems.push(Problem::new(message).help(help).at(component.span.clone()));
        }
    }
    for include in component.include.iter().filter(|include| !dir.join(&include.value).is_dir()) {
        let message = format!("there is no folder `{}`", include.value);
        let help = format!("paths are relative to {}", dir.display());
        problems.push(Problem::new(message).help(help).at(include.span.clone()));
    }
    (files.into_iter().collect(), problems)
}

/// The files that a pattern matches; at least one.
fn expand(dir: &Path, pattern: &At<String>) -> Result<Vec<String>, Problem> {
    let refuse = |message: String| {
        let help = format!(
            "paths are relative to {}; `*` matches within a name, and `**` any folders",
            dir.display()
        );
        Problem::new(message).help(help).at(pattern.span.clone())
    };
    let not_text = |path: &Path| refuse(format!("the path {} is not Unicode", path.display()));
    let mut matches =
        files::matching(dir, &pattern.value).map_err(|problem| refuse(problem.message))?;
    matches.retain(|path| path.is_file());
    if matches.is_empty() {
        return Err(refuse(format!("`{}` matches no file", pattern.value)));
    }
    let relative = |path: &PathBuf| {
        let text = path.strip_prefix(dir).unwrap_or(path).to_str().ok_or_else(|| not_text(path))?;
        Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    matches.iter().map(relative).collect()
}
