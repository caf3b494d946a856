"""Frames, arrays and single columns, gathered into the one table that the extension reads."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _frames, _inputs
from ._cells import Cells, cells

#: The number of rows, and each column's name, kind, cells and labels.
LaidOut = tuple[int, list[tuple[Any, ...]]]

_UNREAD = Cells("number", None, [])


def is_table(values: object) -> bool:
    """Whether this has named columns: it is a frame, or a dictionary of columns."""
    return _frames.library(values) is not None or isinstance(values, Mapping)


def is_name(value: object, X: Any) -> bool:
    """Whether ``value`` names a column, and does not hold one."""
    if isinstance(value, str):
        return True
    return isinstance(value, int | np.integer) and value in (_inputs.names_of(X) or ())


def name_list(names: Hashable | Iterable[Hashable] | None) -> list[str]:
    if names is None:
        return []
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return [str(name) for name in ([names] if is_one else names)]  # type: ignore[union-attr]


class Table:
    """Named columns, each still in its own library. Only those that a model needs get converted."""

    def __init__(self, names: Iterable[Hashable], columns: Iterable[Any], rows: int | None) -> None:
        self.names, self.columns, self.rows = [str(name) for name in names], list(columns), rows

    @classmethod
    def of(cls, X: Any, names: Sequence[Hashable] | None = None) -> "Table":
        """``names`` are for an array's columns, which are else x0, x1 and so on."""
        if X is None:
            return cls([], [], None)
        if isinstance(X, Mapping):
            table = cls([], [], None)
            for name, values in X.items():
                table.put(str(name), values)
            return table
        if _frames.library(X):
            return cls(_inputs.names_of(X) or (), _frames.series(X), len(X))
        if _frames.series_library(X) and not _frames.is_numeric(X):
            return cls(names or [getattr(X, "name", None) or "x0"], [X], len(X))
        x = _inputs.matrix(_inputs.floats(X, "X"), "X")
        if names is not None and len(names) != x.shape[1]:
            raise ValueError(f"expected {len(names)} columns in X, found {x.shape[1]}")
        return cls(names or array_names(x.shape[1]), x.T, len(x))

    def put(self, name: str, values: Any) -> None:
        """Adds a column, in place of any that has its name."""
        if not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
            found = getattr(values, "shape", type(values).__name__)
            raise ValueError(f"expected one value a row for {name}, found {found}")
        if self.rows is None:
            self.rows = len(values)
        if len(values) != self.rows:
            raise ValueError(f"expected {self.rows} rows in {name}, as in X, found {len(values)}")
        if name in self.names:
            self.columns[self.names.index(name)] = values
        else:
            self.names.append(name)
            self.columns.append(values)

    def add(self, values: Any, usual: str, own: object = None) -> str:
        """Adds a column under its own name or, if that is taken, under the usual one."""
        own = own or getattr(values, "name", None)
        # New rows that lack a column are searched for it in any letter case and spacing.
        taken = {_folded(name) for name in self.names}
        name = own if isinstance(own, str) and own and _folded(own) not in taken else usual
        while _folded(name) in taken:
            name += " (given)"
        self.put(name, values)
        return name

    def drop(self, names: Iterable[str]) -> None:
        """Of any columns that would be found under these names."""
        dropped = {_folded(name) for name in names}
        kept = [j for j, name in enumerate(self.names) if _folded(name) not in dropped]
        self.names, self.columns = [self.names[j] for j in kept], [self.columns[j] for j in kept]

    def named(self, keys: list[str]) -> list[str]:
        """A whole number that is no column's name is a position, from 0."""
        positions = {str(position): name for position, name in enumerate(self.names)}
        if unknown := [k for k in keys if k.isdigit() and k not in self.names + list(positions)]:
            raise ValueError(f"expected a position below {len(self.names)}, found {unknown[0]}")
        return [key if key in self.names else positions.get(key, key) for key in keys]

    def column(self, name: Hashable) -> Any:
        if str(name) not in self.names:
            raise ValueError(f"expected a column {name!r}, found {self.names}")
        return self.columns[self.names.index(str(name))]

    def lay_out(self, wanted: Mapping[int, str]) -> LaidOut:
        def column(position: int) -> Cells:
            want = wanted.get(position)
            try:
                return _UNREAD if want is None else cells(self.columns[position], want)
            except (TypeError, ValueError):
                if want != "if readable":
                    raise
                return _UNREAD

        # With no columns at all every row is alike, so one will do.
        rows = 1 if self.rows is None else self.rows
        return rows, [(name, *column(position)) for position, name in enumerate(self.names)]


def groups(values: Any) -> Any:
    """Labels that came beside X are told apart exactly, so those that a table would merge or take
    for missing are numbered instead."""
    codes = _inputs.group_codes(values)
    assert codes is not None
    if np.asarray(values[:1] if hasattr(values, "shape") else ()).dtype.kind in "biu":
        return values
    labels = dict(zip(codes.tolist(), values, strict=True)).values()
    loose = {_folded(re.sub(r"[.,]0*$", "", str(label).strip())) for label in labels}
    return values if len(loose - {""}) == len(labels) else codes


def array_names(width: int) -> list[str]:
    return [f"x{j}" for j in range(width)]


def _folded(name: str) -> str:
    return "".join(name.lower().replace("_", " ").split())


def responses(y: Any) -> list[tuple[Hashable, Any]]:
    """Each response's own name, if it has one, and its column."""
    if _frames.library(y):
        return list(zip(_inputs.names_of(y) or (), _frames.series(y), strict=True))
    if _frames.series_library(y):
        return [(getattr(y, "name", None), y)]
    return [(None, column) for column in np.transpose(_inputs.matrix(_inputs.floats(y, "y"), "y"))]
