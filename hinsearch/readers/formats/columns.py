"""Read the tables of known formats."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.errors import InputError
from hinsearch.readers.decimals import NumberColumn
from hinsearch.readers.formats.inputs import Input
from hinsearch.readers.tables import Rows, TableFile


class Columns:
    """A table whose columns are taken by their place, from 0."""

    def __init__(self, file: Input, width: int = 1, header: bool = True, delimiter: str | None = None) -> None:
        if file.is_archive:
            raise InputError(
                f"The tables in {file.path} cannot be read from the archive. Unpack it, and load the folder."
            )
        self.file = file
        self.table = TableFile(file.path, [width], header, delimiter=delimiter)
        # A column remembers its decimal sign from batch to batch.
        self._numbers = cache(lambda place: NumberColumn(self.table, place + 1))

    @cached_property
    def headings(self) -> list[str]:
        return self.table.names

    def find(self, headings: Sequence[str]) -> int | None:
        """The place of the first of `headings` that the table has, in any case."""
        return next((place for heading in headings if (place := self.table.place(heading)) is not None), None)

    def rows(self) -> Iterator[Rows]:
        bytes_per_row = self.file.size / max(self.file.estimate_count(b"\n"), 1)
        for rows in self.table.rows():
            yield rows
            self.file.advance(len(rows.cells) * bytes_per_row)

    def filled(self, rows: Rows, place: int) -> pa.Array:
        return self.table.ids(rows, place + 1)

    def weights(self, rows: Rows, place: int | None) -> NDArray[np.float64] | None:
        return None if place is None else self._numbers(place).weights(rows)
