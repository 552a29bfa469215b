"""Tables as people save them."""

import bz2
import csv
import gzip
import lzma
import random

import pytest

import hinsearch
from hinsearch.readers.tables import table_of
from hinsearch.readers.tables.base import MAX_FIELD_BYTES
from tests.readers.table_contents import contents_of, edges_of

SCHEMA = '[types.a]\n[types.b]\n[relations.r]\nfrom = "a"\nto = "b"\nfile = "r.csv"\nweight = "w"\n'
CLEAN = "source,target,w\nZoë,007,1.5\nNA,y,1234\n"
EDGES = {("Zoë", "007"): 1.5, ("NA", "y"): 1234}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="r.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("source,target,w", " Source ,TARGET,W"),
        "\ufeff" + CLEAN,
        "Ratings, by source\n\n" + CLEAN,
        "source;target;w\nZoë;007;1,5\nNA;y;1.234\n",
        "sep=;\nsource;target;w\nZoë;007;1.5\nNA;y;1,234\n",
        'source,target,w\nZoë,007,"1,5"\nNA,y,1 234\n',
        '"source"\t"target"\t"w"\n"Zoë"\t"007"\t1.5\n"NA"\t"y"\t1234\n',
        'source,target,w,"a long\nheading"\nZoë,007,1.5,\nNA,y,1234,"two\nlines"',
    ],
)
def test_each_way_to_save_gives_the_clean_result(saved, text):
    assert edges_of(file=saved(text), weight="w") == EDGES


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_table_is_read_whole_or_refused(saved, suffix, library):
    packed = library.compress(CLEAN.encode())
    assert edges_of(file=saved(packed, f"r.csv.{suffix}"), weight="w") == EDGES
    with pytest.raises(hinsearch.InputError, match="Cannot read"):
        edges_of(file=saved(packed[:-12], f"r.csv.{suffix}"))


def test_stated_options_settle_what_is_ambiguous(saved):
    path = saved("source;target;w\nx;y;1.234\n".encode("utf-16"))
    weights = [edges_of(file=path, weight="w", decimal=sign, encoding="utf-16")["x", "y"] for sign in ".,"]
    assert weights == [1.234, 1234]
    assert edges_of(file=saved("# a b\n1 2\n"), skip=1, delimiter=" ", source=2, target=1) == {("2", "1"): None}


def test_without_a_header_the_delimiter_makes_even_rows(saved):
    assert list(edges_of(file=saved("1;Lee, C\n2;Ng\n"), source=1, target=2)) == [("1", "Lee, C"), ("2", "Ng")]
    with pytest.raises(hinsearch.InputError, match="fits both commas and semicolons"):
        edges_of(file=saved("1;Lee, C\n2;Ng, Z\n"), source=1, target=2)


def test_the_decimal_sign_holds_from_batch_to_batch(saved, monkeypatch):
    monkeypatch.setattr("hinsearch.readers.tables.text.MAX_LINE", 64)
    filler = "f;f;1\n" * 40
    assert edges_of(file=saved(f"source;target;w\nx;y;1,5\n{filler}x;z;1.234\n"), weight="w")["x", "z"] == 1234
    with pytest.raises(hinsearch.InputError, match="line 43: the number '1,5'"):
        edges_of(file=saved(f"source;target;w\nx;y;1.234\n{filler}x;z;1,5\n".replace(";", "\t")), weight="w")


def test_lines_are_counted_from_batch_to_batch(saved, monkeypatch):
    for module in ("text", "dialects"):
        monkeypatch.setattr(f"hinsearch.readers.tables.{module}.MAX_LINE", 64)
    rows = "source,target,w\n" + 'a,"b\nb\r\nb",1\n\n,\n' * 30
    with pytest.raises(hinsearch.InputError, match="line 152: the weight 'x'"):
        edges_of(file=saved(f"{rows}a,b,x\n"), weight="w")
    with pytest.raises(hinsearch.InputError, match="line 152: a quotation mark"):
        edges_of(file=saved(f'{rows}a,b,"1\na,b,1\n'), weight="w")


def test_attributes_lose_decimal_commas_and_empty_columns(saved):
    nodes = contents_of({"types": {"a": {"file": saved("id;rating;note;\n1,5;7,5;1,2;\nb;;x;\n")}}})["a"]
    assert nodes[0] == {"id": "1,5", "name": None, "rating": "7.5", "note": "1,2"}


@pytest.mark.parametrize("cells", [['"Heroes" live', "x"], ['"open, and', "x", 'shut"'], ['"Heroes"'], ['"', "x"]])
def test_quotation_marks_in_a_plain_tsv_stay_as_typed(saved, cells):
    path = saved("source\ttarget\n" + "".join(f"a\t{cell}\n" for cell in cells), "r.tsv")
    assert [target for _, target in edges_of(file=path)] == cells


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("escaped", [False, True])
def test_what_a_csv_writer_writes_comes_back(tmp_path, delimiter, quoting, escaped):
    draw = random.Random(0).choices
    cells = ["".join(draw("a\"', ;\t\n=é", k=4)) for _ in range(400)]
    cells = [*cells, " "] if escaped else [f"{cell}z".strip() for cell in cells]
    with (tmp_path / "r.txt").open("w", newline="", encoding="utf-8") as file:
        rows = [("source", "target"), *(("x", "'" * (escaped and cell[0] in "'=") + cell) for cell in cells)]
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert {target for _, target in edges_of(file=tmp_path / "r.txt", escaped=escaped)} == set(cells)


