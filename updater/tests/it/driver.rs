//! An engine's test reaches the GPU's driver as the probe did, and nothing else of this PC's.

use std::fs::{self, File};
use std::process::Command;

use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Engine, HipRuntime, Manifest, Product, Run, Smoke};

use crate::shop::{PROGRAM, Shop};
use crate::standin::{RX_6600, RYZEN_IGPU, StandIn};

/// A PC with an RX 6600, whose HIP runtime is in `rocm/lib`, where no loader looks.
struct Pc(Shop);

impl Pc {
    fn new() -> Self {
        let shop = Shop::new();
        let pc = StandIn::new(&[RX_6600]);
        pc.write_sysfs(&shop.path("sys"));
        pc.write_runtime(&shop.path("rocm/lib"));
        Self(shop)
    }

    fn path(&self, file: &str) -> String {
        self.0.path(file).to_str().unwrap().to_owned()
    }

    fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.0.path(file).parent().unwrap()).unwrap();
        fs::write(self.0.path(file), text).unwrap();
    }

    /// Writes `engine.zip`. Its engine records its variables and the libraries on its search path.
    fn package(&self, change: impl FnOnce(&mut Manifest)) {
        let seen = self.path("seen");
        let script =
            format!("#!/bin/sh\n{{ env; ls -L ${{LD_LIBRARY_PATH:-.}}; }} >{seen}\necho ok\n");
        let dir = tempfile::tempdir().unwrap();
        let mut stage = Stage::new(dir.path());
        stage.add("engine", Role::Program, script.as_bytes()).unwrap();
        let product = Product { name: "demo".into(), version: "1.0.0".into() };
        let mut manifest = Manifest::new(product, Platform::host().unwrap(), Backend::Hip, "a");
        manifest.archs = vec![Arch::amd("gfx1032")];
        manifest.images = vec![Arch::amd("gfx1032").into()];
        let run = Run { args: Vec::new(), expect: vec!["ok".into()] };
        let smoke = Smoke::Command { start: run.clone(), gpu: Some(run) };
        manifest.engine = Some(Engine::new("engine".into(), smoke));
        manifest.files = stage.files().unwrap();
        change(&mut manifest);
        write_archive(&manifest, dir.path(), File::create(self.path("engine.zip")).unwrap())
            .unwrap();
    }

    fn command(&self, args: &str, variables: &[(&str, &str)]) -> Command {
        let mut command = self.0.command(PROGRAM);
        command.env_clear().env("PATH", "/usr/bin:/bin").args(args.split(' '));
        command.env("FATSHIP_SYSFS", self.path("sys")).env("FATSHIP_CUDA_DRIVER", "none");
        command.envs(variables.iter().copied());
        command
    }

    fn run(&self, args: &str, variables: &[(&str, &str)]) -> String {
        let output = self.command(args, variables).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Installs the package, and returns the lines that its engine recorded in its test.
    fn install(&self, variables: &[(&str, &str)]) -> Vec<String> {
        self.run("install --root root --file engine.zip", variables);
        self.seen()
    }

    fn seen(&self) -> Vec<String> {
        fs::read_to_string(self.path("seen")).unwrap().lines().map(str::to_owned).collect()
    }
}

fn has(seen: &[String], start: &str) -> bool {
    seen.iter().any(|line| line.starts_with(start))
}

