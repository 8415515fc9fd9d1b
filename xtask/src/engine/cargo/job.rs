//! Settles all that cargo is given for one package, and refuses what shows before a compile.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use fatship_gpu::{Platform, arch_lists, join};
use fatship_packaging::{Cpu, Digest};

use super::inputs::{ANY_OF_MATRIX, Inputs};
use super::project::Project;
use super::rustflags;
use super::target::{Linker, Target};
use super::toolchain::{COMPUTE_CAP, GpuCompiler, Native};
use super::workspace::{Selection, cargo_home};
use crate::cache::Layout;
use crate::cache::hashes::Hashes;
use crate::compile::Context;
use crate::engine::native::invocation::{Folders, Invocation};
use crate::engine::native::tools::Tools;
use crate::matrix::placeholders;
use crate::plan::split_help;
use crate::plan::{CargoPlan, Package};
use crate::term::Problem;
use crate::toolchain::host::Host;
use crate::toolchain::host::gcc::Gcc;

/// Such flags, `-march=native` above all, would carry the builder's PC into the package.
const IGNORED_VARIABLES: [&str; 6] =
    ["CFLAGS", "CXXFLAGS", "TARGET_CFLAGS", "TARGET_CXXFLAGS", "HOST_CFLAGS", "HOST_CXXFLAGS"];
/// The crates that compile for one arch, which they take from [`COMPUTE_CAP`].
pub const TAKE_ONE_ARCH: [&str; 2] = ["cudaforge", "bindgen_cuda"];

/// One package's run of cargo.
pub struct Job<'a> {
    pub context: &'a Context<'a>,
    pub package: &'a Package<'a>,
    pub plan: &'a CargoPlan<'a>,
    pub selection: Selection,
    pub target: Target,
    pub target_dir: PathBuf,
    pub inputs: Inputs,
    /// The level of CPU that its Rust code needs.
    pub cpu: Option<Cpu>,
}

impl<'a> Job<'a> {
    pub fn new(
        project: &Project,
        context: &'a Context<'a>,
        package: &'a Package<'a>,
        host: &Host,
    ) -> Result<Self> {
        let Project { settings, workspace, rust, environments, .. } = project;
        let plan = package.cargo.as_ref().context("the plan has no cargo settings")?;
        let selection =
            workspace.select(settings, plan).map_err(|problem| context.matrix.error([problem]))?;
        let flags = plan.env.get(rustflags::VARIABLE).map_or("", String::as_str);
        let flags: Vec<String> = flags.split_whitespace().map(str::to_owned).collect();
        let linker = match &host.gcc {
            Some(gcc) => Linker::Gcc(gcc),
            None if settings.has_own_kernels => Linker::Machine,
            None => Linker::LockedGlibc,
        };
        let target_dir = target_dir(&workspace.target_dir, package.platform, linker, &flags);
        let target = Target::prepare(package.platform, linker, rust, environments, &target_dir)?;
        let cpu = rustflags::cpu_floor(package, &flags, &target.triple, &settings.path)?;

        let inputs = common_inputs(context, package)?;
        let mut job = Self { context, package, plan, selection, target, target_dir, inputs, cpu };
        let compiler = match settings.has_own_kernels {
            true => job.add_toolchain(project, host.gcc.as_ref())?,
            false => None,
        };
        job.add_users_variables(compiler);
        Ok(job)
    }

    /// Gives the build scripts the archs and the compilers, and returns the GPU's.
    fn add_toolchain(
        &mut self,
        project: &Project,
        gcc: Option<&Gcc>,
    ) -> Result<Option<GpuCompiler>> {
        let Self { context, package, plan, .. } = *self;
        let environments = project.environments;
        let crates = self.crates(project)?;
        self.check_one_arch(&crates)?;

        let hashes = Hashes::open(&Layout::find()?);
        let home = cargo_home();
        let folders = Folders {
            source: &project.workspace.root,
            build: &self.target_dir,
            inputs: Vec::new(),
            crates: home.as_deref(),
        };
        let invocation =
            Invocation::new(context, package, &plan.cmake, &folders, gcc, &hashes, environments)?;
        hashes.save();
        let tools = match crates.contains("cmake") {
            true => Some(Tools::find(environments, invocation.oldest_cmake.clone())?),
            false => None,
        };
        let native = Native { context, package, target: &self.target, gcc, invocation, tools };
        native.add_to(&mut self.inputs)
    }

    /// The names of all the crates that cargo is going to build.
    fn crates(&self, project: &Project) -> Result<BTreeSet<String>> {
        let output = project
            .cargo("tree")
            .args([
                "--quiet",
                "--edges=normal,build",
                "--prefix=none",
                "--target",
                &self.target.triple,
            ])
            .args(&self.selection.args)
            .output()?;
        if !output.status.success() {
            let message = format!("cargo cannot find the dependencies of {}", self.package.name);
            return Err(Problem::new(message)
                .output(String::from_utf8_lossy(&output.stderr))
                .into());
        }
        let lines = String::from_utf8_lossy(&output.stdout);
        Ok(lines.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect())
    }

