//! The compiler launcher: one HIP compile as a device pass for each arch, a bundle and a host pass.
//!
//! The compiler's own driver says which programs it would run, and the launcher runs exactly those.
//! So the code is the same as the plain compiler's. A pass's cache key is made from its commands,
//! into which the driver has already turned the flags, variables and configuration files.

mod coff;
mod command;
pub mod counts;
mod elf;
mod flags;
mod keyed;
pub mod nvcc;
mod nvcc_command;
mod others;
mod outcome;
mod passes;
mod placeholder;
mod recognise;
mod request;
mod runner;
pub mod slots;
mod split;
mod steps;
mod whole;
mod wrapper;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use fatship_gpu::Arch;

use crate::cache::remote::Remote;
use crate::cache::store::Store;
use crate::cache::{Layout, gc};
use crate::derive::{self, Deriver, Output};
use crate::term;
use crate::util::files;
use command::HipCompile;
use counts::Counts;
use keyed::Shared;
pub use others::CACHER_VARIABLE;
use outcome::{PassFailure, print_diagnostics};
pub use recognise::{archs_in, has_unlaunched_device_code};
use request::Request;
use runner::Runner;
use slots::Slots;
use split::SplitCompile;

/// Lists archs, with commas between them. A build that makes no package sets it to have only those compiled.
pub const ONLY_ARCHS_VARIABLE: &str = "FATSHIP_LAUNCH_ONLY";

/// The object file of a compile, and the passes that made it.
struct BuiltObject {
    object: Vec<u8>,
    /// The host's pass is the last.
    passes: Vec<Output>,
    /// The arch of each device pass.
    archs: Vec<Arch>,
}

/// What came of a compile: its object, or the compiler's refusal.
type Outcome = Result<BuiltObject, PassFailure>;

/// Runs one compiler command through the cache.
///
/// If the options ask to verify, it also compiles plainly, and fails if the two objects differ.
/// With `explain`, it says why a pass was not derived or not cached.
pub fn run(
    compiler: &Path,
    args: &[OsString],
    options: derive::Options,
    explain: bool,
) -> Result<ExitCode> {
    let slots = Slots::from_environment()?;
    let run_uncached = |why: &str| {
        let _slot = slots.take();
        Counts::of_unsplit(why).add();
        others::run(compiler, args)
    };
    let mut compile = match request::read(compiler, args) {
        Request::Hip(compile) => compile,
        Request::Uncacheable(why) => return run_uncached(&why),
        Request::Other => {
            let _slot = slots.take();
            return others::run_cached(compiler, args);
        }
    };
    if let Ok(list) = std::env::var(ONLY_ARCHS_VARIABLE) {
        let archs: Vec<Arch> = list.split(',').filter_map(|arch| arch.parse().ok()).collect();
        compile.keep_archs(&archs);
    }
    let dir = std::env::current_dir()?;
    let cache = Layout::find()?;
    let limit = gc::limit()?;
    let remote = Remote::for_launcher(&cache)?;
    let scratch = tempfile::tempdir()?;
    let deriver = Deriver { store: Store::open(&cache, remote.as_ref()), options };
    let source = compile.source.clone();
    let shared = Shared::new(&deriver.store.hashes, &dir, &source, scratch.path());
    let runner = Runner { deriver: &deriver, shared, slots: &slots };

    let outcome = compile_through_cache(compiler, &mut compile, &runner);
    deriver.store.hashes.save();
    let why_whole = compile.unsplittable.as_deref();
    let Some(outcome) = outcome else {
        return run_uncached(why_whole.unwrap_or_default());
    };
    let BuiltObject { object, passes, archs } = match outcome {
        Ok(made) => made,
        Err(failed) => {
            let counts = why_whole.map(Counts::of_unsplit).unwrap_or_default();
            counts.add();
            return Ok(failed.report(&compile.output));
        }
    };
    for pass in &passes {
        print_diagnostics(&pass.diagnostics);
    }
    for (index, pass) in passes.iter().enumerate() {
        let arch = archs.get(index).map(|arch| format!(" {arch}")).unwrap_or_default();
        for (verb, why) in pass.explanations().iter().filter(|_| explain) {
            term::step(verb, format_args!("{source}{arch}: {why}"));
        }
        deriver.check(&pass.origin)?;
    }
    if options.verifies {
        let _slot = slots.take();
        compare_with_plain(compiler, &compile, scratch.path(), &object)?;
    }
    compile.write_depfile(&passes)?;
    files::write_unsynced(&compile.output, &object)?;
    match why_whole {
        Some(why) => Counts::of_whole(why, &passes[0]).add(),
        None => Counts::of_split(&passes).add(),
    }
    gc::prune_if_due(&cache, limit);
    Ok(ExitCode::SUCCESS)
}

