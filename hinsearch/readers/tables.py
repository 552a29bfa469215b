"""Read a CSV or TSV file as columns of text."""

import csv
import io
import lzma
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hinsearch.errors import InputError
from hinsearch.readers.columns import FIELD_TOO_LONG, MOST_FIELD_BYTES, Column, Rows, Table, lengths, missing_column
from hinsearch.readers.dialects import (
    MOST_ROW_BYTES,
    blank,
    commas_or_semicolons,
    likely_delimiters,
    lines_of,
    split,
    tabs_are_quoted,
)

__all__ = ["Column", "Layout", "Rows", "TableFile"]

HEADER_SEARCH_LINES = 30
# SQLite allows a table 2,000.
MOST_COLUMNS = 1_900
UNREAD_SUFFIXES = {".zip": "Unpack it", **dict.fromkeys([".xlsx", ".xls", ".ods"], "Save the sheet as CSV")}
UNCLOSED = "a quotation mark opens a field and does not close it. Close it, or set quoted = false in the schema."
READ_ERRORS = (pa.ArrowException, OSError, EOFError, lzma.LZMAError)


class Layout(NamedTuple):
    delimiter: str
    quoted: bool
    lines_before_rows: int
    names: list[str]


@dataclass
class TableFile(Table):
    """A table in which the `required` columns must be found, by name or by number from 1."""

    path: Path
    required: Sequence[Column]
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

    @property
    def names(self) -> list[str]:
        return self.layout.names

    @property
    def may_have_decimal_commas(self) -> bool:
        return self.decimal == "," or (self.decimal is None and self.layout.delimiter == ";")

    @cached_property
    def layout(self) -> Layout:
        layouts = self.possible_layouts()
        if not self.header or any(isinstance(column, int) for column in self.required):
            layouts = layouts[:1]
        layout = min(
            layouts, key=lambda each: sum(bool(missing_column([column], each.names)) for column in self.required)
        )
        where = f"{self.path}, line {layout.lines_before_rows + (not self.header)}"
        if cause := missing_column(self.required, layout.names):
            mend = " If the file has no header row, give its columns by number, from 1." * self.header
            raise InputError(f"{where}: {cause}{mend}")
        if len(layout.names) > MOST_COLUMNS:
            raise InputError(f"{where}: the row has more than the limit of {MOST_COLUMNS:,} columns.")
        if self.quoted is None and not layout.quoted:
            return layout._replace(quoted=tabs_are_quoted(self._text, layout.lines_before_rows, len(layout.names)))
        return layout

    def possible_layouts(self) -> list[Layout]:
        """A layout for each way to read one of the first lines as the header or, without one, as the first row."""
        usual = "," if ".csv" in self.path.name.lower() else "\t"
        with self._text() as text:
            lines = [line[:MOST_FIELD_BYTES] for line in islice(lines_of(text, self.skip), HEADER_SEARCH_LINES)]
        try:
            layouts = [
                self._layout_of(lines[number:], self.skip + number, delimiter)
                for number, line in enumerate(lines)
                if not blank(line)
                for delimiter in self.delimiter or likely_delimiters(lines[number:], usual)
            ]
        except csv.Error as error:
            raise InputError(f"{self.path}, within its first {len(lines)} lines: {FIELD_TOO_LONG}") from error
        if not layouts:
            raise InputError(f"{self.path} is empty.")
        if not (self.header or self.delimiter) and commas_or_semicolons([line for line in lines if not blank(line)]):
            raise InputError(f'{self.path} fits both commas and semicolons. State which, as in delimiter = ";".')
        return layouts

    def _layout_of(self, lines: list[str], lines_above: int, delimiter: str) -> Layout:
        quoted_header = self.header and lines[0].startswith('"')
        quoted = delimiter != "\t" or quoted_header if self.quoted is None else self.quoted
        reader = split(lines, delimiter, quoted)
        cells = next(reader)
        if not self.header:
            return Layout(delimiter, quoted, lines_above, [f"column{place + 1}" for place in range(len(cells))])
        names = [cell.removeprefix("'") if self.escaped else cell.strip() for cell in cells]
        return Layout(delimiter, quoted, lines_above + reader.line_num, names)

    def rows(self) -> Iterator[Rows]:
        """The rows that are not blank, with the spaces around each cell taken off unless the table is `escaped`."""
        first, quotes_checked = 0, not self.layout.quoted
        for batch in self._batches():
            if not quotes_checked and any(map(_holds_line_break, batch.columns)):
                self._check_quotes()
                quotes_checked = True
            columns = batch.columns if self.escaped else [pc.utf8_trim_whitespace(column) for column in batch.columns]
            longest = np.maximum.reduce([lengths(column) for column in columns])
            filled = np.flatnonzero(longest)
            if (too_long := longest[filled] > MOST_FIELD_BYTES).any():
                raise self.error(first + int(too_long.argmax()), FIELD_TOO_LONG)
            cells = pa.record_batch(list(map(_unescaped, columns)) if self.escaped else columns, batch.schema)
            yield Rows(cells if len(filled) == len(cells) else cells.take(filled), np.arange(len(filled)) + first)
            first += len(filled)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        layout = self.layout
        names = [str(place) for place in range(len(layout.names))]
        options = arrow_csv.ReadOptions(
            use_threads=False,
            block_size=MOST_ROW_BYTES,
            skip_rows=layout.lines_before_rows,
            column_names=names,
            encoding=self.encoding,
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            invalid_row_handler=lambda row: "skip" if blank(row.text) else "error",
        )
        as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        if next(self._lines(), None) is None:
            return
        try:
            with self._bytes() as stream:
                yield from arrow_csv.open_csv(stream, options, parsing, as_text)
        except (*READ_ERRORS, UnicodeError) as error:
            deque(self._lines(), maxlen=0)
            raise InputError(f"Cannot read {self.path}: {error}") from error

    def _check_quotes(self) -> None:
        """Arrow takes whatever follows an unclosed quotation mark for one field, rows and all."""
        with self._text() as text:
            try:
                deque(split(lines_of(text, self.layout.lines_before_rows), self.layout.delimiter, True, True), maxlen=0)
            except csv.Error:
                deque(self._lines(), maxlen=0)

    def error(self, row: int, cause: str) -> InputError:
        line, _ = next(islice(self._lines(), row, None))
        return InputError(f"{self.path}, line {line}: {cause}")

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its first line, up to a malformed one. Slow, and so only for faults."""
        layout = self.layout
        line = layout.lines_before_rows + 1
        with self._text() as text:
            source: list[str] = []
            reader = split(_copied(lines_of(text, line - 1), source), layout.delimiter, layout.quoted)
            try:
                for cells in reader:
                    if fault := self._fault(cells, source):
                        raise InputError(f"{self.path}, line {line}: {fault}")
                    joined = "".join(cells)
                    if len(cells) == len(layout.names) and (joined if self.escaped else joined.strip()):
                        yield line, cells
                    line += len(source)
                    source.clear()
            except csv.Error as error:
                raise InputError(f"{self.path}, line {line}: {UNCLOSED if source[1:] else FIELD_TOO_LONG}") from error

    def _fault(self, cells: list[str], source: list[str]) -> str | None:
        """What is wrong with the row that was read from the lines `source`."""
        if any("\n" in cell or "\r" in cell for cell in cells):
            try:
                next(split(source, self.layout.delimiter, quoted=True, strict=True))
            except csv.Error:
                return UNCLOSED
        if len(cells) != len(self.names) and not all(map(blank, source)):
            return f"the row has {len(cells)} of {len(self.names)} columns: {source[0].rstrip()[:80]!r}."
        return None

    def _bytes(self) -> Any:
        suffix = self.path.suffix.lower()
        if suffix in UNREAD_SUFFIXES:
            raise InputError(f"{self.path} is not a CSV, TSV or Parquet file. {UNREAD_SUFFIXES[suffix]} first.")
        return lzma.open(self.path) if suffix == ".xz" else pa.input_stream(self.path)

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        encoding = "utf-8-sig" if self.encoding.lower().replace("-", "") == "utf8" else self.encoding
        try:
            with io.TextIOWrapper(self._bytes(), encoding, newline="") as text:
                yield text
        except UnicodeError as error:
            mend = 'State its encoding in the schema, such as encoding = "latin-1".'
            raise InputError(f"{self.path} is not {self.encoding} text ({error}). {mend}") from error
        except (*READ_ERRORS, LookupError) as error:
            raise InputError(f"Cannot read {self.path}: {error}") from error


def _copied(lines: Iterator[str], copy: list[str]) -> Iterator[str]:
    for line in lines:
        copy.append(line)
        yield line


def _holds_line_break(texts: pa.Array) -> bool:
    content = texts.buffers()[2].to_pybytes()
    return b"\n" in content or b"\r" in content


def _unescaped(texts: pa.Array) -> pa.Array:
    marked = pc.starts_with(texts, "'")
    return pc.if_else(marked, pc.utf8_slice_codeunits(texts, 1), texts) if pc.any(marked).as_py() else texts
