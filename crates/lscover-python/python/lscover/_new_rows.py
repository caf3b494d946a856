"""New rows in the form that a model takes: arrays, or a table."""

from typing import Any, NamedTuple

import numpy as np

from . import _frames, _inputs, _native, _table
from ._inputs import Columns, Data
from ._table import LaidOut, Table


class New(NamedTuple):
    """Each part but X is None, a column, or the name of one in X."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    groups: Any = None
    by: Any = None

    def check_responses(self, columns: Columns) -> None:
        if self.y is None and "y" in columns.apart:
            raise ValueError("the fit was given y, so give y, or its name, for the new rows too")

    def check_indexes(self) -> None:
        _frames.check_indexes(**self._asdict())


def arrays(new: New, columns: Columns, model: _native.Model) -> Data:
    """For a model of arrays. A frame's columns are found by name, if the fitted ones had names."""
    X, y, weights, groups, by = new
    if by is not None:
        raise ValueError("found segments of the new rows, but the fitted rows had none")
    if type(X) is not np.ndarray or y is not None or weights is not None:
        new.check_indexes()
        X, y, weights, groups = _by_name(new._replace(X=_framed(X, columns)), columns)
    responses = None if y is None else _inputs.matrix(_inputs.floats(y, "y"), "y")
    if X is None:
        # With no regressors every new row is alike, so one will do unless there are responses.
        X = np.empty((1 if responses is None else len(responses), 0))
    x = _inputs.floats(X, "X")
    if x.ndim == 1 and len(x) == model.coefficients().shape[1] > 1:
        raise ValueError("expected a matrix for X, found a vector; for one row give [X]")
    return _inputs.matrix(x, "X"), responses, _inputs.weights(weights), _inputs.group_codes(groups)


def _framed(X: Any, columns: Columns) -> Any:
    """A series is one row if its index names the fitted columns, or else one named column."""
    if not (columns.features and _frames.series_library(X)):
        return X
    if _frames.series_library(X) == "pandas" and X.index.isin(columns.features).any():
        is_one_row = X.index.inferred_type == "string" or len(columns.features) > 1
        if is_one_row and X.name not in columns.features:
            return X.to_frame().T.infer_objects()
    return X.to_frame() if _inputs.feature_names(X) else X


def _by_name(new: New, columns: Columns) -> tuple[Any, ...]:
    X, *others = new[:4]
    others = [Table.of(X).column(own) if _table.is_name(own, X) else own for own in others]
    return (
        _selected(X, columns.features, "X"),
        _selected(others[0], columns.responses, "y"),
        *others[1:],
    )


def _selected(values: Any, names: _inputs.Names, what: str) -> Any:
    found = _inputs.names_of(values)
    if names and found and found != names and set(names) <= set(found):
        values = _frames.select(values, names)
    _inputs.check_names(names, values, what)
    return values


def table(new: New, columns: Columns, model: _native.Model, purpose: str) -> LaidOut:
    """For a model of a table. ``purpose`` is ``predictions``, ``ends`` or ``everything``."""
    new.check_indexes()
    X, roles = _framed(new.X, columns), model.roles()
    if columns.features is None and _frames.library(X):
        X = _inputs.floats(X, "X")
    rows = Table.of(X, None if _table.is_table(X) else _array_names(X, columns, roles["features"]))
    parts = {"y": new.y, "weight": new.sample_weight, "group": new.groups, "by": new.by}
    _forget_namesakes(
        rows,
        [part for part in columns.apart if part in parts and parts[part] is None],
        roles,
        purpose,
    )
    if new.y is not None and not _table.is_name(new.y, X):
        given = _table.responses(_selected(new.y, columns.responses, "y"))
        if len(given) != len(roles["responses"]):
            raise ValueError(f"expected {len(roles['responses'])} columns in y, found {len(given)}")
        for name, (_, column) in zip(roles["responses"], given, strict=True):
            rows.put(name, column)
    elif new.y is not None:
        rows.put(roles["responses"][0], rows.column(new.y))
    del parts["y"]
    for part, values in parts.items():
        if values is not None and roles[part] is None:
            raise ValueError(
                f"found a {part} column for the new rows, but the fitted rows had none"
            )
        if values is not None:
            column = rows.column(values) if _table.is_name(values, X) else values
            is_apart = part == "group" and part in columns.apart
            labels = _table.groups(column) if is_apart else column
            # Numbers that stand in for labels must not be taken for those of fitted groups.
            rows.put(roles[part], column if labels is column else -1 - labels)
    return rows.lay_out(_native.new_columns(model, rows.names, purpose))


def _forget_namesakes(rows: Table, lacking: list[str], roles: dict[str, Any], purpose: str) -> None:
    """What came beside the fitted X must come beside the new one. A column of its name may be
    something else, as ``price`` is to ``np.log(frame.price)``."""
    for part in lacking:
        names = roles["responses"] if part == "y" else [roles[part]] if roles[part] else []
        if names and part in ("weight", "by") and purpose != "predictions":
            keyword = "sample_weight" if part == "weight" else part
            raise ValueError(f"the fit was given {keyword}, so give it for the new rows too")
        rows.drop(names)


def _array_names(X: Any, columns: Columns, used: list[str]) -> Any:
    """An array has the columns of the fitted X, or else just those that the model uses."""
    if columns.needs_names and used:
        raise TypeError(f"expected a frame with the columns {used}, found {type(X).__name__}")
    width = np.shape(X)[1] if np.ndim(X) == 2 else 1
    fitted = columns.features or _table.array_names(columns.width)
    return fitted if fitted and width != len(used) else used
