//! The cache and the toolchains, in folders that also hold the user's files.

use std::fs::File;

use super::{ARCHIVE, RELEASE, contents, fatship, sh, shop};
use crate::shipping::Shop;

#[test]
fn no_build_or_prune_removes_a_file_of_the_users_from_the_cache() {
    let shop = Shop(shop("").0.env("FATSHIP_CACHE", "big").env("FATSHIP_CACHE_SIZE", "0"));
    for file in [
        "scratch/thesis/data",
        "scratch/notes.txt",
        "scratch/.tmpAbCdEf/data",
        "failed/exam.txt",
        "failed/photos.zip",
        "failed/2025/log",
        "compile-3/notes",
        "compile-3/ccache/a/notes",
        "compile-2024/objects/main.o",
        "sources/app/main.c",
        "sources/app.lock",
        "cmake/modules/lock",
        "cmake/modules/build/mine",
        "cmake/demo-0123456789ab/lock",
        "cmake/demo-0123456789ab/notes",
        "pruned",
    ] {
        shop.write(&format!("big/{file}"), "precious");
    }
    sh(&shop, "find big -exec touch -d '3 days ago' {} +");
    let before = contents(&shop.dir.join("big"));
    fatship(&shop, "build").ok();
    fatship(&shop, "cache prune --to 0").ok();
    let after = contents(&shop.dir.join("big"));
    for (path, content) in &before {
        assert_eq!(after.get(path), Some(content), "{}", path.display());
    }
}

#[test]
fn a_failed_archive_is_kept_without_writing_through_a_link_and_is_pruned() {
    let shop = Shop(shop("").0.env("FATSHIP_CACHE", "big"));
    shop.write("out/engine", "#!/bin/sh\nexit 1\n").write("mine", "precious");
    sh(&shop, &format!("mkdir -p big/failed; ln mine big/failed/{ARCHIVE}"));
    fatship(&shop, "build").fails(&["the archive is kept"]);
    assert_eq!(shop.read("mine"), "precious");
    fatship(&shop, "cache prune --to 0").ok();
    assert_eq!(sh(&shop, "ls -A big/failed"), "");
}

#[test]
fn what_an_interrupted_toolchain_install_left_is_removed_unless_it_still_runs() {
    let shop = Shop(shop("").0.env("FATSHIP_TOOLCHAINS", "tools"));
    let left = [
        "llvm-22-00000000000a/bin/clang",
        "packages/lld-22-0-00000000000a.part/archive",
        "wheels/download.part",
        // This is how the hash of an empty file starts.
        "wheels/e3b0c44298fc/rocm_sdk_core-7-py3-none-any.whl",
    ];
    let kept = [
        "llvm-22-00000000000a.lock",
        "llvm-22-00000000000b.lock",
        "llvm-22-00000000000b/.fatship-complete",
        "running-00000000000c.lock",
        "running-00000000000c/bin/clang",
        "packages/lld-22-0-00000000000a.lock",
        "packages/lld-22-0-00000000000a/bin/lld",
        "packages/mine.part/data",
        "wheels/download.lock",
        "wheels/mine/a.whl",
        "wheels/202601151230/mine.txt",
        "wheels/202601151230/mine-1-py3-none-any.whl",
        "mine/data",
        "mine.lock",
        "mine-00000000000d/data",
    ];
    for command in ["build", "cache prune"] {
        for file in left.iter().chain(&kept) {
            shop.write(&format!("tools/{file}"), "");
        }
        sh(&shop, "find tools -exec touch -d '30 days ago' {} +");
        let running = File::open(shop.dir.join("tools/running-00000000000c.lock")).unwrap();
        running.lock().unwrap();
        fatship(&shop, command).ok();
        let exists = |file: &&str| shop.dir.join("tools").join(file).exists();
        assert!(!left.iter().any(exists) && kept.iter().all(exists), "{command}");
    }
}

#[test]
fn a_dry_run_keeps_no_failed_archive_and_removes_no_leftovers() {
    let shop = Shop(shop("").0.env("FATSHIP_CACHE", "big").env("FATSHIP_TOOLCHAINS", "tools"));
    shop.write("tools/wheels/download.lock", "").write("tools/wheels/download.part", "");
    let dry_run = format!("{RELEASE} --dry-run");
    fatship(&shop, &dry_run).ok();
    assert!(shop.dir.join("tools/wheels/download.part").exists());
    shop.write("out/engine", "#!/bin/sh\nexit 1\n");
    fatship(&shop, &dry_run).fails(&["a dry run keeps no archive"]);
    assert!(!shop.dir.join("big/failed").exists());
}
