"""Which nodes are relevant to which queries: by a file, by an attribute, or by links that are hidden."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine import planner
from hinsearch.engine.arrays import Integers
from hinsearch.engine.factors import Factors
from hinsearch.engine.matrix import Matrix, with_values
from hinsearch.engine.network import Network
from hinsearch.engine.sparse import Vector
from hinsearch.errors import InputError, QueryError, UsageError
from hinsearch.evaluation.files import read_judgements
from hinsearch.model.metapath import Metapath
from hinsearch.model.schema import Relation, choose
from hinsearch.nodes.resolve import resolve
from hinsearch.search.plans import parsed
from hinsearch.support.files import FilePath, Frame


def judgements_from(
    network: Network,
    paths: Sequence[str],
    qrels: FilePath | Frame | None,
    attribute: str | None,
    hide: str | None,
    share: float,
    truth: str | None,
    seed: int,
) -> Judgements:
    if sum(source is not None for source in (qrels, attribute, hide)) != 1:
        raise UsageError("Give the judgements in exactly one way: `qrels=FILE`, `attribute=TYPE.NAME` or `hide=NAME`.")
    if qrels is not None:
        first = parsed(network, paths[0]) if paths else None
        return _from_qrels(network, qrels, *((first.source, first.target) if first else (None, None)))
    return _from_attribute(network, attribute) if attribute else _from_hidden(network, hide or "", share, truth, seed)


def _from_qrels(network: Network, qrels: FilePath | Frame, source: str | None, target: str | None) -> Judgements:
    grades: dict[int, dict[int, float]] = {}
    for judged in read_judgements(qrels):
        try:
            query = resolve(network, judged.query, source, guess=False)
            node = resolve(network, judged.node, target, guess=False)
        except QueryError as error:
            raise InputError(f"{judged.origin}: {error}") from error
        source, target = source or query.type, target or node.type
        if (query.type, node.type) != (source, target):
            raise InputError(f"{judged.origin}: expected {source} and {target}, not {query.type} and {node.type}.")
        if grades.setdefault(query.position, {}).setdefault(node.position, judged.grade) != judged.grade:
            raise InputError(f"{judged.origin}: {judged.node!r} already has another grade for {judged.query!r}.")
    if not (grades and source and target):
        raise InputError("`qrels=` holds no judgements.")

    def relevant(query: int) -> Vector:
        judged = Vector(*map(np.array, zip(*sorted(grades[query].items()), strict=True)))
        return judged.where(judged.values > 0)

    return Judgements(source, target, np.array(sorted(grades)), relevant, network)


def _from_attribute(network: Network, attribute: str) -> Judgements:
    every = {f"{kind}.{name}": (kind, name) for kind, names in network.schema.attributes.items() for name in names}
    bare = [full for full, (_, name) in every.items() if name.lower() == attribute.lower()]
    return by_attribute(network, *every[bare[0] if len(bare) == 1 else choose("attribute", attribute, every)])


def _from_hidden(network: Network, hide: str, share: float, truth: str | None, seed: int) -> Judgements:
    if not 0 < share < 1:
        raise QueryError(f"The share to hide must lie between 0 and 1, not {share}.")
    name = choose("relation or type", hide, [*network.schema.types, *network.schema.relations])
    relation = network.schema.relations.get(name)
    if truth is None:
        if relation is None:
            raise UsageError(
                f"Say which links through a hidden {name} are to be found, with a path such as `truth='APA'`."
            )
        truth = f"{relation.source} -{name}-> {relation.target}"
    return by_hidden_links(network, HidingNetwork(network, relation or name, share, seed), parsed(network, truth))


@dataclass(frozen=True)
class Judgements:
    source: str
    target: str
    # The nodes that may serve as queries, and the grades above 0 of the nodes that are relevant to one.
    queries: Integers
    grades: Callable[[int], Vector]
    # The graph that the rankings may see.
    network: Network
    # The nodes that are no answer to a query, because the graph already gives them.
    known: Callable[[int], Sequence[int]] = lambda query: ()


class Trial(NamedTuple):
    query: int
    examples: list[int]
    truth: Vector
    known: Sequence[int]


def trials(judgements: Judgements, examples: int, seed: int) -> Iterator[Trial]:
    """The queries in random order, each with some relevant nodes taken out as examples, if one is then left."""
    rng = np.random.default_rng(seed)
    for query in rng.permutation(judgements.queries).tolist():
        relevant = judgements.grades(query)
        if judgements.source == judgements.target:
            relevant = relevant.where(relevant.nodes != query)
        if len(relevant.nodes) > examples:
            drawn = rng.choice(relevant.nodes, examples, replace=False)
            yield Trial(query, drawn.tolist(), relevant.where(~np.isin(relevant.nodes, drawn)), judgements.known(query))


def by_attribute(network: Network, kind: str, attribute: str) -> Judgements:
    """Nodes are relevant to each other if they have the same value."""
    values = [value for (value,) in network.snapshot.columns(kind, [attribute])]
    members: dict[object, list[int]] = {}
    for position, value in enumerate(values):
        members.setdefault(value, []).append(position)
    queries = np.flatnonzero([value is not None for value in values])
    return Judgements(kind, kind, queries, lambda query: _relevant(np.array(members[values[query]])), network)


class HidingNetwork(Network):
    """A network without a random share of one relation's edges, or without all edges of a share of one type's nodes."""

    def __init__(self, whole: Network, hidden: Relation | str, share: float, seed: int) -> None:
        super().__init__(whole.snapshot, whole.cache, whole.options)
        self._hidden = hidden
        self._share = share
        self._seed = seed

    def adjacency(self, relation: Relation) -> Matrix:
        whole = super().adjacency(relation)
        if self._hidden not in (relation, relation.source, relation.target):
            return whole
        label = f"without {self._share} of {self._hidden!r}, seed {self._seed}"
        visible = whole.derive(label, lambda matrix: self._hide(relation, matrix))
        if relation.symmetric:
            visible.transposed = visible
        return visible

    def _hide(self, relation: Relation, matrix: Any) -> Any:
        ends = matrix.tocoo().coords
        if isinstance(self._hidden, Relation):
            low, high = np.sort(ends, axis=0) if relation.symmetric else ends
            edges, edge_of = np.unique(low.astype(np.int64) << 32 | high, return_inverse=True)
            return with_values(matrix, matrix.data * self._kept(len(edges))[edge_of])
        kept, kinds = self._kept(self.size(self._hidden)), (relation.source, relation.target)
        masks = [kept[nodes] for nodes, kind in zip(ends, kinds, strict=True) if kind == self._hidden]
        return with_values(matrix, matrix.data * np.all(masks, axis=0))

    def _kept(self, count: int) -> Any:
        # A stream of its own, so that the draw has nothing to do with the order of the queries.
        return np.random.default_rng([self._seed, 1]).permutation(count) >= round(self._share * count)


def by_hidden_links(whole: Network, visible: HidingNetwork, truth: Metapath) -> Judgements:
    """A node is relevant if `truth` leads to it through something hidden."""
    before, after = (
        planner.step_by_step(Factors(each.counts(truth.steps)), whole.budget, whole.compiled)
        for each in (whole, visible)
    )

    def grades(query: int) -> Vector:
        paths = before.scores(query)
        return _relevant(paths.nodes[after.scores(query).at(paths.nodes) < paths.values * (1 - 1e-12)])

    def known(query: int) -> list[int]:
        # An edge that is visible cannot also be hidden, whereas a co-author can be one again.
        return after.scores(query).nodes.tolist() if len(truth) == 1 else []

    return Judgements(truth.source, truth.target, np.arange(whole.size(truth.source)), grades, visible, known)


def _relevant(nodes: Integers) -> Vector:
    return Vector(nodes, np.ones(len(nodes)))
