//! Reading a stranger's report, and deciding whether it is evidence.

use std::fs;

use fatship_feed_gen::report::{AcceptedReport, CardReport, Origin};
use fatship_gpu::Catalog;
use fatship_packaging::Digest;
use serde_json::{Value, json};

use crate::publisher::{assert_refused, manifest};

/// A passing report of an RX 6600.
pub fn passing_report() -> Value {
    let manifest = manifest("1.0.0", "hip-a", "gfx1032");
    let mut report = json!(CardReport::new("a test".into(), &manifest, false));
    report["created_at"] = json!("2026-01-02T03:04:05Z");
    report["gpu"] = json!({ "name": "RX 6600", "arch": "gfx1032", "pci_id": "1002:73FF" });
    report["code"] = json!({ "core": Digest::of(b"code") });
    report["passed"] = json!(true);
    report
}

/// The passing report, with the member at this JSON pointer replaced.
fn report_with(pointer: &str, value: Value) -> String {
    let mut report = passing_report();
    *report.pointer_mut(pointer).unwrap() = value;
    report.to_string()
}

#[test]
fn a_report_is_found_in_a_file_or_an_issue_and_keeps_its_id() {
    let report = passing_report();
    let id = CardReport::read("r", &report.to_string()).unwrap().id();
    for text in [
        format!("{report:#}"),
        format!("\u{feff}{report}\r\n"),
        format!("Here it is:\n{report}\nThanks!"),
        format!("### Notes\n\n{{mine}}\n\n### Report\n\n```json\n{report}\n```\n"),
        format!("### report\r\n\r\n{report}\r\n\r\n### Notes\r\n"),
    ] {
        assert_eq!(CardReport::read("r", &text).unwrap().id(), id, "{text}");
    }
}

#[test]
fn a_text_that_holds_no_sound_report_is_refused() {
    let report = passing_report();
    let many_members: serde_json::Map<_, _> = (0..501).map(|n| (n.to_string(), json!(0))).collect();
    for (text, words) in [
        (String::new(), "r holds no report"),
        (format!("### Report\n\n_No response_\n\n### Notes\n\n{report}"), "r holds no report"),
        ("### Report\n\n{\n  \"schema\": ?".to_owned(), "is damaged: expected value at line 4"),
        (r#"{"schema":1}"#.to_owned(), "r is JSON, but no report"),
        (report_with("/schema", json!(2)), "r has schema 2, which is newer"),
        (report_with("/summary", json!("x".repeat(2001))), "`summary` has over 2000 characters"),
        (report_with("/notes", json!(vec![""; 501])), "`notes` has over 500 items"),
        (report_with("/code", json!(many_members)), "`code` has over 500 members"),
        (report_with("/code", json!({ "x".repeat(2001): 0 })), "2000 characters in a name"),
        (report_with("/code", json!({ "\x1b[2J": vec![0; 501] })), r"`\u{1b}[2J` has over"),
        (report_with("/passed", json!("yes")), "r cannot be read: passed: invalid type"),
    ] {
        assert_refused(CardReport::read("r", &text), words);
    }
}

#[test]
fn a_report_is_evidence_only_for_a_real_chip_that_ran_its_own_code() {
    let evidence_arch = |pointer, value| {
        let report = CardReport::read("r", &report_with(pointer, value)).unwrap();
        report.evidence_arch(Catalog::builtin())
    };
    for (pointer, value) in [
        ("/passed", json!(false)),
        ("/gpu/pci_id", json!(null)),
        // A card that is newer than the catalog.
        ("/gpu/pci_id", json!("1002:0001")),
    ] {
        assert_eq!(evidence_arch(pointer, value).unwrap().to_string(), "gfx1032");
    }
    let overridden = json!({ "arch": "gfx1032", "override_arch": "gfx1030" });
    for (pointer, value, words) in [
        ("/gpu", json!(null), "this run was on the CPU"),
        ("/package/backend", json!("cpu"), "this run was on the CPU"),
        ("/gpu/arch", json!(null), "names no chip that hip code runs on"),
        ("/gpu/arch", json!("sm_86"), "names no chip that hip code runs on"),
        ("/gpu/arch", json!("gfx10-3-generic"), "names no chip that hip code runs on"),
        ("/gpu", overridden, "this gfx1032 card ran as gfx1030"),
        ("/gpu/pci_id", json!("73FF"), "is not of the form 1002:73FF"),
        ("/gpu/pci_id", json!("10DE:73FF"), "10DE:73FF is another maker's card, not a gfx1032"),
        ("/gpu/arch", json!("gfx1030"), "1002:73FF is a gfx1032 card, not a gfx1030"),
        ("/code", json!({}), "the package has no code for gfx1032"),
        ("/kernels", json!([{ "name": "k", "passed": false }]), "lists a kernel that failed"),
    ] {
        assert_refused(evidence_arch(pointer, value), words);
    }
}

#[test]
fn a_folder_gives_each_accepted_report_once_and_refuses_one_that_was_not_accepted() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let catalog = Catalog::builtin();
    let text = passing_report().to_string();
    let report = CardReport::read("r", &text).unwrap();
    let accepted = AcceptedReport::new(report, Origin::Published, dir, catalog).unwrap();
    let name = format!("gfx1032-linux-x86_64-20260102-{}.json", accepted.accepted.id);
    assert_eq!(accepted.path, dir.join(name));
    accepted.save().unwrap();
    fs::create_dir(dir.join("old")).unwrap();
    fs::copy(&accepted.path, dir.join("old/copy.json")).unwrap();
    fs::write(dir.join("coverage.json"), "{}").unwrap();
    fs::write(dir.join(".hidden.json"), &text).unwrap();
    assert_eq!(AcceptedReport::read_all(dir, catalog).unwrap(), [accepted]);

    fs::write(dir.join("raw.json"), &text).unwrap();
    assert_refused(AcceptedReport::read_all(dir, catalog), "raw.json has not been accepted");
}

#[test]
fn a_figure_is_read_exactly_so_that_a_stored_report_keeps_its_id() {
    for step in 1..200 {
        let median = 1.0 / f64::from(step) / 7e9;
        let figure =
            json!({ "name": "a", "unit": "s", "median": median, "min": 0, "max": 1, "count": 1 });
        let mut report = passing_report();
        report["figures"] = json!([figure]);
        assert_eq!(CardReport::read("r", &report.to_string()).unwrap().figures[0].median, median);
    }
}
