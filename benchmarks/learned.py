"""The learned rankings beside their peers, on real data. Prints the tables of docs/learned.md.

python -m benchmarks.learned [PART]... [--validation]

Settings are chosen with --validation, which uses other seeds and the validation files.
"""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import hinsearch
from benchmarks import data
from benchmarks import learned_peers as peers
from benchmarks.timing import print_table

Row = list[str]

HEADER = ["Task", "hinsearch", "Peer", "The peer's figure", "Ratio"]
MEASURES = ["pathsim", "hetesim", "pcrw", "tfidf"]
COAUTHORS = {"hide": "paper", "share": 0.3, "truth": "APA"}
FRIENDS = {"hide": "friends", "share": 0.5}
AREAS = {
    "databases": ["SIGMOD Conference", "VLDB", "ICDE", "PODS", "EDBT"],
    "mining": ["KDD", "ICDM", "SDM", "PKDD", "PAKDD"],
    "retrieval": ["SIGIR", "CIKM", "ECIR", "WWW", "WSDM"],
}


class Run:
    def __init__(self, folder: Path, validation: bool) -> None:
        self.folder = folder
        self.validation = validation
        self.seed = 1 if validation else 2027
        self.rng = np.random.default_rng(self.seed)

    def graph(self, name: str, *sources: object, **options: object) -> hinsearch.Graph:
        hinsearch.load(self.folder / f"{name}.hin", *sources, replace=True, **options)
        return hinsearch.open(self.folder / f"{name}.hin")

    def triples(self, name: str, triples: pd.DataFrame) -> hinsearch.Graph:
        triples.to_csv(self.folder / "triples.tsv", sep="\t", index=False)
        return self.graph(name, self.folder / "triples.tsv", format="triples")

    def links(self, name: str, links: pd.DataFrame, keep: Path) -> hinsearch.Graph:
        """A data set in which `links` stand in for one of its files."""
        folder = shutil.copytree(keep.parent, self.folder / name, copy_function=shutil.copyfile, dirs_exist_ok=True)
        links.to_csv(folder / keep.name, sep="\t", index=False)
        return self.graph(name, folder / "schema.toml")


def row(task: str, ours: float, peer: str, theirs: float) -> Row:
    return [task, f"{ours:.3f}", peer, f"{theirs:.3f}", f"{ours / theirs:.0%}"]


def table(path: str) -> pd.DataFrame:
    return pd.read_csv(data.REAL / path, sep="\t", dtype=str, quoting=3, keep_default_na=False)


def means(comparison: hinsearch.Comparison, metric: str = "ndcg") -> dict[str, float]:
    return {record["system"]: record[metric] for record in comparison.records()}


def matrix(
    rows: pd.Series, columns: pd.Series, labels: tuple[pd.Index, pd.Index], weights: object = 1.0
) -> sparse.csr_array:
    ends = labels[0].get_indexer(rows).astype(np.int32), labels[1].get_indexer(columns).astype(np.int32)
    return sparse.csr_array((np.broadcast_to(weights, len(rows)).astype(float), ends), tuple(map(len, labels)))


def nearest(vectors: object, queries: np.ndarray) -> np.ndarray:
    """The ten rows with the greatest cosine to each query."""
    unit = normalize(vectors)
    cosines = unit[queries] @ unit.T
    cosines = cosines.toarray() if sparse.issparse(cosines) else cosines
    cosines[np.arange(len(queries)), queries] = -2
    return np.argsort(-cosines, axis=1, kind="stable")[:, :10]


def default(run: Run) -> Iterator[Row]:
    for task, name, hidden in ("Hidden co-authors", "dblp-4area", COAUTHORS), ("Hidden friends", "lastfm", FRIENDS):
        with hinsearch.open(data.real_store(name)) as graph:
            paths = ["APA", "APAPA", "APVPA", "APTPA"] if hidden is COAUTHORS else ["UAU", "UATAU", "UUU"]
            options = {**hidden, "path": paths, "measure": MEASURES, "queries": 600, "seed": run.seed}
            found = means(graph.evaluate_ranking(**options, system="default"))
        best = max((system for system in found if system.split()[-1] in paths), key=found.get)
        yield row(f"No path. {task}, {name}, nDCG@10", found["default"], f"The best path: {best}", found[best])


