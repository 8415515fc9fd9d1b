//! Keys: making, loading, rotating, and stock minisign.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::{CPU, Shop};
use crate::harness::Run;

#[test]
fn keys_have_a_password_by_default_and_are_checked_before_any_build() {
    let shop = Shop::new();
    shop.run(&["keygen", "--out", "k"]).fails(&["FATSHIP_KEY_PASSWORD", "--no-password"]);
    let with = |password: &str, args: &[&str]| {
        Run::from(shop.fatship(args).env("FATSHIP_KEY_PASSWORD", password).output().unwrap())
    };
    with("sesame", &["keygen", "--out", "k"]).ok();
    with("sesame", &["keygen", "--out", "k"]).fails(&["never overwritten"]);
    assert_eq!(
        fs::metadata(shop.dir.join("k/fatship.key")).unwrap().permissions().mode() & 0o077,
        0
    );

    let release = ["release", "--to", "site", "--arch", "gfx1030", "--key", "k/fatship.key"];
    with("barley", &release).fails(&["the password does not open k/fatship.key"]);
    shop.release(&["--key", "k/fatship.pub"]).fails(&["not a secret minisign key"]);
    assert_eq!(shop.dist(), [""; 0]);
    with("sesame", &release).ok();
}

#[test]
fn git_sees_no_secret_key_even_where_a_gitignore_was() {
    let shop = Shop::new();
    shop.write("s/.gitignore", "one\r\ntwo");
    shop.run(&["keygen", "--no-password", "--out", "s"]).ok();
    shop.run(&["keygen", "--strata", "--out", "s"]).ok();
    assert!(shop.read("s/.gitignore").starts_with("one\r\ntwo\n"));
    let git = |args: &[&str]| Run::from(shop.command("git").args(args).output().unwrap()).ok();
    git(&["init"]);
    let seen = git(&["ls-files", "--others", "--exclude-standard", "s"]).stdout;
    assert_eq!(seen, "s/.gitignore\ns/fatship.pub\ns/strata-trusted-keys.json\n");
}

#[test]
fn a_key_from_the_environment_is_never_printed_or_passed_on() {
    let shop = Shop::new();
    let key = shop.read("a/fatship.key");
    let secret = &key.lines().nth(1).unwrap()[90..130];
    let clang = shop.wrapped_clang("env > seen");
    let release = |value: &str, args: &[&str]| {
        let mut command = shop.fatship(
            &[
                &["release", "--to", "site", "--arch", "gfx1030", "--toolchain", &clang, "--json"],
                args,
            ]
            .concat(),
        );
        let run =
            Run::from(command.env("FATSHIP_KEY", value).env("OTHER", value).output().unwrap());
        assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret));
        run
    };
    release(&key[..key.len() - 9], &[]).fails(&["env:FATSHIP_KEY is not a secret minisign key"]);
    release("", &["--key", &key]).fails(&["as a file, not as text"]);
    release(&key, &["--key", "env:OTHER"]).ok();
    assert!(!shop.read("seen").contains(secret));
    assert!(
        !shop
            .run(&["pick", "--feed", "site", "--key", "a/fatship.key"])
            .fails(&["not a public minisign key"])
            .stderr
            .contains(secret)
    );
}

#[test]
fn a_new_key_needs_a_trusted_one_beside_it() {
    let shop = Shop::new();
    for file in ["a/fatship.key", "a/fatship.pub"] {
        shop.write(file, format!("\u{feff}{}", shop.read(file).replace('\n', "\r\n")));
    }
    shop.release_cpu("1.0.0", 10, 10).install("site").ok();
    shop.release(&["--key", "b/fatship.key", "--arch", "gfx1030"]).fails(&["sign with both keys"]);
    shop.release(&["--key", "b/fatship.key", "--trust", "a/fatship.pub", "--renew"])
        .fails(&["would refuse a feed signed by"]);
    assert_eq!(shop.dist(), [""; 0]);
    shop.release(&["--key", "b/fatship.key", "--key", "a/fatship.key", "--renew"]).ok();
    shop.install("site").ok();
    shop.release(&["--key", "b/fatship.key", &shop.package("2.0.0", CPU, "", |_, _| {})]).ok();
    assert_eq!(shop.install("site").ok().json()["version"], "2.0.0");

    shop.release(&["--key", "b/fatship.key", "--retire-key", "a/fatship.pub"]).ok();
    shop.release(&["--trust", "b/fatship.pub", "--renew"]).fails(&["has been retired"]);
}

#[test]
#[ignore = "needs minisign"]
fn stock_minisign_verifies_our_signatures_and_shares_keys_with_us() {
    let shop = Shop(Shop::new().0.env("FATSHIP_KEY_PASSWORD", "sesame"));
    let minisign = |args: &[&str]| {
        let mut child = shop
            .command("minisign")
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(b"sesame\nsesame\n");
        Run::from(child.wait_with_output().unwrap()).ok()
    };
    minisign(&["-G", "-p", "locked.pub", "-s", "locked.key"]);
    minisign(&["-G", "-W", "-p", "open.pub", "-s", "open.key"]);
    let archive = shop.package("1.0.0", CPU, "", |_, _| {});
    shop.release(&["--key", "locked.key", "--key", "open.key", &archive]).ok();
    shop.run(&["sign", "--key", "open.key", &archive]).ok();
    for file in [shop.published().to_str().unwrap(), "site/1.0.0/SHA256SUMS", "site/feed-1.json"] {
        minisign(&["-V", "-p", "locked.pub", "-m", file]);
    }
    for file in [&archive, "packages/1.0.0/SHA256SUMS"] {
        minisign(&["-V", "-p", "open.pub", "-m", file]);
    }
    Run::from(
        shop.command("sha256sum")
            .args(["-c", "SHA256SUMS"])
            .current_dir(shop.dir.join("site/1.0.0"))
            .output()
            .unwrap(),
    )
    .ok();

    shop.run(&["keygen", "--out", "ours"]).ok();
    for key in ["ours", "a"] {
        minisign(&["-S", "-s", &format!("{key}/fatship.key"), "-m", "matrix.yaml"]);
        minisign(&["-V", "-p", &format!("{key}/fatship.pub"), "-m", "matrix.yaml"]);
        shop.run(&["verify", "--key", &format!("{key}/fatship.pub"), "matrix.yaml"]).ok();
    }
}

#[test]
fn a_spare_from_the_first_feed_works_and_a_key_that_the_app_drops_does_not() {
    let shop = Shop::new();
    shop.release(&["--add-key", "b/fatship.pub", &shop.package("1.0.0", CPU, "", |_, _| {})]).ok();
    shop.release(&["--key", "b/fatship.key", "--trust", "a/fatship.pub", "--renew"]).ok();
    shop.write("root/state.json", r#"{"schema":1,"trust":{"keys":[],"retired":[],"seen":{}}}"#)
        .write("root/downloads/model.bin", "mine");
    let with_c = Shop::install_args("site", &["--backend", "cpu", "--key", "c/fatship.pub"]);
    shop.run(&with_c).ok();
    assert_eq!(shop.read("root/downloads/model.bin"), "mine");

    // Every key is lost, and the maintainer starts afresh.
    fs::remove_dir_all(shop.dir.join("site")).unwrap();
    shop.release(&[
        "--key",
        "c/fatship.key",
        "--sequence",
        "100",
        &shop.package("2.0.0", CPU, "", |_, _| {}),
    ])
    .ok();
    shop.install("site").fails(&["signed by the unknown key"]);
    assert_eq!(shop.run(&with_c).ok().json()["version"], "2.0.0");
}
