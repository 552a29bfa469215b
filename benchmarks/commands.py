"""Every command, and its Python and HTTP forms, cold and warm: on the sample, on dblp-api and on the large graph."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import click

import hinsearch
from benchmarks import data
from benchmarks.serving import latencies, serving
from benchmarks.timing import duration, on_terminal, print_table, timed
from hinsearch.sample import SCHEMAS
from hinsearch.support.arguments import as_tuple
from hinsearch.support.memory import format_size

HEADER = [
    "Step",
    "Command, cold",
    "Peak",
    "Silence",
    "Command, warm",
    "Python, first",
    "Again",
    "Peak",
    "HTTP, first",
    "Again",
]
SERVED = ("info", "find", "paths", "show", "similar", "recommend", "explain", "lookup")
# A call that takes longer than this is repeated only once.
REPEAT_SECONDS, REPEATS = 0.1, 21
PYTHON = f"""
import hinsearch, json, statistics, sys, timeit
store, method, arguments, options = json.loads(sys.argv[1])
def call():
    hinsearch.load(store, *arguments, **options) if method == "load" else getattr(graph, method)(*arguments, **options)
graph = method == "load" or hinsearch.open(store)
times = timeit.repeat(call, number=1, repeat=2)
times += timeit.repeat(call, number=1, repeat={REPEATS - 1} if times[1] < {REPEAT_SECONDS} else 0)
print(json.dumps([times[0], statistics.median(times[1:])]))
"""


class Step(NamedTuple):
    title: str
    command: str
    arguments: dict[str, str]
    options: dict[str, Any]

    def words(self, store: Path) -> list[object]:
        words = ["-m", "hinsearch", *self.command.split(), store, *self.arguments.values()]
        for name, values in self.options.items():
            flag = f"--{name.replace('_', '-')}"
            for value in as_tuple(values):
                words += [flag] if value is True else [flag, value]
        return words

    def request(self) -> str:
        return f"/api/{self.command}?{urlencode(self.arguments | self.options, doseq=True)}"


def steps(store: Path, author: str, folder: Path) -> Iterator[Step]:
    with hinsearch.open(store, one_shot=True) as graph:
        example = graph.similar(author, "APVPA", k=3)[-1]
        words = " ".join(hit.name for hit in graph.similar(author, "APT", k=5))
        small = graph.info()["types"]["author"]["nodes"] < 100_000
        can_align = "same_as" in graph.info()["relations"]
    query, other = {"node": author}, f"author:{example.id}"
    (folder / "labels.csv").write_text(f"query,like,path\n{author},{other},APVPA\n")
    yield Step("`info`", "info", {}, {})
    yield Step("`find`, with a typo", "find", {"text": example.name[:2] + example.name[3:]}, {})
    yield Step("`paths`", "paths", {"from_type": "author", "to_type": "author"}, {})
    yield Step("`similar`, APVPA", "similar", query, {"path": "APVPA"})
    yield Step("`similar`, APTPA", "similar", query, {"path": "APTPA"})
    yield Step("`similar`, APVPAPVPA", "similar", query, {"path": "APVPAPVPA"})
    yield Step("`similar --to venue`", "similar", query, {"to": "venue"})
    yield Step("`similar`, no path", "similar", query, {})
    yield Step("`similar --like --why`", "similar", query, {"like": other, "why": True})
    yield Step("`similar --text`", "similar", {}, {"type": "paper", "text": words, "to": "author"})
    yield Step("`show`", "show", query, {})
    if small:
        yield Step("`recommend`, APA", "recommend", query, {"link": "APA"})
    yield Step("`similar`, `simrank`", "similar", query, {"measure": "simrank"})
    yield Step("`similar`, `ppr`", "similar", query, {"measure": "ppr"})
    yield Step("`explain`", "explain", {"a": author, "b": other}, {})
    yield Step("`train`", "train", {"labels": f"{folder}/labels.csv"}, {"output": f"{folder}/model.json"})
    yield Step(
        "`evaluate ranking`", "evaluate ranking", {}, {"hide": "paper", "truth": "APA", "path": ["APA", "APVPA"]}
    )
    yield Step("`join`, APVPA", "join", {}, {"path": "APVPA", "output": f"{folder}/pairs.parquet"})
    if can_align:
        yield Step("`evaluate alignment`", "evaluate alignment", {}, {"anchors": "same_as"})
        yield Step("`align`", "align", {}, {"anchors": "same_as"})
        yield Step("`lookup`", "lookup", query, {})
    yield Step("`export`", "export", {"destination": f"{folder}/tables"}, {"replace": True})
    # A real change would leave the repeats nothing to do.
    yield Step("`add --dry-run`, a node", "add", {}, {"node": "author:newcomer", "dry_run": True})
    yield Step("`remove --dry-run`, a node", "remove", {}, {"node": other, "dry_run": True})


def row(step: Step, store: Path, cache: Path) -> list[str]:
    """Cold is from an empty cache. Python and the server are new processes on the cache that the command has left."""
    shutil.rmtree(cache, ignore_errors=True)
    environment = {"HINSEARCH_CACHE": str(cache)}
    cold, warm = (on_terminal(*step.words(store), environment=environment) for _ in range(2))
    call = [str(store), step.command.replace(" ", "_"), list(step.arguments.values()), step.options]
    python = on_terminal("-c", PYTHON, json.dumps(call), environment=environment)
    first, again = json.loads(python.output[python.output.rindex("[") :])
    cells = [step.title, duration(cold.seconds), format_size(cold.peak), duration(max(cold.silence, warm.silence))]
    cells += [duration(warm.seconds), duration(first), duration(again), format_size(python.peak)]
    return [*cells, *(over_http(step, store, environment) if step.command in SERVED else ["", ""])]


def over_http(step: Step, store: Path, environment: dict[str, str]) -> list[str]:
    with serving(store, environment) as server:
        try:
            _, first, second = latencies(server, ["/api/ping", step.request(), step.request()])
        except AssertionError:
            return ["refused", ""]
        more = latencies(server, [step.request()] * REPEATS) if second < REPEAT_SECONDS else [second]
    return [duration(first), duration(sorted(more)[len(more) // 2])]


def serve_row(store: Path, cache: Path) -> list[str]:
    def start() -> None:
        with serving(store, {"HINSEARCH_CACHE": str(cache)}) as server:
            latencies(server, ["/api/ping"])

    shutil.rmtree(cache, ignore_errors=True)
    cold, warm = (duration(timed(start)[0]) for _ in range(2))
    return ["`serve`, to its first answer", cold, "", "", warm, *[""] * 5]


def first_runs() -> Iterator[list[str]]:
    """After an install, numba compiles what a run needs, and keeps it."""
    with tempfile.TemporaryDirectory() as folder:
        store, tables = f"{folder}/both.hin", sorted((SCHEMAS.parent / "data").glob("dblp_*.csv"))
        hinsearch.demo(store, acm=True)
        query = f"import hinsearch; hinsearch.open({store!r}).similar('author:Jennifer Widom', 'APVPA')"
        runs = {
            "`--help`": ["-m", "hinsearch", "--help"],
            "`demo`": ["-m", "hinsearch", "demo"],
            "`init`, the sample's tables": ["-m", "hinsearch", "init", *tables],
            "`aligners`": ["-m", "hinsearch", "aligners"],
            "`align`, the sample": ["-m", "hinsearch", "align", store, "--anchors", "same_as"],
            "A Python program with one query": ["-c", query],
        }
        for number, (title, words) in enumerate(runs.items()):
            fresh = {"NUMBA_CACHE_DIR": f"{folder}/compiled{number}", "HINSEARCH_CACHE": f"{folder}/cache"}
            first, later = (on_terminal(*words, environment=fresh) for _ in range(2))
            yield [
                title,
                duration(first.seconds),
                format_size(first.peak),
                duration(first.silence),
                duration(later.seconds),
            ]


def rows(sources: list[Path], author: str, only: tuple[str, ...]) -> Iterator[list[str]]:
    def chosen(title: str) -> bool:
        return not only or any(part in title for part in only)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store, cache = folder / "graph.hin", folder / "cache"
        if chosen("`load`"):
            yield row(
                Step("`load`", "load", {str(each): str(each) for each in sources}, {"replace": True}), store, cache
            )
        else:
            hinsearch.load(store, *sources)
        for step in steps(store, author, folder):
            if chosen(step.title):
                yield row(step, store, cache)
        if chosen("`serve`"):
            yield serve_row(store, cache)


@click.command()
@click.argument("graphs", nargs=-1, type=click.Choice(["sample", "dblp-api", "large", "install"]))
@click.option("--only", multiple=True, metavar="TEXT", help="Only the steps whose titles hold this text.")
def main(graphs: tuple[str, ...], only: tuple[str, ...]) -> None:
    """Measure on some GRAPHS, or all. `install` stands for the first runs after an install."""
    inputs = {
        "sample": lambda: ([SCHEMAS / "sample-dblp.toml", SCHEMAS / "sample-acm.toml"], "author:Jennifer Widom"),
        "dblp-api": lambda: ([data.REAL / "dblp-api"], "author:Christos Faloutsos"),
        "large": lambda: ([data.generated_schema(1, 1)], "author:1"),
    }
    for graph in graphs or [*inputs, "install"]:
        if graph == "install":
            print_table("After an install", ["Step", "First run", "Peak", "Silence", "Later"], first_runs())
        else:
            print_table(graph, HEADER, rows(*inputs[graph](), only))


if __name__ == "__main__":
    main()