def areas(run: Run) -> Iterator[Row]:
    writes, venues = table("dblp-4area/writes.tsv"), table("dblp-4area/venues.tsv").set_index("id")["name"]
    area_of = venues.map({venue: area for area, names in AREAS.items() for venue in names}).fillna("learning")
    papers = table("dblp-4area/published_in.tsv").set_index("source")["target"].map(area_of)
    labels = writes["target"].map(papers).groupby(writes["source"]).agg(lambda areas: areas.mode()[0])
    queries = run.rng.permutation(len(labels))[:1000]
    with run.graph("areas", data.REAL / "dblp-4area/schema.toml") as graph:
        graph.remove(type="venue", all=True)
        found = [[labels[hit.id] for hit in graph.similar(f"author:{author}")] for author in labels.index[queries]]
    ours = np.mean([each.count(label) / 10 for each, label in zip(found, labels.iloc[queries], strict=True)])
    theirs = np.nan
    if not run.validation:
        mentions = table("dblp-4area/mentions.tsv")
        wrote = matrix(writes["source"], writes["target"], (labels.index, papers.index))
        says = matrix(mentions["source"], mentions["target"], (papers.index, pd.Index(mentions["target"].unique())))
        vectors = peers.metapath2vec([[wrote, says, says.T.tocsr(), wrote.T.tocsr()], [wrote, wrote.T.tocsr()]])
        theirs = np.mean(labels.to_numpy()[nearest(vectors, queries)] == labels.to_numpy()[queries, None])
    yield row("No path. The same research area, dblp-4area without venues, precision@10", ours, "metapath2vec", theirs)


def occupations(run: Run) -> Iterator[Row]:
    triples = table("codex-s/train.tsv.gz")
    jobs, rest = triples[triples["relation"] == "occupation"], triples[triples["relation"] != "occupation"]
    jobs_of, nodes = (
        jobs.groupby("head")["tail"].agg(set),
        pd.Index(pd.unique(rest[["head", "tail"]].to_numpy().ravel())),
    )
    queries = run.rng.permutation(nodes.get_indexer(jobs_of.index.intersection(nodes)))[:600]
    pairs = pd.concat([rest["relation"] + ">" + rest["tail"], rest["relation"] + "<" + rest["head"]])
    plain = nearest(matrix(pd.concat([rest["head"], rest["tail"]]), pairs, (nodes, pd.Index(pairs.unique()))), queries)

    def overlap(results: list[list[str]]) -> float:
        wanted = jobs_of[nodes[queries]]
        sets = [
            (own, jobs_of.get(other, set())) for own, others in zip(wanted, results, strict=True) for other in others
        ]
        return sum(len(own & other) / len(own | other) for own, other in sets) / (10 * len(results))

    with run.triples("occupations", rest) as graph:
        ours = overlap([[hit.id for hit in graph.similar(f"node:{node}")] for node in nodes[queries]])
    theirs = overlap([list(nodes[top]) for top in plain])
    yield row("No path. CoDEx-S, Jaccard overlap of hidden occupations in the top ten", ours, "A plain cosine", theirs)


def examples(run: Run) -> Iterator[Row]:
    for task, name, hidden in ("Hidden co-authors", "dblp-4area", COAUTHORS), ("Hidden friends", "lastfm", FRIENDS):
        with hinsearch.open(data.real_store(name)) as graph:
            paths = ["APA", "APAPA", "APVPA", "APTPA"] if hidden is COAUTHORS else ["UAU", "UATAU", "UUU"]
            options = {**hidden, "queries": 500, "seed": run.seed, "guided": True}
            found = means(
                graph.evaluate_ranking(**options, path=paths, measure="pathsim", predictor=["ranks", "paper"])
            )
            free = means(graph.evaluate_ranking(**options, system="default"))
        best = max((system for system in found if system.startswith("pathsim")), key=found.get)
        yield row(f"Two examples. {task}, nDCG@10", free["guided"], f"The best of pathsim: {best[8:]}", found[best])
        yield row("The same, among the named paths", found["guided"], "The predictor ranks", found["guided ranks"])
        yield row("The same", found["guided"], "The predictor paper", found["guided paper"])


def recommended(graph: hinsearch.Graph, test: object, **options: object) -> tuple[hinsearch.Comparison, str]:
    start = time.process_time()
    comparison = graph.evaluate_ranking(test=test, system="recommend", **options)
    return comparison, f"{time.process_time() - start:.0f} CPU s with all queries"


