"""Telling what a program printed from what only names an error: source code, and a reporter's sentences."""

import re
from collections.abc import Iterator
from typing import Literal

from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.wrapping import RECORD_START
from rocwidgets.logs.scanning.events import Event, EventKind

Voice = Literal["printed", "reported", "ruled out", "source code"]
"""Who wrote a line: a program, a person who reports the error or rules it out, or a source file."""

FENCE = EventKind(
    "fence",
    ["```"],
    pattern=r"^```(?!.*```)|^(?!.*```.*```).*```$",
    limit=100,
    sees_prefixes=True,
    may_wrap=False,
)
REPORT_HEADING = EventKind(
    "report-heading",
    ["## ", "**"],
    pattern=r"^#{2,4} [A-Z🐛][^#]*$|^\*\*[A-Z][^*]{3,60}\*\*",
    limit=100,
    may_wrap=False,
)
REPORT_KINDS = (FENCE, REPORT_HEADING)

# Programs say "we" and "this", but hardly ever "I" or "my".
_FIRST_PERSON = (
    r"(?<![\w./\\=-])(?:[Ii](?:'m|'ve|'d)\b|I (?!tensorflow|external|xla)[a-z]{2,15}(?=[ ':,.]|$)"
    r"|i (?:am|have|had|get|got|tried|try|can|don't|was|use|see)\b|[Mm]y [A-Za-z\d])"
)
_OTHER_PERSON = (
    r"\b(?:[Ww]e(?:'re|'ve)?|[Oo]ur) |^(?:[-*#]{1,4} |\d\. )?(?:\*\*)?(?:This|That|It|There|Is|Unlike"
    r"|Maybe|Earlier|Previously|Also|Note|See|Related|Similar|If|Could it|Perhaps|Not|Someone|Some"
    r"|The (?:docs|FAQ|README|usual|other|old))\b"
)
_SENTENCE = (
    r"(?:#{1,4} |\*\*(?!FAILED: |\w{0,40}Error: ))"
    r"|(?:[-*] |\d\. )?(?:[^\s:]{1,40},? ){0,8}?(?:the|an?|is|are|was|when|after|but|with|on|it) \S"
)
# Words that lead in to a paste, or a long run of them with none of a program's punctuation.
_PLAINLY_PROSE = (
    r"(?i:the|this|these|here|following|full|only|and|but|then|with|it)\b[^:]{0,200}:"
    r"|(?:[^\s:/\\_=\[]{1,30} ){11,}[^\s:/\\_=\[]{1,30}"
)
# Trackers' forms put a tag before a report's title.
_TITLE = r"(?:# )?\[(?:Issue|Bug|BUG|Question|Usage|Installation|Feature|Documentation)\]"
_BULLET = r"[-*] [^\s:]{1,40} [^\s:]"
# A line of a report with none of these is its writer's, even if it holds a word such as "error".
_PROGRAMS_PUNCTUATION = r"[:=_/\\\[(!]"
_QUOTED_ERROR = r"(?<= )`(?=[^`]{0,300}(?:(?i:error|fail|fault)|WARN))([^`]{1,600})`"
# Links, tags, footnotes, inline code and a long run of words with a full stop in it are a report's own.
_WRITERS_MARKUP = (
    r"\]\(https?://|^</?(?:summary|details|b|p|h\d)>|^\*:? |`,? (?:[a-z]{1,15} ){3}"
    r"|(?: [a-z]{1,15}){6}\. [A-Z][a-z]{0,15}(?: [a-z]{1,15}){4}"
)
_INLINE_CODE = r"`[^`]{1,600}`"
_DIFF_OR_GREP = r"^(?:[-+] ?|[\w./-]{1,200}:\d{1,7}: ?)"
_CHANGELOG = r"[-*] (?:Fix(?:e[ds])?|Resolved?)\b"
_SOURCE_CODE = (
    r"// |/\*|(?:(?:\} ?)?(?:else )?if|elif|while|except|with|case) .{0,300}(?:[:;{]|\))$"
    r"|(?:raise|throw) [\w.:]{1,80}(?:\(|$| from )|return .{0,300};$|(?:print|logger\.\w{1,9})\(f?[\"']"
    r"|[\w:.]{1,80}\(.{0,300}\);$|[\w:<>*& ]{1,80} (?:=|<<) .{0,300};$|\d{1,7} \| |-+> \d{1,7} "
)
_PYTHON_FRAME = r"File \".{1,1000}\", line \d"
# A compiler quotes the names that it complains of.
_COMPILER_QUOTES = r":\d{1,7}: (?:error|warning|note): .{0,200}(?:identifier|named|value|mean) '$"
_MID_SENTENCE = r"(?:[a-z']{1,20},? ){0,30}[`\"]"
_DENIAL_BEFORE = (
    r"(?i)(?:\bnot|n't|\bnever|\bno longer) (?:\w+ )?(?:see|seeing|seen|get|getting|got|have|show|print"
    r"|hit|say"
    r"|the same|about)\b|\b(?:no|not|not an?|not the|without(?: any)?|nor|neither|unset"
    r"|removed?) (?:\w+ )?(?:[\"'`*]+[\w /:.]{0,30}|[\w /.]{0,30})$|\b(?:unlike|instead of|rather than"
    r"|earlier"
    r"|previously|used to|at first|thought|search(?:ed)?|similar to|related|whether|maybe|perhaps|could it"
    r"|ruled out|checked|already (?:fixed|solved)|read (?:about|that)|other (?:issues?|people|reports?)"
    r"|someone"
    r"|docs|faq|if (?:you|it)|would be|page for|documentation)\b"
)
_DENIAL_AFTER = (
    r"\b(?:is gone|went away|(?:is|was) (?:fixed|solved|resolved)|(?:does|did) ?n[o']t (?:appear|happen"
    r"|occur|apply)|never (?:appears|happens|occurs)|but (?:I |we )?(?:fixed|solved))\b"
)
# After an "and", these are about something else: "... and the model is not loaded".
_DENIAL_IN_CLAUSE = r"\b(?:(?:is|was) not|no longer|any ?more)\b"
_CLAUSE_END = (
    r"[.!?] |[,;] (?:but|and now|now|and I|yet|after|since)\b|\bstill\b|\bwith(?:out| no) \w{1,30}: "
)
_SENTENCE_REACH = 300
_FEWEST_WORDS = 5


