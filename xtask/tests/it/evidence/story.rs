//! From "we have no card to test it on" to a supported arch, with the real engine and kernels.

use serde_json::Value;

use super::{Maintainer, issue};
use crate::harness::{Project, repository};
use crate::standin::RX_6600;

/// The repository's components, with their paths made absolute.
///
/// The engine compiles these sources in, so with a copy of them cargo would have to build it again.
fn own_components() -> Value {
    let matrix = std::fs::read_to_string(repository().join("matrix.yaml")).unwrap();
    let mut components = serde_yaml::from_str::<Value>(&matrix).unwrap()["components"].take();
    let root = repository().to_str().unwrap();
    for component in components.as_object_mut().unwrap().values_mut() {
        for (key, root) in [("sources", glob::Pattern::escape(root)), ("include", root.into())] {
            for path in component[key].as_array_mut().unwrap() {
                *path = format!("{root}/{}", path.as_str().unwrap()).into();
            }
        }
    }
    components
}

#[test]
#[ignore = "slow: builds and tests the engine several times"]
fn an_owners_report_brings_a_card_from_no_package_to_an_install() {
    let root = repository().display();
    let components = own_components();
    let matrix = format!(
        r#"engine: {{ cargo: {{ package: fatship-engine, path: "{root}" }} }}
bundle: {{ hip_runtime: system }}
toolchains: {{ llvm: {{ kind: llvm, version: "22" }} }}
components: {components}
variants:
  rdna2: {{ backend: hip, archs: [gfx1030] }}
"#
    );
    let project = Maintainer::with_key(Project::new(&matrix));
    let install =
        ["install", "--root", "root", "--feed", "site", "--key", "keys/fatship.pub", "--json"];
    project.release(&[]).ok();
    project.on(RX_6600, &install).fails(&["build --arch gfx1032"]);
    project.assert_page_has(&["`fatship build --arch gfx1032`"]);

    let report = project.report(RX_6600);
    assert!(
        report["kernels"].as_array().unwrap().len() > 10
            && report["figures"][0]["median"].is_number()
    );
    project.write("issue.md", issue(&project.read("owner/report.json")));
    let added = project.json(&["report", "add", "issue.md"]);
    assert_eq!(added["origin"], "own-build");
    let (_, line) = added["matrix_change"].as_str().unwrap().split_once("this: ").unwrap();
    project.edit("matrix.yaml", "archs: [gfx1030]", line);
    project.edit(
        "matrix.yaml",
        "variants:",
        "evidence: { experimental: { gfx1032: 2 }, feed: site, key: keys/fatship.pub }\nvariants:",
    );
    project.release(&["--add", "--variant", "rdna2"]).ok();
    project.on(RX_6600, &install).fails(&["experimental", "1 of the 2 passing reports"]);

    // A second owner has no compiler, and tests the published package.
    project
        .on(RX_6600, &["report", "--feed", "site", "--key", "keys/fatship.pub", "--out", "second"])
        .ok();
    assert_eq!(project.json(&["report", "add", "second/report.json"])["origin"], "published");
    project.release(&["--renew"]).ok().says(&["Promoted gfx1032"]);

    let installed: Value = project.on(RX_6600, &install).ok().json();
    assert_eq!(
        (&installed["package"], &installed["selftest"]["arch"]),
        (&"linux-x86_64-hip-rdna2".into(), &"gfx1032".into())
    );
    assert_eq!([project.level("RX 6600"), project.level("RX 6800")], ["reported", "same-code"]);
    project.assert_page_has(&[
        "| gfx1032 | linux-x86_64 | AMD Radeon RX 6600 | passed on this build |",
        "GB/s",
    ]);
}
