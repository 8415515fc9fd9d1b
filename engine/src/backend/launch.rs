//! Each operation's arguments and launch shape, as `docs/reference/kernels.md` lists them.

use std::ffi::c_void;

use super::{Address, Buffer, Device, Function};
use crate::error::Result;
use crate::kernels::Operation;
use crate::number::Format;

/// The sizes of `C[m][n] = A[m][k] * transpose(B[n][k])`.
#[derive(Debug, Clone, Copy)]
pub struct GemmShape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

const GEMM_TILE: usize = 128;
const MATVEC_ROWS: usize = 8;

enum Argument {
    Pointer(Address),
    Int(i32),
    Float(f32),
}

/// A buffer of which the kernel touches the first `bytes`.
fn memory(buffer: &Buffer, bytes: usize) -> Argument {
    Argument::Pointer(buffer.range(0, bytes))
}

fn int(value: usize) -> Argument {
    Argument::Int(value.try_into().expect("the engine's own sizes fit an int"))
}

impl Device {
    pub fn gemm(
        &self,
        function: &Function,
        [a, b, c]: [&Buffer; 3],
        shape: GemmShape,
        output: Format,
    ) -> Result<()> {
        let GemmShape { m, n, k } = shape;
        let size = function.kernel.format.size();
        let out_type = Format::OUTPUTS.iter().position(|&format| format == output);
        let arguments = [
            memory(a, m * k * size),
            memory(b, n * k * size),
            memory(c, m * n * output.size()),
            int(m),
            int(n),
            int(k),
            int(out_type.expect("no GEMM writes FP8")),
        ];
        self.launch(
            function,
            Operation::Gemm,
            m.div_ceil(GEMM_TILE) * n.div_ceil(GEMM_TILE),
            arguments,
        )
    }

    pub fn matvec_q4(
        &self,
        function: &Function,
        [weights, scales, x, y]: [&Buffer; 4],
        rows: usize,
        cols: usize,
    ) -> Result<()> {
        let groups = rows * cols.div_ceil(32);
        let arguments = [
            memory(weights, groups * 16),
            memory(scales, groups * 2),
            memory(x, cols * 4),
            memory(y, rows * 4),
            int(rows),
            int(cols),
        ];
        self.launch(function, Operation::MatvecQ4, rows.div_ceil(MATVEC_ROWS), arguments)
    }

    pub fn rmsnorm(
        &self,
        function: &Function,
        [x, weight, y]: [&Buffer; 3],
        rows: usize,
        cols: usize,
        epsilon: f32,
    ) -> Result<()> {
        let row = cols * function.kernel.format.size();
        let arguments = [
            memory(x, rows * row),
            memory(weight, row),
            memory(y, rows * row),
            int(cols),
            Argument::Float(epsilon),
        ];
        self.launch(function, Operation::RmsNorm, rows, arguments)
    }

    pub fn softmax(
        &self,
        function: &Function,
        [x, y]: [&Buffer; 2],
        rows: usize,
        cols: usize,
    ) -> Result<()> {
        let bytes = rows * cols * function.kernel.format.size();
        self.launch(
            function,
            Operation::Softmax,
            rows,
            [memory(x, bytes), memory(y, bytes), int(cols)],
        )
    }

    fn launch<const N: usize>(
        &self,
        function: &Function,
        operation: Operation,
        blocks: usize,
        mut arguments: [Argument; N],
    ) -> Result<()> {
        assert_eq!(function.kernel.operation, operation);
        let mut pointers = arguments.each_mut().map(|argument| match argument {
            Argument::Pointer(value) => (&raw mut *value).cast::<c_void>(),
            Argument::Int(value) => (&raw mut *value).cast(),
            Argument::Float(value) => (&raw mut *value).cast(),
        });
        let blocks = blocks.try_into().expect("the engine's own grids fit 32 bits");
        // SAFETY: the function is a kernel of this operation, whose parameters the caller has just
        // listed, and `memory` has checked each buffer against the sizes that are passed with it.
        unsafe { self.driver.launch(function, blocks, &mut pointers) }
    }
}
