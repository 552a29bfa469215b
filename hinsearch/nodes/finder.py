"""Find nodes by words of their names: whole, begun, contained or mistyped."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import Arrays, digest
from hinsearch.engine.network import Network, memoize
from hinsearch.model.metapath import steps_from
from hinsearch.nodes.directory import Directory, directory_of, fold, plain
from hinsearch.store.alignments import stored_alignments
from hinsearch.support.progress import track, working

Fits = NDArray[np.uint8]

WORD = re.compile(r"[^\W_]+")
# No name holds half of a surrogate pair.
END = "\ud800"
WORD_OR_END = re.compile(f"{WORD.pattern}|{END}")
NAMES_AT_ONCE = 10_000
# How well a word fits, in tenths, so that the sum over all the words asked takes one byte a node.
WHOLE, BEGUN, CONTAINED, MISTYPED = 10, 9, 7, 6
MAX_WORDS_ASKED = 12
MAX_LOOSE_MATCHES = 500
# The best-connected matches are then ranked by how much of their name was typed.
SHORTLIST = 200


def degrees(network: Network, kind: str) -> tuple[Integers, Integers]:
    """The number of edges at each node of a type, and the nodes from the most edges to the fewest."""
    # Obscure nodes get most of an alignment's guesses.
    guessed = {alignment.relation for alignment in stored_alignments(network.snapshot)}
    steps = [step for step in steps_from(network.schema, kind) if step.relation.name not in guessed]
    ends = [(network.adjacency(step.relation), step.forward) for step in steps]

    def build() -> Arrays:
        total = np.zeros(network.size(kind), np.int64)
        for matrix, forward in ends:
            total += np.diff(matrix.rows.indptr) if forward else np.bincount(matrix.rows.indices, None, len(total))
        return {"degrees": total, "order": np.argsort(-total, kind="stable")}

    key = digest("degrees", network.node_version(kind), [(matrix.key, forward) for matrix, forward in ends])
    arrays = network.cache.arrays(key, build)
    return arrays["degrees"], arrays["order"]


class Finder:
    """An inverted index from the sorted words of a type's names to its nodes."""

    def __init__(self, network: Network, kind: str) -> None:
        self._directory = directory_of(network, kind)
        self._degrees, self._by_degree = degrees(network, kind)
        key = digest("word index", network.node_version(kind))
        arrays = network.cache.arrays(key, lambda: _build(self._directory, kind))
        self._starts, self._nodes = arrays["starts"], arrays["nodes"]
        self._text, self._word_starts = arrays["words"].tobytes().decode(), arrays["word starts"].data
        self._lettered, self._signatures = arrays["lettered"], arrays["signatures"]

    def find(self, text: str, k: int) -> list[tuple[float, int, int]]:
        """The score, degree and position of up to k nodes whose names match every word of `text`, best first."""
        words = WORD.findall(fold(text))[:MAX_WORDS_ASKED]
        scores = {}
        # A name of which more was typed is the better match, and the whole name the best.
        for node, total in islice(self._best_first(self._total_fits(words)), max(k, SHORTLIST)):
            unasked = len(WORD.findall(fold(self._directory.label(node)[1]))) - len(words)
            scores[node] = total / WHOLE / len(words) * (0.95 if unasked <= 2 else 0.85)
        scores |= dict.fromkeys(self._directory.with_name(text)[1] + self._directory.with_id(text), 1.0)
        found = [(round(score, 3), int(self._degrees[node]), node) for node, score in scores.items()]
        return sorted(found, key=lambda match: (-match[0], -match[1], match[2]))[:k]

    def best_connected(self, k: int) -> list[int]:
        return self._by_degree[:k].tolist()

    def _best_first(self, totals: Fits) -> Iterator[tuple[int, int]]:
        """The nodes that fit at all, with their totals. Degree decides between equal fits."""
        ranked = totals.take(self._by_degree) if totals.any() else totals
        while best := int(ranked.max(initial=0)):
            places = np.flatnonzero(ranked == best)
            yield from ((int(self._by_degree[place]), best) for place in places)
            ranked[places] = 0

    def _total_fits(self, words: list[str]) -> Fits:
        """For each node the sum of the words' fits, or zero unless it matches every word."""
        totals = np.zeros(len(self._directory), np.uint8)
        for place, word in enumerate(sorted(words, key=len, reverse=True)):
            fit = self._fit(word)
            totals = (totals + fit) * (np.minimum(totals, fit) > 0) if place else fit
            if not totals.any():
                break
        return totals

    def _fit(self, word: str) -> Fits:
        """How well each node's best word fits. Better fits are written last."""
        fit, places = np.zeros(len(self._directory), np.uint8), range(len(self._starts) - 1)
        first, longer, end = (bisect_left(places, word + tail, key=self._word) for tail in ("", "\0", "\U0010ffff"))
        if end - first < MAX_LOOSE_MATCHES:
            for place, quality in self._loose_matches(word):
                if not first <= place < end:
                    fit[self._nodes_of(place, place + 1)] = quality
        fit[self._nodes_of(longer, end)] = BEGUN
        fit[self._nodes_of(first, longer)] = WHOLE
        return fit

    def _loose_matches(self, word: str) -> Iterator[tuple[int, int]]:
        """Only words with nearly the same letters are read. Numbers are left out: one with a typo is another number."""
        from rapidfuzz import distance, process

        signature = _signatures([word])
        missing = np.bitwise_count(signature & ~self._signatures)
        if typos := 0 if word.isdigit() or len(word) < 3 else 1 if len(word) < 7 else 2:
            close = (missing <= typos) & (np.bitwise_count(self._signatures & ~signature) <= typos)
            choices = {place: self._word(place) for place in self._lettered[close].tolist()}
            scorer = distance.OSA.distance
            near = process.extract(word, choices, scorer=scorer, score_cutoff=typos, limit=MAX_LOOSE_MATCHES)
            yield from ((place, MISTYPED - int(edits)) for _, edits, place in reversed(near))
        containing = (place for place in self._lettered[missing == 0].tolist() if word in self._word(place))
        yield from ((place, CONTAINED) for place in islice(containing, MAX_LOOSE_MATCHES))

    def _word(self, place: int) -> str:
        return self._text[self._word_starts[place] : self._word_starts[place + 1]]

    def _nodes_of(self, first_word: int, end_word: int) -> Integers:
        return self._nodes[self._starts[first_word] : self._starts[end_word]]


