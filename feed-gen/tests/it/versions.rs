//! The order of versions, and which are pre-releases.

use std::cmp::Ordering::{Equal, Greater, Less};

use fatship_feed_gen::version::{compare, is_prerelease};

use crate::publisher::{Publisher, assert_refused};

#[test]
fn each_form_is_ordered_from_oldest_to_newest() {
    for ascending in [
        "1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta 1.0.0-beta.2 \
         1.0.0-beta.11 1.0.0-rc.1 1.0.0-rc.2 1.0.0-rc9 1.0.0-RC10 1.0.0 1.0.0.1 v1.9 1.10",
        "1.0.dev1 1.0a1.dev1 1.0a1 1.0a1.post1 1.0a2 1.0a10 1.0b1 1.0c1 1.0rc2 1.0 \
         1.0.post1.dev1 1.0.post1 1.0.post2 1.0.1.dev0",
        "7.9.0 7.10.0a20251119 7.10.0a20251120 7.10.0rc0 7.10.0",
        "b999 b9998 B9999 b10000-rc1 b10000 vb10001 b1234567",
        "r9 r10",
        "1.0.0-alpha 1.0.0-dev 1.0.0-nightly.1 1.0.0-post 1.0.0",
        "1.0-dev1 1.0-beta 1.0 1.0-1 1.1",
        "2026-01-14 2026-1-15-rc1 2026-1-15 2026-01-15-2 2026-01-15-10 2026-01-16 2026-01-16b",
        "2026.01.15 2026.01.15-2",
        "b100-rc1 b100 b100-fix b100-fix2 b101",
        "1.0.0.nightly1 1.0.0.nightly2 1.0.1",
        "1.2.0-rc.1 1.2.0-rc.1-3-gfff1234 1.2.0-rc.2 1.2.0 1.2.0-5-gabc1234 1.2.0-9-gf00d \
         v1.2.0-10-g1234567-dirty 1.2.1",
        "0.1.0-dev.9.gf3a1bc9 0.1.0-dev.10.ga2d3e41 0.1.0 0.2.0-1c2d3e4",
        "2026-01-14 2026-01-15-gf3a1bc9 2026-01-16 2026-01-16-2-ga2d3e41",
        "2025-12-31 2026-01-15-rc1 2026-01-15 2026.2.1",
        "1.0.0-rc.1+z 1.0.0+cuda-13 1.0.1+a",
        "4294967296 99999999999999999999999.1",
    ] {
        let versions: Vec<&str> = ascending.split(' ').collect();
        for (index, older) in versions.iter().enumerate() {
            for newer in &versions[index + 1..] {
                assert_eq!(compare(older, newer), Some(Less), "{older} {newer}");
                assert_eq!(compare(newer, older), Some(Greater), "{newer} {older}");
            }
        }
    }
}

#[test]
fn spelling_and_build_metadata_make_no_difference() {
    for (version, other) in [
        ("1.0.0+cuda-13", "1.0.0"),
        ("V1.0", "1.0.0"),
        ("1.0.0rc1", "1.0.0-rc.1"),
        ("1.02", "1.2"),
        ("nightly", "nightly"),
    ] {
        assert_eq!(compare(version, other), Some(Equal), "{version} {other}");
    }
}

#[test]
fn names_that_tell_no_order_have_none() {
    for (version, other) in
        [("nightly", "1.0"), ("b100", "1.0"), ("3f2a1bc", "9e00d1a"), ("", "1"), ("é", "1é")]
    {
        assert_eq!(compare(version, other), None, "{version} {other}");
    }
}

#[test]
fn a_hash_or_an_unknown_word_gives_no_order_where_two_names_first_differ() {
    for (version, other) in [
        ("master-9f3a1bc", "master-1c2d3e4"),
        ("nightly-9f3a1bc", "nightly-1234567"),
        ("g9f3a1bc", "g1c2d3e4"),
        ("g9234567", "g1234567"),
        ("0.1.0-9f3a1bc", "0.1.0-1c2d3e4"),
        ("0.1.0-9a23456", "0.1.0-1234567"),
        ("0.1.0-9f3a1bc", "0.1.0"),
        ("0.1.0.9f3a1bc", "0.1.0.1c2d3e4"),
        ("0.1.0-dev.gf3a1bc9", "0.1.0-dev.ga2d3e41"),
        ("1.2.0-5-gabc1234", "1.2.0-5-g1234abc"),
        ("1.0.0.nightly1", "1.0.0"),
        ("b100-fix", "b100-cuda"),
    ] {
        assert_eq!(compare(version, other), None, "{version} {other}");
        assert_eq!(compare(other, version), None, "{other} {version}");
    }
}

#[test]
fn a_suffix_on_a_date_or_a_build_number_is_a_prerelease_only_if_it_says_so() {
    for version in ["2026-01-15-2", "2026-1-15", "b100-fix"] {
        assert!(!is_prerelease(version), "{version}");
    }
    for version in ["2026-01-15-rc1", "b100-beta", "0.1.0-9f3a1bc", "1.2.0-5-gabc1234"] {
        assert!(is_prerelease(version), "{version}");
    }
}

#[test]
fn a_prerelease_is_known_in_each_form() {
    for version in
        ["1.0.0-rc.1", "v1.0-beta+x", "7.10.0a20251120", "1.0.dev3", "1.0.post1.dev1", "nightly-x"]
    {
        assert!(is_prerelease(version), "{version}");
    }
    for version in ["1.0.0", "1.0.0+cuda-13", "b10000", "1.0.post1", "2026-01-15", "nightly"] {
        assert!(!is_prerelease(version), "{version}");
    }
}

#[test]
fn a_release_follows_that_order() {
    for (older, newer) in
        [("b9998", "b10000"), ("7.10.0a20251120", "7.10.0"), ("1.0.0-rc.1", "1.0.0-rc.2")]
    {
        let publisher = Publisher::with_releases(&[older, newer]);
        assert_refused(publisher.release(&[publisher.cpu_package(older)]), "is older than");
        let unknown = publisher.publish(|draft| draft.withdraw("0", "no such version"));
        assert_refused(unknown, &format!("[{older}, {newer}]"));
    }
    let publisher = Publisher::with_releases(&["1.0.0"]);
    publisher.release(&[publisher.cpu_package("1.0.0+cuda-13")]).unwrap();
}
