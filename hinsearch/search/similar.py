"""`similar`, which finds the nodes most like a query, and `recommend`, which finds the links that it lacks."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count, repeat
from typing import Any

from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Filter
from hinsearch.engine.scorer import ScoreRow
from hinsearch.engine.sparse import Stepper
from hinsearch.errors import UsageError
from hinsearch.model.metapath import NEAR, Metapath
from hinsearch.nodes.directory import Directory, directory_of
from hinsearch.results import Node
from hinsearch.search.askers import Asker, Question
from hinsearch.search.explain.reasons import reasons
from hinsearch.search.filters import Restrictions
from hinsearch.search.guided.guide import Examples, guided_plan
from hinsearch.search.planning import link_ends, plan_for
from hinsearch.search.plans import Plan, Scoring, check_ends, omission_note, parsed, path_texts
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
    return _ranking(network, asker, plan, wanted, restrictions, k, why, only_new=bool(plan.omits))


class AlongPath:
    """The commonest question, one node along one path, without the steps that other options need.

    On a small graph, those would take longer than the search.
    """

    def __init__(self, network: Network, path: str, measure: str | None) -> None:
        self._network = network
        self._scoring = Scoring.of(path, None, None, measure)
        self._paths = self._scoring.metapaths(network)
        self._sources = directory_of(network, self._paths[0].source)
        self._targets = directory_of(network, self._paths[0].target)

    @cached_property
    def _plan(self) -> Plan:
        return plan_for(self._network, self._sources.kind, self._scoring)

    @cached_property
    def _first_step(self) -> Stepper:
        return self._network.step(self._paths[0].steps[0]).stepper

    def similar(self, node: str, k: int) -> Ranking:
        k = whole_number("k", k)
        notes: Sequence[str] = ()
        if found := self._sources.with_key(node):
            position, label = found
        else:
            kind, source, label, notes = Question(node).asker(self._network, self._paths)
            check_ends(self._scoring.paths[0][0], self._paths[0], kind, self._targets.kind)
            position = source.members[0]
        plan = self._plan
        nodes, scores = plan.scorer.best_of_node(position, k, position if plan.source == plan.target else -1)
        if not nodes:
            notes = [*notes, _nothing_along(plan, label, len(self._first_step.row(position).nodes) > 0)]
        return Ranking(label, plan.measure, plan.used, _hits(self._targets, nodes, scores), [*notes])


@memoize
def along_path(network: Network, path: str, measure: str | None) -> AlongPath:
    return AlongPath(network, path, measure)


def _hits(targets: Directory, nodes: list[int], scores: list[float]) -> list[Any]:
    ids, names = targets.labels_at(nodes)
    return list(map(Hit._make, zip(count(1), repeat(targets.kind), ids, names, scores)))


def recommend(
    network: Network, question: Question, link: str, restrictions: Restrictions, k: int, why: bool
) -> Ranking:
    k = whole_number("k", k)
    asker = question.asker(network, link_ends(network, str(link)))
    plan = plan_for(network, asker.type, Scoring(link=link))
    wanted = restrictions.for_asker(network, asker, plan.target)
    return _ranking(network, asker, plan, wanted, restrictions, k, why, only_new=True)


def _ranking(
    network: Network,
    asker: Asker,
    plan: Plan,
    wanted: Filter,
    restrictions: Restrictions,
    k: int,
    why: bool,
    only_new: bool,
) -> Ranking:
    row = plan.scorer.row(asker.source)
    best = row.best(k, wanted)
    positions, scores = [node for node, _ in best], [score for _, score in best]
    hits = _hits(directory_of(network, plan.target), positions, scores)
    if why:
        texts = reasons(network, plan, asker, positions)
        hits = [ExplainedHit._make((*hit, text)) for hit, text in zip(hits, texts, strict=True)]
    notes = [*asker.notes, *plan.notes]
    if not asker.source.outsider:
        notes += [omission_note(network, link) for link in plan.omits if _can_start(network, asker, link)][:1]
    if not hits:
        notes.append(_why_empty(network, asker, plan, row, only_new))
    narrowed = plan.explainer and (asker.source.outsider or restrictions.exclude_path)
    used = _usable(network, asker, plan, restrictions) if narrowed else plan.used
    return Ranking(asker.label, plan.measure, used, hits, notes)


def _usable(network: Network, asker: Asker, plan: Plan, restrictions: Restrictions) -> list[PathUse]:
    """Of a model's paths, those that are not excluded, and on which an outside node can start."""
    excluded = [parsed(network, text) for text in path_texts(restrictions.exclude_path)]
    used = [
        use
        for use, route in zip(plan.used, plan.routes, strict=True)
        if route.path not in excluded and (not asker.source.outsider or _can_start(network, asker, route.path))
    ]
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
        return _nothing_along(plan, node, can_start=False)
    if row.best(1, Filter(network.size(plan.target)).without(members if asker.type == plan.target else [])):
        return f"No results: every {plan.target} that is similar to {node} was filtered out or excluded."
    if only_new:
        return f"No results: {node} is already linked to every {plan.target} that the paths lead to."
    return _nothing_along(plan, node, can_start=True)


def _nothing_along(plan: Plan, node: Node, can_start: bool) -> str:
    if not can_start:
        relations = " or ".join(dict.fromkeys(route.path.steps[0].relation.name for route in plan.routes))
        return f"No results: {node} has no {relations} edge on which the path could start."
    along = f" along {', '.join(use.path for use in plan.used)}" if plan.used else ""
    return f"No results: no other {plan.target} has a score above zero with {node}{along}."
