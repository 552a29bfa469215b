"""Read tables whose columns have types: Parquet files, Arrow tables and pandas frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.tables.base import (
    FIELD_TOO_LONG,
    MAX_FIELD_BYTES,
    Column,
    RowBatch,
    Size,
    TableReader,
    lengths,
    lists_of,
    missing_column,
    places_of,
)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq") and path.exists()


class TypedTable(TableReader):
    """`source` is the path of a Parquet file or folder, a frame, or anything that Arrow takes for a table."""

    decimal = "."

    def __init__(self, source: Any, required: Sequence[Column], label: str) -> None:
        self._label = label
        self.required = required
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
        rows = self._source.size
        first = next(self.rows(), None)
        if first is None or not len(first.cells):
            return Size(rows, [0] * len(self.names))
        return Size(rows, [column.nbytes / len(column) for column in first.cells.columns])

    def rows(self) -> Iterator[RowBatch]:
        first = 0
        try:
            for batch in self._source.batches():
                valid = [column.is_valid().to_numpy(zero_copy_only=False) for column in batch.columns]
                filled = np.flatnonzero(np.logical_or.reduce(valid))
                yield RowBatch(
                    batch if len(filled) == len(batch) else batch.take(filled), filled + first, filled + first + 1
                )
                first += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read {self.label}: {error}") from error

    def origin(self, line: int) -> str:
        return f"{self.label}, row {line}"

    def text(self, rows: RowBatch, column: Column) -> pa.Array:
        cells = rows.cells[self.place(column)]
        texts = pc.binary_join(self.lists(rows, column), "|") if _is_list(cells) else self._as_text(cells, column)
        if (too_long := lengths(texts) > MAX_FIELD_BYTES).any():
            raise self.error(rows.lines[too_long.argmax()], FIELD_TOO_LONG)
        return texts

    def lists(self, rows: RowBatch, column: Column, separator: str | None = None) -> pa.ListArray:
        cells = rows.cells[self.place(column)]
        if not _is_list(cells):
            return super().lists(rows, column, separator)
        sizes = pc.fill_null(pc.list_value_length(cells), 0).to_numpy()
        return lists_of(self._as_text(cells.flatten(), column), sizes)

    def ids(self, rows: RowBatch, column: Column, optional: bool = False) -> pa.Array:
        cells = rows.cells[self.place(column)]
        if _is_list(cells):
            raise InputError(
                f"{self.label}: column {column!r} holds lists. Give a row for each item, or name it as a column."
            )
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


BATCH_ROWS = 2**17
# What pandas calls an index that has no name.
UNNAMED_INDEX = "__index_level_"


class ArrowSource:
    def __init__(self, source: Any) -> None:
        schema, self.size, self._read = _opened(source)
        self._places = [place for place, name in enumerate(schema.names) if not name.startswith(UNNAMED_INDEX)]
        # Once a table is cut, the description of its index no longer fits.
        self._ranges = {name: values for name, values in _range_indexes(schema).items() if len(values) == self.size}
        fields = [schema.field(place) for place in self._places]
        self.names: list[str] = [*(field.name for field in fields), *self._ranges]
        self.pandas_types = dict(enumerate(map(_pandas_type, fields)))

    def batches(self) -> Iterator[pa.RecordBatch]:
        first = 0
        for stored in self._read(BATCH_ROWS):
            batch = stored.select(self._places)
            for name, values in self._ranges.items():
                batch = batch.append_column(
                    name, pa.array(values.start + values.step * (first + np.arange(len(batch))))
                )
            yield batch
            first += len(batch)


def _opened(source: Any) -> tuple[pa.Schema, int, Callable[[int], Iterable[pa.RecordBatch]]]:
    """The columns, the number of rows, and what reads them in batches of a given size."""
    if not isinstance(source, Path):
        table = _from_frame(source) if hasattr(source, "iloc") else pa.table(source)
        return table.schema, len(table), table.to_batches
    if source.is_dir():
        parts = _parquet_folder(source)
        return parts.schema, parts.count_rows(), lambda rows: parts.to_batches(batch_size=rows, use_threads=False)
    from pyarrow import parquet

    file = parquet.ParquetFile(source)
    return file.schema_arrow, file.metadata.num_rows, file.iter_batches


def _range_indexes(schema: pa.Schema) -> dict[str, range]:
    """pandas saves an index of evenly spaced numbers as a description alone."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    described = (each for each in indexes if isinstance(each, dict) and each["name"] is not None)
    ranges = {str(each["name"]): range(each["start"], each["stop"], each["step"]) for each in described}
    return {name: values for name, values in ranges.items() if name not in schema.names}


