"""Dask collections as partitions, in each of which the rows of X and the other columns match."""

import functools
import itertools
import sys
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from . import _frames, _inputs, _pairing, _roles, _table


class Partition:
    """X, and for each of y, weight, group and by: None, a column, or the name of one in X.

    A named column is taken out once its partition is computed. Selected beforehand it would be
    computed apart from X, and a shuffle need not give the two the same order.
    """

    def __init__(self, index: int, X: Any, others: dict[str, Any], unique: list[str]) -> None:
        self.index, self.X, self.others, self.unique = index, X, others, unique

    def check_pairing(self) -> None:
        if len(self.X):
            _frames.check_response(self.X, self.others["y"])
        for what, values in self.others.items():
            _pairing.check_partition(self.X, values, what, what in self.unique)

    def split(self) -> tuple[Any, Any, Any]:
        """The features, the responses and the weights, as :func:`lscover.certify` takes them."""
        X, given = self.X, [self.others["y"], self.others["weight"]]
        named = [own if _roles.is_names(own, X) else None for own in given]
        taken = [
            n for own in named if own is not None for n in (own if isinstance(own, list) else [own])
        ]
        y, weights = (own if key is None else X[key] for own, key in zip(given, named, strict=True))
        return X.drop(columns=taken) if taken else X, y, weights


class Partitioned(NamedTuple):
    parts: list[Delayed]
    #: A partition with no rows, which has the others' columns and types.
    empty: Partition


def partitions(X: Any, others: dict[str, Any]) -> Partitioned:
    if not _is_partitioned(X):
        raise TypeError(f"expected a Dask array or data frame for X, found {type(X).__name__}")
    empty = _empty(X)
    is_given = {what: not _is_named(own, empty) for what, own in others.items()}
    given = {what: _column(own, what) for what, own in others.items() if is_given[what]}
    unique = [what for what, own in given.items() if _pairing.needs_unique_index(X, own, what)]
    # Optimised one by one, frames from one source would each compute it again.
    own = _pieces(X, optimise=not any(map(_is_partitioned, given.values())))
    sizes = functools.cache(lambda: _sizes(X, own))
    matched = {what: _matched(values, sizes()) for what, values in given.items()}
    parts = [
        delayed(Partition)(index, x, others | {w: all[index] for w, all in matched.items()}, unique)
        for index, x in enumerate(own)
    ]
    return Partitioned(
        parts, Partition(0, empty, others | {w: _empty(v) for w, v in given.items()}, [])
    )


def _is_partitioned(values: Any) -> bool:
    return dask.is_dask_collection(values) and not isinstance(values, Delayed)


def _is_named(values: Any, X: Any) -> bool:
    return values is None or _roles.is_names(values, X) or _table.is_name(values, X)


def _column(values: Any, what: str) -> Any:
    """A partitioned collection, or one in memory that can be sliced."""
    if _is_partitioned(values) or hasattr(values, "iloc"):
        return values
    if isinstance(values, Delayed) or np.ndim(values) == 0:
        raise TypeError(
            f"expected an array, a frame or a column's name for {what}, found {values!r}"
        )
    return _inputs.floats(values, what) if what in ("y", "weight") else np.asarray(values)


def _empty(values: Any) -> Any:
    if isinstance(values, da.Array):
        return np.empty((0, *values.shape[1:]), values.dtype)
    return values._meta if _pairing.is_frame(values) else _slice(values, 0, 0)


def _matched(values: Any, sizes: tuple[int, ...]) -> list[Any]:
    """The rows of ``values``, in pieces of these sizes."""
    pieces = _pieces(values, optimise=False) if _is_partitioned(values) else []
    found = _sizes(values, pieces) if pieces else (len(values),)
    if sum(found) != sum(sizes):
        raise ValueError(f"expected {sum(sizes)} rows, as in X, found {sum(found)}")
    if pieces and found == sizes:
        return pieces
    edges = list(itertools.pairwise(itertools.accumulate(sizes, initial=0)))
    if not pieces:
        return [delayed(_slice(values, *span), traverse=False) for span in edges]
    starts = np.cumsum([0, *found[:-1]])

    def gathered(start: int, end: int) -> Any:
        first, last = np.searchsorted(starts, [start, max(start, end - 1)], side="right") - 1
        own = [
            delayed(_slice)(pieces[i], max(start - starts[i], 0), end - starts[i])
            for i in range(first, last + 1)
        ]
        return delayed(_joined)(own)

    return [gathered(*span) for span in edges]


def _slice(values: Any, start: int, end: int) -> Any:
    return getattr(values, "iloc", values)[start:end]


def _joined(pieces: list[Any]) -> Any:
    is_pandas = _frames.library(pieces[0]) or _frames.series_library(pieces[0])
    return sys.modules["pandas"].concat(pieces) if is_pandas else np.concatenate(pieces)


def _pieces(values: Any, optimise: bool) -> list[Delayed]:
    if not isinstance(values, da.Array):
        return list(values.to_delayed(optimize_graph=optimise))
    if values.ndim > 1 and values.numblocks[1] > 1:
        values = values.rechunk({1: -1})
    return list(values.to_delayed(optimize_graph=optimise).ravel())


def _sizes(values: Any, pieces: list[Delayed]) -> tuple[int, ...]:
    is_known = isinstance(values, da.Array) and not np.isnan(values.shape[0])
    return tuple(values.chunks[0] if is_known else dask.compute(*map(delayed(len), pieces)))
