//! Several channels in one folder, and promotion between them.

use fatship_packaging::build::Role;

use super::{CPU, files, offered, release};
use crate::harness::SMALL;
use crate::shipping::Shop;
use crate::shipping::server::Server;

const NIGHTLY: [&str; 2] = ["--channel", "nightly"];

#[test]
fn a_second_channel_has_a_folder_within_the_first_that_is_a_whole_site() {
    let shop = Shop::new();
    release(&shop, "1.0", &[]).ok();
    release(&shop, "1.1", &NIGHTLY).ok();
    assert_eq!(offered(&shop, "site", "stable"), "1.0");
    assert_eq!(offered(&shop, "site", "nightly"), "1.1");
    assert_eq!(offered(&shop, "site/nightly", "nightly"), "1.1");
    release(&shop, "1.1", &["--channel", "../up"])
        .fails(&["cannot share a place", "small letters"]);
    release(&shop, "1.1", &["--channel", "beta", "--key", "b/fatship.key"])
        .fails(&["share their keys"]);
    assert!(!shop.dir.join("up").exists() && !shop.dir.join("site/beta").exists());
}

#[test]
fn the_first_channel_takes_the_top_unless_it_has_a_folder() {
    for has_folder in [false, true] {
        let shop = Shop::new();
        if has_folder {
            shop.shell("mkdir -p site/nightly");
        }
        let first = release(&shop, "1.1", &NIGHTLY).ok();
        assert_eq!(first.stderr.contains("takes the top"), !has_folder);
        shop.release(&["--renew"]).ok().says(&["feed 2 of nightly"]);
        shop.run(&["verify", "--key", "a/fatship.pub", "site"]).ok();
        shop.release(&["--promote", "1.1"]).ok();
        if !has_folder {
            release(&shop, "1.2", &[]).fails(&["`nightly` at its top", "--channel"]);
        }
        release(&shop, "1.2", &["--channel", "stable"]).ok();

        let top = if has_folder { "stable" } else { "nightly" };
        assert!(shop.read("site/feed-1.json").contains(&format!(r#""channel": "{top}""#)));
        assert_eq!(offered(&shop, "site", "stable"), "1.2");
        assert_eq!(offered(&shop, "site", "nightly"), "1.1");
    }
}

#[test]
fn a_folder_within_with_keys_of_its_own_stays_a_place_of_its_own() {
    let shop = Shop::new();
    let archive = shop.package("1.1", CPU, "", |_, _| {});
    shop.run(&[
        "release",
        &archive,
        "--to",
        "site/beta",
        "--channel",
        "beta",
        "--key",
        "b/fatship.key",
    ])
    .ok();
    let before = files(&shop, "site/beta");
    release(&shop, "1.0", &[]).ok().says(&["a place of its own"]);
    shop.release(&["--renew"]).ok();
    shop.run(&["verify", "--key", "a/fatship.pub", "site"]).ok();
    assert_eq!(files(&shop, "site/beta"), before);
}

#[test]
fn the_first_key_leads_to_a_channel_that_began_after_a_rotation() {
    let shop = Shop::new();
    release(&shop, "1.0", &["--channel", "beta"]).ok();
    shop.rotate_from_a_to_b();
    release(&shop, "1.1", &NIGHTLY).fails(&["retired"]);
    release(&shop, "1.1", &["--channel", "nightly", "--key", "b/fatship.key"]).ok();
    assert_eq!(offered(&shop, "site", "nightly"), "1.1");
    shop.run(&["verify", "--key", "a/fatship.pub", "--channel", "nightly", "site"]).ok();
}

#[test]
fn a_rotation_fails_if_it_cannot_reach_a_channel() {
    let shop = Shop::new();
    release(&shop, "1.0", &[]).ok();
    release(&shop, "1.1", &NIGHTLY).ok();
    let both = ["--key", "b/fatship.key", "--key", "a/fatship.key"];
    release(&shop, "1.1", &both).ok().says(&["keys of `nightly` have not changed"]);
    let retire = ["--retire-key", "a/fatship.pub"];
    shop.release(&[&both[..2], &retire].concat()).fails(&["`nightly` has not changed"]);
    shop.release(&[&both[..], &retire].concat()).ok();
    release(&shop, "1.2", &NIGHTLY).fails(&["retired"]);
}

#[test]
fn a_promotion_names_an_attached_file_that_it_leaves_behind() {
    let shop = Shop::new();
    shop.write("old.txt", "a").write("demo-1.0-symbols.zip", "b");
    release(&shop, "1.0", &["--channel", "nightly", "--attach", "old.txt"]).ok();
    shop.rotate_from_a_to_b();
    let added = shop.package("1.0", "linux-x86_64-cpu-more", "", |_, _| {});
    shop.release(&[&added, "--add", "--attach", "demo-1.0-symbols.zip", "--key", "b/fatship.key"])
        .ok();
    shop.release(&["--promote", "1.0", "--key", "b/fatship.key"])
        .ok()
        .says(&["old.txt is left behind"]);
    assert_eq!(shop.read("site/stable/1.0/demo-1.0-symbols.zip"), "b");
}

#[test]
fn a_change_to_one_channel_warns_of_the_other() {
    let shop = Shop::new();
    release(&shop, "1.0", &[]).ok();
    release(&shop, "1.1", &NIGHTLY).ok();
    shop.release(&["--promote", "1.1"]).ok();
    shop.release(&["--withdraw", "1.1", "--reason", "slow"])
        .ok()
        .says(&["`nightly` still has 1.1"]);
    shop.release(&["--add-key", "b/fatship.pub", "--channel", "stable"])
        .ok()
        .says(&["keys of `nightly` have not changed"]);
    let renewed = shop.release(&["--renew", "--json"]).ok().json();
    shop.run(&["feed", "--renew", "--to", "site", "--key", "a/fatship.key"])
        .ok()
        .says(&["`nightly`"]);
    assert_eq!(renewed["other_channels"][0]["channel"], "nightly");
}

#[test]
fn a_promotion_brings_the_attached_files_and_the_installer_and_can_be_repeated() {
    let shop = Shop::new();
    let installer =
        "installer: { url: https://example.org/demo, updater: { linux-x86_64: updater } }";
    shop.matrix(&format!("{SMALL}{installer}"))
        .write("updater", "a program")
        .write("NOTICE", "A notice.");
    shop.shell("mkdir -p site/nightly");
    release(&shop, "1.0", &["--channel", "nightly", "--attach", "NOTICE"])
        .ok()
        .says(&["example.org/demo/nightly/install.sh"]);
    assert!(
        shop.read("site/nightly/install.sh")
            .contains("'--feed=https://example.org/demo' '--channel=nightly'")
    );

    shop.shell("rm -r matrix.yaml updater NOTICE packages");
    shop.release(&["--promote", "1.0"]).ok().says(&["example.org/demo/install.sh"]);
    let (nightly, mut all) = (files(&shop, "site/nightly"), files(&shop, "site"));
    all.retain(|file| !file.starts_with("nightly/"));
    assert_eq!(all, nightly);
    shop.run(&["verify", "--key", "a/fatship.pub", "site"]).ok();
    shop.run(&["verify", "--key", "a/fatship.pub", "site/1.0"]).ok().shows(&["NOTICE: ok"]);
    shop.release(&["--promote", "1.0"]).ok().says(&["Unchanged"]);
}

#[test]
fn a_promotion_gets_a_releases_checks() {
    let shop = Shop::new();
    release(&shop, "1.1", &[]).ok();
    shop.release(&["--promote", "1.1"]).fails(&["no channel `nightly`", "[stable]"]);
    shop.release(&["--promote", "1.1", "--from", "stable"]).fails(&["that same channel"]);
    release(&shop, "1.0", &NIGHTLY).ok();
    let other_bytes = shop.package("1.1", CPU, "", |_, stage| {
        stage.add("more", Role::Data, &b"more"[..]).unwrap();
    });
    shop.release(&[&other_bytes, "--channel", "nightly"]).ok();
    release(&shop, "1.2", &NIGHTLY).ok();
    release(&shop, "1.3", &NIGHTLY).ok();
    let amd = shop.package("1.4", "linux-x86_64-hip-amd", "gfx1030", |_, _| {});
    shop.release(&[&amd, "--channel", "nightly", "--allow-drop"]).ok();
    shop.release(&["--withdraw", "1.2", "--reason", "slow", "--channel", "nightly"]).ok();
    shop.write("site/nightly/1.3/demo-1.3-linux-x86_64-cpu-cpu.zip", "other");

    let before = files(&shop, "site");
    for (args, words) in [
        (&["1.0"][..], "older than the published 1.1"),
        (&["1.1"], "already, with other packages"),
        (&["1.2"], "has been withdrawn"),
        (&["1.3"], "is missing or damaged"),
        (&["1.4"], "would drop cpu"),
        (&["1.4", "--allow-drop", "--min-evidence", "verified"], "below `verified`"),
        (&["1.4", "--arch", "gfx1030"], "builds nothing"),
        (&["1.5"], "the versions are [1.0, 1.1, 1.2, 1.3, 1.4]"),
    ] {
        shop.release(&[&["--promote"], args].concat()).fails(&[words]);
    }
    assert_eq!(files(&shop, "site"), before);
}

#[test]
fn a_plus_reaches_no_server() {
    let shop = Shop::new();
    release(&shop, "1.0+b7", &[]).ok();
    assert!(files(&shop, "site").iter().all(|file| !file.contains('+')));
    // A feed that an earlier fatship wrote has a `+` in its paths, as this address has.
    shop.shell("mkdir served && mv site served/c++");
    let server = Server::start(shop.dir.join("served"));
    shop.install(&format!("{}/c++", server.url));
    assert!(server.requests()[0].contains("/c%2B%2B/latest.json"));
}
