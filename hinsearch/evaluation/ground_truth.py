"""From the options of `evaluate ranking` to judgements."""

from collections.abc import Sequence

import numpy as np

from hinsearch.engine.network import Network
from hinsearch.engine.sparse import Vector
from hinsearch.errors import InputError, QueryError, UsageError
from hinsearch.evaluation.files import read_judgements
from hinsearch.evaluation.judgements import HidingNetwork, Judgements, by_attribute, by_hidden_links
from hinsearch.model.schema import choose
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
            query, node = resolve(network, judged.query, source), resolve(network, judged.node, target)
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
