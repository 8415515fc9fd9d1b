use fatship_gpu::{Arch, Capability, Catalog, Vendor};

use crate::{arch, version};

#[test]
fn every_name_mach_card_and_pci_id_leads_back_to_its_arch() {
    let catalog = Catalog::builtin();
    for info in catalog.archs() {
        let is_it = |found: Option<&fatship_gpu::ArchInfo>| std::ptr::eq(found.unwrap(), info);
        assert_eq!(info.name.to_string().parse::<Arch>().as_ref(), Ok(&info.name));
        assert!(is_it(catalog.info(&info.name)), "{}", info.name);
        assert_eq!(info.mach.is_some(), info.name.vendor() == Vendor::Amd);
        assert!(info.mach.is_none_or(|mach| is_it(catalog.by_mach(mach))), "{}", info.name);
        assert!(info.generic.as_ref().is_none_or(|generic| catalog.is_generic(generic)));
        for id in info.pci.iter().flat_map(|ids| [ids.first, ids.last]) {
            assert!(is_it(catalog.by_pci(info.name.vendor(), id)), "{id:04x}");
        }
        for card in info.card_names() {
            assert_eq!(catalog.card(card).unwrap().arch, &info.name, "{card}");
        }
    }
}

#[test]
fn a_generic_target_has_nothing_that_a_member_lacks() {
    let catalog = Catalog::builtin();
    for member in catalog.archs() {
        let Some(generic) = member.generic.as_ref().and_then(|g| catalog.info(g)) else { continue };
        assert!(generic.lds <= member.lds);
        for &capability in Capability::ALL {
            assert!(!generic.has(capability) || member.has(capability), "{}", member.name);
        }
    }
}

#[test]
fn facts_do_not_follow_name_prefixes() {
    let info = |name| Catalog::builtin().info(&arch(name)).unwrap();
    assert!(info("gfx1201").has(Capability::WmmaGfx12));
    assert!(!info("gfx1250").has(Capability::WmmaGfx12));
    assert!(!info("gfx1151").has(Capability::Fp8));
    assert!(info("gfx942").has(Capability::Fp8Fnuz) && info("gfx950").has(Capability::Fp8Ocp));
    assert_eq!(info("gfx1151").lds, 65536);
}

#[test]
fn toolchain_ranges_cover_suffixes_and_retirement() {
    let compiles = |toolchain, name| Catalog::builtin().compiles(&version(toolchain), &arch(name));
    assert!(compiles("12.9.86", "sm_61") && !compiles("13.0", "sm_61"));
    assert!(compiles("12.8", "sm_120") && !compiles("12.8", "sm_120f"));
    assert!(compiles("21", "gfx1250") && !compiles("20.1.8", "gfx1250"));
    let llvm = |rocm| Catalog::builtin().llvm_of_rocm(&version(rocm)).map(ToString::to_string);
    assert_eq!([llvm("5.2.3"), llvm("6")], [Some("15".into()), Some("20".into())]);
    assert_eq!([llvm("7"), llvm("7.10")], [None, None]);
}

#[test]
fn versions_compare_as_numbers() {
    assert!(version("2.9") < version("2.28"));
    assert_ne!(version("7.10"), version("7.1"));
    assert_eq!(version("12"), version("12.0"));
    assert!("1..2".parse::<fatship_gpu::Version>().is_err());
}
