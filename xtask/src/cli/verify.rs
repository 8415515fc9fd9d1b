//! `fatship verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::options::Global;
use crate::release::verify;

#[derive(clap::Args)]
pub struct Args {
    /// A feed's folder or web address, s3://BUCKET/PREFIX, github:OWNER/REPO, a folder with a SHA256SUMS, or one signed file
    path: PathBuf,
    /// A trusted public key: its file, or its line of text. May be repeated
    #[arg(long, value_name = "PUB", required = true)]
    key: Vec<PathBuf>,
    /// The channel to check [default: every one; on a web server, the top one, stable and nightly]
    #[arg(long)]
    channel: Option<String>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let verified = verify::run(&args.path, &args.key, args.channel.as_deref())?;
    let lines: Vec<String> = verified.iter().map(|name| format!("{name}: ok")).collect();
    global.print(&json!({ "verified": verified }), || lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
