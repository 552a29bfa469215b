"""All aligners on real data, each on the set that has its kind of evidence, beside plain baselines.

python -m benchmarks.systems [--set cora|dblp|checkins]... [--method NAME]... [--validate] [--seed N]

Half of the true pairs are known, and the others are tested. `--validate` leaves those alone, and tests on a quarter of
the known pairs instead. Each run has a process of its own, with one thread. The first run on dblp embeds the titles.
"""

import argparse
import json
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

import hinsearch
from benchmarks import data
from benchmarks.alignment import ONE_THREAD
from benchmarks.timing import duration, print_table, timed_process
from hinsearch.align.evaluation import trials
from hinsearch.align.methods import Method, method_named
from hinsearch.align.problem import Problem
from hinsearch.align.scores import FactorScores, Scores
from hinsearch.align.sides import problem_of
from hinsearch.align.task import task_for
from hinsearch.aligners import geotext
from hinsearch.aligners.common.histories import shortened
from hinsearch.aligners.common.shortlist import SparseFactorScores, tfidf
from hinsearch.support.memory import format_size

FIGURES = ["hits@1", "hits@10", "mrr"]
MIN_PAPERS = 3
CLASSICS = ["kgeua", "isorank", "final", "bigalign", "regal", "pale", "deeplink", "ione"]
METHODS = {
    "cora": ["neighbours", "metapath", *CLASSICS, "crossmna", "abne", "mag", "mah", "graphuil", "deepmgge", "vcne"],
    "dblp": [
        *["words", "vectors", "neighbours", "metapath", "infune", "hydra", "topicseq", "ahgnet"],
        *["usernet", "usernet:time=false", "likely-places", "geotext", "geotext:steps=1"],
    ],
    "checkins": ["places", "metapath", "dplink", "dplink:first_steps=0", "dplink:first_steps=0,steps=1"],
}


def shared_neighbours(problem: Problem) -> Scores:
    left, right = problem.anchors.T
    return SparseFactorScores(problem.left.adjacency()[:, left], problem.right.adjacency()[:, right])


def mean_vectors(problem: Problem) -> Scores:
    both = problem.read_events()
    vectors = shortened([events.vectors for events in both], both[0].vectors.shape[1])
    return FactorScores(*(normalize(events.owned @ own) for events, own in zip(both, vectors, strict=True)))


BASELINES: dict[str, Callable[[Problem], Scores]] = {
    "neighbours": shared_neighbours,
    "words": lambda problem: tfidf(*(events.owned @ events.words for events in problem.read_events())),
    "places": lambda problem: tfidf(*(events.owned @ events.places for events in problem.read_events())),
    "vectors": mean_vectors,
    "likely-places": lambda problem: geotext.likely_places(
        *problem.read_events(), geotext.tagged_counts(problem.read_events())
    ),
}


def relation(name: str, source: str, target: str, file: object, /, **more: str) -> str:
    entries = {"from": source, "to": target, "file": str(file), **more}
    return "\n".join([f"[relations.{name}]", *(f"{key} = {json.dumps(value)}" for key, value in entries.items())])


def write_cora(folder: Path) -> list[str]:
    source = data.REAL / "alignment" / "cora"
    pairs = pd.concat([pd.read_csv(source / f"{part}20.tsv", sep="\t") for part in ("train", "test")])
    pairs.to_csv(folder / "pairs.csv", index=False)
    lines = [relation("same_as", "left", "right", "pairs.csv")]
    for side in "left", "right":
        lines += [f"[types.{side}]", relation(f"{side}_links", side, side, source / f"{side}_links.tsv")]
        lines += ["directed = false"]
    return lines


def write_checkins(folder: Path) -> list[str]:
    source = data.REAL / "checkins"
    columns = {"source": "user", "latitude": "lat", "longitude": "lon", "time": "time"}
    pairs = relation("same_as", "twitter", "foursquare", source / "anchors.tsv", source="twitter", target="foursquare")
    lines = ["[types.moment]", pairs]
    for side in "twitter", "foursquare":
        lines += [f"[types.{side}]", relation(f"{side}_visits", side, "moment", source / f"{side}.tsv", **columns)]
    return lines


