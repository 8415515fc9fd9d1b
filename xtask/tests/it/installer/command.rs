//! The product's own command.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use super::{CPU, HIP, Publisher, User, VULKAN};
use crate::harness::{fatship_update, run};
use crate::standin::{RX_6600, RX_7800_XT};
use crate::vulkan::{LLVMPIPE, RX_580};

fn installed(user: User, packages: &[(&str, &str)]) -> (Publisher, User) {
    let publisher = Publisher::new();
    publisher.release("1.0.0", packages);
    user.types(&publisher.line()).ok();
    publisher.server.requests();
    (publisher, user)
}

#[test]
fn it_passes_on_arguments_input_signals_and_the_status_with_no_network() {
    let (publisher, user) = installed(User::new(), &[(CPU, "")]);
    assert_eq!(user.sees("demo --help '' 'a b' -- self"), "cpu|1.0.0||--help||a b|--|self|");
    assert_eq!(user.sees("demo self run self --json"), "cpu|1.0.0||self|--json|");
    assert_eq!(user.sees("echo typed | demo cat"), "typed\n");
    assert_eq!(user.sees("demo exit 42; echo $?"), "42\n");

    let mut engine = user.command("exec demo wait").stdout(Stdio::piped()).spawn().unwrap();
    let mut pid = String::new();
    BufReader::new(engine.stdout.take().unwrap()).read_line(&mut pid).unwrap();
    assert_eq!(pid.trim(), engine.id().to_string());
    run("sh", &["-c", &format!("kill -TERM {pid}")]);
    assert_eq!(engine.wait().unwrap().signal(), Some(15));
    assert_eq!(publisher.server.requests(), [] as [String; 0]);
}

#[test]
fn it_probes_again_only_when_the_pc_has_changed() {
    let user = User::new().with("VK_STANDIN_DEVICES", RX_580).with("VK_STANDIN_LOG", "1");
    let (_publisher, user) = installed(user, &[(VULKAN, "")]);
    let probes = |user: &User, expected: &str| {
        assert_eq!(user.sees("demo 2>log"), expected);
        user.sees("cat log").contains("asked")
    };
    assert!(probes(&user, "vulkan|1.0.0|0|"));
    assert!(!probes(&user, "vulkan|1.0.0|0|"));
    assert_eq!(user.sees("DEVICE=0,1 demo 2>log"), "vulkan|1.0.0|0,1|");

    let user = user.with("VK_STANDIN_DEVICES", format!("{LLVMPIPE}\n{RX_580}"));
    assert!(probes(&user, "vulkan|1.0.0|1|"));
    let user = user.with("VK_STANDIN_DEVICES", LLVMPIPE);
    assert!(probes(&user, "vulkan|1.0.0||"));
    assert!(
        user.sees("cat log")
            .contains("warning: Vulkan has only llvmpipe, a software device; `demo self update`")
    );
}

#[test]
fn it_finds_a_card_that_has_moved_and_keeps_the_users_choice() {
    let (_publisher, user) = installed(User::new().with_cards(&[RX_6600], ""), &[(HIP, "gfx1032")]);
    assert_eq!(user.sees("demo"), "hip|1.0.0|0|");
    let user = user.with_cards(&[RX_7800_XT, RX_6600], "");
    assert_eq!(user.sees("demo"), "hip|1.0.0|1|");
    assert_eq!(user.sees("ROCR_VISIBLE_DEVICES=1,0 demo"), "hip|1.0.0|1,0|");
    user.types("demo self doctor").shows(&["has code for AMD Radeon RX 6600"]);
    user.types("demo self report").ok().shows(&["Nothing was sent"]);
}

#[test]
fn it_updates_rolls_back_replaces_itself_and_uninstalls() {
    let (publisher, user) = installed(User::new(), &[(CPU, "")]);
    let shop = &publisher.shop;
    user.types("demo self").shows(&["demo self", "uninstall"]);
    let newer = [fs::read(fatship_update()).unwrap(), b"newer".to_vec()].concat();
    shop.write("newer", &newer);
    publisher.set_installer(&publisher.server.url, &[("linux-x86_64", &shop.dir.join("newer"))]);
    publisher.release("1.1.0", &[(CPU, "")]);

    let feed: serde_json::Value = serde_json::from_str(&shop.read("site/feed-2.json")).unwrap();
    let published =
        format!("site/{}", feed["installer"]["updaters"]["linux-x86_64"]["url"].as_str().unwrap());
    shop.write(&published, "#!/bin/sh\ntouch ran");
    user.types("demo self update").fails(&["does not have the hash"]);
    assert_eq!(user.sees("demo"), "cpu|1.0.0||");

    shop.write(&published, &newer);
    user.types("demo self update").ok().shows(&["Replaced the updater", "Installed"]);
    assert!(fs::read(user.home.join(".local/bin/demo")).unwrap() == newer);
    assert_eq!(user.sees("demo"), "cpu|1.1.0||");
    user.types("demo self pick").ok().shows(&[CPU]);
    user.types("demo self rollback").ok();
    assert_eq!(user.sees("demo"), "cpu|1.0.0||");
    user.types("demo self status").ok().shows(&["previous"]);

    // An updater that does not start is no reason to miss an engine.
    shop.write("newer", "not a program");
    publisher.release("1.2.0", &[(CPU, "")]);
    user.types("demo self update").ok().shows(&["the new updater was not installed", "1.2.0"]);

    user.types(
        "cd .local/share/demo-install/current && sh -c 'cd / && demo self uninstall'; exit $?",
    )
    .fails(&["end that program"]);
    user.types("demo self uninstall").ok();
    assert_eq!(user.sees("find .local -mindepth 2"), "");
}

#[test]
fn uninstalling_leaves_the_users_files_and_a_folder_that_can_be_used_again() {
    let (publisher, user) = installed(User::new(), &[(CPU, "")]);
    user.sees("echo weights >.local/share/demo-install/current/model.gguf");
    user.types("demo self uninstall").ok().shows(&["are still in"]);
    assert_eq!(user.sees("cat .local/share/demo-install/engines/*/*"), "weights\n");
    user.types(&publisher.line()).ok();
    assert_eq!(user.sees("demo"), "cpu|1.0.0||");
}
