"""How a text table is written: its delimiter, its quotation marks, and the line on which each row starts."""

import _csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.util import module_from_spec
from typing import Any, NamedTuple, TextIO

from hinsearch.readers.inputs import MAX_LINE, error_at, lines_of
from hinsearch.readers.tables.base import FIELD_TOO_LONG, MAX_FIELD_BYTES

DELIMITERS = "\t,;|"
TOP_LINES = 30

# The parser keeps its limit on a field in its module, so a copy of the module leaves the caller's limit alone.
csv: Any = module_from_spec(_csv.__spec__)
_csv.__spec__.loader.exec_module(csv)  # type: ignore[union-attr]
csv.field_size_limit(MAX_FIELD_BYTES)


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
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=strict)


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


UNCLOSED = "a quotation mark opens a field and does not close it. Close it, or set quoted = false in the schema."


def numbered_rows(lines: Iterable[str], number: int, layout: Layout, file: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line. `lines` start at line `number`. A malformed row is refused."""
    row_lines: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    try:
        for cells in split(recorded(), layout.delimiter, layout.quoted):
            if any("\n" in cell or "\r" in cell for cell in cells) and not _closes_its_quotes(row_lines, layout):
                raise error_at(file, number, UNCLOSED)
            if len(cells) == len(layout.cells):
                yield number, cells
            elif not all(map(is_blank, row_lines)):
                raise error_at(file, number, _uneven(len(cells), row_lines[0], layout))
            number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise error_at(file, number, UNCLOSED if len(row_lines) > 1 else FIELD_TOO_LONG) from error


def _closes_its_quotes(row_lines: list[str], layout: Layout) -> bool:
    try:
        next(split(row_lines, layout.delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _uneven(width: int, line: str, layout: Layout) -> str:
    return (
        f"the row has {width} of {len(layout.cells)} columns: {line.rstrip()[:80]!r}. "
        f"Give it as many as line {layout.first_line} has, or delete what is a title or a comment."
    )


# A field that opens with a quotation mark and holds something that a writer would quote, or two quoted in a row.
QUOTED_FOR_A_REASON = re.compile(r'"(?<![^\t\r\n]")[^"\t\r\n,]*(?:""|[\t\r\n,]|"\t")')


def tabs_are_quoted(open_rows: Callable[[], AbstractContextManager[TextIO]], width: int) -> bool:
    """Whether some field needs its marks, and all marks are in order."""
    with open_rows() as text:
        if not any(map(QUOTED_FOR_A_REASON.search, _blocks(text))):
            return False
    with open_rows() as text:
        reader = split(lines_of(text), "\t", strict=True)
        try:
            rows = sum(1 for _ in reader)
        except csv.Error:
            return False
    if rows == reader.line_num:
        return True
    # Two stray marks can pass for a field of several lines, but then each line is a whole row by itself.
    with open_rows() as text:
        return any(line.count("\t") != width - 1 and not is_blank(line) for line in lines_of(text))


def _blocks(text: TextIO) -> Iterator[str]:
    while block := text.read(MAX_LINE) + text.readline(MAX_LINE):
        yield block
