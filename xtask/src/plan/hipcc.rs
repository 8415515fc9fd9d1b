//! `CMAKE_CXX_COMPILER: "{hipcc}"`, for a project that expects its C++ compiler to be hipcc.
//!
//! An SDK's own hipcc knows neither the package's archs nor its system. So the toolchain's clang is
//! given what hipcc would add: every C++ source is HIP, and every program links the HIP runtime.

use std::collections::BTreeMap;

use fatship_gpu::{Backend, Os, arch_lists};

use super::package::Package;
use crate::matrix::At;
use crate::term::Problem;

const PLACEHOLDER: &str = "{hipcc}";
const COMPILER: &str = "CMAKE_CXX_COMPILER";

/// The problem with a define that has the placeholder where it means nothing.
pub fn misplaced(name: &str, value: &At<String>, package: &Package) -> Option<Problem> {
    let is_in_place =
        name == COMPILER && value.value == PLACEHOLDER && package.backend == Backend::Hip;
    if is_in_place || !value.value.contains(PLACEHOLDER) {
        return None;
    }
    let message = format!("`{PLACEHOLDER}` can only be the {COMPILER} of a HIP package");
    let help = "set it under `backends.hip` or in a HIP variant; elsewhere, write `{compiler}`";
    Some(Problem::new(message).help(help).at(value.span.clone()))
}

/// Replaces the placeholder with the variables that make clang act as hipcc.
pub fn expand(defines: &mut BTreeMap<String, String>, package: &Package) {
    if defines.get(COMPILER).is_none_or(|compiler| compiler != PLACEHOLDER) {
        return;
    }
    defines.insert(COMPILER.into(), "{compiler}".into());
    // CMake passes its flags to the link too, where `-x hip` would apply to the objects.
    let rule = format!(
        "<CMAKE_CXX_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -x hip {} -o <OBJECT> -c <SOURCE>",
        arch_lists::flags(&package.archs)
    );
    defines.insert("CMAKE_CXX_COMPILE_OBJECT".into(), rule);
    if package.platform.os() == Os::Windows && !package.is_built_on_windows() {
        // For MinGW, clang ignores `--hip-link`.
        for kind in ["EXE", "SHARED", "MODULE"] {
            let name = format!("CMAKE_{kind}_LINKER_FLAGS");
            prepend(defines, &name, "\"{sdk}/lib/amdhip64.lib\"");
        }
    } else {
        prepend(defines, "CMAKE_CXX_FLAGS", "--hip-link -Qunused-arguments");
    }
}

fn prepend(defines: &mut BTreeMap<String, String>, name: &str, flags: &str) {
    let value = defines.entry(name.to_owned()).or_default();
    *value = format!("{flags} {value}").trim_end().to_owned();
}
