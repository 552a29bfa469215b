"""From what a user calls a node to its position, and back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hinsearch.engine.network import Network, memoize
from hinsearch.errors import QueryError, unknown
from hinsearch.nodes.directory import directory_of, fold
from hinsearch.nodes.finder import degrees, finder_of
from hinsearch.results import Node

MAX_CANDIDATES_LISTED = 10
NEAREST_NAMES = 5
MAX_HOMONYMS = 500
NUMBER = (int, float, np.number)


class HasKey(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def id(self) -> str: ...


# A name, `type:id`, a numeric id, or a row of an earlier result.
NodeName = str | int | HasKey


class Place(NamedTuple):
    type: str
    position: int


class Match(NamedTuple):
    type: str
    id: str
    name: str
    edges: int
    score: float


def node_at(network: Network, place: Place) -> Node:
    return Node(place.type, *directory_of(network, place.type).label(place.position))


def key_of(node: object) -> str:
    """The `type:id` of a row of an earlier result. Empty for anything else."""
    return f"{node.type}:{node.id}" if hasattr(node, "id") and hasattr(node, "type") else ""


def resolve(network: Network, node: NodeName, preferred: str | None = None) -> Place:
    """The one node that is meant. A name or a bare id is looked for among the `preferred` type first."""
    text, first, second = node if isinstance(node, str) else key_of(node) or str(node), _with_name, _with_id
    if isinstance(node, NUMBER) and node % 1 == 0:
        # A number is an id, though a film may be called 300. pandas turns integers into floats.
        text, first, second = str(int(node)), _with_id, _with_name
    prefix, _, rest = text.partition(":")
    kind = network.schema.types_by_lower.get(prefix.lower()) if rest else None
    found = (_with_id(network, rest, [kind]) or _with_name(network, rest, [kind])) if kind else []
    if not found and preferred:
        found = first(network, text, [preferred]) or second(network, text, [preferred])
    if len(found) == 1:
        return found[0]
    types = network.schema.types
    name, likely = (rest, [kind]) if kind else (text, [preferred] if preferred else list(types))
    found = (
        found
        or first(network, text, types)
        or second(network, text, types)
        or _by_alias(network).get(fold(text))
        or _with_homonym_number(network, name, likely)
    )
    if not found:
        raise _unknown_node(network, text, name, likely)
    found = [place for place in found if place.type == preferred] or found
    if len(found) > 1:
        raise _ambiguous_node(network, text, found)
    return found[0]


def _with_id(network: Network, text: str, types: Iterable[str]) -> list[Place]:
    return [Place(kind, position) for kind in types for position in directory_of(network, kind).with_id(text)]


def _with_name(network: Network, text: str, types: Iterable[str]) -> list[Place]:
    exact, forgiven = [], []
    for kind in types:
        same, alike = directory_of(network, kind).with_name(text)
        exact += [Place(kind, position) for position in same]
        forgiven += [Place(kind, position) for position in alike]
    return exact or forgiven


def namesake_notes(network: Network, asked: NodeName, found: Node) -> list[str]:
    """A bare name finds the node that has it exactly, though one with a homonym number may be meant."""
    if not isinstance(asked, str) or asked == found.key:
        return []
    namesake = f"{found.name} 0001"
    if not _with_name(network, namesake, [found.type]):
        return []
    return [f"{found} has numbered namesakes, such as {namesake!r}. `hinsearch find` lists them."]


def _with_homonym_number(network: Network, name: str, types: Iterable[str]) -> list[Place]:
    """dblp tells namesakes apart by numbers, as in Jiawei Han 0001."""
    return [place for number in range(1, MAX_HOMONYMS) for place in _with_name(network, f"{name} {number:04}", types)]


@memoize
def _by_alias(network: Network) -> dict[str, list[Place]]:
    """The attribute `aliases` lists a node's other names, joined by `|`."""
    places: dict[str, list[Place]] = {}
    for kind in (kind for kind, names in network.schema.attributes.items() if "aliases" in names):
        for position, (aliases,) in enumerate(network.snapshot.columns(kind, ["aliases"])):
            for alias in set(map(fold, str(aliases).split("|"))) if aliases else ():
                places.setdefault(alias, []).append(Place(kind, position))
    return places


def _ambiguous_node(network: Network, text: str, found: Sequence[Place]) -> QueryError:
    listed = [
        f"{node_at(network, place)} with {degrees(network, place.type)[0][place.position]} edges"
        for place in found[:MAX_CANDIDATES_LISTED]
    ]
    more = "; …" if len(found) > len(listed) else ""
    return QueryError(f"{text!r} fits {len(found)} nodes: {'; '.join(listed)}{more}. Give the one you mean as type:id.")


def _unknown_node(network: Network, text: str, name: str, types: Iterable[str]) -> QueryError:
    prefix, _, rest = text.partition(":")
    if rest and prefix.isidentifier() and prefix.lower() not in network.schema.types_by_lower and rest[0] != " ":
        return QueryError(f"There is no node {text!r}. {unknown('type', prefix, network.schema.types)}")
    near = search_names(network, name, types, NEAREST_NAMES)
    for word in sorted(name.split(), key=len, reverse=True)[:3]:
        near = near or search_names(network, word, types, NEAREST_NAMES)
    listed = "; ".join(str(Node(*match[:3])) for match in near)
    hint = f"The nearest names are: {listed}." if near else "Look for it with `hinsearch find`, or give it as type:id."
    return QueryError(f"There is no node {text!r}. {hint}")


def search_names(network: Network, text: str, types: Iterable[str], k: int) -> list[Match]:
    matches = [
        Match(*node_at(network, Place(kind, position)), edges, score)
        for kind in types
        for score, edges, position in finder_of(network, kind).find(text, k)
    ]
    return sorted(matches, key=lambda match: (-match.score, -match.edges))[:k]
