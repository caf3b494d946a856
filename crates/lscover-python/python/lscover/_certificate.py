"""The certificate of data that are in memory."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _inputs, _native
from ._guarantee import Guarantee, read_only
from ._inputs import Columns, Data, Floats, Level, Names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Sweeping over levels must not keep the intervals of each.
_LEVELS_KEPT = 8


class Certificate(Guarantee):
    """A :class:`Guarantee` with each observation's scores, p-values and exact intervals.

    :func:`certify` makes one. For exact intervals it keeps a reference to the fitted arrays, so
    leave them unchanged, and know that a pickle holds them.
    """

    def __init__(
        self,
        native: _native.Certificate,
        threshold: tuple[float, str | None],
        level: str,
        columns: Columns,
        fitted: Data | None,
        is_grouped: bool,
    ) -> None:
        self._native = native
        self.threshold, self.unbounded_reason = threshold
        self._level = level
        self._columns = columns
        self._fitted = fitted
        self._is_grouped = is_grouped
        self._intervals: dict[str, _native.Intervals] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        threshold = (self.threshold, self.unbounded_reason)
        state = (self._native, threshold, self._level, self._columns, self._fitted)
        return Certificate, (*state, self._is_grouped)

    def _name_features(self, names: Names) -> None:
        """For callers that had to turn a frame into an array."""
        self._columns = self._columns._replace(features=names)

    @cached_property
    def _fit(self) -> _native.Fit:
        return self._native.fit()

    @property
    def observations(self) -> int:
        """N: the number of rows, or of groups."""
        return self._native.observations()

    @property
    def bound(self) -> str:
        """The name of the bound that inflated the costs."""
        return self._native.bound()

    @cached_property
    def costs(self) -> Floats:
        """The cost of each fitted row, or of each group in order of first appearance."""
        return read_only(self._native.costs())

    @cached_property
    def leverages(self) -> Floats:
        """The leverage of each observation; for a group, its largest."""
        return read_only(self._native.leverages())

    @cached_property
    def inflated_costs(self) -> Floats:
        """Each cost as the bound inflates it; infinite at high leverage."""
        return read_only(self._native.inflated_costs())

    def threshold_at(self, level: Level) -> float:
        """The threshold at another level, from the same fit.

        >>> import lscover
        >>> round(lscover.certify(None, [0, 1, 2, 5]).threshold_at(0.8), 6)
        25.0
        """
        return self._native.threshold(str(level))

    def predict_interval(
        self,
        X: ArrayLike | None,
        level: Level | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """The lower and upper end for each new row: shape (rows, 2).

        For single rows with one response this is the exact full conformal interval. The first
        call at a level takes O(N) time, and later ones do not grow with N.

        For groups the ends come from the threshold, and hold for all the rows of a new group at
        once. So they do for several responses, and the shape is then (rows, responses, 2).

        >>> import lscover
        >>> x = np.arange(40.0)
        >>> lscover.certify(x, 2 * x + x % 3, level=0.9).predict_interval([10.0]).round(1)
        array([[19.8, 22. ]])
        """
        text = self._level if level is None else str(level)
        if self._fitted is not None:
            return self._on_new(
                self._intervals_at(text, self._fitted).predict, X, None, sample_weight
            )
        threshold = self.threshold_at(text)
        radii = self._on_new(lambda new: self._fit.radii(new, threshold), X, None, sample_weight)
        centres = self.predict(X).T
        ends = np.array([centres - radii, centres + radii]).T
        return ends[:, 0] if ends.shape[1:] == (1, 2) else ends

    def p_value(
        self,
        X: ArrayLike | None,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """A valid p-value for each new row, or for each new group if groups were fitted.

        It uses the score of :meth:`predict_interval`, so a small value is one outside the interval.
        An observation outside the span of the fitted ones gets 1.
        """
        if self._is_grouped != (groups is not None):
            raise ValueError("give groups for new rows if, and only if, the fitted rows had them")
        if (fitted := self._fitted) is not None:
            return self._on_new(lambda new: self._test.p_values(fitted, new), X, y, sample_weight)
        codes = _inputs.group_codes(groups)
        spanned = self._on_new(lambda new: self._fit.spans(new, codes), X, y, sample_weight)
        return np.where(spanned, self.cost_p_value(self.cost(X, y, codes, sample_weight)), 1.0)

    def cost_p_value(self, cost: ArrayLike) -> Floats:
        """A valid p-value for a new observation of each given cost, from the inflated costs.

        >>> import lscover
        >>> lscover.certify(None, [0, 1, 2, 5]).cost_p_value([20, 30])
        array([0.4, 0.2])
        """
        costs = _inputs.floats(cost, "the costs")
        return self._native.p_values(costs.ravel()).reshape(costs.shape)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws guaranteed coverage against the threshold, beside the raw empirical curve."""
        from ._plot import coverage

        return coverage(self, ax)

    @cached_property
    def _studentised(self) -> _native.Studentised:
        assert self._fitted is not None
        return self._native.studentise(self._fitted)

    @cached_property
    def _test(self) -> _native.IntervalTest:
        assert self._fitted is not None
        return self._studentised.test(self._fitted)

    def _intervals_at(self, level: str, fitted: Data) -> _native.Intervals:
        intervals = self._intervals.get(level)
        if intervals is None:
            if len(self._intervals) >= _LEVELS_KEPT:
                self._intervals.clear()
            intervals = self._intervals[level] = self._studentised.intervals(fitted, level)
        return intervals
