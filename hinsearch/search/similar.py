"""`similar`: the nodes most like one."""

from typing import Any

from hinsearch.engine.network import Network
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import ScoreRow
from hinsearch.errors import UsageError
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.results import Node
from hinsearch.search.explain.explain import reasons
from hinsearch.search.filters import Restrictions
from hinsearch.search.guided.guide import Examples, guided_plan
from hinsearch.search.plans import Plan, Scoring, plan_for
from hinsearch.search.ranking import ExplainedHit, Hit, Ranking
from hinsearch.support.arguments import whole_number


def similar(
    network: Network,
    node: NodeName,
    scoring: Scoring,
    examples: Examples,
    restrictions: Restrictions,
    k: int,
    why: bool,
) -> Ranking:
    k = whole_number("k", k)
    query = resolve(network, node, scoring.source(network))
    if examples.like or examples.unlike:
        plan, shown = guided_plan(network, query, scoring, examples)
    elif examples.predictor is None:
        plan, shown = plan_for(network, query.type, scoring), []
    else:
        raise UsageError("`predictor=` is for guided queries. Give an example with `like=`.")
    row = plan.scorer.row(Source([query.position]))
    best = row.best(k, restrictions.filter(network, plan.target, [query, *shown]))
    positions = [position for position, _ in best]
    ids, names = directory_of(network, plan.target).labels_at(positions)
    hits: list[Any] = [Hit(n + 1, plan.target, ids[n], names[n], score) for n, (_, score) in enumerate(best)]
    if why:
        texts = reasons(network, plan, scoring, query, positions)
        hits = [ExplainedHit._make((*hit, text)) for hit, text in zip(hits, texts, strict=True)]
    asker = node_at(network, query)
    notes = [*namesake_notes(network, node, asker), *plan.notes]
    return Ranking(
        asker, plan.measure, plan.used, hits, notes if hits else [*notes, _why_empty(plan, row, query, asker)]
    )


def _why_empty(plan: Plan, row: ScoreRow, query: Place, node: Node) -> str:
    if plan.routes and not any(len(route.first_step.rows.row(query.position).nodes) for route in plan.routes):
        relations = " or ".join(dict.fromkeys(route.path.steps[0].relation.name for route in plan.routes))
        return f"No results: {node} has no {relations} edge on which the path could start."
    if any(Place(plan.target, position) != query for position in row.top(2).nodes):
        return f"No results: every {plan.target} that is similar to {node} was filtered out or excluded."
    along = f" along {', '.join(use.path for use in plan.used)}" if plan.used else ""
    return f"No results: no other {plan.target} has a score above zero with {node}{along}."
