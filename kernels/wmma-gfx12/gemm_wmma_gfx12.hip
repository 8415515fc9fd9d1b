// f16 and bf16 GEMM on the WMMA units of RDNA4. gfx1250 has other shapes and cannot compile it.
#if !defined(FATSHIP_HAS_WMMA_GFX12)
#error "this arch has no gfx120x WMMA; give the component `needs: [wmma-gfx12]`"
#endif
#include "matrix_gemm.h"

FS_KERNEL void gemm_wmma_gfx12_f16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::SplitDepth<32, 4, fs::wmma_gfx12_f16>>(a, b, c, m, n, k, out_type);
}

FS_KERNEL void gemm_wmma_gfx12_bf16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::SplitDepth<32, 4, fs::wmma_gfx12_bf16>>(a, b, c, m, n, k, out_type);
}