def voice_of(event: Event, earlier: Iterator[Line], *, is_report_text: bool) -> Voice:
    """Who wrote the event's line.

    `earlier` are the lines above it, and `is_report_text` says that it stands in a Markdown report, outside
    the code blocks.
    """
    message, match = event.message, event.match
    before = message[max(0, match.start() - _SENTENCE_REACH) : match.start()]
    if re.match(RECORD_START, message):
        return "printed"
    if _is_source_code(event, before, earlier):
        return "source code"
    if re.match(_TITLE, event.line.text):
        return "reported"
    if is_report_text and re.match(_CHANGELOG, message):
        return "ruled out"
    if is_report_text and re.match(_MID_SENTENCE, before):
        previous = next(earlier, None)
        if previous and re.search(r"[a-z,]$", previous.message):
            before = f"{previous.message[-_SENTENCE_REACH:]} {before}"
    is_writers = is_report_text and (re.search(_OTHER_PERSON, before) or _quotes_in_a_sentence(event))
    if not is_writers and not re.search(_FIRST_PERSON, before):
        return "printed"
    rest = re.split(r"[.!?] ", message[match.end() : match.end() + _SENTENCE_REACH])[0]
    is_ruled_out = (
        re.search(_DENIAL_BEFORE, re.split(_CLAUSE_END, before)[-1])
        or re.search(_DENIAL_AFTER, rest)
        or re.search(_DENIAL_IN_CLAUSE, rest.partition(" and ")[0])
    )
    return "ruled out" if is_ruled_out else "reported"


def is_sentence(line: Line, *, is_report_text: bool) -> bool:
    """Whether a person wrote the line, as far as its manner shows."""
    message = line.message
    if re.match(RECORD_START, message) or line.time or line.logger_level:
        return False
    if re.search(_FIRST_PERSON, message[:_SENTENCE_REACH]) or re.match(_TITLE, line.text):
        return True
    return is_report_text and bool(
        re.search(_OTHER_PERSON, message) or re.match(f"{_SENTENCE}|{_BULLET}", message)
    )


def reads_like_prose(line: Line, *, is_report_text: bool) -> bool:
    """A weaker test than `is_sentence`, for lines whose only sign of a failure is a word such as "error"."""
    if line.time or line.logger_level:
        return False
    message = line.message
    is_writers = not re.search(_PROGRAMS_PUNCTUATION, message) or re.search(_WRITERS_MARKUP, message)
    return bool(is_report_text and is_writers) or re.fullmatch(_PLAINLY_PROSE, message) is not None


def printed_part(text: str) -> str:
    """The error that a reporter's sentence quotes in backticks. Any other line is returned as it is."""
    quotes = (match[1] for match in re.finditer(_QUOTED_ERROR, text) if " " in match[1])
    is_writers = re.search(f"{_FIRST_PERSON}|^{_BULLET}|^(?:The|This|It) ", text)
    return max(quotes, key=len, default=text) if is_writers else text


def _quotes_in_a_sentence(event: Event) -> bool:
    """Whether the match is a name that stands alone in backticks, among a sentence's words."""
    quoted = re.finditer(r"`\w{1,80}`", event.message)
    if not any(quote.start() <= event.match.end() - 1 < quote.end() for quote in quoted):
        return False
    words = re.findall(r"(?<= )[a-z]{2,15}(?= )", re.sub(_INLINE_CODE, "", event.message))
    return len(words) >= _FEWEST_WORDS and not re.match(r"\S{1,200}(?: \S{1,40})?: ", event.message)


def _is_source_code(event: Event, before: str, earlier: Iterator[Line]) -> bool:
    line = event.line
    # A macro's lines end in a backslash.
    code = re.sub(_DIFF_OR_GREP, "", line.message).removesuffix(" \\")
    if re.match(_SOURCE_CODE, code) or re.search(_COMPILER_QUOTES, before):
        return True
    if line.indent < 4:
        return False
    # A traceback quotes each frame's code below it, further indented.
    previous = next(earlier, None)
    return bool(previous and previous.indent < line.indent and re.match(_PYTHON_FRAME, previous.message))
