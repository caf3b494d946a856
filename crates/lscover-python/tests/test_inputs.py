"""Every usual kind of array gives the same answer, and bad input a clear error."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import lscover

NAMES = ["a", "b", "c", "d"]


def in_records(X):
    records = np.zeros(len(X), dtype=[("flag", "u1"), ("x", "f8", 4)])
    records["x"] = X
    return records["x"]


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "part of a wider array": lambda X: np.c_[X, X][:, :4],
    "unaligned": in_records,
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: X.astype(np.int16),
    "objects": lambda X: X.astype(object),
    "masked, with nothing hidden": np.ma.masked_array,
    "list": lambda X: X.tolist(),
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "nullable pandas": lambda X: pd.DataFrame(X, columns=NAMES).convert_dtypes(),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES),
    "pyarrow": lambda X: pa.table(list(X.T), names=NAMES),
    "sparse": scipy.sparse.csr_array,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_form_of_an_array_changes_nothing(data, form):
    X, y = (10 * data[0]).round(), data[1]
    expected, found = lscover.certify(X, y), lscover.certify(form(X), pd.Series(y))
    assert_allclose(found.inflated_costs, expected.inflated_costs, rtol=1e-9)
    assert_allclose(found.predict_interval(form(X)), expected.predict_interval(X), rtol=1e-9)


@pytest.mark.parametrize("order", ["C", "F"])
def test_float64_is_not_copied(random, order):
    X = np.asarray(random.normal(size=(100_000, 10)), order=order)
    frame = pd.DataFrame(X, copy=False)
    tracemalloc.start()
    lscover.certify(X[::2, 1:], X[::2, 0])
    lscover.certify(frame, X[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 100


@pytest.mark.parametrize("form", [FORMS["pandas"], FORMS["polars"]])
def test_column_names_are_kept_and_checked(data, form):
    X, y = data
    X[:, 3] = X[:, 0] - X[:, 1]
    certificate = lscover.certify(form(X), y)
    assert (certificate.feature_names, certificate.aliased) == (NAMES, ["d"])
    assert_allclose(certificate.predict(form(X)[["b", "a", "c", "d"]]), certificate.predict(X))
    with pytest.raises(ValueError, match=r"expected the columns \['a', 'b', 'c', 'd'\]"):
        certificate.predict_interval(form(X)[["b", "a", "c"]])
    with pytest.raises(ValueError, match="in block 1 of X"):
        lscover.certify_blocks([form(X), form(X)[NAMES[::-1]]], [y, y])
    with pytest.raises(ValueError, match=r"found \['b'\]"):
        lscover.certify(form(X)[["a"]], y).predict(form(X)["b"])
    X[5, 2] = np.inf
    with pytest.raises(ValueError, match=r"in X at row 5, column 2 \('c'\), found inf"):
        lscover.certify(form(X), y)


ONES = np.ones((3, 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, np.inf, 3]}, "in y at row 1, column 0, found inf"),
        ({"y": [1, None, 3]}, "in y at row 1, column 0, found None"),
        ({"y": np.ma.masked_equal([1, 2, 3], 3)}, "in y at row 2"),
        ({"y": [1, 2]}, "expected 3 rows in y"),
        ({"y": np.ones((3, 0))}, "at least one column"),
        ({"y": 1}, "1 or 2 dimensions"),
        ({"X": [[1, 2], [3, "x"], [5, 6]]}, "in X at row 1, column 1, found 'x'"),
        ({"X": [[1, 2], [3], [5, 6]]}, "rows of equal length"),
        ({"X": {1, 2, 3}}, "found set"),
        ({"ridge": None}, "number for ridge"),
        ({"groups": np.ma.masked_equal([1, 2, 2], 1)}, "group label at row 0"),
        ({"X": ONES * 1j}, "real numbers"),
        ({"X": scipy.sparse.csr_array((3, 10**9))}, "at most 5000 columns"),
        ({"X": np.ones((3, 5001))}, "at most 5000 columns"),
        ({"X": np.ones((0, 2)), "y": []}, "at least one observation"),
        ({"y": [1e200, -1e200, 0]}, "overflows"),
        ({"level": 95}, "strictly between 0 and 1"),
        ({"level": None}, "strictly between 0 and 1"),
        ({"ridge": -1}, "ridge penalty"),
        ({"bound": "best"}, "mirror, refined or theorem1"),
        ({"bound": "mirror", "groups": [1, 1, 2]}, "single rows only"),
        ({"groups": [1, 2]}, "expected 3 rows in the groups"),
        ({"groups": np.array([1, np.nan, 2])}, "group label at row 1"),
        ({"groups": pd.Series(["a", "b", None], dtype="string")}, "group label at row 2"),
        ({"sample_weight": [1, -1, 1]}, "weight of 0 or more at row 1"),
        ({"sample_weight": [0, 0, 0]}, "positive weight"),
        ({"sample_weight": ONES}, "one weight a row"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lscover.certify(**{"X": ONES, "y": [1, 2, 3], **arguments})


def test_bad_new_rows_are_named(data):
    certificate = lscover.certify(*data)
    assert certificate.predict_interval(np.empty((0, 4))).shape == (0, 2)
    with pytest.raises(ValueError, match="expected 4 columns in X, found 3"):
        certificate.predict_interval(np.ones((1, 3)))
    with pytest.raises(ValueError, match="row 0, column 3, found NaN"):
        certificate.predict_interval([[1, 1, 1, np.nan]])
