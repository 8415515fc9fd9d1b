//! `fatship smoke`, and the same test for `build`.

use std::cell::LazyCell;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use fatship_gpu::Backend;
use fatship_gpu::probe::{self, Machine};
use fatship_packaging::smoke::{self, Record, Venue, Wine};
use fatship_packaging::{Manifest, Package};

use crate::cli::{Cli, Smoke, SmokeOptions};
use crate::problem::{Problem, Problems};
use crate::{compile, dist, files, ui};

/// What this PC can test on.
pub struct Tester {
    machine: LazyCell<Machine>,
    wine: Option<Wine>,
    require_gpu: bool,
    pub limit: Duration,
}

impl Tester {
    pub fn new(options: &SmokeOptions) -> Result<Self> {
        let prefix = files::cache_dir()?.join("wine");
        let program = ["wine", "wine64"].into_iter().find_map(|name| which::which(name).ok());
        Ok(Self {
            machine: LazyCell::new(probe::system),
            wine: program.map(|program| Wine { program, prefix }),
            require_gpu: options.require_gpu,
            limit: Duration::from_secs(options.timeout.into()),
        })
    }

    /// The best place to run a package, which `--require-gpu` may refuse.
    pub fn venue(&self, manifest: &Manifest) -> Result<Venue> {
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
    let venue = match tester.venue(Package::open(&args.archive)?.manifest()) {
        Ok(venue) => venue,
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
    let record = smoke::run(&args.archive, &venue, compile::scratch()?.path(), tester.limit)?;
    // A run on the CPU must not wipe out what a run on a card has shown.
    let outranked = Record::beside(&args.archive)
        .is_some_and(|old| !record.failed() && old.passed && !venue.adds_to(&old));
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
