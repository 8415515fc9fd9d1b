//! Finds, before anything is compiled, the builder's files that a package is to hold.

use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::join;
use fatship_packaging::build::Bundle;

use crate::engine::{Builder, Contents};
use crate::matrix::{Data, Matrix};
use crate::plan::Package;
use crate::term::{Problem, findings};
use crate::toolchain::host::Host;
use crate::toolchain::{self, Compilers};
use crate::util::files;

/// Collects a package's files, and refuses libraries that lack code or data for its archs.
pub fn collect<'a>(
    matrix: &'a Matrix,
    package: &'a Package<'a>,
    compilers: &Compilers,
    host: &Host,
    builder: &dyn Builder,
) -> Result<Contents<'a>> {
    let mut problems = Vec::new();
    let mut roots = search_folders(matrix, package, &mut problems);
    roots.extend_from_slice(&host.runtimes);
    roots.extend(sdk_folders(package, compilers));
    roots.dedup();

    let mut contents = Contents::new(matrix, package, roots);
    builder.add_inputs(package, &mut contents)?;

    let mut bases = vec![matrix.dir.clone()];
    bases.extend(builder.source_folder().filter(|dir| *dir != matrix.dir).map(PathBuf::from));
    bases.extend_from_slice(&contents.roots);
    let mut rules = Rules { package, bases, bundle: &mut contents.bundle };
    problems.extend(rules.add_libraries());
    problems.extend(rules.add_data_and_licenses(&matrix.product.name));
    matrix.check(problems)?;

    contents.bundle.follow_imports()?;
    findings::refuse(&package.name, &contents.bundle.check_libraries())?;
    Ok(contents)
}

/// The folders that the `bundle` rules name under `search`.
fn search_folders(matrix: &Matrix, package: &Package, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for named in package.rules.iter().flat_map(|rule| &rule.search) {
        let folder = matrix.dir.join(package.fill(named).value);
        if !folder.is_dir() {
            let problem =
                Problem::new(format!("there is no folder {} to search", folder.display()))
                    .help("correct it, or limit the rule with `platforms` or `backends`");
            problems.push(problem.at(named.span.clone()));
        }
        folders.push(folder);
    }
    folders
}

/// The folders of the SDKs of the package's components, and then of its own.
fn sdk_folders(package: &Package, compilers: &Compilers) -> Vec<PathBuf> {
    let enabled = package.components.iter().filter(|component| component.enabled);
    let toolchains = enabled.filter_map(|component| component.toolchain).chain(package.toolchain);
    let roots = toolchains.filter_map(|toolchain| {
        toolchain::root_for(toolchain, compilers.get(toolchain.name.as_str()), package.platform)
    });
    roots.flat_map(toolchain::with_siblings).collect()
}

/// Applies a package's `bundle` rules.
struct Rules<'a, 'b> {
    package: &'a Package<'a>,
    /// The folders that a pattern is tried in, in order.
    bases: Vec<PathBuf>,
    bundle: &'b mut Bundle<'a>,
}

impl Rules<'_, '_> {
    fn add_libraries(&mut self) -> Vec<Problem> {
        let mut named = Vec::new();
        for decision in self.package.components.iter() {
            let span = &decision.component.span;
            named.extend(decision.libraries.iter().map(|name| (name, Some(span.clone()))));
        }
        for library in self.package.rules.iter().flat_map(|rule| &rule.libraries) {
            named.push((&library.value, library.span.clone()));
        }
        let mut problems = Vec::new();
        for (name, span) in named {
            if let Err(error) = self.bundle.add_library(name) {
                problems.push(Problem::from_library(error).at(span));
            }
        }
        problems
    }

    fn add_data_and_licenses(&mut self, product: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        for rule in &self.package.rules {
            let as_data = |from| Data { from, to: format!("licenses/{product}"), trim: false };
            let licenses: Vec<Data> = rule.licenses.iter().cloned().map(as_data).collect();
            for data in rule.data.iter().chain(&licenses) {
                if let Err(problem) = self.add_data(data) {
                    problems.push(problem.at(data.from.span.clone()));
                }
            }
        }
        problems
    }

    fn add_data(&mut self, data: &Data) -> Result<(), Problem> {
        let pattern = self.package.fill(&data.from).value;
        let folder = self.package.fill_with(&data.to, &[]);
        let mut added = 0;
        for path in self.first_matches(&pattern)? {
            let place = format!("{folder}/{}", files::name_of(&path));
            let place = place.trim_start_matches('/');
            added += self.bundle.add(place, &path, data.trim).map_err(Problem::from_library)?;
        }
        if added == 0 {
            let message = format!("`{pattern}` matches no file for {}", self.package.name);
            let help = "files that name another arch are left out; `trim: false` keeps them";
            return Err(Problem::new(message).help(help));
        }
        Ok(())
    }

    /// What a pattern matches in the first folder where it matches anything.
    fn first_matches(&self, pattern: &str) -> Result<Vec<PathBuf>, Problem> {
        for base in &self.bases {
            let found = files::matching(base, pattern)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        let tried = join(self.bases.iter().map(|base| base.display()));
        Err(Problem::new(format!("`{pattern}` matches nothing"))
            .help(format!("it was tried in {tried}")))
    }
}
