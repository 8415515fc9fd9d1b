//! The commands that `fatship-update` and `fatship` share. They give a [`Report`] and print nothing.

mod doctor;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use fatship_feed_gen::{PublicKey, Trust};
use fatship_gpu::probe::EnvChange;
use fatship_gpu::{Backend, Platform, Version};
use serde_json::{Value, json};

pub use doctor::DoctorArgs;

use crate::{Error, Event, Installed, Outcome, Pc, Result, Root, Updater, pick};

/// A command of the updater.
#[derive(Subcommand)]
pub enum Command {
    /// Show which of a feed's packages is for this PC, or why none is
    #[command(
        after_help = "Example:\n  pick --feed https://example.org/engine --key fatship.pub --gpu \"RX 6600\""
    )]
    Pick(PickArgs),
    /// Install or update to the feed's package for this PC, or install one that you built
    #[command(
        after_help = "Examples:\n  install --root engine --feed https://example.org/engine --key fatship.pub\n  install --root engine --file dist/my-build.zip"
    )]
    Install(InstallArgs),
    /// Go back to the previous engine
    #[command(after_help = "Example:\n  rollback --root engine")]
    Rollback(RootArgs),
    /// Show the installed engine; needs no network
    #[command(after_help = "Example:\n  status --root engine")]
    Status(RootArgs),
}

/// Puts the program's name before those examples in its commands' help that lack it, as shared ones do.
pub fn name_examples(program: clap::Command) -> clap::Command {
    let name = program.get_name().to_owned();
    program.mut_subcommands(|command| {
        let (own, examples) = (command.get_name(), command.get_after_help());
        let examples = examples.map(ToString::to_string).unwrap_or_default();
        let named = examples.replace(&format!("\n  {own} "), &format!("\n  {name} {own} "));
        command.after_help(named)
    })
}

/// The arguments of `pick`.
#[derive(Args)]
#[command(mut_arg("feed", |arg| arg.required(true)))]
pub struct PickArgs {
    /// An install folder, whose keys and newest feed count too
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// The arguments of `install`.
#[derive(Args)]
pub struct InstallArgs {
    #[command(flatten)]
    root: RootArgs,
    /// A package that you built, in place of a feed
    #[arg(long, value_name = "ZIP", conflicts_with = "feed", required_unless_present = "feed")]
    file: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// An install folder.
#[derive(Args)]
pub struct RootArgs {
    /// The folder that engines are installed in
    #[arg(long, value_name = "DIR")]
    root: PathBuf,
}

#[derive(Args)]
struct Options {
    /// The feed's folder or web address, or github:OWNER/REPO
    #[arg(long, value_name = "DIR|URL", requires = "key")]
    feed: Option<String>,
    /// A trusted public key: its file, or its line of text. May be repeated
    #[arg(long, value_name = "PUB")]
    key: Vec<PathBuf>,
    /// The channel that the feed must be for
    #[arg(long, default_value = "stable")]
    channel: String,
    /// Take only this backend; `cpu` is never taken otherwise
    #[arg(long)]
    backend: Option<Backend>,
    /// Take only this package
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// Also take a package whose code for this card is still experimental
    #[arg(long)]
    experimental: bool,
    /// Also say why each other package was not picked
    #[arg(long, short)]
    verbose: bool,
    /// The system, in place of this PC's
    #[arg(long, help_heading = "Another PC")]
    platform: Option<Platform>,
    /// A GPU, by arch or name, in place of this PC's. May be repeated
    #[arg(long, value_name = "ARCH|CARD", help_heading = "Another PC")]
    gpu: Vec<String>,
    /// The NVIDIA driver (580.65) or its CUDA version (13.0)
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    driver: Option<Version>,
    /// The HIP runtime's version
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    runtime: Option<Version>,
    /// The version of glibc
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    glibc: Option<Version>,
    /// A proxy, in place of the one in HTTPS_PROXY
    #[arg(long, value_name = "URL", help_heading = "Network")]
    proxy: Option<String>,
    /// How long a server may be silent or crawl
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Network")]
    timeout: u32,
    /// How often to try again
    #[arg(long, value_name = "N", default_value_t = 3, help_heading = "Network")]
    retries: u32,
}

/// What a command has to say.
pub struct Report {
    /// Whether it did what was asked.
    pub ok: bool,
    /// The result for people. It may quote a feed, so it has no control characters but line ends.
    pub text: String,
    /// The result for programs.
    pub json: Value,
}

impl Report {
    pub(crate) fn new(ok: bool, lines: impl IntoIterator<Item = String>, mut json: Value) -> Self {
        let lines: Vec<String> = lines
            .into_iter()
            .map(|line| line.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"))
            .collect();
        json["schema"] = json!(1);
        Self { ok, text: lines.join("\n"), json }
    }

    pub(crate) fn of(result: Result<Self>) -> Self {
        result.unwrap_or_else(|error| match error {
            Error::NothingFits(advice) => Self::new(
                false,
                advice.clone(),
                json!({ "package": null, "advice": advice.join("\n") }),
            ),
            error => Self::new(
                false,
                [format!("error: {error}")],
                json!({ "package": null, "errors": [{ "message": error.to_string() }] }),
            ),
        })
    }
}

impl Options {
    fn pc(&self) -> Result<Pc> {
        let elsewhere = self.platform.is_some_and(|platform| Some(platform) != Platform::host());
        let mut pc = match self
            .platform
            .or(Platform::host())
            .filter(|_| elsewhere || !self.gpu.is_empty())
        {
            Some(platform) => Pc::described(platform, &self.gpu)?,
            None => Pc::probe(),
        };
        // With a driver or runtime that is not the real one, the GPU cannot be tested on.
        pc.probed &= self.driver.is_none() && self.runtime.is_none();
        self.driver.iter().for_each(|driver| pc.assume_driver(driver));
        self.runtime
            .iter()
            .for_each(|runtime| pc.machine.assume_runtime(Backend::Hip, Some(runtime.clone())));
        pc.has.glibc = self.glibc.clone().or(pc.has.glibc);
        Ok(pc)
    }

