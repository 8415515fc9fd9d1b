//! Reads a compiler's command line.
//!
//! A HIP compile is split only if every one of its flags is known. Others are cached whole.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use fatship_gpu::Arch;

use super::command::HipCompile;
use super::flags;
use crate::cache::depfile;
use crate::util::files;

const MAX_RESPONSE_FILE_BYTES: u64 = 16 << 20;
const MAX_RESPONSE_DEPTH: usize = 8;

/// What a command line asks of the compiler.
pub enum Request {
    Hip(Box<HipCompile>),
    /// HIP that must go to the compiler as it is, and why.
    Uncacheable(String),
    /// CUDA, plain C++ or a link.
    Other,
}

pub fn read(compiler: &Path, given: &[OsString]) -> Request {
    let words: Vec<String> = given.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let expanded = expand_response_files(&words, MAX_RESPONSE_DEPTH);
    if !is_hip(compiler, expanded.as_ref().unwrap_or(&words)) {
        return Request::Other;
    }
    if given.iter().any(|arg| arg.to_str().is_none()) {
        return Request::Uncacheable("an argument that is not Unicode".into());
    }
    let Some(args) = expanded else {
        return Request::Uncacheable("a response file that cannot be read".into());
    };
    match Parser::parse(&args) {
        Ok(mut compile) => {
            compile.uses_response_file = args != words;
            Request::Hip(Box::new(compile))
        }
        Err(why) => Request::Uncacheable(why),
    }
}

fn is_hip(compiler: &Path, args: &[String]) -> bool {
    let implies_hip = |arg: &String| {
        arg == "-xhip"
            || arg.ends_with(".hip")
            || flags::archs_of(arg).is_some_and(|archs| !archs.starts_with("sm_"))
    };
    files::name_of(compiler).starts_with("hipcc")
        || args.iter().any(implies_hip)
        || args.windows(2).any(|pair| pair == ["-x", "hip"])
}

/// Replaces each `@file` by its words. Returns `None` if a file cannot be read as clang would.
fn expand_response_files(args: &[String], depth: usize) -> Option<Vec<String>> {
    let mut expanded = Vec::new();
    for arg in args {
        let Some(file) = arg.strip_prefix('@') else {
            expanded.push(arg.clone());
            continue;
        };
        // clang passes the file's bytes on, so they are never decoded from another encoding.
        let opened = std::fs::File::open(file).ok()?;
        let bytes = fatship_packaging::text::at_most(opened, MAX_RESPONSE_FILE_BYTES, file).ok()?;
        let text = str::from_utf8(&bytes).ok()?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if may_split_differently(text) {
            return None;
        }
        let words = shlex::split(&text.replace("\r\n", "\n"))?;
        expanded.extend(expand_response_files(&words, depth.checked_sub(1)?)?);
    }
    Some(expanded)
}

/// Whether clang and a shell may split a response file into different words.
///
/// They agree on quotes, but not on comments, nor on every backslash.
fn may_split_differently(text: &str) -> bool {
    let without_escapes = text.replace("\\\"", "").replace("\\ ", "");
    let has_escapes = without_escapes != text;
    let has_escaped_space = text.contains("\\ ");
    without_escapes.contains(['\\', '#', '\0'])
        || (has_escapes && text.contains('\''))
        || (has_escaped_space && (cfg!(windows) || text.contains('"')))
}

/// Reads the arguments of a HIP compile. Each error is the reason why it cannot be cached.
struct Parser<'a> {
    remaining: std::slice::Iter<'a, String>,
    compile: HipCompile,
    /// The arguments that are not flags.
    sources: Vec<&'a str>,
    output: Option<&'a str>,
    has_arch: bool,
}

impl<'a> Parser<'a> {
    fn parse(args: &'a [String]) -> Result<HipCompile, String> {
        let mut parser = Self {
            remaining: args.iter(),
            compile: HipCompile { workers: 1, ..HipCompile::default() },
            sources: Vec::new(),
            output: None,
            has_arch: false,
        };
        while let Some(arg) = parser.remaining.next() {
            parser.read_argument(arg)?;
        }
        let is_compile_only = args.iter().any(|arg| arg == "-c");
        parser.finish(is_compile_only)
    }

