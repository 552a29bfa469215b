"""Read a CSV or TSV file as columns of text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from hinsearch.errors import InputError, unknown

DELIMITERS = "\t,;|"
HEADER_SEARCH_LINES = 30
BLOCK_BYTES = 2**24

Column = str | int


class Layout(NamedTuple):
    delimiter: str
    quoted: bool
    lines_before_rows: int
    names: list[str]


class Rows(NamedTuple):
    """A batch of a table's rows. `numbers` counts them from the table's first, so that an error can find the line."""

    cells: pa.RecordBatch
    numbers: NDArray[np.intp]


@dataclass
class TableFile:
    """A table in which the `required` columns must be found, by name or by number from 1."""

    path: Path
    required: Sequence[Column]
    header: bool = True
    encoding: str = "utf-8"
    delimiter: str | None = None

    @cached_property
    def layout(self) -> Layout:
        with self._text() as text:
            lines = list(islice(text, HEADER_SEARCH_LINES))
        filled = [(number, line) for number, line in enumerate(lines) if not _blank(line)]
        if not filled:
            raise InputError(f"{self.path} is empty.")
        by_name = all(isinstance(column, str) for column in self.required)
        layouts = [self._layout_at(number, line) for number, line in (filled if by_name else filled[:1])]
        for layout in layouts:
            if all(_place(column, layout.names) is not None for column in self.required):
                return layout
        missing = next(column for column in self.required if _place(column, layouts[0].names) is None)
        where = f"{self.path}, line {filled[0][0] + 1}"
        if isinstance(missing, int):
            raise InputError(f"{where}: there is no column {missing}, as the row has {len(layouts[0].names)}.")
        mend = "If the file has no header row, give its columns by number, from 1."
        raise InputError(f"{where}: {unknown('column', missing, layouts[0].names)} {mend}")

    def _layout_at(self, number: int, line: str) -> Layout:
        """The layout that `line` gives, if it is the header or, without one, the first row."""
        if self.delimiter:
            delimiter = self.delimiter
        elif "\t" in line or not any(sign in line for sign in DELIMITERS):
            delimiter = "," if "\t" not in line and ".csv" in self.path.name.lower() else "\t"
        else:
            delimiter = max(DELIMITERS, key=lambda sign: len(next(csv.reader([line], delimiter=sign))))
        # In a TSV file a quotation mark is text, unless the header shows that its writer quotes.
        quoted = delimiter != "\t" or (self.header and line.startswith('"'))
        cells = next(_split([line], delimiter, quoted))
        names = [cell.strip() if self.header else f"column{place}" for place, cell in enumerate(cells, 1)]
        return Layout(delimiter, quoted, number + self.header, names)

    def place(self, column: Column) -> int | None:
        return _place(column, self.layout.names)

    def rows(self) -> Iterator[Rows]:
        """The rows that are not blank, with the spaces around each cell taken off."""
        first = 0
        for batch in self._batches():
            cells = pa.record_batch([pc.utf8_trim_whitespace(column) for column in batch.columns], batch.schema)
            filled = np.flatnonzero(sum(pc.binary_length(column).to_numpy() for column in cells.columns))
            yield Rows(cells if len(filled) == len(cells) else cells.take(filled), np.arange(len(filled)) + first)
            first += len(filled)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        layout = self.layout
        names = [str(place) for place in range(len(layout.names))]
        options = arrow_csv.ReadOptions(
            use_threads=False,
            block_size=BLOCK_BYTES,
            skip_rows=layout.lines_before_rows,
            column_names=names,
            encoding=self.encoding,
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            invalid_row_handler=lambda row: "skip" if _blank(row.text) else "error",
        )
        as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        if next(self._lines(), None) is None:
            return
        try:
            yield from arrow_csv.open_csv(self.path, options, parsing, as_text)
        except (pa.ArrowException, UnicodeError, OSError) as error:
            for line, cells in self._lines():
                if len(cells) != len(names):
                    found = f"the row has {len(cells)} of {len(names)} columns: {layout.delimiter.join(cells)[:80]!r}"
                    raise InputError(f"{self.path}, line {line}: {found}.") from error
            raise InputError(f"Cannot read {self.path}: {error}") from error

    def error(self, row: int, cause: str) -> InputError:
        """An error about one of the rows, with its line."""
        line, _ = next(islice(self._lines(), row, None))
        return InputError(f"{self.path}, line {line}: {cause}")

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its first line. Slow, and so only for finding a fault."""
        layout = self.layout
        with self._text() as text:
            reader = _split(islice(text, layout.lines_before_rows, None), layout.delimiter, layout.quoted)
            line = layout.lines_before_rows + 1
            for cells in reader:
                if "".join(cells).strip():
                    yield line, cells
                line = layout.lines_before_rows + reader.line_num + 1

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        encoding = "utf-8-sig" if self.encoding.lower().replace("-", "") == "utf8" else self.encoding
        try:
            with io.TextIOWrapper(pa.input_stream(self.path), encoding, newline="") as text:
                yield text
        except UnicodeError as error:
            mend = 'State its encoding in the schema, such as encoding = "latin-1".'
            raise InputError(f"{self.path} is not {self.encoding} text ({error}). {mend}") from error
        except (OSError, LookupError, csv.Error) as error:
            raise InputError(f"Cannot read {self.path}: {error}") from error


def _split(lines: Iterable[str], delimiter: str, quoted: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)


def _blank(line: str) -> bool:
    return not line.strip(DELIMITERS + " \r\n")


def _place(column: Column, names: list[str]) -> int | None:
    if isinstance(column, int):
        return column - 1 if column <= len(names) else None
    lowered = [name.lower() for name in names]
    return (
        names.index(column) if column in names else lowered.index(column.lower()) if column.lower() in lowered else None
    )
