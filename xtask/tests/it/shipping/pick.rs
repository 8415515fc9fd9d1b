//! Which package a PC gets, and what it is told when there is none.

use serde_json::Value;

use super::{CPU, STRATA, Shop};
use crate::harness::Run;

const RX_6600: [&str; 4] = ["--platform", "windows-x86_64", "--gpu", "RX 6600"];

/// The package and how it runs, or the advice.
fn answer(run: Run) -> String {
    let json = run.json();
    assert_eq!(run.code, Some(i32::from(json["package"].is_null())));
    match json["package"].as_str() {
        Some(package) => {
            format!("{} {}", package.rsplit('-').next().unwrap(), json["via"].as_str().unwrap())
        }
        None => json["advice"].as_str().unwrap().to_owned(),
    }
}

fn with_env(shop: &Shop, variable: (&str, &str), args: &[&str]) -> Run {
    let args = [&["pick", "--feed", "site", "--key", "a/fatship.pub", "--json"], args].concat();
    shop.fatship(&args).env(variable.0, variable.1).output().unwrap().into()
}

#[test]
fn pitfall_7_the_rx_6600_gets_a_reason_and_then_a_package() {
    let widened =
        "rdna2: { backend: hip, platforms: windows-x86_64, archs: [gfx1030, gfx1031, gfx1032] }";
    for (selectors, name) in [
        (&["--variant", "rdna2"][..], "rdna2"),
        (&["--arch", "gfx1032", "--platform", "windows-x86_64"], "gfx1032"),
    ] {
        let shop = Shop::new();
        let before = shop.release_all("1.0.0", &STRATA).feed()["packages"].clone();
        let refused = shop
            .run(&[&["pick", "--feed", "site", "--key", "a/fatship.pub"], &RX_6600[..]].concat());
        assert_eq!(
            refused.fails(&[]).stderr,
            "No windows-x86_64 package has code for RX 6600 (gfx1032); the closest, windows-x86_64-hip-rdna2, has gfx1030, gfx1031.\n\
             Ask the maintainer for a package for your card, or build one: in the project's source folder, run `fatship build --arch gfx1032` (in fatship's own, `cargo xtask build --arch gfx1032`).\n"
        );
        assert_eq!(
            shop.pick(&[&RX_6600[..], &["--verbose"]].concat()).stderr.matches("\n  not ").count(),
            13
        );

        shop.edit("matrix.yaml", "rdna2: { backend: hip, archs: [gfx1030, gfx1031] }", widened);
        shop.release(&[&["--add"], selectors].concat()).ok();
        let installed = shop.run(&Shop::install_args("site", &RX_6600)).ok().json();
        assert_eq!(installed["package"], format!("windows-x86_64-hip-{name}"));
        assert_eq!(installed["revision"], if name == "rdna2" { 2 } else { 1 });
        let after = shop.feed()["packages"].as_array().unwrap().clone();
        assert_eq!(
            before.as_array().unwrap().iter().filter(|entry| after.contains(entry)).count(),
            if name == "rdna2" { 12 } else { 13 }
        );
    }
}

#[test]
fn the_ways_out_on_linux_and_the_cpu_package_are_offered_and_never_taken() {
    let shop = Shop::new();
    shop.release_all("1.0.0", &[&STRATA[..], &[(CPU, "")]].concat());
    insta::assert_snapshot!(answer(shop.pick(&["--gpu", "gfx1032"])));
    assert_eq!(answer(shop.pick(&[])).lines().next(), Some("This PC has no AMD or NVIDIA GPU."));
    assert_eq!(answer(shop.pick(&["--gpu", "gfx1032", "--backend", "cpu"])), "cpu cpu");
    assert_eq!(answer(shop.pick(&["--platform", "macos-arm64"])), "apple metal");
    assert!(answer(shop.pick(&["--gpu", "gfx1999"])).contains("--arch gfx1999"));
    shop.pick(&["--gpu", "RX 6000"]).fails(&["is not one GPU"]);
}

#[test]
fn exact_code_comes_before_generic_and_generic_needs_its_runtime() {
    let shop = Shop::new();
    shop.release_all(
        "1.0.0",
        &[("linux-x86_64-hip-all", "gfx10-3-generic"), ("linux-x86_64-hip-one", "gfx1030")],
    );
    assert_eq!(answer(shop.pick(&["--gpu", "gfx1030"])), "one exact");
    assert_eq!(answer(shop.pick(&["--gpu", "gfx1032", "--runtime", "6.4"])), "all generic");
    assert!(
        answer(shop.pick(&["--gpu", "gfx1032", "--runtime", "6.2"]))
            .contains("HIP runtime is only 6.2.\nInstall a driver or ROCm with HIP 6.4")
    );
}

