"""Turn papers into the nodes and edges of the one schema that all bibliographic formats share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from html import unescape
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.model.placeholders import is_placeholder
from hinsearch.model.schema import Relation
from hinsearch.readers.words import words
from hinsearch.store.batches import Batch, Edges, Nodes

WRITES = Relation("writes", "author", "paper")
PUBLISHED_IN = Relation("published_in", "paper", "venue")
MENTIONS = Relation("mentions", "paper", "term")
HAS_KEYWORD = Relation("has_keyword", "paper", "keyword")
CITES = Relation("cites", "paper", "paper", directed=True)
# Larger batches keep the garbage collector busy.
PAPERS_PER_BATCH = 5_000
YEAR = re.compile(r"[1-9][0-9]{3}")
DOI = re.compile(r"10\.\d{4,9}/[^\s,\]]+")
# The tags that publishers put in titles. Others, such as that of List<T>, are text.
MARKUP = re.compile(r"</?(\w+:\w+|[ibup]|em|su[bp]|inf|scp?|tt|br|span|strong|italic|bold|title|math)\b[^<>]*>", re.I)
# dblp numbers the volumes of a conference: ICDE (1), ECCV (Part II).
VOLUME = re.compile(r" \((?:(?:Part|Vol\.?|Volume) ?)?(?:\d{1,3}|[IVXL]+)\)$")

# An id and a name.
Named = tuple[str, str]


class Paper(NamedTuple):
    id: str
    title: str
    year: str
    authors: Sequence[Named]
    venues: Sequence[Named]
    references: Sequence[str] = ()
    keywords: Sequence[str] = ()
    doi: str = ""

    def identified(self) -> "Paper":
        """The paper with an id: its own, or else its DOI, or else a digest of what is known of it."""
        if self.id or self.doi:
            return self._replace(id=self.id or self.doi)
        known = repr((self.title, self.year, self.authors, self.venues)).casefold()
        return self._replace(id=blake2b(known.encode(), digest_size=8).hexdigest())


def tidy(text: object) -> str:
    """A value as text on one line."""
    # JSON can spell half of a surrogate pair, which is no character.
    return "" if text is None else " ".join(str(text).encode(errors="replace").decode().split())


def without_markup(text: object) -> str:
    return tidy(MARKUP.sub("", unescape(tidy(text))))


def without_volume(venue: str) -> str:
    return VOLUME.sub("", venue)


def doi_in(text: str) -> str:
    return found[0].lower() if (found := DOI.search(text)) else ""


def named(entries: Iterable[tuple[object, object]]) -> list[Named]:
    """Authors or venues from their ids and names. One without an id goes by its name, if that is a real one."""
    tidied = ((tidy(key), tidy(name)) for key, name in entries)
    return [(key or name, name) for key, name in tidied if key or (name and not is_placeholder(name))]


def by_name(*names: str) -> list[Named]:
    return named((None, name) for name in names)


def keywords_in(*lists: str, separator: str = ";") -> list[str]:
    return [key.lower() for text in lists for key, _ in by_name(*text.split(separator))]


def paper_batches(papers: Iterable[Paper]) -> Iterator[Batch]:
    remaining = iter(papers)
    while some := list(islice(remaining, PAPERS_PER_BATCH)):
        yield from _batches(some)


def _batches(papers: list[Paper]) -> Iterator[Batch]:
    given_ids, given_titles, given_years, authors, venues, references, keywords, dois = zip(*papers, strict=True)
    ids = _texts(given_ids)
    titles = _texts(given_titles)
    years = _texts([year[0] if (year := YEAR.match(re.sub("[,. ]", "", text[:5]))) else "" for text in given_years])
    terms = words(titles)
    yield from _listed("author", [author for some in authors for author in some])
    attributes = {"year": years, "doi": _texts(dois)} if any(dois) else {"year": years}
    yield Nodes("paper", pa.table({"id": ids, "name": titles, **attributes}))
    yield from _listed("venue", [venue for some in venues for venue in some])
    yield from _listed("term", [(term, term) for term in pc.unique(terms.flatten()).to_pylist()])
    yield from _listed("keyword", [(keyword, keyword) for some in keywords for keyword in some])
    for relation, lists in (
        (WRITES, _lists([[key for key, _ in some] for some in authors])),
        (PUBLISHED_IN, _lists([[key for key, _ in some] for some in venues])),
        (MENTIONS, terms),
        (HAS_KEYWORD, _lists(keywords)),
        (CITES, _lists(references)),
    ):
        own, others = ids.take(pc.list_parent_indices(lists)), lists.flatten()
        if len(others):
            yield Edges(relation, own, others) if relation.source == "paper" else Edges(relation, others, own)


def _listed(kind: str, nodes: list[Named]) -> Iterator[Nodes]:
    names: dict[str, str] = {}
    for key, name in nodes:
        if not names.get(key):
            names[key] = name
    if names:
        ids, texts = _texts(list(names)), _texts(list(names.values()))
        # Where the names are the ids, the loader need hold them only once.
        yield Nodes(kind, pa.table({"id": ids, "name": ids if texts.equals(ids) else texts}), recurring=True)


def _texts(values: Sequence[str]) -> pa.Array:
    return pa.array(values, pa.string())


def _lists(values: Sequence[Sequence[str]]) -> pa.ListArray:
    return pa.array(values, pa.list_(pa.string()))
