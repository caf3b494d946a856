"""Kernel-density conformal sets (Lei, Robins and Wasserman, 2013)."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _inputs, _native
from ._inputs import Floats, Level

KernelName = Literal["gaussian", "epanechnikov"]
Region = Literal["exact", "inner", "outer"]

_MOST_SAMPLES = 10_000_000


class Volume(NamedTuple):
    value: float
    standard_error: float


class KernelSet:
    """A set that holds the next point with probability at least ``level``.

    Parameters
    ----------
    points : array or frame of shape (points, dimensions), or a vector for one dimension
    bandwidth : a number, one for each axis, or a covariance matrix
        Fix it before you see the points, or use :meth:`tuned`.
    level : float, Fraction or str
    kernel : {"gaussian", "epanechnikov"}

    Examples
    --------
    >>> grid = [(i, j) for i in range(10) for j in range(10)]
    >>> KernelSet(grid, bandwidth=1.0, level=0.9).contains([(4.5, 4.5), (12, 4.5)])
    array([ True, False])
    """

    def __init__(
        self,
        points: ArrayLike,
        bandwidth: ArrayLike = 0.3,
        level: Level = 0.95,
        kernel: KernelName = "gaussian",
    ) -> None:
        self._build(points, kernel, [bandwidth], level, None, 0)

    @classmethod
    def tuned(
        cls,
        points: ArrayLike,
        bandwidths: Iterable[ArrayLike] | None = None,
        level: Level = 0.95,
        kernel: KernelName = "gaussian",
        method: Literal["split", "bonferroni"] = "split",
        seed: int = 0,
    ) -> "KernelSet":
        """The set whose bandwidth gives the least volume, with the guarantee kept.

        ``"split"`` chooses on a random half and builds the set from the other; with no
        ``bandwidths`` it tries multiples of the spread on each axis. ``"bonferroni"`` uses all the
        points, and divides the miscoverage among the ``bandwidths``.
        """
        if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**64):
            raise ValueError(f"expected a whole number of 0 or more for the seed, found {seed!r}")
        if not isinstance(bandwidths, Iterable | None):
            raise TypeError(f"expected a list of bandwidths, found {bandwidths!r}")
        tuned = cls.__new__(cls)
        tuned._build(points, kernel, bandwidths, level, str(method), seed)
        return tuned

    def _build(
        self,
        points: ArrayLike,
        kernel: str,
        bandwidths: Iterable[ArrayLike] | None,
        level: Level,
        tuning: str | None,
        seed: int,
    ) -> None:
        # Copied, so that a pickle builds this set again whatever becomes of the caller's arrays.
        own = _inputs.matrix(_inputs.floats(points, "the points"), "the points").copy()
        widths = None
        if bandwidths is not None:
            widths = [_inputs.floats(width, "the bandwidth").copy() for width in bandwidths]
        self._names = _inputs.names_of(points)
        self._arguments = (own, kernel, widths, str(level), tuning, seed)
        self._native = _native.KernelSet(*self._arguments)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._names, self._arguments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._names, self._arguments = state
        self._native = _native.KernelSet(*self._arguments)

    @property
    def level(self) -> float:
        """The probability that was asked for."""
        return _native.rank_of(self._arguments[3], 0)[0]

    @property
    def coverage(self) -> float:
        """The probability that the exact and outer sets guarantee, which is at least the level."""
        return self._native.coverage()

    @property
    def bandwidth(self) -> float | Floats:
        """As given, or as tuned."""
        bandwidth = self._native.bandwidth()
        return bandwidth if bandwidth.ndim else float(bandwidth)

    def contains(self, candidates: ArrayLike, region: Region = "exact") -> NDArray[np.bool_]:
        """Whether each row is in the set. Inner ⊆ exact ⊆ outer; the inner has no guarantee."""
        return self._native.contains(self._candidates(candidates), region)

    def p_value(self, candidates: ArrayLike) -> Floats:
        """A valid p-value for each row."""
        return self._native.p_values(self._candidates(candidates))

    def volume(self, region: Region = "exact", samples: int = 20_000) -> Volume:
        """The volume and its standard error, from about ``samples`` seeded tests of membership."""
        if not 0 < samples <= _MOST_SAMPLES:
            raise ValueError(f"expected 1 to {_MOST_SAMPLES} samples, found {samples}")
        return Volume(*self._native.volume(region, int(samples)))

    def _candidates(self, candidates: ArrayLike) -> Floats:
        _inputs.check_names(self._names, candidates, "the candidates")
        return _inputs.matrix(_inputs.floats(candidates, "the candidates"), "the candidates")

    def __repr__(self) -> str:
        points, kernel = self._arguments[:2]
        return (
            f"<KernelSet coverage={self.coverage:.6g}, kernel={kernel!r}, "
            f"bandwidth={np.asarray(self.bandwidth).tolist()}, points={points.shape}>"
        )
