"""Time and peak memory of `load` for each format, at one size and at ten times that.

    python -m benchmarks.readers
    python -m benchmarks.readers --whole-dblp

Every format holds the same generated bibliography. The general ones have no terms, as only titles give those.
"""

import argparse
import gzip
import json
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hinsearch
from benchmarks import data
from benchmarks.timing import duration, print_table, timed_process
from hinsearch.readers.sources import plan
from hinsearch.support.memory import format_size

WHOLE_DBLP = 7_000_000
# Roughly the proportions of dblp.
PAPERS_PER_AUTHOR = 2
PAPERS_PER_VENUE = 400
PAPERS_PER_WORD = 10
ONE_ALIAS_IN = 50
CHUNK = 10_000


class Paper(NamedTuple):
    id: int
    title: str
    year: int
    authors: list[int]
    venue: int
    references: list[int]


def papers(count: int) -> Iterator[Paper]:
    """Papers of 3.5 authors and 9 words on average. Few words are common, and most are rare."""
    random = np.random.default_rng(0)
    for first in range(0, count, CHUNK):
        size = min(CHUNK, count - first)
        authors = (random.random((size, 6)) ** 2 * count / PAPERS_PER_AUTHOR).astype(int).tolist()
        words = ((count / PAPERS_PER_WORD) ** random.random((size, 12))).astype(int).tolist()
        references = random.integers(count, size=(size, 3)).tolist()
        for row, number in enumerate(range(first, first + size)):
            title = " ".join(f"topic{word}" for word in words[row][: 6 + number % 7])
            venue = number // PAPERS_PER_VENUE
            yield Paper(number, title, 1980 + number % 45, authors[row][: 1 + number % 6], venue, references[row])


