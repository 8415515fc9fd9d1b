//! Builds each component's kernel with CMake, for that component's archs.

use fatship_build::{Arch, Error, Package};

fn main() -> Result<(), Error> {
    let package = Package::from_env()?;
    for name in ["dot4", "plain"] {
        let Some(component) = package.component(name)? else { continue };
        let installed = component.cmake("kernels")?.define("KERNEL", name).build();
        println!("cargo::rustc-link-search=native={}", installed.join("lib").display());
        println!("cargo::rustc-link-lib=static={name}");

        let archs: Vec<String> = component.archs().iter().map(Arch::to_string).collect();
        println!("cargo::rustc-env={}_ARCHS={}", name.to_uppercase(), archs.join(" "));
    }
    package.link_runtime();
    Ok(())
}
