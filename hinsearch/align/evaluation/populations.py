"""Two noisy networks of one made-up population, of which only a part is in both: for checking confidence."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Link, Problem, Side, marks
from hinsearch.align.scores import Nodes

SYLLABLES = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeio"]
PLACES_VISITED, VISITS_KEPT = 6, 0.6


def population(
    size: int = 600,
    evidence: Collection[str] = ("links",),
    in_both: float = 1.0,
    known: float = 0.2,
    links_kept: float = 0.7,
    seed: int = 0,
) -> tuple[Problem, Nodes]:
    """A problem with `size` nodes a side, and the true pairs that are not its anchors.

    `evidence` is any of `links`, `name` and `place`. Names are misspelled, and some people are namesakes.
    """
    random = np.random.default_rng(seed)
    common = round(size * in_both)
    people = 2 * size - common
    friends = _friendships(people, round(6 * people**2 / size), random)
    names = ["".join(syllables) for syllables in random.choice(SYLLABLES, (people, 3))]
    haunts = (people * random.random((people, PLACES_VISITED)) ** 2).astype(int)

    def side(nodes: Nodes) -> Side:
        links = []
        shared = {}
        profile = {}
        if "links" in evidence:
            follows = _thinned(friends[nodes][:, nodes], links_kept, random)
            links.append(Link("knows", follows + follows.T, directed=False))
        if "place" in evidence:
            visits = np.column_stack([np.repeat(np.arange(size), PLACES_VISITED), haunts[nodes].ravel()])
            shared["place"] = _thinned(marks(visits, (size, people)), VISITS_KEPT, random)
        if "name" in evidence:
            profile["name"] = [_misspelled(names[node], random) for node in nodes]
        return Side(size, links, shared, profile)

    left, right = random.permutation(size), random.permutation(np.r_[:common, size:people])
    truth = np.column_stack([np.argsort(left)[:common], np.argsort(right)[:common]])
    anchors, hidden = np.split(truth, [round(common * known)])
    return Problem(side(left), side(right), anchors), hidden


def _friendships(people: int, count: int, random: np.random.Generator) -> sparse.csr_array:
    """Random edges, with a few hubs."""
    ends = random.permutation(people)[(people * random.random((2, count)) ** [[1], [2]]).astype(int)]
    return marks(ends.T, (people, people))


def _thinned(matrix: sparse.csr_array, kept: float, random: np.random.Generator) -> sparse.csr_array:
    matrix.data *= random.random(matrix.nnz) < kept
    matrix.eliminate_zeros()
    return matrix


def _misspelled(name: str, random: np.random.Generator) -> str:
    """Half of the names lose a letter."""
    place = random.integers(2 * len(name))
    return name[:place] + name[place + 1 :]