def write_dblp(folder: Path) -> list[str]:
    """The authors who have enough journal papers and conference papers, once with each kind, and without names."""
    whole = data.WORK / "dblp-api.hin"
    if not whole.exists():
        hinsearch.load(whole, data.REAL / "dblp-api" / "dblp-api-json.tar.xz")
    query = """SELECT w.source author, p.id, p.name, p.year, v.target venue FROM edge_writes w
        JOIN node_paper p ON p._key = w.target JOIN edge_published_in v ON v.source = p._key"""
    with closing(sqlite3.connect(whole)) as connection:
        rows = pd.read_sql(query, connection)
    rows["side"] = np.where(rows["id"].str.startswith("journals/"), "journal", "conference")
    counts = pd.crosstab(rows["author"], rows["side"])
    authors = counts.index[counts.min(axis=1) >= MIN_PAPERS]
    random = np.random.default_rng(0)
    ids = pd.DataFrame({side: random.permutation(len(authors)) for side in ("journal", "conference")}, authors)
    ids.to_csv(folder / "pairs.csv", index=False, header=["source", "target"])
    lines = ["[types.venue]", "[types.term]", relation("same_as", "journal", "conference", "pairs.csv")]
    for side in ids:
        own = rows[(rows["side"] == side) & rows["author"].isin(authors)].sample(frac=1, random_state=0)
        papers = own.drop_duplicates("id")
        papers[["id", "name", "year"]].to_csv(folder / f"{side}.csv", index=False)
        paper = f"{side}_paper"
        lines += [
            f"[types.{side}]",
            f"[types.{paper}]",
            f'file = "{side}.csv"',
            'name = "name"',
            'attributes = ["year"]',
        ]
        terms = papers.assign(term=papers["name"].str.lower().str.findall(r"\w\w+")).explode("term")
        for name, source, target, edges in (
            ("writes", side, paper, own.assign(author=own["author"].map(ids[side]))[["author", "id"]]),
            ("in", paper, "venue", papers[["id", "venue"]]),
            ("mentions", paper, "term", terms[["id", "term"]].dropna().drop_duplicates()),
        ):
            edges.to_csv(folder / f"{side}_{name}.csv", index=False, header=["source", "target"])
            lines.append(relation(f"{side}_{name}", source, target, f"{side}_{name}.csv"))
    return lines


def store_of(name: str) -> Path:
    folder = data.WORK / f"systems-{name}"
    if (store := folder.with_suffix(".hin")).exists():
        return store
    folder.mkdir(parents=True, exist_ok=True)
    lines = {"cora": write_cora, "dblp": write_dblp, "checkins": write_checkins}[name](folder)
    (folder / "schema.toml").write_text("\n".join(lines))
    data.store_of(folder / "schema.toml")
    if name == "dblp":
        with hinsearch.open(store) as graph:
            graph.embed("journal_paper")
            graph.embed("conference_paper")
    return store


def run(store: str, name: str, validate: bool, seed: int) -> dict[str, float]:
    with hinsearch.open(store) as graph:
        problem = problem_of(task_for(graph._network(), "same_as", None))
        for share in [0.5, 0.25] if validate else [0.5]:
            truth = trials.held_out(problem, share, seed)
            problem = trials.without_anchors_of(problem, truth)
        problem.read_events()
        method = Method(name, BASELINES[name], {}) if name in BASELINES else method_named(name)
        chance = np.mean([10 / len(nodes) for nodes in problem.open_nodes()])
        return {**trials.trial(problem, truth, method, seed)[0], "chance": chance}


def row(name: str, method: str, validate: bool, seed: int) -> list[str]:
    with tempfile.NamedTemporaryFile() as report:
        call = f"run({str(store_of(name))!r}, {method!r}, {validate}, {seed})"
        code = f"import json; from benchmarks.systems import run; json.dump({call}, open({report.name!r}, 'w'))"
        _, peak = timed_process("-c", code, environment=ONE_THREAD)
        result = json.load(report)
    figures = [f"{100 * result[figure]:.1f}" for figure in [*FIGURES, "chance"]]
    return [name, f"`{method}`", *figures, duration(result["cpu_seconds"]), format_size(peak)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", action="append", choices=METHODS)
    parser.add_argument("--method", action="append", help=f"an aligner, or one of {', '.join(BASELINES)}")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    rows = (
        row(name, method, chosen.validate, chosen.seed)
        for name in chosen.set or METHODS
        for method in chosen.method or METHODS[name]
    )
    print_table("All aligners", ["Set", "Method", *FIGURES, "hits@10 by chance", "CPU time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
