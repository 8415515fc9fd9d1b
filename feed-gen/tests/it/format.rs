//! What a feed's JSON holds, and what happens to the parts that this program does not know.

use std::collections::BTreeSet;

use fatship_feed_gen::Level;
use fatship_packaging::{Cpu, Floors};
use serde_json::{Value, json};

use crate::publisher::Key::A;
use crate::publisher::{Publisher, client, manifest};

#[test]
fn entries_that_a_client_does_not_understand_are_skipped_and_kept() {
    let publisher = Publisher::with_releases(&["1.0.0"]);
    let mut known = publisher.read_json("site/feed-1.json")["packages"][0].clone();
    let mut entries = Vec::new();
    for (member, value) in [
        ("platform", json!("plan9-mips")),
        ("format", json!("squashfs")),
        ("requires", json!(["magic"])),
        ("url", json!("../x.zip")),
    ] {
        let mut entry = known.clone();
        entry["name"] = json!(member);
        entry[member] = value;
        entries.push(entry);
    }
    known["novelty"] = json!(1);
    known["evidence"]["cpu"] = json!("blessed");
    entries.push(known);
    publisher.serve_edited(1, A, |feed| {
        feed["novelty"] = json!(1);
        feed["packages"] = json!(entries);
    });

    let feed = publisher.fetch(&mut client(&[A])).unwrap();
    let [entry] = &feed.entries()[..] else { panic!("{feed:?}") };
    assert_eq!(entry.name, "linux-x86_64-cpu-cpu");
    assert_eq!(entry.level_for(None), Level::Built);
    assert_eq!(feed.package_count(), 5);

    let added = [publisher.package("1.0.0", "hip-x", "gfx1030")];
    let next = publisher.publish(|draft| {
        draft.release(&added, true)?;
        draft.update_evidence(&[], fatship_gpu::Catalog::builtin())
    });
    assert_eq!(json!(next.unwrap())["packages"].as_array().unwrap()[..5], entries);
}

#[test]
fn a_packages_floors_reach_the_feed() {
    let publisher = Publisher::new();
    let floors = Floors { glibc: "2.28".parse().ok(), glibcxx: None, cpu: Some(Cpu::V1) };
    let mut manifest = manifest("1.0.0", "hip-rdna2", "gfx1030");
    manifest.floors = floors.clone();
    publisher.release(&[publisher.build(manifest)]).unwrap();
    assert_eq!(publisher.fetch(&mut client(&[A])).unwrap().entries()[0].floors, floors);
}

#[test]
fn the_published_schema_has_every_member_of_a_feed() {
    let publisher = Publisher::new();
    publisher.release(&[publisher.package("1.0.0", "cuda-x", "13.0 sm_80")]).unwrap();
    let feed = json!(publisher.renew().unwrap());
    let schema: Value =
        serde_json::from_str(include_str!("../../../docs/feed.schema.json")).unwrap();
    let members = |value: &Value| -> BTreeSet<String> {
        value.as_object().unwrap().keys().cloned().collect()
    };
    let entry = &feed["packages"][0];
    for (value, schema) in [
        (&feed, &schema),
        (&feed["keys"], &schema["properties"]["keys"]),
        (entry, &schema["$defs"]["package"]),
        (&entry["images"][0], &schema["$defs"]["image"]),
    ] {
        let required: BTreeSet<String> =
            serde_json::from_value(schema["required"].clone()).unwrap();
        assert!(required.is_subset(&members(value)), "{value}");
        assert!(members(value).is_subset(&members(&schema["properties"])), "{value}");
    }
}
