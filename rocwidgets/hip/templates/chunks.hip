#include <hip/hip_runtime.h>
#include <stdint.h>

__global__ void fill(float *out, float value, int64_t first, int64_t n) {
  const int64_t i = first + int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = value;
}

hipError_t launch_fill(float *out, float value) {
  const int64_t n = $elements, block = $block, most = $columns;
  for (int64_t first = 0; first < n; first += most * block) {
    const int64_t left = (n - first + block - 1) / block;
    hipLaunchKernelGGL(fill, dim3(left < most ? left : most), dim3(block), 0, 0, out, value, first, n);
    if (hipError_t error = hipGetLastError()) return error;
  }
  return hipSuccess;
}
