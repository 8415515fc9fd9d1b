//! A pass: the commands that make the code of one arch, or the host object.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::steps::{Command, is_clang};

/// Commands that make one file, and are cached together.
pub struct Pass {
    pub commands: Vec<Command>,
    pub output: PathBuf,
    /// The temporary files that its arguments name, which differ from run to run. Longest first.
    pub temporary: Vec<String>,
    /// Whether any argument of clang's may name a file that it reads or writes.
    pub has_unknown_flags: bool,
}

impl Pass {
    pub fn new(commands: Vec<Command>, output: PathBuf, mut temporary: Vec<String>) -> Self {
        temporary.sort_by_key(|file| std::cmp::Reverse(file.len()));
        Self { commands, output, temporary, has_unknown_flags: false }
    }

    pub fn clang_args(&self) -> Vec<String> {
        self.commands.iter().filter(|command| is_clang(command)).flatten().cloned().collect()
    }

    /// The files that its arguments name and no depfile lists, such as the device libraries.
    pub fn named_files(&self, source: &Path) -> Vec<PathBuf> {
        let mut files = BTreeSet::new();
        for command in &self.commands {
            let is_known = is_clang(command) && !self.has_unknown_flags;
            for pair in command.windows(2).filter(|pair| pair[0] != "-D") {
                if pair[0].starts_with("-mlink-") {
                    files.insert(Path::new(&pair[1]));
                } else if !is_known {
                    let parts = pair[1].split(['=', ',']).chain([pair[1].as_str()]);
                    let lasting =
                        parts.filter(|part| !self.temporary.iter().any(|own| own == part));
                    files.extend(lasting.map(Path::new).filter(|file| file.is_file()));
                }
            }
        }
        files
            .into_iter()
            .filter(|file| ![source, &self.output].contains(file))
            .map(Path::to_owned)
            .collect()
    }

    /// The programs that it runs. The linker wrapper runs the clang and the linker beside it.
    pub fn programs(&self) -> Vec<PathBuf> {
        let mut programs: Vec<PathBuf> =
            self.commands.iter().map(|command| (&command[0]).into()).collect();
        if let Some(wrapper) =
            self.commands.iter().find(|command| command[0].contains("linker-wrapper"))
        {
            let wrapper = which::which(&wrapper[0]).and_then(|path| {
                dunce::canonicalize(path).map_err(|_| which::Error::CannotCanonicalize)
            });
            let beside = wrapper.ok().and_then(|path| path.parent().map(Path::to_owned));
            for name in ["clang", "ld.lld"] {
                let found =
                    which::which_in(name, beside.as_ref(), ".").or_else(|_| which::which(name));
                programs.extend(found);
            }
        }
        programs
    }

    /// Its commands, without what differs between two runs or two build trees.
    pub fn portable(&self, dir: &Path) -> Vec<String> {
        let dir = dir.to_string_lossy();
        let inside = |part: &str| match part.strip_prefix(&*dir) {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => format!("\0{rest}"),
            _ => part.to_owned(),
        };
        let portable = |arg: &String| {
            let lasting =
                self.temporary.iter().fold(arg.clone(), |arg, file| arg.replace(file, ""));
            lasting.split('=').map(inside).collect::<Vec<_>>().join("=")
        };
        // A macro is program text, which may be taken apart, so it stays as it is.
        let each = |command: &Command| {
            let before = [""].into_iter().chain(command.iter().map(String::as_str));
            command
                .iter()
                .zip(before)
                .map(|(arg, before)| if before == "-D" { arg.clone() } else { portable(arg) })
                .collect::<Vec<_>>()
        };
        self.commands.iter().flat_map(each).collect()
    }
}
