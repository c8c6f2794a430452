"""A diagnosis as a maintainer's reply: the cause in a sentence, the line that shows it, and what to do."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from rocwidgets.common.units import counted
from rocwidgets.diagnosis.collect import KERNEL_LOG
from rocwidgets.diagnosis.findings import UNDETERMINED, Diagnosis, Evidence, Finding
from rocwidgets.diagnosis.wording.sources import label
from rocwidgets.hip.mangling import readable_name
from rocwidgets.logs.lines import Line
from rocwidgets.logs.prose import is_sentence, printed_part
from rocwidgets.render import document as doc
from rocwidgets.render.excerpts import LONGEST_LINE
from rocwidgets.render.trackers import search_link
from rocwidgets.render.views.diagnosis import candidate_titles, excerpt, fix_blocks

_MOST_LINES = 4
_MOST_OTHERS = 3
_MOST_CANDIDATES = 3
_OPENINGS = {"certain": "Cause", "likely": "Likely cause", "possible": "Possible cause"}
_MANGLED = r"\b_Z[\w$.]{8,}"
# Whoever posted the log is unlikely to have these two programs.
_UNCOMMON_COMMANDS = ("rocwidgets ", "rocm diagnose")
_PLACE_OF_A_NOTE = r" \([^()]*:\d+\)\.$"
# Two lines tell the same error if this share of the shorter one is in the longer.
_SAME_ERROR = 0.6


def reply(diagnosis: Diagnosis) -> doc.Document:
    """The first finding in full, and the rest by a line each."""
    notes = [
        doc.Paragraph(re.sub(_PLACE_OF_A_NOTE, ".", note))
        for note in diagnosis.notes
        if _is_for_the_reporter(note, diagnosis)
    ]
    sentences = diagnosis.context.get("support")
    support = [doc.Paragraph(" ".join(sentences))] if sentences else []
    if not diagnosis.findings:
        return [*_nothing_found(diagnosis), *support, *notes]
    first, *others = diagnosis.findings
    answer = _undetermined(first, diagnosis) if first.cause == UNDETERMINED else _named(first)
    job = (
        [doc.Paragraph(" ".join([diagnosis.job.verdict, *diagnosis.job.remarks]))]
        if diagnosis.job and diagnosis.has_errors
        else []
    )
    return [*job, *answer, *support, *_others(others), *notes]


def _named(finding: Finding) -> doc.Document:
    opening = _OPENINGS[finding.confidence] if finding.severity == "error" else "Worth knowing"
    blocks: list[doc.Block] = [
        doc.Heading(f"{opening}: {finding.title}."),
        *_quoted(finding.evidence),
        doc.Paragraph(finding.explanation),
    ]
    if finding.fixes:
        blocks += [doc.Heading("What to do"), *fix_blocks(finding.fixes)]
    if (commands := _to_collect(finding)) and (finding.confidence != "certain" or not finding.fixes):
        blocks += [
            doc.Paragraph("If that does not settle it, please post the output of:"),
            doc.Code(commands),
        ]
    linked = {fix.source for fix in finding.fixes}
    sources = [source for source in finding.sources if source not in linked]
    blocks += [doc.Link(f"Background: {label(source)}", source) for source in sources[:1]]
    return blocks


def _undetermined(finding: Finding, diagnosis: Diagnosis) -> doc.Document:
    # The root line is quoted just below, so the sentence need not repeat it.
    stage, _, rest = re.sub(r", with `[^`]*`\.", ".\n", finding.explanation, count=1).partition("\n")
    blocks: list[doc.Block] = [
        doc.Heading(f"{finding.title}."),
        doc.Paragraph(f"{stage.removesuffix('.')}, here:" if finding.stage else "The error is here:"),
        *_quoted(finding.evidence),
        doc.Paragraph(rest.strip()),
        *(doc.Paragraph(fix.text) for fix in finding.fixes),
    ]
    if 0 < len(titles := candidate_titles(finding)) <= _MOST_CANDIDATES:
        blocks += [doc.Paragraph("The log does not rule these out:"), doc.Bullets(titles)]
    if commands := _to_collect(finding):
        blocks += [doc.Paragraph("Please post the output of:"), doc.Code(commands)]
    if finding.evidence and (link := search_link(finding, diagnosis.context)):
        blocks.append(link)
    return blocks


def _nothing_found(diagnosis: Diagnosis) -> doc.Document:
    blocks: list[doc.Block] = [doc.Heading("There is no error message here that shows what failed.")]
    if diagnosis.unexplained:
        blocks = [
            doc.Heading("This output shows no failure that can be named."),
            doc.Paragraph("These lines look like errors, but nothing shows that they stopped the run:"),
            *_quoted(diagnosis.unexplained),
        ]
    blocks.append(doc.Paragraph("Please post the command, and all that it printed when it went wrong."))
    if diagnosis.context.get("os") == "linux":
        blocks += [
            doc.Paragraph("If the GPU or its driver stopped working, add the output of:"),
            doc.Code(KERNEL_LOG.bash or ""),
        ]
    return blocks


def _others(findings: Sequence[Finding]) -> doc.Document:
    if not findings:
        return []
    blocks: list[doc.Block] = []
    for finding in findings[:_MOST_OTHERS]:
        blocks += [
            doc.Heading(f"{finding.title}."),
            *_quoted(finding.evidence[:2]),
            *fix_blocks([] if finding.cause == UNDETERMINED else finding.fixes[:1]),
        ]
    if (left := len(findings) - _MOST_OTHERS) > 0:
        blocks.append(doc.Paragraph(f"{counted(left, 'more finding')} would follow."))
    return [doc.Details("Also in this log", blocks)]


def _quoted(evidence: Sequence[Evidence]) -> doc.Document:
    """A reporter knows their own log, so a line shows its place only where there are several files."""
    shown = _each_error_once([item for item in evidence if not _is_a_remark(item)] or evidence)
    if len(shown) > _MOST_LINES:
        is_one_message = shown[_MOST_LINES - 1].line == (shown[0].line or 0) + _MOST_LINES - 1
        shown = shown[:_MOST_LINES] if is_one_message else [*shown[: _MOST_LINES - 1], shown[-1]]
    if len({item.file for item in shown}) == 1:
        shown.sort(key=lambda item: item.line or 0)
    lines = [line._replace(text=_readable(line.text)) for line in excerpt(shown).lines]
    if len({item.file for item in shown}) > 1:
        return [doc.Excerpt(lines)]
    return [doc.Code("\n".join(line.text for line in lines))] if lines else []


def _is_a_remark(item: Evidence) -> bool:
    """Whether the reporter wrote the line, and quoted no error in it."""
    return is_sentence(Line("", 0, printed_part(item.text)), is_report_text=False)


def _each_error_once(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Programs repeat an error, and so does a report's title, which gives way to the printed line."""
    kept: list[Evidence] = []
    for item in evidence:
        earlier = next((each for each in kept if _tell_the_same(each.text, item.text)), None)
        if earlier is None:
            kept.append(item)
        elif earlier.line == 1:
            kept[kept.index(earlier)] = item
    return kept


def _tell_the_same(one: str, other: str) -> bool:
    first, second = (Line("", 0, text[:LONGEST_LINE]).message for text in (one, other))
    shared = SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
    # A long path in common says nothing, so the shared part must reach the end of one line.
    ends_a_line = shared.a + shared.size == len(first) or shared.b + shared.size == len(second)
    return ends_a_line and shared.size >= _SAME_ERROR * min(len(first), len(second))


def _readable(text: str) -> str:
    text = re.sub(_MANGLED, lambda match: readable_name(match[0]), printed_part(text)).strip()
    half = LONGEST_LINE // 2
    return text if len(text) <= LONGEST_LINE else f"{text[:half]} … {text[-half:]}"


def _to_collect(finding: Finding) -> str:
    given = (*_UNCOMMON_COMMANDS, *(f"{fix.command}  #" for fix in finding.fixes if fix.command))
    return "\n".join(command for command in finding.collect if not command.startswith(given))


def _is_for_the_reporter(note: str, diagnosis: Diagnosis) -> bool:
    """Installers and compilers seldom name the GPU, and a finding makes that remark needless."""
    return not (diagnosis.findings and note.startswith("This does not look like ROCm output"))
