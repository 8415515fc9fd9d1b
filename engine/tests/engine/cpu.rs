//! The kernels' logic, on the CPU backend.

use crate::harness::Package;
use crate::standin::units::UNITS;

#[test]
fn every_kernel_is_right_in_every_output_format() {
    let run = Package::bare().run("--selftest --backend cpu").succeeds();
    assert_eq!(run.json["passed"], true);
    assert!(run.json["device"]["arch"].is_null() && run.json["runtime"].is_null());
    let checked: Vec<_> =
        run.each("kernels", "name").into_iter().zip(run.each("kernels", "emulates")).collect();
    for unit in UNITS {
        let outputs: &[&str] =
            if unit.stem.contains("gemm") { &["->f32", "->f16", "->bf16"] } else { &[""] };
        for (kernel, output) in
            unit.kernels.iter().flat_map(|k| outputs.iter().map(move |o| (k, o)))
        {
            let wanted = (format!("{kernel}{output}"), unit.emulates.unwrap_or("null").to_owned());
            assert!(checked.contains(&wanted), "{wanted:?}");
        }
    }
}

#[test]
fn a_package_checks_just_the_components_it_ships() {
    let package = Package::hip(&[("core", &["gfx1101"]), ("wmma-gfx11", &["gfx1101"])]);
    let mut components =
        package.run("--selftest --backend cpu").succeeds().each("kernels", "component");
    components.dedup();
    assert_eq!(components, ["core", "wmma-gfx11"]);
    package.run("--selftest --backend cpu --device 1").fails_with(&["no cpu device 1"]);
}
