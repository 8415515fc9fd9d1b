//! Code that was written for an earlier version still compiles and works.
#![allow(deprecated)]

use fatship_feed_gen::release::{Built, Ledger, Shelves, Site, Staged};
use fatship_feed_gen::report::{Accepted, Check, Filed, Origin, Report, Subject};
use fatship_feed_gen::{Entry, Error, Reports, Signed};
use fatship_gpu::Catalog;

use crate::publisher::Publisher;
use crate::reports::passing_report;

#[test]
fn the_former_names_still_work() {
    let catalog = Catalog::builtin();
    let publisher = Publisher::new();
    let report = Report::read("r", &passing_report().to_string()).unwrap();
    let arch = report.speaks_for(catalog).unwrap();
    let filed = [Filed::new(report, Origin::OwnBuild, &publisher.path("r"), catalog).unwrap()];
    let _: (&Accepted, &Subject, &[Check]) =
        (&filed[0].accepted, &filed[0].report.package, &filed[0].report.kernels);

    let built = Built::open(&publisher.package("1.0.0", "hip-a", "gfx1032").archive).unwrap();
    let staged = publisher.stage(|draft| {
        draft.release(&[built], false)?;
        draft.weigh(&filed, catalog)
    });
    staged.unwrap();
    let staged = Staged::open(&publisher.path("outbox"), &publisher.path("site")).unwrap();
    let Signed { feed, .. } = staged.signed;
    let reports: Reports = feed.reports.clone().unwrap();
    let entries: Vec<Entry> = feed.entries();
    let ledger = Ledger::new(&filed, &entries, Some(&reports), catalog);
    assert_eq!(ledger.weigh(&entries[0]), entries[0]);
    assert_eq!(ledger.twin(&entries[0], &arch), None);

    Site::open_shelves(&publisher.path("none"), Shelves::new("", ""), &[], &[]).unwrap();
    assert_eq!(Error::Refused { problem: "a".into(), fix: "b".into() }.to_string(), "a; b");
}
