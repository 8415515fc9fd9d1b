//! Which changes a draft accepts, and what it makes of them.

use fatship_feed_gen::release::{Draft, ReleaseTags, Site, strata};
use fatship_feed_gen::{Error, ReleaseProblem};

use crate::publisher::Key::A;
use crate::publisher::{Publisher, assert_refused, client};

#[test]
fn a_version_must_be_new_and_not_older_than_the_published_one() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0", "3.0.0"]);
    publisher.publish(|draft| draft.withdraw("3.0.0", "wrong results")).unwrap();
    let check =
        |product, version, add| publisher.draft(|draft| draft.check_version(product, version, add));
    for version in ["2.0.0", "2.0.1", "v2.1", "10.0.0", "2.1.0-rc1", "nightly"] {
        check("demo", version, false).unwrap();
    }
    check("demo", "2.0.0", true).unwrap();
    for (product, version, add, words) in [
        ("other", "4.0.0", false, "this folder has the feed of `demo`, not `other`"),
        ("demo", "3.0.0", false, "version 3.0.0 has been withdrawn"),
        ("demo", "1.0.0", false, "older than the published 2.0.0"),
        ("demo", "v1.9", false, "older than the published 2.0.0"),
        ("demo", "2.0.0-rc1", false, "older than the published 2.0.0"),
        ("demo", "4.0.0", true, "--add extends the published version, which is 2.0.0"),
    ] {
        assert_refused(check(product, version, add), words);
    }
}

#[test]
fn packages_that_do_not_make_a_release_are_refused() {
    let publisher = Publisher::new();
    let hip = |version, archs| publisher.package(version, "hip-a", archs);
    publisher.release(&[hip("1.0.0", "gfx1030")]).unwrap();
    publisher.release(&[hip("2.0.0", "gfx1030")]).unwrap();
    for (packages, words) in [
        (vec![], "these packages are of []"),
        (vec![hip("4.0.0", "gfx1030"), hip("3.0.0", "gfx1030")], "of [demo 3.0.0, demo 4.0.0]"),
        (
            vec![hip("3.0.0", "gfx1030"), hip("3.0.0", "gfx1032")],
            "two archives are the package linux-x86_64-hip-a",
        ),
        (vec![hip("1.0.0", "gfx1030")], "older than the published 2.0.0"),
        (
            vec![hip("2.0.0", "gfx1032")],
            "is published, and has other bytes as its linux-x86_64-hip-a",
        ),
        (
            vec![publisher.cpu_package("2.0.0")],
            "is published, and has no such linux-x86_64-cpu-cpu",
        ),
    ] {
        assert_refused(publisher.release(&packages), words);
    }
    let check_name = |name: &str, add| {
        publisher.draft(|draft| draft.check_names("2.0.0", &[name.to_owned()], add))
    };
    check_name("linux-x86_64-hip-a", false).unwrap();
    check_name("new", true).unwrap();
    assert_refused(check_name("new", false), "has no such new");
}

#[test]
fn a_site_has_one_channel_and_starts_with_a_package() {
    let nothing = Publisher::new().renew();
    assert!(matches!(nothing, Err(Error::Release(ReleaseProblem::NothingPublished))));
    let site = Publisher::with_releases(&["1.0.0"]).open_site().unwrap();
    let beta = Draft::new(&site, Some("beta"), &[]);
    assert_refused(beta, "this folder has the channel `stable`, not `beta`");
}

#[test]
fn a_rebuilt_package_gets_a_new_revision_and_the_same_bytes_change_nothing() {
    let publisher = Publisher::new();
    let first = [publisher.package("1.0.0", "hip-a", "gfx1030")];
    publisher.release(&first).unwrap();
    let is_changed = publisher.draft(|mut draft| {
        draft.release(&first, false)?;
        Ok(draft.is_changed())
    });
    assert!(!is_changed.unwrap());

    let wider = [publisher.package("1.0.0", "hip-a", "gfx1030 gfx1032")];
    let entries = publisher.publish(|draft| draft.release(&wider, true)).unwrap().entries();
    assert_eq!(entries[0].revision, 2);
    assert_eq!(entries[0].url, "1.0.0/demo-1.0.0-linux-x86_64-hip-a-r2.zip");
    assert!(publisher.path("site/1.0.0/SHA256SUMS-2").exists());
}

#[test]
fn an_attached_file_needs_a_free_name_and_a_new_archive() {
    let publisher = Publisher::with_releases(&["1.0.0"]);
    let attached = publisher.draft(|mut draft| draft.attach("notes.txt".as_ref()));
    assert!(!attached.unwrap());
    let package = [publisher.cpu_package("2.0.0")];
    for name in ["SHA256SUMS", "x.minisig", "demo-2.0.0-linux-x86_64-cpu-cpu.zip", "notes.txt"] {
        let result = publisher.draft(|mut draft| {
            draft.release(&package, false)?;
            assert!(draft.attach("notes.txt".as_ref())?);
            draft.attach(name.as_ref())
        });
        assert_refused(result, &format!("the name {name} is taken"));
    }
}

