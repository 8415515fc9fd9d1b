//! What is refused before anything is sent.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use fatship_packaging::build::Role;
use serde_json::json;

use super::Publisher;
use crate::harness::Run;

#[test]
fn the_token_and_the_repository_are_checked_before_the_build() {
    let publisher = Publisher::new();
    let with_token = |token| {
        Run::from(
            publisher
                .fatship(&Publisher::release_args(&[]))
                .env("GITHUB_TOKEN", token)
                .env_remove("GH_TOKEN")
                .output()
                .unwrap(),
        )
    };
    with_token("").fails(&["GITHUB_TOKEN does not hold a token"]);
    assert!(
        !with_token("ghp_expired").fails(&["refuses the token"]).stderr.contains("ghp_expired")
    );
    let to = |name| publisher.run(&["release", "--key", "a/fatship.key", "--to", name]);
    to("github:acme/other").fails(&["no repository acme/other"]);
    to("github:acme/../x").fails(&["write github:OWNER/REPO"]);
    to("https://example.invalid/acme/demo").fails(&["write github:OWNER/REPO"]);
    for (member, value, words) in [
        ("permissions", json!({ "pull": true, "push": false }), "contents: write"),
        ("private", json!(true), "no client could download"),
    ] {
        publisher.github.state().about = [(member, value)].into();
        publisher.release(&[]).fails(&[words]);
    }
    publisher.github.state().about.clear();
    publisher.github.state().without_commits = true;
    publisher.release(&[]).fails(&["is empty", "add a README"]);
    assert_eq!((publisher.writes().len(), publisher.dist().len()), (0, 0));
}

#[test]
fn keys_packages_names_and_notes_are_checked_before_the_first_upload() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("0.9.0", "cpu")]).ok();
    publisher.writes();
    let good = publisher.cpu("1.0.0", "cpu");
    publisher
        .release(&["--key", "b/fatship.key", &good])
        .fails(&["the feed in github:acme/demo is signed by key"]);
    publisher
        .release(&["--variant", "rdna2,cuda12", &good])
        .fails(&["lacks linux-x86_64-hip-rdna2, linux-x86_64-cuda-cuda12"]);
    let from = |variant, commit: &str| {
        publisher.package("1.0.0", &format!("linux-x86_64-cpu-{variant}"), "", |manifest, _| {
            manifest.commit = Some(commit.repeat(40))
        })
    };
    publisher
        .release(&[&from("one", "1"), &from("two", "2")])
        .fails(&["different commits", "2222: linux-x86_64-cpu-two"]);
    let hollow = publisher.package("1.0.0", "linux-x86_64-hip-hollow", "gfx1032", |_, _| {});
    publisher.release(&[&good, &hollow]).fails(&["gfx1032"]);
    publisher
        .write("my tool", "x")
        .write("empty", "")
        .write("SHA256SUMS", "x")
        .write("notes", "{{ versoin }}");
    publisher
        .release(&[&good, "--attach", "my tool", "--attach", "empty"])
        .fails(&["would rename `my tool`", "empty is empty"]);
    publisher.release(&[&good, "--attach", "SHA256SUMS"]).fails(&["is taken"]);
    publisher
        .release(&[&good, "--notes", "notes"])
        .fails(&["the template notes has a mistake", "versoin"]);
    assert_eq!(publisher.writes(), [""; 0]);

    publisher.release(&[&from("one", "1")]).ok();
    assert_eq!(publisher.fields("v1.0.0")["target_commitish"], "1".repeat(40));
    publisher.release(&["--add", &from("two", "0")]).ok().says(&["does not have commit 0000"]);
}

/// Moves an archive to the end of a sparse file of this size. A zip may start anywhere.
fn grow(path: &std::path::Path, size: u64) {
    let mut bytes = Vec::new();
    File::open(path).unwrap().read_to_end(&mut bytes).unwrap();
    let mut file = File::create(path).unwrap();
    file.seek(SeekFrom::Start(size - bytes.len() as u64)).unwrap();
    file.write_all(&bytes).unwrap();
}

#[test]
fn an_asset_of_2_gib_is_refused_before_any_request() {
    let publisher = Publisher::new();
    let archive = publisher.package("1.0.0", "linux-x86_64-cpu-big", "", |_, stage| {
        stage.add("lib/huge.dat", Role::Data, &[1; 5000][..]).unwrap();
    });
    let small = publisher.cpu("1.0.0", "cpu");
    grow(&publisher.dir.join(&archive), 2_147_483_648);
    publisher.release(&[&small, &archive]).fails(&[
        "has 2147483648 bytes",
        "5.0 kB  lib/huge.dat",
        "fewer archs",
    ]);
    assert_eq!(publisher.github.requests(), [""; 0]);
}

#[test]
#[ignore = "slow: hashes and signs 2 GiB"]
fn an_asset_of_one_byte_less_is_taken() {
    let publisher = Publisher::new();
    let small = publisher.cpu("1.0.0", "cpu");
    File::create(publisher.dir.join("largest.bin")).unwrap().set_len(2_147_483_647).unwrap();
    let shown = publisher.release(&[&small, "--attach", "largest.bin", "--dry-run"]).ok().stdout;
    assert!(shown.contains("would upload v1.0.0/largest.bin (2.1 GB)"), "{shown}");
}

#[test]
fn an_upload_is_streamed() {
    let publisher = Publisher::new();
    // Twice the memory that the upload may take.
    const SIZE: u64 = 256_000_000;
    File::create(publisher.dir.join("large.bin")).unwrap().set_len(SIZE).unwrap();
    let (pid, peak) = (Arc::new(AtomicU32::new(0)), Arc::new(AtomicU64::new(0)));
    let (watched, seen) = (pid.clone(), peak.clone());
    publisher.github.before(move |_, line| {
        if line.starts_with("PATCH") {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", watched.load(Ordering::SeqCst)))
                    .unwrap();
            let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
            seen.store(line.split_whitespace().nth(1).unwrap().parse().unwrap(), Ordering::SeqCst);
        }
        None
    });
    let archive = publisher.cpu("1.0.0", "cpu");
    let child = publisher
        .fatship(&Publisher::release_args(&[&archive, "--attach", "large.bin"]))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    pid.store(child.id(), Ordering::SeqCst);
    Run::from(child.wait_with_output().unwrap()).ok();
    assert!(publisher.github.state().releases[0].assets.iter().any(|asset| asset.size == SIZE));
    let kib = peak.load(Ordering::SeqCst);
    println!("peak: {kib} KiB");
    assert!((1..125_000).contains(&kib), "{kib} KiB");
}
