//! What a feed says of each arch, as reports come in and code changes.

use serde_json::Value;

use super::{Lab, RX_6800, with};
use crate::standin::RX_6600;

const SECOND_KERNEL: &str = r#"extern "C" __attribute__((global)) void shift(float* x) {
#ifdef __gfx1032__
    x[0] += ON_1032;
#else
    x[0] += 1;
#endif
}
"#;

#[test]
fn a_gfx1030_report_gives_gfx1032_same_code_until_one_kernel_differs() {
    let lab = Lab::new("");
    lab.write("k/shift.hip", SECOND_KERNEL.replace("ON_1032", "1"));
    lab.edit("matrix.yaml", "gfx1032]", "gfx1032, gfx1100]");
    lab.release(&["--min-evidence", "same-code"])
        .fails(&["below `same-code` for gfx1030 (built), gfx1032 (built), gfx1100 (built)"]);
    lab.add(&lab.report(RX_6800), &[]).ok();
    lab.release(&["--min-evidence", "same-code"])
        .fails(&["below `same-code` for gfx1100 (built)\n"]);
    lab.release(&[]).ok();
    let levels = || ["gfx1030", "gfx1032", "gfx1100"].map(|arch| lab.level(arch));
    assert_eq!(levels(), ["reported", "same-code", "built"]);
    let mut overridden = lab.fatship(&[
        "pick",
        "--feed",
        "site",
        "--key",
        "keys/fatship.pub",
        "--json",
        "--gpu",
        "gfx1034",
    ]);
    let overridden = crate::harness::Run::from(
        overridden.env("HSA_OVERRIDE_GFX_VERSION", "10.3.0").output().unwrap(),
    )
    .ok()
    .json();
    assert_eq!([&overridden["via"], &overridden["evidence"]], ["override", "built"]);
    lab.page_says(&["same-code as gfx1030", "passed on this build", "- gfx1032 ("]);

    lab.write("k/shift.hip", SECOND_KERNEL.replace("ON_1032", "7")).edit(
        "matrix.yaml",
        "evidence:",
        "evidence:\n  minimum: built",
    );
    lab.release_version("1.0.0", "1.1.0");
    assert_eq!(levels(), ["reported", "built", "built"]);

    lab.edit("include/gain.h", "2", "3");
    lab.release_version("1.1.0", "1.2.0");
    assert_eq!(levels(), ["built", "built", "built"]);
    lab.page_says(&["passed on an earlier build"]);
    lab.edit("matrix.yaml", "minimum: built", "minimum: Reported").run(&["plan"]).ok();
    lab.release(&[]).fails(&["below `reported` for gfx1030"]);
    lab.edit("matrix.yaml", "variants:", "typo: 1\nvariants:");
    lab.release(&["--renew"]).fails(&["typo"]);
}

#[test]
fn the_same_instructions_with_another_descriptor_are_not_the_same_code() {
    let lab = Lab::new("");
    let bounds = "#ifdef __gfx1032__\n#define MOST 128\n#else\n#define MOST 256\n#endif\n";
    lab.write("k/scale.hip", format!("{bounds}extern \"C\" __attribute__((global, amdgpu_flat_work_group_size(1, MOST))) void scale(float* x) {{ x[0] *= 2; }}\n"));
    lab.on(RX_6800, &["build"]).ok();
    lab.release(&["dist"]).ok();
    assert_eq!([lab.level("gfx1030"), lab.level("gfx1032")], ["verified", "built"]);
}

#[test]
fn a_run_on_the_maintainers_card_counts_for_the_same_code_on_that_system_alone() {
    let lab = Lab::new("");
    lab.edit("matrix.yaml", "gfx1032]", "gfx1032, gfx10-3-generic]");
    lab.add(&with(&lab.report(RX_6600), "/package/platform", "windows-x86_64"), &["--no-build"])
        .ok();
    lab.release(&[]).ok();
    assert_eq!(lab.level("gfx1032"), "built");
    lab.on(RX_6800, &["release", "--key", "keys/fatship.key", "--to", "site"]).ok();
    assert_eq!(
        ["gfx1030", "gfx1032", "gfx1034"].map(|arch| lab.level(arch)),
        ["verified", "same-code", "same-code"]
    );
}

