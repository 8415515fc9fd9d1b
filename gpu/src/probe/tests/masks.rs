//! Each runtime reads its visibility variable in its own way.

use super::*;

const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";

fn visible_on_linux(variables: Variables) -> String {
    linux(&[RX_6600, RX_7900, RAPHAEL], variables).visible()
}

/// The archs that a described PC's runtime numbers, in its order.
fn numbered(os: Os, archs: [&str; 2], variables: Variables) -> String {
    let gpu = |arch: &str| {
        let arch: Arch = arch.parse().unwrap();
        Gpu::new(Catalog::builtin(), arch.vendor(), Some(arch), None)
    };
    let env = variables.iter().copied().collect();
    let mut gpus = Machine::described(os, &env, archs.map(gpu).into()).gpus;
    gpus.retain(|gpu| gpu.ordinal.is_some());
    gpus.sort_by_key(|gpu| gpu.ordinal);
    crate::join(gpus.iter().filter_map(|gpu| gpu.arch.as_ref()))
}

#[test]
fn an_empty_variable_hides_every_gpu_from_hip() {
    assert_eq!(visible_on_linux(&[(HIP, "")]), "");
    assert_eq!(visible_on_linux(&[(CUDA, "")]), "");
    assert_eq!(visible_on_linux(&[(HIP, ""), (CUDA, "1")]), "");
    assert_eq!(numbered(Os::Windows, ["gfx1032", "gfx1100"], &[(HIP, "")]), "");
    let refusal = linux(&[RX_6600], &[(HIP, "")]).picks(&["gfx1032"]);
    assert!(refusal.contains("is hidden by HIP_VISIBLE_DEVICES=;"), "{refusal}");
}

#[test]
fn hip_skips_a_repeated_entry_and_takes_only_plain_numbers() {
    for (list, visible) in [
        ("1,1,0", "gfx1100, gfx1032"),
        ("1, 0", "gfx1100"),
        ("1,,0", "gfx1100"),
        ("01", ""),
        ("+1", ""),
        ("\"2,0\"", "gfx1036, gfx1032"),
        ("\"\"", "gfx1032, gfx1100, gfx1036"),
        ("GPU-ab3,0", "gfx1036, gfx1032"),
        ("GPU-ab", "gfx1032"),
        ("gpu-ab3", ""),
    ] {
        assert_eq!(visible_on_linux(&[(HIP, list)]), visible, "{list}");
    }
}

#[test]
fn rocr_takes_numbers_in_any_base_and_spaces_around_them() {
    assert_eq!(visible_on_linux(&[(ROCR, " 0x2 , 01,+0")]), "gfx1036, gfx1100, gfx1032");
    assert_eq!(visible_on_linux(&[(ROCR, "1x,0")]), "");
}

#[test]
fn hip_on_windows_keeps_the_systems_order() {
    let visible = |list| numbered(Os::Windows, ["gfx1032", "gfx1100"], &[(HIP, list)]);
    assert_eq!(visible("1,,00"), "gfx1032, gfx1100");
    assert_eq!(visible("1,x,0"), "gfx1100");
}

#[test]
fn cuda_shows_nothing_if_an_entry_is_repeated() {
    let visible = |list| numbered(Os::Linux, ["sm_75", "sm_86"], &[(CUDA, list)]);
    assert_eq!([visible("1,1,0"), visible("")], ["", ""]);
    assert_eq!(visible("1gpu, 0"), "sm_86, sm_75");
    assert_eq!(visible("1,-1,0"), "sm_86");
}

#[test]
fn a_card_is_launched_by_the_entry_that_the_runtime_took_for_it() {
    let cards = ["VEN_1002&DEV_164E", "VEN_1002&DEV_744C"];
    for list in ["0,0,1", "1,0"] {
        let machine = windows(&cards, &[(HIP, list)]);
        let machine = machine.seeing(Vendor::Amd, "6.4", &[("gfx1036", 1), ("gfx1100", 2)]);
        assert_eq!(machine.picks(&["gfx1100"]), "gfx1100 with HIP_VISIBLE_DEVICES=1", "{list}");
    }
}
