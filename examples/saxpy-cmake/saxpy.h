#pragma once

// Computes y = a * x + y, and prints the device that it used. Returns an error, or null.
extern "C" const char* saxpy(int n, float a, const float* x, float* y);
