//! `fatship cache`.

use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;
use serde_json::{Map, json};

use super::options::Global;
use crate::cache::gc::{self, ItemKind};
use crate::cache::{Layout, ToolchainsLayout};
use crate::term;
use crate::toolchain::install::leftovers;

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
        #[arg(long, value_name = "SIZE", value_parser = gc::parse_size)]
        to: Option<ByteSize>,
    },
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let cache = Layout::find()?;
    let toolchains = ToolchainsLayout::find()?.root;
    let limit = gc::limit()?;
    let removed = match args.action {
        Some(Action::Prune { to }) => {
            leftovers::remove();
            Some(gc::prune(&cache, to.unwrap_or(limit))?)
        }
        None => None,
    };
    let items = gc::items(&cache);
    let bytes_of =
        |kind| items.iter().filter(|item| item.kind == kind).map(|item| item.bytes).sum::<u64>();
    let total: u64 = items.iter().map(|item| item.bytes).sum();
    let wine_bytes = gc::bytes_in(&cache.wine_prefix());
    let toolchain_bytes = gc::bytes_in(&toolchains);

    if global.json {
        let parts = ItemKind::ALL.map(|kind| (kind.json_name().to_owned(), json!(bytes_of(kind))));
        term::json(&json!({
            "path": cache.root.to_string_lossy(),
            "bytes": total,
            "limit": limit.as_u64(),
            "parts": Map::from_iter(parts),
            "removed": removed.unwrap_or(0),
            "wine_bytes": wine_bytes,
            "toolchains": { "path": toolchains.to_string_lossy(), "bytes": toolchain_bytes },
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(removed) = removed {
        term::step("Pruned", term::size(removed));
    }
    let limited_rows =
        ItemKind::ALL.map(|kind| vec![kind.description().to_owned(), term::size(bytes_of(kind))]);
    let unlimited_rows = [
        vec!["toolchains".into(), term::size(toolchain_bytes), toolchains.display().to_string()],
        vec![
            "Wine's prefix".into(),
            term::size(wine_bytes),
            cache.wine_prefix().display().to_string(),
        ],
    ];
    let usage = format!("{} of at most {}", term::size(total), term::size(limit.as_u64()));
    term::out(format_args!("{}: {usage} ({})", cache.root.display(), gc::VARIABLE));
    term::out(term::table("  ", &limited_rows));
    term::out("\nNot limited, and safe to delete while no build runs:");
    term::out(term::table("  ", &unlimited_rows));
    Ok(ExitCode::SUCCESS)
}
