//! `fatship smoke`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_packaging::Package;
use fatship_packaging::smoke::Record;
use serde_json::json;

use super::options::{Global, SmokeArgs, exit_code};
use crate::build::smoke::{self, Tester, card};
use crate::term::{self, Problem, Problems};

#[derive(clap::Args)]
pub struct Args {
    /// The package's archive
    archive: PathBuf,
    #[command(flatten)]
    options: SmokeArgs,
    /// Write into this file which card the package would run on; fatship asks that inside an emulator
    #[arg(long, hide = true, value_name = "FILE")]
    find_card: Option<PathBuf>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    if let Some(answer) = &args.find_card {
        card::answer(&args.archive, answer)?;
        return Ok(ExitCode::SUCCESS);
    }
    let tester = Tester::new(&args.options.options())?;
    let manifest = Package::open(&args.archive)?.manifest().clone();
    let trial = tester.check_emulator(&manifest).and_then(|()| tester.trial(&manifest, None));
    let trial = match trial {
        Ok(trial) => trial,
        Err(error) => return refuse(global, &Problems::of(&error)),
    };

    let bar = term::busy("Testing", args.archive.display());
    let record = trial.run(&args.archive)?;
    drop(bar);
    let should_save = Record::beside(&args.archive).is_none_or(|old| trial.replaces(&old, &record));
    if should_save && let Err(error) = smoke::save(&args.archive, &record) {
        term::warn(format_args!("the result is not saved: {error:#}"));
    }

    if global.json {
        term::json(&record)?;
    } else if record.passed {
        term::out(format_args!("{}: {}", record.package, record.summary));
    }
    if !record.passed {
        let problem = if record.failed() {
            smoke::failure(&record)
        } else {
            Problem::new(format!("{} was {}", record.package, record.summary))
        };
        term::err(Problems::list(vec![problem]).render());
    }
    Ok(exit_code(record.passed))
}

/// Under `--json`, a test that cannot be run still has the members of a record.
fn refuse(global: &Global, problems: &Problems) -> Result<ExitCode> {
    term::err(problems.render());
    if global.json {
        term::json(&json!({ "device": null, "passed": false, "summary": problems.to_string() }))?;
    }
    Ok(ExitCode::FAILURE)
}
