//! Builds an engine with CMake and Ninja, in a tree of its own for each package.
//!
//! The `cmake` crate is not used: it takes its settings from a build script's variables, prints
//! for cargo, and panics where a failure must be read and explained.

mod backend;
mod cross;
mod failure;
mod fetch;
mod forecast;
mod invocation;
mod log;
mod outputs;
mod tools;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Version, join};
use fatship_packaging::build::{check_compile_commands, is_native_flag};
use fatship_packaging::{Cpu, Digest};

use crate::compile::Context;
use crate::compile::hashes::Hashes;
use crate::launch::counts::{self, Counts};
use crate::matrix::cmake::Engine;
use crate::matrix::{Matrix, ToolchainKind};
use crate::plan::Package;
use crate::plan::cmake::Cmake;
use crate::problem::Problem;
use crate::tool::Tool;
use crate::toolchain::environments::{Environments, Request};
use crate::toolchain::host::gcc::Gcc;
use crate::{cpu_floor, files, findings, ui};
use forecast::Forecast;
use invocation::{Invocation, Places, slashed};
use log::Log;
pub use tools::OLDEST_CMAKE;
use tools::Tools;
use tree::Tree;

pub struct Builder<'a> {
    matrix: &'a Matrix,
    engine: &'a Engine,
    environments: &'a Environments,
    /// The folder of the top CMakeLists.txt.
    pub source: PathBuf,
}

/// What a build made. No other build touches it while this lives.
pub struct Built {
    pub outputs: Vec<outputs::Output>,
    pub counts: Counts,
    /// The level of CPU that its compiles need, if that is above the baseline.
    pub cpu: Option<Cpu>,
    _tree: Tree,
}

/// All that building a matrix's CMake engine may install, beside its compilers.
pub fn requests(matrix: &Matrix) -> Vec<Request> {
    let locked =
        matrix.toolchains.iter().filter(|t| t.kind == ToolchainKind::Llvm && t.path.is_none());
    let default = Version::new(&[crate::toolchain::environments::DEFAULT_LLVM]);
    let bundlers = locked.map(|t| backend::bundler_request(t.version.as_ref().unwrap_or(&default)));
    bundlers.chain([tools::request()]).collect()
}

impl<'a> Builder<'a> {
    /// Gets the source, so that a wrong one fails before anything is compiled.
    pub fn new(
        matrix: &'a Matrix,
        engine: &'a Engine,
        environments: &'a Environments,
    ) -> Result<Self> {
        let source = fetch::folder(matrix, &engine.source, environments.offline)?;
        if !source.join("CMakeLists.txt").is_file() {
            let problem = Problem::new(format!("{} has no CMakeLists.txt", source.display()))
                .help("point `source`, or its `path`, at the folder of the project's top one");
            return Err(matrix.error([problem.at(engine.source.path.span.clone())]));
        }
        Ok(Self { matrix, engine, environments, source })
    }

    /// The folder that is configured. SYCL code often has a project of its own within the source.
    fn top(&self, plan: &Cmake) -> Result<PathBuf> {
        let Some(folder) = plan.folder else { return Ok(self.source.clone()) };
        let top = self.source.join(&folder.value);
        if !top.join("CMakeLists.txt").is_file() {
            let problem = Problem::new(format!("{} has no CMakeLists.txt", top.display()));
            let help = "`folder` is relative to the engine's `source`";
            return Err(self.matrix.error([problem.help(help).at(folder.span.clone())]));
        }
        Ok(top)
    }

    /// Configures a package's tree, and refuses every mistake that shows before the compile.
    pub fn configure(
        &'a self,
        context: &Context,
        package: &'a Package,
        plan: &'a Cmake,
        gcc: Option<&Gcc>,
    ) -> Result<Configured<'a>> {
        let mut tree = Tree::open(&self.matrix.dir, &package.name)?;
        let hashes = Hashes::open(&files::cache_dir()?);
        let mut inputs = Vec::new();
        for (name, source) in &plan.inputs {
            inputs.push((*name, fetch::folder(self.matrix, source, self.environments.offline)?));
        }
        let top = self.top(plan)?;
        let places = Places { source: &self.source, build: &tree.build, inputs };
        let mut invocation =
            Invocation::new(context, package, plan, &places, gcc, &hashes, self.environments)?;
        let oldest = self.engine.version.clone().max(invocation.cmake.clone());
        let tools = Tools::find(self.environments, oldest)?;
        invocation.define("CMAKE_MAKE_PROGRAM", slashed(&tools.ninja));
        invocation.define("CMAKE_INSTALL_PREFIX", slashed(&tree.install));
        invocation.define("CMAKE_EXPORT_COMPILE_COMMANDS", "ON");
        if self.environments.offline {
            invocation.define("FETCHCONTENT_FULLY_DISCONNECTED", "ON");
        }
        let which = format!("{:?}", (&tools.cmake, &tools.version, &tools.ninja));
        invocation.identity.insert("CMake".into(), which);