#[test]
fn promotion_takes_its_reports_and_lasts_until_one_fails() {
    let lab = Lab::new("  experimental: { RX 6600: 2 }\n");
    let nth =
        |report: &Value, n: u32| with(report, "/created_at", format!("2026-01-0{n}T00:00:00Z"));
    let first = lab.report(RX_6600);
    // These are accepted before their code is known to be ours.
    lab.add(&nth(&first, 1), &["--no-build"]).ok();
    lab.add(&nth(&first, 1), &["--no-build"]).ok();
    lab.release(&[]).ok();
    lab.pick("gfx1032", &[]).fails(&["1 of the 2 passing reports", "--experimental"]);
    let both = lab.pick("gfx1032", &["--gpu", "gfx1030"]).ok().json();
    assert_eq!(both["gpu"]["arch"], "gfx1030");
    let feed: Value = serde_json::from_str(&lab.newest("feed", "json")).unwrap();
    assert_eq!(
        feed["packages"][0]["images"].as_array().unwrap().len(),
        1,
        "a client that knows no trials must not see gfx1032"
    );
    lab.page_says(&["experimental (1 of 2 reports)"]);

    let said = lab.add(&nth(&first, 2), &[]).ok().stdout;
    assert!(said.contains("2 of the 2 passing reports"), "{said}");
    lab.release(&["--renew"]).ok().says(&["Promoted gfx1032"]);
    lab.edit("include/gain.h", "2", "3");
    lab.release_version("1.0.0", "1.1.0");
    assert_eq!(lab.pick("gfx1032", &[]).ok().json()["evidence"], "built");

    let second = lab.report(RX_6600);
    lab.add(&with(&with(&second, "/passed", false), "/summary", "it crashed"), &[]).ok();
    lab.release(&["--renew"])
        .ok()
        .says(&["gfx1032 in linux-x86_64-hip-rdna2 is now picked only with --experimental"]);
    lab.page_says(&["**1 failing**", "**failed** on this build: it crashed"]);
    (3..6).for_each(|n| drop(lab.add(&nth(&second, n), &[]).ok()));
    lab.release(&["--renew"]).ok();
    lab.pick("gfx1032", &[]).fails(&["an owner has reported it failing"]);
    assert!(
        lab.pick("gfx1032", &["--experimental"])
            .ok()
            .stdout
            .contains("Reports of this code failing on gfx1032: 1.")
    );

    // Passes on the code that failed say nothing of its successor.
    lab.edit("include/gain.h", "3", "4");
    lab.release_version("1.1.0", "1.2.0");
    lab.pick("gfx1032", &[]).fails(&["0 of the 2 passing reports"]);
    let third = lab.report(RX_6600);
    (6..8).for_each(|n| drop(lab.add(&nth(&third, n), &[]).ok()));
    lab.release(&["--renew"]).ok().says(&["Promoted gfx1032"]);

    // A failure on a version of some time ago is still ours.
    let late =
        lab.add(&with(&nth(&first, 8), "/passed", false), &["--no-build", "--json"]).ok().json();
    assert_eq!(late["origin"], "published");
    lab.release(&["--renew"]).ok();
    lab.pick("gfx1032", &[]).fails(&["experimental"]);

    // An older checkout must not undo that.
    std::fs::remove_file(late["file"].as_str().unwrap()).unwrap();
    lab.release(&["--renew"]).fails(&[
        "rests on 1 report that",
        late["id"].as_str().unwrap(),
        "--forget-reports",
    ]);
    lab.release(&["--renew", "--forget-reports"]).ok().says(&["Promoted gfx1032"]);
}

#[test]
fn an_experimental_arch_that_could_never_be_promoted_is_refused() {
    Lab::new("  experimental: { gfx10-3-generic: 1, gfx1032: 0 }\n")
        .run(&["plan"])
        .fails(&["no card is a gfx10-3-generic", "write 1 or more"]);
}