#[test]
fn the_drivers_settings_reach_the_engine_and_secrets_and_sdks_do_not() {
    let pc = Pc::new();
    pc.package(|_| {});
    let rocm = pc.path("rocm");
    let kept = [
        ("HSA_ENABLE_DXG_DETECTION", "1"),
        ("HSA_XNACK", "0"),
        ("GPU_MAX_HW_QUEUES", "2"),
        ("NVIDIA_VISIBLE_DEVICES", "all"),
        ("ZE_AFFINITY_MASK", "0"),
        ("ONEAPI_DEVICE_SELECTOR", "level_zero:0"),
        ("VK_ICD_FILENAMES", "/run/icd.json"),
        ("ROCM_PATH", &rocm),
    ];
    let withheld = [
        ("GITHUB_TOKEN", "a"),
        ("NVIDIA_API_KEY", "a"),
        ("GPU_CLOUD_PASSWORD", "a"),
        ("CUDA_MIRROR", "https://me:secret@localhost/"),
        ("CUDA_PATH", "/sdk"),
        ("HIP_PATH", "/sdk"),
        ("ROCBLAS_TENSILE_LIBPATH", "/sdk"),
        // The choice of the card replaces these.
        ("HIP_VISIBLE_DEVICES", "0"),
        ("HSA_OVERRIDE_GFX_VERSION", "10.3.0"),
    ];
    let variables = [&kept[..], &withheld[..]].concat();
    let in_install = pc.install(&variables);
    fs::remove_file(pc.path("seen")).unwrap();
    pc.run("report --root root --out report", &variables);
    for seen in [in_install, pc.seen()] {
        for (name, value) in kept {
            assert!(seen.contains(&format!("{name}={value}")), "{name}: {seen:?}");
        }
        for (name, _) in withheld {
            assert!(!has(&seen, name), "{name}");
        }
    }
}

#[test]
fn the_drivers_libraries_reach_the_engine_and_the_sdks_others_do_not() {
    let pc = Pc::new();
    pc.package(|manifest| manifest.policy.system = vec!["gomp".into()]);
    let drivers =
        ["librocdxg.so", "libdxcore.so", "libcuda.so.1", "libhsa-runtime64.so.1", "libgomp.so.1"];
    let others = ["librocblas.so.4", "libcudart.so.12", "libhiprtc.so.6"];
    for name in drivers.iter().chain(&others) {
        pc.write(&format!("wsl/{name}"), "");
    }
    let seen =
        pc.install(&[("LD_LIBRARY_PATH", &format!("{}:{}", pc.path("wsl"), pc.path("rocm/lib")))]);
    assert!(drivers.iter().chain(&["libamdhip64.so.6"]).all(|name| has(&seen, name)), "{seen:?}");
    assert!(!others.iter().any(|name| has(&seen, name)), "{seen:?}");
}

#[test]
fn a_library_that_the_runtime_loads_reaches_the_engine_whatever_its_name() {
    let pc = Pc::new();
    pc.package(|_| {});
    // This runtime is an empty library that needs the stand-in, under a name that no list has.
    fs::rename(pc.path("rocm/lib/libamdhip64.so.6"), pc.path("rocm/lib/libpart.so")).unwrap();
    let link =
        "-shared -x c /dev/null -o rocm/lib/libamdhip64.so.6 -Wl,--no-as-needed -Lrocm/lib -lpart";
    assert!(pc.0.command("cc").args(link.split(' ')).status().unwrap().success());
    let seen = pc.install(&[("LD_LIBRARY_PATH", &pc.path("rocm/lib"))]);
    assert!(has(&seen, "libpart.so") && has(&seen, "ROCR_VISIBLE_DEVICES=0"), "{seen:?}");
}

#[test]
fn the_runtime_keeps_its_subfolders_and_a_rocm_path_that_it_is_not_under() {
    let pc = Pc::new();
    pc.package(|_| {});
    pc.write("rocm/lib/backends/kfd.so", "");
    pc.write("data/share/ids", "");
    let data = pc.path("data");
    let seen = pc.install(&[("LD_LIBRARY_PATH", &pc.path("rocm/lib")), ("ROCM_PATH", &data)]);
    assert!(has(&seen, "backends") && has(&seen, &format!("ROCM_PATH={data}")), "{seen:?}");
    assert!(pc.0.path("rocm/lib/backends/kfd.so").exists());
}

#[test]
fn an_engine_is_tested_in_an_install_folder_whose_path_has_a_colon() {
    let pc = Pc::new();
    pc.package(|_| {});
    pc.run("install --root a:b --file engine.zip", &[("ROCM_PATH", &pc.path("rocm"))]);
    assert!(has(&pc.seen(), "libamdhip64.so.6"));
}

