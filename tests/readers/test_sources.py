import bz2
import gzip
import lzma
import tarfile
from functools import partial

import pyarrow as pa
import pytest

from benchmarks.readers import FILES
from hinsearch import InputError, TooLargeError
from hinsearch.readers.formats import FORMATS
from hinsearch.readers.inputs import Input
from hinsearch.readers.sources import plan
from tests.graphs import ROOT
from tests.readers.loaded import load, load_texts

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": partial(pa.compress, codec="zstd", asbytes=True),
}
PAPER = "#*Title\n#@Ann\n#index{}\n"


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("name", ["dblp-xml", "openalex", "aminer-text", "neo4j"])
def test_compression_changes_nothing(tmp_path, name, suffix):
    files = {file: "".join(lines(10)).encode() for file, lines in FILES[name].items()}
    packed = {f"{file}.{suffix}": PACKERS[suffix](text) for file, text in files.items()}
    assert load_texts(tmp_path, packed)[:3] == load_texts(tmp_path, files)[:3]


def test_a_folder_and_an_archive_give_all_their_files(tmp_path):
    (inner := tmp_path / "papers" / "inner").mkdir(parents=True)
    for file, key in [(inner / "a.txt", 1), (inner.parent / "b.txt", 2), (inner / ".hidden", 3), (inner / "README", 4)]:
        file.write_text(PAPER.format(key))
    with tarfile.open(tmp_path / "papers.tgz", "w:gz") as archive:
        archive.add(inner.parent, ".")
    assert load(tmp_path, tmp_path / "papers.tgz").of_type("paper").keys() == {"1", "2"}
    (inner / "notes.txt").write_text("to do")
    graph = load(tmp_path, inner.parent, inner / "a.txt")
    assert graph.of_type("paper").keys() == {"1", "2"}
    assert not any(row.repeated for row in graph.report)
    assert "notes.txt" in graph.notes


@pytest.mark.parametrize(
    "text", ["source,target,weight\na,b,1\n", "a\tb\t1\na\tc\t2\nd\tb\t1\n", "id\tname\tkind\n1\tAnn\tuser\n", "{}"]
)
def test_other_files_are_not_taken_for_triples(tmp_path, text):
    with pytest.raises(InputError, match="Cannot tell the format"):
        load_texts(tmp_path, {"table.txt": text})


def test_the_format_can_be_given(tmp_path, cli):
    (tmp_path / "t.txt").write_text("1 0 2\n2 0 3\n")
    assert "--format" in cli("load", tmp_path / "g.hin", tmp_path / "t.txt", code=1).output
    assert "'triples'" in cli("load", tmp_path / "g.hin", tmp_path / "t.txt", "--format", "tripels", code=1).output
    assert "relation,0,2" in cli("load", tmp_path / "g.hin", tmp_path / "t.txt", "--format", "triples", "--csv").output
    assert all(name in "".join(cli("load", "--help").output.split()) for name in FORMATS)


def test_what_cannot_fit_is_refused_before_it_is_read(tmp_path):
    # The fault at the end would be met by reading.
    files = {"papers.txt.gz": gzip.compress((PAPER.format(1) * 500_000 + "#*No id").encode())}
    with pytest.raises(TooLargeError, match=r"needs about \d+\.\d MB .* budget is 10\.0 MB"):
        load_texts(tmp_path, files, memory="10MB")
    with pytest.raises(TooLargeError, match="budget"):
        load(tmp_path, ROOT / "schemas" / "sample-dblp.toml", memory="100KB")
    assert not (tmp_path / ".graph.hin").exists()


def test_only_the_columns_that_are_used_count_towards_the_estimate(tmp_path):
    def needs(filler, **keys):
        (tmp_path / "t.csv").write_text("source,target,text\n" + f"a,b,{filler}\n" * 100)
        relation = {"from": "a", "to": "b", "file": tmp_path / "t.csv", **keys}
        return plan([{"types": {"a": {}, "b": {}}, "relations": {"r": relation}}])[0].needs

    assert needs("word " * 100) == needs("word") < needs("word " * 100, words="text") / 100


def test_progress_counts_the_bytes_on_disk(tmp_path):
    (path := tmp_path / "rows.gz").write_bytes(gzip.compress(b"".join(b"%07d\n" % row for row in range(10**6)), 1))
    steps = []
    assert sum(1 for stream in Input(path, steps.append).streams() for _ in stream.lines()) == 10**6
    assert sum(steps) == path.stat().st_size > 10 * max(steps)
    assert Input(path).estimate_count(b"\n") == pytest.approx(10**6, rel=0.2)
