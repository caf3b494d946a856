"""Write the generated example tables, and the same table in the binary formats for the tests.

Usage: python scripts/make_examples.py    (needs pandas, pyarrow and openpyxl)
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
MINUTES_PER_KM = {"bike": 3.4, "scooter": 2.6, "van": 2.2}


def deliveries(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Delays are skewed and grow with distance, so the textbook interval does not apply."""
    distance = random.gamma(4.0, 1.5, rows).round(1)
    stops = random.integers(1, 7, rows)
    vehicle = random.choice(list(MINUTES_PER_KM), rows)
    pace = np.array([MINUTES_PER_KM[name] for name in vehicle])
    minutes = 5 + pace * distance + 2.5 * stops + random.exponential(1 + 0.3 * distance)
    return pd.DataFrame(
        {"distance_km": distance, "stops": stops, "vehicle": vehicle, "minutes": minutes.round(1)}
    )


def main() -> None:
    random = np.random.default_rng(1)
    table = deliveries(random, 200)
    table.to_csv(ROOT / "examples/deliveries.csv", index=False)
    deliveries(random, 3).drop(columns="minutes").to_csv(ROOT / "examples/new.csv", index=False)

    fixtures = ROOT / "crates/lscover-cli/tests/fixtures"
    typed = table.astype({"vehicle": "category", "stops": "int8"})
    typed.to_parquet(fixtures / "deliveries.parquet", row_group_size=128)
    with pd.ExcelWriter(fixtures / "deliveries.xlsx") as workbook:
        table.to_excel(workbook, sheet_name="Trips", startrow=2, startcol=1, index=False)
        workbook.sheets["Trips"]["A1"] = "Deliveries, first quarter"
        table.head(50).to_excel(workbook, sheet_name="First 50")


if __name__ == "__main__":
    main()
