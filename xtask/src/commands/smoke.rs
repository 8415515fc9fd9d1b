//! `fatship smoke`, and the same test for `build`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use fatship_gpu::Backend;
use fatship_gpu::probe::{self, Machine};
use fatship_packaging::smoke::{Record, Venue, Wine};
use fatship_packaging::{Manifest, Package};

use crate::cli::{Cli, Smoke, SmokeOptions};
use crate::dist::Trial;
use crate::problem::{Problem, Problems};
use crate::toolchain::{self, oneapi};
use crate::{dist, files, ui};

/// What this PC can test on.
pub struct Tester {
    machine: LazyLock<Machine>,
    wine: Option<Wine>,
    require_gpu: bool,
    pub limit: Duration,
    /// Why nothing is to be run, if the caller has a test of its own.
    pub excuse: Option<&'static str>,
}

impl Tester {
    pub fn new(options: &SmokeOptions) -> Result<Self> {
        let prefix = files::cache_dir()?.join("wine");
        let program = ["wine", "wine64"].into_iter().find_map(|name| which::which(name).ok());
        Ok(Self {
            machine: LazyLock::new(probe::system),
            wine: program.map(|program| Wine { program, prefix }),
            require_gpu: options.require_gpu,
            limit: Duration::from_secs(options.timeout.into()),
            excuse: None,
        })
    }

    /// How to test a package. `sdk` is the root of the toolchain that built it, if that is known.
    pub fn trial(&self, manifest: &Manifest, sdk: Option<PathBuf>) -> Result<Trial> {
        let venue = self.venue(manifest)?;
        let roots = || sdk.map(toolchain::with_siblings).unwrap_or_default();
        let is_sycl = manifest.backend == Backend::Sycl;
        let cpu_device = is_sycl.then(|| oneapi::cpu_device(&roots())).flatten();
        Ok(Trial { venue, cpu_device, limit: self.limit })
    }

    /// The best place to run a package, which `--require-gpu` may refuse.
    pub fn venue(&self, manifest: &Manifest) -> Result<Venue> {
        if let Some(why) = self.excuse {
            return Ok(Venue::Nowhere { why: why.into() });
        }
        match Venue::choose(manifest, || &self.machine, self.wine.as_ref()) {
            Venue::Cpu { why: Some(why), .. } | Venue::Nowhere { why }
                if self.require_gpu && manifest.backend != Backend::Cpu =>
            {
                Err(Problem::new(format!(
                    "{} cannot be tested on a GPU here: {why}",
                    manifest.name
                ))
                .into())
            }
            venue => Ok(venue),
        }
    }
}

pub fn run(cli: &Cli, args: &Smoke) -> Result<ExitCode> {
    let tester = Tester::new(&args.options)?;
    let trial = match tester.trial(Package::open(&args.archive)?.manifest(), None) {
        Ok(trial) => trial,
        Err(error) => {
            let problems = Problems::of(&error);
            ui::err(problems.render());
            if cli.json {
                ui::json(
                    &serde_json::json!({ "device": null, "passed": false, "summary": problems.to_string() }),
                )?;
            }
            return Ok(ExitCode::FAILURE);
        }
    };
    let bar = ui::busy("Testing", args.archive.display());
    let record = trial.run(&args.archive)?;
    drop(bar);
    // A run on the CPU must not wipe out what a run on a card has shown, good or bad.
    let outranked = Record::beside(&args.archive).is_some_and(|old| {
        trial.cannot_clear(&old) || (!record.failed() && old.passed && !trial.venue.adds_to(&old))
    });
    if !outranked && let Err(error) = dist::save(&args.archive, &record) {
        ui::warn(format_args!("the result is not saved: {error:#}"));
    }
    if cli.json {
        ui::json(&record)?;
    }
    if !record.passed {
        let problem = match record.failed() {
            true => dist::failure(&record),
            false => Problem::new(format!("{} was {}", record.package, record.summary)),
        };
        ui::err(Problems::of(&problem.into()).render());
        return Ok(ExitCode::FAILURE);
    }
    if !cli.json {
        ui::out(format_args!("{}: {}", record.package, record.summary));
    }
    Ok(ExitCode::SUCCESS)
}
