"""Each linkage system's own idea does work, on generated data that calls for it."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.synthetic import Setting, generate, make_pair, noisy_copy
from hinsearch.align.problem import Link, Problem, Side, marks
from hinsearch.aligners import (
    abne,
    ahgnet,
    crossmna,
    deepmgge,
    dplink,
    geotext,
    graphuil,
    hydra,
    infune,
    mag,
    topicseq,
    usernet,
    vcne,
)
from hinsearch.aligners.common import layers, neural
from hinsearch.aligners.common.skipgram import Embedder
from hinsearch.aligners.common.walks import walk_embedding
from hinsearch.errors import QueryError
from tests.align.timelines import habits, with_events

LINKED, HIDDEN = make_pair(Setting(size=150, density=6), known=0.5)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def mrr(scores, truth):
    return ranking_metrics(scores, truth)["mrr"]


def changed(problem, left=lambda events: events, right=lambda events: events):
    one, other = problem.read_events()
    return with_events(problem, [left(one), right(other)])


def test_help_needs_no_pytorch():
    code = "import sys, hinsearch; hinsearch.Graph.aligners(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("system", "cure"),
    [
        (hydra, "text"),
        (topicseq, "text"),
        (usernet, "embed"),
        (ahgnet, "embed"),
        (dplink, "check-ins"),
        (geotext, "check-ins"),
    ],
)
def test_says_how_to_load_the_events_that_it_lacks(torch, system, cure):
    with pytest.raises(QueryError, match=f"needs dated events with .*{cure}"):
        system.align(LINKED)


def test_negatives_follow_the_weights_or_the_lookalikes():
    negatives = neural.Negatives(np.array([1.0, 0, 16]), np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(negatives.draw(9000)), [1000, 0, 8000], atol=100)
    rivals = negatives.rivals(sparse.csr_array([[0, 1, 0], [0, 0, 0]]), np.array([0, 1] * 100))
    assert set(rivals[::2]) == {1} and set(rivals[1::2]) == {0, 2}


def test_the_adversary_reverses_the_gradient(torch):
    with neural.seeded(0):
        critic, vectors = layers.Adversary(4), torch.randn(2, 5, 4, requires_grad=True)
    (plain,) = torch.autograd.grad(neural.cross_entropy(*critic.classifier(vectors)), vectors)
    (reversed_,) = torch.autograd.grad(critic.loss(*vectors, 0.5), vectors)
    torch.testing.assert_close(reversed_, -0.5 * plain)


@pytest.mark.parametrize("hyper", [False, True])
def test_manifold_alignment_equals_the_dense_formula(hyper):
    size = sum(LINKED.shape)
    laplacian = np.zeros((size, size))
    rows = np.arange(150), 150 + np.arange(150)
    rows[1][LINKED.anchors[:, 1]] = LINKED.anchors[:, 0]
    for side, own in zip((LINKED.left, LINKED.right), rows, strict=True):
        weights = side.adjacency().toarray()
        if hyper:
            groups = weights + np.eye(150)
            weights = groups / groups.sum(axis=0) @ groups.T
        degrees = weights.sum(axis=1)
        laplacian[np.ix_(own, own)] += np.eye(150) - weights / np.sqrt(np.outer(degrees, degrees))
    unused = laplacian.diagonal() == 0
    coordinates = normalize(np.linalg.eigh(laplacian + 9 * np.diag(unused))[1][:, 1:21])
    scores = (mag.align_hypergraphs if hyper else mag.align)(LINKED, dimensions=20)
    np.testing.assert_allclose(scores.block(np.arange(150)), coordinates[rows[0]] @ coordinates[rows[1]].T, atol=0.01)


def test_crossmna_ties_the_networks_by_the_shared_vectors_of_anchors(torch):
    few = replace(LINKED, anchors=LINKED.anchors[:1])
    tied, loose = (mrr(crossmna.align(each, dimensions=64, steps=100), HIDDEN) for each in (LINKED, few))
    assert tied > loose + 0.3


def test_abne_attends_to_the_links_that_both_networks_have(torch):
    """Half of each node's links in the right network are random."""
    random = np.random.default_rng(0)
    vectors = normalize(random.normal(size=(10, 16)).repeat(10, axis=0) + random.normal(size=(100, 16)) / 2)
    sources = np.arange(100).repeat(4)
    near, anywhere = sources // 10 * 10 + random.integers(10, size=400), random.integers(100, size=400)
    edges = [(sources, near), (np.r_[sources, sources], np.r_[near, anywhere])]
    with neural.seeded(0):
        _, weights = abne.attention_weights([vectors] * 2, edges, np.column_stack([np.arange(100)] * 2), 50, random)
    np.testing.assert_allclose(np.bincount(edges[1][0], weights), 1, rtol=1e-5)
    assert weights[:400].mean() > 4 * weights[400:].mean()


def test_deepmgge_weighs_edges_by_how_much_their_ends_look_like_anchors(torch):
    """The anchors are all in the first of two components."""
    network = sparse.block_diag([LINKED.left.adjacency(), LINKED.right.adjacency()], "csr")
    with neural.seeded(0) as random:
        vectors = walk_embedding(network, Embedder(32, 1000, 5, random), 5)
        weighted = deepmgge.towards_anchors(network, vectors, np.arange(140), 50, random)
    assert weighted[:150].data.mean() > 1.8 and weighted[150:].data.mean() < 1.1


def test_graphuil_needs_its_match_loss(torch):
    joint, apart = (mrr(graphuil.align(LINKED, dimensions=16, steps=60, match=each), HIDDEN) for each in (1, 0))
    assert joint > apart + 0.15


