//! Strata's format, held to the rules that its client applies.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use fatship_packaging::Digest;
use fatship_packaging::build::Role;
use serde_json::{Value, json};

use super::{CPU, STRATA, Shop, Snapshot};
use crate::harness::{Run, run, words};

const KEY: [&str; 2] = ["--strata-key", "s/strata-key.json"];

/// A shop that has released Strata's packages, and a few more, in both formats.
fn released() -> Shop {
    static RELEASE: LazyLock<Snapshot> = LazyLock::new(release_in_both_formats);
    let shop = Shop::new();
    RELEASE.restore(&shop);
    shop
}

fn release_in_both_formats() -> Snapshot {
    let shop = Shop::new();
    shop.run(&["keygen", "--strata", "--out", "s"]).ok();
    let more = [
        (CPU, ""),
        ("linux-aarch64-cuda-cuda13", "13.0 sm_90a sm_110 compute_110"),
        ("linux-x86_64-vulkan-any", ""),
        ("linux-x86_64-hip-mi", "gfx90a:xnack- gfx9-generic"),
    ];
    for (name, archs) in [&STRATA[..], &more].concat() {
        shop.package("0.1.53", name, archs, |_, stage| {
            stage.add("lib/测试 é.txt", Role::Data, &b"x"[..]).unwrap()
        });
    }
    shop.release(&[&KEY[..], &["--strata-sequence", "71", "packages/0.1.53"]].concat())
        .ok()
        .says(&["cannot hold linux-x86_64-vulkan-any"]);
    Snapshot::of(&shop, &["s", "site"])
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Unpacks an entry's archive with the system's tools, and gives the folder and the listed names.
fn unpack(shop: &Shop, entry: &Value) -> (PathBuf, Vec<String>) {
    let (archive, dir) =
        (shop.dir.join("site").join(entry["url"].as_str().unwrap()), shop.dir.join("unpacked"));
    let _ = fs::remove_dir_all(&dir);
    fs::create_dir(&dir).unwrap();
    if entry["format"] == "zip" {
        let mut zip = zip::ZipArchive::new(fs::File::open(archive).unwrap()).unwrap();
        zip.extract(&dir).unwrap();
        return (
            dir,
            (0..zip.len())
                .map(|index| zip.by_index(index).unwrap().name().unwrap().into_owned())
                .collect(),
        );
    }
    let archive = archive.to_str().unwrap();
    assert!(
        run("tar", &["-tvf", archive]).lines().all(|line| line.starts_with('-')),
        "only plain files"
    );
    let names =
        run("tar", &["--quoting-style=literal", "-xvf", archive, "-C", dir.to_str().unwrap()]);
    (dir, names.lines().map(str::to_owned).collect())
}

#[test]
fn feeds_and_archives_keep_every_rule() {
    let shop = released();
    let (common, arm) = (
        json(&shop.dir.join("site/strata-feed.json")),
        json(&shop.dir.join("site/strata-feed-linux-aarch64.json")),
    );
    let mut seen = BTreeSet::new();
    for (feed, count) in [(&common, 15), (&arm, 1)] {
        assert_eq!(
            (&feed["schema_version"], &feed["sequence"], &feed["channel"]),
            (&json!(1), &json!(71), &json!("stable"))
        );
        for time in ["generated_at", "expires_at"] {
            assert_eq!(
                feed[time].as_str().unwrap().replace(|c: char| c.is_ascii_digit(), "0"),
                "0000-00-00T00:00:00Z"
            );
        }
        let entries = feed["engine"]["packages"].as_array().unwrap();
        assert_eq!(entries.len(), count);
        for entry in entries {
            let text = |member: &str| entry[member].as_str().unwrap();
            let (platform, url) = (text("platform"), text("url"));
            assert_eq!(platform == "linux-aarch64", count == 1);
            assert!(
                seen.insert([text("version"), platform, text("backend"), text("variant")])
                    && !text("build_id").is_empty()
            );
            assert_eq!(
                url,
                format!(
                    "0.1.53/strata-engine-0.1.53-{platform}-{}-{}.{}",
                    text("backend"),
                    text("variant"),
                    text("format")
                )
            );
            assert_eq!(
                text("format"),
                if platform.starts_with("windows") { "zip" } else { "tar.gz" }
            );
            assert_eq!(words(&entry["archs"]).is_empty(), entry["backend"] == "cpu");
            let bytes = fs::read(shop.dir.join("site").join(url)).unwrap();
            assert_eq!(
                (&entry["size"], text("sha256")),
                (&json!(bytes.len()), &*Digest::of(&bytes).to_string())
            );
            check_archive(&shop, entry);
        }
    }
    let find = |feed: &Value, variant: &str| {
        feed["engine"]["packages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|e| e["variant"] == variant)
            .unwrap()
            .clone()
    };
    let archs =
        [find(&common, "mi"), find(&common, "arc"), find(&common, "apple"), find(&arm, "cuda13")]
            .map(|entry| words(&entry["archs"]));
    assert_eq!(archs, ["gfx90a", "intel-arc", "apple-gpu", "sm_110 compute_110"]);
    assert_eq!(find(&common, "cuda12")["min_driver"], json!({ "nvidia": "575.51.03" }));
}

fn check_archive(shop: &Shop, entry: &Value) {
    let (dir, names) = unpack(shop, entry);
    let path = dir.join("engine-component.json");
    let component = json(&path);
    assert_eq!(entry["manifest_sha256"], json!(Digest::of_file(&path).unwrap()));
    assert_eq!(
        (&component["schema_version"], &component["id"]),
        (&json!(2), &json!("strata-engine"))
    );
    for member in [
        "version",
        "platform",
        "backend",
        "variant",
        "build_id",
        "archs",
        "min_driver",
        "min_runtime",
    ] {
        assert_eq!(component[member], entry[member]);
    }
    let mut listed = vec!["engine-component.json".to_owned()];
    for file in component["files"].as_array().unwrap() {
        let bytes = fs::read(dir.join(file["path"].as_str().unwrap())).unwrap();
        assert_eq!(
            (&file["bytes"], &file["sha256"]),
            (&json!(bytes.len()), &json!(Digest::of(&bytes)))
        );
        listed.push(file["path"].as_str().unwrap().into());
    }
    assert_eq!(names, listed);
    assert_eq!(
        entry["installed_bytes"],
        names.iter().map(|name| dir.join(name).metadata().unwrap().len()).sum::<u64>()
    );
    let windows = entry["format"] == "zip";
    assert_eq!(component["entrypoint"], if windows { "strata.exe" } else { "strata" });
    assert!(listed.iter().any(|name| component["entrypoint"] == **name));
    assert!(windows || run(dir.join("strata"), &["--version"]) == "ok 0.1.53\n");
    let build = json(&dir.join("BUILD.json"));
    assert_eq!(
        (&build["source"], &build["lib_dirs"], build["platform"] == "windows-x64"),
        (&json!("prebuilt"), &json!(["lib"]), windows)
    );
}

#[test]
fn the_sequence_continues_and_published_archives_stay() {
    let shop = released();
    let feed = || json(&shop.dir.join("site/strata-feed.json"));
    let before = feed()["engine"]["packages"].as_array().unwrap().clone();
    let wider =
        shop.package("0.1.53", "windows-x86_64-hip-rdna2", "gfx1030 gfx1031 gfx1032", |_, _| {});
    shop.release(&["--add", &wider]).fails(&["would go stale"]);
    shop.release(&[&KEY[..], &["--add", &wider]].concat()).ok();
    let kept = feed()["engine"]["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| before.contains(entry))
        .count();
    assert_eq!((&feed()["sequence"], kept), (&json!(72), 14));
    shop.edit("matrix.yaml", "1.0.0", "1.0.0-rc1");
    shop.release(&KEY).fails(&["Strata takes no version such as 1.0.0-rc1"]);
    shop.edit("s/strata-key.json", "\"key_id\": \"", "\"key_id\": \"0");
    shop.release(&KEY).fails(&["does not belong"]);
}

#[test]
#[ignore = "needs openssl and python3"]
fn openssl_verifies_both_signatures_by_a_key_that_it_made() {
    let shop = Shop::new();
    let pipe = |program: &str, args: &[&str], input: &[u8]| {
        let mut child = shop
            .command(program)
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        output.stdout
    };
    let secret = pipe("openssl", &["genpkey", "-algorithm", "ed25519", "-outform", "DER"], b"");
    let public =
        pipe("openssl", &["pkey", "-inform", "DER", "-pubout", "-outform", "DER"], &secret);
    // Each DER form ends in the raw 32 bytes.
    let raw = |der: &[u8]| der[der.len() - 32..].to_vec();
    let base64 =
        |bytes: &[u8]| String::from_utf8(pipe("openssl", &["base64", "-A"], bytes)).unwrap();
    let id = Digest::of(&raw(&public)).to_string()[..16].to_owned();
    let key = json!({ "alg": "ed25519", "key_id": id, "public": base64(&raw(&public)), "seed": base64(&raw(&secret)) });
    shop.write("s/strata-key.json", key.to_string()).write("public.der", &public);
    let archive = shop.package("0.1.53", CPU, "", |_, stage| {
        stage.add("测试 é\u{2028}.txt", Role::Data, &b"x"[..]).unwrap()
    });
    shop.release(&[&KEY[..], &[&archive]].concat()).ok();

    let verify = |signed: &[u8], signature: &Value| {
        assert_eq!([&signature["alg"], &signature["key_id"]], ["ed25519", &id]);
        shop.write("signed", signed).write(
            "signature",
            pipe(
                "openssl",
                &["base64", "-d", "-A"],
                signature["value"].as_str().unwrap().as_bytes(),
            ),
        );
        let args = "pkeyutl -verify -pubin -keyform DER -inkey public.der -rawin -in signed -sigfile signature";
        Run::from(shop.command("openssl").args(args.split(' ')).output().unwrap()).ok();
    };
    let feed = shop.dir.join("site/strata-feed.json");
    verify(&fs::read(&feed).unwrap(), &json(&feed.with_extension("json.sig")));
    let component =
        unpack(&shop, &json(&feed)["engine"]["packages"][0]).0.join("engine-component.json");
    let canonical = "import json, sys; m = json.load(sys.stdin.buffer); del m['signature']
sys.stdout.buffer.write(json.dumps(m, sort_keys=True, separators=(',', ':'), ensure_ascii=False).encode())";
    verify(
        &pipe("python3", &["-c", canonical], &fs::read(&component).unwrap()),
        &json(&component)["signature"],
    );
}

#[test]
fn cards_of_an_existing_strata_feed_are_not_dropped_unasked() {
    let shop = Shop::new();
    shop.run(&["keygen", "--strata", "--out", "s"]).ok();
    let theirs = json!({ "sequence": 9, "engine": { "packages": [{ "platform": "windows-x86_64", "backend": "hip", "archs": ["gfx1030"] }] } });
    shop.write("site/strata-feed.json", theirs.to_string());
    let archive = shop.package("1.0.0", CPU, "", |_, _| {});
    shop.release(&[&KEY[..], &[&archive]].concat())
        .fails(&["would drop gfx1030 on windows-x86_64"]);
    shop.release(&[&KEY[..], &[&archive, "--allow-drop"]].concat()).ok();
    assert_eq!(json(&shop.dir.join("site/strata-feed.json"))["sequence"], 10);
}

#[test]
fn a_product_with_stratas_name_keeps_its_own_archive() {
    let shop = Shop::new();
    shop.run(&["keygen", "--strata", "--out", "s"]).ok();
    let archive = shop.package("1.0.0", "windows-x86_64-hip-rdna2", "gfx1032", |manifest, _| {
        manifest.product.name = "strata-engine".into();
    });
    let built = fs::read(shop.dir.join(&archive)).unwrap();
    for more in [&["--dry-run"][..], &[], &[]] {
        shop.release(&[&KEY[..], &[&archive], more].concat()).ok();
        assert!(fs::read(shop.dir.join(&archive)).unwrap() == built);
    }
    assert!(fs::read(shop.published()).unwrap() == built);
    let entry = &json(&shop.dir.join("site/strata-feed.json"))["engine"]["packages"][0];
    assert_eq!(entry["url"], "1.0.0/strata/strata-engine-1.0.0-windows-x86_64-hip-rdna2.zip");
    assert!(unpack(&shop, entry).1.contains(&"strata.exe".to_owned()));
}

#[test]
fn an_attached_file_with_the_name_of_a_strata_archive_is_refused_and_left_whole() {
    let shop = Shop::new();
    shop.run(&["keygen", "--strata", "--out", "s"]).ok();
    let archive = shop.package("1.0.0", CPU, "", |_, _| {});
    let attached = "strata-engine-1.0.0-linux-x86_64-cpu-cpu.tar.gz";
    shop.write(attached, "mine");
    shop.release(&[&KEY[..], &[&archive, "--attach", attached]].concat())
        .fails(&["two files of this release would be published as"]);
    assert_eq!(shop.read(attached), "mine");
}
