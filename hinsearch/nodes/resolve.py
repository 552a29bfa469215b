"""From what a user calls a node to its position, and back."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hinsearch.engine.network import Network, memoize
from hinsearch.errors import QueryError, unknown
from hinsearch.nodes.directory import Directory, directory_of
from hinsearch.nodes.finder import finder_of, finders_of
from hinsearch.nodes.names import could_be_called, fold, surname_last, with_full_number, without_number, words
from hinsearch.nodes.neighbours import abouts, degrees
from hinsearch.results import Node

MAX_CANDIDATES_LISTED = 10
MAX_OTHERS_NOTED = 3
NEAREST_NAMES = 5
# One word may stand for a short name, as SIGMOD does for SIGMOD Conference. Types with more nodes are not searched.
MAX_SHORT_NAME_WORDS = 4
MAX_NODES_KNOWN_BY_A_WORD = 20_000
# Such a node must have this many times the edges of the one whose whole name the word is.
PROMINENCE = 10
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


class MatchFields(NamedTuple):
    type: str
    id: str
    name: str
    edges: int
    score: float


class Match(MatchFields):
    """A node that `find` found. `about` tells it from its namesakes, and is not one of the tuple's five items."""

    about = ""


def node_at(network: Network, place: Place) -> Node:
    return Node(place.type, *directory_of(network, place.type).label(place.position))


def key_of(node: object) -> str:
    """The `type:id` of a row of an earlier result. Empty for anything else."""
    return f"{node.type}:{node.id}" if hasattr(node, "id") and hasattr(node, "type") else ""


def about(network: Network, places: Sequence[Place]) -> list[str]:
    """For each node, a line that tells it from its namesakes."""
    lines: dict[Place, str] = {}
    for kind in {place.type for place in places}:
        own = [place for place in places if place.type == kind]
        lines.update(zip(own, abouts(network, kind, [place.position for place in own]), strict=True))
    return [lines[place] for place in places]


def resolve(network: Network, node: NodeName, preferred: str | None = None, *, guess: bool = True) -> Place:
    """The one node that is meant. A name or a bare id is looked for among the `preferred` type first.

    Without `guess`, only case, accents and a missing homonym number are forgiven.
    """
    # A number is an id first, though a film may be called 300. pandas turns integers into floats.
    if isinstance(node, NUMBER) and node % 1 == 0:
        text = str(int(node))
        lookups = (_with_id, _with_name)
    else:
        text = node if isinstance(node, str) else key_of(node) or str(node)
        lookups = (_with_name, _with_id)
    kind, name = _split_type(network, text)
    found = (_with_id(network, name, [kind]) or _with_name(network, name, [kind])) if kind else []
    if not found and preferred:
        found = lookups[0](network, text, [preferred]) or lookups[1](network, text, [preferred])
    if len(found) == 1:
        return found[0]

    types = list(network.schema.types)
    likely = [meant] if (meant := kind or preferred) else types
    if not found:
        found = lookups[0](network, text, types) or lookups[1](network, text, types)
        if guess and len(found) == 1:
            found = _better_meant(network, text, found[0], preferred)
    found = found or _by_alias(network).get(fold(text)) or _look_up(network, likely, Directory.numbered, name)
    if not found and guess:
        found = _spelled_otherwise(network, name, likely)
    if not found:
        raise _unknown_node(network, text, name, likely)
    found = [place for place in found if place.type == preferred] or found
    if len(found) > 1:
        raise _ambiguous_node(network, text, found)
    return found[0]


def namesake_notes(network: Network, asked: NodeName, found: Node) -> list[str]:
    """Say so if a name was taken for another, and if it may have meant other nodes than the one that was found."""
    if not isinstance(asked, str) or asked == found.key:
        return []
    kind, name = _split_type(network, asked)
    if name == found.id != found.name:
        return []
    notes = []
    if found.name not in (name, asked) and fold(name) not in (fold(found.name), fold(without_number(found.name))):
        notes.append(f"Took {asked!r} to mean {found}.")
    if numbered := _look_up(network, [found.type], Directory.numbered, found.name):
        names = [repr(node_at(network, place).name) for place in _by_edges(network, numbered)[:MAX_OTHERS_NOTED]]
        count = f"{len(numbered)} numbered namesakes, such as" if len(numbered) > 1 else "a numbered namesake,"
        notes.append(f"{found} has {count} {', '.join(names)}. `hinsearch find` tells them apart.")
    if not kind and (others := _other_meanings(network, name, found)):
        listed = " or ".join(str(node_at(network, place)) for place in others[:MAX_OTHERS_NOTED])
        notes.append(f"{asked!r} may also mean {listed}.")
    return notes


def search_names(network: Network, text: str, types: Iterable[str], k: int) -> list[Match]:
    best = _best_named(network, text, types, k)
    matches = [Match(*node_at(network, place), edges, score) for place, (score, edges) in best.items()]
    for match, line in zip(matches, about(network, list(best)), strict=True):
        match.about = line
    return matches


def _best_named(network: Network, text: str, types: Iterable[str], k: int) -> dict[Place, tuple[float, int]]:
    """The k nodes whose names fit best, each with its score and its number of edges."""
    found = {
        Place(kind, position): (score, edges)
        for kind, finder in finders_of(network, tuple(types)).items()
        for score, edges, position in finder.find(text, k)
    }
    return {place: found[place] for place in sorted(found, key=found.__getitem__, reverse=True)[:k]}


def _split_type(network: Network, text: str) -> tuple[str | None, str]:
    prefix, _, rest = text.partition(":")
    kind = network.schema.types_by_lower.get(prefix.lower()) if rest else None
    return kind, rest if kind else text


