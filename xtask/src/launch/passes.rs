//! A pass: the commands that make the code of one arch, or the host object.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::flags;
use super::steps::{Command, is_clang};

/// Commands that make one file, and are cached together.
pub struct Pass {
    pub commands: Vec<Command>,
    pub output: PathBuf,
    /// The temporary files that its arguments name, which differ from run to run. Longest first.
    pub temporary_files: Vec<String>,
    /// Whether any argument of clang's may name a file that it reads or writes.
    pub has_unknown_flags: bool,
}

impl Pass {
    pub fn new(commands: Vec<Command>, output: PathBuf, mut temporary_files: Vec<String>) -> Self {
        temporary_files.sort_by_key(|file| std::cmp::Reverse(file.len()));
        Self { commands, output, temporary_files, has_unknown_flags: false }
    }

    pub fn clang_args(&self) -> Vec<String> {
        self.commands.iter().filter(|command| is_clang(command)).flatten().cloned().collect()
    }

    /// The files that its arguments name and no depfile lists, such as the device libraries.
    pub fn named_files(&self, source: &Path) -> Vec<PathBuf> {
        let mut files = BTreeSet::new();
        for command in &self.commands {
            let is_known = is_clang(command) && !self.has_unknown_flags;
            for pair in command.windows(2) {
                let previous = &pair[0];
                let arg = &pair[1];
                if previous.starts_with("-mlink-") {
                    files.insert(Path::new(arg));
                } else if !is_known && previous != "-D" {
                    files.extend(self.files_in_argument(arg));
                }
            }
        }
        files.remove(source);
        files.remove(self.output.as_path());
        files.into_iter().map(Path::to_owned).collect()
    }

    /// The existing files that an argument or a part of it names, apart from temporary ones.
    fn files_in_argument<'a>(&self, arg: &'a str) -> Vec<&'a Path> {
        let mut files = Vec::new();
        for part in arg.split(['=', ',']).chain([arg]) {
            let is_temporary = self.temporary_files.iter().any(|file| file == part);
            if !is_temporary && Path::new(part).is_file() {
                files.push(Path::new(part));
            }
        }
        files
    }

    /// The programs that it runs, and those that the linker wrapper runs in turn.
    pub fn programs(&self) -> Vec<PathBuf> {
        let names = self.commands.iter().map(|command| &command[0]);
        let mut programs: Vec<PathBuf> = names.clone().map(PathBuf::from).collect();
        if let Some(wrapper) = names.clone().find(|name| name.contains("linker-wrapper")) {
            programs.extend(programs_of_wrapper(wrapper));
        }
        programs
    }

    /// Its commands, without what differs between two runs or two build trees.
    pub fn portable(&self, dir: &Path) -> Vec<String> {
        let dir = dir.to_string_lossy();
        let mut args = Vec::new();
        for command in &self.commands {
            for (previous, arg) in flags::with_previous(command) {
                // A macro's value becomes part of the program, so it stays as it is.
                if previous == "-D" {
                    args.push(arg.to_owned());
                } else {
                    args.push(self.portable_argument(arg, &dir));
                }
            }
        }
        args
    }

    fn portable_argument(&self, arg: &str, dir: &str) -> String {
        let mut arg = arg.to_owned();
        for file in &self.temporary_files {
            arg = arg.replace(file, "");
        }
        let parts: Vec<String> = arg.split('=').map(|part| mask_folder(part, dir)).collect();
        parts.join("=")
    }
}

/// The clang and the linker that a linker wrapper runs: those beside it, or else those on PATH.
fn programs_of_wrapper(wrapper: &str) -> Vec<PathBuf> {
    let wrapper = which::which(wrapper).ok().and_then(|path| dunce::canonicalize(path).ok());
    let folder = wrapper.as_deref().and_then(Path::parent);
    let find = |name| which::which_in(name, folder, ".").or_else(|_| which::which(name)).ok();
    ["clang", "ld.lld"].into_iter().filter_map(find).collect()
}

/// Replaces `dir` at the start of a path by a NUL, which no real argument can hold.
fn mask_folder(path: &str, dir: &str) -> String {
    match path.strip_prefix(dir) {
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => format!("\0{rest}"),
        _ => path.to_owned(),
    }
}
