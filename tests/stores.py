"""Look at a store by plain SQL, without the code under test."""

import sqlite3
from contextlib import closing

HOSTILE = [
    "O'Brien",
    "'quoted'",
    "''",
    'say "hi"',
    "x'); DROP TABLE node_author; --",
    "<b>[bold]&amp;",
    "=1+1",
    "+cmd|x",
    "-2+3",
    "@SUM(A1)",
    "\tTab",
    "\rReturn",
    " padded ",
    " ",
    ",",
    "a;b|c",
    "two\nlines\r\nthree",
    "007",
    "7",
    "1,5",
    "-1",
    "NULL",
    "#note",
    "author:x",
    "\ufeffÅ😀",
]
ESCAPE = "\x1b[31mred\x07"


def rows(store, query):
    with closing(sqlite3.connect(store)) as connection:
        return connection.execute(query).fetchall()


def run_sql(store, script):
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript(script)


def stamps(store):
    return dict(rows(store, "SELECT name, stamp FROM hin_types UNION SELECT name, stamp FROM hin_relations"))


def triggers(store):
    return set(rows(store, "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"))


def dump(store):
    """All that a store says: each type's nodes in order, and each relation's edges by id. It must be sound."""
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        connection.row_factory = sqlite3.Row
        graph, ids = {}, {}
        for kind, abbrev in connection.execute("SELECT name, abbrev FROM hin_types").fetchall():
            nodes = [dict(row) for row in connection.execute(f'SELECT * FROM "node_{kind}" ORDER BY _key')]
            ids[kind] = {node.pop("_key"): node["id"] for node in nodes}
            graph[kind] = {"abbrev": abbrev, "nodes": [{k: v for k, v in n.items() if v is not None} for n in nodes]}
        for name, start, end, directed, weighted, _ in connection.execute("SELECT * FROM hin_relations").fetchall():
            pair = frozenset if start == end and not directed else tuple
            edges = connection.execute(f'SELECT source, target, {"weight" if weighted else "NULL"} FROM "edge_{name}"')
            listed = [(pair([ids[start][a], ids[end][b]]), weight) for a, b, weight in edges]
            assert len(dict(listed)) == len(listed)
            graph[name] = {"shape": (start, end, directed, weighted), "edges": dict(listed)}
    return graph
