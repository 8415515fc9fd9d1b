//! Cards by the names that people write and systems print.

use std::collections::BTreeMap;

use fatship_gpu::{Catalog, Meaning, join};
use serde::Deserialize;

use crate::arch;

/// Checks lines of an arch and a name. The name must be one item of a list, and one device.
fn check(table: &str) {
    let catalog = Catalog::builtin();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (expected, name) = line.split_once(' ').unwrap();
        let (items, errors) = catalog.parse_list(name);
        assert_eq!(errors, [], "{name}");
        let meanings: Vec<Meaning> = items.into_iter().map(|item| item.meaning).collect();
        assert_eq!(meanings, [Meaning::Archs(vec![arch(expected)])], "{name}");
        assert_eq!(catalog.one_device(name).unwrap().0, arch(expected), "{name}");
    }
}

/// The one error of a text, which must quote all of it.
fn refusal(name: &str) -> String {
    let (items, errors) = Catalog::builtin().parse_list(name);
    assert_eq!((items.len(), errors.len()), (0, 1), "{name}: {items:?} {errors:?}");
    assert_eq!(errors[0].span, 0..name.len(), "{name}");
    errors[0].to_string()
}

fn archs_of(list: &str) -> String {
    let (items, errors) = Catalog::builtin().parse_list(list);
    assert_eq!(errors, [], "{list}");
    let mut all = Vec::new();
    for item in items {
        let Meaning::Archs(archs) = item.meaning else { panic!("{list} names no archs") };
        all.extend(archs);
    }
    all.sort();
    all.dedup();
    join(all)
}

#[test]
fn nvidia_smi_names_give_their_arch() {
    check(
        "sm_90 NVIDIA H100 80GB HBM3
         sm_90 NVIDIA H100 NVL
         sm_90 NVIDIA GH200 144G HBM3e
         sm_90 NVIDIA H20-3e
         sm_80 NVIDIA A100-SXM4-40GB
         sm_80 NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb
         sm_80 GPU 0: NVIDIA A100 80GB PCIe (UUID: GPU-5d5ba0d6-d33d-2b2c-524d-9e3d8d2b8a77)
         sm_80 GRID A100D-7-80C
         sm_86 NVIDIA A10-24Q
         sm_75 GRID T4-16Q/PCIe/SSE2
         sm_70 Tesla V100S-PCIE-32GB
         sm_89 NVIDIA GeForce RTX 4090 D
         sm_89 NVIDIA GeForce RTX 4070 Ti SUPER
         sm_86 NVIDIA RTX A6000
         sm_86 NVIDIA GeForce RTX 2050
         sm_86 GeForce RTX 3060 LHR 12 GB
         sm_86 NVIDIA GeForce RTX 3050 6GB Laptop GPU
         sm_89 NVIDIA GeForce RTX 3050 A Laptop GPU
         sm_75 NVIDIA GeForce GTX 1660 Ti with Max-Q Design
         sm_50 GeForce GTX 960M
         sm_52 Quadro M2000
         sm_50 Quadro M2000M
         sm_61 NVIDIA TITAN X (Pascal)
         sm_52 GeForce GTX TITAN X
         sm_103 NVIDIA B300 SXM6 AC
         sm_100 NVIDIA GB200
         sm_121 NVIDIA GB10",
    );
}

#[test]
fn workstation_cards_with_one_number_are_told_apart() {
    check(
        "sm_75 Quadro RTX 4000
         sm_75 RTX 8000
         sm_89 RTX 6000 Ada
         sm_89 NVIDIA RTX 4000 SFF Ada Generation
         sm_89 NVIDIA RTX6000-Ada-6Q
         sm_120 RTX PRO 6000
         sm_120 RTX PRO 6000 Blackwell
         sm_120 NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition
         sm_120 NVIDIA RTX Pro 6000 Blackwell DC-2-24C
         sm_120 NVIDIA RTX 6000D
         sm_120 RTX 5000 series",
    );
}

#[test]
fn a_name_made_of_known_words_is_not_split() {
    check(
        "sm_87 Jetson Orin Nano
         sm_87 NVIDIA Jetson Orin Nano Developer Kit
         sm_87 Orin (nvgpu)
         sm_53 NVIDIA Tegra X1
         sm_72 Jetson Xavier NX
         sm_110 Jetson AGX Thor
         sm_80 DGX A100
         sm_90 GH200 Grace Hopper",
    );
    for name in ["RTX A6000 Ada", "RTX 5070 Super", "H100 Turbo", "Strix RTX 4090", "Jetson Foo"] {
        assert!(refusal(name).starts_with("unknown"), "{name}");
    }
}

