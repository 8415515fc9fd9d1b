//! From `dist/` to the user's PC: keys, feeds, picking, installing.
//!
//! These tests start the program. Rules that need only a library are tested in `feed-gen` and the
//! updater.

mod addresses;
mod attacks;
mod checks;
mod commands;
mod feed;
mod gaps;
mod install;
mod keys;
mod pick;
mod ranges;
pub mod server;
mod snapshot;
mod strata;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use fatship_gpu::{Arch, Catalog, Image, Os, Platform, Version};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Engine, Manifest, Product, Run as SmokeRun, Smoke};
use serde_json::Value;

use snapshot::Snapshot;

use crate::harness::{Project, Run, SMALL};

/// A maintainer with the keys `a`, `b` and `c`, who publishes to `site/`; and a user with `root/`.
pub struct Shop(pub Project);

impl std::ops::Deref for Shop {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

const CPU: &str = "linux-x86_64-cpu-cpu";

impl Shop {
    pub fn new() -> Self {
        static KEYS: LazyLock<Snapshot> = LazyLock::new(|| {
            let project = Project::new(SMALL);
            let folders = ["a", "b", "c"];
            for folder in folders {
                project.run(&["keygen", "--no-password", "--out", folder]).ok();
            }
            Snapshot::of(&project, &folders)
        });
        let project = Project::new(SMALL);
        KEYS.restore(&project);
        Self(project)
    }

    /// Makes a package whose engine is a script that prints `ok` and its version.
    ///
    /// `archs` is the archs that it is listed with, and for CUDA the toolkit: `12.9 sm_80 compute_80`.
    pub fn package(
        &self,
        version: &str,
        name: &str,
        archs: &str,
        change: impl FnOnce(&mut Manifest, &mut Stage),
    ) -> String {
        let parts: Vec<&str> = name.splitn(4, '-').collect();
        let platform: Platform = parts[..2].join("-").parse().unwrap();
        let product = Product { name: "demo".into(), version: version.into() };
        let mut manifest = Manifest::new(product, platform, parts[2].parse().unwrap(), parts[3]);
        let (catalog, toolkit) = (Catalog::builtin(), Version::leading(archs));
        manifest.archs = archs.split(' ').filter_map(|arch| arch.parse::<Arch>().ok()).collect();
        for arch in &manifest.archs {
            let floor = toolkit.as_ref().map(|toolkit| catalog.cuda_floor(arch, toolkit, false));
            let mut image = Image::new(arch.clone(), floor.clone().or(catalog.hip_floor(arch)));
            image.min_driver =
                floor.and_then(|floor| catalog.driver_for(&floor, platform.os()).cloned());
            manifest.images.push(image);
        }
        let dir = tempfile::tempdir().unwrap();
        let mut stage = Stage::new(dir.path());
        let program = if platform.os() == Os::Windows { "engine.exe" } else { "engine" };
        stage
            .add(program, Role::Program, format!("#!/bin/sh\necho ok {version}\n").as_bytes())
            .unwrap();
        let start = SmokeRun { args: Vec::new(), expect: vec![format!("ok {version}")] };
        manifest.engine = Some(Engine::new(program.into(), Smoke::Command { start, gpu: None }));
        change(&mut manifest, &mut stage);
        manifest.files = stage.files().unwrap();
        let path = format!("packages/{version}/{}", manifest.archive_name());
        self.write(&path, "");
        write_archive(&manifest, dir.path(), fs::File::create(self.dir.join(&path)).unwrap())
            .unwrap();
        path
    }

    /// Runs `release` with key `a`, unless the arguments give keys.
    ///
    /// The audit only warns, since [`Self::package`] lists archs without having their code.
    pub fn release(&self, args: &[&str]) -> Run {
        let key: &[&str] = if args.contains(&"--key") { &[] } else { &["--key", "a/fatship.key"] };
        self.run(&[&["release", "--to", "site", "--allow-findings"], key, args].concat())
    }

    /// Trusts key `b` and retires key `a`, in one feed that both sign.
    pub fn rotate_from_a_to_b(&self) {
        let both = ["--key", "a/fatship.key", "--key", "b/fatship.key"];
        self.release(&[&both[..], &["--retire-key", "a/fatship.pub"]].concat()).ok();
    }

