//! The options that `pick`, `install` and `setup` share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use fatship_feed_gen::PublicKey;
use fatship_gpu::{Backend, Platform, Version};
use fatship_packaging::Cpu;

use crate::{Pc, Preferences, Result, Updater};

#[derive(Args)]
pub struct Options {
    /// The feed's folder or web address, or github:OWNER/REPO [default: the one that the folder remembers]
    #[arg(long, value_name = "DIR|URL", requires = "key")]
    feed: Option<String>,
    /// A trusted public key: its file, or its line of text. May be repeated
    #[arg(long, value_name = "PUB")]
    key: Vec<PathBuf>,
    /// The channel that the feed must be for [default: stable]
    #[arg(long)]
    channel: Option<String>,
    /// Take only this backend
    #[arg(long)]
    backend: Option<Backend>,
    /// Take only this package
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// Also take a package whose code for this card is still experimental
    #[arg(long)]
    experimental: bool,
    /// Forget the remembered --backend, --package and --experimental
    #[arg(long, conflicts_with_all = ["backend", "package"])]
    best: bool,
    /// Test again the packages that have failed on this PC
    #[arg(long)]
    retry: bool,
    /// Also say why each other package was not picked
    #[arg(long, short)]
    pub verbose: bool,
    /// The system, in place of this PC's
    #[arg(long, help_heading = "Another PC")]
    platform: Option<Platform>,
    /// A GPU, by arch or name, in place of this PC's. May be repeated
    #[arg(long, value_name = "ARCH|CARD", help_heading = "Another PC")]
    gpu: Vec<String>,
    /// The NVIDIA driver (580.65) or its CUDA version (13.0)
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    driver: Option<Version>,
    /// The HIP runtime's version
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    runtime: Option<Version>,
    /// The version of glibc
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    glibc: Option<Version>,
    /// The CPU's level, such as x86-64-v3
    #[arg(long, value_name = "LEVEL", help_heading = "Another PC")]
    cpu: Option<Cpu>,
    /// The version of macOS
    #[arg(long, value_name = "VERSION", help_heading = "Another PC")]
    macos: Option<Version>,
    /// A proxy, in place of the one in HTTPS_PROXY
    #[arg(long, value_name = "URL", help_heading = "Network")]
    proxy: Option<String>,
    /// How long a server may be silent or crawl
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Network")]
    timeout: u32,
    /// How often to try again
    #[arg(long, value_name = "N", default_value_t = 3, help_heading = "Network")]
    retries: u32,
}

impl Options {
    /// The PC to pick for: this one, with whatever the options say in place of what is probed.
    pub fn pc(&self) -> Result<Pc> {
        let host = Platform::host();
        let platform = self.platform.or(host);
        let is_described = platform != host || !self.gpu.is_empty();
        let mut pc = match platform {
            Some(platform) if is_described => Pc::described(platform, &self.gpu)?,
            _ => Pc::probe(),
        };
        // With a driver or runtime that is not the real one, the GPU cannot be tested on.
        if let Some(driver) = &self.driver {
            pc.assume_driver(driver);
            pc.probed = false;
        }
        if let Some(runtime) = &self.runtime {
            pc.machine.assume_runtime(Backend::Hip, Some(runtime.clone()));
            pc.probed = false;
        }
        if let Some(glibc) = &self.glibc {
            pc.has.glibc = Some(glibc.clone());
        }
        // `--gpu` alone puts another card into this PC, which keeps its CPU.
        let is_another_pc = self.glibc.is_some() || (is_described && self.platform.is_some());
        if self.cpu.is_some() || is_another_pc {
            pc.has.cpu = self.cpu;
        }
        if let Some(macos) = &self.macos {
            pc.macos = Some(macos.clone());
        }
        Ok(pc)
    }

    /// With --feed, the options say everything. Without it, they change what the folder remembers.
    pub fn updater(&self, root: &Path) -> Result<Updater> {
        let updater = match self.feed {
            Some(_) => self.new_updater(root),
            None => Updater::remembered(root)?,
        };
        self.apply_to(updater)
    }

    /// Like [`Self::updater`], but the choices that the folder remembers hold even with --feed.
    pub fn updater_keeping_choices(&self, root: &Path) -> Result<Updater> {
        let mut updater = self.new_updater(root);
        if let Ok(remembered) = Updater::remembered(root) {
            updater.wish = remembered.wish;
        }
        self.apply_to(updater)
    }

    fn new_updater(&self, root: &Path) -> Updater {
        Updater::new(self.feed.as_deref().unwrap_or_default(), [], root)
    }

    fn apply_to(&self, mut updater: Updater) -> Result<Updater> {
        updater.add_keys(load_keys(&self.key)?);
        if let Some(channel) = &self.channel {
            updater.channel.clone_from(channel);
        }
        if self.best {
            updater.wish = Preferences::default();
        }
        if self.backend.is_some() || self.package.is_some() {
            updater.wish.backend = self.backend;
            updater.wish.package.clone_from(&self.package);
        }
        updater.wish.experimental |= self.experimental;
        updater.retry = self.retry;
        // Someone who types `install` wants the feed's package, even after a rollback.
        updater.undo_rollback = true;
        updater.network.timeout = Duration::from_secs(self.timeout.into());
        updater.network.retries = self.retries;
        updater.network.proxy = self.proxy.clone();
        Ok(updater)
    }
}

/// Reads the values of `--key`.
pub fn load_keys(arguments: &[PathBuf]) -> fatship_feed_gen::Result<Vec<PublicKey>> {
    arguments.iter().map(|argument| PublicKey::load(argument)).collect()
}