        if plan.folder.is_some() {
            invocation.identity.insert("the source's folder".into(), top.display().to_string());
        }

        let mut log = Log::create(&tree.log)?;
        let job = Job { builder: self, top, package, plan, tools, invocation, hashes };
        job.configure(&mut tree, &mut log)?;
        let commands = job.commands(&tree)?;
        job.refuse_native(&commands)?;
        let cpu = cpu_floor::of_ninja(self.matrix, package, &commands)?;
        let forecast = Forecast::read(&job.ninja(&tree), &job.targets(), &tree.build)?;
        forecast.check(self.matrix, package, plan)?;
        let jobs = context.limits.workers(self.engine.memory_mib);
        let linked = forecast.linked;
        Ok(Configured { job, tree, log, jobs, cpu, linked })
    }
}

/// A tree that is ready to compile. No other build touches it while this lives.
pub struct Configured<'a> {
    job: Job<'a>,
    tree: Tree,
    log: Log,
    jobs: usize,
    cpu: Option<Cpu>,
    /// The libraries from outside the tree that the build will link.
    pub linked: Vec<PathBuf>,
}

impl Configured<'_> {
    pub fn build(self) -> Result<Built> {
        let Self { job, mut tree, mut log, jobs, cpu, .. } = self;
        let (matrix, package) = (job.builder.matrix, job.package);
        let counts = job.compile(&mut tree, &mut log, jobs)?;
        let outputs = match job.plan.files.as_slice() {
            [] => job.install(&tree, &mut log)?,
            patterns => outputs::matching(matrix, package, patterns, &tree.build)?,
        };
        job.hashes.save();
        outputs::check_archs(matrix, package, &outputs)?;
        Ok(Built { outputs, counts, cpu, _tree: tree })
    }
}

/// The steps of one package's build.
struct Job<'a> {
    builder: &'a Builder<'a>,
    top: PathBuf,
    package: &'a Package<'a>,
    plan: &'a Cmake<'a>,
    tools: Tools,
    invocation: Invocation,
    hashes: Hashes,
}

