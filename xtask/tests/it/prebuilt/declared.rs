//! An arch that only the matrix's `catalog` knows.

use super::generic::{allow_generic, pick, release};
use crate::bundle::{LINUX, engine_for};
use crate::harness::{Project, on};
use crate::sdk::prebuilt;
use crate::standin::{Card, RX_6600, StandIn};

const CATALOG: &str =
    "catalog: { gfx1039: { like: gfx1032, generic: gfx10-3-generic, cards: { Nova: Nova 1 } } }";

/// A package whose generic code is all that the declared arch has.
fn project() -> Project {
    let project = prebuilt(LINUX, "gfx10-3-generic", CATALOG);
    engine_for(&project, "gfx10-3-generic", &[]);
    allow_generic(&project);
    project
}

#[test]
fn inspect_and_audit_know_it_from_the_package_or_from_a_named_matrix() {
    let project = project();
    let archive = project.archive(&[]);
    let archive = archive.to_str().unwrap();
    for input in [&[archive][..], &["out", "--matrix", "matrix.yaml"]] {
        let verdict = &project.json(&[&["inspect", "--gpu", "Nova 1"], input].concat())["gpu"];
        assert_eq!((&verdict["arch"], &verdict["runs"]), (&"gfx1039".into(), &true.into()));
        assert!(!verdict["notes"].to_string().contains("catalog"));
    }
    assert_eq!(project.run(&["inspect", "out", "--gpu", "Nova 1"]).code, Some(2));
    project.run(&["audit", archive, "--matrix", "matrix.yaml", "--arch", "gfx1039"]).ok();
}

#[test]
fn the_smoke_test_runs_on_it_and_the_feed_hashes_and_offers_its_code() {
    let card = Card { arch: "gfx1039", kfd_version: 100_309, pci_id: 0x7fff, ..RX_6600 };
    let project = on(project(), StandIn::new(&[card]));
    let smoke = "smoke: { expect: ready, gpu: { expect: '{arch}' } }";
    let engine = format!("prebuilt: {{ path: out, program: run }}, {smoke}");
    project.edit("matrix.yaml", "prebuilt: out", &engine);
    project.write("out/run", "#!/bin/sh\necho ready gfx1039");

    let entry = release(&project, "site");
    assert_eq!(entry["evidence"]["gfx1039"], "verified");
    assert_eq!(entry["code"]["gfx1039"], entry["code"]["gfx1032"]);
    assert!(entry["code"]["gfx1039"].is_string());
    assert_eq!(pick(&project, "site", &[])["package"], entry["name"]);
}
