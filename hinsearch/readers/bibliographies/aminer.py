"""Read AMiner's citation network: as text whose titles start with #*, and as JSON from version 10 on."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hinsearch.readers.bibliographies.json_records import Record, has_keys, read_papers
from hinsearch.readers.bibliographies.papers import Paper, by_name, named, paper_batches, tidy, without_volume
from hinsearch.readers.inputs import Input, Stream, streams_of
from hinsearch.store.batches import Batch

# Some releases spell out #year and #conf. #citation is a count, and no venue.
FIELD = re.compile(r"#(index|year|citation(?=-?\d+\s*$)|conf(?!erence)|[*@tc%])(.*)", re.DOTALL)
SHORT_MARKS = {"year": "t", "conf": "c"}

Fields = dict[str, list[str]]


def recognises_text(file: Input) -> bool:
    return all(re.search(rf"(^|[\r\n])#{mark}", file.head) for mark in (r"\*", "index"))


def read_text(files: list[Input]) -> Iterator[Batch]:
    return paper_batches(_paper(*record, stream) for stream in streams_of(files) for record in _records(stream))


def _records(stream: Stream) -> Iterator[tuple[int, Fields]]:
    """The first line and the fields of each record. A record ends where a title, authors or an id come again."""
    fields: Fields = defaultdict(list)
    start = 0
    for number, line in stream.lines():
        if not (match := FIELD.match(line.lstrip())):
            continue
        mark = SHORT_MARKS.get(match[1], match[1])
        if mark in ("*", "@", "index") and mark in fields:
            yield start, fields
            fields = defaultdict(list)
        if not fields:
            start = number
        fields[mark].append(tidy(match[2]))
    if fields:
        yield start, fields


def _paper(line: int, fields: Fields, stream: Stream) -> Paper:
    key, title, year, authors, venue = (next(iter(fields[mark]), "") for mark in ("index", "*", "t", "@", "c"))
    if not key:
        raise stream.error(line, "the paper has no id. Give it a line that starts with #index.")
    names = authors.split(";" if ";" in authors else ",")
    references = [reference for reference in fields["%"] if reference]
    return Paper(key, title, year, by_name(*names), by_name(without_volume(venue)), references)


def recognises_json(file: Input) -> bool:
    return has_keys(file, "_?id", "title", "authors")


def read_json(files: list[Input]) -> Iterator[Batch]:
    return read_papers(files, "an AMiner paper", _papers)


def _papers(record: Record) -> Iterator[Paper]:
    venue_id, venue = _entity(record.get("venue") or "")
    yield Paper(
        tidy(record["_id"] if "_id" in record else record["id"]),
        tidy(record.get("title")),
        tidy(record.get("year")),
        named(map(_entity, _list(record, "authors"))),
        named([(venue_id, without_volume(tidy(venue)))]),
        [tidy(reference) for reference in _list(record, "references") if tidy(reference)],
    )


def _list(record: Record, key: str) -> list[Record | str]:
    if not isinstance(values := record.get(key) or [], list):
        raise TypeError(f"{key} must be a list")
    return values


def _entity(entity: Record | str) -> tuple[object, object]:
    """The id and the name, whose keys differ between versions."""
    if isinstance(entity, str):
        return None, entity
    return entity.get("id", entity.get("_id")), entity.get("name") or entity.get("name_d") or entity.get("raw")
