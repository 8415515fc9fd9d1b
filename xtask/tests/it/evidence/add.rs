//! `fatship report add`.

use serde_json::{Value, json};

use super::{Maintainer, RX_6800, issue, with};
use crate::harness::Run;
use crate::standin::RX_6600;

#[test]
fn a_report_reads_the_same_however_it_arrives() {
    let project = Maintainer::new("");
    let json = serde_json::to_string_pretty(&project.report(RX_6600)).unwrap();
    let utf16: Vec<u8> =
        format!("\u{feff}{json}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let notes = issue(&json).replace("_No response_", "### Report\n\n{ \"schema\": 9 }");
    let forms = [
        json.clone().into_bytes(),
        utf16,
        format!("\u{feff}{}", issue(&json).replace('\n', "\r\n")).into_bytes(),
        notes.into_bytes(),
        format!(
            "Here it is:\n{}\nThanks",
            json.replace("gfx1032\"", "GFX1032\"").replace("-GFX", "-gfx")
        )
        .into_bytes(),
    ];
    for bytes in forms {
        project.write("sent", bytes);
        let added = project.json(&["report", "add", "sent"]);
        assert_eq!(
            (&added["arch"], &added["origin"], &added["counts"]),
            (&json!("gfx1032"), &json!("own-build"), &json!(true))
        );
    }
    assert_eq!(std::fs::read_dir(project.dir.join("reports")).unwrap().count(), 1);
}

#[test]
fn a_report_that_is_not_evidence_is_refused_with_the_reason() {
    let project = Maintainer::new("");
    let good = project.report(RX_6600);
    let failed_kernel = json!([{ "name": "scale", "passed": false }]);
    for (pointer, value, words) in [
        ("/gpu", Value::Null, "this run was on the CPU"),
        ("/gpu/pci_id", json!("1002:73BF"), "1002:73BF is a gfx1030 card, not a gfx1032"),
        ("/gpu/pci_id", json!("10DE:2330"), "another maker's card"),
        ("/gpu/arch", json!("gfx10-3-generic"), "names no chip"),
        ("/gpu/arch", json!("../../x"), "gpu.arch"),
        ("/code", json!({}), "no code for gfx1032"),
        ("/kernels", failed_kernel, "lists a kernel that failed"),
        ("/package/product/name", json!("other"), "about `other`, not `demo`"),
        ("/schema", json!(2), "newer than this program"),
        ("/summary", json!("x".repeat(2001)), "`summary` has over 2000 characters"),
        ("/notes", json!(vec![""; 501]), "`notes` has over 500 items"),
    ] {
        project.add(&with(&good, pointer, value), &[]).fails(&[words]);
    }
    let whole = issue(&serde_json::to_string_pretty(&good).unwrap());
    for (text, words) in [
        (issue(""), "holds no report"),
        (whole.replacen("\"schema\": 1,", "\"schema\": 1", 1), "at line 6"),
        (format!("{{\"a\":{}", "[".repeat(100_000)), "recursion limit"),
        (" ".repeat(300_000) + &whole, "over the limit of 256 KiB"),
    ] {
        project.write("sent", text).run(&["report", "add", "sent"]).fails(&[words]);
    }
    assert!(!project.dir.join("reports").exists());

    project.write("reports/coverage.json", "{ \"lines\": 80 }");
    project.release(&[]).ok();
    project.write("reports/dropped-in.json", good.to_string());
    project.release(&[]).fails(&["dropped-in.json has not been accepted", "report add"]);
}

#[test]
fn a_run_under_an_override_is_evidence_for_neither_arch() {
    let project = Maintainer::new("");
    let archive = project.archive(&["--arch", "gfx1030"]);
    let mut command = project.command_on(RX_6600, &["report", "--file", archive.to_str().unwrap()]);
    let output = Run::from(command.env("HSA_OVERRIDE_GFX_VERSION", "10.3.0").output().unwrap());
    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(
        (&report["gpu"]["arch"], &report["gpu"]["override_arch"]),
        (&json!("gfx1032"), &json!("gfx1030")),
        "{}",
        output.stderr
    );
    project
        .add(&report, &[])
        .fails(&["ran as gfx1030 under HSA_OVERRIDE_GFX_VERSION", "evidence for neither arch"]);

    // A runtime that hides the override still cannot change the card's PCI id.
    let posing = with(&with(&report, "/gpu/override_arch", Value::Null), "/gpu/arch", "gfx1030");
    project.add(&posing, &[]).fails(&["is a gfx1032 card, not a gfx1030"]);
    project.release(&[]).ok();
    assert_eq!([project.level("gfx1030"), project.level("gfx1032")], ["built", "built"]);
}

#[test]
fn a_self_build_counts_only_if_its_code_matches_the_projects() {
    let project = Maintainer::new("  experimental: { gfx1032: 1 }\n");
    let ours = project.report(RX_6600);
    project.edit("include/gain.h", "2", "3");
    let changed = project.report(RX_6600);
    project.edit("include/gain.h", "3", "2");
    let origin = |report: &Value, args: &[&str]| {
        project.add(report, &[&["--json"], args].concat()).ok().json()["origin"].clone()
    };

    let mut forged = with(&changed, "/package/commit", "$(touch pwned)");
    forged["accepted"] = json!({ "id": "x", "at": "2099-01-01T00:00:00Z", "origin": "published" });
    assert_eq!(origin(&forged, &[]), "unmatched");
    let elsewhere =
        project.add(&with(&changed, "/package/commit", "a".repeat(40)), &[]).ok().stdout;
    assert!(elsewhere.contains("check it out and add the report again"), "{elsewhere}");
    assert_eq!(
        origin(&with(&changed, "/package/toolchains/0/compiler", "clang 17.0.1"), &[]),
        "other-compiler"
    );
    project.release(&[]).ok();
    project
        .add(
            &with(
                &with(&with(&ours, "/gpu/arch", "gfx1036"), "/gpu/pci_id", Value::Null),
                "/summary",
                "fixes GH-1",
            ),
            &["--no-build", "--summary", "summary.md"],
        )
        .ok();
    assert!(project.read("summary.md").contains("GH-<!---->1"));
    project.release(&["--renew"]).ok();
    assert_eq!(project.level("gfx1032"), "built");
    project.pick("gfx1032", &[]).fails(&["0 of the 1 passing reports"]);
    project.assert_page_has(&[
        "passed on a self-build from another compiler, clang 17.0.1",
        "whose code is not the project's",
    ]);

    assert_eq!(origin(&ours, &["--no-build"]), "published");
    assert!(!project.dir.join("pwned").exists());
}

#[test]
fn a_report_for_an_uncovered_card_gives_the_matrix_line_that_would_cover_it() {
    let project = Maintainer::new("");
    let report = project.report(RX_6800);
    let change = |report: &Value| {
        project.add(report, &["--json", "--no-build"]).ok().json()["matrix_change"].clone()
    };
    assert_eq!(change(&report), Value::Null);
    let windows = with(&report, "/package/platform", "windows-x86_64");
    assert_eq!(
        change(&windows),
        "In matrix.yaml:9, give `rdna2` this: platforms: [linux-x86_64, windows-x86_64]"
    );
    project.edit("matrix.yaml", "[gfx1030, gfx1032]", "[gfx1032]");
    assert_eq!(change(&report), "In matrix.yaml:9, give `rdna2` this: archs: [gfx1030, gfx1032]");

    let line = change(&windows);
    let (_, variant) = line.as_str().unwrap().split_once("`variants`: ").unwrap();
    project.edit("matrix.yaml", "variants:\n", &format!("variants:\n  {variant}\n"));
    assert_eq!(change(&windows), Value::Null);
}

#[test]
fn a_report_is_compared_with_a_build_of_the_variant_that_it_came_from() {
    let project = Maintainer::new("");
    project.edit(
        "matrix.yaml",
        "\"22\" } }",
        "\"22\" }, slow: { kind: llvm, version: \"22\", flags: [-O0] } }",
    );
    project.edit(
        "matrix.yaml",
        "evidence:",
        "  debug: { backend: hip, toolchain: slow, archs: [gfx1032] }\nevidence:",
    );
    project.on(RX_6600, &["report", "--variant", "debug"]).ok();
    assert_eq!(project.json(&["report", "add", "report.json"])["origin"], "own-build");
}
