"""Certifying data that are spread over a cluster. It needs the extra ``lscover[dask]``.

Workers read their partitions several times, and send back factors and counts. The only rows that
travel are those of a pilot, and the few that can decide the end of an interval.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, Literal

from . import _certify, _inputs, _native, _pickles, _roles
from ._cluster import AsArrays, AsTable, Cluster
from ._guarantee import Guarantee
from ._inputs import BoundName, Columns, Level, Side
from ._partitions import Partitioned, partitions

__all__ = ["PartitionedCertificate", "certify"]


class PartitionedCertificate(Guarantee):
    """A :class:`lscover.Guarantee` that holds none of the rows.

    For another level or side it reads the partitions again. Its pickle has only its own.
    """

    _cluster: Cluster | None = None
    #: Fits arrays again as a table, from which reports and files are made.
    _as_table: Callable[[], "PartitionedCertificate"] | None = None

    def __init__(
        self, cluster: Cluster, levels: list[str], side: str, columns: Columns, is_table: bool
    ) -> None:
        self._cluster, self._model, self._is_table = cluster, cluster.model, is_table
        self._levels, self._side, self._columns = levels, side, columns
        cluster.prepare(levels, side)
        self._prepared = {(_native.level_value(level), side) for level in levels}

    @cached_property
    def _table(self) -> "PartitionedCertificate":
        if self._is_table:
            return self
        if self._as_table is None:
            raise ValueError("a pickle of a cluster's arrays holds too little for this")
        return self._as_table()

    def _table_model(self, levels: Iterable[str] = (), side: str | None = None) -> _native.Model:
        for level in levels:
            self._table._prepare(level, side)
        return self._table._model

    def _prepare(self, level: str, side: str | None) -> None:
        question = _native.level_value(level), side or self._side
        if self._cluster is not None and question not in self._prepared:
            self._cluster.prepare([level], question[1])
            self._prepared.add(question)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {
            "model": self._model.state(self._levels, self._side),
            "question": (self._levels, self._side),
            "columns": tuple(self._columns),
            "is_table": self._is_table,
            "unbounded_reason": self.unbounded_reason,
        }
        return _pickles.sealed(PartitionedCertificate, state)

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> "PartitionedCertificate":
        self, stored = cls.__new__(cls), state["model"]
        self._levels, self._side = state["question"]
        self._columns, self._is_table = Columns(*state["columns"]), state["is_table"]
        self._model = (
            _native.load(stored) if self._is_table else _native.restore_arrays(stored, None)
        )
        self.unbounded_reason = state["unbounded_reason"]
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Opens a pickle of format 1."""
        (fit, bound, rows), level = state["_known"], state["_level"]
        self._levels, self._side, self._is_table = [level], "both", False
        self._columns, self.unbounded_reason = state["_columns"], state["unbounded_reason"]
        self._model = fit.model(self._columns.is_weighted, bound, rows, level, state["threshold"])


def certify(
    X: Any,
    y: Any = None,
    level: Level | Iterable[Level] = 0.95,
    *,
    data: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    ridge: float | Literal["auto"] = 0.0,
    fit_intercept: bool = True,
    bound: BoundName = "auto",
    by: Any = None,
    side: Side = "both",
    confidence: Level | None = None,
    learn: bool = False,
    seed: int = 0,
    missing: Literal["drop", "keep"] | None = None,
    ignore: Hashable | Iterable[Hashable] | None = None,
    categorical: Hashable | Iterable[Hashable] | None = None,
    letter_case: Literal["ignore", "keep"] = "ignore",
) -> PartitionedCertificate:
    """As :func:`lscover.certify`, for a Dask array or data frame.

    It runs on the active scheduler, such as a ``distributed.Client``. With a frame, name ``y`` and
    the other columns: given apart, they are refused unless their rows are sure to match those of
    ``X``. Each group must lie in one partition.

    >>> import dask.array as da
    >>> y = da.from_array([0.0, 1.0, 2.0, 5.0], chunks=3)
    >>> round(certify(da.ones((4, 1), chunks=2), y, 0.8, fit_intercept=False).threshold, 6)
    25.0
    """
    formula = None
    if data is not None or y is None or isinstance(X, str):
        X, y, formula = _certify.read_formula(X, y, data)
    model = {
        "confidence": confidence,
        "learn": learn,
        "missing": missing,
        "ignore": ignore,
        "categorical": categorical,
        "letter_case": letter_case,
    }
    options = _roles.keywords(
        levels=level,
        ridge=ridge,
        intercept=fit_intercept,
        bound=bound,
        side=side,
        seed=seed,
        **model,
    )
    _native.check_settings(options, groups is not None)
    parts = partitions(X, {"y": y, "weight": sample_weight, "group": groups, "by": by})

    def as_table() -> PartitionedCertificate:
        return _of_table(parts, AsTable(formula, options))

    is_plain = all(options[name] == _roles.DEFAULTS[name] for name in model) and ridge != "auto"
    if is_plain and formula is groups is by is None and _holds_numbers(parts):
        try:
            cluster = Cluster(parts, AsArrays(options["intercept"], float(options["ridge"]), bound))
        except _native.MissingCell:
            if _inputs.names_of(X) is None:
                raise
        else:
            columns = _inputs.observations(*parts.empty.split())[1]
            certificate = PartitionedCertificate(cluster, options["levels"], side, columns, False)
            certificate._as_table = as_table
            return certificate
    certificate = as_table()
    _certify.warn_of_omissions(certificate._model, options, stacklevel=3)
    return certificate


def _holds_numbers(parts: Partitioned) -> bool:
    try:
        return _certify.is_array_like(*parts.empty.split())
    except KeyError:
        # Read as a table, an unknown name gets a better message.
        return False


def _of_table(parts: Partitioned, reader: AsTable) -> PartitionedCertificate:
    columns, cluster = reader.problem(parts.empty).columns, Cluster(parts, reader)
    is_vector = columns.is_vector and len(cluster.model.roles()["responses"]) == 1
    return PartitionedCertificate(
        cluster, *cluster.model.question(), columns._replace(is_vector=is_vector), True
    )
