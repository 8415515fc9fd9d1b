//! A maintainer who publishes to `site/`, and a user with `root/`.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use fatship_feed_gen::Timestamp;
use fatship_feed_gen::release::{Built, Draft, Outbox, SecretKey, Site, publish};
use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Engine, Manifest, Product, Run, Smoke};
use fatship_updater::Updater;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_fatship-update");
pub const INSTALL: &str = "install --root root --feed site --key fatship.pub --backend cpu";

pub struct Shop {
    dir: tempfile::TempDir,
    keys: [SecretKey; 1],
}

impl Shop {
    pub fn new() -> Self {
        let (secret, public) = SecretKey::generate(None).unwrap();
        let key = SecretKey::parse("the key", &secret, || unreachable!()).unwrap();
        let shop = Self { dir: tempfile::tempdir().unwrap(), keys: [key] };
        std::fs::write(shop.path("fatship.pub"), public.to_file()).unwrap();
        shop
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join(file)
    }

    /// A package for the CPU, or with archs for HIP. Its engine prints which AMD GPUs it may use.
    pub fn package(&self, version: &str, archs: &[&str], change: impl Fn(&mut Manifest)) -> Built {
        let product = Product { name: "demo".into(), version: version.into() };
        let backend = if archs.is_empty() { Backend::Cpu } else { Backend::Hip };
        let mut manifest = Manifest::new(product, Platform::host().unwrap(), backend, "a");
        manifest.archs = archs.iter().map(|arch| arch.parse::<Arch>().unwrap()).collect();
        manifest.images = manifest.archs.iter().cloned().map(Into::into).collect();
        let dir = tempfile::tempdir().unwrap();
        let mut stage = Stage::new(dir.path());
        let script = format!("#!/bin/sh\necho ok {version} on $ROCR_VISIBLE_DEVICES\n");
        stage.add("engine", Role::Program, script.as_bytes()).unwrap();
        let start = Run { args: Vec::new(), expect: vec!["ok".into()] };
        manifest.engine = Some(Engine::new("engine".into(), Smoke::Command { start, gpu: None }));
        manifest.files = stage.files().unwrap();
        change(&mut manifest);
        let archive = self.path(&manifest.archive_name());
        // An outbox may hold a link to an earlier archive of this name.
        let _ = std::fs::remove_file(&archive);
        write_archive(&manifest, dir.path(), File::create(&archive).unwrap()).unwrap();
        Built::open(&archive).unwrap()
    }

    /// Looks at a draft of the next feed, and publishes nothing.
    pub fn draft<T>(&self, look: impl FnOnce(Draft) -> T) -> T {
        let site = Site::open(&self.path("site"), &self.keys, &[]).unwrap();
        look(Draft::new(&site, None, &self.keys).unwrap())
    }

    pub fn publish(&self, change: impl FnOnce(&mut Draft) -> fatship_feed_gen::Result<()>) {
        let outbox = Outbox::create(&self.path("outbox")).unwrap();
        let feed = self.draft(|mut draft| {
            change(&mut draft).unwrap();
            let day = Duration::from_secs(86_400).try_into().unwrap();
            draft.finish(&outbox, &self.keys, Timestamp::now(), day).unwrap()
        });
        outbox.close(&feed).unwrap();
        publish(&self.path("outbox"), &self.path("site")).unwrap();
    }

    pub fn release_cpu(&self, version: &str) -> &Self {
        self.publish(|draft| draft.release(&[self.package(version, &[], |_| {})], false));
        self
    }

    pub fn updater(&self) -> Updater {
        let key = self.keys[0].public().clone();
        Updater::new(self.path("site").to_str().unwrap(), [key], self.path("root"))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    /// The stdout and stderr of a run of `fatship-update` that must succeed.
    pub fn run(&self, args: &str) -> [String; 2] {
        let output = self.command(PROGRAM).args(args.split(' ')).output().unwrap();
        let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{args}: {said:?}");
        said
    }
}
