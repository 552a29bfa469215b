"""The options that say how to score, and the plan that they come to: one scorer, and the paths that it uses."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from hinsearch.defaults import MAX_STEPS, TOLERANCE
from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import Mix, Scorer
from hinsearch.errors import QueryError, UsageError
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.model.parsing import parse_path
from hinsearch.model.spelling import in_words, plural, spell
from hinsearch.search import limits
from hinsearch.search.ranking import PathUse
from hinsearch.search.routes import Route
from hinsearch.support.arguments import as_tuple

# One path, several to be mixed equally, or paths with their weights.
Paths = str | Sequence[str] | Mapping[str, float] | None
Weights = float | Sequence[float] | None
# The same as a value that can key a memo.
WeightedPaths = tuple[tuple[str, float], ...]

MIN_TOLERANCE = 1e-12


class Scoring(NamedTuple):
    """How results are to be scored, as the user said it."""

    paths: WeightedPaths = ()
    to: str | None = None
    measure: str | None = None
    max_steps: int = MAX_STEPS
    tolerance: float = TOLERANCE
    # In place of the above: the relation or path whose missing links are wanted.
    link: str | None = None

    @staticmethod
    def of(path: Paths, weight: Weights, to: str | None, measure: str | None, *rest: Any) -> "Scoring":
        if not (isinstance(to, str | None) and isinstance(measure, str | None)):
            raise QueryError(f"`to=` and `measure=` each take one name, not {to!r} and {measure!r}.")
        return Scoring(weighted_paths(path, weight), to, measure, *rest)

    def metapaths(self, network: Network) -> list[Metapath]:
        return [parsed(network, text) for text, _ in self.paths]

    def source(self, network: Network) -> str | None:
        """The type of the queries, if the options say."""
        return parsed(network, self.paths[0][0]).source if self.paths else None

    def target(self, network: Network) -> str | None:
        """The type of the results, if the options say."""
        if self.to:
            return network.schema.type_named(self.to)
        return parsed(network, self.paths[0][0]).target if self.paths else None

    def settings(self, network: Network) -> Settings:
        if not MIN_TOLERANCE <= self.tolerance < 1:
            raise QueryError(f"The tolerance must be from {MIN_TOLERANCE} to under 1, not {self.tolerance}.")
        return Settings(self.tolerance, network.compiled)


@dataclass(frozen=True)
class Plan:
    source: str
    target: str
    measure: str
    scorer: Scorer
    routes: Sequence[Route] = ()
    used: Sequence[PathUse] = ()
    notes: Sequence[str] = ()
    # Where a score is no weighted sum of the routes' scores: what each route adds to the scores of some results.
    explainer: Callable[[Source, Integers], Floats] | None = None
    # Links whose ends are no results.
    omits: Sequence[Metapath] = ()

    def contributions(self, source: Source, results: Integers) -> Floats:
        """A row for each route, and a column for each result. A further row is for closeness to the examples."""
        if self.explainer:
            return self.explainer(source, results)
        pairs = zip(self.routes, self.used, strict=True)
        added = [use.weight * route.scorer.row(source).at(results) for route, use in pairs]
        return np.reshape(added, (len(self.routes), len(results)))


def path_texts(path: Paths) -> tuple[str, ...]:
    """A row of an earlier result stands for its path."""
    if path is None:
        return ()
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


@memoize
def parsed(network: Network, path: str) -> Metapath:
    return parse_path(path, network.schema)


def given_paths(network: Network, source: str, target: str, scoring: Scoring) -> dict[Metapath, float]:
    """The paths that the user named, each once with its weight."""
    weights: dict[Metapath, float] = {}
    for text, weight in scoring.paths:
        path = parsed(network, text)
        check_ends(text, path, source, target)
        weights[path] = weights.get(path, 0) + weight
    limits.check_paths(network, list(weights), indexed=True)
    limits.check_search(network, list(weights), scoring.measure)
    return weights


def omission_note(network: Network, link: Metapath) -> str:
    return (
        f"This leaves out the {plural(link.target)} that are already linked. "
        f"The path {spell(link, network.schema)} lists them. "
        f"To predict the next ones, use `hinsearch recommend` with the link {link.steps[0].relation.name}."
    )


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
