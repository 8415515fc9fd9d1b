//! Which feeds a client accepts: signatures, product, channel, sequence, expiry and keys.

use std::cell::Cell;
use std::time::Duration;
use std::{fs, io};

use fatship_feed_gen::{Error, Fetch, Folder, Trust};
use serde_json::json;

use crate::publisher::Key::{A, B, C};
use crate::publisher::{LIFETIME, NOW, Publisher, assert_refused, client};

fn remove(publisher: &Publisher, file: &str) {
    fs::remove_file(publisher.path(file)).unwrap();
}

fn write(publisher: &Publisher, file: &str, content: &str) {
    fs::write(publisher.path(file), content).unwrap();
}

#[test]
fn a_bad_feed_is_refused_and_teaches_the_client_nothing() {
    type Damage = fn(&Publisher);
    let cases: [(Damage, &str); 16] = [
        (|p| remove(p, "site/latest.json"), "has no latest.json"),
        (|p| write(p, "site/latest.json", "<html>"), "is a web page"),
        (|p| write(p, "site/latest.json", r#"{"schema":2}"#), "has schema 2, which is newer"),
        (|p| write(p, "site/latest.json", &" ".repeat(20_000)), "over the limit of 16 KiB"),
        (|p| p.point_at(7), "has no feed-7.json"),
        (|p| write(p, "site/feed-2.json", "{}"), "feed-2.json was changed after key"),
        (|p| remove(p, "site/feed-2.json.minisig"), "feed-2.json is not signed"),
        (|p| write(p, "site/feed-2.json.minisig", "x"), "it is not a minisign signature"),
        (|p| p.serve_edited(3, B, |_| {}), "signed by the unknown key"),
        (
            // A feed cannot vouch for the key that signs it.
            |p| {
                let keys = json!({ "trusted": [B.public()], "retired": [], "changed_in": [1] });
                p.serve_edited(3, B, |feed| feed["keys"] = keys);
            },
            "signed by the unknown key",
        ),
        (
            |p| p.serve_edited(3, A, |feed| feed["channel"] = json!("beta")),
            "for the channel `beta`, not `stable`",
        ),
        (
            |p| p.serve_edited(3, A, |feed| feed["product"] = json!("other")),
            "for the product `other`, not `demo`",
        ),
        (|p| p.serve_edited(3, A, |feed| feed["schema"] = json!(2)), "feed-3.json has schema 2"),
        (|p| p.point_at(1), "feed 1 is not newer than feed 2"),
        (
            |p| p.serve_edited(2, A, |feed| feed["version"] = json!("6.6.6")),
            "feed 2 is not newer than feed 2",
        ),
        (
            |p| p.serve_edited(9, A, |feed| feed["sequence"] = json!(2)),
            "it is feed 2 under another name",
        ),
    ];
    for (damage, words) in cases {
        let publisher = Publisher::with_releases(&["1.0.0", "2.0.0"]);
        let mut trust = client(&[A]);
        publisher.fetch(&mut trust).unwrap();
        let before = trust.clone();
        damage(&publisher);
        assert_refused(publisher.fetch(&mut trust), words);
        assert_eq!(trust, before, "{words}");
    }
}

#[test]
fn the_same_feed_is_accepted_again_and_a_later_one_may_skip_numbers() {
    let publisher = Publisher::with_releases(&["1.0.0"]);
    let mut trust = client(&[A]);
    publisher.fetch(&mut trust).unwrap();
    let before = trust.clone();
    assert_eq!(publisher.fetch(&mut trust).unwrap().sequence, 1);
    assert!(!trust.has_learned_since(&before));

    publisher.serve_edited(50, A, |_| {});
    assert_eq!(publisher.fetch(&mut trust).unwrap().sequence, 50);
    assert!(trust.has_learned_since(&before));
}

#[test]
fn each_channel_has_a_sequence_of_its_own() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0"]);
    let mut trust = client(&[A]);
    publisher.fetch(&mut trust).unwrap();
    publisher.serve_edited(1, A, |feed| feed["channel"] = json!("beta"));
    assert_eq!(trust.newest(&publisher.site(), "beta", NOW).unwrap().link.sequence, 1);
}

#[test]
fn a_feed_is_valid_up_to_the_second_of_its_expiry() {
    let site = Publisher::with_releases(&["1.0.0"]);
    let end = NOW + LIFETIME;
    let second = Duration::from_secs(1);
    // A clock that is behind the publisher's does no harm.
    for (now, is_valid) in [(NOW - LIFETIME, true), (NOW, true), (end, true), (end + second, false)]
    {
        match client(&[A]).newest(&site.site(), "stable", now) {
            Ok(_) => assert!(is_valid, "{now}"),
            Err(Error::Expired { expires_at, .. }) => assert!(!is_valid && expires_at == end),
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn an_expired_feed_still_raises_the_sequence_and_a_publisher_may_read_it() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0"]);
    publisher.serve_edited(3, A, |feed| feed["expires_at"] = json!("2020-01-01T00:00:00Z"));
    client(&[A]).newest_of_any_age(&publisher.site(), None).unwrap();

    let mut trust = client(&[A]);
    let expired = format!("the feed expired at 2020-01-01T00:00:00Z, and it is now {NOW}");
    assert_refused(publisher.fetch(&mut trust), &expired);
    publisher.point_at(2);
    assert_refused(publisher.fetch(&mut trust), "feed 2 is not newer than feed 3");
}

#[test]
fn a_client_that_missed_several_rotations_catches_up() {
    let mut publisher = Publisher::with_releases(&["1.0.0"]);
    let mut installed = client(&[A]);
    publisher.fetch(&mut installed).unwrap();

    let retire_a = publisher.publish(|draft| draft.retire_key(A.public().id()));
    assert_refused(retire_a, "nobody could sign another feed");
    let rotated = publisher.publish(|draft| {
        draft.add_key(B.public())?;
        draft.retire_key(A.public().id())
    });
    rotated.unwrap();
    assert_refused(publisher.renew(), "has been retired");
    publisher.also_trust = vec![A.public().clone()];
    publisher.sign_with(&[B]).renew().unwrap();
    publisher.also_trust.clear();
    publisher.sign_with(&[B, C]).publish(|draft| draft.retire_key(B.public().id())).unwrap();
    publisher.sign_with(&[C]);
    let newest = publisher.release(&[publisher.cpu_package("2.0.0")]).unwrap();
    assert_eq!(newest.keys.changed_in, [2, 4]);

    for mut trust in [installed, client(&[A]), client(&[B]), client(&[C])] {
        assert_eq!(publisher.fetch(&mut trust).unwrap().version.unwrap(), "2.0.0");
    }
}

#[test]
fn a_retired_key_is_never_trusted_again_even_if_the_app_still_gives_it() {
    let mut publisher = Publisher::with_releases(&["1.0.0"]);
    publisher.sign_with(&[A, B]).publish(|draft| draft.retire_key(A.public().id())).unwrap();
    let mut trust = client(&[A]);
    publisher.fetch(&mut trust).unwrap();

    let mut next_run = stored(&trust);
    next_run.add_keys([A.public().clone()]);
    publisher.serve_edited(3, A, |_| {});
    assert_refused(publisher.fetch(&mut next_run), "signed by the retired key");
}

#[test]
fn only_the_keys_that_a_feed_lists_are_stored() {
    let publisher = Publisher::with_releases(&["1.0.0"]);
    let mut trust = client(&[A, C]);
    publisher.fetch(&mut trust).unwrap();
    for (key, is_trusted) in [(A, true), (C, false)] {
        publisher.serve_edited(2, key, |_| {});
        assert_eq!(publisher.fetch(&mut stored(&trust)).is_ok(), is_trusted, "{key:?}");
    }
}

/// What is left of a client's trust on its next run.
fn stored(trust: &Trust) -> Trust {
    serde_json::from_value(json!(trust)).unwrap()
}

#[test]
fn any_of_a_feeds_signers_is_enough() {
    let mut publisher = Publisher::new();
    publisher.sign_with(&[A, B]);
    publisher.release(&[publisher.cpu_package("1.0.0")]).unwrap();
    for (key, is_accepted) in [(A, true), (B, true), (C, false)] {
        assert_eq!(publisher.fetch(&mut client(&[key])).is_ok(), is_accepted, "{key:?}");
    }
}

#[test]
fn an_earlier_feed_is_checked_by_the_hash_in_the_next() {
    let publisher = Publisher::with_releases(&["1.0.0", "2.0.0"]);
    let site = publisher.site();
    let second = client(&[A]).newest(&site, "stable", NOW).unwrap();
    let first = second.previous(&site).unwrap().unwrap();
    assert_eq!(first.feed.version.as_deref(), Some("1.0.0"));
    assert!(first.previous(&site).unwrap().is_none());

    publisher.serve_edited(1, A, |_| {});
    assert_refused(second.previous(&site), "it is not the file that the next feed follows");
}

#[test]
fn a_pointer_that_moves_on_between_two_requests_is_followed() {
    /// A host whose first answer is the pointer to a feed that it no longer has.
    struct MovingHost {
        site: Folder,
        has_moved: Cell<bool>,
    }
    impl Fetch for MovingHost {
        fn name(&self) -> String {
            self.site.name()
        }

        fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
            if self.has_moved.replace(true) {
                return self.site.fetch(file, limit);
            }
            Ok(Some(br#"{"schema":1,"sequence":1}"#.to_vec()))
        }
    }
    for gone in ["site/feed-1.json", "site/feed-1.json.minisig"] {
        let publisher = Publisher::with_releases(&["1.0.0", "2.0.0"]);
        remove(&publisher, gone);
        let host = MovingHost { site: publisher.site(), has_moved: Cell::new(false) };
        assert_eq!(client(&[A]).newest(&host, "stable", NOW).unwrap().link.sequence, 2);
    }
}
