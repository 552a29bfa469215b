"""Read a CSV or TSV file as columns of text."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hinsearch.errors import InputError
from hinsearch.readers.inputs import MAX_LINE, Input, lines_of
from hinsearch.readers.tables.base import (
    FIELD_TOO_LONG,
    MAX_FIELD_BYTES,
    Column,
    RowBatch,
    Size,
    TableReader,
    lengths,
    matches,
    missing_column,
    places_of,
)
from hinsearch.readers.tables.dialects import (
    TOP_LINES,
    Row,
    fit,
    is_blank,
    likely_delimiters,
    quoted_fields,
    row_at,
    tabs_are_quoted,
    top_rows,
)

# SQLite allows a table 2,000.
MAX_COLUMNS = 1_900
TOTALS = ("total", "totals", "grand total", "sum")
UNCLOSED = "a quotation mark opens a field and does not close it. Close it, or set quoted = false in the schema."


class Layout(NamedTuple):
    """`skip` counts the lines above the rows of data, each of which has `width` cells."""

    delimiter: str
    quoted: bool
    skip: int
    width: int
    first: Row


@dataclass(eq=False)
class TableFile(TableReader):
    """A table in which the `required` columns must be found, by name or by number from 1."""

    file: Input
    required: Sequence[Column] = ()
    header: bool = True
    delimiter: str | None = None
    quoted: bool | None = None
    escaped: bool = False
    decimal: str | None = None
    skip: int = 0
    skip_below_header: int = 0

    @property
    def label(self) -> str:
        return str(self.file.path)

    def origin(self, line: int) -> str:
        return f"{self.label}, line {line}"

    @cached_property
    def names(self) -> list[str]:
        return self._names(self._layout.first)[: self._layout.width]

    @property
    def may_have_decimal_commas(self) -> bool:
        return self.decimal == "," or (self.decimal is None and self._layout.delimiter == ";")

    @cached_property
    def estimated_size(self) -> Size:
        layout = self._layout
        rows = [row.cells for row in top_rows(self._top, layout.delimiter, layout.skip - self.skip)]
        sample = [list(map(len, cells)) for cells in rows if len(cells) == layout.width]
        return Size(self.file.estimate_count(b"\n"), np.mean(sample or [[0] * layout.width], axis=0).tolist())

    def rows(self) -> Iterator[RowBatch]:
        """The rows that are not blank, with the spaces around each cell taken off unless the table is `escaped`."""
        first = 0
        for batch, lines in self._batches():
            columns = batch.columns if self.escaped else list(map(_trimmed, batch.columns))
            longest = np.maximum.reduce([lengths(column) for column in columns])
            # An export must load again, whatever its store held.
            if not self.escaped and (too_long := longest > MAX_FIELD_BYTES).any():
                raise self.error(lines[too_long.argmax()], FIELD_TOO_LONG)
            for unnamed in columns[len(self.names) :]:
                if (given := lengths(unnamed) > 0).any():
                    raise self.error(lines[given.argmax()], self._uneven(len(columns), len(self.names)))
            cells = pa.record_batch(list(map(_unescaped, columns)) if self.escaped else columns, batch.schema)
            if len(filled := np.flatnonzero(longest)) < len(cells):
                cells, lines = cells.take(filled), lines[filled]
            yield RowBatch(cells, np.arange(first, first + len(cells)), lines)
            first += len(cells)

    def warnings(self, rows: RowBatch, *id_columns: Column | None) -> Iterator[str]:
        if self.escaped or not len(rows.cells):
            return
        if (last := rows.cells[0][-1].as_py()).lower() in TOTALS:
            yield f"{self.label} has a row {last!r}, which was read like the others. If it sums them up, delete it."
        if self.header and self._repeats_header(rows.cells):
            yield f"{self.label} repeats its header, which was read as a row of data. If files were joined, delete it."
        for column in filter(None, id_columns):
            ids = self.text(rows, column)[:100]
            if lengths(ids).any() and matches(ids, r"^(\d+[.,]0)?$").all():
                yield f"The ids in column {column!r} of {self.label} end in .0. Ids are text, so 7.0 is not the node 7."

    def _repeats_header(self, cells: pa.RecordBatch) -> bool:
        for place, name in enumerate(self.names):
            cells = cells.filter(pc.equal(cells[place], name))
        return len(cells) > 0

    @cached_property
    def _top(self) -> list[str]:
        with self._text(self.skip) as text:
            return [line[:MAX_FIELD_BYTES] for line in islice(lines_of(text), TOP_LINES)]

    @cached_property
    def _layout(self) -> Layout:
        delimiter, first = self._first_row()
        if len(first.cells) > MAX_COLUMNS:
            raise self.error(self.skip + first.skip + 1, f"the row has over the limit of {MAX_COLUMNS:,} columns.")
        above = first.skip + (first.height + self.skip_below_header if self.header else 0)
        width = len(first.cells)
        # Some programs end each row with a delimiter but not the header, or the header alone.
        below = next(top_rows(self._top, delimiter, above), first)
        if self.header and len(below.cells) != width:
            shorter, longer = sorted((first.cells, below.cells), key=len)
            width = width if any(map(str.strip, longer[len(shorter) :])) else len(below.cells)
        quoted = self._surely_quoted(first.skip, delimiter)
        if not quoted and self.quoted is None and self.file.may_hold('"'):
            quoted = tabs_are_quoted(lambda: self._text(self.skip + above), width)
        return Layout(delimiter, quoted, self.skip + above, width, first)

    def _first_row(self) -> tuple[str, Row]:
        """The first row that has the required columns. Only a header found by name can have a title above it."""
        top = self._top
        by_name = self.header and all(isinstance(column, str) for column in self.required)
        if not (starts := [place for place, line in enumerate(top) if not is_blank(line)]):
            raise InputError(f"{self.label} is empty.")
        likely = self.delimiter or likely_delimiters(top)
        only = self.delimiter or ("," if ".csv" in self.label.lower() else "\t")
        choices = [
            (delimiter, row_at(top, start, delimiter, self._surely_quoted(start, delimiter)))
            for start in (starts if by_name else starts[:1])
            for delimiter in [sign for sign in likely if sign in top[start]] or only
        ]
        if not self.header and [sign for sign, _ in choices[:2]] == [",", ";"] and fit(top, ",") == fit(top, ";"):
            raise InputError(f'{self.label} fits both commas and semicolons. State which, as in delimiter = ";".')
        delimiter, row = max(choices, key=lambda choice: self._columns_found(choice[1])) if by_name else choices[0]
        if cause := missing_column(self.required, self._names(row)):
            by_number = "If the file has no header row, add one or, in a schema, give its columns by number."
            hint = by_number if by_name else "If this line is a title, delete it."
            raise self.error(self.skip + row.skip + 1, f"{cause} {hint}")
        return delimiter, row

    def _surely_quoted(self, start: int, delimiter: str) -> bool:
        if self.quoted is not None:
            return self.quoted
        line = self._top[start]
        return delimiter != "\t" or (line.startswith('"') and (self.header or '"\t"' in line))

    def _names(self, row: Row) -> list[str]:
        if not self.header:
            return [f"column{place + 1}" for place in range(len(row.cells))]
        return [cell.removeprefix("'") if self.escaped else cell.strip() for cell in row.cells]

    def _columns_found(self, row: Row) -> int:
        # Of a long line of data, only the short cells could be headings.
        names = [name for name in self._names(row) if len(name) < 1000]
        return sum(1 for column in self.required if places_of(column, names))

    def _batches(self) -> Iterator[tuple[pa.RecordBatch, Any]]:
        """What Arrow reads, with the line on which each row starts."""
        layout = self._layout
        # For each blank row of another width, the number of rows that Arrow gave before it.
        passed_over: list[int] = []
        uneven: list[Any] = []

        def on_uneven(row: Any) -> str:
            if is_blank(row.text):
                passed_over.append(row.number - layout.skip - len(passed_over) - 1)
                return "skip"
            uneven.append(row)
            return "error"

        first = 0
        breaks_above = 0
        try:
            for batch in self._parse(on_uneven):
                numbers = np.arange(first, first + len(batch))
                lines = numbers + (layout.skip + 1 + breaks_above)
                if passed_over:
                    lines += np.searchsorted(passed_over, numbers, "right")
                if broken := [column for column in batch.columns if _holds_line_break(column)]:
                    if not breaks_above:
                        self._refuse_unclosed_quotes()
                    breaks = sum(pc.count_substring_regex(column, r"\r\n?|\n").to_numpy() for column in broken)
                    lines += np.cumsum(breaks) - breaks
                    breaks_above += int(np.sum(breaks))
                yield batch, lines
                first += len(batch)
        except pa.ArrowException as error:
            self._refuse_unclosed_quotes()
            self._refuse_line(uneven[0] if uneven else None)
            raise InputError(f"Cannot read {self.label}: {error}") from error

    def _parse(self, on_uneven: Any) -> Iterator[pa.RecordBatch]:
        layout, file = self._layout, self.file
        with self._text(layout.skip) as text:
            # Arrow refuses a table without rows.
            if not text.read(1):
                return
        names = [str(place) for place in range(layout.width)]
        reading = csv.ReadOptions(
            use_threads=False, block_size=MAX_LINE, skip_rows=layout.skip, column_names=names, encoding=file.encoding
        )
        parsing = csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            ignore_empty_lines=False,
            invalid_row_handler=on_uneven,
        )
        as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        with ExitStack() as stack:
            plain = not file.member and file.name.suffix == file.path.suffix.lower()
            source = stack.enter_context(pa.OSFile(str(file.path)) if plain else file.open())
            yield from csv.open_csv(source, reading, parsing, as_text)

    def _refuse_unclosed_quotes(self) -> None:
        """Arrow takes whatever follows an unclosed quotation mark for one field, rows and all."""
        if self._layout.quoted:
            with self._text(self._layout.skip) as text:
                for line, field, closed in quoted_fields(text, self._layout.delimiter):
                    if not closed and "\n" in field:
                        raise self.error(self._layout.skip + line, UNCLOSED)

    def _refuse_line(self, uneven: Any) -> None:
        """Find the line at which Arrow stopped."""
        start = uneven and uneven.text.replace("\r", "\n").partition("\n")[0]
        with self._text(self._layout.skip) as text:
            for number, line in enumerate(lines_of(text), self._layout.skip + 1):
                if len(line) == MAX_LINE:
                    raise self.error(number, FIELD_TOO_LONG)
                if line.rstrip("\n") == start:
                    cause = self._uneven(uneven.actual_columns, uneven.expected_columns, f": {start[:80]!r}")
                    raise self.error(number, cause)

    def _uneven(self, found: int, expected: int, shown: str = "") -> str:
        line = self.skip + self._layout.first.skip + 1
        hint = f"Give it as many as line {line} has, or delete what is a title or a comment."
        return f"the row has {found} of {expected} columns{shown}. {hint}"

    @contextmanager
    def _text(self, skip: int) -> Iterator[IO[str]]:
        with self.file.open_text() as text:
            for _ in islice(lines_of(text), skip):
                pass
            yield text


def _lowest_byte(texts: pa.Array) -> int:
    """Bytes outside ASCII count as negative. One quick pass shows that most columns need no closer look."""
    return int(np.frombuffer(texts.buffers()[2], np.int8).min(initial=127))


def _trimmed(texts: pa.Array) -> pa.Array:
    return texts if _lowest_byte(texts) > ord(" ") else pc.utf8_trim_whitespace(texts)


def _holds_line_break(texts: pa.Array) -> bool:
    if _lowest_byte(texts) > ord("\r"):
        return False
    content = texts.buffers()[2].to_pybytes()
    return b"\n" in content or b"\r" in content


def _unescaped(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.starts_with(texts, "'"), pc.utf8_slice_codeunits(texts, 1), texts)
