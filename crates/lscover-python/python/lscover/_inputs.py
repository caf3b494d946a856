"""Arrays, lists and frames as the float64 arrays that the extension borrows."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]
Data = tuple[Floats, Floats | None, Floats | None]
Names = tuple[Hashable, ...] | None
Level = float | Fraction | Decimal | str
BoundName = Literal["auto", "mirror", "refined", "theorem1"]

_FLOAT64 = np.dtype(np.float64)


class Columns(NamedTuple):
    """What new data must have in common with the fitted data."""

    features: Names
    responses: Names
    is_vector: bool
    is_weighted: bool


def names_of(values: object) -> Names:
    """The column names of a pandas or polars frame."""
    columns = getattr(values, "columns", None)
    return None if columns is None else tuple(columns)


def floats(values: Any, what: str) -> Floats:
    """``values`` as float64, with no copy if they are that already."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.aligned:
        return values
    if hasattr(values, "toarray"):
        raise TypeError(f"expected a dense array for {what}, found a sparse one; use .toarray()")
    _check_kinds(values, what)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"expected rows of equal length in {what}") from error
    if array.dtype.kind == "O" and array.ndim == 0 and not isinstance(values, Number):
        raise TypeError(
            f"expected an array, list or frame for {what}, found {type(values).__name__}"
        )
    if array.dtype.kind in "OUS":
        # In a list, one string has made text of the numbers too.
        array = _from_objects(np.asarray(values, dtype=object), what, names_of(values))
    elif array.dtype.kind not in "biuf":
        raise TypeError(f"expected real numbers in {what}, found {array.dtype}")
    if np.ma.is_masked(values) and isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    return np.require(array, np.float64, ["A", "E"])


def _check_kinds(values: Any, what: str) -> None:
    """NumPy would read the labels of a category, and the ticks of a polars time, as numbers."""
    names = names_of(values)
    kinds = getattr(values, "dtypes", ()) if names else [getattr(values, "dtype", "")]
    for kind in set(kinds):
        if str(kind).startswith(("category", "Date", "Duration", "Time")):
            column = f", column {names[list(kinds).index(kind)]!r}" if names else ""
            raise TypeError(f"expected numbers in {what}{column}, found {kind}; encode it first")


def _from_objects(cells: NDArray[np.object_], what: str, names: Names) -> Floats:
    numbers = np.empty(cells.shape)
    for place, cell in np.ndenumerate(cells):
        try:
            if isinstance(cell, str | bytes):
                raise TypeError
            numbers[place] = float(cell)
        except (TypeError, ValueError, OverflowError):
            row, column = (*place, 0, 0)[:2]
            name = f" ({names[column]!r})" if names else ""
            raise ValueError(
                f"expected a number in {what} at row {row}, column {column}{name}, found {cell!r}"
            ) from None
    return numbers


def matrix(array: Floats, what: str) -> Floats:
    """A vector stands for one column."""
    if array.ndim == 2:
        return array
    if array.ndim == 1:
        return array[:, None]
    raise ValueError(f"expected {what} to have 1 or 2 dimensions, found {array.ndim}")


def weights(values: ArrayLike | None) -> Floats | None:
    if values is None:
        return None
    array = floats(values, "the weights")
    if array.ndim != 1:
        raise ValueError(f"expected one weight a row, found shape {array.shape}")
    return array


def observations(
    X: ArrayLike | None, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Data, Columns]:
    """Data to fit. With no ``X`` there are no regressors."""
    given = floats(y, "y")
    responses = matrix(given, "y")
    x = responses[:, :0] if X is None else matrix(floats(X, "X"), "X")
    columns = Columns(names_of(X), names_of(y), given.ndim == 1, sample_weight is not None)
    return (x, responses, weights(sample_weight)), columns


def group_codes(groups: Any) -> Codes | None:
    """A whole number for each row, equal where the labels are."""
    if groups is None:
        return None
    if isinstance(groups, str) or not isinstance(groups, Iterable):
        raise TypeError(f"expected one label a row for groups, found {groups!r}")
    if isinstance(groups, np.ma.MaskedArray):
        groups = groups.tolist()
    labels = np.asarray(groups) if hasattr(groups, "__array__") else np.fromiter(groups, object)
    if labels.ndim != 1:
        raise ValueError(f"expected one group label a row, found shape {labels.shape}")
    if labels.dtype.kind in "biu":
        return np.require(labels, np.int64, "A")
    numbers: dict[Hashable, int] = {}
    codes = [numbers.setdefault(label, len(numbers)) for label in labels.tolist()]
    for label, code in numbers.items():
        # NaN and NaT differ from themselves, and the NA of pandas will not say.
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            row = codes.index(code)
            raise ValueError(f"expected a group label at row {row}, found {label!r}")
    return np.array(codes, dtype=np.int64)


def check_names(fitted: Names, values: object, what: str) -> None:
    series = getattr(values, "name", None)
    found = names_of(values) or ((series,) if series and isinstance(series, str) else None)
    if fitted is not None and found is not None and fitted != found:
        raise ValueError(
            f"expected the columns {list(fitted)} in {what}, in that order, found {list(found)}"
        )


def number(value: Any, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"expected a number for {what}, found {value!r}") from None


def name_the_column(error: ValueError, columns: Columns) -> None:
    """Adds its column's name to an error about one cell."""
    if not hasattr(error, "place"):
        return
    what, _, column = error.place
    names = columns.features if what == "X" else columns.responses
    if names:
        number = f"column {column}"
        error.args = (str(error).replace(number, f"{number} ({names[column]!r})"),)
