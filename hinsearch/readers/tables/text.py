"""Read a CSV or TSV file as columns of text."""

import io
import lzma
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hinsearch.errors import InputError
from hinsearch.readers.inputs import MAX_LINE, READ_ERRORS, Input, error_at, lines_of
from hinsearch.readers.tables.base import (
    FIELD_TOO_LONG,
    MAX_FIELD_BYTES,
    Column,
    Record,
    RowBatch,
    Size,
    TableReader,
    lengths,
    matches,
    missing_column,
    places_of,
)
from hinsearch.readers.tables.layouts import (
    TOP_LINES,
    Layout,
    csv,
    delimiters_in,
    fit,
    is_blank,
    layout_at,
    numbered_rows,
    tabs_are_quoted,
)

# SQLite allows a table 2,000.
MAX_COLUMNS = 1_900
SAMPLE_ROWS = 200


@dataclass
class TableFile(TableReader):
    """A table in which the `required` columns must be found, by name or by number from 1."""

    path: Path
    required: Sequence[Column] = ()
    header: bool = True
    encoding: str = "utf-8"
    delimiter: str | None = None
    quoted: bool | None = None
    escaped: bool = False
    decimal: str | None = None
    skip: int = 0

    @property
    def label(self) -> str:
        return str(self.path)

    @cached_property
    def names(self) -> list[str]:
        return self._names(self.layout)

    @property
    def may_have_decimal_commas(self) -> bool:
        return self.decimal == "," or (self.decimal is None and self.layout.delimiter == ";")

    @cached_property
    def estimated_size(self) -> Size:
        sample = [list(map(len, cells)) for _, cells in islice(self._numbered_rows(), SAMPLE_ROWS)]
        widths = np.mean(sample, axis=0).tolist() if sample else [0] * len(self.names)
        return Size(Input(self.path).estimate_count(b"\n"), widths)

    @cached_property
    def layout(self) -> Layout:
        """The first that has the required columns. Only a header that is found by name can have a title above it."""
        layouts = self.possible_layouts()
        by_name = self.header and all(isinstance(column, str) for column in self.required)
        layout = max(layouts, key=self._columns_found) if by_name else layouts[0]
        if cause := missing_column(self.required, self._names(layout)):
            by_number = "If the file has no header row, add one or, in a schema, give its columns by number."
            hint = by_number if by_name else "If this line is a title, delete it."
            raise error_at(self.label, layout.first_line, f"{cause} {hint}")
        if len(layout.cells) > MAX_COLUMNS:
            raise error_at(self.label, layout.first_line, f"the row has over the limit of {MAX_COLUMNS:,} columns.")
        if self.quoted is None and not layout.quoted:
            return layout._replace(quoted=tabs_are_quoted(lambda: self._open_rows(layout), len(layout.cells)))
        return layout

    def possible_layouts(self) -> list[Layout]:
        """A layout for each of the top lines, with each delimiter that it may have."""
        with self._open_text(self.skip) as text:
            top = [line[:MAX_FIELD_BYTES] for line in islice(lines_of(text), TOP_LINES)]
        try:
            layouts = [
                layout_at(top[place:], self.skip + place + 1, delimiter, self._is_quoted(line, delimiter))
                for place, line in enumerate(top)
                if not is_blank(line)
                for delimiter in self._delimiters(top[place:])
            ]
        except csv.Error as error:
            raise InputError(f"{self.path}, within its first {len(top)} lines: {FIELD_TOO_LONG}") from error
        if not layouts:
            raise InputError(f"{self.path} is empty.")
        tied = [each.delimiter for each in layouts[:2]] == [",", ";"] and fit(top, ",") == fit(top, ";")
        if tied and not self.header:
            raise InputError(f'{self.path} fits both commas and semicolons. State which, as in delimiter = ";".')
        return layouts

    def _delimiters(self, lines: list[str]) -> Sequence[str]:
        return self.delimiter or delimiters_in(lines[0], lines) or ("," if ".csv" in self.path.name.lower() else "\t")

    def _is_quoted(self, first_line: str, delimiter: str) -> bool:
        if self.quoted is not None:
            return self.quoted
        return delimiter != "\t" or (self.header and first_line.startswith('"'))

    def _names(self, layout: Layout) -> list[str]:
        if self.header:
            return [self._cleaned(cell) for cell in layout.cells]
        return [f"column{place + 1}" for place in range(len(layout.cells))]

    def _columns_found(self, layout: Layout) -> int:
        names = self._names(layout)
        return sum(1 for column in self.required if places_of(column, names))

    def _cleaned(self, cell: str) -> str:
        return cell.removeprefix("'") if self.escaped else cell.strip()

    def records(self, *optional: Column) -> Iterator[Record]:
        places = self._present(optional)
        for line, cells in self._numbered_rows():
            chosen = {column: self._cleaned(cells[place]) for column, place in places.items()}
            yield Record(chosen, f"{self.path}, line {line}")

    def rows(self) -> Iterator[RowBatch]:
        """The rows that are not blank, with the spaces around each cell taken off unless the table is `escaped`."""
        first = 0
        quotes_checked = not self.layout.quoted
        for batch in self._batches():
            # Arrow takes whatever follows an unclosed quotation mark for one field, rows and all.
            if not quotes_checked and any(map(_holds_line_break, batch.columns)):
                self._refuse_malformed_rows()
                quotes_checked = True
            columns = batch.columns if self.escaped else [pc.utf8_trim_whitespace(column) for column in batch.columns]
            longest = np.maximum.reduce([lengths(column) for column in columns])
            filled = np.flatnonzero(longest)
            if (too_long := longest[filled] > MAX_FIELD_BYTES).any():
                raise self.error(first + int(too_long.argmax()), FIELD_TOO_LONG)
            cells = pa.record_batch(list(map(_unescaped, columns)) if self.escaped else columns, batch.schema)
            yield RowBatch(cells if len(filled) == len(cells) else cells.take(filled), np.arange(len(filled)) + first)
            first += len(filled)

    def error(self, row: int, cause: str) -> InputError:
        line, _ = next(islice(self._numbered_rows(), row, None))
        return error_at(self.label, line, cause)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        # Arrow refuses a table without rows.
        if next(self._numbered_rows(), None) is None:
            return
        layout = self.layout
        names = [str(place) for place in range(len(layout.cells))]
        reading = arrow_csv.ReadOptions(
            use_threads=False,
            block_size=MAX_LINE,
            skip_rows=self._lines_above_rows(layout),
            column_names=names,
            encoding=self.encoding,
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            invalid_row_handler=lambda row: "skip" if is_blank(row.text) else "error",
        )
        as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        try:
            with self._open_bytes() as stream:
                yield from arrow_csv.open_csv(stream, reading, parsing, as_text)
        except (*READ_ERRORS, UnicodeError) as error:
            self._refuse_malformed_rows()
            raise InputError(f"Cannot read {self.path}: {error}") from error

    def _refuse_malformed_rows(self) -> None:
        for _ in self._numbered_rows():
            pass

    def _numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        """The same rows as `rows` gives, each with its line."""
        layout = self.layout
        with self._open_rows(layout) as text:
            for line, cells in numbered_rows(lines_of(text), self._lines_above_rows(layout) + 1, layout, self.label):
                if any(cells if self.escaped else map(str.strip, cells)):
                    yield line, cells

    def _lines_above_rows(self, layout: Layout) -> int:
        return layout.last_line if self.header else layout.first_line - 1

    def _open_rows(self, layout: Layout) -> AbstractContextManager[TextIO]:
        return self._open_text(self._lines_above_rows(layout))

    @contextmanager
    def _open_text(self, skip: int) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.encoding.lower().replace("-", "") == "utf8" else self.encoding
        try:
            with io.TextIOWrapper(self._open_bytes(), encoding, newline="") as text:
                for _ in islice(lines_of(text), skip):
                    pass
                yield text
        except UnicodeError as error:
            hint = 'Save it as UTF-8, or state its encoding: encoding = "latin-1" in a schema, `encoding=` for init.'
            raise InputError(f"{self.path} is not {self.encoding} text ({error}). {hint}") from error
        except (*READ_ERRORS, LookupError) as error:
            raise InputError(f"Cannot read {self.path}: {error}") from error

    def _open_bytes(self) -> Any:
        Input(self.path).refuse_packed(tar_too=True)
        return lzma.open(self.path) if self.path.suffix.lower() == ".xz" else pa.input_stream(self.path)


