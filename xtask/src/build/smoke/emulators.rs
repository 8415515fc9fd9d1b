//! The emulator that `--under` names, or that an Arm package gets by itself, and what it can run.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fatship_gpu::{Backend, Os, Platform};
use fatship_packaging::Manifest;
use fatship_packaging::smoke::{Emulator, TestDevice};

use super::trial::Emulation;
use super::{card, sysroot};
use crate::term;
use crate::term::Problem;
use crate::util::files;

const EXAMPLE: &str =
    "write a program and its arguments, as in --under \"qemu-x86_64 -cpu Nehalem\"";

/// An emulator that is on this PC.
pub struct InstalledEmulator {
    emulator: Emulator,
    kind: Kind,
    is_requested: bool,
}

enum Kind {
    /// qemu's user mode, which plays the CPU that its name ends with, and no card.
    Qemu { cpu: String },
    /// It may play any CPU, or a card.
    Other,
}

impl InstalledEmulator {
    /// Reads the value of `--under`.
    pub fn parse(text: &str) -> Result<Self> {
        let Some(words) = split(text) else {
            let problem = Problem::new(format!("--under has a quote that is not closed: {text}"));
            return Err(problem.help(EXAMPLE).into());
        };
        let Some((name, args)) = words.split_first() else {
            return Err(Problem::new("--under names no program").help(EXAMPLE).into());
        };
        let Ok(program) = which::which(name) else {
            let problem =
                Problem::new(format!("--under names `{name}`, which is not a program here"));
            return Err(problem.help("install it and put it on PATH, or give its path").into());
        };
        let args = args.iter().map(|arg| with_absolute_path(arg)).collect();
        let emulator = Emulator::new(text.trim().to_owned(), std::path::absolute(program)?, args);
        Ok(Self { kind: Kind::of(&emulator.program), emulator, is_requested: true })
    }

    /// qemu, for an Arm package on another Linux PC.
    pub fn automatic(platform: Platform) -> Option<Self> {
        let is_foreign = cfg!(target_os = "linux") && Platform::host() != Some(platform);
        if platform != Platform::LinuxAarch64 || !is_foreign {
            return None;
        }
        let names = ["qemu-aarch64", "qemu-aarch64-static"];
        let program = names.into_iter().find_map(|name| which::which(name).ok())?;
        let program = std::path::absolute(program).ok()?;
        let emulator = Emulator::new(files::name_of(&program), program, Vec::new());
        Some(Self { kind: Kind::of(&emulator.program), emulator, is_requested: false })
    }

    /// Why it cannot run a platform's programs, if that is known.
    pub fn mismatch(&self, platform: Platform) -> Option<String> {
        let name = &self.emulator.name;
        if Platform::host().map(Platform::os) != Some(platform.os()) {
            return Some(format!(
                "`{name}` runs this system's programs, and not those of {platform}"
            ));
        }
        let wanted = if platform == Platform::LinuxAarch64 { "aarch64" } else { "x86_64" };
        match &self.kind {
            Kind::Qemu { cpu } if cpu != wanted || platform.os() != Os::Linux => {
                Some(format!("`{name}` does not run programs for {platform}"))
            }
            _ => None,
        }
    }

    /// Where a package runs inside the emulator.
    pub fn emulate(
        &self,
        manifest: &Manifest,
        limit: Duration,
    ) -> Result<(TestDevice, Option<Emulation>)> {
        let mut emulator = self.emulator.clone();
        let is_native = Platform::host() == Some(manifest.platform);
        let is_qemu = matches!(self.kind, Kind::Qemu { .. });
        if !is_native && manifest.platform == Platform::LinuxAarch64 {
            let named = emulator.args.iter().skip_while(|arg| *arg != "-L").nth(1);
            match sysroot::find(manifest, named.filter(|_| is_qemu).map(Path::new)) {
                Ok(sysroot) => emulator.sysroot = Some(sysroot),
                Err(why) if is_qemu => return Ok((TestDevice::Nowhere { why }, None)),
                // Another emulator may bring its own libraries.
                Err(_) => {}
            }
        }
        let device = if manifest.backend == Backend::Cpu {
            TestDevice::Cpu { why: None, wine: None }
        } else if is_qemu || !is_native {
            TestDevice::Cpu { why: Some("the emulator plays no GPU".into()), wine: None }
        } else {
            let device = card::inside(&emulator, manifest, limit)?;
            if let TestDevice::Cpu { why: Some(why), .. } = &device {
                term::warn(format_args!("{} runs on no emulated card: {why}", manifest.name));
            }
            device
        };
        Ok((device, Some(Emulation { emulator, is_requested: self.is_requested })))
    }
}

impl Kind {
    fn of(program: &Path) -> Self {
        let name = files::name_of(program);
        match name.strip_prefix("qemu-") {
            Some(cpu) => Self::Qemu { cpu: cpu.trim_end_matches("-static").to_owned() },
            None => Self::Other,
        }
    }
}

/// Splits words as a POSIX shell does, except that on Windows a backslash is part of a path.
fn split(text: &str) -> Option<Vec<String>> {
    if cfg!(windows) { shlex::split(&text.replace('\\', "\\\\")) } else { shlex::split(text) }
}

/// Makes an argument that names a file absolute.
///
/// The emulator starts in another folder, where `card.json` or `--config=card.json` would not be found.
fn with_absolute_path(arg: &str) -> OsString {
    let value_start = arg.find('=').map_or(0, |at| at + 1);
    // The path is either the whole argument, or what follows its `=`.
    for (before, path) in [("", arg), arg.split_at(value_start)] {
        let path = Path::new(path);
        if path.exists()
            && let Ok(absolute) = std::path::absolute(path)
        {
            return crate::util::process::flag(before, &absolute);
        }
    }
    arg.into()
}
