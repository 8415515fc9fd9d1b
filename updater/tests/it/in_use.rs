//! Old engines are deleted, but not while they run, and not the user's files among theirs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::shop::{INSTALL, Shop};

/// Releases and installs a version, and returns its folder.
fn install(shop: &Shop, version: &str) -> PathBuf {
    shop.release_cpu(version).json(INSTALL)["path"].as_str().unwrap().into()
}

/// Starts a shell that runs `script`, says so, and waits until its input is closed.
fn start(shell: &Path, script: &str, argument: &str, dir: &Path) -> Child {
    let mut command = Command::new(shell);
    command.args(["-c", &format!("{script}; echo started; read x"), argument]).env("DIR", dir);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn a_running_engine_outlasts_updates_however_it_was_started() {
    for way in ["program", "working folder", "open file", "folder as argument", "argument"] {
        let shop = Shop::new();
        let dir = install(&shop, "1.0.0");
        let sh = Path::new("sh");
        let mut child = match way {
            "program" => {
                // Another process makes the copy, so that no child of this one inherits it open.
                assert!(Command::new("cp").arg("/bin/sh").arg(&dir).status().unwrap().success());
                std::os::unix::fs::symlink(dir.join("sh"), shop.path("link")).unwrap();
                start(&shop.path("link"), ":", "", &dir)
            }
            "working folder" => start(sh, r#"cd "$DIR""#, "", &dir),
            "open file" => start(sh, r#"exec 3< "$DIR/engine""#, "", &dir),
            "folder as argument" => start(sh, ":", dir.to_str().unwrap(), &dir),
            _ => {
                let relative = dir.strip_prefix(shop.path("root")).unwrap().join("engine");
                start(sh, ":", relative.to_str().unwrap(), &dir)
            }
        };
        install(&shop, "2.0.0");
        install(&shop, "3.0.0");
        shop.json("rollback --root root");
        shop.json(INSTALL);
        assert!(dir.join("engine").exists() && dir.join("manifest.json").exists(), "{way}");

        child.wait().unwrap();
        shop.json(INSTALL);
        assert!(!dir.join("engine").exists(), "{way}");
    }
}

#[test]
fn a_running_engine_outlasts_its_repair() {
    let shop = Shop::new();
    let dir = install(&shop, "1.0.0");
    let mut child = start(Path::new("sh"), r#"cd "$DIR""#, "", &dir);
    fs::write(dir.join("engine"), "edited").unwrap();
    assert_eq!(shop.json(INSTALL)["changed"], true);
    assert!(dir.join("engine").exists());
    child.wait().unwrap();
    shop.json(INSTALL);
    assert!(!dir.exists());
}

#[test]
fn the_users_files_in_the_install_folder_outlast_the_engine() {
    let shop = Shop::new();
    let dir = install(&shop, "1.0.0");
    let mine = [
        dir.join("models/large.gguf"),
        shop.path("root/engines/0123456789ab/data"),
        shop.path("root/downloads/0123456789ab"),
        shop.path("root/.fatship-tmp-notes"),
    ];
    for file in &mine {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "precious").unwrap();
    }
    install(&shop, "2.0.0");
    install(&shop, "3.0.0");
    assert!(!dir.join("engine").exists() && !dir.join("manifest.json").exists());
    for file in &mine {
        assert_eq!(fs::read_to_string(file).unwrap(), "precious");
    }
}

#[test]
fn an_engine_whose_manifest_is_damaged_or_missing_is_deleted_after_its_repair() {
    for is_missing in [false, true] {
        let shop = Shop::new();
        let dir = install(&shop, "1.0.0");
        fs::write(dir.join("manifest.json"), "{").unwrap();
        if is_missing {
            fs::remove_file(dir.join("manifest.json")).unwrap();
        }
        assert_eq!(shop.json(INSTALL)["changed"], true);
        assert!(!dir.exists());
    }
}
