"""The manual's examples run, its links lead somewhere, and its reference is current."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import hinsearch
from tests.graphs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if re.search("^```(console|python)", page.read_text("utf-8"), re.MULTILINE)]


def matches(shown, printed, tolerance):
    def words(text):
        return [float(word) if re.fullmatch(r"0\.\d+", word) else word for word in text.split()]

    return words(shown) == pytest.approx(words(printed), abs=tolerance)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, cli, sample, tmp_path, monkeypatch):
    """A block with a file's name is saved as that file. Output that a page shows must be real, up to any ellipsis."""
    if page.stem == "aligner-charcnn":
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample, "demo.hin")
    for language, file, code in BLOCK.findall(page.read_text("utf-8")):
        if file:
            (tmp_path / file).write_text(code, "utf-8")
        if language == "python":
            exec(code, {})
        for command, shown in re.findall(r"^\$ hinsearch (.*)\n((?:[^$…].*\n)*)", code, re.MULTILINE):
            result = cli(*shlex.split(command))
            assert result.output
            # What is learned rests on single precision, whose last digits differ between processors.
            tolerance = 0.002 if "learned" in result.output else 0
            assert not shown or matches(shown, result.stdout, tolerance) or matches(shown, result.output, tolerance)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    made = subprocess.run(
        [sys.executable, "-X", "utf8", ROOT / "bin/make_reference.py"], capture_output=True, check=True
    )
    # Versions of click differ in how they fold lines.
    assert made.stdout.split() == (ROOT / "docs/reference.md").read_bytes().split(), "run bin/make_reference.py"


def test_the_examples_in_docstrings_run(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample, "demo.hin")
    hinsearch.demo("both.hin", acm=True)
    functions = [getattr(hinsearch, name) for name in hinsearch.__all__ if name.islower()]
    methods = [method for name, method in inspect.getmembers(hinsearch.Graph) if name[0] != "_" and name != "close"]
    runner = doctest.DocTestRunner()
    for function in (*functions, *methods):
        assert ">>>" in function.__doc__, f"{function.__name__} has no example"
        with hinsearch.open("demo.hin") as graph:
            names = {"hinsearch": hinsearch, "graph": graph, function.__name__: function}
            runner.run(doctest.DocTestParser().get_doctest(inspect.getdoc(function), names, function.__name__, None, 0))
    assert runner.failures == 0
