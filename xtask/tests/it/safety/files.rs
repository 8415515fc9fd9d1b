//! Commands that write beside the user's files.

use std::path::Path;

use fatship_packaging::smoke::Record;

use super::{ARCHIVE, RELEASE, contents, fatship, sh, shop};
use crate::harness::on;
use crate::shipping::Shop;
use crate::standin::{RX_6600, StandIn};

const FEED: &str = "feed --to site --key a/fatship.key";

#[test]
fn a_dry_run_that_builds_changes_nothing_in_the_project() {
    let shop = shop("");
    let dry_run = || {
        let before = contents(&shop.dir);
        let run = fatship(&shop, &format!("{RELEASE} --dry-run")).ok();
        assert!(run.stdout.contains(ARCHIVE), "{}", run.stdout);
        assert!(contents(&shop.dir) == before);
        run
    };
    dry_run();
    assert!(!shop.dir.join("dist").exists() && !shop.dir.join("site").exists());
    fatship(&shop, "build").ok();
    // It sees the archive and the smoke record that a real run would take.
    dry_run().says(&["Unchanged"]);
    shop.write("out/data", "new");
    dry_run().says(&["Packaged"]);
    fatship(&shop, &format!("{RELEASE} --dry-run --out out/dist"))
        .fails(&["is inside the prebuilt"]);
}

#[test]
fn a_dry_run_names_the_failed_record_in_the_output_folder() {
    let shop = shop("");
    fatship(&shop, "build").ok();
    let path = Record::path(&Path::new("dist").join(ARCHIVE)).display().to_string();
    let mut record: serde_json::Value = serde_json::from_str(&shop.read(&path)).unwrap();
    record["passed"] = false.into();
    record["arch"] = "gfx1030".into();
    shop.write(&path, record.to_string());
    fatship(&shop, &format!("{RELEASE} --dry-run")).fails(&["that was on a card", &path]);
}

#[test]
fn staging_deletes_its_earlier_release_and_no_other_file() {
    let shop = shop("");
    fatship(&shop, "build").ok();
    fatship(&shop, FEED).ok();
    let staged = format!("dist/release/1.0.0/{ARCHIVE}");
    for mine in ["dist/release/notes.txt", "dist/release/1.0.0/support.md"] {
        shop.write(mine, "precious");
        fatship(&shop, FEED).fails(&["has files that are not a staged release", mine]);
        assert_eq!(sh(&shop, &format!("cat {mine}; rm {mine}; test -f {staged}")), "precious");
    }
    for line in [
        format!("{FEED} {staged}"),
        format!("{FEED} --attach dist/release/support.html"),
        format!("{FEED} --outbox site"),
        "feed --to dist/release/site --key a/fatship.key".to_owned(),
    ] {
        fatship(&shop, &line).fails(&["would be lost", "--outbox"]);
    }
    shop.write("dist/release/.git/HEAD", "precious");
    fatship(&shop, FEED).ok();
    // An earlier fatship left its marker empty.
    shop.write("dist/release/.fatship-outbox", "");
    fatship(&shop, FEED).ok();
    assert_eq!(shop.read("dist/release/.git/HEAD"), "precious");
    fatship(&shop, "publish --to site").ok();
}

#[test]
fn an_earlier_fatships_outbox_loses_no_file_that_only_starts_like_a_staged_one() {
    let shop = shop("");
    fatship(&shop, "build").ok();
    fatship(&shop, "keygen --strata --out s").ok();
    fatship(&shop, &format!("{FEED} --strata-key s/strata-key.json")).ok();
    shop.write("dist/release/.fatship-outbox", "");
    for name in ["feed-notes.txt", "support.txt", "support-plan.md", "latest.json.old"] {
        let mine = format!("dist/release/{name}");
        shop.write(&mine, "precious");
        fatship(&shop, FEED).fails(&[&mine]);
        assert_eq!(sh(&shop, &format!("cat {mine}; rm {mine}")), "precious");
    }
    fatship(&shop, FEED).ok();
}

#[test]
fn an_attached_file_with_a_hidden_name_is_staged_again_and_published() {
    let shop = shop("");
    shop.write(".env.example", "PORT=80");
    fatship(&shop, "build").ok();
    for _ in 0..2 {
        fatship(&shop, &format!("{FEED} --attach .env.example")).ok();
    }
    shop.write("dist/release/1.0.0/.DS_Store", "");
    fatship(&shop, "publish --to site").ok();
    fatship(&shop, "verify --key a/fatship.pub site/1.0.0").ok();
    assert!(!shop.dir.join("site/1.0.0/.DS_Store").exists());
}

#[test]
fn an_archive_that_is_named_through_a_link_is_released() {
    let shop = shop("");
    fatship(&shop, "build").ok();
    sh(&shop, &format!("ln -s dist/{ARCHIVE} latest.zip"));
    fatship(&shop, &format!("{RELEASE} latest.zip")).ok();
    fatship(&shop, "verify --key a/fatship.pub site").ok();
}

#[test]
fn a_build_replaces_its_damaged_archive_but_no_other_file_of_that_name() {
    let shop = shop("");
    let archive = format!("dist/{ARCHIVE}");
    shop.write(&archive, "precious");
    fatship(&shop, "build").fails(&["is not a package, and is left alone"]);
    sh(&shop, &format!("mv {archive} mine; ln mine dist/.{ARCHIVE}.part"));
    fatship(&shop, "build").ok();
    assert_eq!(shop.read("mine"), "precious");
    shop.write(&archive, "damaged");
    fatship(&shop, "build").ok().says(&["Packaged"]);
}

