"""Parquet files, frames, Arrow tables and matrices."""

import subprocess
import sys
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse

import hinsearch
from tests.readers.table_contents import contents_of, edges_of


@pytest.mark.parametrize("form", ["frame", "arrow", "parquet"])
def test_typed_columns_become_text(tmp_path, form):
    frame = pd.DataFrame({"id": [7, 2**60], "boss": [None, 7], "tags": [["a|b", "c"], None], "year": [1999, None]})
    table = pa.Table.from_pandas(frame)
    parquet.write_table(table, tmp_path / "t.parquet")
    keys = {
        "frame": {"data": frame.set_index("id")},
        "arrow": {"data": table},
        "parquet": {"file": tmp_path / "t.parquet"},
    }
    relations = {
        "reports": {"from": "a", "to": "a", "directed": True, "column": "boss"},
        "tagged": {"from": "a", "to": "b", "column": "tags"},
    }
    found = contents_of({"types": {"a": keys[form], "b": {}}, "relations": relations})
    assert [(row["id"], row["year"]) for row in found["a"]] == [("7", 1999), (str(2**60), None)]
    assert list(found["reports"]) == [(str(2**60), "7")]
    assert list(found["tagged"]) == [("7", "a|b"), ("7", "c")]


def test_mixed_and_categorical_ids_and_exact_weights():
    frame = pd.DataFrame({"source": [7, "007"], "target": pd.Categorical(["x", "x"]), "w": [0.1 + 0.2, 1e17]})
    assert edges_of(data=frame, weight="w") == {("7", "x"): 0.1 + 0.2, ("007", "x"): 1e17}


def test_checkins_from_a_frame():
    frame = pd.DataFrame({"source": [1], "n": [1.0], "e": [2.5], "t": pd.to_datetime(["2024-01-31 14:30+02:00"])})
    assert edges_of(data=frame, latitude="n", longitude="e", time="t") == {("1", "1,2.5 2024-01-31 12:00:00"): 1}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"source": [1.0, 2.0**53], "target": 1}), "row 2: the id .* has lost digits"),
        (pd.DataFrame({"source": [1, None], "target": 1}), "row 2: column 'source' is empty"),
        (pd.DataFrame({"source": [1], "target": [{"a": 1}]}), "column 'target' holds struct"),
        (pd.DataFrame({"source": [1], "targets": 1}), "Did you mean 'targets'"),
        (np.array([[0, -1]]), r"holds -1.0 at \[0, 1\]"),
        (np.ones(3), "two dimensions"),
    ],
)
def test_bad_data_is_refused(data, message):
    with pytest.raises(hinsearch.InputError, match=message):
        edges_of(data=data)


def test_a_matrix_goes_by_the_rows_of_its_types():
    types = {"a": {"data": pd.DataFrame({"id": ["y", "x"]})}, "b": {}}
    relation = {"from": "a", "to": "b", "data": sparse.csr_array([[0, 0, 2], [1, 0, 0]])}
    found = contents_of({"types": types, "relations": {"r": relation}})
    assert found["r"] == {("y", "2"): 2, ("x", "0"): 1}
    with pytest.raises(hinsearch.InputError, match="has 3 rows, but the table of the type 'a' has 2"):
        contents_of({"types": types, "relations": {"r": relation | {"data": relation["data"].T}}})


def test_an_undirected_matrix_counts_each_edge_once():
    def edges(rows):
        relation = {"from": "a", "to": "a", "directed": False, "data": sparse.coo_matrix(rows)}
        return contents_of({"types": {"a": {}}, "relations": {"r": relation}})["r"]

    assert edges([[1, 3], [3, 0]]) == edges([[1, 3], [0, 0]]) == {("0", "0"): 1, ("0", "1"): 3}
    with pytest.raises(hinsearch.InputError, match="neither symmetric nor triangular"):
        edges([[0, 3], [2, 0]])


def test_a_bare_frame_is_told_to_come_with_a_schema():
    with pytest.raises(hinsearch.InputError, match="dict shaped like a schema"):
        contents_of(pd.DataFrame())


def saved_as(form, frame, folder):
    """The keys with which a schema names a frame, or a file of it."""
    if form in ("csv", "parquet"):
        getattr(frame, f"to_{form}")(folder / f"t.{form}")
        return {"file": folder / f"t.{form}"}
    return {"data": frame if form == "frame" else pa.Table.from_pandas(frame)}


@pytest.mark.parametrize("form", ["frame", "arrow", "parquet"])
def test_an_index_is_a_column_only_if_it_has_a_name(tmp_path, monkeypatch, form):
    monkeypatch.setattr("hinsearch.readers.tables.typed.BATCH_ROWS", 2)
    frame = pd.DataFrame({"v": list("wxyz")}, pd.RangeIndex(11, 19, 2, name="id"))
    rows = [{"id": str(index), "name": None, "v": value} for index, value in frame["v"].items()]
    assert contents_of({"types": {"a": saved_as(form, frame, tmp_path)}})["a"] == rows
    filtered = frame.reset_index().iloc[[0, 1, 3]]
    assert contents_of({"types": {"a": saved_as(form, filtered, tmp_path)}})["a"] == [*rows[:2], rows[3]]


