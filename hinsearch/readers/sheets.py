"""Look at a table of which nothing is known, so that a schema can be drafted for it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.columns import Column, Table, lengths, matches
from hinsearch.readers.decimals import WRITTEN_WITH
from hinsearch.readers.tables import Layout, TableFile
from hinsearch.readers.typed_tables import PARQUET_SUFFIXES, TypedTable

SAMPLE_ROWS = 20_000
NUMBER = "|".join(WRITTEN_WITH.values())
DATE_OR_LINK = r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|https?://)"
USUAL_HEADINGS = ("id", "name", "title", "source", "target", "from", "to")
TRUTH = r"(?i)^(true|false|yes|no)$"


def identifier(text: str) -> str:
    """A heading or a file's name in lower case, as words joined by underscores."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower()))[:40].rstrip("_")


def singular(name: str) -> str:
    if name.endswith(("movies", "series", "species")):
        return name.removesuffix("s") if name.endswith("movies") else name
    return re.sub(r"(?<=\w[^sui])s$", "", re.sub(r"(?<=ss|ch|sh)es$", "", re.sub(r"(?<=\w\w)ies$", "y", name)))


@dataclass(eq=False)
class Field:
    """A column, and what its cells look like."""

    column: Column
    name: str
    cells: pa.Array
    holds_lists: bool = False

    @cached_property
    def kind(self) -> str:
        """The type that its heading suggests: "user" for userId, user_2 and users."""
        return singular(re.sub(r"(_(ids?|key))?(_?\d|_[ab])?$", "", self.name)) or self.name

    @property
    def named_as_id(self) -> bool:
        return bool(re.search(r"(^|_)(id|key)(_?\d)?$", self.name))

    @cached_property
    def filled(self) -> pa.Array:
        return self.cells.filter(lengths(self.cells) > 0)

    @cached_property
    def distinct(self) -> pa.Array:
        return self.filled.unique()

    @property
    def full(self) -> bool:
        return len(self.filled) == len(self.cells)

    @property
    def unique(self) -> bool:
        return len(self.distinct) == len(self.cells)

    @property
    def repeats(self) -> bool:
        return len(self.distinct) < 0.9 * len(self.filled)

    def mostly(self, pattern: str) -> bool:
        return len(self.filled) > 0 and bool(matches(self.filled[:SAMPLE_ROWS], pattern).mean() >= 0.8)

    @property
    def numeric(self) -> bool:
        return self.mostly(NUMBER)

    @property
    def measurement(self) -> bool:
        """Whether its values describe a row, as a year does, and name nothing."""
        return not len(self.filled) or self.numeric or self.mostly(DATE_OR_LINK) or self.mostly(TRUTH)

    @property
    def words_per_cell(self) -> float:
        return 1 + (pc.mean(pc.count_substring(self.filled[:SAMPLE_ROWS], " ")).as_py() or 0)

    @cached_property
    def separator(self) -> str | None:
        """The sign between the items of its cells. Commas also stand in names and prose, where items do not recur."""
        sample = self.distinct[:SAMPLE_ROWS]
        for sign in "|;,":
            share = matches(sample, f"[{sign}]").sum() / max(len(sample), 1)
            items = pc.utf8_trim_whitespace(pc.split_pattern(sample, sign).flatten())
            short = len(items) and pc.mean(pc.count_substring(items, " ")).as_py() < 3
            plain = (sign == "|" and share > 0.02) or (
                share > 0.2 and short and (sign == ";" or singular(self.name) != self.name)
            )
            recurring = share and len(items.unique()) <= len(sample) and (share < 1 or len(items) > 2 * len(sample))
            if plain or recurring:
                return sign
        return None

    def share_among(self, other: "Field") -> float:
        """How many of its values `other` has too."""
        return pc.mean(pc.is_in(self.distinct, other.distinct)).as_py() or 0.0


