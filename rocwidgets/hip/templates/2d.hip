#include <hip/hip_runtime.h>
#include <stdint.h>

__global__ void fill(float *out, float value, int64_t n) {
  // Widen before multiplying, or the index wraps at 2^32.
  const int64_t group = int64_t(blockIdx.y) * gridDim.x + blockIdx.x;
  const int64_t i = group * blockDim.x + threadIdx.x;
  if (i < n) out[i] = value;
}

hipError_t launch_fill(float *out, float value) {
  const int64_t n = $elements;
  hipLaunchKernelGGL(fill, dim3($columns, $rows), dim3($block), 0, 0, out, value, n);
  return hipGetLastError();
}
