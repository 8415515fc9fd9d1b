//! The commands that end by showing the installed engine: `install`, `rollback` and `status`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::CommandOutput;
use super::options::Options;
use super::output::{env_json, env_line};
use crate::{Event, Installed, Outcome, Pc, Result, Root};

/// The arguments of `install`.
#[derive(Args)]
pub struct InstallArgs {
    #[command(flatten)]
    pub(super) root: RootArgs,
    /// A package that you built, in place of a feed
    #[arg(long, value_name = "ZIP", conflicts_with = "feed")]
    pub(super) file: Option<PathBuf>,
    #[command(flatten)]
    pub(super) options: Options,
}

/// An install folder.
#[derive(Args)]
pub struct RootArgs {
    /// The folder that engines are installed in
    #[arg(long, value_name = "DIR")]
    pub(super) root: PathBuf,
}

pub(super) fn install(args: &InstallArgs, events: &mut dyn FnMut(Event)) -> Result<CommandOutput> {
    let pc = args.options.pc()?;
    let dir = &args.root.root;
    let outcome = match &args.file {
        Some(file) => Root::new(dir).install_file(file, &pc, events)?,
        None => args.options.updater(dir)?.update(&pc, events)?,
    };
    Ok(describe(outcome, &pc, &Root::new(dir), true))
}

/// What an install has done. `tells_how_to_start` is for a user who starts the program themselves.
pub(super) fn describe(
    outcome: Outcome,
    pc: &Pc,
    root: &Root,
    tells_how_to_start: bool,
) -> CommandOutput {
    let Outcome { engine, changed, downloaded_bytes, selftest, notes, fallback } = outcome;
    let gpu_env = engine.gpu_env(pc).unwrap_or_default();

    let verb = if changed { "Installed" } else { "Kept" };
    let mut lines = vec![format!("{verb} {}", title(&engine))];
    if let Some(record) = &selftest {
        lines.push(format!("  selftest: {}", record.summary));
    }
    if tells_how_to_start {
        lines.extend(env_line(&gpu_env));
        lines.extend(library_path_lines(&engine));
    }
    lines.extend(notes.iter().cloned());

    let mut json = to_json(&engine);
    json["changed"] = json!(changed);
    json["downloaded_bytes"] = json!(downloaded_bytes);
    json["env"] = env_json(&engine.with_library_path(gpu_env));
    json["selftest"] = json!(selftest);
    json["advice"] = json!(notes.join("\n"));
    json["fallback"] = json!(fallback);
    json["stable_path"] = stable_path(root);
    CommandOutput::new(true, lines, json)
}

pub(super) fn rollback(args: &RootArgs) -> Result<CommandOutput> {
    let engine = Root::new(&args.root).rollback()?;
    let mut lines = vec![format!("Went back to {}", title(&engine))];
    lines.extend(library_path_lines(&engine));
    lines.extend(engine.withdrawal_notice());
    Ok(CommandOutput::new(true, lines, to_json(&engine)))
}

pub(super) fn status(args: &RootArgs) -> Result<CommandOutput> {
    let root = Root::new(&args.root);
    let Some(engine) = root.current()? else {
        let lines = vec!["No engine is installed here.".to_owned()];
        return Ok(CommandOutput::new(false, lines, json!({ "package": null })));
    };
    // A damaged previous engine is no reason not to show the current one.
    let previous = root.previous().ok().flatten();

    let mut lines = vec![title(&engine)];
    lines.extend(library_path_lines(&engine));
    if let Some(previous) = &previous {
        lines.push(format!("  previous: {}", title(previous)));
    }
    lines.extend(engine.withdrawal_notice());
    lines.extend(previous.as_ref().and_then(Installed::withdrawal_notice));

    let mut json = to_json(&engine);
    json["stable_path"] = stable_path(&root);
    json["previous"] = previous.as_ref().map_or(Value::Null, to_json);
    Ok(CommandOutput::new(true, lines, json))
}

fn stable_path(root: &Root) -> Value {
    json!(root.stable_path().map(|path| path.to_string_lossy().into_owned()))
}

fn title(engine: &Installed) -> String {
    let name = &engine.manifest.name;
    let version = &engine.manifest.product.version;
    let origin = match engine.revision {
        None => " (self-built)".to_owned(),
        Some(1) => String::new(),
        Some(revision) => format!(" (revision {revision})"),
    };
    format!("{name} {version}{origin} in {}", engine.path.display())
}

fn library_path_lines(engine: &Installed) -> Vec<String> {
    let line = |folder: &PathBuf| format!("  start with {} first on PATH", folder.display());
    engine.library_path().iter().map(line).collect()
}

fn to_json(engine: &Installed) -> Value {
    let as_text = |path: PathBuf| path.to_string_lossy().into_owned();
    let library_path: Vec<String> = engine.library_path().into_iter().map(as_text).collect();
    json!({
        "package": engine.manifest.name,
        "version": engine.manifest.product.version,
        "revision": engine.revision,
        "self_built": engine.is_self_built(),
        "withdrawn": engine.withdrawn,
        "path": engine.path.to_string_lossy(),
        "program": engine.program().map(as_text),
        "library_path": library_path,
    })
}