@pytest.mark.parametrize("form", ["frame", "arrow", "parquet"])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.to_datetime(["2024-01-31 00:00:00", "2024-01-31 14:30:10"]), ["2024-01-31", "2024-01-31 14:30:10"]),
        (pd.to_timedelta(["1D", "1.5s"]), ["86400", "1.5"]),
        ([UUID(int=5), UUID(int=2**127)], [str(UUID(int=5)), str(UUID(int=2**127))]),
        (pd.Categorical([7.0, 0.5]), ["7", "0.5"]),
    ],
)
def test_values_are_written_as_people_write_them(tmp_path, form, values, expected):
    keys = saved_as(form, pd.DataFrame({"source": 1, "target": values}), tmp_path)
    assert [target for _, target in edges_of(**keys)] == expected


def test_periods_and_intervals_never_become_bare_numbers(tmp_path):
    frame = pd.DataFrame({"source": pd.cut([1], [0, 2]), "target": pd.period_range("2020", periods=1, freq="M")})
    assert list(edges_of(data=frame)) == [("(0, 2]", "2020-01")]
    frame[["target"]].assign(id=1).to_parquet(tmp_path / "t.parquet")
    (tmp_path / "s.toml").write_text('[types.a]\nfile = "t.parquet"')
    with pytest.raises(hinsearch.InputError, match=r"'target' holds pandas\.period"):
        contents_of(tmp_path / "s.toml")
    # Where pandas has not registered its types, Arrow sees integers.
    command = [sys.executable, "-m", "hinsearch", "load", tmp_path / "g.hin", tmp_path / "s.toml"]
    assert "holds pandas.period" in subprocess.run(command, capture_output=True, text=True, check=False).stderr


def test_a_partitioned_parquet_folder(tmp_path):
    frame = pd.DataFrame({"source": ["007", "7", "7"], "target": list("xyz")})
    frame.to_parquet(tmp_path / "t.parquet", partition_cols=["source"])
    assert set(edges_of(file=tmp_path / "t.parquet")) == {("007", "x"), ("7", "y"), ("7", "z")}


def test_the_parts_of_a_parquet_folder_must_agree(tmp_path):
    (folder := tmp_path / "t.parquet").mkdir()
    pd.DataFrame({"source": "a", "target": [None], "w": 1}).to_parquet(folder / "1.parquet")
    pd.DataFrame({"source": "a", "target": ["x"], "w": 1.5}).to_parquet(folder / "2.parquet")
    assert edges_of(file=folder, column="target", weight="w") == {("a", "x"): 1.5}
    pd.DataFrame({"source": "a", "Target": ["y"], "w": 1}).to_parquet(folder / "3.parquet")
    with pytest.raises(hinsearch.InputError, match=r"3\.parquet has other columns"):
        edges_of(file=folder, column="target")
    indexed = pd.DataFrame({"target": [2, 1, 2]}, pd.RangeIndex(3, name="source")).assign(x=1)
    indexed.to_parquet(tmp_path / "i.parquet", partition_cols=["target"])
    with pytest.raises(hinsearch.InputError, match="do not hold the index 'source'"):
        edges_of(file=tmp_path / "i.parquet")


def test_a_masked_entry_is_no_edge():
    assert edges_of(data=np.ma.masked_equal([[1, 99]], 99)) == {("0", "0"): 1}


@pytest.mark.parametrize("form", ["csv", "frame", "parquet"])
def test_conditions_on_times_and_truths_do_not_depend_on_the_format(tmp_path, form):
    times = pd.to_datetime(["2024-01-01 00:00", "2024-01-02 00:00", "2024-01-02 09:30", "2024-01-03 00:00"])
    frame = pd.DataFrame({"id": list("qabc"), "tag": "x", "at": times, "vip": [True, True, False, False]})
    frame["zoned"] = times.tz_localize("+01:00")
    types = {"order": saved_as(form, frame.set_index("id"), tmp_path), "tag": {}}
    hinsearch.load(
        tmp_path / "g.hin", {"types": types, "relations": {"r": {"from": "order", "to": "tag", "column": "tag"}}}
    )
    expected = {
        "at=2024-01-02": "ab",
        "at<=2024-01-02": "ab",
        "at>2024-01-02": "c",
        "at>=2024-01-02T00:00": "abc",
        "at>2024-01-02T09:00": "bc",
        "zoned=2024-01-02": "ab",
        "zoned=2024-01-02 09:30": "b",
        "zoned=2024-01-02T08:30Z": "b",
        "at>=2024": "abc",
        "at>2024": "",
        "at=2024-01": "abc",
        "vip=true": "a",
        "vip=0": "bc",
        "vip!=TRUE": "bc",
    }
    with hinsearch.open(tmp_path / "g.hin") as graph:
        found = {where: "".join(hit.id for hit in graph.similar("q", "OTO", where=where)) for where in expected}
        with pytest.raises(hinsearch.QueryError, match="'31/01/2024' is no ISO date"):
            graph.similar("q", "OTO", where="at<31/01/2024")
    assert found == expected
