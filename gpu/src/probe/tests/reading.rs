//! Reading sysfs, Windows's ids and the variables.

use super::*;

#[test]
fn the_stepping_of_a_kfd_version_is_hexadecimal() {
    let machine = linux(&[90_010, 90_012, 90_402, 100_302, 110_501], &[]);
    assert_eq!(machine.visible(), "gfx90a, gfx90c, gfx942, gfx1032, gfx1151");
    assert_eq!(sysfs::target_arch(0), None);
    assert!(linux(&[], &[]).gpus.is_empty());
}

#[test]
fn nodes_are_numbered_as_numbers() {
    let mut versions = [RX_6600; 11];
    versions[10] = RX_7900;
    assert_eq!(linux(&versions, &[]).picks(&["gfx1100"]), "gfx1100 with ROCR_VISIBLE_DEVICES=10");
}

#[test]
fn the_pci_bus_adds_the_cards_that_kfd_lacks() {
    let root = topology(&[RX_6600]);
    for (address, vendor, device, class) in [
        ("0000:01:00.0", "0x1002", "0x73ff", "0x030000"),
        ("0000:01:00.1", "0x1002", "0xab28", "0x040300"),
        ("0000:02:00.0", "0x10de", "0x2330", "0x030200"),
        ("0000:03:00.0", "0x8086", "0x56a0", "0x030000"),
        ("0000:04:00.0", "0x1002", "0x0001", "0x120000"),
        ("0000:05:00.0", "0x1002", "rubbish", ""),
    ] {
        for (file, text) in [("vendor", vendor), ("device", device), ("class", class)] {
            write(
                &root.path().join("bus/pci/devices").join(address.replace(':', COLON)).join(file),
                text,
            );
        }
    }
    let gpus = probe(Os::Linux, root.path(), &[]).run().gpus;
    assert_eq!(
        crate::join(gpus),
        "RX 6600-class GPU (gfx1032), H100-class GPU (sm_90), AMD GPU 1002:0001 (arch unknown)"
    );
}

/// Windows allows no colon in a file name, and the address is read with either sign.
const COLON: &str = if cfg!(windows) { "." } else { ":" };

#[test]
fn a_broken_topology_gives_notes_and_no_failure() {
    let root = topology(&[RX_6600]);
    let nodes = root.path().join("devices/virtual/kfd/kfd/topology/nodes");
    fs::create_dir_all(nodes.join("2")).unwrap();
    write(
        &nodes.join("3/properties"),
        "simd_count 4\ngfx_target_version x\n\ndevice_id 29695\nlone",
    );
    let machine = probe(Os::Linux, root.path(), &[]).run();
    assert_eq!((machine.visible().as_str(), machine.notes.len()), ("gfx1032, gfx1032", 1));
    assert!(probe(Os::Linux, &nodes.join("absent"), &[]).run().gpus.is_empty());
}

#[test]
fn on_windows_the_pci_id_is_trusted_over_the_name() {
    let gpu = |ids, name| {
        device_ids::gpu_of_ids(Catalog::builtin(), ids, name).map(|gpu| gpu.to_string())
    };
    let ids = "PCI\\VEN_1002&DEV_73EF&SUBSYS_1DEC1043&REV_C0\0PCI\\VEN_1002&DEV_73EF&CC_030000\0";
    assert_eq!(gpu(ids, "AMD Radeon RX 6800").unwrap(), "AMD Radeon RX 6800 (gfx1032)");
    assert_eq!(gpu(ids, "Microsoft Basic Display Adapter").unwrap(), "RX 6600-class GPU (gfx1032)");
    assert_eq!(
        gpu("pci\\ven_1002&dev_0001&cc_0300", "Radeon RX 6800").unwrap(),
        "Radeon RX 6800 (gfx1030)"
    );
    assert_eq!(gpu("PCI\\VEN_1002&DEV_AB28&CC_0403", "HD Audio"), None);
    assert_eq!(gpu("PCI\\VEN_10é", ""), None);
}

#[test]
fn visibility_variables_apply_as_hip_applies_them() {
    let rocr = "ROCR_VISIBLE_DEVICES";
    let hip = "HIP_VISIBLE_DEVICES";
    let cuda = "CUDA_VISIBLE_DEVICES";
    let cases: &[(Variables, &str)] = &[
        (&[(rocr, "2,0")], "gfx1036, gfx1032"),
        (&[(rocr, "1,9,0")], "gfx1100"),
        (&[(rocr, "1,1,0")], "gfx1100"),
        (&[(rocr, "")], ""),
        (&[(rocr, "GPU-ab3,0")], "gfx1036, gfx1032"),
        (&[(rocr, "GPU-ab")], ""),
        (&[(rocr, "2,1"), (hip, "1")], "gfx1100"),
        (&[(hip, "0"), (cuda, "1")], "gfx1032"),
        (&[(hip, "-1")], ""),
    ];
    for (variables, visible) in cases {
        let machine = linux(&[RX_6600, RX_7900, RAPHAEL], variables);
        assert_eq!(
            (machine.visible().as_str(), machine.gpus.len()),
            (*visible, 3),
            "{variables:?}"
        );
    }
}

#[test]
fn a_bundled_runtime_is_tried_before_system32() {
    let root = tempfile::tempdir().unwrap();
    let files =
        ["app/amdhip64_6.dll", "win/System32/amdhip64_7.dll", "win/System32/amdhip64_6.dll"];
    for file in files {
        write(&root.path().join(file), "");
    }
    let system = root.path().join("win");
    let mut probe = probe(Os::Windows, root.path(), &[("SYSTEMROOT", system.to_str().unwrap())]);
    probe.package = Some(root.path().join("app"));
    let found = runtime::candidates(&probe, Vendor::Amd);
    for (index, file) in files.iter().enumerate() {
        assert_eq!(
            found[index],
            runtime::Candidate { file: root.path().join(file), bundled: index == 0 }
        );
    }
}
