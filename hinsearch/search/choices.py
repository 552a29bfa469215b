"""`choices`: the paths, measures and links that work for the queries of a type, most useful first."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from hinsearch.defaults import MAX_STEPS
from hinsearch.engine.network import Network, memoize
from hinsearch.errors import HinsearchError, QueryError
from hinsearch.model.metapath import ANY, Metapath, Step, enumerate_paths, pair_wildcards, steps_from
from hinsearch.model.spelling import in_words, spell
from hinsearch.nodes.neighbours import edges_of, label
from hinsearch.nodes.resolve import NodeName, node_at, resolve
from hinsearch.results import Table
from hinsearch.search import limits
from hinsearch.search.candidates import appeal, by_meaning, one_shortest
from hinsearch.search.plans import check_ends, parsed
from hinsearch.search.routes import check_types, suits
from hinsearch.store.alignments import stored_alignments
from hinsearch.store.vectors import embedding_of
from hinsearch.support import plugins

MAX_OFFERED = 24
MAX_WEIGHED = 2000
MAX_LINKS = 100


class StepChoice(NamedTuple):
    relation: str
    forward: bool
    start: str
    end: str


class PathChoice(NamedTuple):
    path: str
    meaning: str
    to: str
    measures: Sequence[str]
    steps: Sequence[StepChoice]


class LinkChoice(NamedTuple):
    """A kind of link that can be recommended, such as `other authors of its papers`."""

    path: str
    kind: str
    to: str


class ChoicesDocument(NamedTuple):
    # The types that the results can have.
    types: Sequence[str]
    paths: Sequence[PathChoice]
    # The path that was asked about, if any.
    given: PathChoice | None
    # The measures that work without a path.
    measures: Sequence[str]
    # The path along which a result is already linked to the query, and perhaps the one to those linked to these.
    linked: Sequence[PathChoice]
    links: Sequence[LinkChoice]


class Choices(Table[PathChoice]):
    """A row for each path on offer. `document()` has the other choices too."""

    def __init__(self, document: ChoicesDocument) -> None:
        super().__init__(PathChoice._fields, document.paths)
        self._document = document

    def document(self) -> ChoicesDocument:
        return self._document


def choices(network: Network, from_type: str, nodes: Sequence[NodeName], to: str | None, path: str | None) -> Choices:
    source = network.schema.type_named(from_type)
    target = network.schema.type_named(to) if to else source
    places = [resolve(network, node, source) for node in nodes]
    if stray := next((place for place in places if place.type != source), None):
        raise QueryError(f"{node_at(network, stray)} is not of type {source}.")
    edges = edges_of(network, source)
    lacking = set(edges.steps).difference(edges.steps_at(np.array([place.position for place in places], int)))
    given = parsed(network, path) if path else None
    if path and given:
        target = given.target
        check_ends(path, given, source, target)
        limits.check_paths(network, [given], indexed=True)
        limits.check_search(network, [given], None)
    offered = _between(network, source, target, frozenset(lacking if places else ()))
    return Choices(offered._replace(given=_choice(network, given) if given else None))


@memoize
def _between(network: Network, source: str, target: str, lacking: frozenset[Step]) -> ChoicesDocument:
    """No path is offered that starts with a step that the query is `lacking`."""
    useful = [path for path in _most_useful(network, source, target) if path.steps[0] not in lacking]
    paths = [*_built_in(network, source, target), *useful]
    usable = (choice for path in paths if (choice := _choice(network, path)).measures)
    return ChoicesDocument(
        types=[kind for kind in network.schema.types if one_shortest(network, source, kind)],
        paths=list(islice(usable, MAX_OFFERED)),
        given=None,
        measures=[name for name in _measures() if _works_without_path(network, source, target, name)],
        linked=[_choice(network, path) for path in _already_linked(network, source, target)],
        links=[
            LinkChoice(spell(p, network.schema), label(network, p.steps), p.target) for p in _links(network, source)
        ],
    )


def _built_in(network: Network, source: str, target: str) -> list[Metapath]:
    """The path by meaning, where there are vectors, and those along any relation, where there are several."""
    paths = by_meaning(network, source, target) if embedding_of(network.snapshot, source) else []
    for end, count in Counter(step.end.type for step in _own_steps(network, source)).items():
        step = Step.built_in(ANY, source, end)
        if count > 1 and source == target:
            paths.append(pair_wildcards([step, step.reversed()]))
        if count > 1 and end == target:
            paths.append(Metapath((step,)))
    return paths


@memoize
def _most_useful(network: Network, source: str, target: str) -> list[Metapath]:
    """Paths that cross to another network come last. Those that cross only to come straight back are left out."""
    crossings = _crossings(network)
    round_trips = [Metapath((step, step.reversed())) for step in steps_from(network.schema, source) if source == target]
    listed = islice(enumerate_paths(network.schema, source, target, MAX_STEPS), MAX_WEIGHED)
    sizes = {name: network.edge_count(name) for name in network.schema.relations}
    ranks = {}
    for path in [*listed, *round_trips] or one_shortest(network, source, target):
        crosses = [step.relation.name in crossings for step in path.steps]
        if not any(map(all, pairwise(crosses))) and not _idles(network, path):
            ranks[path] = sum(crosses), -appeal(path), -min(sizes[step.relation.name] for step in path.steps)
    return sorted(ranks, key=ranks.__getitem__)


def _idles(network: Network, path: Metapath) -> bool:
    """Whether the path has a round trip that can end only where it starts, as from a venue by its papers."""
    returns = (back for there, back in pairwise(path.steps) if back == there.reversed())
    return any(back in edges_of(network, back.start.type).single for back in returns)


@memoize
def _crossings(network: Network) -> set[str | None]:
    """The relations that say which nodes of two networks are the same."""
    return {name for made in stored_alignments(network.snapshot) for name in (made.relation, made.anchors)}


@memoize
def _own_steps(network: Network, kind: str) -> list[Step]:
    """The steps from a type that stay within its network."""
    return [step for step in steps_from(network.schema, kind) if step.relation.name not in _crossings(network)]


def _linking(network: Network, source: str, target: str) -> list[Metapath]:
    """The direct link between two types or, if there is none, the only path of two steps, as between co-authors."""
    steps = _own_steps(network, source)
    if direct := [step for step in steps if step.end.type == target]:
        return [Metapath((direct[0] if len(direct) == 1 else Step.built_in(ANY, source, target),))]
    onward = (
        Metapath((first, second))
        for first in steps
        for second in _own_steps(network, first.end.type)
        if second.end.type == target
    )
    paths = list(islice(onward, 2))
    return paths if len(paths) == 1 and not _idles(network, paths[0]) else []


def _already_linked(network: Network, source: str, target: str) -> list[Metapath]:
    """From a paper to authors, these are its own authors and their co-authors, none of whom should review it."""
    near = _linking(network, source, target)
    if source == target or not near or len(near[0]) > 1:
        return near
    return [*near, *(near[0].then(onward) for onward in _linking(network, target, target))]


def _links(network: Network, source: str) -> list[Metapath]:
    """Each relation of the type, the largest first, and then the paths that link it to further types."""
    steps = sorted(_own_steps(network, source), key=lambda step: -network.edge_count(step.relation.name))
    distant = [path for kind in network.schema.types for path in _linking(network, source, kind) if len(path) == 2]
    return [*(Metapath((step,)) for step in steps[:MAX_LINKS]), *distant]


def _choice(network: Network, path: Metapath) -> PathChoice:
    steps = [StepChoice(step.relation.name, step.forward, step.start.type, step.end.type) for step in path.steps]
    measures = [name for name in _measures() if _works(network, path, name)]
    return PathChoice(spell(path, network.schema), in_words(path), path.target, measures, steps)


def _measures() -> list[str]:
    return sorted(plugins.installed("measure"))


def _works(network: Network, path: Metapath, measure: str) -> bool:
    try:
        limits.check_paths(network, [path], indexed=True)
        limits.check_search(network, [path], measure)
    except HinsearchError:
        return False
    return suits(measure, path)


def _works_without_path(network: Network, source: str, target: str, measure: str) -> bool:
    try:
        check_types(measure, source, target)
        limits.check_walks(network, [], measure)
    except HinsearchError:
        return False
    return True
