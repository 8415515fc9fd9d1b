//! Which engine is current after an update, a refused feed or a rollback.

use std::fs;

use fatship_packaging::Digest;
use fatship_updater::{
    Backend, Error, Event, FolderProblem, Network, Pc, Platform, Source, Updater,
};
use serde_json::{Value, json};

use crate::shop::{INSTALL, PROGRAM, Shop, new_key};

fn pc(gpus: &[&str]) -> Pc {
    Pc::described(Platform::host().unwrap(), gpus).unwrap()
}

fn cpu_updater(shop: &Shop) -> Updater {
    let mut updater = shop.updater();
    updater.wish.backend = Some(Backend::Cpu);
    updater
}

/// The version that the current engine prints when it is run. All its files must be intact.
fn running(shop: &Shop) -> String {
    let engine = shop.updater().root().current().unwrap().unwrap();
    for file in &engine.manifest.files {
        assert_eq!(Digest::of_file(&engine.path.join(&file.path)).unwrap(), file.sha256);
    }
    let output = shop.command("sh").arg(engine.program().unwrap()).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split(' ').nth(1).unwrap().to_owned()
}

fn engine_count(shop: &Shop) -> usize {
    fs::read_dir(shop.path("root/engines")).unwrap().count()
}

#[test]
fn a_refused_feed_leaves_the_engine_as_it_was() {
    let shop = Shop::new();
    let update = || cpu_updater(&shop).update(&pc(&[]), &mut |_| {});
    shop.release_cpu("1.0.0");
    update().unwrap();
    let good = shop.release_cpu("2.0.0").feed(2);
    let refused = |words: &str| {
        let error = update().unwrap_err();
        assert!(matches!(error, Error::Feed(_)) && error.to_string().contains(words), "{error}");
        assert_eq!(running(&shop), "1.0.0");
        assert_eq!(engine_count(&shop), 1);
    };
    let edited = |sequence: u64, member: &str, value: Value| {
        let mut feed = good.clone();
        feed["sequence"] = json!(sequence);
        feed[member] = value;
        feed
    };

    let altered = edited(2, "version", json!("2.0.1"));
    fs::write(shop.path("site/feed-2.json"), altered.to_string()).unwrap();
    refused("feed-2.json was changed after key");
    fs::remove_file(shop.path("site/feed-2.json.minisig")).unwrap();
    refused("feed-2.json is not signed");

    let other_key = new_key();
    let own_key = shop.key();
    let claims_key = json!({ "trusted": [other_key.public()], "retired": [], "changed_in": [1] });
    for (sequence, key, feed, words) in [
        (3, &other_key, edited(3, "keys", claims_key), "signed by the unknown key"),
        (3, own_key, edited(3, "channel", json!("beta")), "for the channel `beta`, not `stable`"),
        (3, own_key, edited(3, "product", json!("x")), "for the product `x`, not `demo`"),
        (
            3,
            own_key,
            edited(3, "expires_at", json!("2020-01-01T00:00:00Z")),
            "the feed expired at 2020-01-01T00:00:00Z, and it is now 20",
        ),
        // The expired feed's number was stored.
        (2, own_key, good.clone(), "feed 2 is not newer than feed 3"),
        (9, own_key, good.clone(), "it is feed 2 under another name"),
    ] {
        shop.serve(sequence, &feed, key);
        refused(words);
    }

    // A rotation is stored although it brings no new engine.
    let mut rotation = shop.feed(1);
    rotation["sequence"] = json!(10);
    rotation["keys"]["trusted"] = json!([other_key.public()]);
    rotation["keys"]["retired"] = json!([own_key.public().id()]);
    shop.serve(10, &rotation, own_key);
    assert!(!update().unwrap().changed);
    shop.serve(11, &edited(11, "previous", Value::Null), own_key);
    refused("signed by the retired key");
}

#[test]
fn entries_that_this_program_cannot_read_are_skipped_and_counted() {
    let shop = Shop::new();
    let mut feed = shop.release_cpu("1.0.0").feed(1);
    let mut known = feed["packages"][0].clone();
    let mut entries = Vec::new();
    for (member, value) in [
        ("platform", json!("plan9-mips")),
        ("format", json!("squashfs")),
        ("requires", json!(["magic"])),
        ("url", json!("../x.zip")),
    ] {
        // It would be picked for its size if it were read.
        let mut entry = known.clone();
        entry["name"] = json!(member);
        entry["size"] = json!(1);
        entry[member] = value;
        entries.push(entry);
    }
    known["novelty"] = json!(1);
    known["evidence"]["cpu"] = json!("blessed");
    entries.push(known.clone());
    feed["packages"] = json!(entries);
    feed["novelty"] = json!(1);
    shop.serve(1, &feed, shop.key());

    let engine = cpu_updater(&shop).update(&pc(&[]), &mut |_| {}).unwrap().engine;
    assert_eq!(known["name"], engine.manifest.name);
    let advice = shop.updater().pick(&pc(&["gfx1030"])).unwrap().advice;
    assert!(advice.last().unwrap().contains("it cannot read 4 of the feed's packages"));
}

