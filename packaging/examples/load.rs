//! Runs `saxpy` from a package of fatbins, on the GPU of this PC that the package covers.
//!
//! `cargo run -p fatship-packaging --example load -- UNPACKED_FOLDER`
#![allow(unsafe_code)]

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use fatship_gpu::Catalog;
use fatship_gpu::device::Device;
use fatship_gpu::probe::Probe;
use fatship_packaging::Manifest;

fn run() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name an unpacked package")?);
    let manifest = Manifest::read(&folder)?;
    let fatbin = manifest.fatbin("main", "saxpy").ok_or("the package has no kernels/main/saxpy")?;

    let package = Some(folder.clone());
    let backends = vec![manifest.backend];
    let machine = Probe { package, backends, ..Probe::host() }.run();
    let choice = machine.choose(Catalog::builtin(), manifest.backend, &manifest.images)?;
    if machine.needs_restart(&choice) {
        return Err(choice.restart().into());
    }
    let device = Device::open(&machine, &choice)?;
    let saxpy = device.load(&folder.join(&fatbin.path))?.kernel("saxpy")?;

    let n = 1000u32;
    let a = 2f32;
    let inputs: Vec<f32> = (0..n).map(|i| i as f32).collect();
    let x = device.upload(&inputs)?;
    let y = device.upload(&vec![1f32; inputs.len()])?;
    // SAFETY: the kernel is `saxpy(unsigned n, float a, const float* x, float* y)`, and touches
    // the first `n` elements of each buffer.
    unsafe { saxpy.launch(n.div_ceil(256), 256, &[&n, &a, &x, &y])? };

    if let Some((x, y)) = inputs.iter().zip(y.download()?).find(|&(x, y)| y != a * x + 1.0) {
        return Err(format!("saxpy gives {y} for {a} * {x} + 1 on {}", choice.gpu).into());
    }
    println!("saxpy is right on {}, with {} code", choice.gpu, choice.image.arch);
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
