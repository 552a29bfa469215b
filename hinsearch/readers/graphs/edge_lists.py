"""Read edge lists as SNAP, KONECT and networkx write them, and MovieLens's files with :: between their fields."""

import re
from collections.abc import Generator, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.model.schema import Relation
from hinsearch.readers.graphs.labelled import Direction, LabelledGraph
from hinsearch.readers.inputs import MAX_LINE, Input, Stream
from hinsearch.readers.names import valid_name
from hinsearch.readers.tables.base import lengths, matches
from hinsearch.readers.tables.numbers import MIN_TIME, floats
from hinsearch.store.batches import A_WEIGHT, Batch, Edges, Nodes, bad_weights

COMMENT = ("#", "%")
KONECT = re.compile(r"%\s*(sym|asym|bip)\b\s*(\w*)")
SNAP = re.compile(r"FromNodeId|Nodes: \d+ Edges: \d+|^#\s*(un)?directed\b", re.IGNORECASE | re.MULTILINE)
STATED_DIRECTION = re.compile(r"\b(un)?directed\b", re.IGNORECASE)
NETWORKX_LINE = re.compile(r"\S+\s+\S+\s+\{.*\}\s*")
DIRECTIONS = {
    "directed": Direction.UNLESS_MIRRORED,
    "undirected": Direction.NEVER,
    "unstated": Direction.IF_RECIPROCATED,
}
RATING = re.compile(r"[^:\s]+::[^:\s]+::\d+(\.\d+)?(::\d+)?\s*")
RATED = Relation("rated", "user", "item", weighted=True)
MOVIELENS_FILES = ("movies.dat", "users.dat", "tags.dat")


class _Lines(NamedTuple):
    """A batch of lines, split into fields."""

    stream: Stream
    texts: pa.Array
    fields: pa.ListArray
    numbers: NDArray[np.intp]

    def refuse(self, bad: NDArray[np.bool_], cause: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            raise self.stream.error(int(self.numbers[row]), f"{cause}: {self.texts[row].as_py()[:80]!r}.")

    def column(self, place: int) -> pa.Array:
        """The fields at a place from 0, with "" where a line is shorter."""
        starts, ends = self.fields.offsets.to_numpy()[:-1], self.fields.offsets.to_numpy()[1:]
        cells = self.fields.values.take(pa.array(starts + place, mask=starts + place >= ends))
        return pc.utf8_trim_whitespace(pc.fill_null(cells, ""))

    def ids(self, place: int) -> pa.Array:
        self.refuse(lengths(ids := self.column(place)) == 0, f"the line lacks field {place + 1}")
        return ids

    def weights(self, texts: pa.Array) -> NDArray[np.float64]:
        """With NaN for an empty text."""
        given = lengths(texts) > 0
        weights = floats(pc.if_else(given, texts, "nan"))
        self.refuse(given & bad_weights(weights), f"the weight is not {A_WEIGHT}")
        return weights


def _lines(stream: Stream, separator: str | None = None) -> Iterator[_Lines]:
    """Without a `separator`, any white space parts the fields. Blank lines and comments are passed over."""
    first = 1
    rest = ""
    while True:
        more = stream.read_text(MAX_LINE)
        block, _, rest = (rest + more).rpartition("\n") if more else (rest, "", "")
        if len(rest) > MAX_LINE:
            raise stream.error(first, f"a line may hold up to {MAX_LINE:,} characters.")
        texts = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([block]), "\n").values)
        places = np.flatnonzero(~matches(texts, "^([#%]|$)"))
        kept = texts.take(places)
        fields = pc.split_pattern(kept, separator) if separator else pc.ascii_split_whitespace(kept)
        if len(kept):
            yield _Lines(stream, kept, fields, places + first)
        if not more:
            return
        first += len(texts) * ("\n" in more)


def _comments(file: Input) -> str:
    return "\n".join(takewhile(lambda line: line.startswith(COMMENT), file.head_lines))


def _first_edges(file: Input) -> list[str]:
    return [line for line in file.head_lines if not line.startswith(COMMENT)][:30]


def recognises(file: Input) -> bool:
    lines = _first_edges(file)
    if lines and all(map(NETWORKX_LINE.fullmatch, lines)):
        return True
    announced = file.name.suffix in (".edgelist", ".edges") or KONECT.match(file.head) or SNAP.search(_comments(file))
    spaced = all(2 <= len(line.split()) <= 4 for line in lines) and not all("," in line for line in lines)
    return bool(announced) and spaced


