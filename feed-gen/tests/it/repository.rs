//! The ways of writing a repository on GitHub.

use fatship_feed_gen::{Error, Repository};

#[test]
fn a_feeds_address_is_a_repository_something_else_or_an_error() {
    for address in ["github:acme/demo", "GitHub:acme/demo/", "github:acme/demo.git"] {
        let repository = Repository::from_feed_address(address).unwrap().unwrap();
        assert_eq!(repository.to_string(), "acme/demo");
        assert_eq!(repository.feed_address(), "github:acme/demo");
    }
    for address in ["", "site", "acme/demo", "https://github.com/acme/demo", "github€"] {
        assert!(Repository::from_feed_address(address).is_none(), "{address}");
    }
    for rest in ["", "acme", "acme/", "acme/..", "acme/../x", "//acme/demo", "gitlab.com/acme"] {
        let result = Repository::from_feed_address(&format!("github:{rest}"));
        assert!(matches!(result, Some(Err(Error::NotARepository { text })) if text == rest));
    }
}

#[test]
fn a_repository_is_found_in_an_address_on_github_only() {
    for (address, is_found) in [
        ("github:acme/demo", true),
        ("https://github.com/acme/demo/releases/latest/download", true),
        ("https://user:token@github.com/acme/demo.git\n", true),
        ("git@github.com:acme/demo.git", true),
        ("ssh://git@github.com/acme/demo", true),
        ("https://github.com/acme", false),
        ("https://example.org/github.com/acme/demo", false),
        ("acme/demo", false),
    ] {
        let expected = Repository::named("acme/demo").filter(|_| is_found);
        assert_eq!(Repository::at(address), expected, "{address}");
    }
}