/// Compiles in passes if it can, and else as a whole. It notes in `compile` why it could not split.
///
/// Returns `None` if the compile cannot be cached in either way.
fn compile_through_cache(
    compiler: &Path,
    compile: &mut HipCompile,
    runner: &Runner,
) -> Option<Outcome> {
    if compile.unsplittable.is_none() {
        match compile_split(compiler, compile, runner) {
            Ok(outcome) => return Some(outcome),
            Err(why) => compile.unsplittable = Some(format!("{why:#}")),
        }
    }
    compile_whole(compiler, compile, runner).ok()
}

/// Runs a pass for each arch and one for the host. An error says why the compile cannot be split.
fn compile_split(compiler: &Path, compile: &mut HipCompile, runner: &Runner) -> Result<Outcome> {
    let (split, warnings) = SplitCompile::ask(compiler, compile, runner.shared.scratch)?;
    if split.records_command_line() && !compile.args.iter().any(|arg| arg == flags::NO_COMMAND_LINE)
    {
        compile.args.push(flags::NO_COMMAND_LINE.into());
        return compile_split(compiler, compile, runner);
    }
    print_diagnostics(&warnings);
    let archs: Option<Vec<Arch>> = split.devices.iter().map(|pass| pass.arch.clone()).collect();
    let archs = archs.context(steps::UNKNOWN_STEPS)?;
    let mut passes =
        match runner.run_all(&split.devices, compile.workers.max(runner.slots.count))? {
            Ok(passes) => passes,
            Err(failed) => return Ok(Err(failed)),
        };
    let outputs: Vec<&[u8]> = passes.iter().map(|pass| pass.code.as_slice()).collect();
    let bundle = split.join(&outputs)?;

    fs_err::write(&split.bundle, placeholder::BYTES)?;
    let host = match runner.run(&split.host)? {
        Ok(host) => host,
        Err(failed) => return Ok(Err(failed.with_warnings_of(&passes))),
    };
    let object = if is_elf(&host.code) {
        elf::with_bundle(&host.code, &bundle)?
    } else {
        coff::with_bundle(&host.code, &bundle)?
    };
    passes.push(host);
    Ok(Ok(BuiltObject { object, passes, archs }))
}

/// Runs the compile as one pass. An error means that it cannot be cached.
fn compile_whole(compiler: &Path, compile: &HipCompile, runner: &Runner) -> Result<Outcome> {
    let (pass, warnings) = whole::ask(compiler, compile, runner.shared.scratch)?;
    print_diagnostics(&warnings);
    let outcome = runner.run(&pass)?;
    Ok(outcome.map(|output| BuiltObject {
        object: output.code.clone(),
        passes: vec![output],
        archs: Vec::new(),
    }))
}

fn is_elf(object: &[u8]) -> bool {
    object.starts_with(&object::elf::ELFMAG)
}

/// Compiles without the launcher, and fails if that gives another object.
fn compare_with_plain(
    compiler: &Path,
    compile: &HipCompile,
    scratch: &Path,
    object: &[u8],
) -> Result<()> {
    // The object may hold the output's name.
    let output = &compile.output;
    compile.tool(compiler, scratch)?.arg("-o").arg(output).read()?;
    let plain = fs_err::read(output)?;
    fs_err::remove_file(output)?;
    let difference = if is_elf(object) {
        elf::first_difference(object, &plain)?
    } else {
        (!coff::is_same(object, &plain)).then(|| "its bytes".into())
    };
    ensure!(
        difference.is_none(),
        "the launcher's object for {} differs from the plain compiler's, in {}; build without the launcher, and report this",
        compile.source,
        difference.unwrap_or_default()
    );
    Ok(())
}
