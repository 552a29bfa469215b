import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import hinsearch
from hinsearch.cli.main import main
from tests.graphs import ROOT, write_schema


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache and settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HINSEARCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("HINSEARCH_MEMORY", raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. Tests that need it are skipped without it."""
    folder = Path(os.environ.get("HINSEARCH_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set HINSEARCH_DATA")
    return folder


@pytest.fixture(scope="session")
def real_store(real_data, tmp_path_factory):
    """The path of a store of one of the real data sets, built once. Do not change it."""
    folder = tmp_path_factory.mktemp("real")

    def store_of(name):
        path = folder / f"{Path(name).name}.hin"
        if not path.exists():
            hinsearch.load(path, real_data / name / "schema.toml")
        return path

    return store_of


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The path of a store of the bundled DBLP sample. Do not change it."""
    path = tmp_path_factory.mktemp("sample") / "sample.hin"
    hinsearch.load(path, ROOT / "schemas" / "sample-dblp.toml")
    return path


@pytest.fixture
def build(tmp_path):
    """Load and open a graph, given as for `write_schema`. Its store is `graph.hin` in `tmp_path`."""
    opened = []

    def build(relations, nodes=None, **options):
        hinsearch.load(tmp_path / "graph.hin", write_schema(tmp_path, relations, nodes), replace=True)
        opened.append(hinsearch.open(tmp_path / "graph.hin", **options))
        return opened[-1]

    yield build
    for graph in opened:
        graph.close()


@pytest.fixture
def cli():
    """Run a command, and check that it exits with the expected code and no traceback."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
