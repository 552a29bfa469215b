"""When two texts are the same name: case, accents, punctuation, homonym numbers, initials and nicknames."""

import re
from functools import cache
from typing import TYPE_CHECKING

from hinsearch.support.text import without_accents

if TYPE_CHECKING:
    from nicknames import NickNamer

WORD = re.compile(r"[^\W_]+")
# Letters that Unicode does not split into a base and an accent.
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# People leave these out of a name, or type one for another. Other signs count: C++ is not C.
SEPARATORS = " .,_'-"
NAME_PART = re.compile(rf"\d+|[^{SEPARATORS}]")
# dblp tells namesakes apart by a number, as in Jiawei Han 0001.
HOMONYM_NUMBER = re.compile(r"(?<= )0\d{3}$")
TYPED_NUMBER = re.compile(r"(?<=[^\d ]) *(\d{1,3})$")
INITIAL = re.compile(r"[^\W\d_]\.")


def fold(text: str) -> str:
    """The text without case, accents or extra spaces."""
    plain = text.lower() if text.isascii() else without_accents(text.casefold()).translate(PLAIN_LETTERS).lower()
    return " ".join(plain.split())


def words(text: str) -> list[str]:
    return WORD.findall(fold(text))


def same_but_for_separators(a: str, b: str) -> bool:
    """JiaweiHan is Jiawei Han, but 1.5 is not 15."""
    return NAME_PART.findall(fold(a)) == NAME_PART.findall(fold(b))


def without_number(name: str) -> str:
    return HOMONYM_NUMBER.sub("", name).rstrip()


def with_full_number(text: str) -> str:
    """Wei Wang 11 as Wei Wang 0011."""
    return TYPED_NUMBER.sub(lambda number: f" {number[1]:0>4}", text)


def surname_last(text: str) -> str:
    """Widom, Jennifer as Jennifer Widom."""
    parts = [part.strip() for part in text.split(",")]
    return " ".join(reversed(parts)) if len(parts) == 2 else text


def could_be_called(name: str, asked: str) -> bool:
    """Whether `asked` is a person's `name` with a nickname or initials, or with middle initials added or left out.

    Either may have its surname first, as in BibTeX. Only a letter with a full stop is an initial, so that the
    hepatitis B virus is not the hepatitis virus.
    """
    own, given = (fold(surname_last(without_number(text)).replace(".", ". ")).split() for text in (name, asked))
    if min(len(own), len(given)) < 2 or own[-1] != given[-1]:
        return False
    if not (_abbreviates(given[0], own[0]) or own[0] in full_names(given[0])):
        return False
    shorter, longer = sorted([own[1:-1], given[1:-1]], key=len)
    agree = all(_abbreviates(a, b) or _abbreviates(b, a) for a, b in zip(shorter, longer, strict=False))
    return agree and all(map(INITIAL.fullmatch, longer[len(shorter) :]))


def _abbreviates(short: str, full: str) -> bool:
    return short.rstrip(".") == full.rstrip(".") or (bool(INITIAL.fullmatch(short)) and full[0] == short[0])


def full_names(nickname: str) -> set[str]:
    """The English given names that a nickname may stand for: michael for mike."""
    return _nicknames().canonicals_of(nickname)


def short_and_full_names(name: str) -> set[str]:
    return full_names(name) | _nicknames().nicknames_of(name)


@cache
def _nicknames() -> "NickNamer":
    from nicknames import NickNamer

    return NickNamer()
