"""Failures that a run got over are no errors, and those outside the catalogue are never passed over."""

import pytest

import rocwidgets as rw


def allocation(size, status):
    prefix = ":3:hip_memory.cpp :615 : 1 us: [pid:1 tid:0x7f] hipMalloc"
    return f"{prefix} ( 0x7ffd, {size} )\n{prefix}: Returned {status} :\n"


REFUSED = allocation(2**31, "hipErrorOutOfMemory")
TRIAL = "out of resource: shared memory, Required: 98304, Hardware limit: 65536.\n"
SHORT = "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.20GiB"
TOLERATED = f"{SHORT}. The caller indicates that this is not a failure.\n"
OLD_CHIP = "kfd kfd: amdgpu: OLAND not supported in kfd\n"
DESKTOP_RESET = (
    "amdgpu: ring gfx_0.0.0 timeout, signaled seq=5, emitted seq=7\n"
    "amdgpu: Process information: process firefox pid 22\n"
    "amdgpu: GPU reset begin!\n"
)


def severities(text):
    return [finding.severity for finding in rw.diagnose(text=text).findings]


@pytest.mark.parametrize(
    ("survived", "fatal"),
    [
        (REFUSED + allocation(2**31, "hipSuccess"), REFUSED + allocation(512, "hipSuccess")),
        (TOLERATED, TOLERATED + "OOM when allocating tensor with shape[9,9]\n"),
        ("HIP out of memory. Retrying with batch size 8\n", "HIP out of memory.\n"),
        (f"Autotuning failed with {TRIAL}", f"Autotuning failed with {TRIAL}OutOfResources: {TRIAL}"),
        (OLD_CHIP + "kfd kfd: amdgpu: added device 1002:73bf\n", OLD_CHIP),
        (DESKTOP_RESET, DESKTOP_RESET + "HIP error: unspecified launch failure\n"),
    ],
)
def test_only_a_failure_that_ends_the_work_is_an_error(survived, fatal):
    assert severities(survived) in (["warning"], ["info"])
    assert severities(fatal) == ["error"]


@pytest.mark.parametrize(
    "line",
    [
        "Watchdog caught collective operation timeout: ran for 600000 milliseconds before timing out.",
        "llama runner process has terminated: exit status 0xc0000005",
        "terminate called after throwing an instance of 'vk::DeviceLostError'",
    ],
)
def test_an_ending_without_the_word_error_is_listed(line):
    assert [item.text for item in rw.diagnose(text=line).unexplained] == [line]


def test_rocblas_looking_for_its_kernel_is_not_listed():
    line = ":1:hip_module.cpp :84 : 125 us: Cannot find the function: Cijk_Ailk for module: 0x55"
    assert rw.diagnose(text=line).unexplained == []
