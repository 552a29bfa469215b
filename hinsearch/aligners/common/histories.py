"""Events in the forms that aligners read: sequences of one length, sums over periods, and short vectors.

An event is a node with a time that is linked to a user, as a post is to its author. Its words come from its text,
without English stop words, and from its links to a type of words. Its place is its link to a type of places, or else
its coordinates, rounded to 0.01°. Its image is the vector of a linked image. `hinsearch.align.events` names the columns
and the types.

The systems that judge one pair at a time do so only for a `Shortlist`, and all other pairs score 0. So none holds an
n × n matrix, although the time to find the candidates still grows with n².
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem
from hinsearch.align.scores import Floats, Nodes
from hinsearch.errors import QueryError

HOUR = 3600
DAY = 24 * HOUR
POSTS = "Load posts as a type that is linked to their authors, with a column time, date or year"
HOW_TO_LOAD = {
    "words": f"{POSTS}, and their text as name or text.",
    "vectors": f"{POSTS}. Then run `hinsearch embed STORE TYPE` on each network's posts, with one model.",
    "places": f"{POSTS}, and lat and lon. Or load check-ins as a relation with latitude, longitude and time.",
}


def has(events: Events, part: str) -> bool:
    """Whether any event has `words`, `places`, `vectors` or `images`."""
    values = getattr(events, part)
    return bool(values.nnz if sparse.issparse(values) else values.any())


def require_events(problem: Problem, method: str, part: str) -> Sequence[Events]:
    """The events of both sides, which must have the `part` in a form that can be compared."""
    both = problem.read_events()
    if not both_have(both, part):
        raise QueryError(f"{method} needs dated events with {part} in both networks. {HOW_TO_LOAD[part]}")
    return both


def both_have(both: Sequence[Events], part: str) -> bool:
    return all(has(events, part) for events in both) and len({getattr(each, part).shape[1] for each in both}) == 1


def owned_with(events: Events, values: Floats | sparse.csr_array) -> sparse.csr_array:
    """Nodes by events, but only by those events whose row of `values` is not empty."""
    owned = events.owned.copy()
    owned.data *= (abs(values).sum(axis=1) > 0)[owned.indices]
    owned.eliminate_zeros()
    return owned


def sequences(owned: sparse.csr_array, length: int, start: Floats | float = 0, end: Floats | float = 1) -> Nodes:
    """For each row `length` of its columns, in order and evenly spread, so that a short history repeats its events.

    They come from the part between the shares `start` and `end` of the row. An empty row gets the number of columns,
    which is the row that `padded` adds.
    """
    counts = np.diff(owned.indptr)[:, None]
    shares = start + (end - start) * (np.arange(length) + 0.5) / length
    entries = owned.indptr[:-1, None] + (shares * counts).astype(int)
    return np.r_[owned.indices, owned.shape[1]][np.where(counts, entries, -1)]


def padded(values: NDArray[Any]) -> NDArray[Any]:
    """With one more row, of zeros, for the nodes without events."""
    return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])


def place_numbers(events: Events) -> Nodes:
    """The place of each event, counted from 1, and padded. 0 is no place."""
    return padded(events.places @ np.arange(1.0, events.places.shape[1] + 1)).astype(int)


def time_step(both: Sequence[Events], least: float) -> float:
    """The seconds between the two closest times, such as a year where only years are known, but at least `least`."""
    gaps = np.diff(np.unique(np.concatenate([events.times for events in both])))
    return max(least, gaps.min()) if len(gaps) else least


def by_period(
    both: Sequence[Events], features: Sequence[sparse.csr_array], periods: Sequence[Nodes]
) -> list[sparse.csr_array]:
    """For each side, nodes by pairs of a period and a feature: the sums over the node's events in that period."""
    entries = sparse.vstack(features, format="coo")
    keys = np.concatenate(periods).astype(np.int64)[entries.row] * entries.shape[1] + entries.col
    distinct, columns = np.unique(keys, return_inverse=True)
    dated = sparse.csr_array((entries.data, (entries.row, columns)), shape=(entries.shape[0], len(distinct) + 1))
    return [both[0].owned @ dated[: len(periods[0])], both[1].owned @ dated[len(periods[0]) :]]


def shortened(sides: Sequence[Floats], width: int) -> list[Floats]:
    """Unit vectors of `width` numbers, along the main axes of all sides together. Rows of zeros stay so."""
    stacked = np.vstack(sides)
    known = stacked.any(axis=1)
    stacked[known] -= stacked[known].mean(axis=0)
    axes = randomized_svd(stacked, width, n_iter=2, random_state=0)[2]
    short = normalize(np.pad(stacked @ axes.T, ((0, 0), (0, width - len(axes)))))
    return np.split(short, np.cumsum([len(side) for side in sides[:-1]]))


def post_vectors(both: Sequence[Events], width: int) -> list[Floats]:
    """For each side, the vectors of its events, shortened and padded."""
    return [padded(vectors) for vectors in shortened([events.vectors for events in both], width)]


def mean_images(both: Sequence[Events], width: int) -> list[Floats]:
    """For each side, a unit vector for each node: the direction of the sum of its shortened images."""
    images = shortened([events.images for events in both], width)
    return [normalize(events.owned @ own) for events, own in zip(both, images, strict=True)]
