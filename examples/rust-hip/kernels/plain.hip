// The kernel for every card: one multiplication for each pair of numbers.
#include <cstring>

#include "run.h"

__global__ void plain(const int* a, const int* b, int words, int* sum) {
    const int word = blockIdx.x * blockDim.x + threadIdx.x;
    if (word >= words) return;
    int own = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        own += static_cast<signed char>(a[word] >> shift) * static_cast<signed char>(b[word] >> shift);
    }
    atomicAdd(sum, own);
}

extern "C" int dot_plain(const int* a, const int* b, int words, int* sum) {
    return run(plain, a, b, words, sum);
}

// Writes the first card's arch into 256 bytes, and returns HIP's error code.
extern "C" int device_arch(char* name) {
    hipDeviceProp_t properties;
    const hipError_t error = hipGetDeviceProperties(&properties, 0);
    if (error == hipSuccess) std::memcpy(name, properties.gcnArchName, 256);
    return error;
}
