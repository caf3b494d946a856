"""The certificate of data that are in memory, or of a saved model."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _inputs, _native, _new_rows, _pickles, _plot, _roles, _table
from ._checks import Checks, Finding
from ._guarantee import Guarantee
from ._inputs import Columns, Data, Floats, Side
from ._new_rows import New
from ._roles import Keywords

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Certificate(Guarantee):
    """A :class:`Guarantee` with each observation's scores, p-values and checks.

    :func:`certify` makes one. It refers to the fitted arrays, so leave them unchanged; of a frame
    with text or gaps it keeps a copy. A pickle holds the rows. :func:`load` makes one with none.
    """

    #: What it was opened from, where that cannot be made again: a saved model, or the scores in a
    #: pickle of format 1 that holds no rows.
    _file: bytes | None = None
    _format_1: tuple[bytes, str, tuple[Any, ...], bool] | None = None

    def __init__(
        self,
        model: _native.Model,
        levels: list[str],
        side: str,
        columns: Columns,
        keywords: Keywords | None,
        arrays: Data | None = None,
        is_table: bool = False,
    ) -> None:
        """``keywords`` holds what the model was fitted with, if its rows are at hand."""
        self._model, self._levels, self._side, self._columns = model, levels, side, columns
        self._keywords, self._arrays, self._is_table = keywords, arrays, is_table

    @classmethod
    def _of_table(
        cls, model: _native.Model, columns: Columns, keywords: Keywords | None
    ) -> "Certificate":
        is_vector = columns.is_vector and len(model.roles()["responses"]) == 1
        return cls(
            model, *model.question(), columns._replace(is_vector=is_vector), keywords, None, True
        )

    @classmethod
    def _of_format_1(
        cls,
        stored: bytes,
        level: str,
        fields: tuple[Any, ...],
        is_grouped: bool,
        arrays: Data | None = None,
    ) -> "Certificate":
        columns = Columns(*fields)
        model = _native.Certificate(stored).model(columns.is_weighted, is_grouped, arrays)
        opened = cls(model, [level], "both", columns, None, arrays)
        opened._format_1 = None if arrays else (stored, level, fields, is_grouped)
        return opened

    @classmethod
    def _of_file(cls, contents: bytes) -> "Certificate":
        model = _native.load(contents)
        roles = model.roles()
        columns = Columns(tuple(roles["features"]), None, True, roles["weight"] is not None)
        # A file does not say in what order a frame had its columns.
        is_of_array = roles["features"] == _table.array_names(len(roles["features"]))
        columns = columns._replace(apart=(), needs_names=not is_of_array)
        loaded = cls._of_table(model, columns, None)
        loaded._file = contents
        return loaded

    def _table_model(self, levels: Iterable[str] = (), side: str | None = None) -> _native.Model:
        return self._model if self._is_table else self._refitted

    @cached_property
    def _refitted(self) -> _native.Model:
        """Reports and files are made from tables, so arrays are fitted again as one."""
        if self._arrays is None or self._keywords is None:
            raise ValueError("a pickle of release 0.1 holds too little for this; certify again")
        self._model.check_rows()
        x, y, weights, groups = self._arrays
        options = _roles.keywords(levels=self._levels, side=self._side, **self._keywords)
        parts = {"weight": weights, "group": groups}
        problem = _roles.problem(x, y, None, parts, options, self._columns)
        return _native.fit_table(problem.keywords, problem.laid_out())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file of ``lscover fit --save``, for the levels that were asked for."""
        if self._keywords and self._keywords.get("pilot_share"):
            raise ValueError("a file cannot hold a scikit-learn model; pickle the estimator")
        _native.write_file(path, self._file or self._table_model().file())

    def __reduce__(self) -> tuple[Any, ...]:
        if self._file is not None:
            return _pickles.sealed(Certificate, {"file": self._file})
        if self._format_1 is not None:
            return _pickles.sealed(Certificate, {"format 1": self._format_1})
        self._model.check_rows()
        state = {
            "model": self._model.state(self._levels, None),
            "question": (self._levels, self._side),
            "columns": tuple(self._columns),
            "keywords": self._keywords,
            "arrays": self._arrays,
            "table": self._model.table(),
        }
        return _pickles.sealed(Certificate, state)

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> "Certificate":
        if "file" in state:
            return cls._of_file(state["file"])
        if "format 1" in state:
            return cls._of_format_1(*state["format 1"])
        columns, keywords = Columns(*state["columns"]), state["keywords"]
        if state["table"] is not None:
            keywords = _roles.DEFAULTS | keywords
            model = _native.restore_table(state["model"], keywords, state["table"])
            return cls._of_table(model, columns, keywords)
        arrays = _inputs.aligned(state["arrays"])
        model = _native.restore_arrays(state["model"], arrays)
        levels, side = state["question"]
        return cls(model, levels, side, columns, keywords, arrays)

    @cached_property
    def costs(self) -> Floats:
        """The cost of each fitted row, or of each group in order of first appearance."""
        return _read_only(self._model.scores("costs"))

    @cached_property
    def leverages(self) -> Floats:
        """The leverage of each observation; for a group, its largest."""
        return _read_only(self._model.scores("leverages"))

    @cached_property
    def inflated_costs(self) -> Floats:
        """Each cost as the bound inflates it: infinite at high leverage, and NaN if not ranked."""
        return _read_only(self._model.scores("inflated costs"))

    def p_value(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        side: Side | None = None,
        by: Any = None,
    ) -> Floats:
        """A valid p-value for each new row, or for each new group if whole groups are ranked.

        It uses the score of :meth:`predict_interval`, so a small value is one outside the interval.
        An observation outside the span of the fitted ones gets 1, and an incomplete one NaN.
        """
        new = New(X, y, sample_weight, groups, by)
        return self._ask(_native.p_values, "everything", new, side or self._side)

    def predict_distribution(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, by: Any = None
    ) -> Floats:
        """The predictive distribution function of each row at its ``y``, as a lower and an upper
        value: shape (rows, 2). A uniform draw between the two is uniform on (0, 1).

        >>> import lscover
        >>> lscover.certify(None, [0, 1, 2, 5]).predict_distribution(None, [1.5]).round(6)
        array([[0.4, 0.6]])
        """
        return self._ask(_native.distribution, "everything", New(X, y, sample_weight, None, by))

    def cost_p_value(self, cost: ArrayLike) -> Floats:
        """A valid p-value for a new observation of each given cost, from the inflated costs.

        >>> import lscover
        >>> lscover.certify(None, [0, 1, 2, 5]).cost_p_value([20, 30])
        array([0.4, 0.2])
        """
        costs = _inputs.floats(cost, "the costs")
        return self._model.cost_p_values(costs.ravel()).reshape(costs.shape)

    def check(
        self,
        new: Any = None,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
    ) -> Checks:
        """Looks for drift, dependence and uneven coverage in the fitted rows, and for a shift in
        ``new`` ones, whose responses must be among their columns or in ``y``."""
        model, rows = self._table_model(), None
        if new is not None or y is not None:
            given = New(new, y, sample_weight, groups, by)
            given.check_responses(self._columns)
            rows = _new_rows.table(given, self._columns, model, "everything")
        findings, coverage, report = _native.check(model, rows)
        return Checks([Finding(*finding) for finding in findings], coverage, report)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws guaranteed coverage against the threshold, beside the raw empirical curve."""
        return _plot.coverage(self, self.costs, self.inflated_costs, ax)


def load(path: str | os.PathLike[str]) -> Certificate:
    """Opens the file of :meth:`Certificate.save`, or of ``lscover fit --save``.

    It answers at the levels that it was saved for. It has no rows, and so no p-values or checks.
    """
    return Certificate._of_file(Path(path).read_bytes())


def _read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values
