// hipcc probe.hip -o probe, then run it on the machine that fails.
#include <hip/hip_runtime.h>
#include <stdio.h>

int main() {
  const struct { const char *name; unsigned value; } flags[] = {
$flags
  };
  for (const auto &flag : flags) {
    void *memory = nullptr;
    const hipError_t status = hipHostMalloc(&memory, ${size}ull, flag.value);
    printf("%-14s %s\n", flag.name, hipGetErrorName(status));
    if (status == hipSuccess) (void)hipHostFree(memory);
  }
}
