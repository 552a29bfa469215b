import csv
import json
import os
import re
import subprocess
import sys

import pyarrow as pa
import pytest

import hinsearch

WIDOM = "Jennifer Widom"


def imported_by(*arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hinsearch", *arguments], capture_output=True, check=True
    )
    return {line.split("|")[-1].strip() for line in run.stderr.decode().splitlines()}


def test_help_imports_no_numerical_library():
    assert not imported_by("--help") & {"numpy", "scipy", "numba", "pandas", "pyarrow", "sklearn", "networkx"}


def test_a_cached_query_imports_no_slow_library(sample):
    query = ["similar", str(sample), WIDOM, "--path", "APTPA"]
    imported_by(*query)
    assert not imported_by(*query) & {"scipy", "numba", "pandas", "pyarrow", "sklearn", "sqlite_utils"}


def test_the_demo_shows_commands_that_work(cli, tmp_path):
    assert "SIGMOD Conference" in cli("demo").stdout
    hinsearch.demo(tmp_path / "demo.hin")
    for scene in hinsearch.demo(tmp_path / "demo.hin", replace=True):
        if scene.command[0] == "similar":
            assert json.loads(cli(*scene.command, "--json").stdout)["results"] == scene.answer.records() != []


def test_all_formats_agree_with_python(cli, sample):
    with hinsearch.open(sample) as graph:
        ranking = graph.similar(WIDOM, "APVPA", k=3)
    query = ["similar", sample, WIDOM, "--path", "APVPA", "-k", 3]
    printed = json.loads(cli(*query, "--json").stdout)
    assert printed == ranking.to_dict()
    assert list(printed["results"][0]) == ["rank", "type", "id", "name", "score"]
    assert (printed["paths"][0]["path"], printed["paths"][0]["weight"]) == ("APVPA", 1)
    for flag, delimiter in (("--csv", ","), ("--tsv", "\t")):
        rows = list(csv.reader(cli(*query, flag).stdout.splitlines(), delimiter=delimiter))
        assert rows == [list(ranking.columns), *([str(cell) for cell in hit] for hit in ranking)]
    assert f"{ranking[0].score:.4f}" in cli(*query).stdout
    assert ranking.to_pandas().to_dict("records") == printed["results"]


def test_without_a_path_the_mix_is_told(cli, sample):
    result = cli("similar", sample, WIDOM)
    shares = {path: float(share) for share, path in re.findall(r"  (0\.\d+)  (\w+) ", result.stderr)}
    assert set(shares) == {"APA", "APAPA", "APVPA", "APTPA"}
    assert sum(shares.values()) == pytest.approx(1, abs=0.02)
    weighted = cli("similar", sample, WIDOM, "--path", "APA", "--path", "APVPA", "--weight", 3, "--weight", 1, "--json")
    assert [path["weight"] for path in json.loads(weighted.stdout)["paths"]] == [3, 1]


def test_a_wide_schema_mixes_the_paths_that_most_nodes_have(build):
    rare = {f"rare{number} author tag{number}": "0-t 1-t" for number in range(12)}
    graph = build(rare | {"writes author paper": [(author, author // 2) for author in range(20)]})
    ranking = graph.similar("author:18", max_steps=2)
    assert ([hit.id for hit in ranking], len(ranking.paths)) == (["19"], 8)


def test_info_and_paths(cli, sample):
    info = json.loads(cli("info", sample, "--json").stdout)
    assert (info["types"]["paper"]["nodes"], info["relations"]["published_in"]["edges"]) == (2616, 2512)
    assert "the venues of this author's papers" in cli("paths", sample, "author", "venue").stdout


@pytest.mark.parametrize("text", ["widom", "Widon", "widom jenifer", "jennifer wi", "idom", "JENNIFER WIDOM"])
def test_find_forgives(cli, sample, text):
    found = json.loads(cli("find", sample, text, "--type", "author", "--json").stdout)["results"]
    assert found[0]["name"] == WIDOM


def test_names_in_any_script_case_and_accent(build):
    names = ["Renée Müller", "Li", "Lisa", "韩家炜", "renee", "Renee", "a: b"]
    graph = build(
        {"writes author paper": [(i, "p") for i in range(7)]}, {"author": [("id", "name"), *enumerate(names)]}
    )
    asked = ["renee  MULLER", "li", "author:Lisa", "韩家炜", "renee", "Renee", "a: b"]
    assert [graph.similar(text, "APA").query.name for text in asked] == names
    assert [match.name for match in graph.find("Li")] == ["Li", "Lisa"]
    assert [match.name for match in graph.find("家炜")] == ["韩家炜"]
    assert graph.similar(graph.find("Lisa")[0], "APA").query.key == "author:2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Jenifer Widom"], "The nearest names are: Jennifer Widom"),
        (["auhtor:204"], "Did you mean 'author'"),
        ([WIDOM, "--measure", "pathsym"], "Did you mean 'pathsim'"),
        ([WIDOM, "--to", "veneu"], "Did you mean 'venue'"),
        ([WIDOM, "--path", "APV", "--measure", "pathsim"], "hetesim"),
        ([WIDOM, "--path", "APV", "--to", "term"], "ends at venue"),
        ([WIDOM, "--path", "VPV"], "starts at venue, but the query is of type author"),
        ([WIDOM, "--path", "AP", "--where", "yr>1"], "Unknown paper attribute 'yr'"),
        ([WIDOM, "--where", "year>1"], "as in paper[year=…]"),
        ([WIDOM, "--path", "APA,APVPA"], "give them to --path one by one"),
        ([WIDOM, "--path", "APA", "--exclude", "Nobody At All"], "no node 'Nobody At All'"),
        ([WIDOM, "--measure", "simrank", "--tolerance", "0"], "tolerance must be"),
        ([WIDOM, "--measure", "simrank", "--memory", "1KB"], "MB of memory, and the budget is 1.0 KB"),
    ],
)
def test_a_failure_is_one_message(cli, sample, arguments, message):
    result = cli("similar", sample, *arguments, code=1)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_ids_and_names_may_hold_any_character(tmp_path):
    texts = ["a\0b", "ÿ\n", "\x1cB  c", "ＡΣ"]
    nodes = pa.table({"id": [f"<{text}>" for text in texts], "name": [f"({text})" for text in texts]})
    edges = pa.table({"source": nodes["id"], "target": ["p"] * len(texts)})
    relations = {"writes": {"from": "author", "to": "paper", "data": edges}}
    hinsearch.load(tmp_path / "odd.hin", {"types": {"author": {"data": nodes}, "paper": {}}, "relations": relations})
    with hinsearch.open(tmp_path / "odd.hin") as graph:
        for text in texts:
            for asked in (f"author:<{text}>", f"({text})", f"({text.lower()})"):
                assert graph.similar(asked, "APA").query == ("author", f"<{text}>", f"({text})")
        assert [pair.source for pair in graph.join("APA", k=1)] == [f"author:<{text}>" for text in texts]


