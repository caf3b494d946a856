"""The peers that are written by hand: the same formulas in NumPy, as fast as we could make them.

As a program it certifies a CSV with polars: python formula.py FILE RESPONSE [FEATURE …]
"""

import sys

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def order(observations: int) -> int:
    """At level 0.95."""
    return -(-19 * (observations + 1) // 20)


def mirror(costs: Floats, leverages: Floats) -> Floats:
    if leverages.max() <= 0.25:
        return costs * ((1 + leverages) / (1 - leverages)) ** 2
    psi = np.where(leverages <= 0.25, (1 - leverages) / (1 + leverages), (23 - 32 * leverages) / 25)
    with np.errstate(divide="ignore"):
        return np.asarray(costs / np.maximum(psi, 0) ** 2)


def threshold(X: Floats, y: Floats, block: int = 2048) -> float:
    """By normal equations, with leverages a cache-sized block at a time. It fits no intercept."""
    whitener = np.linalg.inv(np.linalg.cholesky(X.T @ X)).T
    costs = (y - X @ (whitener @ (y @ X @ whitener))) ** 2
    leverages = np.empty(len(y))
    for start in range(0, len(y), block):
        whitened = X[start : start + block] @ whitener
        np.einsum("ij,ij->i", whitened, whitened, out=leverages[start : start + block])
    inflated = mirror(costs, leverages)
    inflated.partition(order(len(y)) - 1)
    return float(inflated[order(len(y)) - 1])


def service_location(replicates: int, n: int, tests: int, batch: int = 250) -> Floats:
    """The coverage of the empirical cost, theorem1, refined and mirror."""
    random, covered, k = np.random.default_rng(1), np.zeros(4), order(n)
    for _ in range(replicates // batch):
        position = random.random((batch, n + tests)) * 10
        x = np.exp(-position)
        y = x * position
        squares = x[:, :n] ** 2
        total = squares.sum(axis=1, keepdims=True)
        slope = np.einsum("ij,ij->i", x[:, :n], y[:, :n])[:, None] / total
        costs = (y - slope * x) ** 2
        own, fresh, leverage = costs[:, :n], costs[:, n:], squares / total
        odds = leverage / (1 - leverage)
        steep = 1 + (4 + 2 * odds) * odds
        scores = [
            own,
            np.where(odds < 1 / 6, own * (1 + 6 * odds), np.inf),
            np.where(odds < 0.5**0.5, own * 2 * steep / (2 - leverage * steep), np.inf),
            mirror(own, leverage),
        ]
        for method, score in enumerate(scores):
            bound = np.partition(score, k - 1, axis=1)[:, k - 1 : k]
            covered[method] += np.count_nonzero(fresh <= bound)
    return covered / (replicates * tests)


if __name__ == "__main__":
    import polars as pl

    table = pl.read_csv(sys.argv[1], columns=sys.argv[2:] if sys.argv[3:] else None)
    design = table.drop(sys.argv[2]).with_columns(intercept=1.0).to_numpy()
    print(threshold(design, table[sys.argv[2]].to_numpy()))
