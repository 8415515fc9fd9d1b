//! Computes `y = a * x + y` on an NVIDIA card or on the CPU, and checks the result.

const COUNT: usize = 1000;

/// Returns the device that it used.
#[cfg(feature = "cuda")]
fn saxpy(a: f32, x: &[f32; COUNT], y: &mut [f32; COUNT]) -> Result<String, &'static str> {
    unsafe extern "C" {
        fn saxpy_on_gpu(n: i32, a: f32, x: *const f32, y: *mut f32) -> i32;
    }
    // SAFETY: both arrays have `COUNT` elements.
    match unsafe { saxpy_on_gpu(COUNT as i32, a, x.as_ptr(), y.as_mut_ptr()) } {
        0 => Err("the kernel did not run"),
        capability => Ok(format!("sm_{capability}")),
    }
}

/// Returns the device that it used.
#[cfg(not(feature = "cuda"))]
fn saxpy(a: f32, x: &[f32; COUNT], y: &mut [f32; COUNT]) -> Result<String, &'static str> {
    for (y, x) in y.iter_mut().zip(x) {
        *y += a * x;
    }
    Ok("the CPU".into())
}

fn main() -> Result<(), &'static str> {
    if std::env::args().any(|arg| arg == "--version") {
        println!("saxpy-rs {}", env!("CARGO_PKG_VERSION"));
        return Ok(());
    }
    let mut y = [1.0; COUNT];
    println!("device: {}", saxpy(3.0, &[2.0; COUNT], &mut y)?);
    if y != [7.0; COUNT] {
        return Err("wrong results");
    }
    println!("all results right");
    Ok(())
}