#[test]
fn pitfall_18_the_discrete_card_is_picked_for_and_launched_on() {
    let shop = Shop::new();
    shop.release_all(
        "1.0.0",
        &[
            ("linux-x86_64-hip-igpu", "gfx1036 gfx1151"),
            ("linux-x86_64-hip-rdna3", "gfx1100"),
            ("windows-x86_64-hip-rdna3", "gfx1100"),
        ],
    );
    let (first, second) =
        (["--gpu", "gfx1036", "--gpu", "gfx1100"], ["--gpu", "gfx1100", "--gpu", "gfx1036"]);
    let launch = |run: Run| (run.json()["env"].to_string(), answer(run));
    assert_eq!(
        launch(shop.pick(&first)),
        (r#"{"ROCR_VISIBLE_DEVICES":"1"}"#.into(), "rdna3 exact".into())
    );
    assert_eq!(launch(shop.pick(&second)).0, r#"{"ROCR_VISIBLE_DEVICES":"0"}"#);
    assert_eq!(
        launch(shop.pick(&[&first[..], &["--platform", "windows-x86_64"]].concat())).0,
        r#"{"HIP_VISIBLE_DEVICES":"1"}"#
    );
    assert_eq!(answer(with_env(&shop, ("HIP_VISIBLE_DEVICES", "0"), &first)), "igpu exact");
    assert_eq!(answer(shop.pick(&["--gpu", "gfx1151"])), "igpu exact");

    let uncovered = ["--gpu", "gfx1036", "--gpu", "gfx1201"];
    assert!(
        answer(shop.pick(&uncovered)).ends_with("(gfx1036): add --package linux-x86_64-hip-igpu")
    );
    assert_eq!(
        answer(shop.pick(&[&uncovered[..], &["--package", "linux-x86_64-hip-igpu"]].concat())),
        "igpu exact"
    );
}

#[test]
fn pitfall_19_a_native_package_beats_the_override_and_starts_without_it() {
    let shop = Shop::new();
    shop.release_all("1.0.0", &STRATA);
    let posing = |value, args: &[&str]| with_env(&shop, ("HSA_OVERRIDE_GFX_VERSION", value), args);
    let native = posing("11.0.0", &["--gpu", "gfx1151"]);
    assert_eq!(native.json()["env"].get("HSA_OVERRIDE_GFX_VERSION"), Some(&Value::Null));
    assert_eq!(answer(native), "halo exact");
    let workaround = posing("10.3.0", &["--gpu", "gfx1032"]);
    assert_eq!(workaround.json()["env"]["HSA_OVERRIDE_GFX_VERSION"], "10.3.0");
    assert_eq!(answer(workaround), "rx6000 override");
    assert!(answer(posing("", &["--gpu", "gfx1032"])).starts_with("No linux"));
    assert!(answer(posing("10.3.0", &RX_6600)).starts_with("No windows"));
}

#[test]
fn pitfalls_21_and_22_arch_and_driver_filter_before_the_newer_cuda_wins() {
    let shop = Shop::new();
    let (cuda12, cuda13) = (
        ("linux-x86_64-cuda-cuda12", "12.9 sm_60 sm_70 sm_75 sm_80"),
        ("linux-x86_64-cuda-cuda13", "13.0 sm_75 sm_80 sm_120"),
    );
    shop.release_all("1.0.0", &[cuda12, cuda13]);
    let on = |gpu, driver| answer(shop.pick(&["--gpu", gpu, "--driver", driver]));
    assert_eq!(
        [on("sm_80", "570"), on("sm_80", "580"), on("A100", "12.4")],
        ["cuda12 exact", "cuda13 exact", "cuda12 exact"]
    );
    assert_eq!([on("GTX 1070", "580"), on("sm_70", "580")], ["cuda12 compatible", "cuda12 exact"]);
    shop.release(&["--allow-drop", &shop.package("2.0.0", cuda13.0, cuda13.1, |_, _| {})]).ok();
    assert!(on("sm_80", "570").ends_with(
        "offers only CUDA 12.8.\nInstall NVIDIA driver 580.65.06 or newer (CUDA 13.0)."
    ));
}

#[test]
fn pitfall_23_ptx_needs_its_own_toolkits_driver() {
    let shop = Shop::new();
    shop.release_all("1.0.0", &[("linux-x86_64-cuda-jit", "12.8 compute_80")]);
    let on = |driver| answer(shop.pick(&["--gpu", "sm_86", "--driver", driver]));
    assert!(on("12.4").contains("Install NVIDIA driver 570.26 or newer"));
    assert_eq!(on("12.8"), "jit ptx");
    shop.release_all("2.0.0", &[("linux-x86_64-cuda-jit", "12.8 sm_86 compute_80")]);
    assert_eq!(on("12.4"), "jit exact");
}

#[test]
fn pitfalls_15_and_16_the_floors_reach_the_feed_and_the_picker() {
    let shop = Shop::new();
    let archive = shop.package("1.0.0", "linux-x86_64-hip-rdna2", "gfx1030", |manifest, _| {
        (manifest.floors.glibc, manifest.floors.cpu) =
            ("2.28".parse().ok(), Some(fatship_packaging::Cpu::V1));
    });
    shop.release(&[&archive]).ok();
    assert_eq!(answer(shop.pick(&["--gpu", "gfx1030", "--glibc", "2.28"])), "rdna2 exact");
    assert!(
        answer(shop.pick(&["--gpu", "gfx1030", "--glibc", "2.9"]))
            .contains("would fit, but it needs glibc 2.28, and this PC has 2.9.")
    );

    let mut entry: fatship_feed_gen::Entry =
        serde_json::from_value(shop.feed()["packages"][0].clone()).unwrap();
    let mut pc = fatship_updater::Pc::described(entry.platform, &["gfx1030"]).unwrap();
    (entry.floors.cpu, pc.has.cpu) =
        (Some(fatship_packaging::Cpu::V4), Some(fatship_packaging::Cpu::V3));
    assert!(
        fatship_updater::pick(&[entry], &pc, &Default::default()).advice[0]
            .contains("needs CPU level x86-64-v4")
    );
}
