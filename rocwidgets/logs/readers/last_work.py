"""What MIOpen was doing just before a line, in the process that printed it."""

import re
from dataclasses import dataclass, field
from itertools import islice

from rocwidgets.hip.releases import Release
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.readers.hip_trace import kernel_in
from rocwidgets.logs.readers.miopen import SOLVER, convolution_in, parse_line
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.notations import find_im2col_config
from rocwidgets.miopen.workspaces.gemm import UNFOLDING

_REACH = 3000
_UNFOLDING_NAMES = "|".join(UNFOLDING.values())
GEMM_KERNEL = r"Im[23]d2Col|Im2Col|Col2Im|^Cijk_"
_GEMM_AT_WORK = (
    rf"\b({_UNFOLDING_NAMES})\b(?!: (?:Not applicable|Skipped|\d+ >)|>| Estimated|$)|Im[23]d2Col|Im2Col"
    r"|Col2Im|^algo = 0,|(?:solver|solver_id =|Solution: \d+/) ?(Gemm\w+)$"
)
_OTHER_AT_WORK = (
    rf"(?:Chosen Algorithm: |solver_id = |Solution: \d+/|Evaluating Solver: \w+:)(?:{SOLVER})"
    r"|^Preparing kernel: |^algo = [1-9],"
)
_WORKSPACE = rf"(?:(?:{_UNFOLDING_NAMES}): |workspace = )([1-9]\d{{0,19}})$"
_VERSION = r"HIP version (\d{1,2}\.\d{1,2})\.\d"
_RUN_ENDED = r"Verifies OK|access fault|^Aborted|Segmentation fault|Convolution.{0,10} FAILED"
_RUN_BEGAN = r"^(?!.*LogCmd).{0,200}MIOpenDriver(?:\.exe)? \w|^\$ |^[\w.-]{1,40}@[\w.-]{1,60}:.{0,200}[$#] "


@dataclass
class Work:
    """One thread's last convolution, gathered by reading its lines backwards."""

    problem: Convolution | None = None
    on_gemm: bool | None = None
    """Whether an unfolding GEMM solver was the last at work; None where no solver is named."""
    solver: str | None = None
    workspace_bytes: int | None = None
    release: Release | None = None
    lines: dict[str, Line] = field(default_factory=dict)
    """Where the problem, the solver and the workspace were read."""

    def read(self, line: Line, text: str) -> None:
        if self.release is None and (version := re.search(_VERSION, text)):
            self.release = Release.parse(version[1])
        problem = convolution_in(line.message)
        if problem and self.problem and not _same_shape(problem, self.problem):
            self.lines.setdefault("earlier problem", line)
        if "earlier problem" in self.lines:
            return
        if problem and self.problem is None:
            self.problem, self.lines["problem"] = problem, line
        elif "config" not in self.lines and find_im2col_config(text):
            self.lines["config"] = line
        self._read_solver(line, text)
        if self.workspace_bytes is None and (size := re.search(_WORKSPACE, text)):
            self.workspace_bytes, self.lines["workspace"] = int(size[1]), line

    def _read_solver(self, line: Line, text: str) -> None:
        kernel, gemm = kernel_in(line), re.search(_GEMM_AT_WORK, text)
        if self.on_gemm is None and (kernel or gemm or re.search(_OTHER_AT_WORK, text)):
            self.on_gemm = bool(re.search(GEMM_KERNEL, kernel) if kernel else gemm)
            self.lines["solver"] = line
        if self.solver is None and gemm:
            self.solver = gemm[1] or gemm[2]


def work_before(log: Log, failure: Line) -> list[Work]:
    """The last work of each rank or thread that the failure could belong to."""
    works: dict[tuple[str | None, str | None], Work] = {}
    for line in islice(log.before(failure), _REACH):
        if not line.may_share_process_with(failure):
            continue
        if "Verifies OK" in line.text or (works and re.search(_RUN_ENDED, line.message)):
            break
        label = line.origin.label
        if parsed := parse_line(line):
            works.setdefault((label, parsed.thread), Work()).read(line, parsed.text)
        elif "MIOpen" in line.text or kernel_in(line):
            # A line that names no thread goes to the thread of its process that logged last.
            thread = next((thread for process, thread in works if process == label), None)
            works.setdefault((label, thread), Work()).read(line, line.message)
        if re.search(_RUN_BEGAN, line.message) and failure.origin.label == label:
            break
    for work in works.values():
        if work.problem is None and "config" in work.lines:
            work.problem = find_im2col_config(work.lines["config"].message)
        work.lines.pop("earlier problem", None)
    return [work for work in works.values() if work.lines]


def _same_shape(one: Convolution, other: Convolution) -> bool:
    return one.problems()[0].column_elements == other.problems()[0].column_elements
