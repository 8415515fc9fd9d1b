use std::collections::BTreeSet;

use fatship_gpu::{Arch, Catalog, Meaning, join};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::version;

fn read(list: &str) -> String {
    let (entries, errors) = Catalog::builtin().parse_list(list);
    assert_eq!(errors, [], "{list}");
    let archs = entries.into_iter().flat_map(|entry| match entry.meaning {
        Meaning::Archs(archs) => archs,
        other => panic!("{list} gave {other:?}"),
    });
    join(archs.collect::<BTreeSet<Arch>>())
}

fn refusal(list: &str) -> String {
    let (_, errors) = Catalog::builtin().parse_list(list);
    assert_eq!(errors.len(), 1, "{list}: {errors:?}");
    format!("{} <- {}", &list[errors[0].span.clone()], errors[0])
}

#[test]
fn suffixed_archs_are_kept_and_a_bad_one_is_named() {
    let list = "8.6+PTX;9.0a;12.0f;86-real;120a";
    assert_eq!(read(list), "sm_86, sm_90a, sm_120a, sm_120f, compute_86, compute_120a");
    assert_eq!(
        refusal(&format!("{list};9.0x")),
        "9.0x <- unknown arch or card `9.0x`; did you mean `9.0`?"
    );
}

#[test]
fn commas_semicolons_and_spaces_all_separate_archs() {
    for list in ["gfx1030,gfx1031", "gfx1030;gfx1031", "gfx1030 gfx1031", "gfx1030;gfx1031;"] {
        assert_eq!(read(list), "gfx1030, gfx1031");
    }
}

#[test]
fn families_expand_to_concrete_archs() {
    assert_eq!(read("gfx110X-dgpu"), "gfx1100, gfx1101, gfx1102");
    assert_eq!(read("gfx110X-all"), "gfx1100, gfx1101, gfx1102, gfx1103");
    assert_eq!(read("dcgpu-all"), "gfx908, gfx90a, gfx942, gfx950, gfx1250");
    assert!(refusal("gfx999X-all").contains("unknown arch or card `gfx999X-all`"));
    assert!(refusal("gfx120X-dgpu").contains("unknown"));
}

#[test]
fn every_tool_spelling_is_read() {
    for (list, archs) in [
        (
            "75;86-real;90a;120-virtual",
            "sm_75, sm_86, sm_90a, compute_75, compute_90a, compute_120",
        ),
        ("7.5;8.6 9.0a 12.0+PTX", "sm_75, sm_86, sm_90a, sm_120, compute_120"),
        ("Ampere", "sm_80, sm_86, compute_86"),
        ("ampere+tegra", "sm_87"),
        ("-gencode arch=compute_86,code=[sm_86,compute_86]", "sm_86, compute_86"),
        ("-gencode=arch=compute_80,code=sm_86", "sm_86"),
        ("-gencode=arch=compute_80,code=\"sm_80,sm_86\"", "sm_80, sm_86"),
        ("-arch=sm_86", "sm_86, compute_86"),
        ("-arch sm_120a", "sm_120a, compute_120, compute_120a"),
        ("--offload-arch=gfx906:xnack- --amdgpu-target=gfx1030", "gfx906:xnack-, gfx1030"),
        ("GFX90A:xnack-:sramecc+", "gfx90a:sramecc+:xnack-"),
        ("rdna4 gfx12-generic", "gfx1200, gfx1201, gfx12-generic"),
    ] {
        assert_eq!(read(list), archs, "{list}");
    }
}

#[test]
fn cards_are_read_by_any_form_of_their_name() {
    for (list, archs) in [
        ("RX 6600", "gfx1032"),
        ("AMD Radeon(TM) rx6600xt", "gfx1032"),
        ("RX 6800S", "gfx1032"),
        ("RX 6750 GRE 12GB, RX 7800 XT", "gfx1031, gfx1101"),
        ("gfx1030 RX 6600 XT RTX 3090", "gfx1030, gfx1032, sm_86"),
        ("RX 6000 series", "gfx1030, gfx1031, gfx1032, gfx1034"),
        ("780M;W7900;MI300X;H100", "gfx942, gfx1100, gfx1103, sm_90"),
    ] {
        assert_eq!(read(list), archs, "{list}");
    }
}

#[test]
fn refusals_name_the_item_and_the_fix() {
    for (list, expected) in [
        ("gfx1023", "did you mean `gfx1032`?"),
        ("1032", "did you mean `gfx1032`?"),
        ("RTX 4000", "one of Quadro RTX 4000, RTX 4000 Ada, RTX 4000 Series, RTX PRO 4000?"),
        ("RX 6601 gfx1030", "RX 6601 <- unknown arch or card"),
        ("gfx1030:xnack-", "gfx1030 has no xnack setting"),
        ("gfx90a:xnack", "a feature is one of"),
        ("sm_86a", "sm_86 has no `a` form"),
        ("8", "unknown arch or card `8`"),
        ("8.10", "unknown arch or card `8.10`"),
        ("lto_86", "write sm_86 for machine code"),
        ("OFF", "list the archs"),
        ("arch=compute_86", "unknown"),
    ] {
        assert!(refusal(list).contains(expected), "{}", refusal(list));
    }
}

#[test]
fn all_follows_the_toolkit() {
    assert_eq!(
        join(Catalog::builtin().all_cuda(&version("13.0"), true)),
        "sm_75, sm_80, sm_90, sm_100, sm_110, sm_120, compute_120"
    );
    assert!(join(Catalog::builtin().all_cuda(&version("12.9"), false)).starts_with("sm_50, sm_52"));
}

#[test]
fn one_device_is_read_from_a_card_or_an_arch() {
    for (text, arch, card) in [
        ("Radeon rx6600", "gfx1032", Some("RX 6600")),
        ("gfx90a:xnack-", "gfx90a:xnack-", None),
        ("8.6+PTX", "sm_86", None),
        ("sm_90a", "sm_90", None),
        ("gfx1999", "gfx1999", None),
    ] {
        assert_eq!(Catalog::builtin().one_device(text), Ok((crate::arch(arch), card)), "{text}");
    }
}

#[test]
fn text_that_is_not_one_device_is_refused_with_the_reason() {
    for (text, problem) in [
        ("native", "`native` is not one GPU"),
        ("rdna4", "`rdna4` is not one GPU: it stands for gfx1200, gfx1201"),
        (
            "gfx11-generic",
            "`gfx11-generic` is not one GPU: it is a target for compilers, not a device",
        ),
        ("RX 6601", "unknown arch or card `RX 6601`"),
    ] {
        let error = Catalog::builtin().one_device(text).unwrap_err();
        assert_eq!(error.problem(), problem);
        assert_eq!(error.to_string(), format!("{problem}; {}", error.fix().unwrap()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn no_item_is_skipped(words in prop::collection::vec("(gfx|sm_|é)?[0-9]{1,4}[a.:+-]?[0-9]?", 1..5)) {
        let (entries, errors) = Catalog::builtin().parse_list(&words.join(";"));
        prop_assert_eq!(entries.len() + errors.len(), words.len());
    }
}
