"""Read the tables of known formats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.readers.inputs import Input
from hinsearch.readers.names import listing
from hinsearch.readers.tables import RowBatch, TableFile
from hinsearch.readers.tables.base import folded, lengths
from hinsearch.readers.tables.dialects import possible_headers
from hinsearch.readers.tables.numbers import NumberColumn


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

    def records(self, *headings: str) -> Iterator[dict[str, str]]:
        """Each row's cells under those of the `headings` that the table has. A repeated header is passed over."""
        places = {heading: place for heading in headings if (place := self.find(heading)) is not None}
        header = tuple(self.headings[place] for place in places.values())
        for rows in self.rows():
            for cells in zip(*(rows.cells[place].to_pylist() for place in places.values()), strict=True):
                if sum(map(str.__eq__, cells, header)) < 2:
                    yield dict(zip(places, cells, strict=True))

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
