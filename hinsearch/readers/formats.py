"""The known formats, and which files belong to each."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hinsearch.errors import InputError, unknown
from hinsearch.readers.bibliographies import aminer, dblp, exports, openalex, references
from hinsearch.readers.graphs import drawings, edge_lists, graph_pair, graphml, hne, neo4j, rdf, recbole, triples
from hinsearch.readers.inputs import Input
from hinsearch.store.batches import Batch

# What a load holds at its peak. `python -m benchmarks.readers` sets the estimates beside the measured peaks.
BYTES_PER_PAPER = 950
BYTES_PER_AUTHORSHIP = 240
BYTES_PER_LABELLED_ROW = 105
# These are parsed whole.
BYTES_PER_BIBTEX_ENTRY = 4000
BYTES_PER_GML_RECORD = 1200


class Format(NamedTuple):
    """`read` gets all files of its format at once. A load holds about `cost` bytes for each `mark` in them.

    `companions` is given the recognised files and those of no known format, and picks those that belong with the first.
    """

    recognises: Callable[[Input], bool]
    read: Callable[[list[Input]], Iterator[Batch]]
    mark: bytes = b"\n"
    cost: int = BYTES_PER_LABELLED_ROW
    companions: Callable[[list[Input], list[Input]], list[Input]] = lambda own, others: []


# In the order in which a file is tried against them.
FORMATS = {
    "hne": Format(hne.recognises, hne.read),
    "graphml": Format(graphml.recognises, graphml.read, b"<data "),
    "gexf": Format(drawings.recognises_gexf, drawings.read_gexf, b"<"),
    # The dump starts with very short records, by which its papers would be overcounted and its authors are not.
    "dblp-xml": Format(dblp.recognises_xml, dblp.read_xml, b"<author", BYTES_PER_AUTHORSHIP),
    "dblp-api": Format(dblp.recognises_json, dblp.read_json, b'"info"', BYTES_PER_PAPER),
    "openalex": Format(openalex.recognises, openalex.read, b"openalex.org/A", BYTES_PER_AUTHORSHIP),
    "aminer-json": Format(aminer.recognises_json, aminer.read_json, b'"authors"', BYTES_PER_PAPER),
    "aminer-text": Format(aminer.recognises_text, aminer.read_text, b"#index", BYTES_PER_PAPER),
    "scopus": Format(exports.recognises_scopus, exports.read_scopus, b"\n", 2 * BYTES_PER_PAPER),
    "pubmed": Format(exports.recognises_pubmed, exports.read_pubmed, b"\n", BYTES_PER_PAPER),
    "wos": Format(exports.recognises_wos, exports.read_wos, b"WOS:", 3 * BYTES_PER_PAPER),
    "ris": Format(references.recognises_ris, references.read_ris, b"TY  -", 2 * BYTES_PER_PAPER),
    "bibtex": Format(references.recognises_bibtex, references.read_bibtex, b"\n@", BYTES_PER_BIBTEX_ENTRY),
    "gml": Format(drawings.recognises_gml, drawings.read_gml, b"[", BYTES_PER_GML_RECORD),
    "pajek": Format(drawings.recognises_pajek, drawings.read_pajek),
    "rdf": Format(rdf.recognises, rdf.read, b"\n", 5 * BYTES_PER_LABELLED_ROW),
    "recbole": Format(recbole.recognises, recbole.read),
    "neo4j": Format(neo4j.recognises, neo4j.read, companions=neo4j.companions),
    "ratings": Format(edge_lists.recognises_ratings, edge_lists.read_ratings, companions=edge_lists.ratings_companions),
    "edgelist": Format(edge_lists.recognises, edge_lists.read),
    "graph-pair": Format(lambda file: False, graph_pair.read),
    "triples": Format(triples.recognises, triples.read, companions=triples.companions),
}


def by_format(files: list[Input], format: str | None = None) -> tuple[dict[str, list[Input]], list[Input]]:
    """The files of each known format, and the others. With a `format`, all are of that one."""
    if format is not None and format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    groups: dict[str, list[Input]] = defaultdict(list)
    for file in files:
        groups[format or next((name for name, known in FORMATS.items() if known.recognises(file)), "")].append(file)
    others = groups.pop("", [])
    # The rows that go with a header of Neo4j's may look like triples.
    if parts := neo4j.companions(groups.get("neo4j", []), groups.get("triples", [])):
        groups["triples"] = [file for file in groups["triples"] if file not in parts]
        others += parts
    for name, known in FORMATS.items():
        taken = known.companions(groups[name], others)
        groups[name] += taken
        others = [file for file in others if file not in taken]
    return {name: group for name, group in groups.items() if group}, others
