"""Aligners on real pairs of networks, KGEUA's ablations, and the default aligner at scale.

python -m benchmarks.alignment [--part table|paper|ablations|scale]... [--method NAME]... [--set NAME]... [--size N]...

Each run has a process of its own and one thread. Memory is that process's peak, imports included.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from pyarrow import parquet
from scipy import sparse

import hinsearch
from benchmarks import data
from benchmarks.timing import duration, print_table, timed_process
from hinsearch.align.evaluation.metrics import ranks
from hinsearch.align.evaluation.synthetic import Setting, make_pair
from hinsearch.align.problem import Problem
from hinsearch.align.scores import MatrixScores
from hinsearch.support import plugins
from hinsearch.support.memory import format_size

SETS = ["twitter-foursquare", "acm-dblp", "douban", "cora", "flickr-myspace"]
PARTS = ["table", "paper", "ablations", "scale"]
FIGURES = ["hits@1", "hits@10", "hits@30", "mrr", "f1"]
MEASURED = [*FIGURES, "CPU time", "Peak memory"]
AT_80 = ["metapath", "kgeua", "ione"]
ABLATIONS = {
    "Without positive expansion": "kgeua:expansion=false",
    "Random negatives, not Near-K": "kgeua:near=0",
    "Cosine only": "kgeua:alpha=1",
    "Structure only": "kgeua:alpha=0",
    "Without iteration": "kgeua:iterate=false",
    "Fixed threshold": "kgeua:adaptive=false",
    "Without our three departures": "kgeua:anchored_start=false,scale_per_node=false,exclusive=false",
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

EVALUATE = """
import hinsearch, json, sys
store, train, test, method, report = sys.argv[1:]
try:
    result = hinsearch.open(store).evaluate_alignment("same_as", train=train, test=test, method=method).records()[0]
except hinsearch.HinsearchError as error:
    result = str(error)
json.dump(result, open(report, "w"))
"""
# One aligner for each set of compiled loops, so that no measured run pays for compiling.
WARM_UP = """
from hinsearch.align.evaluation.compare import sweep_alignment
sweep_alignment("size", level=100, seeds=1, method=["metapath", "kgeua:rounds=2", "ione:samples=10"])
"""


@cache
def measure(name: str, percent: int, method: str) -> list[str]:
    splits = [data.REAL / "alignment" / name / f"{part}{percent}.tsv" for part in ("train", "test")]
    with tempfile.NamedTemporaryFile() as report:
        arguments = data.real_store(f"alignment/{name}"), *splits, method, report.name
        _, peak = timed_process("-c", EVALUATE, *arguments, environment=ONE_THREAD)
        result = json.load(report)
    if isinstance(result, str):
        print(f"{method} on {name}: {result}", file=sys.stderr)
        return ["refused", *[""] * (len(MEASURED) - 1)]
    return [*(f"{100 * result[figure]:.1f}" for figure in FIGURES), duration(result["cpu_seconds"]), format_size(peak)]


def scale_rows(sizes: Sequence[int], seed: int) -> Iterator[list[str]]:
    """The whole command `align`, from the store to the stored relation and a file."""
    for size in sizes:
        problem, truth = make_pair(Setting(size=size), seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            store, output = Path(folder, "pair.hin"), Path(folder, "pairs.parquet")
            hinsearch.load(store, _write_schema(Path(folder), problem))
            command = ["-m", "hinsearch", "align", store, "--anchors", "same_as", "-o", output]
            seconds, peak = timed_process(*command, environment={**ONE_THREAD, "HINSEARCH_CACHE": f"{folder}/cache"})
            hits = (ranks(_read_scores(output, size), truth) == 1).mean()
        edges = sum(side.links[0].matrix.nnz // 2 for side in (problem.left, problem.right))
        yield [f"{size:,}", f"{edges:,}", f"{100 * hits:.1f}", duration(seconds), format_size(peak)]


def _write_schema(folder: Path, problem: Problem) -> Path:
    relations = {("same_as", "left", "right"): problem.anchors}
    for kind, side in (("left", problem.left), ("right", problem.right)):
        relations[f"{kind}_links", kind, kind] = np.column_stack(sparse.triu(side.links[0].matrix).nonzero())
        relations[f"{kind}_has", kind, "trait"] = np.column_stack(side.shared["trait"].nonzero())
    lines = ["[types.left]", "[types.right]", "[types.trait]"]
    for (name, source, target), edges in relations.items():
        np.savetxt(folder / f"{name}.tsv", edges, "%d", "\t", header="source\ttarget", comments="")
        lines += [f"[relations.{name}]", f'from = "{source}"', f'to = "{target}"', f'file = "{name}.tsv"']
        lines += ["directed = false"] * (source == target)
    (folder / "schema.toml").write_text("\n".join(lines))
    return folder / "schema.toml"


def _read_scores(path: Path, size: int) -> MatrixScores:
    """The pairs that are written from left to right."""
    table = parquet.read_table(path)
    table = table.filter(pc.starts_with(table["source"], "left:"))
    ends = [pc.replace_substring_regex(table[end], r"\D+", "").cast("int64").to_numpy() for end in ("source", "target")]
    return MatrixScores(sparse.csr_array((table["score"].to_numpy(), tuple(ends)), shape=(size, size)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--method", action="append", help="by default all but charcnn: these sets have no names")
    parser.add_argument("--set", action="append", choices=SETS)
    parser.add_argument("--size", action="append", type=int, help="nodes on each side; by default 10000 and 100000")
    parser.add_argument("--seed", type=int, default=0, help="of the generated pairs")
    chosen = parser.parse_args()
    parts = chosen.part or PARTS
    methods = chosen.method or ["metapath", *sorted(plugins.installed("aligner").keys() - {"metapath", "charcnn"})]
    timed_process("-c", WARM_UP, environment=ONE_THREAD)
    if "table" in parts:
        rows = ([name, f"`{m}`", *measure(name, 20, m)] for name in chosen.set or SETS for m in methods)
        print_table("All aligners, 20% of the pairs known", ["Set", "Method", *MEASURED], rows)
    if "paper" in parts:
        rows = ([f"`{method}`", *measure(SETS[0], 80, method)] for method in chosen.method or AT_80)
        print_table("Twitter-Foursquare, 80% known", ["Method", *MEASURED], rows)
    if "ablations" in parts:
        rows = ([title, f"`{method}`", *measure(SETS[0], 80, method)] for title, method in ABLATIONS.items())
        print_table("KGEUA's ablations on Twitter-Foursquare, 80% known", ["Variant", "Method", *MEASURED], rows)
    if "scale" in parts:
        header = ["Nodes on each side", "Links", "hits@1, left to right", "Time of the command", "Peak memory"]
        print_table("`metapath` on generated pairs", header, scale_rows(chosen.size or [10_000, 100_000], chosen.seed))


if __name__ == "__main__":
    main()
