#include <hip/hip_runtime.h>
#include <stdint.h>

__global__ void fill(float *out, float value, int64_t n) {
  // Widen before multiplying: blockIdx.x * blockDim.x alone is a 32-bit product.
  const int64_t stride = int64_t(gridDim.x) * blockDim.x;
  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += stride)
    out[i] = value;
}

hipError_t launch_fill(float *out, float value) {
  const int64_t n = $elements;
  hipLaunchKernelGGL(fill, dim3($columns), dim3($block), 0, 0, out, value, n);
  return hipGetLastError();
}
