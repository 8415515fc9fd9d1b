//! The commands, with their help and examples.

use clap::{CommandFactory, Parser, Subcommand};

use super::options::{Global, SelectorArgs};
use super::{
    audit, build, cache, ci, doctor, init, inspect, keygen, launch, lock, release, report, smoke,
    support, verify,
};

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
    #[command(flatten)]
    pub global: Global,
}

impl Cli {
    pub fn definition() -> clap::Command {
        fatship_updater::cli::name_examples(Self::command())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a project: a matrix for the CMake or Rust project in a folder, or else one with a sample kernel
    #[command(after_help = "Examples:\n  fatship init\n  fatship init my-engine")]
    Init(init::Args),
    /// Show what would be built, and why anything is left out
    #[command(after_help = "Examples:\n  fatship plan\n  fatship plan --arch gfx942,gfx1250")]
    Plan(SelectorArgs),
    /// Compile, audit, archive and smoke-test packages
    #[command(after_help = "Examples:\n  fatship build --arch \"RX 6600\"\n  fatship build --all")]
    Build(build::Args),
    /// List the device code in any file, folder or archive, and the cards that it covers
    Inspect(inspect::Args),
    /// Check that a package, whoever made it, would start on a clean PC
    #[command(
        after_help = "Example:\n  fatship audit engine-linux.tar.gz --arch \"RX 6000\" --glibc 2.35"
    )]
    Audit(audit::Args),
    /// Unpack a package and run its selftest, on its GPU if this PC has one
    #[command(
        after_help = "Examples:\n  fatship smoke dist/engine-1.0-linux-x86_64-cuda-cuda13.zip --require-gpu\n  fatship smoke dist/engine-1.0-linux-x86_64-cpu-portable.zip --under \"qemu-x86_64 -cpu Nehalem\""
    )]
    Smoke(smoke::Args),
    /// Make a signing key
    #[command(after_help = "Example:\n  fatship keygen --out keys")]
    Keygen(keygen::Args),
    /// Build, sign, and publish packages and their feed; run it again to resume
    #[command(
        after_help = "Examples:\n  fatship release --key keys/fatship.key --to site\n  fatship release --key keys/fatship.key --to github:acme/engine --add --arch gfx1032"
    )]
    Release(Box<release::ReleaseArgs>),
    /// Sign archives where they are, and write a signed SHA256SUMS
    #[command(after_help = "Example:\n  fatship sign --key keys/fatship.key dist")]
    Sign(release::SignArgs),
    /// Stage the next feed and its files, signed, without publishing them
    #[command(after_help = "Example:\n  fatship feed --key keys/fatship.key --to site dist")]
    Feed(Box<release::FeedArgs>),
    /// Make a staged release live; needs no key
    #[command(after_help = "Example:\n  fatship publish --to site")]
    Publish(release::PublishArgs),
    /// Check the signatures and hashes of a feed's folder, of dist, or of one file
    #[command(after_help = "Example:\n  fatship verify --key keys/fatship.pub site")]
    Verify(verify::Args),
    /// Write the page that shows each card's package and evidence; `release` publishes it too
    #[command(
        after_help = "Example:\n  fatship support --feed site --key keys/fatship.pub --out docs"
    )]
    Support(support::Args),
    #[command(flatten)]
    Updater(Box<fatship_updater::cli::Command>),
    /// Spread the matrix over GitHub Actions
    #[command(subcommand, after_help = "Examples:\n  fatship ci generate\n  fatship ci matrix")]
    Ci(ci::Command),
    /// Build for this PC's card, test it, and write a report for the maintainer; sends nothing
    #[command(
        after_help = "Examples:\n  fatship report\n  fatship report --file dist/my-build.zip"
    )]
    Report(Box<report::Args>),
    /// Run a compiler, caching each arch of a HIP compile on its own; needs no matrix
    #[command(
        after_help = "Examples:\n  cmake -B build \"-DCMAKE_HIP_COMPILER_LAUNCHER=fatship;launch\"\n  fatship launch --stats"
    )]
    Launch(launch::Args),
    /// Show this PC's GPUs, and which compiler each toolchain would use and why
    #[command(after_help = "Example:\n  fatship doctor --arch gfx1032 --offline")]
    Doctor(doctor::Args),
    /// Pin every toolchain's conda-forge build in fatship.lock
    #[command(after_help = "Example:\n  fatship lock --update")]
    Lock(lock::Args),
    /// Show what the cache holds, or prune it
    #[command(after_help = "Examples:\n  fatship cache\n  fatship cache prune --to 2GB")]
    Cache(cache::Args),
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
