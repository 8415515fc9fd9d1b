//! What a second run takes over from a first, and what GitHub is told of a release.

use super::Publisher;
use super::standin::Fault;

#[test]
fn a_damaged_signature_in_a_draft_is_sent_again_and_a_valid_one_is_kept() {
    let publisher = Publisher::new();
    let archive = publisher.cpu("1.0.0", "cpu");
    publisher.github.before(|_, line| line.contains("PATCH").then_some(Fault::Refused));
    publisher.release(&["--retries", "0", &archive]).fails(&[]);
    publisher.github.before(|_, _| None);
    {
        let mut state = publisher.github.state();
        let mut assets = state.releases.iter_mut().flat_map(|release| &mut release.assets);
        let asset = assets.find(|asset| asset.name.ends_with(".zip.minisig")).unwrap();
        let middle = asset.bytes.len() / 3;
        asset.bytes[middle] = if asset.bytes[middle] == b'A' { b'B' } else { b'A' };
        asset.sha256 = Some(fatship_packaging::Digest::of(&asset.bytes));
    }
    let rerun = publisher.release(&["--json", &archive]).ok().json();
    let sent = crate::harness::words(&rerun["published"]);
    assert!(sent.contains("cpu.zip.minisig") && !sent.contains("SHA256SUMS"), "{sent}");
}

#[test]
fn a_rotation_that_is_run_again_has_nothing_left_to_do() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    let rotate =
        ["--key", "a/fatship.key", "--key", "b/fatship.key", "--retire-key", "a/fatship.pub"];
    publisher.release(&rotate).ok();
    publisher.release(&rotate).ok().says(&["Unchanged"]);
}

#[test]
fn a_nightly_in_pythons_form_is_marked_as_a_prerelease() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("7.10.0a20251120", "cpu")]).ok();
    assert_eq!(publisher.fields("v7.10.0a20251120")["prerelease"], true);
}

#[test]
fn the_notes_have_no_control_character_or_bidi_override_of_a_withdrawal() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    publisher.release(&["--withdraw", "1.0.0", "--reason", "a\x1b\u{202e}\u{9b}z"]).ok();
    let notes = publisher.fields("feed-2")["body"].clone();
    assert!(notes.as_str().unwrap().contains("is withdrawn: a   z"), "{notes}");
}

#[test]
fn a_version_stays_published_when_its_feed_is_not_the_latest_release() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    publisher.github.state().latest = Some("v1.0.0".into());
    let other = publisher.cpu("1.0.0", "other");
    publisher.release(&[&other]).fails(&["version 1.0.0 is published", "--add"]);
}
