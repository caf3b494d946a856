"""What the benchmarks share: data, clocks and the printed table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Started afresh, since a child's peak memory counts that of the process it was forked from.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def regression(rows: int, features: int, seed: int = 0) -> tuple[Floats, Floats]:
    random = np.random.default_rng([rows, features, seed])
    X = random.standard_normal((rows, features))
    return X, X @ random.standard_normal(features) + random.standard_normal(rows)


def frame(rows: int, features: int, seed: int = 0) -> pl.DataFrame:
    X, y = regression(rows, features, seed)
    return pl.DataFrame(X, schema=[f"x{j}" for j in range(features)]).with_columns(y=y)


def seconds(call: Callable[[], Any], budget: float = 1.0) -> float:
    """The median time of a call, over about ``budget`` seconds and after one to warm up."""
    # Threads of an earlier job spin for a while before they sleep.
    time.sleep(0.3)
    start = time.perf_counter()
    call()
    once = time.perf_counter() - start
    batch = max(1, int(0.002 / once))
    times = []
    for _ in range(min(max(3, int(budget / (once * batch))), 1000)):
        start = time.perf_counter()
        for _ in range(batch):
            call()
        times.append((time.perf_counter() - start) / batch)
    return float(np.median(times))


def process(*command: str | Path, runs: int = 3) -> Process:
    """The run of median time, with its peak resident memory."""
    results = []
    for _ in range(runs):
        measure = [sys.executable, "-S", "-c", _MEASURE, *command]
        done = subprocess.run(measure, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        elapsed, peak = map(float, done.stderr.split()[-2:])
        results.append(
            Process(elapsed, peak / (1e6 if sys.platform == "darwin" else 976.5625), done.stdout)
        )
    return sorted(results)[runs // 2]


def shown(duration: float) -> str:
    scale, unit = next(pair for pair in [(1, "s"), (1e-3, "ms"), (0, "µs")] if duration >= pair[0])
    return f"{duration / (scale or 1e-6):.3g} {unit}"


def header(*names: str) -> None:
    print(f"{os.cpu_count()} cores; medians\n")
    row(*names)
    row(*["---"] * len(names))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def report(job: str, ours: float, peer: str, theirs: float) -> None:
    row(job, shown(ours), peer, shown(theirs), f"{float(f'{theirs / ours:.3g}'):g}")


def is_wanted(name: str) -> bool:
    return all(word in name for word in sys.argv[1:])
