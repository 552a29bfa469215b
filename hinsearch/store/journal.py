"""What `add` and `remove` have changed since some earlier moment, so that the cache of that moment stays of use.

The journal lies in the cache, and is as disposable. It counts only while the store is exactly as the last change left
it, so after plain SQL, or a kill between a commit and the journal's saving, matrices are simply read again.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hinsearch.errors import HinsearchError
from hinsearch.model.schema import Relation
from hinsearch.store import cache_folder
from hinsearch.store.layout import CHECKED, OUR_TRIGGERS, vector_table
from hinsearch.store.reading import Keys, Snapshot, read_catalogues, read_versions, read_weights
from hinsearch.support.files import drafted

# Beyond this many edges and nodes, building the matrices again is the better bargain.
MAX_CHANGES = 5000


@dataclass
class NodeChanges:
    """Keys of one type's nodes. A key that was removed and given out again is in both lists."""

    removed: list[int] = field(default_factory=list)
    added: list[int] = field(default_factory=list)
    # Whether a name or an attribute was changed.
    edited: bool = False


@dataclass
class Journal:
    epoch: str
    # The versions of the tables at the start, and after the last change.
    before: dict[str, str | None]
    after: dict[str, str | None]
    nodes: dict[str, NodeChanges] = field(default_factory=dict)
    # For each relation, the source, target and first weight of each edge that may have changed. 0 stands for none.
    edges: dict[str, list[tuple[int, int, float]]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        nodes = sum(len(each.removed) + len(each.added) for each in self.nodes.values())
        return nodes + sum(map(len, self.edges.values()))

    def note_edges(self, connection: sqlite3.Connection, relation: Relation, query: str) -> None:
        """Call this before a change to the edges whose sources and targets the query selects."""
        if self.size > MAX_CHANGES:
            return
        edges = self.edges.get(relation.name, [])
        ends = set(connection.execute(f"{query} LIMIT {MAX_CHANGES + 1}"))
        if relation.symmetric:
            ends |= {(target, source) for source, target in ends}
        if new := sorted(ends - {edge[:2] for edge in edges}):
            weights = read_weights(connection, relation, new).tolist()
            self.edges[relation.name] = edges + [(*pair, weight) for pair, weight in zip(new, weights, strict=True)]

    def note_nodes(
        self, kind: str, removed: Iterable[int] = (), added: Iterable[int] = (), edited: bool = False
    ) -> None:
        changes = self.nodes.setdefault(kind, NodeChanges())
        gone, new = set(removed), set(changes.added)
        changes.removed = sorted({*changes.removed, *(gone - new)})
        changes.added = sorted({*(new - gone), *added})
        changes.edited |= edited


@dataclass(frozen=True, eq=False)
class EarlierSnapshot(Snapshot):
    """The keys and edges at the start of a journal, found by undoing its changes."""

    journal: Journal

    def version(self, table: str) -> str:
        return self.journal.before.get(table) or super().version(table)

    def keys(self, kind: str) -> Keys:
        changes = self.journal.nodes.get(kind, NodeChanges())
        keys = super().keys(kind)
        kept = keys[: len(keys) - len(changes.added)]
        return np.insert(kept, np.searchsorted(kept, changes.removed), changes.removed)

    def edges(self, relation: Relation, source_keys: Keys) -> tuple[Keys, Keys, NDArray[np.float64]]:
        sources, targets, weights = super().edges(relation, source_keys)
        noted = np.array(self.journal.edges.get(relation.name, []), "i8, i8, f8")
        kept = ~np.isin(sources << 32 | targets, noted["f0"] << 32 | noted["f1"])
        old = noted[noted["f2"] > 0]
        return (
            np.append(sources[kept], old["f0"]),
            np.append(targets[kept], old["f1"]),
            np.append(weights[kept], old["f2"]),
        )


def earlier(snapshot: Snapshot) -> EarlierSnapshot | None:
    """None if the changes that led to a snapshot are not known."""
    journal = _read(snapshot.store.path, snapshot.epoch, _of_graph(snapshot.versions))
    return EarlierSnapshot(**vars(snapshot), journal=journal) if journal else None


@contextmanager
def recording(store: Path, connection: sqlite3.Connection, keep: bool) -> Iterator[Journal]:
    """The journal, for all the changes of one transaction. If the commit then fails, it fits no state of the store."""
    versions = _versions(connection)
    (epoch,) = connection.execute(f"SELECT epoch FROM {CHECKED}").fetchone()
    journal = _read(store, epoch, versions) or Journal(epoch, versions, versions)
    yield journal
    journal.after = _versions(connection)
    if not keep or journal.after == versions:
        return
    if journal.size > MAX_CHANGES or journal.after.keys() != versions.keys() or _has_other_triggers(connection):
        discard(store)
        return
    with suppress(OSError, HinsearchError):
        cache_folder.make_folder(cache_folder.folder_of(store), store)
        with drafted(_file(store)) as draft:
            draft.write_text(json.dumps(asdict(journal)))


def _versions(connection: sqlite3.Connection) -> dict[str, str | None]:
    return _of_graph(read_versions(connection, read_catalogues(connection)))


def _of_graph(versions: dict[str, str | None]) -> dict[str, str | None]:
    return {table: version for table, version in versions.items() if not table.startswith(vector_table(""))}


def _has_other_triggers(connection: sqlite3.Connection) -> bool:
    """A user's trigger may have changed more than the journal knows."""
    names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
    return not all(name.startswith(OUR_TRIGGERS) for (name,) in names)


def discard(store: Path) -> None:
    """Let the next change start from the store as it is now."""
    with suppress(OSError):
        _file(store).unlink()


def _file(store: Path) -> Path:
    return cache_folder.folder_of(store) / cache_folder.JOURNAL


def _read(store: Path, epoch: str, versions: dict[str, str | None]) -> Journal | None:
    try:
        saved = json.loads(_file(store).read_bytes())
        journal = Journal(**saved)
        journal.nodes = {kind: NodeChanges(**each) for kind, each in saved["nodes"].items()}
        journal.edges = {name: list(map(tuple, edges)) for name, edges in saved["edges"].items()}
    except (OSError, ValueError, TypeError, KeyError):
        return None
    return journal if (journal.epoch, journal.after) == (epoch, versions) else None
