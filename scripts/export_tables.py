"""Write the public tables of the real-tables study, from the packages that ship them.

Usage: python scripts/export_tables.py [FOLDER]    (needs scikit-learn, statsmodels and pandas)

diabetes  Efron, Hastie, Johnstone and Tibshirani (2004), from scikit-learn
engel     Engel's food expenditure data, as in Koenker and Bassett (1982), from statsmodels
fair      Fair (1978), from statsmodels
randhie   the RAND Health Insurance Experiment, from statsmodels
"""

import sys
from pathlib import Path

from sklearn.datasets import load_diabetes
from statsmodels.datasets import engel, fair, randhie


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "tables")
    tables = {
        "diabetes": load_diabetes(as_frame=True, scaled=False).frame,
        "engel": engel.load_pandas().data,
        "fair": fair.load_pandas().data,
        "randhie": randhie.load_pandas().data,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
        print(f"{folder / name}.csv: {len(table)} rows")


if __name__ == "__main__":
    main()