def dblp_xml(count: int) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE dblp SYSTEM "dblp.dtd">\n<dblp>\n'
    for paper in papers(count):
        key = f"conf/venue{paper.venue}/Name{paper.id}"
        authors = "".join(f"<author>J&ouml;rg Name{author}</author>\n" for author in paper.authors)
        yield (
            f'<inproceedings mdate="2024-01-01" key="{key}">\n{authors}<title>On <i>the</i> {paper.title}.</title>\n'
            f"<pages>1-12</pages>\n<year>{paper.year}</year>\n<booktitle>Venue {paper.venue}</booktitle>\n"
            f"<ee>https://doi.org/10.1000/{paper.id}</ee>\n<url>db/{key}.html</url>\n"
            f"<crossref>conf/venue{paper.venue}/{paper.year}</crossref>\n<month>October</month>\n</inproceedings>\n"
        )
    for author in range(count // PAPERS_PER_AUTHOR):
        other_name = f"<author>Georg Name{author}</author>\n" if author % ONE_ALIAS_IN == 0 else ""
        yield (
            f'<www mdate="2024-01-01" key="homepages/{author}">\n{other_name}'
            f"<author>J&ouml;rg Name{author}</author>\n<title>Home Page</title>\n</www>\n"
        )
    yield "</dblp>\n"


def dblp_api(count: int) -> Iterator[str]:
    hits = []
    for paper in papers(count):
        authors = {"author": [{"@pid": str(author), "text": f"Name{author}"} for author in paper.authors]}
        info = {"key": paper.id, "title": paper.title, "year": paper.year, "venue": f"Venue {paper.venue}"}
        hits.append({"info": {**info, "authors": authors}})
        if len(hits) == 1000 or paper.id == count - 1:
            yield json.dumps({"result": {"hits": {"hit": hits}}}) + "\n"
            hits = []


def aminer_text(count: int) -> Iterator[str]:
    for paper in papers(count):
        authors = ",".join(f"Name{author}" for author in paper.authors)
        references = "".join(f"#%{reference}\n" for reference in paper.references)
        yield f"#*{paper.title}\n#@{authors}\n#t{paper.year}\n#cVenue {paper.venue}\n#index{paper.id}\n{references}\n"


def aminer_json(count: int) -> Iterator[str]:
    for paper in papers(count):
        authors = [{"id": author, "name": f"Name{author}"} for author in paper.authors]
        yield json.dumps({**paper._asdict(), "authors": authors, "venue": {"raw": f"Venue {paper.venue}"}}) + "\n"


def openalex(count: int) -> Iterator[str]:
    def entity(letter: str, number: int) -> dict[str, str]:
        return {"id": f"https://openalex.org/{letter}{number}", "display_name": f"Name{number}"}

    for paper in papers(count):
        work = entity("W", paper.id) | {
            "title": paper.title,
            "publication_year": paper.year,
            "authorships": [{"author": entity("A", author)} for author in paper.authors],
            "primary_location": {"source": entity("S", paper.venue)},
            "referenced_works": [entity("W", reference)["id"] for reference in paper.references],
        }
        yield json.dumps(work) + "\n"


def node_rows(template: str, header: str, count: int) -> Iterator[str]:
    yield header
    sizes = {"author": count // PAPERS_PER_AUTHOR + 1, "paper": count, "venue": count // PAPERS_PER_VENUE + 1}
    for kind, size in sizes.items():
        yield from (template.format(f"{kind[0]}{number}", f"Name{number}", kind) for number in range(size))


def edge_rows(template: str, header: str, count: int) -> Iterator[str]:
    yield header
    for paper in papers(count):
        yield from (template.format(f"a{author}", "writes", f"p{paper.id}") for author in paper.authors)
        yield from (template.format(f"p{paper.id}", "cites", f"p{reference}") for reference in paper.references)
        yield template.format(f"p{paper.id}", "published_in", f"v{paper.venue}")


def graphml(count: int) -> Iterator[str]:
    node = '<node id="{}"><data key="name">{}</data><data key="type">{}</data></node>\n'
    yield from node_rows(node, '<graphml><graph edgedefault="directed">\n', count)
    yield from edge_rows('<edge source="{0}" target="{2}"><data key="relation">{1}</data></edge>\n', "", count)
    yield "</graph></graphml>\n"


def scopus(count: int) -> Iterator[str]:
    yield "Authors,Author(s) ID,Title,Year,Source title,EID\n"
    for paper in papers(count):
        names = ", ".join(f"Name{author} A." for author in paper.authors)
        ids = "".join(f"{author};" for author in paper.authors)
        yield f'"{names}",{ids},{paper.title},{paper.year},Venue {paper.venue},2-s2.0-{paper.id}\n'


def wos(count: int) -> Iterator[str]:
    yield "FN Clarivate Analytics Web of Science\nVR 1.0\n"
    for paper in papers(count):
        authors = "\n   ".join(f"Name, A{author}" for author in paper.authors)
        cited = "\n   ".join(f"Name A, 2001, VENUE, DOI 10.1000/{reference}" for reference in paper.references)
        yield (
            f"PT J\nAU {authors}\nTI {paper.title}\nSO VENUE {paper.venue}\nCR {cited}\nPY {paper.year}\n"
            f"DI 10.1000/{paper.id}\nUT WOS:{paper.id}\nER\n\n"
        )
    yield "EF\n"


def ris(count: int) -> Iterator[str]:
    for paper in papers(count):
        authors = "".join(f"AU  - Name, A{author}\n" for author in paper.authors)
        yield f"TY  - JOUR\n{authors}TI  - {paper.title}\n"
        yield f"T2  - Venue {paper.venue}\nDO  - 10.1000/{paper.id}\nER  - \n\n"


def bibtex(count: int) -> Iterator[str]:
    for paper in papers(count):
        authors = " and ".join(f"Name, A{author}" for author in paper.authors)
        fields = {"author": authors, "title": paper.title, "journal": f"Venue {paper.venue}", "year": paper.year}
        yield (
            f"@article{{key{paper.id},\n" + "".join(f"  {key} = {{{text}}},\n" for key, text in fields.items()) + "}\n"
        )


def gexf(count: int) -> Iterator[str]:
    start = '<gexf><graph defaultedgetype="directed"><nodes>\n'
    node = '<node id="{}" label="{}"><attvalues><attvalue for="type" value="{}"/></attvalues></node>\n'
    yield from node_rows(node, start, count)
    yield from edge_rows('<edge source="{0}" target="{2}" kind="{1}"/>\n', "</nodes><edges>\n", count)
    yield "</edges></graph></gexf>\n"


def gml(count: int) -> Iterator[str]:
    yield from node_rows('node [ id "{}" name "{}" type "{}" ]\n', "graph [\ndirected 1\n", count)
    yield from edge_rows('edge [ source "{0}" target "{2}" label "{1}" ]\n', "", count)
    yield "]\n"


def turtle(count: int) -> Iterator[str]:
    start = "@prefix : <http://example.org/> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    yield from node_rows(':{} rdfs:label "{}" ; a :{} .\n', start, count)
    yield from edge_rows(":{} :{} :{} .\n", "", count)


def authorships(template: str, header: str, count: int) -> Iterator[str]:
    yield header
    for paper in papers(count):
        yield from (template.format(author + 1, paper.id + 1) for author in paper.authors)


def pajek(count: int) -> Iterator[str]:
    return authorships("{} {}\n", f"*Vertices {count}\n*Arcs\n", count)


# These hold only who wrote what.
ONE_RELATION: dict[str, dict[str, Callable[[int], Iterable[str]]]] = {
    "pajek": {"graph.net": pajek},
    "edgelist": {"out.writes": partial(authorships, "{} {}\n", "% bip unweighted\n")},
    "ratings": {"ratings.dat": partial(authorships, "{}::{}::1::978300760\n", "")},
    "recbole": {"writes.inter": partial(authorships, "{}\t{}\n", "user_id:token\titem_id:token\n")},
}
FILES: dict[str, dict[str, Callable[[int], Iterable[str]]]] = {
    "dblp-xml": {"dblp.xml": dblp_xml},
    "dblp-api": {"replies.json": dblp_api},
    "aminer-text": {"papers.txt": aminer_text},
    "aminer-json": {"papers.jsonl": aminer_json},
    "openalex": {"works.jsonl": openalex},
    "scopus": {"scopus.csv": scopus},
    "wos": {"savedrecs.txt": wos},
    "ris": {"papers.ris": ris},
    "bibtex": {"papers.bib": bibtex},
    "gexf": {"graph.gexf": gexf},
    "gml": {"graph.gml": gml},
    "rdf": {"graph.ttl": turtle},
    "graphml": {"graph.graphml": graphml},
    "neo4j": {
        "nodes.csv": partial(node_rows, "{},{},{}\n", ":ID,name,:LABEL\n"),
        "edges.csv": partial(edge_rows, "{},{},{}\n", ":START_ID,:TYPE,:END_ID\n"),
    },
    "triples": {
        "nodes.tsv": partial(node_rows, "{}\t{}\t{}\n", "id\tname\ttype\n"),
        "edges.tsv": partial(edge_rows, "{}\t{}\t{}\n", "head\trelation\ttail\n"),
    },
    "hne": {
        "node.dat": partial(node_rows, "{}\t{}\t{}\n", ""),
        "link.dat": partial(edge_rows, "{0}\t{2}\t{1}\t1\n", ""),
    },
}


def write(folder: Path, name: str, count: int) -> int:
    """Write a format's files, gzipped, and count their bytes of text."""
    folder.mkdir(parents=True)
    size = 0
    for file_name, lines in (FILES | ONE_RELATION)[name].items():
        with gzip.open(folder / f"{file_name}.gz", "wt", compresslevel=1, encoding="utf-8") as file:
            size += sum(map(file.write, lines(count)))
    return size


def rows(names: Iterable[str], most: int) -> Iterator[list[str]]:
    """The estimate is the one that `load` checks against its budget."""
    for name, count in product(names, (most // 10, most)):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "files")
            size = write(folder, name, count)
            seconds, peak = timed_process("-m", "hinsearch", "load", Path(temporary, "graph.hin"), folder)
            estimate = sum(pending.needs for pending in plan([folder]))
        yield [name, f"{count:,}", format_size(size), duration(seconds), format_size(peak), format_size(estimate)]


def whole_dblp_rows() -> Iterator[list[str]]:
    """Load as many papers as dblp has from XML, and query them. Each step is a new process."""
    folder = data.WORK / "whole-dblp"
    if not folder.exists():
        write(folder, "dblp-xml", WHOLE_DBLP)
    with tempfile.TemporaryDirectory() as temporary:
        store = Path(temporary, "graph.hin")

        def row(step: str, *words: object) -> list[str]:
            seconds, peak = timed_process("-m", "hinsearch", *words, environment={"HINSEARCH_CACHE": temporary})
            return [step, duration(seconds), format_size(peak)]

        yield row("`load`", "load", store, folder)
        with closing(sqlite3.connect(store)) as sql:
            (author,) = sql.execute("SELECT 'author:' || id FROM node_author LIMIT 1").fetchone()
        for path, turn in product(("APVPA", "APTPA"), ("First", "Next")):
            yield row(f"{turn} query along {path}", "similar", store, author, "--path", path)
        with hinsearch.open(store) as graph:
            print(f"\n{graph.info()}\nThe store takes {format_size(store.stat().st_size)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="append", choices=FILES | ONE_RELATION, help="default: all")
    parser.add_argument("--papers", type=int, default=200_000, help="the larger size")
    parser.add_argument("--whole-dblp", action="store_true", help=f"load and query {WHOLE_DBLP:,} papers")
    options = parser.parse_args()
    if options.whole_dblp:
        print_table("As many papers as dblp", ["Step", "Time", "Peak memory"], whole_dblp_rows())
        return
    header = ["Format", "Papers", "Text", "Time", "Peak memory", "Estimate"]
    print_table("Loading known formats", header, rows(options.format or FILES | ONE_RELATION, options.papers))


if __name__ == "__main__":
    main()
