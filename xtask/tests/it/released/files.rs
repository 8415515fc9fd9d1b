//! Today's program opens, installs and extends the files that the released version wrote.

use std::fs;

use serde_json::{Value, json};

use super::{copy_of, fixture};
use crate::harness::{Project, Run, manifest, named, run, words};

const PUBLIC_KEY: &str = "test-key/fatship.pub";
const FEED: [&str; 4] = ["--feed", "site", "--key", PUBLIC_KEY];
const HIP_PACKAGE: &str = "dist/demo-1.1.0-linux-x86_64-hip-rdna2.zip";

fn release(project: &Project, args: &[&str]) -> Run {
    let release = ["release", "--json", "--key", "test-key/fatship.key", "--to", "site"];
    project.run(&[&release[..], args].concat())
}

fn pick(project: &Project, gpu: &str) -> Value {
    project.json(&[&["pick", "--gpu", gpu], &FEED[..]].concat())
}

fn install(project: &Project, root: &str) -> Value {
    project.json(&[&["install", "--backend", "cpu", "--root", root], &FEED[..]].concat())
}

/// Asserts the version of an installed engine, both as it is listed and as it prints it.
#[track_caller]
fn assert_version(engine: &Value, version: &str) {
    assert_eq!(engine["version"], version);
    let output = run(engine["program"].as_str().unwrap(), &[]);
    assert!(output.starts_with(&format!("engine {version} ")), "{output}");
}

#[test]
fn the_matrix_that_init_wrote_builds() {
    let project = copy_of("init");
    assert_eq!(project.json(&["plan"])["packages"].as_array().unwrap().len(), 6);
    project.write("fatship.lock", fs::read(fixture("project/fatship.lock")).unwrap());
    let archive = project.archive(&["--arch", "gfx1032", "--locked"]);
    assert_eq!(words(&manifest(&archive)["archs"]), "gfx1032");
}

#[test]
fn the_lock_gives_the_same_device_code_and_is_not_rewritten() {
    let project = copy_of("project");
    let lock = project.read("fatship.lock");
    let rebuilt = project.archive(&["--variant", "rdna2", "--locked", "--out", "again"]);
    let fatbin = |archive| crate::harness::member(archive, "kernels/core/scale.hipfb");
    let released = project.dir.join(HIP_PACKAGE);
    assert!(fatbin(&rebuilt) == fatbin(&released));
    project.run(&["lock"]).ok();
    assert_eq!(project.read("fatship.lock"), lock);
}

#[test]
fn a_package_is_inspected_audited_tested_and_installed() {
    let project = copy_of("project");
    assert_eq!(words(&project.json(&["inspect", HIP_PACKAGE])["archs"]), "gfx1030 gfx1032");
    assert_eq!(project.json(&["audit", HIP_PACKAGE])["findings"], json!([]));
    assert_eq!(project.json(&["smoke", HIP_PACKAGE])["passed"], true);
    let cpu_package = "dist/demo-1.1.0-linux-x86_64-cpu-cpu.zip";
    assert_version(&project.json(&["install", "--file", cpu_package, "--root", "new"]), "1.1.0");
}

#[test]
fn signatures_are_verified_and_a_changed_package_is_not() {
    let project = copy_of("project");
    for path in ["site", "dist", HIP_PACKAGE] {
        project.run(&["verify", "--key", PUBLIC_KEY, path]).ok();
    }
    project.write(HIP_PACKAGE, "changed");
    project.run(&["verify", "--key", PUBLIC_KEY, HIP_PACKAGE]).fails(&[]);
}

#[test]
fn a_smoke_record_is_evidence_in_a_new_site() {
    let project = copy_of("project");
    fs::remove_dir_all(project.dir.join("site")).unwrap();
    let released = release(&project, &["dist"]).ok().json();
    let package = named(&released["packages"], "linux-x86_64-cpu-cpu");
    assert_eq!(package["evidence"], json!({ "cpu": "verified" }));
}

#[test]
fn the_site_is_picked_and_installed_from() {
    let project = copy_of("project");
    let picked = pick(&project, "RX 6600");
    assert_eq!([&picked["package"], &picked["evidence"]], ["linux-x86_64-hip-rdna2", "reported"]);
    assert_version(&install(&project, "new"), "1.1.0");
}

#[test]
fn the_install_folder_is_current_and_rolls_back() {
    let project = copy_of("project");
    let status = project.json(&["status", "--root", "installed"]);
    assert_version(&status, "1.1.0");
    assert_version(&status["previous"], "1.0.0");
    assert_eq!(install(&project, "installed")["changed"], false);
    assert_version(&project.json(&["rollback", "--root", "installed"]), "1.0.0");
}

#[test]
fn the_install_folder_still_refuses_an_older_feed() {
    let project = copy_of("project");
    project.edit("site/latest.json", "2", "1");
    let install = ["install", "--backend", "cpu", "--root", "installed"];
    project.run(&[&install[..], &FEED[..]].concat()).fails(&["feed 1", "2"]);
}

#[test]
fn a_new_version_extends_the_site_and_updates_the_install_folder() {
    let project = copy_of("project");
    project.edit("matrix.yaml", "1.1.0", "1.2.0").edit("out/engine", "1.1.0", "1.2.0");
    assert_eq!(release(&project, &[]).ok().json()["sequence"], 3);
    project.run(&["verify", "--key", PUBLIC_KEY, "site"]).ok();
    assert_eq!(pick(&project, "RX 6600")["evidence"], "reported");
    assert_version(&install(&project, "installed"), "1.2.0");
    assert_version(&project.json(&["rollback", "--root", "installed"]), "1.1.0");
}

#[test]
fn a_card_is_added_to_the_published_version() {
    let project = copy_of("project");
    let old_feed: Value = serde_json::from_str(&project.read("site/feed-2.json")).unwrap();
    release(&project, &["--add", "--arch", "gfx1100"]).ok();
    project.run(&["verify", "--key", PUBLIC_KEY, "site"]).ok();
    assert_eq!(pick(&project, "gfx1100")["package"], "linux-x86_64-hip-gfx1100");
    let new_feed: Value = serde_json::from_str(&project.read("site/feed-3.json")).unwrap();
    for old in old_feed["packages"].as_array().unwrap() {
        assert_eq!(named(&new_feed["packages"], old["name"].as_str().unwrap()), old);
    }
}

#[test]
fn a_withdrawal_goes_back_to_the_first_feeds_version() {
    let project = copy_of("project");
    release(&project, &["--withdraw", "1.1.0", "--reason", "wrong results"]).ok();
    assert_version(&install(&project, "installed"), "1.0.0");
}

#[test]
fn the_report_is_accepted_under_the_same_name() {
    let project = copy_of("project");
    fs::rename(project.dir.join("reports"), project.dir.join("accepted before")).unwrap();
    let added = project.json(&["report", "add", "report.json", "--no-build"]);
    assert_eq!([&added["arch"], &added["origin"]], ["gfx1032", "published"]);
    // The feed remembers its reports by their ids, which are in their names.
    let name = std::path::Path::new(added["file"].as_str().unwrap()).file_name().unwrap();
    assert!(project.dir.join("accepted before").join(name).exists(), "{name:?}");
    release(&project, &["--renew"]).ok();
}
