//! A maintainer with three keys, who publishes to `site/` in a temporary folder.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use fatship_feed_gen::release::{BuiltPackage, Draft, Outbox, SecretKey, Site, publish};
use fatship_feed_gen::{Feed, Folder, PublicKey, Result, Timestamp, Trust};
use fatship_gpu::{Arch, Catalog, Image, Platform, Version};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Manifest, Product};
use serde_json::{Value, json};

/// The time at which every feed is made.
pub const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
/// How long every feed is valid.
pub const LIFETIME: Duration = Duration::from_secs(86_400);

#[derive(Debug, Clone, Copy)]
pub enum Key {
    A,
    B,
    C,
}

impl Key {
    fn generated(self) -> &'static (String, PublicKey) {
        static KEYS: LazyLock<[(String, PublicKey); 3]> =
            LazyLock::new(|| std::array::from_fn(|_| SecretKey::generate(None).unwrap()));
        &KEYS[self as usize]
    }

    /// The content of the secret key's file.
    pub fn file(self) -> &'static str {
        &self.generated().0
    }

    pub fn public(self) -> &'static PublicKey {
        &self.generated().1
    }

    pub fn secret(self) -> SecretKey {
        SecretKey::parse("the key", self.file(), || unreachable!()).unwrap()
    }
}

/// A client that was shipped with these keys.
pub fn client(keys: &[Key]) -> Trust {
    let mut trust = Trust::default();
    trust.add_keys(keys.iter().map(|key| key.public().clone()));
    trust
}

/// Asserts that the result is an error with these words in its message.
#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
    let Err(error) = result else { panic!("no error, and `{words}` was expected") };
    assert!(error.to_string().contains(words), "no `{words}` in: {error}");
}

/// The manifest of a Linux package named like `hip-rdna2`.
///
/// For CUDA, `archs` starts with the toolkit's version: `12.9 sm_80`.
pub fn manifest(version: &str, name: &str, archs: &str) -> Manifest {
    let (backend, variant) = name.split_once('-').unwrap();
    let product = Product { name: "demo".into(), version: version.into() };
    let platform = Platform::LinuxX86_64;
    let mut manifest = Manifest::new(product, platform, backend.parse().unwrap(), variant);
    manifest.archs = archs.split(' ').filter_map(|arch| arch.parse::<Arch>().ok()).collect();
    let catalog = Catalog::builtin();
    let toolkit = Version::leading(archs);
    for arch in &manifest.archs {
        let cuda = toolkit.as_ref().map(|toolkit| catalog.cuda_floor(arch, toolkit, false));
        let mut image = Image::new(arch.clone(), cuda.clone());
        image.min_driver = cuda.and_then(|cuda| catalog.driver_for(&cuda, platform.os()).cloned());
        manifest.images.push(image);
    }
    manifest
}

pub struct Publisher {
    dir: tempfile::TempDir,
    /// The keys that sign the next feed.
    keys: Vec<SecretKey>,
    /// Other keys that the published feed may be signed by.
    pub also_trust: Vec<PublicKey>,
}

impl Publisher {
    /// A publisher who signs with key A, and has published nothing.
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { dir, keys: vec![Key::A.secret()], also_trust: Vec::new() }
    }

    /// A publisher who has released a CPU package in each of these versions.
    pub fn with_releases(versions: &[&str]) -> Self {
        let publisher = Self::new();
        for version in versions {
            publisher.release(&[publisher.cpu_package(version)]).unwrap();
        }
        publisher
    }

    pub fn sign_with(&mut self, keys: &[Key]) -> &mut Self {
        self.keys = keys.iter().map(|key| key.secret()).collect();
        self
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join(file)
    }

    pub fn site(&self) -> Folder {
        Folder(self.path("site"))
    }

    pub fn build(&self, mut manifest: Manifest) -> BuiltPackage {
        let content = tempfile::tempdir().unwrap();
        let mut stage = Stage::new(content.path());
        stage.add("data", Role::Data, manifest.name.as_bytes()).unwrap();
        manifest.files = stage.files().unwrap();
        // Each archive gets a folder, since an outbox may hold a link to an earlier one.
        let folder = tempfile::tempdir_in(&self.dir).unwrap().keep();
        let archive = folder.join(manifest.archive_name());
        write_archive(&manifest, content.path(), fs::File::create(&archive).unwrap()).unwrap();
        BuiltPackage::open(&archive).unwrap()
    }

    /// See [`manifest`] for the arguments.
    pub fn package(&self, version: &str, name: &str, archs: &str) -> BuiltPackage {
        self.build(manifest(version, name, archs))
    }

    pub fn cpu_package(&self, version: &str) -> BuiltPackage {
        self.package(version, "cpu-cpu", "")
    }

    pub fn open_site(&self) -> Result<Site> {
        Site::open(&self.path("site"), &self.keys, &self.also_trust)
    }

    /// Works on a draft of the next feed, and publishes nothing.
    pub fn draft<T>(&self, work: impl FnOnce(Draft) -> Result<T>) -> Result<T> {
        work(Draft::new(&self.open_site()?, None, &self.keys)?)
    }

    /// Writes the next feed into `outbox/`.
    pub fn stage(&self, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<Feed> {
        let outbox = Outbox::create(&self.path("outbox"))?;
        let feed = self.draft(|mut draft| {
            change(&mut draft)?;
            draft.finish(&outbox, &self.keys, NOW, LIFETIME.try_into().unwrap())
        })?;
        outbox.close(&feed)?;
        Ok(feed)
    }

    pub fn publish(&self, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<Feed> {
        let feed = self.stage(change)?;
        publish(&self.path("outbox"), &self.path("site"))?;
        Ok(feed)
    }

    pub fn release(&self, packages: &[BuiltPackage]) -> Result<Feed> {
        self.publish(|draft| draft.release(packages, false))
    }

    pub fn renew(&self) -> Result<Feed> {
        self.publish(|_| Ok(()))
    }

    /// The feed that a client accepts from the site.
    pub fn fetch(&self, client: &mut Trust) -> Result<Feed> {
        Ok(client.newest(&self.site(), "stable", NOW)?.feed)
    }

    pub fn read_json(&self, file: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap()
    }

    pub fn point_at(&self, sequence: u64) {
        let pointer = json!({ "schema": 1, "sequence": sequence });
        fs::write(self.path("site/latest.json"), pointer.to_string()).unwrap();
    }

    /// Serves an edited copy of the current feed under this number, signed by `key`.
    pub fn serve_edited(&self, sequence: u64, key: Key, edit: impl FnOnce(&mut Value)) {
        let current = self.read_json("site/latest.json")["sequence"].clone();
        let mut feed = self.read_json(&format!("site/feed-{current}.json"));
        feed["sequence"] = json!(sequence);
        edit(&mut feed);
        let text = feed.to_string();
        let signature = key.secret().sign(text.as_bytes(), "edited").unwrap();
        fs::write(self.path(&format!("site/feed-{sequence}.json")), text).unwrap();
        fs::write(self.path(&format!("site/feed-{sequence}.json.minisig")), signature).unwrap();
        self.point_at(sequence);
    }
}
