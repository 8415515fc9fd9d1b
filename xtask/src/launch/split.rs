//! The programs that the compiler's driver would run, sorted into passes.
//!
//! clang has two offload drivers. The old one runs clang and a linker for each arch, and then the
//! bundler. The new one runs clang for each arch, packs their bitcode into one file, and has
//! `clang-linker-wrapper` generate and bundle the code of them all. Both end with the host's clang.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::command::HipCompile;
use super::flags;
use super::passes::Pass;
use super::steps::{Command, Steps, UNKNOWN_STEPS, tool, value_of};
use super::wrapper::Wrapper;
use crate::toolchain::listing::is_cc1;

/// One HIP compile as a pass for each arch, a step that bundles their code, and the host's pass.
pub struct SplitCompile {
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

impl SplitCompile {
    /// Asks the driver for its steps. Returns them as passes, with the driver's warnings.
    ///
    /// An error says in a few words why this compile cannot be split.
    pub fn ask(compiler: &Path, compile: &HipCompile, scratch: &Path) -> Result<(Self, String)> {
        let driver =
            compile.tool(compiler, scratch).ok().context("a source that cannot be read")?;
        let Steps { commands, diagnostics } = Steps::ask(driver, &compile.output)?;
        let [for_devices @ .., joiner, host] = commands.as_slice() else { bail!(UNKNOWN_STEPS) };
        let bundle = value_of(host, "-fcuda-include-gpubinary").context(UNKNOWN_STEPS)?;
        let output = host.iter().position(|arg| arg == "-o").context(UNKNOWN_STEPS)? + 1;
        ensure!(
            is_cc1(host) && host.get(output).is_some_and(|own| compile.output == Path::new(own)),
            UNKNOWN_STEPS
        );
        // The driver takes a precompiled header by itself, if one stands beside a forced include.
        ensure!(
            commands.iter().all(|command| value_of(command, "-include-pch").is_none()),
            "a precompiled header"
        );

        let (devices, joiner) = if joiner[0].contains("clang-offload-bundler") {
            let mut devices = Vec::new();
            for pair in for_devices.chunks(2) {
                devices.push(old_driver_pass(pair, joiner).context(UNKNOWN_STEPS)?);
            }
            (devices, Joiner::Bundler(joiner.clone()))
        } else {
            let (wrapper, devices) =
                Wrapper::split(for_devices, joiner, scratch).context(UNKNOWN_STEPS)?;
            (devices, Joiner::Wrapper(wrapper))
        };
        // Only the file moves. Debug information for Windows keeps the real output's name.
        let object = scratch.join("host.o");
        let mut host = host.clone();
        host[output] = object.display().to_string();
        let temporary = vec![bundle.clone(), host[output].clone()];
        let host = Pass::new(vec![host], object, temporary);
        ensure!(!devices.is_empty(), UNKNOWN_STEPS);
        for file in devices.iter().chain([&host]).flat_map(|pass| &pass.temporary_files) {
            ensure!(Path::new(file).starts_with(scratch), UNKNOWN_STEPS);
            fs_err::create_dir_all(Path::new(file).with_file_name(""))?;
        }
        Ok((Self { devices, joiner, bundle: bundle.into(), host }, diagnostics))
    }

    /// Whether the host's debug information would record its command line, as it does for Windows.
    pub fn records_command_line(&self) -> bool {
        let has = |flag: &str| self.host.commands[0].iter().any(|arg| arg == flag);
        has("-gcodeview") && !has(flags::NO_COMMAND_LINE)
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
fn old_driver_pass(pair: &[Command], bundler: &Command) -> Option<Pass> {
    let [clang, linker] = pair else { return None };
    let compiled = value_of(clang, "-o")?;
    let linked = value_of(linker, "-o")?;
    let is_chain = is_cc1(clang)
        && linker.contains(compiled)
        && bundler.iter().any(|arg| arg.contains(linked));
    if !is_chain {
        return None;
    }
    let arch = value_of(clang, "-target-cpu")?.parse().ok()?;
    let pass = Pass::new(pair.to_vec(), linked.into(), vec![compiled.clone(), linked.clone()]);
    Some(Pass { arch: Some(arch), ..pass })
}
