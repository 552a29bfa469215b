"""What all tables have in common, be they text, Parquet or held in memory: columns found by name or by number."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError, unknown
from hinsearch.readers.lists import BRACKETED, BRACKETS, PERSONS, items_of, split_persons

MAX_FIELD_BYTES = 2**20
FIELD_TOO_LONG = f"a field is longer than the limit of {MAX_FIELD_BYTES:,} bytes."

Column = str | int


class RowBatch(NamedTuple):
    """A batch of a table's rows. `numbers` counts them from 0, and `lines` says where each stands in its file."""

    cells: pa.RecordBatch
    numbers: NDArray[np.intp]
    lines: NDArray[np.intp]

    def only(self, places: NDArray[np.intp]) -> "RowBatch":
        return RowBatch(self.cells.take(places), self.numbers[places], self.lines[places])


class Record(NamedTuple):
    """A row's cells by column, and where it stands, such as "FILE, line N"."""

    cells: dict[Column, str]
    origin: str


class Size(NamedTuple):
    """How many rows a table has, and the mean bytes of a cell in each column."""

    rows: float
    widths: list[float]


class TableReader(ABC):
    required: Sequence[Column]
    # The decimal sign of its numbers, where that is known.
    decimal: str | None = None

    @property
    @abstractmethod
    def label(self) -> str:
        """What messages call the table."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The headings of the columns."""

    @property
    @abstractmethod
    def estimated_size(self) -> Size:
        """Its size, judged by its first rows."""

    @abstractmethod
    def rows(self) -> Iterator[RowBatch]:
        """The rows that are not blank."""

    @abstractmethod
    def origin(self, line: int) -> str:
        """Where a row stands, such as "FILE, line N"."""

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.origin(line)}: {cause}")

    def warnings(self, rows: RowBatch, *id_columns: Column | None) -> Iterator[str]:
        """Notes on rows that load, but perhaps not as they were meant."""
        return iter(())

    def records(self, *optional: Column) -> Iterator[Record]:
        """The rows one by one, with the required columns and those of the `optional` ones that the table has."""
        columns = [column for column in (*self.required, *optional) if self.place(column) is not None]
        for rows in self.rows():
            cells = [self.ids(rows, column, optional=True).to_pylist() for column in columns]
            for line, *values in zip(rows.lines.tolist(), *cells, strict=True):
                yield Record(dict(zip(columns, values, strict=True)), self.origin(line))

    @property
    def may_have_decimal_commas(self) -> bool:
        return self.decimal == ","

    def place(self, column: Column) -> int | None:
        places = places_of(column, self.names)
        if len(places) > 1:
            raise InputError(f"{self.label} has two columns called {column!r}. Rename one.")
        return places[0] if places else None

    def text(self, rows: RowBatch, column: Column) -> pa.Array:
        """A column as text, with "" where a cell is empty."""
        return rows.cells[self.place(column)]

    def lists(self, rows: RowBatch, column: Column, separator: str | None = None) -> pa.ListArray:
        """A column as lists of ids."""
        texts = self.ids(rows, column, optional=True)
        if separator is None:
            return lists_of_one(texts)
        if separator == BRACKETS:
            self.refuse(rows, column, ~matches(texts, BRACKETED), "{} is no list of texts or numbers, like ['a', 'b'].")
            return pa.array(map(items_of, texts.to_pylist()), pa.list_(pa.string()))
        if separator == PERSONS:
            return pa.array(map(split_persons, texts.to_pylist()), pa.list_(pa.string()))
        parts = pc.split_pattern(texts, separator)
        return pa.ListArray.from_arrays(parts.offsets, pc.utf8_trim_whitespace(parts.values))

    def ids(self, rows: RowBatch, column: Column, optional: bool = False) -> pa.Array:
        ids = self.text(rows, column)
        if not optional and not (sizes := lengths(ids)).all():
            raise self.error(
                rows.lines[sizes.argmin()], f"column {column!r} is empty. Give it an id, or delete the row."
            )
        return ids

    def refuse(self, rows: RowBatch, column: Column, bad: NDArray[np.bool_], cause: str) -> None:
        """Raise an error at the first of the `bad` rows, if there is one. Its cell goes in place of {} in `cause`."""
        if bad.any():
            row = int(bad.argmax())
            cell = self.text(rows, column)[row].as_py()
            raise self.error(rows.lines[row], cause.replace("{}", repr(cell[:80]), 1))


def places_of(column: Column, names: Sequence[str]) -> list[int]:
    """Where a column stands. Case, spaces and underscores count only where they tell two headings apart."""
    if isinstance(column, int):
        return [column - 1] if column <= len(names) else []
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if folded(name) == folded(column)]


def folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


def missing_column(required: Sequence[Column], names: Sequence[str]) -> str | None:
    """A message about the first required column that is not there."""
    for column in required:
        if places_of(column, names):
            continue
        if isinstance(column, int):
            return f"there is no column {column}, as the row has {len(names)}."
        return unknown("column", column, names)
    return None


def lists_of_one(texts: pa.Array) -> pa.ListArray:
    return lists_of(texts, np.ones(len(texts), np.int32))


def lists_of(items: pa.Array, sizes: NDArray[np.integer]) -> pa.ListArray:
    """The items, cut into lists of these sizes."""
    return pa.ListArray.from_arrays(pa.array(np.append(0, sizes.cumsum()), pa.int32()), items)


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def lengths(texts: pa.Array) -> NDArray[np.int32]:
    return pc.binary_length(texts).to_numpy()
