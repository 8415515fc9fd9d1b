//! The kernel sources that are compiled for the CPU, and the C++ that wraps each of them.
//!
//! `build.rs` and the tests' stand-in runtime both include this file.

use std::fmt::Write;

/// One kernel source, compiled as if for one kind of GPU.
pub struct Unit {
    /// The folder under `kernels/`.
    pub component: &'static str,
    /// The name of the file in that folder, without `.hip`.
    pub stem: &'static str,
    /// An arch whose matrix instructions the unit emulates.
    pub emulates: Option<&'static str>,
    /// What fatship and the compiler would define for that arch.
    pub defines: &'static [&'static str],
    /// The entry points.
    pub kernels: &'static [&'static str],
}

const fn core(stem: &'static str, kernels: &'static [&'static str]) -> Unit {
    Unit { component: "core", stem, emulates: None, defines: &[WAVE32], kernels }
}

const fn matrix(
    component: &'static str,
    stem: &'static str,
    arch: &'static str,
    defines: &'static [&'static str],
    kernels: &'static [&'static str],
) -> Unit {
    Unit { component, stem, emulates: Some(arch), defines, kernels }
}

const WAVE32: &str = "FATSHIP_WAVE_SIZE 32";
const WAVE64: &str = "FATSHIP_WAVE_SIZE 64";
const GFX11: &str = "FATSHIP_HAS_WMMA_GFX11 1";
const GFX12: &str = "FATSHIP_HAS_WMMA_GFX12 1";
const GFX1250: &str = "FATSHIP_HAS_WMMA_GFX1250 1";
const MFMA: &str = "FATSHIP_HAS_MFMA 1";
const MMA: &str = "FATSHIP_HAS_MMA_SM80 1";
const FP8: &str = "FATSHIP_HAS_FP8 1";
const FNUZ: &str = "FATSHIP_HAS_FP8_FNUZ 1";

/// A source is listed once for each set of defines that selects different code in it.
#[rustfmt::skip]
pub const UNITS: &[Unit] = &[
    core("gemm", &["gemm_f32", "gemm_f16", "gemm_bf16"]),
    core("matvec_q4", &["matvec_q4"]),
    core("rmsnorm", &["rmsnorm_f32", "rmsnorm_f16", "rmsnorm_bf16"]),
    core("softmax", &["softmax_f32", "softmax_f16", "softmax_bf16"]),
    matrix("wmma-gfx11", "gemm_wmma_gfx11", "gfx1100", &[WAVE32, GFX11],
        &["gemm_wmma_gfx11_f16", "gemm_wmma_gfx11_bf16"]),
    matrix("wmma-gfx12", "gemm_wmma_gfx12", "gfx1201", &[WAVE32, GFX12],
        &["gemm_wmma_gfx12_f16", "gemm_wmma_gfx12_bf16"]),
    matrix("mfma", "gemm_mfma", "gfx90a", &[WAVE64, MFMA], &["gemm_mfma_f16", "gemm_mfma_bf16"]),
    matrix("mfma", "gemm_mfma", "gfx908", &[WAVE64, MFMA, "__gfx908__ 1"], &["gemm_mfma_bf16"]),
    matrix("mma-sm80", "gemm_mma", "sm_80", &[WAVE32, MMA], &["gemm_mma_f16", "gemm_mma_bf16"]),
    matrix("fp8", "gemm_fp8", "gfx942", &[WAVE64, MFMA, FP8, FNUZ], &["gemm_fp8_fnuz"]),
    matrix("fp8", "gemm_fp8", "gfx950", &[WAVE64, MFMA, FP8], &["gemm_fp8_ocp"]),
    matrix("fp8", "gemm_fp8", "gfx1201", &[WAVE32, GFX12, FP8], &["gemm_fp8_ocp"]),
    matrix("fp8", "gemm_fp8", "gfx1250", &[WAVE32, GFX1250, FP8], &["gemm_fp8_ocp"]),
    matrix("fp8", "gemm_fp8", "sm_89", &[WAVE32, MMA, FP8], &["gemm_fp8_ocp"]),
];

impl Unit {
    /// The symbol of `void (void** arguments)` that runs one thread of `kernel`.
    pub fn symbol(&self, kernel: &str) -> String {
        format!("fatship_cpu_{kernel}_{}", self.emulates.unwrap_or("any"))
    }

    /// A name for the wrapper that no other unit has.
    pub fn wrapper_name(&self) -> String {
        format!("{}_{}.cpp", self.stem, self.emulates.unwrap_or("any"))
    }

    /// The C++ to compile. It names no folder, so that the objects do not depend on one.
    pub fn wrapper(&self) -> String {
        let mut text = String::from("#define FATSHIP_LDS_BYTES 49152\n");
        for define in self.defines {
            let _ = writeln!(text, "#define {define}");
        }
        let header = if self.emulates.is_some() { "emulate_matrix.h" } else { "emulate.h" };
        let _ = writeln!(
            text,
            "#include \"{header}\"\nnamespace {{\n#include \"{}.hip\"\n}}",
            self.stem
        );
        for kernel in self.kernels {
            let symbol = self.symbol(kernel);
            let _ = writeln!(
                text,
                "extern \"C\" void {symbol}(void** arguments) {{ call_kernel({kernel}, arguments); }}"
            );
        }
        text
    }
}
