//! Seeded inputs for each operation, and the f64 results that a kernel must come close to.
//!
//! The selftest checks every element of small workloads. The bench checks some rows of large ones,
//! whose inputs repeat every [`PERIOD`] rows so that they are quick to make.

use std::ops::Range;

use crate::backend::{Buffer, Device, Function, GemmShape};
use crate::error::Result;
use crate::kernels::{CORE, Operation};
use crate::number::{Format, Random};

/// The number of rows after which inputs repeat. It is a prime, so that it lines up with no tile.
const PERIOD: usize = 251;

/// The byte that unwritten memory is filled with. All ones is a NaN in every output format.
const POISON: u8 = 0xff;

/// How many bytes of poison follow each buffer. They reveal a write past an output, and turn a
/// result into NaN if the kernel reads past an input.
const GUARD: usize = 256;

const EPSILON: f32 = 1e-5;

/// The size of a workload. The output has `rows` rows.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub rows: usize,
    pub cols: usize,
    /// A GEMM's `k`. The other operations ignore it.
    pub depth: usize,
}

impl Size {
    /// The size as text, such as `131x70x45`.
    pub fn describe(self, operation: Operation) -> String {
        let Self { rows, cols, depth } = self;
        match operation {
            Operation::Gemm => format!("{rows}x{cols}x{depth}"),
            _ => format!("{rows}x{cols}"),
        }
    }
}

/// What one output element should be.
pub struct Expected {
    pub value: f64,
    /// The magnitude that rounding errors are relative to. For a sum, it is the sum of the terms'
    /// absolute values.
    pub scale: f64,
}

/// A row-major matrix that repeats its first [`PERIOD`] rows.
struct Matrix {
    values: Vec<f64>,
    cols: usize,
}

impl Matrix {
    fn random(random: &mut Random, format: Format, rows: usize, cols: usize, scale: f64) -> Self {
        Self { values: random.values(format, rows.min(PERIOD) * cols, scale), cols }
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.values[row % PERIOD * self.cols..][..self.cols]
    }

    fn row_mut(&mut self, row: usize) -> Option<&mut [f64]> {
        self.values.chunks_mut(self.cols.max(1)).nth(row)
    }
}

/// Inputs on the host and on the device.
pub struct Workload<'d> {
    device: &'d Device,
    function: &'d Function,
    size: Size,
    /// The values of each input.
    matrices: Vec<Matrix>,
    inputs: Vec<Buffer<'d>>,
    output: Buffer<'d>,
    format: Format,
}

impl<'d> Workload<'d> {
    /// Makes random inputs that the format `values` holds exactly, and an output of `format` that
    /// is filled with poison.
    pub fn new(
        device: &'d Device,
        function: &'d Function,
        size: Size,
        values: Format,
        format: Format,
    ) -> Result<Self> {
        let Size { rows, cols, depth } = size;
        let random = &mut Random::new((rows << 40 ^ cols << 20 ^ depth) as u64);
        let stored = function.kernel.format;
        let mut matrices = Vec::new();
        let mut inputs = Vec::new();
        let mut add = |matrix: Matrix, bytes: Vec<u8>, rows: usize| -> Result<()> {
            inputs.push(fill(device, &bytes, bytes.len() / rows.min(PERIOD) * rows)?);
            matrices.push(matrix);
            Ok(())
        };
        let mut add_floats = |matrix: Matrix, format: Format, rows| {
            let bytes = format.encode(&matrix.values);
            add(matrix, bytes, rows)
        };
        match function.kernel.operation {
            Operation::Gemm => {
                add_floats(Matrix::random(random, values, rows, depth, 2.0), stored, rows)?;
                add_floats(Matrix::random(random, values, cols, depth, 2.0), stored, cols)?;
            }
            Operation::MatvecQ4 => {
                let groups = cols.div_ceil(32);
                add_floats(
                    Matrix::random(random, Format::F16, rows, groups, 0.25),
                    Format::F16,
                    rows,
                )?;
                add_floats(Matrix::random(random, values, 1, cols, 2.0), stored, 1)?;
                let bytes: Vec<u8> =
                    (0..rows.min(PERIOD) * groups * 16).map(|_| random.bits() as u8).collect();
                let nibbles = bytes.iter().flat_map(|byte| [byte & 15, byte >> 4]);
                let values = nibbles.map(|nibble| f64::from(nibble) - 8.0).collect();
                add(Matrix { values, cols: groups * 32 }, bytes, rows)?;
            }
            Operation::RmsNorm => {
                add_floats(rmsnorm_input(random, values, size), stored, rows)?;
                add_floats(Matrix::random(random, values, 1, cols, 2.0), stored, 1)?;
            }
            Operation::Softmax => add_floats(softmax_input(random, values, size), stored, rows)?,
        }
        let bytes = rows * output_cols(function, size) * format.size();
        let output = fill(device, &vec![POISON; bytes.min(1 << 22)], bytes)?;
        Ok(Self { device, function, size, matrices, inputs, output, format })
    }

