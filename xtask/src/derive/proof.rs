//! Shows that one toolchain treats a class of siblings as one processor.
//!
//! The catalog says so of LLVM, but a user's compiler may be any fork or version of it.
//! So each pair of archs must give equal code for sample kernels, and be equal to the device
//! libraries. Then the first units of a real project are compiled both ways too.
//! One difference turns the class off for that toolchain.

use anyhow::{Context, Result, bail, ensure};
use fatship_fatbin::code_object;
use fatship_gpu::{Arch, Catalog};
use fatship_packaging::Digest;

use super::front_end::{FrontEnd, is_isa_library, isa_library_of};
use super::{labels, libraries};
use crate::cache::disk::Disk;
use crate::cache::key_of;
use crate::cache::store::Store;
use crate::term;
use crate::util::jobs;
use crate::util::process::Tool;

const SAMPLES: &str = include_str!("samples.hip");
/// How many real units are compiled both ways for each class.
const REAL_UNITS: usize = 2;
/// A unit with more code than this takes too long to serve as one of them.
const MAX_REAL_UNIT_BYTES: usize = 128 << 10;

/// What is known of one class under one toolchain.
pub struct Proof<'a> {
    store: &'a Store<'a>,
    toolchain: Digest,
    arch: &'a Arch,
    /// The name of the note that says why the class is off.
    pub refutation: Digest,
    /// The name of the note that lists the real units which came out equal.
    confirmations: Digest,
}

impl<'a> Proof<'a> {
    pub fn new(store: &'a Store, toolchain: Digest, arch: &'a Arch) -> Result<Self> {
        let class = Catalog::builtin().siblings(arch);
        let refutation = key_of(&("refutation", toolchain, class.first()))?;
        let confirmations = key_of(&("confirmations", toolchain, class.first()))?;
        Ok(Self { store, toolchain, arch, refutation, confirmations })
    }

    /// Fails if the class is off.
    pub fn check_class(&self) -> Result<()> {
        match self.store.disk.note::<String>(self.refutation) {
            Some(why) => bail!(why),
            None => Ok(()),
        }
    }

    /// Fails if the compiler or the device libraries tell the arch from this sibling.
    pub fn check_pair(&self, front_end: &FrontEnd, sibling: &Arch) -> Result<()> {
        let (own, shared): (Vec<String>, Vec<String>) =
            front_end.libraries().into_iter().partition(|file| is_isa_library(file));
        let mut files = shared.clone();
        files.extend(own.iter().flat_map(|own| [isa_library_of(sibling, own), own.clone()]));
        let hash = |file: &String| self.store.hashes.of(&front_end.path_of(file));
        let contents = files.iter().map(hash).collect::<Result<Vec<_>, _>>()?;

        let pair = [sibling.base(), self.arch.base()];
        let key = key_of(&("pair", self.toolchain, SAMPLES, &contents, &pair))?;
        let objection = self.store.disk.memo(key, || {
            let mut work: Vec<(Tool, Digest)> = Vec::new();
            let scratch = tempfile::tempdir()?;
            fs_err::write(scratch.path().join("samples.hip"), SAMPLES)?;
            for arch in &pair {
                let tool = compile_samples(front_end, arch).dir(scratch.path());
                work.push((tool, key_of(&(self.toolchain, SAMPLES, arch))?));
            }
            for (file, content) in files.iter().zip(&contents) {
                work.push((disassemble(front_end, file), key_of(&(self.toolchain, content))?));
            }
            let outputs = jobs::run(work, 2, |(tool, key)| self.output_of(&tool, key));
            let outputs = outputs.into_iter().collect::<Result<Vec<_>>>()?;
            let (samples, texts) = outputs.split_at(pair.len());
            if labels::relabel(&samples[0], sibling, self.arch)? != samples[1] {
                return Ok(self.refute(sibling, "fatship's sample kernels").into_bytes());
            }
            let (shared, own) = texts.split_at(shared.len());
            Ok(match are_libraries_same(shared, own, &pair) {
                true => Vec::new(),
                false => format!("the device libraries may tell it from {}", pair[0]).into_bytes(),
            })
        })?;
        ensure!(objection.is_empty(), "{}", String::from_utf8_lossy(&objection));
        Ok(())
    }

