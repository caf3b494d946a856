"""The figure of a certificate. It needs matplotlib."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ._certificate import Certificate

_MOST_STEPS = 2000


def coverage(certificate: Certificate, ax: Axes | None) -> Axes:
    ax = ax or plt.subplots()[1]
    count = certificate.observations
    orders = np.unique(np.linspace(1, count, _MOST_STEPS).astype(int))
    curves = [
        (
            certificate.inflated_costs,
            count + 1,
            f"guaranteed ({certificate.bound})",
            "#0072b2",
            "-",
        ),
        (certificate.costs, count, "raw empirical (no guarantee)", "#d55e00", "--"),
    ]
    for costs, whole, label, colour, line in curves:
        errors = np.sqrt(np.sort(costs)[orders - 1])
        ax.step(errors, orders / whole, where="post", label=label, color=colour, linestyle=line)
    ax.axhline(certificate.level, color="0.3", linestyle=":", label=f"level {certificate.level}")
    if certificate.unbounded_reason is None:
        ax.axvline(certificate.radius, color="0.3", linestyle=":")
    ax.set(xlabel="threshold on the error", ylabel="probability", ylim=(0, 1.02))
    ax.legend(loc="lower right")
    return ax
