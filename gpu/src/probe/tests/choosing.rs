//! Choosing a device.

use super::*;

const BOTH: &[&str] = &["gfx1036", "gfx1100"];

#[test]
fn the_discrete_card_wins_in_either_order() {
    assert_eq!(linux(&[RAPHAEL, RX_7900], &[]).picks(BOTH), "gfx1100 with ROCR_VISIBLE_DEVICES=1");
    assert_eq!(linux(&[RX_7900, RAPHAEL], &[]).picks(BOTH), "gfx1100 with ROCR_VISIBLE_DEVICES=0");
}

#[test]
fn a_mask_is_honoured() {
    let machine = linux(&[RX_7900, RAPHAEL], &[("HIP_VISIBLE_DEVICES", "1")]);
    assert_eq!(machine.picks(BOTH), "gfx1036 with ROCR_VISIBLE_DEVICES=1, no HIP_VISIBLE_DEVICES");
    assert!(machine.picks(&["gfx1100"]).contains("(gfx1100) is hidden by HIP_VISIBLE_DEVICES=1"));
}

#[test]
fn a_lone_apu_works() {
    assert_eq!(
        linux(&[STRIX_HALO], &[]).picks(&["gfx1151"]),
        "gfx1151 with ROCR_VISIBLE_DEVICES=0"
    );
}

#[test]
fn a_refusal_is_about_the_discrete_card() {
    assert_eq!(
        linux(&[RAPHAEL, RX_6600], &[]).picks(&["gfx1030", "gfx1031"]),
        "RX 6600-class GPU (gfx1032) cannot run this package, which has code for gfx1030, gfx1031; \
         build a package for gfx1032"
    );
    assert_eq!(linux(&[RX_6600], &[]).picks(&["sm_86"]), "this PC has no NVIDIA GPU");
    assert!(windows(&["VEN_1002&DEV_0001"], &[]).picks(BOTH).contains("cannot tell the arch"));
}

#[test]
fn an_override_is_kept_apart_and_used_only_as_a_last_resort() {
    for (version, value, physical, disguise) in
        [(STRIX_HALO, "11.0.0", "gfx1151", "gfx1100"), (RX_6600, "10.3.0", "gfx1032", "gfx1030")]
    {
        let machine =
            linux(&[version], &[(OVERRIDE, value)]).seeing(Vendor::Amd, "6.4", &[(disguise, 1)]);
        assert!(
            machine.gpus[0]
                .to_string()
                .ends_with(&format!("({physical}, overridden to {disguise})"))
        );
        let native = format!("{physical} with ROCR_VISIBLE_DEVICES=0, no {OVERRIDE}");
        assert_eq!(machine.picks(&[disguise, physical]), native);
        assert!(!machine.pick(&[disguise, physical]).unwrap().overridden);
        let disguised = machine.pick(&[disguise]).unwrap();
        assert!(disguised.overridden && disguised.env.set[OVERRIDE] == value);
    }
}

#[test]
fn an_empty_or_malformed_override_disguises_nothing() {
    for value in ["", "10.3", "10.3.0.0", "gfx1030", "64.0.0", "10.3.256"] {
        let machine = linux(&[RX_6600], &[(OVERRIDE, value)]);
        assert_eq!(machine.gpus[0].override_arch, None, "{value}");
        assert_eq!(machine.notes.len(), usize::from(!value.is_empty()));
        assert_eq!(machine.pick(&["gfx1032"]).unwrap().env.unset, [OVERRIDE]);
    }
}

#[test]
fn an_override_for_one_node_wins() {
    let machine = linux(
        &[RX_6600, RX_6600],
        &[(OVERRIDE, "10.3.0"), ("HSA_OVERRIDE_GFX_VERSION_2", "9.0.10")],
    );
    assert_eq!(crate::join(machine.gpus.iter().filter_map(Gpu::effective_arch)), "gfx1030, gfx90a");
}

#[test]
fn windows_has_no_override() {
    let machine = windows(&["VEN_1002&DEV_73FF"], &[(OVERRIDE, "10.3.0")]);
    assert!(matches!(machine.pick(&["gfx1030"]), Err(Refusal::Uncovered { .. })));
}

#[test]
fn under_an_override_the_real_arch_is_not_taken_from_the_runtime() {
    let machine = linux(&[], &[(OVERRIDE, "10.3.0")]).seeing(Vendor::Amd, "6.4", &[("gfx1030", 1)]);
    assert_eq!(machine.gpus[0].arch, None);
    assert!(machine.pick(&["gfx1030"]).unwrap().overridden);
}

#[test]
fn on_windows_the_runtime_gives_the_device_number() {
    let cards = ["VEN_1002&DEV_744C", "VEN_1002&DEV_164E"];
    let machine =
        windows(&cards, &[]).seeing(Vendor::Amd, "6.4", &[("gfx1036", 2), ("gfx1100", 1)]);
    assert_eq!(
        (machine.gpus.len(), machine.picks(BOTH).as_str()),
        (2, "gfx1100 with HIP_VISIBLE_DEVICES=1")
    );
    let masked = windows(&cards, &[("HIP_VISIBLE_DEVICES", "0")]).seeing(
        Vendor::Amd,
        "6.4",
        &[("gfx1036", 2)],
    );
    assert_eq!(masked.picks(BOTH), "gfx1036 with HIP_VISIBLE_DEVICES=0");
}

#[test]
fn a_cuda_device_keeps_its_entry_in_the_mask() {
    let variables = [("CUDA_VISIBLE_DEVICES", "3,GPU-f00"), ("CUDA_DEVICE_ORDER", "PCI_BUS_ID")];
    let machine =
        linux(&[], &variables).seeing(Vendor::Nvidia, "12.4", &[("sm_61", 1), ("sm_89", 2)]);
    let expected = "sm_86 with CUDA_DEVICE_ORDER=PCI_BUS_ID, CUDA_VISIBLE_DEVICES=GPU-f00";
    assert_eq!(machine.picks(&["sm_86"]), expected);
}

#[test]
fn the_runtime_adds_its_version_and_the_features() {
    let machine =
        linux(&[90_010], &[]).seeing(Vendor::Amd, "6.4", &[("gfx90a:sramecc+:xnack-", 1)]);
    assert!(machine.picks(&["gfx90a:xnack+"]).contains("the xnack setting differs"));
    let old = linux(&[RX_6600], &[]).seeing(Vendor::Amd, "6.3", &[("gfx1032", 1)]);
    assert!(old.picks(&["gfx10-3-generic"]).contains("needs HIP runtime 6.4"));
}