    fn updater(&self, root: &std::path::Path) -> Result<Updater> {
        let keys = self
            .key
            .iter()
            .map(|key| PublicKey::load(key))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let mut updater = Updater::new(self.feed.as_deref().unwrap_or_default(), keys, root);
        (updater.channel, updater.undo_rollback) = (self.channel.clone(), true);
        (updater.wish.backend, updater.wish.package) = (self.backend, self.package.clone());
        updater.wish.experimental = self.experimental;
        let network = &mut updater.network;
        (network.timeout, network.retries, network.proxy) =
            (Duration::from_secs(self.timeout.into()), self.retries, self.proxy.clone());
        Ok(updater)
    }
}

impl Command {
    /// Runs it.
    pub fn run(&self, events: &mut dyn FnMut(Event)) -> Report {
        Report::of(match self {
            Self::Pick(args) => show_pick(args),
            Self::Install(args) => install(args, events),
            Self::Rollback(args) => Root::new(&args.root).rollback().map(|engine| {
                let mut lines = vec![format!("Went back to {}", title(&engine))];
                lines.extend(library_path_lines(&engine));
                lines.extend(engine.withdrawal());
                Report::new(true, lines, describe(&engine))
            }),
            Self::Status(args) => status(&Root::new(&args.root)),
        })
    }
}

/// Variables by name; one that is to be removed is null.
fn env_json(env: &EnvChange) -> Value {
    let set = env.set.iter().map(|(name, value)| (name.clone(), json!(value)));
    Value::Object(set.chain(env.unset.iter().map(|name| (name.clone(), Value::Null))).collect())
}

fn show_pick(args: &PickArgs) -> Result<Report> {
    let (pc, updater) =
        (args.options.pc()?, args.options.updater(args.root.as_deref().unwrap_or(".".as_ref()))?);
    let pick = if args.root.is_some() {
        updater.pick(&pc)?
    } else {
        updater.pick_trusting(Trust::default(), &pc)?
    };
    let (entry, choice, env) = (pick.entry.as_ref(), pick.choice.as_ref(), pick.env());
    let evidence = entry.map(|entry| pick::level(entry, choice));
    let mut lines = Vec::from_iter(entry.map(|entry| format!("{} {}", entry.name, entry.version)));
    lines.extend(choice.map(|choice| {
        format!("  for:       {}, by {} code for {}", choice.gpu, choice.fit, choice.image.arch)
    }));
    lines.extend(evidence.map(|evidence| format!("  evidence:  {evidence}")));
    lines.extend((env != EnvChange::default()).then(|| format!("  start with {env}")));
    lines.extend(pick.advice.iter().cloned());
    lines.extend(
        pick.rejected
            .iter()
            .filter(|_| args.options.verbose)
            .map(|other| format!("  not {}: {}", other.package, other.reason)),
    );
    let json = json!({
        "package": entry.map(|entry| &entry.name),
        "version": entry.map(|entry| &entry.version),
        "revision": entry.map(|entry| entry.revision),
        "via": pick.via(),
        "evidence": evidence,
        "gaps": pick.gaps(),
        "gpu": choice.map(|choice| &choice.gpu),
        "env": env_json(&env),
        "advice": pick.advice.join("\n"),
        "rejected": pick.rejected,
    });
    Ok(Report::new(entry.is_some(), lines, json))
}

fn install(args: &InstallArgs, events: &mut dyn FnMut(Event)) -> Result<Report> {
    let pc = args.options.pc()?;
    let Outcome { engine, changed, downloaded_bytes, selftest, notes } = match &args.file {
        Some(file) => Root::new(&args.root.root).install_file(file, &pc, events)?,
        None => args.options.updater(&args.root.root)?.update(&pc, events)?,
    };
    let env = engine.gpu_env(&pc).unwrap_or_default();
    let mut lines =
        vec![format!("{} {}", if changed { "Installed" } else { "Kept" }, title(&engine))];
    lines.extend(selftest.iter().map(|record| format!("  selftest: {}", record.summary)));
    lines.extend((env != EnvChange::default()).then(|| format!("  start with {env}")));
    lines.extend(library_path_lines(&engine));
    let env = engine.with_library_path(env);
    let mut json = describe(&engine);
    (json["changed"], json["downloaded_bytes"], json["env"]) =
        (json!(changed), json!(downloaded_bytes), env_json(&env));
    (json["selftest"], json["advice"]) = (json!(selftest), json!(notes.join("\n")));
    Ok(Report::new(true, lines.into_iter().chain(notes), json))
}

fn status(root: &Root) -> Result<Report> {
    let Some(engine) = root.current()? else {
        return Ok(Report::new(
            false,
            ["No engine is installed here.".to_owned()],
            json!({ "package": null }),
        ));
    };
    let previous = root.previous().ok().flatten();
    let mut json = describe(&engine);
    json["previous"] = previous.as_ref().map_or(Value::Null, describe);
    Ok(Report::new(
        true,
        [title(&engine)]
            .into_iter()
            .chain(library_path_lines(&engine))
            .chain(previous.iter().map(|engine| format!("  previous: {}", title(engine))))
            .chain([&engine].into_iter().chain(&previous).filter_map(Installed::withdrawal)),
        json,
    ))
}

fn title(engine: &Installed) -> String {
    let origin = match engine.revision {
        None => " (self-built)".to_owned(),
        Some(1) => String::new(),
        Some(revision) => format!(" (revision {revision})"),
    };
    format!(
        "{} {}{origin} in {}",
        engine.manifest.name,
        engine.manifest.product.version,
        engine.path.display()
    )
}

fn library_path_lines(engine: &Installed) -> Vec<String> {
    let line = |folder: &PathBuf| format!("  start with {} first on PATH", folder.display());
    engine.library_path().iter().map(line).collect()
}

fn describe(engine: &Installed) -> Value {
    json!({
        "package": engine.manifest.name,
        "version": engine.manifest.product.version,
        "revision": engine.revision,
        "self_built": engine.is_self_built(),
        "withdrawn": engine.withdrawn,
        "path": engine.path.to_string_lossy(),
        "program": engine.program().map(|program| program.to_string_lossy().into_owned()),
        "library_path": Vec::from_iter(engine.library_path().iter().map(|dir| dir.to_string_lossy())),
    })
}

/// Turns events into lines for a log: one for each step, and a few for a download.
pub fn progress_lines(mut print: impl FnMut(String)) -> impl FnMut(Event) {
    // Each quarter of an archive is told. The size of changes is not known, so each doubling is.
    let (mut quarters, mut doublings) = (0, 0);
    move |event| {
        let is_news = match event {
            Event::Downloading { done, total } => {
                let now = done.saturating_mul(4) / total.max(1);
                std::mem::replace(&mut quarters, now) < now
            }
            Event::DownloadingChanges { done } => {
                let now = (done >> 20).checked_ilog2().map_or(0, |log| log + 1);
                std::mem::replace(&mut doublings, now) < now
            }
            _ => true,
        };
        if is_news {
            print(event.to_string());
        }
    }
}
