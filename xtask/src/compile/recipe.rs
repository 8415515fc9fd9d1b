//! What a unit is made from. One description gives both its cache key and why it is stale.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Arch, Capability, join};
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use super::context::{Context, toolchain_name};
use crate::cache::hashes::Hashes;
use crate::cache::key_of;
use crate::cache::roots::Roots;
use crate::cache::traces::CLOCK_VARIABLE;
use crate::derive::without_arch;
use crate::matrix::Component;
use crate::plan::Decision;
use crate::term::Problem;
use crate::toolchain::Compiler;
use crate::util::files;

/// The variables through which the environment changes what a compiler makes.
pub const VARIABLES: &[&str] = &[
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "INCLUDE",
    "CCC_OVERRIDE_OPTIONS",
    CLOCK_VARIABLE,
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_PLATFORM",
    "HIP_CLANG_PATH",
    "HIP_DEVICE_LIB_PATH",
    "DEVICE_LIB_PATH",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "PTXAS_FLAGS",
    "CUDAFE_FLAGS",
    "INCLUDES",
];

/// One source for one arch.
pub struct Unit<'a> {
    pub component: &'a Component,
    pub source: &'a str,
    pub arch: &'a Arch,
    pub toolchain: &'a str,
    pub compiler: &'a Compiler,
    /// Where the compiler runs: the matrix's folder, so that paths and keys are the same anywhere.
    pub dir: &'a Path,
    pub args: Vec<String>,
    pub roots: Roots,
    /// The flags among `args` that the matrix gave.
    pub flags: Vec<&'a String>,
    pub recipe: Recipe,
    pub key: Digest,
}

/// What is known of a unit before it is compiled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub compiler: Digest,
    /// With the roots masked in those that fatship adds. The user's own may put a path into the code.
    pub args: Vec<String>,
    environment: BTreeMap<String, String>,
    pub source: Digest,
}

/// A hash of the compiler's name, its version and the content of its parts, wherever it is installed.
pub fn identity(compiler: &Compiler, hashes: &Hashes) -> Result<Digest> {
    let mut parts = BTreeSet::new();
    for part in &compiler.parts {
        parts.insert((files::name_of(part), hashes.of(part)?));
    }
    let names_folder = |line: &&str| {
        ["InstalledDir: ", "Configuration file: "].iter().any(|start| line.starts_with(start))
    };
    let banner: Vec<&str> = compiler.banner.lines().filter(|line| !names_folder(line)).collect();
    key_of(&(files::name_of(&compiler.program), banner, parts))
}

impl<'a> Unit<'a> {
    pub fn new(
        context: &'a Context,
        decision: &Decision<'a>,
        source: &'a str,
        arch: &'a Arch,
        identity: Digest,
        hashes: &Hashes,
    ) -> Result<Self> {
        let component = decision.component;
        let compiler = context.compiler(decision);
        let catalog = &context.matrix.catalog;
        let dir = &context.matrix.dir;
        let own = compiler.device_args(arch, catalog.is_generic(arch));
        let mut args: Vec<String> =
            own.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let roots = roots(dir, compiler, &args);
        let mut defines = decision.defines.to_vec();
        if let Some(info) = catalog.info(arch) {
            let wave = component.wave.unwrap_or(info.wave);
            defines.push(format!("FATSHIP_WAVE_SIZE={wave}"));
            defines.push(format!("FATSHIP_LDS_BYTES={}", info.lds));
            for capability in Capability::ALL.iter() {
                let is_present = match capability {
                    Capability::Wave32 => wave == 32,
                    Capability::Wave64 => wave == 64,
                    other => info.has(*other),
                };
                if is_present {
                    let name = capability.name().to_uppercase().replace('-', "_");
                    defines.push(format!("FATSHIP_HAS_{name}=1"));
                }
            }
            if matches!(arch, Arch::Amd(_)) && wave > info.wave {
                args.push("-mwavefrontsize64".into());
            }
        }
        args.extend(defines.iter().map(|define| format!("-D{define}")));
        args.extend(component.include.iter().map(|include| format!("-I{}", include.value)));
        let toolchain_flags = decision.toolchain.iter().flat_map(|toolchain| &toolchain.flags);
        let flags: Vec<&String> = toolchain_flags.chain(&component.flags).collect();
        args.extend(flags.iter().copied().cloned());
        args.push(source_argument(source));

        if let Some(arg) = args.iter().find(|arg| compiler.would_expand(arg.as_ref())) {
            let message =
                format!("{compiler} would hand `{arg}` to a shell, which would change it");
            let problem = Problem::new(message)
                .help("use no `$` or backtick in its sources' names, folders and flags");
            return Err(context.matrix.error([problem.at(component.span.clone())]));
        }

        let mut masked_args = args.clone();
        for arg in &mut masked_args[..own.len()] {
            *arg = roots.mask_argument(arg);
        }
        let recipe = Recipe {
            compiler: identity,
            args: masked_args,
            environment: compiler_environment(&roots),
            source: hashes.of(&dir.join(source))?,
        };
        let key = key_of(&recipe)?;
        let toolchain = toolchain_name(decision);
        Ok(Self {
            component,
            source,
            arch,
            toolchain,
            compiler,
            dir,
            args,
            roots,
            flags,
            recipe,
            key,
        })
    }
}

