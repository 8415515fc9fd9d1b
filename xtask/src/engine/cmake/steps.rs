//! The steps of one package's build: configure, check and install. `compile.rs` has the one between.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::join;
use fatship_packaging::Digest;
use fatship_packaging::build::{check_compile_commands, is_native_flag};

use super::failure;
use super::log::{self, FailedStep, Log};
use super::tree::Tree;
use crate::cache::hashes::Hashes;
use crate::compile::Context;
use crate::engine::native::invocation::Invocation;
use crate::engine::native::tools::Tools;
use crate::engine::native::{cross, outputs};
use crate::matrix::Matrix;
use crate::matrix::cmake::CmakeEngine;
use crate::plan::{CmakePlan, Package};
use crate::term::{self, Problem, findings};
use crate::util::files;
use crate::util::process::{self, Tool};

/// Everything that the steps of one package's build need.
pub struct Steps<'a> {
    pub matrix: &'a Matrix,
    pub context: &'a Context<'a>,
    pub ccache: Option<&'a Path>,
    pub engine: &'a CmakeEngine,
    /// The folder that is configured.
    pub top: PathBuf,
    pub package: &'a Package<'a>,
    pub plan: &'a CmakePlan<'a>,
    pub tools: Tools,
    pub invocation: Invocation,
    pub hashes: Hashes,
}

impl Steps<'_> {
    fn cmake(&self, tree: &Tree) -> Tool {
        self.invocation.tool(&self.tools.cmake).dir(&tree.build)
    }

    pub fn ninja(&self, tree: &Tree) -> Tool {
        self.invocation.tool(&self.tools.ninja).dir(&tree.build)
    }

    /// The targets that the matrix names, or else `all`.
    pub fn targets(&self) -> BTreeSet<String> {
        if self.plan.targets.is_empty() {
            return BTreeSet::from(["all".to_owned()]);
        }
        self.plan.targets.iter().map(|target| target.value.clone()).collect()
    }

    pub fn fail(&self, problem: Problem) -> anyhow::Error {
        self.matrix.error([problem])
    }

    /// Runs even when nothing seems changed, since a project may find its sources by pattern.
    pub fn configure(&self, tree: &mut Tree, log: &mut Log) -> Result<()> {
        let args = self.invocation.args();
        let arguments = Digest::of(args.join(OsStr::new("\0")).as_encoded_bytes());
        tree.prepare(self.invocation.identity.clone(), self.targets(), arguments, &self.hashes)?;
        let name = &self.package.name;
        let version = &self.tools.version;
        term::step("Configuring", format_args!("{name} with CMake {version}"));
        let command = self.cmake(tree).args(["-G", "Ninja", "-S"]);
        let command = command.arg(&self.top).arg("-B").arg(&tree.build).args(args);
        let printed = log.run(&command)?.map_err(|failed| self.configure_error(tree, &failed))?;
        let unused =
            join(log::unused_variables(&printed).filter(|name| self.plan.is_set_by_matrix(name)));
        if !unused.is_empty() {
            term::warn(format_args!(
                "the project does not read {unused} for {name}; check the spelling under `defines`"
            ));
        }
        // This removes the files of targets that are gone, such as a component that is now off.
        self.ninja(tree).args(["-t", "cleandead"]).read()?;
        let scripts = self.ninja(tree).args(["-t", "query", "build.ninja"]).output()?;
        tree.configured(arguments, &String::from_utf8_lossy(&scripts.stdout), &self.hashes)
    }

    fn configure_error(&self, tree: &Tree, failed: &FailedStep) -> anyhow::Error {
        let mut problem = failure::of_cmake("configure", self.package, failed, &tree.log);
        let is_confined = self.invocation.defines.contains_key("CMAKE_FIND_ROOT_PATH_MODE_PACKAGE");
        if is_confined && failed.output.to_lowercase().contains("could not find") {
            problem = problem.help(cross::HIDDEN_LIBRARIES_HELP);
        }
        self.fail(problem)
    }

    /// The commands that build the targets, one to a line.
    pub fn commands(&self, tree: &Tree) -> Result<String> {
        let listing = self.ninja(tree).args(["-t", "commands"]).args(self.targets()).output()?;
        if !listing.status.success() {
            return Err(self.unknown_target(tree, &process::text(&listing)));
        }
        Ok(String::from_utf8_lossy(&listing.stdout).into_owned())
    }

    /// Refuses code for the builder's CPU before any is compiled, in custom commands too.
    pub fn refuse_native(&self, commands: &str) -> Result<()> {
        let is_native = |line: &&str| line.split_whitespace().any(is_native_flag);
        let Some(command) = commands.lines().find(is_native) else { return Ok(()) };
        let source = command.rsplit_once(" -c ").and_then(|(_, rest)| rest.split(" -").next());
        let file = match source {
            Some(source) => files::name_of(source.trim_matches('"').as_ref()),
            None => "a source".into(),
        };
        let record = serde_json::json!([{ "file": file, "command": command }]).to_string();
        let mut finding = check_compile_commands("its CMake build", record.as_bytes());
        if let Some(finding) = &mut finding {
            finding.fix =
                format!("turn the project's option for that off under `defines`; {}", finding.fix);
        }
        findings::refuse(&self.package.name, finding.as_slice())
    }

    fn unknown_target(&self, tree: &Tree, printed: &str) -> anyhow::Error {
        let is_unknown = |name: &str| printed.contains(&format!("unknown target '{name}'"));
        let problem = match self.plan.targets.iter().find(|target| is_unknown(&target.value)) {
            Some(target) => {
                let name = &target.value;
                let dir = tree.build.display();
                Problem::new(format!("{} has no target `{name}`", self.package.name))
                    .help(format!("an option may turn it off; `ninja -C {dir} help` lists them"))
                    .at(target.span.clone())
            }
            None => Problem::new(format!("Ninja cannot read the build of {}", self.package.name)),
        };
        self.fail(problem.output(printed))
    }

    pub fn install(&self, tree: &Tree, log: &mut Log) -> Result<Vec<outputs::Output>> {
        let advised = |problem: Problem| {
            let help = "name what to ship under `files`, as paths in the build tree";
            self.fail(problem.help(help).at(self.engine.span.clone()))
        };
        files::remove_folder(&tree.install)?;
        let command = self.cmake(tree).args(["--install", ".", "--prefix"]).arg(&tree.install);
        if let Err(failed) = log.run(&command)? {
            return Err(advised(failure::of_cmake("install", self.package, &failed, &tree.log)));
        }
        if files::children(&tree.install).is_empty() {
            return Err(advised(Problem::new(format!("{} installs nothing", self.package.name))));
        }
        Ok(vec![(String::new(), tree.install.clone())])
    }
}
