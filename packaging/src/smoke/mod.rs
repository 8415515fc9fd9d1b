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

use crate::{Digest, Manifest, Package, Result};
use selftest::Expected;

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
    let manifest = package.manifest();
    let mut record = Record {
        schema: Record::SCHEMA,
        package: manifest.name.clone(),
        archive_sha256: Digest::of_file(archive)?,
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
    let program = dir.join(manifest.engine.as_ref().map_or("", |engine| &engine.path));
    let mut command = match venue {
        Venue::Nowhere { why } => {
            return Ok(Record {
                summary: format!("unpacked, but not run: {why}; evidence `built`"),
                ..record
            });
        }
        Venue::Cpu { wine: Some(wine), .. } => wine.command(&program, home.path())?,
        _ => process::clean(&program, home.path()),
    };
    let expected = expected(manifest, venue);
    command.args(["--selftest", "--json", "--backend", expected.backend.name()]);
    if let Venue::Gpu { env, .. } = venue {
        command.envs(env.iter().cloned());
    }
    let (report, fault) = match process::run(&mut command, limit) {
        Ok(finished) => selftest::judge(&finished, &expected, limit),
        Err(error) => (Default::default(), Some(format!("the engine does not start: {error}"))),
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
    record.summary = match (fault, venue) {
        (Some(fault), _) => format!("failed on {place}: {fault}"),
        (None, Venue::Cpu { why: Some(why), .. }) => {
            format!(
                "{why}, so the kernels' logic was checked on {place} ({checks} checks); evidence `built`"
            )
        }
        (None, _) => match report.unchecked(&expected).as_slice() {
            // A CPU package is made for the CPU, but Wine is not the system that it is made for.
            [] if !record.wine => {
                record.evidence = Evidence::Verified;
                format!("{checks} checks passed on {place}; evidence `verified`")
            }
            [] => format!("{checks} checks passed on {place}; evidence `built`"),
            rest => format!(
                "{checks} checks passed on {place}, but none was of {}; evidence `built`",
                join(rest)
            ),
        },
    };
    Ok(Record { runtime: report.runtime, ..record })
}

fn expected<'a>(manifest: &'a Manifest, venue: &'a Venue) -> Expected<'a> {
    let Venue::Gpu { target, .. } = venue else {
        return Expected { backend: Backend::Cpu, arch: None, components: Vec::new() };
    };
    let fits = |fatbin: &crate::Fatbin| Catalog::builtin().best(&fatbin.images, target).is_ok();
    let components =
        manifest.components.iter().filter(|component| component.fatbins.iter().any(fits));
    Expected {
        backend: manifest.backend,
        arch: Some(&target.arch),
        components: components.map(|c| c.name.as_str()).collect(),
    }
}
