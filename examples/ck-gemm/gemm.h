// C = A times B transposed. All three are n by n, row by row, in device memory.
#pragma once

void fallback_gemm(const float* a, const float* b, float* c, int n);
// False if composable_kernel has no kernel for this size or card.
bool ck_gemm(const float* a, const float* b, float* c, int n);

// Has the card write the name of its arch into `name`, 32 bytes of device memory.
void write_arch(char* name);
