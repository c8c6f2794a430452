// The source of fill.hsaco. It needs clang and lld, but no ROCm. To rebuild, in this folder:
//   clang-19 -x hip -O2 -nogpulib -nogpuinc --cuda-device-only --no-gpu-bundle-output \
//     -fuse-cuid=none --offload-arch=gfx90a fill.hip -o fill.hsaco
#define KERNEL(most) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, most))) void

using size_t = __SIZE_TYPE__;

// One work-item an element, so a launch for 2^32 elements needs more work-items than a grid can hold.
KERNEL(1024) fill(unsigned char *array, unsigned char value, size_t length) {
  size_t group_start = size_t(__builtin_amdgcn_workgroup_id_x()) * __builtin_amdgcn_workgroup_size_x();
  size_t index = group_start + __builtin_amdgcn_workitem_id_x();
  if (index < length) array[index] = value;
}

// Each group turns one 64 x 64 tile over. The tile's 16,640 bytes of LDS limit occupancy.
KERNEL(256) transpose_tiles(float *tiles) {
  constexpr unsigned side = 64;
  __attribute__((shared)) float staged[side][side + 1];
  float *tile = tiles + size_t(__builtin_amdgcn_workgroup_id_x()) * side * side;
  unsigned first = __builtin_amdgcn_workitem_id_x(), step = __builtin_amdgcn_workgroup_size_x();
  for (unsigned at = first; at < side * side; at += step) staged[at / side][at % side] = tile[at];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  for (unsigned at = first; at < side * side; at += step) tile[at] = staged[at % side][at / side];
}
