"""`evaluate alignment`: aligners side by side, on pairs that they were not shown or on noisy copies of a network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hinsearch.align.task import Task, given_relations, task_for
from hinsearch.engine.network import Network
from hinsearch.errors import HinsearchError, QueryError, UsageError
from hinsearch.results import Table
from hinsearch.support import plugins
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.charts import check_chart
from hinsearch.support.files import FilePath, Frame
from hinsearch.support.memory import budget
from hinsearch.support.progress import track, working

if TYPE_CHECKING:
    from hinsearch.align.methods import Method, Options
    from hinsearch.align.problem import Side

Names = str | Sequence[str]

HIDDEN_SHARE = 0.2


@working("Evaluating")
def evaluate_alignment(
    network: Network,
    anchors: str | None,
    *,
    between: Sequence[str] | None,
    train: FilePath | Frame | None,
    test: FilePath | Frame | None,
    hide: float | None,
    method: Names,
    option: "Options",
    seed: int,
    sweep: Names | None,
    type: str | None,
    **study: Any,
) -> Table[Any]:
    if sweep:
        if anchors or between or any(given is not None for given in (train, test, hide)):
            raise UsageError(
                "A sweep makes its own pairs. Leave out `anchors=`, `between=`, `train=`, `test=`, `hide=`."
            )
        side = _network_to_copy(network, type)
        return sweep_alignment(sweep, side, method=method, option=option, seed=seed, memory=network.budget, **study)
    if stray := "type" if type else next(iter(study), None):
        raise UsageError(f"Without `sweep=` there is no option `{stray}=`.")
    if test is not None and hide is not None:
        raise UsageError("Give the test pairs with `test=`, or hide some anchors with `hide=`, but not both.")
    task = task_for(network, anchors, between)
    seed = whole_number("seed", seed, least=0)
    every = "all" in as_tuple(method)
    if every:
        method = [*sorted(plugins.installed("aligner")), *(name for name in as_tuple(method) if name != "all")]
    return _compare(task, train, test, HIDDEN_SHARE if hide is None else hide, _methods(method, option), seed, every)


@working("Sweeping")
def sweep_alignment(
    sweep: Names,
    side: "Side | None" = None,
    *,
    method: Names = "metapath",
    option: "Options" = None,
    level: float | Sequence[float] | None = None,
    known: float = 0.2,
    seed: int = 0,
    seeds: int = 3,
    plot: FilePath | None = None,
    memory: str | int | None = None,
) -> Table[Any]:
    """Align a generated network, or `side`, with noisy copies, while one factor at a time changes.

    Parameters
    ----------
    sweep, level
        The factors to vary, or `all`, and the levels of a single factor.
    side
        The network to copy. By default each seed generates one.
    method, option
        The aligners to compare, and options that go to all of them.
    known
        The share of the true pairs that are anchors.
    seed, seeds
        The figures are means over `seeds` seeds, from `seed` on.
    plot
        A .png, .svg or .pdf file for hits@1 against each factor.
    memory
        The most that an aligner may hold, such as "2GB".

    Returns
    -------
    Table
        The figures for each level and method. `sd` is the standard deviation of hits@1.

    Raises
    ------
    QueryError
        If a factor, level, method or option is not valid.

    Examples
    --------
    >>> [row["level"] for row in sweep_alignment("size", level=[50, 80], method="isorank", seeds=1).records()]
    [50, 80]
    """
    from hinsearch.align.evaluation import synthetic, trials

    factors = [factor.replace("-", "_") for factor in as_tuple(sweep)]
    if "all" in factors:
        factors = list(synthetic.COPY_FACTORS if side else synthetic.LEVELS)
    if not factors or (as_tuple(level) and len(factors) > 1):
        raise UsageError("Name a factor with `sweep=`, and only one if you give its levels.")
    points = [(name, each) for name in factors for each in synthetic.sweep(name, as_tuple(level) or None)]
    for _, each in points:
        synthetic.check(each, side)
    if plot is not None:
        check_chart(Path(plot))
    seed = whole_number("seed", seed, least=0)
    runs = range(seed, seed + whole_number("seeds", seeds))
    rows = trials.Study(_methods(method, option), runs, side, known, budget(memory)).run(points)
    if plot is not None:
        trials.plot_sweep(rows, Path(plot))
    return _table(rows, [f"Means over {len(runs)} seeds, with {known:.0%} of the pairs known. sd is that of hits@1."])


def _network_to_copy(network: Network, kind: str | None) -> "Side":
    from hinsearch.align.sides import side_of

    if not kind:
        raise UsageError("Name the type whose nodes are copied with `type=`, or leave out the store to generate some.")
    return side_of(network, network.schema.type_named(kind), given_relations(network))


def _methods(method: Names, option: "Options") -> "list[Method]":
    from hinsearch.align.methods import method_named

    return [method_named(name, option) for name in as_tuple(method) or ["metapath"]]


def _compare(
    task: Task,
    train: FilePath | Frame | None,
    test: FilePath | Frame | None,
    hide: float,
    methods: "Sequence[Method]",
    seed: int,
    skip_unfit: bool,
) -> Table[Any]:
    from hinsearch.align.evaluation import trials
    from hinsearch.align.sides import problem_of

    whole = problem_of(task)
    whole = whole if train is None else whole.knowing(trials.pairs_from(task, train))
    truth = trials.held_out(whole, hide, seed) if test is None else trials.pairs_from(task, test)
    if not len(truth):
        raise QueryError("`test=` holds no pairs to test on.")
    problem = trials.without_anchors_of(whole, truth)
    notes = [f"{len(problem.known):,} anchors were known, and {len(truth):,} pairs were tested in both directions."]
    if test is not None and (overlap := len(whole.known) - len(problem.known)):
        notes.append(f"{overlap:,} anchors touch a test pair, so they were hidden.")
    rows = []
    for method in track(methods, "Methods"):
        try:
            figures, remarks = trials.trial(problem, truth, method, seed)
        except HinsearchError as error:
            if not skip_unfit:
                raise
            notes.append(f"{method} is left out. {error}")
            continue
        rows.append({"method": str(method), **figures})
        notes += [f"{method}: {remark}" for remark in remarks]
    if not rows:
        raise QueryError(" ".join(["No aligner fits this store.", *notes]))
    return _table(rows, notes)


def _table(rows: Sequence[Mapping[str, Any]], notes: Sequence[str]) -> Table[Any]:
    return Table(list(rows[0]), [tuple(row.values()) for row in rows], notes)
