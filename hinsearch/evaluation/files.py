"""Judgements and test links from files, and rankings as TREC runs."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from hinsearch.errors import InputError
from hinsearch.model.conditions import as_number
from hinsearch.support.files import FilePath, Frame, drafted

# Exponential gain must not overflow.
MAX_GRADE = 1000
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".gz")

# Stands in a run for a query without results, which other tools would otherwise leave out of their means.
NO_RESULT = "no-result"

Tabular = FilePath | Frame


class Judged(NamedTuple):
    query: str
    node: str
    grade: float
    # Where it stands, for messages.
    origin: str


def read_judgements(source: Tabular) -> Iterator[Judged]:
    """A table has the columns query, node and perhaps grade. Any other file is TREC's `query 0 node grade`."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and not path.is_file():
        raise InputError(f"There is no file of judgements at {path}.")
    rows = _qrels_rows(path) if path and _is_trec(path) else _table_rows(source)
    for query, node, text, origin in rows:
        grade = as_number(text)
        if grade is None or grade > MAX_GRADE:
            raise InputError(f"{origin}: the grade {text!r} is not a number up to {MAX_GRADE}.")
        yield Judged(query, node, grade, origin)


def _is_trec(path: Path) -> bool:
    """MS MARCO calls its TREC files .tsv."""
    with path.open("rb") as file:
        first = file.readline(1000).split()
    return path.suffix.lower() not in TABLE_SUFFIXES or (len(first) == 4 and first[1] in (b"0", b"Q0"))


def read_links(source: Tabular) -> Iterator[tuple[str, str | None, str, str]]:
    """Each row's source, relation, target and origin. The columns are source and target, or head, relation and tail."""
    from hinsearch.readers.tables import table_of

    try:
        triples = table_of(source, ["head", "relation", "tail"], "the table of links").records()
        first = list(islice(triples, 1))
    except InputError:
        for cells, origin in table_of(source, ["source", "target"], "the table of links").records("relation"):
            yield cells["source"], cells.get("relation"), cells["target"], origin
    else:
        for cells, origin in chain(first, triples):
            yield cells["head"], cells["relation"], cells["tail"], origin


def _table_rows(source: Tabular) -> Iterator[tuple[str, str, str, str]]:
    from hinsearch.readers.tables import table_of

    table = table_of(source, ["query", "node"], "the table of judgements")
    if table.place("grade") is None and len(table.names) > 2:
        columns = ", ".join(table.names)
        raise InputError(f"{table.label} has the columns {columns}. Call the one with the grades 'grade'.")
    decimal = "," if table.may_have_decimal_commas else "."
    for cells, origin in table.records("grade"):
        yield cells["query"], cells["node"], cells.get("grade", "1").replace(decimal, "."), origin


def _qrels_rows(path: Path) -> Iterator[tuple[str, str, str, str]]:
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        if len(fields := line.split()) == 4:
            yield fields[0], fields[2], fields[3], f"{path}, line {number}"
        elif fields:
            hint = "For a table with the columns query, node and grade, end the file's name with .csv or .tsv."
            raise InputError(f"{path}, line {number}: expected `query 0 node grade`, not {line[:80]!r}. {hint}")


def write_qrels(path: Path, judged: Sequence[tuple[str, str, float]]) -> None:
    """TREC's grades are whole numbers. Others are scaled up until they are, which leaves nDCG as it is."""
    scale = next((10**n for n in range(4) if all(round(grade * 10**n, 6) % 1 == 0 for *_, grade in judged)), 10**4)
    _write(path, (f"{_token(query)} 0 {_token(node)} {round(grade * scale)}" for query, node, grade in judged))


def write_run(folder: Path, system: str, rankings: Iterable[tuple[str, Iterable[tuple[str, float]]]]) -> None:
    """One system's rankings, in a file named after it."""
    tag = quote(system.replace(" ", "_"), safe="")[:200]
    lines = (
        f"{_token(query)} Q0 {_token(node)} {rank} {score!r} {tag}"
        for query, results in rankings
        for rank, (node, score) in enumerate(list(results) or [(NO_RESULT, 0.0)], 1)
    )
    _write(folder / f"{tag}.run", lines)


def _token(key: str) -> str:
    """TREC files are split at spaces, so spaces and percent signs are percent-encoded."""
    return re.sub(r"[\s%]", lambda match: quote(match[0]), key)


def _write(path: Path, lines: Iterable[str]) -> None:
    with drafted(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
