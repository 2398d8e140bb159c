import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from leads_jax.arrays.overlap import as_words, cosines


@pytest.mark.parametrize("width", [1, 256, 2561])
def test_cosines_of_sets_equal_scikit_learns(width):
    rng = np.random.default_rng(width)
    first, second = (rng.random((n, width)) < rng.random((n, 1)) for n in (33, 700))
    first[0] = False
    found = cosines(*(as_words(np.packbits(sets, 1)) for sets in (first, second)))
    np.testing.assert_allclose(found, cosine_similarity(first * 1.0, second * 1.0), atol=1e-6)
