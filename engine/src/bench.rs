//! Times every loaded kernel, and a plain copy to compare the memory-bound ones with.

use serde::Serialize;

use crate::backend::{Device, Function};
use crate::error::{Error, Result};
use crate::kernels::{CORE, Operation};
use crate::number::{Format, Random};
use crate::selftest::first_fault;
use crate::workload::{Size, Workload, fill};

/// How large the workloads are.
#[derive(Debug, Clone, Copy)]
pub struct Scale {
    /// `m`, `n` and `k` of a GEMM.
    gemm: usize,
    /// The size of the other operations' main input.
    bytes: usize,
}

impl Scale {
    /// Small enough for the CPU backend.
    const EMULATED: Self = Self { gemm: 128, bytes: 1 << 18 };
    /// Far larger than a GPU's caches, and still within 1 GiB.
    const FULL: Self = Self { gemm: 4096, bytes: 1 << 28 };

    /// Chooses the full scale, unless a small GEMM shows that it would take hours. That happens
    /// only on the CPU.
    pub fn of(device: &Device) -> Result<Self> {
        let Some(gemm) = device.functions().iter().find(|f| f.kernel.name == "gemm_f32") else {
            return Ok(Self::EMULATED);
        };
        let workload = Workload::new(
            device,
            gemm,
            Size { rows: 256, cols: 256, depth: 1024 },
            Format::F32,
            Format::F32,
        )?;
        workload.launch()?;
        let mut seconds = f64::INFINITY;
        for _ in 0..3 {
            seconds = seconds.min(device.time(|| workload.launch())?);
        }
        Ok(if seconds < 3e-3 { Self::FULL } else { Self::EMULATED })
    }
}

const COLS: usize = 4096;

/// One kernel's speed over `count` timed samples.
#[derive(Debug, Serialize)]
pub struct Figure {
    pub name: &'static str,
    /// The kernel's component, or `None` for the copy, which the driver does.
    pub component: Option<&'static str>,
    pub emulates: Option<&'static str>,
    pub size: String,
    pub unit: &'static str,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub count: usize,
    /// The figure to compare with: the copy, or for a matrix GEMM the portable one.
    pub baseline: Option<&'static str>,
    /// This median divided by the baseline's.
    pub ratio: Option<f64>,
}

/// Adds a figure for the copy and for each kernel, until one fails.
pub fn run(
    device: &Device,
    figures: &mut Vec<Figure>,
    mut progress: impl FnMut(&Figure),
) -> Result<()> {
    let scale = Scale::of(device)?;
    let mut functions: Vec<&Function> = device.functions().iter().collect();
    // The core kernels are the baselines of the others, so they are timed first.
    functions.sort_by_key(|function| function.kernel.component != CORE);
    let mut add = |mut figure: Figure| {
        let baseline = figures.iter().find(|earlier| Some(earlier.name) == figure.baseline);
        figure.ratio = baseline.map(|baseline| figure.median / baseline.median);
        progress(&figure);
        figures.push(figure);
    };
    add(time_copy(device, scale)?);
    for function in functions {
        add(time_kernel(device, function, scale)?);
    }
    Ok(())
}

fn time_copy(device: &Device, Scale { bytes, .. }: Scale) -> Result<Figure> {
    // Some memory systems move zeros faster than data.
    let pattern = Format::F32.encode(&Random::new(0).values(Format::F32, 1 << 18, 1.0));
    let from = fill(device, &pattern, bytes)?;
    let to = device.allocate(bytes)?;
    let samples = sample(device, || to.copy_from(&from, bytes))?;
    Ok(figure("copy", format!("{} KiB", bytes >> 10), "GB/s", (2 * bytes) as f64 / 1e9, samples))
}

fn time_kernel(device: &Device, function: &Function, scale: Scale) -> Result<Figure> {
    let kernel = function.kernel;
    let rows = |row_bytes: usize| Size { rows: scale.bytes / row_bytes, cols: COLS, depth: 0 };
    let (size, unit, work, baseline) = match kernel.operation {
        Operation::Gemm => {
            let side = scale.gemm;
            let portable = if kernel.format == Format::Bf16 { "gemm_bf16" } else { "gemm_f16" };
            let baseline = (kernel.component != CORE).then_some(portable);
            (Size { rows: side, cols: side, depth: side }, "GFLOP/s", 2 * side.pow(3), baseline)
        }
        Operation::MatvecQ4 => {
            let size = rows(COLS / 2);
            (size, "GB/s", size.rows * (COLS / 32 * 18 + 4), Some("copy"))
        }
        Operation::RmsNorm | Operation::Softmax => {
            (rows(COLS * kernel.format.size()), "GB/s", 2 * scale.bytes, Some("copy"))
        }
    };
    let output = if Format::OUTPUTS.contains(&kernel.format) { kernel.format } else { Format::F16 };
    let workload = Workload::new(device, function, size, kernel.format, output)?;
    let samples = sample(device, || workload.launch())?;
    for row in [0, size.rows / 2, size.rows - 1] {
        if let Some(detail) = first_fault(&workload, row..row + 1, &mut 0.0)? {
            return Err(Error::Bench { name: kernel.name, detail });
        }
    }
    let figure =
        figure(kernel.name, size.describe(kernel.operation), unit, work as f64 / 1e9, samples);
    Ok(Figure {
        component: Some(kernel.component),
        emulates: function.emulates,
        baseline,
        ..figure
    })
}

/// Samples the seconds that one run takes, and sorts them. Short runs are timed in batches, which
/// hides the cost of a launch.
fn sample(device: &Device, run: impl Fn() -> Result<()>) -> Result<Vec<f64>> {
    const BATCH_SECONDS: f64 = 2e-3;
    const TOTAL_SECONDS: f64 = 0.1;
    run()?;
    let once = device.time(&run)?.max(1e-6);
    let batch = (BATCH_SECONDS / once).ceil().min(100.0);
    // The count is odd, so that the median is one of the samples.
    let count = ((TOTAL_SECONDS / (once * batch)) as usize).clamp(5, 25) | 1;
    let mut samples = Vec::new();
    for _ in 0..count {
        samples.push(device.time(|| (0..batch as usize).try_for_each(|_| run()))? / batch);
    }
    samples.sort_by(f64::total_cmp);
    Ok(samples)
}

fn figure(
    name: &'static str,
    size: String,
    unit: &'static str,
    work: f64,
    seconds: Vec<f64>,
) -> Figure {
    let count = seconds.len();
    let median = work / seconds[count / 2];
    let min = work / seconds[count - 1];
    let max = work / seconds[0];
    Figure {
        name,
        component: None,
        emulates: None,
        size,
        unit,
        median,
        min,
        max,
        count,
        baseline: None,
        ratio: None,
    }
}
