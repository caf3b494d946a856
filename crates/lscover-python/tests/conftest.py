import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def data(random):
    X = random.normal(size=(300, 4))
    return X, 1 + X @ [1.0, -2.0, 0.5, 0.0] + random.standard_t(4, size=300)
