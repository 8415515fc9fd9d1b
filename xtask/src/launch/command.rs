//! One HIP compile as its command line describes it: how to run it, and the depfile that it wants.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::Digest;

use super::flags;
use crate::cache::depfile;
use crate::derive::Output;
use crate::util::files;
use crate::util::process::{self, Tool};

/// The flags through which a command line sets macros.
const MACRO_FLAGS: &str = "-D -U -include";

/// A compile of one HIP source to one object.
#[derive(Default)]
pub struct HipCompile {
    /// The arguments, without those for the output and the depfile.
    pub args: Vec<String>,
    pub source: String,
    pub output: PathBuf,
    /// How many archs may be compiled at once.
    pub workers: usize,
    /// Why it cannot be split, if it cannot.
    pub unsplittable: Option<String>,
    pub depfile: DepfileOptions,
    /// Whether it came in a response file, and so may be too long for a command line.
    pub uses_response_file: bool,
}

/// What the `-M` flags ask for.
#[derive(Default)]
pub struct DepfileOptions {
    pub wanted: bool,
    /// Whether each header gets an empty rule of its own, as with `-MP`.
    pub phony: bool,
    pub path: Option<PathBuf>,
    pub targets: Vec<String>,
}

impl HipCompile {
    /// The compiler with its arguments, and an id for the unit.
    pub fn tool(&self, compiler: &Path, scratch: &Path) -> Result<Tool> {
        let mut args = self.args.clone();
        if !args.iter().any(|arg| flags::has_any_prefix("-cuid= -fuse-cuid=none", arg)) {
            args.push(format!("-cuid={}", self.unit_id()?));
        }
        // The driver then names its temporary files in a folder that is ours to remove.
        let tool = Tool::new(compiler).temporaries_in(scratch);
        if !self.uses_response_file {
            return Ok(tool.args(args));
        }
        let mut text = String::new();
        for arg in &args {
            let escaped = arg.replace('\\', "\\\\").replace('"', "\\\"");
            text += &format!("\"{escaped}\"\n");
        }
        let response_file = scratch.join("args");
        fs_err::write(&response_file, text)?;
        Ok(tool.arg(process::flag("@", &response_file)))
    }

    /// Leaves out every arch but these, unless that would leave none.
    pub fn keep_archs(&mut self, kept: &[Arch]) {
        let is_kept =
            |name: &&str| name.parse().is_ok_and(|arch: Arch| kept.contains(&arch.base()));
        let mut args = Vec::new();
        for arg in &self.args {
            let Some(archs) = flags::archs_of(arg) else {
                args.push(arg.clone());
                continue;
            };
            for arch in archs.split(',').filter(is_kept) {
                args.push(format!("--offload-arch={arch}"));
            }
        }
        if args.iter().any(|arg| flags::archs_of(arg).is_some()) {
            self.args = args;
        }
    }

    /// The value for `-cuid`, in which any two units of one program must differ.
    ///
    /// Clang's own id would change with the arch list and the folder, and so miss the cache.
    fn unit_id(&self) -> Result<String> {
        let output = self.output.strip_prefix(std::env::current_dir()?).unwrap_or(&self.output);
        let mut identity = format!(
            "{} {} {}",
            output.display(),
            files::name_of(self.source.as_ref()),
            Digest::of_file(self.source.as_ref())?
        );
        // One source is often compiled twice, with other macros.
        for (previous, arg) in flags::with_previous(&self.args) {
            let is_macro_value = flags::is_among(MACRO_FLAGS, previous);
            let is_macro_flag =
                flags::has_any_prefix(MACRO_FLAGS, arg) && !previous.starts_with("-Xarch");
            if is_macro_value || is_macro_flag {
                identity += &format!(" {arg}");
            }
        }
        Ok(Digest::of(identity.as_bytes()).to_string()[..16].to_owned())
    }

    /// Lists every file that any pass read, if a depfile is wanted.
    ///
    /// The plain compiler leaves out the files that only some archs read.
    pub fn write_depfile(&self, passes: &[Output]) -> Result<()> {
        let options = &self.depfile;
        if !options.wanted {
            return Ok(());
        }
        let source = depfile::escape(&self.source);
        let read = passes.iter().flat_map(|pass| &pass.read);
        let mut headers: BTreeSet<String> = read.map(|file| depfile::escape(file)).collect();
        headers.remove(&source);

        let targets = if options.targets.is_empty() {
            depfile::escape(&self.output.to_string_lossy())
        } else {
            options.targets.join(" ")
        };
        let mut text = format!("{targets}: {source}");
        for header in &headers {
            text += &format!(" \\\n  {header}");
        }
        text += "\n";
        if options.phony {
            for header in &headers {
                text += &format!("{header}:\n");
            }
        }
        let path = options.path.clone().unwrap_or_else(|| self.output.with_extension("d"));
        Ok(fs_err::write(path, text)?)
    }
}
