"""Graph: an open store, with a method for each command."""

import gc
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hinsearch import defaults, embedding
from hinsearch.align import lookup, review
from hinsearch.align import run as aligning
from hinsearch.align.evaluation import compare as alignment_evaluation
from hinsearch.align.evaluation.compare import Names
from hinsearch.align.lookup import Counterparts
from hinsearch.align.run import Aligned, Aligner
from hinsearch.embedding import Embedded
from hinsearch.engine.changes.network import network_of
from hinsearch.engine.network import Network, Options
from hinsearch.evaluation import rankings as ranking_evaluation
from hinsearch.evaluation.comparison import Comparison
from hinsearch.evaluation.ground_truth import GroundTruth
from hinsearch.evaluation.systems import Contenders
from hinsearch.ingest import change
from hinsearch.model.schema import choose
from hinsearch.nodes import browse, profile
from hinsearch.nodes.browse import DescribedNode, Info, Matches, PathList
from hinsearch.nodes.profile import Profile
from hinsearch.nodes.resolve import NodeName
from hinsearch.results import Node, Table
from hinsearch.search import askers, choices, mapping, similar
from hinsearch.search.askers import Links, Nodes, Question
from hinsearch.search.choices import Choices
from hinsearch.search.explain import explain
from hinsearch.search.explain.explain import Explanation
from hinsearch.search.filters import Restrictions, Texts
from hinsearch.search.guided import train
from hinsearch.search.guided.guide import Examples
from hinsearch.search.guided.train import LabelledQuery, TaughtPath
from hinsearch.search.join import join
from hinsearch.search.join.job import Workers
from hinsearch.search.join.join import Destination, PairFile, PairTable
from hinsearch.search.mapping import Point
from hinsearch.search.plans import (
    Paths,
    Scoring,
    Weights,
    path_texts,
)
from hinsearch.search.ranking import Ranking
from hinsearch.store.changing import Change
from hinsearch.store.reading import Store, retry_on_change
from hinsearch.support.arguments import as_tuple
from hinsearch.support.files import FilePath, Frame
from hinsearch.support.memory import budget, parse_size

if TYPE_CHECKING:
    from hinsearch.align.methods import Options as AlignerOptions
    from hinsearch.store.exporting import Written


