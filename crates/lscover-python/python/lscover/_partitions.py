"""Dask collections as partitions, in each of which the rows of X, y and the weights match."""

import contextlib
import functools
import itertools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from . import _inputs
from ._inputs import Columns, Data


@dataclass
class Named:
    """A column of X, or a list of them.

    It is taken out of each partition once that is computed. Selected beforehand it would be
    computed apart from X, and a shuffle need not give the two the same order.
    """

    key: Any

    def names(self) -> list[Hashable]:
        return self.key if isinstance(self.key, list) else [self.key]


class Partition:
    def __init__(self, index: int, X: Any, *others: Any) -> None:
        self.index = index
        taken = [name for other in others if isinstance(other, Named) for name in other.names()]
        self.X = X.drop(columns=taken) if taken else X
        self.y, self.weights = (X[o.key] if isinstance(o, Named) else o for o in others)

    def data(self) -> Data:
        return _inputs.observations(self.X, self.y, self.weights)[0]

    def columns(self) -> Columns:
        names = _inputs.names_of(self.X), _inputs.names_of(self.y)
        return Columns(*names, self.y.ndim == 1, self.weights is not None)

    @contextlib.contextmanager
    def named_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            _inputs.name_the_column(error, self.columns())
            raise ValueError(f"in partition {self.index}: {error}") from None


def partitions(X: Any, y: Any, weights: Any) -> tuple[list[Delayed], Columns]:
    if not _is_partitioned(X):
        raise TypeError(f"expected a Dask array or data frame for X, found {type(X).__name__}")
    responses = _inputs.names_of(y)
    others = (
        _understood(X, y, "y"),
        None if weights is None else _understood(X, weights, "the weights"),
    )
    # Optimised one by one, frames from one source would each compute it again.
    own = _pieces(X, optimise=not any(map(_is_partitioned, others)))
    sizes = functools.cache(lambda: _sizes(X, own))

    def matched(values: Any) -> list[Any]:
        if values is None or isinstance(values, Named):
            return [values] * len(own)
        if _is_partitioned(values):
            pieces = _pieces(values, optimise=False)
            found = _sizes(values, pieces)
            if found == sizes():
                return pieces
            shape = values.shape[1:] if values.ndim > 1 else ()
            arrays = [delayed(_inputs.floats)(piece, "y or the weights") for piece in pieces]
            values = da.concatenate(
                [da.from_delayed(a, (n, *shape), float) for a, n in zip(arrays, found, strict=True)]
            )
        if len(values) != sum(sizes()):
            raise ValueError(f"expected {sum(sizes())} rows, as in X, found {len(values)}")
        edges = itertools.pairwise(itertools.accumulate(sizes(), initial=0))
        slices = [values[start:end] for start, end in edges]
        return [s.rechunk(-1).to_delayed().item() if _is_partitioned(s) else s for s in slices]

    parts = zip(own, *map(matched, others), strict=True)
    columns = Partition(0, X, *others).columns()
    columns = columns._replace(responses=columns.responses or responses)
    return [delayed(Partition)(index, *part) for index, part in enumerate(parts)], columns


def _is_partitioned(values: Any) -> bool:
    return dask.is_dask_collection(values) and not isinstance(values, Delayed)


def _understood(X: Any, values: Any, what: str) -> Any:
    """A partitioned collection, columns of X, or else an array in memory."""
    if _is_partitioned(values):
        return values
    named, known = Named(values), _inputs.names_of(X) or ()
    first = next(iter(named.names()), None)
    if isinstance(first, str) or isinstance(values, int):
        if unknown := [name for name in named.names() if name not in known]:
            raise ValueError(f"X has no column {unknown[0]!r}")
        return named
    if isinstance(values, Delayed) or np.ndim(values) == 0:
        raise TypeError(
            f"expected an array, a frame or a column's name for {what}, found {values!r}"
        )
    return _inputs.floats(values, what)


def _pieces(values: Any, optimise: bool) -> list[Delayed]:
    if not isinstance(values, da.Array):
        return list(values.to_delayed(optimize_graph=optimise))
    if values.ndim > 1 and values.numblocks[1] > 1:
        values = values.rechunk({1: -1})
    return list(values.to_delayed(optimize_graph=optimise).ravel())


def _sizes(values: Any, pieces: list[Delayed]) -> tuple[int, ...]:
    is_known = isinstance(values, da.Array) and not np.isnan(values.shape[0])
    return tuple(values.chunks[0] if is_known else dask.compute(*map(delayed(len), pieces)))
