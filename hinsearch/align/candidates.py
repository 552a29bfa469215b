"""What is kept of an aligner's scores: each open node's best candidates, or a one-to-one assignment."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from hinsearch.align.methods import Method
from hinsearch.align.problem import ENOUGH_ANCHORS, Problem, marks
from hinsearch.align.scores import ExplainedScores, Floats, MatrixScores, Nodes, Scores, sparse_form, top
from hinsearch.support import memory
from hinsearch.support.progress import working

BYTES_PER_CANDIDATE = 150
# Whole-number costs keep the solver from circling on rounding errors.
RESOLUTION = 2**24


@dataclass(frozen=True)
class _Part(Scores):
    """The scores among some of the nodes."""

    whole: Scores
    rows: Nodes
    columns: Nodes

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def block(self, rows: Nodes) -> Floats:
        return self.whole.block(self.rows[rows]).take(self.columns, axis=1)

    def transposed(self) -> "_Part":
        return _Part(self.whole.transposed(), self.columns, self.rows)


@dataclass(frozen=True)
class Candidates:
    problem: Problem
    method: Method
    scores: Scores
    # Left by right nodes. Known nodes have no entries: their counterparts are settled.
    weights: sparse.csr_array

    @property
    def calibrated(self) -> bool:
        return isinstance(self.scores, ExplainedScores)

    @property
    def notes(self) -> list[str]:
        if isinstance(self.scores, ExplainedScores):
            return list(self.scores.notes)
        notes = [f"The scores of {self.method.name} only put candidates in order: they give no confidence."]
        if 0 < (known := len(self.problem.anchors)) < ENOUGH_ANCHORS:
            notes.append(f"Only {known} anchors are known, which is too few to learn much from.")
        return notes

    def at_least(self, confidence: float) -> "Candidates":
        """Without the pairs of a lower confidence. Bare scores say nothing of that, and are all kept."""
        return replace(self, weights=_at_least(self.weights, confidence)) if self.calibrated else self

    def one_to_one(self) -> "Candidates":
        return replace(self, weights=only_assigned(self.weights))

    def with_anchors(self) -> sparse.csr_array:
        return (self.weights + marks(self.problem.known, self.weights.shape)).sorted_indices()

    def reasons(self, rows: Nodes, columns: Nodes) -> pa.Array:
        """For each pair, a JSON list of the kinds of evidence that speak for it, strongest first."""
        evidence = self.scores.evidence if isinstance(self.scores, ExplainedScores) else {}
        if not evidence or not len(rows):
            return pa.nulls(len(rows), pa.string())
        added = np.column_stack([matrix[rows, columns] for matrix in evidence.values()])
        kinds = list(evidence)
        codes = np.zeros(len(rows), np.int64)
        lists: list[list[str]] = [[]]
        # Pairs that agree on their reasons so far share a list, so the texts are made once for each distinct list.
        for _ in kinds:
            strongest = added.argmax(axis=1)
            chosen = np.where(added.max(axis=1) > 0, strongest, len(kinds))
            added[np.arange(len(rows)), strongest] = 0
            distinct, codes = np.unique(codes * (len(kinds) + 1) + chosen, return_inverse=True)
            steps = (divmod(code, len(kinds) + 1) for code in distinct.tolist())
            lists = [lists[earlier] + kinds[kind : kind + 1] for earlier, kind in steps]
        return pa.array([json.dumps(each) if each else None for each in lists], pa.large_string()).take(codes)


def find_candidates(problem: Problem, method: Method, k: int, seed: int, floor: float = 0) -> Candidates:
    """Run an aligner, and keep each open node's `k` best candidates, but none with a confidence under `floor`."""
    shape = problem.shape
    k = min(k, max(shape))
    work = f"Aligning {sum(shape):,} nodes with {k:,} candidates each"
    memory.require(sum(shape) * k * BYTES_PER_CANDIDATE, work, "Lower -k", problem.budget)
    with working(f"Finding candidates by {method.name}"):
        scores = method.run(problem, seed)
        left, right = problem.open_nodes()
        kept = (
            MatrixScores(_at_least(scores.matrix, floor)) if floor and isinstance(scores, ExplainedScores) else scores
        )
        among = part_of(kept, left, right)
        forward, backward = top(among, k).tocoo(), top(among.transposed(), k).T.tocoo()
    rows, columns = left[np.r_[forward.row, backward.row]], right[np.r_[forward.col, backward.col]]
    _, once = np.unique(rows * shape[1] + columns, return_index=True)
    values = _as_weights(np.r_[forward.data, backward.data][once].astype(np.float64))
    weights = sparse.csr_array((values, (rows[once], columns[once])), shape=shape)
    weights = weights - weights * marks(np.vstack([problem.rejected, problem.known]), shape).sign()
    weights.eliminate_zeros()
    return Candidates(problem, method, scores, weights)


def part_of(scores: Scores, rows: Nodes, columns: Nodes) -> Scores:
    held = sparse_form(scores)
    return _Part(scores, rows, columns) if held is None else MatrixScores(held[rows][:, columns])


def _at_least(matrix: sparse.csr_array, floor: float) -> sparse.csr_array:
    return matrix * (matrix >= floor)


def _as_weights(scores: Floats) -> Floats:
    """Scores from 0 to 1 stay as they are. Others are moved and scaled into that range, in the same order."""
    finite = scores[np.isfinite(scores)]
    low, high = finite.min(initial=0), finite.max(initial=1)
    # Only a score of exactly 0 means that nothing speaks for a pair, so the lowest negative one stays above 0.
    low *= 1.001
    return np.clip((scores - low) / (high - low), 0, 1)


def assign(candidates: sparse.csr_array) -> Nodes:
    """The pairs, one (left, right) in each row, that use no node twice and have the largest sum of scores.

    Only stored scores above 0 can be chosen, so a node may stay unmatched. With confidences as scores, the result
    has the most true pairs that can be expected.

    Jonker and Volgenant, "A shortest augmenting path algorithm for dense and sparse linear assignment problems", 1987.
    """
    # The solver settles ties by position, which must not help where both networks list their nodes alike.
    left, right = map(np.random.default_rng(0).permutation, candidates.shape)
    rows, columns = _solve(candidates[left][:, right]).T
    return np.column_stack([left[rows], right[columns]])[np.argsort(left[rows])]


def _solve(candidates: sparse.csr_array) -> Nodes:
    entries = candidates.tocoo()
    chosen = entries.data > 0
    if not chosen.any():
        return np.zeros((0, 2), np.int64)
    gains = entries.data[chosen].astype(np.float64)
    costs = RESOLUTION + 1 - np.ceil(RESOLUTION * gains / gains.max())
    real = sparse.csr_array((costs, (entries.row[chosen], entries.col[chosen])), shape=candidates.shape)
    # The solver matches every row, so each gets a column of its own that stands for staying unmatched.
    unmatched = (RESOLUTION + 1) * sparse.eye_array(candidates.shape[0])
    pairs = np.column_stack(min_weight_full_bipartite_matching(sparse.hstack([real, unmatched], format="csr")))
    return pairs[pairs[:, 1] < candidates.shape[1]].astype(np.int64)


def only_assigned(candidates: sparse.csr_array) -> sparse.csr_array:
    """The scores of the pairs that `assign` chooses."""
    return candidates * marks(assign(candidates), candidates.shape)
