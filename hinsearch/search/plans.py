"""From the options that `similar` and `join` share to one scorer, and the filter on its results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any, TypeGuard

from hinsearch.engine.arrays import Mask
from hinsearch.engine.mix import Mix
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.scorer import Scorer
from hinsearch.errors import QueryError, UsageError
from hinsearch.measures.base import Settings
from hinsearch.model.conditions import parse_conditions
from hinsearch.model.metapath import Metapath, Stop
from hinsearch.model.parsing import parse_path
from hinsearch.model.spelling import in_words
from hinsearch.search.candidates import candidate_paths
from hinsearch.search.ranking import PathUse
from hinsearch.search.routes import Route, is_aligner, measure_named, route
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.progress import track

# One path, several to be mixed equally, or paths with their weights.
Paths = str | Sequence[str] | Mapping[str, float] | None
Weights = float | Sequence[float] | None
# The same as a value that can key a memo.
WeightedPaths = tuple[tuple[str, float], ...]
Conditions = str | Sequence[str] | None

MIN_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Plan:
    source: str
    target: str
    measure: str
    scorer: Scorer
    routes: Sequence[Route] = ()
    used: Sequence[PathUse] = ()
    notes: Sequence[str] = ()


def path_texts(path: Paths) -> tuple[str, ...]:
    """A row of an earlier result stands for its path."""
    return tuple(str(getattr(each, "path", each)) for each in as_tuple(path))


def weighted_paths(path: Paths, weight: Weights = None) -> WeightedPaths:
    if isinstance(path, str) and weight is None:
        return ((path, 1.0),)
    if is_keyed(weight):
        raise UsageError("Give weights by path as `path=` alone, such as {'APA': 0.8, 'APVPA': 0.2}.")
    paths, weights = path_texts(path), as_tuple(weight)
    if is_keyed(path) and not weights:
        paths, weights = path_texts(list(path.keys())), tuple(each for _, each in path.items())
    elif not weights:
        return tuple((text, 1 / len(paths)) for text in paths)
    elif is_keyed(path) or len(weights) != len(paths):
        raise UsageError("Give one weight for each path.")
    if not all(isinstance(each, Real) and 0 <= float(each) < math.inf for each in weights) or not any(weights):
        raise QueryError("The weights of paths must be numbers from 0, and one must be above 0.")
    return tuple((text, float(each)) for text, each in zip(paths, weights, strict=True) if each)


def is_keyed(values: Any) -> TypeGuard[Mapping[str, float]]:
    """A dict, or a pandas series with texts as its index."""
    if hasattr(values, "iloc"):
        return all(isinstance(label, str) for label in values.index)
    return isinstance(values, Mapping)


@lru_cache
def settings_of(tolerance: float, compiled: bool) -> Settings:
    if not MIN_TOLERANCE <= tolerance < 1:
        raise QueryError(f"The tolerance must be from {MIN_TOLERANCE} to under 1, not {tolerance}.")
    return Settings(tolerance, compiled)


@memoize
def parsed(network: Network, path: str) -> Metapath:
    return parse_path(path, network.schema)


def target_type(network: Network, paths: WeightedPaths, to: str | None) -> str | None:
    """The type of the results, if the options say."""
    if to:
        return network.schema.type_named(to)
    return parsed(network, paths[0][0]).target if paths else None


@memoize
def plan_for(
    network: Network,
    source: str,
    paths: WeightedPaths,
    to: str | None,
    measure: str | None,
    max_steps: int,
    settings: Settings,
) -> Plan:
    """The plan for queries from one type. Without paths: the whole graph, or a mix of the candidate paths."""
    target = target_type(network, paths, to) or source
    if measure and is_aligner(measure):
        return _by_aligner(network, source, target, paths, measure.lower())
    if paths:
        return _along_given(network, source, target, paths, measure, settings)
    if measure and (scorer := measure_named(measure).across(network, source, target, settings)):
        return Plan(source, target, measure.lower(), scorer)
    candidates, notes = candidate_paths(network, source, target, measure, whole_number("max_steps", max_steps))
    routes = [route(network, path, measure, settings) for path in track(candidates, "Preparing the paths")]
    return mixed(network, [(each, 1 / len(routes)) for each in routes], notes)


def _by_aligner(network: Network, source: str, target: str, paths: WeightedPaths, method: str) -> Plan:
    from hinsearch.align.query import aligner_scorer

    if paths:
        raise QueryError(f"{method} is an aligner, and follows no path. Name the other network's type with `to=`.")
    scorer, notes = aligner_scorer(network, source, target, method)
    return Plan(source, target, method, scorer, notes=notes)


def _along_given(
    network: Network, source: str, target: str, paths: WeightedPaths, measure: str | None, settings: Settings
) -> Plan:
    weights: dict[Metapath, float] = {}
    for text, weight in paths:
        path = parsed(network, text)
        check_ends(text, path, source, target)
        weights[path] = weights.get(path, 0) + weight
    return mixed(network, [(route(network, path, measure, settings), weight) for path, weight in weights.items()])


def check_ends(text: str, path: Metapath, source: str, target: str) -> None:
    if path.source != source:
        raise QueryError(f"The path {text!r} starts at {path.source}, but the query is of type {source}.")
    if path.target != target:
        raise QueryError(f"The path {text!r} ends at {path.target}, but the results are to be of type {target}.")


def mixed(network: Network, routes: Sequence[tuple[Route, float]], notes: Sequence[str] = ()) -> Plan:
    """The plan that scores by the weighted sum of some routes between the same two types."""
    first, first_weight = routes[0]
    alone = len(routes) == 1 and first_weight == 1
    parts = [(part.scorer, weight) for part, weight in routes]
    scorer = first.scorer if alone else Mix(parts, network.size(first.path.target))
    used = [PathUse(part.spelling, weight, part.measure, in_words(part.path)) for part, weight in routes]
    measure = "+".join(dict.fromkeys(use.measure for use in used))
    return Plan(first.path.source, first.path.target, measure, scorer, [part for part, _ in routes], used, notes)


def allowed_by(network: Network, kind: str, where: Conditions) -> Mask | None:
    """Which nodes of a type meet all the conditions, or None if there are none."""
    if not where:
        return None
    conditions = {each for text in as_tuple(where) for each in parse_conditions(text, kind, network.schema)}
    return network.mask(Stop(kind, tuple(sorted(conditions))))
