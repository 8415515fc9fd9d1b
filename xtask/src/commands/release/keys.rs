//! `fatship keygen`, and getting at secret keys without ever showing one.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use fatship_feed_gen::release::{SecretKey, strata};
use serde_json::json;

use crate::cli::Cli;
use crate::problem::Problem;
use crate::{files, ui};

const KEY: &str = "FATSHIP_KEY";
const PASSWORD: &str = "FATSHIP_KEY_PASSWORD";

#[derive(clap::Args)]
pub struct Keygen {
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

#[derive(clap::Args)]
pub struct Keys {
    /// A secret key: its file, or env:NAME for a variable that holds its content. May be repeated
    /// [default: env:FATSHIP_KEY]
    #[arg(long, value_name = "FILE|env:NAME")]
    key: Vec<PathBuf>,
}

pub fn keygen(cli: &Cli, args: &Keygen) -> Result<ExitCode> {
    let names = if args.strata {
        ["strata-key.json", "strata-trusted-keys.json"]
    } else {
        ["fatship.key", "fatship.pub"]
    };
    let [secret_path, public_path] = names.map(|name| args.out.join(name));
    if let Some(path) = [&secret_path, &public_path].into_iter().find(|path| path.exists()) {
        return Err(Problem::new(format!(
            "{} exists, and a key is never overwritten",
            path.display()
        ))
        .help("choose another folder")
        .into());
    }
    let (secret, public) = match args.strata {
        true => strata::Key::generate()?,
        false => SecretKey::generate((!args.no_password).then(new_password).transpose()?)
            .map(|(secret, public)| (secret, public.to_file()))?,
    };
    fs_err::create_dir_all(&args.out)?;
    keep_from_git(&args.out, names[0])?;
    // A temporary file is for its owner alone, from its first byte on.
    let mut file = tempfile::NamedTempFile::new_in(&args.out)?;
    file.write_all(secret.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(&secret_path)
        .with_context(|| format!("cannot write {}", secret_path.display()))?;
    files::write(&public_path, public.as_bytes())?;
    if cli.json {
        ui::json(
            &json!({ "secret_key": secret_path.to_string_lossy(), "public_key": public_path.to_string_lossy() }),
        )?;
    } else {
        ui::out(format_args!(
            "{}  secret: back it up, and keep it out of version control\n{}  public: ship it with your app",
            secret_path.display(),
            public_path.display()
        ));
    }
    Ok(ExitCode::SUCCESS)
}

/// Adds a file's name to its folder's `.gitignore`, after whatever that holds.
fn keep_from_git(dir: &Path, name: &str) -> io::Result<()> {
    let mut options = fs_err::OpenOptions::new();
    let mut file = options.read(true).append(true).create(true).open(dir.join(".gitignore"))?;
    let mut old = Vec::new();
    file.read_to_end(&mut old)?;
    let line = format!("/{name}");
    if String::from_utf8_lossy(&old).lines().any(|known| known == line) {
        return Ok(());
    }
    let gap = if old.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
    writeln!(file, "{gap}{line}")
}

fn password(prompt: &str, otherwise: &str) -> io::Result<String> {
    match std::env::var(PASSWORD).ok().filter(|password| !password.is_empty()) {
        Some(password) => Ok(password),
        None if io::stdin().is_terminal() => rpassword::prompt_password(prompt),
        None => Err(io::Error::other(format!(
            "a key needs a password, and there is no terminal to ask on; set {PASSWORD}{otherwise}"
        ))),
    }
}

fn new_password() -> Result<String> {
    let ask = |prompt| password(prompt, ", or pass --no-password");
    let first = ask("Password for the new key: ")?;
    anyhow::ensure!(
        !first.is_empty(),
        "the password is empty; for no password, pass --no-password"
    );
    anyhow::ensure!(first == ask("Again: ")?, "the two passwords differ");
    Ok(first)
}

/// A secret's name for messages, and its text.
fn secret(argument: &Path) -> Result<(String, String)> {
    let name = argument.display().to_string();
    let text = match name
        .strip_prefix("env:")
        .filter(|variable| variable.len() < 100 && !variable.contains(['\n', '{']))
    {
        Some(variable) => {
            crate::tool::withhold(variable);
            let missing = || {
                Problem::new(format!("the variable {variable} is not set"))
                    .help("put a secret key's content in it, or pass --key FILE")
            };
            std::env::var(variable)
                .ok()
                .filter(|text| !text.trim().is_empty())
                .ok_or_else(missing)?
        }
        // Such an argument may be the key itself, so it is not quoted.
        None if !argument.exists() && (name.len() > 200 || name.contains(['\n', '{'])) => {
            return Err(Problem::new("a key is to be given as a file, not as text")
                .help(format!("in CI, put it in {KEY}"))
                .into());
        }
        None => files::read_text(argument, fatship_feed_gen::MAX_KEY_FILE)?,
    };
    Ok((name, text))
}

impl Keys {
    /// Opens each key, and proves that it signs.
    pub fn load(&self) -> Result<Vec<SecretKey>> {
        let default = [PathBuf::from(format!("env:{KEY}"))];
        let mut keys: Vec<SecretKey> = Vec::new();
        for argument in if self.key.is_empty() { &default[..] } else { &self.key } {
            let (name, text) = secret(argument)?;
            let key =
                SecretKey::parse(&name, &text, || password(&format!("Password for {name}: "), ""))?;
            if keys.iter().all(|known| known.public() != key.public()) {
                keys.push(key);
            }
        }
        Ok(keys)
    }
}

pub fn strata_key(argument: &Path) -> Result<strata::Key> {
    let (name, text) = secret(argument)?;
    Ok(strata::Key::parse(&name, &text)?)
}
