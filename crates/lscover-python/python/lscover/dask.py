"""Certifying data that are spread over a cluster. It needs the extra ``lscover[dask]``.

Workers read each partition twice, once to factor it and once to score it. Only the factors and
the inflated costs nearest the threshold travel.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from . import _certify, _inputs, _native
from ._guarantee import Guarantee
from ._inputs import BoundName, Columns, Floats, Level

__all__ = ["PartitionedCertificate", "certify"]

# Results that one task merges.
_FAN_IN = 8


class PartitionedCertificate(Guarantee):
    """A :class:`lscover.Guarantee` that holds none of the rows, and so no exact intervals."""

    def __init__(
        self,
        fit: _native.Fit,
        threshold: tuple[float, str | None],
        level: str,
        columns: Columns,
        bound: str,
        observations: int,
    ) -> None:
        self.threshold, self.unbounded_reason = threshold
        self._level = level
        self._columns = columns
        self._known = fit, bound, observations

    @property
    def _fit(self) -> _native.Fit:
        return self._known[0]

    @property
    def bound(self) -> str:
        """The name of the bound that inflated the costs."""
        return self._known[1]

    @property
    def observations(self) -> int:
        """N: the number of rows."""
        return self._known[2]


def certify(
    X: Any,
    y: Any,
    level: Level = 0.95,
    *,
    sample_weight: Any = None,
    ridge: float = 0.0,
    fit_intercept: bool = True,
    bound: BoundName = "auto",
) -> PartitionedCertificate:
    """As :func:`lscover.certify`, for a Dask array or data frame of single rows.

    It runs on the active scheduler, such as a ``distributed.Client``. ``y`` and ``sample_weight``
    are matched to the rows of ``X`` by position, or may name columns of a frame.

    >>> y = da.from_array(np.array([0.0, 1.0, 2.0, 5.0]), chunks=3)
    >>> round(certify(da.ones((4, 1), chunks=2), y, 0.8, fit_intercept=False).threshold, 6)
    25.0
    """
    if not dask.is_dask_collection(X):
        raise TypeError(f"expected a Dask array or data frame for X, found {type(X).__name__}")
    text = str(level)
    # Bad settings are refused before any data are read.
    name = _certify.certify(None, [0.0], level, ridge=ridge, bound=bound).bound
    X, y, sample_weight = _take_columns(X, y, sample_weight)
    columns = Columns(
        _inputs.names_of(X), _inputs.names_of(y), y.ndim == 1, sample_weight is not None
    )
    parts = _partitions(X, y, sample_weight)

    factor = functools.partial(_native.Factor.of, intercept=bool(fit_intercept))
    factors = [delayed(_on_partition)(factor, i, *part) for i, part in enumerate(parts)]
    total, sizes = dask.compute(_merged(factors), [factor.rows() for factor in factors])
    fit, count = total.solve(ridge), total.rows()

    score = delayed(functools.partial(_inflated_costs, fit, name), name=f"fit-{factors[0].key}")
    costs = [delayed(_on_partition)(score, i, *part) for i, part in enumerate(parts)]
    bounds = delayed(_extremes)([delayed(_estimate)(c, text, count) for c in costs])
    firsts = itertools.accumulate(sizes, initial=0)
    tails = [
        delayed(_tail)(own, text, count, first, bounds)
        for own, first in zip(costs, firsts, strict=False)
    ]
    threshold = _merged(tails).threshold().compute()
    return PartitionedCertificate(fit, threshold, text, columns, name, count)


def _take_columns(X: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Takes responses and weights that are given by name out of the frame."""
    taken: list[str] = []

    def take(values: Any) -> Any:
        names = [values] if isinstance(values, str) else values
        if not (isinstance(names, list) and names and isinstance(names[0], str)):
            return np.asarray(values) if isinstance(values, list) else values
        if unknown := set(names) - set(_inputs.names_of(X) or ()):
            raise ValueError(f"X has no column {sorted(unknown)[0]!r}")
        taken.extend(names)
        return X[values]

    y, weights = take(y), take(weights)
    return (X.drop(columns=taken) if taken else X), y, weights


def _partitions(X: Any, *others: Any) -> list[tuple[Delayed | None, ...]]:
    """The partitions of ``X``, each with the matching part of the other arrays."""
    own = _pieces(X)

    @functools.cache
    def sizes() -> tuple[int, ...]:
        is_known = isinstance(X, da.Array) and not np.isnan(X.shape[0])
        return tuple(X.chunks[0] if is_known else dask.compute(*map(delayed(len), own)))

    def matched(values: Any) -> list[Any]:
        if values is None:
            return [None] * len(own)
        if dask.is_dask_collection(values):
            pieces = _pieces(values)
            if isinstance(values, da.Array) and not np.isnan(values.shape[0]):
                found = values.chunks[0]
            else:
                found = dask.compute(*map(delayed(len), pieces))
            if tuple(found) == sizes():
                return pieces
            shape = values.shape[1:] if values.ndim > 1 else ()
            arrays = [delayed(_inputs.floats)(piece, "y or the weights") for piece in pieces]
            values = da.concatenate(
                [da.from_delayed(a, (n, *shape), float) for a, n in zip(arrays, found, strict=True)]
            )
        values = da.asarray(values)
        if len(values) != sum(sizes()):
            raise ValueError(f"expected {sum(sizes())} rows, as in X, found {len(values)}")
        edges = itertools.pairwise(itertools.accumulate(sizes(), initial=0))
        return [values[start:end].rechunk(-1).to_delayed().item() for start, end in edges]

    return list(zip(own, *map(matched, others), strict=True))


def _pieces(values: Any) -> list[Delayed]:
    if not isinstance(values, da.Array):
        return list(values.to_delayed())
    if values.ndim > 1 and values.numblocks[1] > 1:
        values = values.rechunk({1: -1})
    return list(values.to_delayed().ravel())


def _on_partition(call: Callable[[Any], Any], index: int, X: Any, y: Any, weights: Any) -> Any:
    columns = Columns(_inputs.names_of(X), _inputs.names_of(y), False, False)
    try:
        return call(_inputs.observations(X, y, weights)[0])
    except ValueError as error:
        _inputs.name_the_column(error, columns)
        raise ValueError(f"in partition {index}: {error}") from None


def _inflated_costs(fit: _native.Fit, bound: str, batch: _inputs.Data) -> Floats:
    return fit.inflated_costs(batch, bound)


def _estimate(costs: Floats, level: str, count: int) -> float | None:
    # An array that has moved between workers may no longer be aligned.
    return _native.Tail.estimate(_inputs.floats(costs, "the costs"), level, count)


def _tail(
    costs: Floats, level: str, count: int, first: int, bounds: tuple[float, float]
) -> _native.Tail:
    return _native.Tail.of(_inputs.floats(costs, "the costs"), level, count, first, bounds)


def _extremes(estimates: list[float | None]) -> tuple[float, float]:
    known = [estimate for estimate in estimates if estimate is not None]
    return min(known), max(known)


def _merge(*parts: Any) -> Any:
    return functools.reduce(lambda first, second: first.merge(second), parts)


def _merged(parts: list[Delayed]) -> Any:
    """Merges in a fixed tree, so that the result does not depend on which worker is faster."""
    while len(parts) > 1:
        parts = [delayed(_merge)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return parts[0]