impl Job<'_> {
    fn cmake(&self, tree: &Tree) -> Tool {
        self.invocation.tool(&self.tools.cmake).dir(&tree.build)
    }

    fn ninja(&self, tree: &Tree) -> Tool {
        self.invocation.tool(&self.tools.ninja).dir(&tree.build)
    }

    fn targets(&self) -> BTreeSet<String> {
        let named = self.plan.targets.iter().map(|target| target.value.clone());
        named.chain(self.plan.targets.is_empty().then(|| "all".to_owned())).collect()
    }

    fn fail(&self, problem: Problem) -> anyhow::Error {
        self.builder.matrix.error([problem])
    }

    /// Runs even when nothing seems changed, since a project may find its sources by pattern.
    fn configure(&self, tree: &mut Tree, log: &mut Log) -> Result<()> {
        let args = self.invocation.args();
        let arguments = Digest::of(format!("{args:?}").as_bytes());
        tree.prepare(self.invocation.identity.clone(), self.targets(), arguments, &self.hashes)?;
        let (name, version) = (&self.package.name, &self.tools.version);
        ui::step("Configuring", format_args!("{name} with CMake {version}"));
        let command = self.cmake(tree).args(["-G", "Ninja", "-S"]);
        let command = command.arg(&self.top).arg("-B").arg(&tree.build).args(args);
        let said = log.run(&command)?.map_err(|failed| {
            let problem = failure::of_cmake("configure", self.package, &failed, &tree.log);
            let is_confined =
                self.invocation.defines.contains_key("CMAKE_FIND_ROOT_PATH_MODE_PACKAGE");
            let is_not_found = failed.output.to_lowercase().contains("could not find");
            self.fail(if is_confined && is_not_found {
                problem.help(cross::UNSEEN)
            } else {
                problem
            })
        })?;
        let unused = join(log::unused_variables(&said).filter(|name| self.plan.is_users(name)));
        if !unused.is_empty() {
            ui::warn(format_args!(
                "the project does not read {unused} for {name}; check the spelling under `defines`"
            ));
        }
        // The files of a target that is gone, such as those of a component that is now off.
        self.ninja(tree).args(["-t", "cleandead"]).read()?;
        let scripts = self.ninja(tree).args(["-t", "query", "build.ninja"]).output()?;
        tree.configured(arguments, &String::from_utf8_lossy(&scripts.stdout), &self.hashes)
    }

    /// The commands that build the targets, one to a line.
    fn commands(&self, tree: &Tree) -> Result<String> {
        let listing = self.ninja(tree).args(["-t", "commands"]).args(self.targets()).output()?;
        if !listing.status.success() {
            return Err(self.unknown_target(tree, &crate::tool::text(&listing)));
        }
        Ok(String::from_utf8_lossy(&listing.stdout).into_owned())
    }

    /// Refuses code for the builder's CPU before any is compiled, in custom commands too.
    fn refuse_native(&self, commands: &str) -> Result<()> {
        let is_native = |line: &&str| line.split_whitespace().any(is_native_flag);
        let Some(command) = commands.lines().find(is_native) else { return Ok(()) };
        let source = command.rsplit_once(" -c ").and_then(|(_, rest)| rest.split(" -").next());
        let file =
            source.map_or("a source".into(), |s| files::name_of(s.trim_matches('"').as_ref()));
        let record = serde_json::json!([{ "file": file, "command": command }]).to_string();
        let finding = check_compile_commands("its CMake build", record.as_bytes()).map(|mut f| {
            f.fix = format!("turn the project's option for that off under `defines`; {}", f.fix);
            f
        });
        findings::refuse(&self.package.name, finding.as_slice())
    }

    fn unknown_target(&self, tree: &Tree, said: &str) -> anyhow::Error {
        let is_it = |name: &str| said.contains(&format!("unknown target '{name}'"));
        let problem = match self.plan.targets.iter().find(|target| is_it(&target.value)) {
            Some(target) => {
                let (name, dir) = (&target.value, tree.build.display());
                Problem::new(format!("{} has no target `{name}`", self.package.name))
                    .help(format!("an option may turn it off; `ninja -C {dir} help` lists them"))
                    .at(target.span.clone())
            }
            None => Problem::new(format!("Ninja cannot read the build of {}", self.package.name)),
        };
        self.fail(problem.output(said))
    }

    fn compile(&self, tree: &mut Tree, log: &mut Log, jobs: usize) -> Result<Counts> {
        let (name, path) = (&self.package.name, tree.log.display());
        ui::step("Building", format_args!("{name}, {jobs} at a time; the log is {path}"));
        let counted = tree.log.with_file_name("launch.json");
        let _ = std::fs::remove_file(&counted);
        // The launcher runs in the tree, from where a relative folder would be another.
        let ninja = self
            .ninja(tree)
            .env(counts::VARIABLE, &counted)
            .env("FATSHIP_CACHE", files::cache_dir()?);
        let result = log.run(&ninja.arg(format!("-j{jobs}")).args(self.targets()))?;
        tree.built(&self.ninja(tree).args(["-t", "deps"]).read()?, &self.hashes)?;
        let share = (jobs, self.builder.engine.memory_mib);
        result.map_err(|failed| {
            self.fail(failure::of_build(self.package, &failed, &tree.log, share))
        })?;
        let counts = Counts::read(&counted);
        counts
            .lines()
            .iter()
            .filter(|_| counted.exists())
            .for_each(|line| ui::step("Launched", line));
        if let Some(why) = counts.why_mostly_unsplit() {
            ui::warn(format_args!(
                "most HIP compiles of {name} were not split by arch, because of {why}; so a changed arch list compiles every arch again"
            ));
        }
        Ok(counts)
    }

    fn install(&self, tree: &Tree, log: &mut Log) -> Result<Vec<outputs::Output>> {
        let advised = |problem: Problem| {
            let help = "name what to ship under `files`, as paths in the build tree";
            self.fail(problem.help(help).at(self.builder.engine.span.clone()))
        };
        remove(&tree.install)?;
        log.run(&self.cmake(tree).args(["--install", ".", "--prefix"]).arg(&tree.install))?
            .map_err(|failed| {
                advised(failure::of_cmake("install", self.package, &failed, &tree.log))
            })?;
        if files::children(&tree.install).is_empty() {
            return Err(advised(Problem::new(format!("{} installs nothing", self.package.name))));
        }
        Ok(vec![(String::new(), tree.install.clone())])
    }
}

/// Removes a folder, if it is there.
fn remove(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs_err::remove_dir_all(dir)?;
    }
    Ok(())
}