    /// Releases these packages, each a name and its archs.
    fn release_all(&self, version: &str, packages: &[(&str, &str)]) -> &Self {
        for (name, archs) in packages {
            self.package(version, name, archs, |_, _| {});
        }
        self.release(&[&format!("packages/{version}")]).ok();
        self
    }

    /// Releases a CPU package with a file that every version shares, and one of its own.
    fn release_cpu(&self, version: &str, shared: usize, own: usize) -> &Self {
        let archive = self.package(version, CPU, "", |_, stage| {
            stage.add("a-shared", Role::Data, noise("shared", shared).as_slice()).unwrap();
            stage.add("b-own", Role::Data, noise(version, own).as_slice()).unwrap();
        });
        self.release(&[&archive]).ok();
        self
    }

    fn feed(&self) -> Value {
        let pointer: Value = serde_json::from_str(&self.read("site/latest.json")).unwrap();
        serde_json::from_str(&self.read(&format!("site/feed-{}.json", pointer["sequence"])))
            .unwrap()
    }

    /// The published archive of the feed's first package.
    fn published(&self) -> PathBuf {
        self.dir.join("site").join(self.feed()["packages"][0]["url"].as_str().unwrap())
    }

    fn pick(&self, args: &[&str]) -> Run {
        self.run(&[&["pick", "--feed", "site", "--key", "a/fatship.pub", "--json"], args].concat())
    }

    fn install_args<'a>(feed: &'a str, args: &[&'a str]) -> Vec<&'a str> {
        [&["install", "--root", "root", "--feed", feed, "--key", "a/fatship.pub", "--json"], args]
            .concat()
    }

    /// Installs the CPU package, with a short timeout and no retries.
    pub fn install(&self, feed: &str) -> Run {
        self.run(&Self::install_args(
            feed,
            &["--backend", "cpu", "--timeout", "2", "--retries", "0"],
        ))
    }

    /// The version that the installed engine prints when it is run, if all its files are intact.
    pub fn running(&self) -> String {
        let engine = fatship_updater::Root::new(self.dir.join("root")).current().unwrap().unwrap();
        for file in &engine.manifest.files {
            assert_eq!(
                fatship_packaging::Digest::of_file(&engine.path.join(&file.path)).unwrap(),
                file.sha256
            );
        }
        crate::harness::run("sh", &[engine.program().unwrap().to_str().unwrap()])
            .trim()
            .replace("ok ", "")
    }

    fn copy(&self, from: &str, to: &str) {
        let _ = fs::remove_dir_all(self.dir.join(to));
        Run::from(self.command("cp").args(["-r", from, to]).output().unwrap()).ok();
    }
}

/// Bytes that do not compress, the same for the same seed.
pub fn noise(seed: &str, size: usize) -> Vec<u8> {
    let mut state = u64::from_le_bytes(
        fatship_packaging::Digest::of(seed.as_bytes()).0[..8].try_into().unwrap(),
    );
    let mut bytes = Vec::with_capacity(size + 8);
    while bytes.len() < size {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        bytes.extend_from_slice(&state.to_le_bytes());
    }
    bytes.truncate(size);
    bytes
}

/// Strata's published packages.
const STRATA: [(&str, &str); 13] = [
    ("windows-x86_64-hip-rdna2", "gfx1030 gfx1031"),
    ("windows-x86_64-hip-rdna3", "gfx1100 gfx1101 gfx1102 gfx1151"),
    ("windows-x86_64-hip-rx9070", "gfx1200 gfx1201"),
    ("windows-x86_64-cuda-cuda12", "12.9 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 compute_89"),
    ("windows-x86_64-cuda-cuda13", "13.0 sm_75 sm_86 sm_89 sm_120 compute_120"),
    ("linux-x86_64-hip-rx6000", "gfx1030 gfx1031"),
    ("linux-x86_64-hip-rx7900", "gfx1100 gfx1101 gfx1102"),
    ("linux-x86_64-hip-rx9070", "gfx1200 gfx1201"),
    ("linux-x86_64-hip-halo", "gfx1151"),
    ("linux-x86_64-cuda-cuda12", "12.9 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 compute_89"),
    ("linux-x86_64-cuda-cuda13", "13.0 sm_75 sm_86 sm_89 sm_120 compute_120"),
    ("linux-x86_64-sycl-arc", ""),
    ("macos-arm64-metal-apple", ""),
];
