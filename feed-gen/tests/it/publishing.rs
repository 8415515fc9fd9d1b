//! From the outbox to the site.

use std::fs;

use fatship_feed_gen::release::{Outbox, StagedRelease, publish};

use crate::publisher::{Publisher, assert_refused};

const ARCHIVE: &str = "2.0.0/demo-2.0.0-linux-x86_64-cpu-cpu.zip";

/// 1.0.0 is published, and 2.0.0 waits in the outbox.
fn with_staged_release() -> Publisher {
    let publisher = Publisher::with_releases(&["1.0.0"]);
    publisher.stage(|draft| draft.release(&[publisher.cpu_package("2.0.0")], false)).unwrap();
    publisher
}

#[test]
fn the_feed_follows_its_archives_and_the_pointer_comes_last() {
    let publisher = with_staged_release();
    let outbox = publisher.path("outbox");
    let site = publisher.path("site");
    fs::write(outbox.join("support-2.md"), "a page").unwrap();
    let staged = StagedRelease::open(&outbox, &site).unwrap();
    assert!(matches!(&staged.archives()[..], [(entry, ARCHIVE)] if entry.url == ARCHIVE));
    let expected = [
        ARCHIVE,
        "2.0.0/SHA256SUMS",
        "feed-2.json",
        "support-2.md",
        "2.0.0/SHA256SUMS.minisig",
        &format!("{ARCHIVE}.minisig"),
        "feed-2.json.minisig",
        "latest.json",
    ];
    assert_eq!(publish(&outbox, &site).unwrap(), expected);
    assert!(publish(&outbox, &site).unwrap().is_empty());
}

#[test]
fn a_damaged_outbox_is_not_published() {
    for (file, content, words) in [
        (ARCHIVE, Some("cut"), "missing or damaged"),
        (ARCHIVE, None, "missing or damaged"),
        ("feed-2.json.minisig", None, "is not signed"),
        ("latest.json", None, "holds no staged release"),
        ("1.0.0/SHA256SUMS", Some("other"), "is published with other content"),
    ] {
        let publisher = with_staged_release();
        let path = publisher.path("outbox").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content {
            Some(content) => fs::write(path, content).unwrap(),
            None => fs::remove_file(path).unwrap(),
        }
        assert_refused(publish(&publisher.path("outbox"), &publisher.path("site")), words);
        assert_eq!(publisher.read_json("site/latest.json")["sequence"], 1);
    }
}

#[test]
fn a_signature_that_never_reached_the_disk_is_not_published() {
    let publisher = with_staged_release();
    let signature = publisher.path("outbox/2.0.0/SHA256SUMS.minisig");
    let whole = fs::read(&signature).unwrap();
    for size in [0, whole.len() / 2, whole.len() - 10] {
        fs::write(&signature, &whole[..size]).unwrap();
        let published = publish(&publisher.path("outbox"), &publisher.path("site"));
        assert_refused(published, "SHA256SUMS.minisig is missing or damaged");
    }
}

#[test]
fn an_outbox_is_not_published_to_another_site() {
    let publisher = with_staged_release();
    let other = Publisher::with_releases(&["2.0.0"]);
    assert_refused(publish(&publisher.path("outbox"), &other.path("site")), "has changed since");
}

#[test]
fn a_folder_that_is_no_outbox_or_no_site_is_left_alone() {
    let publisher = Publisher::with_releases(&["1.0.0"]);
    assert_refused(Outbox::create(&publisher.path("site")), "are not a staged release");
    fs::remove_file(publisher.path("site/feed-1.json.minisig")).unwrap();
    assert_refused(publisher.open_site(), "has a latest.json but no signed feed");
}
