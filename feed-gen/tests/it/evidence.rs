//! What accepted reports do to a package's evidence and to its experimental archs.

use std::path::Path;

use fatship_feed_gen::release::Ledger;
use fatship_feed_gen::report::{AcceptedReport, Origin};
use fatship_feed_gen::{Level, PackageEntry, Trial};
use fatship_gpu::{Arch, Catalog};
use fatship_packaging::{CodeHashes, Digest};
use serde_json::json;

use crate::publisher::Publisher;
use crate::reports::passing_report;

/// A report of a run on gfx1032.
#[derive(Debug, Clone, Copy)]
struct Run {
    passed: bool,
    code: &'static str,
    origin: Origin,
}

const PASS: Run = Run { passed: true, code: "current", origin: Origin::Published };
const FAIL: Run = Run { passed: false, ..PASS };
const OLD_PASS: Run = Run { code: "old", ..PASS };
const OLD_FAIL: Run = Run { code: "old", ..FAIL };
const FOREIGN_PASS: Run = Run { passed: true, code: "theirs", origin: Origin::Unmatched };
const FOREIGN_FAIL: Run = Run { passed: false, ..FOREIGN_PASS };

fn arch(name: &str) -> Arch {
    name.parse().unwrap()
}

fn hashes(code: &str) -> CodeHashes {
    CodeHashes([("core".to_owned(), Digest::of(code.as_bytes()))].into())
}

/// A package that has the same bytes of code for two RDNA 2 chips and one RDNA 3 chip.
fn entry() -> PackageEntry {
    let publisher = Publisher::new();
    let package = publisher.package("1.0.0", "hip-a", "gfx1030 gfx1032 gfx1100");
    let mut entry = publisher.release(&[package]).unwrap().entries().remove(0);
    for arch in &entry.archs {
        entry.code.insert(arch.to_string(), hashes("current").digest().unwrap());
    }
    entry
}

fn after(runs: &[Run], entry: &PackageEntry) -> PackageEntry {
    let catalog = Catalog::builtin();
    let mut reports = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let mut report = passing_report();
        report["summary"] = json!(format!("run {index}"));
        report["passed"] = json!(run.passed);
        report["code"] = json!(hashes(run.code));
        let report = serde_json::from_value(report).unwrap();
        reports.push(AcceptedReport::new(report, run.origin, Path::new(""), catalog).unwrap());
    }
    Ledger::new(&reports, std::slice::from_ref(entry), None, catalog).with_evidence(entry)
}

#[test]
fn a_report_counts_for_the_code_that_ran_and_for_chips_of_its_generation() {
    use Level::{Built, Reported, SameCode};
    let entry = entry();
    // The levels are those of gfx1032, gfx1030 and gfx1100.
    for (runs, levels, failures) in [
        (&[][..], [Built, Built, Built], 0),
        (&[PASS], [Reported, SameCode, Built], 0),
        (&[FAIL], [Built, Built, Built], 1),
        (&[PASS, FAIL, FAIL], [Reported, SameCode, Built], 2),
        (&[OLD_PASS, OLD_FAIL], [Built, Built, Built], 0),
        (&[FOREIGN_PASS, FOREIGN_FAIL], [Built, Built, Built], 0),
    ] {
        let entry = after(runs, &entry);
        let found =
            ["gfx1032", "gfx1030", "gfx1100"].map(|name| entry.level_for(Some(&arch(name))));
        assert_eq!(found, levels, "{runs:?}");
        assert_eq!(entry.failing_on(&arch("gfx1032")), failures, "{runs:?}");
    }
}

#[test]
fn an_experimental_arch_is_promoted_by_an_unbroken_run_of_passes() {
    let mut entry = entry();
    let mut trial = Trial::default();
    trial.needed = 2;
    entry.experimental.insert("gfx1032".into(), trial);
    for (runs, passed, is_promoted) in [
        (&[][..], 0, false),
        (&[PASS], 1, false),
        (&[PASS, PASS], 2, true),
        (&[OLD_PASS, PASS], 2, true),
        (&[PASS, OLD_FAIL, PASS], 1, false),
        (&[OLD_FAIL, OLD_PASS, PASS], 1, false),
        (&[OLD_FAIL, PASS, PASS], 2, true),
        (&[FAIL, OLD_PASS, OLD_PASS], 2, false),
        (&[PASS, FOREIGN_PASS], 1, false),
        (&[PASS, FOREIGN_FAIL, PASS], 2, true),
    ] {
        let entry = after(runs, &entry);
        let trial = &entry.experimental["gfx1032"];
        assert_eq!((trial.passed, trial.promoted), (passed, is_promoted), "{runs:?}");
        assert_eq!(entry.archs.contains(&arch("gfx1032")), is_promoted, "{runs:?}");
        assert_eq!(entry.with_experimental().archs.len(), 3, "{runs:?}");
    }
}
