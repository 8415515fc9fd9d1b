//! A bad host, network or archive must leave the installed engine as it was.
//!
//! Bad feeds are tested by tables in `feed-gen` and the updater.

use std::fs;
use std::io::Write;
use std::sync::LazyLock;

use fatship_feed_gen::release::SecretKey;
use fatship_packaging::Digest;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::server::{Fault, Server};
use super::{CPU, Shop, Snapshot};
use crate::harness::member;

/// 1.0.0 is installed, and 2.0.0 is served: to the updater, whole or by ranges.
struct Scene {
    shop: Shop,
    server: Server,
    partial: bool,
}

fn in_both_ways(test: impl Fn(&Scene)) {
    // With most of the package changed, the updater takes the whole archive.
    static MOSTLY_CHANGED: LazyLock<Snapshot> = LazyLock::new(|| before_update(600_000));
    static LITTLE_CHANGED: LazyLock<Snapshot> = LazyLock::new(|| before_update(100_000));
    for (partial, snapshot) in [(false, &MOSTLY_CHANGED), (true, &LITTLE_CHANGED)] {
        let shop = Shop::new();
        snapshot.restore(&shop);
        let server = Server::start(shop.dir.join("site"));
        test(&Scene { shop, server, partial });
    }
}

/// 1.0.0 is installed, and 2.0.0 is published with this many bytes changed.
fn before_update(changed: usize) -> Snapshot {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    shop.release_cpu("1.0.0", 300_000, changed).install(&server.url).ok();
    shop.release_cpu("2.0.0", 300_000, changed);
    Snapshot::of(&shop, &["packages", "site", "root"])
}

impl Scene {
    #[track_caller]
    fn refused(&self, words: &str) {
        self.server.requests();
        self.shop.install(&self.server.url).fails(&[words]);
        assert_eq!(self.shop.running(), "1.0.0");
        assert_eq!(fs::read_dir(self.shop.dir.join("root/engines")).unwrap().count(), 1);
    }

    /// Changes the served feed, and signs it with the trusted key.
    fn forge(&self, change: impl FnOnce(&mut Value)) {
        let mut feed = self.shop.feed();
        let sequence = feed["sequence"].as_u64().unwrap() + 1;
        feed["sequence"] = json!(sequence);
        change(&mut feed);
        let key = self.shop.read("a/fatship.key");
        let key = SecretKey::parse("a", &key, || unreachable!()).unwrap();
        let (name, text) = (format!("site/feed-{sequence}.json"), feed.to_string());
        self.shop
            .write(&format!("{name}.minisig"), key.sign(text.as_bytes(), "x").unwrap())
            .write(&name, text);
        self.shop
            .write("site/latest.json", json!({ "schema": 1, "sequence": sequence }).to_string());
    }

    /// Serves, properly signed, 2.0.0's archive as `change` rewrites its manifest and its own file.
    fn sign_archive(&self, change: impl FnOnce(&mut Value, &mut zip::ZipWriter<fs::File>)) {
        let (path, original) = (
            self.shop.published(),
            self.shop.dir.join(format!("packages/2.0.0/demo-2.0.0-{CPU}.zip")),
        );
        let mut manifest: Value =
            serde_json::from_slice(&member(&original, "manifest.json")).unwrap();
        fs::remove_file(&path).unwrap();
        let mut zip = zip::ZipWriter::new(fs::File::create(&path).unwrap());
        change(&mut manifest, &mut zip);
        let manifest = manifest.to_string().into_bytes();
        for (name, bytes) in [
            ("manifest.json", manifest.clone()),
            ("a-shared", member(&original, "a-shared")),
            ("engine", member(&original, "engine")),
        ] {
            put(&mut zip, name, &bytes);
        }
        zip.finish().unwrap();
        self.forge(|feed| {
            let entry = &mut feed["packages"][0];
            (entry["sha256"], entry["size"]) =
                (json!(Digest::of_file(&path).unwrap()), json!(path.metadata().unwrap().len()));
            entry["manifest_sha256"] = json!(Digest::of(&manifest));
        });
    }
}

fn put(zip: &mut zip::ZipWriter<fs::File>, name: &str, bytes: &[u8]) {
    zip.start_file(name, SimpleFileOptions::default()).unwrap();
    zip.write_all(bytes).unwrap();
}

#[test]
fn a_changed_package_or_member_is_refused() {
    in_both_ways(|scene| {
        let (path, good) = (scene.shop.published(), fs::read(scene.shop.published()).unwrap());
        // In the manifest, and in the file that changed.
        for at in [60, 350_000] {
            let mut bytes = good.clone();
            bytes[at] ^= 1;
            fs::write(&path, bytes).unwrap();
            scene.refused("does not have the hash that the feed gives");
        }
        let ranges = scene
            .server
            .requests()
            .iter()
            .filter(|request| request.contains(".zip") && !request.ends_with(' '))
            .count();
        assert_eq!(ranges > 2, scene.partial);
        fs::write(&path, &good[..good.len() - 1000]).unwrap();
        scene.refused("ends after");
        // Another well-made package under its name.
        fs::remove_dir_all(scene.shop.dir.join("root/downloads")).unwrap();
        fs::copy(scene.shop.dir.join(format!("site/1.0.0/demo-1.0.0-{CPU}.zip")), &path).unwrap();
        scene.refused(".zip ");

        fs::write(&path, good).unwrap();
        scene.shop.install(&scene.server.url).ok();
        assert_eq!(scene.shop.running(), "2.0.0");
    });
}

#[test]
fn an_endless_stalled_or_trickling_download_is_given_up() {
    in_both_ways(|scene| {
        for (fault, names, words) in [
            (Fault::Endless, "latest.json", "over the limit of 16 KiB"),
            (Fault::Endless, "feed-2.json", "over the limit of 32768 KiB"),
            (Fault::Endless, ".zip", "is longer than the feed says"),
            (Fault::Stall, "feed-2.json", "stalled"),
            (Fault::Stall, ".zip", "stalled"),
            (Fault::Trickle, ".zip", "stalled"),
        ] {
            let _ = fs::remove_dir_all(scene.shop.dir.join("root/downloads"));
            scene.server.fail(fault, names);
            scene.refused(words);
        }
    });
}

#[test]
fn even_a_signed_archive_cannot_leave_its_folder_or_outgrow_its_size() {
    in_both_ways(|scene| {
        let own = |path: &str, content: &[u8]| json!({ "path": path, "size": content.len(), "sha256": Digest::of(content), "executable": false });
        let outside = scene.shop.dir.join("escaped").display().to_string();
        for path in ["../../../escaped", &outside, "..\\..\\escaped"] {
            scene.sign_archive(|manifest, zip| {
                manifest["files"][1] = own(path, b"x");
                put(zip, path, b"x");
            });
            scene.refused("cannot be in a package");
        }
        scene.sign_archive(|manifest, zip| {
            manifest["files"][1] = own("b-own", b"../../..");
            zip.add_symlink("b-own", "../../..", SimpleFileOptions::default()).unwrap();
        });
        scene.refused("b-own is a link");
        scene.sign_archive(|manifest, zip| {
            manifest["files"][1] = own("b-own", b"x");
            put(zip, "b-own", &vec![0; 20 << 20]);
        });
        scene.refused("b-own does not have the size and hash");
        scene.sign_archive(|manifest, zip| {
            manifest["files"][1] = own("b-own", &vec![0; 20 << 20]);
            put(zip, "b-own", &vec![0; 20 << 20]);
        });
        scene.refused("would unpack to more than the feed says");
        assert!(!scene.shop.dir.join("escaped").exists());
    });
}
