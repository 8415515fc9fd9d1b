//! The same command finishes the job, wherever the first run was killed.

use std::os::unix::process::ExitStatusExt;

use super::{INSTALL, RELEASE, fatship, sh, shop};
use crate::shipping::Shop;

const ROTATE: &str = "--key b/fatship.key --retire-key a/fatship.pub";
const ROTATE_TO_SPARE: &str = "--add-key b/fatship.pub --retire-key a/fatship.pub";

/// A project that has released 0.9.0, and whose hook gives each build other bytes.
fn with_timestamps(more: &str) -> Shop {
    let shop = shop("bundle: { hook: [sh, hook.sh] }\n");
    shop.write("hook.sh", r#"date +%N > "$FATSHIP_STAGE/stamp""#);
    fatship(&shop, "keygen --strata --out s").ok();
    shop.edit("matrix.yaml", "1.0.0", "0.9.0");
    fatship(&shop, &format!("{RELEASE}{more}")).ok();
    shop.edit("matrix.yaml", "0.9.0", "1.0.0");
    shop
}

/// Checks that clients of key `a` get a whole feed that has this text, and that no litter is left.
#[track_caller]
fn assert_live(shop: &Shop, text: &str) {
    fatship(shop, "verify --key a/fatship.pub site").ok();
    let pointer: serde_json::Value = serde_json::from_str(&shop.read("site/latest.json")).unwrap();
    let feed = shop.read(&format!("site/feed-{}.json", pointer["sequence"]));
    assert!(feed.contains(text), "{feed}");
    assert_eq!(sh(shop, "find site -name '.*'"), "");
}

/// Runs a release, and then leaves the site as a kill just before the pointer's move would.
fn stop_before_pointer(shop: &Shop, line: &str) {
    let pointer = shop.read("site/latest.json");
    fatship(shop, line).ok();
    shop.write("site/latest.json", pointer).write("site/.fatship-tmpKilled", "{");
}

#[test]
fn a_rotation_that_stopped_before_the_pointer_is_finished() {
    for rotation in [ROTATE, ROTATE_TO_SPARE] {
        let shop = with_timestamps("");
        let line = format!("{RELEASE} {rotation}");
        stop_before_pointer(&shop, &line);
        fatship(&shop, &line).ok();
        assert_live(&shop, "\"retired\": [\n");
        fatship(&shop, &line).ok().says(&["Unchanged"]);
        fatship(&shop, &format!("{RELEASE} --renew")).fails(&["has been retired"]);
    }
}

#[test]
fn a_release_that_stopped_before_the_pointer_is_finished_with_other_bytes() {
    let shop = with_timestamps("");
    stop_before_pointer(&shop, RELEASE);
    stop_before_pointer(&shop, RELEASE);
    fatship(&shop, RELEASE).ok();
    assert_live(&shop, "\"version\": \"1.0.0\"");
    // Once clients have seen the version, other bytes need --add again.
    fatship(&shop, RELEASE).fails(&["--add"]);
}

#[test]
fn a_killed_releases_package_is_left_out_or_goes_live_with_a_warning() {
    for (rerun, fate, is_live) in [("", "is left out", false), (" --renew", "goes live now", true)]
    {
        let shop = with_timestamps("");
        let oops = ", oops: { backend: cpu } }";
        shop.edit("matrix.yaml", "cpu } }", &format!("cpu }}{oops}"));
        stop_before_pointer(&shop, RELEASE);
        shop.edit("matrix.yaml", oops, " }");
        fatship(&shop, &format!("{RELEASE}{rerun}"))
            .ok()
            .says(&["oops 1.0.0 is from feed 2", fate]);
        assert_eq!(shop.read("site/feed-3.json").contains("oops"), is_live);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_first_release_killed_at_each_step_is_finished_with_other_bytes() {
    let shop = with_timestamps("");
    sh(&shop, "rm -r site");
    kill_at_each_step(&shop, RELEASE, "site", || {
        let is_live = shop.dir.join("site/latest.json").exists();
        fatship(&shop, &format!("{RELEASE}{}", if is_live { " --renew" } else { "" })).ok();
        assert_live(&shop, "\"version\": \"1.0.0\"");
    });
}

#[test]
fn the_hashes_that_earlier_killed_runs_left_are_not_in_the_way() {
    let shop = with_timestamps("");
    shop.write("site/1.0.0/SHA256SUMS", "first").write("site/1.0.0/SHA256SUMS-2", "second");
    fatship(&shop, RELEASE).ok();
    assert_live(&shop, "\"version\": \"1.0.0\"");
}

/// Kills a command at each call that renames, links or removes, and runs `then` after each kill.
///
/// Before each run, the folder `changed` is put back as it is now.
fn kill_at_each_step(shop: &Shop, line: &str, changed: &str, then: impl Fn()) {
    sh(shop, &format!("mkdir -p {changed}; rm -rf saved; cp -a {changed} saved"));
    let mut kills = 0;
    for call in ["rename", "renameat", "renameat2", "linkat", "unlink", "unlinkat", "rmdir"] {
        for count in 1.. {
            sh(shop, &format!("rm -rf {changed}; cp -a saved {changed}"));
            let mut strace = shop.command("strace");
            strace.args(["-o", "/dev/null", "-e", &format!("trace=?{call}")]);
            strace.args(["-e", &format!("inject=?{call}:signal=KILL:when={count}")]);
            let output = strace.arg(env!("CARGO_BIN_EXE_fatship")).args(line.split(' ')).output();
            let output = output.unwrap();
            if output.status.signal().is_none() {
                assert!(output.status.success(), "{output:?}");
                break;
            }
            println!("{line}: killed at {call} {count}");
            kills += 1;
            then();
        }
    }
    assert!(kills > 0, "{line}");
}

#[test]
#[ignore = "needs strace"]
fn keygen_killed_at_each_step_is_finished_and_git_never_sees_a_secret() {
    let shop = shop("");
    sh(&shop, "git init -q");
    let line = "keygen --no-password --out keys";
    kill_at_each_step(&shop, line, "keys", || {
        assert_eq!(sh(&shop, "git ls-files -o --exclude-standard keys"), "keys/.gitignore\n");
        fatship(&shop, line).ok();
        assert_eq!(sh(&shop, "ls -A keys | sort"), ".gitignore\nfatship.key\nfatship.pub\n");
        sh(&shop, "rm -rf site");
        fatship(&shop, "release --to site --key keys/fatship.key").ok();
        fatship(&shop, "verify --key keys/fatship.pub site").ok();
    });
}

#[test]
#[ignore = "needs strace"]
fn a_release_killed_at_each_step_is_finished() {
    let strata = " --strata-key s/strata-key.json";
    let shop = with_timestamps(strata);
    let line = format!("{RELEASE}{strata}");
    kill_at_each_step(&shop, &line, "site", || {
        // After the pointer has moved the job is done, and a second build would be a new revision.
        if shop.read("site/latest.json").contains("\"sequence\": 1") {
            fatship(&shop, &line).ok();
        }
        assert_live(&shop, "\"version\": \"1.0.0\"");
        assert!(shop.read("site/strata-feed.json").contains("\"version\": \"1.0.0\""));
    });
}

#[test]
#[ignore = "needs strace"]
fn a_rotation_or_a_withdrawal_killed_at_each_step_is_finished() {
    for (change, text) in [
        (ROTATE, "\"retired\": [\n"),
        (ROTATE_TO_SPARE, "\"retired\": [\n"),
        ("--withdraw 0.9.0 --reason slow", "slow"),
    ] {
        let shop = with_timestamps("");
        let line = format!("{RELEASE} {change}");
        kill_at_each_step(&shop, &line, "site", || {
            fatship(&shop, &line).ok();
            assert_live(&shop, text);
        });
    }
}

#[test]
#[ignore = "needs strace"]
fn staging_killed_at_each_step_is_finished() {
    let shop = with_timestamps("");
    let line =
        "feed --to site --key a/fatship.key --outbox staged --strata-key s/strata-key.json new";
    fatship(&shop, "build --out new").ok();
    fatship(&shop, line).ok();
    kill_at_each_step(&shop, line, "staged", || {
        fatship(&shop, line).ok();
        fatship(&shop, "publish staged --to site --dry-run").ok();
    });
}

#[test]
#[ignore = "needs strace"]
fn an_install_or_a_rollback_killed_at_each_step_is_finished() {
    let shop = shop("");
    for (old, new) in [("1.0.0", "2.0.0"), ("2.0.0", "3.0.0")] {
        fatship(&shop, RELEASE).ok();
        fatship(&shop, INSTALL).ok();
        shop.edit("matrix.yaml", old, new);
    }
    fatship(&shop, RELEASE).ok();
    for (line, version) in [(INSTALL, "3.0.0"), ("rollback --root root", "2.0.0")] {
        kill_at_each_step(&shop, line, "root", || {
            fatship(&shop, "status --root root").ok();
            fatship(&shop, line).ok();
            assert_eq!(fatship(&shop, "status --root root --json").ok().json()["version"], version);
            assert_eq!(sh(&shop, "ls -A root/engines | wc -l"), "2\n");
            assert_eq!(sh(&shop, "find root -name '.*' -o -name '*.part'"), "");
        });
    }
}
