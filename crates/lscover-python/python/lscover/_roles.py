"""The arguments of a fit as one table, and the keywords that say which part each column plays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _frames, _inputs, _native, _table
from ._inputs import Columns
from ._table import LaidOut, Table

Keywords = dict[str, Any]

#: Every keyword that the extension reads. A pickle lacks those that were added after it was made.
DEFAULTS: Keywords = {
    "formula": None,
    "responses": [],
    "features": None,
    "ignore": [],
    "categorical": [],
    "intercept": True,
    "ridge": "0",
    "learn": False,
    "pilot_share": None,
    "missing": None,
    "letter_case": "ignore",
    "weight": None,
    "group": None,
    "per": "group",
    "by": None,
    "levels": ["0.95"],
    "side": "both",
    "confidence": None,
    "bound": "auto",
    "seed": 0,
    "time": None,
    "inspects_all": False,
}
#: Up to this size the checks read every unused column, as they do in a small file.
_FEW_CELLS = 200_000
#: For each keyword that names one column, what that is called if it comes without a name.
_USUAL_NAMES = {"weight": "weight", "group": "group", "by": "segment", "time": "time"}


def _text(value: Any) -> str | None:
    return None if value is None else str(value)


_READERS: dict[str, Any] = {
    "ignore": _table.name_list,
    "categorical": _table.name_list,
    "intercept": bool,
    "ridge": lambda ridge: ridge if ridge == "auto" else repr(_inputs.number(ridge, "ridge")),
    "learn": bool,
    "pilot_share": lambda share: share and float(share),
    "levels": _inputs.levels,
    "seed": _inputs.seed,
    **dict.fromkeys(["missing", "confidence"], _text),
    **dict.fromkeys(["letter_case", "per", "side", "bound"], str),
}


def keywords(**given: Any) -> Keywords:
    """The options that name no part of the data, as the extension reads them."""
    return DEFAULTS | {name: _READERS[name](value) for name, value in given.items()}


class Problem(NamedTuple):
    """All that a fit is given."""

    table: Table
    keywords: Keywords
    columns: Columns

    def laid_out(self) -> LaidOut:
        return self.table.lay_out(_native.needed_columns(self.keywords, self.table.names))


def problem(
    X: Any,
    y: Any,
    formula: str | None,
    parts: Mapping[str, Any],
    options: Keywords,
    named: Columns | None = None,
) -> Problem:
    """``parts`` holds any weight, group, by and time: each a column's name, or the column itself.
    ``named`` has the names of arrays that came from frames."""
    names = named.features if named else _inputs.feature_names(X)
    apart = [] if formula or is_names(y, X) else ["y"]
    table = Table.of(X, names)
    roles: Keywords = options | {"formula": formula}
    own = tuple(table.names)
    roles |= {key: table.named(options[key]) for key in ["ignore", "categorical"]}
    index, categories = _frames.noted_by_pandas(X)
    asked = [*roles["categorical"], *(name for name in index if name in (formula or ""))]
    roles["ignore"] += [name for name in index if name not in asked]
    roles["categorical"] += categories
    if not _table.is_table(X) and formula is None:
        roles["features"] = [name for name in own if name not in roles["ignore"]]
    is_vector = True
    if is_names(y, X):
        roles["responses"], is_vector = _table.name_list(y), _table.is_name(y, X)
    elif formula is None:
        given, is_vector = _table.responses(y), np.ndim(y) == 1
        usual = ["y"] if len(given) == 1 else [f"y{j}" for j in range(len(given))]
        if named and (titles := named.responses or (named.title and [named.title])):
            given = [(title, column) for title, (_, column) in zip(titles, given, strict=True)]
        roles["responses"] = [
            table.add(column, default, name)
            for default, (name, column) in zip(usual, given, strict=True)
        ]
    for part, values in parts.items():
        if values is None or _table.is_name(values, X):
            roles[part] = _text(values)
            continue
        apart.append(part)
        roles[part] = table.add(values, _USUAL_NAMES[part])
        # Only the columns of X are features.
        roles["ignore"] = [*roles["ignore"], roles[part]]
    roles["inspects_all"] = (table.rows or 0) * len(table.names) <= _FEW_CELLS
    features = own if _table.is_table(X) else names
    columns = Columns(features, _inputs.names_of(y), is_vector, roles["weight"] is not None)
    columns = columns._replace(width=len(own), apart=tuple(apart), needs_names=formula is not None)
    return Problem(table, roles, columns)


def checked_problem(
    X: Any, y: Any, formula: str | None, parts: Mapping[str, Any], options: Keywords
) -> Problem:
    """As :func:`problem`, but NaN in an array is an error unless the options say what it means."""
    if formula is not None and not _table.is_table(X):
        raise TypeError(f"expected a frame for the formula, found {type(X).__name__}")
    is_array = not (_table.is_table(X) or _frames.series_library(X))
    if is_array and options["missing"] is None and not options["learn"]:
        arrays, columns = _inputs.observations(X, y, parts["weight"], parts["group"])
        _native.check_finite(arrays, columns.place)
    return problem(X, y, formula, parts, options)


def is_names(y: Any, X: Any) -> bool:
    """Whether ``y`` names one column of X, or several."""
    several = isinstance(y, list | tuple) and len(y) > 0 and isinstance(y[0], str)
    return _table.is_table(X) and (several or _table.is_name(y, X))
