"""Read a text table row by row. Unlike Arrow this is slow, but it knows the line of each row and of each fault."""

import csv
from collections.abc import Iterable, Iterator

from hinsearch.readers.inputs import error_at
from hinsearch.readers.tables.base import FIELD_TOO_LONG
from hinsearch.readers.tables.layouts import Layout, is_blank, split

UNCLOSED = "a quotation mark opens a field and does not close it. Close it, or set quoted = false in the schema."


def numbered_rows(lines: Iterable[str], number: int, layout: Layout, file: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line. `lines` start at line `number`. A malformed row is refused."""
    row_lines: list[str] = []

    def memoize() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    try:
        for cells in split(memoize(), layout.delimiter, layout.quoted):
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
