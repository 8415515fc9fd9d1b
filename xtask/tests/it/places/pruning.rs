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
    shop.release(&[
        "--key",
        "a/fatship.key",
        "--key",
        "b/fatship.key",
        "--retire-key",
        "a/fatship.pub",
    ])
    .ok();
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
    change(&shop, &["--withdraw", "2", "--reason", "old"]).fails(&["has been pruned", "[3, 5, 6]"]);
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
fn nothing_is_removed_while_a_kept_feed_is_damaged() {
    let shop = five_versions();
    shop.edit("site/feed-6.json", "demo-4", "demo-0");
    let before = files(&shop, "site");
    change(&shop, &["--renew", "--keep", "2"]).fails(&["feed-6.json"]);
    assert_eq!(files(&shop, "site"), before);
}
