"""Other people's machines: changed code, no folder to write to, containers, code pages and Windows shares."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from hinsearch.store.layout import uri
from hinsearch.support import memory, plugins
from tests.graphs import ROOT

KERNELS = """
from hinsearch.support.jit import kernel
from ours.order import STEP, Pair, better

@kernel
def run(pair):
    return better(pair.first) + STEP
"""
ORDER = """
from collections import namedtuple
from hinsearch.support.jit import subroutine

STEP = 100
Pair = namedtuple("Pair", "first second")

@subroutine
def better(value):
    return value + 1
"""
RUN = "from ours.kernels import *; print(run(Pair(1, 2)), sum(run.stats.cache_hits.values()))"


def python(folder, *arguments, **variables):
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "ours").mkdir()
    for name, text in {"__init__": "", "kernels": KERNELS, "order": ORDER}.items():
        (tmp_path / "ours" / f"{name}.py").write_text(text)
    return tmp_path / "ours"


def test_compiled_code_is_kept_until_anything_in_it_changes(package, tmp_path):
    assert [python(tmp_path, "-c", RUN) for _ in range(2)] == ["102 0\n", "102 1\n"]
    (package / "order.py").write_text(ORDER.replace("+ 1", "+ 2"))
    assert python(tmp_path, "-c", RUN) == "103 0\n"
    # The index that numba kept names a class that has gone.
    (package / "order.py").write_text(ORDER.replace("Pair =", "Pair = Two =").replace('"Pair"', '"Two"'))
    assert python(tmp_path, "-c", RUN) == "102 0\n"
    (package / "order.py").write_text(ORDER.replace("100", "200"))
    assert python(tmp_path, "-c", RUN) == "202 0\n"


def test_kernels_run_where_no_folder_can_be_written(package, tmp_path):
    # Files stand in the way of numba's folders, because permissions do not hold for root.
    (package / "__pycache__").touch()
    home = str(package / "__pycache__")
    assert python(tmp_path, "-c", RUN, HOME=home, XDG_CACHE_HOME=home) == "102 0\n"


def test_a_user_without_a_home_can_query_and_remove(build, tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "HINSEARCH_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    graph = build({"writes author paper": "a1-p1 a2-p1"}, one_shot=True)
    assert len(graph.similar("a1", "APA")) == 1
    assert not graph.remove(node="a2").notes
    assert not any(file.is_dir() for file in tmp_path.iterdir())


def test_a_plugin_has_the_version_of_its_whole_package(package, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    before = plugins.code_version.__wrapped__("ours")
    (package / "order.py").write_text(ORDER + "# edited")
    assert plugins.code_version.__wrapped__("ours") != before


def test_other_code_does_not_use_the_entries_of_this(build, tmp_path):
    build({"writes author paper": "a1-p1 a2-p1"})
    shutil.copytree(ROOT / "hinsearch", tmp_path / "hinsearch", ignore=shutil.ignore_patterns("*.nb?", "static"))
    command = ["-m", "hinsearch", "info", "graph.hin", "--csv"]
    assert "writes,2," in python(tmp_path, *command)
    with (tmp_path / "hinsearch" / "store" / "reading.py").open("a") as file:
        file.write("Snapshot.edge_count = lambda *_: 77\n")
    assert "writes,77," in python(tmp_path, *command)


@pytest.mark.parametrize("form", [[], ["--csv"]])
def test_redirected_output_is_utf_8_under_any_code_page(build, tmp_path, form):
    build({"writes author paper": "a1-p1 韩家炜-p1"})
    command = ["-m", "hinsearch", "similar", "graph.hin", "a1", "--path", "APA", *form]
    assert "韩家炜" in python(tmp_path, *command, PYTHONIOENCODING="cp1252")


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/", {"memory.max": "4096\n"}, [4096]),
        ("0::/jobs/7", {"jobs/7/memory.max": "max\n", "jobs/memory.max": "8192\n"}, [8192]),
        ("5:cpu:/a\n4:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": "1024\n"}, [1024]),
        ("0::/", {}, []),
    ],
)
def test_the_budget_is_half_of_a_container_s_limit(tmp_path, monkeypatch, groups, files, limits):
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = list(memory.container_limits(tmp_path))
    assert found == limits
    monkeypatch.setattr(memory, "container_limits", lambda: found)
    assert memory.budget() == limits[0] // 2 if limits else memory.budget() > 2**20


def test_the_uri_of_a_store_has_no_host(tmp_path):
    assert uri(PureWindowsPath(r"\\server\share\my graph.hin")) == "file:////server/share/my%20graph.hin"
    assert uri(PureWindowsPath(r"C:\data\g.hin")) == "file:///C:/data/g.hin"
    if os.name == "posix":
        # Two slashes at the start are how SQLite gets a share, and here they mean the root.
        odd = tmp_path / "a?b#c%41é.hin"
        with closing(sqlite3.connect(uri(PurePosixPath(f"/{odd}")), uri=True)):
            assert odd.exists()
