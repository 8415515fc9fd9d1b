//! Checks every loaded kernel, in every output format, against the f64 reference.

use std::ops::Range;

use serde::Serialize;

use crate::backend::{Device, Function};
use crate::error::Result;
use crate::kernels::Operation;
use crate::number::Format;
use crate::workload::{Size, Workload};

/// The result for one kernel and one pair of formats, over all its sizes.
#[derive(Debug, Serialize)]
pub struct KernelCheck {
    pub name: String,
    pub component: &'static str,
    /// On the CPU, the arch whose matrix instructions were emulated.
    pub emulates: Option<&'static str>,
    pub passed: bool,
    /// The largest relative error among the elements that are numbers.
    pub max_error: f64,
    /// The first thing that was wrong.
    pub detail: Option<String>,
}

/// The sizes to test. They end inside a chunk, a wave and a tile, and their rows are sometimes
/// aligned to 16 bytes and sometimes not.
fn sizes(operation: Operation) -> Vec<Size> {
    let sizes: &[_] = match operation {
        Operation::Gemm => &[(1, 1, 1), (3, 2, 0), (131, 70, 45), (67, 133, 144), (128, 128, 64)],
        Operation::MatvecQ4 => &[(1, 1, 0), (13, 77, 0), (9, 1000, 0), (16, 2048, 0)],
        Operation::RmsNorm | Operation::Softmax => {
            &[(1, 1, 0), (6, 37, 0), (6, 1000, 0), (5, 4104, 0), (5, 2051, 0)]
        }
    };
    sizes.iter().map(|&(rows, cols, depth)| Size { rows, cols, depth }).collect()
}

/// Tests all kernels. Where `widen_fp8` is set, the core GEMM also does the work of the missing FP8
/// one.
pub fn run(
    device: &Device,
    widen_fp8: bool,
    mut progress: impl FnMut(&KernelCheck),
) -> Vec<KernelCheck> {
    let mut outcomes = Vec::new();
    let mut add = |function, values, output| {
        let outcome = test(device, function, values, output);
        progress(&outcome);
        outcomes.push(outcome);
    };
    for function in device.functions() {
        let kernel = function.kernel;
        match kernel.operation {
            Operation::Gemm => {
                for output in Format::OUTPUTS {
                    add(function, kernel.format, output);
                }
            }
            _ => add(function, kernel.format, kernel.format),
        }
        if widen_fp8 && kernel.name == "gemm_f16" {
            add(function, Format::Fp8Ocp, Format::F32);
        }
    }
    outcomes
}

fn test(device: &Device, function: &Function, values: Format, output: Format) -> KernelCheck {
    let kernel = function.kernel;
    let mut name = kernel.name.to_owned();
    if values != kernel.format {
        name += &format!("({})", values.name());
    }
    if kernel.operation == Operation::Gemm {
        name += &format!("->{}", output.name());
    }
    let mut max_error = 0.0;
    let detail = sizes(kernel.operation).into_iter().find_map(|size| {
        let fault = Workload::new(device, function, size, values, output).and_then(|workload| {
            workload.launch()?;
            first_fault(&workload, 0..size.rows, &mut max_error)
        });
        let fault = fault.unwrap_or_else(|error| Some(error.to_string()))?;
        Some(format!("{fault} (size {})", size.describe(kernel.operation)))
    });
    let component = kernel.component;
    let emulates = function.emulates;
    KernelCheck { name, component, emulates, passed: detail.is_none(), max_error, detail }
}

/// Compares some rows of a finished workload with the reference, and raises `max_error` to what it
/// finds.
pub fn first_fault(
    workload: &Workload,
    rows: Range<usize>,
    max_error: &mut f64,
) -> Result<Option<String>> {
    let mut actual = workload.actual(rows.clone())?.into_iter();
    let mut fault = None;
    for row in rows {
        for (col, (expected, got)) in
            workload.expected(row).into_iter().zip(&mut actual).enumerate()
        {
            let error = (got - expected.value).abs();
            if error.is_finite() && expected.scale > 0.0 {
                *max_error = max_error.max(error / expected.scale);
            }
            let arithmetic = workload.tolerance() * expected.scale;
            let rounding = workload.format().spacing(expected.value.abs() + arithmetic) / 2.0;
            if fault.is_none() && (got.is_nan() || error > arithmetic + rounding) {
                let why = if got.is_nan() {
                    ": never written, or computed from outside an input"
                } else {
                    ""
                };
                fault = Some(format!(
                    "element [{row}, {col}] is {}, not {}{why}",
                    got as f32, expected.value as f32
                ));
            }
        }
    }
    if fault.is_none() && !workload.guard_is_intact()? {
        fault = Some("the kernel wrote past the end of its output".to_owned());
    }
    Ok(fault)
}
