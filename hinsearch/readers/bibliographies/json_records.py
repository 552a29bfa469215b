"""Stream JSON records: one, one a line, or a list of any length."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hinsearch.readers.bibliographies.papers import Paper, paper_batches
from hinsearch.readers.inputs import Input, Stream, streams_of
from hinsearch.store.batches import Batch

BLOCK = 2**20
MAX_RECORD = 2**26
BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
# MongoDB's shell, which wrote AMiner's version 13, spells 2005 as NumberInt(2005).
MONGO_NUMBER = re.compile(r'("(?<!\\")\s*:\s*)Number(?:Int|Long)\("?(-?\d+)"?\)')

Record = dict[str, Any]


def has_keys(file: Input, *keys: str) -> bool:
    return file.head.startswith(("{", "[")) and all(re.search(rf'"{key}"\s*:', file.head) for key in keys)


def read_papers(files: list[Input], what: str, papers_of: Callable[[Record], Iterable[Paper]]) -> Iterator[Batch]:
    """The batches of the papers in each record, which should be `what`."""
    return paper_batches(paper for stream in streams_of(files) for paper in _papers(stream, what, papers_of))


def _papers(stream: Stream, what: str, papers_of: Callable[[Record], Iterable[Paper]]) -> Iterator[Paper]:
    for line, record in _records(stream):
        try:
            papers = list(papers_of(record))
        except KeyError as error:
            raise stream.error(line, f"this is not {what}, as it lacks {error}.") from error
        except (AttributeError, TypeError) as error:
            raise stream.error(line, f"this is not {what}, as a field has another shape ({error}).") from error
        if not all(paper.id for paper in papers):
            raise stream.error(line, "a paper has no id.")
        yield from papers


def _records(stream: Stream) -> Iterator[tuple[int, Record]]:
    decode = json.JSONDecoder().raw_decode
    text = ""
    place = 0
    line = 1
    while True:
        start = BETWEEN_RECORDS.match(text, place).end()  # type: ignore[union-attr]
        line += text.count("\n", place, start)
        try:
            record, place = decode(text, start)
        except json.JSONDecodeError as error:
            rest = text[start:]
            if len(rest) > MAX_RECORD:
                cause = f"the JSON record is broken, or over {MAX_RECORD:,} characters."
                raise stream.error(line, cause) from error
            if more := stream.read_text(max(BLOCK, len(rest))):
                text = MONGO_NUMBER.sub(r"\1\2", rest + more) if "Number" in rest + more else rest + more
                place = 0
                continue
            if rest:
                line += text.count("\n", start, error.pos)
                raise stream.error(line, f"the JSON is broken or cut short: {error.msg}.") from error
            return
        except (RecursionError, ValueError) as error:
            raise stream.error(line, f"the JSON cannot be read: {error}.") from error
        yield line, record
        line += text.count("\n", start, place)
