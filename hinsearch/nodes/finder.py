"""Find nodes by words of their names: whole, begun, contained, mistyped, or by a nickname."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextvars import copy_context
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.network import Network, memoize
from hinsearch.nodes.directory import MARK, Directory, directory_of
from hinsearch.nodes.names import short_and_full_names, without_number, words
from hinsearch.nodes.neighbours import degrees
from hinsearch.support.progress import working
from hinsearch.support.threads import in_threads

Fits = NDArray[np.uint8]

# How well a word fits, in tenths, so that the sum over all the words asked takes one byte a node.
WHOLE = 10
BEGUN = 9
# A nickname for a given name, or an initial for a middle name.
OTHER_FORM = 8
ONE_TYPO = 7
CONTAINED = 6
TWO_TYPOS = 5
MISSING_INITIAL = 4
MAX_WORDS_ASKED = 12
MAX_LOOSE_MATCHES = 500
# The best-connected matches are then ranked by how much of their name was typed.
SHORTLIST = 200
INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Fewer names are indexed too soon to be worth a thread.
MANY_NAMES = 50_000
# For bytes.translate: ASCII letters in lower case, and a space for any ASCII sign that is not part of a word.
PLAIN_BYTES = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256)).lower()


class Finder:
    """An inverted index from the sorted words of a type's names to its nodes."""

    def __init__(self, network: Network, kind: str) -> None:
        self._directory = directory_of(network, kind)
        self._degrees, self._by_degree = degrees(network, kind)
        key = cache_key("words of names", network.node_version(kind))
        arrays = network.cache.arrays(key, lambda: _build(self._directory, kind))
        self._text = arrays["words"].data
        self._word_starts = arrays["word starts"].data
        self._starts = arrays["starts"]
        self._nodes = arrays["nodes"]
        # The words that are not numbers, and which letters each has.
        self._lettered = arrays["lettered"]
        self._signatures = arrays["signatures"]

    def find(self, text: str, k: int) -> list[tuple[float, int, int]]:
        """The score, degree and position of up to k nodes whose names match every word of `text`, best first."""
        scores = self._scores(text, k)
        if not scores and INNER_CAPITAL.search(text):
            scores = self._scores(INNER_CAPITAL.sub(" ", text), k)
        directory = self._directory
        scores |= dict.fromkeys(directory.with_other_separators(text) + directory.numbered(text), 0.98)
        scores |= dict.fromkeys(directory.with_name(text)[1] + directory.with_id(text), 1.0)
        found = [(round(score, 3), int(self._degrees[node]), node) for node, score in scores.items()]
        return sorted(found, key=lambda match: (-match[0], -match[1], match[2]))[:k]

    def with_word(self, word: str) -> list[int]:
        first, end, _ = self._range(word)
        return np.unique(self._nodes_of(first, end)).tolist()

    def _scores(self, text: str, k: int) -> dict[int, float]:
        """A name of which more was typed is the better match."""
        asked = words(text)[:MAX_WORDS_ASKED]
        scores = {}
        for node, total in islice(self._best_first(self._total_fits(asked)), max(k, SHORTLIST)):
            unasked = len(words(without_number(self._directory.name(node)))) - len(asked)
            scores[node] = total / WHOLE / len(asked) * (0.95 if unasked <= 2 else 0.85)
        return scores

    def _best_first(self, totals: Fits) -> Iterator[tuple[int, int]]:
        """The nodes that fit at all, with their totals. Degree decides between equal fits."""
        ranked = totals.take(self._by_degree) if totals.any() else totals
        while best := int(ranked.max(initial=0)):
            places = np.flatnonzero(ranked == best)
            yield from ((int(self._by_degree[place]), best) for place in places)
            ranked[places] = 0

    def _total_fits(self, asked: list[str]) -> Fits:
        """For each node the sum of the words' fits, or zero unless it matches every word but middle initials."""
        middle = set(asked[1:-1]) - {*asked[:1], *asked[-1:]}
        totals = np.zeros(len(self._directory), np.uint8)
        for place, word in enumerate(sorted(asked, key=len, reverse=True)):
            other_forms = short_and_full_names(word) if len(asked) > 1 else set()
            is_middle_name = word in middle and word.isalpha()
            fit = self._fit(word, other_forms | {word[0]} if is_middle_name else other_forms)
            if is_middle_name and len(word) == 1:
                fit[fit < BEGUN] = MISSING_INITIAL
            totals = (totals + fit) * (np.minimum(totals, fit) > 0) if place else fit
            if not totals.any():
                break
        return totals

    def _fit(self, word: str, other_forms: set[str]) -> Fits:
        """How well each node's best word fits."""
        first, longer, end = self._range(word)
        matches = [(WHOLE, first, longer), (BEGUN, longer, end)]
        if end - first < MAX_LOOSE_MATCHES:
            matches += [(quality, place, place + 1) for place, quality in self._loose_matches(word)]
        if word.isdigit():
            # A homonym number, typed without its zeros.
            matches.append((WHOLE, *self._range(word.zfill(4))[:2]))
        matches += [(OTHER_FORM, *self._range(other)[:2]) for other in other_forms]
        fit = np.zeros(len(self._directory), np.uint8)
        for quality, first, end in sorted(matches):
            fit[self._nodes_of(first, end)] = quality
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
            yield from ((place, ONE_TYPO if edits < 2 else TWO_TYPOS) for _, edits, place in near)
        containing = (place for place in self._lettered[missing == 0].tolist() if word in self._word(place))
        yield from ((place, CONTAINED) for place in islice(containing, MAX_LOOSE_MATCHES))

    def _range(self, word: str) -> tuple[int, int, int]:
        """Among the sorted words: where this one is, where the longer ones that begin with it start, and their end."""
        places = range(len(self._starts) - 1)
        first, longer, end = (bisect_left(places, word + tail, key=self._word) for tail in ("", "\0", "\U0010ffff"))
        return first, longer, end

    def _word(self, place: int) -> str:
        return str(self._text[self._word_starts[place] : self._word_starts[place + 1]], "utf-8")

    def _nodes_of(self, first_word: int, end_word: int) -> Integers:
        return self._nodes[self._starts[first_word] : self._starts[end_word]]


