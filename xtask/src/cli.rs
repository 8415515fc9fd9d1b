//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use fatship_gpu::Platform;

use crate::commands::release;

const SMOKE_SECONDS: u32 = 300;

/// Builds, tests and packages GPU programs for every arch in a matrix.
#[derive(Parser)]
#[command(
    name = "fatship",
    version,
    after_help = "Example:\n  fatship init\n  fatship build --arch gfx1032"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// The matrix [default: matrix.yaml in this folder or above it]
    #[arg(long, global = true, value_name = "FILE")]
    pub matrix: Option<PathBuf>,
}

impl Cli {
    pub fn definition() -> clap::Command {
        fatship_updater::cli::name_examples(Self::command())
    }

    /// Reads the arguments, or ends the program with its usage.
    pub fn read() -> Self {
        let matches = Self::definition().get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a project: a matrix for the CMake project in a folder, or else one with a sample kernel
    #[command(after_help = "Examples:\n  fatship init\n  fatship init my-engine")]
    Init(crate::commands::init::Args),
    /// Show what would be built, and why anything is left out
    #[command(after_help = "Examples:\n  fatship plan\n  fatship plan --arch gfx942,gfx1250")]
    Plan(Selectors),
    /// Compile, audit, archive and smoke-test packages
    #[command(after_help = "Examples:\n  fatship build --arch \"RX 6600\"\n  fatship build --all")]
    Build(Build),
    /// List the device code in any file, folder or archive, and the cards that it covers
    Inspect(crate::commands::inspect::Inspect),
    /// Check that a package, whoever made it, would start on a clean PC
    #[command(
        after_help = "Example:\n  fatship audit engine-linux.tar.gz --arch \"RX 6000\" --glibc 2.35"
    )]
    Audit(crate::commands::audit::Args),
    /// Unpack a package and run its selftest, on its GPU if this PC has one
    #[command(
        after_help = "Examples:\n  fatship smoke dist/engine-1.0-linux-x86_64-cuda-cuda13.zip --require-gpu\n  fatship smoke dist/engine-1.0-linux-x86_64-cpu-portable.zip --under \"qemu-x86_64 -cpu Nehalem\""
    )]
    Smoke(Smoke),
    /// Make a signing key
    #[command(after_help = "Example:\n  fatship keygen --out keys")]
    Keygen(release::keys::Keygen),
    /// Build, sign, and publish packages and their feed; run it again to resume
    #[command(
        after_help = "Examples:\n  fatship release --key keys/fatship.key --to site\n  fatship release --key keys/fatship.key --to github:acme/engine --add --arch gfx1032"
    )]
    Release(Box<release::Release>),
    /// Sign archives where they are, and write a signed SHA256SUMS
    #[command(after_help = "Example:\n  fatship sign --key keys/fatship.key dist")]
    Sign(release::Sign),
    /// Stage the next feed and its files, signed, without publishing them
    #[command(after_help = "Example:\n  fatship feed --key keys/fatship.key --to site dist")]
    Feed(Box<release::Feed>),
    /// Make a staged release live; needs no key
    #[command(after_help = "Example:\n  fatship publish --to site")]
    Publish(release::Publish),
    /// Check the signatures and hashes of a feed's folder, of dist, or of one file
    #[command(after_help = "Example:\n  fatship verify --key keys/fatship.pub site")]
    Verify(release::verify::Verify),
    /// Write the page that shows each card's package and evidence; `release` publishes it too
    #[command(
        after_help = "Example:\n  fatship support --feed site --key keys/fatship.pub --out docs"
    )]
    Support(crate::commands::support::Args),
    #[command(flatten)]
    Updater(Box<fatship_updater::cli::Command>),
    /// Spread the matrix over GitHub Actions
    #[command(subcommand, after_help = "Examples:\n  fatship ci generate\n  fatship ci matrix")]
    Ci(crate::commands::ci::Command),
    /// Build for this PC's card, test it, and write a report for the maintainer; sends nothing
    #[command(
        after_help = "Examples:\n  fatship report\n  fatship report --file dist/my-build.zip"
    )]
    Report(Box<crate::commands::report::Args>),
    /// Run a compiler, caching each arch of a HIP compile on its own; needs no matrix
    #[command(
        after_help = "Examples:\n  cmake -B build \"-DCMAKE_HIP_COMPILER_LAUNCHER=fatship;launch\"\n  fatship launch --stats"
    )]
    Launch(crate::commands::launch::Args),
    /// Show this PC's GPUs, and which compiler each toolchain would use and why
    #[command(after_help = "Example:\n  fatship doctor --arch gfx1032 --offline")]
    Doctor(Doctor),
    /// Pin every toolchain's conda-forge build in fatship.lock
    #[command(after_help = "Example:\n  fatship lock --update")]
    Lock(Lock),
    /// Show what the cache holds, or prune it
    #[command(after_help = "Examples:\n  fatship cache\n  fatship cache prune --to 2GB")]
    Cache(crate::commands::cache::Args),
    /// Print the JSON Schema of matrix.yaml, for editors
    #[command(after_help = "Example:\n  fatship schema > matrix.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  fatship completions bash > ~/.local/share/bash-completion/completions/fatship"
    )]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args, Default)]
#[command(next_help_heading = "Selection")]
pub struct Selectors {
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
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Toolchains")]
pub struct Network {
    /// Download nothing; where the locked build is not installed, use a compiler of this machine
    #[arg(long)]
    pub offline: bool,
    /// Use the builds in fatship.lock and nothing else
    #[arg(long)]
    pub locked: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Smoke test")]
pub struct SmokeOptions {
    /// Fail unless the selftest runs on a GPU that the package covers
    #[arg(long)]
    pub require_gpu: bool,
    /// Take an engine that runs longer than this to have hung
    #[arg(long, value_name = "SECONDS", default_value_t = SMOKE_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// Run the test under this emulator, such as "qemu-x86_64 -cpu Nehalem"; the evidence stays `built`
    #[arg(long, value_name = "\"PROGRAM ARGS\"")]
    pub under: Option<String>,
}

#[derive(Args)]
pub struct Build {
    /// Where the archives go [default: dist beside the matrix]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Say why each unit is compiled
    #[arg(long)]
    pub explain: bool,
    /// The most compiles at once; memory may allow fewer [default: the cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub selectors: Selectors,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub smoke: SmokeOptions,
}

impl Build {
    /// A build that another command makes for its own use.
    pub fn aside(out: &Path, selectors: Selectors, network: Network) -> Self {
        let smoke = SmokeOptions { require_gpu: false, timeout: SMOKE_SECONDS, under: None };
        Self { out: Some(out.to_owned()), explain: false, jobs: None, selectors, network, smoke }
    }
}

#[derive(Args)]
pub struct Smoke {
    /// The package's archive
    pub archive: PathBuf,
    #[command(flatten)]
    pub options: SmokeOptions,
    /// Write into this file which card the package would run on; fatship asks that inside an emulator
    #[arg(long, hide = true, value_name = "FILE")]
    pub find_card: Option<PathBuf>,
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    pub selectors: Selectors,
    #[command(flatten)]
    pub network: Network,
}

#[derive(Args)]
pub struct Lock {
    /// Move to the newest builds that the matrix allows
    #[arg(long)]
    pub update: bool,
}
