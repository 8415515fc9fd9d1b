//! The programs that the compiler's driver would run, sorted into passes.
//!
//! clang has two offload drivers. The old one runs clang and a linker for each arch, and then the
//! bundler. The new one runs clang for each arch, packs their bitcode into one file, and has
//! `clang-linker-wrapper` generate and bundle the code of them all. Both end with the host's clang.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::command::Compile;
use super::passes::Pass;
use super::wrapper::Wrapper;
use crate::tool::{self, Tool};
use crate::toolchain::compiler::dry_run_commands;

pub const SHAPE: &str = "a compiler that works in other steps";

/// A program and its arguments.
pub type Command = Vec<String>;

/// What the driver answered.
pub struct Steps {
    pub commands: Vec<Command>,
    /// The driver's own warnings.
    pub said: String,
}

pub struct Jobs {
    pub devices: Vec<Pass>,
    joiner: Joiner,
    /// Where the host pass looks for the bundle.
    pub bundle: PathBuf,
    pub host: Pass,
}

/// How the device passes' outputs become one bundle.
enum Joiner {
    Bundler(Command),
    Wrapper(Wrapper),
}

/// The argument after a flag.
pub fn value<'a>(command: &'a [String], flag: &str) -> Option<&'a String> {
    command.iter().skip_while(|arg| *arg != flag).nth(1)
}

pub fn is_clang(command: &[String]) -> bool {
    command.get(1).is_some_and(|arg| arg == "-cc1")
}

pub fn tool(command: &[String]) -> Tool {
    Tool::new(&command[0]).args(&command[1..])
}

impl Steps {
    /// Asks the driver how it would make `object`. An error says in a few words why it does not tell.
    pub fn ask(driver: Tool, object: &Path) -> Result<Self> {
        let output = driver.arg("-o").arg(object).arg("-###").output()?;
        let text = tool::text(&output);
        ensure!(
            output.status.success() && !text.contains("error:"),
            "a command that the compiler refuses"
        );
        let warnings =
            text.lines().filter(|line| line.contains("warning:") && !line.starts_with(" \""));
        let said = warnings.map(|line| format!("{line}\n")).collect();
        Ok(Self { commands: dry_run_commands(&text), said })
    }
}

impl Jobs {
    /// An error says in a few words why this compile cannot be split.
    pub fn ask(compiler: &Path, compile: &Compile, scratch: &Path) -> Result<(Self, String)> {
        let object = scratch.join("host.o");
        let driver =
            compile.tool(compiler, scratch).ok().context("a source that cannot be read")?;
        let Steps { commands, said } = Steps::ask(driver, &object)?;
        let [for_devices @ .., joiner, host] = commands.as_slice() else { bail!(SHAPE) };
        let bundle = value(host, "-fcuda-include-gpubinary").context(SHAPE)?;
        ensure!(
            is_clang(host) && value(host, "-o").is_some_and(|own| object == Path::new(own)),
            SHAPE
        );
        // The driver takes a precompiled header by itself, if one stands beside a forced include.
        ensure!(
            commands.iter().all(|command| value(command, "-include-pch").is_none()),
            "a precompiled header"
        );

        let (devices, joiner) = if joiner[0].contains("clang-offload-bundler") {
            let devices = for_devices.chunks(2).map(|pair| linked_device(pair, joiner));
            (devices.collect::<Option<_>>().context(SHAPE)?, Joiner::Bundler(joiner.clone()))
        } else {
            let (wrapper, devices) = Wrapper::split(for_devices, joiner, scratch).context(SHAPE)?;
            (devices, Joiner::Wrapper(wrapper))
        };
        let temporary = vec![bundle.clone(), object.display().to_string()];
        let host = Pass::new(vec![host.clone()], object, temporary);
        let jobs = Self { devices, joiner, bundle: bundle.into(), host };
        ensure!(!jobs.devices.is_empty(), SHAPE);
        for file in jobs.devices.iter().chain([&jobs.host]).flat_map(|pass| &pass.temporary) {
            ensure!(Path::new(file).starts_with(scratch), SHAPE);
            fs_err::create_dir_all(Path::new(file).with_file_name(""))?;
        }
        Ok((jobs, said))
    }

    /// The bundle of the device passes' outputs, which are given in their order.
    pub fn join(&self, outputs: &[&[u8]]) -> Result<Vec<u8>> {
        match &self.joiner {
            Joiner::Wrapper(wrapper) => wrapper.join(outputs, &self.bundle)?,
            Joiner::Bundler(bundler) => {
                for (pass, code) in self.devices.iter().zip(outputs) {
                    fs_err::write(&pass.output, code)?;
                }
                tool(bundler).read()?;
            }
        }
        Ok(fs_err::read(&self.bundle)?)
    }
}

/// The old driver's pass for one arch: clang, and the linker that feeds the bundler.
fn linked_device(pair: &[Command], bundler: &Command) -> Option<Pass> {
    let [clang, linker] = pair else { return None };
    let (between, output) = (value(clang, "-o")?, value(linker, "-o")?);
    let is_chain = is_clang(clang)
        && linker.contains(between)
        && bundler.iter().any(|arg| arg.contains(output));
    is_chain.then(|| Pass::new(pair.to_vec(), output.into(), vec![between.clone(), output.clone()]))
}
