//! `fatship smoke`, and the same test for `build`.

mod card;
mod emulators;
mod sysroot;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use fatship_gpu::Backend;
use fatship_gpu::probe::{self, Machine};
use fatship_packaging::smoke::{Record, Venue, Wine};
use fatship_packaging::{Manifest, Package, Smoke as Test};

use crate::cli::{Cli, Smoke, SmokeOptions};
use crate::dist::{Emulation, Trial};
use crate::problem::{Problem, Problems};
use crate::toolchain::{self, oneapi};
use crate::{dist, files, ui};
use emulators::Program;

/// What this PC can test on.
pub struct Tester {
    machine: LazyLock<Machine>,
    wine: Option<Wine>,
    /// The emulator that `--under` names.
    under: Option<Program>,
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
            under: options.under.as_deref().map(Program::parse).transpose()?,
            require_gpu: options.require_gpu,
            limit: Duration::from_secs(options.timeout.into()),
            excuse: None,
        })
    }

    /// How to test a package. `sdk` is the root of the toolchain that built it, if that is known.
    pub fn trial(&self, manifest: &Manifest, sdk: Option<PathBuf>) -> Result<Trial> {
        let (venue, emulation) = self.choose(manifest)?;
        if self.require_gpu && self.excuse.is_none() && manifest.backend != Backend::Cpu {
            require_real_card(manifest, &venue, emulation.as_ref())?;
        }
        let roots = || sdk.map(toolchain::with_siblings).unwrap_or_default();
        let is_sycl = manifest.backend == Backend::Sycl;
        let cpu_device = is_sycl.then(|| oneapi::cpu_device(&roots())).flatten();
        Ok(Trial { venue, cpu_device, emulation, limit: self.limit })
    }

    /// The best place to run a package, and the emulator that gives it.
    fn choose(&self, manifest: &Manifest) -> Result<(Venue, Option<Emulation>)> {
        if let Some(why) = self.excuse {
            return Ok((Venue::Nowhere { why: why.into() }, None));
        }
        let has_test = manifest.engine.as_ref().is_some_and(|engine| engine.smoke != Test::None);
        if has_test && let Some(program) = &self.under {
            match program.mismatch(manifest.platform) {
                None => return program.emulate(manifest, self.limit),
                // One build makes packages for several platforms, and takes one emulator.
                Some(why) => {
                    ui::warn(format_args!("--under is not used for {}: {why}", manifest.name))
                }
            }
        }
        if has_test && let Some(qemu) = Program::automatic(manifest.platform) {
            return qemu.emulate(manifest, self.limit);
        }
        Ok((Venue::choose(manifest, || &self.machine, self.wine.as_ref()), None))
    }

    /// Refuses a package that the emulator of `--under` cannot run.
    fn check_emulator(&self, manifest: &Manifest) -> Result<()> {
        match self.under.as_ref().and_then(|program| program.mismatch(manifest.platform)) {
            Some(why) => {
                let problem = Problem::new(format!("{} cannot be tested: {why}", manifest.name));
                Err(problem.help("name another emulator, or leave out --under").into())
            }
            None => Ok(()),
        }
    }
}

/// What `--require-gpu` asks for a GPU package.
fn require_real_card(
    manifest: &Manifest,
    venue: &Venue,
    emulation: Option<&Emulation>,
) -> Result<()> {
    let refusal = |why: &str| {
        Problem::new(format!("{} cannot be tested on a GPU here: {why}", manifest.name))
    };
    if emulation.is_some_and(|emulation| emulation.is_requested) {
        let problem = refusal("a run under an emulator does not count as one on a GPU");
        return Err(problem.help("leave out --under or --require-gpu").into());
    }
    match venue {
        Venue::Cpu { why: Some(why), .. } | Venue::Nowhere { why } => Err(refusal(why).into()),
        _ => Ok(()),
    }
}

pub fn run(cli: &Cli, args: &Smoke) -> Result<ExitCode> {
    if let Some(answer) = &args.find_card {
        card::answer(&args.archive, answer)?;
        return Ok(ExitCode::SUCCESS);
    }
    let tester = Tester::new(&args.options)?;
    let manifest = Package::open(&args.archive)?.manifest().clone();
    let trial = tester.check_emulator(&manifest).and_then(|()| tester.trial(&manifest, None));
    let trial = match trial {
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
    let is_saved = Record::beside(&args.archive).is_none_or(|old| trial.replaces(&old, &record));
    if is_saved && let Err(error) = dist::save(&args.archive, &record) {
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
