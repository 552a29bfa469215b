"""The CNN's input: names as rows of character numbers, and pairs of names made up from the few known ones."""

import random
import re
import string
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hinsearch.errors import QueryError, unknown
from hinsearch.support.text import without_accents

LETTERS_AND_DIGITS = string.ascii_lowercase + string.digits
SMALL_ALPHABET = LETTERS_AND_DIGITS + string.punctuation + " ’"
ALPHABETS = {70: SMALL_ALPHABET, 96: SMALL_ALPHABET + string.ascii_uppercase}
# Longer names are cut here.
WIDTH = 32
# A capitalised or lower-case word, a run of capitals, a number, or a run of anything else.
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^A-Za-z0-9]+")
MIN_REPLACED_LENGTH = 3
KEPT_SHARE = 0.2
CASE_SHARE = 0.2


def require_alphabet(size: int) -> None:
    if size not in ALPHABETS:
        raise QueryError(unknown("alphabet", str(size), map(str, ALPHABETS)))


def character_numbers(names: Sequence[str], alphabet: int) -> NDArray[np.int64]:
    """For each name, the places of its first `WIDTH` characters in the alphabet. `alphabet` itself pads the row."""
    places = {character: place for place, character in enumerate(ALPHABETS[alphabet])}
    numbers = np.full((len(names), WIDTH), alphabet)
    for row, name in zip(numbers, names, strict=True):
        characters = without_accents(name)[:WIDTH]
        row[: len(characters)] = [places[each] if each in places else _stand_in(each, places) for each in characters]
    return numbers


def _stand_in(character: str, places: dict[str, int]) -> int:
    """The lower-case form, or for other scripts a fixed letter or digit, so that their names do not all look alike."""
    lower = character.lower()[0]
    return places.get(lower, ord(lower) % len(LETTERS_AND_DIGITS))


class Variation:
    """Makes a new person from a known pair: the words that both names have are replaced, and the habits remain.

    `RepToddYoung, toddyoungIN` may become `RepMariaLopez, marialopezIN`.
    """

    def __init__(self, pairs: Sequence[tuple[str, str]], seed: int) -> None:
        self._random = random.Random(seed)
        self._words = sorted({word for pair in pairs for word in shared_words(*pair)})

    def vary(self, pair: tuple[str, str]) -> tuple[str, str]:
        words = shared_words(*pair)
        if words and self._random.random() > KEPT_SHARE:
            new = {word: self._new_word() for word in words}
            pair = replace_words(pair[0], new), replace_words(pair[1], new)
        return (pair[0], pair[1].lower()) if self._random.random() < CASE_SHARE else pair

    def _new_word(self) -> str:
        """The start of one known word and the end of another."""
        first, second = self._random.choices(self._words, k=2)
        return first[: self._random.randint(2, len(first))] + second[self._random.randint(2, len(second)) :]


def shared_words(left: str, right: str) -> list[str]:
    """The words of either name that both contain, in lower case, longest first."""
    words = {word.lower() for word in WORD.findall(left) + WORD.findall(right) if len(word) >= MIN_REPLACED_LENGTH}
    shared = [word for word in words if word in left.lower() and word in right.lower()]
    return sorted(shared, key=lambda word: (-len(word), word))


def replace_words(name: str, new: dict[str, str]) -> str:
    """Replace each key of `new` in `name`, whatever its case. A capital at its start is kept."""
    pieces = []
    place = 0
    while place < len(name):
        word = next((word for word in new if name[place:].lower().startswith(word)), None)
        if word is None:
            pieces.append(name[place])
        else:
            pieces.append(new[word].capitalize() if name[place].isupper() else new[word])
        place += len(word) if word else 1
    return "".join(pieces)