@pytest.mark.parametrize("rows_above", [0, 50])
@pytest.mark.parametrize("size", [MAX_FIELD_BYTES + 1, 40 * MAX_FIELD_BYTES])
def test_a_field_past_the_limit_is_refused(saved, rows_above, size):
    with pytest.raises(hinsearch.InputError, match=f"line {rows_above + 2}: a field is longer than the limit"):
        edges_of(file=saved("source,target\n" + "a,b\n" * rows_above + "a," + "b" * size))


def test_records_give_named_cells_with_their_lines(saved):
    path = saved('Marks\n\nNode;Query;Grade\n"two\nlines"; q ;2\n;;\nb;q;\n')
    assert list(table_of(path, ["query", "node"], "marks").records("grade", "absent")) == [
        ({"query": "q", "node": "two\nlines", "grade": "2"}, f"{path}, line 4"),
        ({"query": "q", "node": "b", "grade": ""}, f"{path}, line 7"),
    ]


@pytest.mark.parametrize("other", ["ZOË", "Zoe\u0308", "Ｚoë", "Zoë.", "Zoë.0"])
def test_ids_that_look_alike_stay_apart_with_a_note(saved, other):
    relation = {"from": "a", "to": "b", "file": saved(f"source,target\nZoë,x\nZoe,y\n{other},x\n")}
    found = contents_of({"types": {"a": {}, "b": {}}, "relations": {"r": relation}})
    (note,) = found["notes"]
    assert len(found["a"]) == 3
    assert f"1, such as 'Zoë' and {other!r}" in note


def test_a_field_at_the_limit_is_read(saved):
    assert edges_of(file=saved("source,target\na," + "b" * MAX_FIELD_BYTES)) == {("a", "b" * MAX_FIELD_BYTES): None}


@pytest.mark.parametrize(
    ("rows", "note"), [("7.0,a\n", "7.0 is not the node 7"), ("1,a\nTotal,\n", "'Total'"), ("id,x\n", "its header")]
)
def test_doubtful_rows_load_with_a_note(saved, rows, note):
    (found,) = contents_of({"types": {"a": {"file": saved(f"id,x\n{rows}")}}})["notes"]
    assert note in found


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("source,target,w\nx,y,1\n\nx,z\n", r"r\.csv, line 4: the row has 2 of 3"),
        ("source,target,w\nx,y,1\nx,y,1,1\n", r"r\.csv, line 3: the row has 4 of 3"),
        ('source,target,w\n"x\nx",y,1\n,,\nx,z,-1\n', r"r\.csv, line 5: the weight '-1'"),
        ("source,target,w\nx,y,inf\n", "line 2: the weight 'inf'"),
        ("source,target,w\nx,y,1e999\n", "line 2: the weight '1e999'"),
        ("source,target,w\nx,y,many\n", "line 2: the weight 'many'"),
        ("source,target,w\nx,y,\n", "line 2: the weight ''"),
        ("source,target,w\n,y,1\n", "line 2: column 'source' is empty"),
        ("source,tagret,w\nx,y,1\n", "Unknown column 'target'. Did you mean 'tagret'"),
        ("source,target,w\nx,\xe9,1\n", 'encoding = "latin-1"'),
        ("", "is empty"),
        ('source,w,target\nx,1,y\nx,1,"z\ny,1,z\n', "line 3: a quotation mark opens a field and does not close"),
        ('source,target,w\nx,"y,1\nx,z,1\nx,"w",1\n', "line 2: a quotation mark opens a field and does not close"),
        ("source;target;w\nx;y;1\nx;z;1.234\n", r"line 3: the number '1\.234' is ambiguous"),
        ("source\ttarget\tw\nx\ty\t1,234\n", "line 2: the number '1,234' is ambiguous"),
        ("source;target;w\nx;y;1,5\nx;z;2.5\n", r"line 3: the number '2\.5' does not have the decimal sign"),
        ("source,target,w,w\nx,y,1,2\n", "two columns called 'w'"),
    ],
)
def test_a_malformed_table_is_refused_with_file_and_line(tmp_path, table, message):
    (tmp_path / "schema.toml").write_text(SCHEMA)
    (tmp_path / "r.csv").write_text(table, encoding="latin-1")
    with pytest.raises(hinsearch.InputError, match=message):
        hinsearch.load(tmp_path / "g.hin", tmp_path / "schema.toml")
    assert {file.name for file in tmp_path.iterdir()} == {"schema.toml", "r.csv"}
