"""`explain`: how two nodes are related."""

from collections.abc import Sequence

from hinsearch.engine.network import Network
from hinsearch.errors import TooLargeError
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.nodes.resolve import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.search.candidates import MAX_CANDIDATES
from hinsearch.search.explain.explanation import Explanation, labelled
from hinsearch.search.explain.instances import connect
from hinsearch.search.plans import check_ends, parsed, path_texts
from hinsearch.search.routes import check_types, suits, walks_freely
from hinsearch.search.tracing import few_paths, trace
from hinsearch.support.arguments import whole_number

MAX_INSTANCES = 100


def explain(
    network: Network,
    a: NodeName,
    b: NodeName,
    *,
    path: str | Sequence[str] | None,
    measure: str | None,
    k: int,
    max_steps: int,
) -> Explanation:
    if (k := whole_number("k", k)) > MAX_INSTANCES:
        raise TooLargeError(f"explain shows up to {MAX_INSTANCES} instances of a path, not {k:,}. Lower k.")
    texts = path_texts(path)
    given = [parsed(network, text) for text in texts]
    source = resolve(network, a, given[0].source if given else None)
    target = resolve(network, b, given[0].target if given else source.type)
    for text, each in zip(texts, given, strict=True):
        check_ends(text, each, source.type, target.type)
    paths, notes = (given, []) if given else joining_paths(network, source, target, measure, max_steps)
    settings = Settings(compiled=network.compiled)
    found = [
        labelled(network, connection)
        for each in dict.fromkeys(paths)
        if (connection := connect(network, each, measure, settings, source.position, target.position, k))
    ]
    found.sort(key=lambda part: (len(part.instances[0].relations), -part.score))
    ends = node_at(network, source), node_at(network, target)
    if not found:
        tried = f"along {', '.join(texts)}" if given else f"of up to {max_steps} steps"
        hint = "Try without `path=`." if given else "Try a greater `max_steps=`."
        notes = [f"No path {tried} was found between {ends[0]} and {ends[1]}. {hint}"]
        if walks_freely(measure):
            notes.append(f"{measure} also counts longer walks, so `similar` may still give the two a score.")
    doubts = [*namesake_notes(network, a, ends[0]), *namesake_notes(network, b, ends[1])]
    return Explanation(*ends, found, [*doubts, *notes])


def joining_paths(
    network: Network, source: Place, target: Place, measure: str | None, max_steps: int
) -> tuple[list[Metapath], list[str]]:
    """The paths that may join two nodes, and a note if some were left out."""
    check_types(measure, source.type, target.type)
    max_steps, notes = whole_number("max_steps", max_steps), []
    paths = few_paths(network, source.type, target.type, max_steps, MAX_CANDIDATES)
    if paths is None:
        paths = trace(network, *source, target.type, [target.position], max_steps)
    paths = [path for path in paths if suits(measure, path)]
    if len(paths) > MAX_CANDIDATES:
        notes = [f"These are the {MAX_CANDIDATES} strongest of {len(paths)} paths traced. Name others with `path=`."]
    return paths[:MAX_CANDIDATES], notes