#[test]
fn a_list_of_other_files_hashes_is_not_replaced() {
    let shop = shop("");
    let mine = format!("{}  installer.msi\n", "a".repeat(64));
    shop.write("dist/SHA256SUMS", &mine);
    fatship(&shop, RELEASE).ok().says(&["SHA256SUMS lists other files"]);
    fatship(&shop, "sign --key a/fatship.key").fails(&["SHA256SUMS lists other files"]);
    assert_eq!(shop.read("dist/SHA256SUMS"), mine);
}

#[test]
fn a_list_of_packages_hashes_in_binary_form_is_replaced() {
    let shop = shop("");
    fatship(&shop, "build").ok();
    sh(&shop, "cd dist; sha256sum -b *.zip > SHA256SUMS");
    fatship(&shop, "sign --key a/fatship.key").ok();
}

#[test]
fn nothing_is_written_through_a_link_that_a_hook_leaves_in_the_stage() {
    let shop = shop("bundle: { hook: [sh, hook.sh] }\n");
    shop.write("hook.sh", r#"ln -s "$PWD/mine" "$FATSHIP_STAGE/sbom.cdx.json""#);
    shop.write("mine", "precious");
    fatship(&shop, "build").ok();
    assert_eq!(shop.read("mine"), "precious");
}

#[test]
fn a_support_page_replaces_only_an_earlier_one() {
    let shop = shop("");
    fatship(&shop, RELEASE).ok();
    let support = || fatship(&shop, "support --feed site --key a/fatship.pub");
    for name in ["support.md", "support.html"] {
        shop.write(name, "How to get help");
        support().fails(&[name, "is left alone", "--out"]);
        assert_eq!(sh(&shop, "cat support.*; rm support.*"), "How to get help");
    }
    support().ok();
    support().ok();
}

#[test]
fn a_sites_forwarding_page_is_not_replaced_by_one_that_would_go_stale() {
    let shop = shop("");
    fatship(&shop, RELEASE).ok();
    let before = contents(&shop.dir.join("site"));
    fatship(&shop, "support --feed site --key a/fatship.pub --out site")
        .fails(&["support.html leads to the newest", "--out"]);
    assert!(contents(&shop.dir.join("site")) == before);
}

#[test]
fn a_report_replaces_no_other_file_and_a_summary_does_not_replace_the_report() {
    let shop = Shop(on(shop("").0, StandIn::new(&[RX_6600])));
    for name in ["report.md", "report.json"] {
        shop.write(name, "Third quarter");
        fatship(&shop, "report").fails(&[name, "is left alone", "--out"]);
        assert_eq!(sh(&shop, "cat report.*; rm report.*"), "Third quarter");
    }
    shop.write("issue.md", "precious");
    fatship(&shop, "report add issue.md --summary ./issue.md").fails(&["would overwrite"]);
    assert_eq!(shop.read("issue.md"), "precious");
}

#[test]
fn a_link_to_a_generated_workflow_stays_a_link() {
    let shop = shop("");
    fatship(&shop, "ci generate").ok();
    sh(
        &shop,
        "cd .github/workflows; mv build.yml ..; echo '#' >> ../build.yml; ln -s ../build.yml .",
    );
    fatship(&shop, "ci generate").ok().says(&["Wrote"]);
    sh(&shop, "test -L .github/workflows/build.yml; rm .github/build.yml");
    fatship(&shop, "ci generate").fails(&["is a broken link"]);
}

#[test]
fn keygen_writes_the_missing_public_half_and_replaces_nothing() {
    let shop = shop("");
    for (flag, public) in
        [("--no-password", "fatship.pub"), ("--strata", "strata-trusted-keys.json")]
    {
        let keygen = || fatship(&shop, &format!("keygen {flag} --out k"));
        keygen().ok();
        let whole = contents(&shop.dir.join("k"));
        sh(&shop, &format!("rm k/{public}; echo secret > k/.fatship-tmpKilled"));
        keygen().ok().says(&["no new key is made"]);
        assert!(contents(&shop.dir.join("k")) == whole);
    }
    shop.write("other/fatship.key", "precious");
    sh(
        &shop,
        "mkdir dangling linked; ln -s gone dangling/fatship.pub; ln -s gone linked/.gitignore",
    );
    for (folder, words) in
        [("other", "never overwritten"), ("dangling", "never overwritten"), ("linked", "is a link")]
    {
        fatship(&shop, &format!("keygen --no-password --out {folder}")).fails(&[words]);
        assert_eq!(sh(&shop, &format!("ls -A {folder} | wc -l")), "1\n");
    }
}

#[test]
fn init_reads_a_gitignore_by_its_patterns_and_leaves_it_as_it_is() {
    let shop = shop("");
    let cases = [
        ("distutils/\n# dist\n*.dist-info\n", false),
        ("dist\n!dist\n", false),
        ("/dist/\r\n", true),
        ("**/dist/*\n", true),
    ];
    for (index, (gitignore, is_ignored)) in cases.into_iter().enumerate() {
        let path = format!("p{index}/.gitignore");
        shop.write(&path, gitignore);
        let run = fatship(&shop, &format!("init p{index}")).ok();
        assert_eq!(run.stderr.contains("does not list"), !is_ignored, "{gitignore}");
        assert_eq!(shop.read(&path), gitignore);
    }
}