    /// What a program prints, which is remembered under a key.
    fn output_of(&self, tool: &Tool, key: Digest) -> Result<Vec<u8>> {
        self.store.disk.memo(key, || {
            let output = tool.output()?;
            output
                .status
                .success()
                .then_some(output.stdout)
                .context("the toolchain cannot be proved")
        })
    }

    /// Whether a unit with this code must be compiled both ways before any more are derived.
    pub fn wants(&self, code: &[u8], unit: Digest) -> bool {
        let units = self.confirmed_units();
        code.len() <= MAX_REAL_UNIT_BYTES && units.len() < REAL_UNITS && !units.contains(&unit)
    }

    /// Notes that a unit came out equal both ways. One without a kernel shows too little.
    pub fn confirm(&self, code: &Vec<u8>, unit: Digest) {
        let mut units = self.confirmed_units();
        let has_kernel = code_object::kernels(code.into()).is_ok_and(|kernels| !kernels.is_empty());
        if has_kernel && units.len() < REAL_UNITS && !units.contains(&unit) {
            units.push(unit);
            self.store.disk.set_note(self.confirmations, &units);
        }
    }

    fn confirmed_units(&self) -> Vec<Digest> {
        self.store.disk.note(self.confirmations).unwrap_or_default()
    }

    /// Turns the class off, and revokes all that was derived in it. Returns the reason.
    pub fn refute(&self, sibling: &Arch, source: &str) -> String {
        let why = format!(
            "this toolchain gives other code for {} than for {} in {source}, so their class is off",
            self.arch.base(),
            sibling.base()
        );
        if self.check_class().is_ok() {
            self.store.disk.set_note(self.refutation, &why);
            let mut all = refutations(&self.store.disk);
            all.push(self.refutation);
            self.store.disk.set_note(all_refutations(), &all);
            term::warn(&why);
        }
        why
    }
}

/// Names each class that has been turned off in this cache, for any toolchain.
///
/// A build tree may hold objects that were derived before, and must notice when the list grows.
pub fn refutations(disk: &Disk) -> Vec<Digest> {
    disk.note(all_refutations()).unwrap_or_default()
}

fn all_refutations() -> Digest {
    Digest::of(b"refutations")
}

fn compile_samples(front_end: &FrontEnd, arch: &Arch) -> Tool {
    let tool = front_end.bare().arg("-target-cpu").arg(arch.to_string());
    tool.args([
        "-fcuda-is-device",
        "-std=c++17",
        "-O2",
        "-emit-obj",
        "-o",
        "-",
        "-x",
        "hip",
        "samples.hip",
    ])
}

fn disassemble(front_end: &FrontEnd, library: &str) -> Tool {
    front_end.bare().args(["-emit-llvm", "-disable-llvm-passes", "-o", "-", "-x", "ir", library])
}

/// `shared` are the libraries that both archs link. `own` is empty, or has the one of each arch.
fn are_libraries_same(shared: &[Vec<u8>], own: &[Vec<u8>], pair: &[Arch; 2]) -> bool {
    // The first line names the file.
    let text = |bytes: &Vec<u8>| {
        String::from_utf8_lossy(bytes).split_once('\n').unwrap_or_default().1.to_owned()
    };
    let versions = match own {
        [] => None,
        [first, second] => {
            let [first, second] = [first, second].map(text);
            let (Some(one), Some(other)) =
                (libraries::isa_version(&first), libraries::isa_version(&second))
            else {
                return false;
            };
            if first.replace(&one.to_string(), &other.to_string()) != second {
                return false;
            }
            Some([one, other])
        }
        _ => return false,
    };
    shared.iter().map(text).all(|library| {
        let names =
            |arch: &Arch| memchr::memmem::find(library.as_bytes(), arch.to_string().as_bytes());
        pair.iter().all(|arch| names(arch).is_none())
            && versions.is_none_or(|versions| libraries::is_same_for(&library, versions))
    })
}
