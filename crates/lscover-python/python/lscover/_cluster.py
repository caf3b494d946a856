"""The passes over a cluster's partitions. Each sends back small messages, which merge."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from . import _inputs, _native, _roles
from ._inputs import Columns
from ._partitions import Partition, Partitioned
from ._roles import Keywords

# Messages that one task merges.
_FAN_IN = 8


@dataclass
class AsArrays:
    """Reads a partition that holds nothing but numbers, with no copy."""

    intercept: bool
    ridge: float
    bound: str

    def read(self, part: Partition) -> tuple[tuple[Any, ...], Columns, int]:
        """The first arguments of a step, the columns, and a checksum of the rows."""
        data, columns = _inputs.observations(*part.split())
        settings = self.intercept, self.ridge, self.bound
        return (data, settings), columns, _checksum(data[:3], is_ordered=False)


@dataclass
class AsTable:
    """Reads a partition as a table."""

    formula: str | None
    options: Keywords
    #: Whether rows are set aside by their positions, which must then be the same at each reading.
    is_ordered: bool = False

    def problem(self, part: Partition) -> _roles.Problem:
        parts = {what: own for what, own in part.others.items() if what != "y"}
        own = _roles.checked_problem(part.X, part.others["y"], self.formula, parts, self.options)
        # All partitions must read the same columns, whatever their sizes.
        return own._replace(keywords=own.keywords | {"inspects_all": False})

    def read(self, part: Partition) -> tuple[tuple[Any, ...], Columns, int]:
        problem = self.problem(part)
        table = problem.laid_out()
        cells = (_steady(own, labels) for _, _, own, labels in table[1] if own is not None)
        return (problem.keywords, table), problem.columns, _checksum(cells, self.is_ordered)


def _steady(cells: Any, labels: list[str]) -> Any:
    """A label's code depends on the order of the rows, and its hash does not."""
    hashes = np.array([*(zlib.crc32(label.encode(errors="replace")) for label in labels), -1.0])
    return hashes[np.nan_to_num(cells, nan=-1).astype(np.intp)] if labels else cells


def _checksum(columns: Iterable[Any], is_ordered: bool) -> int:
    given = [_inputs.matrix(values, "a column") for values in columns if values is not None]
    return _native.checksum(given, is_ordered)


Step = Callable[..., Any]


def _task(
    step: Step, reader: AsArrays | AsTable, part: Partition, known: int | None, *extra: Any
) -> tuple[Any, int]:
    try:
        part.check_pairing()
        rows, columns, checksum = reader.read(part)
        if known not in (None, checksum):
            raise ValueError(
                "the rows differ from one reading to the next; persist one frame that holds all "
                "the columns, and name y among them"
            )
        return step(rows, columns, *extra), checksum
    except ValueError as error:
        kind = _native.MissingCell if isinstance(error, _native.MissingCell) else ValueError
        raise kind(f"in partition {part.index}: {error}") from None


def _tallies(rows: Any, _: Columns) -> bytes:
    return _native.tallies(*rows)


def _roll(rows: Any, _: Columns, verdict: bytes) -> bytes:
    return _native.roll(rows[0], rows[1], verdict)


def _sample(rows: Any, _: Columns, verdict: bytes, share: bytes) -> bytes:
    return _native.sample(rows[0], rows[1], verdict, share)


def _factor(rows: Any, columns: Columns, *own: Any) -> tuple[bytes, int]:
    count = len(rows[0][0]) if isinstance(rows[0], tuple) else rows[1][0]
    return _native.factor((*rows, *own), columns.place), count


def _sketch(rows: Any, _: Columns, question: tuple[Any, ...], *own: Any) -> bytes:
    return _native.sketch((*rows, *own), *question)


def _evidence(rows: Any, _: Columns, question: tuple[Any, ...], *own: Any) -> bytes:
    return _native.evidence((*rows, *own), *question)


def _shared(value: Any) -> Any:
    """One copy for each worker, and not one for each task."""
    return delayed(value, traverse=False, pure=False)


def _merged(step: str, messages: list[Delayed]) -> Delayed:
    """Merges in a fixed tree, so that the result does not depend on which worker is faster."""
    while len(messages) > 1:
        starts = range(0, len(messages), _FAN_IN)
        messages = [delayed(_native.merge)(step, messages[i : i + _FAN_IN]) for i in starts]
    return messages[0]


class Cluster:
    """Partitions that are fitted at once, and can then be asked for any level and side."""

    def __init__(self, data: Partitioned, reader: AsArrays | AsTable) -> None:
        self._parts, self._reader = data.parts, reader
        self._checksums: Sequence[int | None] = [None] * len(data.parts)
        #: What follows each partition's rows among the arguments of a step.
        self._own: Sequence[tuple[Any, ...]] = [(0,)] * len(data.parts)
        if isinstance(reader, AsArrays):
            factor, sizes = self._factors()
            self._own = [(first,) for first in itertools.accumulate(sizes[:-1], initial=0)]
            self.model = _native.solve(factor, reader.intercept, reader.ridge, reader.bound)
        else:
            agreed = self._agree(reader, reader.problem(data.empty))
            self.model = agreed.solve(self._factors()[0])

    def prepare(self, levels: list[str], side: str) -> None:
        """One pass places each order statistic in a window, and another reads what lies there."""
        predictor = _native.ship(self.model)
        sketch = self._ask("sketch", _sketch, (predictor, levels, side))
        windows = _native.windows(self.model, sketch)
        _native.accept(self.model, self._ask("evidence", _evidence, (predictor, windows)))

    def _ask(self, name: str, step: Step, question: tuple[Any, ...]) -> bytes:
        shared = _shared(question)
        tasks = self._tasks(step, [(shared, *own) for own in self._own])
        return bytes(_merged(name, [task[0] for task in tasks]).compute())

    def _agree(self, reader: AsTable, empty: _roles.Problem) -> _native.Agreed:
        agreement, count = _native.Agreement(empty.keywords, empty.table.names), len(self._parts)
        reader.is_ordered = agreement.has_pilot()
        tallies = self._gather(_tallies, [()] * count) if agreement.needs_verdict() else []
        verdict = agreement.verdict(tallies)
        rolls = self._gather(_roll, [(verdict,)] * count)
        shares, is_sampled = zip(*agreement.shares(rolls), strict=True)
        tasks = self._tasks(_sample, [(verdict, share) for share in shares])
        samples = dask.compute(
            *(t[0] if own else None for t, own in zip(tasks, is_sampled, strict=True))
        )
        agreed, blueprint, settled = agreement.settle(verdict, rolls, shares, samples)
        shared = _shared(blueprint)
        self._own = [(shared, share) for share in settled]
        return agreed

    def _factors(self) -> tuple[bytes, Sequence[int]]:
        tasks = self._tasks(_factor, self._own)
        factor, sizes, self._checksums = dask.compute(
            _merged("factor", [task[0][0] for task in tasks]),
            [task[0][1] for task in tasks],
            [task[1] for task in tasks],
        )
        return factor, sizes

    def _gather(self, step: Step, extras: Sequence[tuple[Any, ...]]) -> list[bytes]:
        messages, self._checksums = zip(*dask.compute(*self._tasks(step, extras)), strict=True)
        return list(messages)

    def _tasks(self, step: Step, extras: Sequence[tuple[Any, ...]]) -> list[Any]:
        each, reader = zip(self._parts, self._checksums, extras, strict=True), _shared(self._reader)
        return [delayed(_task)(step, reader, part, known, *extra) for part, known, extra in each]
