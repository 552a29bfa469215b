"""The ways to read the top of a text table: which sign parts its cells, and which line is its first row."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hinsearch.readers.tables.base import MAX_FIELD_BYTES

DELIMITERS = "\t,;|"
TOP_LINES = 30

# The csv module has one limit for the whole process, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_BYTES))


class Layout(NamedTuple):
    """How a table is written, given that `cells` are its first row, which may be a header and span several lines."""

    delimiter: str
    quoted: bool
    cells: list[str]
    first_line: int
    last_line: int

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        return [name for name in self.names if name]


def split(lines: Iterable[str], delimiter: str, quoted: bool = True, strict: bool = False) -> Any:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=strict)  # type: ignore[arg-type]


def is_blank(line: str) -> bool:
    return not line.strip(DELIMITERS + ' "\xa0\r\n')


def fit(lines: Sequence[str], delimiter: str) -> tuple[int, int]:
    """The most rows to which a delimiter gives one and the same number of cells, and that number."""
    widths = Counter(len(cells) for cells in split(lines, delimiter) if len(cells) > 1 and any(cells))
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def delimiters_in(line: str, lines: Sequence[str]) -> list[str]:
    """The delimiters in one of the lines, likeliest first. A tab is seldom text, and so comes before any other."""
    present = [sign for sign in DELIMITERS if sign in line]
    return sorted(present, key=lambda sign: (sign == "\t", fit(lines, sign)), reverse=True)


def layout_at(lines: Sequence[str], number: int, delimiter: str, quoted: bool) -> Layout:
    """The layout whose first row starts in the first of `lines`, which is line `number` of its file."""
    reader = split(lines, delimiter, quoted)
    return Layout(delimiter, quoted, next(reader), number, number + reader.line_num - 1)


def possible_headers(text: str) -> Iterator[list[str]]:
    """The cells of each line at the start of `text` that has more than all above it, which may so be titles."""
    lines = text.splitlines()[:TOP_LINES]
    most = 0
    for place, line in enumerate(lines):
        delimiter = next(iter(delimiters_in(line, lines[place:])), ",")
        cells = layout_at([line], place + 1, delimiter, quoted=True).filled
        if len(cells) > most:
            most = len(cells)
            yield cells
