//! The `report` command of `fatship-update` and `fatship`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use fatship_feed_gen::{PublicKey, Repository};
use fatship_packaging::atomic;
use serde_json::json;

use super::link::IssueLink;
use super::run::{self, Setup};
use super::scrub::Scrubber;
use super::subject::Subject;
use super::{facts, markdown};
use crate::cli::Report;
use crate::{Event, Pc, ReportObstacle, Result, Updater};

/// The arguments of `report`.
#[derive(Args)]
#[command(group(ArgGroup::new("source").args(["feed", "root", "file"])))]
pub struct ReportArgs {
    /// Where report.json and report.md go
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// A file that the engine's bench needs, such as a model
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Take a selftest or bench that runs longer than this to have hung
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Test a package that is already built
    #[arg(long, value_name = "ZIP")]
    file: Option<PathBuf>,
    /// Test the engine that is installed in this folder
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Test this feed's package: its folder or web address, or github:OWNER/REPO
    #[arg(long, value_name = "DIR|URL", requires = "key", help_heading = "Feed")]
    feed: Option<String>,
    /// A trusted public key: its file, or its line of text. May be repeated
    #[arg(long, value_name = "PUB", requires = "feed", help_heading = "Feed")]
    key: Vec<PathBuf>,
    /// The channel that the feed must be for
    #[arg(long, default_value = "stable", help_heading = "Feed")]
    channel: String,
    /// Take this package, and not the best one
    #[arg(long, value_name = "NAME", requires = "feed", help_heading = "Feed")]
    package: Option<String>,
    /// A proxy, in place of the one in HTTPS_PROXY
    #[arg(long, value_name = "URL", requires = "feed", help_heading = "Feed")]
    proxy: Option<String>,
}

impl ReportArgs {
    /// Whether they name a package, so that none has to be built.
    pub fn names_package(&self) -> bool {
        self.file.is_some() || self.root.is_some() || self.feed.is_some()
    }

    /// Refuses at once what would otherwise be refused after a long build or download.
    pub fn check(&self, pc: &Pc) -> Result<()> {
        if let Some(input) = self.input.as_ref().filter(|input| !input.exists()) {
            return Err(ReportObstacle::MissingInput { path: input.clone() }.into());
        }
        if pc.machine.gpus.is_empty() {
            return Err(ReportObstacle::NoGpu.into());
        }
        let writable =
            fs_err::create_dir_all(&self.out).and_then(|()| atomic::temporary(&self.out));
        writable.map(drop).map_err(|error| ReportObstacle::UnwritableOutput(error).into())
    }

    /// Reports on the package that they name.
    pub fn run(&self, events: &mut dyn FnMut(Event)) -> Report {
        let repository = self.feed.as_deref().and_then(Repository::at);
        Report::of(self.make(&Pc::probe(), self.file.as_deref(), repository, events))
    }

    /// Reports on a package that was just built. The link leads to `repository` if that names none.
    pub fn run_built(
        &self,
        pc: &Pc,
        archive: &Path,
        repository: Option<Repository>,
        events: &mut dyn FnMut(Event),
    ) -> Report {
        Report::of(self.make(pc, Some(archive), repository, events))
    }

    fn updater(&self, feed: &str, scratch: &Path) -> Result<Updater> {
        let keys = self.key.iter().map(|key| Ok(PublicKey::load(key)?));
        let mut updater = Updater::new(feed, keys.collect::<Result<Vec<_>>>()?, scratch);
        (updater.channel, updater.network.proxy) = (self.channel.clone(), self.proxy.clone());
        // Reports are what promotes an experimental arch.
        (updater.wish.package, updater.wish.experimental) = (self.package.clone(), true);
        Ok(updater)
    }

    fn make(
        &self,
        pc: &Pc,
        archive: Option<&Path>,
        repository: Option<Repository>,
        events: &mut dyn FnMut(Event),
    ) -> Result<Report> {
        self.check(pc)?;
        let (scratch, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let subject = match (archive, &self.root, &self.feed) {
            (Some(archive), ..) => Subject::unpack(archive, scratch.path())?,
            (_, Some(root), _) => Subject::installed(root)?,
            (_, _, Some(feed)) => {
                let updater = self.updater(feed, scratch.path())?;
                Subject::fetch(feed, &updater, pc, scratch.path(), events)?
            }
            _ => {
                return Err(ReportObstacle::NoPackage.into());
            }
        };
        let input = self.input.as_ref().map(std::path::absolute).transpose()?;
        let limit = Duration::from_secs(self.timeout.into());
        let setup = Setup { input: input.as_deref(), limit, home: home.path() };
        let report = run::run(&subject, pc, &setup, events)?;

        let mut scrubber = Scrubber::new(facts::identity(&pc.machine));
        scrubber.hide(&subject.dir, "<package>");
        scrubber.hide(home.path(), "<temp>");
        input
            .iter()
            .filter_map(|input| input.parent())
            .for_each(|dir| scrubber.hide(dir, "<input>"));
        let report = scrubber.clean(report).map_err(std::io::Error::from)?;

        let out = std::path::absolute(&self.out)?;
        let (json, summary) = (out.join("report.json"), out.join("report.md"));
        let text = serde_json::to_string_pretty(&report).map_err(std::io::Error::from)?;
        atomic::write(&json, format!("{text}\n").as_bytes())?;
        atomic::write(&summary, markdown::summary(&report).as_bytes())?;

        let named = subject.manifest.repository.as_deref().and_then(Repository::named);
        let link = named.or(repository).map(|repository| IssueLink::new(&repository, &report));
        let mut lines = vec![format!("{}: {}", report.package.name, report.summary)];
        lines.extend(
            report.notes.iter().map(|note| format!("note: {}", note.replace('\n', "\n  "))),
        );
        lines.push(format!(
            "Wrote {} and {}. Nothing was sent.",
            json.display(),
            summary.display()
        ));
        if !report.passed {
            lines.push("A failing report helps the maintainer as much as a passing one.".into());
        }
        lines.push(match &link {
            Some(IssueLink { url, holds_report: true }) => {
                format!("To send it, open this link and submit the form:\n{url}")
            }
            Some(IssueLink { url, .. }) => format!(
                "To send it, open this link, paste all of {} into the form, and submit it:\n{url}",
                json.display()
            ),
            None => format!("To send it, give {} to the maintainer.", json.display()),
        });
        let json = json!({
            "report": json.to_string_lossy(),
            "summary": summary.to_string_lossy(),
            "link": link.map(|link| link.url),
            "passed": report.passed,
        });
        Ok(Report::new(report.passed, lines, json))
    }
}
