"""Turn papers into the nodes and edges of the one schema that all bibliographic formats share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.model.schema import Relation
from hinsearch.readers.words import words
from hinsearch.store.batches import Batch, Edges, Nodes

WRITES = Relation("writes", "author", "paper")
PUBLISHED_IN = Relation("published_in", "paper", "venue")
MENTIONS = Relation("mentions", "paper", "term")
CITES = Relation("cites", "paper", "paper", directed=True)
# Larger batches keep the garbage collector busy.
PAPERS_PER_BATCH = 5_000
YEAR = re.compile(r"[1-9][0-9]{3}")

# An id and a name.
Named = tuple[str, str]


class Paper(NamedTuple):
    id: str
    title: str
    year: str
    authors: Sequence[Named]
    venues: Sequence[Named]
    references: Sequence[str] = ()


def tidy(text: object) -> str:
    """A value as text on one line."""
    # JSON can spell half of a surrogate pair, which is no character.
    return "" if text is None else " ".join(str(text).encode(errors="replace").decode().split())


def named(entries: Iterable[tuple[object, object]]) -> list[Named]:
    """Authors or venues from their ids and names. One without an id is known by its name."""
    tidied = ((tidy(key), tidy(name)) for key, name in entries)
    return [(key or name, name) for key, name in tidied if key or name]


def paper_batches(papers: Iterable[Paper]) -> Iterator[Batch]:
    remaining = iter(papers)
    while some := list(islice(remaining, PAPERS_PER_BATCH)):
        yield from _batches(some)


def _batches(papers: list[Paper]) -> Iterator[Batch]:
    given_ids, given_titles, given_years, authors, venues, references = zip(*papers, strict=True)
    ids = _texts(given_ids)
    titles = _texts(given_titles)
    years = _texts([year[0] if (year := YEAR.match(text)) else "" for text in given_years])
    terms = words(titles)
    yield from _listed("author", dict(author for some in authors for author in some))
    yield Nodes("paper", pa.table({"id": ids, "name": titles, "year": years}))
    yield from _listed("venue", dict(venue for some in venues for venue in some))
    yield from _listed("term", {term: term for term in pc.unique(terms.flatten()).to_pylist()})
    for relation, lists in (
        (WRITES, _lists([[key for key, _ in some] for some in authors])),
        (PUBLISHED_IN, _lists([[key for key, _ in some] for some in venues])),
        (MENTIONS, terms),
        (CITES, _lists(references)),
    ):
        own = ids.take(pc.list_parent_indices(lists))
        others = lists.flatten()
        if len(others):
            yield Edges(relation, own, others) if relation.source == "paper" else Edges(relation, others, own)


def _listed(kind: str, names: dict[str, str]) -> Iterator[Nodes]:
    if names:
        ids = _texts(list(names))
        texts = _texts(list(names.values()))
        # Where the names are the ids, the loader need hold them only once.
        yield Nodes(kind, pa.table({"id": ids, "name": ids if texts.equals(ids) else texts}), recurring=True)


def _texts(values: Sequence[str]) -> pa.Array:
    return pa.array(values, pa.string())


def _lists(values: Sequence[Sequence[str]]) -> pa.ListArray:
    return pa.array(values, pa.list_(pa.string()))
