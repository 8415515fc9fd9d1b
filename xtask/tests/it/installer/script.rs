//! `install.sh`, piped into a shell.

use std::fs;

use super::{CPU, HIP, Publisher, User, VULKAN};
use crate::harness::{fatship_update, run};
use crate::shipping::server::Server;
use crate::standin::RX_6600;

fn with_cpu_package() -> Publisher {
    let publisher = Publisher::new();
    publisher.release("1.0.0", &[(CPU, "")]);
    publisher
}

#[test]
fn one_line_gives_each_pc_its_package_and_an_update_moves_it_up() {
    let publisher = Publisher::new();
    publisher.release("1.0.0", &[(CPU, ""), (VULKAN, ""), (HIP, "gfx1100")]);
    let line = publisher.line();
    assert!(publisher.shop.read("site/support-1.md").contains(&line.replace("dash", "sh")));

    let user = User::new();
    user.types(&line).ok().shows(&[
        "Downloaded",
        "kB",
        "Falling back to linux-x86_64-cpu-plain",
        "Start it with `demo`",
    ]);
    assert_eq!(user.sees("demo"), "cpu|1.0.0||");
    let files = user.files();
    user.types(&line).ok().shows(&["Kept"]);
    assert_eq!(user.files(), files);

    let owner = User::new()
        .with_cards(&[RX_6600], "4 10005 0 1 llvmpipe\n2 1002 73ff 1 AMD Radeon RX 6600");
    owner.types(&line).ok().shows(&[
        "passed on AMD Radeon RX 6600; evidence `verified`",
        "Falling back to linux-x86_64-vulkan-any. No linux-x86_64 package has code for AMD Radeon RX 6600 (gfx1032). A hip package would be faster.",
    ]);
    assert_eq!(owner.sees("demo"), "vulkan|1.0.0|1|");

    let added = publisher.package("1.0.0", "linux-x86_64-hip-gfx1032", "gfx1032", true);
    publisher.shop.release(&["--add", &added]).ok();
    owner.types("demo self update").ok().shows(&["Installed linux-x86_64-hip-gfx1032"]);
    assert_eq!(owner.sees("demo"), "hip|1.0.0|0|");
}

#[test]
fn a_changed_updater_feed_or_package_installs_nothing() {
    let publisher = with_cpu_package();
    for (pattern, cause) in [
        ("updater-*", "does not have the hash that this script gives"),
        ("feed-1.json", "feed-1.json"),
        ("1.0.0/*.zip", "does not have the hash that the feed gives"),
    ] {
        let pattern = publisher.shop.dir.join("site").join(pattern);
        let file = glob::glob(pattern.to_str().unwrap()).unwrap().next().unwrap().unwrap();
        let original = fs::read(&file).unwrap();
        let mut changed = original.clone();
        changed[original.len() / 2] ^= 1;
        fs::write(&file, changed).unwrap();

        let user = User::new();
        user.types(&publisher.line()).fails(&[cause]);
        assert_eq!(user.files(), "");
        publisher.shop.run(&["verify", "site", "--key", "a/fatship.pub"]).fails(&[]);
        fs::write(&file, original).unwrap();
    }
}

#[test]
fn a_script_that_is_cut_short_does_nothing() {
    let publisher = with_cpu_package();
    let script = publisher.shop.read("site/install.sh");
    let user = User::new();
    fs::write(user.pc.path().join("install.sh"), &script).unwrap();
    let ends: Vec<String> =
        script.match_indices(['\n', ' ']).map(|(end, _)| end.to_string()).collect();
    let ends = ends[..ends.len() - 1].join(" ");
    user.types(&format!("for end in {ends}; do head -c $end ../install.sh | dash; done"));
    assert_eq!(publisher.server.requests(), [] as [String; 0]);
    assert_eq!(user.files(), "");
}

#[test]
fn an_address_stays_text() {
    const FOLDER: &str = "it's $(touch${IFS}ran); \"a\" `b` [1-2]";
    let publisher = Publisher::new();
    let shop = &publisher.shop;
    let server = Server::start(shop.dir.join("web"));
    publisher
        .set_installer(&format!("{}/{FOLDER}", server.url), &[("linux-x86_64", &fatship_update())]);
    publisher.package("1.0.0", CPU, "", true);
    shop.release(&["packages/1.0.0"]).ok();

    let feed: serde_json::Value = serde_json::from_str(&shop.read("site/feed-1.json")).unwrap();
    fs::create_dir(shop.dir.join("web")).unwrap();
    let served = feed["installer"]["url"].as_str().unwrap().rsplit('/').next().unwrap();
    fs::rename(shop.dir.join("site"), shop.dir.join("web").join(served)).unwrap();

    let page = shop.read(&format!("web/{served}/support-1.md"));
    let line = page.lines().find(|line| line.starts_with("curl ")).unwrap();
    let user = User::new();
    user.types(line).ok();
    user.types("demo self update").ok();
    assert!(!user.files().contains("ran"));
}

