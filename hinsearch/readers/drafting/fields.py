"""What a column looks like, by its heading and its cells."""

import re
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.model.placeholders import PLACEHOLDER
from hinsearch.readers.lists import BRACKETED, BRACKETS, PERSONS, split_persons
from hinsearch.readers.schemas.checkins import iso_dates
from hinsearch.readers.tables.base import Column, lengths, matches
from hinsearch.readers.tables.numbers import WRITTEN_WITH

SAMPLE_ROWS = 20_000
NUMBER = "|".join(WRITTEN_WITH.values())
DATE = r"(?i)^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(\d\d?\W+)?[a-z]{3,9}\W+(\d\d?\W+)?\d{4}$|\d\d?:\d\d)"
AMOUNT = r"^(-?\p{Sc} ?-?\d[\d.,]*|-?\d[\d., ]*(\p{Sc}|%))$"
LINK_OR_TRUTH = r"(?i)^(https?://|(true|false|yes|no)$)"
DATE_FORMATS = [
    day + time
    for day in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d")
    for time in ("", " %H:%M", " %H:%M:%S")
] + ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
# A comma stands within one of these.
WITH_COMMAS = re.compile("affiliation|address|location|institution|organi[sz]ation|reference|citation|place|city|title")
MIN_WORDS_IN_PROSE = 6
MAX_WORDS_IN_ITEM = 4
# The first ending that fits is replaced.
PLURALS = {
    r"(?<=movie)s$": "",
    r"(?<=ser|pec)ies$": "ies",
    r"(?<=\w\w)ies$": "y",
    r"(?<=ss|ch|sh)es$|(?<=\w[^sui])s$": "",
}


