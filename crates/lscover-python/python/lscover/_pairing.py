"""Whether the rows of two Dask collections can be paired by their positions.

A shuffle may order its rows differently each time that it runs, and Dask runs it once for X and
once for y when those are persisted, or turned into arrays, apart.
"""

from typing import Any

import dask.array as da
from dask.task_spec import Alias, Task
from dask.utils import key_split

from . import _frames

_SAFE_CALL = "keep them in one frame and name the column, as in certify(frame, 'y')"


def needs_unique_index(X: Any, other: Any, what: str) -> bool:
    """Whether only an index with no repeats can show that the rows match. Fails if nothing can."""
    if _exports(X) or _exports(other):
        is_steady = all(map(_is_steady_table, [X, other])) and _persisted(X) == _persisted(other)
        is_trusted = is_steady or _exports(X) == _exports(other)
    else:
        is_trusted = _reorderings(X) == _reorderings(other)
        if not is_trusted and all(map(_has_lasting_index, [X, other])):
            return True
    if not is_trusted:
        raise ValueError(
            f"cannot trust the rows of X and {what} to be in the same order, since one of them was "
            f"sorted, shuffled, persisted or taken out of its frame apart; {_SAFE_CALL}"
        )
    return False


def check_partition(X: Any, other: Any, what: str, must_be_unique: bool) -> None:
    if not (_is_pandas(X) and _is_pandas(other)):
        return
    if not X.index.equals(other.index):
        raise ValueError(f"the indexes of X and {what} differ, so their rows do; {_SAFE_CALL}")
    if must_be_unique and not X.index.is_unique:
        raise ValueError(f"the index repeats, so X and {what} cannot be paired by it; {_SAFE_CALL}")


def is_frame(values: Any) -> bool:
    """Whether this is a Dask data frame or series."""
    return hasattr(values, "known_divisions")


def _is_pandas(values: Any) -> bool:
    return "pandas" in (_frames.library(values), _frames.series_library(values))


def _has_lasting_index(values: Any) -> bool:
    """An index that was reset after a shuffle says nothing, and has no divisions."""
    return _is_pandas(values) or (is_frame(values) and values.known_divisions)


def _reorderings(values: Any) -> set[str]:
    """The steps behind a frame that may have moved its rows."""
    if not is_frame(values):
        return set()

    def reorders(step: Any) -> bool:
        kind = type(step).__name__
        if kind == "FromPandas":
            return bool(step.sort) and not step.operand("frame").index.is_monotonic_increasing
        return "Shuffle" in kind or "Sort" in kind or kind == "FromGraph"

    return {step._name for step in values.expr.lower_completely().walk() if reorders(step)}


def _exports(values: Any) -> set[Any]:
    """The steps behind an array that took it out of a frame."""
    keys = values.__dask_graph__() if isinstance(values, da.Array) else ()
    return {key for key in keys if "values" in key_split(key).split("-")}


def _is_steady_table(values: Any) -> bool:
    """Whether it comes from a frame whose rows stay where they are."""
    if is_frame(values):
        return not _reorderings(values)
    keys = values.__dask_graph__() if _exports(values) else ()
    return bool(keys) and not any("shuffle" in key_split(key) for key in keys)


def _persisted(values: Any) -> set[Any]:
    """The results behind an array that were computed earlier, by steps that are no longer known."""
    graph = values.__dask_graph__() if isinstance(values, da.Array) else {}
    held = (key for key, node in graph.items() if not isinstance(node, Task | Alias | tuple))
    return {key for key in held if key_split(key) != "frompandas"}
