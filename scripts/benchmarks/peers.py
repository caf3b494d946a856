"""lscover beside the fastest peer for each job. Where the method is the same, so is the answer."""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import formula
import numpy as np
import polars as pl
import timing
from mapie.regression import CrossConformalRegressor, SplitConformalRegressor
from numpy.testing import assert_allclose
from online_cp import ConformalRidgeRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KernelDensity
from timing import regression, report, seconds

import lscover


def certify(job: str, rows: int, features: int) -> None:
    X, y = regression(rows, features)
    # The peer fits no intercept, and is not charged for one.
    plain = lscover.certify(X, y, fit_intercept=False).threshold
    assert_allclose(plain, formula.threshold(X, y), rtol=1e-8)
    blocks = [512, 2048, 8192] if rows > 512 else [512]
    theirs = min(seconds(partial(formula.threshold, X, y, block)) for block in blocks)
    report(job, seconds(lambda: lscover.certify(X, y).threshold), "NumPy formula", theirs)


def split_conformal(job: str) -> None:
    X, y = regression(1_000_000, 20)

    def peer() -> None:
        model = SplitConformalRegressor(LinearRegression(), confidence_level=0.95, prefit=False)
        model.fit(X[:500_000], y[:500_000]).conformalize(X[500_000:], y[500_000:])
        model.predict_interval(X[:1])

    report(job, seconds(lambda: lscover.certify(X, y).threshold), "MAPIE split", seconds(peer))


def intervals(job: str, rows: int, features: int, count: int) -> None:
    X, y = regression(rows + count, features)
    X, y, new = X[:rows], y[:rows], X[rows:]
    model: Any = ConformalRidgeRegressor(studentised=True)

    def ours() -> timing.Floats:
        return lscover.certify(X, y, fit_intercept=False).predict_interval(new)

    def online_cp() -> None:
        model.learn_initial_training_set(X, y)
        for x in new:
            model.predict(x, epsilon=0.05)

    def mapie() -> None:
        plus = CrossConformalRegressor(LinearRegression(), confidence_level=0.95, cv=-1)
        plus.fit_conformalize(X, y).predict_interval(new)

    own = seconds(ours)
    report(job, own, "online-cp", seconds(online_cp))
    # Its interval cuts each tail apart, but ours must end where its scores cross.
    for x, ends in zip(new[:20], ours(), strict=False):
        parts = model.predict(x, epsilon=0.05, return_update=True)[1]
        scores = np.abs(parts["A"] + parts["B"] * ends[:, None])
        assert_allclose(
            scores[:, -1], np.sort(scores[:, :-1])[:, formula.order(rows) - 1], rtol=1e-8
        )
    if count == 1000:
        report(job, own, "MAPIE jackknife+", seconds(mapie))


def growth(job: str, count: int) -> None:
    new = regression(count, 20, seed=1)[0]
    calls = (
        partial(lscover.certify(*regression(n, 20)).predict_interval, new) for n in (10**4, 10**6)
    )
    small, large = map(seconds, calls)
    report(job, large / count, "itself at N = 10⁴", small / count)


def study(job: str, n: int, tests: int) -> None:
    replicates = 2_000_000
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "study.toml")
        file.write_text(
            f"seed = 1\nreplicates = {replicates}\ntest_points = {tests}\nn = [{n}]\n"
            'levels = [0.95]\nscenario = "service-location"\n'
            'methods = ["empirical", "theorem1", "refined", "mirror"]'
        )
        ours = timing.process(
            "lscover-experiments", "run", file, "--out", folder, "--overwrite"
        ).seconds
        summary = pl.read_csv(Path(folder, "summary.csv"))
    gaps = formula.service_location(100_000, n, tests) - summary["coverage"].to_numpy()
    assert (
        np.abs(gaps) < 5 * summary["coverage_se"].to_numpy() * (replicates / 100_000) ** 0.5
    ).all()
    theirs = seconds(lambda: formula.service_location(50_000, n, tests)) / 50_000
    report(job, ours / replicates, "NumPy, one thread", theirs)


