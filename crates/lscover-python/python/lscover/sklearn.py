"""A scikit-learn estimator. It needs the extra ``lscover[sklearn]``."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import (
    _check_sample_weight,
    _num_samples,
    check_is_fitted,
    validate_data,
)

from . import _certify, _frames, _inputs, _native, _roles, _table
from ._checks import Checks
from ._fitted import Certificate
from ._inputs import BoundName, Floats, Level, Side
from ._pilot_features import PILOT_SHARE, PilotFeatures

__all__ = ["EXPECTED_FAILED_CHECKS", "CertifiedRegressor"]

#: For ``check_estimator(..., expected_failed_checks=...)``. The coefficients are those of repeated
#: rows, which is all that these checks compare, but the threshold and the intervals are not.
EXPECTED_FAILED_CHECKS = dict.fromkeys(
    [
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    ],
    "a weight multiplies one observation's cost, and is not a count of repeats",
)


class CertifiedRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Least squares or ridge, with guaranteed intervals. It keeps a copy of the fitted rows.

    Parameters
    ----------
    features : transformer or regressor, optional
        A clone is fitted on a pilot share of the rows alone, and its output is the features. So it
        may impute, select or boost, and the guarantee holds.
    level, ridge, fit_intercept, bound, by, side, confidence, per, learn, seed, missing
        As in :func:`lscover.certify`. Here ``by`` names a column of X; ``fit`` takes the column.

    Attributes
    ----------
    certificate_ : lscover.Certificate
        With ``features`` it is of their output, so ask the estimator itself about new rows.
    coef_, intercept_ : as in ``LinearRegression``, with 0 for a column that was left out
        With categories, there is one for each of ``certificate_.terms``.
    threshold_ : float
        The bound on the next squared error; with ``by``, a dictionary of them.
    features_ : the clone of ``features`` that was fitted on the pilot
    pilot_ : the positions of the rows that it saw

    Examples
    --------
    >>> X = np.arange(40.0)[:, None]
    >>> model = CertifiedRegressor(level=0.9).fit(X, 2 * X[:, 0] + X[:, 0] % 3)
    >>> model.predict_interval([[10.0]]).round(1)
    array([[19.8, 22. ]])
    """

    _frame_columns: _inputs.Names = None

    def __init__(
        self,
        level: Level = 0.95,
        ridge: float | Literal["auto"] = 0.0,
        fit_intercept: bool = True,
        bound: BoundName = "auto",
        *,
        features: Any = None,
        learn: bool = False,
        by: str | None = None,
        side: Side = "both",
        confidence: Level | None = None,
        per: Literal["group", "row"] = "group",
        missing: Literal["drop", "keep"] | None = None,
        seed: int = 0,
    ) -> None:
        self.level = level
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.bound = bound
        self.features = features
        self.learn = learn
        self.by = by
        self.side = side
        self.confidence = confidence
        self.per = per
        self.missing = missing
        self.seed = seed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._takes_gaps()
        tags.target_tags.multi_output = not self.learn
        if self.features is not None:
            inner = get_tags(self.features)
            tags.input_tags.sparse = inner.input_tags.sparse
            tags.input_tags.allow_nan = inner.input_tags.allow_nan
            is_regressor = inner.estimator_type == "regressor"
            tags.target_tags.multi_output = inner.target_tags.multi_output or not is_regressor
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "certificate_" in vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An earlier release's pickle lacks the parameters that were added since."""
        super().__setstate__(vars(CertifiedRegressor()) | state)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, by: Any = None
    ) -> "CertifiedRegressor":
        """Fits and certifies. A weight is part of its observation, and not a count of repeats."""
        # A fit that fails must not leave the answers of an earlier one.
        for name in ["certificate_", "features_", "pilot_", "_learnt"]:
            self.__dict__.pop(name, None)
        _frames.check_indexes(X=X, y=y, sample_weight=sample_weight, groups=groups, by=by)
        _frames.check_response(X, y)
        y = _own_copy(y) if _frames.library(X) and _is_labelled(y) else self._responses(y)
        x = self._rows(X, reset=True)
        if not (sample_weight is None or _table.is_name(sample_weight, X)):
            sample_weight = _check_sample_weight(_unmasked(sample_weight), x, copy=True)
        parts = {"weight": sample_weight, "group": groups, "by": self.by if by is None else by}
        options = {name: getattr(self, name) for name in _SHARED}
        if self.features is not None:
            self.certificate_ = self._fit_features(x, y, parts, options)
        else:
            arguments = self.level, groups, sample_weight, self.ridge, self.fit_intercept
            self.certificate_ = _certify.certify(
                _own_copy(x), y, *arguments, by=parts["by"], **options
            )
        return self

    def _fit_features(
        self, X: Any, y: Any, parts: dict[str, Any], shared: dict[str, Any]
    ) -> Certificate:
        options = _roles.keywords(
            levels=self.level,
            ridge=self.ridge,
            intercept=self.fit_intercept,
            pilot_share=PILOT_SHARE,
            **shared,
        )
        # Where new rows have the same columns, they need not be named again.
        self._names = {part: own for part, own in parts.items() if _table.is_name(own, X)}
        parts = {part: _column(X, own) for part, own in parts.items()}
        if parts["group"] is not None:
            # The pilot is drawn here and again in the fit, so both must see the same groups.
            parts["group"] = _table.groups(parts["group"])
        bare = _roles.checked_problem(np.empty((_num_samples(X), 0)), y, None, parts, options)
        pilot = np.array(_native.pilot_rows(bare.keywords, bare.laid_out()), dtype=np.int64)
        learnt, groups = PilotFeatures(self.features), _inputs.group_codes(parts["group"])
        features = learnt.fit_transform(X, _inputs.floats(y, "y"), pilot, groups)
        if self.missing == "drop" or not (self.learn or self.missing):
            # The pilot was drawn from all the rows, so none may be dropped.
            arrays, columns = _inputs.observations(features, y, None)
            _native.check_finite(arrays, columns.place)
        certificate = _certify.of_table(_named(features), y, None, parts, options)
        certificate._columns = certificate._columns._replace(needs_names=True)
        self._learnt, self.features_, self.pilot_ = learnt, learnt.estimator, np.sort(pilot)
        return certificate

    @property
    def coef_(self) -> Floats:
        coef, terms, columns = self.certificate_.coef, self.certificate_.terms, self._frame_columns
        names = [str(name) for name in columns or ()]
        if (
            len(terms) == len(names)
            or self.features is not None
            or not terms
            or not set(terms) <= set(names)
        ):
            return coef
        padded = np.zeros((*coef.shape[:-1], len(names)))
        padded[..., [names.index(str(term)) for term in terms]] = coef
        return padded

    @property
    def intercept_(self) -> float | Floats:
        return self.certificate_.intercept

    @property
    def threshold_(self) -> float | dict[str, float]:
        return self.certificate_.thresholds or self.certificate_.threshold

    def predict(self, X: Any, return_interval: bool = False, **question: Any) -> Any:
        """The fitted response of each row, and if asked its :meth:`predict_interval` too.

        A pipeline passes keywords on, so ``pipeline.predict(X, return_interval=True)`` works.
        """
        if question and not return_interval:
            raise TypeError(f"expected {sorted(question)} only with return_interval=True")
        x, _ = self._new_rows(X)
        predictions = self.certificate_.predict(x)
        return (
            (predictions, self.predict_interval(X, **question)) if return_interval else predictions
        )

    def predict_interval(
        self,
        X: Any,
        level: Level | Iterable[Level] | None = None,
        sample_weight: Any = None,
        *,
        side: Side | None = None,
        by: Any = None,
    ) -> Floats:
        """See :meth:`lscover.Guarantee.predict_interval`."""
        x, parts = self._new_rows(X, sample_weight=sample_weight, by=by)
        return self.certificate_.predict_interval(x, level, side=side, **parts)

    def predict_quantiles(
        self, X: Any, levels: Iterable[Level], sample_weight: Any = None, *, by: Any = None
    ) -> Floats:
        """See :meth:`lscover.Guarantee.predict_quantiles`."""
        x, parts = self._new_rows(X, sample_weight=sample_weight, by=by)
        return self.certificate_.predict_quantiles(x, levels, **parts)

    def predict_distribution(
        self, X: Any, y: Any, sample_weight: Any = None, *, by: Any = None
    ) -> Floats:
        """See :meth:`lscover.Certificate.predict_distribution`."""
        x, parts = self._new_rows(X, y=y, sample_weight=sample_weight, by=by)
        return self.certificate_.predict_distribution(x, **parts)

    def predict_frame(
        self,
        X: Any,
        level: Level | Iterable[Level] | None = None,
        *,
        side: Side | None = None,
        **given: Any,
    ) -> Any:
        """See :meth:`lscover.Guarantee.predict_frame`."""
        x, parts = self._new_rows(
            X, **dict.fromkeys(["sample_weight", "by", "y", "groups"]) | given
        )
        return _frames.like(X, self.certificate_._sheet(x, level, side=side, **parts))

    def check(self, X: Any = None, y: Any = None, **given: Any) -> Checks:
        """See :meth:`lscover.Certificate.check`."""
        check_is_fitted(self)
        if X is None:
            return self.certificate_.check()
        x, parts = self._new_rows(X, y=y, **dict.fromkeys(["sample_weight", "by"]) | given)
        return self.certificate_.check(x, **parts)

    def summary(self) -> str:
        """See :meth:`lscover.Guarantee.summary`."""
        check_is_fitted(self)
        return self.certificate_.summary()

    def _new_rows(self, X: Any, **parts: Any) -> tuple[Any, dict[str, Any]]:
        check_is_fitted(self)
        _frames.check_indexes(X=X, **parts)
        x = self._rows(X, reset=False)
        if np.isscalar(weight := parts.get("sample_weight")) and not isinstance(weight, str):
            parts["sample_weight"] = _check_sample_weight(weight, x)
        if "_learnt" not in vars(self):
            return x, parts
        named = {"sample_weight": self._names.get("weight"), "by": self._names.get("by")}
        parts = {p: _column(X, named.get(p) if own is None else own) for p, own in parts.items()}
        return _named(self._learnt.transform(x)), parts

    def _rows(self, X: Any, reset: bool) -> Any:
        """Frames stay as they are, to be read as :func:`lscover.certify` reads them."""
        if reset:
            self._frame_columns = _inputs.names_of(X)
        if _frames.library(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            # scikit-learn checks only names that are text.
            _inputs.check_names(self._frame_columns, X, "X")
            return X
        settings: dict[str, Any]
        if self.features is not None:
            settings = {"dtype": None, "ensure_all_finite": False, "accept_sparse": "csr"}
            return validate_data(self, _unmasked(X), reset=reset, **settings)
        finite = "allow-nan" if self._takes_gaps() else True
        settings = {"dtype": np.float64, "ensure_all_finite": finite, "accept_sparse": "csr"}
        return _inputs.floats(validate_data(self, _unmasked(X), reset=reset, **settings), "X")

    def _responses(self, y: Any) -> Floats:
        several = get_tags(self).target_tags.multi_output
        checked = validate_data(self, y=_unmasked(y), multi_output=several, y_numeric=True)
        return _inputs.floats(checked, "y").copy()

    def _takes_gaps(self) -> bool:
        return self.learn or self.missing is not None


#: The parameters that have the same name among the keywords of ``certify``.
_SHARED = ["bound", "side", "confidence", "per", "learn", "missing", "seed"]


def _named(features: Floats) -> dict[str, Floats]:
    """Under names that no raw table has, so that ``certificate_`` refuses one."""
    return {f"features[{j}]": column for j, column in enumerate(features.T)}


def _is_labelled(values: Any) -> bool:
    return bool(_frames.library(values) or _frames.series_library(values))


def _unmasked(values: Any) -> Any:
    """scikit-learn would read the numbers under a mask, a category's labels and a date's ticks."""
    is_guarded = isinstance(values, np.ma.MaskedArray) or _is_labelled(values)
    return _inputs.floats(values, "the data") if is_guarded else values


def _own_copy(values: Any) -> Any:
    """Only NumPy and pandas can be changed in place."""
    return values.copy() if hasattr(values, "copy") else values


def _column(X: Any, values: Any) -> Any:
    return _table.Table.of(X).column(values) if _table.is_name(values, X) else values
