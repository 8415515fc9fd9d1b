//! Making feeds.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::{CPU, Shop};
use crate::harness::{build_own, repository};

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
fn pitfall_8_losing_a_card_needs_saying_so() {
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
    shop.release(&["packages/1.0.0"]).fails(&["older than the published 2.0.0"]);
    shop.release(&["--withdraw", "2.0.0", "--reason", "x"]).ok();
    shop.release(&[&narrower]).fails(&["version 2.0.0 has been withdrawn"]);
}

#[test]
fn entries_that_a_client_does_not_understand_are_skipped_and_kept() {
    let shop = Shop::new();
    let mut feed = shop.release_cpu("1.0.0", 10, 10).feed();
    let known = feed["packages"][0].clone();
    let later = [
        ("platform", json!("plan9-mips")),
        ("format", json!("squashfs")),
        ("requires", json!(["magic"])),
        ("url", json!("../x.zip")),
    ];
    let mut entries = Vec::from(later.map(|(member, value)| {
        let mut entry = known.clone();
        (entry[member], entry["name"], entry["size"]) = (value, json!(member), json!(1));
        entry
    }));
    entries.push(known);
    (entries[4]["novelty"], entries[4]["evidence"]["cpu"], feed["novelty"]) =
        (json!(1), json!("blessed"), json!(1));
    feed["packages"] = json!(entries);
    shop.write("site/feed-1.json", feed.to_string());
    let key = fatship_feed_gen::release::SecretKey::parse(
        "a",
        &shop.read("a/fatship.key"),
        || unreachable!(),
    )
    .unwrap();
    shop.write("site/feed-1.json.minisig", key.sign(feed.to_string().as_bytes(), "x").unwrap());

    assert_eq!(shop.install("site").ok().json()["package"], CPU);
    shop.pick(&["--gpu", "gfx1030"]).fails(&["it cannot read 4 of the feed's packages"]);
    shop.release(&["--add", &shop.package("1.0.0", "linux-x86_64-hip-x", "gfx1030", |_, _| {})])
        .ok();
    assert_eq!(shop.feed()["packages"].as_array().unwrap()[..5], entries);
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
fn the_published_schema_has_every_member_of_a_feed() {
    let shop = Shop::new();
    shop.release_all("1.0.0", &[("linux-x86_64-cuda-x", "13.0 sm_80")]).release(&["--renew"]).ok();
    let schema: Value =
        serde_json::from_slice(&fs::read(repository().join("docs/feed.schema.json")).unwrap())
            .unwrap();
    let (feed, keys) = (shop.feed(), |value: &Value| {
        value.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>()
    });
    let entry = &feed["packages"][0];
    for (value, schema) in [
        (&feed, &schema),
        (&feed["keys"], &schema["properties"]["keys"]),
        (entry, &schema["$defs"]["package"]),
        (&entry["images"][0], &schema["$defs"]["image"]),
    ] {
        let required: BTreeSet<String> =
            serde_json::from_value(schema["required"].clone()).unwrap();
        assert!(
            required.is_subset(&keys(value)) && keys(value).is_subset(&keys(&schema["properties"])),
            "{value}"
        );
    }
}

#[test]
fn a_pointer_that_was_turned_back_undoes_no_withdrawal() {
    let shop = Shop::new();
    let pointer =
        shop.release_cpu("1.0.0", 10, 10).release_cpu("2.0.0", 10, 10).read("site/latest.json");
    shop.release(&["--withdraw", "2.0.0", "--reason", "x"]).ok();
    shop.write("site/latest.json", pointer);
    shop.release(&["--renew"]).ok();
    assert_eq!(shop.install("site").ok().json()["version"], "1.0.0");
}

#[test]
fn a_damaged_or_misdirected_outbox_is_not_published() {
    let shop = Shop::new();
    let archive = shop.release_cpu("1.0.0", 10, 10).package("2.0.0", CPU, "", |_, _| {});
    shop.run(&["release", "--key", "a/fatship.key", "--to", "beta", "--channel", "beta", &archive])
        .ok();
    shop.run(&["feed", "--key", "a/fatship.key", "--to", "site", "--outbox", "good", &archive])
        .ok();
    shop.run(&["publish", "good", "--to", "beta"]).fails(&["has changed since"]);
    shop.copy("good", "bad");
    shop.write(&archive.replace("packages", "bad"), "cut")
        .run(&["publish", "bad", "--to", "site"])
        .fails(&["missing or damaged"]);
    fs::remove_file(shop.dir.join("bad/feed-2.json.minisig")).unwrap();
    shop.run(&["publish", "bad", "--to", "site"]).fails(&["is not signed"]);
    assert_eq!(shop.feed()["sequence"], 1);
}

#[test]
fn a_newer_cuda_alone_drops_the_older_drivers() {
    let shop = Shop::new();
    shop.release_all(
        "1.0.0",
        &[("linux-x86_64-cuda-a", "12.9 sm_86"), ("linux-x86_64-cuda-b", "13.0 sm_86")],
    );
    shop.release(&[&shop.package("2.0.0", "linux-x86_64-cuda-b", "13.0 sm_86", |_, _| {})])
        .fails(&["would drop sm_86"]);
    shop.release(&[&shop.package("1.0.0-rc1", CPU, "", |_, _| {})])
        .fails(&["older than the published"]);
}
