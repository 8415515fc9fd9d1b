//! What a feed says of each arch, as reports come in and code changes.

use serde_json::Value;

use super::{Maintainer, RX_6800, with};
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
#[ignore = "slow: builds and releases several times"]
fn a_gfx1030_report_gives_gfx1032_same_code_until_one_kernel_differs() {
    let project = Maintainer::new("");
    project.write("k/shift.hip", SECOND_KERNEL.replace("ON_1032", "1"));
    project.edit("matrix.yaml", "gfx1032]", "gfx1032, gfx1100]");
    project
        .release(&["--min-evidence", "same-code"])
        .fails(&["below `same-code` for gfx1030 (built), gfx1032 (built), gfx1100 (built)"]);
    project.add(&project.report(RX_6800), &[]).ok();
    project
        .release(&["--min-evidence", "same-code"])
        .fails(&["below `same-code` for gfx1100 (built)\n"]);
    project.release(&[]).ok();
    let levels = || ["gfx1030", "gfx1032", "gfx1100"].map(|arch| project.level(arch));
    assert_eq!(levels(), ["reported", "same-code", "built"]);
    let mut overridden = project.fatship(&[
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
    project.assert_page_has(&["same-code as gfx1030", "passed on this build", "- gfx1032 ("]);

    project.write("k/shift.hip", SECOND_KERNEL.replace("ON_1032", "7")).edit(
        "matrix.yaml",
        "evidence:",
        "evidence:\n  minimum: built",
    );
    project.release_version("1.0.0", "1.1.0");
    assert_eq!(levels(), ["reported", "built", "built"]);

    project.edit("include/gain.h", "2", "3");
    project.release_version("1.1.0", "1.2.0");
    assert_eq!(levels(), ["built", "built", "built"]);
    project.assert_page_has(&["passed on an earlier build"]);
    project.edit("matrix.yaml", "minimum: built", "minimum: Reported").run(&["plan"]).ok();
    project.release(&[]).fails(&["below `reported` for gfx1030"]);
    project.edit("matrix.yaml", "variants:", "typo: 1\nvariants:");
    project.release(&["--renew"]).fails(&["typo"]);
}

#[test]
fn the_same_instructions_with_another_descriptor_are_not_the_same_code() {
    let project = Maintainer::new("");
    let bounds = "#ifdef __gfx1032__\n#define MOST 128\n#else\n#define MOST 256\n#endif\n";
    project.write("k/scale.hip", format!("{bounds}extern \"C\" __attribute__((global, amdgpu_flat_work_group_size(1, MOST))) void scale(float* x) {{ x[0] *= 2; }}\n"));
    project.on(RX_6800, &["build"]).ok();
    project.release(&["dist"]).ok();
    assert_eq!([project.level("gfx1030"), project.level("gfx1032")], ["verified", "built"]);
}

#[test]
fn a_run_on_the_maintainers_card_counts_for_the_same_code_on_that_system_alone() {
    let project = Maintainer::new("");
    project.edit("matrix.yaml", "gfx1032]", "gfx1032, gfx10-3-generic]");
    project
        .add(
            &with(&project.report(RX_6600), "/package/platform", "windows-x86_64"),
            &["--no-build"],
        )
        .ok();
    project.release(&[]).ok();
    assert_eq!(project.level("gfx1032"), "built");
    project.on(RX_6800, &["release", "--key", "keys/fatship.key", "--to", "site"]).ok();
    assert_eq!(
        ["gfx1030", "gfx1032", "gfx1034"].map(|arch| project.level(arch)),
        ["verified", "same-code", "same-code"]
    );
}

#[test]
#[ignore = "slow: builds and releases several times"]
fn promotion_takes_its_reports_and_lasts_until_one_fails() {
    let project = Maintainer::new("  experimental: { RX 6600: 2 }\n");
    let nth =
        |report: &Value, n: u32| with(report, "/created_at", format!("2026-01-0{n}T00:00:00Z"));
    let first = project.report(RX_6600);
    // These are accepted before their code is known to be ours.
    project.add(&nth(&first, 1), &["--no-build"]).ok();
    project.add(&nth(&first, 1), &["--no-build"]).ok();
    project.release(&[]).ok();
    project.pick("gfx1032", &[]).fails(&["1 of the 2 passing reports", "--experimental"]);
    let both = project.pick("gfx1032", &["--gpu", "gfx1030"]).ok().json();
    assert_eq!(both["gpu"]["arch"], "gfx1030");
    let feed: Value = serde_json::from_str(&project.newest("feed", "json")).unwrap();
    assert_eq!(
        feed["packages"][0]["images"].as_array().unwrap().len(),
        1,
        "a client from before experimental archs must not see gfx1032"
    );
    project.assert_page_has(&["experimental (1 of 2 reports)"]);

    let output = project.add(&nth(&first, 2), &[]).ok().stdout;
    assert!(output.contains("2 of the 2 passing reports"), "{output}");
    project.release(&["--renew"]).ok().says(&["Promoted gfx1032"]);
    project.edit("include/gain.h", "2", "3");
    project.release_version("1.0.0", "1.1.0");
    assert_eq!(project.pick("gfx1032", &[]).ok().json()["evidence"], "built");

    let second = project.report(RX_6600);
    project.add(&with(&with(&second, "/passed", false), "/summary", "it crashed"), &[]).ok();
    project
        .release(&["--renew"])
        .ok()
        .says(&["gfx1032 in linux-x86_64-hip-rdna2 is now picked only with --experimental"]);
    project.assert_page_has(&["**1 failing**", "**failed** on this build: it crashed"]);
    (3..6).for_each(|n| drop(project.add(&nth(&second, n), &[]).ok()));
    project.release(&["--renew"]).ok();
    project.pick("gfx1032", &[]).fails(&["an owner has reported it failing"]);
    assert!(
        project
            .pick("gfx1032", &["--experimental"])
            .ok()
            .stdout
            .contains("Reports of this code failing on gfx1032: 1.")
    );

    // Passing reports on the code that failed do not count for the changed code.
    project.edit("include/gain.h", "3", "4");
    project.release_version("1.1.0", "1.2.0");
    project.pick("gfx1032", &[]).fails(&["0 of the 2 passing reports"]);
    let third = project.report(RX_6600);
    (6..8).for_each(|n| drop(project.add(&nth(&third, n), &[]).ok()));
    project.release(&["--renew"]).ok().says(&["Promoted gfx1032"]);

    // A failure on an older version's code still counts, since that code was published.
    let late = project
        .add(&with(&nth(&first, 8), "/passed", false), &["--no-build", "--json"])
        .ok()
        .json();
    assert_eq!(late["origin"], "published");
    project.release(&["--renew"]).ok();
    project.pick("gfx1032", &[]).fails(&["experimental"]);

    // An older checkout must not undo that.
    std::fs::remove_file(late["file"].as_str().unwrap()).unwrap();
    project.release(&["--renew"]).fails(&[
        "rests on 1 report that",
        late["id"].as_str().unwrap(),
        "--forget-reports",
    ]);
    project.release(&["--renew", "--forget-reports"]).ok().says(&["Promoted gfx1032"]);
}

#[test]
fn an_experimental_arch_that_could_never_be_promoted_is_refused() {
    Maintainer::new("  experimental: { gfx10-3-generic: 1, gfx1032: 0 }\n")
        .run(&["plan"])
        .fails(&["no card is a gfx10-3-generic", "write 1 or more"]);
}
