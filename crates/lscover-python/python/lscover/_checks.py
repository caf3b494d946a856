"""Whether the guarantee fits the data."""

from dataclasses import dataclass
from typing import Any


class DataWarning(UserWarning):
    """Rows or columns were left out of a fit, though nobody asked for that."""


@dataclass(frozen=True)
class Finding:
    """A reason to doubt the guarantee. It can also be read as the command's JSON is: ``f["kind"]``.

    Attributes
    ----------
    kind : {"drift", "dependence", "uneven_coverage", "shift"}
    p_value : float
        The chance of as strong a sign if nothing were wrong.
    message : str
        What was found, how large it is, and what to do.
    """

    kind: str
    p_value: float
    message: str

    def __getitem__(self, field: str) -> Any:
        return vars(self)[field]


@dataclass(frozen=True, repr=False)
class Checks:
    """What ``lscover check`` finds. It prints as that command's report.

    Attributes
    ----------
    findings : list of Finding
        Empty when all is well.
    observed_coverage : float or None
        The share of the new rows that lie in their interval.
    """

    findings: list[Finding]
    observed_coverage: float | None
    report: str

    def __repr__(self) -> str:
        return self.report
