"""What Arrow must be told about a text table: its delimiter, its first row, and whether quotation marks count."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import IO, NamedTuple

from hinsearch.readers.inputs import MAX_LINE, lines_of

DELIMITERS = "\t,;|"
TOP_LINES = 30


class Row(NamedTuple):
    """One of the top rows, with the number of lines above it and the number that it spans."""

    cells: list[str]
    skip: int
    height: int

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


def is_blank(line: str) -> bool:
    return not line.strip(DELIMITERS + ' "\xa0\r\n')


def row_at(lines: Sequence[str], skip: int, delimiter: str, quoted: bool = True) -> Row:
    reader = csv.reader(lines[skip:], delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    try:
        return Row(next(reader), skip, reader.line_num)
    except csv.Error:
        # A field is longer than the csv module takes, though Arrow may take it.
        return Row(lines[skip].split(delimiter), skip, 1)


def top_rows(lines: Sequence[str], delimiter: str, skip: int = 0) -> Iterator[Row]:
    """The rows that are not blank. Most writers of tabs quote nothing, so there a row is quoted if it starts so."""
    while skip < len(lines):
        row = row_at(lines, skip, delimiter, delimiter != "\t" or lines[skip].startswith('"'))
        if not is_blank(lines[skip]):
            yield row
        skip += row.height


def fit(lines: Sequence[str], delimiter: str) -> tuple[int, int]:
    """The most rows to which a delimiter gives one and the same number of cells, and that number."""
    widths = Counter(len(row.cells) for row in top_rows(lines, delimiter) if len(row.cells) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def likely_delimiters(lines: Sequence[str]) -> list[str]:
    """The delimiters, likeliest first. A tab is seldom text, and so comes before any other."""
    return sorted(DELIMITERS, key=lambda sign: (sign == "\t", fit(lines, sign)), reverse=True)


def quoted_fields(text: IO[str], delimiter: str) -> Iterator[tuple[int, str, bool]]:
    """Each field that opens with a quotation mark: its line, its text, and whether a mark closes it at its end."""
    other = rf"[^{re.escape(delimiter)}\n]"
    pattern = re.compile(rf'"(?<!{other}")[^"]*+(?:""[^"]*+)*+(?:(?P<closed>"(?!{other}))|"|(?P<cut>\Z))')
    block = ""
    line = 1
    while more := text.read(MAX_LINE) + text.readline(MAX_LINE):
        block += more
        counted, end = 0, len(block)
        for field in pattern.finditer(block):
            if field["cut"] is not None and len(more) >= MAX_LINE > len(field[0]):
                # The field goes on in the next block.
                end = field.start()
                break
            line += block.count("\n", counted, field.start())
            counted = field.start()
            yield line, field[0], field["closed"] is not None
        line += block.count("\n", counted, end)
        block = block[end:]


def tabs_are_quoted(open_rows: Callable[[], AbstractContextManager[IO[str]]], width: int) -> bool:
    """Whether all quotation marks are in order and some field needs them, as in the files of a spreadsheet."""
    needs: set[str] = set()
    with open_rows() as text:
        for _, field, closed in quoted_fields(text, "\t"):
            if not closed:
                return False
            needs.update(re.findall(r'["\t\n,]', field[1:-1]))
    if "\n" not in needs:
        return bool(needs)
    # Two stray marks can pass for a field of several lines, but then each line is a whole row by itself.
    with open_rows() as text:
        return any(line.count("\t") != width - 1 and not is_blank(line) for line in lines_of(text))