#[test]
fn names_from_amds_drivers_give_their_arch() {
    check(
        "gfx1102 AMD Radeon RX 7600M XT
         gfx1103 AMD Radeon(TM) 780M
         gfx1151 AMD Radeon™ 8060S Graphics
         gfx1151 AMD RYZEN AI MAX+ 395 w/ Radeon 8060S
         gfx1036 AMD Radeon 610M
         gfx1031 AMD Radeon RX 6750 GRE 10GB
         gfx1031 RX6750GRE12GB
         gfx1100 Marketing Name:          AMD Radeon PRO W7900 Dual Slot
         gfx1100 Name: amdgcn-amd-amdhsa--gfx1100
         gfx90a AMD Instinct MI250X/MI250
         gfx942 AMD Instinct MI300X VF
         gfx1033 AMD Custom GPU 0405
         gfx902 AMD Radeon(TM) Vega 10 Graphics
         gfx803 Radeon RX 580 Series
         gfx1032 RX 6600 (gfx1032)",
    );
}

#[test]
fn lspci_lines_give_their_arch() {
    check(
        r"sm_86 GA102 [GeForce RTX 3090]
          sm_86 01:00.0 VGA compatible controller: NVIDIA Corporation GA106M [GeForce RTX 3060 Mobile / Max-Q] (rev a1)
          sm_89 0000:01:00.0 3D controller [0302]: NVIDIA Corporation AD104GL [L4] [10de:27b8] (rev a2)
          sm_75 TU102GL [Quadro RTX 6000/8000]
          sm_120 NVIDIA Corporation Device 2b85 (rev a1)
          sm_50 GM107M [GeForce GTX 860M]
          gfx1032 Advanced Micro Devices, Inc. [AMD/ATI] Navi 23 [Radeon RX 6600/6600 XT/6600M] (rev c7)
          gfx1036 Advanced Micro Devices, Inc. [AMD/ATI] Raphael (rev c1)
          gfx1201 Advanced Micro Devices, Inc. [AMD/ATI] Device [1002:7550] (rev c0)
          gfx1101 Radeon RX 7700 XT / 7800 XT
          gfx950 Aqua Vanjaram [Instinct MI350X]
          gfx1153 Krackan2 [Radeon 820M / 840M Graphics]
          gfx90c Cezanne [Radeon Vega Series / Radeon Vega Mobile Series]
          gfx900 Vega 10 XL/XT [Radeon RX Vega 56/64]
          gfx1032 PCI\VEN_1002&DEV_73FF&SUBSYS_1DEC1043
          gfx1032 1002:73ff",
    );
}

#[test]
fn vulkan_and_opengl_names_give_their_arch() {
    check(
        "gfx1100 deviceName = AMD Radeon RX 7900 XTX (RADV NAVI31)
         gfx1151 AMD Radeon Graphics (RADV GFX1151)
         gfx1103 AMD Radeon Graphics (RADV GFX1103_R1)
         gfx1036 AMD Ryzen 9 7950X 16-Core Processor (RADV RAPHAEL_MENDOCINO)
         gfx90c AMD Radeon Graphics (RADV RENOIR)
         gfx1010 AMD RADV NAVI10 (ACO)
         gfx1031 AMD Radeon RX 6700 XT (radeonsi, navi22, LLVM 17.0.6, DRM 3.57, 6.8.0)
         gfx1200 Microsoft Direct3D12 (AMD Radeon RX 9060 XT)
         sm_86 NVIDIA GeForce RTX 3090/PCIe/SSE2
         sm_89 NVIDIA GeForce RTX 4070 (NVK AD104)",
    );
}

#[test]
fn a_name_that_several_archs_share_is_refused_with_the_candidates() {
    for (name, candidates) in [
        ("RTX 4000", "sm_75, sm_89, sm_120; did you mean one of Quadro RTX 4000, RTX 4000 Ada,"),
        ("RTX 5000", "sm_75, sm_89, sm_120"),
        ("NVIDIA RTX 6000", "Quadro RTX 6000, RTX 6000 Ada, RTX PRO 6000?"),
        ("TITAN X", "sm_52, sm_61"),
        ("GeForce GTX 860M", "sm_30, sm_50"),
        ("Vega 10", "gfx900, gfx902"),
        ("AMD Radeon 840M Graphics", "gfx1152, gfx1153; write the arch"),
        ("AMD Radeon(TM) Graphics", "gfx90c, gfx1035, gfx1036, gfx1102"),
        ("AMD Radeon RX 6600 (RADV NAVI21)", "gfx1030, gfx1032"),
    ] {
        let message = refusal(name);
        assert!(message.contains("is ambiguous") && message.contains(candidates), "{message}");
        assert_eq!(Catalog::builtin().card(name), None);
        assert_eq!(Catalog::builtin().ambiguity(name).unwrap().to_string(), message);
    }
}

#[test]
fn another_vendors_or_an_older_card_is_not_taken_for_its_namesake() {
    for name in [
        "NVIDIA GeForce 820M",
        "GeForce 800M",
        "GeForce GTX 770M",
        "AMD A10",
        "Intel Arc Pro A40",
        "Apple M4",
        "AMD Radeon HD 7600M Series",
        "RTX PRO 8000",
        "GTX 480 (ASUS Strix)",
        "DG2 [Arc Pro A40/A50]",
    ] {
        assert!(refusal(name).starts_with("unknown"), "{name}");
    }
}

