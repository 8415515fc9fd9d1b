//! What a unit is made from. One description gives both its cache key and why it is stale.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Arch, Capability, join};
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use super::context::{Context, toolchain_name};
use crate::cache::hashes::Hashes;
use crate::matrix::Component;
use crate::plan::Decision;
use crate::term::Problem;
use crate::toolchain::Compiler;

/// The variables through which the environment changes what a compiler makes.
pub const VARIABLES: &[&str] = &[
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "INCLUDE",
    "CCC_OVERRIDE_OPTIONS",
    "SOURCE_DATE_EPOCH",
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
    pub args: Vec<OsString>,
    /// The flags among `args` that the matrix gave.
    pub flags: Vec<&'a String>,
    pub recipe: Recipe,
    pub key: Digest,
}

/// What is known of a unit before it is compiled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    compiler: Digest,
    pub args: Vec<String>,
    environment: BTreeMap<String, String>,
    pub source: Digest,
}

/// A hash of the compiler's place, its own words and the content of its parts.
pub fn identity(compiler: &Compiler, hashes: &Hashes) -> Result<Digest> {
    let parts = compiler.parts.iter().map(|part| hashes.of(part)).collect::<Result<Vec<_>, _>>()?;
    let all = (compiler.program.to_string_lossy(), &compiler.banner, parts);
    Ok(Digest::of(&serde_json::to_vec(&all)?))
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
        let (component, compiler) = (decision.component, context.compiler(decision));
        let (catalog, dir) = (&context.matrix.catalog, &context.matrix.dir);
        let mut args = compiler.device_args(arch, catalog.is_generic(arch));
        let mut defines = decision.defines.to_vec();
        if let Some(info) = catalog.info(arch) {
            let wave = component.wave.unwrap_or(info.wave);
            let has = |capability: &&Capability| match capability {
                Capability::Wave32 => wave == 32,
                Capability::Wave64 => wave == 64,
                other => info.has(**other),
            };
            let name = |capability: &Capability| capability.name().to_uppercase().replace('-', "_");
            defines.extend([
                format!("FATSHIP_WAVE_SIZE={wave}"),
                format!("FATSHIP_LDS_BYTES={}", info.lds),
            ]);
            defines.extend(
                Capability::ALL.iter().filter(has).map(|c| format!("FATSHIP_HAS_{}=1", name(c))),
            );
            if matches!(arch, Arch::Amd(_)) && wave > info.wave {
                args.push("-mwavefrontsize64".into());
            }
        }
        args.extend(defines.iter().map(|define| format!("-D{define}").into()));
        args.extend(component.include.iter().map(|include| format!("-I{}", include.value).into()));
        let flags: Vec<&String> =
            decision.toolchain.iter().flat_map(|t| &t.flags).chain(&component.flags).collect();
        args.extend(flags.iter().map(OsString::from));
        // A name that starts with a dash or an at sign would be read as an option.
        args.push(
            if source.starts_with(['-', '@']) { format!("./{source}") } else { source.to_owned() }
                .into(),
        );

        if let Some(arg) = args.iter().find(|arg| compiler.would_expand(arg)) {
            let message = format!(
                "{compiler} would hand `{}` to a shell, which would change it",
                arg.display()
            );
            let problem = Problem::new(message)
                .help("use no `$` or backtick in its sources' names, folders and flags");
            return Err(context.matrix.error([problem.at(component.span.clone())]));
        }

        let set = |name: &&str| {
            Some(((*name).to_owned(), std::env::var_os(name)?.to_string_lossy().into_owned()))
        };
        let recipe = Recipe {
            compiler: identity,
            args: args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect(),
            environment: VARIABLES.iter().filter_map(set).collect(),
            source: hashes.of(&dir.join(source))?,
        };
        let key = Digest::of(&serde_json::to_vec(&recipe)?);
        let toolchain = toolchain_name(decision);
        Ok(Self { component, source, arch, toolchain, compiler, dir, args, flags, recipe, key })
    }
}

impl fmt::Display for Unit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.component.name, self.source, self.arch)
    }
}

impl Recipe {
    /// How this differs from an earlier recipe for the same source.
    pub fn changes(&self, old: &Self, source: &str) -> Vec<String> {
        let only_in = |a: &Self, b: &Self| join(a.args.iter().filter(|arg| !b.args.contains(arg)));
        let flags = match (only_in(self, old), only_in(old, self)) {
            (added, removed) if added.is_empty() && removed.is_empty() => "reordered".to_owned(),
            (added, removed) if removed.is_empty() => format!("added {added}"),
            (added, removed) if added.is_empty() => format!("removed {removed}"),
            (added, removed) => format!("added {added}; removed {removed}"),
        };
        let variables = VARIABLES
            .iter()
            .filter(|name| self.environment.get(**name) != old.environment.get(**name));
        let changes = [
            (self.compiler != old.compiler, "the compiler changed".to_owned()),
            (self.args != old.args, format!("the flags changed ({flags})")),
            (
                self.environment != old.environment,
                format!("the variable {} changed", join(variables)),
            ),
            (self.source != old.source, format!("{source} changed")),
        ];
        changes.into_iter().filter_map(|(changed, what)| changed.then_some(what)).collect()
    }
}
