//! What is refused before anything is sent.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use fatship_packaging::build::Role;
use serde_json::json;

use super::Hub;
use crate::harness::Run;

#[test]
fn the_token_and_the_repository_are_checked_before_the_build() {
    let hub = Hub::new();
    let with_token = |token| {
        Run::from(
            hub.fatship(&Hub::release_args(&[]))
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
    let to = |name| hub.run(&["release", "--key", "a/fatship.key", "--to", name]);
    to("github:acme/other").fails(&["no repository acme/other"]);
    to("github:acme/../x").fails(&["write github:OWNER/REPO"]);
    to("https://example.invalid/acme/demo").fails(&["write github:OWNER/REPO"]);
    for (member, value, words) in [
        ("permissions", json!({ "pull": true, "push": false }), "contents: write"),
        ("private", json!(true), "no client could download"),
    ] {
        hub.github.state().about = [(member, value)].into();
        hub.release(&[]).fails(&[words]);
    }
    hub.github.state().about.clear();
    hub.github.state().without_commits = true;
    hub.release(&[]).fails(&["is empty", "add a README"]);
    assert_eq!((hub.writes().len(), hub.dist().len()), (0, 0));
}

#[test]
fn keys_packages_names_and_notes_are_checked_before_the_first_upload() {
    let hub = Hub::new();
    hub.release(&[&hub.cpu("0.9.0", "cpu")]).ok();
    hub.writes();
    let good = hub.cpu("1.0.0", "cpu");
    hub.release(&["--key", "b/fatship.key", &good])
        .fails(&["the feed in github:acme/demo is signed by key"]);
    hub.release(&["--variant", "rdna2,cuda12", &good])
        .fails(&["lacks linux-x86_64-hip-rdna2, linux-x86_64-cuda-cuda12"]);
    let from = |variant, commit: &str| {
        hub.package("1.0.0", &format!("linux-x86_64-cpu-{variant}"), "", |manifest, _| {
            manifest.commit = Some(commit.repeat(40))
        })
    };
    hub.release(&[&from("one", "1"), &from("two", "2")])
        .fails(&["different commits", "2222: linux-x86_64-cpu-two"]);
    let hollow = hub.package("1.0.0", "linux-x86_64-hip-hollow", "gfx1032", |_, _| {});
    hub.release(&[&good, &hollow]).fails(&["gfx1032"]);
    hub.write("my tool", "x")
        .write("empty", "")
        .write("SHA256SUMS", "x")
        .write("notes", "{{ versoin }}");
    hub.release(&[&good, "--attach", "my tool", "--attach", "empty"])
        .fails(&["would rename `my tool`", "empty is empty"]);
    hub.release(&[&good, "--attach", "SHA256SUMS"]).fails(&["is taken"]);
    hub.release(&[&good, "--notes", "notes"])
        .fails(&["the template notes has a mistake", "versoin"]);
    assert_eq!(hub.writes(), [""; 0]);

    hub.release(&[&from("one", "1")]).ok();
    assert_eq!(hub.fields("v1.0.0")["target_commitish"], "1".repeat(40));
    hub.release(&["--add", &from("two", "0")]).ok().says(&["does not have commit 0000"]);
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
    let hub = Hub::new();
    let archive = hub.package("1.0.0", "linux-x86_64-cpu-big", "", |_, stage| {
        stage.add("lib/huge.dat", Role::Data, &[1; 5000][..]).unwrap();
    });
    let small = hub.cpu("1.0.0", "cpu");
    grow(&hub.dir.join(&archive), 2_147_483_648);
    hub.release(&[&small, &archive]).fails(&[
        "has 2147483648 bytes",
        "4.88 KiB  lib/huge.dat",
        "fewer archs",
    ]);
    assert_eq!(hub.github.requests(), [""; 0]);

    File::create(hub.dir.join("largest.bin")).unwrap().set_len(2_147_483_647).unwrap();
    let shown = hub.release(&[&small, "--attach", "largest.bin", "--dry-run"]).ok().stdout;
    assert!(shown.contains("would upload v1.0.0/largest.bin (2.00 GiB)"), "{shown}");
}

#[test]
fn an_upload_is_streamed() {
    let hub = Hub::new();
    // Twice the memory that the upload may take.
    const SIZE: u64 = 256_000_000;
    File::create(hub.dir.join("large.bin")).unwrap().set_len(SIZE).unwrap();
    let (pid, peak) = (Arc::new(AtomicU32::new(0)), Arc::new(AtomicU64::new(0)));
    let (watched, seen) = (pid.clone(), peak.clone());
    hub.github.before(move |_, line| {
        if line.starts_with("PATCH") {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", watched.load(Ordering::SeqCst)))
                    .unwrap();
            let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
            seen.store(line.split_whitespace().nth(1).unwrap().parse().unwrap(), Ordering::SeqCst);
        }
        None
    });
    let archive = hub.cpu("1.0.0", "cpu");
    let child = hub
        .fatship(&Hub::release_args(&[&archive, "--attach", "large.bin"]))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    pid.store(child.id(), Ordering::SeqCst);
    Run::from(child.wait_with_output().unwrap()).ok();
    assert!(hub.github.state().releases[0].assets.iter().any(|asset| asset.size == SIZE));
    let kib = peak.load(Ordering::SeqCst);
    println!("peak: {kib} KiB");
    assert!((1..125_000).contains(&kib), "{kib} KiB");
}
