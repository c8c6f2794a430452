// As much of HIP as the generated programs use. Compiled as HIP, it builds real GPU code. Compiled as C++,
// it runs each launch on the host, and refuses one with more than LIMIT work-items in a dimension.
#pragma once
#include <stddef.h>

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
enum hipError_t { hipSuccess = 0, hipErrorOutOfMemory = 2, hipErrorInvalidConfiguration = 9 };

#ifdef __HIP__

#define __global__ __attribute__((global))
#define threadIdx dim3(__builtin_amdgcn_workitem_id_x())
#define blockIdx dim3(__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y())
#define blockDim dim3(__builtin_amdgcn_workgroup_size_x())
#define gridDim dim3(__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x())
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t, void *);
extern "C" int hipConfigureCall(dim3, dim3, size_t, void *);
extern "C" hipError_t hipGetLastError();

#else

#define __global__
static dim3 threadIdx, blockIdx, blockDim, gridDim;
static hipError_t lastError;
inline hipError_t hipGetLastError() { return lastError; }

// LAST_ONLY runs just the last block of each launch, which is quick at any size.
template <class Kernel, class... Arguments>
void hipLaunchKernelGGL(Kernel kernel, dim3 grid, dim3 block, size_t, void *, Arguments... arguments) {
  if (1ull * grid.x * block.x > LIMIT) {
    lastError = hipErrorInvalidConfiguration;
    return;
  }
  gridDim = grid, blockDim = block;
  for (blockIdx.y = LAST_ONLY ? grid.y - 1 : 0; blockIdx.y < grid.y; blockIdx.y++)
    for (blockIdx.x = LAST_ONLY ? grid.x - 1 : 0; blockIdx.x < grid.x; blockIdx.x++)
      for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) kernel(arguments...);
}

// A runtime that refuses the Mapped flag.
inline hipError_t hipHostMalloc(void **, size_t, unsigned flags) { return flags & 2 ? hipErrorOutOfMemory : hipSuccess; }
inline hipError_t hipHostFree(void *) { return hipSuccess; }
inline const char *hipGetErrorName(hipError_t status) { return status ? "hipErrorOutOfMemory" : "hipSuccess"; }

#endif
