// Kernels that a toolchain compiles for two siblings, to show that it treats them as one processor.
// Each leans on something in which related processors are known to differ. They are never run.

#define KERNEL extern "C" __attribute__((global))
#define LANE __builtin_amdgcn_workitem_id_x()

typedef _Float16 half2 __attribute__((ext_vector_type(2)));

// The register file: this needs more registers than it may have with so many waves.
KERNEL __attribute__((amdgpu_flat_work_group_size(32, 32), amdgpu_waves_per_eu(16)))
void registers(volatile float __attribute__((ext_vector_type(16)))* x) {
    auto a = x[LANE], b = x[LANE + 32], c = x[LANE + 64], d = x[LANE + 96];
    auto e = x[LANE + 128], f = x[LANE + 160];
    x[0] = f, x[1] = e, x[2] = d, x[3] = c, x[4] = b, x[5] = a;
}

// Local memory, with accesses that are not aligned, and a barrier.
KERNEL void local_memory(float* x, int offset) {
    typedef float loose4 __attribute__((ext_vector_type(4), aligned(4)));
    __attribute__((shared)) float tile[1024];
    *(loose4*)&tile[LANE + offset] = *(loose4*)&x[LANE];
    __builtin_amdgcn_s_barrier();
    *(loose4*)&x[LANE] = *(loose4*)&tile[LANE ^ offset];
}

// Scratch memory, and the stack of a call.
static __attribute__((device, noinline)) int pick(const int* values, int index) {
    return values[index];
}

KERNEL void scratch(int* x) {
    int values[] = {x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]};
    x[LANE] = pick(values, x[LANE]);
}

// Arithmetic of each width, on vector and on scalar operands.
KERNEL void arithmetic(float* f, double* d, half2* h, long long* n, float scale, int count) {
    float sum = scale * scale + 1;
    for (int i = 0; i < count; i++) {
        sum += (float)h[i].x * (float)h[LANE].x + (float)h[i].y * (float)h[LANE].y;
    }
    f[LANE] = sum / __builtin_sqrtf(f[LANE]);
    d[LANE] = d[LANE] / (d[0] + sum);
    h[LANE] = h[LANE] * h[0] + h[1];
    n[LANE] = (long long)(int)n[LANE] * count + (n[0] >> LANE);
}

// Atomics, and exchanges between lanes.
KERNEL void atomics(float* f, unsigned* n) {
    int other = __builtin_amdgcn_update_dpp(0, n[LANE], 0xb1, 0xf, 0xf, false);
    __atomic_fetch_add(f, (float)other, __ATOMIC_RELAXED);
    __atomic_fetch_max(n, __builtin_amdgcn_ds_bpermute(other, LANE), __ATOMIC_SEQ_CST);
}
