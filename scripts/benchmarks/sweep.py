"""Everything else that a user can call, at one size and at ten times that size."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import timing
from timing import regression, seconds

import lscover

# A job takes a size and a scratch folder, and gives its time and any peak memory.
Job = Callable[[int, Path], tuple[float, float | None]]
Prepare = Callable[[timing.Floats, timing.Floats], Callable[[], Any]]


def call(prepare: Prepare, features: int = 20) -> Job:
    return lambda size, _: (seconds(prepare(*regression(size, features)), 0.3), None)


def certify(**settings: Callable[[timing.Floats, timing.Floats], Any]) -> Job:
    def prepare(X: timing.Floats, y: timing.Floats) -> Callable[[], Any]:
        arguments: dict[str, Any] = {"X": X, "y": y} | {
            name: make(X, y) for name, make in settings.items()
        }
        return partial(lscover.certify, **arguments)

    return call(prepare)


def command(line: str, suffix: str = "csv") -> Job:
    def job(size: int, folder: Path) -> tuple[float, float]:
        table, file = timing.frame(size, 10), folder / f"table.{suffix}"
        index = pl.int_range(size)
        table = table.with_columns(kind=pl.format("k{}", index * 7 % 50), unit=index % (size // 5))
        if suffix == "xlsx":
            table.to_pandas().to_excel(file, index=False)
        elif suffix == "parquet":
            table.write_parquet(file)
        else:
            table.write_csv(file, float_precision=6)
        return timing.process(*(word.format(file=file, folder=folder) for word in line.split()))[:2]

    return job


def study(scenario: str, methods: str, replicates: int) -> Job:
    def job(size: int, folder: Path) -> tuple[float, float]:
        file = folder / "study.toml"
        file.write_text(
            f"seed = 1\nreplicates = {replicates}\nn = [{size}]\nlevels = [0.9]\n"
            f"bandwidths = [0.2]\nscenario = {scenario!r}\nmethods = {methods.split()}"
        )
        return timing.process("lscover-experiments", "run", file, "--out", folder, runs=1)[:2]

    return job


FIT = "lscover fit {file} --response y --ignore kind,unit"
PREDICT = "lscover predict {file} {file} --response y --out {folder}/out.csv"
JOBS: dict[str, tuple[int, Job]] = {
    "Python, C order": (10**5, certify()),
    "Python, Fortran order": (10**5, certify(X=lambda X, _: np.asfortranarray(X))),
    "Python, float32": (10**5, certify(X=lambda X, _: X.astype(np.float32))),
    "Python, weights": (10**5, certify(sample_weight=lambda _, y: np.abs(y))),
    "Python, ridge": (10**5, certify(ridge=lambda *_: 1.0)),
    "Python, collinear (QR)": (10**5, certify(X=lambda X, _: np.c_[X[:, 1:], X[:, 1] + X[:, 2]])),
    "Python, 20 responses": (10**5, certify(y=lambda X, _: X**2)),
    "Python, groups of 4": (10**5, certify(groups=lambda _, y: np.arange(len(y)) // 4)),
    "Python, groups of 30": (10**5, certify(groups=lambda _, y: np.arange(len(y)) // 30)),
    "Python, 50 mixed groups": (10**5, certify(groups=lambda _, y: np.arange(len(y)) % 50)),
    "Python, fit and as many intervals": (
        10**5,
        call(lambda X, y: lambda: lscover.certify(X, y).predict_interval(X)),
    ),
    "Python, as many p-values": (
        10**4,
        call(lambda X, y: partial(lscover.certify(X, y).p_value, X, y)),
    ),
    "Python, kernel set and its members": (
        10**4,
        call(lambda X, _: lambda: lscover.KernelSet(X, 0.2).contains(X), 2),
    ),
    "Python, tuned kernel set": (10**3, call(lambda X, _: partial(lscover.KernelSet.tuned, X), 2)),
    "command, start-up": (20, command(FIT)),
    "command, CSV": (10**5, command(FIT)),
    "command, Parquet": (10**5, command(FIT, "parquet")),
    "command, xlsx": (5000, command(FIT, "xlsx")),
    "command, 50 categories": (10**5, command("lscover fit {file} --response y")),
    "command, groups of 5": (
        10**5,
        command("lscover fit {file} --response y --ignore kind --group unit"),
    ),
    "command, --costs": (10**5, command(FIT + " --costs {folder}/costs.csv")),
    "command, --plot PNG": (10**5, command(FIT + " --plot {folder}/plot.png")),
    "command, predict": (10**5, command(PREDICT + " --ignore kind,unit")),
    "command, sets": (
        1000,
        command("lscover-experiments sets {file} --x x0 --y y --out {folder}/sets"),
    ),
    **{
        f"study, {name} × 2,000": (99, study(name, "empirical refined split", 2000))
        for name in ["regression", "discrete", "panel", "control", "drift"]
    },
    "study, intervals × 2,000": (99, study("regression", "exact jackknife+ gaussian", 2000)),
    "study, least-squares set × 100": (99, study("service-location", "least-squares-set", 100)),
    "study, kernel set × 100": (99, study("clusters", "kernel-set", 100)),
}

if __name__ == "__main__":
    timing.header("job", "N", "at N", "at 10 N")
    for name in filter(timing.is_wanted, JOBS):
        size, job = JOBS[name]
        cells = []
        for rows in (size, 10 * size):
            with tempfile.TemporaryDirectory() as scratch:
                elapsed, megabytes = job(rows, Path(scratch))
            cells.append(timing.shown(elapsed) + (f", {megabytes:.0f} MB" if megabytes else ""))
        timing.row(name, f"{size:,}", *cells)
