"""Conditions on a node's attributes, such as `year>=2015, kind=article`."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import Any

from hinsearch.errors import QueryError
from hinsearch.model.placeholders import is_placeholder
from hinsearch.model.schema import Schema, choose

OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "~": lambda text, part: part.casefold() in text.casefold(),
}
EQUALITIES = ("=", "!=")
CONDITION = re.compile(
    r"""\s*(?P<attribute>[^=!<>~,]+?)\s*(?P<operator>==|[!<>]=|[=<>~])\s*
        (?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[^\s=<>~,"'][^=<>~,]*?))
        \s*(?:,|\sand\s|\Z)""",
    re.VERBOSE | re.IGNORECASE,
)
MAX_CHARACTERS = 2000
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?")
WHOLE = re.compile(r"[-+]?\d{1,100}")
WORDS = {"true": 1, "false": 0, "inf": math.inf, "-inf": -math.inf}
YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")
# Dates in another form than ISO's: 25/01/2020, 2020/1/25, 25 Jan 2020, January 25, 2020.
OTHER_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b|(\d\d?\W+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d",
    re.IGNORECASE,
)
GROUPED_NUMBER = re.compile(r"[-+]?\d[\d.,'’\s]*")
# With a leading zero, digits are a code such as a postcode.
CODE = re.compile(r"0\d+")
KINDS = {int: "numbers", float: "numbers", datetime: "dates", time: "times of day", str: "text"}
STATE_DATES = 'Write them as 2020-01-25, or load them again with their form in the schema: date_format = "%d/%m/%Y".'
STATE_NUMBERS = 'Write them as plain numbers, or load them again with their sign in the schema: decimal = "." or ",".'


def as_number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _typed(text: str) -> float | datetime | time | str:
    """A text as a number, an ISO date or a time of day, or else as it is."""
    # Whole numbers stay whole, as a float cannot tell long ones apart.
    if WHOLE.fullmatch(text):
        return int(text)
    try:
        if ISO_DATE.match(text):
            return datetime.fromisoformat(text)
        if TIME_OF_DAY.fullmatch(text):
            return time.fromisoformat(text if text[2] == ":" else f"0{text}")
    except ValueError:
        return text
    number = WORDS.get(text.lower(), as_number(text))
    return text if number is None else number


@dataclass(frozen=True, order=True)
class Condition:
    attribute: str
    operator: str
    value: str

    def passing(self, values: Iterable[object]) -> set[object]:
        """Those of an attribute's values that pass. A condition that cannot be judged against them is refused."""
        given = {value for value in values if value is not None}
        if self.operator != "~" and not self._is_identity:
            self._check(str(value) for value in given if not is_placeholder(str(value)))
        return set(filter(self.holds, given))

    def holds(self, actual: object) -> bool:
        """Whether a node with this value of the attribute passes. A missing value never does."""
        if actual is None:
            return False
        compare = OPERATORS[self.operator]
        text = str(actual)
        if self.operator == "~" or (self._is_identity and isinstance(actual, str)):
            return compare(text, self.value)
        found, wanted = _typed(text), self._wanted
        if isinstance(found, datetime) and self._is_period:
            return compare(text[: len(self.value)], self.value)
        if isinstance(found, datetime) and isinstance(wanted, datetime) and not (found.tzinfo and wanted.tzinfo):
            return compare(found.replace(tzinfo=None), wanted.replace(tzinfo=None))
        if KINDS[type(found)] == KINDS[type(wanted)]:
            return compare(found, wanted)
        return compare(text, self.value) if isinstance(wanted, str) else self.operator == "!="

    @cached_property
    def _wanted(self) -> Any:
        return _typed(self.value)

    @cached_property
    def _is_identity(self) -> bool:
        """Ids, names and codes are equal only as text."""
        return self.operator in EQUALITIES and (self.attribute in ("id", "name") or bool(CODE.fullmatch(self.value)))

    @cached_property
    def _is_period(self) -> bool:
        """A year, a month or a day stands for all of it."""
        return bool(
            YEAR_OR_MONTH.fullmatch(self.value) or (isinstance(self._wanted, datetime) and len(self.value) == 10)
        )

    def _check(self, texts: Iterable[str]) -> None:
        by_kind: dict[str, list[str]] = defaultdict(list)
        for text in texts:
            by_kind[KINDS[type(_typed(text))]].append(text)
        others = by_kind.pop("text", [])
        self._refuse_unreadable(others)
        kind = KINDS[type(self._wanted)]
        if kind in by_kind or (self._is_period and "dates" in by_kind) or self.value in others:
            return
        # Where most values are text, any text may be looked for.
        most, values = max(by_kind.items(), key=lambda item: len(item[1]), default=("", []))
        if len(values) > len(others) and not is_placeholder(self.value):
            what = "no ISO date" if most == "dates" else "none"
            raise QueryError(f"{self.attribute} holds {most}, such as {min(values)}, and {self.value!r} is {what}.")
        if others and kind != "text" and self.operator not in EQUALITIES:
            raise QueryError(f"{self.attribute} holds text, such as {min(others)!r}, which has no order among {kind}.")

    def _refuse_unreadable(self, texts: list[str]) -> None:
        """Values that are meant as dates or numbers would fail the condition without a word."""
        ordering = self.operator not in EQUALITIES
        about_dates = (
            self._is_period or isinstance(self._wanted, datetime) or (ordering and OTHER_DATE.match(self.value))
        )
        if about_dates and (dates := list(filter(OTHER_DATE.match, texts))):
            raise QueryError(f"The dates in {self.attribute}, such as {min(dates)!r}, cannot be read. {STATE_DATES}")
        about_numbers = isinstance(self._wanted, int | float) and (
            ordering or all(map(GROUPED_NUMBER.fullmatch, texts))
        )
        if about_numbers and (numbers := [text for text in texts if any(map(str.isdigit, text))]):
            raise QueryError(
                f"Some values of {self.attribute}, such as {min(numbers)!r}, are no numbers. {STATE_NUMBERS}"
            )

    def __str__(self) -> str:
        quote = "" if re.fullmatch(r"[\w.+-]+", self.value) else "'" if '"' in self.value else '"'
        return f"{self.attribute}{self.operator}{quote}{self.value}{quote}"


def parse_conditions(text: str, kind: str, schema: Schema) -> tuple[Condition, ...]:
    """Read conditions on the nodes of one type. All must hold, so their order is not kept."""
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"A condition may have up to {MAX_CHARACTERS} characters, and this has {len(text)}.")
    conditions: set[Condition] = set()
    position = 0
    while position < len(text) or not conditions:
        match = CONDITION.match(text, position)
        if not match:
            raise QueryError(
                f"Cannot read the condition {text!r}. Write it like year>=2015, with one of {' '.join(OPERATORS)}, "
                "and join several with commas."
            )
        value = next(match[group] for group in ("double", "single", "bare") if match[group] is not None)
        attribute = _attribute(match["attribute"], kind, schema)
        conditions.add(Condition(attribute, match["operator"].replace("==", "="), value))
        position = match.end()
    return tuple(sorted(conditions))


def _attribute(name: str, kind: str, schema: Schema) -> str:
    try:
        return choose(f"{kind} attribute", name, ("id", "name", *schema.attributes.get(kind, ())))
    except QueryError as error:
        for other, names in schema.attributes.items():
            if name.lower() in map(str.lower, names):
                hint = f"The type {other} has it: restrict that step of the path, as in {other}[{name}=…]."
                raise QueryError(f"{error} {hint}") from error
        raise
