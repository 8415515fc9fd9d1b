// One instruction for four pairs of numbers. gfx1100 lacks it, so this does not compile there.
#include "run.h"

__global__ void dot4(const int* a, const int* b, int words, int* sum) {
    const int word = blockIdx.x * blockDim.x + threadIdx.x;
    if (word < words) atomicAdd(sum, __builtin_amdgcn_sdot4(a[word], b[word], 0, false));
}

extern "C" int dot_dot4(const int* a, const int* b, int words, int* sum) {
    return run(dot4, a, b, words, sum);
}
