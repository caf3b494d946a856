"""Pickles of format 1 open by calling ``Certificate`` in this module."""

from . import _fitted, _inputs, _native
from ._inputs import Columns, Floats


def Certificate(
    stored: _native.Certificate,
    _threshold: tuple[float, str | None],
    level: str,
    columns: Columns,
    fitted: tuple[Floats, Floats, Floats | None] | None,
    is_grouped: bool,
) -> _fitted.Certificate:
    arrays = _inputs.aligned(fitted and (*fitted, None))
    return _fitted.Certificate._of_format_1(
        stored.state(), level, tuple(columns), is_grouped, arrays
    )
