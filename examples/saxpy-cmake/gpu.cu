// One source for both vendors, whose calls differ only in their prefix.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#include <cstdio>

#include "saxpy.h"

#define TRY(call) \
    if (GPU(Error_t) error = (call)) return GPU(GetErrorString)(error)

__global__ void saxpy_kernel(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] += a * x[i];
    }
}

static const char* print_device() {
#ifdef __HIP__
    hipDeviceProp_t device;
    TRY(hipGetDeviceProperties(&device, 0));
    std::printf("device: %s (%s)\n", device.name, device.gcnArchName);
#else
    cudaDeviceProp device;
    TRY(cudaGetDeviceProperties(&device, 0));
    std::printf("device: %s (sm_%d%d)\n", device.name, device.major, device.minor);
#endif
    return nullptr;
}

const char* saxpy(int n, float a, const float* x, float* y) {
    if (const char* error = print_device()) {
        return error;
    }
    size_t bytes = n * sizeof(float);
    float* x_on_gpu;
    float* y_on_gpu;
    TRY(GPU(Malloc)(&x_on_gpu, bytes));
    TRY(GPU(Malloc)(&y_on_gpu, bytes));
    TRY(GPU(Memcpy)(x_on_gpu, x, bytes, GPU(MemcpyHostToDevice)));
    TRY(GPU(Memcpy)(y_on_gpu, y, bytes, GPU(MemcpyHostToDevice)));
    saxpy_kernel<<<(n + 255) / 256, 256>>>(n, a, x_on_gpu, y_on_gpu);
    TRY(GPU(GetLastError)());
    TRY(GPU(Memcpy)(y, y_on_gpu, bytes, GPU(MemcpyDeviceToHost)));
    TRY(GPU(Free)(x_on_gpu));
    TRY(GPU(Free)(y_on_gpu));
    return nullptr;
}
