"""Conditions on a node's attributes, such as `year>=2015, kind=article`."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from hinsearch.errors import QueryError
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
YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")
ANY_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}")
WHOLE = re.compile(r"[-+]?\d{1,100}")
# With a leading zero, digits are a code such as a postcode.
CODE = re.compile(r"0\d+")
WORDS = {"true": 1, "false": 0, "inf": math.inf, "-inf": -math.inf}


def as_number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _as_quantity(text: str) -> float | None:
    """Whole numbers stay whole, as a float cannot tell long ones apart."""
    if WHOLE.fullmatch(text):
        return int(text)
    return WORDS.get(text.lower(), as_number(text))


def _as_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if ISO_DATE.match(text) else None
    except ValueError:
        return None


@dataclass(frozen=True, order=True)
class Condition:
    attribute: str
    operator: str
    value: str

    @cached_property
    def _is_identity(self) -> bool:
        """Ids, names and codes are equal only as text."""
        return self.operator in EQUALITIES and (self.attribute in ("id", "name") or bool(CODE.fullmatch(self.value)))

    @cached_property
    def _number(self) -> float | None:
        return _as_quantity(self.value)

    @cached_property
    def _time(self) -> datetime | None:
        return _as_time(self.value)

    def holds(self, actual: object) -> bool:
        """Whether a node with this value of the attribute passes. A missing value never does."""
        if actual is None:
            return False
        compare = OPERATORS[self.operator]
        text = str(actual)
        if self.operator == "~" or (self._is_identity and isinstance(actual, str)):
            return compare(text, self.value)
        if (time := _as_time(text)) and (comparable := self._as_times(text, time)):
            return compare(*comparable)
        if self._number is not None:
            number = _as_quantity(text)
            return self.operator == "!=" if number is None else compare(number, self._number)
        if isinstance(actual, int) and self.operator not in EQUALITIES:
            raise QueryError(f"{self.attribute} holds numbers, such as {actual}, and {self.value!r} is none.")
        return compare(text, self.value)

    def _as_times(self, text: str, actual: datetime) -> tuple[Any, Any] | None:
        """A year, a month or a day stands for all of it. Zones count only where both times have one."""
        wanted = self._time
        if YEAR_OR_MONTH.fullmatch(self.value) or (wanted and ISO_DATE.fullmatch(self.value)):
            return text[: len(self.value)], self.value
        if wanted:
            zoned = actual.tzinfo and wanted.tzinfo
            return (actual, wanted) if zoned else (actual.replace(tzinfo=None), wanted.replace(tzinfo=None))
        if ANY_DATE.match(self.value):
            raise QueryError(f"{self.value!r} is no ISO date. Write it as {self.attribute} has it: {text!r}.")
        return None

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
