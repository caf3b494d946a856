"""On a real cluster of two worker processes, on loopback."""

import os
import pickle
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import lscover
import lscover.dask


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", scheduler_port=0, **settings) as client:
        yield client


pytestmark = pytest.mark.usefixtures("client")


def assert_same(found, expected):
    assert (found.observations, found.order) == (expected.observations, expected.order)
    assert (found.unbounded_reason, found.bound) == (expected.unbounded_reason, expected.bound)
    assert_allclose(found.threshold, expected.threshold, rtol=1e-9)
    assert_allclose(found.coef, expected.coef, rtol=1e-9)
    assert_allclose(found.intercept, expected.intercept, rtol=1e-9)


@pytest.mark.parametrize("chunks", [(300,), (0, 1, 2, 0, 294, 3, 0), (3,) * 100])
@pytest.mark.parametrize("settings", [{}, {"ridge": 2, "bound": "refined", "fit_intercept": False}])
def test_the_partitioning_changes_nothing(data, chunks, settings):
    X, y = data
    X, weights = X + 100, 1 + X[:, 0] ** 2
    order = np.argsort(y)
    X, y = X[order], np.c_[y, y**2][order]
    found = lscover.dask.certify(
        da.from_array(X, (chunks, 3)), da.from_array(y, 77), sample_weight=weights, **settings
    )
    assert_same(
        pickle.loads(pickle.dumps(found)), lscover.certify(X, y, sample_weight=weights, **settings)
    )


def test_a_filtered_frame(data):
    table = pd.DataFrame(data[0], columns=list("abcd")).assign(y=data[1], row=range(300))
    frame = dd.from_pandas(table, npartitions=10)
    frame, table = (t[t.row > 118].drop(columns="row") for t in (frame, table))
    X = frame.drop(columns="y")
    expected = lscover.certify(table.drop(columns="y"), table.y)
    for x, y in [(frame, "y"), (X, frame.y), (X, frame.y.repartition(npartitions=3)), (X, table.y)]:
        found = lscover.dask.certify(x, y)
        assert_same(found, expected)
        assert found.feature_names == list("abcd")
    assert_same(lscover.dask.certify(X.to_dask_array(), frame.y.to_dask_array()), expected)


def test_rows_of_high_leverage_keep_their_numbers(data):
    X, y = np.c_[data[0], np.eye(300)[:, [5, 250]]], data[1]
    found = lscover.dask.certify(da.from_array(X, 100), y, level=0.995)
    assert found.unbounded_reason.endswith("[5, 250]")
    assert_same(found, lscover.certify(X, y, level=0.995))


def test_bad_input_is_named(data):
    X, y = data
    with pytest.raises(ValueError, match="expected 300 rows"):
        lscover.dask.certify(da.from_array(X, 100), y[1:])
    X[207, 1] = np.nan
    with pytest.raises(ValueError, match=r"partition 2: .* row 7, column 1"):
        lscover.dask.certify(da.from_array(X, (100, 4)), y)


def test_a_killed_worker_changes_nothing(data, tmp_path):
    X, y = data

    def die_while_scoring(block, block_id=None):
        # The partition's first reading is for the fit, and its second for the scores.
        if block_id == (7, 0):
            readings = len(list(tmp_path.iterdir()))
            (tmp_path / str(readings)).touch()
            if readings == 1:
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    fragile = da.from_array(X, (30, 4)).map_blocks(die_while_scoring, meta=X[:0])
    assert_same(lscover.dask.certify(fragile, y), lscover.certify(X, y))
    assert len(list(tmp_path.iterdir())) >= 3


@pytest.mark.parametrize("step", [lambda t: t.shuffle("k"), lambda t: t.set_index("k", drop=False)])
def test_a_shuffle_never_parts_a_row_from_its_response(data, step):
    table = pd.DataFrame(data[0], columns=list("abcd")).assign(k=np.arange(300) % 7, y=data[1])
    expected = lscover.certify(table.drop(columns="y"), table.y)
    # A shuffle through the disk gives an order that changes from run to run.
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
        frame = step(dd.from_pandas(table, npartitions=5))
        assert_same(lscover.dask.certify(frame, "y"), expected)
        assert_same(lscover.dask.certify(frame[list("abcdk")], frame.y), expected)


def test_rows_that_change_between_the_two_readings_are_refused(data):
    X = da.from_array(data[0], (100, 4))
    unsteady = X.map_blocks(lambda block: np.random.default_rng().permutation(block))
    with pytest.raises(ValueError, match="persist the data first"):
        lscover.dask.certify(unsteady, data[1])