def _holds_line_break(texts: pa.Array) -> bool:
    content = texts.buffers()[2].to_pybytes()
    return b"\n" in content or b"\r" in content


def _unescaped(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.starts_with(texts, "'"), pc.utf8_slice_codeunits(texts, 1), texts)


TOTALS = ("total", "totals", "grand total", "sum")


def row_warnings(table: TableReader, rows: RowBatch, *id_columns: Column | None) -> Iterator[str]:
    if not isinstance(table, TableFile) or table.escaped or not len(rows.numbers):
        return
    if (last := rows.cells[0][-1].as_py()).lower() in TOTALS:
        yield f"{table.label} has a row {last!r}, which was read like the others. If it sums them up, delete it."
    if table.header and _repeats_header(table, rows):
        yield f"{table.label} repeats its header, which was read as a row of data. If files were joined, delete it."
    for column in filter(None, id_columns):
        ids = table.text(rows, column)[:SAMPLE_ROWS]
        if lengths(ids).any() and matches(ids, r"^(\d+[.,]0)?$").all():
            yield f"The ids in column {column!r} of {table.label} end in .0. Ids are text, so 7.0 is not the node 7."


def _repeats_header(table: TableReader, rows: RowBatch) -> bool:
    alike = rows.cells.filter(pc.equal(rows.cells[0], table.names[0]))
    for place, name in enumerate(table.names):
        alike = alike.filter(pc.equal(alike[place], name))
    return len(alike) > 0