#[test]
fn a_hint_keeps_the_number_and_says_where_it_leads() {
    assert!(refusal("RTX 5070 Super").ends_with("did you mean `RTX 5070` (sm_120)?"));
    assert!(refusal("GTX 2060").ends_with("did you mean `RTX 2060` (sm_75)?"));
    assert!(refusal("A6000").ends_with("did you mean `RTX A6000` (sm_86)?"));
    for name in ["RTX 2040", "GTX1040", "RX 6601", "GTX 880", "MI301X"] {
        assert!(!refusal(name).contains("did you mean"), "{name}");
    }
}

#[test]
fn an_old_arch_is_known_or_refused_as_old() {
    assert_eq!(archs_of("gfx803;gfx900;gfx701"), "gfx701, gfx803, gfx900");
    for name in ["sm_35", "3.7", "30-real", "Tesla K80", "GF119M [GeForce 610M]"] {
        let message = refusal(name);
        assert!(message.contains("is too old") && message.contains("`catalog`"), "{message}");
    }
}

#[test]
fn series_and_lists_of_names_keep_their_meaning() {
    for (list, archs) in [
        ("RTX 40", "sm_89"),
        ("GeForce RTX 30 Series", "sm_86"),
        ("Radeon RX 7000", "gfx1100, gfx1101, gfx1102"),
        ("Vega 20", "gfx906"),
        ("RX Vega", "gfx900"),
        ("MI300", "gfx942"),
        ("RTX PRO Blackwell", "sm_120"),
        ("Jetson", "sm_53, sm_62, sm_72, sm_87, sm_110"),
        ("A100 H100 Ada", "sm_80, sm_89, sm_90, compute_89"),
        ("RTX 3090 Quadro RTX 4000 RTX 6000 Ada", "sm_75, sm_86, sm_89"),
        ("AMD Radeon(TM) RX 6600 gfx1030", "gfx1030, gfx1032"),
        ("[RX 6600, RX 6700]", "gfx1031, gfx1032"),
        ("GA102 [GeForce RTX 3090] (rev a1), Tesla T4\nNavi 48", "gfx1201, sm_75, sm_86"),
    ] {
        assert_eq!(archs_of(list), archs, "{list}");
    }
    let catalog = Catalog::builtin();
    for card in catalog.cards() {
        let named = catalog.cards_named(card.series);
        assert!(named.iter().any(|other| other.arch == card.arch), "{}", card.series);
    }
}

#[test]
fn a_declared_card_outweighs_the_table_of_names() {
    let mut catalog = Catalog::builtin().clone();
    let mut info = catalog.info(&arch("sm_88")).unwrap().clone();
    info.cards.insert("Ours".into(), vec!["RTX A6000".into()]);
    catalog.declare(info);
    assert_eq!(catalog.card("NVIDIA RTX A6000").unwrap().arch, &arch("sm_88"));
}

#[test]
fn every_name_in_the_table_leads_back_to_its_arch_and_none_is_in_the_catalog_too() {
    #[derive(Deserialize)]
    struct Table {
        arch: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    }
    let catalog = Catalog::builtin();
    let table: Table = toml::from_str(include_str!("../../names.toml")).unwrap();
    for (own, lists) in &table.arch {
        let own = arch(own);
        assert!(catalog.info(&own).is_some() || catalog.is_older_arch(&own), "{own}");
        for name in lists.values().flatten() {
            assert!(catalog.cards().all(|card| card.name != name), "{name}");
            match catalog.cards_named(name).first() {
                Some(card) => assert_eq!(card.arch, &own, "{name}"),
                None => {
                    let ambiguous = catalog.ambiguity(name).unwrap_or_else(|| panic!("{name}"));
                    assert!(ambiguous.candidates.iter().any(|(_, arch)| *arch == own), "{name}");
                }
            }
        }
    }
}

#[test]
fn broken_punctuation_is_refused_without_a_panic() {
    for text in
        ["(", ")", "é[", "x]y[", "A((é", "é: ", "RTX/", "/é/", "VEN_é&DEV_é", "é w/ ", "mig", "-1q"]
    {
        assert!(Catalog::builtin().one_device(text).is_err(), "{text}");
    }
}

#[test]
fn a_laptops_card_is_the_model_with_an_m_if_there_is_one() {
    check(
        "gfx1031 RX 6800 Mobile
         sm_50 GTX 960 Mobile
         sm_50 Quadro M2000 Mobile
         sm_86 RTX 3060 Laptop GPU",
    );
}

#[test]
fn the_labels_of_clouds_and_developer_kits_give_their_arch() {
    check(
        "sm_90 nvidia-h100-mega-80gb
         sm_75 Tesla-T4-SHARED
         gfx950 AMD Instinct MI355 OAM
         sm_87 NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super",
    );
}

#[test]
fn whole_names_with_a_slash_between_them_are_a_list() {
    assert_eq!(archs_of("RTX 3090 / RX 6600"), "gfx1032, sm_86");
    for one in ["AMD Radeon 840M / 860M Graphics", "Radeon Vega Series / Radeon Vega Mobile Series"]
    {
        assert!(refusal(one).contains("is ambiguous"), "{one}");
    }
}
