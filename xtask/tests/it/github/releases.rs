//! Releases that go well.

use serde_json::json;

use super::{Publisher, TO};
use crate::harness::{SMALL, words};

#[test]
fn a_release_is_built_published_and_picked_from() {
    let publisher = Publisher::new();
    publisher.write("tool.exe", "MZ");
    let args = ["--variant", "rdna2", "--attach", "tool.exe"];
    publisher.release(&args).ok().says(&["clients get feed 1 from github:acme/demo"]);
    let names = publisher.names();
    assert_eq!(
        names["feed-1"],
        "feed-1.json feed-1.json.minisig latest.json support.html support.md"
    );
    let archive = "demo-1.0.0-linux-x86_64-hip-rdna2.zip";
    assert_eq!(
        names["v1.0.0"],
        format!(
            "SHA256SUMS SHA256SUMS.minisig {archive} {archive}.minisig tool.exe tool.exe.minisig"
        )
    );
    assert_eq!(publisher.github.state().latest.as_deref(), Some("feed-1"));
    let pick = publisher.json(&[
        "pick",
        "--feed",
        TO[1],
        "--key",
        "a/fatship.pub",
        "--platform",
        "linux-x86_64",
        "--gpu",
        "RX 6700 XT",
    ]);
    assert_eq!(pick["package"], "linux-x86_64-hip-rdna2");
    let verified = publisher.json(&["verify", "--key", "a/fatship.pub", TO[1]]);
    assert!(words(&verified["verified"]).contains(archive), "{verified}");

    for (name, bytes) in &publisher.github.published()["v1.0.0"] {
        publisher.write(&format!("downloads/{name}"), bytes);
    }
    assert_eq!(
        words(&publisher.json(&["verify", "--key", "a/fatship.pub", "downloads"])["verified"]),
        format!("SHA256SUMS {archive} tool.exe")
    );

    publisher.writes();
    publisher.release(&args).ok().says(&["feed 1 already has all this"]);
    assert_eq!(publisher.writes(), [""; 0]);

    publisher.release(&["--add", "--arch", "gfx1032"]).ok();
    let key = publisher.read("a/fatship.pub").lines().last().unwrap().to_owned();
    let notes = publisher.fields("feed-2")["body"]
        .as_str()
        .unwrap()
        .replace(&publisher.github.url, "")
        .replace(&key, "KEY");
    let tag = publisher.names().into_keys().next().unwrap();
    let lines = notes.lines().map(|line| {
        line.split(" kB")
            .next()
            .unwrap()
            .trim_end_matches(|c: char| c.is_ascii_digit() || "-. ".contains(c))
    });
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n").replace(&tag, "add"));
}

#[test]
fn cards_are_named_from_the_matrix_too_and_only_where_they_occur() {
    let publisher = Publisher::new();
    let declared = "catalog: { gfx1031: { like: gfx1031, cards: { RX 6000: RX 6777 } } }";
    publisher.matrix(&format!("{SMALL}{declared}"));
    publisher.release(&["--variant", "rdna2,cuda13"]).ok();
    let notes = publisher.fields("feed-1")["body"].to_string();
    assert!(notes.contains("RX 6777") && notes.contains("RTX 50 series"), "{notes}");
    // GB10 runs sm_120 code, but no x86-64 PC has one.
    assert!(!notes.contains("DGX") && !notes.contains("GB10"), "{notes}");
    let page =
        String::from_utf8_lossy(&publisher.github.published()["feed-1"]["support.md"]).into_owned();
    assert!(page.contains("| GB10, DGX Spark | Arm only |"), "{page}");
    assert_eq!(page.matches("GB10").count(), 1, "it needs no tester:\n{page}");
}

#[test]
fn a_feed_points_into_older_releases_through_add_renew_and_withdraw() {
    let publisher = Publisher::new();
    publisher.github.state().page_size = Some(2);
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    publisher.release(&["--add", &publisher.cpu("1.0.0", "more")]).ok();
    publisher.release(&["--renew"]).ok();
    let urls: Vec<String> =
        publisher.poll().unwrap().entries().into_iter().map(|entry| entry.url).collect();
    assert!(
        urls[0].contains("/download/v1.0.0/") && urls[1].contains("/download/add-1.0.0-"),
        "{urls:?}"
    );
    publisher.install().ok();
    assert_eq!(publisher.running(), "1.0.0");

    publisher.release(&[&publisher.cpu("1.1.0-rc.1+b7", "cpu")]).ok();
    assert_eq!(publisher.fields("v1.1.0-rc.1+b7")["prerelease"], true);
    publisher.install().ok();
    assert_eq!(publisher.running(), "1.1.0-rc.1+b7");

    publisher
        .release(&["--withdraw", "1.1.0-rc.1+b7", "--reason", "<b>bad</b> | [x](y) @all\n# 1"])
        .ok();
    let notes = publisher.fields("feed-5")["body"].clone();
    assert!(
        notes
            .as_str()
            .unwrap()
            .contains(r"&lt;b&gt;bad&lt;/b&gt; \| \[x\](y) @<!---->all #<!----> 1"),
        "{notes}"
    );
    publisher.install().ok();
    assert_eq!((publisher.running().as_str(), publisher.listed().len()), ("1.0.0", 2));
}