#[test]
fn a_package_that_bundles_its_runtime_gets_the_driver_but_no_other_runtime() {
    let pc = Pc::new();
    pc.package(|manifest| manifest.policy.hip_runtime = Some(HipRuntime::Bundled));
    pc.write("rocm/lib/librocdxg.so", "");
    pc.write("rocm/lib/libamd_comgr.so.3", "");
    let seen = pc.install(&[("LD_LIBRARY_PATH", &pc.path("rocm/lib"))]);
    assert!(has(&seen, "librocdxg.so"), "{seen:?}");
    assert!(!has(&seen, "libamdhip64") && !has(&seen, "libamd_comgr"), "{seen:?}");
}

#[test]
fn a_vulkan_package_gets_its_driver_and_a_cpu_package_gets_none() {
    for (backend, gets_driver) in [(Backend::Vulkan, true), (Backend::Cpu, false)] {
        let pc = Pc::new();
        pc.package(|manifest| {
            manifest.backend = backend;
            manifest.archs.clear();
            manifest.images.clear();
        });
        pc.write("nix/libvulkan.so.1", "");
        let seen =
            pc.install(&[("LD_LIBRARY_PATH", &pc.path("nix")), ("VK_DRIVER_FILES", "a.json")]);
        assert_eq!([has(&seen, "libvulkan"), has(&seen, "VK_DRIVER_FILES")], [gets_driver; 2]);
    }
}

#[test]
fn an_engine_is_started_with_the_runtime_that_its_test_had() {
    let pc = Pc::new();
    pc.package(|_| {});
    let rocm = pc.path("rocm");
    let variables = [("ROCM_PATH", rocm.as_str()), ("LD_LIBRARY_PATH", "/own")];
    let text = pc.run("install --root root --file engine.zip", &variables);
    assert!(has(&pc.seen(), "libamdhip64.so.6"));
    assert!(text.contains(&format!("LD_LIBRARY_PATH={rocm}/lib:/own")), "{text}");
}

#[test]
fn the_runtime_that_sees_the_card_comes_before_one_that_does_not() {
    let pc = Pc::new();
    pc.package(|_| {});
    StandIn::new(&[]).write_runtime(&pc.0.path("blind"));
    let [rocm, good, blind] = ["rocm", "rocm/lib", "blind"].map(|folder| pc.path(folder));
    let runtime = format!("{good}/libamdhip64.so.6");
    let both = format!("{blind}:{good}");
    for variables in [
        &[("LD_LIBRARY_PATH", &*blind), ("ROCM_PATH", &rocm)][..],
        &[("LD_LIBRARY_PATH", &blind), ("FATSHIP_HIP_RUNTIME", &runtime)],
        &[("LD_LIBRARY_PATH", &both)],
    ] {
        let json = pc.run("install --root root --file engine.zip --json", variables);
        assert!(json.contains(&format!(r#""LD_LIBRARY_PATH": "{good}:{blind}""#)), "{json}");
    }
}

#[test]
fn the_probe_goes_on_past_a_runtime_that_lacks_the_discrete_card() {
    let pc = Pc::new();
    let both = StandIn::new(&[RYZEN_IGPU, RX_6600]);
    both.write_sysfs(&pc.0.path("sys"));
    both.write_runtime(&pc.0.path("rocm/lib"));
    StandIn { version: (7, 1), ..StandIn::new(&[RYZEN_IGPU]) }.write_runtime(&pc.0.path("newer"));
    let folders = format!("{}:{}", pc.path("newer"), pc.path("rocm/lib"));
    let text = pc.run("doctor", &[("LD_LIBRARY_PATH", &folders)]);
    assert!(
        text.contains("so.7 sees 1 device\n") && text.contains("so.6 sees 2 devices"),
        "{text}"
    );
    assert!(!text.contains("problem"), "{text}");
}

#[test]
fn doctor_lists_an_intel_card_and_says_what_wsl_needs() {
    let pc = Pc::new();
    fs::remove_dir_all(pc.path("sys")).unwrap();
    for (file, text) in [("vendor", "0x8086"), ("device", "0xe20b"), ("class", "0x030000")] {
        pc.write(&format!("sys/bus/pci/devices/0000:03:00.0/{file}"), text);
    }
    pc.write("sys/class/misc/dxg/dev", "");
    let text = pc.run("doctor", &[("FATSHIP_HIP_RUNTIME", "none")]);
    assert!(text.contains("Intel GPU 8086:E20B: discrete") && text.contains("librocdxg"), "{text}");
}
