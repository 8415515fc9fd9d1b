//! Runs a package's selftest and bench on the GPU. Whatever the engine does, there is a report.

use std::path::Path;
use std::time::Duration;

use fatship_feed_gen::report::{Check, Report};
use fatship_gpu::probe::{Choice, Refusal};
use fatship_gpu::{Catalog, join};
use fatship_packaging::smoke::{self, Evidence, Examined, Timing, Venue};
use fatship_packaging::{Code, Digest, Manifest, Smoke};

use super::facts;
use super::subject::Subject;
use crate::{Event, Pc, ReportObstacle, Result, advice, pick};

const LOG_LINES: usize = 12;

pub struct Setup<'a> {
    /// The file that `{input}` stands for in a bench command.
    pub input: Option<&'a Path>,
    pub limit: Duration,
    /// An empty folder for the engine to write in.
    pub home: &'a Path,
}

/// The report, not yet scrubbed. An error means that there was nothing to try.
pub fn run(
    subject: &Subject,
    pc: &Pc,
    setup: &Setup,
    events: &mut dyn FnMut(Event),
) -> Result<Report> {
    let (Subject { dir, manifest, self_built }, catalog) = (subject, Catalog::builtin());
    let choice = choose(manifest, pc)?;
    let made_by = concat!("fatship ", env!("CARGO_PKG_VERSION"));
    let mut report = Report::new(made_by.into(), manifest, *self_built);
    facts::describe(&mut report, &pc.machine, &choice);
    report.code = Code::read(dir, manifest, catalog)?.for_card(&choice.target.arch, catalog);
    report.notes.extend(choice.overridden.then(|| override_note(&choice)));

    match Venue::on_card(manifest, &pc.machine, choice.clone()) {
        Err(why) => report.summary = format!("the engine could not be run: {why}"),
        Ok(venue) => {
            events(Event::Checking);
            // No smoke record is kept, so the archive's hash is of no use.
            let unbound = Digest::of(b"");
            add_selftest(
                &mut report,
                smoke::examine(manifest, dir, unbound, &venue, setup.limit, setup.home)?,
            );
            if report.passed {
                events(Event::Timing);
                let Setup { input, limit, home } = *setup;
                add_bench(&mut report, smoke::time(manifest, dir, &venue, input, limit, home));
            }
        }
    }
    if !report.passed {
        report.notes.extend(pc.machine.diagnose(catalog, &choice.gpu).map(|why| why.to_string()));
        report.notes.extend(pc.machine.notes.iter().cloned());
        let set = join(pc.machine.variables.iter().map(|(name, value)| format!("{name}={value}")));
        report.notes.extend((!set.is_empty()).then(|| format!("Set on this PC: {set}")));
    }
    if choice.overridden {
        report.summary += "; under HSA_OVERRIDE_GFX_VERSION, so it counts for no arch";
    }
    Ok(report)
}

/// Chooses the card to test on. The error says why a run here could show nothing about any card.
fn choose(manifest: &Manifest, pc: &Pc) -> std::result::Result<Choice, ReportObstacle> {
    let package = manifest.name.clone();
    if Some(manifest.platform) != pc.platform {
        return Err(ReportObstacle::OtherPlatform { package });
    }
    if manifest.backend.vendor().is_none() {
        return Err(ReportObstacle::UnsupportedBackend { package, backend: manifest.backend });
    }
    match manifest.engine.as_ref().map(|engine| &engine.smoke) {
        Some(Smoke::Selftest | Smoke::Command { gpu: Some(_), .. }) => {}
        Some(_) => return Err(ReportObstacle::NoGpuTest { package }),
        None => return Err(ReportObstacle::NoProgram { package }),
    }
    pick::choose(&pc.machine, manifest).map_err(|refusal| match refusal {
        Refusal::Uncovered { gpu, has, .. } => {
            ReportObstacle::NoCodeForCard { package, gpu: gpu.to_string(), archs: has }
        }
        other => ReportObstacle::GpuRefused(other),
    })
}

fn override_note(choice: &Choice) -> String {
    let own = choice.gpu.arch.as_ref().map_or("this card".into(), |arch| arch.base().to_string());
    format!(
        "The package has no code for {own}, so HSA_OVERRIDE_GFX_VERSION made it run the code for {}. \
         Such a report counts for no arch. For one that does, unset that variable and, {}, \
         which builds for {own}.",
        choice.image.arch,
        advice::in_source("report")
    )
}

fn add_selftest(report: &mut Report, examined: Examined) {
    let Examined { record, outcome, checks, log, .. } = examined;
    (report.passed, report.summary) = (record.evidence == Evidence::Verified, outcome);
    // The engine's word counts, since it may have loaded a runtime of its own.
    if let Some(runtime) = record.runtime {
        (report.system.runtime, report.system.runtime_path) = (runtime.version, runtime.path);
    }
    for smoke::Check { name, component, passed, detail, .. } in checks {
        let mut check = Check::default();
        (check.name, check.component, check.passed, check.detail) =
            (name, component, passed, detail);
        report.kernels.push(check);
    }
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    if !report.passed && !lines.is_empty() {
        let end = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
        report.notes.push(format!("The end of the engine's log:\n{end}"));
    }
}

fn add_bench(report: &mut Report, timing: Timing) {
    // Five digits are more than any bench can repeat, and they keep the link short.
    let round = |value: f64| format!("{value:.4e}").parse().unwrap_or(value);
    for mut figure in timing.figures {
        [figure.median, figure.min, figure.max] =
            [figure.median, figure.min, figure.max].map(round);
        report.figures.push(figure);
    }
    // A bench may fail for want of memory or a model, which says nothing against the code.
    if let Some(kernel) = timing.wrong {
        report.passed = false;
        report.summary += &format!(", but {kernel} gave a wrong result in the bench");
    }
    report.notes.extend(timing.error.map(|error| format!("The bench was not completed: {error}")));
}
