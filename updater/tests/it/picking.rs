//! Which package a PC gets, and what its user is told. No test here touches the disk.

use fatship_feed_gen::{PackageEntry, Trial};
use fatship_gpu::probe::{Env, Gpu, Machine};
use fatship_gpu::{Arch, Backend, Catalog, Image, Platform, Version};
use fatship_packaging::{Cpu, Digest, Floors, HipRuntime, OptionalLibrary};
use fatship_updater::{Pc, Pick, Preferences, pick};
use serde_json::json;

const BUILD_GFX1032: &str = "Ask the maintainer for a package for your card, or build one: \
    in the project's source folder, run `fatship build --arch gfx1032`.";

/// A feed's entry. For CUDA, `archs` starts with the toolkit's version: `12.9 sm_80 compute_80`.
fn entry(name: &str, archs: &str) -> PackageEntry {
    let catalog = Catalog::builtin();
    let parts: Vec<&str> = name.split('-').collect();
    let toolkit = Version::leading(archs);
    let archs: Vec<Arch> = archs.split(' ').filter_map(|arch| arch.parse().ok()).collect();
    let image = |arch: &Arch| {
        let min_api = match &toolkit {
            Some(toolkit) => Some(catalog.cuda_floor(arch, toolkit, false)),
            None => catalog.hip_floor(arch),
        };
        Image::new(arch.clone(), min_api)
    };
    let images: Vec<Image> = archs.iter().map(image).collect();
    let entry = json!({
        "name": name,
        "version": "1.0.0",
        "revision": 1,
        "platform": parts[..2].join("-"),
        "backend": parts[2],
        "archs": archs,
        "images": images,
        "format": "zip",
        "url": "a.zip",
        "size": 100,
        "sha256": Digest::of(b""),
        "manifest_sha256": Digest::of(b""),
        "installed_size": 100,
    });
    serde_json::from_value(entry).unwrap()
}

/// A Linux entry, named like `hip-rdna2`.
fn linux(name: &str, archs: &str) -> PackageEntry {
    entry(&format!("linux-x86_64-{name}"), archs)
}

/// Strata's published packages.
fn strata() -> Vec<PackageEntry> {
    let cuda12 = "12.9 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 compute_89";
    let cuda13 = "13.0 sm_75 sm_86 sm_89 sm_120 compute_120";
    vec![
        entry("windows-x86_64-hip-rdna2", "gfx1030 gfx1031"),
        entry("windows-x86_64-hip-rdna3", "gfx1100 gfx1101 gfx1102 gfx1151"),
        entry("windows-x86_64-hip-rx9070", "gfx1200 gfx1201"),
        entry("windows-x86_64-cuda-cuda12", cuda12),
        entry("windows-x86_64-cuda-cuda13", cuda13),
        linux("hip-rx6000", "gfx1030 gfx1031"),
        linux("hip-rx7900", "gfx1100 gfx1101 gfx1102"),
        linux("hip-rx9070", "gfx1200 gfx1201"),
        linux("hip-halo", "gfx1151"),
        linux("cuda-cuda12", cuda12),
        linux("cuda-cuda13", cuda13),
        linux("sycl-arc", ""),
        entry("macos-arm64-metal-apple", ""),
    ]
}

/// A PC and its user's preferences.
struct User {
    pc: Pc,
    preferences: Preferences,
}

/// The user of a Linux PC with these GPUs.
fn user(gpus: &[&str]) -> User {
    User::on(Platform::LinuxX86_64, gpus, &[])
}

impl User {
    /// Neither this process's variables nor this machine's glibc apply to the PC.
    fn on(platform: Platform, gpus: &[&str], variables: &[(&str, &str)]) -> Self {
        let catalog = Catalog::builtin();
        let gpu = |name: &&str| {
            let (arch, card) = catalog.one_device(name).unwrap();
            let mut gpu = Gpu::new(catalog, arch.vendor(), Some(arch), None);
            if let Some(card) = card {
                gpu.name = card.to_owned();
            }
            gpu
        };
        let env: Env = variables.iter().copied().collect();
        let mut pc = Pc::described(platform, &[""; 0]).unwrap();
        pc.machine = Machine::described(platform.os(), &env, gpus.iter().map(gpu).collect());
        pc.has = Floors::default();
        Self { pc, preferences: Preferences::default() }
    }

    fn driver(mut self, version: &str) -> Self {
        self.pc.assume_driver(&version.parse().unwrap());
        self
    }

