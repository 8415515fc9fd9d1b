//! PCs with several runtimes, with old or Intel cards, or under WSL.

use super::*;

/// A Windows PC with an RX 6600, which HIP 7 does not list, and a card with these ids and arch.
fn with_hip_7_and_6(other_ids: &str, other: &str, hip_6_sees_other: bool) -> Machine {
    let seen_by = |version, devices: &[(&str, u8)]| {
        let mut runtime =
            windows(&[], &[]).seeing(Vendor::Amd, version, devices).runtimes.remove(0);
        runtime.path = format!("hip-{version}").into();
        runtime
    };
    let both = [("gfx1032", 1), (other, 2)];
    let of_hip_6 = if hip_6_sees_other { &both[..] } else { &both[..1] };
    let runtimes = vec![seen_by("7.1", &both[1..]), seen_by("6.4", of_hip_6)];
    let mut machine = windows(&["VEN_1002&DEV_73FF", other_ids], &[]);
    machine.add_runtimes(Catalog::builtin(), Vendor::Amd, runtimes);
    machine
}

#[test]
fn the_runtime_that_sees_the_discrete_card_is_used() {
    for hip_6_sees_other in [true, false] {
        let machine = with_hip_7_and_6("VEN_1002&DEV_15BF", "gfx1103", hip_6_sees_other);
        assert_eq!(machine.runtime(Backend::Hip).unwrap().path, Path::new("hip-6.4"));
        assert_eq!(machine.picks(&["gfx1103", "gfx1032"]), "gfx1032 with HIP_VISIBLE_DEVICES=0");
    }
}

#[test]
fn a_card_that_only_another_runtime_lists_is_diagnosed_with_that_runtime() {
    let machine = with_hip_7_and_6("VEN_1002&DEV_7550", "gfx1201", false);
    let diagnosis = machine.diagnose(Catalog::builtin(), &machine.gpus[0]).unwrap();
    assert_eq!(diagnosis.fix, "set FATSHIP_HIP_RUNTIME=hip-6.4");
}

#[test]
fn the_search_does_not_wait_for_cards_that_no_runtime_would_list() {
    let cards_and_all = |devices, variables| {
        let count = windows(devices, variables).expected_devices(Catalog::builtin(), Vendor::Amd);
        (count.cards, count.all)
    };
    let with_igpu = ["VEN_1002&DEV_73FF", "VEN_1002&DEV_15BF"];
    assert_eq!(cards_and_all(&with_igpu, &[]), (1, 2));
    assert_eq!(cards_and_all(&with_igpu, &[("HIP_VISIBLE_DEVICES", "0")]), (1, 1));
    assert_eq!(cards_and_all(&["VEN_1002&DEV_73FF", "VEN_1002&DEV_67DF"], &[]), (1, 1));
}

#[test]
fn the_owner_of_an_old_card_is_not_told_to_update_the_driver() {
    // An RX 580, a Radeon HD 6870 and a GTX 760.
    for (ids, package) in [
        ("VEN_1002&DEV_67DF", "gfx1100"),
        ("VEN_1002&DEV_6738", "gfx1100"),
        ("VEN_10DE&DEV_1187", "sm_86"),
    ] {
        let machine = windows(&[ids], &[]);
        let diagnosis = machine.diagnose(Catalog::builtin(), &machine.gpus[0]).unwrap();
        for advice in [diagnosis.to_string(), machine.picks(&[package])] {
            assert!(advice.ends_with("so use a package for Vulkan or the CPU"), "{advice}");
        }
    }
    let seen = windows(&["VEN_1002&DEV_67DF"], &[]).seeing(Vendor::Amd, "5.7", &[("gfx803", 1)]);
    assert!(seen.picks(&["gfx1100"]).ends_with("build a package for gfx803"));
}

#[test]
fn only_a_discrete_intel_gpu_counts_as_a_card() {
    let card = |ids| device_ids::intel_card_of_ids(Catalog::builtin(), ids, "Arc B580");
    assert_eq!(card("VEN_8086&DEV_E20B&CC_0300").unwrap(), "Arc B580");
    assert_eq!(card("VEN_8086&DEV_A780&CC_0300"), None);
    assert_eq!(card("VEN_8086&DEV_E2F7&CC_0403"), None);
}

#[test]
fn under_wsl_a_runtime_that_sees_nothing_is_told_what_it_lacks() {
    let root = tempfile::tempdir().unwrap();
    let problem = |version, variables: Variables| {
        let mut probe = probe(Os::Linux, root.path(), variables);
        probe.backends = vec![Backend::Hip];
        let mut machine = linux(&[], &[]).seeing(Vendor::Amd, version, &[]);
        machine.runtimes[0].path = root.path().join("libamdhip64.so.7");
        wsl::problem(&probe, &machine)
    };
    assert_eq!(problem("7.2", &[]), None);

    write(&root.path().join("class/misc/dxg/dev"), "");
    let detection = "HSA_ENABLE_DXG_DETECTION";
    let both = problem("7.2", &[]).unwrap();
    assert!(
        both.contains("set HSA_ENABLE_DXG_DETECTION=1, and install AMD's librocdxg.so"),
        "{both}"
    );
    assert!(!problem("7.2", &[(detection, "1")]).unwrap().contains(detection));
    assert!(!problem("7.13", &[]).unwrap().contains(detection));
    assert!(problem("7.13", &[(detection, "0")]).unwrap().contains(detection));

    write(&root.path().join("librocdxg.so"), "");
    assert!(problem("7.13", &[]).unwrap().contains("Adrenalin"));
}
