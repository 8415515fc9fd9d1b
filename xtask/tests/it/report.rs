//! A card owner's report, made on a stand-in for an AMD card.

use std::fs;

use fatship_feed_gen::report::CardReport;
use fatship_gpu::{Arch, Catalog};
use fatship_packaging::build::{Role, Stage};
use fatship_packaging::{Code, Manifest, Package, Smoke};
use serde_json::{Value, json};

use crate::harness::{Project, Run, SMALL, engine, manifest, on, repository, run};
use crate::shipping::Shop;
use crate::standin::{Fault, RX_6600, RYZEN_IGPU, StandIn};

/// What an engine prints when its selftest passes.
const PASSED: &str = r#"{"backend":"hip","device":{"name":"X","arch":"gfx1032"},"passed":true,"kernels":[{"name":"k","passed":true}]}"#;

/// A project with keys, on a PC that has an RX 6600.
fn owner() -> Shop {
    Shop(on(Shop::new().0, StandIn::new(&[RX_6600])))
}

/// A gfx1032 package whose engine is this script.
fn scripted(shop: &Shop, script: &str, repository: Option<&str>) -> String {
    shop.package(
        "1.0",
        "linux-x86_64-hip-rdna2",
        "gfx1032",
        |manifest: &mut Manifest, stage: &mut Stage| {
            stage
                .add("script", Role::Program, format!("#!/bin/sh\n{script}\n").as_bytes())
                .unwrap();
            let engine = manifest.engine.as_mut().unwrap();
            (engine.path, engine.smoke) = ("script".into(), Smoke::Selftest);
            manifest.repository = repository.map(str::to_owned);
        },
    )
}

/// The report that the last command wrote.
fn written(project: &Project) -> CardReport {
    serde_json::from_str(&project.read("report.json")).unwrap()
}

/// A field of a link's query, decoded.
fn field(link: &Value, name: &str) -> Option<String> {
    let url = reqwest::Url::parse(link.as_str().unwrap()).unwrap();
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}

