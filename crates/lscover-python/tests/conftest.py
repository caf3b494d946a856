import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def data(random):
    X = random.normal(size=(300, 4))
    return X, 1 + X @ [1.0, -2.0, 0.5, 0.0] + random.standard_t(4, size=300)


@pytest.fixture
def stones(random):
    """Prices whose spread grows with the carats, and differs by region."""
    rows = 600
    carat, depth = random.uniform(0.3, 2.5, rows), random.normal(61, 2, rows)
    cut = random.choice(["Fair", "Good", "Ideal"], rows)
    region = random.choice(["north", "south", "west"], rows)
    noise = random.normal(size=rows) * np.where(region == "west", 0.3, 0.1)
    price = np.exp(7 + carat + 0.2 * (cut == "Ideal") + noise)
    columns = {"carat": carat, "depth": depth, "cut": cut, "region": region, "price": price}
    return pd.DataFrame(columns, index=1000 + random.permutation(rows))