    pub fn launch(&self) -> Result<()> {
        let Self { device, function, inputs, output, .. } = self;
        let Size { rows, cols, depth } = self.size;
        match function.kernel.operation {
            Operation::Gemm => {
                let shape = GemmShape { m: rows, n: cols, k: depth };
                device.gemm(function, [&inputs[0], &inputs[1], output], shape, self.format)
            }
            Operation::MatvecQ4 => {
                device.matvec_q4(function, [&inputs[2], &inputs[0], &inputs[1], output], rows, cols)
            }
            Operation::RmsNorm => {
                device.rmsnorm(function, [&inputs[0], &inputs[1], output], rows, cols, EPSILON)
            }
            Operation::Softmax => device.softmax(function, [&inputs[0], output], rows, cols),
        }
    }

    /// The relative error that the kernel's arithmetic may add before its result is rounded to the
    /// output format.
    pub fn tolerance(&self) -> f64 {
        match self.function.kernel {
            kernel if kernel.component == CORE => 1e-5,
            // Matrix units truncate their partial sums, and some FP8 units keep only 13 bits of
            // them.
            kernel if kernel.format.size() == 1 => 1e-3,
            _ => 1e-4,
        }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// What the kernel wrote in these rows.
    pub fn actual(&self, rows: Range<usize>) -> Result<Vec<f64>> {
        let row = output_cols(self.function, self.size) * self.format.size();
        Ok(self.format.decode(&self.output.read(rows.start * row, rows.len() * row)?))
    }

    /// Whether the kernel left the memory after its output alone.
    pub fn guard_is_intact(&self) -> Result<bool> {
        let end = self.size.rows * output_cols(self.function, self.size) * self.format.size();
        Ok(self.output.read(end, GUARD)?.iter().all(|&byte| byte == POISON))
    }

    /// One row of the right result.
    pub fn expected(&self, row: usize) -> Vec<Expected> {
        let first = self.matrices[0].row(row);
        let exact = |value: f64| Expected { value, scale: value.abs() };
        match self.function.kernel.operation {
            Operation::Gemm => {
                (0..self.size.cols).map(|col| dot(first, self.matrices[1].row(col))).collect()
            }
            Operation::MatvecQ4 => {
                let levels = self.matrices[2].row(row).iter().enumerate();
                let weights: Vec<f64> =
                    levels.map(|(col, level)| level * first[col / 32]).collect();
                vec![dot(&weights[..self.size.cols], self.matrices[1].row(0))]
            }
            Operation::RmsNorm => {
                let root =
                    (dot(first, first).value / first.len() as f64 + f64::from(EPSILON)).sqrt();
                first
                    .iter()
                    .zip(self.matrices[1].row(0))
                    .map(|(x, gain)| exact(x / root * gain))
                    .collect()
            }
            Operation::Softmax => {
                let peak = first.iter().copied().fold(f64::MIN, f64::max);
                let sum: f64 = first.iter().map(|x| (x - peak).exp()).sum();
                let share = |x: &f64| if sum == 0.0 { 0.0 } else { (x - peak).exp() / sum };
                first.iter().map(|x| exact(share(x))).collect()
            }
        }
    }
}

fn output_cols(function: &Function, size: Size) -> usize {
    if function.kernel.operation == Operation::MatvecQ4 { 1 } else { size.cols }
}

fn dot(left: &[f64], right: &[f64]) -> Expected {
    let mut value = 0.0;
    let mut scale = 0.0;
    for (a, b) in left.iter().zip(right) {
        value += a * b;
        scale += (a * b).abs();
    }
    Expected { value, scale }
}

/// A buffer of `len` bytes that repeat `pattern`, and then the guard.
pub fn fill<'d>(device: &'d Device, pattern: &[u8], len: usize) -> Result<Buffer<'d>> {
    let buffer = device.allocate(len + GUARD)?;
    for offset in (0..len).step_by(pattern.len().max(1)) {
        buffer.write(offset, &pattern[..pattern.len().min(len - offset)])?;
    }
    buffer.write(len, &[POISON; GUARD])?;
    Ok(buffer)
}

/// Row 1 is small enough for epsilon to matter, row 2 has squares too large for f16, and row 3 is
/// zeros.
fn rmsnorm_input(random: &mut Random, format: Format, size: Size) -> Matrix {
    let mut matrix = Matrix::random(random, format, size.rows, size.cols, 2.0);
    for (row, factor) in [(1, 1.0 / 512.0), (2, 512.0), (3, 0.0)] {
        let Some(values) = matrix.row_mut(row) else { continue };
        for value in values {
            *value = format.round(*value * factor);
        }
    }
    matrix
}

/// Rows 1 and 2 are outside the range of `exp` unless the kernel subtracts the maximum. Row 3 is
/// partly masked, and row 4 wholly.
fn softmax_input(random: &mut Random, format: Format, size: Size) -> Matrix {
    let mut matrix = Matrix::random(random, format, size.rows, size.cols, 4.0);
    for (row, shift, every) in
        [(1, 200.0, 1), (2, -200.0, 1), (3, f64::NEG_INFINITY, 3), (4, f64::NEG_INFINITY, 1)]
    {
        let Some(values) = matrix.row_mut(row) else { continue };
        for value in values.iter_mut().step_by(every) {
            *value = format.round(*value + shift);
        }
    }
    matrix
}
