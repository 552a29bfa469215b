"""`similar`, which finds the nodes most like a query, and `recommend`, which finds the links that it lacks."""

from typing import Any

from hinsearch.engine.network import Network
from hinsearch.engine.query import Filter
from hinsearch.engine.scorer import ScoreRow
from hinsearch.errors import UsageError
from hinsearch.model.metapath import NEAR, Metapath
from hinsearch.nodes.directory import directory_of
from hinsearch.search.askers import Asker, Question
from hinsearch.search.explain.reasons import reasons
from hinsearch.search.filters import Restrictions
from hinsearch.search.guided.guide import Examples, guided_plan
from hinsearch.search.planning import link_ends, plan_for
from hinsearch.search.plans import Plan, Scoring, omission_note
from hinsearch.search.ranking import ExplainedHit, Hit, PathUse, Ranking
from hinsearch.support.arguments import whole_number


def similar(
    network: Network,
    question: Question,
    scoring: Scoring,
    examples: Examples,
    restrictions: Restrictions,
    k: int,
    why: bool,
) -> Ranking:
    k = whole_number("k", k)
    asker = question.asker(network, scoring.metapaths(network))
    if examples.like or examples.unlike:
        plan, shown = guided_plan(network, asker, scoring, examples)
        wanted = restrictions.for_asker(network, asker, plan.target).without(shown)
    elif examples.predictor is None:
        plan = plan_for(network, asker.type, scoring)
        wanted = restrictions.for_asker(network, asker, plan.target)
    else:
        raise UsageError("`predictor=` is for guided queries. Give an example with `like=`.")
    return _ranking(network, asker, plan, wanted, k, why, only_new=bool(plan.omits))


def recommend(
    network: Network, question: Question, link: str, restrictions: Restrictions, k: int, why: bool
) -> Ranking:
    k = whole_number("k", k)
    asker = question.asker(network, link_ends(network, str(link)))
    plan = plan_for(network, asker.type, Scoring(link=link))
    return _ranking(network, asker, plan, restrictions.for_asker(network, asker, plan.target), k, why, only_new=True)


def _ranking(network: Network, asker: Asker, plan: Plan, wanted: Filter, k: int, why: bool, only_new: bool) -> Ranking:
    row = plan.scorer.row(asker.source)
    best = row.best(k, wanted)
    positions = [position for position, _ in best]
    ids, names = directory_of(network, plan.target).labels_at(positions)
    hits: list[Any] = [Hit(n + 1, plan.target, ids[n], names[n], score) for n, (_, score) in enumerate(best)]
    if why:
        texts = reasons(network, plan, asker, positions)
        hits = [ExplainedHit._make((*hit, text)) for hit, text in zip(hits, texts, strict=True)]
    notes = [*asker.notes, *plan.notes]
    notes += [omission_note(network, link) for link in plan.omits if _can_start(network, asker, link)][:1]
    if not hits:
        notes.append(_why_empty(network, asker, plan, row, only_new))
    used = _usable(network, asker, plan) if asker.source.outsider and plan.explainer else plan.used
    return Ranking(asker.label, plan.measure, used, hits, notes)


def _usable(network: Network, asker: Asker, plan: Plan) -> list[PathUse]:
    """Of a model's paths, those on which an outside node can start."""
    used = [use for use, route in zip(plan.used, plan.routes, strict=True) if _can_start(network, asker, route.path)]
    total = sum(use.weight for use in used)
    return [use._replace(weight=use.weight / total) for use in used]


def _can_start(network: Network, asker: Asker, path: Metapath) -> bool:
    step = path.steps[0]
    if step.relation.name == NEAR and asker.source.outsider:
        return asker.source.outsider.meaning is not None
    return len(network.step(step).first_row(asker.source).nodes) > 0


def _why_empty(network: Network, asker: Asker, plan: Plan, row: ScoreRow, only_new: bool) -> str:
    members, node = asker.source.members, asker.label
    if plan.routes and not any(_can_start(network, asker, route.path) for route in plan.routes):
        relations = " or ".join(dict.fromkeys(route.path.steps[0].relation.name for route in plan.routes))
        return f"No results: {node} has no {relations} edge on which the path could start."
    if row.best(1, Filter(network.size(plan.target)).without(members if asker.type == plan.target else [])):
        return f"No results: every {plan.target} that is similar to {node} was filtered out or excluded."
    if only_new:
        return f"No results: {node} is already linked to every {plan.target} that the paths lead to."
    along = f" along {', '.join(use.path for use in plan.used)}" if plan.used else ""
    return f"No results: no other {plan.target} has a score above zero with {node}{along}."
