"""Which nodes are relevant to which queries: by a file, by an attribute, or by links that are hidden."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from hinsearch.engine import planner
from hinsearch.engine.arrays import Integers
from hinsearch.engine.network import Network
from hinsearch.engine.sparse import Vector
from hinsearch.engine.subnetwork import draw_kept, without_edges, without_nodes
from hinsearch.errors import InputError, QueryError, UsageError
from hinsearch.evaluation.files import Tabular, read_judgements, read_links
from hinsearch.model.conditions import parse_conditions
from hinsearch.model.metapath import Metapath, Stop
from hinsearch.model.schema import choose
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import Place, resolve
from hinsearch.search.planning import link_ends
from hinsearch.search.plans import parsed
from hinsearch.support.arguments import as_tuple
from hinsearch.support.files import Frame

# The targets of each source, by the link.
LinkSets = defaultdict[Metapath, defaultdict[int, set[int]]]


@dataclass(frozen=True)
class Judgements:
    source: str
    target: str
    # The nodes that may serve as queries, and the grades above 0 of the nodes that are relevant to one.
    queries: Integers
    grades: Callable[[int], Vector]
    # The graph that the rankings may see.
    network: Network
    # Where links are to be found: their kind, and the nodes that are no answer because they are known to have it.
    link: Metapath | None = None
    known: Callable[[int], Sequence[int]] = lambda query: ()


class GroundTruth(NamedTuple):
    """The options that say what is relevant, as the user gave them."""

    qrels: Tabular | None
    attribute: str | None
    hide: str | None
    share: float
    test: Tabular | None
    known: Tabular | Sequence[Tabular] | None
    truth: str | None

    def judgements(self, network: Network, paths: Sequence[str], seed: int) -> tuple[list[Judgements], list[str]]:
        """One set of judgements for each kind of link, and notes."""
        if sum(source is not None for source in (self.qrels, self.attribute, self.hide, self.test)) != 1:
            ways = "`qrels=FILE`, `attribute=TYPE.NAME`, `hide=NAME` or `test=FILE`"
            raise UsageError(f"Give the judgements in exactly one way: {ways}.")
        known = [self.known] if isinstance(self.known, Frame) else as_tuple(self.known)
        if self.test is not None:
            return _from_test_links(network, self.test, known, self.truth)
        if known:
            raise UsageError("`known=` adds to the links of `test=`. Give that too.")
        if self.qrels is not None:
            first = parsed(network, paths[0]) if paths else None
            return [_from_qrels(network, self.qrels, *((first.source, first.target) if first else (None, None)))], []
        if self.attribute is not None:
            return [_from_attribute(network, self.attribute)], []
        return [_from_hidden(network, str(self.hide), self.share, self.truth, seed)], []


def _from_qrels(network: Network, qrels: Tabular, source: str | None, target: str | None) -> Judgements:
    grades: dict[int, dict[int, float]] = {}
    for judged in read_judgements(qrels):
        query = _judged_node(network, judged.query, source, judged.origin)
        node = _judged_node(network, judged.node, target, judged.origin)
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


def _judged_node(network: Network, text: str, kind: str | None, origin: str) -> Place:
    """TREC files are split at spaces, so a name may be percent-encoded. But an id may hold a percent sign too."""
    for reading in dict.fromkeys([text, unquote(text)]):
        try:
            return resolve(network, reading, kind, guess=False)
        except QueryError as error:
            cause = error
    raise InputError(f"{origin}: {cause}") from cause


def _from_attribute(network: Network, attribute: str) -> Judgements:
    """Nodes are relevant to each other if they have the same value."""
    every = {f"{kind}.{name}": (kind, name) for kind, names in network.schema.attributes.items() for name in names}
    bare = [full for full, (_, name) in every.items() if name.lower() == attribute.lower()]
    kind, name = every[bare[0] if len(bare) == 1 else choose("attribute", attribute, every)]
    values = [value for (value,) in network.snapshot.columns(kind, [name])]
    members: dict[object, list[int]] = {}
    for position, value in enumerate(values):
        members.setdefault(value, []).append(position)
    queries = np.flatnonzero([value is not None for value in values])
    return Judgements(kind, kind, queries, lambda query: _relevant(members[values[query]]), network)


def _from_hidden(whole: Network, hide: str, share: float, truth: str | None, seed: int) -> Judgements:
    """A node is relevant if the path `truth` leads to it through something hidden."""
    if not 0 < share < 1:
        raise QueryError(f"The share to hide must lie between 0 and 1, not {share}.")
    schema = whole.schema
    split = re.fullmatch(r"\s*(.+?)\s*\[(.*)\]\s*", hide)
    name = (
        schema.type_named(split[1]) if split else choose("relation or type", hide, [*schema.types, *schema.relations])
    )
    if split:
        visible = without_nodes(whole, name, ~whole.mask(Stop(name, parse_conditions(split[2], name, schema))))
    elif name in schema.relations:
        visible = without_edges(whole, [schema.relations[name]], share, seed)
        truth = truth or name
    else:
        # A stream of its own, so that the draw has nothing to do with the order of the queries.
        visible = without_nodes(whole, name, draw_kept(whole.size(name), share, [seed, 1]))
    if truth is None:
        raise UsageError(f"Say which links through a hidden {name} are to be found, with a path such as `truth='APA'`.")
    link = link_ends(whole, truth)[0]
    before, after = (planner.follower(each.counts(link.steps), whole.compiled) for each in (whole, visible))

    def grades(query: int) -> Vector:
        nodes, counts = before.scores(query)
        return _relevant(nodes[after.scores(query).at(nodes) < counts * (1 - 1e-12)])

    def known(query: int) -> list[int]:
        # An edge that is visible cannot also be hidden, whereas a co-author can be one again.
        return after.scores(query).nodes.tolist() if len(link) == 1 else []

    return Judgements(link.source, link.target, np.arange(whole.size(link.source)), grades, visible, link, known)


def _from_test_links(
    network: Network, test: Tabular, known: Sequence[Tabular], truth: str | None
) -> tuple[list[Judgements], list[str]]:
    wanted, unknown_rows = _links_in(network, test, truth)
    others = [_links_in(network, table, truth)[0] for table in known]

    def judgements(link: Metapath) -> Judgements:
        stored = planner.follower(network.counts(link.steps), network.compiled)

        def given(query: int) -> list[int]:
            listed = set().union(*(links[link][query] for links in others)) - wanted[link][query]
            return [*stored.scores(query).nodes.tolist(), *listed]

        def grades(query: int) -> Vector:
            return _relevant(sorted(wanted[link][query].difference(given(query))))

        return Judgements(link.source, link.target, np.array(sorted(wanted[link])), grades, network, link, given)

    note = f"{unknown_rows:,} test links name a node that the store lacks, and were left out."
    return list(map(judgements, wanted)), [note] if unknown_rows else []


def _links_in(network: Network, table: Tabular, truth: str | None) -> tuple[LinkSets, int]:
    """The links of a table, and how many of its rows name unknown nodes. A triple is a link in both directions."""
    links: LinkSets = defaultdict(lambda: defaultdict(set))
    unknown_rows = 0
    for source, relation, target, origin in read_links(table):
        if not (name := relation or truth):
            raise UsageError("Say with `truth=` which relation or path the test links are of.")
        try:
            link = link_ends(network, name)[0]
        except QueryError as error:
            raise InputError(f"{origin}: {error}") from error
        start, end = _position(network, link.source, source), _position(network, link.target, target)
        if start is None or end is None:
            unknown_rows += 1
        elif not (relation and truth) or relation.lower() == truth.lower():
            links[link][start].add(end)
            if relation or link == link.reversed():
                links[link.reversed()][end].add(start)
    return links, unknown_rows


def _position(network: Network, kind: str, text: str) -> int | None:
    """By id, by `type:id`, or by a name that one node has."""
    directory = directory_of(network, kind)
    found = directory.with_id(text) or directory.with_id(text.removeprefix(f"{kind}:")) or directory.with_name(text)[0]
    return found[0] if len(found) == 1 else None


def _relevant(nodes: Sequence[int] | Integers) -> Vector:
    return Vector(np.asarray(nodes, int), np.ones(len(nodes)))
