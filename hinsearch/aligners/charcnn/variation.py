"""Pairs of names made up from known pairs, since those are too few to teach comparing from scratch."""

import random
import re
from collections.abc import Sequence

# A capitalised or lower-case word, a run of capitals, a number, or a run of anything else.
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^A-Za-z0-9]+")
SHORTEST_REPLACED = 3
KEPT_SHARE = 0.2
CASE_SHARE = 0.2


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
    words = {word.lower() for word in WORD.findall(left) + WORD.findall(right) if len(word) >= SHORTEST_REPLACED}
    shared = [word for word in words if word in left.lower() and word in right.lower()]
    return sorted(shared, key=lambda word: (-len(word), word))


def replace_words(name: str, new: dict[str, str]) -> str:
    """Replace each key of `new` in `name`, whatever its case. A capital at its start is kept."""
    pieces, place = [], 0
    while place < len(name):
        word = next((word for word in new if name[place:].lower().startswith(word)), None)
        if word is None:
            pieces.append(name[place])
        else:
            pieces.append(new[word].capitalize() if name[place].isupper() else new[word])
        place += len(word) if word else 1
    return "".join(pieces)
