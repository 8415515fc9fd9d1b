// f16 and bf16 GEMM on the matrix cores of CDNA1 to CDNA4.
#if !defined(FATSHIP_HAS_MFMA)
#error "this arch has no MFMA; give the component `needs: [mfma]`"
#endif
#include "matrix_gemm.h"

#if defined(__gfx908__)
// CDNA1 has only the bf16 instruction of half the depth.
using Bf16Unit = fs::SplitDepth<64, 1, fs::mfma_bf16_k8>;
#else
using Bf16Unit = fs::SplitDepth<64, 2, fs::mfma_bf16>;
#endif

FS_KERNEL void gemm_mfma_f16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::SplitDepth<64, 2, fs::mfma_f16>>(a, b, c, m, n, k, out_type);
}

FS_KERNEL void gemm_mfma_bf16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<Bf16Unit>(a, b, c, m, n, k, out_type);
}
