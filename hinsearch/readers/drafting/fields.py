"""What a column looks like, by its heading and its cells."""

import re
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.readers.tables.base import Column, lengths, matches
from hinsearch.readers.tables.brackets import BRACKETED, BRACKETS
from hinsearch.readers.tables.numbers import WRITTEN_WITH

SAMPLE_ROWS = 20_000
NUMBER = "|".join(WRITTEN_WITH.values())
DATE_LINK_OR_TRUTH = r"(?i)^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|https?://|(true|false|yes|no)$)"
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
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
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
        """The type that its heading suggests: "user" for userId, user_2 and users."""
        return singular(re.sub(r"(_(ids?|key))?(_?\d|_[ab])?$", "", self.name)) or self.name

    @property
    def named_as_id(self) -> bool:
        return bool(re.search(r"(^|_)(id|key)(_?\d)?$", self.name))

    @cached_property
    def filled(self) -> pa.Array:
        filled = lengths(self.cells) > 0
        return self.cells if filled.all() else self.cells.filter(filled)

    @cached_property
    def sample(self) -> pa.Array:
        """Filled cells from all over the column."""
        return self.filled[:: len(self.filled) // SAMPLE_ROWS + 1]

    @cached_property
    def distinct(self) -> int:
        return pc.count_distinct(self.filled).as_py()

    @property
    def full(self) -> bool:
        return len(self.filled) == len(self.cells)

    @property
    def unique(self) -> bool:
        return self.distinct == len(self.cells)

    @property
    def repeats(self) -> bool:
        return self.distinct < 0.9 * len(self.filled)

    def mostly(self, pattern: str) -> bool:
        return len(self.filled) > 0 and bool(matches(self.sample, pattern).mean() >= 0.8)

    @cached_property
    def numeric(self) -> bool:
        return self.mostly(NUMBER)

    @property
    def measurement(self) -> bool:
        """Whether its values describe a row, as a year does, and name nothing."""
        return not len(self.filled) or self.numeric or self.mostly(DATE_LINK_OR_TRUTH)

    @property
    def is_prose(self) -> bool:
        return _mean_words(self.sample) >= MIN_WORDS_IN_PROSE

    @cached_property
    def separator(self) -> str | None:
        """The sign between the items of its cells, if they hold lists."""
        if self.mostly(r"(?s)^\[.*\]$"):
            return BRACKETS if matches(self.filled, BRACKETED).all() else None
        return next((sign for sign in "|;," if self._holds_lists_with(sign)), None)

    def _holds_lists_with(self, sign: str) -> bool:
        cells = self.sample.unique()
        share = matches(cells, f"[{sign}]").sum() / max(len(cells), 1)
        if not share:
            return False
        items = pc.utf8_trim_whitespace(pc.split_pattern(cells, sign).flatten())
        # "Lee, Ann" has a comma in every cell, and two items.
        always_pairs = share == 1 and len(items) <= 2 * len(cells)
        if len(items.unique()) <= len(cells) and not always_pairs:
            return True
        if sign == "|":
            return bool(share > 0.02)
        # Commas also stand in names and prose, so they count only under a heading in the plural.
        plural = singular(self.name) != self.name
        return bool(share > 0.2 and _mean_words(items) < MAX_WORDS_IN_ITEM and (sign == ";" or plural))

    def share_among(self, other: "Field") -> float:
        """The share of its values that `other` has too."""
        values = self.sample.unique()
        shared = other.filled.filter(pc.is_in(other.filled, values))
        return len(shared.unique()) / max(len(values), 1)


def _mean_words(texts: pa.Array) -> float:
    return 1 + (pc.mean(pc.count_substring(texts, " ")).as_py() or 0)
