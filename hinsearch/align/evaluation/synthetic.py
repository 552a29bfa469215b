"""Pairs of networks with a known alignment, for measuring how seven factors bear on an aligner.

The factors are those of Trung et al., "A comparative study on network alignment techniques", Expert Systems with
Applications, 2020. The generator and the levels are this project's own.

A generated network has Watts–Strogatz components, and each node has two of 50 traits. `Setting` defines the factors and
their defaults, and `LEVELS` holds the levels of a sweep.

A type that is copied from a store keeps its relations within the type as links, the types next to it as attributes, and
its profile. If it has no such relation, its round trips are the links, and the types two steps away the attributes.
"""

from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
from scipy import sparse

from hinsearch.align.problem import Link, Problem, Side, require_at_least, require_share
from hinsearch.align.scores import Nodes
from hinsearch.errors import QueryError, unknown

TRAITS = 50
TRAITS_PER_NODE = 2
LEVELS: dict[str, tuple[float, ...]] = {
    "structural_noise": (0, 0.05, 0.1, 0.2, 0.3, 0.5),
    "attribute_noise": (0, 0.1, 0.2, 0.3, 0.5),
    "imbalance": (0, 0.1, 0.2, 0.3, 0.5),
    "size": (250, 500, 1000, 2000, 4000),
    "density": (4, 6, 10, 20, 40),
    "connectivity": (0, 0.05, 0.2, 0.5, 1),
    "components": (1, 2, 5, 10, 20),
}
# These shape the copy, so they apply to a real network too. The others shape a generated network.
COPY_FACTORS = ("structural_noise", "attribute_noise", "imbalance")


@dataclass(frozen=True)
class Setting:
    """One level of each factor."""

    # Shares of the edges that the copy lacks, of its nodes with wrong attributes, and of the nodes that it lacks.
    structural_noise: float = 0.1
    attribute_noise: float = 0.1
    imbalance: float = 0.0
    size: int = 1000
    # The mean degree, an even number.
    density: int = 10
    # The share of edges that lead anywhere in their component, not to a nearby node. More make the paths shorter.
    connectivity: float = 0.5
    components: int = 1


BASELINE = Setting()


def sweep(factor: str, levels: tuple[float, ...] | None = None, base: Setting = BASELINE) -> list[Setting]:
    """`base` with `factor` at each of `levels`, by default those in `LEVELS`."""
    if factor not in LEVELS:
        raise QueryError(unknown("factor", factor, LEVELS))
    kind = type(getattr(BASELINE, factor))
    levels = LEVELS[factor] if levels is None else levels
    if kind is int and not all(float(level).is_integer() for level in levels):
        raise QueryError(f"The levels of {factor} must be whole numbers, not {', '.join(map(str, levels))}.")
    return [replace(base, **{factor: kind(level)}) for level in levels]


def make_pair(
    setting: Setting = BASELINE, side: Side | None = None, *, known: float = 0.2, seed: int = 0
) -> tuple[Problem, Nodes]:
    """The problem of aligning `side`, or else a generated network, with a noisy copy; and its hidden true pairs."""
    check(setting, side)
    return noisy_copy(side or generate(setting, seed), known=known, seed=seed, **_noise(setting))


def check(setting: Setting, side: Side | None) -> None:
    """Refuse levels at which no pair can be made, of `side` or of a generated network."""
    require_share(**_noise(setting))
    if side is None:
        _check_shape(setting)
    elif ignored := [name for name in LEVELS if name not in COPY_FACTORS and _is_set(setting, name)]:
        raise QueryError(f"A given network has its own {ignored[0]}. On it, vary only {', '.join(COPY_FACTORS)}.")


def generate(setting: Setting = BASELINE, seed: int = 0) -> Side:
    """A network of equal Watts–Strogatz components, in shuffled order. Each node has a few random traits."""
    _check_shape(setting)
    # Apart from the stream that the same seed gives the noise.
    random = np.random.default_rng([seed, setting.size])
    parts = np.array_split(np.arange(setting.size), setting.components)
    network = sparse.block_diag([_component(len(part), setting, random) for part in parts], "csr", np.float64)
    order = random.permutation(setting.size)
    # Sorted, so that the order of the stored entries keeps no trace of the ring.
    shuffled = network[order][:, order].sorted_indices()
    return Side(setting.size, [Link("links", shuffled, False)], {"trait": _traits(setting.size, random)})


