"""Fitting and certifying data that are in memory."""

import warnings
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _frames, _inputs, _native, _roles, _table
from ._checks import DataWarning
from ._fitted import Certificate
from ._inputs import BoundName, Columns, Data, Level, Side
from ._roles import Keywords


def certify(
    X: Any,
    y: Any = None,
    level: Level | Iterable[Level] = 0.95,
    groups: Any = None,
    sample_weight: Any = None,
    ridge: float | Literal["auto"] = 0.0,
    fit_intercept: bool = True,
    bound: BoundName = "auto",
    *,
    data: Any = None,
    by: Any = None,
    side: Side = "both",
    confidence: Level | None = None,
    per: Literal["group", "row"] = "group",
    learn: bool = False,
    seed: int = 0,
    missing: Literal["drop", "keep"] | None = None,
    ignore: Hashable | Iterable[Hashable] | None = None,
    categorical: Hashable | Iterable[Hashable] | None = None,
    letter_case: Literal["ignore", "keep"] = "ignore",
    time: Any = None,
) -> Certificate:
    """Fits least squares, and bounds the error of the next observation.

    Each of ``y``, ``groups``, ``sample_weight``, ``by`` and ``time`` is a column, or the name of
    one in the frame.

    Parameters
    ----------
    X : array, frame, formula or None
        A float64 array is not copied, whatever its order. A frame may hold text and missing cells.
        A formula, such as ``"log(price) ~ carat * cut"``, takes its columns from ``data``.
    y : shape (rows,) or (rows, responses)
    level : float, Fraction or str, or a list of them
        The probability with which the answers must hold.
    groups : optional
        Rows with one label form one observation, and the guarantee is for a new group.
    sample_weight : optional
        Multiplies each row's cost. It is part of the observation, and not a count of repeats.
    ridge : float or "auto"
        Adds ``ridge * ‖coef‖²`` to the sum of squares. With ``"auto"`` a pilot chooses it, which
        keeps the guarantee; tuning it yourself on these data does not.
    fit_intercept : bool
    bound : {"auto", "mirror", "refined", "theorem1"}
        ``"auto"`` is ``"mirror"``, the tightest, or ``"refined"`` with groups.
    data : frame, or dictionary of columns
    by : optional
        The level holds within each of its values.
    side : {"both", "upper", "lower", "equal-tails"}
        Which ends an interval has, unless another side is asked for.
    confidence : float, optional
        The probability with which this very fit reaches the level. It holds rows out.
    per : {"group", "row"}
        With groups: whether all the rows of a new group are covered at once, or one of them.
    learn : bool
        A pilot share of the rows chooses the features, a map of the response and a spread.
    seed : int
        With the rows' positions, it draws the pilot.
    missing : {"drop", "keep"}, optional
        What becomes of a row that lacks a feature. By default ``learn`` keeps it; otherwise a
        frame's is dropped with a warning, and NaN in an array is an error.
    ignore, categorical : names or positions from 0, optional
        Columns that are no features, and features that are categories though they look otherwise.
    letter_case : {"ignore", "keep"}
        Whether ``male`` and ``Male`` are one level.
    time : optional
        By which :meth:`Certificate.check` orders the rows.

    Raises
    ------
    ValueError, TypeError
        On bad input, naming its row, from 0, and its column. An unbounded threshold is no error.

    Examples
    --------
    >>> certify(None, [0, 1, 2, 5], level=0.8)
    <Certificate level=0.8, bound='mirror', observations=4, rank=1, threshold=25, radius=5>
    >>> certify(None, [0, 1, 2, 5]).unbounded_reason
    'this level needs at least 19 observations, and there are 4'
    """
    formula = None
    if data is not None or y is None or isinstance(X, str):
        X, y, formula = read_formula(X, y, data)
    if (
        type(y) is not np.ndarray
        or groups is not None
        or sample_weight is not None
        or by is not None
        or time is not None
    ):
        _frames.check_indexes(
            X=X, y=y, groups=groups, sample_weight=sample_weight, by=by, time=time
        )
        _frames.check_response(X, y)
    is_plain = (
        formula is by is confidence is missing is ignore is categorical is time is None
        and (per, learn, letter_case) == ("group", False, "ignore")
        and ridge != "auto"
    )
    if is_plain and (type(X) is np.ndarray or is_array_like(X, y, groups, sample_weight)):
        try:
            arrays, columns = _inputs.observations(X, y, sample_weight, groups)
            return _of_arrays(
                arrays, columns, columns.place, level, side, fit_intercept, ridge, bound
            )
        except _native.MissingCell:
            if not _table.is_table(X):
                raise
    options = _roles.keywords(
        levels=level,
        ridge=ridge,
        intercept=fit_intercept,
        bound=bound,
        side=side,
        confidence=confidence,
        per=per,
        learn=learn,
        seed=seed,
        missing=missing,
        ignore=ignore,
        categorical=categorical,
        letter_case=letter_case,
    )
    parts = {"weight": sample_weight, "group": groups, "by": by, "time": time}
    return of_table(X, y, formula, parts, options)