#[test]
fn a_client_that_missed_changes_of_keys_catches_up_from_the_latest_release() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    for (old, new) in [("a", "b"), ("b", "c")] {
        let keys = [old, new].map(|key| format!("{key}/fatship.key"));
        publisher
            .release(&[
                "--key",
                &keys[0],
                "--key",
                &keys[1],
                "--retire-key",
                &format!("{old}/fatship.pub"),
            ])
            .ok();
    }
    for version in ["1.1.0", "1.2.0"] {
        publisher.release(&["--key", "c/fatship.key", &publisher.cpu(version, "cpu")]).ok();
    }
    publisher.install().ok();
    assert_eq!(publisher.running(), "1.2.0");
}

#[test]
fn feed_and_publish_are_the_same_in_two_steps() {
    let publisher = Publisher::new();
    let archive = publisher.cpu("1.0.0", "cpu");
    let stage = |to| publisher.run(&["feed", "--key", "a/fatship.key", "--to", to, &archive]).ok();
    let publish = |to| publisher.run(&["publish", "--json", "--to", to]);
    stage("site");
    publish(TO[1]).fails(&["staged for another place", "--to github:acme/demo"]);
    stage(TO[1]);
    publish("site").fails(&["was staged for http"]);
    assert_eq!(publisher.writes(), [""; 0]);
    assert_eq!(publish(TO[1]).ok().json()["published"].as_array().unwrap().len(), 9);
    assert_eq!(publish(TO[1]).ok().json()["published"], json!([]));
    publisher.install().ok();
}

#[test]
fn a_dry_run_shows_each_action_and_changes_nothing() {
    let publisher = Publisher::new();
    publisher.write(
        "release-notes.tera",
        "\u{feff}{{ product }} {{ version }}\r\n{% for p in packages %}{{ p.name }}{% endfor %}",
    );
    let archive = publisher.cpu("1.0.0", "cpu");
    let shown = publisher.release(&["--dry-run", &archive]).ok().stdout;
    insta::assert_snapshot!(
        shown.lines().map(|line| line.split(" (").next().unwrap()).collect::<Vec<_>>().join("\n")
    );
    assert_eq!(publisher.writes(), [""; 0]);

    let shown = publisher.shop.release(&["--dry-run", &archive]).ok().stdout;
    assert!(shown.lines().count() == 10 && shown.ends_with("latest.json\n"), "{shown}");
    assert!(!publisher.dir.join("site").exists());
}

#[test]
fn other_peoples_releases_are_left_alone() {
    let publisher = Publisher::new();
    let by_hand = |tag: &str, draft: bool| {
        let mut state = publisher.github.state();
        let index = state.create(tag);
        assert!(state.update(index, &json!({ "draft": draft, "body": "mine" })).is_none());
    };
    by_hand("v1.0.0", true);
    by_hand("v1.0.0", false);
    publisher.github.state().without_digests = true;
    let archive = publisher.cpu("1.0.0", "cpu");
    publisher.release(&[&archive]).ok();
    let mine = |publisher: &Publisher| {
        publisher
            .github
            .state()
            .releases
            .iter()
            .filter(|release| release.fields["body"] == "mine" && release.assets.is_empty())
            .count()
    };
    assert_eq!(mine(&publisher), 2);

    // Whatever is marked as the latest hides the feed, until the next run.
    (0..150).for_each(|n| by_hand(&format!("app-{n}"), false));
    assert!(publisher.poll().is_err());
    publisher.release(&[&archive]).ok();
    assert_eq!(publisher.poll().unwrap().sequence, 2);
    publisher.install().ok();
}

#[test]
fn the_install_scripts_are_in_each_feeds_release_and_the_updater_is_sent_once() {
    let publisher = Publisher::new();
    let latest = format!("{}/acme/demo/releases/latest/download", publisher.github.url);
    let updater = crate::harness::fatship_update();
    let installer = serde_json::json!({ "url": latest, "fallback": "cpu", "updater": { "linux-x86_64": updater } });
    publisher.matrix(&format!("{}\ninstaller: {installer}", crate::harness::SMALL));
    let first = publisher.cpu("1.0.0", "cpu");
    let line = format!("curl -fsSL {latest}/install.sh | sh");
    publisher.release(&[&first, "--dry-run"]).ok().shows(&["## Install", &line]);
    publisher.release(&[&first]).ok();
    publisher.release(&[&first]).ok().says(&["Unchanged"]);
    let sent = publisher.release(&[&publisher.cpu("1.1.0", "cpu"), "--json"]).ok().json();
    let sent = sent["published"].to_string();
    assert!(sent.contains("install.sh") && !sent.contains("updater-"), "{sent}");

    publisher.shell(&format!(
        "export HOME=$PWD/home XDG_DATA_HOME=; {line} -s -- --no-modify-path; home/.local/bin/demo | grep 'ok 1.1.0'"
    ));
}
