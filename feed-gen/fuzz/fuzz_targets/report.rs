//! Reads a card owner's report, bare or in the body of an issue.
#![no_main]

use fatship_feed_gen::report::CardReport;
use fatship_gpu::Catalog;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {
    let report = match CardReport::read("input", &String::from_utf8_lossy(data)) {
        Ok(report) => report,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    if let Err(error) = report.evidence_arch(Catalog::builtin()) {
        assert!(!error.to_string().is_empty());
    }
    // A report that was accepted is stored as JSON, and must then read as the same report.
    let stored = serde_json::to_string(&report).unwrap();
    assert_eq!(CardReport::read("stored", &stored).unwrap().id(), report.id());
});
