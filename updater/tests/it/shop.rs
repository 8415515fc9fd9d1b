//! A maintainer who publishes to `site/`, and a user with `root/`.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use fatship_feed_gen::Timestamp;
use fatship_feed_gen::release::{BuiltPackage, Draft, Outbox, SecretKey, Site, publish};
use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Engine, Manifest, Product, Run, Smoke};
use fatship_updater::Updater;
use serde_json::{Value, json};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_fatship-update");
pub const INSTALL: &str = "install --root root --feed site --key fatship.pub --backend cpu";

pub fn new_key() -> SecretKey {
    let (file, _) = SecretKey::generate(None).unwrap();
    SecretKey::parse("the key", &file, || unreachable!()).unwrap()
}

pub struct Shop {
    dir: tempfile::TempDir,
    keys: [SecretKey; 1],
}

impl Shop {
    pub fn new() -> Self {
        let shop = Self { dir: tempfile::tempdir().unwrap(), keys: [new_key()] };
        std::fs::write(shop.path("fatship.pub"), shop.key().public().to_file()).unwrap();
        shop
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join(file)
    }

    /// A package for the CPU, or with archs for HIP. Its engine prints which AMD GPUs it may use.
    pub fn package(
        &self,
        version: &str,
        archs: &[&str],
        change: impl Fn(&mut Manifest),
    ) -> BuiltPackage {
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
        BuiltPackage::open(&archive).unwrap()
    }

    pub fn publish(&self, change: impl FnOnce(&mut Draft) -> fatship_feed_gen::Result<()>) {
        let site = Site::open(&self.path("site"), &self.keys, &[]).unwrap();
        let mut draft = Draft::new(&site, None, &self.keys).unwrap();
        change(&mut draft).unwrap();
        let outbox = Outbox::create(&self.path("outbox")).unwrap();
        let day = Duration::from_secs(86_400).try_into().unwrap();
        let feed = draft.finish(&outbox, &self.keys, Timestamp::now(), day).unwrap();
        outbox.close(&feed).unwrap();
        publish(&self.path("outbox"), &self.path("site")).unwrap();
    }

    pub fn release_cpu(&self, version: &str) -> &Self {
        self.publish(|draft| draft.release(&[self.package(version, &[], |_| {})], false));
        self
    }

    pub fn key(&self) -> &SecretKey {
        &self.keys[0]
    }

    /// The published feed with this number.
    pub fn feed(&self, sequence: u64) -> Value {
        let bytes = std::fs::read(self.path(&format!("site/feed-{sequence}.json"))).unwrap();
        serde_json::from_slice(&bytes).unwrap()
    }

    /// Serves any JSON as the newest feed, under this number and signed by `key`.
    pub fn serve(&self, sequence: u64, feed: &Value, key: &SecretKey) {
        let text = feed.to_string();
        for (file, content) in [
            (format!("feed-{sequence}.json.minisig"), key.sign(text.as_bytes(), "x").unwrap()),
            (format!("feed-{sequence}.json"), text),
            ("latest.json".to_owned(), json!({ "schema": 1, "sequence": sequence }).to_string()),
        ] {
            std::fs::write(self.path("site").join(file), content).unwrap();
        }
    }

    pub fn updater(&self) -> Updater {
        let key = self.key().public().clone();
        Updater::new(self.path("site").to_str().unwrap(), [key], self.path("root"))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    /// The JSON of a run of `fatship-update` that must succeed.
    pub fn json(&self, args: &str) -> Value {
        let [stdout, _] = self.run(&format!("{args} --json"));
        serde_json::from_str(&stdout).unwrap()
    }

    /// The stdout and stderr of a run of `fatship-update` that must succeed.
    pub fn run(&self, args: &str) -> [String; 2] {
        let output = self.command(PROGRAM).args(args.split(' ')).output().unwrap();
        let text = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{args}: {text:?}");
        text
    }
}
