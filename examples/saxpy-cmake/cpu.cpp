#include <cstdio>

#include "saxpy.h"

const char* saxpy(int n, float a, const float* x, float* y) {
    std::puts("device: the CPU");
    for (int i = 0; i < n; i++) {
        y[i] += a * x[i];
    }
    return nullptr;
}