#[test]
fn a_rollback_lasts_for_an_app_until_the_next_version() {
    let shop = Shop::new();
    let nothing = shop.command(PROGRAM).args(["rollback", "--root", "root"]).output().unwrap();
    assert_eq!(nothing.status.code(), Some(1));
    assert!(String::from_utf8(nothing.stderr).unwrap().contains("no previous engine"));

    let updater = cpu_updater(&shop);
    let mut events = Vec::new();
    for version in ["1.0.0", "2.0.0"] {
        shop.release_cpu(version);
        assert!(updater.update(&pc(&[]), &mut |event| events.push(event)).unwrap().changed);
    }
    assert!(matches!(
        events[..3],
        [Event::Picked { .. }, Event::Downloading { .. }, Event::Testing]
    ));
    assert_eq!(shop.json("rollback --root root")["version"], "1.0.0");
    assert!(!updater.update(&pc(&[]), &mut |_| {}).unwrap().changed);
    assert_eq!(running(&shop), "1.0.0");

    shop.release_cpu("3.0.0");
    updater.update(&pc(&[]), &mut |_| {}).unwrap();
    let status = shop.json("status --root root");
    assert_eq!([&status["version"], &status["previous"]["version"]], ["3.0.0", "1.0.0"]);

    // A repair does not push out the previous engine.
    fs::write(status["program"].as_str().unwrap(), "damaged").unwrap();
    assert_eq!(shop.json(INSTALL)["changed"], true);
    assert_eq!(running(&shop), "3.0.0");
    assert_eq!(engine_count(&shop), 2);
}

#[test]
fn a_self_built_engine_stays_until_the_feed_covers_its_card() {
    const UPDATE: &str = "install --root root --feed site --key fatship.pub --gpu gfx1032";
    let shop = Shop::new();
    let packages = [&["gfx1030"][..], &[]].map(|archs| shop.package("1.0.0", archs, |_| {}));
    shop.publish(|draft| draft.release(&packages, false));
    let own = shop.package("0.9.0", &["gfx1032"], |_| {}).manifest.archive_name();
    let installed = shop.json(&format!("install --root root --file {own} --gpu gfx1032"));
    assert_eq!(installed["self_built"], true);

    let mut overridden = shop.command(PROGRAM);
    overridden.args(UPDATE.split(' ')).env("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    let output = overridden.output().unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"Kept"), "{output:?}");
    assert_eq!(shop.json(UPDATE)["changed"], false);
    assert_eq!(running(&shop), "0.9.0");

    let wider = shop.package("1.0.0", &["gfx1030", "gfx1032"], |_| {});
    shop.publish(|draft| draft.release(&[wider], true));
    assert_eq!(shop.json(UPDATE)["self_built"], false);
    assert_eq!(running(&shop), "1.0.0");
}

#[test]
fn a_folder_that_cannot_be_used_is_refused_with_its_cause_and_its_fix() {
    for (file, content, cause, fix) in [
        ("engines/mine", "", FolderProblem::NotAnInstallFolder, "choose an empty folder"),
        ("state.json", r#"{"schema":2}"#, FolderProblem::NewerState, "use that one"),
    ] {
        let shop = Shop::new();
        fs::create_dir_all(shop.path("root/engines")).unwrap();
        fs::write(shop.path("root").join(file), content).unwrap();
        let error = cpu_updater(&shop).update(&pc(&[]), &mut |_| {}).unwrap_err();
        assert!(matches!(&error, Error::Folder { problem, .. } if *problem == cause), "{error}");
        assert_eq!(error.problem(), format!("{}: {cause}", shop.path("root").display()));
        assert_eq!(error.fix().unwrap(), fix);
        assert_eq!(error.to_string(), format!("{}; {fix}", error.problem()));
    }
}

#[test]
fn a_malformed_repository_is_refused_before_any_request() {
    let error = Error::from(Source::new("github:acme", &Network::default()).err().unwrap());
    assert_eq!(error.problem(), "`acme` is not a repository's name");
    assert_eq!(error.fix().unwrap(), "write github:OWNER/REPO");
}
