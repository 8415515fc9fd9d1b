//! The flags that several commands share, and their plain forms for the modules below.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use fatship_gpu::Platform;
use serde::Serialize;

use crate::build::{self, Skippable, smoke};
use crate::evidence::FeedAddress;
use crate::matrix::{self, Matrix};
use crate::project::{Project, Selectors};
use crate::term;
use crate::toolchain::install::Network;

#[derive(Args)]
pub struct Global {
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// The matrix [default: matrix.yaml in this folder or above it]
    #[arg(long, global = true, value_name = "FILE")]
    matrix: Option<PathBuf>,
}

impl Global {
    pub fn matrix(&self) -> Option<&Path> {
        self.matrix.as_deref()
    }

    /// The matrix, only if `--matrix` names it. This is for commands that read anyone's files.
    pub fn named_matrix(&self) -> Result<Option<Matrix>> {
        match self.matrix() {
            Some(path) => matrix::load_if_any(Some(path)),
            None => Ok(None),
        }
    }

    /// Prints a command's result: the document under `--json`, and else the text.
    pub fn print<T: Display>(
        &self,
        document: &impl Serialize,
        text: impl FnOnce() -> T,
    ) -> Result<()> {
        if self.json {
            return term::json(document);
        }
        term::out(text());
        Ok(())
    }
}

pub fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectorArgs {
    /// One package of just these archs or cards; `native` is this PC's
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub arch: Vec<String>,
    /// Only these variants; with --arch, the one whose settings to use
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub variant: Vec<String>,
    /// Only these platforms; with --arch, in place of this PC's
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub platform: Vec<Platform>,
    /// Every variant, which is also the default
    #[arg(long, conflicts_with_all = ["arch", "variant"])]
    pub all: bool,
    /// Refuse if these components cannot be built
    #[arg(long, value_name = "COMPONENT", value_delimiter = ',')]
    pub require: Vec<String>,
    /// Compile with another toolchain of the matrix, or with an install
    #[arg(long, value_name = "NAME|PATH|NAME=PATH")]
    pub toolchain: Vec<PathBuf>,
    #[command(flatten)]
    pub version: VersionArgs,
}

#[derive(Args)]
pub struct VersionArgs {
    /// The product's version, in place of the matrix's
    #[arg(long, value_name = "VERSION")]
    pub set_version: Option<String>,
    /// Build the engine's git source at this tag, branch or commit; a pattern such as 'v*' gives its highest tag
    #[arg(long, value_name = "REV")]
    pub source_rev: Option<String>,
}

impl SelectorArgs {
    pub fn open_project(&self, global: &Global) -> Result<Project> {
        let selectors = Selectors {
            archs: self.arch.clone(),
            variants: self.variant.clone(),
            platforms: self.platform.clone(),
            require: self.require.clone(),
            toolchains: self.toolchain.clone(),
            version: self.version.set_version.clone(),
            source_rev: self.version.source_rev.clone(),
        };
        Project::open(global.matrix(), &selectors)
    }

    /// A platform that is asked for by name must be built.
    pub fn skippable(&self) -> Skippable {
        let names_platforms = !self.platform.is_empty() && !self.all;
        if names_platforms { Skippable::None } else { Skippable::CrossBuilds }
    }
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Toolchains")]
pub struct NetworkArgs {
    /// Download nothing; where the locked build is not installed, use a compiler of this machine
    #[arg(long)]
    pub offline: bool,
    /// Use the builds in fatship.lock and nothing else
    #[arg(long)]
    pub locked: bool,
}

impl From<NetworkArgs> for Network {
    fn from(args: NetworkArgs) -> Self {
        Self { offline: args.offline, locked: args.locked }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Smoke test")]
pub struct SmokeArgs {
    /// Fail unless the selftest runs on a GPU that the package covers
    #[arg(long)]
    pub require_gpu: bool,
    /// Take an engine that runs longer than this to have hung
    #[arg(long, value_name = "SECONDS", default_value_t = smoke::DEFAULT_TIMEOUT_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// Run the test under this emulator, such as "qemu-x86_64 -cpu Nehalem"; the evidence stays `built`
    #[arg(long, value_name = "\"PROGRAM ARGS\"")]
    pub under: Option<String>,
}

impl SmokeArgs {
    pub fn options(&self) -> smoke::Options {
        smoke::Options {
            require_gpu: self.require_gpu,
            timeout: Duration::from_secs(self.timeout.into()),
            under: self.under.clone(),
            skip_reason: None,
        }
    }
}

#[derive(Args)]
pub struct BuildArgs {
    /// Where the archives go [default: dist beside the matrix]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Say why each unit is compiled, and why it is not derived from a sibling's code
    #[arg(long)]
    pub explain: bool,
    /// Also compile what is derived, and fail if the two differ
    #[arg(long)]
    pub verify: bool,
    /// Compile every arch, and derive none; or set FATSHIP_DERIVE=0
    #[arg(long)]
    pub no_derive: bool,
    /// The most compiles at once; memory may allow fewer [default: the cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub selectors: SelectorArgs,
    #[command(flatten)]
    pub network: NetworkArgs,
    #[command(flatten)]
    pub smoke: SmokeArgs,
}

impl BuildArgs {
    pub fn options(&self) -> build::Options {
        build::Options {
            out: self.out.clone(),
            lock_dir: None,
            explain: self.explain,
            verify: self.verify,
            no_derive: self.no_derive,
            only_archs: Vec::new(),
            jobs: self.jobs,
            network: self.network.into(),
            smoke: self.smoke.options(),
            skippable: self.selectors.skippable(),
        }
    }
}

#[derive(Args)]
pub struct ReportsArgs {
    /// The accepted reports [default: reports beside the matrix]
    #[arg(long, value_name = "DIR", help_heading = "Evidence")]
    pub reports: Option<PathBuf>,
}

#[derive(Args)]
pub struct FeedArgs {
    /// The published feed: a folder, a web address or github:OWNER/REPO [default: the matrix's `evidence.feed`]
    #[arg(long, value_name = "DIR|URL", requires = "key")]
    feed: Option<String>,
    /// A public key for it: its file, or its line of text
    #[arg(long, value_name = "PUB", requires = "feed")]
    key: Option<PathBuf>,
}

impl FeedArgs {
    pub fn address(&self) -> Option<FeedAddress> {
        Some(FeedAddress { address: self.feed.clone()?, key: self.key.clone()? })
    }
}
