//! Uses a C compiler to compare the HIP declarations with AMD's own headers.

use std::process::Command;

use super::*;
use crate::probe::api::{Calls, HipCalls};
use crate::probe::runtime::{HIP_INTEGRATED, HIP_PROPERTIES, HIP_PROPERTIES_BYTES};

fn c_type(rust: &str) -> String {
    if let Some(pointee) = rust.strip_prefix("*mut ") {
        return format!("{}*", c_type(pointee));
    }
    if let Some(pointee) = rust.strip_prefix("*const ") {
        return format!("{} const*", c_type(pointee));
    }
    let name = match rust {
        "c_void" | "c_char" | "c_int" => &rust[2..],
        "c_uint" => "unsigned",
        "usize" => "size_t",
        "f32" => "float",
        "Address" => "void*",
        "Status" => "hipError_t",
        "Attribute" => "hipDeviceAttribute_t",
        "Module" | "Function" | "Stream" | "Event" => return format!("hip{rust}_t"),
        _ => panic!("no C type is known for {rust}"),
    };
    name.to_owned()
}

fn claims() -> String {
    let mut claims = vec![
        "sizeof(hipError_t) == sizeof(int) && hipSuccess == 0".to_owned(),
        "sizeof(hipDeviceAttribute_t) == sizeof(int)".to_owned(),
        format!("hipDeviceAttributeIntegrated == {HIP_INTEGRATED}"),
        format!("sizeof(hipDeviceProp_t) <= {HIP_PROPERTIES_BYTES}"),
        "SAME(hipGetDeviceProperties, hipError_t(hipDeviceProp_t*, int))".to_owned(),
        format!(
            "offsetof(hipDeviceProp_t, gcnArchName) == (HIP_VERSION_MAJOR >= 6 ? {} : {})",
            HIP_PROPERTIES[0].1, HIP_PROPERTIES[1].1
        ),
    ];
    for handle in ["Module", "Function", "Stream", "Event"] {
        claims.push(format!("sizeof({}) == sizeof(void*)", c_type(handle)));
    }
    for (names, parameters, result) in Calls::DECLARATIONS.iter().chain(HipCalls::DECLARATIONS) {
        let parameters = crate::join(parameters.iter().map(|parameter| c_type(parameter)));
        let parameters = if parameters.is_empty() { "void" } else { &parameters };
        claims.push(format!("SAME({}, {}({parameters}))", names[0], c_type(result)));
    }
    let head = "#include <stddef.h>\n#include <hip/hip_runtime_api.h>\n\
                #define SAME(name, ...) __builtin_types_compatible_p(__typeof__(name), __VA_ARGS__)\n";
    claims.iter().fold(head.to_owned(), |text, claim| {
        text + &format!("_Static_assert({claim}, \"{claim}\");\n")
    })
}

fn check_against(root: &Path) {
    assert!(
        root.join("include/hip/hip_runtime_api.h").is_file(),
        "no HIP headers in {}",
        root.display()
    );
    let folder = tempfile::tempdir().unwrap();
    let compile = |source: String| {
        write(&folder.path().join("claims.c"), &source);
        let mut cc = Command::new("cc");
        cc.args(["-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-I"]).arg(root.join("include"));
        cc.arg(folder.path().join("claims.c")).output().unwrap()
    };
    let output = compile(claims());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // A wrong declaration must be noticed, or the above proves nothing.
    assert!(!compile(claims().replace("size_t))", "unsigned))")).status.success());
}

#[test]
#[ignore = "needs HIP's headers in /usr/include (Debian: libamdhip64-dev)"]
fn the_declarations_match_the_systems_headers() {
    check_against(Path::new("/usr"));
}

#[test]
#[ignore = "needs HIP 6's include/ in FATSHIP_TEST_HIP_HEADERS (Debian forky: libamdhip64-dev)"]
fn the_declarations_match_hip_6() {
    let root =
        std::env::var_os("FATSHIP_TEST_HIP_HEADERS").expect("FATSHIP_TEST_HIP_HEADERS is not set");
    check_against(Path::new(&root));
}