def _noise(setting: Setting) -> dict[str, float]:
    return {name: getattr(setting, name) for name in COPY_FACTORS}


def _is_set(setting: Setting, name: str) -> bool:
    return getattr(setting, name) != getattr(BASELINE, name)


def _check_shape(setting: Setting) -> None:
    require_share(connectivity=setting.connectivity)
    require_at_least(1, size=setting.size, components=setting.components)
    if setting.density < 4 or setting.density % 2:
        raise QueryError(f"The density is the mean degree, an even number of at least 4, not {setting.density}.")
    if setting.size // setting.components <= setting.density:
        raise QueryError(
            f"{setting.size:,} nodes in {setting.components:,} components cannot have {setting.density} neighbours "
            "each. Raise the size, or lower the density or the number of components."
        )


def _component(size: int, setting: Setting, random: np.random.Generator) -> sparse.csr_array:
    seed = int(random.integers(2**32))
    graph = nx.connected_watts_strogatz_graph(size, setting.density, setting.connectivity, seed=seed)
    return nx.to_scipy_sparse_array(graph)


def _traits(size: int, random: np.random.Generator) -> sparse.csr_array:
    order = random.permuted(np.tile(np.arange(TRAITS), (size, 1)), axis=1)
    return sparse.csr_array(order < TRAITS_PER_NODE, dtype=np.float64)


def noisy_copy(
    side: Side,
    *,
    structural_noise: float = 0.0,
    attribute_noise: float = 0.0,
    imbalance: float = 0.0,
    known: float = 0.2,
    seed: int = 0,
) -> tuple[Problem, Nodes]:
    """The problem of aligning `side` with a shuffled copy, and the true pairs that are not among its anchors.

    The copy lacks the share `imbalance` of the nodes, and the share `structural_noise` of the remaining edges of each
    link. The share `attribute_noise` of its nodes have the attributes and profile of a random node in place of their
    own. The share `known` of the true pairs become the anchors. With one seed, more noise adds to the same damage.
    """
    require_share(structural_noise=structural_noise, attribute_noise=attribute_noise, imbalance=imbalance, known=known)
    for_nodes, for_edges, for_attributes, for_anchors = np.random.default_rng(seed).spawn(4)
    originals = _sample(side.size, 1 - imbalance, for_nodes)
    pairs = for_anchors.permutation(np.column_stack([originals, np.arange(len(originals))]))
    anchors, hidden = np.split(pairs, [round(known * len(pairs))])
    if not len(hidden):
        raise QueryError(f"Of {side.size:,} nodes, no pair is left to find. Lower the imbalance or the known share.")

    described_by = originals.copy()
    changed = _sample(len(originals), attribute_noise, for_attributes)
    described_by[changed] = for_attributes.integers(side.size, size=len(changed))
    copy = Side(
        len(originals),
        [_thinned(link, originals, structural_noise, for_edges) for link in side.links],
        {name: matrix[described_by] for name, matrix in side.shared.items()},
        {name: [texts[node] for node in described_by] for name, texts in side.profile.items()},
    )
    return Problem(side, copy, anchors), hidden


def _sample(count: int, share: float, random: np.random.Generator) -> Nodes:
    return random.permutation(count)[: round(share * count)]


def _thinned(link: Link, originals: Nodes, noise: float, random: np.random.Generator) -> Link:
    """The link among `originals`, without some of its edges. An undirected edge goes in both directions at once."""
    matrix = link.matrix[originals][:, originals]
    edges = sparse.coo_array(matrix if link.directed else sparse.triu(matrix.maximum(matrix.T)))
    kept = _sample(edges.nnz, 1 - noise, random)
    thinned = sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), shape=matrix.shape)
    return Link(link.name, thinned if link.directed else thinned.maximum(thinned.T), link.directed)
