from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, github

CAUSE = Cause(
    "test-command-ineffective",
    "error",
    "A test command does not test what it claims to",
    "MIOpen's test driver falls back on FP32, drops unknown flags and skips cases without a word, and "
    "still exits with 0. `rocwidgets inspect` finds this in a CMake test list; no log shows it.",
    fixes=[
        Advice(
            "Give each command exactly one type flag, and check that it runs in every build that enables it."
        )
    ],
    sources=github("ROCm/MIOpen/issues/990"),
)
