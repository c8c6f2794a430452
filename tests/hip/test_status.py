import pytest

from rocwidgets.hip.status import hip_status_in, status_named, statuses_numbered


@pytest.mark.parametrize("name", ["hipErrorOutOfMemory", "HIP_ERROR_OutOfMemory", "hipErrorMemoryAllocation"])
def test_a_status_by_any_of_its_names(name):
    assert status_named(name).code == 2


def test_a_status_by_number_or_sentence():
    assert [status.name for status in statuses_numbered(4097)] == ["HSA_STATUS_ERROR_INVALID_ARGUMENT"]
    assert [status.code for status in statuses_numbered(1009, "hip")] == [9]
    assert hip_status_in("unspecified launch failure in prior launch").code == 53
    assert hip_status_in("no error") is None


def test_not_every_status_is_a_failure():
    names = ["hipErrorNotReady", "rocblas_status_perf_degraded", "hipErrorInvalidValue"]
    assert [status_named(name).is_failure for name in names] == [False, False, True]