def read_formula(X: Any, y: Any, data: Any) -> tuple[Any, Any, str | None]:
    """The table, the responses and the formula, in whichever places they were given."""
    if not isinstance(X, str):
        raise TypeError("expected X and y, or a formula and data")
    if (y is None) == (data is None):
        raise TypeError("expected a frame for the formula, as data=, and no y")
    return y if data is None else data, None, X


def is_array_like(X: Any, y: Any, *parts: Any) -> bool:
    """Whether the data are just numbers, all to be used, and need not be read as a table."""
    if not _table.is_table(X):
        return _frames.is_numeric(X) or not _frames.series_library(X)
    return (
        _frames.is_numeric(X)
        and (_frames.is_numeric(y) or not (_frames.library(y) or _frames.series_library(y)))
        and not (_roles.is_names(y, X) or any(_table.is_name(part, X) for part in parts))
        and not any(_frames.noted_by_pandas(X))
        and not _native.may_hold_ids(_table.name_list(_inputs.names_of(X)))
    )


def _of_arrays(
    arrays: Data,
    columns: Columns,
    place: Callable[[str, int, int], str],
    level: Level | Iterable[Level],
    side: str,
    intercept: bool,
    ridge: Any,
    bound: str,
) -> Certificate:
    levels, ridge = _inputs.levels(level), _inputs.number(ridge, "ridge")
    model, threshold = _native.fit_arrays(
        arrays, place, levels, side, bool(intercept), ridge, bound
    )
    keywords = {"intercept": bool(intercept), "ridge": ridge, "bound": bound}
    certificate = Certificate(model, levels, side, columns, keywords, arrays)
    certificate.threshold = threshold
    return certificate


def of_table(
    X: Any, y: Any, formula: str | None, parts: dict[str, Any], options: Keywords
) -> Certificate:
    parts = parts | {p: parts[p].name for p in ["by", "time"] if _frames.holds(X, parts.get(p))}
    if not (parts["group"] is None or _table.is_name(parts["group"], X)):
        parts["group"] = _table.groups(parts["group"])
    problem = _roles.checked_problem(X, y, formula, parts, options)
    model = _native.fit_table(problem.keywords, problem.laid_out())
    warn_of_omissions(model, options, stacklevel=4)
    return Certificate._of_table(model, problem.columns, problem.keywords)


def warn_of_omissions(model: _native.Model, options: Keywords, stacklevel: int) -> None:
    columns, rows = model.omissions()
    for omission in filter(None, [columns, "" if options["missing"] else rows]):
        warnings.warn(omission, DataWarning, stacklevel=stacklevel)


def certify_blocks(
    X: Iterable[ArrayLike],
    y: Iterable[ArrayLike],
    level: Level = 0.95,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
    fit_intercept: bool = False,
    bound: BoundName = "auto",
) -> Certificate:
    """Certifies the paper's observations: matrices ``X[i]`` and vectors ``y[i]`` of any heights.

    The cost of a block is ``‖y[i] - X[i] @ coef‖²``. As in the paper there is no intercept unless
    asked for, and ``sample_weight`` has one weight a block. The rest is as in :func:`certify`.

    >>> places = [[0, 0], [1, 1], [2, 2], [5, 5]]
    >>> certificate = certify_blocks([np.eye(2)] * 4, places, level=0.8)
    >>> certificate.coef.round(6), round(certificate.threshold, 2)
    (array([2., 2.]), 67.59)
    """
    blocks = list(X)
    names = next(filter(None, map(_inputs.names_of, blocks)), None)
    xs = []
    for index, block in enumerate(blocks):
        _inputs.check_names(names, block, f"block {index} of X")
        xs.append(_inputs.floats(block, f"block {index} of X"))
    ys = [_inputs.floats(block, f"block {index} of y") for index, block in enumerate(y)]
    if len(xs) != len(ys) or not xs:
        raise ValueError(
            f"expected as many blocks in y as in X, and some; found {len(ys)} and {len(xs)}"
        )
    for index, (x, responses) in enumerate(zip(xs, ys, strict=True)):
        is_alike = x.shape[1:] == xs[0].shape[1:] and responses.shape[1:] == ys[0].shape[1:]
        if not (x.ndim == 2 and len(x) > 0 and responses.shape[:1] == x.shape[:1] and is_alike):
            raise ValueError(
                f"expected block {index} to be a matrix as wide as the others, with rows, and a "
                f"response for each; found shapes {x.shape} and {responses.shape}"
            )
    sizes = [len(x) for x in xs]
    groups = np.repeat(np.arange(len(xs)), sizes)
    weights = _inputs.weights(sample_weight)
    if weights is not None and len(weights) != len(xs):
        raise ValueError(f"expected {len(xs)} weights, one a block, found {len(weights)}")

    def place(what: str, row: int, column: int) -> str:
        within = row - sum(sizes[: groups[row]])
        return f"block {groups[row]}, {columns.place(what, within, column)}"

    by_row = None if weights is None else weights[groups]
    data, columns = _inputs.observations(np.concatenate(xs), np.concatenate(ys), by_row, groups)
    columns = columns._replace(features=names)
    return _of_arrays(data, columns, place, level, "both", fit_intercept, ridge, bound)
