//! What fatship must know of a kind of toolchain.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Platform, Version};

use crate::matrix::{Toolchain, ToolchainKind};
use crate::toolchain::answers::Answers;
use crate::toolchain::compiler::Compiler;
use crate::toolchain::install::Request;
use crate::util::process::Tool;

/// How toolchains of one kind are installed, found and recognised.
///
/// How their compiler is then called is a [`Driver`](crate::toolchain::compiler::Driver)'s job.
pub trait Kind {
    /// What to install for a toolchain on a kind of host, if conda-forge has it.
    fn request(&self, _toolchain: &Toolchain, _host: Option<Platform>) -> Option<Request> {
        None
    }

    /// What else a CMake build with that locked compiler may install.
    fn cmake_request(&self, _toolchain: &Toolchain) -> Option<Request> {
        None
    }

    /// Its compilers in a folder that is on `PATH`.
    fn on_path(&self, dir: &Path) -> Vec<PathBuf>;

    /// The folders of this machine that may hold an install.
    fn usual_roots(&self) -> Vec<PathBuf>;

    /// Its compiler in an install's root or `bin` folder.
    fn compiler_in(&self, root: &Path) -> Option<PathBuf>;

    /// Why a folder in which [`Self::compiler_in`] finds nothing is no install.
    fn why_not_an_install(&self) -> &'static str {
        Probed::NO_COMPILER
    }

    /// Examines a program. Returns `None` if it is not a compiler of this kind.
    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>>;

    fn precedence(&self) -> Precedence {
        Precedence::Usual
    }

    /// Whether a compiler's version serves a toolchain that asks for `wanted`.
    ///
    /// `is_fallback` says that the compiler is the machine's, in place of the locked build.
    fn serves(&self, found: &Version, wanted: &Version, _is_fallback: bool) -> bool {
        found.is_in(wanted)
    }

    /// The root of the install that a folder stands for.
    fn root_in(&self, dir: &Path) -> PathBuf {
        dir.to_owned()
    }

    /// The folders that belong to the install at `root`, and are not under it.
    fn siblings(&self, _root: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// How to get a compiler, if there is more to say than "install one".
    ///
    /// `is_for_other_systems` says that the packages are for Windows or for an older glibc.
    fn how_to_install(
        &self,
        _toolchain: &Toolchain,
        _is_for_other_systems: bool,
    ) -> Option<String> {
        None
    }
}

/// When a kind is tried on an install whose kind is not known.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// The kind's program is recognised by its name, and must not be run with `--version`.
    First,
    Usual,
    /// The installs of other kinds contain its compiler.
    Last,
}

/// A program that is being examined. It is asked for its version once, whichever kinds want that.
pub struct Probed<'a> {
    pub program: &'a Path,
    /// The kind that the matrix expects, if there is one.
    pub expected: Option<ToolchainKind>,
    pub answers: Answers,
    banner: OnceCell<String>,
}

impl<'a> Probed<'a> {
    pub const NO_COMPILER: &'static str = "there is no clang, hipcc or nvcc of this kind in it";

    pub fn new(program: &'a Path, expected: Option<ToolchainKind>, answers: Answers) -> Self {
        Self { program, expected, answers, banner: OnceCell::new() }
    }

    /// What it prints for `--version`.
    pub fn banner(&self) -> Result<&str> {
        if let Some(banner) = self.banner.get() {
            return Ok(banner);
        }
        let ask = || Tool::new(self.program).arg("--version").read();
        let banner = self.answers.get("version", ask)?;
        Ok(self.banner.get_or_init(|| banner))
    }

    /// The version that follows some words in its banner.
    pub fn version_after(&self, words: &str) -> Result<Option<Version>> {
        Ok(self.banner()?.split_once(words).and_then(|(_, rest)| Version::leading(rest)))
    }
}