@memoize
def finder_of(network: Network, kind: str) -> Finder:
    return Finder(network, kind)


@memoize
def finders_of(network: Network, kinds: tuple[str, ...]) -> dict[str, Finder]:
    """`finder_of` for several types, of which the large ones are indexed side by side."""
    large = [kind for kind in kinds if len(directory_of(network, kind)) >= MANY_NAMES]
    # These may read the store, which is done in this thread so that Ctrl-C stops it.
    for kind in large:
        degrees(network, kind)
    # The context says whether progress is shown.
    context = copy_context()
    in_threads(lambda kind: context.copy().run(finder_of, network, kind), large)
    return {kind: finder_of(network, kind) for kind in kinds}


def _build(directory: Directory, kind: str) -> Arrays:
    import pyarrow.compute as pc

    from hinsearch.store.contents import paired

    with working(f"Indexing the names of {kind}"):
        lists = _split_names(directory)
        found = pc.list_flatten(lists)
        real = pc.not_equal(found, "")
        encoded = found.filter(real).dictionary_encode()
        nodes = pc.list_parent_indices(lists).filter(real).to_numpy().astype(np.int32)
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        vocabulary = encoded.dictionary.take(order)
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        places = ranks.take(encoded.indices.to_numpy())
        lettered = np.flatnonzero(pc.invert(pc.utf8_is_digit(vocabulary))).astype(np.int32)
        return {
            "words": np.frombuffer(vocabulary.buffers()[2], np.uint8),
            "word starts": _starts(pc.binary_length(vocabulary).to_numpy()),
            "lettered": lettered,
            "signatures": _signatures(vocabulary.take(lettered).to_pylist()),
            "starts": _starts(np.bincount(places, minlength=len(vocabulary))),
            # Sorting each pair as one number is several times faster than argsort.
            "nodes": np.sort(paired(places, nodes)).astype(np.int32),
        }


def _split_names(directory: Directory) -> Any:
    """The `words` of each name, and some empty ones. Arrow splits ASCII in the same way, and many times faster."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text, starts = directory.buffers
    marked = pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, [None, pa.py_buffer(starts), pa.py_buffer(text)])
    names = pc.binary_replace_slice(marked[1::2], 0, len(MARK), "").view(pa.large_string())
    foreign = pc.invert(pc.string_is_ascii(names))
    folded = [" ".join(words(name)) for name in names.filter(foreign).to_pylist()]
    if folded:
        names = pc.replace_with_mask(names, foreign, pa.array(folded, pa.large_string()))
    *layout, content = names.buffers()
    plain = pa.py_buffer(content.to_pybytes().translate(PLAIN_BYTES))
    return pc.ascii_split_whitespace(pa.Array.from_buffers(names.type, len(names), [*layout, plain]))


def _starts(lengths: Integers) -> Integers:
    return np.append(0, lengths.cumsum())


def _signatures(texts: list[str]) -> NDArray[np.uint32]:
    """For each word, a bit for each of its letters. One typo sets at most one bit, and clears at most one."""
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    return np.bitwise_or.reduceat(1 << letters % 32, _starts(np.fromiter(map(len, texts), np.int64))[:-1])
