"""What a store remembers about the relations that `align` made: how each was made, and the evidence for each pair."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, NamedTuple

from hinsearch.errors import StoreError
from hinsearch.model.schema import Relation
from hinsearch.store.layout import RELATIONS, edge_columns, edge_table, node_table, quoted
from hinsearch.store.reading import Snapshot
from hinsearch.support.progress import working

if TYPE_CHECKING:
    import pyarrow

ALIGNMENTS = "hin_alignments"
# Only align gives an edge table this column, so a later relation of the same name is never taken for its work.
EVIDENCE = "evidence"


class Answer(NamedTuple):
    """A person's verdict on whether two nodes, given by their ids, are the same."""

    source: str
    target: str
    answer: bool


class Correspondence(NamedTuple):
    """A relation of each network that joins the same nodes, as so many `edges` between matched nodes show."""

    left: str
    right: str
    # Whether the two point in opposite directions, as `parent` and `child` do.
    reversed: bool
    edges: int


@dataclass(frozen=True)
class Alignment:
    relation: str
    anchors: str | None
    method: str
    source: str
    target: str
    # Whether the weights are probabilities, or only put the candidates in order.
    calibrated: bool
    notes: Sequence[str]
    # Differs once anything that the aligner read has changed.
    inputs: str
    # Read from a store, each of these is a plain list.
    answers: Sequence[Answer] = ()
    correspondences: Sequence[Correspondence] = ()


def stored_alignments(snapshot: Snapshot) -> list[Alignment]:
    """The newest comes last."""
    with snapshot.store.reading() as connection:
        return [made for made in _read(connection) if made.relation in snapshot.schema.relations]


def _read(connection: sqlite3.Connection) -> list[Alignment]:
    def has(table: str, column: str) -> bool:
        return bool(connection.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", [table, column]).fetchall())

    if not has(ALIGNMENTS, "relation"):
        return []
    rows = connection.execute(f"SELECT relation, details FROM {ALIGNMENTS} ORDER BY rowid").fetchall()
    return [Alignment(**json.loads(details)) for relation, details in rows if has(edge_table(relation), EVIDENCE)]


def evidence_for(snapshot: Snapshot, relation: str, source_key: int, target_key: int) -> list[str]:
    """The kinds of evidence that spoke for a pair, strongest first."""
    table = edge_table(relation)
    with snapshot.reading(table) as connection:
        query = f"SELECT {EVIDENCE} FROM {quoted(table)} WHERE source = ? AND target = ?"
        row = connection.execute(query, [source_key, target_key]).fetchone()
    return json.loads(row[0]) if row and row[0] else []


def replaced_by(connection: sqlite3.Connection, relation: Relation) -> str | None:
    """The earlier alignment that `relation` would replace. Any other relation of that name is refused."""
    row = connection.execute(f"SELECT name FROM {RELATIONS} WHERE name = ? COLLATE NOCASE", [relation.name]).fetchone()
    if row is None:
        return None
    earlier = next((made for made in _read(connection) if made.relation == row[0]), None)
    if earlier and {earlier.source, earlier.target} == {relation.source, relation.target}:
        return earlier.relation
    what = f"aligns {earlier.source} with {earlier.target}" if earlier else "was not made by align"
    raise StoreError(f"The relation {row[0]!r} {what}, so it is kept. Name another for the result with `relation=`.")


def save_alignment(snapshot: Snapshot, alignment: Alignment, edges: "pyarrow.Table") -> None:
    """Store edges with the columns source, target, weight and evidence, in one transaction."""
    from hinsearch.store.writing.tables import create_relation, drop_relation
    from hinsearch.store.writing.transactions import transaction

    relation = Relation(alignment.relation, alignment.source, alignment.target, weighted=True)
    with working("Storing the matches", len(edges)) as advance, transaction(snapshot.store.path) as database:
        _require_same_nodes(snapshot, relation)
        if earlier := replaced_by(database.conn, relation):
            drop_relation(database, earlier)
        create_relation(database, relation, edges.select([*edge_columns(weighted=True), EVIDENCE]), advance)
        database.execute(f"CREATE TABLE IF NOT EXISTS {ALIGNMENTS} (relation TEXT UNIQUE COLLATE NOCASE, details TEXT)")
        database.execute(f"REPLACE INTO {ALIGNMENTS} VALUES (?, ?)", [relation.name, json.dumps(asdict(alignment))])


def _require_same_nodes(snapshot: Snapshot, relation: Relation) -> None:
    """The edges refer to nodes by keys, which may since have gone to other nodes."""
    now = snapshot.store.snapshot()
    for kind in (relation.source, relation.target):
        if now.versions.get(node_table(kind), "") != snapshot.versions[node_table(kind)]:
            raise StoreError(f"The nodes of {kind} changed during the alignment, so nothing was stored. Run it again.")
