__global__ void saxpy_kernel(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] += a * x[i];
    }
}

// Computes y = a * x + y. Returns the card's compute capability, such as 86, or 0 on failure.
extern "C" int saxpy_on_gpu(int n, float a, const float* x, float* y) {
    cudaDeviceProp device;
    float* shared;
    if (cudaGetDeviceProperties(&device, 0) || cudaMallocManaged(&shared, 2 * n * sizeof(float))) {
        return 0;
    }
    memcpy(shared, x, n * sizeof(float));
    memcpy(shared + n, y, n * sizeof(float));
    saxpy_kernel<<<(n + 255) / 256, 256>>>(n, a, shared, shared + n);
    bool has_failed = cudaGetLastError() || cudaDeviceSynchronize();
    memcpy(y, shared + n, n * sizeof(float));
    cudaFree(shared);
    return has_failed ? 0 : device.major * 10 + device.minor;
}
