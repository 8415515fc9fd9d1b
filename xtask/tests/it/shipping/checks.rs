//! The checks that a release gets wherever it goes.

use super::{CPU, Shop};
use crate::harness::Run;

/// Runs a step of a release with every check.
fn checked(shop: &Shop, step: &str, args: &[&str]) -> Run {
    shop.run(&[&[step, "--to", "site", "--key", "a/fatship.key"], args].concat())
}

/// A package that lists an arch and has no code for it.
fn hollow(shop: &Shop) -> String {
    shop.package("1.0.0", "linux-x86_64-hip-rdna2", "gfx1030", |_, _| {})
}

#[test]
fn a_package_that_fails_the_audit_is_not_released_to_a_folder() {
    let shop = Shop::new();
    let archive = hollow(&shop);
    for (step, more) in [("release", &[][..]), ("release", &["--dry-run"]), ("feed", &[])] {
        checked(&shop, step, &[more, &[&archive]].concat()).fails(&[
            "hip-rdna2",
            "gfx1030",
            "--allow-findings",
        ]);
    }
    assert!(!shop.dir.join("site").exists());
}

#[test]
fn packages_that_are_published_already_are_not_audited_again() {
    let shop = Shop::new();
    let archive = hollow(&shop);
    checked(&shop, "release", &["--allow-findings", &archive]).ok().says(&["warning", "gfx1030"]);
    let added = shop.package("1.0.0", CPU, "", |_, _| {});
    let next = shop.package("2.0.0", CPU, "", |_, _| {});
    for args in [
        &[&*archive][..],
        &["--renew"],
        &["--add", &archive, &added],
        &["--allow-drop", &next],
        &["--withdraw", "2.0.0", "--reason", "slow"],
    ] {
        checked(&shop, "release", args).ok();
    }
    assert_eq!(shop.feed()["packages"].as_array().unwrap().len(), 2);
}

#[test]
fn packages_of_different_commits_get_a_warning_in_a_folder() {
    let shop = Shop::new();
    for (variant, digit) in [("one", "1"), ("two", "2")] {
        shop.package("1.0.0", &format!("linux-x86_64-cpu-{variant}"), "", |manifest, _| {
            manifest.commit = Some(digit.repeat(40));
        });
    }
    checked(&shop, "release", &["packages/1.0.0"])
        .ok()
        .says(&["warning: these packages were built from different commits", "2222: linux"]);
}

#[test]
fn an_older_version_is_released_only_when_asked_for() {
    let shop = Shop::new();
    shop.release_cpu("b10000", 10, 10);
    let older = shop.package("b9998", CPU, "", |_, _| {});
    checked(&shop, "release", &[&older])
        .fails(&["b9998 is older than the published b10000", "--allow-older"]);
    checked(&shop, "release", &["--allow-older", &older]).ok().says(&["replaces the newer b10000"]);
    assert_eq!(shop.feed()["version"], "b9998");
    let unordered = shop.package("nightly", CPU, "", |_, _| {});
    checked(&shop, "release", &[&unordered]).ok().says(&["do not tell which is newer"]);
}

#[test]
fn another_name_for_an_equal_version_is_released_with_a_warning() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0+b10000", 10, 10);
    let archive = shop.package("1.0.0+b9998", CPU, "", |_, _| {});
    shop.release(&[&archive]).ok().says(&["do not tell which is newer"]);
    assert!(!shop.release(&[&archive]).ok().stderr.contains("do not tell"));
}
