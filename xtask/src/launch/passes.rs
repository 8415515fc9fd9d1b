//! A pass: the commands that make the code of one arch, or the host object.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fatship_gpu::Arch;

use super::steps::Command;
use crate::cache::roots::Roots;
use crate::cache::scope::{folder_of, searched_folders, values_of};
use crate::derive::portable_arguments;
use crate::toolchain::listing::is_cc1;

/// Flags of clang's whose value is a folder, beside those that add one to the search for headers.
const FOLDER_FLAGS: [&str; 2] = ["-resource-dir", "-isysroot"];

/// Commands that make one file, and are cached together.
pub struct Pass {
    pub commands: Vec<Command>,
    pub output: PathBuf,
    /// The temporary files that its arguments name, which differ from run to run. Longest first.
    pub temporary_files: Vec<String>,
    /// Whether any argument of clang's may name a file that it reads or writes.
    pub has_unknown_flags: bool,
    /// The arch of a device pass.
    pub arch: Option<Arch>,
}

impl Pass {
    pub fn new(commands: Vec<Command>, output: PathBuf, mut temporary_files: Vec<String>) -> Self {
        temporary_files.sort_by_key(|file| std::cmp::Reverse(file.len()));
        Self { commands, output, temporary_files, has_unknown_flags: false, arch: None }
    }

    pub fn clang_args(&self) -> Vec<String> {
        self.commands.iter().filter(|command| is_cc1(command)).flatten().cloned().collect()
    }

    /// The files that its arguments name and no depfile lists, such as the device libraries.
    pub fn named_files(&self, source: &str) -> Vec<String> {
        let mut files = BTreeSet::new();
        for command in &self.commands {
            let is_known = is_cc1(command) && !self.has_unknown_flags;
            for pair in command.windows(2) {
                let previous = &pair[0];
                let arg = &pair[1];
                if previous.starts_with("-mlink-") {
                    files.insert(arg.as_str());
                } else if !is_known && previous != "-D" {
                    files.extend(self.files_in_argument(arg));
                }
            }
        }
        files.retain(|file| *file != source && Path::new(file) != self.output);
        files.into_iter().map(str::to_owned).collect()
    }

    /// The existing files that an argument or a part of it names, apart from temporary ones.
    fn files_in_argument<'a>(&self, arg: &'a str) -> Vec<&'a str> {
        let mut files = Vec::new();
        for part in arg.split(['=', ',']).chain([arg]) {
            let is_temporary = self.temporary_files.iter().any(|file| file == part);
            if !is_temporary && Path::new(part).is_file() {
                files.push(part);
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

    /// The folders of its programs, its source, its headers and its libraries.
    pub fn roots(&self, dir: &Path, source: &str) -> Roots {
        // An unknown flag may put any path into the code.
        if self.has_unknown_flags {
            return Roots::new(dir, []);
        }
        let args = self.clang_args();
        let mut folders = searched_folders(&args);
        folders.extend(values_of(&FOLDER_FLAGS, &args));
        folders.extend(args.iter().filter_map(|arg| mapped_prefix(arg)));
        let programs = self.commands.iter().map(|command| command[0].as_str());
        let files = values_of(&["-mlink-builtin-bitcode", "-include"], &args);
        folders.extend(programs.chain(files).chain([source]).map(folder_of));
        let forwarded =
            self.commands.iter().flatten().filter_map(|arg| arg.split_once("--rocm-path="));
        folders.extend(forwarded.map(|(_, folder)| folder));
        Roots::new(dir, folders)
    }

    /// Its commands, without what differs between two runs or two machines.
    ///
    /// With `arch`, they are also without that, and so the same for its siblings.
    pub fn portable(&self, roots: &Roots, arch: Option<&Arch>) -> Vec<String> {
        let mut args = self.commands.concat();
        for arg in &mut args {
            for file in &self.temporary_files {
                *arg = arg.replace(file, "");
            }
        }
        portable_arguments(&args, roots, arch)
    }
}

/// The `OLD` of a flag such as `-ffile-prefix-map=OLD=NEW`.
pub fn mapped_prefix(arg: &str) -> Option<&str> {
    let (_, mapping) = arg.split_once("-prefix-map=")?;
    mapping.split('=').next()
}

/// The clang and the linker that a linker wrapper runs: those beside it, or else those on PATH.
fn programs_of_wrapper(wrapper: &str) -> Vec<PathBuf> {
    let wrapper = which::which(wrapper).ok().and_then(|path| dunce::canonicalize(path).ok());
    let folder = wrapper.as_deref().and_then(Path::parent);
    let find = |name| which::which_in(name, folder, ".").or_else(|_| which::which(name)).ok();
    ["clang", "ld.lld"].into_iter().filter_map(find).collect()
}