def kernel(job: str, count: int, side: int, bandwidth: float) -> None:
    points, axis = regression(count, 2)[0], np.linspace(-4, 4, side)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    peer = KernelDensity(bandwidth=bandwidth).fit(points)
    floor = np.sort(peer.score_samples(points))[count - formula.order(count)]
    inner = lscover.KernelSet(points, bandwidth).contains(grid, "inner")
    assert (inner == (peer.score_samples(grid) >= floor)).all()
    theirs = seconds(lambda: KernelDensity(bandwidth=bandwidth).fit(points).score_samples(grid))
    ours = seconds(lambda: lscover.KernelSet(points, bandwidth).contains(grid))
    report(job, ours, "scikit-learn, densities alone", theirs)


def csv(job: str, rows: int, features: int, digits: int | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        timing.frame(rows, features).write_csv(file, float_precision=digits)
        job += f", {file.stat().st_size / 1e6:.0f} MB"
        ours = timing.process("lscover", "fit", file, "--response", "y", "--json", runs=5)
        theirs = timing.process(sys.executable, formula.__file__, file, "y", runs=5)
    assert_allclose(json.loads(ours.output)["threshold"], float(theirs.output), rtol=1e-8)
    report(job, ours.seconds, "polars and NumPy", theirs.seconds)
    sizes = f"{ours.megabytes:.0f} MB", "", f"{theirs.megabytes:.0f} MB"
    timing.row("its peak memory", *sizes, f"{theirs.megabytes / ours.megabytes:.3g}")


def bandwidth(job: str, rows: int, features: int) -> None:
    X, y = regression(rows, features)
    flat = X.ravel()
    twice = 2 * seconds(lambda: flat @ flat)
    report(job, seconds(lambda: lscover.certify(X, y).threshold), "reading X twice, by BLAS", twice)


JOBS: dict[str, Callable[[str], None]] = {
    "certify 10⁶ × 20": partial(certify, rows=1_000_000, features=20),
    "certify 700,000 × 13": partial(certify, rows=700_000, features=13),
    "certify 200,000 × 100": partial(certify, rows=200_000, features=100),
    "certify 120,000 × 137": partial(certify, rows=120_000, features=137),
    "certify 100 × 5": partial(certify, rows=100, features=5),
    "certify 170 × 7": partial(certify, rows=170, features=7),
    "10⁶ × 20, beside another method": split_conformal,
    "fit 2,000 × 20, then 1,000 intervals": partial(intervals, rows=2000, features=20, count=1000),
    "fit 3,100 × 14, then 700 intervals": partial(intervals, rows=3100, features=14, count=700),
    "one interval at N = 10⁶, alone": partial(growth, count=1),
    "one interval at N = 10⁶, of 1,000": partial(growth, count=1000),
    "study, N = 99, a replicate": partial(study, n=99, tests=100),
    "study, N = 149, a replicate": partial(study, n=149, tests=60),
    "kernel set, 5,000 points, 200² grid": partial(kernel, count=5000, side=200, bandwidth=0.3),
    "kernel set, 3,000 points, 260² grid": partial(kernel, count=3000, side=260, bandwidth=0.15),
    "fit a CSV of 6 decimals": partial(csv, rows=1_500_000, features=20, digits=6),
    "fit a CSV of full precision": partial(csv, rows=1_200_000, features=12, digits=None),
    "memory bandwidth, 10⁶ × 20": partial(bandwidth, rows=1_000_000, features=20),
    "memory bandwidth, 200,000 × 100": partial(bandwidth, rows=200_000, features=100),
}

if __name__ == "__main__":
    timing.header("job", "lscover", "peer", "its time", "ratio")
    for name in filter(timing.is_wanted, JOBS):
        JOBS[name](name)
