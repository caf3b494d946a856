"""Kernel-density conformal sets (Lei, Robins and Wasserman, 2013), and bands made from them."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _frames, _inputs, _native, _pickles
from ._inputs import Floats, Level

KernelName = Literal["gaussian", "epanechnikov"]
Region = Literal["exact", "inner", "outer"]
#: For each row, disjoint intervals in increasing order. There may be none.
Slices = list[list[tuple[float, float]]]

_MOST_SAMPLES = 10_000_000


class Volume(NamedTuple):
    value: float
    standard_error: float


class KernelSet:
    """A set that holds the next point with probability at least ``level``.

    Parameters
    ----------
    points : array or frame of shape (points, dimensions), or a vector for one dimension
    bandwidth : a number, one for each axis, or a covariance matrix, optional
        Fix it before you see the points, or use :meth:`tuned`. By default it follows the spread of
        a pilot on each axis, which keeps the guarantee.
    level : float, Fraction or str
    kernel : {"gaussian", "epanechnikov"}
    seed : int
        Draws the pilot.

    Examples
    --------
    >>> grid = [(i, j) for i in range(10) for j in range(10)]
    >>> KernelSet(grid, bandwidth=1.0, level=0.9).contains([(4.5, 4.5), (12, 4.5)])
    array([ True, False])
    """

    def __init__(
        self,
        points: ArrayLike,
        bandwidth: ArrayLike | None = None,
        level: Level = 0.95,
        kernel: KernelName = "gaussian",
        seed: int = 0,
    ) -> None:
        self._build(points, kernel, None if bandwidth is None else [bandwidth], level, None, seed)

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
        names: _inputs.Names = None,
    ) -> None:
        # Copied, so that a pickle builds this set again whatever becomes of the caller's arrays.
        own = _inputs.matrix(_inputs.floats(points, "the points"), "the points").copy()
        widths = None
        if bandwidths is not None:
            widths = [_inputs.floats(width, "the bandwidth").copy() for width in bandwidths]
        self._names = names or _inputs.names_of(points)
        self._arguments = (own, kernel, widths, str(level), tuning, _inputs.seed(seed))
        self._native = _native.KernelSet(*self._arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickles.sealed(KernelSet, {"names": self._names, "arguments": self._arguments})

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> "KernelSet":
        restored = cls.__new__(cls)
        restored.__setstate__((state["names"], state["arguments"]))
        return restored

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        names, (points, kernel, widths, level, tuning, seed) = state
        self._build(points, kernel, widths, level, tuning, seed, names)

    @property
    def level(self) -> float:
        """The probability that was asked for."""
        return _native.level_value(self._arguments[3])

    @property
    def coverage(self) -> float:
        """The probability that the exact and outer sets guarantee, which is at least the level."""
        return self._native.coverage()

    @property
    def bandwidth(self) -> float | Floats:
        """As given, or as chosen."""
        bandwidth = self._native.bandwidth()
        return bandwidth if bandwidth.ndim else float(bandwidth)

    def contains(self, candidates: ArrayLike, region: Region = "exact") -> NDArray[np.bool_]:
        """Whether each row is in the set. Inner ⊆ exact ⊆ outer; the inner has no guarantee."""
        return self._native.contains(self._candidates(candidates), region)

    def p_value(self, candidates: ArrayLike) -> Floats:
        """A valid p-value for each row."""
        return self._native.p_values(self._candidates(candidates))

    def slices(self, X: ArrayLike, region: Region = "exact") -> Slices:
        """For each row, which has all the coordinates but the last, the values of the last that the
        set holds. The ends err outward, by about a thousandth of a bandwidth."""
        return self._native.slices(_inputs.rows(X, self._names and self._names[:-1], "X"), region)

    def volume(self, region: Region = "exact", samples: int = 20_000) -> Volume:
        """The volume and its standard error, from about ``samples`` seeded tests of membership."""
        if not 0 < samples <= _MOST_SAMPLES:
            raise ValueError(f"expected 1 to {_MOST_SAMPLES} samples, found {samples}")
        return Volume(*self._native.volume(region, int(samples)))

    def _candidates(self, candidates: ArrayLike) -> Floats:
        return _inputs.rows(candidates, self._names, "the candidates")

    def __repr__(self) -> str:
        points, kernel = self._arguments[:2]
        return (
            f"<KernelSet coverage={self.coverage:.6g}, kernel={kernel!r}, "
            f"bandwidth={np.asarray(self.bandwidth).tolist()}, points={points.shape}>"
        )


class KernelBand:
    """For each new row, a union of intervals that holds its response (Lei and Wasserman, 2014).

    It is the slice of the kernel set of the points ``(x, y)``, for up to five features.

    Parameters
    ----------
    X, y : the features, and one response
    bandwidth : optional
        As for :class:`KernelSet`, of the features and then the response. Else a pilot chooses.
    level, kernel, seed : as for :class:`KernelSet`
    local : bool
        Whether the level holds within each of some bins of X, and not just on average.

    Examples
    --------
    >>> i = np.arange(300)
    >>> band = KernelBand(i // 2, np.where(i % 2, 5, -5) + np.sin(i), level=0.9, local=True)
    >>> len(band.slices([70])[0])
    2
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        bandwidth: ArrayLike | None = None,
        level: Level = 0.95,
        kernel: KernelName = "gaussian",
        local: bool = False,
        seed: int = 0,
    ) -> None:
        _frames.check_indexes(X=X, y=y)
        x, responses = _inputs.rows(X, None, "X").copy(), _inputs.vector(y, "y").copy()
        width = None if bandwidth is None else _inputs.floats(bandwidth, "the bandwidth").copy()
        settings = str(level), kernel, bool(local), _inputs.seed(seed)
        self._names, self._arguments = _inputs.names_of(X), (x, responses, width, *settings)
        self._native = _native.KernelBand((x, responses), width, *settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickles.sealed(KernelBand, {"names": self._names, "arguments": self._arguments})

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> "KernelBand":
        restored = cls(*state["arguments"])
        restored._names = state["names"]
        return restored

    @property
    def bandwidth(self) -> float | Floats:
        """As given, or as chosen."""
        bandwidth = self._native.bandwidth()
        return bandwidth if bandwidth.ndim else float(bandwidth)

    def slices(self, X: ArrayLike) -> Slices:
        """The intervals of each row. A bin with too few rows for the level gives the whole line."""
        return self._native.slices(_inputs.rows(X, self._names, "X"))

    def bins(self, X: ArrayLike) -> list[int]:
        """For each row, the bin within which the level holds, from 0."""
        return self._native.bins(_inputs.rows(X, self._names, "X"))
