"""Features that a scikit-learn estimator learns from the pilot, and from no other row."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GroupKFold, KFold
from sklearn.utils import _safe_indexing

from . import _inputs
from ._inputs import Codes, Floats

#: The pilot's share of the rows. It shrinks where the level needs more of them to be ranked.
PILOT_SHARE = 0.75
_FOLDS = 5


class PilotFeatures:
    """Fitted clones of one estimator, whose output is a fixed function of a row.

    Attributes
    ----------
    estimator : the clone that was fitted on the whole pilot
    folds : for a regressor, the clones that were each fitted without a fifth of it
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = clone(estimator)
        self.folds: list[Any] = []

    def fit_transform(self, X: Any, y: Floats, pilot: Codes, groups: Codes | None) -> Floats:
        """The features of all the rows. ``pilot`` is in random order."""
        if len(pilot) < 2:
            raise ValueError(
                f"expected enough rows for a pilot beside those that the level needs, found "
                f"n_samples={len(y)}; give more rows, or a lower level"
            )
        own, responses = _safe_indexing(X, pilot), y[pilot]
        if is_regressor(self.estimator):
            of_pilot = self._cross_fit(own, responses, None if groups is None else groups[pilot])
            self.estimator.fit(own, responses)
        else:
            of_pilot = _output(self.estimator.fit_transform(own, responses))
        others = np.setdiff1d(np.arange(len(y)), pilot, assume_unique=True)
        features = np.empty((len(y), of_pilot.shape[1]))
        features[pilot], features[others] = of_pilot, self.transform(_safe_indexing(X, others))
        return features

    def transform(self, X: Any) -> Floats:
        if not is_regressor(self.estimator):
            return _output(self.estimator.transform(X))
        # The clones err in different ways, so their mean beats any one of them.
        each = [_output(fitted.predict(X)) for fitted in [self.estimator, *self.folds]]
        return np.asarray(np.mean(each, axis=0))

    def _cross_fit(self, X: Any, y: Floats, groups: Codes | None) -> Floats:
        """A regressor fits its own rows too well, and least squares would trust it as much."""
        units = len(y) if groups is None else len(np.unique(groups))
        splitter = (KFold if groups is None else GroupKFold)(min(_FOLDS, units))
        predictions = np.empty(_inputs.matrix(y, "y").shape)
        for fitted, held_out in splitter.split(y, groups=groups):
            self.folds.append(clone(self.estimator).fit(_safe_indexing(X, fitted), y[fitted]))
            predictions[held_out] = _output(self.folds[-1].predict(_safe_indexing(X, held_out)))
        return predictions


def _output(values: Any) -> Floats:
    return _inputs.rows(values, None, "the output of features")
