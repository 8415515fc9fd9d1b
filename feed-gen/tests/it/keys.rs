//! Reading keys, and which keys a publisher may sign with, add and retire.

use std::path::Path;

use fatship_feed_gen::release::{SecretKey, strata};
use fatship_feed_gen::{Error, KeyProblem, PublicKey, Result};

use crate::publisher::Key::{A, B, C};
use crate::publisher::{Publisher, assert_refused};

#[track_caller]
fn problem<T>(result: Result<T>) -> KeyProblem {
    match result {
        Err(Error::Key(problem)) => problem,
        other => panic!("no problem with a key: {:?}", other.err()),
    }
}

fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_public_key_is_read_from_its_file_or_its_line() {
    let key = A.public();
    for text in [key.to_string(), key.to_file(), as_saved_on_windows(&key.to_file())] {
        assert_eq!(text.parse::<PublicKey>().as_ref(), Ok(key));
    }
    assert_eq!(PublicKey::load(key.to_string().as_ref()).unwrap(), *key);
    assert_eq!(key.id().to_string().parse(), Ok(key.id()));
}

#[test]
fn a_secret_key_that_is_given_as_a_public_one_is_not_quoted() {
    assert_eq!(problem(PublicKey::load(Path::new(A.file()))), KeyProblem::NotPublicKey);
}

#[test]
fn a_text_that_is_no_sound_secret_key_is_refused() {
    let parse = |text: &str| SecretKey::parse("k", text, || unreachable!());
    assert_eq!(parse(&as_saved_on_windows(A.file())).unwrap().public(), A.public());

    let cut = &A.file()[..A.file().len() - 9];
    for text in ["", "not base64", cut, &A.public().to_file()] {
        assert_eq!(problem(parse(text)), KeyProblem::NotSecretKey { name: "k".into() });
    }
    // This character is in the key's secret half.
    let mut line = A.file().lines().nth(1).unwrap().to_owned();
    let other = if &line[100..101] == "A" { "B" } else { "A" };
    line.replace_range(100..101, other);
    assert_eq!(problem(parse(&line)), KeyProblem::Damaged { name: "k".into() });
}

#[test]
fn a_publisher_must_sign_with_a_key_that_clients_trust() {
    let [a, b, c] = [A, B, C].map(|key| key.public().id());
    let mut publisher = Publisher::with_releases(&["1.0.0"]);
    let site = publisher.path("site").display().to_string();
    assert_eq!(
        problem(publisher.sign_with(&[B]).renew()),
        KeyProblem::FeedSignedByOther { site, signer: a, signing_keys: vec![b] }
    );
    publisher.also_trust = vec![A.public().clone()];
    assert_eq!(
        problem(publisher.renew()),
        KeyProblem::NotTrustedByClients { trusted: vec![a], signing_keys: vec![b] }
    );

    publisher.sign_with(&[B, A]).publish(|draft| draft.retire_key(a)).unwrap();
    assert_eq!(problem(publisher.renew()), KeyProblem::SigningWithRetired { key: a });
    publisher.sign_with(&[B]);
    for (result, expected) in [
        (publisher.stage(|draft| draft.add_key(A.public())), KeyProblem::AddingRetired { key: a }),
        (publisher.stage(|draft| draft.retire_key(b)), KeyProblem::RetiringLast { key: b }),
        (
            publisher.stage(|draft| draft.retire_key(c)),
            KeyProblem::RetiringUnknown { key: c, trusted: vec![b] },
        ),
    ] {
        assert_eq!(problem(result), expected);
    }
    // A rerun of the rotation is harmless.
    publisher.publish(|draft| draft.retire_key(a)).unwrap();
}

#[test]
fn a_strata_key_must_match_its_own_id() {
    let (secret, trusted) = strata::Key::generate().unwrap();
    strata::Key::parse("k", &secret).unwrap();
    for (text, words) in [
        (trusted, "k is not a secret Strata key"),
        (secret.replace("ed25519", "rsa"), "k is not a secret Strata key"),
        (secret.replace(r#""key_id": ""#, r#""key_id": "0"#), "does not belong"),
    ] {
        assert_refused(strata::Key::parse("k", &text), words);
    }
}
