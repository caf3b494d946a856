"""One column of any library as the extension's cells: a float64 each, and NaN where missing."""

import datetime
import sys
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from . import _frames
from ._inputs import Floats, is_missing

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


class Cells(NamedTuple):
    """The kind is ``number``, ``time``, ``text``, or ``category`` if its owner declared that."""

    kind: str
    values: Floats | None
    labels: list[str]


def cells(column: Any, want: str) -> Cells:
    """``want`` is ``number``, ``category`` or ``any``. It settles only what the type leaves open:
    whether booleans are 0 and 1, and whether whole numbers keep all their digits as labels."""
    match _frames.series_library(column):
        case "pandas":
            return _of_pandas(column, want)
        case "polars":
            return _of_polars(column, want)
        case "pyarrow":
            return _of_arrow(column, want)
    return _of_array(column, want)


def _of_array(column: Any, want: str) -> Cells:
    if isinstance(column, np.ma.MaskedArray) or not hasattr(column, "__array__"):
        return _of_objects(column.tolist() if hasattr(column, "tolist") else column, want)
    array = np.asarray(column)
    match array.dtype.kind:
        case "b":
            return _flags(array.astype(np.float64), want)
        case "i" | "u" if want == "category":
            distinct, codes = np.unique(array, return_inverse=True)
            return _coded(codes, distinct.tolist(), want)
        case "i" | "u" | "f":
            return Cells("number", np.require(array, np.float64, "A"), [])
        case "m":
            return Cells("number", array / np.timedelta64(1, "s"), [])
        case "M":
            return Cells("time", (array - np.datetime64(0, "s")) / np.timedelta64(1, "s"), [])
        case "c":
            raise TypeError(f"expected real numbers, found {array.dtype}")
    return _of_objects(array.tolist(), want)


def _of_pandas(column: Any, want: str) -> Cells:
    pandas, kind = sys.modules["pandas"], column.dtype
    if isinstance(kind, pandas.CategoricalDtype):
        return _declared(column.cat.codes.to_numpy(), kind.categories.tolist())
    if isinstance(kind, pandas.ArrowDtype):
        return _of_arrow(sys.modules["pyarrow"].array(column), want)
    if isinstance(kind, pandas.PeriodDtype):
        return _of_array(column.dt.to_timestamp().to_numpy(), want)
    if isinstance(kind, pandas.DatetimeTZDtype):
        return _of_array(column.dt.tz_convert(None).to_numpy(), want)
    if isinstance(kind, np.dtype) and kind.kind != "O":
        return _of_array(column.to_numpy(), want)
    if kind.kind == "f" or (kind.kind in "iu" and want != "category"):
        return _of_array(_frames.numbers(column), want)
    try:
        codes, distinct = pandas.factorize(column)
    except TypeError:
        # Lists and dictionaries have no hash.
        return _of_objects(column.tolist(), want)
    return _coded(codes, distinct.tolist(), want)


def _of_polars(column: Any, want: str) -> Cells:
    polars, kind = sys.modules["polars"], column.dtype
    if kind == polars.Boolean:
        return _flags(_frames.numbers(column), want)
    if kind.is_numeric() and not (kind.is_integer() and want == "category"):
        return _of_array(_frames.numbers(column), want)
    if kind in (polars.Date, polars.Datetime, polars.Duration):
        return _of_array(column.to_numpy(), want)
    is_declared = kind in (polars.Categorical, polars.Enum)
    if not (is_declared or kind == polars.String or kind.is_integer()):
        return _of_objects(column.to_list(), want)
    text = column.cast(polars.String)
    distinct = text.drop_nulls().unique(maintain_order=True)
    codes = text.cast(polars.Enum(distinct)).to_physical().cast(polars.Int64).fill_null(-1)
    found = codes.to_numpy(), distinct.to_list()
    return _declared(*found) if is_declared else _coded(*found, want)


def _of_arrow(column: Any, want: str) -> Cells:
    arrow, kind = sys.modules["pyarrow"], column.type
    types = arrow.types
    if types.is_boolean(kind):
        return _flags(_frames.numbers(column), want)
    if types.is_floating(kind) or (types.is_integer(kind) and want != "category"):
        return _of_array(_frames.numbers(column), want)
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind):
        return _of_array(column.to_numpy(zero_copy_only=False), want)
    if types.is_nested(kind) or types.is_null(kind):
        return _of_objects(column.to_pylist(), want)
    coded = column.dictionary_encode()
    if isinstance(coded, arrow.ChunkedArray):
        coded = coded.combine_chunks()
    found = coded.indices.cast("int64").fill_null(-1).to_numpy(), coded.dictionary.to_pylist()
    return _declared(*found) if types.is_dictionary(kind) else _coded(*found, want)


def _of_objects(column: Iterable[Any], want: str) -> Cells:
    numbers: dict[Any, int] = {}
    hashable = (str(c) if isinstance(c, list | dict | set | np.ndarray) else c for c in column)
    codes = [numbers.setdefault(cell, len(numbers)) for cell in hashable]
    return _coded(np.array(codes, dtype=np.intp), list(numbers), want)


def _coded(codes: Any, distinct: list[Any], want: str) -> Cells:
    """The types of the different values say what the column is. The code -1 is missing."""
    types = {type(value) for value in distinct if not is_missing(value)}

    def are(*kinds: Any) -> bool:
        return all(issubclass(own, kinds) for own in types)

    def decoded(number: Any) -> Floats:
        known = [np.nan if is_missing(value) else number(value) for value in distinct]
        return np.array([*known, np.nan]).take(np.asarray(codes, np.intp))

    if types and are(bool, np.bool_):
        return _flags(decoded(float), want)
    if are(Real, Decimal) and want != "category":
        return Cells("number", decoded(float), [])
    if are(datetime.timedelta):
        return Cells("number", decoded(lambda span: span.total_seconds()), [])
    if are(datetime.date, datetime.time):
        return Cells("time", decoded(_seconds), [])
    return _declared(codes, distinct)._replace(kind="text")


def _declared(codes: Any, distinct: list[Any]) -> Cells:
    values = np.where(codes < 0, np.nan, codes.astype(np.float64))
    return Cells("category", values, [_label(value) for value in distinct])


def _flags(values: Floats, want: str) -> Cells:
    if want == "number":
        return Cells("number", values, [])
    return Cells("category", values, ["false", "true"])


def _label(value: Any) -> str:
    """An empty label is a missing cell."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if is_missing(value) else str(value)


def _seconds(moment: Any) -> float:
    if isinstance(moment, datetime.time):
        moment = datetime.datetime.combine(_EPOCH, moment)
    elif not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return float(
        (moment - (_EPOCH if moment.tzinfo else _EPOCH.replace(tzinfo=None))).total_seconds()
    )
