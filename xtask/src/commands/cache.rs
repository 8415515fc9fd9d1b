//! `fatship cache`.

use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;
use serde_json::{Map, json};

use crate::cli::Cli;
use crate::upkeep::{self, Kind, show};
use crate::{files, ui};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove what was used longest ago, until the cache is within its limit; builds do so too
    #[command(
        after_help = "Examples:\n  fatship cache prune --to 2GB\n  fatship cache prune --to 0"
    )]
    Prune {
        /// The limit for this once [default: FATSHIP_CACHE_SIZE, or 20GB]
        #[arg(long, value_name = "SIZE", value_parser = upkeep::size)]
        to: Option<ByteSize>,
    },
}

pub fn run(cli: &Cli, args: &Args) -> Result<ExitCode> {
    let (root, toolchains, limit) =
        (files::cache_dir()?, files::toolchains_dir()?, upkeep::limit()?);
    let removed = match args.action {
        Some(Action::Prune { to }) => Some(upkeep::prune(&root, to.unwrap_or(limit))?),
        None => None,
    };
    let items = upkeep::items(&root);
    let parts = Kind::ALL.map(|kind| {
        let own = items.iter().filter(|item| item.kind == kind);
        (kind.names(), own.map(|item| item.bytes).sum::<u64>())
    });
    let total: u64 = parts.iter().map(|(_, bytes)| bytes).sum();
    let (wine, installed) = (upkeep::bytes_in(&root.join("wine")), upkeep::bytes_in(&toolchains));

    if cli.json {
        let parts: Map<_, _> =
            parts.iter().map(|((name, _), bytes)| ((*name).to_owned(), json!(bytes))).collect();
        ui::json(&json!({
            "path": root.to_string_lossy(), "bytes": total, "limit": limit.as_u64(), "parts": parts,
            "removed": removed.unwrap_or(0), "wine_bytes": wine,
            "toolchains": { "path": toolchains.to_string_lossy(), "bytes": installed },
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(removed) = removed {
        ui::step("Pruned", show(removed));
    }
    let rows = parts.map(|((_, words), bytes)| vec![words.to_owned(), show(bytes)]);
    ui::out(format_args!(
        "{}: {} of at most {} ({})\n{}\n\nNot limited, and safe to delete while no build runs:",
        root.display(),
        show(total),
        show(limit.as_u64()),
        upkeep::VARIABLE,
        ui::table("  ", &rows)
    ));
    let others =
        [("toolchains", installed, toolchains), ("Wine's prefix", wine, root.join("wine"))];
    let rows =
        others.map(|(what, bytes, at)| vec![what.into(), show(bytes), at.display().to_string()]);
    ui::out(ui::table("  ", &rows));
    Ok(ExitCode::SUCCESS)
}
