"""How a table is written as text: its delimiter, and whether quotation marks enclose its fields."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import Any, TextIO

from hinsearch.readers.columns import MOST_FIELD_BYTES

DELIMITERS = "\t,;|"
MOST_ROW_BYTES = 2**24
# A field that opens with a quotation mark and holds something that a writer would quote, or two quoted in a row.
QUOTED_FOR_A_REASON = re.compile(r'"(?<![^\t\r\n]")[^"\t\r\n,]*(?:""|[\t\r\n,]|"\t")')

# The csv module has one limit for the whole process, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MOST_FIELD_BYTES))


def lines_of(text: TextIO, skip: int = 0) -> Iterator[str]:
    """The lines, cut at the limit of a row so that an endless one cannot fill the memory."""
    return islice(iter(partial(text.readline, MOST_ROW_BYTES), ""), skip, None)


def split(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool = False) -> Any:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=strict)  # type: ignore[arg-type]


def blank(line: str) -> bool:
    return not line.strip(DELIMITERS + ' "\xa0\r\n')


def likely_delimiters(lines: Sequence[str], usual: str) -> list[str]:
    """The delimiters that `lines` may have, best first: a tab, then those that make even rows, then wide ones."""
    present = (sign for sign in DELIMITERS if sign in lines[0])
    return sorted(present, key=partial(_merit, lines), reverse=True) or [usual]


def commas_or_semicolons(lines: Sequence[str]) -> bool:
    """Whether the two fit equally well, as in "1;Smith, J", and better than any other."""
    best = likely_delimiters(lines, ",")[:2]
    return best == [",", ";"] and _merit(lines, ",") == _merit(lines, ";") > (False, True, 1)


def _merit(lines: Sequence[str], sign: str) -> tuple[bool, bool, int]:
    widths = [len(cells) for cells in split(lines, sign, quoted=True) if "".join(cells).strip()] or [0]
    return sign == "\t" and widths[0] > 1, len(set(widths)) == 1 and widths[0] > 1, widths[0]


def tabs_are_quoted(open_text: Callable[[], AbstractContextManager[TextIO]], skip: int, width: int) -> bool:
    """Whether a TSV file's writer quotes. Most do not, and then a quotation mark is text like any other."""
    with open_text() as text:
        first = next(lines_of(text, skip), "")
        blocks = iter(lambda: text.read(MOST_ROW_BYTES) + text.readline(MOST_ROW_BYTES), "")
        if not (QUOTED_FOR_A_REASON.search(first) or any(map(QUOTED_FOR_A_REASON.search, blocks))):
            return False
    with open_text() as text:
        reader = split(lines_of(text, skip), "\t", quoted=True, strict=True)
        try:
            rows = sum(1 for _ in reader)
        except csv.Error:
            return False
    if rows == reader.line_num:
        return True
    # Two stray marks can pass for a field of several lines, but then each line is a whole row by itself.
    with open_text() as text:
        return any(line.count("\t") != width - 1 and not blank(line) for line in lines_of(text, skip))
