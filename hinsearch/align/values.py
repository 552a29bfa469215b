"""Read the texts of a field as numbers, dates or coordinates."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

import numpy as np

from hinsearch.align.scores import Floats

# A field holds numbers or dates if this share of its values do.
MIN_READABLE = 0.8
SAMPLE = 200
DATE_FORMS = (
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%Y/%m/%d",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
)
CURRENCY = re.compile(r"^[$€£¥₹]\s*|\s*[$€£¥₹%]$")
# By their decimal sign. Digits that start with a zero are a code, such as a postcode.
NUMBERS = {
    ".": re.compile(r"[-+]?(?!0\d)(\d{1,3}(,\d{3})+|\d{1,15})(\.\d+)?([eE][-+]?\d\d?)?"),
    ",": re.compile(r"[-+]?(?!0\d)(\d{1,3}(\.\d{3})+|\d{1,15})(,\d+)?"),
}

Reader = Callable[[str], float]


def quantities(sides: Sequence[Sequence[str]]) -> list[Floats] | None:
    """Each side's numbers or its dates in seconds, with NaN for what is missing. None if the field holds other text."""
    for readers in NUMBER_READERS, DATE_READERS:
        values = [_read(texts, readers) for texts in sides]
        if not any(each is None for each in values):
            return [each for each in values if each is not None]
    return None


def points_in(axes: Sequence[Sequence[str] | None], size: int) -> Floats | None:
    """Rows of latitude, longitude and seconds from columns of their texts, with NaN for what is not known."""
    points = np.full((size, 3), np.nan)
    for axis, readers in enumerate([NUMBER_READERS, NUMBER_READERS, [*DATE_READERS, _unix_time]]):
        if (values := _read(axes[axis] or [], readers)) is not None:
            points[:, axis] = values
    # Programs write 0, 0 for an unknown place.
    points[~((np.abs(points[:, :2]) <= (90, 180)).all(axis=1) & points[:, :2].any(axis=1)), :2] = np.nan
    return None if np.isnan(points).all() else points


def _read(texts: Sequence[str], readers: Sequence[Reader]) -> Floats | None:
    """The values by the reader that understands most of them: each table has one form of its own."""
    distinct = sorted(set(texts) - {""})
    sample = distinct[:: len(distinct) // SAMPLE + 1]
    understood = [np.isfinite([reader(text) for text in sample]).sum() for reader in readers]
    if not sample or max(understood) < MIN_READABLE * len(sample):
        return None
    values = dict(zip(distinct, map(readers[int(np.argmax(understood))], distinct), strict=True))
    return np.array([values.get(text, np.nan) for text in texts])


def _number(decimal: str, text: str) -> float:
    text = CURRENCY.sub("", text)
    if not NUMBERS[decimal].fullmatch(text):
        return np.nan
    return float(text.replace("," if decimal == "." else ".", "").replace(",", "."))


def _date(form: str | None, text: str) -> float:
    try:
        moment = datetime.strptime(text, form) if form else datetime.fromisoformat(text)
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _unix_time(text: str) -> float:
    return float(text) if re.fullmatch(r"\d{9,10}(\.\d*)?", text) else np.nan


NUMBER_READERS: list[Reader] = [partial(_number, decimal) for decimal in NUMBERS]
DATE_READERS: list[Reader] = [partial(_date, form) for form in (None, *DATE_FORMS)]
