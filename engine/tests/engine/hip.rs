//! The whole HIP path, from probe to result, against the stand-in runtime.

use std::fs;

use crate::harness::{Package, bundle};
use crate::standin::{Card, Fault, MI300X, RX_6600, RX_7800_XT, RYZEN_IGPU, StandIn};

impl Package {
    fn on(mut self, pc: &StandIn) -> Self {
        self.env.extend(pc.install(&self.path("pc")));
        self
    }
}

fn core(archs: &[&str], cards: &[Card]) -> Package {
    Package::hip(&[("core", archs)]).on(&StandIn::new(cards))
}

fn faulty(fault: Fault) -> Package {
    Package::hip(&[("core", &["gfx1032"])]).on(&StandIn::new(&[RX_6600]).with_fault(fault))
}

#[test]
fn the_selftest_names_its_device_and_runtime() {
    let package = core(&["gfx1030", "gfx1032"], &[RX_6600]);
    let run = package.run("--selftest").succeeds();
    let runtime = package.path("pc/lib/libamdhip64.so.6").display().to_string();
    assert_eq!(run.json["device"]["name"], "AMD Radeon RX 6600");
    assert_eq!(run.json["device"]["arch"], "gfx1032");
    assert_eq!(run.json["runtime"]["path"], runtime);
    assert_eq!(run.json["runtime"]["version"], "6.4.0");
    assert!(run.log.contains(&runtime), "{}", run.log);
    assert_eq!(run.each("kernels", "passed"), ["true"; 16]);
}

#[test]
fn a_component_without_code_for_the_card_falls_back_to_core() {
    let components: [(_, &[_]); 3] = [
        ("core", &["gfx1101", "gfx1201"]),
        ("wmma-gfx11", &["gfx11-generic"]),
        ("fp8", &["gfx1201"]),
    ];
    let run =
        Package::hip(&components).on(&StandIn::new(&[RX_7800_XT])).run("--selftest").succeeds();
    assert_eq!(run.each("components", "image"), ["gfx1101", "gfx11-generic", "null"]);
    assert_eq!(run.each("components", "fallback"), ["null", "null", "core"]);
    assert!(run.log.contains("fp8 has no code for gfx1101: falling back to core"), "{}", run.log);
    let names = run.each("kernels", "name");
    for name in ["gemm_wmma_gfx11_bf16->f16", "gemm_f16(fp8)->f32"] {
        assert!(names.contains(&name.to_owned()), "{names:?}");
    }
}

#[test]
fn gfx942_gets_its_fp8_in_the_fnuz_encoding() {
    let package = Package::hip(&[("core", &["gfx942"]), ("fp8", &["gfx942"])]);
    let run = package.on(&StandIn::new(&[MI300X])).run("--selftest").succeeds();
    assert_eq!(run.json["device"]["arch"], "gfx942:sramecc+:xnack-");
    assert_eq!(run.each("kernels", "name").last().unwrap(), "gemm_fp8_fnuz->bf16");
}

#[test]
fn the_bench_compares_each_kernel_with_its_baseline() {
    let package = Package::hip(&[("core", &["gfx1101"]), ("wmma-gfx11", &["gfx1101"])]);
    let run = package.on(&StandIn::new(&[RX_7800_XT])).run("--bench").succeeds();
    let figures = run.json["figures"].as_array().unwrap();
    let named = |name| figures.iter().find(|figure| figure["name"] == name).unwrap();
    let median = |name| named(name)["median"].as_f64().unwrap();
    for (name, baseline) in [("rmsnorm_f32", "copy"), ("gemm_wmma_gfx11_bf16", "gemm_bf16")] {
        let ratio = named(name)["ratio"].as_f64().unwrap();
        assert!((ratio * median(baseline) / median(name) - 1.0).abs() < 1e-9, "{name}");
    }
    for figure in figures {
        assert!(["min", "median", "max"].map(|key| figure[key].as_f64().unwrap()).is_sorted());
    }
}

#[test]
fn a_bad_result_fails_and_names_the_kernel() {
    for (fault, words) in [
        (Fault::WrongResult, "element [0, 0] is"),
        (Fault::NoResult, "never written"),
        (Fault::Overrun, "past the end"),
    ] {
        faulty(fault).run("--selftest").fails_with(&["1 of 16", "rmsnorm_f32", words]);
    }
    faulty(Fault::WrongResult).run("--bench").fails_with(&["rmsnorm_f32 gives a wrong result"]);
}

#[test]
fn a_sibling_arch_is_refused_in_one_line() {
    let run = core(&["gfx1030", "gfx1031"], &[RX_6600]).run("--selftest");
    run.fails_with(&[
        "RX 6600 (gfx1032)",
        "gfx1030, gfx1031",
        "; `fatship build --arch gfx1032` builds",
    ]);
}

#[test]
fn a_generic_target_needs_a_runtime_that_loads_it() {
    let old = StandIn { version: (6, 3), ..StandIn::new(&[RX_6600]) };
    let run = Package::hip(&[("core", &["gfx10-3-generic"])]).on(&old).run("--selftest");
    run.fails_with(&["needs HIP runtime 6.4", "6.3"]);
}

