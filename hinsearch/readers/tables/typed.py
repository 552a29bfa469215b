"""Read tables whose columns have types: Parquet files, Arrow tables and pandas frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.tables.arrow import ArrowSource
from hinsearch.readers.tables.base import (
    FIELD_TOO_LONG,
    MAX_FIELD_BYTES,
    Column,
    Record,
    Rows,
    Size,
    Table,
    lengths,
    lists_of,
    missing_column,
    places_of,
)
from hinsearch.readers.tables.values import as_text, exact_below


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq") and path.exists()


class TypedTable(Table):
    """`source` is the path of a Parquet file or folder, a frame, or anything that Arrow takes for a table."""

    decimal = "."

    def __init__(self, source: Any, required: Sequence[Column], label: str) -> None:
        self._label, self.required = label, required
        try:
            self._source = ArrowSource(source)
        except (pa.ArrowException, OSError, TypeError, ValueError) as error:
            raise InputError(f"Cannot read {label} as a table: {error}") from error
        self._names = [name.strip() for name in self._source.names]
        if cause := missing_column(required, self._names):
            raise InputError(f"{label}: {cause}")

    @property
    def label(self) -> str:
        return self._label

    @property
    def names(self) -> list[str]:
        return self._names

    @cached_property
    def estimated_size(self) -> Size:
        rows, first = self._source.size, next(self.rows(), None)
        if first is None or not len(first.cells):
            return Size(rows, [0] * len(self.names))
        return Size(rows, [column.nbytes / len(column) for column in first.cells.columns])

    def rows(self) -> Iterator[Rows]:
        first = 0
        try:
            for batch in self._source.batches():
                valid = [column.is_valid().to_numpy(zero_copy_only=False) for column in batch.columns]
                filled = np.flatnonzero(np.logical_or.reduce(valid))
                yield Rows(batch if len(filled) == len(batch) else batch.take(filled), filled + first)
                first += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read {self.label}: {error}") from error

    def records(self, *optional: Column) -> Iterator[Record]:
        columns = self._present(optional)
        for rows in self.rows():
            if listed := [column for column, place in columns.items() if _is_list(rows.cells[place])]:
                raise InputError(f"{self.label}: column {listed[0]!r} holds lists. Give a row for each item.")
            cells = [self.ids(rows, column, optional=True).to_pylist() for column in columns]
            for number, *values in zip(rows.numbers.tolist(), *cells, strict=True):
                yield Record(dict(zip(columns, values, strict=True)), f"{self.label}, row {number + 1}")

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.label}, row {row + 1}: {cause}")

    def text(self, rows: Rows, column: Column) -> pa.Array:
        cells = rows.cells[self.place(column)]
        texts = pc.binary_join(self.lists(rows, column), "|") if _is_list(cells) else self._as_text(cells, column)
        if (too_long := lengths(texts) > MAX_FIELD_BYTES).any():
            raise self.error(rows.numbers[too_long.argmax()], FIELD_TOO_LONG)
        return texts

    def lists(self, rows: Rows, column: Column, separator: str | None = None) -> pa.ListArray:
        cells = rows.cells[self.place(column)]
        if not _is_list(cells):
            return super().lists(rows, column, separator)
        sizes = pc.fill_null(pc.list_value_length(cells), 0).to_numpy()
        return lists_of(self._as_text(cells.flatten(), column), sizes)

    def ids(self, rows: Rows, column: Column, optional: bool = False) -> pa.Array:
        cells = rows.cells[self.place(column)]
        if _is_list(cells):
            raise InputError(f"{self.label}: column {column!r} holds lists. Give it as column = {column!r}.")
        if pa.types.is_floating(cells.type):
            values = cells.to_numpy(zero_copy_only=False)
            cause = "the id {} is a float, which has lost digits. Read the column as text or as nullable integers."
            self.refuse(rows, column, np.abs(values) >= exact_below(values), cause)
        return super().ids(rows, column, optional)

    def _as_text(self, cells: pa.Array, column: Column) -> pa.Array:
        (place,) = places_of(column, self.names)
        if not (unreadable := self._source.pandas_types.get(place)):
            with suppress(pa.ArrowException):
                return pc.utf8_trim_whitespace(pc.fill_null(as_text(cells), ""))
        hint = "Convert it, or list the other columns in attributes = [...]."
        raise InputError(
            f"{self.label}: column {self.names[place]!r} holds {unreadable or cells.type}, not text. {hint}"
        )


def _is_list(cells: pa.Array) -> bool:
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
