import gzip

import pytest

from hinsearch import InputError
from hinsearch.readers.bibliographies import dblp, papers
from tests.readers.loaded import load, load_texts

START = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE dblp SYSTEM "dblp.dtd">\n'
DUMP = f"""{START}<dblp>
<article key="j/1"><author>J&ouml;rg M\xfcller</author><author>Wei Wang 0001</author>
<title>The H<sub>2</sub>O of <i>Graphs</i>
  &amp; Trees.</title><year>2001</year><journal>TODS</journal><cite>c/2</cite><cite>...</cite></article>
<www key="homepages/1"><author>J&ouml;rg Miller</author><author>J&ouml;rg M&uuml;ller</author>
<title>Home Page</title></www>
<www key="homepages/2"><crossref>homepages/1</crossref></www>
<proceedings key="c/0"><editor>Ed Itor</editor><title>Proceedings</title></proceedings>
<inproceedings key="c/2"><author>J&ouml;rg Miller</author><author>Wei Wang 0002</author><title>Graphs.</title>
<booktitle>KDD</booktitle></inproceedings>
</dblp>""".encode("latin-1")


def titled(title, start=START):
    return f'{start}<dblp><article key="a"><title>{title}</title></article></dblp>'


@pytest.mark.parametrize("batch_size", [1, 1000])
def test_a_dump_becomes_authors_papers_venues_and_terms(tmp_path, monkeypatch, batch_size):
    for module in (papers, dblp):
        monkeypatch.setattr(module, "PAPERS_PER_BATCH", batch_size)
    graph = load_texts(tmp_path, {"dblp.xml.gz": gzip.compress(DUMP)})
    assert {name: set(edges) for name, edges in graph.edges.items()} == {
        "writes": {("Jörg Miller", "j/1"), ("Wei Wang 0001", "j/1"), ("Jörg Miller", "c/2"), ("Wei Wang 0002", "c/2")},
        "published_in": {("j/1", "TODS"), ("c/2", "KDD")},
        "mentions": {("j/1", "h2o"), ("j/1", "graphs"), ("j/1", "trees"), ("c/2", "graphs")},
        "cites": {("j/1", "c/2")},
    }
    assert graph.nodes["paper:j/1"] == {
        "type": "paper",
        "id": "j/1",
        "name": "The H2O of Graphs & Trees.",
        "year": 2001,
    }
    person = graph.nodes["author:Jörg Miller"]
    assert (person["name"], person["aliases"]) == ("Jörg Miller", "Jörg Müller")
    assert (graph.sizes["author"], graph.sizes["paper"]) == (3, 2)
    assert not any(row.repeated for row in graph.report)
    assert "There is no" in graph.notes
    assert "1 <proceedings>" in graph.notes


@pytest.mark.parametrize("address", ["dblp.dtd", "../dblp.dtd", "{folder}/dblp.dtd"])
def test_the_dtd_is_read_only_from_beside_the_file(tmp_path, address):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "dblp.dtd").write_text('<!ENTITY word "outside">')
    (inner / "dblp.dtd").write_text('<!ENTITY word "local">')
    start = START.replace("dblp.dtd", address.format(folder=tmp_path))
    assert load_texts(inner, {"d.xml": titled("&word;", start)}).nodes["paper:a"]["name"] == "local"


@pytest.mark.parametrize(
    ("doctype", "dtd"),
    [
        ('<!DOCTYPE dblp [<!ENTITY word SYSTEM "{file}">]>', ""),
        ('<!DOCTYPE dblp SYSTEM "dblp.dtd">', '<!ENTITY word SYSTEM "{file}">'),
        ('<!DOCTYPE dblp [<!ENTITY % more SYSTEM "{file}"> %more;]>', ""),
    ],
)
def test_no_other_file_is_read(tmp_path, doctype, dtd):
    (other := tmp_path / "other.txt").write_text("private")
    (tmp_path / "dblp.dtd").write_text(dtd.format(file=other))
    with pytest.raises(InputError, match="no outside entity is read"):
        load_texts(tmp_path, {"d.xml": titled("&word;", doctype.format(file=other))})


def test_the_dtd_may_be_given_with_the_dump(tmp_path):
    graph = load_texts(tmp_path, {"dblp.dtd": '<!ENTITY word "local">', "d.xml": titled("&word;")})
    assert graph.nodes["paper:a"]["name"] == "local"


def test_entity_expansion_is_bounded(tmp_path):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(InputError, match="entities expand"):
        load_texts(tmp_path, {"d.xml": titled("&e9;", f'<!DOCTYPE dblp [<!ENTITY e0 "ha">{entities}]>')})


def test_many_plain_entities_are_no_expansion(tmp_path):
    records = "".join(f'<article key="{key}"><author>{"&ouml;" * 50}</author></article>' for key in range(4000))
    assert load_texts(tmp_path, {"d.xml": f"{START}<dblp>{records}</dblp>"}).sizes["writes"] == 4000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.xml", titled("&nothing;"), "line 3: Entity 'nothing' not defined"),
        ("d.xml", titled("&uuml;", ""), "needs <!DOCTYPE"),
        ("d.xml", DUMP[:-20], "broken or cut short"),
        ("d.xml", "<dblp>\n<article/></dblp>", "line 2: the <article> has no key"),
        ("d.xml.gz", gzip.compress(DUMP)[:-20], "Cannot read"),
    ],
)
def test_a_faulty_dump_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load_texts(tmp_path, {name: content})


def test_real_excerpts(tmp_path, real_data):
    folder = real_data / "formats" / "dblp-xml"
    graph = load(tmp_path, folder / "title-markup.xml", folder / "www-persons.xml")
    assert graph.nodes["paper:tr/meltdown/s18"]["name"] == "The Many-Valued Theorem Prover3TAP."
    assert graph.nodes["author:Kimmo Leppanen"]["aliases"] == "Kimmo Leppänen"
    assert graph.sizes["paper"] == 4
