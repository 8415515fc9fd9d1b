//! Checks each kernel that has code for the first card. With `--kernels`, it only lists them.

use std::ffi::{CStr, c_int};

type Function = unsafe extern "C" fn(*const i32, *const i32, c_int, *mut i32) -> c_int;

unsafe extern "C" {
    fn device_arch(name: *mut u8) -> c_int;
    fn dot_plain(a: *const i32, b: *const i32, words: c_int, sum: *mut i32) -> c_int;
    #[cfg(fatship_component = "dot4")]
    fn dot_dot4(a: *const i32, b: *const i32, words: c_int, sum: *mut i32) -> c_int;
}

/// Each kernel's name, archs and function.
const KERNELS: &[(&str, &str, Function)] = &[
    ("plain", env!("PLAIN_ARCHS"), dot_plain),
    #[cfg(fatship_component = "dot4")]
    ("dot4", env!("DOT4_ARCHS"), dot_dot4),
];

fn main() -> Result<(), String> {
    if std::env::args().any(|arg| arg == "--kernels") {
        for (name, archs, _) in KERNELS {
            println!("{name}: {archs}");
        }
        return Ok(());
    }

    let arch = arch()?;
    println!("device: {arch}");
    let a: Vec<i32> = (0..1000).map(|i: i32| i.wrapping_mul(0x1234_5679)).collect();
    let b: Vec<i32> = a.iter().rev().copied().collect();
    let numbers =
        |words: &[i32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let pairs = numbers(&a).into_iter().zip(numbers(&b));
    let expected: i32 = pairs.map(|(a, b)| i32::from(a as i8) * i32::from(b as i8)).sum();

    let mut usable = KERNELS.to_vec();
    usable.retain(|(_, archs, _)| archs.split(' ').any(|own| own == arch));
    if usable.is_empty() {
        return Err(format!("this package has no code for {arch}"));
    }
    for (name, _, function) in usable {
        let mut sum = 0;
        // SAFETY: both lists have that many words.
        let error = unsafe { function(a.as_ptr(), b.as_ptr(), a.len() as c_int, &mut sum) };
        if error != 0 || sum != expected {
            return Err(format!(
                "{name} gave {sum} in place of {expected}, with HIP's code {error}"
            ));
        }
    }
    println!("all results right");
    Ok(())
}

/// The first card's arch, without its feature settings.
fn arch() -> Result<String, String> {
    let mut name = [0; 256];
    // SAFETY: the function writes 256 bytes.
    let error = unsafe { device_arch(name.as_mut_ptr()) };
    if error != 0 {
        return Err(format!("HIP finds no card (code {error})"));
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    Ok(name.split(':').next().unwrap_or_default().to_owned())
}
