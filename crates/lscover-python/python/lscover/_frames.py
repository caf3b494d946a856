"""What differs between pandas, polars and pyarrow. None of them is imported unless it is in use."""

import importlib.util
import sys
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

_FRAMES = {"pandas": ("DataFrame",), "polars": ("DataFrame",), "pyarrow": ("Table", "RecordBatch")}
_SERIES = {"pandas": ("Series",), "polars": ("Series",), "pyarrow": ("Array", "ChunkedArray")}


def _library(values: object, classes: dict[str, Any]) -> str | None:
    if values is None or type(values) is np.ndarray:
        return None
    for name, own in classes.items():
        module = sys.modules.get(name)
        if module and isinstance(values, tuple(getattr(module, kind) for kind in own)):
            return name
    return None


def library(values: object) -> str | None:
    """The library of a frame; None for anything else."""
    return _library(values, _FRAMES)


def series_library(values: object) -> str | None:
    """The library of a single column; None for anything else."""
    return _library(values, _SERIES)


def series(frame: Any) -> list[Any]:
    """The columns of a frame, in order."""
    match library(frame):
        case "pandas":
            return [column for _, column in frame.items()]
        case "polars":
            return list(frame.get_columns())
    return list(frame.columns)


def noted_by_pandas(frame: Any) -> tuple[list[str], list[str]]:
    """The columns of a pyarrow table that were a pandas index, and those that were categories."""
    notes = library(frame) == "pyarrow" and frame.schema.pandas_metadata
    if not notes:
        return [], []
    numbers = [name for name in frame.column_names if is_numeric(frame[name])]
    categories = [own["name"] for own in notes["columns"] if own["pandas_type"] == "categorical"]
    index = [name for name in notes["index_columns"] if name in frame.column_names]
    return index, [name for name in categories if name in numbers and name not in index]


def select(frame: Any, names: Sequence[Hashable]) -> Any:
    return frame.select(list(names)) if library(frame) == "pyarrow" else frame[list(names)]


def kinds(values: Any) -> list[Any]:
    """The type of each column, in its library's terms."""
    if library(values) == "pyarrow":
        return list(values.schema.types)
    if library(values):
        return list(values.dtypes)
    return [values.type if series_library(values) == "pyarrow" else getattr(values, "dtype", "")]


def is_numeric(values: Any) -> bool:
    """Whether this is a frame, or a column of one, with nothing but numbers and booleans."""
    match library(values) or series_library(values):
        case "pandas":
            return all(kind.kind in "biuf" for kind in kinds(values))
        case "polars":
            flag = sys.modules["polars"].Boolean
            return all(k.is_integer() or k.is_float() or k == flag for k in kinds(values))
        case "pyarrow":
            types = sys.modules["pyarrow"].types
            tests = types.is_integer, types.is_floating, types.is_boolean
            return all(any(test(kind) for test in tests) for kind in kinds(values))
    return False


def numbers(values: Any) -> Any:
    """What :func:`is_numeric` accepts, as float64 with NaN in its missing cells."""
    match library(values) or series_library(values):
        case "pandas":
            return values.to_numpy(np.float64, na_value=np.nan)
        case "polars":
            float64 = sys.modules["polars"].Float64
            is_cast = all(kind == float64 for kind in kinds(values))
            return (values if is_cast else values.cast(float64)).to_numpy()
    if library(values):
        return np.array([numbers(c) for c in values.columns]).reshape(values.shape[::-1]).T
    return values.cast("float64", safe=False).to_numpy(zero_copy_only=False)


def check_indexes(**given: Any) -> None:
    """Rows are paired by position, so pandas objects must agree on which row is where."""
    indexed = [
        (name, values.index)
        for name, values in given.items()
        if "pandas" in (library(values), series_library(values))
    ]
    for name, index in indexed[1:]:
        first, expected = indexed[0]
        if len(index) == len(expected) and not index.equals(expected):
            raise ValueError(
                f"the indexes of {first} and {name} differ, so their rows may be in different "
                f"orders; give {name}.loc[{first}.index] to pair them by label, or "
                f"{name}.to_numpy() to pair them by position"
            )


def holds(frame: Any, column: Any) -> bool:
    """Whether a series is one of the frame's own columns, by name and by value."""
    kind, name = series_library(column), getattr(column, "name", None)
    if kind is None or kind != library(frame) or name is None or name not in frame.columns:
        return False
    return bool(frame[name].equals(column))


def check_response(X: Any, y: Any) -> None:
    if holds(X, y):
        raise ValueError(
            f"the response {y.name!r} is among the columns of X, so it would predict itself; "
            "drop it from X, or give its name as y"
        )


def like(new: Any, columns: dict[str, Any]) -> Any:
    """A frame in the library of ``new``, and with its index. For arrays that is pandas, if it is
    installed."""
    match library(new):
        case "polars":
            polars = sys.modules["polars"]
            texts = {name: polars.String for name, own in columns.items() if isinstance(own, list)}
            return polars.DataFrame(columns, schema_overrides=texts, nan_to_null=True)
        case "pyarrow":
            arrow = sys.modules["pyarrow"]
            arrays = [
                arrow.array(own, "string" if isinstance(own, list) else None, from_pandas=True)
                for own in columns.values()
            ]
            return arrow.table(arrays, names=list(columns))
    if importlib.util.find_spec("pandas") is None:
        return columns
    is_indexed = library(new) or series_library(new) == "pandas"
    index = new.index if is_indexed and len(new) == len(columns["note"]) else None
    return importlib.import_module("pandas").DataFrame(columns, index=index)
