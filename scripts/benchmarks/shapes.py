"""Ordinary jobs of awkward shapes, each beside its peer or beside itself at another size."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import formula
import numpy as np
import pandas as pd
import polars as pl
import timing
from numpy.testing import assert_allclose
from scipy import sparse
from timing import Floats, regression, report, seconds

import lscover


@contextmanager
def saved(table: pl.DataFrame) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        table.write_csv(file, float_precision=5)
        yield file


def sparse_threshold(X: Floats, codes: np.ndarray, y: Floats) -> float:
    """Sparse normal equations. A row's leverage needs only its own entries of their inverse."""
    rows, dense = X.shape
    dummies = sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)))
    design = sparse.hstack([sparse.csr_array(X), dummies], format="csr")
    inverse = np.linalg.inv((design.T @ design).toarray())
    costs = (y - design @ (inverse @ (design.T @ y))) ** 2
    across = X @ inverse[:dense, :dense] + 2 * inverse[dense:, :dense][codes]
    leverages = np.einsum("ij,ij->i", across, X) + np.diag(inverse)[dense + codes]
    order = formula.order(rows) - 1
    return float(np.partition(formula.mirror(costs, leverages), order)[order])


def category(job: str, rows: int, levels: int) -> None:
    X, y = regression(rows, 10)
    codes = np.random.default_rng(0).integers(levels, size=rows)
    y = y + np.sin(codes)
    table = pd.DataFrame(X).add_prefix("x").assign(c=pd.Categorical(codes))
    ours = seconds(lambda: lscover.certify(table, y).threshold)
    if levels > 5000:
        plain = seconds(lambda: lscover.certify(X, y).threshold)
        return report(job, ours, "itself with no category", plain)
    assert_allclose(lscover.certify(table, y).threshold, sparse_threshold(X, codes, y), rtol=1e-8)
    report(job, ours, "sparse SciPy", seconds(partial(sparse_threshold, X, codes, y)))


def brute_force_p_values(X: Floats, y: Floats, new: Floats, seen: Floats) -> Floats:
    whitener = np.linalg.inv(np.linalg.cholesky(X.T @ X)).T
    rows, queries = X @ whitener, new @ whitener
    moments = y @ rows
    room, widening = np.sqrt(1 - (rows**2).sum(1)), np.sqrt(1 + (queries**2).sum(1))
    own = ((seen - queries @ moments) / widening)[:, None]
    coupling = (queries / widening[:, None]) @ (rows / room[:, None]).T
    others = np.abs((y - rows @ moments) / room - coupling * own)
    reached = others >= np.abs(own) * np.sqrt(1 + coupling**2)
    return np.asarray((1 + reached.sum(1)) / (1 + len(y)))


def p_values(job: str, rows: int, features: int) -> None:
    X, y = regression(rows + 1000, features)
    fitted, new = (X[:rows], y[:rows]), (X[rows:], y[rows:])

    def ours() -> Floats:
        return lscover.certify(*fitted, fit_intercept=False).p_value(*new)

    # Rounding outward may count a near tie.
    assert_allclose(ours(), brute_force_p_values(*fitted, *new), atol=1.5 / rows)
    theirs = seconds(lambda: brute_force_p_values(*fitted, *new))
    report(job, seconds(ours), "brute-force NumPy", theirs)


def few_columns(job: str, rows: int, columns: int) -> None:
    with saved(timing.frame(rows, columns - 1)) as file:
        line = ["--response", "y", "--features", "x5,x4000", "--json"]
        ours = timing.process("lscover", "fit", file, *line)
        theirs = timing.process(sys.executable, formula.__file__, file, "y", "x5", "x4000")
    assert_allclose(json.loads(ours.output)["threshold"], float(theirs.output), rtol=1e-8)
    report(f"{job} ({ours.megabytes:.0f} MB)", ours.seconds, "polars and NumPy", theirs.seconds)


def many_columns(job: str, rows: int, columns: int) -> None:
    with saved(timing.frame(rows, columns - 1)) as file:
        ours = timing.process("lscover", "fit", file, "--response", "y", "--json")
        theirs = timing.process(sys.executable, formula.__file__, file, "y")
    # We round outward and the peer does not. That allowance grows with the columns.
    assert 0 <= json.loads(ours.output)["threshold"] / float(theirs.output) - 1 < 1e-7
    report(job, ours.seconds, "polars and NumPy", theirs.seconds)


def predict_growth(job: str) -> None:
    def once(rows: int) -> float:
        with saved(timing.frame(rows, 10)) as file:
            out = file.with_name("out.csv")
            return timing.process("lscover", "predict", file, file, "--response=y", "--out", out)[0]

    report(job, once(2_000_000), "itself at 200,000", once(200_000))


def groups(job: str, size: int) -> None:
    X, y = regression(600_000, 20)
    labels = np.arange(len(y)) // size
    grouped = seconds(lambda: lscover.certify(X, y, groups=labels).threshold)
    report(job, grouped, "itself with no groups", seconds(lambda: lscover.certify(X, y).threshold))


def kernel_growth(job: str) -> None:
    def first(count: int) -> float:
        points = regression(count, 2)[0]
        return seconds(lambda: lscover.KernelSet(points, 0.2).p_value(points[:1]))

    report(job, first(10**5), "itself at 10⁴", first(10**4))


def saved_model(job: str) -> None:
    table = timing.frame(1_000_000, 20)
    with saved(table) as file, saved(table.head(1)) as new:
        model = file.with_name("model")
        timing.process("lscover", "fit", file, "--response", "y", "--save", model, runs=1)
        ours = timing.process("lscover", "predict", model, new, runs=15).seconds
        refit = timing.process("lscover", "predict", file, new, "--response", "y").seconds
        report(f"{job} ({model.stat().st_size / 1e6:.2f} MB)", ours, "fitting again", refit)


JOBS: dict[str, Callable[[str], None]] = {
    "a category of 900 levels, 300,000 rows": partial(category, rows=300_000, levels=900),
    "a category of 100,000 levels, 10⁶ rows": partial(category, rows=10**6, levels=100_000),
    "fit 20,000 × 30, then 1,000 p-values": partial(p_values, rows=20_000, features=30),
    "fit 10,000 × 200, then 1,000 p-values": partial(p_values, rows=10_000, features=200),
    "fit 6,000 × 700, then 1,000 p-values": partial(p_values, rows=6000, features=700),
    "fit 8,000 × 2,000, then 1,000 p-values": partial(p_values, rows=8000, features=2000),
    "3 columns of a CSV of 3,000 × 9,000": partial(few_columns, rows=3000, columns=9000),
    "3 columns of a CSV of 2,000 × 15,000": partial(few_columns, rows=2000, columns=15_000),
    "a CSV of 12,000 × 2,000": partial(many_columns, rows=12_000, columns=2000),
    "predict with p-values, 2 million rows": predict_growth,
    **{f"600,000 × 20 in groups of {size}": partial(groups, size=size) for size in (2, 5, 30)},
    "a kernel set's first p-value, 10⁵ points": kernel_growth,
    "one row from a saved model of 10⁶ × 20": saved_model,
}

if __name__ == "__main__":
    timing.header("job", "lscover", "peer", "its time", "ratio")
    for name in filter(timing.is_wanted, JOBS):
        JOBS[name](name)
