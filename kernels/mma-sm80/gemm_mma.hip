// f16 and bf16 GEMM on NVIDIA's tensor cores, from Ampere on.
#if !defined(FATSHIP_HAS_MMA_SM80)
#error "this arch has no sm_80 tensor cores; give the component `needs: [mma-sm80]`"
#endif
#include "matrix_gemm.h"

FS_KERNEL void gemm_mma_f16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::MmaPair<fs::mma_f16>>(a, b, c, m, n, k, out_type);
}

FS_KERNEL void gemm_mma_bf16(const fs::u16* a, const fs::u16* b, void* c, int m, int n, int k, int out_type) {
    fs::matrix_gemm<fs::MmaPair<fs::mma_bf16>>(a, b, c, m, n, k, out_type);
}