#[test]
#[ignore = "needs shellcheck"]
fn the_script_passes_shellcheck() {
    let publisher = with_cpu_package();
    let script = publisher.shop.dir.join("site/install.sh");
    assert_eq!(run("shellcheck", &["--shell=dash", script.to_str().unwrap()]), "");
}

#[test]
fn a_profile_is_edited_only_with_consent_and_only_once() {
    let publisher = with_cpu_package();
    let user = User::new().with("PATH", "/usr/bin:/bin").with("SHELL", "/bin/bash");
    let line = publisher.line();
    user.types(&line).ok().shows(&["is not on PATH", ".bashrc"]);
    assert!(!user.home.join(".bashrc").exists());

    // `script` gives the installer a terminal, on which the answer is typed.
    let answer =
        |word: &str| user.types(&format!("echo {word} | script -qec '{line}' /dev/null")).ok();
    answer("n").shows(&["Add it in", "[y/N]"]);
    assert!(!user.home.join(".bashrc").exists());
    answer("y").shows(&["Open a new terminal"]);
    user.types(&format!("{line} -s -- --modify-path")).ok();
    assert_eq!(user.sees("grep -c PATH .bashrc"), "1\n");
    assert_eq!(user.sees(". ./.bashrc; demo"), "cpu|1.0.0||");
}

#[test]
fn nobody_elses_file_is_replaced() {
    let publisher = Publisher::new();
    publisher.package("1.0.0", CPU, "", true);
    publisher.shop.write("site/install.sh", "echo mine");
    publisher.shop.release(&["packages/1.0.0"]).fails(&["install.sh is not fatship's"]);
    fs::remove_file(publisher.shop.dir.join("site/install.sh")).unwrap();
    publisher.shop.release(&["packages/1.0.0"]).ok();

    let user = User::new();
    user.sees("mkdir -p .local/bin; echo mine >.local/bin/demo");
    user.types(&publisher.line()).fails(&[".local/bin/demo", "the installer did not make it"]);
    assert_eq!(user.files(), "./.local/bin/demo\n");
}

#[test]
fn the_scripts_follow_a_change_of_keys_even_without_the_matrix() {
    let publisher = with_cpu_package();
    let shop = &publisher.shop;
    let user = User::new();
    user.types(&publisher.line()).ok();
    fs::remove_file(shop.dir.join("matrix.yaml")).unwrap();
    shop.rotate_from_a_to_b();
    shop.release(&["--key", "b/fatship.key", "--renew"]).ok();

    let key =
        |name: &str| shop.read(&format!("{name}/fatship.pub")).lines().last().unwrap().to_owned();
    let script = shop.read("site/install.sh");
    assert!(script.contains(&key("b")) && !script.contains(&key("a")));
    user.types("demo self update").ok().shows(&["Kept"]);
    User::new().types(&publisher.line()).ok().shows(&["Falling back"]);
}

#[test]
fn mistakes_under_installer_are_refused() {
    let publisher = Publisher::new();
    publisher.package("1.0.0", CPU, "", true);
    for (installer, cause) in [
        ("{ command: demo }", "need the feed's address"),
        ("{ url: example.org }", "not a web address"),
        ("{ url: \"https://a:b@example.org\" }", "password"),
        ("{ url: \"https://example.org/?a\" }", "`?` or `#`"),
        ("{ url: \"https://example.org\", command: \"a b\" }", "a name"),
        ("{ url: \"https://example.org\", updater: { linux-x86_64: none } }", "is not a file"),
        ("{ fallback: [cpu, vulkan] }", "put `cpu` last"),
        ("{ fallback: hip }", "use one of sycl, vulkan, cpu"),
    ] {
        publisher.shop.matrix(&format!("{}\ninstaller: {installer}", crate::harness::SMALL));
        publisher.shop.release(&["packages/1.0.0"]).fails(&[cause]);
    }
}

#[test]
fn verify_notices_a_changed_script() {
    let shop = with_cpu_package().shop;
    let verify = ["verify", "site", "--key", "a/fatship.pub"];
    shop.run(&verify).ok();
    shop.write("site/install.sh", shop.read("site/install.sh") + "echo more");
    shop.run(&verify).fails(&["install.sh is not the script"]);
}

#[test]
fn it_installs_among_other_programs_and_leaves_the_engines_own_data() {
    let publisher = with_cpu_package();
    let user = User::new();
    user.sees("mkdir -p .local/share/demo .local/bin; touch .local/share/demo/state.json .local/bin/other");
    let files = user.files();
    for options in ["", "--root ~/.local"] {
        user.types(&format!("{0} -s -- {options} && {0} -s -- {options}", publisher.line())).ok();
        assert_eq!(user.sees("demo"), "cpu|1.0.0||");
        user.types("demo self uninstall").ok();
        assert_eq!(user.files(), files);
    }
}
