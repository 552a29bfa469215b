"""Graph: an open store, with a method for each command."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hinsearch.align import lookup
from hinsearch.align import run as aligning
from hinsearch.align.evaluation import compare as alignment_evaluation
from hinsearch.align.evaluation.compare import Names
from hinsearch.align.lookup import Counterparts
from hinsearch.align.run import Aligned, Aligner
from hinsearch.engine.cache import Cache
from hinsearch.engine.network import Network
from hinsearch.evaluation import rankings as ranking_evaluation
from hinsearch.evaluation.comparison import Comparison
from hinsearch.ingest import change
from hinsearch.measures.base import TOLERANCE
from hinsearch.model.schema import choose
from hinsearch.nodes import browse
from hinsearch.nodes.browse import Info, PathList
from hinsearch.nodes.resolve import Match, NodeName
from hinsearch.results import Table
from hinsearch.search import similar
from hinsearch.search.candidates import CANDIDATE_STEPS
from hinsearch.search.explain import explain
from hinsearch.search.explain.explanation import Explanation
from hinsearch.search.guided import train
from hinsearch.search.guided.features import DEFAULT_PREDICTOR
from hinsearch.search.guided.train import LabelledQuery, TaughtPath
from hinsearch.search.join import join
from hinsearch.search.join.results import PairFile, PairTable
from hinsearch.search.plans import (
    Conditions,
    Paths,
    Weights,
)
from hinsearch.search.ranking import Ranking
from hinsearch.search.similar import Nodes
from hinsearch.store.changing import Change
from hinsearch.store.reading import Store, retry_on_change
from hinsearch.support import memory as memory_module
from hinsearch.support.files import FilePath, Frame

if TYPE_CHECKING:
    from hinsearch.align.methods import Options
    from hinsearch.store.exporting import Written


class Graph:
    """An open store. Threads may share it, and each call sees the changes that were made before it."""

    def __init__(self, store: FilePath, *, memory: str | int | None = None, one_shot: bool = False) -> None:
        self._memory = None if memory is None else memory_module.parse_size(memory)
        self._compiled = not one_shot
        self._store, self._cache = Store(store), Cache(preload=not one_shot)
        self._view: Network | None = None

    def _network(self) -> Network:
        """The store as it is now, with whatever any process has changed."""
        snapshot, view = self._store.snapshot(), self._view
        if view is None or view.snapshot is not snapshot:
            view = self._view = Network(snapshot, self._cache, self._memory, self._compiled)
        return view

    def close(self) -> None:
        self._store.close()
        self._view, self._cache = None, Cache()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the store anew."""
        return partial(type(self), memory=self._memory, one_shot=not self._compiled), (self._store.path,)

    def __repr__(self) -> str:
        return f"<hinsearch.Graph {self._store.path}>"

    @retry_on_change
    def info(self) -> Info:
        """The types and relations, with their sizes."""
        return browse.info(self._network())

    @retry_on_change
    def find(self, text: str, *, type: str | None = None, k: int = 10) -> Table[Match]:
        """Nodes by part of a name, forgiving case, accents and typos. Of equal matches, the best connected lead."""
        return browse.find(self._network(), text, type=type, k=k)

    def paths(self, from_type: str, to_type: str, *, max_steps: int = 4) -> PathList:
        """The metapaths between two types, shortest first, each with its meaning in words."""
        return browse.paths(self._network(), from_type, to_type, max_steps=max_steps)

    @retry_on_change
    def similar(
        self,
        node: NodeName,
        path: Paths = None,
        *,
        weight: Weights = None,
        to: str | None = None,
        measure: str | None = None,
        k: int = 10,
        where: Conditions = None,
        exclude: Nodes = None,
        like: Nodes = None,
        unlike: Nodes = None,
        predictor: FilePath | None = None,
        max_steps: int = CANDIDATE_STEPS,
        why: bool = False,
        tolerance: float = TOLERANCE,
    ) -> Ranking:
        """The k nodes most like `node`, which is a name or `type:id`.

        path: a metapath, a list to mix, or a dict of their weights. Without it the candidate paths are mixed.
        weight: a weight for each path of a list. By default they are equal.
        to: the type of the results. By default the path's last type, or the node's own.
        measure: by default `pathsim` where the path allows it, otherwise `hetesim`.
        where: conditions that the results must meet, such as `year>=2015`.
        exclude: nodes to leave out of the results.
        like, unlike: examples of wanted and unwanted results. They weigh the candidate paths, which `path` limits.
        predictor: what weighs them: `ranks` (the default), `paper`, or a file that `train` wrote.
        max_steps: the longest candidate path, where no `path` is given.
        why: give each hit a `why`, which names the paths and nodes that add most to its score.
        tolerance: the error that `simrank` and `ppr` may leave.
        """
        return similar.similar(
            self._network(),
            node,
            path,
            weight=weight,
            to=to,
            measure=measure,
            k=k,
            where=where,
            exclude=exclude,
            like=like,
            unlike=unlike,
            predictor=predictor,
            max_steps=max_steps,
            why=why,
            tolerance=tolerance,
        )

    @retry_on_change
    def explain(
        self,
        a: NodeName,
        b: NodeName,
        *,
        path: str | Sequence[str] | None = None,
        measure: str | None = None,
        k: int = 3,
        max_steps: int = CANDIDATE_STEPS,
    ) -> Explanation:
        """The metapaths that join two nodes, shortest first, each with its score and its k weightiest instances.

        path: the metapaths to look at. By default all of up to `max_steps` steps.
        measure: by default `pathsim` where the path allows it, otherwise `hetesim`.
        """
        return explain.explain(self._network(), a, b, path=path, measure=measure, k=k, max_steps=max_steps)

    def train(
        self,
        labels: FilePath | Frame | Iterable[LabelledQuery],
        output: FilePath,
        *,
        predictor: str = DEFAULT_PREDICTOR,
        measure: str | None = None,
    ) -> Table[TaughtPath]:
        """Learn from labelled queries which path examples mean. `similar` takes the file `output` as its `predictor`.

        labels: (query, examples, path) triples, or a file or frame with the columns `query`, `like` and `path`.
        output: a file whose name ends in `.json`. It is replaced.
        """
        return train.train(self._network, labels, output, predictor=predictor, measure=measure)

    @retry_on_change
    def join(
        self,
        path: Paths = None,
        *,
        weight: Weights = None,
        measure: str | None = None,
        k: int = 10,
        nodes: NodeName | Sequence[NodeName] | None = None,
        type: str | None = None,
        to: str | None = None,
        where: Conditions = None,
        max_steps: int = CANDIDATE_STEPS,
        tolerance: float = TOLERANCE,
        output: FilePath | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> PairTable | Table[PairFile]:
        """The k most similar nodes of each node, as `similar` would rank them with the same options.

        nodes: the sources. By default all nodes of the path's first type or, without a path, of `type`.
        output: a .tsv, .csv or .parquet file to stream to. The same call resumes an interrupted one.
            Without it, the pairs are returned.
        threads: by default one for each core.
        scheduler: the address of a Dask scheduler, whose workers then do the scoring.
        """
        return join.join(
            self._network(),
            path,
            weight=weight,
            measure=measure,
            k=k,
            nodes=nodes,
            type=type,
            to=to,
            where=where,
            max_steps=max_steps,
            tolerance=tolerance,
            output=output,
            threads=threads,
            scheduler=scheduler,
        )

    def add(
        self,
        *sources: object,
        type: str | None = None,
        relation: str | None = None,
        node: Any = None,
        edge: Any = None,
        set: Mapping[str, Any] | None = None,
        weight: float | None = None,
        merge: str | None = None,
        from_type: str | None = None,
        to_type: str | None = None,
        directed: bool | None = None,
        columns: Sequence[str | int] | None = None,
        format: str | None = None,
        dry_run: bool = False,
    ) -> Table[Change]:
        """Add nodes and edges, all or none, and report what changed. Values that are given replace a node's own.

        sources: whatever `load` reads or, with `type` or `relation`, plain tables.
        node: one or a list, each `type:id` or a dict with `type`, `id`, `name` and attributes. `set` goes to all.
        edge: one or a list, of `relation`, each (source, target) or (source, target, weight). Pairs get `weight`.
        merge: `sum`, `replace` or `keep`, for the weight of an edge that is there already. By default an edge with the
            same weight is left alone, and one with another is refused.
        from_type, to_type, directed: describe `relation` if it is new.
        columns: a plain table's id and name, or source, target and weight, by name or by number from 1.
        dry_run: report, but change nothing.
        """
        return change.add(
            self._network,
            sources,
            type=type,
            relation=relation,
            node=node,
            edge=edge,
            set=set,
            weight=weight,
            merge=merge,
            from_type=from_type,
            to_type=to_type,
            directed=directed,
            columns=columns,
            format=format,
            dry_run=dry_run,
        )

    def remove(
        self,
        *sources: object,
        type: str | None = None,
        relation: str | None = None,
        node: Any = None,
        edge: Any = None,
        all: bool = False,
        ignore_missing: bool = False,
        columns: Sequence[str | int] | None = None,
        format: str | None = None,
        dry_run: bool = False,
    ) -> Table[Change]:
        """Remove nodes and edges, all or none, and report what changed. They are given as for `add`.

        A node goes with its edges. But from sources that hold edges too, a node that has others in the store stays.
        all: remove the whole `relation`, or the whole `type` with its relations.
        ignore_missing: pass over nodes and edges that the store lacks, rather than refuse.
        """
        return change.remove(
            self._network,
            sources,
            type=type,
            relation=relation,
            node=node,
            edge=edge,
            all=all,
            ignore_missing=ignore_missing,
            columns=columns,
            format=format,
            dry_run=dry_run,
        )

    def export(self, destination: FilePath, *, format: str | None = None, replace: bool = False) -> "Table[Written]":
        """Write a folder with a schema and CSV tables that load back to this graph, or a file that ends in .graphml.

        format: `csv` or `graphml`, whatever the destination is called.
        replace: overwrite files of the same names.
        """
        from hinsearch.store.exporting import export

        return export(self._network().snapshot.store.path, Path(destination), format, replace)

    def to_networkx(self) -> Any:
        """The graph as a networkx MultiDiGraph whose nodes are `type:id`. An undirected edge is there once."""
        from hinsearch.store.exporting import to_networkx

        return to_networkx(self._network().snapshot.store.path)

    def align(
        self,
        anchors: str | None = None,
        *,
        between: Sequence[str] | None = None,
        method: str = "metapath",
        option: "Options" = None,
        k: int = 30,
        seed: int = 0,
        one_to_one: bool = False,
        relation: str = "matches",
        output: FilePath | None = None,
    ) -> Table[Aligned]:
        """Find each node's `k` likeliest counterparts, and store them with the known pairs as a weighted relation.

        anchors: the relation that holds the known pairs. Without any, name the two types in `between`.
        method: an installed aligner, and `option` its options, such as `{"iterate": False}`.
        one_to_one: keep only an assignment, in which no node has two counterparts.
        relation: the name of the result. It replaces only an earlier alignment of the same two types.
        output: a .tsv, .csv or .parquet file that also gets the candidates, in both directions.
        """
        return aligning.align(
            self._network(),
            anchors,
            between=between,
            method=method,
            option=option,
            k=k,
            seed=seed,
            one_to_one=one_to_one,
            relation=relation,
            output=output,
        )

    def alignments(self) -> list[dict[str, Any]]:
        """The relations that `align` has stored, the newest last."""
        return aligning.alignments(self._network())

    @staticmethod
    def aligners(name: str | None = None) -> Table[Aligner]:
        """The installed aligners, each with the first line of its help, or one of them with all of it."""
        return aligning.aligners(name)

    @retry_on_change
    def lookup(
        self,
        node: NodeName,
        *,
        k: int = 10,
        one_to_one: bool = False,
        to: str | None = None,
        relation: str | None = None,
    ) -> Counterparts:
        """The `k` likeliest counterparts of `node` that `align` found, each with its confidence and evidence.

        one_to_one: give only the counterpart in the best assignment, in which no node has two.
        to, relation: choose among several alignments, by the other type or by name. By default the newest.
        """
        return lookup.lookup(self._network(), node, k=k, one_to_one=one_to_one, to=to, relation=relation)

    @retry_on_change
    def evaluate_ranking(
        self,
        *,
        qrels: FilePath | Frame | None = None,
        attribute: str | None = None,
        hide: str | None = None,
        share: float = 0.3,
        truth: str | None = None,
        path: str | Sequence[str] | None = None,
        measure: str | Sequence[str] | None = None,
        guided: bool = False,
        predictor: str | Sequence[str] | None = None,
        examples: int | None = None,
        k: int = 10,
        gain: str = "linear",
        queries: int | None = None,
        seed: int = 0,
        runs: FilePath | None = None,
        plot: FilePath | None = None,
    ) -> Comparison:
        """nDCG, DCG, precision, recall, MAP and MRR at k, of each path under each measure, their mix, and guidance.

        The judgements come from one of:
        qrels: a TREC qrels file, or a .csv, .tsv, .parquet or frame with the columns query, node and grade.
        attribute: `type.attribute`. Nodes with the same value are relevant to each other.
        hide: a relation or a type, of which a `share` is hidden. Relevant nodes are those that the path `truth`
            reaches through something hidden. For a relation, `truth` is by default that relation.

        guided: add guided search, with the default predictor. `predictor` adds it with others.
        examples: relevant nodes that guided search is given, and that no ranking is then judged on. By default 2.
        queries: how many to draw. By default all those of `qrels`, and otherwise 200.
        runs: a folder for TREC runs and their qrels.
        plot: an image file for a chart.
        """
        return ranking_evaluation.evaluate_ranking(
            self._network(),
            qrels=qrels,
            attribute=attribute,
            hide=hide,
            share=share,
            truth=truth,
            path=path,
            measure=measure,
            guided=guided,
            predictor=predictor,
            examples=examples,
            k=k,
            gain=gain,
            queries=queries,
            seed=seed,
            runs=runs,
            plot=plot,
        )

    def evaluate_alignment(
        self,
        anchors: str | None = None,
        *,
        between: Sequence[str] | None = None,
        train: FilePath | Frame | None = None,
        test: FilePath | Frame | None = None,
        hide: float | None = None,
        method: Names = "metapath",
        option: "Options" = None,
        seed: int = 0,
        sweep: Names | None = None,
        type: str | None = None,
        **study: Any,
    ) -> Table[Any]:
        """A row for each method: how well it finds the `test` pairs, in what time and memory. The store is not changed.

        anchors, between: as for `align`. `train` gives pairs to use in place of the anchors.
        test: a relation, or a file or frame of source and target. Without it, the share `hide` of the anchors.
        method: aligners, each perhaps with options of its own, as in `kgeua:iterate=false`. `option` goes to all.
        sweep: instead, align the nodes of `type` with noisy copies of themselves. `sweep_alignment` has the options.
        """
        return alignment_evaluation.evaluate_alignment(
            self._network(),
            anchors,
            between=between,
            train=train,
            test=test,
            hide=hide,
            method=method,
            option=option,
            seed=seed,
            sweep=sweep,
            type=type,
            **study,
        )

    def evaluate(self, what: str, **options: Any) -> Table[Any]:
        """`evaluate_ranking` or `evaluate_alignment`, chosen as on the command line."""
        return getattr(self, f"evaluate_{choose('evaluation', what, ['ranking', 'alignment'])}")(**options)


def open(store: FilePath, *, memory: str | int | None = None, one_shot: bool = False) -> Graph:
    """Open a store that `load` built.

    memory: the budget for one piece of work, such as `4GB`. By default half of the machine's memory.
    one_shot: the program will ask one query, so do not spend half a second on starting the compiled search.
    """
    return Graph(store, memory=memory, one_shot=one_shot)
