//! The compiler launcher: one HIP compile as a device pass for each arch, a bundle and a host pass.
//!
//! The compiler's own driver says which programs it would run, and those very ones are run. So the
//! code is the plain compiler's, and a pass's key is all that the driver made of flags, variables
//! and configuration files.

mod coff;
mod command;
pub mod counts;
mod elf;
mod jobs;
mod others;
mod outcome;
mod passes;
mod runner;
mod steps;
mod whole;
mod wrapper;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::cache::Layout;
use crate::cache::gc;
use crate::cache::hashes::Hashes;
use crate::cache::store::Store;
use crate::util::files;
use command::{Compile, Request};
use counts::Counts;
use jobs::Jobs;
use outcome::{Done, Failed};
use runner::Runner;

/// What the host pass embeds, so that its object serves any arch list.
const PLACEHOLDER: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__\0\0\0\0\0\0\0\0";

struct Made {
    object: Vec<u8>,
    /// The host's is the last.
    passes: Vec<Done>,
}

/// What came of a compile: its object, or the compiler's refusal.
type Outcome = Result<Made, Failed>;

/// With `verify`, it also compiles plainly, and fails if the two objects differ.
pub fn run(compiler: &Path, args: &[OsString], verify: bool) -> Result<ExitCode> {
    let unchanged = |why: &str| {
        Counts::passed(why).add();
        others::run(compiler, args)
    };
    let mut compile = match command::read(compiler, args) {
        Request::Hip(compile) => compile,
        Request::Uncacheable(why) => return unchanged(&why),
        Request::Other => return others::run_cached(compiler, args),
    };
    let dir = std::env::current_dir()?;
    let scratch = tempfile::tempdir()?;
    let cache = Layout::find()?;
    let limit = gc::limit()?;
    let Ok(store) = Store::open(&cache) else {
        return unchanged("the cache cannot be written");
    };
    let hashes = Hashes::open(&cache);
    let source = compile.source.clone();
    let runner = Runner {
        store: &store,
        hashes: &hashes,
        dir: &dir,
        source: &source,
        scratch: scratch.path(),
        parts: Default::default(),
    };

    let mut outcome = None;
    if compile.unsplittable.is_none() {
        match split(compiler, &compile, &runner) {
            Ok(split) => outcome = Some(split),
            Err(why) => compile.unsplittable = Some(format!("{why:#}")),
        }
    }
    let why_whole = compile.unsplittable.as_deref();
    let Some(outcome) = outcome.or_else(|| whole(compiler, &compile, &runner).ok()) else {
        return unchanged(why_whole.unwrap_or_default());
    };
    let Made { object, passes } = match outcome {
        Ok(made) => made,
        Err(failed) => {
            say(&failed.diagnostics);
            why_whole.map(Counts::passed).unwrap_or_default().add();
            let _ = std::fs::remove_file(&compile.output);
            return Ok(others::exit_code(failed.status));
        }
    };
    passes.iter().for_each(|pass| say(&pass.diagnostics));
    if verify {
        compare(compiler, &compile, scratch.path(), &object)?;
    }
    compile.write_depfile(&passes)?;
    files::write_unsynced(&compile.output, &object)?;
    match why_whole {
        Some(why) => Counts::of_whole(why, &passes[0]).add(),
        None => Counts::of(&passes).add(),
    }
    hashes.save();
    gc::prune_if_due(&cache, limit);
    Ok(ExitCode::SUCCESS)
}

/// An error says in a few words why the compile cannot be split.
fn split(compiler: &Path, compile: &Compile, runner: &Runner) -> Result<Outcome> {
    let (jobs, warnings) = Jobs::ask(compiler, compile, runner.scratch)?;
    say(&warnings);
    let mut passes = Vec::new();
    // As with the plain compiler, the first arch that fails ends it.
    for batch in jobs.devices.chunks(compile.workers) {
        for outcome in crate::util::jobs::run(batch, batch.len(), |pass| runner.run(pass, None)) {
            match outcome? {
                Ok(done) => passes.push(done),
                Err(failed) => return Ok(Err(failed.after(&passes))),
            }
        }
    }
    let outputs: Vec<&[u8]> = passes.iter().map(|done| done.code.as_slice()).collect();
    let bundle = jobs.join(&outputs)?;

    fs_err::write(&jobs.bundle, PLACEHOLDER)?;
    let host = match runner.run(&jobs.host, Some(PLACEHOLDER))? {
        Ok(host) => host,
        Err(failed) => return Ok(Err(failed.after(&passes))),
    };
    let object = if is_elf(&host.code) {
        elf::with_bundle(&host.code, PLACEHOLDER, &bundle)?
    } else {
        coff::with_bundle(&host.code, PLACEHOLDER, &bundle)?
    };
    passes.push(host);
    Ok(Ok(Made { object, passes }))
}

/// An error if the compile cannot be cached either.
fn whole(compiler: &Path, compile: &Compile, runner: &Runner) -> Result<Outcome> {
    let (pass, warnings) = whole::ask(compiler, compile, runner.scratch)?;
    say(&warnings);
    let outcome = runner.run(&pass, None)?;
    Ok(outcome.map(|done| Made { object: done.code.clone(), passes: vec![done] }))
}

fn is_elf(object: &[u8]) -> bool {
    object.starts_with(&object::elf::ELFMAG)
}

fn compare(compiler: &Path, compile: &Compile, scratch: &Path, object: &[u8]) -> Result<()> {
    // An unknown flag may put the output's name into the object.
    let output = match compile.unsplittable {
        Some(_) => compile.output.clone(),
        None => scratch.join("host.o"),
    };
    compile.tool(compiler, scratch)?.arg("-o").arg(&output).read()?;
    let plain = fs_err::read(&output)?;
    fs_err::remove_file(&output)?;
    let difference = if is_elf(object) {
        elf::first_difference(object, &plain)?
    } else {
        (!coff::is_same(object, &plain)).then(|| "its bytes".into())
    };
    ensure!(
        difference.is_none(),
        "the launcher's object for {} differs from the plain compiler's, in {}; build without the launcher, and report this",
        compile.source.display(),
        difference.unwrap_or_default()
    );
    Ok(())
}

/// A compiler's words, with its own colours.
fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
