"""`lscover predict --learn` on real tables, beside four conformal methods on trees.

The measure is the interval score at level 0.9: the width, plus 20 times the distance of any miss.
Score and speed are ratios to the peer that scores best on each table. The tables come in three
sets, `main`, `tuning` and `fresh`, and a word picks sets or tables by name.
"""

import io
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from contest_tables import SETS, Table
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from timing import Floats, is_wanted, row, shown

LEVEL = 0.9
MOST_FITTED, MOST_TESTED = 12_000, 4_000


class Ends(NamedTuple):
    lower: Floats
    upper: Floats
    seconds: float


class Trial(NamedTuple):
    """A method's ends and the responses over all the splits, and the seconds that a split takes."""

    lower: Floats
    upper: Floats
    y: Floats
    seconds: float

    def score(self) -> float:
        miss = np.maximum(np.maximum(self.lower - self.y, self.y - self.upper), 0)
        return float(np.mean(self.upper - self.lower + 2 / (1 - LEVEL) * miss))


Method = Callable[[pd.DataFrame, pd.DataFrame], Ends]
Peer = Callable[[Floats, Floats, Floats], tuple[Floats, Floats]]


def splits(frame: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    n = len(frame)
    for seed in range(8 if n < 600 else 4 if n < 2000 else 2 if n < 5000 else 1):
        shuffled = frame.iloc[np.random.default_rng(seed).permutation(n)]
        tested = min(n // 4, MOST_TESTED)
        yield shuffled[tested : tested + MOST_FITTED], shuffled[:tested]


def kth(scores: Floats) -> float:
    order = int(np.ceil(LEVEL * (len(scores) + 1) - 1e-9)) - 1
    return float(np.partition(scores, order)[order])


def boosted(x: Floats, y: Floats, **objective: Any) -> Any:
    leaves, least = (31, 20) if len(y) > 3000 else (12, 8)
    return LGBMRegressor(
        n_estimators=300,
        learning_rate=0.05,
        num_leaves=leaves,
        min_child_samples=least,
        subsample=0.8,
        subsample_freq=1,
        colsample_bytree=0.7,
        verbose=-1,
        **objective,
    ).fit(x, y)


def split(x: Floats, y: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Split conformal."""
    m = len(y) * 3 // 4
    model = boosted(x[:m], y[:m])
    radius, centre = kth(np.abs(y[m:] - model.predict(x[m:]))), model.predict(new)
    return centre - radius, centre + radius


def quantile(x: Floats, y: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Conformalised quantile regression."""
    m = len(y) * 3 // 4
    low, high = (boosted(x[:m], y[:m], objective="quantile", alpha=tail) for tail in (0.05, 0.95))
    margin = kth(np.maximum(low.predict(x[m:]) - y[m:], y[m:] - high.predict(x[m:])))
    return low.predict(new) - margin, high.predict(new) + margin


def forest(x: Floats, y: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Split conformal, normalised by the spread of a forest's trees."""
    m, n = len(y) * 3 // 4, len(y)
    model = RandomForestRegressor(100, max_features=0.5, random_state=0, n_jobs=-1)
    votes = np.array([tree.predict(np.r_[x, new]) for tree in model.fit(x[:m], y[:m]).estimators_])
    centre, spread = votes.mean(0), votes.std(0)
    spread += 0.1 * np.median(spread[:m])
    radius = kth(np.abs(y[m:] - centre[m:n]) / spread[m:n]) * spread[n:]
    return centre[n:] - radius, centre[n:] + radius


def cv_plus(x: Floats, y: Floats, new: Floats) -> tuple[Floats, Floats]:
    """CV+ with five folds. Its guarantee is only about 2 × level − 1."""
    fold, errors, centres = np.arange(len(y)) % 5, np.empty(len(y)), []
    for out in (fold == k for k in range(5)):
        model = boosted(x[~out], y[~out])
        errors[out] = np.abs(y[out] - model.predict(x[out]))
        centres.append(model.predict(new))
    each = np.transpose(centres)
    ends = np.array([(-kth(errors - one[fold]), kth(errors + one[fold])) for one in each])
    return ends[:, 0], ends[:, 1]


def in_memory(peer: Peer) -> Method:
    """A peer, timed with no start-up and no files."""

    def method(train: pd.DataFrame, new: pd.DataFrame) -> Ends:
        start = time.perf_counter()
        x = pd.get_dummies(pd.concat([train, new]).drop(columns="y")).to_numpy(float)
        ends = peer(x[: len(train)], train.y.to_numpy(), x[len(train) :])
        return Ends(*ends, time.perf_counter() - start)

    return method


def command(train: pd.DataFrame, new: pd.DataFrame) -> Ends:
    """lscover, timed as a whole process from file to output."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "train.csv"), Path(folder, "new.csv")
        train.to_csv(files[0], index=False)
        new.drop(columns="y").to_csv(files[1], index=False)
        options = ["--response", "y", "--level", str(LEVEL), "--learn"]
        start = time.perf_counter()
        done = subprocess.run(["lscover", "predict", *files, *options], capture_output=True)
        seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    ends = pd.read_csv(io.BytesIO(done.stdout))
    return Ends(ends.lower.to_numpy(), ends.upper.to_numpy(), seconds)


def measure(method: Method, frame: pd.DataFrame) -> Trial:
    runs = [(*method(train, new), new.y.to_numpy()) for train, new in splits(frame)]
    lower, upper, seconds, y = zip(*runs, strict=True)
    return Trial(np.hstack(lower), np.hstack(upper), np.hstack(y), float(np.mean(seconds)))


def peers(frame: pd.DataFrame) -> dict[str, Trial]:
    return {p.__name__: measure(in_memory(p), frame) for p in (split, quantile, forest, cv_plus)}


def compare(name: str, frame: pd.DataFrame) -> tuple[float, float, float, float]:
    """Prints a table's row. Returns its score, coverage, coverage of the worst fifth, and speed."""
    ours, theirs = measure(command, frame), peers(frame)
    best = min(theirs, key=lambda peer: theirs[peer].score())
    covered = (ours.lower <= ours.y) & (ours.y <= ours.upper)
    # The fifths are those of a peer's prediction, which lscover had no part in.
    centre = theirs["cv_plus"].lower + theirs["cv_plus"].upper
    fifth = np.searchsorted(np.quantile(centre, [0.2, 0.4, 0.6, 0.8]), centre)
    worst = min(covered[fifth == k].mean() for k in range(5))
    score, speed = ours.score() / theirs[best].score(), theirs[best].seconds / ours.seconds
    figures = (f"{figure:.3f}" for figure in (score, covered.mean(), worst))
    size = f"{len(frame):,} × {frame.shape[1] - 1}"
    row(name, size, best, *figures, shown(ours.seconds), f"{speed:.1f}")
    return score, covered.mean(), worst, speed


def contest(name: str, tables: list[Table]) -> None:
    frames = {table.name: table.load() for table in tables if is_wanted(f"{name} {table.name}")}
    if not frames:
        return
    print(f"\n{name}, on {os.cpu_count()} cores\n")
    names = "table", "size", "best peer", "score", "coverage", "worst fifth", "time", "speed"
    row(*names)
    row(*["---"] * len(names))
    found = np.array(
        [compare(table, frame) for table, frame in frames.items() if frame is not None]
    )
    if len(found):
        (score, speed), means = np.exp(np.log(found[:, [0, 3]]).mean(0)), found.mean(0)
        row("**mean**", "", "", *(f"{v:.3f}" for v in (score, *means[1:3])), "", f"{speed:.1f}")
    if skipped := [table for table, frame in frames.items() if frame is None]:
        print(f"\nSkipped, as LSCOVER_DATA does not hold them: {', '.join(skipped)}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="X does not have valid feature names")
    for name, tables in SETS.items():
        contest(name, tables)
