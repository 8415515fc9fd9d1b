//! The commands that make and publish a feed.

use std::fs;

use serde_json::json;

use super::{CPU, Shop};
use crate::harness::build_own;

#[test]
fn a_release_builds_once_and_a_rerun_changes_nothing() {
    let shop = Shop::new();
    let first = shop.release(&["--arch", "gfx1030", "--json"]).ok().json();
    assert_eq!([&first["sequence"], &first["compiled"]], [1, 1]);
    let again = shop.release(&["--arch", "gfx1030", "--json"]).ok().json();
    assert_eq!((&again["changed"], &again["sequence"]), (&false.into(), &1.into()));
    for path in ["site", "dist", "site/1.0.0", "site/feed-1.json"] {
        shop.run(&["verify", "--key", "a/fatship.pub", path]).ok();
        shop.run(&["verify", "--key", "b/fatship.pub", path]).fails(&["signed by the unknown key"]);
    }
    shop.write("include/gain.h", "#define GAIN 7");
    shop.release(&["--arch", "gfx1030"]).fails(&["version 1.0.0 is published", "--add"]);
    fs::write(shop.published(), "other").unwrap();
    shop.run(&["verify", "--key", "a/fatship.pub", "site"])
        .fails(&["does not have the hash that was signed"]);
}

#[test]
fn a_forgotten_add_is_refused_before_the_build() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0", 10, 10);
    shop.release(&["--arch", "gfx1032"]).fails(&["has no such linux-x86_64-hip-gfx1032", "--add"]);
    assert!(shop.dist().is_empty(), "{:?}", shop.dist());
    shop.release(&["--add", "--arch", "gfx1032"]).ok();
}

#[test]
fn the_steps_work_on_their_own_with_no_matrix_and_resume() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0", 10, 10).package("2.0.0", CPU, "", |_, _| {});
    fs::remove_file(shop.dir.join("matrix.yaml")).unwrap();
    shop.copy("packages/2.0.0", "dist");
    shop.run(&["sign", "--key", "a/fatship.key"]).ok();
    shop.run(&["feed", "--key", "a/fatship.key", "--to", "site"]).ok();
    assert_eq!(shop.feed()["version"], "1.0.0");
    shop.copy("dist/release", "stale");

    // A publisher that was killed before the pointer moved.
    let pointer = shop.read("site/latest.json");
    shop.run(&["publish", "--to", "site"]).ok();
    shop.write("site/latest.json", &pointer);
    assert_eq!(shop.json(&["publish", "--to", "site"])["published"], json!(["latest.json"]));
    shop.write("site/latest.json", &pointer);
    shop.release(&["dist"]).ok();
    assert_eq!([&shop.feed()["sequence"], &shop.feed()["previous"]["sequence"]], [3, 2]);
    assert_eq!(shop.install("site").ok().json()["version"], "2.0.0");
    shop.run(&["publish", "stale", "--to", "site"])
        .fails(&["has changed since this release was staged"]);
}

#[test]
fn a_release_that_drops_a_card_needs_allow_drop() {
    let shop = Shop::new();
    shop.release_all("1.0.0", &[("linux-x86_64-hip-rdna2", "gfx1030 gfx1032"), (CPU, "")]);
    let narrower = shop.package("2.0.0", "linux-x86_64-hip-rdna2", "gfx1030", |_, _| {});
    shop.release(&[&narrower]).fails(&[
        "would drop gfx1032 (RX 6600) on linux-x86_64",
        "would drop cpu on linux-x86_64",
        "--allow-drop",
    ]);
    shop.release(&[
        "--add",
        &shop.package("1.0.0", "linux-x86_64-hip-rdna2", "gfx1030", |_, _| {}),
    ])
    .fails(&["would drop gfx1032"]);
    shop.release(&["--add", &narrower])
        .fails(&["--add extends the published version, which is 1.0.0"]);
    assert_eq!(shop.feed()["sequence"], 1);
    shop.release(&["--allow-drop", &narrower]).ok().says(&["no longer covers gfx1032"]);
}

#[test]
fn evidence_comes_from_the_smoke_record_of_those_very_bytes() {
    let shop = Shop::new();
    let built = build_own(&shop, &["--arch", "gfx1030,gfx1032"]);
    let archive = built["packages"][0]["archive"].as_str().unwrap();
    shop.release(&[archive]).ok();
    assert_eq!(
        shop.feed()["packages"][0]["evidence"],
        json!({ "gfx1030": "built", "gfx1032": "built" })
    );

    let card = crate::standin::StandIn::new(&[crate::standin::RX_6600]);
    let smoke = |pc: crate::standin::StandIn| {
        shop.fatship(&["smoke", archive]).envs(pc.install(&shop.dir.join("pc"))).output().unwrap()
    };
    smoke(card.clone().with_fault(crate::standin::Fault::WrongResult));
    shop.release(&[archive]).fails(&["the smoke test of", "checks are wrong"]);
    smoke(card);
    shop.release(&[archive]).ok();
    assert_eq!(
        shop.feed()["packages"][0]["evidence"],
        json!({ "gfx1030": "same-code", "gfx1032": "verified" })
    );
}

#[test]
fn the_channel_and_outbox_options_reach_the_feed() {
    let shop = Shop::new();
    let archive = shop.release_cpu("1.0.0", 10, 10).package("2.0.0", CPU, "", |_, _| {});
    let key = ["--key", "a/fatship.key"];
    shop.run(&[&["release", "--to", "beta", "--channel", "beta", &archive], &key[..]].concat())
        .ok();
    assert!(shop.read("beta/feed-1.json").contains(r#""channel": "beta""#));
    shop.run(&[&["feed", "--to", "site", "--outbox", "staged", &archive], &key[..]].concat()).ok();
    shop.run(&["publish", "staged", "--to", "beta"]).fails(&["has changed since"]);
    assert_eq!(shop.feed()["sequence"], 1);
}
