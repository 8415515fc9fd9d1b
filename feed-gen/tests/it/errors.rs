//! How an error gives its problem and its fix.

use std::io;

use fatship_feed_gen::{Error, PublishProblem, ReleaseProblem};
use fatship_packaging::FileError;

#[test]
fn the_message_is_the_problem_and_then_the_fix() {
    let too_new = fatship_packaging::Error::TooNew { archive: "a.zip".into(), schema: 9 };
    let cases: [(Error, &str, Option<&str>); 6] = [
        (
            Error::Missing { source_name: "a; b".into(), file: "f".into() },
            "a; b has no f",
            Some("check the feed's address"),
        ),
        (
            PublishProblem::DamagedFile { file: "f".into() }.into(),
            "f is missing or damaged",
            Some("restore it, or stage the release again"),
        ),
        (Error::Malformed { file: "f".into(), problem: "x".into() }, "f cannot be read: x", None),
        (
            too_new.into(),
            "a.zip has manifest schema 9, which is newer than this program",
            Some("update it"),
        ),
        (
            io::Error::from(FileError::IsFolder { path: "keys".into() }).into(),
            "keys is a folder",
            Some("name the file in it"),
        ),
        (io::Error::other("no space").into(), "no space", None),
    ];
    for (error, problem, fix) in cases {
        assert_eq!(error.problem(), problem);
        assert_eq!(error.fix().as_deref(), fix);
        let message = fix.map_or(problem.to_owned(), |fix| format!("{problem}; {fix}"));
        assert_eq!(error.to_string(), message);
        // A program that prints the chain of sources must not print the problem twice.
        assert!(std::error::Error::source(&error).is_none(), "{error}");
    }
}

#[test]
fn only_the_fix_names_a_flag() {
    let adding = ReleaseProblem::AddingToOtherVersion { version: "2.0.0".into(), published: None };
    for error in [adding.into(), Error::Replayed { found: 1, seen: 2 }] {
        assert!(!error.problem().contains("--"), "{error}");
        assert!(error.fix().unwrap().contains("--"), "{error}");
    }
}
