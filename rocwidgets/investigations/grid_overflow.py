"""04_grid_overflow: "invalid configuration" for a launch of 2^32 work-items."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rocwidgets.common.integers import ceil_div, parse_integer, round_up
from rocwidgets.common.units import counted
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.hip.launching.launch import LaunchCheck, check_launch, longest_launch
from rocwidgets.hip.launching.launch_rules import MAX_GRID_X
from rocwidgets.hip.launching.plans import MAX_ELEMENTS, plan_launch
from rocwidgets.hip.launching.terms import GLOBAL_SIZE_LIMIT, MAX_WORKGROUP_SIZE, WORK_ITEM_API, format_triple
from rocwidgets.hip.releases import Release, ReleaseLike
from rocwidgets.hip.targets import processors
from rocwidgets.investigations.bad_parameters import in_one_line
from rocwidgets.investigations.case import COMPUTED, EXECUTED, Case, Conclusion, Logs, skipped
from rocwidgets.investigations.small_machine import BITS, count_visits
from rocwidgets.logs.readers.dimensions import element_count
from rocwidgets.logs.readers.hip_trace import parse_launch
from rocwidgets.render import document as doc
from rocwidgets.render.faces import Shown
from rocwidgets.render.figures import Picture
from rocwidgets.render.plots.visits import plot_visits
from rocwidgets.widgets.calculator.launch_explorer import LaunchExplorer

# The size and the block sizes that were tried in the discussion under the report.
_TRIED_ELEMENTS = 2**32 - 1023
_TRIED_BLOCKS = (1024, 1023, 512, 256)
_PIECE_ELEMENTS = 2**31
_LINES_SEARCHED = 20_000
_JULIA_API = "hipModuleLaunchKernel"
_NO_ELEMENTS = "the number of elements is not known. Give `elements`, or a log made with `AMD_LOG_LEVEL=3`"


class _LaunchSize(NamedTuple):
    elements: int
    block: int | None
    api: str

    @property
    def is_usable(self) -> bool:
        return 0 < self.elements <= 2**64 and (self.block or 1) <= MAX_WORKGROUP_SIZE


class GridOverflow(Case):
    _cause = "grid-size-overflow"
    _original = ("grid-overflow.log", "grid-overflow.versioninfo.txt", "grid-overflow.rocminfo.txt")

    @in_one_line()
    def __init__(
        self,
        log: Logs = None,
        elements: int | str | None = None,
        block: int | str | None = None,
        rocm: ReleaseLike | None = None,
    ) -> None:
        super().__init__(log, elements, block, rocm)
        logged = self.diagnosis.context["rocm"]
        self.elements = self._choose(
            "elements",
            elements,
            lambda value: parse_integer(value, "elements", minimum=1, maximum=2**64),
            read=self._logged_elements,
            show="{:,}".format,
        )
        self.block = self._choose(
            "block",
            block,
            lambda value: parse_integer(value, "block", minimum=1, maximum=MAX_WORKGROUP_SIZE),
            read=self._logged_block,
            reported=MAX_WORKGROUP_SIZE,
        )
        self.rocm = self._choose(
            "rocm", rocm, lambda value: Release.parse(str(value)), read=logged and Release.parse(logged)
        )

    def boundary(self) -> Shown:
        """The most elements that launch, one more, and the case at hand."""
        block = self.block or MAX_WORKGROUP_SIZE
        most = self._most_elements(block)
        counts = sorted({most, most + 1, *filter(None, [self.elements])})
        checks = [self._check(count, block) for count in counts]
        rows = [
            [
                f"{count:,}",
                format_triple(check.launch.grid),
                f"{check.work_items:,}",
                _outcome(check),
                self._own_mark if count == self.elements else "",
            ]
            for count, check in zip(counts, checks, strict=True)
        ]
        tones = [self._tone if n == self.elements else _tone(c) for n, c in zip(counts, checks, strict=True)]
        assumed = "" if self.block else " The block size is not known, so this takes the largest."
        if not self.rocm:
            assumed += " The release is not known, so it is assumed."
        caption = doc.Paragraph(
            f"{self.api} in ROCm {checks[0].rocm}, with blocks of {block:,}.{assumed}", muted=True
        )
        return self._step(
            COMPUTED,
            doc.Table(["Elements", "Blocks", "Work-items", "HIP answers", ""], rows, tones),
            caption,
        )

    def smaller_groups(self) -> Shown:
        """The block sizes from the report's discussion, at the size tried there and at this case's size."""
        counts = list(dict.fromkeys([_TRIED_ELEMENTS, self.elements or GLOBAL_SIZE_LIMIT]))
        rows = [
            [
                str(block),
                f"{longest_launch(block):,}",
                *(_outcome(self._check(count, block)) for count in counts),
            ]
            for block in _TRIED_BLOCKS
        ]
        fitting = sum(self._check(counts[-1], block).is_sound for block in range(1, MAX_WORKGROUP_SIZE + 1))
        how_many = {0: "none", MAX_WORKGROUP_SIZE: "all"}.get(fitting, f"{fitting:,}")
        return self._step(
            COMPUTED,
            doc.Table(["Block", "Most elements", *(counted(count, "element") for count in counts)], rows),
            doc.Paragraph(
                f"Of the 1,024 possible block sizes, {how_many} can launch {counted(counts[-1], 'element')}."
            ),
        )

    def other_claims(self) -> Shown:
        """Tests two cures from the report's discussion: casting the index to Int, and a 2-D grid."""
        if not self.elements or self._verdict != "affected":
            return skipped(self._why_no_cure)
        elements, block = self.elements, self.block or MAX_WORKGROUP_SIZE
        columns = min(longest_launch(block) // block, MAX_GRID_X)
        flat = self._check(elements, block)
        tall = check_launch(
            (columns, max(2, ceil_div(elements, columns * block))), block, self.api, self.rocm
        )
        rows = [
            [label, format_triple(check.launch.grid), f"{check.work_items / elements:,.2f}×", _outcome(check)]
            for label, check in [
                ("As given" if self._has_parameters else "As reported", flat),
                ("With the index cast to Int: the same launch", flat),
                ("On a 2-D grid", tall),
            ]
        ]
        table = doc.Table(
            ["Launch", "Grid", "Work-items an element", "HIP answers"],
            rows,
            list(map(_tone, (flat, flat, tall))),
        )
        return self._step(COMPUTED, table)

    def run_small(self, elements: int = 80_000) -> Shown:
        """Run every work-item of each launch with 16-bit sizes, and count the visits to each element."""
        rows = [
            [name, *(f"{int(np.count_nonzero(test)):,}" for test in (counts == 1, counts > 1, counts == 0))]
            for name, counts in count_visits(elements).items()
        ]
        tones: list[doc.Tone] = ["ok" if row[2:] == ["0", "0"] else "error" for row in rows]
        return self._step(
            EXECUTED, doc.Table(["Launch", "Visited once", "More than once", "Never"], rows, tones)
        )

    def mechanism(self, elements: int = 80_000) -> Picture:
        return plot_visits(count_visits(elements), BITS)

    def broadcast_workaround(self) -> Shown:
        """`a .= 1` in pieces that each launch."""
        if not self.elements or self._verdict != "affected":
            return skipped(self._why_no_cure)
        if self.elements > MAX_ELEMENTS:
            return skipped("no array is that long")
        code = (
            f"flat = vec(a)\nfor start in 1:{_PIECE_ELEMENTS}:length(flat)\n"
            f"    view(flat, start:min(start + {_PIECE_ELEMENTS - 1}, length(flat))) .= 1\nend"
        )
        block = self.block or MAX_WORKGROUP_SIZE
        piece = self._check(min(_PIECE_ELEMENTS, self.elements), MAX_WORKGROUP_SIZE)
        plan = plan_launch(self.elements, block)
        pieces = ceil_div(self.elements, _PIECE_ELEMENTS)
        facts = [
            ("Pieces", f"{pieces:,}, the largest of {piece.work_items:,} work-items: {_outcome(piece)}"),
            (
                "Or a stride loop",
                f"{counted(plan.grid[0], 'block')} of {block:,}: "
                f"{_outcome(check_launch(plan.grid, block, self.api, self.rocm))}",
            ),
        ]
        return self._step(COMPUTED, doc.Code(code), doc.Facts(facts))

    def explorer(self) -> LaunchExplorer | None:
        """None while the verdict is open, since the widget would assume the rest and give one."""
        if self._verdict == "unknown":
            return None
        block = self.block or MAX_WORKGROUP_SIZE
        arch = self.diagnosis.context["arch"]
        device = arch if arch in processors() else None
        return LaunchExplorer(
            elements=self.elements, block=block, api=self.api, rocm=self.rocm, device=device
        )

    def _own_steps(self) -> dict[str, Shown]:
        return {"The edge": self.boundary() if self.elements else skipped(_NO_ELEMENTS)}

    def _remedies(self) -> doc.Document:
        most = self._most_elements(self.block or MAX_WORKGROUP_SIZE)
        remedies = [
            "Cap the grid and loop over the elements in the kernel, with a 64-bit index, as the plan does.",
            f"Or launch it in pieces of at most {min(most, _PIECE_ELEMENTS):,} elements.",
        ]
        if self.diagnosis.context["application"] == "amdgpu.jl":
            remedies.append("For `fill!` and `ones`, use GPUArrays.jl 11.5.4 or later.")
        return [doc.Bullets(remedies)]

    @property
    def _why_no_cure(self) -> str:
        if not self.elements:
            return _NO_ELEMENTS
        if self._verdict == "unknown":
            return "it is not known whether the launch needs a cure"
        return "the launch needs no cure"

    def _most_elements(self, block: int) -> int:
        """With blocks of 1, a release's limit on the number of blocks can come before the 32-bit limit."""
        longest = longest_launch(block)
        return longest if self._check(longest, block).is_sound else min(longest, MAX_GRID_X * block)

    def _check(self, elements: int, block: int) -> LaunchCheck:
        return check_launch(ceil_div(elements, block), block, self.api, self.rocm)

    def _read(self, incident: Incident) -> None:
        """Takes the size of the failing launch, or else of the largest that the log shows."""
        facts = self._finding.facts if self._finding else {}
        if "grid" in facts:
            sizes = [_size_of(facts["grid"], facts["block"], facts["api"])]
        elif "elements" in facts:
            sizes = [_LaunchSize(facts["elements"], None, facts["api"])]
        else:
            sizes = list(_sizes_in(incident))
        usable = [size for size in sizes if size.is_usable]
        largest = max(usable, key=lambda size: size.elements, default=None)
        self._logged_elements = largest.elements if largest else None
        self._logged_block = largest.block if largest else None
        self.api = largest.api if largest else _JULIA_API

    def _conclusion(self) -> Conclusion:
        if not self.elements:
            return (
                "unknown",
                "The number of elements is not known. Give elements, or a trace of the launch.",
                {},
            )
        blocks = [self.block] if self.block else range(64, MAX_WORKGROUP_SIZE + 1)
        figures: dict[str, object] = {"element_count": self.elements}
        if len({self.elements <= longest_launch(block) for block in blocks}) > 1:
            return "unknown", "So close to 2^32, the block size decides. Give block.", figures
        check = self._check(self.elements, blocks[-1])
        if not self.rocm and len({not (o.error or o.wrapped) for o in check.across_releases()}) > 1:
            return "unknown", "With so many blocks, the release decides. Give rocm.", figures
        if self.block:
            figures |= {
                "work_items": round_up(self.elements, self.block),
                "most_elements": longest_launch(self.block),
            }
        figures["hip_answers"] = _outcome(check) if self.rocm or check.is_sound else None
        if check.is_sound:
            sentence = f"{counted(self.elements, 'element fits', 'elements fit')} HIP's 32-bit grid."
            if self._finding:
                sentence += f" {self._whose_log} shows the failure, but for another launch."
            return "not affected", sentence, figures
        return (
            "affected",
            f"{self.elements:,} elements, at one work-item each, do not fit HIP's 32-bit grid.",
            figures,
        )


def _sizes_in(incident: Incident) -> Iterator[_LaunchSize]:
    """The traced launches, and the arrays made at Julia's prompt, near the start of each log."""
    for log in incident.logs:
        for line in log.lines(1, _LINES_SEARCHED):
            text = line.text[:2000]
            if launch := parse_launch(" ".join(text.split())):
                yield _size_of(launch.grid, launch.block, launch.api)
            elif "julia>" in line.text and (count := element_count(text)):
                yield _LaunchSize(count, None, _JULIA_API)


def _size_of(grid: tuple[int, ...], block: tuple[int, ...], api: str) -> _LaunchSize:
    """The longest dimension of a traced launch: its work-items and its block."""
    sizes = [
        (size if api == WORK_ITEM_API else size * width, width)
        for size, width in zip(grid, block, strict=True)
    ]
    elements, width = max(sizes)
    plain_api = "hipLaunchKernel" if api == WORK_ITEM_API or "Cooperative" in api else api
    return _LaunchSize(elements, width, plain_api)


def _outcome(check: LaunchCheck) -> str:
    if check.is_sound:
        return "accepted"
    if check.error:
        return check.error
    return f"success, but only {counted(check.work_items_run, 'work-item runs', 'work-items run')}"


def _tone(check: LaunchCheck) -> doc.Tone:
    return "ok" if check.is_sound else "error"
