"""Zip archives and workbooks."""

import datetime
import gzip
import zipfile

import openpyxl
import pytest

import hinsearch
from hinsearch import InputError, TooLargeError
from hinsearch.readers import archives
from tests.readers.loaded import load
from tests.readers.table_contents import contents_of, edges_of

FACTS = "head,relation,tail\na,likes,b\n"


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_zip_is_read_like_a_folder_and_nothing_is_unpacked(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    files = {"../up.csv": FACTS, "/root.csv.gz": gzip.compress(FACTS.replace("b\n", "c\n").encode())}
    others = {
        "__MACOSX/._x.csv": "\0",
        "README.md": "Read me",
        "notes.txt": "to do",
        "more/d.csv": FACTS + "a,likes,d\n",
    }
    graph = load(inner, zipped(inner / "g.ZIP", files | others))
    assert set(graph.edges["likes"]) == {("a", "b"), ("a", "c"), ("a", "d")}
    assert "notes.txt" in graph.notes
    assert {path.name for path in tmp_path.rglob("*")} == {"inner", "g.ZIP", ".graph.hin"}


def test_a_schema_names_a_member_or_a_sheet_by_its_path(tmp_path):
    zipped(tmp_path / "t.zip", {"in/a.csv": "source,target\na,b\n", "in/b.csv": "source,target\nc,d\n"})
    workbook(tmp_path / "t.xlsx", One=[("Source", "Target"), (7.0, datetime.datetime(2024, 1, 31))])
    assert list(edges_of(file=tmp_path / "t.zip/in/b.csv")) == [("c", "d")]
    assert (
        list(edges_of(file=tmp_path / "t.xlsx/One"))
        == list(edges_of(file=tmp_path / "t.xlsx"))
        == [("7", "2024-01-31")]
    )
    with pytest.raises(InputError, match=r"holds 2 files or sheets\. Name one of them, such as .*a\.csv"):
        edges_of(file=tmp_path / "t.zip")
    with pytest.raises(InputError, match=r"Unknown file or sheet 'Ones'\. Did you mean 'One'"):
        edges_of(file=tmp_path / "t.xlsx/Ones")


def test_an_error_in_a_sheet_names_its_row(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", One=[["A title"], [], ("source", "target", "w"), ("a", "b", 1), ("a", "c", "x")]
    )
    with pytest.raises(InputError, match=r"t\.xlsx.One, line 5: the weight 'x'"):
        edges_of(file=path, weight="w")


def test_an_export_that_was_saved_as_a_workbook_is_still_known(tmp_path):
    header = ("Authors", "Article Title", "Source Title", "Publication Year", "UT (Unique WOS ID)")
    path = workbook(
        tmp_path / "savedrecs.xlsx", savedrecs=[header, ("Ruiz, A; Okoro, B", "Tides", "OCEAN", 2020, "WOS:1")]
    )
    assert contents_of(path)["paper"] == [{"id": "WOS:1", "name": "Tides", "year": 2020}]


def test_a_zip_past_a_limit_is_refused_unread(tmp_path, monkeypatch):
    with pytest.raises(TooLargeError, match="over 200 times its size"):
        load(tmp_path, zipped(tmp_path / "g.zip", {"f.csv": FACTS + " " * 2**25}))
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    with pytest.raises(TooLargeError, match="limit of 2 files"):
        load(tmp_path, zipped(tmp_path / "g.zip", dict.fromkeys("abc", FACTS)))


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD5000"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(TooLargeError, match="spans over"):
        hinsearch.init(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["g.zip", "g.xlsx"])
def test_an_archive_that_is_cut_short_is_refused(tmp_path, name):
    path = workbook(tmp_path / name, One=[("a", "b")])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="Cannot read"):
        load(tmp_path, path)


def test_a_workbook_reads_no_file_that_it_names(tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    with zipfile.ZipFile(workbook(tmp_path / "t.xlsx", One=[("source", "target"), ("a", "WORD")])) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    doctype = f'<!DOCTYPE x [<!ENTITY word SYSTEM "{private.as_uri()}">]>'
    parts = {name: doctype + text.replace("WORD", "&word;") if "WORD" in text else text for name, text in parts.items()}
    with pytest.raises(InputError, match="Cannot read the workbook"):
        edges_of(file=zipped(tmp_path / "t.xlsx", parts))
