"""Choose the plan for a query without examples: along the paths that it names, or by a learned model."""

import re
from dataclasses import replace

from hinsearch.engine.network import Network, memoize
from hinsearch.errors import QueryError, UsageError, unknown
from hinsearch.model.metapath import ANY, NEAR, Metapath, Step, Stop
from hinsearch.search import limits
from hinsearch.search.candidates import affordable, candidate_paths, shortest_paths
from hinsearch.search.learned.default import learned
from hinsearch.search.learned.plans import blend_plan, link_plan
from hinsearch.search.learned.recipes import Recipe, default_recipe
from hinsearch.search.plans import Plan, Scoring, WeightedPaths, given_paths, mixed, parsed
from hinsearch.search.routes import is_aligner, measure_named, route
from hinsearch.support.arguments import whole_number
from hinsearch.support.progress import track


@memoize
def plan_for(network: Network, source: str, scoring: Scoring) -> Plan:
    """The plan for queries from one type."""
    target = scoring.target(network) or source
    measure, settings = scoring.measure, scoring.settings(network)
    if scoring.link is not None:
        return link_plan(network, link_from(network, source, scoring))
    if measure and is_aligner(measure):
        return _by_aligner(network, source, target, scoring.paths, measure.lower())
    if scoring.paths:
        weights = given_paths(network, source, target, scoring)
        return mixed(network, [(route(network, path, measure, settings), weight) for path, weight in weights.items()])
    limits.check_walks(network, [], measure)
    if measure and (scorer := measure_named(measure).across(network, source, target, settings)):
        return Plan(source, target, measure.lower(), scorer)
    if not measure and (recipe := recipe_for(network, source, target, scoring.max_steps)):
        model = learned(network, recipe)
        return replace(
            blend_plan(network, model.blend, model.shares), omits=recipe.taught_by if recipe.only_new else ()
        )
    candidates, notes = candidate_paths(network, source, target, measure, scoring.max_steps)
    limits.check_search(network, candidates, measure)
    routes = [route(network, path, measure, settings) for path in track(candidates, "Preparing the paths")]
    return mixed(network, [(each, 1 / len(routes)) for each in routes], notes)


def _by_aligner(network: Network, source: str, target: str, paths: WeightedPaths, method: str) -> Plan:
    from hinsearch.align.query import aligner_scorer

    cause = f"{method} is an aligner, which would align both networks while others wait."
    limits.refuse(network, f"{cause} Ask lookup for a stored alignment,")
    if paths:
        raise QueryError(f"{method} is an aligner, and follows no path. Name the other network's type with `to=`.")
    scorer, notes = aligner_scorer(network, source, target, method)
    return Plan(source, target, method, scorer, notes=notes)


@memoize
def recipe_for(network: Network, source: str, target: str, max_steps: int) -> Recipe | None:
    """None where nothing can be learned: no path tells the nodes apart, or the way leads across guessed links."""
    shortest = shortest_paths(network, source, target)
    if source != target and any(path.uses(network.guessed) or not affordable(network, path) for path in shortest):
        return None
    return default_recipe(network, shortest, whole_number("max_steps", max_steps))


def link_ends(network: Network, link: str) -> list[Metapath]:
    """What a link may mean: a path, or a relation forwards and then backwards."""
    names = {name.lower(): name for name in network.schema.relations}
    if (name := names.get(link.strip().lower())) is None:
        try:
            return [parsed(network, link)]
        except QueryError as error:
            if not re.fullmatch(r"\w+", link) or (link.isupper() and link.isalpha()):
                raise
            raise QueryError(f"{unknown('relation', link, names.values())} A link may also be a path.") from error
    relation = network.schema.relations[name]
    forward = Metapath((Step(relation, True, Stop(relation.source), Stop(relation.target)),))
    return [forward, forward.reversed()]


def link_from(network: Network, source: str, scoring: Scoring) -> Metapath:
    if scoring.paths or scoring.measure or scoring.to:
        raise UsageError("A link's model chooses the paths and measures. Give either `link=` or those options.")
    readings = link_ends(network, str(scoring.link))
    link = next((path for path in readings if path.source == source), None)
    if link is None:
        starts = " or ".join(dict.fromkeys(path.source for path in readings))
        raise QueryError(f"The link {scoring.link!r} starts at {starts}, but the query is of type {source}.")
    if link.uses([ANY, NEAR]):
        raise QueryError("A link is made of relations that can be hidden and found again, so it cannot take * or ~.")
    limits.check_paths(network, [link], indexed=False)
    return link
