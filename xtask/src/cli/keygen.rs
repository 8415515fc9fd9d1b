//! `fatship keygen`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::options::Global;
use crate::release::keys::{self, KeyKind};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for fatship.key and fatship.pub
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave the secret key unprotected [default: ask, or take FATSHIP_KEY_PASSWORD]
    #[arg(long)]
    no_password: bool,
    /// Make strata-key.json and strata-trusted-keys.json instead, which have no password
    #[arg(long)]
    strata: bool,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let kind = if args.strata {
        KeyKind::Strata
    } else if args.no_password {
        KeyKind::WithoutPassword
    } else {
        KeyKind::WithPassword
    };
    let files = keys::generate(&args.out, kind)?;
    let secret = files.secret.to_string_lossy();
    let public = files.public.to_string_lossy();
    global.print(&json!({ "secret_key": secret, "public_key": public }), || {
        format!("{secret}  secret: back it up, and keep it out of version control\n{public}  public: ship it with your app")
    })?;
    Ok(ExitCode::SUCCESS)
}
