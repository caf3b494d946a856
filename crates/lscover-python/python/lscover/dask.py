"""Certifying data that are spread over a cluster. It needs the extra ``lscover[dask]``.

Workers read each partition twice, once to factor it and once to score it. Only the factors and
the inflated costs nearest the threshold travel.
"""

import functools
import itertools
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from . import _certify, _inputs, _native
from ._guarantee import Guarantee
from ._inputs import BoundName, Columns, Floats, Level
from ._partitions import Partition, partitions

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

    >>> import dask.array as da
    >>> y = da.from_array(np.array([0.0, 1.0, 2.0, 5.0]), chunks=3)
    >>> round(certify(da.ones((4, 1), chunks=2), y, 0.8, fit_intercept=False).threshold, 6)
    25.0
    """
    text = str(level)
    # Bad settings are refused before any data are read.
    name = _certify.certify(None, [0.0], level, ridge=ridge, bound=bound).bound
    parts, columns = partitions(X, y, sample_weight)

    readings = [delayed(_factor, nout=2)(part, bool(fit_intercept)) for part in parts]
    factors = [factor for factor, _ in readings]
    total, sizes, checksums = dask.compute(
        _merged(factors), [factor.rows() for factor in factors], [check for _, check in readings]
    )
    fit, count = total.solve(ridge), total.rows()

    shared = delayed(fit, name=f"fit-{readings[0].key}")
    costs = [
        delayed(_score)(part, check, shared, name)
        for part, check in zip(parts, checksums, strict=True)
    ]
    bounds = delayed(_extremes)([delayed(_estimate)(c, text, count) for c in costs])
    firsts = itertools.accumulate(sizes, initial=0)
    tails = [
        delayed(_tail)(own, text, count, first, bounds)
        for own, first in zip(costs, firsts, strict=False)
    ]
    threshold = _merged(tails).threshold().compute()
    return PartitionedCertificate(fit, threshold, text, columns, name, count)


def _factor(part: Partition, intercept: bool) -> tuple[_native.Factor, int]:
    with part.named_errors():
        data = part.data()
        return _native.Factor.of(data, intercept), _checksum(data)


def _score(part: Partition, checksum: int, fit: _native.Fit, bound: str) -> Floats:
    with part.named_errors():
        data = part.data()
        if _checksum(data) != checksum:
            raise ValueError("the rows differ from one reading to the next; persist the data first")
        return fit.inflated_costs(data, bound)


def _checksum(data: _inputs.Data) -> int:
    """It ignores the order of the rows, but not which response goes with which row."""
    x, *others = (values.view(np.uint64) for values in data if values is not None)
    rows = x.sum(axis=1)
    for bits in others:
        rows = (rows ^ (rows >> 32)) * 3 + (bits if bits.ndim == 1 else bits.sum(axis=1))
    return int((rows ^ (rows >> 32)).sum())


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
