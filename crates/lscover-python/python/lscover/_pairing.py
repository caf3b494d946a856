"""Whether the rows of two Dask collections can be paired by their positions.

A shuffle may order its rows differently each time that it runs, and Dask runs it once for X and
once for y when those are persisted, or turned into arrays, apart.
"""

from typing import Any

import dask.array as da
from dask.optimization import cull
from dask.task_spec import Alias, Task
from dask.utils import key_split

from . import _frames

_SAFE_CALL = "keep them in one frame and name the column, as in certify(frame, 'y')"
#: The kinds of a frame's steps, and the names of their tasks, that leave the rows in order.
_ORDERLY_KINDS = {"Elemwise", "Filter", "DropnaFrame", "Repartition", "FromMap", "ReadParquet"}
_ORDERLY_TASKS = {
    *("frompandas", "read-csv", "to_string_dtype", "values"),
    *("read_parquet", "read_parquet-fused", "read_parquet-values"),
    *("getitem", "drop_by_shallow_copy", "assign", "astype", "dropna", "fillna"),
    *("add", "sub", "mul", "truediv", "pow", "neg", "log", "log1p", "exp", "sqrt"),
    *("lt", "le", "gt", "ge", "eq", "ne", "and_", "or_", "invert"),
}


def needs_unique_index(X: Any, other: Any, what: str) -> bool:
    """Whether only an index with no repeats can show that the rows match. Fails if nothing can."""
    if _exports(X) or _exports(other):
        is_steady = all(map(_is_steady_table, [X, other])) and _persisted(X) == _persisted(other)
        is_trusted = is_steady or set(_exports(X)) == set(_exports(other))
    else:
        is_trusted = _reorderings(X) == _reorderings(other)
        if not is_trusted and all(map(_has_lasting_index, [X, other])):
            return True
    if not is_trusted:
        raise ValueError(
            f"cannot trust the rows of X and {what} to be in the same order, since one of them was "
            f"sorted, shuffled, mapped, persisted or taken out of its frame apart; {_SAFE_CALL}"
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
    """The steps behind a frame that are not known to leave its rows in order."""

    def keeps_order(step: Any) -> bool:
        kinds = {kind.__name__ for kind in type(step).__mro__}
        if "FromPandas" in kinds:
            return not step.sort or bool(step.operand("frame").index.is_monotonic_increasing)
        return bool(kinds & _ORDERLY_KINDS) or step.ndim == 0

    steps = values.expr.walk() if is_frame(values) else ()
    return {step._name for step in steps if not keeps_order(step)}


def _names(key: Any, node: Any) -> set[str]:
    """What a task does; for a fused one, all that its parts do."""
    parts = (own for own in getattr(node, "args", ()) if isinstance(own, dict))
    tasks = [pair for own in parts for pair in own.items() if isinstance(pair[1], Task)]
    return {name for task in tasks for name in _names(*task)} or {key_split(key)}


def _graph(values: Any) -> dict[Any, Any]:
    return dict(values.__dask_graph__()) if isinstance(values, da.Array) else {}


def _exports(values: Any) -> list[Any]:
    """The steps behind an array that took it out of a frame."""
    tasks = _graph(values).items()
    return [key for key, node in tasks if "values" in "-".join(_names(key, node)).split("-")]


def _is_steady_table(values: Any) -> bool:
    """Whether it comes from a frame by steps that all leave its rows in order."""
    if is_frame(values):
        return not _reorderings(values)
    steps = cull(_graph(values), _exports(values))[0]
    done = (_names(key, node) for key, node in steps.items() if isinstance(node, Task | tuple))
    return bool(steps) and all(names <= _ORDERLY_TASKS for names in done)


def _persisted(values: Any) -> set[Any]:
    """The results behind an array that were computed earlier, by steps that are no longer known."""
    nodes = cull(_graph(values), _exports(values))[0].items()
    held = (key for key, node in nodes if not isinstance(node, Task | Alias | tuple))
    return {key for key in held if key_split(key) != "frompandas"}
