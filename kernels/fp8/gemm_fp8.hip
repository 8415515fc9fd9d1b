// GEMM of FP8 (E4M3) inputs on the arch's matrix unit.
#if !defined(FATSHIP_HAS_FP8)
#error "this arch has no FP8 instructions; give the component `needs: [fp8]`"
#endif
#include "matrix_gemm.h"

#if defined(FATSHIP_HAS_MFMA)
using Fp8Unit = fs::SplitDepth<64, 2, fs::mfma_fp8>;
#elif defined(FATSHIP_HAS_WMMA_GFX12)
using Fp8Unit = fs::SplitDepth<32, 2, fs::wmma_gfx12_fp8>;
#elif defined(FATSHIP_HAS_WMMA_GFX1250)
using Fp8Unit = fs::SplitDepth<32, 8, fs::wmma_gfx1250_fp8>;
#elif defined(FATSHIP_HAS_MMA_SM80)
using Fp8Unit = fs::MmaPair<fs::mma_fp8>;
#else
#error "this arch has FP8 but no matrix unit that gemm_fp8 knows; exclude it from the component"
#endif

// The same byte is twice as large in OCP as in FNUZ. With the encoding in the kernel's name, a host that
// assumes the wrong one finds no kernel, where it would otherwise get wrong numbers.
#if defined(FATSHIP_HAS_FP8_FNUZ)
#define GEMM_FP8 gemm_fp8_fnuz
#else
#define GEMM_FP8 gemm_fp8_ocp
#endif

FS_KERNEL void GEMM_FP8(const fs::u8* a, const fs::u8* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<Fp8Unit>(a, b, c, m, n, k, out_type);
}
