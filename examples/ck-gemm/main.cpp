// Multiplies two matrices with the best kernel that the card has, and checks the result.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "gemm.h"

extern "C" {
int hipMalloc(void** memory, size_t bytes);
int hipMemcpy(void* to, const void* from, size_t bytes, int kind);
int hipGetLastError();
const char* hipGetErrorString(int error);
}

namespace {

constexpr int N = 128, TO_DEVICE = 1, TO_HOST = 2;

void check(int error) {
    if (error == 0) return;
    std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(error));
    std::exit(1);
}

template <class T> T* upload(const std::vector<T>& values) {
    void* memory = nullptr;
    check(hipMalloc(&memory, values.size() * sizeof(T)));
    check(hipMemcpy(memory, values.data(), values.size() * sizeof(T), TO_DEVICE));
    return static_cast<T*>(memory);
}

template <class T> void download(std::vector<T>& values, const T* memory) {
    check(hipGetLastError());
    check(hipMemcpy(values.data(), memory, values.size() * sizeof(T), TO_HOST));
}

const char* multiply([[maybe_unused]] const std::string& arch, float* a, float* b, float* c) {
#ifdef USE_CK_GEMM
    // The define says that some arch has the kernel; only the list says that this one does.
    const bool has_code = std::string(" " CK_GEMM_ARCHS " ").find(" " + arch + " ") != std::string::npos;
    if (has_code && ck_gemm(a, b, c, N)) return "composable_kernel";
#endif
    fallback_gemm(a, b, c, N);
    return "fallback";
}

}  // namespace

int main(int argc, char** argv) {
    if (argc > 1 && std::string(argv[1]) == "--kernels") {
#ifdef USE_CK_GEMM
        std::puts("composable_kernel: " CK_GEMM_ARCHS);
#endif
        std::puts("fallback: " FALLBACK_ARCHS);
        return 0;
    }
    std::vector<char> arch(32);
    char* name = upload(arch);
    write_arch(name);
    download(arch, name);
    std::printf("device: %s\n", arch.data());

    // Small whole numbers, so that every order of summing gives the same float.
    std::vector<float> a(N * N), b(N * N), c(N * N);
    for (int i = 0; i < N * N; i++) a[i] = i % 7 - 3, b[i] = i % 5 - 2;
    float* product = upload(c);
    std::printf("kernel: %s\n", multiply(arch.data(), upload(a), upload(b), product));
    download(c, product);

    for (int i = 0; i < N * N; i++) {
        float expected = 0;
        for (int k = 0; k < N; k++) expected += a[i / N * N + k] * b[i % N * N + k];
        if (c[i] != expected) {
            std::printf("element %d is %g, not %g\n", i, c[i], expected);
            return 1;
        }
    }
    std::puts("all results right");
}