def _build(directory: Directory, kind: str) -> Arrays:
    # Each word gets the next number when it is first met. The first is the end of a name.
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {END: 0})
    numbered = array("i")
    for first in track(range(0, len(directory), NAMES_AT_ONCE), f"Indexing the names of {kind}"):
        text = END.join([*map(plain, directory.names(first, first + NAMES_AT_ONCE)), ""]).lower()
        numbered.extend(map(numbers.__getitem__, WORD_OR_END.findall(text)))
    with working(f"Sorting the words of {kind}"):
        words = list(numbers)
        order = sorted(range(1, len(words)), key=words.__getitem__)
        vocabulary, place_of = list(map(words.__getitem__, order)), np.zeros(len(words), np.int32)
        place_of[order] = np.arange(len(order))
        is_word = np.asarray(numbered, bool)
        places, nodes = place_of[np.asarray(numbered)[is_word]], np.cumsum(~is_word, dtype=np.int32)[is_word]
        lettered = np.flatnonzero(~np.fromiter(map(str.isdigit, vocabulary), bool)).astype(np.int32)
        return {
            "words": np.frombuffer("".join(vocabulary).encode(), np.uint8),
            "word starts": _starts(vocabulary),
            "lettered": lettered,
            "signatures": _signatures([vocabulary[place] for place in lettered.tolist()]),
            "starts": np.append(0, np.cumsum(np.bincount(places, minlength=len(vocabulary)))),
            "nodes": nodes[np.argsort(places, kind="stable")],
        }


def _starts(words: list[str]) -> Integers:
    return np.append(0, np.fromiter(map(len, words), np.int64).cumsum())


def _signatures(words: list[str]) -> NDArray[np.uint32]:
    """For each word, a bit for each of its letters. One typo sets at most one bit, and clears at most one."""
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    return np.bitwise_or.reduceat(1 << letters % 32, _starts(words)[:-1])


@memoize
def finder_of(network: Network, kind: str) -> Finder:
    return Finder(network, kind)
