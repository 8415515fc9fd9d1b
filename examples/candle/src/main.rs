//! Runs a few of candle's operations on the GPU, or with `--cpu` on the CPU, and checks each result
//! against plain Rust.

use std::process::ExitCode;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{D, Device, Module, Result, Tensor};

const ROWS: usize = 64;
const COLUMNS: usize = 256;

fn main() -> Result<ExitCode> {
    let device = device()?;
    let values: Vec<f32> = (0..ROWS * COLUMNS).map(|i| (i as f32 * 0.37).sin()).collect();
    let rows: Vec<&[f32]> = values.chunks(COLUMNS).collect();
    let matrix = Tensor::from_slice(&values, (ROWS, COLUMNS), &device)?;

    let sums = rows.iter().map(|row| row.iter().map(|x| (2.0 * x + 1.0).exp()).sum());
    let sums: Vec<f32> = sums.collect();
    let products: Vec<f32> = rows.iter().flat_map(|a| rows.iter().map(|b| dot(a, b))).collect();
    let quantized = QMatMul::from_qtensor(QTensor::quantize(&matrix, GgmlDType::Q8_0)?)?;

    // On a GPU, these use candle's PTX, then cuBLAS, then the kernels that it links as machine code.
    let checks = [
        check("sums", matrix.affine(2.0, 1.0)?.exp()?.sum(D::Minus1)?, &sums, 1e-5)?,
        check("product", matrix.matmul(&matrix.t()?)?, &products, 1e-5)?,
        check("8-bit product", quantized.forward(&matrix)?, &products, 1e-2)?,
        check("8-bit row", quantized.forward(&matrix.narrow(0, 0, 1)?)?, &products[..ROWS], 1e-2)?,
    ];
    if checks.contains(&false) {
        return Ok(ExitCode::FAILURE);
    }
    println!("all results right");
    Ok(ExitCode::SUCCESS)
}

#[cfg(feature = "cuda")]
fn device() -> Result<Device> {
    if std::env::args().any(|arg| arg == "--cpu") {
        return Ok(Device::Cpu);
    }
    let device = Device::new_cuda(0)?;
    let capability = device.as_cuda_device()?.cuda_stream().context().compute_capability();
    let (major, minor) = capability.map_err(candle_core::Error::wrap)?;
    println!("device: sm_{major}{minor}");
    Ok(device)
}

#[cfg(not(feature = "cuda"))]
fn device() -> Result<Device> {
    Ok(Device::Cpu)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Whether the largest error is within `tolerance`, as a share of the largest expected value.
fn check(name: &str, result: Tensor, expected: &[f32], tolerance: f32) -> Result<bool> {
    let result = result.flatten_all()?.to_vec1::<f32>()?;
    let largest = expected.iter().map(|x| x.abs()).fold(0.0, f32::max);
    let errors = result.iter().zip(expected).map(|(a, b)| (a - b).abs() / largest);
    // `total_cmp` puts NaN above every number, where `max` would pass over it.
    let error = errors.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    let is_right = result.len() == expected.len() && error <= tolerance;
    println!("{name}: {}, with an error of {error:.1e}", if is_right { "right" } else { "WRONG" });
    Ok(is_right)
}