def read(files: list[Input]) -> Iterator[Batch]:
    """Files whose names differ only by numbers are parts of one list. Others are relations of their own."""
    names = [valid_name(re.sub(r"^out\.|[-_ ]*\d*(\.\w+)?$", "", str(file.name))) for file in files]
    graph = LabelledGraph()
    for file, name in zip(files, names if len(set(names)) > 1 else ["edge"] * len(files), strict=True):
        kind = _kind(file)
        for lines in (lines for stream in file.streams() for lines in _lines(stream)):
            sources, targets = lines.ids(0), lines.ids(1)
            weights = yield from _weights(file, lines)
            if kind == "bipartite":
                relation = Relation(name, "left", "right", weighted=weights is not None)
                yield Edges(relation, sources, targets, None if weights is None else np.nan_to_num(weights, nan=1))
            else:
                graph.add_edges(sources, pa.repeat(name, len(sources)), targets, weights, DIRECTIONS[kind])
    guessed = "unstated" in map(_kind, files)
    for batch in graph.batches():
        yield batch
        if guessed and isinstance(batch, Edges):
            found, other = ("directed", "undirected") if batch.relation.directed else ("undirected", "directed")
            hint = f'If it is {other}, start its file with the line "# {other}".'
            yield f"The relation {batch.relation.name} was read as {found}, between nodes of one type. {hint}"


def _kind(file: Input) -> str:
    if konect := KONECT.match(file.head):
        return {"sym": "undirected", "asym": "directed", "bip": "bipartite"}[konect[1]]
    return stated[0].lower() if (stated := STATED_DIRECTION.search(_comments(file))) else "unstated"


def _weights(file: Input, lines: _Lines) -> Generator[str, None, NDArray[np.float64] | None]:
    """The third fields, or the weights in networkx's dicts. Yields notes on what is left out."""
    third = lines.column(2)
    if pc.any(pc.starts_with(third, "{")).as_py():
        found = pc.extract_regex(lines.texts, r"""["']weight["']: (?:np\.\w+\()?(?P<weight>[^,})]+)""")
        if matches(lines.texts, r"""[{,] ?["']([^w]|w[^e])""").any():
            yield f"Of the data of the edges in {file.path}, only the weights were read."
        return lines.weights(pc.fill_null(pc.struct_field(found, "weight"), ""))
    konect = KONECT.match(file.head)
    if not lengths(third).any() or (konect and konect[2] == "unweighted"):
        return None
    weights = lines.weights(third)
    if not konect and np.nanmin(weights) >= MIN_TIME:
        yield f"The third column of {file.path} seems to hold times, and was not read as a weight."
        return None
    return weights


def recognises_ratings(file: Input) -> bool:
    lines = _first_edges(file)
    return bool(lines) and all(map(RATING.fullmatch, lines)) and str(file.name) not in MOVIELENS_FILES


def ratings_companions(ratings: list[Input], others: list[Input]) -> list[Input]:
    return [file for file in others if ratings and str(file.name) in MOVIELENS_FILES]


def read_ratings(files: list[Input]) -> Iterator[Batch]:
    for file in files:
        for lines in (lines for stream in file.streams() for lines in _lines(stream, "::")):
            ids = lines.ids(0)
            match str(file.name):
                case "movies.dat":
                    yield Nodes("item", pa.table({"id": ids, "name": lines.column(1)}))
                    genres = pc.split_pattern(lines.column(2), "|")
                    named = ~matches(genres.values, r"^(\(no genres listed\))?$")
                    owners = ids.take(pc.list_parent_indices(genres))
                    yield Edges(
                        Relation("has_genre", "item", "genre"), owners.filter(named), genres.values.filter(named)
                    )
                case "users.dat":
                    headings = ("id", "gender", "age", "occupation", "zip")
                    yield Nodes("user", pa.table({name: lines.column(place) for place, name in enumerate(headings)}))
                case "tags.dat":
                    tagged = lengths(tags := pc.utf8_lower(lines.column(2))) > 0
                    yield Edges(Relation("has_tag", "item", "tag"), lines.ids(1).filter(tagged), tags.filter(tagged))
                case _:
                    yield Edges(RATED, ids, lines.ids(1), lines.weights(lines.ids(2)))