    fn hip_runtime(mut self, version: &str) -> Self {
        self.pc.machine.assume_runtime(Backend::Hip, version.parse().ok());
        self
    }

    fn has(mut self, floors: Floors) -> Self {
        self.pc.has = floors;
        self
    }

    fn wants_backend(mut self, backend: Backend) -> Self {
        self.preferences.backend = Some(backend);
        self
    }

    fn wants_package(mut self, name: &str) -> Self {
        self.preferences.package = Some(name.to_owned());
        self
    }

    fn wants_experimental(mut self) -> Self {
        self.preferences.experimental = true;
        self
    }

    fn pick(&self, entries: &[PackageEntry]) -> Pick {
        pick(entries, &self.pc, &self.preferences)
    }

    /// The picked package's variant and how it runs, such as `rdna2 exact`.
    #[track_caller]
    fn gets(&self, entries: &[PackageEntry]) -> String {
        let pick = self.pick(entries);
        let Some(entry) = &pick.entry else { panic!("nothing fits: {:?}", pick.advice) };
        format!("{} {}", entry.name.rsplit('-').next().unwrap(), pick.via().unwrap())
    }

    /// The advice when nothing fits. Each alternative that comes with it must get a package.
    #[track_caller]
    fn is_told(&self, entries: &[PackageEntry]) -> String {
        let result = self.pick(entries);
        assert_eq!(result.entry, None);
        assert_eq!(result.rejected.len(), entries.len());
        for preferences in &result.alternatives {
            assert!(pick(entries, &self.pc, preferences).entry.is_some(), "{preferences:?}");
        }
        result.advice.join("\n")
    }
}

#[test]
fn an_uncovered_card_gets_the_reason_and_every_way_out() {
    let mut entries = strata();
    entries.push(linux("cpu-cpu", ""));
    let expected = [
        "No linux-x86_64 package has code for RX 6600-class GPU (gfx1032); \
         the closest, linux-x86_64-hip-rx6000, has gfx1030, gfx1031.",
        BUILD_GFX1032,
        "Or, as a workaround that may crash, run the gfx1030 code: \
         set HSA_OVERRIDE_GFX_VERSION=10.3.0",
        "Or run on the CPU, which is much slower: add --backend cpu",
    ];
    assert_eq!(user(&["gfx1032"]).is_told(&entries), expected.join("\n"));

    // Windows has no override.
    let expected = [
        "No windows-x86_64 package has code for RX 6600 (gfx1032); \
         the closest, windows-x86_64-hip-rdna2, has gfx1030, gfx1031.",
        BUILD_GFX1032,
    ];
    let windows = User::on(Platform::WindowsX86_64, &["RX 6600"], &[]);
    assert_eq!(windows.is_told(&entries), expected.join("\n"));
    assert!(user(&["gfx1999"]).is_told(&entries).contains("--arch gfx1999"));
}

#[test]
fn a_backend_without_archs_is_offered_and_only_taken_on_request_or_on_a_mac() {
    let mut entries = strata();
    entries.push(linux("cpu-cpu", ""));
    let expected = [
        "This PC has no AMD or NVIDIA GPU.",
        "You can try the sycl package: add --backend sycl",
        "Or run on the CPU, which is much slower: add --backend cpu",
    ];
    assert_eq!(user(&[]).is_told(&entries), expected.join("\n"));
    for (user, expected) in [
        (user(&["gfx1032"]).wants_backend(Backend::Cpu), "cpu cpu"),
        (user(&["gfx1030"]).wants_package("LINUX-x86_64-cpu-cpu"), "cpu cpu"),
        (user(&["gfx1030"]), "rx6000 exact"),
        (User::on(Platform::MacosArm64, &[], &[]), "apple metal"),
    ] {
        assert_eq!(user.gets(&entries), expected);
    }
}

#[test]
fn a_request_that_rules_out_every_package_is_named_as_the_reason() {
    let entries = [linux("hip-a", "gfx1030"), linux("hip-b", "gfx1100")];
    for (user, reason) in [
        (
            user(&["gfx1030"]).wants_package("x"),
            "The feed has no package x for linux-x86_64; \
             it has [linux-x86_64-hip-a, linux-x86_64-hip-b].",
        ),
        (
            user(&["gfx1030"]).wants_backend(Backend::Vulkan),
            "The feed has no vulkan package for linux-x86_64.",
        ),
        (
            user(&["gfx1030"]).wants_package("linux-x86_64-hip-b"),
            "--package linux-x86_64-hip-b leaves no package with code for",
        ),
    ] {
        let advice = user.is_told(&entries);
        assert!(advice.starts_with(reason), "{advice}");
    }
}

