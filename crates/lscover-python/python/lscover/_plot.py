"""The figure of a certificate. It needs matplotlib."""

import importlib
from typing import TYPE_CHECKING

import numpy as np

from ._guarantee import Guarantee
from ._inputs import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_STEPS = 2000


def coverage(certificate: Guarantee, raw: Floats, inflated: Floats, ax: "Axes | None") -> "Axes":
    radius, is_ranked = certificate.radius, ~np.isnan(inflated)
    ax = ax or importlib.import_module("matplotlib.pyplot").subplots()[1]
    count = int(is_ranked.sum())
    orders = np.unique(np.linspace(1, count, _MOST_STEPS).astype(int))
    curves = [
        (
            inflated[is_ranked],
            count + 1,
            f"guaranteed ({certificate.bound or 'held out'})",
            "#0072b2",
            "-",
        ),
        (raw[is_ranked], count, "raw empirical (no guarantee)", "#d55e00", "--"),
    ]
    for costs, whole, label, colour, line in curves:
        errors = np.sqrt(np.sort(costs)[orders - 1])
        ax.step(errors, orders / whole, where="post", label=label, color=colour, linestyle=line)
    ax.axhline(certificate.level, color="0.3", linestyle=":", label=f"level {certificate.level}")
    if certificate.unbounded_reason is None:
        ax.axvline(radius, color="0.3", linestyle=":")
    ax.set(xlabel="threshold on the error", ylabel="probability", ylim=(0, 1.02))
    ax.legend(loc="lower right")
    return ax
