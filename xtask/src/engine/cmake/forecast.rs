//! What a configured tree is going to build, so that a mistake in the matrix costs no compile.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Os, join};

use crate::engine::native::outputs;
use crate::matrix::{At, Files, Matrix};
use crate::plan::{CmakePlan, Package};
use crate::term;
use crate::term::Problem;
use crate::util::files;
use crate::util::process::Tool;

/// The files that Ninja says a build will make and link.
pub struct Forecast<'a> {
    build: &'a Path,
    /// The files of the tree that the chosen targets make.
    made: BTreeSet<String>,
    /// Those that any target makes.
    known: BTreeSet<String>,
    /// Whether the project has commands of its own, which may make files that Ninja does not know.
    has_own_commands: bool,
    /// The libraries from outside the tree that it links.
    pub linked: Vec<PathBuf>,
}

/// Whether a pattern is for something other than programs and libraries. Ninja does not know the
/// further files that a compiler or linker writes, such as `.pdb` and `.map`.
fn may_be_by_product(pattern: &str) -> bool {
    let name = files::name_of(pattern.as_ref());
    name.contains('.') && ![".so", ".dll", ".dylib", ".exe"].iter().any(|kind| name.contains(kind))
}

/// Whether the project runs a command of its own before or after a link.
fn has_link_step(build: &Path) -> Result<bool> {
    let rules = fs_err::read(build.join("build.ninja"))?;
    for line in String::from_utf8_lossy(&rules).lines() {
        let step = line.strip_prefix("  POST_BUILD = ").or(line.strip_prefix("  PRE_LINK = "));
        // CMake writes one of these two commands where there is no step.
        if step.is_some_and(|command| ![":", "cd ."].contains(&command.trim())) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl<'a> Forecast<'a> {
    pub fn read(ninja: &Tool, targets: &BTreeSet<String>, build: &'a Path) -> Result<Self> {
        let graph = ninja.clone().args(["-t", "graph"]).args(targets).read()?;
        // A file is a line such as `"0x1" [label="bin/a"]`. Edges and rules have more to them.
        let nodes = graph.lines().filter(|line| !line.contains(" -> "));
        let nodes = nodes.filter_map(|line| line.split_once(" [label=\"")?.1.strip_suffix("\"]"));
        let (outside, made): (BTreeSet<&str>, _) =
            nodes.partition(|path| Path::new(path).is_absolute());
        let is_library = |path: &PathBuf| {
            let name = files::name_of(path);
            (name.contains(".so") || name.ends_with(".lib")) && !path.starts_with(build)
        };
        let all = ninja.clone().args(["-t", "targets", "all"]).read()?;
        let mut phony = BTreeSet::new();
        let mut known = BTreeSet::new();
        for (name, rule) in all.lines().filter_map(|line| line.rsplit_once(": ")) {
            if rule == "phony" {
                phony.insert(name);
            } else {
                known.insert(name.replace('\\', "/"));
            }
        }
        Ok(Self {
            build,
            made: made.difference(&phony).map(|path| (*path).to_owned()).collect(),
            known,
            has_own_commands: has_link_step(build)? || graph.contains("CUSTOM_COMMAND"),
            linked: outside.into_iter().map(PathBuf::from).filter(is_library).collect(),
        })
    }

    /// Refuses patterns that will match nothing, and programs that no pattern will ship.
    pub fn check(&self, matrix: &Matrix, package: &Package, plan: &CmakePlan) -> Result<()> {
        let mut problems = Vec::new();
        let mut places = BTreeSet::new();
        for files in &plan.files {
            let pattern = package.fill(&files.from).value;
            let found = self.matching(&self.made, &pattern, package);
            let existing = files::matching(self.build, &pattern).unwrap_or_default();
            let existing = existing.iter().filter_map(|path| path.strip_prefix(self.build).ok());
            let paths: Vec<&Path> = found.iter().map(PathBuf::as_path).chain(existing).collect();
            if paths.is_empty() && !files.optional {
                problems.extend(self.unmatched(files, &pattern, package));
            }
            places.extend(paths.iter().map(|path| outputs::place(path, files.to.as_deref())));
        }
        // `bundle.data` may bring a program too.
        let has_data = package.rules.iter().any(|rule| !rule.data.is_empty());
        if problems.is_empty() && !plan.files.is_empty() && !has_data {
            let main = matrix.cmake_engine().and_then(|engine| engine.program.as_ref());
            let tester = matrix.engine.as_ref().and_then(|engine| engine.smoke_program.as_ref());
            let programs = main.into_iter().chain(tester);
            problems.extend(programs.filter_map(|name| self.unshipped(name, &places, package)));
        }
        matrix.check(problems)
    }

    /// The files among `paths`, and the folders that hold them, which a pattern matches.
    fn matching(&self, paths: &BTreeSet<String>, pattern: &str, package: &Package) -> Vec<PathBuf> {
        let pattern = outputs::place(pattern.as_ref(), None);
        let program = format!("{pattern}{}", package.platform.exe_suffix());
        let glob = glob::Pattern::new(&pattern).unwrap_or_default();
        let options = glob::MatchOptions { require_literal_separator: true, ..Default::default() };
        let is_match = |path: &&Path| {
            [&pattern, &program].iter().any(|name| *path == Path::new(name))
                || glob.matches_path_with(path, options)
        };
        let all = paths.iter().flat_map(|path| Path::new(path).ancestors());
        all.filter(is_match).map(Path::to_owned).collect()
    }

    /// The error for a pattern that matches no known file; only a warning if it still may.
    fn unmatched(&self, files: &Files, pattern: &str, package: &Package) -> Option<Problem> {
        let (name, platform) = (&package.name, package.platform);
        let message = format!("`{pattern}` matches nothing that {name} builds");
        let endings: &[&str] = match platform.os() {
            Os::Windows => &[".so", ".so*", ".dylib"],
            Os::Linux => &[".dll", ".exe", ".dylib"],
            Os::Macos => &[".dll", ".exe"],
        };
        let help = if endings.iter().any(|ending| pattern.ends_with(ending)) {
            format!(
                "{platform} has no such files: move the pattern under `platforms`, or write `{{ from: \"{pattern}\", optional: true }}`"
            )
        } else if let Some(file) = self.matching(&self.known, pattern, package).first() {
            format!("add the target that makes {} to `targets`", file.display())
        } else if self.has_own_commands || may_be_by_product(pattern) {
            term::warn(format_args!("{message}, unless one of its commands makes it on the side"));
            return None;
        } else {
            let dir = self.build.display();
            format!(
                "correct it, or make it `optional`; `ninja -C {dir} -t targets all` lists the files"
            )
        };
        Some(Problem::new(message).help(help).at(files.from.span.clone()))
    }

    /// The error for a program that the matrix names, if it is at none of the shipped `places`.
    fn unshipped(
        &self,
        name: &At<String>,
        places: &BTreeSet<String>,
        package: &Package,
    ) -> Option<Problem> {
        let path = outputs::place(package.fill(name).value.as_ref(), None);
        let program = format!("{path}{}", package.platform.exe_suffix());
        let is_shipped = |place: &String| *place == path || Path::new(&program).starts_with(place);
        // A command of the project's may make it, unless Ninja is known to.
        let may_appear = self.has_own_commands && !self.known.contains(&program);
        if places.iter().any(is_shipped) || may_appear {
            return None;
        }
        let message = format!("{} has no `{path}`", package.name);
        let help = format!("`files` ships only: {}", join(places));
        Some(Problem::new(message).help(help).at(name.span.clone()))
    }
}
