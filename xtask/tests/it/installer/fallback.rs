//! Falling back to the backends that the publisher lists.

use super::{CPU, HIP, Publisher, User, VULKAN};
use crate::standin::RX_6600;
use crate::vulkan::{LLVMPIPE, RX_580};

fn owner() -> User {
    User::new().with_cards(&[RX_6600], "2 1002 73ff 1 AMD Radeon RX 6600")
}

#[test]
fn a_package_that_failed_is_not_fetched_again_until_it_or_the_driver_changes() {
    let publisher = Publisher::new();
    publisher.package("1.0.0", HIP, "gfx1032", false);
    publisher.package("1.0.0", VULKAN, "", false);
    publisher.release("1.0.0", &[(CPU, "")]);
    let user = owner();
    user.types(&publisher.line()).ok().shows(&[
        "Falling back to linux-x86_64-cpu-plain. linux-x86_64-hip-amd failed its test here",
        "--retry",
    ]);
    let fetched = |user: &User, options: &str| {
        publisher.server.requests();
        user.types(&format!("demo self update {options}")).ok();
        let requests = publisher.server.requests().join(" ");
        [HIP, VULKAN].map(|name| requests.contains(name))
    };
    assert_eq!(fetched(&user, ""), [false, false]);
    assert_eq!(fetched(&user, "--retry"), [true, true]);
    let user = user.with("VK_STANDIN_DEVICES", "2 1002 73ff 2 AMD Radeon RX 6600");
    assert_eq!(fetched(&user, ""), [false, true]);

    let mended = publisher.package("1.0.0", HIP, "gfx1032", true);
    publisher.shop.release(&["--add", &mended]).ok();
    assert_eq!(fetched(&user, ""), [true, false]);
    assert_eq!(user.sees("demo"), "hip|1.0.0|0|");
}

#[test]
fn an_engine_that_works_is_not_given_up_for_a_slower_one() {
    let publisher = Publisher::new();
    publisher.release("1.0.0", &[(CPU, ""), (HIP, "gfx1032")]);
    let user = owner();
    user.types(&publisher.line()).ok();
    publisher.package("1.1.0", HIP, "gfx1032", false);
    publisher.release("1.1.0", &[(CPU, "")]);
    user.types("demo self update").ok().shows(&["This engine stays", "--backend cpu"]);
    assert_eq!(user.sees("demo"), "hip|1.0.0|0|");
}

#[test]
fn where_every_package_fails_nothing_is_installed() {
    let publisher = Publisher::new();
    publisher.package("1.0.0", CPU, "", false);
    publisher.release("1.0.0", &[]);
    let user = User::new();
    user.types(&publisher.line())
        .fails(&["linux-x86_64-cpu-plain failed its test here", "--retry"]);
    publisher.archive_requests();
    user.types(&publisher.line()).fails(&["failed its test here"]);
    assert_eq!(publisher.archive_requests(), 0);
    assert!(!user.home.join(".local/bin/demo").exists());
}

#[test]
fn a_software_device_gets_the_cpu_package_and_an_old_card_vulkans() {
    let publisher = Publisher::new();
    publisher.release("1.0.0", &[(CPU, ""), (VULKAN, ""), (HIP, "gfx1032")]);
    let user = User::new().with("VK_STANDIN_DEVICES", LLVMPIPE);
    user.types(&publisher.line())
        .ok()
        .shows(&["Installed linux-x86_64-cpu", "Vulkan has only llvmpipe"]);
    let user = user.with("VK_STANDIN_DEVICES", RX_580);
    user.types("demo self update").ok().shows(&["Installed linux-x86_64-vulkan"]);
    user.types("demo self pick --gpu 'RX 580'").ok().shows(&[VULKAN, "No faster package"]);

    let page = publisher.shop.read("site/support-1.md");
    let row =
        |arch: &str| page.lines().find(|line| line.starts_with(&format!("| {arch} "))).unwrap();
    assert!(row("gfx1100").contains("Gets [linux") && row("gfx1100").contains(", or else [linux"));
    assert!(!row("gfx1032").contains("Gets"));
}

#[test]
fn the_users_choice_of_backend_holds_until_it_is_given_up() {
    let publisher = Publisher::new();
    publisher.release("1.0.0", &[(CPU, ""), (HIP, "gfx1032")]);
    let user = owner();
    user.types(&format!("{} -s -- --backend cpu", publisher.line())).ok();
    publisher.release("1.1.0", &[(CPU, ""), (HIP, "gfx1032")]);
    user.types("demo self update").ok();
    user.types(&publisher.line()).ok();
    user.types("demo self update --backend vulkan").fails(&["no vulkan package"]);
    user.types("demo self update").ok();
    assert_eq!(user.sees("demo"), "cpu|1.1.0||");
    user.types("demo self update --best").ok();
    user.types("demo self update").ok();
    assert_eq!(user.sees("demo"), "hip|1.1.0|0|");
}

#[test]
fn an_engine_stays_while_it_runs_or_has_no_successor_and_goes_with_its_card() {
    let publisher = Publisher::new();
    publisher.release("1.0.0", &[(CPU, ""), (HIP, "gfx1032")]);
    let user = owner();
    user.types(&publisher.line()).ok();
    publisher.package("1.1.0", CPU, "", true);
    publisher.shop.release(&["packages/1.1.0", "--allow-drop"]).ok();
    user.types("demo self update")
        .ok()
        .shows(&["This engine stays", "has code for AMD Radeon RX 6600"]);

    let user =
        user.with("FATSHIP_SYSFS", "/nonexistent").with("FATSHIP_HIP_RUNTIME", "/nonexistent");
    let while_in_use = "exec 9<.local/share/demo-install/current/main; demo self update";
    user.types(while_in_use).ok().shows(&["This engine stays"]);
    user.types("demo self update").ok().shows(&["Installed linux-x86_64-cpu-plain"]);
}

#[test]
fn a_vulkan_engine_that_lacks_its_loader_is_not_installed() {
    let publisher = Publisher::new();
    publisher.shop.package("1.0.0", VULKAN, "", |manifest, stage| {
        let script = "#!/bin/sh\necho 'error while loading shared libraries: libvulkan.so.1: none' >&2; exit 127";
        stage.add("main", fatship_packaging::build::Role::Program, script.as_bytes()).unwrap();
        manifest.engine.as_mut().unwrap().path = "main".into();
    });
    publisher.release("1.0.0", &[]);
    let line = format!("{} -s -- --backend vulkan", publisher.line());
    User::new().types(&line).fails(&["install your card's Vulkan driver"]);
}