    /// With no arch in its variable, such a crate would build for the card of this PC.
    fn check_one_arch(&self, crates: &BTreeSet<String>) -> Result<(), Problem> {
        let Package { name, archs, .. } = self.package;
        let has_several = arch_lists::compute_caps(archs).len() > 1;
        match TAKE_ONE_ARCH.iter().find(|own| crates.contains(**own)) {
            Some(one) if has_several && !self.plan.env.contains_key(COMPUTE_CAP) => {
                let message =
                    format!("{name} has {}, and {one} compiles for one arch", join(archs));
                Err(Problem::new(message).help(split_help(self.package)))
            }
            _ => Ok(()),
        }
    }

    /// The matrix's variables replace ours.
    fn add_users_variables(&mut self, compiler: Option<GpuCompiler>) {
        let text = |path: Option<&Path>| path.unwrap_or(Path::new("")).display().to_string();
        let program = text(compiler.as_ref().map(|compiler| &*compiler.program));
        let sdk = text(compiler.as_ref().and_then(|compiler| compiler.sdk.as_deref()));
        let matrix = text(Some(&self.context.matrix.dir));
        let values = [("compiler", &*program), ("sdk", &*sdk), ("matrix", &*matrix)];
        for (&name, value) in &self.plan.env {
            let value = placeholders::fill(value, &values);
            self.inputs.add_marker(name, ANY_OF_MATRIX);
            let for_target = self.target.variable(name);
            match name {
                rustflags::VARIABLE => {
                    self.target.rustflags.extend(value.split_whitespace().map(OsString::from));
                }
                // The `cc` and `cmake` crates would prefer ours for the target.
                "CC" | "CXX" | "AR" | "CMAKE_TOOLCHAIN_FILE" => {
                    self.inputs.set_tool(for_target, &value);
                    self.inputs.set(name, value);
                }
                _ => self.inputs.set_in_family(name, value),
            }
        }
    }

    /// The hash of all that its product depends on. Two packages share one only if this is equal.
    pub fn key(&self) -> Result<Digest> {
        let files = self.plan.files.iter();
        let files: Vec<_> =
            files.map(|own| (self.package.fill(&own.from).value, &own.to, own.optional)).collect();
        let folder = self.target_dir.as_os_str().as_encoded_bytes();
        let all = (folder, &self.selection, self.inputs.fingerprint(), files);
        Ok(Digest::of(&serde_json::to_vec(&all)?))
    }
}

/// A folder for each rustc and each set of its flags, since cargo would otherwise rebuild all.
///
/// A cross-build has another rustc, and so cannot share even its macros with the host's build.
fn target_dir(own: &Path, platform: Platform, linker: Linker, flags: &[String]) -> PathBuf {
    let linker = match linker {
        Linker::LockedGlibc if flags.is_empty() && Platform::host() == Some(platform) => {
            return own.to_owned();
        }
        Linker::LockedGlibc if flags.is_empty() => return own.join(platform.name()),
        Linker::LockedGlibc => "glibc",
        Linker::Gcc(gcc) => &gcc.name(),
        Linker::Machine => "machine",
    };
    let hash = Digest::of(format!("{linker} {}", flags.join(" ")).as_bytes());
    own.join(format!("{platform}-{}", hash.short()))
}

/// What every Rust engine gets, whoever compiles its kernels.
fn common_inputs(context: &Context, package: &Package) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for name in IGNORED_VARIABLES.into_iter().chain(["FATSHIP_PLAN"]) {
        inputs.remove(name);
    }
    inputs.set_in_family("FATSHIP_DEFINES", package.defines.join(";"));
    if let Some(macos) = &package.policy.min_macos {
        inputs.set("MACOSX_DEPLOYMENT_TARGET", macos.to_string());
    }
    for (name, value) in component_variables(context)? {
        inputs.set_in_family(name, value);
    }
    Ok(inputs)
}

/// The sources and include folders of each component, for the engine's build script.
fn component_variables(context: &Context) -> Result<Vec<(String, OsString)>> {
    let dir = &context.matrix.dir;
    let mut variables = Vec::new();
    for component in &context.matrix.components {
        let unlistable =
            || format!("the paths of component `{}` cannot be passed to cargo", component.name);
        let sources = context.sources.of(&component.name).iter().map(|path| dir.join(path));
        let sources = std::env::join_paths(sources).with_context(unlistable)?;
        let includes = component.include.iter().map(|path| dir.join(&path.value));
        let includes = std::env::join_paths(includes).with_context(unlistable)?;
        let name = component.variable();
        variables.push((format!("FATSHIP_SOURCES_{name}"), sources));
        variables.push((format!("FATSHIP_INCLUDES_{name}"), includes));
    }
    Ok(variables)
}
