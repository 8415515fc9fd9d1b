//! The `clang -cc1` command that reads a source for one arch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatship_gpu::Arch;

use crate::cache::roots::Roots;
use crate::cache::store::Compiled;
use crate::toolchain::listing;
use crate::util::files;
use crate::util::process::Tool;

/// The start of the name of the one device library that differs between siblings.
const ISA_LIBRARY: &str = "oclc_isa_version_";
/// The flags that say what clang is to make.
const ACTIONS: [&str; 4] = ["-emit-obj", "-emit-llvm-bc", "-emit-llvm", "-S"];

pub struct FrontEnd {
    program: String,
    /// Its arguments, without those that say what to make and where to put it.
    args: Vec<String>,
    dir: PathBuf,
}

impl FrontEnd {
    /// Finds it among the commands that a driver would run in `dir`.
    pub fn among(commands: &[Vec<String>], dir: &Path) -> Result<Self> {
        let mut clangs = commands.iter().filter(|command| listing::is_cc1(command));
        let only = clangs.next().filter(|_| clangs.next().is_none());
        let command = only.context("its compiler works in other steps")?;
        let mut args = Vec::new();
        let mut rest = command[1..].iter();
        while let Some(arg) = rest.next() {
            if arg == "-o" {
                rest.next();
            } else if !ACTIONS.contains(&arg.as_str()) {
                args.push(arg.clone());
            }
        }
        Ok(Self { program: command[0].clone(), args, dir: dir.to_owned() })
    }

    pub(super) fn has_debug_information(&self) -> bool {
        listing::has_debug_information(&self.args)
    }

    /// The bitcode that is linked in, such as the device libraries.
    pub fn libraries(&self) -> Vec<String> {
        let links = self.args.windows(2).filter(|pair| pair[0].starts_with("-mlink-"));
        links.map(|pair| pair[1].clone()).collect()
    }

    pub(super) fn path_of(&self, file: &str) -> PathBuf {
        self.dir.join(file)
    }

    /// Its arguments, without the arch and what differs between two machines.
    pub(super) fn portable(&self, roots: &Roots, arch: &Arch) -> Vec<String> {
        portable_arguments(&self.args, roots, Some(arch))
    }

    /// The same clang, for work of our own on code for AMD's GPUs.
    pub(super) fn bare(&self) -> Tool {
        Tool::new(&self.program).dir(&self.dir).args(["-cc1", "-triple", "amdgcn-amd-amdhsa"])
    }

    /// The preprocessed text, as the `code` of a compile.
    ///
    /// It keeps each `#define`, since a macro in a `#pragma` is expanded only by the compiler.
    pub(super) fn preprocess(&self) -> Result<Compiled> {
        let scratch = tempfile::tempdir()?;
        let text = scratch.path().join("text");
        let depfile = scratch.path().join("unit.d");
        let tool = Tool::new(&self.program).dir(&self.dir).args(&self.args);
        let output =
            tool.args(["-E", "-dD", "-o"]).arg(&text).args(listing::args(&depfile)).output()?;
        ensure!(output.status.success(), "it cannot be preprocessed");
        let (diagnostics, mut listing) = listing::search_in(&output);
        listing.read = listing::files_in(&depfile)?;
        Ok(Compiled { code: fs_err::read(text)?, diagnostics, listing })
    }
}

/// A command's arguments with their roots masked, and with `arch` also without that.
pub fn portable_arguments(args: &[String], roots: &Roots, arch: Option<&Arch>) -> Vec<String> {
    let mut portable = Vec::new();
    let mut previous = "";
    for arg in args {
        portable.push(match arch {
            // A macro's value becomes part of the program, so it stays as it is.
            _ if previous == "-D" => arg.clone(),
            Some(arch) => without_arch(&roots.mask_argument(arg), arch),
            None => roots.mask_argument(arg),
        });
        previous = arg;
    }
    portable
}

pub fn is_isa_library(file: &str) -> bool {
    files::name_of(file.as_ref()).starts_with(ISA_LIBRARY)
}

/// The path of a sibling's copy of that library.
pub fn isa_library_of(sibling: &Arch, own: &str) -> String {
    let name = format!("{ISA_LIBRARY}{}.bc", sibling.base().to_string().trim_start_matches("gfx"));
    Path::new(own).with_file_name(name).to_string_lossy().into_owned()
}

/// An argument without the processor, where it names that as a value or in its device library.
pub fn without_arch(arg: &str, arch: &Arch) -> String {
    if let Some((folder, _)) = arg.rsplit_once(ISA_LIBRARY) {
        return [folder, ISA_LIBRARY].concat();
    }
    let processor = arch.base().to_string();
    let parts = arg.split_inclusive(['=', ',', ':']).map(|part| {
        let rest = part.strip_prefix(&processor).filter(|rest| ["", ",", ":"].contains(rest));
        rest.unwrap_or(part)
    });
    parts.collect()
}