#[test]
fn one_command_builds_for_the_card_and_reports_on_it() {
    let project = on(Project::new(""), StandIn::new(&[RYZEN_IGPU, RX_6600]))
        .env("FATSHIP_CACHE", format!("{}/cache", env!("CARGO_TARGET_TMPDIR")))
        .env("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    project.write("pc/sys/bus/pci/devices/0000:04:00.0/mem_info_vram_total", "8573157376\n");
    project.write("pc/sys/module/amdgpu/version", "6.12.12\n");
    let matrix = repository().join("matrix.yaml");
    let output = project.json(&["report", "--out", "out", "--matrix", matrix.to_str().unwrap()]);
    assert_eq!(output["passed"], true);
    let read = |key: &str| fs::read_to_string(output[key].as_str().unwrap()).unwrap();

    let report: CardReport = serde_json::from_str(&read("report")).unwrap();
    // The package has the card's own code, so the override is left out of the run.
    assert_eq!(
        json!(report.gpu),
        json!({ "name": "AMD Radeon RX 6600", "arch": "gfx1032", "override_arch": null,
                "pci_id": "1002:73FF", "memory_mib": 8176, "integrated": false })
    );
    assert_eq!(report.other_gpus[0].arch, Some(Arch::amd("gfx1036")));
    assert_eq!(report.system.driver.as_deref(), Some("amdgpu 6.12.12"));
    assert_eq!(report.system.runtime.as_deref(), Some("6.4.0"));
    assert!(report.system.os.is_some() && report.system.ram_mib.is_some());
    assert!(report.package.self_built && report.code.0.contains_key("core"));
    assert!(report.kernels.len() > 10 && report.kernels.iter().all(|check| check.passed));
    assert!(report.figures.len() > 5 && report.notes.is_empty(), "{:?}", report.notes);
    assert!(report.figures.iter().all(|f| f.min <= f.median && f.median <= f.max && f.count >= 5));
    assert!(read("summary").starts_with("# Card report: AMD Radeon RX 6600\n\n**Passed:**"));
}

#[test]
fn a_failing_run_makes_a_report_about_the_card() {
    let builder = Project::new("");
    let archive = builder.dir.join(engine(&builder, "gfx1032"));
    for (fault, limit, summary, note) in [
        (Fault::WrongResult, "300", "checks are wrong, first rmsnorm_f32", "engine's log"),
        (Fault::Crash, "300", "the engine crashed", "engine's log"),
        (Fault::Hang, "2", "the engine hung", "engine's log"),
        (Fault::Blind, "300", "but HIP does not", "the driver probably does not match"),
        (Fault::None, "300", "no HIP runtime", "install a current ROCm"),
    ] {
        let project = on(Project::new(""), StandIn::new(&[RX_6600]).with_fault(fault));
        if matches!(fault, Fault::None) {
            fs::remove_dir_all(project.dir.join("pc/lib")).unwrap();
        }
        let args = ["report", "--file", archive.to_str().unwrap(), "--timeout", limit, "--json"];
        assert_eq!(project.run(&args).fails(&[summary, note]).json()["passed"], false);
        let report = written(&project);
        assert!(report.summary.contains(summary) && report.notes.join("\n").contains(note));
        assert!(!report.passed && report.figures.is_empty() && report.code.digest().is_some());
        assert_eq!(report.arch(), Some(Arch::amd("gfx1032")));
    }
}

#[test]
#[ignore = "slow: builds and times the engine"]
fn a_run_under_an_override_says_so_and_hashes_the_code_that_ran() {
    let project = on(Project::new(""), StandIn::new(&[RX_6600]));
    let args = ["report", "--file", engine(&project, "gfx1030")];
    project.run(&args).fails(&["no report was written", "has code for gfx1030 only"]);
    assert!(!project.dir.join("report.json").exists());

    let project = project.env("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    let output = project.run(&args).ok().stdout;
    assert!(
        output.contains("counts for no arch") && output.contains("builds for gfx1032"),
        "{output}"
    );
    let (report, ran) = (written(&project), Arch::amd("gfx1030"));
    assert_eq!(report.arch(), Some(Arch::amd("gfx1032")));
    assert_eq!(report.gpu.unwrap().override_arch, Some(ran.clone()));
    let (archive, catalog) = (project.dir.join("engine.zip"), Catalog::builtin());
    let code = Code::read(&archive, Package::open(&archive).unwrap().manifest(), catalog).unwrap();
    assert!(report.code.digest().is_some() && report.code == code.for_card(&ran, catalog));
}

#[test]
fn bad_input_is_refused_before_any_build() {
    let project = Project::new(SMALL);
    project.run(&["report", "--arch", "gfx1032"]).fails(&["no AMD or NVIDIA GPU"]);
    let project = on(project, StandIn::new(&[RX_6600]));
    project.run(&["report", "--input", "absent.gguf"]).fails(&["--input absent.gguf"]);
    project.run(&["report", "--out", "matrix.yaml"]).fails(&["matrix.yaml", "with --out"]);
    project.run(&["report", "--root", "root"]).fails(&["no engine is installed"]);
    assert_eq!(project.run(&["report", "--file", "x.zip", "--arch", "gfx1032"]).code, Some(2));
    assert!(!project.cache().exists());
}

#[test]
fn a_published_or_installed_package_is_reported_with_a_link_that_holds_the_report() {
    let shop = owner();
    shop.release(&[&scripted(&shop, &format!("echo '{PASSED}'"), Some("acme/engine"))]).ok();
    let feed = ["--feed", "site", "--key", "a/fatship.pub"];
    shop.run(&["report", "--feed", "site", "--key", "b/fatship.pub"]).fails(&["key"]);
    let link = &shop.json(&[&["report"], &feed[..]].concat())["link"];
    let form = "https://github.com/acme/engine/issues/new?template=card-report.yml&title=";
    assert!(link.as_str().unwrap().starts_with(form));
    let report: CardReport = serde_json::from_str(&field(link, "report").unwrap()).unwrap();
    assert!(report == written(&shop) && !report.package.self_built);
    assert!(report.notes[0].contains("printed no figure"));

    let installed = shop.json(&[&["install", "--root", "root"], &feed[..]].concat());
    assert_eq!(shop.json(&["report", "--root", "root"])["passed"], true);
    assert!(!written(&shop).package.self_built);
    fs::write(installed["program"].as_str().unwrap(), "changed").unwrap();
    shop.run(&["report", "--root", "root"]).fails(&["files have changed"]);
}

#[test]
fn an_experimental_package_is_reported_on_without_the_flag() {
    let shop = owner();
    let matrix = SMALL.replace("gfx1031", "gfx1032");
    shop.matrix(&format!("evidence: {{ experimental: {{ gfx1032: 2 }} }}\n{OTHER_ENGINE}{matrix}"));
    shop.script("out/server", "echo ready on gfx1032");
    shop.script("out/timer", "");
    shop.release(&["--variant", "rdna2"]).ok();
    let with_feed = |command| shop.run(&[command, "--feed", "site", "--key", "a/fatship.pub"]);
    with_feed("pick").fails(&["--experimental"]);
    with_feed("report").ok();
    assert_eq!(written(&shop).package.name, "linux-x86_64-hip-rdna2");
}

#[test]
fn a_wrong_result_in_the_bench_fails_the_report() {
    let shop = owner();
    let script = format!(r#"[ $1 = --bench ] && echo '{{"wrong":"gemm"}}' || echo '{PASSED}'"#);
    let run = shop.run(&["report", "--file", &scripted(&shop, &script, None), "--json"]);
    let output = run.fails(&["gemm gave a wrong result", "to the maintainer"]).json();
    assert_eq!(output["link"], Value::Null);
}

#[test]
fn nothing_private_is_written_and_text_stays_text() {
    let shop = Shop(
        owner()
            .0
            .env("USER", "mkeller")
            .env("HOSTNAME", "bluebox.lan")
            .env("HOME", "/srv/people/mk7"),
    );
    let log = r#"as MKeller on bluebox, in /srv/people/mk7/models and /home/other1/x
C:\Users\Jo Doe\AppData\x.dll, "c:\\users\\jdoe2\\y" and \\nas01\share
GPU-8f6b2c1e-1111-2222-3333-444455556666 GPU-00c0ffee12345678 Serial Number: 1324021045678
<img src=x> **bold** [a](b) | @someone"#;
    let script = format!("cat >&2 <<'END'\n{log}\nEND\necho \"$0 $HOME\" >&2; exit 3");
    shop.run(&["report", "--file", &scripted(&shop, &script, None)]).fails(&["exit status: 3"]);
    let (json, page) = (shop.read("report.json"), shop.read("report.md"));
    for private in [
        "mkeller", "bluebox", "mk7", "people", "other1", "doe", "nas01", "8f6b2c1e", "c0ffee",
        "13240210",
    ] {
        assert!(!format!("{json}{page}").to_lowercase().contains(private), "{private} in {json}");
    }
    for kept in ["~/models", r"~\\AppData\\x.dll", "<package>/script <temp>"] {
        assert!(json.contains(kept), "no {kept} in {json}");
    }
    assert!(page.contains(r"&lt;img src=x&gt; \*\*bold\*\* \[a\](b) \| @<!---->someone"), "{page}");
}

#[test]
fn a_huge_result_is_cut_to_the_limits_and_left_out_of_the_link() {
    let shop = owner();
    let check = |index| json!({ "name": format!("k{index}"), "passed": index < 600, "detail": "é".repeat(if index < 600 { 0 } else { 2500 }) });
    let result = json!({ "kernels": (0..640).map(check).collect::<Vec<_>>() });
    let archive = scripted(&shop, &format!("echo '{result}'"), Some("acme/engine"));
    let output =
        shop.run(&["report", "--file", &archive, "--json"]).fails(&["paste all of"]).json();
    assert_eq!(field(&output["link"], "report"), None);
    let report = written(&shop);
    assert!(shop.read("report.json").len() as u64 <= CardReport::LIMIT);
    assert!(report.kernels.len() <= CardReport::MAX_ITEMS && report.kernels[0].name == "k600");
    assert!(report.summary.chars().count() <= CardReport::MAX_TEXT);
}

const OTHER_ENGINE: &str = r#"engine:
  prebuilt: { path: out, program: server }
  smoke: { expect: [ready], gpu: { expect: ["on {arch}"] } }
  bench:
    program: timer
    args: [-m, "{input}", -o, json]
    figures:
      - { name: "pp{n_prompt} tg{n_gen}", unit: tokens/s, samples: samples_ts }
      - { name: "{step} time", unit: ms, line: '(?<step>\w+) took (?<value>[0-9.]+) ms' }
"#;

#[test]
fn another_engines_figures_are_those_of_its_bench_command() {
    let project = on(Project::new(&format!("{OTHER_ENGINE}{SMALL}")), StandIn::new(&[RX_6600]));
    project.script("out/server", "echo ready on gfx1032");
    project.write("model.gguf", "").script(
        "out/timer",
        r#"test -f "$2" || exit 1
echo '[info] starting
[
  { "n_prompt": 512, "n_gen": 0, "avg_ts": 1, "samples_ts": [ 900.5, 1100, 1000.25 ] },
  { "n_prompt": 0, "n_gen": 128, "avg_ts": 1, "samples_ts": [ 40, 42 ] }
]'
echo 'load took 7.5 ms
load took 8.5 ms' >&2"#,
    );
    for git in [&["init", "-q"][..], &["remote", "add", "origin", "git@github.com:acme/fork.git"]] {
        Run::from(project.command("git").args(git).output().unwrap()).ok();
    }
    let link = &project.json(&["report", "--input", "model.gguf"])["link"];
    assert!(link.as_str().unwrap().starts_with("https://github.com/acme/fork/issues/new?"));
    let figures = written(&project).figures.into_iter();
    assert_eq!(
        figures
            .map(|f| format!(
                "{}: {} {} {}-{} x{}",
                f.name, f.median, f.unit, f.min, f.max, f.count
            ))
            .collect::<Vec<_>>(),
        [
            "pp512 tg0: 1000.2 tokens/s 900.5-1100 x3",
            "pp0 tg128: 41 tokens/s 40-42 x2",
            "load time: 8 ms 7.5-8.5 x2"
        ]
    );
    assert_eq!(project.dist(), [""; 0]);

    project.edit("matrix.yaml", "1.0.0", "1.0.0, repository: acme/engine");
    let output = project.run(&["report"]).ok().stdout;
    assert!(output.contains("name one with --input") && output.contains("github.com/acme/engine/"));
    project.edit("matrix.yaml", "program: timer", "program: timmer");
    project.run(&["report"]).fails(&["no bench program `timmer`"]);
}

#[test]
fn mistakes_in_the_keys_are_named_and_unset_keys_stay_out_of_the_manifest() {
    let project = Project::new(SMALL);
    assert_eq!(manifest(&project.archive(&["--arch", "gfx1032"])).get("repository"), None);
    project.matrix(&format!("{OTHER_ENGINE}{SMALL}"));
    project.edit("matrix.yaml", "1.0.0", "1.0.0, repository: example.org/engine");
    project.edit("matrix.yaml", ", samples: samples_ts", "").edit("matrix.yaml", "<step>", "<stp>");
    project.run(&["plan"]).fails(&[
        "write OWNER/REPO",
        "one of `samples` and `line`",
        "(?<step>…)",
    ]);
}

#[test]
fn nvml_tells_an_nvidia_cards_memory_and_driver() {
    let shop = Shop::new();
    for (file, value) in [("vendor", "0x10de"), ("device", "0x2335"), ("class", "0x030200")] {
        shop.write(&format!("sys/bus/pci/devices/0000:1b:00.0/{file}"), value);
    }
    shop.write(
        "nvml.c",
        r#"#include <string.h>
int nvmlInit_v2(void) { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned n) { strncpy(text, "580.1", n); return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** d) { return strcmp(id, "00000000:1b:00.0"); }
int nvmlDeviceGetMemoryInfo(void* d, unsigned long long* m) { m[0] = 3ull << 30; return 0; }
"#,
    );
    let path = |name: &str| shop.dir.join(name).to_str().unwrap().to_owned();
    run("cc", &["-shared", "-fPIC", &path("nvml.c"), "-o", &path("libnvidia-ml.so.1")]);
    let archive = shop.package("1.0", "linux-x86_64-cuda-cuda13", "13.0 sm_90", |manifest, _| {
        manifest.engine.as_mut().unwrap().smoke = Smoke::Selftest;
    });
    let (sysfs, libraries) = (path("sys"), path(""));
    let project = shop.0.env("FATSHIP_SYSFS", sysfs).env("LD_LIBRARY_PATH", libraries);
    project.run(&["report", "--file", &archive]).fails(&["no CUDA driver could be loaded"]);
    let report = written(&project);
    assert_eq!(
        (report.arch(), report.system.driver.as_deref()),
        (Some(Arch::sm(90)), Some("580.1"))
    );
    let card = report.gpu.unwrap();
    assert_eq!((card.pci_id.as_deref(), card.memory_mib), (Some("10DE:2335"), Some(3072)));
}
