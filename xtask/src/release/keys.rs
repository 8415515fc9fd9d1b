//! Makes and opens secret keys, without ever showing one.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use fatship_feed_gen::release::{SecretKey, strata};
use fatship_feed_gen::{KeyId, PublicKey};
use fatship_packaging::atomic;

use super::changes::Changes;
use crate::term::{self, Problem};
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

/// The open keys of a release.
#[derive(Clone)]
pub struct Keys {
    pub signing: Vec<SecretKey>,
    /// Further keys that may have signed the published feed.
    pub trusted: Vec<PublicKey>,
    pub strata: Option<Arc<strata::Key>>,
}

impl Keys {
    pub fn open(changes: &Changes) -> Result<Self> {
        let trusted =
            changes.trust.iter().map(|key| PublicKey::load(key)).collect::<Result<_, _>>()?;
        let strata = changes.strata_key.as_deref().map(load_strata).transpose()?.map(Arc::new);
        Ok(Self { signing: load(&changes.keys)?, trusted, strata })
    }
}

/// Makes a new key in a folder, and keeps its secret half out of git.
///
/// If a run was killed between the two files, this writes the public half of that run's key.
pub fn generate(dir: &Path, kind: KeyKind) -> Result<KeyFiles> {
    let (secret_name, public_name) = match kind {
        KeyKind::Strata => ("strata-key.json", "strata-trusted-keys.json"),
        _ => ("fatship.key", "fatship.pub"),
    };
    let paths = KeyFiles { secret: dir.join(secret_name), public: dir.join(public_name) };
    let has_secret = paths.secret.symlink_metadata().is_ok();
    if paths.public.symlink_metadata().is_ok() {
        return Err(never_overwritten(if has_secret { &paths.secret } else { &paths.public }));
    }
    let public = if has_secret {
        let public = public_half(&paths.secret, kind)?;
        keep_from_git(dir, secret_name)?;
        term::warn(format_args!(
            "{} exists without its public half, so that is written and no new key is made",
            paths.secret.display()
        ));
        public
    } else {
        let (secret, public) = match kind {
            KeyKind::Strata => strata::Key::generate()?,
            KeyKind::WithPassword => minisign_pair(Some(new_password()?))?,
            KeyKind::WithoutPassword => minisign_pair(None)?,
        };
        keep_from_git(dir, secret_name)?;
        if !atomic::create_secret(&paths.secret, secret.as_bytes())? {
            return Err(never_overwritten(&paths.secret));
        }
        public
    };
    if !atomic::create(&paths.public, public.as_bytes())? {
        return Err(never_overwritten(&paths.public));
    }
    Ok(paths)
}

fn never_overwritten(path: &Path) -> anyhow::Error {
    let message = format!("{} exists, and a key is never overwritten", path.display());
    Problem::new(message).help("choose another folder").into()
}

/// The text of the public file for the secret key at `path`.
fn public_half(path: &Path, kind: KeyKind) -> Result<String> {
    let public = match kind {
        KeyKind::Strata => load_strata(path).map(|key| key.trusted_keys_file()),
        _ => load_one(path).map(|key| key.public().to_file()),
    };
    public.with_context(|| format!("{} exists, and a key is never overwritten", path.display()))
}

/// The texts of a new secret key's file and of its public one.
fn minisign_pair(password: Option<String>) -> Result<(String, String)> {
    let (secret, public) = SecretKey::generate(password)?;
    Ok((secret, public.to_file()))
}

/// Adds a file's name, and those of its temporary copies, to the end of its folder's `.gitignore`.
fn keep_from_git(dir: &Path, name: &str) -> Result<()> {
    let path = dir.join(".gitignore");
    if path.is_symlink() {
        let message = format!("{} is a link, which git does not follow", path.display());
        let help =
            "make it a file, so that git can be told to ignore the key, or choose another folder";
        return Err(Problem::new(message).help(help).into());
    }
    fs_err::create_dir_all(dir)?;
    let mut file = fs_err::OpenOptions::new().read(true).append(true).create(true).open(path)?;
    let mut old = Vec::new();
    file.read_to_end(&mut old)?;
    let old = String::from_utf8_lossy(&old);
    let mut added = String::new();
    for line in [format!("/{name}"), format!("/{}*", atomic::PREFIX)] {
        if !old.lines().any(|known| known == line) {
            added += &format!("{line}\n");
        }
    }
    if !added.is_empty() && !old.is_empty() && !old.ends_with('\n') {
        added.insert(0, '\n');
    }
    file.write_all(added.as_bytes())?;
    Ok(file.sync_all()?)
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
        let key = load_one(argument)?;
        if keys.iter().all(|known| known.public() != key.public()) {
            keys.push(key);
        }
    }
    Ok(keys)
}

fn load_one(argument: &Path) -> Result<SecretKey> {
    let (name, text) = read_secret(argument)?;
    Ok(SecretKey::parse(&name, &text, || password(&format!("Password for {name}: "), ""))?)
}

fn load_strata(argument: &Path) -> Result<strata::Key> {
    let (name, text) = read_secret(argument)?;
    Ok(strata::Key::parse(&name, &text)?)
}

/// The id that an argument gives, either as such or as a public key.
pub fn id(argument: &Path) -> Result<KeyId> {
    if !argument.exists()
        && let Some(text) = argument.to_str()
        && let Ok(id) = text.parse()
    {
        return Ok(id);
    }
    Ok(PublicKey::load(argument)?.id())
}