    /// Reads one argument, and its value if that is the next one.
    fn read_argument(&mut self, arg: &'a str) -> Result<(), String> {
        match arg {
            "-MD" | "-MMD" => self.compile.depfile.wanted = true,
            "-MP" => self.compile.depfile.phony = true,
            _ if arg.starts_with("-MF") => {
                let path = self.joined_or_next_value(arg, "-MF")?;
                self.compile.depfile.path = Some(path.into());
            }
            _ if arg.starts_with("-MT") => {
                let target = self.joined_or_next_value(arg, "-MT")?;
                self.compile.depfile.targets.push(target.into());
            }
            _ if arg.starts_with("-MQ") => {
                let target = self.joined_or_next_value(arg, "-MQ")?;
                self.compile.depfile.targets.push(depfile::escape(target));
            }
            _ if is_output_flag(arg) => self.output = Some(self.joined_or_next_value(arg, "-o")?),
            "-x" | "-mllvm" | "-Xclang" | "-Xarch_host" | "-Xarch_device" => {
                let value = self.next_value(arg)?;
                if !flags::is_known_value(arg, value) {
                    self.forbid_split(format!("`{arg} {value}`"));
                }
                self.compile.args.extend([arg.into(), value.into()]);
            }
            _ if flags::takes_value(arg) => {
                let value = self.next_value(arg)?;
                self.compile.args.extend([arg.into(), value.into()]);
            }
            _ => self.read_lone_argument(arg)?,
        }
        Ok(())
    }

    /// Reads a source, or a flag that is not known to take the next argument.
    fn read_lone_argument(&mut self, arg: &'a str) -> Result<(), String> {
        if let Some(count) = flags::strip_any_prefix("-parallel-jobs= --offload-jobs=", arg) {
            // The launcher runs the passes itself, so the compiler does not get this flag.
            self.compile.workers = count.parse().unwrap_or(1).max(1);
            return Ok(());
        }
        if let Some(archs) = flags::archs_of(arg) {
            if archs.split(',').any(|arch| arch.parse::<Arch>().is_err()) {
                self.forbid_split(format!("`{arg}`"));
            }
            self.has_arch = true;
        } else if !arg.starts_with('-') {
            self.sources.push(arg);
        } else if arg != "-xhip" && !flags::is_known(arg) {
            let why = format!("`{}`", arg.split('=').next().unwrap_or(arg));
            if flags::is_uncacheable(arg) {
                return Err(why);
            }
            self.forbid_split(why);
        }
        self.compile.args.push(arg.into());
        Ok(())
    }

    fn next_value(&mut self, flag: &str) -> Result<&'a str, String> {
        match self.remaining.next() {
            Some(value) => Ok(value),
            None => Err(format!("`{flag}` with no value")),
        }
    }

    /// The value of a flag that may be written as `-ofile` or as `-o file`.
    fn joined_or_next_value(&mut self, arg: &'a str, flag: &str) -> Result<&'a str, String> {
        if arg == flag { self.next_value(flag) } else { Ok(&arg[flag.len()..]) }
    }

    /// Notes why the compile cannot be split. Only the first reason is kept.
    fn forbid_split(&mut self, why: String) {
        self.compile.unsplittable.get_or_insert(why);
    }

    /// Settles the source and the output, once every argument is read.
    fn finish(mut self, is_compile_only: bool) -> Result<HipCompile, String> {
        // What follows an unknown flag may be its value.
        if self.compile.unsplittable.is_some() {
            self.sources.retain(|arg| flags::has_source_extension(arg));
        }
        if self.sources.len() != 1 || !is_compile_only {
            return Err("not one source to one object".into());
        }
        if !self.has_arch {
            self.forbid_split("no arch is named".into());
        }

        let mut compile = self.compile;
        compile.source = self.sources[0].into();
        compile.output = match (self.output, &compile.unsplittable) {
            (Some(output), _) => output.into(),
            // An unknown flag may change the output's default name.
            (None, Some(why)) => return Err(why.clone()),
            (None, None) => {
                PathBuf::from(files::name_of(compile.source.as_ref())).with_extension("o")
            }
        };
        let is_stdout = compile.output == Path::new("-");
        if is_stdout || compile.output.metadata().is_ok_and(|output| !output.is_file()) {
            return Err("an output that is no file".into());
        }
        Ok(compile)
    }
}

fn is_output_flag(arg: &str) -> bool {
    arg.starts_with("-o") && !arg.starts_with("-objc") && !arg.starts_with("-offload")
}
