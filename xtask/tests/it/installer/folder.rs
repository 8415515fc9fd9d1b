//! What a plain install folder remembers.

use super::{CPU, Publisher};
use crate::harness::{Run, SMALL, fatship_update};

#[test]
fn the_folder_alone_updates_and_starts_its_engine() {
    let publisher = Publisher::new();
    let shop = &publisher.shop;
    shop.matrix(SMALL);
    let update = |args: &[&str]| -> Run {
        let mut command = shop.command(fatship_update().to_str().unwrap());
        command.current_dir(shop.dir.join("a")).args(args).output().unwrap().into()
    };
    publisher.package("1.0.0", CPU, "", true);
    shop.release(&["packages/1.0.0", "--channel", "beta"]).ok();
    update(&["install", "--root", "../root"]).fails(&["does not remember a feed", "--feed"]);
    update(&["run", "--root", "../root"]).says(&["no engine is installed"]);

    // With no list of backends to fall back to, the CPU package must be asked for.
    let first = [
        "install",
        "--root",
        "root",
        "--feed",
        "site",
        "--key",
        "a/fatship.pub",
        "--channel",
        "beta",
    ];
    shop.run(&first).fails(&["add --backend cpu"]);
    let stable = shop.json(&[&first[..], &["--backend", "cpu"]].concat())["stable_path"].clone();
    publisher.release("1.1.0", &[(CPU, "")]);
    assert_eq!(
        update(&["install", "--root", "../root", "--json"]).ok().json()["stable_path"],
        shop.dir.join("a/../root/current").to_str().unwrap()
    );
    assert_eq!(stable, shop.dir.join("root/current").to_str().unwrap());
    assert_eq!(
        update(&["run", "--root", "../root", "--", "--json"]).ok().stdout,
        "cpu|1.1.0||--json|"
    );
    shop.shell("root/current/main | grep 1.1.0");
    update(&["rollback", "--root", "../root"]).ok();
    shop.shell("root/current/main | grep 1.0.0");

    // A command line with --feed says everything.
    shop.run(&first).fails(&["add --backend cpu"]);
    shop.write("root/fatship-settings.json", "{");
    update(&["install", "--root", "../root"])
        .fails(&["fatship-settings.json is damaged", "--feed"]);
}
