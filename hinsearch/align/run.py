"""`align`: predict which nodes of two networks are the same, and store that as a relation."""

from collections.abc import Sequence
from inspect import getdoc
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hinsearch.align.lookup import LIKELY
from hinsearch.align.task import Task, task_for
from hinsearch.engine.network import Network
from hinsearch.errors import HinsearchError
from hinsearch.model.schema import Relation
from hinsearch.results import Table
from hinsearch.store.alignments import EVIDENCE, Alignment, replaced_by, save_alignment, stored_alignments
from hinsearch.support import plugins
from hinsearch.support.arguments import whole_number
from hinsearch.support.files import FilePath, check_output
from hinsearch.support.progress import working

if TYPE_CHECKING:
    from hinsearch.align.candidates import Candidates
    from hinsearch.align.methods import Options


class Aligned(NamedTuple):
    relation: str
    method: str
    anchors: int
    candidates: int
    # Candidates that are more likely right than wrong. None where the method gives no confidence.
    likely: int | None


class Aligner(NamedTuple):
    name: str
    options: str
    help: str


@working("Aligning")
def align(
    network: Network,
    anchors: str | None,
    *,
    between: Sequence[str] | None,
    method: str,
    option: "Options",
    k: int,
    seed: int,
    one_to_one: bool,
    relation: str,
    output: FilePath | None,
) -> Table[Aligned]:
    from hinsearch.align.candidates import find_candidates
    from hinsearch.align.methods import method_named
    from hinsearch.align.sides import problem_of
    from hinsearch.nodes.pairs import SUFFIXES

    task = task_for(network, anchors, between)
    k = whole_number("k", k)
    seed = whole_number("seed", seed, least=0)
    if output is not None:
        check_output(Path(output), SUFFIXES, network.snapshot.store.path)
    with network.snapshot.store.reading() as connection:
        replaced_by(connection, Relation(relation, task.left, task.right))
    aligner = method_named(method, option)
    found = find_candidates(problem_of(task), aligner, k, seed)
    found = found.one_to_one() if one_to_one else found
    if output is not None:
        _write(task, found, k, Path(output))
    _store(task, found, relation)
    likely = int((found.weights.data >= LIKELY).sum()) if found.calibrated else None
    summary = Aligned(relation, str(aligner), len(found.problem.anchors), found.weights.nnz, likely)
    return Table(Aligned._fields, [summary], found.notes)


def alignments(network: Network) -> list[dict[str, Any]]:
    return [
        {"relation": m.relation, "anchors": m.anchors, "method": m.method, "from": m.source, "to": m.target}
        for m in stored_alignments(network.snapshot)
    ]


@working("Loading the aligners")
def aligners(name: str | None) -> Table[Aligner]:
    from hinsearch.align.methods import options_of, spelled

    rows = []
    notes = []
    for each in [name] if name else sorted(plugins.installed("aligner")):
        try:
            function = plugins.load("aligner", each)
        except HinsearchError as error:
            if name:
                raise
            notes.append(str(error))
            continue
        text = getdoc(function) or ""
        rows.append(Aligner(each, spelled(options_of(function), " "), text if name else text.partition("\n")[0]))
    return Table(Aligner._fields, rows, notes)


def _write(task: Task, found: "Candidates", k: int, output: Path) -> None:
    from hinsearch.align.scores import ranked
    from hinsearch.nodes.pairs import labelled, write_pairs

    directions = (task.left, task.right, found.weights), (task.right, task.left, found.weights.T.tocsr())
    with working(f"Writing {output}"):
        write_pairs(output, (labelled(task.network, a, b, ranked(weights, k)) for a, b, weights in directions))


def _store(task: Task, found: "Candidates", relation: str) -> None:
    import pyarrow as pa

    network = task.network
    entries = found.with_anchors().tocoo()
    edges = {
        "source": network.keys(task.left)[entries.row],
        "target": network.keys(task.right)[entries.col],
        "weight": entries.data,
        EVIDENCE: found.reasons(entries.row, entries.col),
    }
    anchors = task.anchors.name if task.anchors else None
    method = str(found.method)
    record = Alignment(relation, anchors, method, task.left, task.right, found.calibrated, found.notes, task.inputs)
    save_alignment(network.snapshot, record, pa.table(edges))
