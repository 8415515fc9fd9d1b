//! fatship's own programs, built for Windows by `.ci/windows`, under Wine.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fatship_packaging::smoke::Wine;

use crate::harness::{Project, Run, SMALL, named, words};
use crate::sdk::{pe, prebuilt, windows_hip};
use crate::shipping::Shop;
use crate::shipping::server::Server;

pub fn program(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("FATSHIP_TEST_WINDOWS_BIN").expect("see .ci/run")).join(name)
}

pub fn wine_command(project: &Project, program: &Path) -> Command {
    let wine = Wine {
        program: "wine".into(),
        prefix: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/wine"),
    };
    wine.command(program, &project.dir).unwrap()
}

fn under_wine(project: &Project, name: &str, args: &[&str]) -> Run {
    let mut command = wine_command(project, &program(name));
    command.env("FATSHIP_CACHE", "../windows cache").args(args).output().unwrap().into()
}

#[test]
#[ignore = "needs Wine, and the programs that .ci/windows builds"]
fn fatship_plans_and_examines_under_wine() {
    let project = Project::in_folder("a b é", SMALL);
    let fatship = |args: &[&str]| under_wine(&project, "fatship.exe", args);
    assert_eq!(fatship(&["plan", "--json"]).ok().json(), project.json(&["plan"]));
    let plan = fatship(&["plan", "--arch", "RX 6600", "--json"]).ok().json();
    assert_eq!(plan["packages"][0]["name"], "windows-x86_64-hip-gfx1032");
    fatship(&["plan", "--arch", "gfx1O32"]).fails(&["gfx1032"]);

    let doctor = fatship(&["doctor", "--json"]).ok().json();
    assert_eq!(doctor["machine"]["os"], "windows");
    assert_eq!(
        named(&doctor["toolchains"], "llvm")["candidates"][0]["reason"],
        "the first build installs it"
    );

    fatship(&["init", "new"]).ok();
    fatship(&["plan", "--matrix", r"new\matrix.yaml"]).ok();
}

#[test]
#[ignore = "needs Wine, and the programs that .ci/windows builds"]
fn fatship_releases_a_prebuilt_engine_under_wine() {
    let project = prebuilt("windows-x86_64", "gfx1032", "");
    pe(&project, "out/engine.exe", &windows_hip(&project, "gfx1032"), &[]);
    let fatship = |args: &[&str]| {
        under_wine(&project, "fatship.exe", &[args, &["--json"]].concat()).ok().json()
    };
    assert_eq!(words(&fatship(&["inspect", r"out\engine.exe"])["archs"]), "gfx1032");
    fatship(&["keygen", "--no-password", "--out", "keys"]);
    let release = ["release", "--key", r"keys\fatship.key", "--to", "my site"];
    let first = fatship(&release);
    assert_eq!((&first["changed"], &fatship(&release)["changed"]), (&true.into(), &false.into()));
    fatship(&["verify", "--key", r"keys\fatship.pub", "my site"]);
    let pick = ["pick", "--feed", "my site", "--key", "keys/fatship.pub", "--gpu", "RX 6600"];
    assert_eq!(fatship(&pick)["package"], first["packages"][0]["name"]);

    // Linux accepts that release, and makes the very same archive.
    project.run(&["verify", "--key", "keys/fatship.pub", "my site"]).ok();
    let archive = project.archive(&["--out", "linux"]);
    assert!(
        fs::read(project.dir.join("dist").join(archive.file_name().unwrap())).unwrap()
            == fs::read(archive).unwrap()
    );
}

fn release_for_windows(shop: &Shop, version: &str) {
    let exe = fs::read(program("fatship-update.exe")).unwrap();
    // Any Windows program will do as the engine.
    let archive = shop.package(version, "windows-x86_64-cpu-cpu", "", |manifest, stage| {
        fs::write(stage.dir().join("engine.exe"), &exe).unwrap();
        fs::write(stage.dir().join("data"), "").unwrap();
        let start = fatship_packaging::Run {
            args: vec!["--version".into()],
            expect: vec!["fatship-update".into()],
        };
        manifest.engine.as_mut().unwrap().smoke =
            fatship_packaging::Smoke::Command { start, gpu: None };
    });
    shop.release(&[&archive]).ok();
}

#[test]
#[ignore = "needs Wine, and the programs that .ci/windows builds"]
fn the_updater_installs_and_rolls_back_under_wine() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    let update = |args: &[&str]| {
        let args = [args, &["--root", "a b/测试 é", "--json"]].concat();
        under_wine(&shop, "fatship-update.exe", &args).ok().json()
    };
    for version in ["1.0.0", "2.0.0"] {
        release_for_windows(&shop, version);
        let installed = update(&[
            "install",
            "--feed",
            &server.url,
            "--key",
            "a/fatship.pub",
            "--backend",
            "cpu",
        ]);
        assert_eq!(
            (&installed["version"], &installed["selftest"]["passed"]),
            (&version.into(), &true.into())
        );
        assert_eq!(installed["downloaded_bytes"].as_u64() < Some(200_000), version == "2.0.0");
    }
    assert_eq!(update(&["rollback"])["version"], "1.0.0");
    assert_eq!(update(&["status"])["previous"]["version"], "2.0.0");
}

#[test]
#[ignore = "needs Wine, and the programs that .ci/windows builds"]
fn a_running_engine_keeps_all_its_files_under_wine() {
    let shop = Shop::new();
    let feed = format!("file:///Z:{}/site", shop.dir.display());
    let install = || {
        let args = ["install", "--root", "root", "--feed", &feed, "--key", "a/fatship.pub"];
        under_wine(&shop, "fatship-update.exe", &[&args[..], &["--backend", "cpu"]].concat()).ok();
    };
    release_for_windows(&shop, "1.0.0");
    install();
    let dir = fs::read_dir(shop.dir.join("root/engines")).unwrap().next().unwrap().unwrap().path();

    // The engine runs for as long as this server keeps it waiting.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", server.local_addr().unwrap());
    let mut command = wine_command(&shop, &dir.join("engine.exe"));
    command.args(["pick", "--feed", &address, "--key", "a/fatship.pub"]);
    command.args(["--retries", "0", "--timeout", "600"]).stderr(Stdio::null());
    let mut engine = command.spawn().unwrap();
    let connection = server.accept().unwrap();
    for version in ["2.0.0", "3.0.0"] {
        release_for_windows(&shop, version);
        install();
    }
    assert!(dir.join("engine.exe").exists() && dir.join("data").exists());

    drop((connection, server));
    engine.wait().unwrap();
    install();
    assert!(!dir.exists());
}
