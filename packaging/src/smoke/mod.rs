//! The smoke test: unpacks an archive and runs its engine's selftest in a clean environment.

mod bench;
mod cpu_device;
mod emulator;
mod figures;
mod group;
mod process;
mod record;
mod selftest;
mod venue;
mod wine;

use std::path::Path;
use std::time::Duration;

use fatship_gpu::{Arch, Backend, Catalog, join};

pub use bench::{Bench, Timing, time};
pub use cpu_device::CpuDevice;
pub use emulator::{Emulator, Sysroot};
pub use figures::{Figure, Reading};
pub use record::{Evidence, Record, Runtime};
pub use selftest::Check;
pub use venue::Venue;
pub use wine::Wine;

use crate::{Digest, Manifest, Package, Result, Run, Smoke, library_path};
use process::Finished;
use selftest::{Expected, Report};

/// Spaces and non-ASCII letters, so that every smoke test shows that the engine copes with them.
const FOLDER: &str = "smoke test 测试 é";

/// Unpacks the archive under `scratch` and runs it at `venue`.
///
/// A wrong result, a crash and a hang are in the record; an error means a damaged archive.
pub fn run(archive: &Path, venue: &Venue, scratch: &Path, limit: Duration) -> Result<Record> {
    run_with(archive, venue, None, scratch, limit)
}

/// Like [`run`]. At [`Venue::Cpu`], a SYCL engine's own smoke command gets `cpu_device`.
pub fn run_with(
    archive: &Path,
    venue: &Venue,
    cpu_device: Option<&CpuDevice>,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    run_archive(archive, venue, Aids { cpu_device, emulator: None }, scratch, limit)
}

/// Like [`run_with`], under an emulator. The record names it, and the evidence is never `verified`.
///
/// `venue` is what the engine finds inside the emulator, which is a card if it plays one.
pub fn run_under(
    archive: &Path,
    venue: &Venue,
    emulator: &Emulator,
    cpu_device: Option<&CpuDevice>,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    run_archive(archive, venue, Aids { cpu_device, emulator: Some(emulator) }, scratch, limit)
}

/// What stands in for hardware that this PC lacks.
#[derive(Clone, Copy, Default)]
struct Aids<'a> {
    cpu_device: Option<&'a CpuDevice>,
    emulator: Option<&'a Emulator>,
}

fn run_archive(
    archive: &Path,
    venue: &Venue,
    aids: Aids,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    let mut package = Package::open(archive)?;
    let home = tempfile::tempdir_in(scratch)?;
    let dir = home.path().join(FOLDER);
    package.unpack(&dir)?;
    let (manifest, sha256) = (package.manifest(), Digest::of_file(archive)?);
    let own = tempfile::tempdir_in(home.path())?;
    Ok(examine_with(manifest, &dir, sha256, venue, aids, limit, own.path())?.record)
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
    Ok(examine(manifest, dir, archive_sha256, venue, limit, home.path())?.record)
}

/// All that a smoke test showed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Examined {
    /// The verdict.
    pub record: Record,
    /// The record's summary, without the evidence.
    pub outcome: String,
    /// Each of the selftest's checks.
    pub checks: Vec<Check>,
    /// What the engine logged.
    pub log: String,
}

/// Like [`run_unpacked`], with the details. `home` is an empty folder for the engine to write in.
pub fn examine(
    manifest: &Manifest,
    dir: &Path,
    archive_sha256: Digest,
    venue: &Venue,
    limit: Duration,
    home: &Path,
) -> Result<Examined> {
    examine_with(manifest, dir, archive_sha256, venue, Aids::default(), limit, home)
}

