"""The one pass over a log, which finds every sign's lines in bounded memory."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rocwidgets.logs.lines import COLOUR_CODES, Line, decode
from rocwidgets.logs.log import BLOCK_BYTES, PIECE_BYTES, Block, Log
from rocwidgets.logs.prose import voice_of
from rocwidgets.logs.scanners import Scanner, scanner_for
from rocwidgets.logs.signs import Hit, Sign
from rocwidgets.logs.wrapping import broken_matches

# A sign's first lines are read one by one; later repeats of a line are only counted.
READ_SINGLY = 100
MOST_HITS = 2000
_LATEST_HITS = 50
_SAMPLE_BYTES = BLOCK_BYTES
_MOST_REMEMBERED = 20_000
_LOOK_BACK = PIECE_BYTES // 2
_REST_OF_LINE = rb"[^\r\n]{0,%d}" % (PIECE_BYTES - _LOOK_BACK)
# Colours that can fall inside a message. The green of HIP's trace only ever surrounds one.
_INNER_COLOUR = r"\[(?:1|01|0;|3[13-8]|9\d)[\d;]{0,12}m"


@dataclass(frozen=True)
class Scan:
    log: Log
    hits: dict[Sign, list[Hit]]
    sample: str
    """The start and the end of the log, for facts that are too common to scan for."""


def scan(
    log: Log,
    signs: Sequence[Sign],
    advance: Callable[[int], None] | None = None,
    scanner: Scanner | None = None,
) -> Scan:
    """`advance` is told the size of each block as it is done."""
    by_trigger = defaultdict(list)
    for sign in signs:
        for expression in sign.expressions:
            by_trigger[expression].append(sign)
    scanner = scanner or scanner_for(triggers_of(signs), log.size)
    collectors = defaultdict[Sign, _Collector](lambda: _Collector(log))
    first: list[Block] = []
    latest = deque[Block](maxlen=2)
    mended = set()

    def mend(block: Block) -> None:
        if block.start not in mended:
            mended.add(block.start)
            for sign, line, match in broken_matches(log, block, signs):
                collectors[sign].add(line, match, 1)

    for block in log.blocks():
        present = scanner(block.data)
        for sign in {sign for expression in present for sign in by_trigger.get(expression, ())}:
            collectors[sign].read(sign, block, [e for e in sign.expressions if e in present])
        if _INNER_COLOUR in present and scanner(re.sub(COLOUR_CODES.encode(), b"", block.data)) - present:
            mend(block)
        (latest if first else first).append(block)
        if advance:
            advance(len(block.data))
    # Pasted reports are short, and a failure stands at the end.
    for block in [*first, *latest][-2:]:
        mend(block)
    sample = "\n".join(decode(block.data[:_SAMPLE_BYTES]) for block in first)
    sample += "".join(f"\n{decode(block.data[-_SAMPLE_BYTES:])}" for block in latest)
    return Scan(log, {sign: collector.result() for sign, collector in collectors.items()}, sample)


def triggers_of(signs: Iterable[Sign]) -> tuple[str, ...]:
    return (*dict.fromkeys(expression for sign in signs for expression in sign.expressions), _INNER_COLOUR)


class _Collector:
    """The hits of one sign. Past MOST_HITS only the latest are kept, but every line is still counted."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._hits: list[Hit] = []
        self._latest = deque[Hit]()
        self._lines_read = 0
        # From a trigger to the end of its line: the hit that stands for such lines, or None if they are none.
        self._known: dict[bytes, Hit | None] = {}
        self._cursor = (0, 0)  # how far into the block lines have been counted, and the number there

    def result(self) -> list[Hit]:
        return sorted([*self._hits, *self._latest], key=lambda hit: hit.line.start)

    def read(self, sign: Sign, block: Block, expressions: list[str]) -> None:
        triggers = "|".join(expressions).encode()
        if sign.floods and self._latest and len(sign.literals) == len(sign.expressions):
            self._hits[-1].count += sum(block.data.count(literal.encode()) for literal in sign.literals)
            return
        finder = re.compile(b"(?:%b)%b" % (triggers, _REST_OF_LINE))
        self._cursor = (0, block.first_line)
        if self._lines_read < READ_SINGLY:
            for found in finder.finditer(block.data):
                self._tally(sign, block, found[0], found.start(), 1, fold=self._lines_read >= READ_SINGLY)
            return
        position = 0
        for rest, count in Counter(finder.findall(block.data)).items():
            if rest not in self._known:
                position = _find_whole(block.data, rest, position)
            self._tally(sign, block, rest, position, count, fold=True)

    def add(self, line: Line, match: re.Match[str], count: int) -> Hit | None:
        voice = voice_of(match)
        if voice == "denied":
            return None
        hit = Hit(line, match, count, voice == "quoted")
        if len(self._hits) < MOST_HITS:
            self._hits.append(hit)
            return hit
        self._latest.append(hit)
        if len(self._latest) > _LATEST_HITS:
            self._hits[-1].count += self._latest.popleft().count
        return self._hits[-1]

    def _tally(self, sign: Sign, block: Block, rest: bytes, at: int, count: int, *, fold: bool) -> None:
        if fold and rest in self._known:
            if known := self._known[rest]:
                known.count += count
            return
        self._lines_read += 1
        line = self._line_at(block, at, at + len(rest))
        match = sign.match(line.message)
        if len(self._known) >= _MOST_REMEMBERED or len(self._known) * len(rest) > _MOST_REMEMBERED * 200:
            self._known.clear()
        self._known[rest] = self.add(line, match, count) if match else None

    def _line_at(self, block: Block, at: int, end: int) -> Line:
        data, floor = block.data, max(0, at - _LOOK_BACK)
        start = max(data.rfind(b"\n", floor, at), data.rfind(b"\r", floor, at), floor - 1) + 1
        counted_to, number = self._cursor
        number += data.count(b"\n", counted_to, start)
        self._cursor = (max(start, counted_to), number)
        return Line(self._log.name, number, decode(data[start:end]), block.start + start, block.start + end)


def _find_whole(data: bytes, rest: bytes, position: int) -> int:
    """Where `rest` first ends a line: it may also be the start of a longer one."""
    first = at = data.find(rest, position)
    while at >= 0 and data[at + len(rest) : at + len(rest) + 1] not in b"\r\n" and len(rest) < _LOOK_BACK:
        at = data.find(rest, at + 1)
    return at if at >= 0 else first
