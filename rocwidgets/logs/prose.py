"""Telling a person's sentence from a program's line, in a pasted bug report."""

import re
from typing import Literal

Voice = Literal["printed", "quoted", "denied"]

# How lines start that only programs write.
RECORD_START = re.compile(
    r"(?:\d+ )?MIOpen(?:\(| Error|: |Driver)|:\d:\w|File \"|Traceback |[\w.]{1,80}(?:Error|Exception|Warning): "
    r"|amdgpu[ :]|kfd[ :]|Memory access fault|HW Exception|\[drm|time=\d|[IWEF]\d{4} |[IWEF] \w{1,40}/"
    r"|(?:ERROR|WARNING|INFO|DEBUG|FAILED)\b|(?:HIP|ROCm|CUDA|rocBLAS) error|[\w.-]{1,60}->\w|stats: |@ "
)
_PERSON = re.compile(
    r"\b(?:[Ii](?:'m|'ve|'d)|[Ii] (?!tensorflow|external|xla)[a-z]{2,15}(?=[ ':,])|[Ww]e(?:'re|'ve)?|[Mm]y|[Oo]ur) "
    r"|\b[Ii] [a-z]{2,15}[':,]"
    r"|^(?:[-*#]{1,4} |\d\. )?(?:\*\*)?(?:This|That|It|There|Is|Unlike|Maybe|Earlier|Previously|Also|Note|See|Related"
    r"|Similar|If|Could it|Perhaps|Not|Someone|Some|The (?:docs|FAQ|README|usual|other|old))\b"
)
_DENIAL_BEFORE = re.compile(
    r"(?:\bnot|n't|\bnever|\bno longer) (?:\w+ )?(?:see|seeing|seen|get|getting|got|have|show|print|hit|say|the same|about)\b"
    r"|\b(?:no|not|not an?|not the|without(?: any)?|nor|neither|unset|removed?) (?:\w+ )?[\"'`*]*[\w /:.]{0,30}$"
    r"|\b(?:unlike|instead of|rather than|earlier|previously|used to|at first|thought|search(?:ed)?|similar to"
    r"|related|whether|maybe|perhaps|could it|ruled out|checked|already (?:fixed|solved)|read (?:about|that)"
    r"|other (?:issues?|people|reports?)|someone|docs|faq|if (?:you|it))\b",
    re.IGNORECASE,
)
_DENIAL_AFTER = re.compile(
    r"\b(?:is gone|went away|(?:is|was) (?:not|fixed|solved|resolved)|(?:does|did) ?n[o']t (?:appear|happen|occur|apply)"
    r"|never (?:appears|happens|occurs)|no longer|any ?more|but (?:I |we )?(?:fixed|solved))\b"
)


def voice_of(match: re.Match[str]) -> Voice:
    """Whether the match was printed by a program, reported by a person, or named only to be ruled out."""
    message = match.string
    before = message[max(0, match.start() - 300) : match.start()]
    if RECORD_START.match(message) or not _PERSON.search(before):
        return "printed"
    sentence = re.split(r"[.!?] |[,;] (?:but|and now|now)\b", before)[-1]
    rest = re.split(r"[.!?] ", message[match.end() : match.end() + 300])[0]
    return "denied" if _DENIAL_BEFORE.search(sentence) or _DENIAL_AFTER.search(rest) else "quoted"