def lastfm(run: Run) -> Iterator[Row]:
    plays = table("lastfm/listens.tsv")
    labels = pd.Index(plays["source"].unique()), pd.Index(plays["target"].unique())

    def split(links: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        hidden = run.rng.random(len(links)) < 0.2
        return links[~hidden], links[hidden]

    def matrices(*parts: pd.DataFrame) -> list[sparse.csr_array]:
        return [
            matrix(part["source"], part["target"], labels, part["plays"].astype(float).to_numpy()) for part in parts
        ]

    train, test = split(plays)
    with run.links("lastfm", train, data.REAL / "lastfm/listens.tsv") as graph:
        # The peers miss the artists that only the test has, so these must count as misses here too.
        graph.add(node=[*(f"artist:{each}" for each in labels[1]), *(f"user:{each}" for each in labels[0])])
        comparison, cost = recommended(graph, test[["source", "target"]], truth="listens")
    grids = {
        "EASE": [peers.ease(weight) for weight in (50, 150, 400)],
        "ALS": [peers.als(*each) for each in product((32, 64), (10, 50), (3, 10), (False, True))],
    }
    validation = matrices(*split(train))
    for name, grid in grids.items() if not run.validation else ():
        best = max(grid, key=lambda peer: peers.ndcg(peer, *validation, 10))
        theirs = peers.ndcg(best, *matrices(train, test), 10)
        yield row(f"recommend. lastfm plays, nDCG@10 ({cost})", means(comparison)["recommend"], name, theirs)
    if run.validation:
        yield row(f"recommend. lastfm ({cost})", means(comparison)["recommend"], "", np.nan)


def gowalla(run: Run) -> Iterator[Row]:
    train, test = table("gowalla/train.tsv.gz"), table("gowalla/test.tsv.gz")
    if run.validation:
        hidden = run.rng.random(len(train)) < 0.1
        train, test = train[~hidden], train[hidden]
    with run.links("gowalla", train, data.REAL / "gowalla/train.tsv.gz") as graph:
        comparison, cost = recommended(graph, test, truth="visits", k=20, queries=3000 if run.validation else None)
    yield row(f"recommend. Gowalla, nDCG@20 ({cost})", means(comparison)["recommend"], "BSPM, as published", 0.160)


def facts(run: Run) -> Iterator[Row]:
    for name, peer, published in ("codex-s", "ComplEx", 0.465), ("wn18rr", "SAFRAN", 0.502):
        valid, test = table(f"{name}/valid.tsv.gz"), table(f"{name}/test.tsv.gz")
        asked, known = (valid, test) if run.validation else (test, valid)
        with run.triples(name, table(f"{name}/train.tsv.gz")) as graph:
            comparison, cost = recommended(graph, asked, known=known, filtered=True)
        # A triple with a node that the training set lacks counts as a miss.
        share = len(comparison.outcomes) / (2 * len(asked))
        mrr, hits = (share * means(comparison, metric)["recommend"] for metric in ("mrr", "hits"))
        yield row(
            f"recommend. {name}, filtered MRR (hits@10 {hits:.3f}; {cost})", mrr, f"{peer}, as published", published
        )


def reviewers(run: Run) -> Iterator[Row]:
    """Some papers leave the store, and their titles are to find their authors."""
    store = data.WORK / "dblp-api-embedded.hin"
    if not store.exists():
        with run.graph("embedding", *(data.REAL / "dblp-api").iterdir()) as graph:
            graph.embed("paper")
            graph.copy(store)
    with hinsearch.open(shutil.copyfile(store, run.folder / "reviewers.hin")) as graph:
        wrote = graph.join("PA", measure="count", k=1000, names=True).to_pandas()
        titles = wrote.groupby("source")["source_name"].first()
        hidden = titles.index[run.rng.permutation(len(titles))[:1500]]
        graph.remove(node=list(hidden))
        truth, rest = wrote.groupby("source")["target"].agg(set)[hidden], wrote[~wrote["source"].isin(hidden)]

        def ndcg(rank: Callable[[str], list[str]]) -> float:
            discounts = 1 / np.log2(np.arange(10) + 2)
            return np.mean(
                [
                    sum(
                        discount
                        for discount, author in zip(discounts, rank(titles[paper]), strict=False)
                        if author in authors
                    )
                    / discounts[: len(authors)].sum()
                    for paper, authors in truth.items()
                ]
            )

        def ours(path: str | None) -> Callable[[str], list[str]]:
            def rank(title: str) -> list[str]:
                try:
                    return [
                        f"author:{hit.id}" for hit in graph.similar(type="paper", text=title, to="author", path=path)
                    ]
                except hinsearch.QueryError:
                    return []

            return rank

        found = {"meaning and words": ndcg(ours(None)), "meaning": ndcg(ours("paper ~ paper-author"))}
        graph.embed("paper", clear=True)
        found["words"] = ndcg(ours(None))
    labels = titles.index.difference(hidden), pd.Index(rest["target"].unique())
    authors = matrix(rest["source"], rest["target"], labels)
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    papers = vectorizer.fit_transform(titles[labels[0]]).T.tocsr()

    def peer(power: int) -> Callable[[str], list[str]]:
        def rank(title: str) -> list[str]:
            scores = (vectorizer.transform([title]) @ papers).power(power) @ authors
            return list(labels[1][scores.indices[np.argsort(-scores.data)[:10]]])

        return rank

    power, theirs = max(((power, ndcg(peer(power))) for power in (1, 2, 3, 4, 6)), key=lambda pair: pair[1])
    for kind, value in reversed(found.items()):
        name = f"scikit-learn's TF-IDF, cosines to the power {power} summed by author"
        yield row(f"A title's true authors by {kind}, dblp-api, nDCG@10", value, name, theirs)


PARTS = {part.__name__: part for part in (default, areas, occupations, examples, lastfm, gowalla, facts, reviewers)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--validation", is_flag=True)
def main(parts: tuple[str, ...], validation: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = (each for name in parts or PARTS for each in PARTS[name](Run(Path(folder), validation)))
        print_table("Learned rankings", HEADER, rows)


if __name__ == "__main__":
    main()
