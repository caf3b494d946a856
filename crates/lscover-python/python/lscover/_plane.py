"""The paper's prediction set, from which its thresholds come."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _frames, _inputs, _native, _pickles
from ._inputs import Level
from ._kernel import Slices


class LeastSquaresSet:
    """A set of pairs ``(x, y)`` that holds the next one with probability at least ``level``.

    :meth:`contains` takes any number of features. The other methods are for one, and one response.

    >>> x = np.arange(40.0)
    >>> region = LeastSquaresSet(x, 2 * x + x % 3, level=0.9)
    >>> region.contains([10, 10], [21, 30])
    array([ True, False])
    >>> np.round(region.slices([10]))
    array([[[20., 22.]]])
    """

    def __init__(
        self, X: ArrayLike, y: ArrayLike, level: Level = 0.95, fit_intercept: bool = True
    ) -> None:
        _frames.check_indexes(X=X, y=y)
        self._names, self._level, self._intercept = _inputs.names_of(X), str(level), fit_intercept
        self._x, self._y = _inputs.rows(X, None, "X").copy(), _inputs.rows(y, None, "y").copy()
        # Bad input is refused now, and not at the first question.
        self.contains(self._x[:0], self._y[:0])

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self._x, self._y, self._level, self._intercept
        return _pickles.sealed(LeastSquaresSet, {"names": self._names, "arguments": arguments})

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> "LeastSquaresSet":
        restored = cls(*state["arguments"])
        restored._names = state["names"]
        return restored

    def contains(self, X: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Whether each pair is in the set. Each takes a pass over the fitted rows."""
        _frames.check_indexes(X=X, y=y)
        new = _inputs.rows(X, self._names, "X"), _inputs.rows(y, None, "y"), None, None
        fitted = self._x, self._y, None, None
        found = _native.in_least_squares_set(fitted, bool(self._intercept), self._level, new)
        return np.array(found, dtype=np.bool_)

    def slices(self, x: ArrayLike) -> Slices:
        """For each value of the feature, the responses that the set holds."""
        return self._plane.slices(_inputs.vector(_inputs.rows(x, self._names, "x"), "x").tolist())

    def supremum(self) -> float:
        """The greatest squared error in the set: a threshold with the set's guarantee."""
        return self._plane.supremum()

    def area_between(self, left: float, right: float) -> float:
        """The set's area between two values of the feature. The whole set is an endless band."""
        return self._plane.area_between(left, right)

    @cached_property
    def _plane(self) -> _native.PlaneSet:
        x, y = _inputs.vector(self._x, "X").tolist(), _inputs.vector(self._y, "y").tolist()
        return _native.PlaneSet(x, y, bool(self._intercept), self._level)
