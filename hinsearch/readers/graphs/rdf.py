"""Read RDF as N-Triples, N-Quads, Turtle or TriG. No address that a file names is ever opened."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from hinsearch.errors import InputError, TooLargeError
from hinsearch.readers.graphs.labelled import MAX_LABELS, Direction
from hinsearch.readers.graphs.property_graph import PropertyGraph
from hinsearch.readers.inputs import Input, Stream, read_errors
from hinsearch.readers.names import UNTYPED, listing, unused
from hinsearch.store.batches import Batch

SYNTAXES = {".nt": "TURTLE", ".ttl": "TURTLE", ".n3": "TURTLE", ".nq": "N_QUADS", ".trig": "TRIG"}
START = re.compile(r"^(@prefix |@base |PREFIX \S*: *<|(<[^\s<>]+>|_:\S+)\s+<[^\s<>]+>\s.*\.\s*$)", re.MULTILINE)
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
# Classes that say nothing of a node.
GENERAL = ("Thing", "NamedIndividual", "Resource")
# Relative addresses are resolved against this, and lose it again.
BASE = "relative:/"
# A long prefix would be repeated in each triple.
MAX_ADDRESS = 4096
MAX_ATTRIBUTES = 200


def recognises(file: Input) -> bool:
    return file.name.suffix in SYNTAXES or bool(START.search(file.head))


def read(files: list[Input]) -> Iterator[Batch]:
    resources = _Resources()
    for file in files:
        for stream in file.streams():
            resources.read(stream, SYNTAXES.get(file.name.suffix, "TURTLE"))
    return resources.batches()


class _LocalNames(dict[str, str]):
    """The last part of each address, with a number where two addresses end alike."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __missing__(self, address: str) -> str:
        if len(self) > MAX_LABELS:
            raise TooLargeError(
                f"The RDF has over the limit of {MAX_LABELS:,} classes or properties. Load a part of it."
            )
        self[address] = name = unused(_local_name(address), self._taken)
        self._taken.add(name.lower())
        return name


def _local_name(address: str) -> str:
    return unquote(re.split("[#/:]", address.rstrip("#/"))[-1]) or address


class _Resources:
    def __init__(self) -> None:
        self._graph = PropertyGraph()
        # Each node's literals, and its classes.
        self._values: dict[str, dict[str, str]] = defaultdict(dict)
        self._classes: dict[str, list[str]] = defaultdict(list)
        self._in_english: set[str] = set()
        self._class_names = _LocalNames()
        self._relation_names = _LocalNames()
        self._attribute_names = _LocalNames()
        self._blanks: dict[tuple[str, str], str] = {}

    def read(self, stream: Stream, syntax: str) -> None:
        import pyoxigraph as ox

        def key(term: Any) -> str:
            if isinstance(term, ox.BlankNode):
                # A blank node's name holds only within its file.
                return self._blanks.setdefault((stream.name, term.value), f"_:b{len(self._blanks) + 1}")
            if not isinstance(term, ox.NamedNode) or len(term.value) > MAX_ADDRESS:
                raise InputError(
                    f"{stream.name} has a quoted triple, or an address of over {MAX_ADDRESS:,} characters."
                )
            return term.value.removeprefix(BASE)

        text: Any = _Text(stream)
        try:
            with read_errors(stream.name):
                for quad in ox.parse(text, getattr(ox.RdfFormat, syntax), base_iri=BASE, lenient=True):
                    subject, predicate, value = key(quad.subject), key(quad.predicate), quad.object
                    if isinstance(value, ox.Literal):
                        self._literal(subject, predicate, value)
                    else:
                        self._link(subject, predicate, key(value))
        except SyntaxError as error:
            raise stream.error(error.lineno, f"the RDF is broken or cut short: {error.msg:.200}.") from error
        except MemoryError as error:
            raise TooLargeError(f"{stream.name} has a term that is too long: {error}.") from error

    def batches(self) -> Iterator[Batch]:
        uses = Counter(name for values in self._values.values() for name in values if name != LABEL)
        kept = dict(uses.most_common(MAX_ATTRIBUTES))
        if len(kept) < len(uses):
            rare = [name for name in uses if name not in kept]
            yield f"Only the {MAX_ATTRIBUTES} commonest literal properties were kept, and not {listing(rare)}."
        for node, values in self._values.items():
            kind, *others = sorted(dict.fromkeys(self._classes.pop(node, [UNTYPED])), key=GENERAL.__contains__)
            name = values.get(LABEL) or values.get("name") or _local_name(node)
            attributes = {heading: value for heading, value in values.items() if heading in kept}
            self._graph.add_node(node, node, kind, attributes | {"name": name, "labels": ";".join(others)})
        yield from self._graph.batches()

    def _literal(self, node: str, predicate: str, literal: Any) -> None:
        """The first value is kept, except that a label in English replaces one in another language."""
        values = self._values[node]
        if predicate != LABEL:
            values.setdefault(self._attribute_names[predicate], literal.value)
        elif node not in self._in_english and (literal.language or "en").partition("-")[0] == "en":
            values[LABEL] = literal.value
            self._in_english.add(node)
        else:
            values.setdefault(LABEL, literal.value)

    def _link(self, node: str, predicate: str, other: str) -> None:
        self._values.setdefault(node, {})
        if predicate == TYPE:
            self._classes[node].append(self._class_names[other])
        else:
            self._values.setdefault(other, {})
            self._graph.add_edge(node, self._relation_names[predicate], other, Direction.WITHIN_TYPE)


class _Text:
    """A stream for the parser, which takes neither a byte-order mark nor another encoding."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._quoted_triples = 0

    def read(self, size: int) -> bytes:
        # A character takes up to four bytes.
        text = self._stream.read_text(max(size // 4, 1))
        # Triples that are quoted within each other very deeply would crash the parser before one could be refused.
        self._quoted_triples += text.count("<<(")
        if self._quoted_triples > 1000:
            raise InputError(f"{self._stream.name} has quoted triples, which are not read.")
        return text.encode()
