//! A project's scripts, each read once however many dry runs there are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use super::script::{Command, commands};
use crate::term::Problem;
use crate::util::files;

pub const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 2000;
const MAX_DEPTH: usize = 32;

/// A language, a package or a script's folder that the project names, even in a branch that no run
/// takes. It hints that the project supports a backend.
pub struct Mention {
    /// In upper case.
    pub name: String,
    pub place: String,
}

/// The scripts that have been read, and an index of the names and words in them.
pub struct Sources {
    pub root: PathBuf,
    scripts: BTreeMap<PathBuf, Rc<[Command]>>,
    pub mentions: Vec<Mention>,
    /// The words that conditions compare with, and the choices that cache variables offer.
    pub choices: BTreeSet<String>,
    /// The work that all runs have done.
    pub steps: usize,
}

impl Sources {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            scripts: BTreeMap::new(),
            mentions: Vec::new(),
            choices: BTreeSet::new(),
            steps: 0,
        }
    }

    /// The commands of a file. `depth` is the number of files that enclose it.
    pub(super) fn script(&mut self, path: &Path, depth: usize) -> Result<Rc<[Command]>> {
        if self.scripts.len() > MAX_FILES || depth > MAX_DEPTH {
            let problem = Problem::new(format!(
                "at {}, the project has more than {MAX_FILES} CMake files, or {MAX_DEPTH} levels of them",
                path.display()
            ));
            let help = "write matrix.yaml by hand, with `engine: { cmake: {} }`";
            return Err(problem.help(help).into());
        }
        if let Some(script) = self.scripts.get(path) {
            return Ok(script.clone());
        }
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        let file = self.relative(path);
        let script: Rc<[Command]> = commands(&file, &text).into();
        if let Some(folder) = file.rsplit('/').nth(1) {
            self.mentions.push(Mention { name: folder.to_uppercase(), place: file.clone() });
        }
        for command in script.iter() {
            self.index(command);
        }
        self.scripts.insert(path.to_owned(), script.clone());
        Ok(script)
    }

    /// Adds a command's words to `mentions` or to `choices`.
    fn index(&mut self, command: &Command) {
        let words = command.args.iter().map(|arg| arg.text.as_str());
        let mention = |name: &str| Mention { name: name.to_uppercase(), place: command.place() };
        match command.name.as_str() {
            "enable_language" => self.mentions.extend(words.map(mention)),
            "project" => self.mentions.extend(words.skip(1).map(mention)),
            "find_package" => self.mentions.extend(words.take(1).map(mention)),
            "if" | "elseif" | "set" | "set_property" => {
                let is_word = |word: &&str| word.chars().all(|c| c.is_ascii_alphabetic());
                let parts = words.flat_map(|word| word.split([';', '|', '(', ')', '^', '$']));
                self.choices.extend(parts.filter(is_word).map(str::to_owned));
            }
            _ => {}
        }
    }

    /// A path as the user would name it from the project's top folder.
    pub fn relative(&self, path: &Path) -> String {
        slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }
}

/// A path with forward slashes, as CMake writes it on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}