/// The project's folder, and those of the compiler's install. `own` are fatship's arguments for it.
fn roots(dir: &Path, compiler: &Compiler, own: &[String]) -> Roots {
    let real = dunce::canonicalize(&compiler.program).unwrap_or_default();
    let installs = [&compiler.program, &real].map(|program| program.ancestors().nth(2)?.to_str());
    let values = own.iter().filter_map(|arg| Some(arg.split_once('=')?.1));
    Roots::new(dir, installs.into_iter().flatten().chain(values))
}

/// A source as an argument. A name that starts with `-` or `@` would be read as an option.
fn source_argument(source: &str) -> String {
    if source.starts_with(['-', '@']) { format!("./{source}") } else { source.into() }
}

/// Those of [`VARIABLES`] that are set, with their values.
pub fn compiler_environment(roots: &Roots) -> BTreeMap<String, String> {
    let mut environment = BTreeMap::new();
    for &name in VARIABLES {
        if let Some(value) = std::env::var_os(name) {
            let value = value.to_string_lossy();
            // Any other variable may hold flags.
            let value =
                if name.ends_with("_PATH") { roots.mask(&value) } else { value.into_owned() };
            environment.insert(name.to_owned(), value);
        }
    }
    environment
}

impl fmt::Display for Unit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.component.name, self.source, self.arch)
    }
}

impl Recipe {
    /// Its key without the arch, which the recipes of that arch's siblings have too.
    pub fn key_without(&self, arch: &Arch) -> Result<Digest> {
        let mut recipe = self.clone();
        for arg in recipe.args.iter_mut().filter(|arg| arg.starts_with("--offload-arch=")) {
            *arg = without_arch(arg, arch);
        }
        key_of(&recipe)
    }

    /// How this differs from an earlier recipe for the same source.
    pub fn changes(&self, old: &Self, source: &str) -> Vec<String> {
        let mut changes = Vec::new();
        if self.compiler != old.compiler {
            changes.push("the compiler changed".to_owned());
        }
        if self.args != old.args {
            changes.push(format!("the flags changed ({})", self.flag_changes(old)));
        }
        if self.environment != old.environment {
            let differs = |name: &&str| self.environment.get(*name) != old.environment.get(*name);
            let names = join(VARIABLES.iter().copied().filter(differs));
            changes.push(format!("the variable {names} changed"));
        }
        if self.source != old.source {
            changes.push(format!("{source} changed"));
        }
        changes
    }

    fn flag_changes(&self, old: &Self) -> String {
        let added = join(self.args.iter().filter(|arg| !old.args.contains(arg)));
        let removed = join(old.args.iter().filter(|arg| !self.args.contains(arg)));
        match (added.as_str(), removed.as_str()) {
            ("", "") => "reordered".to_owned(),
            (_, "") => format!("added {added}"),
            ("", _) => format!("removed {removed}"),
            _ => format!("added {added}; removed {removed}"),
        }
    }
}