@dataclass
class Sheet:
    """`options` are the keys that a schema needs in order to read the file."""

    path: Path
    fields: list[Field]
    options: dict[str, Any] = field(default_factory=dict)
    semicolons: bool = False
    # Whether it has further columns, which cannot be read.
    partial: bool = False

    @property
    def stem(self) -> str:
        return identifier(self.path.name.partition(".")[0]) or "table"

    def named(self, *names: str) -> Field | None:
        """The column that has the earliest of `names`."""
        return next((each for name in names for each in self.fields if each.name == name), None)


def read_sheet(path: Path, encoding: str) -> Sheet:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() in PARQUET_SUFFIXES:
        table = TypedTable(path, [], str(path))
        fields = _fields(table, by_name=True)
        return Sheet(path, fields, partial=len(fields) < len(table.names))
    options: dict[str, Any] = {} if encoding == "utf-8" else {"encoding": encoding}
    layouts = TableFile(path, [], **options).possible_layouts()
    first = _first_row(layouts)
    if len(first.names) == 1 and ".csv" not in path.name.lower() and _spaced(layouts):
        options["delimiter"] = " "
        first = _first_row(TableFile(path, [], **options).possible_layouts())
    if first.lines_before_rows > layouts[0].lines_before_rows:
        options["skip"] = first.lines_before_rows - 1
    headings = [name for name in first.names if name and first.names.count(name) == 1]
    fields = _fields(TableFile(path, headings, **options), by_name=True) if headings else []
    if not (headings and _is_header(first.names, fields)):
        options["delimiter"] = first.delimiter
        fields = _fields(TableFile(path, [1], header=False, **options), by_name=False)
    return Sheet(path, fields, options, first.delimiter == ";", partial=len(fields) < sum(map(bool, first.names)))


def _first_row(layouts: list[Layout]) -> Layout:
    """The first line that is no title or comment: it is as wide as most, and more than one of its cells is filled."""
    best = list({each.lines_before_rows: each for each in reversed(layouts)}.values())[::-1]
    best = [each for each in best if not each.names[0].startswith(("# ", "%")) and each.names != ["#"]] or best
    widths = [len(each.names) for each in best]
    usual = max(widths, key=lambda width: (widths.count(width), width))
    rows = (each for each in best if len(each.names) >= usual and sum(map(bool, each.names)) >= min(2, usual))
    return next(rows, best[0])


def _spaced(layouts: list[Layout]) -> bool:
    """Whether the lines are those of an edge list with spaces between its columns."""
    counts = {each.names[0].count(" ") for each in layouts if not each.names[0].startswith(("#", "%"))}
    return counts in ({1}, {2})


def _is_header(names: list[str], fields: list[Field]) -> bool:
    """A row of data gives itself away by numbers where others have them, or by values that come again."""
    if all(each.name in USUAL_HEADINGS for each in fields[:2]):
        return True
    if any(each.numeric and not matches(pa.array([each.column]), NUMBER)[0] for each in fields):
        return True
    first = pa.array([name for name in names if name], pa.string())
    again = len(fields) <= 3 and any(pc.any(pc.is_in(first, each.distinct)).as_py() for each in fields)
    return not (again or matches(first, NUMBER).any())


def _fields(table: Table, by_name: bool) -> list[Field]:
    """The columns that have a heading of their own, and hold text or lists of it."""
    batches = list(table.rows())
    fields = []
    for number, name in enumerate(table.names, 1):
        if name and table.names.count(name) == 1:
            with suppress(InputError):
                texts = [table.text(rows, number).cast(pa.large_string()) for rows in batches]
                cells = pa.chunked_array(texts, pa.large_string()).combine_chunks()
                lists = any(pa.types.is_nested(rows.cells[number - 1].type) for rows in batches)
                fields.append(Field(name if by_name else number, identifier(name) or "column", cells, lists))
    if not fields:
        raise InputError(f"{table.label} has no column of text with a heading of its own.")
    return fields
