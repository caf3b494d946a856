"""Arrays, lists and frames as the float64 arrays that the extension borrows."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _frames, _native

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]
#: The regressors, and any responses, weights and groups.
Data = tuple[Floats, Floats | None, Floats | None, Codes | None]
Names = tuple[Hashable, ...] | None
Level = float | Fraction | Decimal | str
BoundName = Literal["auto", "mirror", "refined", "theorem1"]
Side = Literal["both", "upper", "lower", "equal-tails"]

_FLOAT64 = np.dtype(np.float64)


class Columns(NamedTuple):
    """What new data must have in common with the fitted data."""

    features: Names
    responses: Names
    is_vector: bool
    is_weighted: bool
    #: The name of a single response, if it came as a series that has one.
    title: str | None = None
    #: The number of columns of an array that was read as a table.
    width: int = 0
    #: The parts that came beside X, and so may differ from any column that has their name.
    apart: tuple[str, ...] = ("y", "weight", "group")
    #: Whether the columns have no order by which an array could be read.
    needs_names: bool = False

    def place(self, what: str, row: int, column: int) -> str:
        """Where a cell of X or y is, for the extension's messages."""
        return _place(self.features if what == "X" else self.responses, row, column)


#: Made once, since a small fit takes only microseconds.
_UNNAMED = {is_vector: Columns(None, None, is_vector, False) for is_vector in [False, True]}


def _place(names: Names, row: int, column: int) -> str:
    return f"row {row}, column {column}" + (f" ({names[column]!r})" if names else "")


def names_of(values: object) -> Names:
    """The column names of a frame."""
    if type(values) is np.ndarray:
        return None
    columns = getattr(
        values, "column_names" if _frames.library(values) == "pyarrow" else "columns", None
    )
    return None if columns is None else tuple(columns)


def feature_names(X: object) -> Names:
    """Those of a frame, or the one of a series."""
    name = getattr(X, "name", None) if _frames.series_library(X) else None
    return (name,) if name and isinstance(name, str) else names_of(X)


def floats(values: Any, what: str) -> Floats:
    """``values`` as float64, with no copy if they are that already."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.aligned:
        return values
    if hasattr(values, "toarray"):
        if values.shape[-1] > _native.MAX_COLUMNS:
            limit, found = _native.MAX_COLUMNS, values.shape[-1]
            raise ValueError(f"expected at most {limit} columns in {what}, found {found}")
        values = values.toarray()
    if _frames.is_numeric(values):
        return np.require(_frames.numbers(values), np.float64, ["A", "E"])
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
    kinds = _frames.kinds(values)
    for kind in set(kinds):
        if str(kind).startswith(("category", "dictionary", "Date", "Duration", "Time")):
            column = f", column {names[kinds.index(kind)]!r}" if names else ""
            raise TypeError(f"expected numbers in {what}{column}, found {kind}; encode it first")


def _from_objects(cells: NDArray[np.object_], what: str, names: Names) -> Floats:
    numbers = np.empty(cells.shape)
    for place, cell in np.ndenumerate(cells):
        try:
            if isinstance(cell, str | bytes):
                raise TypeError
            numbers[place] = float(cell)
        except (TypeError, ValueError, OverflowError):
            where = _place(names, *(*place, 0, 0)[:2])
            raise ValueError(f"expected a number in {what} at {where}, found {cell!r}") from None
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
    X: ArrayLike | None, y: ArrayLike, sample_weight: ArrayLike | None, groups: Any = None
) -> tuple[Data, Columns]:
    """Data to fit. With no ``X`` there are no regressors."""
    given = floats(y, "y")
    responses = matrix(given, "y")
    x = responses[:, :0] if X is None else matrix(floats(X, "X"), "X")
    if type(X) is type(y) is np.ndarray and sample_weight is groups is None:
        return (x, responses, None, None), _UNNAMED[given.ndim == 1]
    is_weighted, title = sample_weight is not None, getattr(y, "name", None)
    title = title if isinstance(title, str) else None
    columns = Columns(feature_names(X), names_of(y), given.ndim == 1, is_weighted, title)
    return (x, responses, weights(sample_weight), group_codes(groups)), columns


def aligned(data: Any) -> Data | None:
    """Unpickled arrays may lie anywhere in memory, and be of any byte order."""
    if data is None:
        return None
    x, y, weighting, groups = data
    return floats(x, "X"), floats(y, "y"), weights(weighting), group_codes(groups)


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
        if is_missing(label):
            row = codes.index(code)
            raise ValueError(f"expected a group label at row {row}, found {label!r}")
    return np.array(codes, dtype=np.int64)


def is_missing(value: Any) -> bool:
    """NaN and NaT differ from themselves, and the NA of pandas will not say."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def check_names(fitted: Names, values: object, what: str) -> None:
    found = feature_names(values)
    if fitted is not None and found is not None and fitted != found:
        raise ValueError(
            f"expected the columns {list(fitted)} in {what}, in that order, found {list(found)}"
        )


def rows(values: ArrayLike, names: Names, what: str) -> Floats:
    """A matrix, which has these names in this order if it is a frame."""
    check_names(names, values, what)
    return matrix(floats(values, what), what)


def vector(values: ArrayLike, what: str) -> Floats:
    column = matrix(floats(values, what), what)
    if column.shape[1] != 1:
        raise ValueError(f"expected one column in {what}, found {column.shape[1]}")
    return column[:, 0]


def number(value: Any, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"expected a number for {what}, found {value!r}") from None


def seed(value: Any) -> int:
    if not (isinstance(value, int | np.integer) and 0 <= value < 2**64):
        raise ValueError(f"expected a whole number of 0 or more for the seed, found {value!r}")
    return int(value)


def levels(level: Any) -> list[str]:
    """One level or several, as text, which the extension reads exactly."""
    return list(map(str, level)) if is_several(level) else [str(level)]


def is_several(level: Any) -> bool:
    if type(level) is float or isinstance(level, str):
        return False
    return isinstance(level, Iterable) and getattr(level, "ndim", 1) > 0
