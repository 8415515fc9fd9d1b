//! Runs other programs. Arguments reach them one by one, through no shell.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell};

use crate::term::Problem;

/// Variables that hold secrets. No compiler, build script or hook gets them.
static SECRETS: LazyLock<Mutex<Vec<String>>> =
    LazyLock::new(|| Mutex::new(vec!["FATSHIP_KEY".into(), "FATSHIP_KEY_PASSWORD".into()]));

/// Keeps a variable from every program that is run from now on.
pub fn withhold(variable: &str) {
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner).push(variable.to_owned());
}

/// A variable's value, without the line end that a pasted secret often has. An empty one is `None`.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// Whether a variable turns something on or off, or `None` if it is not set.
pub fn switch(variable: &str) -> Result<Option<bool>, Problem> {
    let value = std::env::var_os(variable).unwrap_or_default();
    match value.to_string_lossy().trim().to_lowercase().as_str() {
        "" => Ok(None),
        "1" | "true" | "yes" | "on" => Ok(Some(true)),
        "0" | "false" | "no" | "off" => Ok(Some(false)),
        other => Err(Problem::new(format!("{variable} is `{other}`")).help("set it to 1 or 0")),
    }
}

/// A program with its arguments, variables and folder, which can be run more than once.
#[derive(Debug, Clone, Default)]
pub struct Tool {
    program: PathBuf,
    args: Vec<OsString>,
    /// `None` removes the variable.
    env: Vec<(OsString, Option<OsString>)>,
    dir: Option<PathBuf>,
}

impl Tool {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..Self::default() }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        for (name, value) in variables {
            self = self.env(name, value);
        }
        self
    }

    pub fn without_env(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), None));
        self
    }

    /// Makes the program keep its temporary files in a folder.
    pub fn temporaries_in(self, dir: &Path) -> Self {
        self.env("TMPDIR", dir).env("TMP", dir).env("TEMP", dir)
    }

    pub fn dir(self, dir: &Path) -> Self {
        Self { dir: Some(dir.to_owned()), ..self }
    }

    /// The command, for a caller that reads its output as it comes.
    pub fn command(&self) -> Result<Command> {
        Ok(self.in_shell(&Shell::new()?).into())
    }

    fn in_shell<'a>(&self, shell: &'a Shell) -> Cmd<'a> {
        if let Some(dir) = &self.dir {
            shell.change_dir(dir);
        }
        let mut command = shell.cmd(&self.program).args(&self.args).quiet().ignore_status();
        for (name, value) in &self.env {
            command = match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        for secret in SECRETS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            command = command.env_remove(secret);
        }
        command
    }

    /// Runs it to its end, whatever its exit status.
    ///
    /// xshell's error would quote the whole command line, which for a compiler fills a screen.
    pub fn output(&self) -> Result<Output> {
        let output = self.command()?.stdin(Stdio::null()).output();
        output.map_err(|error| self.not_started(error))
    }

    /// Runs a short command, and returns its stdout if it succeeds.
    pub fn read(&self) -> Result<String> {
        let output = self.in_shell(&Shell::new()?).output();
        let output = output.map_err(|error| self.not_started(error))?;
        if !output.status.success() {
            let message = format!("{} failed ({})", self.program.display(), output.status);
            return Err(Problem::new(message).output(text(&output)).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn not_started(&self, cause: impl Display) -> anyhow::Error {
        Problem::new(format!("cannot run {}: {cause}", self.program.display())).into()
    }
}

/// All that a program printed.
pub fn text(output: &Output) -> String {
    [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat()
}

/// `prefix` and a path as one argument, with no lossy conversion.
pub fn flag(prefix: &str, path: &Path) -> OsString {
    [prefix.as_ref(), path.as_os_str()].into_iter().collect()
}

/// Words for a shell script, each quoted so that it stays one word.
pub fn shell_words(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let mut quoted = Vec::new();
    for word in words {
        let word = word.as_ref();
        let text = word.to_str().with_context(|| format!("{} is not Unicode", word.display()))?;
        quoted.push(shlex::try_quote(text)?.into_owned());
    }
    Ok(quoted.join(" "))
}
