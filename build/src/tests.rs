//! Which package each set of variables gives. `xtask`'s tests build real engines with this crate.

use fatship_gpu::join;

use crate::variables::Variables;
use crate::{Error, Package};

/// The package on a PC with these archs.
fn package(variables: &'static [(&str, &str)], pc: &[&str]) -> Result<Package, Error> {
    let get =
        |name: &str| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.into());
    Package::read(Variables(Box::new(get)), || {
        pc.iter().map(|arch| arch.parse().unwrap()).collect()
    })
}

fn outcome(variables: &'static [(&str, &str)], pc: &[&str]) -> String {
    match package(variables, pc) {
        Ok(package) => format!("{}: {}", package.backend(), join(package.kernels().archs())),
        Err(error) => format!("{error:?}"),
    }
}

#[test]
fn without_fatship_it_is_for_this_pc_unless_a_variable_says_otherwise() {
    let pc = &["gfx1032", "sm_86", "gfx1032"];
    assert_eq!(outcome(&[], pc), "hip: gfx1032");
    assert_eq!(outcome(&[("FATSHIP_BACKEND", "cuda")], pc), "cuda: sm_86");
    assert_eq!(outcome(&[("FATSHIP_BACKEND", "cpu")], pc), "cpu: ");
    assert_eq!(outcome(&[("FATSHIP_ARCHS", "RTX 4090, sm_80")], pc), "cuda: sm_80, sm_89");
}

#[test]
fn each_refusal_says_what_to_set() {
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[], "set FATSHIP_ARCHS"),
        (&[("FATSHIP_ARCHS", "gfx1O32")], "FATSHIP_ARCHS: "),
        (&[("FATSHIP_ARCHS", "native")], "unset it"),
        (&[("FATSHIP_ARCHS", "gfx1032,sm_86")], "one vendor's archs"),
        (&[("FATSHIP_BACKEND", "cdua")], "FATSHIP_BACKEND: unknown backend"),
        (&[("FATSHIP_DEFINES", "")], "own_kernels: true"),
        (&[("FATSHIP_PLAN", "2")], "cargo update"),
    ];
    for (variables, expected) in cases {
        let error = outcome(variables, &[]);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_planned_component_has_its_own_archs_and_flags() {
    let variables = &[
        ("FATSHIP_PLAN", "1"),
        ("FATSHIP_BACKEND", "hip"),
        ("FATSHIP_ARCHS", "gfx1010,gfx1399"),
        ("FATSHIP_COMPILER", "hipcc"),
        ("FATSHIP_COMPONENTS", "ck-gemm,wmma"),
        ("FATSHIP_ARCHS_CK_GEMM", "gfx1399"),
        ("FATSHIP_COMPILER_CK_GEMM", "hipcc"),
        ("FATSHIP_FLAGS_CK_GEMM", "-DA=b c\x1f-O2"),
        ("FATSHIP_ARCHS_WMMA", ""),
    ];
    let package = package(variables, &[]).unwrap();
    let gemm = package.component("ck-gemm").unwrap().unwrap();
    assert_eq!(join(gemm.archs()), "gfx1399");
    assert_eq!(gemm.compiler().unwrap().flags, ["-DA=b c", "-O2"]);
    assert!(package.component("wmma").unwrap().is_none());
    assert!(matches!(package.component("gemm"), Err(Error::UnknownComponent { .. })));
}

#[test]
fn without_fatship_a_component_has_every_arch_unless_its_variable_is_set() {
    let package = package(&[("FATSHIP_ARCHS_WMMA", "")], &["gfx1032"]).unwrap();
    assert_eq!(join(package.component("any").unwrap().unwrap().archs()), "gfx1032");
    assert!(package.component("wmma").unwrap().is_none());
}
