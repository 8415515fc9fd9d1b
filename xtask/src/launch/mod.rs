//! The compiler launcher: one HIP compile as a device pass for each arch, a bundle and a host pass.
//!
//! The compiler's own driver says which programs it would run, and those very ones are run. So the
//! code is the plain compiler's, and a pass's key is all that the driver made of flags, variables
//! and configuration files.

mod command;
pub mod counts;
mod elf;
mod jobs;
mod others;
mod passes;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::compile::cache::Cache;
use crate::compile::hashes::Hashes;
use crate::tool::Tool;
use crate::{compile, files, upkeep};
use command::{Compile, Request};
use counts::Counts;
use jobs::Jobs;
use passes::{Done, Failed, Runner};

/// What the host pass embeds, so that its object serves any arch list.
const PLACEHOLDER: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__\0\0\0\0\0\0\0\0";

/// With `verify`, it also compiles plainly, and fails if the two objects differ.
pub fn run(compiler: &Path, args: &[OsString], verify: bool) -> Result<ExitCode> {
    let unchanged = |why: String| {
        Counts::passed(&why).add();
        others::run(compiler, args)
    };
    let compile = match command::read(compiler, args) {
        Request::Hip(compile) => compile,
        Request::Unsplittable(why) => return unchanged(why),
        Request::Other => return others::run_cached(compiler, args),
    };
    let (dir, scratch, root) =
        (std::env::current_dir()?, tempfile::tempdir()?, files::cache_dir()?);
    let limit = upkeep::limit()?;
    let Ok(cache) = Cache::open(&root) else {
        return unchanged("the cache cannot be written".into());
    };
    let jobs = match Jobs::ask(compiler, &compile, &dir, scratch.path()) {
        Ok(jobs) => jobs,
        Err(error) => return unchanged(error.to_string()),
    };
    say(&jobs.said);
    let hashes = Hashes::open(&root);
    let runner = Runner::new(&cache, &hashes, &dir, &compile.source);
    let Made { object, passes } = match split(&runner, &jobs, compile.workers) {
        Ok(Ok(made)) => made,
        Ok(Err(failed)) => {
            say(&failed.said);
            let _ = std::fs::remove_file(&compile.output);
            return Ok(others::exit_code(failed.status));
        }
        Err(error) => return unchanged(format!("{error:#}")),
    };
    passes.iter().for_each(|pass| say(&pass.said));
    if verify {
        compare(compiler, &compile, &jobs, scratch.path(), &object)?;
    }
    compile.write_depfile(&passes)?;
    files::write_unsynced(&compile.output, &object)?;
    Counts::of(&passes).add();
    drop(runner);
    hashes.save();
    upkeep::tidy(&root, limit, false);
    Ok(ExitCode::SUCCESS)
}

struct Made {
    object: Vec<u8>,
    /// The host's is the last.
    passes: Vec<Done>,
}

/// The inner error is the compiler's refusal.
fn split(runner: &Runner, jobs: &Jobs, workers: usize) -> Result<Result<Made, Failed>> {
    let mut passes = Vec::new();
    // As with the plain compiler, the first arch that fails ends it.
    for batch in jobs.devices.chunks(workers) {
        for outcome in compile::jobs::run(batch, batch.len(), |pass| runner.run(pass, None)) {
            match outcome? {
                Ok(done) => passes.push(done),
                Err(failed) => return Ok(Err(failed.after(&passes))),
            }
        }
    }
    for (pass, done) in jobs.devices.iter().zip(&passes).filter(|(_, done)| done.cached) {
        files::write_unsynced(&pass.output, &done.code)?;
    }
    Tool::new(&jobs.bundler[0]).args(&jobs.bundler[1..]).read()?;
    let bundle = fs_err::read(&jobs.bundle)?;

    // Only in an ELF object can the bundle be put in afterwards.
    let embedded = if jobs.is_elf { PLACEHOLDER } else { &bundle };
    fs_err::write(&jobs.bundle, embedded)?;
    let host = match runner.run(&jobs.host, Some(embedded))? {
        Ok(host) => host,
        Err(failed) => return Ok(Err(failed.after(&passes))),
    };
    let object = if jobs.is_elf {
        elf::with_bundle(&host.code, PLACEHOLDER, &bundle)?
    } else {
        host.code.clone()
    };
    passes.push(host);
    Ok(Ok(Made { object, passes }))
}

fn compare(
    compiler: &Path,
    compile: &Compile,
    jobs: &Jobs,
    scratch: &Path,
    object: &[u8],
) -> Result<()> {
    compile.tool(compiler, scratch)?.arg("-o").arg(&jobs.host.output).read()?;
    let plain = fs_err::read(&jobs.host.output)?;
    let difference = if jobs.is_elf {
        elf::first_difference(object, &plain)?
    } else {
        (object != plain).then(|| "its bytes".into())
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
