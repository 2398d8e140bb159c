import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.tree_util import Partial
from scipy.spatial.distance import cdist

from leads_jax import embedding
from leads_jax.embedding import Pairs, Ranks, known_answers, rank, rank_metrics, top_k
from leads_jax.errors import InputError


def rows(table, queries):
    return table[queries]


def lookup(table):
    return Partial(rows, np.asarray(table, np.float32))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("leads_jax.embedding.ranking._CHUNK_SCORES", 1)
    monkeypatch.setattr("leads_jax.embedding.ranking._CHUNK_QUERIES", 4)


def test_ranks_and_top_k_equal_a_sort_over_many_chunks(small_chunks):
    @given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.sampled_from([0, 0.5, 1]))
    def check(seed, levels, share):
        rng = np.random.default_rng(seed)
        table, answers = rng.integers(levels, size=(11, 7)), rng.integers(7, size=11)
        out = rng.random(table.shape) < share
        excluded = Pairs(*rng.permutation(np.argwhere(out)).T)
        ranks = rank(lookup(table), np.arange(11), answers, excluded)
        scores, columns = top_k(lookup(table), np.arange(11), 3, excluded)
        for query, (row, answer) in enumerate(zip(table, answers, strict=True)):
            field = sorted(
                (row[c] for c in range(7) if c == answer or not out[query, c]), reverse=True
            )
            assert ranks.better[query] == field.index(row[answer])
            assert ranks.tied[query] == field.count(row[answer])
            best = [c for c in np.argsort(-row, kind="stable") if not out[query, c]][:3]
            assert columns[query][np.isfinite(scores[query])].tolist() == best

    check()


def test_metrics_worked_on_paper():
    """One answer is first, and one is tied for the places 3 and 4."""
    assert rank_metrics(Ranks(np.array([0, 2]), np.array([1, 2]))) == pytest.approx(
        {"mrr": (1 + 7 / 24) / 2, "mean_rank": 2.25, "hits@1": 0.5, "hits@3": 0.75, "hits@10": 1}
    )


@pytest.mark.parametrize("scorer", [embedding.scorer, embedding.order_scorer])
@pytest.mark.parametrize("norm", [1, 2])
def test_a_collapsed_model_ranks_at_chance(norm, scorer):
    rng = np.random.default_rng(0)
    point, relation = rng.normal(size=(2, 1, 128)).astype(np.float32)
    score = scorer(embedding.Embeddings(point.repeat(1003, 0), relation[None]), norm)
    ranks = rank(score, np.zeros((9, 2), int), [0, 1, 2, 3, 500, 999, 1000, 1001, 1002])
    assert (ranks.better.tolist(), ranks.tied.tolist()) == ([0] * 9, [1003] * 9)


def test_an_impossible_answer_does_not_tie_with_the_excluded():
    ranks = rank(lookup([[-np.inf, 1, 2, -np.inf]]), [0], [0], Pairs([0, 0, 0], [2, 2, 0]))
    assert (ranks.better[0], ranks.tied[0]) == (1, 2)


def test_the_order_scorer_ranks_as_float64_distances_do_at_a_real_size():
    rng = np.random.default_rng(0)
    entities, relations = (rng.normal(size=s).astype("f") for s in ((40_000, 128), (2, 3, 128)))
    asked = rng.integers((40_000, 6, 40_000), size=(20, 3))
    score = embedding.order_scorer(embedding.Embeddings(entities, relations))
    distances = cdist(entities[asked[:, 0]] + relations.reshape(6, -1)[asked[:, 1]], entities)
    nearer = (distances < distances[np.arange(20), asked[:, 2], None]).sum(axis=1)
    np.testing.assert_allclose(rank(score, asked[:, :2], asked[:, 2]).better, nearer, atol=1)


def test_known_answers():
    triples = [[0, 0, 5], [1, 0, 6], [0, 1, 7], [0, 0, 8]]
    pairs = known_answers(np.array([[0, 0], [3, 0], [0, 1], [0, 0]]), np.array(triples))
    assert sorted(zip(*pairs, strict=True)) == [(0, 5), (0, 8), (2, 7), (3, 5), (3, 8)]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: rank(lookup([[1, np.nan, 2]]), [0], [0]), "NaN"),
        (lambda: top_k(lookup([[1, np.nan, 2]]), [0], 1), "NaN"),
        (lambda: rank(lookup([[1, 2]]), [0], [2]), "not among the candidates"),
        (lambda: top_k(lookup([[1, 2]]), [0], 1, Pairs([0], [-1])), "excluded pair"),
        (lambda: top_k(lookup([[1, 2]]), [], 1), "no queries"),
    ],
)
def test_bad_input(job, message):
    with pytest.raises(InputError, match=message):
        job()
