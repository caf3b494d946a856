"""A study's method in Python: MAPIE's conformalised quantile regression.

The method is Romano, Patterson and Candès's (2019). docs/experiments.md gives the protocol.
"""

import sys

import numpy as np
import pandas as pd
from mapie.regression import ConformalizedQuantileRegressor
from sklearn.linear_model import QuantileRegressor


def main() -> None:
    request = pd.read_csv(sys.stdin, float_precision="round_trip")
    answer = pd.DataFrame(np.nan, index=request.index, columns=["lower", "upper"])
    for _, rows in request.groupby("replicate"):
        x, known = rows.filter(regex=r"^x\d+$"), rows.index[rows["y"].notna()]
        # The replicate's own seed, so that its answer does not depend on its batch.
        shuffled = np.random.default_rng(rows["seed"].iloc[0]).permutation(known)
        fitted, ranked = np.array_split(shuffled, 2)
        for level, fresh in rows.groupby("level"):
            model = ConformalizedQuantileRegressor(QuantileRegressor(alpha=0), level)
            model.fit(x.loc[fitted], rows.loc[fitted, "y"])
            model.conformalize(x.loc[ranked], rows.loc[ranked, "y"])
            _, ends = model.predict_interval(x.loc[fresh.index], symmetric_correction=True)
            answer.loc[fresh.index] = ends[:, :, 0]
    # Where the two quantiles cross, no value is in the interval.
    answer.loc[answer["lower"] > answer["upper"]] = [np.inf, -np.inf]
    answer[request["level"].notna()].to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
