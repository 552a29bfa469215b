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
WITH_EXAMPLES = [page for page in PAGES if re.search("^```(console|py)", page.read_text("utf-8"), re.MULTILINE)]
# What is learned rests on single precision, whose last digits differ between processors.
LEARNED_TOLERANCE = 0.002


def matches(shown, printed, tolerance):
    def words(text):
        parts = re.split(r"(?<![\w.])(0\.\d+)|\s+", text)
        return [float(part) if re.fullmatch(r"0\.\d+", part) else part for part in parts if part]

    return words(shown) == pytest.approx(words(printed), abs=tolerance)


class Checker(doctest.OutputChecker):
    def __init__(self, tolerance):
        self.tolerance = tolerance

    def check_output(self, want, got, optionflags):
        return super().check_output(want, got, optionflags) or matches(want, got, self.tolerance)


def run_session(code, names):
    """Runs a block of `>>>` examples, and returns what went wrong. A block that names a path must be exact."""
    session = doctest.DocTestParser().get_doctest(code, {}, "the block", None, 0)
    session.globs = names
    checker = Checker(0 if "path=" in code else LEARNED_TOLERANCE)
    runner = doctest.DocTestRunner(checker, verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failures = []
    runner.run(session, out=failures.append, clear_globs=False)
    return "".join(failures)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, cli, sample, tmp_path, monkeypatch):
    """Output that a page shows must be real, up to any ellipsis.

    A block with a file's name is saved as that file. A page's `pycon` blocks are one Python session.
    """
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample, "demo.hin")
    names = {}
    for language, file, code in BLOCK.findall(page.read_text("utf-8")):
        if file:
            (tmp_path / file).write_text(code, "utf-8")
        if language == "python":
            exec(code, {})
        if language == "pycon" and (failures := run_session(code, names)):
            pytest.fail(failures, pytrace=False)
        for command, shown in re.findall(r"^\$ hinsearch (.*)\n((?:[^$…].*\n)*)", code, re.MULTILINE):
            result = cli(*shlex.split(command))
            assert result.output
            tolerance = LEARNED_TOLERANCE if "learned" in result.output else 0
            assert not shown or matches(shown, result.stdout, tolerance) or matches(shown, result.output, tolerance)


def test_a_session_with_wrong_output_fails():
    names = {}
    assert not run_session(">>> scores = {'APA': 0.501}\n", names)
    assert not run_session(">>> scores\n{'APA': 0.5}\n", names)
    assert run_session(">>> scores\n{'APA': 0.6}\n", names)
    assert run_session(">>> scores\n{'APV': 0.501}\n", names)
    assert run_session(">>> dict(path=0.501)\n{'path': 0.5}\n", names)
    assert run_session(">>> print(scores)\n", names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", file.read_text("utf-8")), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / name if name else page
        assert file.exists()
        assert not anchor or anchor in anchors(file)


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
