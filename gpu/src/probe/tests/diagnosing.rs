//! The system sees a card and the runtime does not.

use super::*;

fn blind(machine: Machine) -> Machine {
    machine.seeing(Vendor::Amd, "6.4", &[])
}

#[test]
fn each_cause_comes_with_its_fix() {
    let beside_igpu = ["VEN_1002&DEV_13C0", "VEN_1002&DEV_747E"];
    let root = topology(&[RX_7900]);
    let denied =
        Probe { kfd_device: Some(root.path().join("kfd")), ..probe(Os::Linux, root.path(), &[]) };
    let no_kfd = Machine { os: Os::Linux, ..windows(&beside_igpu[1..], &[]) };
    let nvidia = || windows(&["VEN_10DE&DEV_2330"], &[]);
    for (machine, cause, words) in [
        (
            blind(linux(&[RX_7900], &[("ROCR_VISIBLE_DEVICES", "1")])),
            Cause::Hidden,
            "ROCR_VISIBLE_DEVICES=1 hides",
        ),
        (
            blind(windows(&beside_igpu, &[("HIP_VISIBLE_DEVICES", "2")])),
            Cause::Hidden,
            "unset that variable",
        ),
        (linux(&[RX_7900], &[]), Cause::NoRuntime, "libamdhip64"),
        (blind(linux(&[RX_7900], &[(OVERRIDE, "11.0")])), Cause::Override, "11.0 names no arch"),
        (blind(no_kfd), Cause::Driver, "dmesg"),
        (blind(denied.run()), Cause::Permission, "`render` group"),
        (linux(&[120_001], &[]).seeing(Vendor::Amd, "5.7.1", &[]), Cause::OldRuntime, "5.7.1"),
        (
            blind(linux(&[RAPHAEL, RX_7900], &[])),
            Cause::IntegratedGpu,
            "set ROCR_VISIBLE_DEVICES=1",
        ),
        (blind(windows(&beside_igpu, &[])), Cause::IntegratedGpu, "disable the integrated GPU"),
        (
            blind(windows(&beside_igpu[1..], &[])),
            Cause::WrongRuntime,
            "the-library; install the newest",
        ),
        (nvidia(), Cause::NoRuntime, "install NVIDIA's driver"),
        (nvidia().seeing(Vendor::Nvidia, "13.0", &[]), Cause::Driver, "nvidia-smi"),
    ] {
        let diagnosis = machine.diagnose(Catalog::builtin(), machine.gpus.last().unwrap()).unwrap();
        let line = diagnosis.to_string();
        assert!(diagnosis.cause == cause && line.contains(words) && !line.contains('\n'), "{line}");
    }
}

#[test]
fn a_card_that_the_runtime_sees_has_no_diagnosis() {
    let machine = linux(&[RX_7900], &[]).seeing(Vendor::Amd, "6.4", &[("gfx1100", 1)]);
    assert_eq!(machine.diagnose(Catalog::builtin(), &machine.gpus[0]), None);
}
