"""Aligners on real pairs of networks, KGEUA's ablations, and the default aligner's speed.

python -m benchmarks.alignment [--part splits|table|paper|ablations|speed]... [--method NAME]... [--set NAME]...
                               [--size N]... [--against CHECKOUT]

`--against` runs the parts `splits` and `speed` with another checkout too. Each run has a process of its own, and
memory is that process's peak, imports included.
"""

import argparse
import json
import resource
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product, starmap
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from pyarrow import parquet
from scipy import sparse

from benchmarks import data
from benchmarks.timing import duration, print_table, timed_process
from hinsearch.align.evaluation.metrics import ranks
from hinsearch.align.evaluation.synthetic import Setting, make_pair
from hinsearch.align.problem import Problem
from hinsearch.align.scores import MatrixScores
from hinsearch.support.memory import format_size

SETS = ["twitter-foursquare", "acm-dblp", "douban", "cora", "flickr-myspace"]
KNOWLEDGE_GRAPHS = "dbp15k-zh-en"
PARTS = ["splits", "table", "paper", "ablations", "speed"]
SPLITS = 5
HERE = Path(__file__).parents[1]
FIGURES = ["hits@1", "hits@10", "hits@30", "mrr", "f1"]
MEASURED = [*FIGURES, "CPU time", "Peak memory"]
CLASSICS = ["bigalign", "deeplink", "final", "ione", "isorank", "kgeua", "pale", "regal"]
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
EVALUATE_SPLITS = """
import hinsearch, json, sys
store, report, *files = sys.argv[1:]
graph = hinsearch.open(store)
results = [graph.evaluate_alignment("same_as", train=a, test=b).records()[0] for a, b in zip(files[::2], files[1::2])]
json.dump(results, open(report, "w"))
"""
# One aligner for each set of compiled loops, so that no measured run pays for compiling.
WARM_UP = """
from hinsearch import sweep_alignment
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


def run_in(checkout: Path, folder: Path, *arguments: object) -> tuple[float, float, float]:
    """The seconds, CPU seconds and peak bytes of Python with the hinsearch of a checkout."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {"PYTHONPATH": str(checkout), "HINSEARCH_CACHE": str(folder / "cache")}
    seconds, peak = timed_process("-P", *arguments, environment=environment)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def load_in(checkout: Path, folder: Path, name: str) -> Path:
    """Load a set. Other checkouts get the knowledge graphs with their labels merged, as they may not finish else."""
    source = data.REAL / "alignment" / name
    files = [source / "schema.toml"]
    if name == KNOWLEDGE_GRAPHS and checkout == HERE:
        files = [source / "left.tsv.gz", source / "right.tsv.gz", source / "train30.tsv", "--format", "graph-pair"]
    run_in(checkout, folder, "-m", "hinsearch", "load", folder / "pair.hin", *files)
    return folder / "pair.hin"


def split_row(name: str, checkout: Path) -> list[str]:
    """The default aligner's means and standard deviations over splits that are drawn anew from all pairs."""
    percent = 30 if name == KNOWLEDGE_GRAPHS else 20
    given = [data.REAL / "alignment" / name / f"{part}{percent}.tsv" for part in ("train", "test")]
    pairs = [line for path in given for line in path.read_text().splitlines()[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        folder, files = Path(scratch), []
        for seed in range(SPLITS):
            for part in np.split(
                np.random.default_rng([seed, len(pairs)]).permutation(pairs), [len(pairs) * percent // 100]
            ):
                files.append(folder / f"{len(files)}.tsv")
                files[-1].write_text("\n".join(["source\ttarget", *part]))
        run_in(checkout, folder, "-c", EVALUATE_SPLITS, load_in(checkout, folder, name), folder / "report", *files)
        results = json.loads((folder / "report").read_text())
    figures = ([100 * result[figure] for result in results] for figure in FIGURES)
    return [name, checkout.name, *(f"{np.mean(values):.1f} ± {np.std(values):.1f}" for values in figures)]


def speed_rows(sets: Sequence[str], sizes: Sequence[int], checkouts: Sequence[Path], seed: int) -> Iterator[list[str]]:
    """The whole command `align` on all cores, from the store to the stored relation and a file."""
    for name, checkout in product([*sets, *sizes], checkouts):
        with tempfile.TemporaryDirectory() as scratch:
            folder, hits = Path(scratch), ""
            store, output = folder / "pair.hin", folder / "pairs.parquet"
            if isinstance(name, int):
                problem, truth = make_pair(Setting(size=name), seed=seed)
                run_in(checkout, folder, "-m", "hinsearch", "load", store, _write_schema(folder, problem))
            else:
                load_in(checkout, folder, name)
            run_in(checkout, folder, "-c", "import hinsearch; hinsearch.sweep_alignment('size', level=100, seeds=1)")
            command = "-m", "hinsearch", "align", store, "--anchors", "same_as", "-o", output
            seconds, cpu, peak = run_in(checkout, folder, *command)
            if isinstance(name, int):
                hits = f"{100 * (ranks(_read_scores(output, name), truth) == 1).mean():.1f}"
        label = f"Generated, {name:,} nodes a side" if isinstance(name, int) else name
        yield [label, checkout.name, hits, duration(seconds), duration(cpu), format_size(peak)]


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
    parser.add_argument("--method", action="append", help="for the table; by default the classic aligners and kgeua")
    parser.add_argument("--set", action="append", choices=[*SETS, KNOWLEDGE_GRAPHS])
    parser.add_argument("--size", action="append", type=int, help="nodes on each side; by default 100000")
    parser.add_argument("--seed", type=int, default=0, help="of the generated pairs")
    parser.add_argument("--against", type=Path, help="another checkout to compare with")
    chosen = parser.parse_args()
    checkouts = [HERE, *([chosen.against.resolve()] if chosen.against else [])]
    parts = chosen.part or PARTS
    methods = chosen.method or CLASSICS
    if "splits" in parts:
        rows = starmap(split_row, product(chosen.set or [*SETS, KNOWLEDGE_GRAPHS], checkouts))
        print_table("`metapath`, over five splits", ["Set", "Checkout", *FIGURES], rows)
    if {"table", "paper", "ablations"} & set(parts):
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
    if "speed" in parts:
        header = ["Pair", "Checkout", "hits@1, left to right", "Time", "CPU time", "Peak memory"]
        sets = chosen.set or ([] if chosen.size else [SETS[0], KNOWLEDGE_GRAPHS])
        sizes = chosen.size or ([] if chosen.set else [100_000])
        print_table("The command `align`", header, speed_rows(sets, sizes, checkouts, chosen.seed))


if __name__ == "__main__":
    main()
