"""Two noisy networks of one made-up population, of which only a part is in both."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Link, Problem, Side

SYLLABLES = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeio"]
PLACES_VISITED = 6


def population(size=600, evidence=("links",), in_both=1.0, known=0.2, links_kept=0.7, seed=0):
    """A problem with `size` nodes a side, and the true pairs that are not its anchors."""
    random = np.random.default_rng(seed)
    common = round(size * in_both)
    people = 2 * size - common
    friends = _friendships(people, round(6 * people**2 / size), random)
    names = ["".join(syllables) for syllables in random.choice(SYLLABLES, (people, 3))]
    haunts = (people * random.random((people, PLACES_VISITED)) ** 2).astype(int)
    members = random.permutation(size), random.permutation(np.r_[:common, size:people])
    sides = [_side(nodes, evidence, friends, names, haunts, links_kept, random) for nodes in members]
    truth = np.column_stack([np.argsort(nodes)[:common] for nodes in members])
    anchors = round(common * known)
    return Problem(*sides, truth[:anchors]), truth[anchors:]


def reliability(scores, problem, truth, low, high):
    """For the guesses with a confidence from `low` to `high`: their mean confidence, and the share that is true."""
    entries, partner = scores.matrix.tocoo(), np.full(problem.left.size, -1)
    partner[truth[:, 0]] = truth[:, 1]
    band = ~np.isin(entries.row, problem.anchors[:, 0]) & (entries.data >= low) & (entries.data < high)
    return entries.data[band].mean(), np.mean(partner[entries.row[band]] == entries.col[band])


def _friendships(people, count, random):
    """Random edges, with a few hubs."""
    ends = random.permutation(people)[(people * random.random((2, count)) ** [[1], [2]]).astype(int)]
    return sparse.csr_array((np.ones(count), tuple(ends)), shape=(people, people))


def _side(nodes, evidence: Collection[str], friends, names, haunts, links_kept, random):
    links, shared, profile = [], {}, {}
    if "links" in evidence:
        follows = _thinned(friends[nodes][:, nodes], links_kept, random)
        links.append(Link("knows", follows + follows.T, directed=False))
    if "place" in evidence:
        visitors = np.repeat(np.arange(len(nodes)), PLACES_VISITED)
        visits = sparse.csr_array((np.ones(len(visitors)), (visitors, haunts[nodes].ravel())), (len(nodes), len(names)))
        shared["place"] = _thinned(visits, 0.6, random)
    if "name" in evidence:
        profile["name"] = [_misspelled(names[node], random) for node in nodes]
    return Side(len(nodes), links, shared, profile)


def _thinned(matrix, kept, random):
    matrix.data *= random.random(matrix.nnz) < kept
    matrix.eliminate_zeros()
    return matrix


def _misspelled(name, random):
    place = random.integers(2 * len(name))
    return name[:place] + name[place + 1 :]
