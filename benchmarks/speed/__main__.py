"""Print the tables of docs/performance.md."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from benchmarks import data
from benchmarks.speed import joins, queries, questions, starts, walks
from benchmarks.timing import print_table

PARTS = ["queries", "joins", "questions", "recommend", "starts", "changes", "simrank-cold", "walks"]
PATHS = {
    "gowalla": ["UPU", "UPUP", "UPUPU"],
    "lastfm": ["UAU", "UAUA", "UATAU"],
    "pubmed": ["CDC", "CDGC", "GDCDG"],
    "dblp-api": ["APA", "APTP", "APTPA"],
    "dbis": ["APA", "APVP", "APVPA"],
    "large": ["APVPA", "APTPA"],
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--graph", "graphs", multiple=True, type=click.Choice(list(PATHS)), help="For queries and joins.")
@click.option("--seed", default=1, show_default=True, help="Of the large graph, and of the queries.")
def main(parts: tuple[str, ...], graphs: tuple[str, ...], seed: int) -> None:
    """Measure some PARTS, or all."""

    def store(name: str) -> Path:
        return data.generated_store(1, seed) if name == "large" else data.real_store(name)

    def on_graphs(rows: Callable[..., Iterator[Sequence[object]]]) -> Iterator[Sequence[object]]:
        for name in graphs or PATHS:
            yield from rows(name, store(name), PATHS[name], seed)

    for part in parts or PARTS:
        match part:
            case "queries":
                print_table("Single queries", queries.HEADER, on_graphs(queries.rows))
            case "joins":
                print_table("Joins", joins.HEADER, on_graphs(joins.rows))
            case "questions":
                print_table("Sets", questions.SET_HEADER, questions.set_rows(store("large"), seed))
                print_table("Texts", questions.TEXT_HEADER, questions.text_rows(store("large"), seed))
                stores = {name: store(name) for name in ("dblp-api", "large")}
                print_table("Without a path", questions.DEFAULT_HEADER, questions.default_rows(stores, seed))
            case "recommend":
                print_table("Recommending to all users", joins.RECOMMEND_HEADER, joins.recommend_rows(store("gowalla")))
            case "starts":
                print_table("From a cold start", starts.START_HEADER, starts.start_rows(data.generated_schema(1, seed)))
            case "changes":
                print_table("After a change", starts.CHANGE_HEADER, starts.change_rows(store("large")))
            case "simrank-cold":
                print_table("SimRank from a cold start", walks.COLD_HEADER, walks.cold_rows(seed))
            case "walks":
                print_table("SimRank and ppr", walks.LARGE_HEADER, walks.large_rows(store("large"), seed))


if __name__ == "__main__":
    main()
