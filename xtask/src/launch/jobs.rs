//! The programs that the compiler's driver would run, sorted into passes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::command::Compile;
use crate::compile::inputs::Scope;
use crate::tool;
use crate::toolchain::compiler::dry_run_commands;

/// Clang, and for a device its linker, each as a program and its arguments.
pub struct Pass {
    pub commands: Vec<Vec<String>>,
    pub output: PathBuf,
    /// The arguments that name temporary files, which differ from run to run.
    temporary: Vec<String>,
}

pub struct Jobs {
    pub devices: Vec<Pass>,
    pub bundler: Vec<String>,
    pub bundle: PathBuf,
    pub host: Pass,
    pub is_elf: bool,
    /// The driver's own warnings.
    pub said: String,
}

/// The argument after a flag.
pub fn value<'a>(command: &'a [String], flag: &str) -> Option<&'a String> {
    command.iter().skip_while(|arg| *arg != flag).nth(1)
}

impl Jobs {
    /// An error says in a few words why this compile cannot be split.
    pub fn ask(compiler: &Path, compile: &Compile, dir: &Path, scratch: &Path) -> Result<Self> {
        const SHAPE: &str = "a compiler that works in other steps";
        let object = scratch.join("host.o");
        let tool = compile.tool(compiler, scratch).ok().context("a source that cannot be read")?;
        let output = tool.dir(dir).arg("-o").arg(&object).arg("-###").output()?;
        let text = tool::text(&output);
        ensure!(
            output.status.success() && !text.contains("error:"),
            "a command that the compiler refuses"
        );
        let commands = dry_run_commands(&text);
        let [devices @ .., bundler, host] = commands.as_slice() else { bail!(SHAPE) };
        let is_clang = |command: &[String]| command.get(1).is_some_and(|arg| arg == "-cc1");
        let bundle = value(host, "-fcuda-include-gpubinary").context(SHAPE)?;
        ensure!(
            is_clang(host) && value(host, "-o").is_some_and(|own| object == Path::new(own)),
            SHAPE
        );
        ensure!(bundler[0].contains("clang-offload-bundler") && !devices.is_empty(), SHAPE);
        // The driver takes a precompiled header by itself, if one stands beside a forced include.
        ensure!(
            commands.iter().all(|command| value(command, "-include-pch").is_none()),
            "a precompiled header"
        );

        let device = |pair: &[Vec<String>]| {
            let [clang, linker] = pair else { return None };
            let (between, output) = (value(clang, "-o")?, value(linker, "-o")?);
            let is_chain = is_clang(clang)
                && linker.contains(between)
                && bundler.iter().any(|arg| arg.contains(output));
            is_chain.then(|| Pass {
                commands: pair.to_vec(),
                output: output.into(),
                temporary: vec![between.clone(), output.clone()],
            })
        };
        let devices: Vec<Pass> =
            devices.chunks(2).map(device).collect::<Option<_>>().context(SHAPE)?;
        let host = Pass {
            commands: vec![host.clone()],
            temporary: vec![bundle.clone(), object.display().to_string()],
            output: object,
        };
        for file in devices.iter().chain([&host]).flat_map(|pass| &pass.temporary) {
            ensure!(Path::new(file).starts_with(scratch), SHAPE);
            fs_err::create_dir_all(Path::new(file).with_file_name(""))?;
        }
        Ok(Self {
            devices,
            bundler: bundler.clone(),
            bundle: bundle.into(),
            is_elf: value(&host.commands[0], "-triple")
                .is_some_and(|triple| triple.contains("linux")),
            host,
            said: text
                .lines()
                .filter(|line| line.contains("warning:") && !line.starts_with(" \""))
                .map(|line| format!("{line}\n"))
                .collect(),
        })
    }
}

impl Pass {
    pub fn scope<'a>(&'a self, dir: &'a Path, source: &'a Path) -> Scope<'a> {
        Scope { dir, source, args: &self.commands[0] }
    }

    /// Whether a prefix map may have left the end of `dir` in the code, where no search would find it.
    pub fn may_name_in_part(&self, dir: &Path, read: &[PathBuf]) -> bool {
        let clang = &self.commands[0];
        let mapped = || {
            clang.iter().filter_map(|arg| {
                Some(Path::new(arg.split_once("-prefix-map=")?.1.split('=').next()?))
            })
        };
        let is_named = read.iter().any(|file| file.starts_with(dir))
            || clang.iter().any(|arg| arg.starts_with("-debug-info-kind"));
        is_named
            && mapped().any(|prefix| dir.starts_with(prefix))
            && mapped().all(|prefix| prefix != dir)
    }

    /// Its commands, without what differs between two runs or two build trees.
    pub fn portable(&self, dir: &Path) -> Vec<String> {
        let dir = dir.to_string_lossy();
        let inside = |part: &str| match part.strip_prefix(&*dir) {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => format!("\0{rest}"),
            _ => part.to_owned(),
        };
        let portable = |arg: &String| match self.temporary.contains(arg) {
            true => String::new(),
            false => arg.split('=').map(inside).collect::<Vec<_>>().join("="),
        };
        // A macro is program text, which may be taken apart, so it stays as it is.
        let each = |command: &Vec<String>| {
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