def _look_up(
    network: Network, types: Iterable[str], lookup: Callable[[Directory, str], list[int]], text: str
) -> list[Place]:
    return [Place(kind, position) for kind in types for position in lookup(directory_of(network, kind), text)]


def _with_id(network: Network, text: str, types: Iterable[str]) -> list[Place]:
    return _look_up(network, types, Directory.with_id, text)


def _with_name(network: Network, text: str, types: Iterable[str]) -> list[Place]:
    exact = []
    forgiven = []
    for kind in types:
        same, alike = directory_of(network, kind).with_name(text)
        exact += [Place(kind, position) for position in same]
        forgiven += [Place(kind, position) for position in alike]
    return exact or forgiven


@memoize
def _by_alias(network: Network) -> dict[str, list[Place]]:
    """The attribute `aliases` lists a node's other names, joined by `|`."""
    places: dict[str, list[Place]] = {}
    for kind in (kind for kind, names in network.schema.attributes.items() if "aliases" in names):
        for position, (aliases,) in enumerate(network.snapshot.columns(kind, ["aliases"])):
            for alias in set(map(fold, str(aliases).split("|"))) if aliases else ():
                places.setdefault(alias, []).append(Place(kind, position))
    return places


def _spelled_otherwise(network: Network, text: str, types: Sequence[str]) -> list[Place]:
    """The nodes that have the name with other separators or, failing those, the people who could be called so."""
    name = surname_last(text)
    for spelling in dict.fromkeys([text, with_full_number(text), name]):
        for lookup in (Directory.with_other_separators, Directory.numbered):
            if found := _look_up(network, types, lookup, spelling):
                return found
    if len(words(name)) < 2:
        return []
    relatives = [Place(kind, node) for kind in types for node in finder_of(network, kind).with_word(words(name)[-1])]
    return [place for place in relatives if could_be_called(node_at(network, place).name, name)]


def _better_meant(network: Network, text: str, found: Place, preferred: str | None) -> list[Place]:
    """SIGMOD is the venue that writes it so, rather than the title word sigmod."""
    node = node_at(network, found)
    if preferred:
        return [place for place in _known_by(network, text) if place.type == preferred] or [found]
    if text in (node.name, node.id):
        return [found]
    rivals = [place for place in _other_meanings(network, text, node) if text in node_at(network, place).name]
    edges = [_edges(network, place) for place in rivals]
    return rivals[:1] if rivals and 2 * edges[0] > sum(edges) else [*rivals, found]


def _other_meanings(network: Network, word: str, found: Node) -> list[Place]:
    """The other nodes that have the word in a short name and are worth a mention, the best connected first."""
    if not (known := _known_by(network, word)):
        return []
    (place,) = _with_id(network, found.id, [found.type])
    if fold(word) == fold(found.name):
        rivals = [other for other in known if other.type != found.type]
        others = [other for other in rivals if _edges(network, other) >= PROMINENCE * max(_edges(network, place), 1)]
    else:
        others = [other for other in known if other.type == found.type and other != place]
        others += _with_name(network, word, network.schema.types)
    return _by_edges(network, others)


def _known_by(network: Network, word: str) -> list[Place]:
    return _short_names(network).get(fold(word), []) if word.isalpha() else []


@memoize
def _short_names(network: Network) -> dict[str, list[Place]]:
    """For each word, the nodes of small types that have it in a short name."""
    places: dict[str, list[Place]] = {}
    for kind in network.schema.types:
        if (size := network.size(kind)) <= MAX_NODES_KNOWN_BY_A_WORD:
            for position, name in enumerate(directory_of(network, kind).names(0, size)):
                for word in set(words(name)) if name.count(" ") < MAX_SHORT_NAME_WORDS else ():
                    places.setdefault(word, []).append(Place(kind, position))
    return places


def _edges(network: Network, place: Place) -> int:
    return int(degrees(network, place.type)[0][place.position])


def _by_edges(network: Network, places: Sequence[Place]) -> list[Place]:
    return sorted(places, key=lambda place: -_edges(network, place))


def _listed(network: Network, places: Sequence[Place]) -> str:
    lines = zip(places, about(network, places), strict=True)
    return "; ".join(f"{node_at(network, place)} [{line or 'no links'}]" for place, line in lines)


def _ambiguous_node(network: Network, text: str, found: Sequence[Place]) -> QueryError:
    listed = _listed(network, _by_edges(network, found)[:MAX_CANDIDATES_LISTED])
    more = f" `hinsearch find` lists all with `k={len(found)}`." if len(found) > MAX_CANDIDATES_LISTED else ""
    return QueryError(f"{text!r} fits {len(found)} nodes: {listed}. Give the one you mean as type:id.{more}")


def _unknown_node(network: Network, text: str, name: str, types: Iterable[str]) -> QueryError:
    prefix, _, rest = text.partition(":")
    if rest and prefix.isidentifier() and prefix.lower() not in network.schema.types_by_lower and rest[0] != " ":
        return QueryError(f"There is no node {text!r}. {unknown('type', prefix, network.schema.types)}")
    longest_words = sorted(name.split(), key=len, reverse=True)[:3]
    for part in [name, *longest_words]:
        if near := list(_best_named(network, part, types, NEAREST_NAMES)):
            return QueryError(f"There is no node {text!r}. The nearest names are: {_listed(network, near)}.")
    return QueryError(f"There is no node {text!r}. Look for it with `hinsearch find`, or give it as type:id.")