def _pandas_type(field: pa.Field) -> str | None:
    """The name of a type that only pandas can read. To Arrow, a period is a plain number."""
    saved = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    name = getattr(field.type, "extension_name", saved)
    return name if name.startswith("pandas.") else None


def _parquet_folder(folder: Path) -> Any:
    """Subfolders such as user=007 give a column, which must stay text."""
    from pyarrow import dataset

    names = sorted({part.name.partition("=")[0] for part in folder.rglob("*=*") if part.is_dir()})
    partitioning = dataset.partitioning(pa.schema(dict.fromkeys(names, pa.string())), flavor="hive")
    parts = {part.path: part.physical_schema for part in dataset.dataset(folder).get_fragments()}
    for path, schema in parts.items():
        if set(schema.names) != set(next(iter(parts.values())).names):
            raise ValueError(f"its part {path} has other columns than {next(iter(parts))}. Give all the same.")
        if index := next(iter(_range_indexes(schema)), None):
            raise ValueError(f"its parts do not hold the index {index!r}. Save the frame after reset_index().")
    columns = pa.unify_schemas([*parts.values(), partitioning.schema], promote_options="permissive")
    return dataset.dataset(folder, schema=columns, partitioning=partitioning)


def _from_frame(source: Any) -> pa.Table:
    levels = [name for name in source.index.names if name is not None and name not in source]
    frame = source.reset_index(levels) if levels else source
    return pa.table([_from_series(series) for _, series in frame.items()], names=list(map(str, frame.columns)))


def _from_series(series: Any) -> pa.Array:
    """Periods, intervals, and Python objects that mix 7 with "x", are written as pandas writes them."""
    with suppress(pa.ArrowException, OverflowError):
        cells = pa.array(series, from_pandas=True)
        if not isinstance(getattr(cells.type, "value_type", cells.type), pa.ExtensionType):
            return cells
    return pa.array(series.map(str, na_action="ignore"), from_pandas=True)


UNITS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def as_text(cells: pa.Array) -> pa.Array:
    """Raises an Arrow exception for values that have no text, such as records."""
    if pa.types.is_dictionary(cells.type):
        return as_text(cells.dictionary).take(cells.indices)
    if pa.types.is_floating(cells.type):
        return _float_text(cells)
    if pa.types.is_duration(cells.type):
        ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
        return _float_text(pc.divide(ticks, UNITS_PER_SECOND[cells.type.unit]))
    if isinstance(cells.type, pa.UuidType):
        return pa.array([value and str(value) for value in cells.to_pylist()], pa.string())
    if pa.types.is_temporal(cells.type):
        # Frames hold a date as its midnight, and Arrow writes all the digits of a second.
        return pc.replace_substring_regex(cells.cast(pa.string()), r" 00:00:00(?:\.0+)?$|\.0+(Z|[+-]\d+)?$", r"\1")
    return cells.cast(pa.string())


def exact_below(values: Any) -> float:
    """The size from which floats of this type skip whole numbers."""
    return 2.0 ** (np.finfo(values.dtype).nmant + 1)


def _float_text(cells: pa.Array) -> pa.Array:
    """7.0 is written 7, because one missing value is enough to turn a frame's integers into floats."""
    values = cells.to_numpy(zero_copy_only=False)
    whole = (np.abs(values) < exact_below(values)) & (values == np.floor(values))
    integers = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole)
    others = pa.array(values, mask=whole | np.isnan(values))
    return pc.coalesce(integers.cast(pa.string()), others.cast(pa.string()))
