//! The `pick` command.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::CommandOutput;
use super::options::Options;
use super::output::{env_json, env_line};
use crate::pick::evidence_level;
use crate::root::State;
use crate::{Pick, Result};

/// The arguments of `pick`.
#[derive(Args)]
#[command(mut_arg("feed", |arg| arg.required_unless_present("root")))]
pub struct PickArgs {
    /// An install folder, whose feed, keys and choices count too
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &PickArgs) -> Result<CommandOutput> {
    let pc = args.options.pc()?;
    let pick = match &args.root {
        Some(root) => args.options.updater(root)?.pick(&pc)?,
        // An updater needs a folder, but this call does not read it.
        None => args.options.updater(".".as_ref())?.pick_with_state(State::default(), &pc)?.0,
    };
    let lines = to_lines(&pick, args.options.verbose);
    Ok(CommandOutput::new(pick.entry.is_some(), lines, to_json(&pick)))
}

fn to_lines(pick: &Pick, verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(entry) = &pick.entry {
        lines.push(format!("{} {}", entry.name, entry.version));
        if let Some(choice) = &pick.choice {
            let (gpu, fit, arch) = (&choice.gpu, choice.fit, &choice.image.arch);
            lines.push(format!("  for:       {gpu}, by {fit} code for {arch}"));
        }
        lines.push(format!("  evidence:  {}", evidence_level(entry, pick.choice.as_ref())));
        for device in entry.verified_vulkan_devices() {
            lines.push(format!("  verified:  on {device}"));
        }
    }
    lines.extend(env_line(&pick.env()));
    lines.extend(pick.advice.iter().cloned());
    if verbose {
        for other in &pick.rejected {
            lines.push(format!("  not {}: {}", other.package, other.reason));
        }
    }
    lines
}

fn to_json(pick: &Pick) -> Value {
    let entry = pick.entry.as_ref();
    let choice = pick.choice.as_ref();
    json!({
        "package": entry.map(|entry| &entry.name),
        "version": entry.map(|entry| &entry.version),
        "revision": entry.map(|entry| entry.revision),
        "via": pick.via(),
        "evidence": entry.map(|entry| evidence_level(entry, choice)),
        "gaps": pick.gaps(),
        "gpu": choice.map(|choice| &choice.gpu),
        "env": env_json(&pick.env()),
        "advice": pick.advice.join("\n"),
        "fallback": pick.fallback,
        "rejected": pick.rejected,
    })
}