#[test]
fn a_withdrawal_goes_back_to_the_last_good_version() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0", "3.0.0"]);
    for (withdrawn, current) in
        [("2.0.0", Some("3.0.0")), ("3.0.0", Some("1.0.0")), ("1.0.0", None)]
    {
        let feed = publisher.publish(|draft| draft.withdraw(withdrawn, "x")).unwrap();
        assert_eq!(feed.version.as_deref(), current);
        assert_eq!(feed.entries().first().map(|entry| entry.version.as_str()), current);
    }
}

#[test]
fn a_withdrawal_reads_no_more_history_than_it_needs() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0", "3.0.0"]);
    let never = publisher.stage(|draft| draft.withdraw("4.0.0", "x")).unwrap_err();
    assert!(never.to_string().ends_with("the versions are [1.0.0, 2.0.0, 3.0.0]"), "{never}");

    std::fs::remove_file(publisher.path("site/feed-1.json")).unwrap();
    let feed = publisher.publish(|draft| draft.withdraw("3.0.0", "x")).unwrap();
    assert_eq!(feed.entries()[0].version, "2.0.0");
}

#[test]
fn a_pointer_that_was_turned_back_undoes_no_withdrawal() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0"]);
    publisher.publish(|draft| draft.withdraw("2.0.0", "x")).unwrap();
    publisher.point_at(2);
    assert!(!publisher.open_site().unwrap().is_live());
    publisher.renew().unwrap();
    assert_eq!(publisher.fetch(&mut client(&[A])).unwrap().version.unwrap(), "1.0.0");
}

#[test]
fn archives_go_under_the_versions_tag_unless_it_is_published_without_them() {
    let publisher = Publisher::new();
    let packages = [publisher.cpu_package("1.0.0")];
    for (published, tag) in [
        (None, "v1.0.0/"),
        (Some(vec![packages[0].sha256()]), "v1.0.0/"),
        (Some(vec![]), "add-1.0.0-"),
    ] {
        let mut tags = ReleaseTags::new("the host", "http://127.0.0.1/download");
        if let Some(files) = published {
            tags.add("v1.0.0", files);
        }
        let site = Site::open_releases(&publisher.path("none"), tags.clone(), &[], &[]).unwrap();
        let mut draft = Draft::new(&site, None, &[]).unwrap();
        draft.release(&packages, false).unwrap();
        let url = &draft.entries()[0].url;
        assert!(tags.path(url).unwrap().starts_with(tag), "{url}");
    }
}

#[test]
fn strata_takes_only_versions_of_three_or_four_numbers() {
    for (version, is_valid) in [
        ("1.2.3", true),
        ("1.2.3.4", true),
        ("1.2", false),
        ("1.2.3.4.5", false),
        ("1.2.3-rc1", false),
    ] {
        assert_eq!(strata::check_version(version).is_ok(), is_valid, "{version}");
    }
}

#[test]
fn a_version_stays_published_when_the_pointer_is_lost() {
    for versions in [&["1.0.0"][..], &["0.9.0", "1.0.0"]] {
        let publisher = Publisher::with_releases(versions);
        std::fs::remove_file(publisher.path("site/latest.json")).unwrap();
        let other = publisher.package("1.0.0", "cpu-other", "");
        assert_refused(publisher.release(&[other]), "version 1.0.0 is published");
    }
}

#[test]
fn a_version_that_the_pointer_never_reached_is_not_published() {
    let publisher = Publisher::with_releases(&["1.0.0", "11.0.0"]);
    publisher.point_at(1);
    let other = publisher.package("1.0.0", "cpu-other", "");
    assert_refused(publisher.release(&[other]), "version 1.0.0 is published");
    let feed = publisher.release(&[publisher.cpu_package("1.1.0")]).unwrap();
    assert_eq!((feed.sequence, feed.version.as_deref()), (3, Some("1.1.0")));
}

#[test]
fn a_killed_releases_withdrawal_stays_when_its_packages_go() {
    let publisher = Publisher::with_releases(&["1.0.0", "3.0.0"]);
    publisher.publish(|draft| draft.withdraw("3.0.0", "x")).unwrap();
    publisher.point_at(2);
    assert_refused(publisher.release(&[publisher.cpu_package("3.0.0")]), "has been withdrawn");
    publisher.release(&[publisher.cpu_package("2.0.0")]).unwrap();
}
