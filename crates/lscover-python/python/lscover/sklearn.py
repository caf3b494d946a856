"""A scikit-learn estimator. It needs the extra ``lscover[sklearn]``."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from . import _inputs
from ._certify import certify
from ._inputs import BoundName, Floats, Level

__all__ = ["EXPECTED_FAILED_CHECKS", "CertifiedRegressor"]

#: For ``check_estimator(..., expected_failed_checks=...)``. The coefficients are those of repeated
#: rows, which is all that this check compares, but the threshold and the intervals are not.
EXPECTED_FAILED_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a weight multiplies one observation's cost, and is not a count of repeats"
    ),
}


class CertifiedRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Least squares or ridge, with a guaranteed bound on the next error.

    The parameters are those of :func:`lscover.certify`. The estimator keeps a copy of the fitted
    rows, which exact intervals need.

    Attributes
    ----------
    certificate_ : lscover.Certificate
    coef_, intercept_ : as in ``LinearRegression``
    threshold_ : float
        The bound on the next squared error.

    Examples
    --------
    >>> X = np.arange(40.0)[:, None]
    >>> model = CertifiedRegressor(level=0.9).fit(X, 2 * X[:, 0] + X[:, 0] % 3)
    >>> model.predict_interval([[10.0]]).round(1)
    array([[19.8, 22. ]])
    """

    def __init__(
        self,
        level: Level = 0.95,
        ridge: float = 0.0,
        fit_intercept: bool = True,
        bound: BoundName = "auto",
    ) -> None:
        self.level = level
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.bound = bound

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "CertifiedRegressor":
        """Fits and certifies. A weight is part of its observation, and not a count of repeats."""
        x, responses = validate_data(
            self, X, y, dtype=np.float64, copy=True, multi_output=True, y_numeric=True
        )
        weights = None
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, x, copy=True)
        self.certificate_ = certify(
            x,
            responses.copy(),
            self.level,
            groups,
            weights,
            self.ridge,
            self.fit_intercept,
            self.bound,
        )
        self.certificate_._name_features(_inputs.names_of(X))
        self.coef_, self.intercept_ = self.certificate_.coef, self.certificate_.intercept
        self.threshold_ = self.certificate_.threshold
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted response of each row."""
        x = self._new_rows(X)
        return self.certificate_.predict(x)

    def predict_interval(
        self, X: ArrayLike, level: Level | None = None, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """See :meth:`lscover.Certificate.predict_interval`."""
        x = self._new_rows(X)
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, x)
        return self.certificate_.predict_interval(x, level, weights)

    def _new_rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return _inputs.floats(validate_data(self, X, dtype=np.float64, reset=False), "X")
