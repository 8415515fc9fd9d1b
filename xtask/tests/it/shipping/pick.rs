//! The `pick` command. The ranking and the advice are tested by tables in the updater.

use serde_json::{Value, json};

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
fn an_uncovered_card_gets_a_reason_and_then_an_added_package() {
    let shop = Shop::new();
    let before = shop.release_all("1.0.0", &STRATA).feed()["packages"].clone();
    shop.copy("site", "published");
    let matrix = shop.read("matrix.yaml");
    let widened =
        "rdna2: { backend: hip, platforms: windows-x86_64, archs: [gfx1030, gfx1031, gfx1032] }";
    for (selectors, name) in [
        (&["--variant", "rdna2"][..], "rdna2"),
        (&["--arch", "gfx1032", "--platform", "windows-x86_64"], "gfx1032"),
    ] {
        shop.copy("published", "site");
        shop.write("matrix.yaml", &matrix);
        let _ = std::fs::remove_dir_all(shop.dir.join("root"));
        let _ = std::fs::remove_dir_all(shop.dir.join("dist"));
        let refused = shop
            .run(&[&["pick", "--feed", "site", "--key", "a/fatship.pub"], &RX_6600[..]].concat());
        assert_eq!(
            refused.fails(&[]).stderr,
            "No windows-x86_64 package has code for RX 6600 (gfx1032); the closest, windows-x86_64-hip-rdna2, has gfx1030, gfx1031.\n\
             Ask the maintainer for a package for your card, or build one: in the project's source folder, run `fatship build --arch gfx1032`.\n"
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
fn the_options_and_variables_that_describe_a_pc_reach_the_picker() {
    let shop = Shop::new();
    shop.package("1.0.0", "linux-x86_64-hip-all", "gfx12-generic", |manifest, _| {
        manifest.floors.glibc = "2.28".parse().ok();
    });
    shop.release_all(
        "1.0.0",
        &[
            ("linux-x86_64-hip-some", "gfx1030 gfx1100 gfx1151"),
            ("linux-x86_64-cuda-cuda13", "13.0 sm_80"),
            ("macos-arm64-metal-apple", ""),
            (CPU, ""),
        ],
    );
    for (args, words) in [
        ("--gpu gfx1032 --backend cpu", "cpu cpu"),
        ("--gpu gfx1030 --package linux-x86_64-cpu-cpu", "cpu cpu"),
        ("--platform macos-arm64", "apple metal"),
        ("--channel stable", "This PC has no AMD or NVIDIA GPU."),
        ("--gpu gfx1201 --runtime 6.4 --glibc 2.28", "all generic"),
        ("--gpu gfx1201 --runtime 6.2", "HIP runtime is only 6.2"),
        ("--gpu gfx1201 --glibc 2.9", "it needs glibc 2.28, and this PC has 2.9."),
        ("--gpu sm_80 --driver 570", "offers only CUDA 12.8"),
    ] {
        let answer = answer(shop.pick(&Vec::from_iter(args.split(' '))));
        assert!(answer.contains(words), "{args}: {answer}");
    }
    shop.pick(&["--gpu", "RX 6000"]).fails(&["is not one GPU"]);

    let two_gpus = shop.pick(&["--gpu", "gfx1036", "--gpu", "gfx1100"]).ok().json();
    assert_eq!(two_gpus["env"], json!({ "ROCR_VISIBLE_DEVICES": "1" }));
    let posing = with_env(&shop, ("HSA_OVERRIDE_GFX_VERSION", "11.0.0"), &["--gpu", "gfx1151"]);
    assert_eq!(posing.json()["env"].get("HSA_OVERRIDE_GFX_VERSION"), Some(&Value::Null));
}
