//! What the kinds that compile HIP with clang share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_fatbin::bundle;
use fatship_gpu::Arch;

use crate::toolchain::answers::Answers;
use crate::toolchain::compiler::Compiler;
use crate::toolchain::listing;
use crate::util::files::{self, name_of};
use crate::util::process::{self, Tool};

/// What stands before the version in `clang --version`.
pub(super) const BANNER: &str = "clang version ";

/// The arguments that compile one source for one arch. `own` are those of the kind of toolchain.
pub(super) fn device_args(arch: &Arch, is_generic: bool, own: Vec<OsString>) -> Vec<OsString> {
    // The default unit ID is a hash of the paths, which would make the bytes depend on them.
    let mut args: Vec<OsString> =
        ["-x", "hip", "-c", "--cuda-device-only", "-fuse-cuid=none"].map(OsString::from).into();
    args.push(format!("--offload-arch={arch}").into());
    args.extend(own);
    args.push("--no-gpu-bundle-output".into());
    if is_generic {
        args.push("-mcode-object-version=6".into());
    }
    args
}

/// Newer clangs ignore `-MD` when they compile for the device alone, so these go past the driver.
pub(super) fn depfile_args(depfile: &Path) -> Vec<OsString> {
    listing::args(depfile).into_iter().flat_map(|arg| ["-Xclang".into(), arg]).collect()
}

/// What a clang or hipcc prints when asked how it would compile HIP.
pub(super) fn dry_run(compiler: &Compiler) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    fs_err::write(scratch.path().join("empty.hip"), "")?;
    let output = compiler
        .tool()
        .dir(scratch.path())
        .env("HIPCC_VERBOSE", "1")
        .args(compiler.device_args(&Arch::amd("gfx906"), false))
        .args(["-###", "empty.hip"])
        .output()?;
    Ok(process::text(&output))
}

/// The commands that clang printed for `-###`, each as its arguments.
pub fn dry_run_commands(text: &str) -> Vec<Vec<String>> {
    text.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect()
}

/// Finds the programs behind a clang or hipcc by a dry run, and asks which processors they know.
pub(super) fn examine(mut compiler: Compiler, answers: &Answers) -> Result<Compiler> {
    let text = dry_run(&compiler)?;
    let commands = dry_run_commands(&text);
    let programs: Vec<&Path> =
        commands.iter().filter_map(|args| args.first()).map(Path::new).collect();
    let Some(clang) = programs.first() else {
        let reason = text.lines().find(|line| line.contains("error"));
        bail!("it cannot compile HIP: {}", reason.unwrap_or("no reason given"));
    };
    let listing = answers.get("processors", || list_processors(clang))?;
    compiler.processors = listing.lines().filter_map(|line| line.parse().ok()).collect();

    for program in programs {
        compiler.parts.extend(program_parts(program)?);
    }
    let configs = text.lines().filter_map(|line| line.strip_prefix("Configuration file: "));
    compiler.parts.extend(configs.map(PathBuf::from));
    compiler.parts.sort();
    compiler.parts.dedup();
    Ok(compiler)
}

/// What a clang prints when asked for its AMD processors, one to a line.
fn list_processors(clang: &Path) -> Result<String> {
    let question = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"];
    let output = Tool::new(clang).args(question).output()?;
    // A clang without the AMD target fails too, but one that was killed has given no answer.
    if output.status.code().is_none() {
        bail!("it was stopped while it listed its processors");
    }
    Ok(process::text(&output))
}

/// One of LLVM's programs, and the libraries that hold most of it.
pub fn program_parts(program: &Path) -> Result<Vec<PathBuf>> {
    let found = which::which(program).ok().and_then(|found| dunce::canonicalize(found).ok());
    let found =
        found.with_context(|| format!("it needs {}, which is not installed", name_of(program)))?;
    let is_llvm = |path: &PathBuf| {
        let name = name_of(path);
        ["libLLVM", "libclang-cpp"].iter().any(|start| name.starts_with(start))
            && (name.contains(".so") || name.ends_with(".dylib"))
    };
    let libraries = files::children(&found.with_file_name("../lib")).into_iter().filter(is_llvm);
    Ok(libraries.filter_map(|library| dunce::canonicalize(library).ok()).chain([found]).collect())
}

/// The code object in a bundle of one. Any other output is returned as it is.
///
/// clang 22's new offload driver bundles its output even when it is told not to.
pub fn unbundled(output: Vec<u8>) -> Vec<u8> {
    let only_entry = || {
        let (entries, _) = bundle::read((&output).into()).ok()?;
        let [entry] = entries.as_slice() else { return None };
        entry.payload.head(entry.payload.len()).ok()
    };
    only_entry().unwrap_or(output)
}
