"""Print the tables of docs/performance.md."""

from itertools import chain
from pathlib import Path

import click

from benchmarks import data
from benchmarks.speed import joins, processes, queries, questions, walks
from benchmarks.speed.peers import Bibliography
from benchmarks.timing import print_table

PARTS = ["queries", "questions", "joins", "simrank-cold", "walks", "load", "growth", "warm"]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--seed", default=1, show_default=True, help="Of the large graph, and of the queries.")
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the single queries into this image.")
def main(parts: tuple[str, ...], seed: int, chart: Path | None) -> None:
    """Measure some PARTS, or all."""
    large = data.generated_store(1, seed)
    for part in parts or PARTS:
        match part:
            case "queries":
                stores = {"large": large} | {name: data.real_store(name) for name in ("dblp-4area", "dbis")}
                ratios: dict[tuple[str, ...], float] = {}
                rows = chain.from_iterable(queries.rows(*store, seed, ratios) for store in stores.items())
                print_table("Single queries", queries.HEADER, rows)
                if chart:
                    draw(ratios, chart)
            case "questions":
                print_table("Sets", questions.SET_HEADER, questions.set_rows(large, seed))
                print_table("Texts", questions.TEXT_HEADER, questions.text_rows(large, seed))
                stores = {"dblp-api": data.real_store("dblp-api"), "large": large}
                print_table("Without a path", questions.DEFAULT_HEADER, questions.default_rows(stores, seed))
            case "joins":
                print_table("Joins", joins.HEADER, joins.rows(large, seed))
            case "simrank-cold":
                print_table("SimRank from a cold start", walks.COLD_HEADER, walks.cold_rows(seed))
            case "walks":
                print_table("SimRank and ppr on the large graph", walks.LARGE_HEADER, walks.large_rows(large, seed))
            case "load":
                print_table("Loading", processes.LOAD_HEADER, processes.load_rows(data.generated_schema(1, seed)))
            case "growth":
                print_table("From scale 0.1 to 1", processes.GROWTH_HEADER, processes.growth_rows(seed))
            case "warm":
                graph = Bibliography.read(large)
                authors = {kind: graph.names[graph.authors(kind, 1, seed)[0]] for kind in queries.QUERIES}
                print_table("One command, cache built", processes.WARM_HEADER, processes.warm_rows(large, authors))


def draw(ratios: dict[tuple[str, ...], float], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    for shift, kind in zip((-0.2, 0.2), queries.QUERIES, strict=True):
        bars = {f"{key[1]}\n{key[2]}": ratio for key, ratio in ratios.items() if key[0] == "large" and key[3] == kind}
        drawn = axes.bar([place + shift for place in range(len(bars))], bars.values(), 0.38, label=f"{kind} authors")
        axes.bar_label(drawn, fmt="%.0f×")
    axes.set_xticks(range(len(bars)), bars)
    axes.set(yscale="log", ylim=(1, None), ylabel="times faster than the best peer", title="Top 10 on 20 million edges")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    main()
