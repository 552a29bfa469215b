"""Routes: a path under a measure, ready to score."""

from dataclasses import dataclass

from hinsearch.engine.network import Network, memoize
from hinsearch.engine.scorer import Scorer
from hinsearch.errors import QueryError
from hinsearch.measures.base import GraphMeasure, Measure, Settings
from hinsearch.model.metapath import NEAR, Metapath
from hinsearch.model.spelling import spell
from hinsearch.support import plugins

# Stands for the measure where a model scores a path in ways of its own.
LEARNED = "learned"
# The place on a path whose nodes explain a result, and the scorer that reaches them.
Waypoint = tuple[int, Scorer]


@dataclass(frozen=True)
class Route:
    path: Metapath
    spelling: str
    measure: str
    scorer: Scorer
    waypoint: Waypoint | None = None


def is_aligner(measure: str) -> bool:
    return measure.lower() not in plugins.installed("measure") and measure.lower() in plugins.installed("aligner")


def measure_named(name: str) -> Measure:
    if is_aligner(name):
        raise QueryError(f"{name} is an aligner. It follows no path, so it takes no examples and explains nothing.")
    return plugins.load("measure", name)()


def _measure_name(path: Metapath, measure: str | None) -> str:
    if measure:
        return measure.lower()
    return "count" if path.uses([NEAR]) else "pathsim" if path.symmetric else "hetesim"


def checked_measure(network: Network, path: Metapath, measure: str | None) -> tuple[str, Measure]:
    """The measure for a path, and its name. By default `pathsim` if it can, `count` with `~`, else `hetesim`."""
    name = _measure_name(path, measure)
    chosen = measure_named(name)
    if chosen.symmetric_only and not path.symmetric:
        raise QueryError(
            f"{name} needs a path that is a half followed by its reverse, and {spell(path, network.schema)!r} is not. "
            "Use the measure hetesim, which takes any path."
        )
    return name, chosen


def check_types(measure: str | None, source: str, target: str) -> None:
    if measure and measure_named(measure).symmetric_only and source != target:
        raise QueryError(f"{measure} compares nodes of one type. From {source} to {target}, use the measure hetesim.")


def walks_freely(measure: str | None) -> bool:
    """Whether a measure walks a whole graph for each ranking."""
    return isinstance(measure_named(measure), GraphMeasure) if measure else False


def suits(measure: str | None, path: Metapath) -> bool:
    return path.symmetric or not measure or not measure_named(measure).symmetric_only


def route(network: Network, path: Metapath, measure: str | None, settings: Settings) -> Route:
    return _route(network, path, _measure_name(path, measure), settings)


@memoize
def _route(network: Network, path: Metapath, measure: str, settings: Settings) -> Route:
    scorer = checked_measure(network, path, measure)[1].along(network, path, settings)
    return Route(path, spell(path, network.schema), measure, scorer)