def test_vcne_aligns_without_anchors(torch):
    problem, hidden = noisy_copy(generate(Setting(size=150, density=6)), structural_noise=0.02, known=0)
    assert mrr(vcne.align(problem, steps=20), hidden) > 0.4


def test_vcne_ranks_by_squared_distance():
    left, right = np.random.default_rng(0).normal(size=(2, 5, 3))
    np.testing.assert_allclose(vcne.negative_distances(left, right).block(np.arange(5)), -(cdist(left, right) ** 2))


def test_infune_gains_from_fusing_and_from_matched_neighbours(torch):
    """Half of the nodes have wrong attributes."""
    problem, hidden = make_pair(Setting(size=100, density=6, structural_noise=0, attribute_noise=0.5), known=0.5)

    def figure(problem, **options):
        return mrr(infune.align(problem, dimensions=32, steps=120, **options), hidden)

    unlinked = Problem(replace(problem.left, links=()), replace(problem.right, links=()), problem.anchors)
    assert figure(unlinked, neighbourhood=0) < figure(problem, neighbourhood=0) < figure(problem) - 0.05


def test_hydra_tells_apart_by_time_those_who_write_alike():
    problem, hidden = habits(subjects=6)
    timeless = changed(problem, *[lambda events: replace(events, times=0 * events.times)] * 2)
    assert mrr(hydra.align(problem), hidden) > mrr(hydra.align(timeless), hidden) + 0.3


def test_hydra_finds_a_silent_user_through_a_friend():
    problem, hidden = habits()
    silent, friends = hidden[:20, 0], hidden[20:40, 0]
    links = [Link("knows", marks(np.column_stack([silent, friends]), (120, 120)), False)]
    # The friends take over the posts of the silent ones.
    moved = marks(np.column_stack([np.r_[friends, np.arange(60)], np.r_[silent, np.arange(60)]]), (120, 120))
    problem = changed(
        replace(problem, left=Side(120, links)), left=lambda events: replace(events, owned=moved @ events.owned)
    )
    assert mrr(hydra.align(problem), hidden[:20]) > mrr(hydra.align(problem, friends=0), hidden[:20]) + 0.5


def test_hydra_distrusts_a_feature_on_which_linked_pairs_differ():
    examples, differences = np.array([[1.0, 1], [-1, -1]]), np.array([[0.0, 1]])
    steady, unsteady = hydra.laplacian_svm(examples, differences, structure=1)
    assert steady > 10 * unsteady
    np.testing.assert_allclose(hydra.laplacian_svm(examples, differences, structure=0), 0.5, atol=0.01)


def test_topicseq_aligns_networks_with_no_word_in_common(torch):
    def own_words(offset):
        return lambda events: replace(
            events, words=events.words @ sparse.eye_array(20, 40, k=offset, format="csr"), vectors=events.vectors[:, :0]
        )

    problem, hidden = habits(subjects=20)
    assert mrr(topicseq.align(changed(problem, own_words(0), own_words(20)), dimensions=32, steps=60), hidden) > 0.5


def test_usernet_gains_from_time(torch):
    problem, hidden = habits(subjects=6)
    timed, timeless = (mrr(usernet.align(problem, dimensions=8, steps=30, time=each), hidden) for each in (True, False))
    assert timed > timeless + 0.3


def pictured(events):
    """What the posts were about is plain in their images, and faint in their texts."""
    noise = np.random.default_rng(len(events.times) + int(events.times[0])).normal(size=events.vectors.shape)
    return replace(
        events, images=events.vectors, vectors=events.vectors + 20 * noise.astype(np.float32), places=0 * events.places
    )


def blind(events):
    return replace(events, images=events.images[:, :0])


def test_usernet_compares_texts_with_images(torch):
    problem, hidden = habits(subjects=20, favourites=1)
    seeing = changed(problem, right=pictured)
    options = {"dimensions": 24, "posts": 4, "steps": 300, "time": False, "candidates": 120}
    with_images, without = (
        mrr(usernet.align(each, **options), hidden) for each in (seeing, changed(seeing, right=blind))
    )
    assert with_images > without + 0.15


def test_ahgnet_fuses_images_with_texts(torch):
    problem, hidden = habits()
    seeing = changed(problem, pictured, pictured)
    options = {"dimensions": 16, "steps": 60}
    with_images, without = (mrr(ahgnet.align(each, **options), hidden) for each in (seeing, changed(seeing, blind)))
    assert with_images > without + 0.15


def test_dplink_gains_from_its_first_stage(torch):
    problem, hidden = habits()
    options = {"dimensions": 16, "points": 6, "steps": 20}
    staged, direct = (mrr(dplink.align(problem, first_steps=each, **options), hidden) for each in (200, 0))
    assert staged > direct + 0.15


@pytest.mark.parametrize("swapped", [False, True])
def test_geotext_matches_words_with_places_that_share_no_event(torch, swapped):
    def texts(events):
        return replace(events, places=sparse.csr_array(events.places.shape))

    def visits(events):
        return replace(events, words=sparse.csr_array(events.words.shape))

    problem, hidden = habits(subjects=10, favourites=1)
    problem = changed(problem, *((visits, texts) if swapped else (texts, visits)))
    assert mrr(geotext.align(problem, events=4, words=2, steps=40, candidates=10), hidden) > 0.7


def test_geotext_relevance_follows_both_formulas():
    counts = sparse.csr_array([[3.0, 1, 0]])
    np.testing.assert_allclose(geotext.relevance(counts, False).toarray(), [np.log([4, 2, 1]) * np.log([2, 3, 1])])
    np.testing.assert_allclose(geotext.relevance(counts, True).toarray(), [np.log([4, 2, 1]) * np.log(2.5)])