fn examine_with(
    manifest: &Manifest,
    dir: &Path,
    archive_sha256: Digest,
    venue: &Venue,
    aids: Aids,
    limit: Duration,
    home: &Path,
) -> Result<Examined> {
    let Aids { cpu_device, emulator } = aids;
    let mut record = Record {
        schema: Record::SCHEMA,
        package: manifest.name.clone(),
        archive_sha256,
        device: None,
        arch: None,
        wine: emulator.is_none() && matches!(venue, Venue::Cpu { wine: Some(_), .. }),
        emulator: None,
        passed: false,
        evidence: Evidence::Built,
        summary: String::new(),
        runtime: None,
        checks: 0,
        failures: Vec::new(),
    };
    let (Some(engine), Venue::Gpu { .. } | Venue::Cpu { .. }) = (&manifest.engine, venue) else {
        let why = if let Venue::Nowhere { why } = venue { why } else { "it has no engine" };
        return Ok(not_run(record, why));
    };
    let program = dir.join(engine.smoke_program.as_ref().unwrap_or(&engine.path));
    let mut command = match (emulator, venue) {
        (Some(emulator), _) => emulator.command(manifest, &program, home)?,
        (None, Venue::Cpu { wine: Some(wine), .. }) => wine.command(&program, home)?,
        _ => process::clean(&program, home),
    };
    let expected = expected(manifest, venue, dir);
    library_path::prepend(&mut command, manifest, dir);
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
    let on_cpu = own.is_some() && matches!(venue, Venue::Cpu { why: Some(_), wine: None });
    let cpu_device = cpu_device.filter(|_| on_cpu && manifest.backend == Backend::Sycl);
    if let Some(device) = cpu_device {
        device.lend(&mut command, home)?;
    }
    let finished = process::run(&mut command, limit);
    if let (Some(emulator), Ok(finished)) = (emulator, &finished)
        && let Some(library) = emulator.lacking_library(manifest, finished)
    {
        let why = format!("it needs the system's {library}, which `{}` lacks", emulator.name);
        return Ok(not_run(record, &why));
    }
    record.emulator = emulator.map(|emulator| emulator.name.clone());
    let (report, fault) = match (&finished, own) {
        (Ok(finished), Some(run)) => (Report::default(), judge_command(finished, run, &expected)),
        (Ok(finished), None) => selftest::judge(finished, &expected),
        (Err(error), _) => (Report::default(), Some(format!("the engine does not start: {error}"))),
    };

    let (device, mut place) = match venue {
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
    let under = emulator.map(|emulator| format!(" under the emulator `{}`", emulator.name));
    let under = under.unwrap_or_default();
    place += &under;
    (record.device, record.arch, record.passed) =
        (Some(device), expected.arch.cloned(), fault.is_none());
    (record.checks, record.failures) = (report.kernels.len(), report.failures());
    let checks = record.checks;
    let unchecked = if own.is_some() { Vec::new() } else { report.unchecked(&expected) };
    // A CPU package is made for the CPU, but Wine is not the system that it is made for.
    let in_earnest = matches!(venue, Venue::Gpu { .. } | Venue::Cpu { why: None, wine: None });
    if record.passed && in_earnest && emulator.is_none() && unchecked.is_empty() {
        record.evidence = Evidence::Verified;
    }
    let shown = match (venue, own) {
        (Venue::Cpu { why: Some(why), .. }, None) => {
            format!("{why}, so the kernels' logic was checked on {place} ({checks} checks)")
        }
        _ if cpu_device.is_some() => {
            format!(
                "its smoke command passed on SYCL's CPU device{under}, which says nothing of a GPU"
            )
        }
        (Venue::Cpu { why: Some(why), .. }, Some(_)) => {
            format!("{why}, so the engine was only started, on {place}")
        }
        (_, Some(_)) => format!("its smoke command passed on {place}"),
        _ if unchecked.is_empty() => format!("{checks} checks passed on {place}"),
        _ => format!("{checks} checks passed on {place}, but none was of {}", join(unchecked)),
    };
    let outcome = fault.map_or(shown, |fault| format!("failed on {place}: {fault}"));
    record.summary = match record.passed {
        true => format!("{outcome}; evidence `{}`", record.evidence),
        false => outcome.clone(),
    };
    record.runtime = report.runtime;
    // Another engine's log may be on either stream.
    let log = finished.map(|run| if own.is_some() { run.stdout + &run.stderr } else { run.stderr });
    Ok(Examined { record, outcome, checks: report.kernels, log: log.unwrap_or_default() })
}

fn not_run(mut record: Record, why: &str) -> Examined {
    let outcome = format!("unpacked, but not run: {why}");
    record.summary = format!("{outcome}; evidence `built`");
    Examined { record, outcome, checks: Vec::new(), log: String::new() }
}

fn judge_command(finished: &Finished, run: &Run, expected: &Expected) -> Option<String> {
    let arch = join(expected.arch.map(|arch| arch.base()));
    // Most CUDA programs name a card's arch in NVIDIA's words.
    let in_words = match expected.arch {
        Some(Arch::Nvidia(card)) => format!("compute capability {}.{}", card.sm / 10, card.sm % 10),
        _ => arch.clone(),
    };
    let printed = |text: String| finished.stdout.contains(&text) || finished.stderr.contains(&text);
    let is_met =
        |text: &String| [&arch, &in_words].iter().any(|a| printed(text.replace("{arch}", a)));
    let absent =
        run.expect.iter().find(|text| !is_met(text)).map(|text| text.replace("{arch}", &arch));
    let last = process::last_line(&finished.stdout);
    let last = last.map(|line| format!("; its last line was `{line:.200}`")).unwrap_or_default();
    let missing =
        || Some(format!("the engine did not print `{}`{}{last}", absent?, finished.ending()));
    finished.failure().or_else(missing)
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
