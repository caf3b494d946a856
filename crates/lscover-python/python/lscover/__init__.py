"""How large can the error of a least-squares fit be on the next observation?

:func:`certify` answers with intervals and a threshold that hold with a stated probability for any
distribution, from one fit, with no data held out. ``lscover.sklearn`` has an estimator, and
``lscover.dask`` certifies data that are spread over a cluster.
"""

import importlib
from types import ModuleType

from ._certify import certify, certify_blocks
from ._checks import Checks, DataWarning, Finding
from ._fitted import Certificate, load
from ._guarantee import Guarantee
from ._kernel import KernelBand, KernelSet
from ._native import VERSION
from ._plane import LeastSquaresSet

__all__ = [
    "Certificate",
    "Checks",
    "DataWarning",
    "Finding",
    "Guarantee",
    "KernelBand",
    "KernelSet",
    "LeastSquaresSet",
    "certify",
    "certify_blocks",
    "load",
]
__version__ = VERSION


def __getattr__(name: str) -> ModuleType:
    # Loaded on first use, since each needs an extra.
    if name in ("sklearn", "dask"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