def test_a_homonym_number_may_be_left_out(build):
    authors = [("id", "name"), *enumerate(["Jo Han 0001", "Wei Wang 0001", "Wei Wang 0007", "VLDB 2004"])]
    graph = build({"writes author paper": "0-p 1-p 2-p 3-p"}, {"author": authors})
    assert [graph.similar(name, "APA").query.id for name in ("Jo Han", "wei wang 0007")] == ["0", "2"]
    for name, cause in {"Wei Wang": "fits 2 nodes", "Jo Han 0002": "no node", "VLDB": "no node"}.items():
        with pytest.raises(hinsearch.QueryError, match=cause):
            graph.similar(name, "APA")


def test_a_bare_name_tells_of_its_numbered_namesakes(build):
    authors = [("id", "name"), *enumerate(["Wei Wang", "Wei Wang 0001", "Jo Han"])]
    graph = build({"writes author paper": "0-p 1-p 2-p"}, {"author": authors})
    ranking = graph.similar("wei wang", "APA")
    assert ranking.query.id == "0"
    assert ["'Wei Wang 0001'" in note for note in ranking.notes] == [True]
    assert graph.explain("Jo Han", "Wei Wang").notes == ranking.notes
    assert not any(graph.similar(name, "APA").notes for name in ("author:0", "Wei Wang 0001", "Jo Han"))


def test_a_node_answers_to_its_aliases(build):
    authors = [("id", "name", "aliases"), (1, "Anton", "Ton|Tonny"), (2, "Ton", "")]
    graph = build({"writes author paper": "1-p 2-p"}, {"author": authors})
    assert [graph.similar(name, "APA").query.id for name in ("tonny", "Ton")] == ["1", "2"]


def test_wrong_usage_exits_with_2(cli, sample):
    assert "-k" in cli("similar", sample, WIDOM, "-k", 0, code=2).stderr


def test_names_stay_text(build, cli, tmp_path):
    names = ["me", "=1+1", "[bold]x[/bold]", "\x1b[31mred", "'); DROP TABLE node_author; --"]
    build({"writes author paper": [(i, "p") for i in range(5)]}, {"author": [("id", "name"), *enumerate(names)]})
    query = ["similar", tmp_path / "graph.hin", "me", "--path", "APA"]
    assert all(name in cli(*query).stdout for name in ["[bold]x[/bold]", r"\x1b[31mred", names[-1]])
    assert ",'=1+1," in cli(*query, "--csv").stdout
    assert [hit["name"] for hit in json.loads(cli(*query, "--json").stdout)["results"]] == names[1:]


def test_another_package_adds_a_measure(sample, tmp_path):
    (tmp_path / "reach.py").write_text(
        "from hinsearch.measures import Factors, PathMeasure\n"
        "class Doubled(PathMeasure):\n"
        "    def factors(self, network, path):\n"
        "        first, *rest = network.counts(path.steps)\n"
        "        return Factors([first.derive('doubled', lambda matrix: 2 * matrix), *rest])\n"
    )
    (tmp_path / "reach-1.dist-info").mkdir()
    (tmp_path / "reach-1.dist-info/METADATA").write_text("Name: reach\nVersion: 1\n")
    (tmp_path / "reach-1.dist-info/entry_points.txt").write_text("[hinsearch.measures]\ndoubled = reach:Doubled\n")
    command = [
        sys.executable,
        "-m",
        "hinsearch",
        "similar",
        sample,
        WIDOM,
        "--path",
        "APA",
        "--json",
        "--measure",
        "doubled",
    ]
    run = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(tmp_path)}, capture_output=True, check=True)
    with hinsearch.open(sample) as graph:
        expected = [2 * hit.score for hit in graph.similar(WIDOM, "APA", measure="count")]
    assert [hit["score"] for hit in json.loads(run.stdout)["results"]] == expected
