"""Load files, and see what the store then holds."""

from typing import NamedTuple

import hinsearch


class Loaded(NamedTuple):
    """`nodes` maps type:id to its data, and `edges` a relation to its weights by pair of ids."""

    nodes: dict
    edges: dict
    relations: dict
    report: object

    def of_type(self, kind):
        return {data["id"]: data for data in self.nodes.values() if data["type"] == kind}

    @property
    def sizes(self):
        return {row.name: row.size for row in self.report}

    @property
    def notes(self):
        return " ".join(self.report.notes)


def load(folder, *sources, **options):
    report = hinsearch.load(folder / ".graph.hin", *sources, replace=True, **options)
    with hinsearch.open(folder / ".graph.hin") as opened:
        graph = opened.to_networkx()
    relations = {entry["name"]: entry for entry in graph.graph["hinsearch_relations"]}
    edges = {name: {} for name in relations}
    for source, target, data in graph.edges(data=True):
        edges[data["relation"]][graph.nodes[source]["id"], graph.nodes[target]["id"]] = data.get("weight")
    return Loaded(dict(graph.nodes(data=True)), edges, relations, report)


def load_texts(folder, files, **options):
    """Write each text under its name, and load them together."""
    for name, text in files.items():
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(folder, *(folder / name for name in files), **options)