class Graph:
    """An open store. Threads may share it, and each call sees the changes that were made before it.

    The examples of its methods use the bundled sample: `hinsearch.demo("demo.hin")` builds it, and
    `graph = hinsearch.open("demo.hin")` opens it. Any method raises `StoreError` if the store cannot be used.
    """

    def __init__(
        self, store: FilePath, *, memory: str | int | None = None, one_shot: bool = False, shared: bool = False
    ) -> None:
        self._options = Options(None if memory is None else parse_size(memory), one_shot, shared)
        self._store = Store(store)
        self.store = self._store.path
        self._view: Network | None = None

    def _network(self) -> Network:
        """The store as it is now, with whatever any process has changed."""
        snapshot = self._store.snapshot()
        view = self._view
        if view and view.cache.has_outgrown(lambda: budget(self._options.memory) / 2):
            # What earlier queries have opened is let go. Matrices and scorers refer to each other.
            view = self._view = None
            gc.collect()
        if view is None or view.snapshot is not snapshot:
            view = self._view = network_of(snapshot, self._options)
        return view

    def _network_for_many(self) -> Network:
        """Many queries repay the compiled search, even in a program that makes only one call."""
        network = self._network()
        return network if network.compiled else network_of(network.snapshot, self._options._replace(one_shot=False))

    def close(self) -> None:
        """Close the store. A `with` block does this at its end."""
        self._store.close()
        self._view = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the store anew."""
        return partial(type(self), **self._options._asdict()), (self._store.path,)

    def __repr__(self) -> str:
        return f"<hinsearch.Graph {self._store.path}>"

    @retry_on_change
    def info(self) -> Info:
        """The types and relations, with their sizes.

        Returns
        -------
        Info
            A dict with the keys `types` and `relations`.

        Examples
        --------
        >>> graph.info()["types"]["venue"]["nodes"]
        5
        """
        return browse.info(self._network())

    @retry_on_change
    def find(self, text: str, *, type: str | None = None, k: int = defaults.K) -> Matches:
        """Nodes by part of a name, forgiving case, accents, typos, nicknames and initials.

        Parameters
        ----------
        type
            Look only among nodes of this type.

        Returns
        -------
        Table
            Up to `k` matches. Of equal matches, the best connected lead. Each one's `about` says who it is.

        Raises
        ------
        QueryError
            The text is empty, or the type is unknown.

        Examples
        --------
        >>> graph.find("jenifer widom")[0].name
        'Jennifer Widom'
        """
        return browse.find(self._network(), text, type=type, k=k)

    @retry_on_change
    def nodes(self, node: Nodes) -> Table[DescribedNode]:
        """The nodes that some names mean, as any query would read them.

        Returns
        -------
        Table
            The type, id and name of each, and `about`, a line that says who it is.

        Raises
        ------
        QueryError
            A name fits no node, or several.

        Examples
        --------
        >>> graph.nodes("jennifer widom")[0].key
        'author:204'
        """
        return browse.nodes(self._network(), as_tuple(node))

    @retry_on_change
    def show(self, node: NodeName, *, k: int = defaults.NEIGHBOURS) -> Profile:
        """Who a node is: its attributes, and its main neighbours of each kind, up to two steps away.

        Parameters
        ----------
        k
            How many neighbours of each kind to name.

        Returns
        -------
        Profile
            Its `attributes` are a dict. Each of its `neighbours` has a `kind`, a `path`, a `total` and the `nodes`.

        Raises
        ------
        QueryError
            The name fits no node, or several.

        Examples
        --------
        >>> papers, venues, *_ = graph.show("Jennifer Widom").neighbours
        >>> papers.total, venues.kind, venues.nodes[0].name
        (36, 'venues of its papers', 'SIGMOD Conference')
        """
        return profile.show(self._network(), node, k=k)

    @retry_on_change
    def hubs(self, type: str, *, k: int = defaults.K) -> Table[Node]:
        """The `k` nodes of a type that have the most edges.

        Returns
        -------
        Table
            The type, id and name of each.

        Examples
        --------
        >>> graph.hubs("venue", k=1)[0].name
        'VLDB'
        """
        return browse.hubs(self._network(), type, k)

    def paths(self, from_type: str, to_type: str, *, max_steps: int = defaults.MAX_STEPS) -> PathList:
        """The metapaths of up to `max_steps` steps between two types.

        Returns
        -------
        Table
            The paths, shortest first, each with its meaning in words.

        Raises
        ------
        QueryError, TooLargeError
            A type is unknown, or there are too many paths to list.

        Examples
        --------
        >>> [row.path for row in graph.paths("author", "author")]
        ['APA', 'APAPA', 'APVPA', 'APTPA']
        """
        return browse.paths(self._network(), from_type, to_type, max_steps=max_steps)

    @retry_on_change
    def choices(self, from_type: str, *, node: Nodes = None, to: str | None = None, path: str | None = None) -> Choices:
        """The paths that work from one type to another, most useful first, each with the measures that it takes.

        Parameters
        ----------
        node
            The query, if it is known. Paths on which it cannot start are left out.
        to
            The type of the results. By default `from_type`.
        path
            A path to check as well. It decides the type of the results.

        Returns
        -------
        Choices
            Up to 24 paths. Its `document()` also has the types that can be reached, and the links to recommend.

        Raises
        ------
        QueryError, TooLargeError
            A type is unknown, or `path` does not work.

        Examples
        --------
        >>> best = graph.choices("author", to="venue")[0]
        >>> best.path, "pathsim" in best.measures
        ('APV', False)
        """
        return choices.choices(self._network(), from_type, as_tuple(node), to, path)

    @retry_on_change
    def text_types(self) -> dict[str, list[str]]:
        """The types for which a query can be a `text`.

        Returns
        -------
        dict
            Each such type, with the types that hold its words. One that has only a sentence model has none.

        Examples
        --------
        >>> graph.text_types()
        {'paper': ['term']}
        """
        return askers.text_types(self._network())

    @retry_on_change
    def map(
        self, node: Nodes, path: Paths = None, *, weight: Weights = None, measure: str | None = None
    ) -> Table[Point]:
        """Places on a plane for up to 200 nodes of one type, where near means alike, and the groups that they form.

        The places are a t-SNE of the nodes' scores with each other, so long distances mean little.

        Parameters
        ----------
        path, weight, measure
            What alike means, as in `similar`. A path must end at the type at which it starts.

        Returns
        -------
        Table
            Each node with its `x`, `y` and `group`, and the `traits` that mark its group out.

        Raises
        ------
        QueryError, TooLargeError
            The nodes are too many or of several types, or a path does not fit them.

        Examples
        --------
        >>> len(graph.map(graph.similar("Jennifer Widom", "APA", k=20), "APA"))
        20
        """
        return mapping.map_of(self._network(), as_tuple(node), Scoring.of(path, weight, None, measure))

    @retry_on_change
    def similar(
        self,
        node: Nodes = None,
        path: Paths = None,
        *,
        type: str | None = None,
        text: str | None = None,
        linked_to: Links = None,
        weight: Weights = None,
        to: str | None = None,
        measure: str | None = None,
        k: int = defaults.K,
        where: Texts = None,
        exclude: Nodes = None,
        exclude_path: Texts = None,
        having: Texts = None,
        like: Nodes = None,
        unlike: Nodes = None,
        predictor: FilePath | None = None,
        max_steps: int = defaults.MAX_STEPS,
        why: bool = False,
        tolerance: float = defaults.TOLERANCE,
    ) -> Ranking:
        """The `k` nodes most like a node, a set of nodes, or a node that is not in the store.

        Parameters
        ----------
        node
            A name or `type:id`, or a list of them. With a list, a score is the mean of the members' scores.
        type, text, linked_to
            Describe a node that is not in the store, by its words and its links. A link is a node or `RELATION=NODE`,
            and a dict gives each its weight. Nothing is written.
        path, weight
            A metapath, a list to mix equally or by `weight`, or a dict of weights. Without one, the ranking is learned.
        to
            The type of the results. By default the path's last type, or the node's own.
        measure
            By default `pathsim` where the path allows it, otherwise `hetesim`.
        where, exclude
            Conditions that the results must meet, such as `year>=2015`, and nodes to leave out.
        exclude_path, having
            Leave out what the query reaches along a path, and keep only results from which a path leads somewhere.
        like, unlike
            Examples of wanted and unwanted results. They weigh the candidate paths, which `path` limits.
        predictor
            What weighs the examples: `learned` (the default), `ranks`, `paper`, or a file that `train` wrote.
        max_steps
            The longest candidate path.
        why
            Give each hit a `why`, which names the paths and nodes that add most to its score.
        tolerance
            The error that `simrank` and `ppr` may leave.

        Returns
        -------
        Ranking
            The hits, best first. Its `paths` holds the weight of each path.

        Raises
        ------
        QueryError, TooLargeError
            A node, path or option does not fit the graph, or the work does not fit the memory budget.

        Examples
        --------
        >>> [hit.name for hit in graph.similar("Jennifer Widom", "APVPA", k=2)]
        ['Michael J. Franklin', 'Dan Suciu']
        """
        others = type, text, linked_to, weight, to, where, exclude, exclude_path, having, like, unlike, predictor
        plain = not why and tolerance is defaults.TOLERANCE and all(option is None for option in others)
        if plain and isinstance(node, str) and isinstance(path, str) and (measure is None or isinstance(measure, str)):
            return similar.along_path(self._network(), path, measure).similar(node, k)
        scoring = Scoring.of(path, weight, to, measure, max_steps, tolerance)
        examples = Examples.of(like, unlike, predictor, path, weight)
        question = Question(node, type, text, linked_to)
        restrictions = Restrictions(where, exclude, exclude_path, having)
        return similar.similar(self._network(), question, scoring, examples, restrictions, k, why)

    @retry_on_change
    def recommend(
        self,
        node: Nodes = None,
        *,
        link: str,
        type: str | None = None,
        text: str | None = None,
        linked_to: Links = None,
        k: int = defaults.K,
        where: Texts = None,
        exclude: Nodes = None,
        exclude_path: Texts = None,
        having: Texts = None,
        why: bool = False,
    ) -> Ranking:
        """The `k` links of one kind that a query is likeliest to lack.

        The first call for a link learns its model from the graph, which takes seconds or minutes. The cache keeps it.

        Parameters
        ----------
        link
            A relation, in the direction that starts at the query, or a path such as `APA`.
        node, type, text, linked_to, where, exclude, exclude_path, having, why
            As for `similar`.

        Returns
        -------
        Ranking
            Nodes that the query does not reach along the link, each with the chance that it is the next.

        Raises
        ------
        QueryError
            A node, the link or an option does not fit the graph.

        Examples
        --------
        >>> [hit.type for hit in graph.recommend("Jennifer Widom", link="APA", k=2)]
        ['author', 'author']
        """
        restrictions = Restrictions(where, exclude, exclude_path, having)
        return similar.recommend(self._network(), Question(node, type, text, linked_to), link, restrictions, k, why)

    @retry_on_change
    def explain(
        self,
        a: Nodes = None,
        b: NodeName | None = None,
        *,
        type: str | None = None,
        text: str | None = None,
        linked_to: Links = None,
        path: str | Sequence[str] | None = None,
        measure: str | None = None,
        k: int = defaults.INSTANCES,
        max_steps: int = defaults.MAX_STEPS,
    ) -> Explanation:
        """How the nodes `a` and `b` are related.

        Parameters
        ----------
        a, type, text, linked_to
            Any query that `similar` takes. For a node that is not in the store, give only `b`.
        path
            The metapaths to look at. By default all of up to `max_steps` steps.
        measure
            By default `pathsim` where the path allows it, otherwise `hetesim`.

        Returns
        -------
        Explanation
            Its `paths` are those that join the nodes, shortest first, each with its score and `k` heaviest instances.

        Raises
        ------
        QueryError
            A node, path or option does not fit the graph.

        Examples
        --------
        >>> graph.explain("Jennifer Widom", "Dan Suciu", path="APVPA").paths[0].in_short()
        'APVPA via SIGMOD Conference; SIGMOD Record; VLDB'
        """
        scoring = Scoring.of(path_texts(path), None, None, measure, max_steps)
        return explain.explain(self._network(), Question(a, type, text, linked_to), b, scoring, k)

    def train(
        self,
        labels: FilePath | Frame | Iterable[LabelledQuery],
        output: FilePath,
        *,
        predictor: str = defaults.PREDICTOR,
        measure: str | None = None,
    ) -> Table[TaughtPath]:
        """Learn from labelled queries which path examples mean.

        Parameters
        ----------
        labels
            (query, examples, path) triples, or a file or frame with the columns `query`, `like` and `path`.
        output
            A `.json` file, which is replaced. `similar` takes it as its `predictor`.

        Returns
        -------
        Table
            The paths that the model knows.

        Raises
        ------
        InputError, QueryError
            The labels cannot be read, or do not fit the graph.

        Examples
        --------
        >>> graph.train([("Jennifer Widom", "Hector Garcia-Molina", "APA")], "model.json")[0][:2]
        ('APA', 1)
        """
        return train.train(self._network, labels, output, predictor=predictor, measure=measure)

    @retry_on_change
    def join(
        self,
        path: Paths = None,
        *,
        weight: Weights = None,
        measure: str | None = None,
        k: int = defaults.K,
        link: str | None = None,
        nodes: Nodes = None,
        type: str | None = None,
        to: str | None = None,
        where: Texts = None,
        exclude: Nodes = None,
        exclude_path: Texts = None,
        having: Texts = None,
        names: bool = False,
        why: bool = False,
        max_steps: int = defaults.MAX_STEPS,
        tolerance: float = defaults.TOLERANCE,
        output: FilePath | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> PairTable | Table[PairFile]:
        """The `k` most similar nodes of each node, as `similar` would rank them with the same options.

        Parameters
        ----------
        link
            Rank as `recommend` would, in place of `similar`.
        nodes
            The sources. By default all nodes of the path's first type or, without a path, of `type`.
        names, why
            Add the columns `source_name` and `target_name`, and `why`. Reasons take some milliseconds each.
        output
            A .tsv, .csv or .parquet file to stream to. The same call resumes an interrupted one.
        threads, scheduler
            How many threads score, by default one for each core, or the address of a Dask scheduler.

        Returns
        -------
        Table
            The pairs or, with `output`, the file and its size.

        Raises
        ------
        QueryError, TooLargeError
            As for `similar`. Without `output`, the pairs must fit the memory budget.

        Examples
        --------
        >>> graph.join("APVPA", nodes="Jennifer Widom", k=1)[0][:3]
        ('author:204', 'author:251', 1)
        """
        scoring = Scoring.of(path, weight, to, measure, max_steps, tolerance, link)
        workers = Workers(threads, scheduler)
        restrictions = Restrictions(where, exclude, exclude_path, having)
        destination = Destination(output, names, why)
        return join.join(self._network_for_many(), nodes, type, scoring, restrictions, k, destination, workers)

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
        """Add nodes and edges, all or none. Values that are given replace a node's own.

        Parameters
        ----------
        sources
            Whatever `load` reads or, with `type` or `relation`, plain tables.
        node, set
            One node or a list, each `type:id` or a dict with `type`, `id`, `name` and attributes. `set` goes to all.
        edge, weight
            One edge of `relation` or a list, each (source, target) or (source, target, weight). Pairs get `weight`.
        merge
            `sum`, `replace` or `keep`, for the weight of an edge that is there already. By default an edge with the
            same weight is left alone, and one with another is refused.
        from_type, to_type, directed
            Describe `relation` if it is new.
        columns
            A plain table's id and name, or source, target and weight, by name or by number from 1.

        Returns
        -------
        Table
            What changed in each type and relation or, with `dry_run`, what would.

        Raises
        ------
        InputError
            The input cannot be read, or does not fit the store.

        Examples
        --------
        >>> graph.add(node="author:ada", set={"name": "Ada Lovelace"}, dry_run=True)[0].added
        1
        """
        return change.add(
            self._network, sources, type=type, relation=relation, node=node, edge=edge, set=set, weight=weight,
            merge=merge, from_type=from_type, to_type=to_type, directed=directed, columns=columns, format=format,
            dry_run=dry_run,
        )  # fmt: skip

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
        """Remove nodes and edges, all or none. They are given as for `add`.

        A node goes with its edges. But from sources that hold edges too, a node that has others in the store stays.

        Parameters
        ----------
        all
            Remove the whole `relation`, or the whole `type` with its relations.
        ignore_missing
            Pass over nodes and edges that the store lacks, rather than refuse.

        Returns
        -------
        Table
            What changed in each type and relation or, with `dry_run`, what would.

        Raises
        ------
        InputError
            The input cannot be read, or names what the store lacks.

        Examples
        --------
        >>> graph.remove(type="venue", all=True, dry_run=True)[0].removed
        5
        """
        return change.remove(
            self._network, sources, type=type, relation=relation, node=node, edge=edge, all=all,
            ignore_missing=ignore_missing, columns=columns, format=format, dry_run=dry_run,
        )  # fmt: skip

    def embed(
        self,
        type: str,
        *,
        column: str | Sequence[str] | None = None,
        model: FilePath | None = None,
        vectors: object = None,
        clear: bool = False,
    ) -> Table[Embedded]:
        """Store a vector for each node of a type, so that paths can take the step `~`.

        Parameters
        ----------
        type : str
            The type whose nodes get vectors.
        column : str or list of str, optional
            The columns that hold the text. By default those of the last call, or `name`.
        model : str or path, optional
            A sentence model's name on the Hugging Face hub, which is downloaded if need be, or its folder.
            By default that of the last call, or `sentence-transformers/all-MiniLM-L6-v2`.
        vectors : array, frame or path, optional
            Your own vectors: an array or `.npy` file with a row for each node in the store's order, or a frame or
            Parquet file with the columns `id` and `vector`.
        clear : bool
            Remove the type's vectors.

        Returns
        -------
        Table
            One row: how many nodes have a vector, how many of those are new, their width, and the model.

        Raises
        ------
        InputError
            If the vectors do not fit the nodes, or no node has any text.
        HinsearchError
            If the `text` extra or the model is missing.

        Examples
        --------
        >>> venues = graph.info()["types"]["venue"]["nodes"]
        >>> graph.embed("venue", vectors=[[1, number] for number in range(venues)])[0].width
        2
        >>> graph.embed("venue", clear=True)[0].vectors
        0
        """
        return embedding.embed(self._network, type, column=column, model=model, vectors=vectors, clear=clear)

    def export(self, destination: FilePath, *, format: str | None = None, replace: bool = False) -> "Table[Written]":
        """Write a folder with a schema and CSV tables that load back to this graph, or a file that ends in .graphml.

        Parameters
        ----------
        format
            `csv` or `graphml`, whatever the destination is called.

        Returns
        -------
        Table
            The files, each with its number of rows.

        Raises
        ------
        HinsearchError
            A file cannot be written, or exists and `replace` is not set.

        Examples
        --------
        >>> graph.export("demo.graphml")[0].file
        'demo.graphml'
        """
        from hinsearch.store.exporting import export

        return export(self._store.path, Path(destination), format, replace, lookup.outdated(self._network()))

    def to_networkx(self) -> Any:
        """The graph as a networkx graph whose nodes are `type:id`.

        Returns
        -------
        networkx.MultiDiGraph
            An undirected edge is there once.

        Examples
        --------
        >>> graph.to_networkx().nodes["author:204"]["name"]
        'Jennifer Widom'
        """
        from hinsearch.store.exporting import to_networkx

        return to_networkx(self._network().snapshot.store.path)

    def align(
        self,
        anchors: str | None = None,
        *,
        between: Sequence[str] | None = None,
        within: str | None = None,
        answers: FilePath | Frame | Sequence[FilePath | Frame] | None = None,
        method: str = "metapath",
        option: "AlignerOptions" = None,
        k: int = 30,
        seed: int = 0,
        one_to_one: bool = False,
        relation: str | None = None,
        output: FilePath | None = None,
    ) -> Table[Aligned]:
        """Find each node's `k` likeliest counterparts, and store them with the known pairs as a weighted relation.

        Parameters
        ----------
        anchors, between
            The relation that holds the known pairs or, without any, the two types.
        within
            Find the duplicates in this one type instead.
        answers
            Tables from `review`, with yes or no in the column `answer`. Later runs remember them.
        method, option
            An installed aligner, and its options, such as `{"iterate": False}`.
        one_to_one
            Keep only an assignment, in which no node has two counterparts.
        relation
            The name of the result, by default `matches` or `duplicates`. It replaces only an earlier alignment of
            the same types.
        output
            A .tsv, .csv or .parquet file that also gets the candidates, in both directions.

        Returns
        -------
        Table
            One row that counts the anchors and the candidates.

        Raises
        ------
        QueryError
            The anchors, types or options do not fit the graph.

        Examples
        --------
        >>> both = hinsearch.open("both.hin")  # made by hinsearch.demo("both.hin", acm=True)
        >>> both.align("same_as", method="isorank", k=3)[0].anchors
        462
        """
        return aligning.align(
            self._network(), anchors, between=between, within=within, answers=answers, method=method, option=option,
            k=k, seed=seed, one_to_one=one_to_one, relation=relation, output=output,
        )  # fmt: skip

    def alignments(self) -> list[dict[str, Any]]:
        """The relations that `align` has stored.

        Returns
        -------
        list of dict
            The relation, anchors, method and types of each, the newest last.

        Examples
        --------
        >>> graph.alignments()
        []
        """
        return aligning.alignments(self._network())

    @staticmethod
    def aligners(name: str | None = None) -> Table[Aligner]:
        """The installed aligners, or the one called `name`.

        Returns
        -------
        Table
            Each with its options and the first line of its help, or the named one with all of it.

        Examples
        --------
        >>> "metapath" in [row.name for row in graph.aligners()]
        True
        """
        return aligning.aligners(name)

    @retry_on_change
    def lookup(
        self,
        node: NodeName,
        *,
        k: int = defaults.K,
        one_to_one: bool = False,
        to: str | None = None,
        relation: str | None = None,
    ) -> Counterparts:
        """The `k` likeliest counterparts of `node` that `align` found.

        Parameters
        ----------
        one_to_one
            Give only the counterpart in the best assignment, in which no node has two.
        to, relation
            Choose among several alignments, by the other type or by name. By default the newest.

        Returns
        -------
        Counterparts
            Each with its confidence and evidence, likeliest first.

        Raises
        ------
        QueryError
            The node is unknown, or no alignment leads from it.

        Examples
        --------
        >>> hinsearch.open("both.hin").lookup("Xiaoyang Sean Wang")[0].type
        'acm_author'
        """
        return lookup.lookup(self._network(), node, k=k, one_to_one=one_to_one, to=to, relation=relation)

    @retry_on_change
    def review(
        self, *, k: int = 20, relation: str | None = None, relations: bool = False, output: FilePath | None = None
    ) -> Table[Any]:
        """The `k` pairs of an alignment that are most worth a person's look.

        Parameters
        ----------
        relation
            The stored alignment. By default the newest.
        relations
            List the relations of the two networks that correspond, in place of the pairs.
        output
            A new .csv or .tsv file to fill in, and to give to `align` as `answers`.

        Returns
        -------
        Table
            The pairs whose confidence is nearest to a half, with their evidence and an empty column `answer`.

        Raises
        ------
        QueryError
            There is no alignment with a confidence, or `output` exists.

        Examples
        --------
        >>> hinsearch.open("both.hin").review(relations=True).columns
        ('left', 'right', 'reversed', 'edges')
        """
        return review.review(self._network(), k=k, relation=relation, relations=relations, output=output)

    @retry_on_change
    def evaluate_ranking(
        self,
        *,
        qrels: FilePath | Frame | None = None,
        attribute: str | None = None,
        hide: str | None = None,
        share: float = defaults.HIDDEN_SHARE,
        test: FilePath | Frame | None = None,
        known: FilePath | Frame | Sequence[FilePath | Frame] | None = None,
        truth: str | None = None,
        path: Paths = None,
        weight: Weights = None,
        system: Texts = None,
        measure: str | Sequence[str] | None = None,
        guided: bool = False,
        predictor: str | Sequence[str] | None = None,
        examples: int | None = None,
        exclude_path: Texts = None,
        filtered: bool = False,
        k: int = defaults.K,
        gain: str = defaults.GAIN,
        queries: int | None = None,
        seed: int = 0,
        runs: FilePath | None = None,
        plot: FilePath | None = None,
    ) -> Comparison:
        """Compare paths, measures, mixes and learned rankings, against one kind of judgements.

        Parameters
        ----------
        qrels
            A TREC qrels file, or a .csv, .tsv, .parquet or frame with the columns query, node and grade.
        attribute
            `type.attribute`. Nodes with the same value are relevant to each other.
        hide, share, truth
            A relation or a type, of which a share is hidden, or the nodes that meet a condition, as in
            `paper[year>=2020]`. Relevant nodes are those that the path `truth` reaches through something hidden.
            For a relation, `truth` is by default that relation.
        test, known
            A table of links to find: source and target of the link `truth`, or head, relation and tail, which are
            asked from both ends. The links in the tables `known` are left out of every ranking.
        path, weight, measure, system
            What to compare. A system is `default`, `recommend` or `popularity`. Without any of these, all that fit.
        exclude_path
            What the query reaches along this path is neither a result nor relevant.
        filtered
            Rank each relevant node by itself, without the others, as is usual for knowledge graphs.
        guided, predictor
            Add guided search with the default predictor, or with others.
        examples
            Relevant nodes that guided search is given, and that no ranking is then judged on. By default 2.
        queries
            How many to draw. By default all those of a file, and otherwise 200.
        runs, plot
            A folder for TREC runs and their qrels, and an image file for a chart.

        Returns
        -------
        Comparison
            A row for each ranking, with its nDCG, DCG, precision, recall, MAP, MRR and hits at `k`.

        Raises
        ------
        InputError, QueryError
            The judgements cannot be read, or an option does not fit the graph.

        Examples
        --------
        >>> [row[0] for row in graph.evaluate_ranking(hide="paper", truth="APA", path=["APA", "APTPA"], queries=20)]
        ['APA', 'APTPA', 'equal mix']
        """
        judged = GroundTruth(qrels, attribute, hide, share, test, known, truth)
        contenders = Contenders(path, weight, measure, system, guided, predictor)
        protocol = ranking_evaluation.Protocol(k, gain, queries, examples, exclude_path, filtered, seed)
        return ranking_evaluation.evaluate_ranking(self._network_for_many(), judged, contenders, protocol, runs, plot)

    def evaluate_alignment(
        self,
        anchors: str | None = None,
        *,
        between: Sequence[str] | None = None,
        train: FilePath | Frame | None = None,
        test: FilePath | Frame | None = None,
        hide: float | None = None,
        method: Names = "metapath",
        option: "AlignerOptions" = None,
        seed: int = 0,
        sweep: Names | None = None,
        type: str | None = None,
        **study: Any,
    ) -> Table[Any]:
        """Compare aligners on pairs that they were not shown. The store is not changed.

        Parameters
        ----------
        anchors, between, train
            As for `align`. `train` gives pairs to use in place of the anchors.
        test, hide
            A relation, or a file or frame of source and target. Without it, this share of the anchors.
        method, option
            Aligners, each perhaps with options of its own, as in `kgeua:iterate=false`, and options for all.
            The method `all` stands for every aligner that fits the store.
        sweep, type
            Instead, align the nodes of a type with noisy copies of themselves. `sweep_alignment` has the options.

        Returns
        -------
        Table
            A row for each method: how well it finds the pairs, in what time and memory.

        Raises
        ------
        InputError, QueryError
            The pairs cannot be read, or an option does not fit the graph.

        Examples
        --------
        >>> hinsearch.open("both.hin").evaluate_alignment("same_as", method="isorank")[0][0]
        'isorank'
        """
        return alignment_evaluation.evaluate_alignment(
            self._network(), anchors, between=between, train=train, test=test, hide=hide, method=method, option=option,
            seed=seed, sweep=sweep, type=type, **study,
        )  # fmt: skip

    def evaluate(self, what: str, **options: Any) -> Table[Any]:
        """`evaluate_ranking` or `evaluate_alignment`, chosen by `what` as on the command line.

        Examples
        --------
        >>> len(graph.evaluate("ranking", attribute="paper.year", path="PAP", queries=5))
        1
        """
        return getattr(self, f"evaluate_{choose('evaluation', what, ['ranking', 'alignment'])}")(**options)


def open(store: FilePath, *, memory: str | int | None = None, one_shot: bool = False, shared: bool = False) -> Graph:
    """Open a store that `load` built.

    Parameters
    ----------
    memory
        The budget for one piece of work, such as `4GB`. By default half of the machine's memory.
    one_shot
        The program will ask one query, so do not spend half a second on starting the compiled search.
    shared
        Others wait for this graph, as on a server, so refuse queries that would take long.

    Returns
    -------
    Graph

    Raises
    ------
    StoreError
        The file is missing, is no store, or is damaged.

    Examples
    --------
    >>> with hinsearch.open("demo.hin") as graph:
    ...     graph.similar("VLDB", "VPAPV")[0].name
    'SIGMOD Conference'
    """
    return Graph(store, memory=memory, one_shot=one_shot, shared=shared)