#[test]
fn exact_code_comes_before_generic_and_generic_needs_its_runtime() {
    let mut entries = [linux("hip-all", "gfx10-3-generic"), linux("hip-one", "gfx1030")];
    assert_eq!(user(&["gfx1030"]).gets(&entries), "one exact");
    assert_eq!(user(&["gfx1032"]).hip_runtime("6.4").gets(&entries), "all generic");
    let old_runtime = user(&["gfx1032"]).hip_runtime("6.2");
    let advice = old_runtime.is_told(&entries);
    assert!(advice.contains("HIP runtime is only 6.2.\nInstall a driver or ROCm with HIP 6.4"));
    let caveats = user(&["gfx1032"]).pick(&entries).advice;
    assert_eq!(caveats, ["Its code for this card needs HIP runtime 6.4 or newer."]);

    entries[0].hip_runtime = Some(HipRuntime::Bundled);
    assert_eq!(old_runtime.gets(&entries), "all generic");
}

#[test]
fn among_equal_code_better_evidence_wins_and_then_the_smaller_download() {
    let mut entries = [linux("hip-a", "gfx1030"), linux("hip-b", "gfx1030")];
    let user = user(&["gfx1030"]);
    assert_eq!(user.gets(&entries), "a exact");
    entries[1].size -= 1;
    assert_eq!(user.gets(&entries), "b exact");
    entries[0].evidence.insert("gfx1030".into(), "reported".into());
    assert_eq!(user.gets(&entries), "a exact");
}

#[test]
fn a_package_without_a_gap_is_preferred_even_to_exact_code() {
    let mut entries =
        [linux("hip-exact", "gfx1030 gfx1032"), linux("hip-whole", "gfx10-3-generic")];
    entries[0].gaps = vec![OptionalLibrary {
        library: "rocblas".into(),
        arch: "gfx1032".parse().unwrap(),
        reason: "it has no data".into(),
    }];
    assert_eq!(user(&["gfx1032"]).gets(&entries), "whole generic");
    let rejected = user(&["gfx1032"]).pick(&entries).rejected;
    assert_eq!(rejected[0].reason, "it fits without rocblas, but another fits better");
    assert_eq!(user(&["gfx1030"]).gets(&entries), "exact exact");
}

#[test]
fn the_discrete_card_is_picked_for_and_launched_on() {
    use Platform::{LinuxX86_64 as Linux, WindowsX86_64 as Windows};
    let entries = [
        linux("hip-igpu", "gfx1036 gfx1151"),
        linux("hip-rdna3", "gfx1100"),
        entry("windows-x86_64-hip-rdna3", "gfx1100"),
    ];
    for (platform, gpus, variables) in [
        (Linux, ["gfx1036", "gfx1100"], json!({ "ROCR_VISIBLE_DEVICES": "1" })),
        (Linux, ["gfx1100", "gfx1036"], json!({ "ROCR_VISIBLE_DEVICES": "0" })),
        (Windows, ["gfx1036", "gfx1100"], json!({ "HIP_VISIBLE_DEVICES": "1" })),
    ] {
        let user = User::on(platform, &gpus, &[]);
        assert_eq!(user.gets(&entries), "rdna3 exact");
        let env = user.pick(&entries).env();
        assert_eq!(json!(env.set), variables);
        assert!(env.unset.is_empty(), "{env}");
    }

    let card_hidden = User::on(Linux, &["gfx1036", "gfx1100"], &[("HIP_VISIBLE_DEVICES", "0")]);
    assert_eq!(card_hidden.gets(&entries), "igpu exact");
    assert!(card_hidden.is_told(&entries[1..]).contains("is hidden by HIP_VISIBLE_DEVICES=0"));
    assert_eq!(user(&["gfx1151"]).gets(&entries), "igpu exact");

    let uncovered = user(&["gfx1036", "gfx1201"]);
    let advice = uncovered.is_told(&entries);
    assert!(advice.ends_with("(gfx1036): add --package linux-x86_64-hip-igpu"), "{advice}");
    assert_eq!(uncovered.wants_package("linux-x86_64-hip-igpu").gets(&entries), "igpu exact");
}

