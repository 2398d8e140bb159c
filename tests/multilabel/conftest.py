import numpy as np
import pytest


@pytest.fixture(scope="session")
def problem():
    """200 samples of 12 binary features, and 6 labels of which the last is noise."""
    rng = np.random.default_rng(0)
    x = (rng.random((200, 12)) < 0.4).astype(np.float32)
    weights = rng.normal(0, 3, (6, 12)) * (rng.random((6, 12)) < 0.4)
    weights[-1] = weights[:, -1] = 0
    scores = (x - 0.4) @ weights.T
    return x, (rng.random(scores.shape) < 1 / (1 + np.exp(-scores))).astype(np.float32)
