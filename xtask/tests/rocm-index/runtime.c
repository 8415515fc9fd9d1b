/* Stands in for AMD's amdhip64 on Windows. It has no device, and says what it was asked to launch. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __declspec(dllexport)

enum { SUCCESS = 0, INVALID_DEVICE_FUNCTION = 98, NO_DEVICE = 100, MAX_KERNELS = 65536 };

typedef struct { uint32_t x, y, z; } Dim3;
typedef struct { uint32_t magic, version; const char* bundle; } Fatbin;
typedef struct { const void* stub; const char* name; const Fatbin* fatbin; } Kernel;

static Kernel kernels[MAX_KERNELS];
static int kernel_count;
static Dim3 pushed_grid, pushed_block;

EXPORT const void* __hipRegisterFatBinary(const Fatbin* fatbin) { return fatbin; }

EXPORT void __hipRegisterFunction(const Fatbin* fatbin, const void* stub, const char* name) {
    if (kernel_count < MAX_KERNELS) kernels[kernel_count++] = (Kernel){stub, name, fatbin};
}

EXPORT int __hipPushCallConfiguration(Dim3 grid, Dim3 block) {
    pushed_grid = grid;
    pushed_block = block;
    return SUCCESS;
}

EXPORT int __hipPopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared, void** stream) {
    *grid = pushed_grid;
    *block = pushed_block;
    *shared = 0;
    *stream = NULL;
    return SUCCESS;
}

/* Prints the ID of each entry of an uncompressed bundle that holds an ELF file. */
static void print_targets(const char* bundle) {
    uint64_t count, fields[3]; /* offset, size, length of the ID */
    if (memcmp(bundle, "__CLANG_OFFLOAD_BUNDLE__", 24) != 0) return;
    memcpy(&count, bundle + 24, sizeof count);
    for (const char* entry = bundle + 32; count > 0; count--) {
        memcpy(fields, entry, sizeof fields);
        entry += sizeof fields;
        if (fields[1] > 4 && memcmp(bundle + fields[0], "\177ELF", 4) == 0) {
            printf(" %.*s", (int)fields[2], entry);
        }
        entry += fields[2];
    }
}

EXPORT int hipLaunchKernel(const void* stub, Dim3 grid, Dim3 block) {
    for (int i = 0; i < kernel_count; i++) {
        if (kernels[i].stub != stub) continue;
        printf("launched %s<<<%u, %u>>> from", kernels[i].name, grid.x, block.x);
        print_targets(kernels[i].fatbin->bundle);
        printf("\n");
        fflush(stdout);
        return SUCCESS;
    }
    return INVALID_DEVICE_FUNCTION;
}

EXPORT int hipMalloc(void** pointer, size_t size) {
    *pointer = calloc(1, size);
    return SUCCESS;
}

EXPORT const char* hipGetErrorString(int error) {
    return error == NO_DEVICE ? "no ROCm-capable device is detected" : "another error";
}
