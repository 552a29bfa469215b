"""Read the tables of graph formats."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.readers.inputs import Input
from hinsearch.readers.tables import RowBatch, TableFile
from hinsearch.readers.tables.base import lengths
from hinsearch.readers.tables.numbers import NumberColumn
from hinsearch.readers.tables.text import row_warnings


class Columns:
    """A table whose columns are taken by their place, from 0. Its header is the row with the `headings`, if any."""

    def __init__(self, file: Input, headings: Sequence[str] = (), width: int = 1, delimiter: str | None = None) -> None:
        self.file = file
        self._table = TableFile(file.path, headings or [width], header=bool(headings), delimiter=delimiter)
        self.headings = self._table.names
        # A column remembers its decimal sign from batch to batch.
        self._numbers = cache(lambda place: NumberColumn(self._table, place + 1))

    def find(self, *headings: str) -> int | None:
        """The place of the first of `headings` that the table has, in any case."""
        return next((place for heading in headings if (place := self._table.place(heading)) is not None), None)

    def rows(self) -> Iterator[RowBatch]:
        bytes_per_row = self.file.size / max(self.file.estimate_count(b"\n"), 1)
        for rows in self._table.rows():
            yield rows
            self.file.advance(len(rows.cells) * bytes_per_row)

    def ids(self, rows: RowBatch, place: int) -> pa.Array:
        return self._table.ids(rows, place + 1)

    def attribute(self, rows: RowBatch, place: int) -> pa.Array:
        return self._numbers(place).attribute(rows)

    def weights(self, rows: RowBatch, place: int | None) -> NDArray[np.float64] | None:
        return None if place is None else self._numbers(place).weights(rows)

    def optional_weights(self, rows: RowBatch, place: int) -> NDArray[np.float64]:
        """With NaN for an empty cell."""
        weights = np.full(len(rows.cells), np.nan)
        given = np.flatnonzero(lengths(rows.cells[place]))
        weights[given] = self._numbers(place).weights(rows.only(given))
        return weights

    def row_warnings(self, rows: RowBatch) -> Iterator[str]:
        return row_warnings(self._table, rows)
