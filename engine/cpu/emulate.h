// The CPU implementation of kernels/include/portable.h. It is included before a kernel source.
//
// Each GPU thread is a fiber and one block runs at a time, so shared memory is a static. Nothing here needs the
// C++ runtime.
#pragma once
#include <math.h>
#include <string.h>

// The scheduler: src/backend/fibers.rs.
extern "C" {
int fatship_cpu_thread();
int fatship_cpu_block();
// Returns once all of the aligned run of `threads` threads (32, 64 or the block) have called it.
void fatship_cpu_meet(int threads);
}

#define FATSHIP_CPU 1
#define FS_KERNEL
#define FS_DEVICE inline
#define FS_SHARED static
#define FS_UNROLL
#define FS_UNROLL_BY_4
#define FS_NO_UNROLL

// This namespace and the one around the kernel source are unnamed, because one source is linked in
// once for each arch that it emulates.
namespace {
namespace fs {

inline int thread_index() { return fatship_cpu_thread(); }
inline int block_index() { return fatship_cpu_block(); }
inline void barrier() { fatship_cpu_meet(256); }

inline unsigned bits_of(float value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline float float_of(unsigned bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

inline float from_half(unsigned short bits) {
    const unsigned magnitude = (bits & 0x7fffu) << 13;
    // The product moves the exponent from one bias to the other, subnormals included.
    const float value = (bits & 0x7c00) == 0x7c00 ? float_of(magnitude | 0x7f800000) : float_of(magnitude) * 0x1p112f;
    return bits & 0x8000 ? -value : value;
}

inline unsigned short to_half(float value) {
    const unsigned sign = bits_of(value) >> 16 & 0x8000, bits = bits_of(value) & 0x7fffffff;
    const float magnitude = float_of(bits);
    unsigned half;
    if (value != value) {
        half = 0x7e00;
    } else if (magnitude >= 65520.0f) {
        half = 0x7c00;
    } else if (magnitude < 0x1p-14f) {
        // Next to 0.5 an f32 steps by 2^-24, as a subnormal f16 does, so the sum does the rounding.
        half = bits_of(magnitude + 0.5f) - bits_of(0.5f);
    } else {
        half = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    }
    return static_cast<unsigned short>(sign | half);
}

inline float power_of_two(float value) { return exp2f(value); }
inline float inverse_root(float value) { return 1 / sqrtf(value); }

// Emulates an instruction that spans `lanes` threads. Each thread stores its `Lane`, and the first
// one to resume applies `execute` to all of them.
template <int lanes, class Lane, class Execute>
Lane across_lanes(const Lane& mine, Execute execute) {
    static Lane registers[256];
    static bool waiting[256];
    const int thread = thread_index(), first = thread / lanes * lanes;
    registers[thread] = mine;
    waiting[thread] = true;
    fatship_cpu_meet(lanes);
    if (waiting[thread]) {
        execute(registers + first);
        memset(waiting + first, 0, lanes);
    }
    return registers[thread];
}

inline float shuffle_xor(float value, int mask) {
    struct Lane {
        float sent, received;
        int mask;
    };
    return across_lanes<32>(Lane{value, 0, mask}, [](Lane* lane) {
               for (int i = 0; i < 32; ++i) lane[i].received = lane[i ^ lane[i].mask].sent;
           }).received;
}

}  // namespace fs

// Reads one argument after another until the kernel can be called.
template <class... Parameter>
struct Unpack {
    template <class Kernel, class... Read>
    static void call(Kernel kernel, void**, Read... read) {
        kernel(read...);
    }
};

template <class Next, class... Rest>
struct Unpack<Next, Rest...> {
    template <class Kernel, class... Read>
    static void call(Kernel kernel, void** arguments, Read... read) {
        Unpack<Rest...>::call(kernel, arguments + 1, read..., *static_cast<Next*>(*arguments));
    }
};

// Takes the arguments as the GPU drivers do: a pointer to each.
template <class... Parameter>
void call_kernel(void (*kernel)(Parameter...), void** arguments) {
    Unpack<Parameter...>::call(kernel, arguments);
}

}  // namespace