#[test]
fn a_native_package_beats_the_override_and_starts_without_it() {
    const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
    let entries = strata();
    let posing = |gpu, value| User::on(Platform::LinuxX86_64, &[gpu], &[(OVERRIDE, value)]);

    let native = posing("gfx1151", "11.0.0");
    assert_eq!(native.gets(&entries), "halo exact");
    assert!(native.pick(&entries).env().unset.contains(&OVERRIDE.to_owned()));

    let workaround = posing("gfx1032", "10.3.0");
    assert_eq!(workaround.gets(&entries), "rx6000 override");
    let pick = workaround.pick(&entries);
    assert_eq!(pick.env().set[OVERRIDE], "10.3.0");
    assert_eq!(pick.advice, [format!("This rests on {OVERRIDE}, a workaround. {BUILD_GFX1032}")]);

    assert!(posing("gfx1032", "").is_told(&entries).starts_with("No linux"));
    let windows = User::on(Platform::WindowsX86_64, &["RX 6600"], &[(OVERRIDE, "10.3.0")]);
    assert!(windows.is_told(&entries).starts_with("No windows"));
}

#[test]
fn arch_and_driver_filter_before_the_newer_cuda_wins() {
    let entries = [
        linux("cuda-cuda12", "12.9 sm_60 sm_70 sm_75 sm_80"),
        linux("cuda-cuda13", "13.0 sm_75 sm_80 sm_120"),
    ];
    for (gpu, driver, expected) in [
        ("sm_80", "570", "cuda12 exact"),
        ("sm_80", "580", "cuda13 exact"),
        ("A100", "12.4", "cuda12 exact"),
        ("GTX 1070", "580", "cuda12 compatible"),
        ("sm_70", "580", "cuda12 exact"),
    ] {
        assert_eq!(user(&[gpu]).driver(driver).gets(&entries), expected, "{gpu} {driver}");
    }
    let advice = user(&["sm_80"]).driver("570").is_told(&entries[1..]);
    let end = "offers only CUDA 12.8.\nInstall NVIDIA driver 580.65.06 or newer (CUDA 13.0).";
    assert!(advice.ends_with(end), "{advice}");
}

#[test]
fn ptx_needs_its_own_toolkits_driver() {
    let with_driver = |driver| user(&["sm_86"]).driver(driver);
    let only_ptx = [linux("cuda-jit", "12.8 compute_80")];
    let advice = with_driver("12.4").is_told(&only_ptx);
    assert!(advice.contains("Install NVIDIA driver 570.26 or newer"), "{advice}");
    assert_eq!(with_driver("12.8").gets(&only_ptx), "jit ptx");
    let with_machine_code = [linux("cuda-jit", "12.8 sm_86 compute_80")];
    assert_eq!(with_driver("12.4").gets(&with_machine_code), "jit exact");
}

#[test]
fn a_pc_that_is_known_to_be_below_a_floor_is_told_which() {
    let glibc = |version: &str| Floors { glibc: version.parse().ok(), ..Floors::default() };
    let glibcxx = |version: &str| Floors { glibcxx: version.parse().ok(), ..Floors::default() };
    let cpu = |level| Floors { cpu: Some(level), ..Floors::default() };
    for (floor, lower, words) in [
        (glibc("2.28"), glibc("2.9"), "would fit, but it needs glibc 2.28, and this PC has 2.9."),
        (glibcxx("3.4.30"), glibcxx("3.4.25"), "needs libstdc++ 3.4.30"),
        (cpu(Cpu::V4), cpu(Cpu::V3), "needs CPU level x86-64-v4"),
    ] {
        let mut entries = [linux("hip-rdna2", "gfx1030")];
        entries[0].floors = floor.clone();
        assert_eq!(user(&["gfx1030"]).gets(&entries), "rdna2 exact");
        assert_eq!(user(&["gfx1030"]).has(floor).gets(&entries), "rdna2 exact");
        let advice = user(&["gfx1030"]).has(lower).is_told(&entries);
        assert!(advice.lines().next().unwrap().contains(words), "{advice}");
    }
}

#[test]
fn experimental_code_is_only_taken_on_request_and_keeps_no_other_card_from_its_package() {
    let mut entries = [linux("hip-a", "gfx1030")];
    let mut trial = Trial::default();
    trial.needed = 3;
    trial.passed = 1;
    trial.images = linux("hip-a", "gfx1032").images;
    entries[0].experimental.insert("gfx1032".into(), trial);

    let advice = user(&["gfx1032"]).is_told(&entries);
    assert!(advice.contains("it has 1 of the 3 passing reports"), "{advice}");
    assert!(advice.contains("add --experimental"), "{advice}");
    let caveats = user(&["gfx1032"]).wants_experimental().pick(&entries).advice;
    assert!(caveats[0].starts_with("Its code for gfx1032 is experimental."), "{caveats:?}");
    assert_eq!(user(&["gfx1032", "gfx1030"]).pick(&entries).choice.unwrap().index, 1);

    entries[0].failing.insert("gfx1032".into(), 1);
    assert!(user(&["gfx1032"]).is_told(&entries).contains("an owner has reported it failing"));
}

