from collections.abc import Iterator

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import WITHOUT_A_POOL, Advice
from rocwidgets.diagnosis.application_advice import USE_LESS_MEMORY
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.causes.memory.shared import (
    ALLOCATION_FAILURES,
    FOLLOWS_A_SHORTAGE,
    SHORTAGE_KINDS,
    request_in_words,
    shortage_match,
    shortages,
    size,
)
from rocwidgets.diagnosis.conditions import only_for
from rocwidgets.diagnosis.engine.incident import Incident


def detect(incident: Incident) -> Iterator[Match]:
    for shortage in shortages(incident, lambda _: True):
        if shortage.total is None or shortage.free is None:
            detail = f"{request_in_words(shortage)} failed. The log does not say how much was free."
        else:
            detail = (
                f"{request_in_words(shortage)} found {size(shortage.free)} free of {size(shortage.total)}."
            )
        if shortage.allocated is not None:
            detail += f" Live tensors hold {size(shortage.allocated)}."
        has_figures = shortage.total is not None or bool(shortage.requested)
        fixes = [WITHOUT_A_POOL] if shortage.free is None else []
        yield shortage_match(
            shortage, detail, confidence="likely" if has_figures else "possible", fixes=fixes
        )


CAUSE = Cause(
    "device-memory-exhausted",
    "error",
    "The GPU's memory is full",
    "The work needs more memory than the card has left.",
    detect=detect,
    reads=SHORTAGE_KINDS,
    fixes=[
        *USE_LESS_MEMORY,
        Advice(
            "Quantise the model, or spread it over more GPUs.", when=only_for("pytorch", "jax", "tensorflow")
        ),
    ],
    special_fixes=[WITHOUT_A_POOL],
    collect=[collect.MEMORY_USERS],
    explains=FOLLOWS_A_SHORTAGE,
    echoes=ALLOCATION_FAILURES,
    group="device-memory",
    yields_to=["device-memory"],
    reported_as=["hipErrorOutOfMemory"],
    sources=github("ROCm/ROCm/issues/3579"),
    mistaken_for='HIP also says "out of memory" when it cannot pin host memory or create a stream.',
)
