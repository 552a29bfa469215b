"""Joins equal `similar`, survive kills, and give the same on a real cluster."""

import csv
import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from pyarrow import parquet

import hinsearch
from tests.graphs import random_graph

COAUTHORS = "author -writes-> paper <-writes- author"
# Slow enough to be caught midway.
SLOW = {"type": "author", "measure": "ppr", "tolerance": 1e-5}
SLOW_OPTIONS = [f"--{name}={value}" for name, value in SLOW.items()]


def one_by_one(graph, nodes, **options):
    rankings = [graph.similar(node, **options) for node in nodes]
    return [(each.query.key, f"{hit.type}:{hit.id}", hit.rank, hit.score) for each in rankings for hit in each]


def read_back(path):
    if path.suffix == ".parquet":
        return [tuple(row.values()) for row in parquet.read_table(path).to_pylist()]
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
    assert header == ["source", "target", "rank", "score"]
    return [(source, target, int(rank), float(score)) for source, target, rank, score in rows]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def start(stack, *arguments):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, arguments)]))
    stack.callback(process.kill)
    return process


@pytest.mark.parametrize(
    "options",
    [
        *({"path": COAUTHORS, "measure": name} for name in ("pathsim", "hetesim", "pcrw", "count", "simrank", "ppr")),
        {"path": {COAUTHORS: 0.6, "AA": 0.4}},
        {"path": "author -writes-> paper", "where": "year>=2015"},
        {"to": "venue"},
        {"measure": "simrank"},
    ],
    ids=str,
)
def test_a_join_equals_similar_for_each_node(build, options):
    graph = build(*random_graph(2, size=40))
    expected = one_by_one(graph, [f"author:{number}" for number in range(40)], k=3, **options)
    for threads in (1, 3):
        assert list(graph.join(type="author", k=3, threads=threads, **options)) == expected != []


def test_a_join_of_some_nodes(sample):
    nodes = ["Jiawei Han", "author:1", "Jennifer Widom"]
    with hinsearch.open(sample) as graph:
        joined, expected = graph.join("APVPA", nodes=[*nodes, nodes[0]]), one_by_one(graph, nodes, path="APVPA")
        assert (joined[:], joined[-1]) == (expected, expected[-1])
        assert list(joined.to_pandas().itertuples(index=False)) == expected
        assert not graph.join("APVPA", nodes=[])
        with pytest.raises(hinsearch.QueryError, match="one is of type venue"):
            graph.join("APVPA", nodes=["VLDB"])


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet"])
def test_awkward_ids_survive_each_format(build, cli, tmp_path, suffix):
    graph = build({"writes author paper": [(each, "p") for each in ["007", 'a"b', "c,d", "e\tf", "é\ng"]]})
    cli("join", tmp_path / "graph.hin", "--path", "APA", "-o", tmp_path / f"out.{suffix}")
    assert read_back(tmp_path / f"out.{suffix}") == list(graph.join("APA"))
    assert [file.name for file in tmp_path.glob("*out*")] == [f"out.{suffix}"]


def test_a_bad_output_is_refused_before_the_work(cli, sample, tmp_path):
    assert ".parquet" in cli("join", sample, "--path", "APA", "-o", tmp_path / "out.xls", code=1).stderr
    assert "does not exist" in cli("join", sample, "--path", "APA", "-o", tmp_path / "no/out.tsv", code=1).stderr
    with hinsearch.open(sample, memory="1MB") as graph, pytest.raises(hinsearch.TooLargeError, match="to a file"):
        graph.join("APA")


@pytest.fixture(scope="module")
def slow_join(sample, tmp_path_factory):
    """The options of a slow join, and its rows."""
    nodes = [f"author:{number}" for number in range(1, 400)]
    listing = tmp_path_factory.mktemp("nodes") / "nodes.txt"
    listing.write_text("\n".join(nodes))
    with hinsearch.open(sample) as graph:
        return [*SLOW_OPTIONS, f"--nodes={listing}"], list(graph.join(nodes=nodes, **SLOW))


@pytest.mark.parametrize("then", ["same", "other"])
def test_a_killed_join_leaves_no_output_and_only_the_same_join_resumes(sample, slow_join, cli, tmp_path, then):
    (options, expected), output = slow_join, tmp_path / "out.tsv"
    command = ["join", sample, *options, "--threads=1", "-o", output]
    # The third chunk is the last: the process then dies as under SIGKILL.
    dying = (
        "import os, itertools; from hinsearch.search.join import spool; from hinsearch.cli.main import main\n"
        "spool.SAVE_EVERY_SECONDS, append, calls = 0, spool.Spool.append, itertools.count()\n"
        "spool.Spool.append = lambda *given: append(*given) if next(calls) < 3 else os.kill(os.getpid(), 9)\n"
        "main()"
    )
    assert subprocess.run([sys.executable, "-c", dying, *command], check=False).returncode == -9
    assert not output.exists()
    if then == "same":
        assert "Resumed after 36 of 399" in cli(*command).stderr
        assert read_back(output) == expected
    else:
        to_cli_message = cli(*command, "-k", 2).stderr
        assert ("Resumed" in to_cli_message, "started afresh" in to_cli_message) == (False, True)
        assert read_back(output) == [row for row in expected if row[2] <= 2]
    assert [file.name for file in tmp_path.iterdir()] == ["out.tsv"]


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(sample, slow_join, tmp_path):
    from distributed import Client

    (options, expected), scheduler_file = slow_join, tmp_path / "scheduler.json"
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:
        start(stack, "dask", "scheduler", "--port=0", f"--scheduler-file={scheduler_file}", *loopback)
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
        address = json.loads(scheduler_file.read_text())["address"]
        worker = ["dask", "worker", address, "--nthreads=1", "--no-nanny", f"--local-directory={tmp_path}", *loopback]
        workers = [start(stack, *worker) for _ in range(2)]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        with hinsearch.open(sample) as graph:
            assert list(graph.join("APTPA", scheduler=address)) == list(graph.join("APTPA"))
        join = start(stack, "hinsearch", "join", sample, *options, "--scheduler", address, "-o", tmp_path / "out.tsv")
        wait_until(lambda: all(client.processing().values()))
        workers[0].kill()
        assert join.poll() is None
        assert join.wait(180) == 0
    assert read_back(tmp_path / "out.tsv") == expected


def test_a_list_of_nodes_in_another_encoding_is_named(sample, cli, tmp_path):
    (tmp_path / "nodes.txt").write_text("André", "latin-1")
    command = ["join", sample, "--path=APA", "--nodes", tmp_path / "nodes.txt", "-o", tmp_path / "out.csv"]
    assert "--nodes is not UTF-8" in cli(*command, code=1).stderr
