//! The `report` command of `fatship-update` and `fatship`.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use fatship_feed_gen::Repository;
use fatship_feed_gen::channel::STABLE;
use fatship_feed_gen::report::CardReport;
use fatship_packaging::{atomic, text};
use serde_json::json;

use super::identity::Identity;
use super::link::IssueLink;
use super::package::UnpackedPackage;
use super::run::{self, RunOptions};
use super::scrub::Scrubber;
use super::{markdown, truncate};
use crate::cli::{CommandOutput, load_keys};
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
    #[arg(long, default_value = STABLE, help_heading = "Feed")]
    channel: String,
    /// Take this package, and not the best one
    #[arg(long, value_name = "NAME", requires = "feed", help_heading = "Feed")]
    package: Option<String>,
    /// A proxy, in place of the one in HTTPS_PROXY
    #[arg(long, value_name = "URL", requires = "feed", help_heading = "Feed")]
    proxy: Option<String>,
}

/// The two files that a report is written to.
struct ReportFiles {
    json: PathBuf,
    markdown: PathBuf,
}

impl ReportArgs {
    /// Whether the arguments name a package, so that none has to be built.
    pub fn names_package(&self) -> bool {
        self.file.is_some() || self.root.is_some() || self.feed.is_some()
    }

    /// Refuses at once what would otherwise be refused after a long build or download.
    pub fn check(&self, pc: &Pc) -> Result<()> {
        if let Some(input) = &self.input
            && !input.exists()
        {
            return Err(ReportObstacle::MissingInput { path: input.clone() }.into());
        }
        if pc.machine.gpus.is_empty() && pc.machine.vulkan().gpu().is_none() {
            return Err(ReportObstacle::NoGpu.into());
        }
        self.files()?;
        fs_err::create_dir_all(&self.out).map_err(ReportObstacle::UnwritableOutput)?;
        atomic::temporary(&self.out).map_err(ReportObstacle::UnwritableOutput)?;
        Ok(())
    }

    /// Reports on the package that the arguments name.
    pub fn run(&self, events: &mut dyn FnMut(Event)) -> CommandOutput {
        let repository = self.feed.as_deref().and_then(Repository::at);
        let result = self.report_on(&Pc::probe(), self.file.as_deref(), repository, events);
        CommandOutput::from_result(result)
    }

    /// Reports on a package that was just built.
    ///
    /// The link leads to `repository` if the package's manifest names none.
    pub fn run_built(
        &self,
        pc: &Pc,
        archive: &Path,
        repository: Option<Repository>,
        events: &mut dyn FnMut(Event),
    ) -> CommandOutput {
        CommandOutput::from_result(self.report_on(pc, Some(archive), repository, events))
    }

    fn report_on(
        &self,
        pc: &Pc,
        archive: Option<&Path>,
        fallback_repository: Option<Repository>,
        events: &mut dyn FnMut(Event),
    ) -> Result<CommandOutput> {
        self.check(pc)?;
        let scratch = tempfile::tempdir()?;
        let package = self.get_package(pc, archive, scratch.path(), events)?;
        let report = self.test(&package, pc, events)?;
        let files = self.write(&report)?;
        let named = package.manifest.repository.as_deref().and_then(Repository::named);
        let repository = named.or(fallback_repository);
        let link = repository.map(|repository| IssueLink::new(&repository, &report));
        Ok(output(&report, &files, link))
    }

    fn get_package(
        &self,
        pc: &Pc,
        archive: Option<&Path>,
        scratch: &Path,
        events: &mut dyn FnMut(Event),
    ) -> Result<UnpackedPackage> {
        if let Some(archive) = archive {
            UnpackedPackage::from_archive(archive, scratch)
        } else if let Some(feed) = &self.feed {
            UnpackedPackage::from_feed(&self.updater(feed, scratch)?, pc, scratch, events)
        } else if let Some(root) = &self.root {
            UnpackedPackage::from_install_folder(root)
        } else {
            Err(ReportObstacle::NoPackage.into())
        }
    }

    fn updater(&self, feed: &str, scratch: &Path) -> Result<Updater> {
        let mut updater = Updater::new(feed, load_keys(&self.key)?, scratch);
        updater.channel = self.channel.clone();
        updater.network.proxy = self.proxy.clone();
        updater.wish.package = self.package.clone();
        // An experimental arch is promoted by reports, so its code must be testable.
        updater.wish.experimental = true;
        Ok(updater)
    }

    /// Runs the package, and returns a report that is fit to be published.
    fn test(
        &self,
        package: &UnpackedPackage,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<CardReport> {
        let home = tempfile::tempdir()?;
        let input = self.input.as_ref().map(std::path::absolute).transpose()?;
        let timeout = Duration::from_secs(self.timeout.into());
        let options = RunOptions { input: input.as_deref(), timeout, home: home.path() };
        let mut report = run::run(package, pc, &options, events)?;

        let mut scrubber = Scrubber::new(Identity::of_this_pc(&pc.machine));
        scrubber.hide_folder(&package.dir, "<package>");
        scrubber.hide_folder(home.path(), "<temp>");
        if let Some(folder) = options.input.and_then(Path::parent) {
            scrubber.hide_folder(folder, "<input>");
        }
        scrubber.scrub_report(&mut report);
        Ok(truncate::to_fit(report).map_err(io::Error::from)?)
    }

    /// The files to write. Only an earlier report's may be in their place.
    fn files(&self) -> Result<ReportFiles> {
        let out = std::path::absolute(&self.out)?;
        let json = out.join("report.json");
        let markdown = out.join("report.md");
        if !text::is_replaceable(&json, |old| old.contains("\"made_by\"")) {
            return Err(ReportObstacle::OutputTaken { path: json }.into());
        }
        if !text::is_replaceable(&markdown, |old| old.starts_with(markdown::TITLE)) {
            return Err(ReportObstacle::OutputTaken { path: markdown }.into());
        }
        Ok(ReportFiles { json, markdown })
    }

    fn write(&self, report: &CardReport) -> Result<ReportFiles> {
        let files = self.files()?;
        let json = serde_json::to_string_pretty(report).map_err(io::Error::from)?;
        atomic::write(&files.json, format!("{json}\n").as_bytes())?;
        atomic::write(&files.markdown, markdown::render(report).as_bytes())?;
        Ok(files)
    }
}

/// Tells the owner the result, and how to send the report.
fn output(report: &CardReport, files: &ReportFiles, link: Option<IssueLink>) -> CommandOutput {
    let json_file = files.json.display();
    let mut lines = vec![format!("{}: {}", report.package.name, report.summary)];
    for note in &report.notes {
        lines.push(format!("note: {}", note.replace('\n', "\n  ")));
    }
    lines.push(format!("Wrote {json_file} and {}. Nothing was sent.", files.markdown.display()));
    if !report.passed {
        lines.push("A failing report helps the maintainer as much as a passing one.".into());
    }
    lines.push(match &link {
        Some(IssueLink { url, holds_report: true }) => {
            format!("To send it, open this link and submit the form:\n{url}")
        }
        Some(IssueLink { url, holds_report: false }) => format!(
            "To send it, open this link, paste all of {json_file} into the form, \
             and submit it:\n{url}"
        ),
        None => format!("To send it, give {json_file} to the maintainer."),
    });
    let json = json!({
        "report": files.json.to_string_lossy(),
        "summary": files.markdown.to_string_lossy(),
        "link": link.map(|link| link.url),
        "passed": report.passed,
    });
    CommandOutput::new(report.passed, lines, json)
}