#[test]
fn a_damaged_package_is_refused_before_any_launch() {
    let package = faulty(Fault::Crash);
    let file = "kernels/core/softmax.hipfb";
    let whole = fs::read(package.path(file)).unwrap();
    for (bytes, words) in [
        (&whole[..whole.len() - 1], ["softmax.hipfb", "cut short"]),
        (b"text", ["softmax.hipfb", "not an uncompressed clang offload bundle"]),
        (&bundle(&["gfx1030"], &["softmax_f32"]), ["softmax.hipfb", "error 209"]),
        (&bundle(&["gfx1032"], &["softmax_f32"]), ["no kernel softmax_f16", "core"]),
    ] {
        package.write(file, bytes);
        package.run("--selftest").fails_with(&words);
    }
    fs::remove_file(package.path(file)).unwrap();
    package.run("--selftest").fails_with(&["softmax.hipfb", "unpack the whole package"]);
}

#[test]
fn no_device_is_never_exit_0() {
    for action in ["--selftest", "--bench", "--list-devices"] {
        core(&["gfx1032"], &[]).run(action).fails_with(&["this PC has no AMD GPU"]);
    }
}

#[test]
fn a_runtime_that_does_not_load_is_named() {
    let package = core(&["gfx1032"], &[RX_6600]);
    package.write("pc/lib/libamdhip64.so.6", b"not a library");
    let run = package.run("--selftest").fails_with(&["system sees RX 6600", "no HIP runtime"]);
    assert!(
        run.log.contains("note: cannot load") && run.log.contains("libamdhip64.so.6"),
        "{}",
        run.log
    );
}

#[test]
fn a_card_that_hip_does_not_see_is_diagnosed() {
    let run = faulty(Fault::Blind).run("--list-devices");
    let run = run.fails_with(&[
        "(gfx1032), but HIP does not",
        "no ROCm-capable device",
        "libamdhip64.so.6",
    ]);
    assert_eq!(run.json["devices"][0]["diagnosis"]["cause"], "wrong-runtime");
    let hidden = core(&["gfx1032"], &[RX_6600]).with("HIP_VISIBLE_DEVICES", "1");
    hidden.run("--selftest").fails_with(&["hidden by HIP_VISIBLE_DEVICES=1"]);
}

#[test]
fn an_uncovered_igpu_is_hidden_from_the_runtime() {
    for (cards, fault) in [
        ([RYZEN_IGPU, RX_7800_XT], Fault::BlindBesideIntegrated),
        ([RX_7800_XT, RYZEN_IGPU], Fault::None),
    ] {
        let package =
            Package::hip(&[("core", &["gfx1101"])]).on(&StandIn::new(&cards).with_fault(fault));
        let run = package.run("--selftest").succeeds();
        assert_eq!(run.json["device"]["arch"], "gfx1101");
        assert_eq!(run.json["runtime"]["devices"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn the_list_names_an_igpu_that_keeps_the_runtime_from_starting() {
    let pc = StandIn::new(&[RYZEN_IGPU, RX_7800_XT]).with_fault(Fault::BlindBesideIntegrated);
    let run = Package::hip(&[("core", &["gfx1101"])]).on(&pc).run("--list-devices");
    let run = run.fails_with(&["integrated", "ROCR_VISIBLE_DEVICES=1"]);
    assert_eq!(run.json["chosen"], 1);
}

#[test]
fn the_discrete_card_is_chosen_unless_another_is_asked_for() {
    let package = core(&["gfx1036", "gfx1101"], &[RYZEN_IGPU, RX_7800_XT]);
    let list = package.run("--list-devices").succeeds();
    assert_eq!(list.each("devices", "arch"), ["gfx1036", "gfx1101"]);
    assert_eq!(list.json["chosen"], 1);
    assert_eq!(package.run("--selftest --device 0").succeeds().json["device"]["arch"], "gfx1036");
    package.run("--selftest --device 2").fails_with(&["no hip device 2"]);
}

#[test]
fn the_log_says_why_the_igpu_was_chosen() {
    let run = core(&["gfx1036"], &[RYZEN_IGPU, RX_7800_XT]).run("--selftest").succeeds();
    assert!(run.log.contains("RX 7800 XT (gfx1101) cannot run this package"), "{}", run.log);
}

#[test]
fn without_sysfs_the_runtime_alone_finds_the_card() {
    let package = core(&["gfx1101"], &[RYZEN_IGPU, RX_7800_XT]);
    fs::remove_dir_all(package.path("pc/sys")).unwrap();
    let run = package.run("--selftest").succeeds();
    assert!(run.log.contains("with HIP_VISIBLE_DEVICES=1"), "{}", run.log);
}

#[test]
fn an_override_is_dropped_for_native_code_and_reported_otherwise() {
    for (archs, arch, overridden) in
        [(&["gfx1030", "gfx1032"][..], "gfx1032", false), (&["gfx1030"], "gfx1030", true)]
    {
        let package = core(archs, &[RX_6600]).with("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
        let device = &package.run("--selftest").succeeds().json["device"];
        assert_eq!((&device["arch"], &device["overridden"]), (&arch.into(), &overridden.into()));
        assert_eq!(device["physical_arch"], "gfx1032");
    }
}

#[test]
fn the_systems_runtime_is_used_if_the_bundled_one_sees_no_device() {
    for (fault, bundled) in [(Fault::None, &["true"][..]), (Fault::Blind, &["true", "false"])] {
        let mut package = core(&["gfx1032"], &[RX_6600]);
        package.env.retain(|(name, _)| *name != "FATSHIP_HIP_RUNTIME");
        StandIn::new(&[RX_6600]).with_fault(fault).write_runtime(&package.path("lib"));
        let rocm = package.path("pc");
        let run = package.with("ROCM_PATH", rocm).run("--list-devices").succeeds();
        assert_eq!(run.each("runtimes", "bundled"), bundled);
    }
}
