"""Read the tables of known formats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.readers.inputs import Input
from hinsearch.readers.names import listing
from hinsearch.readers.tables import RowBatch, TableFile
from hinsearch.readers.tables.base import folded, lengths
from hinsearch.readers.tables.dialects import TOP_LINES, likely_delimiters, row_at
from hinsearch.readers.tables.numbers import NumberColumn


@lru_cache(maxsize=4)
def possible_headers(head: str) -> list[list[str]]:
    """The cells of each line at the start of a file that has more than all above it, which may so be titles."""
    lines = head.split("\n")[:TOP_LINES]
    delimiters = likely_delimiters(lines)
    headers: list[list[str]] = [[]]
    for line in lines:
        cells = row_at([line], 0, next((sign for sign in delimiters if sign in line), ",")).filled
        if len(cells) > len(headers[-1]):
            headers.append(cells)
    return headers[1:]


def headers_of(file: Input) -> list[set[str]]:
    """The lines at the start of a file that may be its header, each as a set of folded headings."""
    return (
        [] if file.head.startswith(("<", "{")) else [set(map(folded, cells)) for cells in possible_headers(file.head)]
    )


def has_headings(file: Input, *headings: str) -> bool:
    return any(header.issuperset(map(folded, headings)) for header in headers_of(file))


class Columns:
    """A table whose columns are taken by their place, from 0. Its header is the row with the `headings`, if any."""

    def __init__(self, file: Input, headings: Sequence[str] = (), width: int = 1, delimiter: str | None = None) -> None:
        self.file = file
        # A table is opened several times, so its progress goes by its rows.
        quiet = replace(file, advance=lambda amount: None)
        self.table = TableFile(quiet, headings or [width], header=bool(headings), delimiter=delimiter)
        self.headings = self.table.names
        # A column remembers its decimal sign from batch to batch.
        self._numbers = cache(lambda place: NumberColumn(self.table, place + 1))

    def find(self, *headings: str) -> int | None:
        """The place of the first of `headings` that the table has, in any case."""
        return next((place for heading in headings if (place := self.table.place(heading)) is not None), None)

    def rows(self) -> Iterator[RowBatch]:
        bytes_per_row = self.file.size / max(self.table.estimated_size.rows, 1)
        for rows in self.table.rows():
            yield rows
            self.file.advance(len(rows.cells) * bytes_per_row)

    def ids(self, rows: RowBatch, place: int) -> pa.Array:
        return self.table.ids(rows, place + 1)

    def attribute(self, rows: RowBatch, place: int) -> pa.Array:
        return self._numbers(place).attribute(rows)

    def weights(self, rows: RowBatch, place: int | None) -> NDArray[np.float64] | None:
        return None if place is None else self._numbers(place).weights(rows)

    def optional_weights(self, rows: RowBatch, place: int | None) -> NDArray[np.float64] | None:
        """With NaN for an empty cell."""
        if place is None:
            return None
        weights = np.full(len(rows.cells), np.nan)
        given = np.flatnonzero(lengths(rows.cells[place]))
        weights[given] = self._numbers(place).weights(rows.only(given))
        return weights

    def unread_note(self, read: Iterable[int | None]) -> Iterator[str]:
        places = set(read)
        if unread := [heading for place, heading in enumerate(self.headings) if heading and place not in places]:
            yield f"Columns of {self.file.path} that were not read: {listing(unread)}."


class ExportRows:
    """Reads the `wanted` columns of exports row by row, and keeps the headings of the others for a note."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self._wanted = list(wanted)
        self._unread: dict[str, None] = {}

    def of(self, file: Input, headings: Sequence[str]) -> Iterator[dict[str, str]]:
        """A column that the file lacks is empty. So is an NA, which programs write when they save an export again."""
        table = Columns(file, headings)
        places = {heading: place for heading in self._wanted if (place := table.find(heading)) is not None}
        self._unread |= {
            name: None for place, name in enumerate(table.headings) if name and place not in places.values()
        }
        header = [table.headings[place] for place in places.values()]
        empty = dict.fromkeys(self._wanted, "")
        for rows in table.rows():
            for cells in zip(*(rows.cells[place].to_pylist() for place in places.values()), strict=True):
                # Parts that were joined repeat the header.
                if sum(map(str.__eq__, cells, header)) < 2:
                    yield empty | {heading: cell for heading, cell in zip(places, cells, strict=True) if cell != "NA"}

    def note(self) -> Iterator[str]:
        if self._unread:
            yield f"Columns that were not read: {listing(list(self._unread))}. A schema of your own can use them."
