"""What each node did, in order of time: its posts and check-ins, and how they are read from a store."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from hinsearch.align.scores import Floats
from hinsearch.align.task import starting_at
from hinsearch.align.values import points_in
from hinsearch.support.progress import working

if TYPE_CHECKING:
    from hinsearch.align.sides import Surroundings

# The columns of an event that date it, where it has no time, and those that hold its text.
DATE_COLUMNS = ("date", "year")
TEXT_COLUMNS = ("name", "text", "title", "caption")
# The types to which an event may be linked, by what they tell of it.
WORD_TYPES = ("word", "term", "keyword", "topic", "tag", "hashtag")
PLACE_TYPES = ("place", "location", "venue", "city")
IMAGE_TYPES = ("image", "photo", "picture")


@dataclass(frozen=True)
class Events:
    """One network's events, numbered in order of time. Both networks number their words and places alike."""

    # Nodes by events, with ones. The columns of a row are sorted, so they are that node's history.
    owned: sparse.csr_array
    # Seconds since 1970.
    times: Floats
    # Events by words, and events by places, with ones. An event has at most one place.
    words: sparse.csr_array
    places: sparse.csr_array
    # A row for each event, with zeros where it has none. They have no columns if the network has none.
    vectors: Floats
    images: Floats


class _Records(NamedTuple):
    """Events as the store has them. A time of NaN and an empty text or place are not known."""

    owned: sparse.csr_array
    times: Floats
    texts: list[str]
    places: list[str]
    vectors: Floats
    images: Floats


@working("Reading the events")
def events_of(sides: "Sequence[Surroundings]") -> list[Events]:
    """The events of each side: the nodes with a time that are linked to its own."""
    records = [_side_records(around) for around in sides]
    words = _counted([each.texts for each in records], CountVectorizer(stop_words="english", strip_accents="unicode"))
    places = _counted([each.places for each in records], CountVectorizer(token_pattern=".+", lowercase=False))
    return [
        Events(each.owned, each.times, own_words, own_places, each.vectors, each.images)
        for each, own_words, own_places in zip(records, words, places, strict=True)
    ]


def _side_records(around: "Surroundings") -> _Records:
    size = around.network.size(around.kind)
    nothing = _Records(sparse.csr_array((size, 0)), np.zeros(0), [], [], np.zeros((0, 0)), np.zeros((0, 0)))
    kinds = sorted({end for _, end in around.direct})
    parts = [nothing, *filter(None, (_type_records(around, kind) for kind in kinds))]
    owned = sparse.hstack([part.owned for part in parts], format="csr")
    times = np.concatenate([part.times for part in parts])
    used = np.flatnonzero(np.isfinite(times) & (owned.sum(axis=0) > 0))
    order = used[np.argsort(times[used], kind="stable")]
    texts = [text for part in parts for text in part.texts]
    places = [place for part in parts for place in part.places]
    return _Records(
        owned[:, order].sorted_indices(),
        times[order],
        [texts[event] for event in order],
        [places[event] for event in order],
        _stacked([part.vectors for part in parts])[order],
        _stacked([part.images for part in parts])[order],
    )


def _type_records(around: "Surroundings", kind: str) -> _Records | None:
    """The nodes of one type as events, unless none of them has a time."""
    network = around.network
    size = network.size(kind)
    points = around.points(kind)
    if points is None:
        points = np.full((size, 3), np.nan)
    times = points[:, 2]
    for column in _columns(around, kind, DATE_COLUMNS):
        dates = points_in([None, None, [re.sub(r"^(\d{4})(\.0)?$", r"\1-01-01", text) for text in column]], size)
        times = times if dates is None else np.where(np.isnan(times), dates[:, 2], times)
    if np.isnan(times).all():
        return None

    words = [" ".join(labels) for labels in _linked_labels(around, kind, WORD_TYPES, "name")]
    texts = [" ".join(parts) for parts in zip(words, *_columns(around, kind, TEXT_COLUMNS), strict=True)]
    cells = ["" if np.isnan(north) else f"{north:.2f},{east:.2f}" for north, east, _ in points.tolist()]
    linked = _linked_labels(around, kind, PLACE_TYPES, "id")
    places = [min(ids, default=cell) for ids, cell in zip(linked, cells, strict=True)]
    none = np.zeros((size, 0), np.float32)
    vectors = network.vectors(kind)
    shown = [(matrix, network.vectors(end)) for end, matrix in _linked(around, kind, IMAGE_TYPES)]
    images = next((matrix @ rows for matrix, rows in shown if rows is not None), none)
    edges = sum(starting_at(network, each, around.kind).scipy() for each, end in around.direct if end == kind)
    owned = sparse.csr_array(edges > 0, dtype=np.float32)
    return _Records(owned, times, texts, places, none if vectors is None else vectors, images)


def _columns(around: "Surroundings", kind: str, wanted: Sequence[str]) -> list[list[str]]:
    names = [name for name in ["name", *around.network.schema.attributes[kind]] if name.lower() in wanted]
    return list(around.texts(kind, names).values()) if names else []


def _linked(around: "Surroundings", kind: str, wanted: Sequence[str]) -> list[tuple[str, sparse.csr_array]]:
    """The wanted types next to `kind`, each with the edges to it. `twitter_photos` counts as `photo`."""
    return [
        (end, starting_at(around.network, relation, kind).scipy())
        for relation, end in around.steps(kind)
        if end != around.kind and end.lower().rpartition("_")[2].removesuffix("s") in wanted
    ]


def _linked_labels(around: "Surroundings", kind: str, wanted: Sequence[str], column: str) -> list[list[str]]:
    """For each node, the `column` of its neighbours of the wanted types, or else their ids."""
    found: list[list[str]] = [[] for _ in range(around.network.size(kind))]
    for end, matrix in _linked(around, kind, wanted):
        labels = [label or key for label, key in around.network.snapshot.columns(end, [column, "id"])]
        for node, neighbour in zip(*matrix.nonzero(), strict=True):
            found[node].append(labels[neighbour])
    return found


def _stacked(blocks: Sequence[Floats]) -> Floats:
    """Blocks of rows as one. Those of another width than the widest cannot be compared with it, and become zeros."""
    width = max(block.shape[1] for block in blocks)
    return np.vstack(
        [block if block.shape[1] == width else np.zeros((len(block), width)) for block in blocks], dtype=np.float32
    )


def _counted(sides: Sequence[list[str]], counter: CountVectorizer) -> list[sparse.csr_array]:
    """For each side, its texts by the tokens of both sides, with ones."""
    texts = [*sides[0], *sides[1]]
    if any(map(counter.build_analyzer(), texts)):
        counts = sparse.csr_array(counter.fit_transform(texts) > 0, dtype=np.float32)
    else:
        counts = sparse.csr_array((len(texts), 1), dtype=np.float32)
    return [counts[: len(sides[0])], counts[len(sides[0]) :]]