def identifier(text: str) -> str:
    """A heading or a file's name in lower case, as words joined by underscores."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.replace("(s)", "s"))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))[:40].rstrip("_")


def singular(name: str) -> str:
    for plural, ending in PLURALS.items():
        if re.search(plural, name):
            return re.sub(plural, ending, name)
    return name


@dataclass(eq=False)
class Field:
    column: Column
    name: str
    cells: pa.Array
    holds_lists: bool = False

    @cached_property
    def kind(self) -> str:
        """The type that its heading suggests: "user" for userId, user_2, user_2_name and users."""
        return singular(re.sub(r"(_?\d+|_[ab])?(_(ids?|key|names?))?(_?\d+|_[ab])?$", "", self.name)) or self.name

    @property
    def named_as_id(self) -> bool:
        return bool(re.search(r"(^|_)(ids?|key)(_?\d)?$", self.name))

    @cached_property
    def values(self) -> pa.Array:
        """The distinct cells that are not empty."""
        values = self.cells.unique()
        return values.filter(lengths(values) > 0)

    @cached_property
    def placeholders(self) -> list[str]:
        """Its values such as NA. Among other codes of two letters, NA is Namibia or North America."""
        suspects = matches(self.values, PLACEHOLDER)
        others = self.values.filter(~suspects)
        among_codes = len(others) > 0 and matches(others, "^[A-Z]{2}$").all()
        return [value for value in self.values.filter(suspects).to_pylist() if not (among_codes and value == "NA")]

    @cached_property
    def filled(self) -> pa.Array:
        """The cells that hold a real value."""
        empty = pc.is_in(self.cells, pa.array(["", *self.placeholders], self.cells.type))
        return self.cells.filter(pc.invert(empty)) if pc.any(empty).as_py() else self.cells

    @cached_property
    def sample(self) -> pa.Array:
        """Filled cells from all over the column."""
        return self.filled[:: len(self.filled) // SAMPLE_ROWS + 1]

    @property
    def distinct(self) -> int:
        return len(self.values) - len(self.placeholders)

    @cached_property
    def full(self) -> bool:
        return bool(lengths(self.cells).all())

    @property
    def unique(self) -> bool:
        return len(self.values) == len(self.cells)

    @property
    def repeats(self) -> bool:
        return self.distinct < 0.9 * len(self.filled)

    @property
    def constant(self) -> bool:
        return self.distinct == 1 and len(self.filled) > 1

    def mostly(self, pattern: str) -> bool:
        return len(self.filled) > 0 and bool(matches(self.sample, pattern).mean() >= 2 / 3)

    @cached_property
    def numeric(self) -> bool:
        return self.mostly(NUMBER)

    @cached_property
    def measurement(self) -> bool:
        """Whether its values describe a row, as a year does, and name nothing."""
        return not len(self.filled) or self.numeric or any(map(self.mostly, (AMOUNT, DATE, LINK_OR_TRUTH)))

    @property
    def is_prose(self) -> bool:
        return _mean_words(self.sample) >= MIN_WORDS_IN_PROSE

    @property
    def date_formats(self) -> list[str]:
        """The forms other than ISO's in which all its values are dates."""
        values = self.filled.unique() if self.mostly(DATE) else []
        return [form for form in DATE_FORMATS if len(values) and iso_dates(values, form) is not values]

    @cached_property
    def separator(self) -> str | None:
        """What a schema's `split` must be, if its cells hold lists."""
        if self.holds_lists:
            return None
        if self.mostly(r"(?s)^\[.*\]$"):
            return BRACKETS if matches(self.filled, BRACKETED).all() else None
        cells = self.sample.unique()
        if stronger := next((sign for sign in "|;" if self._holds_lists_with(cells, sign)), None):
            return stronger
        if WITH_COMMAS.search(self.name) or self.measurement:
            return None
        if "author" in self.name and self.mostly(r" and |^[^,]*(,[^,]*)?$") and matches(cells, " and ").any():
            return " and "
        if self.mostly(r"\pL, *\p{Lu}(\.|\p{Lu}{0,2}(,|$))") and _mean_words(_items(cells, ",")) < MAX_WORDS_IN_ITEM:
            return PERSONS if any(len(split_persons(cell)) > 1 for cell in cells.to_pylist()) else None
        if not self._holds_lists_with_commas(cells):
            return None
        return PERSONS if matches(cells, r", [JS]r\b").any() else ","

    @cached_property
    def items(self) -> "Field":
        """The items of its lists, as a column of their own."""
        sign = "|" if self.holds_lists else self.separator
        return self if sign in (None, BRACKETS, PERSONS) else Field(self.column, self.name, _items(self.values, sign))

    @property
    def _is_plural(self) -> bool:
        return singular(self.name) != self.name or self.name in ("cast", "crew", "starring")

    def _holds_lists_with(self, cells: pa.Array, sign: str) -> bool:
        if not (share := matches(cells, f"[{sign}]").sum() / max(len(cells), 1)):
            return False
        items = _items(cells, sign)
        short = sign == "|" or _mean_words(items) < MAX_WORDS_IN_ITEM
        return bool(self._is_plural or len(items.unique()) < 0.9 * len(items) or (share > 0.02 and short))

    def _holds_lists_with_commas(self, cells: pa.Array) -> bool:
        """Commas also stand in prose, and within "Lee, Ann" and "Cork, Ireland"."""
        commas = pc.count_substring(cells, ",").to_numpy()
        items = _items(cells, ",")
        if not commas.any() or _mean_words(items) >= MAX_WORDS_IN_ITEM:
            return False
        if (commas > 1).sum() > 0.05 * (commas > 0).sum():
            return bool(self._is_plural or (commas > 0).mean() > 0.2 or len(items.unique()) <= len(cells))
        # The second part of a name seldom stands first or alone, as an item of a list does.
        pairs = _items(cells.filter(commas == 1), ",")
        leading = pa.concat_arrays([pairs[::2], cells.filter(commas == 0)])
        names = self.kind in ("author", "actor", "director", "editor") and _mean_words(pairs[::2]) < 2
        return pc.mean(pc.is_in(pairs[1::2], leading)).as_py() > 0.3 or (self._is_plural and not names)

    def share_among(self, other: "Field") -> float:
        """The share of its values that `other` has too."""
        values = self.sample.unique()
        return len(other.values.filter(pc.is_in(other.values, values))) / max(len(values), 1)


def _items(cells: pa.Array, sign: str | None) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.split_pattern(cells, sign).flatten())


def _mean_words(texts: pa.Array) -> float:
    return 1 + (pc.mean(pc.count_substring(texts, " ")).as_py() or 0)
