//! Splits the steps of clang's new offload driver by arch.
//!
//! Most of the work is in `clang-linker-wrapper`, which generates every arch's code at once. So a
//! device pass is the whole chain for one arch, which gives the same code object in a bundle of
//! its own. The wrapper then says how it would have bundled them all.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_fatbin::bundle;

use super::passes::Pass;
use super::steps::{self, Command, UNKNOWN_STEPS, value_of};
use crate::toolchain::listing::is_cc1;
use crate::util::process::{self, Tool, flag};

const IMAGE: &str = "--image=file=";
const EXTRACT: &str = "--should-extract=";

/// What it takes to join the device passes' outputs as the linker wrapper would.
pub struct Wrapper {
    /// The driver's own commands, for all archs.
    packager: Command,
    wrapper: Command,
    /// Each device pass's target ID and bitcode file.
    images: Vec<(String, PathBuf)>,
    scratch: PathBuf,
}

impl Wrapper {
    /// `before` are the commands before the wrapper's. `None` if they are not the steps that we know.
    pub fn split(
        before: &[Command],
        wrapper: &Command,
        scratch: &Path,
    ) -> Option<(Self, Vec<Pass>)> {
        let (packager, clangs) = before.split_last()?;
        let packed = value_of(packager, "-o")?;
        let bundle = value_of(wrapper, "-o")?;
        let is_chain = wrapper[0].contains("clang-linker-wrapper")
            && wrapper.iter().any(|arg| arg == "--emit-fatbin-only")
            && wrapper.contains(packed)
            && packager.iter().filter(|arg| arg.starts_with(IMAGE)).count() == clangs.len();
        if !is_chain {
            return None;
        }

        let mut images = Vec::new();
        let mut passes = Vec::new();
        for clang in clangs {
            if !is_cc1(clang) {
                return None;
            }
            let bitcode = value_of(clang, "-o")?;
            let start = format!("{IMAGE}{bitcode},");
            let image = packager.iter().find(|arg| arg.starts_with(&start))?;
            let arch =
                image[start.len()..].split(',').find_map(|part| part.strip_prefix("arch="))?;
            let own_packed = format!("{bitcode}.out");
            let own_bundle = format!("{bitcode}.hipfb");

            let is_left_out = |arg: &String| {
                (arg.starts_with(IMAGE) && arg != image)
                    || arg.strip_prefix(EXTRACT).is_some_and(|other| other != arch)
                    // Compression is of the whole bundle.
                    || arg.starts_with("--compress")
            };
            let renamed = |arg: &String| match arg {
                _ if arg == packed => own_packed.clone(),
                _ if arg == bundle => own_bundle.clone(),
                _ => arg.clone(),
            };
            let for_this_arch = |command: &Command| {
                command.iter().filter(|arg| !is_left_out(arg)).map(renamed).collect()
            };
            let commands = vec![clang.clone(), for_this_arch(packager), for_this_arch(wrapper)];
            let output = PathBuf::from(&own_bundle);
            let pass = Pass::new(commands, output, vec![own_packed, own_bundle, bitcode.clone()]);
            passes.push(Pass { arch: Some(arch.parse().ok()?), ..pass });
            images.push((arch.to_owned(), bitcode.into()));
        }
        let joiner = Self {
            packager: packager.clone(),
            wrapper: wrapper.clone(),
            images,
            scratch: scratch.to_owned(),
        };
        Some((joiner, passes))
    }

    /// Writes one bundle from the passes' code objects.
    pub fn join(&self, objects: &[&[u8]], output: &Path) -> Result<()> {
        let (program, args) = self.bundler()?;
        let targets =
            args.iter().find_map(|arg| arg.strip_prefix("-targets=")).context(UNKNOWN_STEPS)?;
        let mut bundler = Tool::new(program).args(&args);
        for (index, target) in targets.split(',').enumerate() {
            let code = if target.starts_with("host-") {
                &[]
            } else {
                let target_id = bundle::target_id(target);
                let pass = self.images.iter().position(|(arch, _)| arch == target_id);
                objects[pass.context(UNKNOWN_STEPS)?]
            };
            let input = self.scratch.join(format!("{index}.img"));
            fs_err::write(&input, code)?;
            bundler = bundler.arg(flag("-input=", &input));
        }
        bundler.arg(flag("-output=", output)).read().map(drop)
    }

    /// The bundler and its options as the wrapper would run it, but for its files.
    ///
    /// The wrapper chooses the order of the archs, so a dry run asks it. That run reads no bitcode.
    fn bundler(&self) -> Result<(String, Vec<String>)> {
        for (_, bitcode) in &self.images {
            fs_err::write(bitcode, "not needed")?;
        }
        steps::tool(&self.packager).read()?;
        let dry_run = steps::tool(&self.wrapper).arg("--dry-run").temporaries_in(&self.scratch);
        let text = process::text(&dry_run.output()?);
        let line = text.lines().rfind(|line| line.contains(" -targets=")).context(UNKNOWN_STEPS)?;
        // Only the program is quoted, and the files come last.
        let (program, rest) =
            line.trim_start_matches([' ', '"']).split_once("\" ").context(UNKNOWN_STEPS)?;
        let options = rest.split_once(" -input=").context(UNKNOWN_STEPS)?.0;
        Ok((program.to_owned(), options.split(' ').map(str::to_owned).collect()))
    }
}
