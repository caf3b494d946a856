"""A fit and its threshold: what any way of certifying gives."""

import math
from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _inputs, _native
from ._inputs import Columns, Data, Floats

Result = TypeVar("Result")


class Guarantee:
    """A fit, and a cost that the next observation stays within with probability ``level``.

    A cost is a squared error, times any weight, summed over responses and over a group's rows.
    The probability is an average over data sets of independent draws. It is not conditional on
    the data at hand, nor on the next regressors.

    Attributes
    ----------
    threshold : float
        The bound on the next cost; ``inf`` if there is no finite one.
    unbounded_reason : str or None
        Why the threshold is infinite.
    """

    threshold: float
    unbounded_reason: str | None
    _level: str
    _columns: Columns

    @property
    def _fit(self) -> _native.Fit:
        raise NotImplementedError

    @property
    def observations(self) -> int:
        """N: the number of rows, or of groups."""
        raise NotImplementedError

    @property
    def bound(self) -> str:
        """The name of the bound that inflated the costs."""
        raise NotImplementedError

    @property
    def level(self) -> float:
        """The probability that was asked for."""
        return _native.rank_of(self._level, self.observations)[0]

    @property
    def order(self) -> int:
        """k: the threshold is the k-th smallest inflated cost."""
        return _native.rank_of(self._level, self.observations)[1]

    @property
    def coverage(self) -> float:
        """k / (N + 1): the probability that is guaranteed, which is at least the level."""
        return _native.rank_of(self._level, self.observations)[2]

    @property
    def radius(self) -> float:
        """The threshold in the units of the response."""
        return math.sqrt(self.threshold)

    @property
    def coef(self) -> Floats:
        """Shape (features,), or (responses, features) if ``y`` was a matrix."""
        coefficients = self._fit.coefficients()
        return coefficients.ravel() if self._columns.is_vector else coefficients

    @property
    def intercept(self) -> float | Floats:
        """One for each response if ``y`` was a matrix; 0 if none was fitted."""
        intercepts = self._fit.intercepts()
        return float(intercepts[0]) if self._columns.is_vector else intercepts

    @property
    def rank(self) -> int:
        """The number of independent columns, the intercept among them."""
        return self._fit.rank()

    @property
    def feature_names(self) -> list[Hashable] | None:
        """The columns of the fitted frame."""
        return None if self._columns.features is None else list(self._columns.features)

    @property
    def aliased(self) -> list[Hashable]:
        """The names or positions of the columns that earlier ones fix. Their coefficient is 0."""
        names = self._columns.features
        return [names[column] if names else column for column in self._fit.aliased()]

    def predict(self, X: ArrayLike | None) -> Floats:
        """The fitted response of each row."""
        predictions = self._on_new(self._fit.predict, X, None, None, needs_weights=False)
        return predictions.ravel() if self._columns.is_vector else predictions

    def predict_radius(self, X: ArrayLike | None, sample_weight: ArrayLike | None = None) -> Floats:
        """How far each row's responses may lie from their prediction, by the threshold.

        It is infinite for a row outside the span of the fitted ones, such as an unseen category.
        """
        return self._on_new(
            lambda new: self._fit.radii(new, self.threshold), X, None, sample_weight
        )

    def cost(
        self,
        X: ArrayLike | None,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """The cost of each new row, or of each group in order of first appearance."""
        codes = _inputs.group_codes(groups)
        return self._on_new(lambda new: self._fit.costs(new, codes), X, y, sample_weight)

    def _on_new(
        self,
        call: Callable[[Data], Result],
        X: ArrayLike | None,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None,
        needs_weights: bool = True,
    ) -> Result:
        columns = self._columns
        _inputs.check_names(columns.features, X, "X")
        _inputs.check_names(columns.responses, y, "y")
        if needs_weights and columns.is_weighted != (sample_weight is not None):
            raise ValueError(
                "a weight is part of an observation: give sample_weight for new rows "
                "if, and only if, the fitted rows had it"
            )
        responses = None if y is None else _inputs.matrix(_inputs.floats(y, "y"), "y")
        if X is None:
            # With no regressors every new row is alike, so one will do unless there are responses.
            X = np.empty((1 if responses is None else len(responses), 0))
        x = _inputs.floats(X, "X")
        if x.ndim == 1 and len(x) == self._fit.coefficients().shape[1] > 1:
            raise ValueError("expected a matrix for X, found a vector; for one row give [X]")
        x = _inputs.matrix(x, "X")
        try:
            return call((x, responses, _inputs.weights(sample_weight)))
        except ValueError as error:
            _inputs.name_the_column(error, columns)
            raise

    def __repr__(self) -> str:
        answer = f"threshold={self.threshold:.6g}, radius={self.radius:.6g}"
        if self.unbounded_reason is not None:
            answer = f"unbounded: {self.unbounded_reason}"
        return (
            f"<{type(self).__name__} level={self.level}, bound={self.bound!r}, "
            f"observations={self.observations}, rank={self.rank}, {answer}>"
        )


def read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values
