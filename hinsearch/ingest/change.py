"""`add`, `remove`, `export` and `to_networkx`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from hinsearch.embedding import embed_changed
from hinsearch.engine.network import Network
from hinsearch.errors import InputError, UsageError, unknown
from hinsearch.results import Table
from hinsearch.store.changing import Change, Report
from hinsearch.store.journal import recording
from hinsearch.store.reading import retry_on_change
from hinsearch.support.progress import working

if TYPE_CHECKING:
    from hinsearch.ingest.change_input import ChangeInput
    from hinsearch.store.contents import Contents


def add(
    current: Callable[[], Network],
    sources: Sequence[object],
    *,
    type: str | None,
    relation: str | None,
    node: Any,
    edge: Any,
    set: Mapping[str, Any] | None,
    weight: float | None,
    merge: str | None,
    from_type: str | None,
    to_type: str | None,
    directed: bool | None,
    columns: Sequence[str | int] | None,
    format: str | None,
    dry_run: bool,
) -> Table[Change]:
    from hinsearch.ingest.change_input import ChangeInput, NewRelation, listed_edges, listed_nodes
    from hinsearch.store.changing.adding import NEW_WEIGHTS, add_contents
    from hinsearch.store.writing.transactions import transaction

    if merge not in (None, *NEW_WEIGHTS):
        raise InputError(unknown("way to merge weights", str(merge), NEW_WEIGHTS))
    new = NewRelation(from_type, to_type, directed)
    nodes = listed_nodes(node)
    edges = listed_edges(edge, weight)
    with working("Adding"):
        contents = _read(current, ChangeInput(sources, type, relation, nodes, edges, columns, format, set or {}, new))
        path = current().snapshot.store.path
        with transaction(path, keep=not dry_run) as database, recording(path, database.conn, not dry_run) as journal:
            report = add_contents(database, journal, contents, merge)
            for attachment in contents.attachments:
                attachment.save(database)
        if not dry_run:
            report.notes += embed_changed(current, report.changes)
    return _table(report, dry_run)


def remove(
    current: Callable[[], Network],
    sources: Sequence[object],
    *,
    type: str | None,
    relation: str | None,
    node: Any,
    edge: Any,
    all: bool,
    ignore_missing: bool,
    columns: Sequence[str | int] | None,
    format: str | None,
    dry_run: bool,
) -> Table[Change]:
    from hinsearch.ingest.change_input import ChangeInput, listed_edges, listed_nodes
    from hinsearch.store.changing.removing import remove_contents, remove_from, remove_whole

    given = ChangeInput(sources, type, relation, listed_nodes(node), listed_edges(edge, None), columns, format)
    if all and (given.holds_something or not (type or relation)):
        raise UsageError("`all=True` takes a `type=` or a `relation=`, and no sources, nodes or edges.")
    with working("Removing"):
        if all:
            removal = partial(remove_whole, kind=type, relation=relation)
        else:
            contents = _read(current, given)
            removal = partial(
                remove_contents, contents=contents, ignore_missing=ignore_missing, spare_connected=bool(sources)
            )
        report = remove_from(current().snapshot.store.path, removal, keep=not dry_run)
    return _table(report, dry_run)


@retry_on_change
def _read(current: Callable[[], Network], given: "ChangeInput") -> "Contents":
    """Reading comes before the lock is taken, so that other writers need not wait for it."""
    from hinsearch.ingest.validation import validate
    from hinsearch.store.assembling import assemble
    from hinsearch.store.contents import Contents

    if given.is_empty_list:
        return Contents()
    network = current()
    contents = assemble(given.batches(network), network.schema.relations)
    validate(network, contents)
    return contents


def _table(report: Report, dry_run: bool) -> Table[Change]:
    notes = list(report.notes)
    if dry_run:
        notes.append("This was a dry run: the store is as it was.")
    elif not any(change.added or change.updated or change.removed for change in report.changes):
        notes.append("No node or edge changed.")
    return Table(Change._fields, report.changes, notes)
