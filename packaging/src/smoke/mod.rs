//! The smoke test: unpacks an archive and runs its engine's selftest in a clean environment.

mod process;
mod record;
mod selftest;
mod venue;
mod wine;

use std::path::Path;
use std::time::Duration;

use fatship_gpu::{Backend, Catalog, join};

pub use record::{Evidence, Record, Runtime};
pub use venue::Venue;
pub use wine::Wine;

use crate::{Digest, Manifest, Package, Result, Run, Smoke};
use process::Finished;
use selftest::{Expected, Report};

/// Spaces and non-ASCII letters, so that every smoke test shows that the engine copes with them.
const FOLDER: &str = "smoke test 测试 é";

/// Unpacks the archive under `scratch` and runs it at `venue`.
///
/// A wrong result, a crash and a hang are in the record; an error means a damaged archive.
pub fn run(archive: &Path, venue: &Venue, scratch: &Path, limit: Duration) -> Result<Record> {
    let mut package = Package::open(archive)?;
    let home = tempfile::tempdir_in(scratch)?;
    let dir = home.path().join(FOLDER);
    package.unpack(&dir)?;
    run_unpacked(package.manifest(), &dir, Digest::of_file(archive)?, venue, limit)
}

/// Runs a package that is unpacked in `dir`, from the archive with this hash.
pub fn run_unpacked(
    manifest: &Manifest,
    dir: &Path,
    archive_sha256: Digest,
    venue: &Venue,
    limit: Duration,
) -> Result<Record> {
    let home = tempfile::Builder::new()
        .prefix(crate::atomic::PREFIX)
        .tempdir_in(dir.parent().unwrap_or(dir))?;
    let mut record = Record {
        schema: Record::SCHEMA,
        package: manifest.name.clone(),
        archive_sha256,
        device: None,
        arch: None,
        wine: matches!(venue, Venue::Cpu { wine: Some(_), .. }),
        passed: false,
        evidence: Evidence::Built,
        summary: String::new(),
        runtime: None,
        checks: 0,
        failures: Vec::new(),
    };
    let (Some(engine), Venue::Gpu { .. } | Venue::Cpu { .. }) = (&manifest.engine, venue) else {
        let why = if let Venue::Nowhere { why } = venue { why } else { "it has no engine" };
        return Ok(Record {
            summary: format!("unpacked, but not run: {why}; evidence `built`"),
            ..record
        });
    };
    let program = dir.join(&engine.path);
    let mut command = match venue {
        Venue::Cpu { wine: Some(wine), .. } => wine.command(&program, home.path())?,
        _ => process::clean(&program, home.path()),
    };
    let expected = expected(manifest, venue, dir);
    let own = match (&engine.smoke, venue) {
        (Smoke::Command { gpu: Some(run), .. }, Venue::Gpu { .. })
        | (Smoke::Command { start: run, .. }, _) => Some(run),
        _ => None,
    };
    match own {
        Some(run) => command.args(&run.args).current_dir(dir),
        None => command.args(["--selftest", "--json", "--backend", expected.backend.name()]),
    };
    if let Venue::Gpu { env, .. } = venue {
        command.envs(env.iter().cloned());
    }
    let (report, fault) = match (process::run(&mut command, limit), own) {
        (Ok(finished), Some(run)) => (Report::default(), judge_command(&finished, run, &expected)),
        (Ok(finished), None) => selftest::judge(&finished, &expected),
        (Err(error), _) => (Report::default(), Some(format!("the engine does not start: {error}"))),
    };

    let (device, place) = match venue {
        Venue::Gpu { name, target, .. } => {
            let name = report
                .device
                .as_ref()
                .filter(|_| fault.is_none())
                .map_or(name, |device| &device.name);
            (name.clone(), format!("{name} ({})", target.arch))
        }
        _ => ("cpu".to_owned(), format!("the CPU{}", if record.wine { " under Wine" } else { "" })),
    };
    (record.device, record.arch, record.passed) =
        (Some(device), expected.arch.cloned(), fault.is_none());
    (record.checks, record.failures) = (report.kernels.len(), report.failures());
    let checks = record.checks;
    let unchecked = if own.is_some() { Vec::new() } else { report.unchecked(&expected) };
    // A CPU package is made for the CPU, but Wine is not the system that it is made for.
    let in_earnest = matches!(venue, Venue::Gpu { .. } | Venue::Cpu { why: None, wine: None });
    if record.passed && in_earnest && unchecked.is_empty() {
        record.evidence = Evidence::Verified;
    }
    let shown = match (venue, own) {
        (Venue::Cpu { why: Some(why), .. }, None) => {
            format!("{why}, so the kernels' logic was checked on {place} ({checks} checks)")
        }
        (Venue::Cpu { why: Some(why), .. }, Some(_)) => {
            format!("{why}, so the engine was only started, on {place}")
        }
        (_, Some(_)) => format!("its smoke command passed on {place}"),
        _ if unchecked.is_empty() => format!("{checks} checks passed on {place}"),
        _ => format!("{checks} checks passed on {place}, but none was of {}", join(unchecked)),
    };
    record.summary = match fault {
        Some(fault) => format!("failed on {place}: {fault}"),
        None => format!("{shown}; evidence `{}`", record.evidence),
    };
    Ok(Record { runtime: report.runtime, ..record })
}

fn judge_command(finished: &Finished, run: &Run, expected: &Expected) -> Option<String> {
    let arch = join(expected.arch.map(|arch| arch.base()));
    let mut wanted = run.expect.iter().map(|text| text.replace("{arch}", &arch));
    let absent =
        wanted.find(|text| !finished.stdout.contains(text) && !finished.stderr.contains(text));
    finished
        .failure()
        .or_else(|| Some(format!("the engine did not print `{}`{}", absent?, finished.ending())))
}

fn expected<'a>(manifest: &'a Manifest, venue: &'a Venue, dir: &'a Path) -> Expected<'a> {
    let Venue::Gpu { target, own_runtime, .. } = venue else {
        return Expected {
            backend: Backend::Cpu,
            arch: None,
            runtime_in: None,
            components: Vec::new(),
        };
    };
    let fits = |fatbin: &crate::Fatbin| Catalog::builtin().best(&fatbin.images, target).is_ok();
    let components =
        manifest.components.iter().filter(|component| component.fatbins.iter().any(fits));
    Expected {
        backend: manifest.backend,
        arch: Some(&target.arch),
        runtime_in: own_runtime.then_some(dir),
        components: components.map(|component| component.name.as_str()).collect(),
    }
}
