//! The programs that the compiler's driver would run, sorted into passes.
//!
//! clang has two offload drivers. The old one runs clang and a linker for each arch, and then the
//! bundler. The new one runs clang for each arch, packs their bitcode into one file, and has
//! `clang-linker-wrapper` generate and bundle the code of them all. Both end with the host's clang.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::command::Compile;
use super::passes::Pass;
use super::steps::{Command, Steps, UNKNOWN_STEPS, is_clang, tool, value};
use super::wrapper::Wrapper;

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

impl Jobs {
    /// An error says in a few words why this compile cannot be split.
    pub fn ask(compiler: &Path, compile: &Compile, scratch: &Path) -> Result<(Self, String)> {
        let object = scratch.join("host.o");
        let driver =
            compile.tool(compiler, scratch).ok().context("a source that cannot be read")?;
        let Steps { commands, diagnostics } = Steps::ask(driver, &object)?;
        let [for_devices @ .., joiner, host] = commands.as_slice() else { bail!(UNKNOWN_STEPS) };
        let bundle = value(host, "-fcuda-include-gpubinary").context(UNKNOWN_STEPS)?;
        ensure!(
            is_clang(host) && value(host, "-o").is_some_and(|own| object == Path::new(own)),
            UNKNOWN_STEPS
        );
        // The driver takes a precompiled header by itself, if one stands beside a forced include.
        ensure!(
            commands.iter().all(|command| value(command, "-include-pch").is_none()),
            "a precompiled header"
        );

        let (devices, joiner) = if joiner[0].contains("clang-offload-bundler") {
            let devices = for_devices.chunks(2).map(|pair| linked_device(pair, joiner));
            (
                devices.collect::<Option<_>>().context(UNKNOWN_STEPS)?,
                Joiner::Bundler(joiner.clone()),
            )
        } else {
            let (wrapper, devices) =
                Wrapper::split(for_devices, joiner, scratch).context(UNKNOWN_STEPS)?;
            (devices, Joiner::Wrapper(wrapper))
        };
        let temporary = vec![bundle.clone(), object.display().to_string()];
        let host = Pass::new(vec![host.clone()], object, temporary);
        let jobs = Self { devices, joiner, bundle: bundle.into(), host };
        ensure!(!jobs.devices.is_empty(), UNKNOWN_STEPS);
        for file in jobs.devices.iter().chain([&jobs.host]).flat_map(|pass| &pass.temporary) {
            ensure!(Path::new(file).starts_with(scratch), UNKNOWN_STEPS);
            fs_err::create_dir_all(Path::new(file).with_file_name(""))?;
        }
        Ok((jobs, diagnostics))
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
