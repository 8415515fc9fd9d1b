// f16 and bf16 GEMM on the WMMA units of RDNA3 and RDNA3.5.
#if !defined(FATSHIP_HAS_WMMA_GFX11)
#error "this arch has no gfx11 WMMA; give the component `needs: [wmma-gfx11]`"
#endif
#include "matrix_gemm.h"

FS_KERNEL void gemm_wmma_gfx11_f16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::WmmaGfx11<fs::wmma_gfx11_f16>>(a, b, c, m, n, k, out_type);
}

FS_KERNEL void gemm_wmma_gfx11_bf16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::WmmaGfx11<fs::wmma_gfx11_bf16>>(a, b, c, m, n, k, out_type);
}
