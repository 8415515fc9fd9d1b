// A plain GEMM that uses no HIP header, so that any clang which knows an arch can compile it.
#include "gemm.h"

// What clang's code for a launch calls.
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
using Stream = struct ihipStream_t*;
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, Stream = nullptr);
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, Stream);

constexpr int BLOCK = 64;

__attribute__((global)) void fallback_kernel(const float* a, const float* b, float* c, int n) {
    const int row = __builtin_amdgcn_workgroup_id_y();
    const int column = __builtin_amdgcn_workgroup_id_x() * BLOCK + __builtin_amdgcn_workitem_id_x();
    if (column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[column * n + k];
    c[row * n + column] = sum;
}

__attribute__((global)) void arch_kernel(char* name) {
#ifdef __HIP_DEVICE_COMPILE__
    __builtin_memcpy(name, __amdgcn_processor__, sizeof __amdgcn_processor__);
#endif
}

void fallback_gemm(const float* a, const float* b, float* c, int n) {
    fallback_kernel<<<dim3((n + BLOCK - 1) / BLOCK, n), BLOCK>>>(a, b, c, n);
}

void write_arch(char* name) { arch_kernel<<<1, 1>>>(name); }
