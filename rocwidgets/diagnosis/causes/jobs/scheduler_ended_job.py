from collections.abc import Iterator
from itertools import islice

from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match
from rocwidgets.diagnosis.collect import Probe
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.failures.wording import is_stack_or_quote
from rocwidgets.logs.readers.launchers import CANCELLED
from rocwidgets.logs.scanning.events import Event

_TITLES = {
    "TIME LIMIT": "Slurm ended the job at its time limit",
    "PREEMPTION": "Slurm preempted the job",
    "JOB REQUEUE": "Slurm put the job back in the queue",
    "": "Somebody cancelled the job",
}
_NOT_THE_SCHEDULERS = ("TASK FAILURE", "NODE FAILURE")
_SLURMS_OWN = ("srun: ", "slurmstepd", "Terminated")
_LINES_BACK = 20


def detect(incident: Incident) -> Iterator[Match]:
    """A step is also cancelled with no reason when one of its tasks has failed."""
    for event in incident.events(CANCELLED):
        reason = "" if event["reason"].startswith("SIGNAL") else event["reason"].strip()
        if reason not in _NOT_THE_SCHEDULERS and (reason or event["what"] == "JOB"):
            yield _match(incident, event, reason)


def _match(incident: Incident, event: Event, reason: str) -> Match:
    earlier = incident.log_of(event.line).before(event.line)
    own = (line for line in islice(earlier, _LINES_BACK) if not is_stack_or_quote(line))
    last = next((line for line in own if not line.message.startswith(_SLURMS_OWN)), None)
    detail = f"That was at {event['time']}."
    if last and last.time:
        detail += f" The job's last line before it is from {last.time.text}."
    return Match(
        event,
        detail,
        [last] if last else [],
        {"reason": reason} if reason else {},
        "certain",
        variant=CAUSE._replace(title=_TITLES.get(reason, CAUSE.title)),
    )


CAUSE = Cause(
    "scheduler-ended-job",
    "error",
    "The scheduler ended the job",
    "It was stopped from outside. A job that hangs also ends this way, so see when it last made progress.",
    detect=detect,
    reads=[CANCELLED],
    group="of-the-job",
    explains=["stopped", "killed"],
    reach="job",
    fixes=[
        Advice(
            "If it was still working, raise `--time`, or have it save on the warning from "
            "`--signal=USR1@300`.",
            matching={"reason": "TIME LIMIT"},
        ),
        Advice(
            "Submit it with `--requeue`, and have it resume from its last checkpoint.",
            matching={"reason": "PREEMPTION|REQUEUE"},
        ),
    ],
    collect=[Probe("who ended it, and after how long", "sacct -j JOB -o State%30,Elapsed,Timelimit")],
    mistaken_for="A `STEP` that is cancelled with no reason is only the clean-up after a task has failed.",
)
