"""Everything else that a user can call: at one size, at ten times the rows, and the columns."""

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

# A job takes rows, features and a scratch folder, and gives its time and any peak memory.
Job = Callable[[int, int, Path], tuple[float, float | None]]
FEATURES = 10
Prepare = Callable[[timing.Floats, timing.Floats], Callable[[], Any]]


def call(prepare: Prepare) -> Job:
    return lambda size, features, _: (seconds(prepare(*regression(size, features)), 0.3), None)


def on_frame(**settings: Any) -> Job:
    def job(size: int, features: int, _: Path) -> tuple[float, None]:
        table = labelled(size, features).drop("unit").to_pandas()
        new = table.head(1000)
        fit = partial(lscover.certify, "y ~ .", data=table, **settings)
        return seconds(lambda: fit().predict_frame(new), 0.3), None

    return job


def labelled(size: int, features: int) -> pl.DataFrame:
    index = pl.int_range(size)
    kind, unit = pl.format("k{}", index * 7 % 50), index // 5
    return timing.frame(size, features).with_columns(kind=kind, unit=unit)


def certify(**settings: Callable[[timing.Floats, timing.Floats], Any]) -> Job:
    def prepare(X: timing.Floats, y: timing.Floats) -> Callable[[], Any]:
        arguments: dict[str, Any] = {"X": X, "y": y} | {
            name: make(X, y) for name, make in settings.items()
        }
        return partial(lscover.certify, **arguments)

    return call(prepare)


def command(line: str, suffix: str = "csv") -> Job:
    def job(size: int, features: int, folder: Path) -> tuple[float, float]:
        table, file = labelled(size, features), folder / f"table.{suffix}"
        if suffix == "xlsx":
            table.to_pandas().to_excel(file, index=False)
        elif suffix == "parquet":
            table.write_parquet(file)
        else:
            table.write_csv(file, float_precision=6)
        words = (word.format(file=file, folder=folder) for word in line.split())
        return timing.process(*words, runs=1 if "--learn" in line else 3)[:2]

    return job


def study(scenario: str, methods: str, replicates: int) -> Job:
    def job(size: int, _: int, folder: Path) -> tuple[float, float]:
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
        call(lambda X, _: lambda: lscover.KernelSet(X[:, :2], 0.2).contains(X[:, :2])),
    ),
    "Python, tuned kernel set": (
        10**3,
        call(lambda X, _: partial(lscover.KernelSet.tuned, X[:, :2])),
    ),
    "Python, a frame with a category": (10**5, on_frame()),
    "Python, a frame by segment": (10**5, on_frame(by="kind", side="equal-tails")),
    "Python, a frame with a confidence": (10**5, on_frame(confidence=0.95)),
    "Python, a learnt frame": (2000, on_frame(learn=True)),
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
    "command, a formula": (10**5, command("lscover fit {file} --formula y~.-unit+s(x0)+x1:kind")),
    "command, --by": (10**5, command(FIT + " --by kind")),
    "command, --per row": (
        10**5,
        command("lscover fit {file} --response y --group unit --per row"),
    ),
    "command, --ridge auto": (10**5, command(FIT + " --ridge auto")),
    "command, --save": (10**5, command(FIT + " --save {folder}/model")),
    "command, --learn": (10**5, command(FIT + " --learn")),
    "command, check": (10**5, command("lscover check {file} {file} --response y --ignore unit")),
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
    timing.header("job", "N", "at N", "at 10 N", "at 10 d")
    for name in filter(timing.is_wanted, JOBS):
        size, job = JOBS[name]
        shapes = [(size, FEATURES), (10 * size, FEATURES), (size, 10 * FEATURES)]
        cells = ["", "", ""]
        # A study has its scenario's own columns, and a set lies in the plane.
        for place, shape in enumerate(shapes[:2] if "study" in name or " set" in name else shapes):
            with tempfile.TemporaryDirectory() as scratch:
                elapsed, megabytes = job(*shape, Path(scratch))
            cells[place] = timing.shown(elapsed) + (f", {megabytes:.0f} MB" if megabytes else "")
        timing.row(name, f"{size:,}", *cells)
