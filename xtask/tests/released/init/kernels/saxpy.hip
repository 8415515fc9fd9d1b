// One source for HIP and CUDA. It includes no SDK header, so the clang that fatship installs can compile it.
#if defined(__HIP__)
#define KERNEL extern "C" __attribute__((global))
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define KERNEL extern "C" __global__
#define BLOCK blockIdx.x
#define THREAD threadIdx.x
#endif

// y = a * x + y. Launch it with 256 threads in each block, and a thread for each element.
KERNEL void saxpy(unsigned n, float a, const float* x, float* y) {
    const unsigned i = BLOCK * 256 + THREAD;
    if (i < n) y[i] = a * x[i] + y[i];
}