#[test]
fn the_highest_cpu_level_that_the_pc_is_known_to_have_wins() {
    let level = |cpu| Floors { cpu, ..Floors::default() };
    for (backend, archs) in [(Backend::Cpu, ""), (Backend::Hip, "gfx1030")] {
        let mut entries =
            ["plain", "avx2", "avx512"].map(|name| linux(&format!("{backend}-{name}"), archs));
        entries[1].floors = level(Some(Cpu::V3));
        entries[2].floors = level(Some(Cpu::V4));
        entries[0].size -= 1;
        for (has, expected) in [
            (Some(Cpu::V2), "plain "),
            (Some(Cpu::V3), "avx2 "),
            (Some(Cpu::V4), "avx512 "),
            (None, "plain "),
        ] {
            let picked = user(&["gfx1030"]).has(level(has)).wants_backend(backend).gets(&entries);
            assert!(picked.starts_with(expected), "{has:?} got {picked}");
        }
    }
}

#[test]
fn code_for_the_nearest_compute_capability_wins() {
    let cubins = [linux("cuda-a", "12.9 sm_80"), linux("cuda-b", "12.9 sm_86")];
    assert_eq!(user(&["sm_89"]).gets(&cubins), "b compatible");
    let ptx = [linux("cuda-a", "12.9 compute_60"), linux("cuda-b", "12.9 compute_90")];
    assert_eq!(user(&["sm_120"]).gets(&ptx), "b ptx");
}

#[test]
fn an_intel_card_does_not_lose_to_an_integrated_gpu() {
    let with_arc = |gpu| {
        let mut user = user(&[gpu]);
        user.pc.machine.intel_cards.push("Intel Arc B580".into());
        user
    };
    let entries = [linux("hip-a", "gfx1036 gfx1100"), linux("sycl-arc", "")];
    let expected = [
        "This PC's card is an Intel Arc B580, whose packages are only taken on request.",
        "You can try the sycl package: add --backend sycl",
        "Or use the integrated Raphael-class GPU (gfx1036): add --package linux-x86_64-hip-a",
    ];
    assert_eq!(with_arc("gfx1036").is_told(&entries), expected.join("\n"));
    assert_eq!(with_arc("gfx1036").wants_backend(Backend::Hip).gets(&entries), "a exact");
    assert_eq!(with_arc("gfx1036").gets(&entries[..1]), "a exact");
    assert_eq!(with_arc("gfx1100").gets(&entries), "a exact");
    assert!(with_arc("gfx1032").is_told(&entries).ends_with("add --backend sycl"));
}

#[test]
fn the_owner_of_an_old_card_is_told_so_and_offered_what_runs() {
    let entries = [linux("hip-a", "gfx1100"), linux("vulkan-a", "")];
    for (card, reason) in [
        ("RX 580", "has dropped gfx803, and no newer driver supports it"),
        ("Tesla K80", "sm_37 is older than every arch"),
    ] {
        let advice = user(&[card]).is_told(&entries);
        assert!(advice.contains(reason) && advice.ends_with("add --backend vulkan"), "{advice}");
    }
}

#[test]
fn among_split_packages_a_card_gets_the_smallest_that_serves_it_best() {
    let mut whole = linux("cuda-all", "12.9 sm_80 sm_86 sm_89 sm_90 compute_90");
    whole.size = 500;
    let mut entries = vec![whole];
    for arch in ["sm_80", "sm_86", "sm_90a"] {
        entries.push(linux(&format!("cuda-nv-{arch}"), &format!("12.9 {arch}")));
    }
    for (card, expected) in [
        ("sm_80", "sm_80 exact"),
        ("RTX 3060", "sm_86 exact"),
        ("sm_90", "sm_90a exact"),
        ("RTX 4090", "all exact"),
        ("RTX 5090", "all ptx"),
    ] {
        assert_eq!(user(&[card]).gets(&entries), expected, "{card}");
    }
    assert_eq!(user(&["RTX 4090"]).gets(&entries[1..]), "sm_86 compatible");
}
