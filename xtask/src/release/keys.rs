//! Makes and opens secret keys, without ever showing one.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_feed_gen::release::{SecretKey, strata};

use crate::term::Problem;
use crate::util::files;

const KEY_VARIABLE: &str = "FATSHIP_KEY";
const PASSWORD_VARIABLE: &str = "FATSHIP_KEY_PASSWORD";

/// Which sort of key to make.
#[derive(Clone, Copy)]
pub enum KeyKind {
    WithPassword,
    WithoutPassword,
    /// Strata's own format, which has no password.
    Strata,
}

pub struct KeyFiles {
    pub secret: PathBuf,
    pub public: PathBuf,
}

/// Makes a new key in a folder, and keeps its secret half out of git.
pub fn generate(dir: &Path, kind: KeyKind) -> Result<KeyFiles> {
    let (secret_name, public_name) = match kind {
        KeyKind::Strata => ("strata-key.json", "strata-trusted-keys.json"),
        _ => ("fatship.key", "fatship.pub"),
    };
    let paths = KeyFiles { secret: dir.join(secret_name), public: dir.join(public_name) };
    if let Some(path) = [&paths.secret, &paths.public].into_iter().find(|path| path.exists()) {
        let message = format!("{} exists, and a key is never overwritten", path.display());
        return Err(Problem::new(message).help("choose another folder").into());
    }
    let (secret, public) = match kind {
        KeyKind::Strata => strata::Key::generate()?,
        KeyKind::WithPassword => minisign_pair(Some(new_password()?))?,
        KeyKind::WithoutPassword => minisign_pair(None)?,
    };
    fs_err::create_dir_all(dir)?;
    keep_from_git(dir, secret_name)?;
    // A temporary file is for its owner alone, from its first byte on.
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(secret.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(&paths.secret)
        .with_context(|| format!("cannot write {}", paths.secret.display()))?;
    files::write(&paths.public, public.as_bytes())?;
    Ok(paths)
}

/// The texts of a new secret key's file and of its public one.
fn minisign_pair(password: Option<String>) -> Result<(String, String)> {
    let (secret, public) = SecretKey::generate(password)?;
    Ok((secret, public.to_file()))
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

/// Takes the password from the environment, or asks for it. `more_help` ends the error if neither works.
fn password(prompt: &str, more_help: &str) -> io::Result<String> {
    match std::env::var(PASSWORD_VARIABLE).ok().filter(|password| !password.is_empty()) {
        Some(password) => Ok(password),
        None if io::stdin().is_terminal() => rpassword::prompt_password(prompt),
        None => Err(io::Error::other(format!(
            "a key needs a password, and there is no terminal to ask on; set {PASSWORD_VARIABLE}{more_help}"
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

/// Reads a secret key from a file or from `env:NAME`. Returns its name for messages, and its text.
fn read_secret(argument: &Path) -> Result<(String, String)> {
    let name = argument.display().to_string();
    // The argument may be the key itself by mistake, which no message may then quote.
    let has_key_characters = name.contains(['\n', '{']);
    let text = if let Some(variable) = name.strip_prefix("env:")
        && variable.len() < 100
        && !has_key_characters
    {
        read_secret_variable(variable)?
    } else if !argument.exists() && (name.len() > 200 || has_key_characters) {
        let problem = Problem::new("a key is to be given as a file, not as text");
        return Err(problem.help(format!("in CI, put it in {KEY_VARIABLE}")).into());
    } else {
        files::read_text(argument, fatship_feed_gen::MAX_KEY_FILE)?
    };
    Ok((name, text))
}

/// Reads a variable that holds a secret key, and hides it from child processes.
fn read_secret_variable(variable: &str) -> Result<String, Problem> {
    crate::util::process::withhold(variable);
    match std::env::var(variable) {
        Ok(text) if !text.trim().is_empty() => Ok(text),
        _ => Err(Problem::new(format!("the variable {variable} is not set"))
            .help("put a secret key's content in it, or pass --key FILE")),
    }
}

/// Opens each key, and proves that it signs. With none, it takes the one in `FATSHIP_KEY`.
pub fn load(arguments: &[PathBuf]) -> Result<Vec<SecretKey>> {
    let default = [PathBuf::from(format!("env:{KEY_VARIABLE}"))];
    let mut keys: Vec<SecretKey> = Vec::new();
    for argument in if arguments.is_empty() { &default } else { arguments } {
        let (name, text) = read_secret(argument)?;
        let key =
            SecretKey::parse(&name, &text, || password(&format!("Password for {name}: "), ""))?;
        if keys.iter().all(|known| known.public() != key.public()) {
            keys.push(key);
        }
    }
    Ok(keys)
}

pub fn load_strata(argument: &Path) -> Result<strata::Key> {
    let (name, text) = read_secret(argument)?;
    Ok(strata::Key::parse(&name, &text)?)
}
