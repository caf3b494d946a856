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
    found, expected = (
        pickle.loads(pickle.dumps(found)),
        lscover.certify(X, y, sample_weight=weights, **settings),
    )
    assert_same(found, expected)
    assert_allclose(
        *(c.predict_interval(X + 1, None, weights) for c in (found, expected)), atol=1e-7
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
    with pytest.raises(ValueError, match="differ from one reading to the next"):
        lscover.dask.certify(unsteady, data[1])


def shuffled(table):
    return dd.from_pandas(table, npartitions=5).shuffle("k")


def values_of(step):
    def pair(table):
        frame = step(dd.from_pandas(table, npartitions=5))
        return frame[["a"]].values, frame.y.values

    return pair


def reordered_apart(table):
    frame = dd.from_pandas(table, npartitions=5).clear_divisions()
    return frame[["a"]].reset_index(drop=True), frame.y.sample(frac=1).reset_index(drop=True)


UNTRUSTED = {
    "values of a sample": values_of(lambda frame: frame.sample(frac=1)),
    "values of a map": values_of(
        lambda frame: frame.map_partitions(lambda own: own.sample(frac=1))
    ),
    "reordered apart": reordered_apart,
    "values of a shuffle": lambda t: (shuffled(t)[["a"]].values, shuffled(t).y.values),
    "persisted values": lambda t: dask.persist(shuffled(t)[["a"]].values, shuffled(t).y.values),
    "persisted apart": lambda t: dask.persist(
        *(shuffled(t).reset_index()[c] for c in (["a"], "y"))
    ),
    "sorted by from_pandas": lambda t: (dd.from_pandas(t[::-1][["a"]], npartitions=3), t[::-1].y),
    "beside an array": lambda t: (dd.from_pandas(t[::-1][["a"]], npartitions=3), t[::-1].y.values),
    "values beside pandas": lambda t: (
        dd.from_pandas(t[::-1][["a"]], npartitions=3).values,
        t[::-1].y,
    ),
}


@pytest.mark.parametrize("pair", UNTRUSTED.values(), ids=UNTRUSTED)
def test_a_pairing_that_cannot_be_trusted_is_refused(data, pair):
    table = pd.DataFrame({"a": data[0][:, 0], "y": data[1], "k": np.arange(300) % 7})
    with pytest.raises(ValueError, match=r"certify\(frame, 'y'\)"):
        lscover.dask.certify(*pair(table))


def test_frames_that_are_persisted_apart_are_paired_by_their_index(data):
    X, y = pd.DataFrame(data[0], columns=list("abcd")), pd.Series(data[1])
    pair = dask.persist(dd.from_pandas(X, npartitions=3), dd.from_pandas(y, npartitions=3))
    assert_same(lscover.dask.certify(*pair), lscover.certify(X, y))


MODELS = {
    "categories": ("price ~ . - lot", {"missing": "drop"}),
    "segments": ("log(price) ~ poly(carat, 2) * cut", {"by": "region", "missing": "keep"}),
    "many levels": ("price ~ carat + C(shop)", {}),
    "groups": ("price ~ carat + region", {"groups": "lot", "sample_weight": "depth"}),
    "confidence": ("price ~ s(carat)", {"confidence": 0.9, "side": "upper", "ridge": "auto"}),
    "learn": ("price ~ . - lot", {"learn": True}),
}


@pytest.mark.parametrize(("formula", "settings"), MODELS.values(), ids=MODELS)
def test_a_frame_gives_the_answers_of_one_machine(stones, tmp_path, formula, settings):
    # Sorted, so that most partitions lack some levels.
    table = (
        stones.sort_values(["region", "cut"]).reset_index(drop=True).assign(lot=np.arange(600) // 3)
    )
    table.iloc[5:400:40, 2] = None
    table["shop"], stones["shop"] = (np.arange(600) % 45,) * 2
    frame = dd.from_pandas(table, npartitions=5)
    frame, table = (own[(own.lot < 40) | (own.lot >= 80)] for own in (frame, table))
    found = lscover.dask.certify(formula, data=frame, level=0.9, **settings)
    expected = lscover.certify(formula, data=table, level=0.9, **settings)
    assert (found.observations, found.terms) == (expected.observations, expected.terms)
    assert found.thresholds == pytest.approx(expected.thresholds)
    found.save(tmp_path / "model")
    for own in [found, lscover.load(tmp_path / "model"), pickle.loads(pickle.dumps(found))]:
        assert_allclose(own.predict_interval(stones), expected.predict_interval(stones), rtol=1e-6)
    assert_allclose(*(c.predict_frame(stones, 0.7).upper for c in (found, expected)), rtol=1e-6)


def test_arrays_take_segments_groups_and_other_sides(data):
    X, y = data
    parted, labels = (
        da.from_array(X, (60, 4)),
        {"by": np.arange(300) // 150, "groups": np.arange(300) // 2},
    )
    found, expected = lscover.dask.certify(parted, y, **labels), lscover.certify(X, y, **labels)
    assert found.thresholds == pytest.approx(expected.thresholds)
    found, expected = lscover.dask.certify(parted, y), lscover.certify(X, y)
    assert_allclose(*(c.predict_quantiles(X, [0.2, 0.7]) for c in (found, expected)), atol=1e-8)
    assert_allclose(*(c.predict_frame(X).upper for c in (found, expected)), atol=1e-8)
    with pytest.raises(ValueError, match="each group to lie in one partition"):
        lscover.dask.certify(parted, y, groups=np.arange(300) % 50)


def test_bad_settings_are_refused_before_any_row_is_read():
    unreadable = da.from_delayed(dask.delayed(divmod)(1, 0), (5, 2), float)
    with pytest.raises(ValueError, match="ridge penalty"):
        lscover.dask.certify(unreadable, np.ones(5), ridge=-1)


def test_the_rows_stay_where_they_are(random, monkeypatch):
    sent, accept = [], lscover._native.accept
    monkeypatch.setattr(lscover._native, "accept", lambda *a: (sent.append(len(a[1])), accept(*a)))
    X = random.normal(size=(200_000, 5))
    lscover.dask.certify(da.from_array(X[:, 1:], (50_000, 4)), da.from_array(X[:, 0], 50_000))
    assert 0 < sum(sent) < X.nbytes / 100


def test_columns_are_judged_on_all_the_partitions(stones):
    table = stones.reset_index(drop=True).assign(name=[f"stone {i}" for i in range(600)])
    table["shop"] = [f"shop {i % 40}" for i in range(600)]
    table.loc[:199, "cut"] = None
    frame = dd.from_pandas(table, npartitions=1).repartition(
        divisions=[0, *range(200, 600, 50), 599]
    )
    with pytest.warns(lscover.DataWarning, match=r"ignored name \(ids or free text\);"):
        found = lscover.dask.certify(frame, "price", missing="drop")
    assert found.terms == lscover.certify(table, "price", missing="drop", ignore="name").terms


def test_the_values_of_a_frame_that_is_only_read_are_paired(stones, tmp_path):
    dd.from_pandas(stones, npartitions=4).to_parquet(tmp_path)
    frame, expected = dd.read_parquet(tmp_path), lscover.certify(stones[["carat"]], stones.price)
    assert_same(lscover.dask.certify(frame[["carat"]].values, frame.price.values), expected)
