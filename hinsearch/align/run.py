"""`align`: predict which nodes of two networks are the same, and store that as a relation."""

from collections.abc import Iterator, Sequence
from inspect import getdoc
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hinsearch.align.lookup import LIKELY
from hinsearch.align.review import with_answers
from hinsearch.align.task import Task, task_for
from hinsearch.engine.network import Network
from hinsearch.errors import HinsearchError, UsageError
from hinsearch.model.schema import Relation
from hinsearch.results import Table
from hinsearch.store.alignments import EVIDENCE, Alignment, Answer, replaced_by, save_alignment, stored_alignments
from hinsearch.support import plugins
from hinsearch.support.arguments import whole_number
from hinsearch.support.files import FilePath, Frame, check_output
from hinsearch.support.progress import working

if TYPE_CHECKING:
    from hinsearch.align.candidates import Candidates
    from hinsearch.align.methods import Options

# Pairs of a lower confidence are not stored.
MIN_STORED = 0.001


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
    within: str | None = None,
    answers: FilePath | Frame | Sequence[FilePath | Frame] | None = None,
    method: str,
    option: "Options",
    k: int,
    seed: int,
    one_to_one: bool,
    relation: str | None,
    output: FilePath | None,
) -> Table[Aligned]:
    from hinsearch.align.candidates import find_candidates
    from hinsearch.align.correspondences import correspondences
    from hinsearch.align.methods import method_named
    from hinsearch.align.sides import problem_of
    from hinsearch.nodes.pairs import SUFFIXES

    task = task_for(network, anchors, between, within)
    k = whole_number("k", k)
    seed = whole_number("seed", seed, least=0)
    relation = relation or ("duplicates" if task.within else "matches")
    if output is not None:
        check_output(Path(output), SUFFIXES, network.snapshot.store.path)
    aligner = method_named(method, option)
    if task.within and (aligner.name != "metapath" or one_to_one):
        raise UsageError("Only metapath finds duplicates, and all of them. Leave out `method=` and `one_to_one=`.")
    tables: Any = [] if answers is None else answers if isinstance(answers, list | tuple) else [answers]
    verdicts = with_answers(task, _earlier_answers(task, relation), tables)
    found = find_candidates(problem_of(task, verdicts), aligner, k, seed, floor=0 if output else MIN_STORED)
    found = found.one_to_one() if one_to_one else found
    if output is not None:
        _write(task, found, k, Path(output))
    found = found.at_least(MIN_STORED)
    likely = np.column_stack((found.weights >= LIKELY).nonzero()) if found.calibrated else found.problem.known[:0]
    alike = correspondences(found.problem, np.vstack([found.problem.known, likely]))
    record = Alignment(
        relation, task.anchors.name if task.anchors else None, str(aligner), task.left, task.right,
        found.calibrated, found.notes, task.inputs, verdicts, alike,
    )  # fmt: skip
    _store(task, found, record)
    # Within one type, each pair stands in both orders.
    known, stored, sure = (
        count // (1 + task.within) for count in (len(found.problem.known), found.weights.nnz, len(likely))
    )
    summary = Aligned(relation, str(aligner), known, stored, sure if found.calibrated else None)
    return Table(Aligned._fields, [summary], [*found.notes, *_notes(record)])


def _earlier_answers(task: Task, relation: str) -> list[Answer]:
    """The answers that were given to the alignment which this one will replace."""
    with task.network.snapshot.store.reading() as connection:
        replaced = replaced_by(connection, Relation(relation, task.left, task.right))
    return [
        Answer(source, target, same) if made.source == task.left else Answer(target, source, same)
        for made in stored_alignments(task.network.snapshot)
        if made.relation == replaced
        for source, target, same in made.answers
    ]


def _notes(record: Alignment) -> Iterator[str]:
    if record.answers:
        yes = sum(each.answer for each in record.answers)
        yield f"Answers taken as labels: {yes:,} yes and {len(record.answers) - yes:,} no."
    if record.correspondences:
        first = record.correspondences[0]
        yield (
            f"Pairs of relations that correspond: {len(record.correspondences):,}, "
            f"such as {first.left} and {first.right}. `hinsearch review STORE --relations` lists them."
        )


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
        write_pairs(
            output,
            (labelled(task.network, a, b, ranked(weights, k)) for a, b, weights in directions[: 2 - task.within]),
        )


def _store(task: Task, found: "Candidates", record: Alignment) -> None:
    import pyarrow as pa
    from scipy.sparse import triu

    # An undirected relation holds each edge once.
    entries = triu(found.with_anchors()) if task.within else found.with_anchors().tocoo()
    edges = {
        "source": task.network.keys(task.left)[entries.row],
        "target": task.network.keys(task.right)[entries.col],
        "weight": entries.data,
        EVIDENCE: found.reasons(entries.row, entries.col),
    }
    save_alignment(task.network.snapshot, record, pa.table(edges))
