//! `doctor`, on a pretend PC.

use std::process::Command;

use crate::standin::{Fault, RX_7800_XT, RYZEN_IGPU, StandIn};

/// Whether `doctor` succeeds on this PC, and what it prints.
fn doctor(pc: &StandIn, variables: &[(&str, &str)]) -> (bool, String) {
    let dir = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fatship-update"));
    command
        .arg("doctor")
        .env("FATSHIP_CUDA_DRIVER", "none")
        .envs(pc.install(dir.path()))
        .envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn doctor_names_why_hip_does_not_see_the_card() {
    let pc = StandIn::new(&[RYZEN_IGPU, RX_7800_XT]);
    let (succeeded, text) = doctor(&pc, &[]);
    assert!(succeeded && text.contains("sees 2 devices"), "{text}");
    for (pc, variables, cause) in [
        (pc.clone().with_fault(Fault::BlindBesideIntegrated), &[][..], "integrated"),
        (pc.clone(), &[("HIP_VISIBLE_DEVICES", "7")], "HIP_VISIBLE_DEVICES=7 hides it"),
        (pc, &[("FATSHIP_HIP_RUNTIME", "none")], "no HIP runtime could be loaded"),
    ] {
        let (succeeded, text) = doctor(&pc, variables);
        assert!(
            !succeeded && text.contains("(gfx1101), but HIP does not") && text.contains(cause),
            "{text}"
        );
    }
}
