// Runs a kernel that adds up the products of two lists. Each word of a list holds four 8-bit numbers.
#pragma once
#include <hip/hip_runtime.h>

using Kernel = void (*)(const int* a, const int* b, int words, int* sum);

// Returns HIP's error code.
static int run(Kernel kernel, const int* a, const int* b, int words, int* sum) {
    const size_t bytes = words * sizeof(int);
    int* memory = nullptr;
    hipError_t error = hipMalloc(&memory, 2 * bytes + sizeof(int));
    if (error != hipSuccess) return error;

    int* total = memory + 2 * words;
    *sum = 0;
    error = hipMemcpy(memory, a, bytes, hipMemcpyHostToDevice);
    if (error == hipSuccess) error = hipMemcpy(memory + words, b, bytes, hipMemcpyHostToDevice);
    if (error == hipSuccess) error = hipMemcpy(total, sum, sizeof(int), hipMemcpyHostToDevice);
    if (error == hipSuccess) {
        kernel<<<(words + 255) / 256, 256>>>(memory, memory + words, words, total);
        error = hipGetLastError();
    }
    if (error == hipSuccess) error = hipMemcpy(sum, total, sizeof(int), hipMemcpyDeviceToHost);
    (void)hipFree(memory);
    return error;
}
