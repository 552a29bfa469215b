import json

import pytest

import hinsearch
from benchmarks.readers import FILES, papers
from hinsearch import InputError
from hinsearch.readers.bibliographies import json_records
from tests.readers.loaded import load, load_texts

WORK = {"id": "https://openalex.org/W1", "title": "Graphs", "publication_year": 2020, "primary_location": None}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_generated_graph(tmp_path, name):
    graph = load_texts(tmp_path, {file: "".join(lines(120)) for file, lines in FILES[name].items()})

    def numbers(relation):
        edges = graph.edges.get(relation) or graph.edges[f"link{relation}"]
        return {tuple(int(end[len(end.rstrip("0123456789")) :]) for end in edge) for edge in edges}

    assert numbers("writes") == {(author, paper.id) for paper in papers(120) for author in paper.authors}
    assert numbers("published_in") == {(paper.id, paper.venue) for paper in papers(120)}
    if name not in ("dblp-xml", "dblp-api", "scopus", "ris", "bibtex"):
        assert numbers("cites") == {(paper.id, cited) for paper in papers(120) for cited in paper.references}


def test_api_replies_give_one_value_or_a_list(tmp_path):
    one = {"key": "a", "title": "Q&amp;A", "venue": "KDD", "authors": {"author": {"@pid": "1", "text": "O&apos;Neil"}}}
    two = [{"@pid": "1", "text": "P. O'Neil"}, {"@pid": "2", "text": "P. O'Neil"}]
    hits = [{"info": one}, {"info": {"key": "b", "venue": ["KDD", "LNCS"], "authors": {"author": two}}}]
    replies = {"1.json": {"hit": hits}, "2.json": {"@total": "0"}}
    graph = load_texts(tmp_path, {name: json.dumps({"result": {"hits": hits}}) for name, hits in replies.items()})
    assert set(graph.edges["writes"]) == {("1", "a"), ("1", "b"), ("2", "b")}
    assert set(graph.edges["published_in"]) == {("a", "KDD"), ("b", "KDD"), ("b", "LNCS")}
    assert graph.nodes["paper:a"]["name"] == "Q&A"


@pytest.mark.parametrize(
    "text",
    [
        "#*One\r\n#@Ann, Bo\r\n#t1999\r\n#cKDD\r\n#index1\r\n#% \r\n#!\r\n  \r\n#*Two\r\n#@\r\n#index2\r\n#%1\r\n#%9",
        "#index 1\n#* One\n#@ Ann;Bo\n#t 1999\n#c KDD\n\n#index 2\n#* Two\n#% 1\n#% 9\n",
        "2\n#*One\n#@Ann,Bo\n#year1999\n#confKDD\n#citation-1\n#index1\n\n#*Two\n#citation3\n#index2\n#%1\n#%9\n",
    ],
)
def test_each_release_of_aminers_text_form(tmp_path, text):
    graph = load_texts(tmp_path, {"papers.txt": text})
    assert set(graph.edges["writes"]) == {("Ann", "1"), ("Bo", "1")}
    assert set(graph.edges["published_in"]) == {("1", "KDD")}
    assert set(graph.edges["cites"]) == {("2", "1"), ("2", "9")}
    assert graph.nodes["paper:1"]["year"] == 1999


@pytest.mark.parametrize(
    "write",
    [
        lambda works: "\n".join(map(json.dumps, works)),
        lambda works: json.dumps(works, indent=2),
        lambda works: json.dumps({"meta": {}, "results": works}),
    ],
)
def test_json_comes_as_lines_a_list_or_a_page(tmp_path, monkeypatch, write):
    monkeypatch.setattr(json_records, "BLOCK", 7)
    second = WORK | {"id": "https://openalex.org/W2", "referenced_works": [WORK["id"]], "authorships": None}
    assert set(load_texts(tmp_path, {"works": write([WORK, second])}).edges["cites"]) == {("W2", "W1")}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "W2", "title"', "line 3: the JSON is broken"),
        ('{"title": "x"}', "line 3: this is not an OpenAlex work, as it lacks 'id'"),
        ('{"id": null}', "line 3: a paper has no id"),
        ('{"id": "W2", "authorships": [3]}', "line 3: .* another shape"),
        ('{"a":' * 100_000, "line 3: the JSON cannot be read"),
    ],
    ids=range(5),
)
def test_a_faulty_record_is_refused_with_its_line(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        load_texts(tmp_path, {"works.jsonl": f"{json.dumps(WORK)}\n\n{line}"})


def test_half_of_a_surrogate_pair_does_not_stop_a_load(tmp_path):
    graph = load_texts(tmp_path, {"works.jsonl": json.dumps(WORK | {"title": "Cut \ud835"})})
    assert graph.nodes["paper:W1"]["name"] == "Cut ?"


def test_real_api_replies_have_the_published_counts(tmp_path, real_data):
    report = hinsearch.load(tmp_path / "g.hin", real_data / "dblp-api" / "dblp-api-json.tar.xz")
    assert [row.size for row in report if row.name in ("author", "paper")] == [86_717, 77_332]


def test_a_real_openalex_work(tmp_path, real_data):
    graph = load(tmp_path, real_data / "formats" / "openalex")
    assert graph.nodes["paper:W2741809807"]["year"] == 2018
    assert graph.nodes["author:A5048491430"]["name"] == "Heather Piwowar"
    assert ("W2741809807", "W1560783210") in graph.edges["cites"]
