//! Nightlies, promotion and pruning, in what is particular to GitHub.

use super::Publisher;
use super::standin::Fault;

impl Publisher {
    fn nightly(&self, version: &str, more: &[&str]) -> crate::harness::Run {
        self.release(&[&[&self.cpu(version, "cpu"), "--channel", "nightly"], more].concat())
    }

    fn tags(&self) -> String {
        self.names().into_keys().collect::<Vec<_>>().join(" ")
    }

    /// The version that a new client of the nightlies would get.
    fn nightly_version(&self) -> Option<String> {
        let from = ["pick", "--feed", "github:acme/demo", "--key", "a/fatship.pub", "--json"];
        let run = self.run(&[&from[..], &["--channel", "nightly", "--backend", "cpu"]].concat());
        (run.code == Some(0)).then(|| run.json()["version"].as_str().unwrap().to_owned())
    }
}

#[test]
fn a_nightly_is_a_pre_release_and_never_the_latest() {
    let publisher = Publisher::new();
    publisher.nightly("b100", &[]).ok();
    assert_eq!(publisher.tags(), "nightly-b100 nightly-feed-1");
    assert_eq!(publisher.github.state().latest, None);
    publisher.release(&[&publisher.cpu("b90", "cpu")]).ok();
    publisher.nightly("b101", &[]).ok();

    assert_eq!(publisher.github.state().latest.as_deref(), Some("feed-1"));
    for tag in ["nightly-b100", "nightly-b101", "nightly-feed-1", "nightly-feed-2"] {
        assert_eq!(publisher.fields(tag)["prerelease"], true, "{tag}");
    }
    let notes = publisher.fields("nightly-feed-2")["body"].to_string();
    assert!(notes.contains("--channel nightly") && notes.contains("nightly-feed-2/support.html"));
    assert_eq!(publisher.poll().unwrap().version.as_deref(), Some("b90"));
    assert_eq!(publisher.nightly_version().as_deref(), Some("b101"));
}

#[test]
fn a_promotion_uploads_no_archive_and_its_release_outlives_the_nightlies() {
    let publisher = Publisher::new();
    publisher.nightly("b1", &[]).ok();
    publisher.writes();
    publisher.release(&["--promote", "b1"]).ok();
    assert!(publisher.writes().iter().all(|line| !line.contains(".zip")));

    for version in ["b2", "b3", "b4"] {
        publisher.nightly(version, &["--keep", "1"]).ok();
    }
    let left = "feed-1 nightly-b1 nightly-b3 nightly-b4 nightly-feed-3 nightly-feed-4";
    assert_eq!(publisher.tags(), left);
    let references = publisher.github.state().git.references.clone();
    let tags: Vec<&str> = references.keys().filter_map(|name| name.strip_prefix("tags/")).collect();
    assert_eq!(tags.join(" "), left);
    publisher.install().ok();
    assert_eq!(publisher.running(), "b1");

    // Once stable is done with it, it goes. A version's own tag is the source's, and stays.
    for version in ["b5", "b6", "b7"] {
        publisher.release(&[&publisher.cpu(version, "cpu"), "--keep", "2"]).ok();
    }
    assert!(!publisher.tags().contains("nightly-b1") && !publisher.tags().contains("vb5"));
    assert!(publisher.github.state().git.references.contains_key("tags/vb5"));
}

#[test]
fn a_nightly_that_fails_at_a_step_of_the_branch_is_finished_by_a_rerun() {
    let publisher = Publisher::new();
    publisher.nightly("b1", &[]).ok();
    for (number, step) in (2..).zip(["/git/trees", "/git/commits", "/git/refs/"]) {
        let version = format!("b{number}");
        publisher.github.before(move |_, line| {
            (!line.starts_with("GET") && line.contains(step)).then_some(Fault::Refused)
        });
        publisher.nightly(&version, &["--retries", "0"]).fails(&["run the same command again"]);
        assert_eq!(publisher.nightly_version(), Some(format!("b{}", number - 1)));
        publisher.github.before(|_, _| None);
        publisher.nightly(&version, &[]).ok();
        assert_eq!(publisher.nightly_version(), Some(version));
    }
}

#[test]
fn a_branch_of_the_users_is_left_alone() {
    let publisher = Publisher::new();
    let branch = "heads/fatship-nightly".to_owned();
    publisher.github.state().git.references.insert(branch, "abc".into());
    publisher.nightly("b1", &[]).fails(&["fatship-nightly", "is not fatship's"]);
    assert_eq!(publisher.tags(), "");
}

#[test]
fn no_commit_is_named_for_a_tag_that_exists() {
    let publisher = Publisher::new();
    let archive = publisher.package("1.0.0", "linux-x86_64-cpu-cpu", "", |manifest, _| {
        manifest.commit = Some("abc".into());
    });
    publisher.github.state().has_other_workflows = true;
    let refused = publisher.release(&[&archive]).fails(&["push the tag \"v1.0.0\" first"]);
    assert!(!refused.stderr.contains("someone else"));

    publisher.github.state().git.references.insert("tags/v1.0.0".into(), "abc".into());
    publisher.release(&[&archive]).ok();
}
