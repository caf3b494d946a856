"""Fitting and certifying data that are in memory."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from . import _inputs, _native
from ._certificate import Certificate
from ._inputs import BoundName, Level


def certify(
    X: ArrayLike | None,
    y: ArrayLike,
    level: Level = 0.95,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
    fit_intercept: bool = True,
    bound: BoundName = "auto",
) -> Certificate:
    """Fits least squares, and bounds the squared error of the next observation.

    Parameters
    ----------
    X : array or frame of shape (rows, features), a vector for one feature, or None
        A float64 array is not copied, whatever its order.
    y : array or frame of shape (rows,) or (rows, responses)
    level : float, Fraction or str
        The probability with which the threshold must hold.
    groups : labels of shape (rows,), optional
        Rows with one label form one observation, and the threshold is on the next group's cost.
    sample_weight : array of shape (rows,), optional
        Multiplies each row's cost. It is part of the observation, and not a count of repeats.
    ridge : float
        Adds ``ridge * ‖coef‖²`` to the sum of squares. Tuning it on these data voids the guarantee.
    fit_intercept : bool
    bound : {"auto", "mirror", "refined", "theorem1"}
        ``"auto"`` is ``"mirror"``, the tightest, or ``"refined"`` with groups.

    Raises
    ------
    ValueError, TypeError
        On bad input, naming its row and column, from 0. An unbounded threshold is no error.

    Examples
    --------
    >>> certify(None, [0, 1, 2, 5], level=0.8)
    <Certificate level=0.8, bound='mirror', observations=4, rank=1, threshold=25, radius=5>
    >>> certify(None, [0, 1, 2, 5]).unbounded_reason
    'this level needs at least 19 observations, and there are 4'
    """
    data, columns = _inputs.observations(X, y, sample_weight)
    codes, text = _inputs.group_codes(groups), str(level)
    ridge = _inputs.number(ridge, "ridge")
    named = None if bound == "auto" else bound
    try:
        native, threshold = _native.certify(data, codes, text, bool(fit_intercept), ridge, named)
    except ValueError as error:
        _inputs.name_the_column(error, columns)
        raise
    has_exact_intervals = codes is None and data[1] is not None and data[1].shape[1] == 1
    fitted = data if has_exact_intervals else None
    return Certificate(native, threshold, text, columns, fitted, codes is not None)


def certify_blocks(
    X: Iterable[ArrayLike],
    y: Iterable[ArrayLike],
    level: Level = 0.95,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
    fit_intercept: bool = False,
    bound: BoundName = "auto",
) -> Certificate:
    """Certifies the paper's observations: matrices ``X[i]`` and vectors ``y[i]`` of any heights.

    The cost of a block is ``‖y[i] - X[i] @ coef‖²``. As in the paper there is no intercept unless
    asked for, and ``sample_weight`` has one weight a block. The rest is as in :func:`certify`.

    >>> places = [[0, 0], [1, 1], [2, 2], [5, 5]]
    >>> certificate = certify_blocks([np.eye(2)] * 4, places, level=0.8)
    >>> certificate.coef.round(6), round(certificate.threshold, 2)
    (array([2., 2.]), 67.59)
    """
    blocks = list(X)
    names = next(filter(None, map(_inputs.names_of, blocks)), None)
    xs = []
    for index, block in enumerate(blocks):
        _inputs.check_names(names, block, f"block {index} of X")
        xs.append(_inputs.floats(block, f"block {index} of X"))
    ys = [_inputs.floats(block, f"block {index} of y") for index, block in enumerate(y)]
    if len(xs) != len(ys) or not xs:
        raise ValueError(
            f"expected as many blocks in y as in X, and some; found {len(ys)} and {len(xs)}"
        )
    for index, (x, responses) in enumerate(zip(xs, ys, strict=True)):
        is_alike = x.shape[1:] == xs[0].shape[1:] and responses.shape[1:] == ys[0].shape[1:]
        if not (x.ndim == 2 and len(x) > 0 and responses.shape[:1] == x.shape[:1] and is_alike):
            raise ValueError(
                f"expected block {index} to be a matrix as wide as the others, with rows, and a "
                f"response for each; found shapes {x.shape} and {responses.shape}"
            )
    sizes = [len(x) for x in xs]
    groups = np.repeat(np.arange(len(xs)), sizes)
    weights = _inputs.weights(sample_weight)
    if weights is not None and len(weights) != len(xs):
        raise ValueError(f"expected {len(xs)} weights, one a block, found {len(weights)}")
    stacked = np.concatenate(xs), np.concatenate(ys)
    try:
        by_row = None if weights is None else weights[groups]
        certificate = certify(*stacked, level, groups, by_row, ridge, fit_intercept, bound)
    except ValueError as error:
        if hasattr(error, "place"):
            row = error.place[1]
            place = f"block {groups[row]}, row {row - sum(sizes[: groups[row]])}"
            error.args = (str(error).replace(f"row {row}", place),)
        raise
    certificate._name_features(names)
    return certificate
