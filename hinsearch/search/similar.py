"""`similar`: the nodes most like one."""

from collections.abc import Sequence
from itertools import count, repeat
from typing import cast

from hinsearch.engine.network import Network
from hinsearch.errors import UsageError
from hinsearch.measures.base import Settings
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.results import Node
from hinsearch.search.explain.reasons import reason
from hinsearch.search.guided.guide import Guide, resolve_examples
from hinsearch.search.plans import (
    Conditions,
    Paths,
    Plan,
    Weights,
    allowed_by,
    is_keyed,
    parsed,
    plan_for,
    settings_of,
    target_type,
    weighted_paths,
)
from hinsearch.search.ranking import ExplainedHit, Hit, Ranking
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.files import FilePath
from hinsearch.support.progress import track

Nodes = NodeName | Sequence[NodeName] | None


def similar(
    network: Network,
    node: NodeName,
    path: Paths,
    *,
    weight: Weights,
    to: str | None,
    measure: str | None,
    k: int,
    where: Conditions,
    exclude: Nodes,
    like: Nodes,
    unlike: Nodes,
    predictor: FilePath | None,
    max_steps: int,
    why: bool,
    tolerance: float,
) -> Ranking:
    paths = weighted_paths(path, weight)
    query = resolve(network, node, parsed(network, paths[0][0]).source if paths else None)
    k, settings, left_out = whole_number("k", k), settings_of(tolerance, network.compiled), [query]
    wanted, unwanted = as_tuple(like), as_tuple(unlike)
    if wanted or unwanted:
        if is_keyed(path) or as_tuple(weight):
            raise UsageError("Examples choose the weights of the paths. Give either weights or examples.")
        examples = resolve_examples(network, query, wanted + unwanted, target_type(network, paths, to))
        given, max_steps = tuple(text for text, _ in paths), whole_number("max_steps", max_steps)
        guide = Guide(query.type, examples[0].type, given, measure, max_steps, settings)
        plan = guide.plan(network, query, examples[: len(wanted)], examples[len(wanted) :], predictor)
        left_out += examples
    elif predictor is not None:
        raise UsageError("`predictor=` is for guided queries. Give an example with `like=`.")
    else:
        plan = plan_for(network, query.type, paths, to, measure, max_steps, settings)
    if exclude is not None:
        left_out += [resolve(network, other, plan.target) for other in as_tuple(exclude)]
    ranking = _rank(network, plan, query, k, where, left_out)
    if doubts := namesake_notes(network, node, ranking.query):
        ranking.notes = [*doubts, *ranking.notes]
    return _with_reasons(network, plan, query, ranking, settings) if why else ranking


def _rank(network: Network, plan: Plan, query: Place, k: int, where: Conditions, left_out: Sequence[Place]) -> Ranking:
    kind = plan.target
    excluded = [position for other_kind, position in left_out if other_kind == kind]
    positions, scores = plan.scorer.best(query.position, k, allowed_by(network, kind, where), excluded)
    ids, names = directory_of(network, kind).labels_at(positions)
    # The constructor of a named tuple is several times slower.
    hits = list(map(tuple.__new__, repeat(Hit), zip(count(1), repeat(kind), ids, names, scores)))
    node = node_at(network, query)
    notes = plan.notes if hits else [*plan.notes, _why_empty(plan, query, node)]
    return Ranking(node, plan.measure, plan.used, hits, notes)


def _with_reasons(network: Network, plan: Plan, query: Place, ranking: Ranking, settings: Settings) -> Ranking:
    hits = [
        ExplainedHit(*hit, reason(network, plan, query, resolve(network, hit), settings))
        for hit in track(ranking, "Explaining the results")
    ]
    return Ranking(ranking.query, ranking.measure, ranking.used, cast(list[Hit], hits), ranking.notes)


def _why_empty(plan: Plan, query: Place, node: Node) -> str:
    if plan.routes and not any(len(route.first_step.rows.row(query.position).nodes) for route in plan.routes):
        relations = " or ".join(dict.fromkeys(route.path.steps[0].relation.name for route in plan.routes))
        return f"No results: {node} has no {relations} edge on which the path could start."
    unfiltered, _ = plan.scorer.best(query.position, 1, None, [query.position] if query.type == plan.target else [])
    if unfiltered:
        return f"No results: every {plan.target} that is similar to {node} was filtered out or excluded."
    along = f" along {', '.join(use.path for use in plan.used)}" if plan.used else ""
    return f"No results: no other {plan.target} has a score above zero with {node}{along}."
