//! `install.ps1` under PowerShell for Linux, which starts the Windows updater under Wine.

use std::fs;
use std::path::PathBuf;

use fatship_packaging::build::Role;
use fatship_packaging::{Engine, Run as SmokeRun, Smoke};

use super::Publisher;
use crate::harness::{Run, run};
use crate::shipping::server::Server;
use crate::windows::{program, wine_command};

const ENGINE: &str = r#"#include <stdio.h>
int main(int count, char **args) {
    printf("started");
    for (int index = 1; index < count; index++) printf("|%s", args[index]);
    return count > 1 ? 44 : 0;
}"#;

/// Linux cannot start the updater itself. So once the script has hashed it, Wine is put in its place.
const WITH_WINE: &str = r#"
function Get-FileHash($Algorithm, $LiteralPath) {
    Microsoft.PowerShell.Utility\Get-FileHash -Algorithm $Algorithm -LiteralPath $LiteralPath
    Move-Item -LiteralPath $LiteralPath "$LiteralPath.real.exe"
    Set-Content -LiteralPath $LiteralPath '#!/bin/sh', 'exec wine "$0.real.exe" "$@"'
    chmod +x $LiteralPath
}
"#;

#[test]
#[ignore = "needs PowerShell, Wine, and the programs that .ci/windows builds"]
fn powershell_installs_the_windows_command() {
    const FOLDER: &str = "it's $(New-Item ran) \u{2019};$env:HOME";
    let publisher = Publisher::new();
    let shop = &publisher.shop;
    let server = Server::start(shop.dir.join("web"));
    shop.write("engine.c", ENGINE).shell("x86_64-w64-mingw32-gcc engine.c -o engine.exe");
    let release = |version: &str, updater: PathBuf| {
        let archive = shop.package(version, "windows-x86_64-cpu-plain", "", |manifest, stage| {
            stage
                .add(
                    "main.exe",
                    Role::Program,
                    fs::File::open(shop.dir.join("engine.exe")).unwrap(),
                )
                .unwrap();
            let start = SmokeRun { args: Vec::new(), expect: vec!["started".into()] };
            manifest.engine =
                Some(Engine::new("main.exe".into(), Smoke::Command { start, gpu: None }));
        });
        publisher
            .set_installer(&format!("{}/{FOLDER}", server.url), &[("windows-x86_64", &updater)]);
        shop.release(&[&archive]).ok();
    };
    release("1.0.0", program("fatship-update.exe"));
    let feed: serde_json::Value = serde_json::from_str(&shop.read("site/feed-1.json")).unwrap();
    let served = feed["installer"]["url"].as_str().unwrap().rsplit('/').next().unwrap();
    fs::create_dir(shop.dir.join("web")).unwrap();
    std::os::unix::fs::symlink("../site", shop.dir.join("web").join(served)).unwrap();

    let wine = wine_command(shop, "none".as_ref());
    let powershell = |script: &str| -> Run {
        let mut command = shop.command(&std::env::var("FATSHIP_TEST_PWSH").expect("see .ci/run"));
        command.envs(wine.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        command
            .args(["-NoProfile", "-Command", &format!("{WITH_WINE}{script}")])
            .output()
            .unwrap()
            .into()
    };
    let page = shop.read("site/support-1.md");
    let line = page.lines().find(|line| line.starts_with("irm ")).unwrap();
    let fetch = line.trim_end_matches(" | iex");

    let published = format!(
        "site/{}",
        feed["installer"]["updaters"]["windows-x86_64"]["url"].as_str().unwrap()
    );
    let original = fs::read(shop.dir.join(&published)).unwrap();
    shop.write(&published, "changed");
    let caught =
        |script: &str| powershell(&format!("try {{ {script} }} catch {{ \"caught: $_\" }}")).stdout;
    assert!(caught(line).contains("does not have the hash that this script gives"));
    shop.write(&published, &original);
    server.requests();
    caught(
        "$text = Get-Content -Raw site/install.ps1; foreach ($end in 1..($text.Length - 9)) { if ($end % 40 -eq 0) { try { iex $text.Substring(0, $end) } catch {} } }",
    );
    assert_eq!(server.requests(), [] as [String; 0]);

    let with =
        |options: &str| format!("& ([scriptblock]::Create(({fetch}))) --root 'a folder' {options}");
    assert!(caught(&with("--backend vulkan")).contains("caught: demo was not installed"));
    powershell(&with("--modify-path"))
        .ok()
        .shows(&["Installed windows-x86_64-cpu-plain", "is now on PATH"]);
    assert!(!shop.dir.join("ran").exists());

    let demo = |args: &[&str]| {
        wine_command(shop, &shop.dir.join("a folder/bin/demo.exe")).args(args).output().unwrap()
    };
    let started = demo(&["a b", "\"c\""]);
    assert_eq!(
        (started.status.code(), started.stdout.as_slice()),
        (Some(44), &b"started|a b|\"c\""[..])
    );
    let on_path = shop.dir.join("a folder/bin").to_str().unwrap().replace('/', r"\");
    let users_path = || {
        let mut query = wine_command(shop, "reg".as_ref());
        Run::from(query.args(["query", r"HKCU\Environment"]).output().unwrap()).stdout
    };
    assert!(users_path().contains(&on_path));

    shop.write("newer.exe", [original, b"newer".to_vec()].concat());
    release("1.1.0", shop.dir.join("newer.exe"));
    Run::from(demo(&["self", "update"])).ok().shows(&["Replaced the updater", "1.1.0"]);
    Run::from(demo(&["self", "uninstall"])).ok();
    assert!(!users_path().contains(&on_path));
    assert_eq!(
        run("find", &[shop.dir.to_str().unwrap(), "-path", "*/a folder/*", "-type", "f"]),
        ""
    );

    // With no options, it goes into the user's own folder. Wine's prefix outlasts the test.
    let usual = concat!(
        env!("CARGO_TARGET_TMPDIR"),
        "/cache/wine/drive_c/users/*/AppData/Local/Programs/demo"
    );
    for left in glob::glob(usual).unwrap() {
        fs::remove_dir_all(left.unwrap()).unwrap();
    }
    powershell(line).ok().shows(&[r"AppData\Local\Programs\demo"]);
}
