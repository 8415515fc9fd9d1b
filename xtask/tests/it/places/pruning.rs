//! `release --keep`, and what `verify` says of a folder that was pruned by hand.

use super::{files, offered, release};
use crate::harness::Run;
use crate::shipping::Shop;

const WITH_B: [&str; 2] = ["--key", "b/fatship.key"];

/// Feeds 1 to 7: versions 1 and 2, a rotation, version 3, a renewal, and versions 4 and 5.
fn five_versions() -> Shop {
    let shop = Shop::new();
    shop.write("NOTICE", "A notice.");
    release(&shop, "1", &["--attach", "NOTICE"]).ok();
    release(&shop, "2", &[]).ok();
    shop.rotate_from_a_to_b();
    release(&shop, "3", &WITH_B).ok();
    change(&shop, &["--renew"]).ok();
    release(&shop, "4", &WITH_B).ok();
    release(&shop, "5", &WITH_B).ok();
    shop
}

fn change(shop: &Shop, args: &[&str]) -> Run {
    shop.release(&[&WITH_B, args].concat())
}

fn verify(shop: &Shop, key: &str) -> Run {
    shop.run(&["verify", "--key", key, "site"])
}

#[test]
fn it_shows_what_goes_and_leaves_what_is_needed_and_the_users_files() {
    let shop = five_versions();
    shop.write("site/index.html", "").write("site/1/notes.txt", "").write("site/docs/a.zip", "");
    change(&shop, &["--withdraw", "4", "--reason", "slow"]).ok();
    let before = files(&shop, "site");
    let shown = change(&shop, &["--renew", "--keep", "2", "--dry-run"])
        .ok()
        .says(&["3 versions will go: 4, 2, 1"]);
    assert_eq!(files(&shop, "site"), before);

    change(&shop, &["--renew", "--keep", "2"]).ok();
    let after = files(&shop, "site");
    let announced = shown.stdout.lines().filter_map(|line| line.strip_prefix("would remove "));
    assert_eq!(&before - &after, announced.map(str::to_owned).collect());
    let unsigned =
        after.iter().filter(|file| !file.ends_with(".minisig") && !file.starts_with("support"));
    assert_eq!(
        unsigned
            .map(|file| file.replace("-linux-x86_64-cpu-cpu", ""))
            .collect::<Vec<_>>()
            .join(" "),
        "1/notes.txt 3/SHA256SUMS 3/demo-3.zip 5/SHA256SUMS 5/demo-5.zip docs/a.zip \
         feed-3.json feed-5.json feed-8.json feed-9.json index.html latest.json"
    );
    verify(&shop, "a/fatship.pub").ok();

    // A later release without --keep removes nothing, and a withdrawal still finds its way back.
    release(&shop, "6", &WITH_B).ok();
    assert!(after.is_subset(&files(&shop, "site")));
    change(&shop, &["--withdraw", "7", "--reason", "old"]).fails(&["never published", "[3, 5, 6]"]);
    change(&shop, &["--withdraw", "2", "--reason", "old"])
        .ok()
        .says(&["taken to have been pruned"]);
    for (withdrawn, then) in [("6", "5"), ("5", "3")] {
        change(&shop, &["--withdraw", withdrawn, "--reason", "slow"]).ok();
        assert_eq!(offered(&shop, "site", "stable"), then);
    }
}

#[test]
fn verify_notices_each_file_that_a_rotation_or_a_withdrawal_needs() {
    let shop = five_versions();
    let rotation = "a client with an earlier key cannot follow";
    let withdrawal = "a withdrawal could not go back";
    let without = |file: &str, words: &[&str]| {
        shop.shell(&format!("mv site/{file} aside"));
        verify(&shop, "b/fatship.pub").fails(words);
        shop.shell(&format!("mv aside site/{file}"));
        verify(&shop, "b/fatship.pub").ok();
    };
    for is_pruned in [false, true] {
        without("feed-3.json", &[rotation, "feed-3.json"]);
        without("feed-3.json.minisig", &[rotation]);
        without("feed-6.json", &[withdrawal, "feed-6.json"]);
        without("4", &[withdrawal, "demo-4"]);
        if is_pruned {
            without("3", &[withdrawal, "demo-3"]);
        }
        change(&shop, &["--renew", "--keep", "3"]).ok();
    }
}

#[test]
fn verify_reads_every_channel() {
    let shop = Shop::new();
    release(&shop, "1", &[]).ok();
    for version in ["2", "3"] {
        release(&shop, version, &["--channel", "nightly"]).ok();
    }
    verify(&shop, "a/fatship.pub").ok().shows(&["nightly/feed-2.json: ok"]);
    shop.shell("rm -r site/nightly/2");
    verify(&shop, "a/fatship.pub").fails(&["a withdrawal could not go back"]);
}

#[test]
fn nothing_is_removed_while_a_kept_feed_is_damaged() {
    let shop = five_versions();
    shop.edit("site/feed-6.json", "demo-4", "demo-0");
    let before = files(&shop, "site");
    change(&shop, &["--renew", "--keep", "2"]).fails(&["feed-6.json"]);
    assert_eq!(files(&shop, "site"), before);
}

#[test]
fn a_version_that_never_went_live_does_not_displace_the_one_that_clients_have() {
    for is_pruned in [false, true] {
        let shop = Shop::new();
        release(&shop, "1", &[]).ok();
        release(&shop, "2", if is_pruned { &["--keep", "5"] } else { &[] }).ok();
        let pointer = shop.read("site/latest.json");
        release(&shop, "3", &[]).ok();
        shop.write("site/latest.json", pointer);
        release(&shop, "4", &["--keep", "2"]).ok().says(&["will go: 1, 3"]);
        shop.release(&["--withdraw", "4", "--reason", "slow"]).ok();
        assert_eq!(offered(&shop, "site", "stable"), "2");
    }
}

#[test]
fn a_folder_that_was_pruned_by_hand_can_be_pruned() {
    let shop = five_versions();
    shop.shell("rm -r site/2 site/feed-2.json*");
    release(&shop, "6", &["--key", "b/fatship.key", "--keep", "3"]).ok();
    assert!(!shop.dir.join("site/1").exists() && !shop.dir.join("site/3").exists());
    verify(&shop, "a/fatship.pub").ok();
}
