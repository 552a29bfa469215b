"""Read dblp's XML dump or an excerpt of it, and the JSON replies of its publication search."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from html import unescape
from html.entities import name2codepoint
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from hinsearch.readers.bibliographies.json_records import Record, has_keys, read_papers
from hinsearch.readers.bibliographies.papers import (
    PAPERS_PER_BATCH,
    Named,
    Paper,
    named,
    paper_batches,
    tidy,
    without_volume,
)
from hinsearch.readers.inputs import Input, Stream
from hinsearch.readers.xml_records import Element, xml_records
from hinsearch.store.batches import Aliases, Batch, Nodes

PUBLICATIONS = ("article", "inproceedings", "incollection", "book", "phdthesis", "mastersthesis", "data")
RECORDS = (*PUBLICATIONS, "proceedings", "www", "person")
FIELDS = ("author", "title", "year", "journal", "booktitle", "cite")
# dblp's DTD declares the Latin-1 entities of HTML.
STANDARD_DTD = "".join(f'<!ENTITY {name} "&#{code};">' for name, code in name2codepoint.items() if code > 127).encode()
UNKNOWN_REFERENCE = "..."


def recognises_xml(file: Input) -> bool:
    return file.head.startswith("<") and bool(re.search(r"<dblp(person)?[\s>]|<!DOCTYPE dblp|\smdate=", file.head))


def read_xml(files: list[Input]) -> Iterator[Batch]:
    dump = _Dump()
    for batch in paper_batches(dump.papers(files)):
        # A person's own record has the first say on the name.
        yield from dump.take_persons()
        yield batch
    yield from dump.take_persons()
    yield Aliases("author", dump.aliases)
    yield from dump.notes
    if shared := [name for name, meant in dump.aliases.items() if meant is None and "/" not in name]:
        example = f"{len(shared):,}, such as {shared[0]!r}"
        yield f"Names that dblp marks as shared by several persons, and that so are no authors: {example}."
    if dump.left_out:
        counts = ", ".join(f"{count:,} <{tag}>" for tag, count in dump.left_out.items())
        yield f"Records that are no papers were left out: {counts}."


class _Dump:
    """Yields the papers, and keeps what else it meets between them."""

    def __init__(self) -> None:
        # Each person's id and names.
        self.persons: list[tuple[str, list[str]]] = []
        self.person_batches: list[Batch] = []
        self.aliases: dict[str, str | None] = {}
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []

    def papers(self, files: list[Input]) -> Iterator[Paper]:
        for file in files:
            for stream in file.streams():
                for record in xml_records(stream, RECORDS, partial(self._dtd, file.path)):
                    if record.tag in PUBLICATIONS:
                        yield _paper(record, stream, self._author)
                    elif record.get("key", "").startswith("homepages/"):
                        self._keep_person(record)
                    else:
                        self.left_out[record.tag] += 1

    def take_persons(self) -> list[Batch]:
        self._pack_persons()
        taken, self.person_batches = self.person_batches, []
        return taken

    def _author(self, field: Element, name: str) -> Named:
        """A person's page gives pids. The dump has only names, each of which is one person's."""
        if pid := field.get("pid"):
            self.aliases.setdefault(name, pid)
        return pid or name, name

    def _keep_person(self, record: Element) -> None:
        authors = [self._author(field, name) for field in record.iterchildren("author") if (name := _text(field))]
        if record.get("publtype") == "disambiguation":
            self.aliases |= dict.fromkeys((key for author in authors for key in author[::-1]), None)
        elif authors:
            person = authors[0][0]
            self.persons.append((person, [name for _, name in authors]))
            self.aliases |= {key: person for key, _ in authors if key != person}
        # The dump has millions of persons in a row.
        if len(self.persons) == PAPERS_PER_BATCH:
            self._pack_persons()

    def _pack_persons(self) -> None:
        persons, self.persons = self.persons, []
        if persons:
            ids = pa.array([person for person, _ in persons])
            names = pa.array([names[0] for _, names in persons])
            others = ["|".join(names[1:]) for _, names in persons]
            table = pa.table({"id": ids, "name": ids if names.equals(ids) else names, "aliases": others})
            self.person_batches.append(Nodes("author", table, recurring=True))

    def _dtd(self, path: Path, address: str) -> bytes:
        """Wherever the file says that its DTD is, it is looked for only beside the file."""
        local = path.parent / PurePosixPath(address).name
        if local.is_file():
            return b"".join(stream.read(-1) for stream in Input(local).streams())
        self.notes.append(
            f"There is no {local}, so entities such as &uuml; were read_xml as in HTML, as dblp means them."
        )
        return STANDARD_DTD


def _paper(record: Element, stream: Stream, author: Callable[[Element, str], Named]) -> Paper:
    if not (key := record.get("key")):
        raise stream.error(record.sourceline, f"the <{record.tag}> has no key. Give each record one.")
    title = year = ""
    authors = []
    venues = []
    references = []
    for field in record.iterchildren(FIELDS):
        if not (text := _text(field)):
            continue
        match field.tag:
            case "author":
                authors.append(author(field, text))
            case "title":
                title = title or text
            case "year":
                year = text
            case "journal":
                venues.append((text, text))
            case "booktitle":
                venues.append((venue := without_volume(text), venue))
            case "cite" if text != UNKNOWN_REFERENCE:
                references.append(text)
    return Paper(key, title, year, authors, venues, references)


def _text(field: Element) -> str:
    """The text without its markup, on one line."""
    return " ".join(("".join(field.itertext()) if len(field) else field.text or "").split())


def recognises_json(file: Input) -> bool:
    return has_keys(file, "result", "hits")


def read_json(files: list[Input]) -> Iterator[Batch]:
    return read_papers(files, "a reply of dblp's publication search", _papers)


def _papers(reply: Record) -> Iterator[Paper]:
    for hit in _each(reply["result"]["hits"].get("hit")):
        info = hit["info"]
        authors = named(map(_author, _each(info.get("authors", {}).get("author"))))
        venues = named((None, without_volume(unescape(venue))) for venue in _each(info.get("venue")))
        yield Paper(tidy(info["key"]), unescape(tidy(info.get("title"))), tidy(info.get("year")), authors, venues)


def _author(author: Record | str) -> Named:
    # Older replies give only the name.
    return ("", unescape(author)) if isinstance(author, str) else (author.get("@pid", ""), unescape(author["text"]))


def _each(value: Any) -> list[Any]:
    """dblp writes a list of one as the value itself."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
