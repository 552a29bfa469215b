"""What queries return: tables of rows that also convert to JSON, CSV and pandas."""

import csv
import logging
from collections.abc import Iterator, Sequence
from io import StringIO
from typing import Any, NamedTuple, TextIO, TypeVar, overload

from hinsearch.errors import import_extra
from hinsearch.support.text import for_spreadsheet, for_terminal

Row = TypeVar("Row", bound=tuple[Any, ...])

logger = logging.getLogger("hinsearch")

MAX_ROWS_SHOWN = 30
NUMBERS = {"rank": int, "edges": int, "count": int, "score": float, "confidence": float, "share": float, "known": bool}


class Table(Sequence[Row]):
    """Named tuples, with notes on how they came about."""

    def __init__(self, columns: Sequence[str], rows: Sequence[Row], notes: Sequence[str] = ()) -> None:
        self.columns = columns
        self.rows = rows
        self.notes = notes
        for note in notes:
            logger.info(note)

    @overload
    def __getitem__(self, place: int) -> Row: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Row]: ...
    def __getitem__(self, place: int | slice) -> Row | Sequence[Row]:
        return self.rows[place]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        text = StringIO()
        self.draw(text, MAX_ROWS_SHOWN)
        more = [f"… and {len(self) - MAX_ROWS_SHOWN:,} more rows"] if len(self) > MAX_ROWS_SHOWN else []
        return "\n".join([text.getvalue().rstrip("\n") or "No rows", *more, *map(for_terminal, self.notes)])

    def draw(self, file: TextIO, max_rows: int | None = None) -> None:
        """Write the rows as the command line shows them."""
        from hinsearch.support.drawing import draw

        if self.rows:
            draw(self.columns, self.rows[:max_rows], file)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, map(as_json, row), strict=True)) for row in self.rows]

    def document(self) -> Any:
        """The whole result as named tuples and lists. The HTTP API describes its answers by this method's type."""
        return {"results": self.records(), "notes": self.notes}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return as_json(self.document())

    def to_pandas(self) -> Any:
        frame = import_extra("pandas", "pandas").DataFrame(list(self.rows), columns=list(self.columns))
        # Without rows the columns would hold objects, and so would those of any frame that this one is joined to.
        return frame if self.rows else frame.astype({name: NUMBERS.get(name, str) for name in self.columns})

    def write_csv(self, file: TextIO, delimiter: str = ",") -> None:
        """A text that a spreadsheet would run as a formula gets an apostrophe before it."""
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(self.columns)
        for row in self.rows:
            writer.writerow(for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row)


class Node(NamedTuple):
    type: str
    id: str
    name: str

    @property
    def key(self) -> str:
        """The `type:id` that names this node in any query."""
        return f"{self.type}:{self.id}"

    def __str__(self) -> str:
        if not self.id:
            return self.name
        return self.key if self.name == self.id else f"{self.name} ({self.key})"


def as_json(value: Any) -> Any:
    """The value with its named tuples as dicts, and its other sequences as lists."""
    if isinstance(value, dict) or hasattr(value, "_asdict"):
        return {key: as_json(each) for key, each in (value if isinstance(value, dict) else value._asdict()).items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value
