"""The search for a job's culprit, and what that changes among the incident's failures.

Clocks differ between nodes, so the kind of event decides, in the order of `_search`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rocwidgets.diagnosis.cause import Cause, Match
from rocwidgets.diagnosis.engine.accounts import Accounts
from rocwidgets.diagnosis.engine.failures import Failure
from rocwidgets.diagnosis.engine.symptoms import symptom_table
from rocwidgets.diagnosis.job import own_errors, stalls
from rocwidgets.diagnosis.job.blame import Blame
from rocwidgets.diagnosis.job.nodes import NodeFault, by_a_node
from rocwidgets.diagnosis.job.result import Job
from rocwidgets.diagnosis.job.summary import summarise
from rocwidgets.diagnosis.job.traces import LOST_CONTACT, Traces
from rocwidgets.logs.readers.launchers import SIGTERM

_SCHEDULER = "scheduler-ended-job"


def account_for_job(
    traces: Traces, faults: list[NodeFault], accounts: Accounts, causes: Mapping[str, Cause]
) -> Job:
    """Finds the culprit, and puts its failure first in the accounts."""
    if traces.waiting():
        stalls.find_quiet_ranks(traces)
    blame = _search(traces, faults) if traces.has_failed else stalls.by_a_mismatch(traces)
    if blame:
        _put_first(blame, traces, accounts, causes)
    return summarise(traces, blame, faults)


def _search(traces: Traces, faults: list[NodeFault]) -> Blame | None:
    of_the_job = _by_the_whole_job(traces)
    by_ranks = (
        own_errors.by_an_error(traces)
        # The rank that aborts at a mistake of the whole job is only the one that noticed it.
        or own_errors.by_a_signal(traces, counts_aborts=of_the_job is None)
        or stalls.by_a_mismatch(traces)
        or of_the_job
        or stalls.by_a_statement(traces)
        or own_errors.by_an_error(traces, lost_contact=True)
        or own_errors.by_an_exit_code(traces)
        or stalls.by_the_dumps(traces)
        or stalls.by_silence(traces)
        or stalls.by_the_frames(traces)
    )
    return by_a_node(traces, faults, by_ranks) or by_ranks


def _by_the_whole_job(traces: Traces) -> Blame | None:
    # A job whose ranks timed out had hung before its limit came.
    had_hung = "timeout_ms" in stalls.stall_facts(traces)
    for failure in traces.failures:
        cause = failure.cause
        if cause and cause.group == "of-the-job" and not (had_hung and cause.id == _SCHEDULER):
            return Blame([], cause.title, failure.event, failure, is_nobodys=True)
    return None


def _put_first(blame: Blame, traces: Traces, accounts: Accounts, causes: Mapping[str, Cause]) -> None:
    first = blame.failure or Failure(blame.event, symptom=symptom_table()[blame.symptom])
    if blame.cause in causes and blame.cause and not first.cause:
        first.cause = causes[blame.cause]
        first.match = Match(blame.event, blame.detail, blame.also, blame.facts, blame.confidence)
    elif not blame.failure and blame.cause:  # The catalogue lacks it.
        first = replace(first, symptom=symptom_table()["lost-peer"])
    first.is_first = True
    first.facts |= _facts_of(blame, traces)
    if blame.failure is None or blame.event.origin.rank is None:
        first.ranks = blame.ranks
    followers = [
        each for each in traces.failures if each is not first and _only_follows(each, first, blame, traces)
    ]
    accounts.put_first(first, followers)


def _facts_of(blame: Blame, traces: Traces) -> dict[str, Any]:
    if not blame.ranks or blame.is_everyones:
        return {}
    rank = blame.ranks[0]
    ending = traces.ranks[rank].ending
    facts = {
        "first_rank": rank,
        "host": ",".join(blame.hosts) or traces.roster.hosts.get(rank),
        "pid": traces.roster.pids.get(rank),
        "signal": ending.signal if ending and ending.signal != SIGTERM else None,
    }
    return {name: value for name, value in facts.items() if value is not None}


def _only_follows(failure: Failure, first: Failure, blame: Blame, traces: Traces) -> bool:
    if failure.cause:
        is_weaker = failure.cause.group == LOST_CONTACT or failure.cause.id == _SCHEDULER
        return (
            is_weaker
            and not (first.cause and first.cause.id == failure.cause.id)
            and bool(blame.ranks or blame.hosts)
        )
    if failure.event.origin.is_kernel:
        return False
    rank = traces.roster.rank_of(failure.event.line)
    trace = traces.unranked if rank is None else traces.ranks[rank]
    if not any(error.failure is failure for error in trace.errors):
        return True
    # What is left are errors of a rank's own. They follow only a fault of their node, or repeat the first.
    is_repeated = failure.event.line.message == first.event.line.message and not blame.is_everyones
    is_wrapper = failure.symptom is not None and failure.symptom.id == "rccl" and rank not in blame.ranks
    on_the_node = rank is not None and (rank in blame.ranks or traces.roster.hosts.get(rank) in blame.hosts)
    return (
        is_repeated
        or (is_wrapper and not blame.is_everyones)
        or (first.event.origin.is_kernel and on_the_node)
    )
