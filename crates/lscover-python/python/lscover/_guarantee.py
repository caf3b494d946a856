"""A fit and its guarantee: what any way of certifying gives."""

import math
import os
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from . import _frames, _inputs, _native, _new_rows, _table
from ._inputs import Columns, Floats, Level, Side
from ._new_rows import New


class Guarantee:
    """A fit, and bounds that the next observation stays within with probability ``level``.

    A cost is a squared error, times any weight, summed over responses and over a group's rows.
    Unless a confidence was asked for, the probability is an average over data sets of independent
    draws. It is not conditional on the next regressors, but for their segment.

    New rows come as the fitted ones did, and a frame's columns are found by name. They need
    ``sample_weight`` and ``by`` if the fitted rows had them, unless the fit named those columns.
    """

    _model: _native.Model
    _levels: list[str]
    _side: str
    _columns: Columns
    #: Whether ``_model`` takes new rows as a table, and not as arrays.
    _is_table: bool

    def _table_model(self, levels: Iterable[str] = (), side: str | None = None) -> _native.Model:
        """The same model, taking its rows as a table, and ready for these levels."""
        return self._model

    def _prepare(self, level: str, side: str | None) -> None:
        """Called before ends, or with no side a threshold, are asked of the model."""

    @property
    def level(self) -> float:
        """The probability that was asked for; the first, if there were several."""
        return _native.level_value(self._levels[0])

    @cached_property
    def threshold(self) -> float:
        """The bound on the next cost; ``inf`` if there is no finite one."""
        return self.threshold_at(self._levels[0])

    def threshold_at(self, level: Level) -> float:
        """The threshold at another level, from the same fit.

        >>> import lscover
        >>> round(lscover.certify(None, [0, 1, 2, 5]).threshold_at(0.8), 6)
        25.0
        """
        self._prepare(str(level), None)
        return self._model.threshold(str(level))

    @property
    def thresholds(self) -> dict[str, float]:
        """The threshold of each segment of ``by``; empty if there are none."""
        found = self._model.thresholds(self._levels[0])
        return {name: own[0] for name, own in zip(self._model.segments(), found, strict=False)}

    @cached_property
    def unbounded_reason(self) -> str | None:
        """Why the threshold is infinite, or the first segment's that is."""
        found = self._model.thresholds(self._levels[0])
        places = [f"in {name}, " for name in self._model.segments()] or [""]
        return next((at + why for at, (_, why) in zip(places, found, strict=True) if why), None)

    @property
    def radius(self) -> float:
        """The threshold in the units of the response, as that is fitted."""
        return math.sqrt(self.threshold)

    @property
    def observations(self) -> int:
        """N: the number of rows, or of groups, that have a positive weight."""
        return self._model.observations()

    @property
    def bound(self) -> str | None:
        """The name of the bound that inflated the costs; None if rows were held out."""
        return self._model.bound()

    @property
    def order(self) -> int:
        """k: the threshold is the k-th smallest inflated cost."""
        return self._model.order(self._levels[0])[0]

    @property
    def coverage(self) -> float:
        """k / (n + 1), of the n ranked observations: the probability that is guaranteed."""
        order, ranked = self._model.order(self._levels[0])
        return order / (ranked + 1)

    @property
    def coef(self) -> Floats:
        """One for each of :attr:`terms`, and a row for each response if ``y`` was a matrix."""
        coefficients = self._model.coefficients()
        return coefficients.ravel() if self._columns.is_vector else coefficients

    @property
    def intercept(self) -> float | Floats:
        """One for each response if ``y`` was a matrix; 0 if none was fitted."""
        intercepts = self._model.intercepts()
        return float(intercepts[0]) if self._columns.is_vector else intercepts

    @property
    def rank(self) -> int:
        """The number of independent columns, the intercept among them."""
        return self._model.rank()

    @property
    def feature_names(self) -> list[Hashable] | None:
        """The columns of the fitted frame that the model reads."""
        names = self._columns.features
        return names and list(self._model.roles()["features"] if self._is_table else names)  # type: ignore[return-value]

    @property
    def terms(self) -> list[Hashable]:
        """The name, or the position, of each coefficient. A learnt model has none."""
        if self._is_table:
            return list(self._model.terms())
        return list(self._columns.features or range(self._model.coefficients().shape[1]))

    @property
    def aliased(self) -> list[Hashable]:
        """The terms that earlier ones fix. Their coefficient is 0."""
        aliased, terms = self._model.aliased(), self.terms
        return aliased if self._is_table else [terms[column] for column in aliased]

    def predict(self, X: Any) -> Floats:
        """The fitted response of each row."""
        predictions = self._ask(_native.predictions, "predictions", New(X))
        return predictions.ravel() if self._columns.is_vector else predictions

    def predict_interval(
        self,
        X: Any,
        level: Level | Iterable[Level] | None = None,
        sample_weight: Any = None,
        *,
        side: Side | None = None,
        by: Any = None,
    ) -> Floats:
        """The lower and upper end for each new row: shape (rows, 2).

        Several responses lie within their own ends all at once, and the shape is then
        (rows, responses, 2). A list of levels, here or in the fit, adds a last axis.
        An open end is ``inf`` or ``-inf``.
        The first call at a level and side takes O(N) time, and later ones do not grow with N.

        >>> import lscover
        >>> x = np.arange(40.0)
        >>> certificate = lscover.certify(x, 2 * x + x % 3, level=0.9)
        >>> certificate.predict_interval([10.0]).round(1)
        array([[19.8, 22. ]])
        >>> certificate.predict_interval([10.0], side="upper").round(1)
        array([[-inf,  22.]])
        """
        if level is None and len(self._levels) > 1:
            level = self._levels
        if level is not None and _inputs.is_several(level):
            each = (
                self.predict_interval(X, one, sample_weight, side=side, by=by)
                for one in _inputs.levels(level)
            )
            return np.stack(list(each), axis=-1)
        question = self._levels[0] if level is None else str(level), side or self._side
        self._prepare(*question)
        ends = self._ask(_native.ends, "ends", New(X, None, sample_weight, None, by), *question)
        return ends[:, 0] if ends.shape[1] == 1 else ends

    def predict_quantiles(
        self, X: Any, levels: Iterable[Level], sample_weight: Any = None, *, by: Any = None
    ) -> Floats:
        """For each row and level, a value that the response stays at or below with at least that
        probability: shape (rows, levels)."""
        ends = self.predict_interval(X, _inputs.levels(levels), sample_weight, side="upper", by=by)
        return ends[..., 1, :]

    def predict_frame(
        self,
        X: Any,
        level: Level | Iterable[Level] | None = None,
        sample_weight: Any = None,
        *,
        side: Side | None = None,
        by: Any = None,
        y: Any = None,
        groups: Any = None,
    ) -> Any:
        """The columns of ``lscover predict``, as a frame of the library of ``X``, with its index.

        They are the prediction, the ends at each level, a p-value if the responses are given, and
        a note on any row that has no finite interval. Arrays give a pandas frame, or without pandas
        a dictionary of columns.
        """
        return _frames.like(X, self._sheet(X, level, sample_weight, side, by, y, groups))

    def _sheet(
        self,
        X: Any,
        level: Any,
        sample_weight: Any,
        side: Side | None,
        by: Any,
        y: Any,
        groups: Any,
    ) -> dict[str, Any]:
        levels, asked = self._levels if level is None else _inputs.levels(level), side or self._side
        model, new = self._table_model(levels, asked), New(X, y, sample_weight, groups, by)
        rows = _new_rows.table(new, self._columns, model, "everything")
        return dict(_native.sheet(model, rows, levels, asked))

    def predict_radius(self, X: Any, sample_weight: Any = None, *, by: Any = None) -> Floats:
        """How far each row's responses may lie from their prediction, by the threshold.

        It is infinite for a row outside the span of the fitted ones, such as an unseen category.
        """
        new = New(X, None, sample_weight, None, by)
        return self._ask(_native.radii, "ends", new, self._levels[0])

    def cost(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
    ) -> Floats:
        """The cost of each new row, or of each group in order of first appearance."""
        return self._ask(_native.costs, "everything", New(X, y, sample_weight, groups, by))

    def summary(self) -> str:
        """The report of ``lscover fit``."""
        return self._table_model().summary()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file of ``lscover fit --save``, for the levels that were asked for."""
        _native.write_file(path, self._table_model().file())

    def _ask(self, call: Callable[..., Floats], purpose: str, new: New, *question: str) -> Floats:
        columns = self._columns
        if purpose == "everything":
            new.check_responses(columns)
        if not (self._is_table or isinstance(new.X, dict)):
            try:
                data = _new_rows.arrays(new, columns, self._model)
                return call(self._model, (data, columns.place), *question)
            except _native.MissingCell:
                # In a frame, NaN is a missing cell, and its row gets the whole line.
                if not _table.is_table(new.X):
                    raise
        is_of_ends = call is _native.ends
        model = self._table_model(question[:1], question[1]) if is_of_ends else self._table_model()
        return call(model, _new_rows.table(new, columns, model, purpose), *question)

    def __repr__(self) -> str:
        if self.unbounded_reason is not None:
            answer = f"unbounded: {self.unbounded_reason}"
        elif segments := self._model.segments():
            answer = f"segments={len(segments)}"
        elif self._model.is_learned():
            answer = "learnt"
        else:
            answer = f"threshold={self.threshold:.6g}, radius={self.radius:.6g}"
        return (
            f"<{type(self).__name__} level={self.level}, bound={self.bound!r}, "
            f"observations={self.observations}, rank={self.rank}, {answer}>"
        )
