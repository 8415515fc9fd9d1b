//! The kernels that the engine knows, with the source and the operation of each.

use crate::number::Format::{self, Bf16, F16, F32, Fp8Fnuz, Fp8Ocp};

/// The component that runs everywhere.
pub const CORE: &str = "core";

/// What a kernel computes. This fixes its arguments and its launch shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Gemm,
    MatvecQ4,
    RmsNorm,
    Softmax,
}

/// One entry point.
#[derive(Debug)]
pub struct Kernel {
    pub name: &'static str,
    /// The stem of its source file, which is also that of its fatbin.
    pub stem: &'static str,
    pub component: &'static str,
    pub operation: Operation,
    /// The format of its inputs.
    pub format: Format,
}

impl Kernel {
    /// Whether an arch may lack this kernel. Each arch has only one of the two FP8 encodings.
    pub fn is_alternative(&self) -> bool {
        matches!(self.format, Fp8Ocp | Fp8Fnuz)
    }
}

const fn kernel(
    component: &'static str,
    stem: &'static str,
    name: &'static str,
    operation: Operation,
    format: Format,
) -> Kernel {
    Kernel { name, stem, component, operation, format }
}

#[rustfmt::skip]
pub const KERNELS: &[Kernel] = &[
    kernel(CORE, "gemm", "gemm_f32", Operation::Gemm, F32),
    kernel(CORE, "gemm", "gemm_f16", Operation::Gemm, F16),
    kernel(CORE, "gemm", "gemm_bf16", Operation::Gemm, Bf16),
    kernel(CORE, "matvec_q4", "matvec_q4", Operation::MatvecQ4, F32),
    kernel(CORE, "rmsnorm", "rmsnorm_f32", Operation::RmsNorm, F32),
    kernel(CORE, "rmsnorm", "rmsnorm_f16", Operation::RmsNorm, F16),
    kernel(CORE, "rmsnorm", "rmsnorm_bf16", Operation::RmsNorm, Bf16),
    kernel(CORE, "softmax", "softmax_f32", Operation::Softmax, F32),
    kernel(CORE, "softmax", "softmax_f16", Operation::Softmax, F16),
    kernel(CORE, "softmax", "softmax_bf16", Operation::Softmax, Bf16),
    kernel("wmma-gfx11", "gemm_wmma_gfx11", "gemm_wmma_gfx11_f16", Operation::Gemm, F16),
    kernel("wmma-gfx11", "gemm_wmma_gfx11", "gemm_wmma_gfx11_bf16", Operation::Gemm, Bf16),
    kernel("wmma-gfx12", "gemm_wmma_gfx12", "gemm_wmma_gfx12_f16", Operation::Gemm, F16),
    kernel("wmma-gfx12", "gemm_wmma_gfx12", "gemm_wmma_gfx12_bf16", Operation::Gemm, Bf16),
    kernel("mfma", "gemm_mfma", "gemm_mfma_f16", Operation::Gemm, F16),
    kernel("mfma", "gemm_mfma", "gemm_mfma_bf16", Operation::Gemm, Bf16),
    kernel("mma-sm80", "gemm_mma", "gemm_mma_f16", Operation::Gemm, F16),
    kernel("mma-sm80", "gemm_mma", "gemm_mma_bf16", Operation::Gemm, Bf16),
    kernel("fp8", "gemm_fp8", "gemm_fp8_ocp", Operation::Gemm, Fp8Ocp),
    kernel("fp8", "gemm_fp8", "gemm_fp8_fnuz", Operation::Gemm, Fp8Fnuz),
];
