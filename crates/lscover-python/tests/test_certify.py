"""The certificate, against the worked cases and the plain definitions."""

import doctest
import importlib
import multiprocessing
import re
import threading
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lscover

F = np.array([0.0, 1.0, 2.0, 5.0])
REFINED = np.array([736, 184, 0, 1656]) / 49
MIRROR = np.array([100, 25, 0, 225]) / 9
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("y", "settings", "expected"),
    [
        (F, {}, MIRROR),
        (F, {"bound": "refined"}, REFINED),
        (F, {"bound": "theorem1"}, np.full(4, np.inf)),
        (np.c_[F, F], {}, 2 * MIRROR),
        (F, {"sample_weight": [4] * 4}, 4 * MIRROR),
        (np.r_[F, F], {"groups": list("dcbadcba")}, 2 * REFINED),
        (np.r_[F, F], {"groups": [1, "1", (1, 2), 2.5] * 2}, 2 * REFINED),
    ],
)
def test_the_small_table(y, settings, expected):
    certificate = lscover.certify(None, y, level=0.7, **settings)
    assert_allclose(certificate.inflated_costs, expected, atol=1e-9)
    assert (certificate.observations, certificate.order, certificate.coverage) == (4, 4, 0.8)
    assert certificate.threshold == certificate.inflated_costs.max()
    assert_allclose(certificate.intercept, 2)


@pytest.mark.parametrize("level", [0.68, np.float32(0.68), Fraction(17, 25), "0.68"])
def test_the_order_is_exact(level):
    assert lscover.certify(None, np.arange(74), level=level).order == 51


def test_unbounded_thresholds_say_why():
    few = lscover.certify(None, np.arange(18))
    assert few.threshold == np.inf
    assert "needs at least 19 observations" in repr(few)
    lone = lscover.certify([0, 0, 0, 1], [1, 2, 3, 5], level=0.8, fit_intercept=False)
    assert lone.unbounded_reason.endswith("[3]")
    assert lone.threshold_at(0.6) == pytest.approx(9)


def test_blocks_are_groups_without_an_intercept(random):
    sizes = random.integers(1, 5, size=60)
    X, y = [random.normal(size=(n, 3)) for n in sizes], [random.normal(size=n) for n in sizes]
    weights, groups = random.uniform(1, 2, 60), np.repeat(np.arange(60), sizes)
    blocks = lscover.certify_blocks(X, y, sample_weight=weights)
    order = random.permutation(len(groups))
    stacked = np.vstack(X)[order], np.concatenate(y)[order]
    rows = lscover.certify(*stacked, 0.95, groups[order], weights[groups][order], 0, False)
    assert blocks.threshold == pytest.approx(rows.threshold)
    costs = [w * np.sum((b - a @ blocks.coef) ** 2) for a, b, w in zip(X, y, weights, strict=True)]
    assert_allclose(blocks.costs, costs)
    X[7][0, 2] = np.nan
    with pytest.raises(ValueError, match="block 7, row 0, column 2"):
        lscover.certify_blocks(X, y)
    with pytest.raises(ValueError, match="block 1 to be a matrix"):
        lscover.certify_blocks([np.eye(2), np.eye(3)], [[1, 2], [1, 2, 3]])
    with pytest.raises(ValueError, match="single rows only"):
        lscover.certify_blocks([np.eye(2)], [[1, 2]], bound="mirror")


def test_a_small_p_value_is_one_outside_the_interval(data, random):
    X, y = data
    weights = random.uniform(0.5, 2, size=300)
    certificate = lscover.certify(X[:99], y[:99], sample_weight=weights[:99])
    p_values = certificate.p_value(X[99:], y[99:], sample_weight=weights[99:])
    for level in [0.5, 0.9]:
        lower, upper = certificate.predict_interval(X[99:], level, weights[99:]).T
        assert_array_equal((lower <= y[99:]) & (y[99:] <= upper), p_values > 1 - level + 1e-9)
    with pytest.raises(ValueError, match="expected the weights of the new rows"):
        certificate.predict_interval(X)


def test_groups_and_a_shared_radius_use_the_threshold(data):
    X, y = data
    several = lscover.certify(X, np.c_[y, -y, X[:, 0] ** 2])
    ends = several.predict_interval(X[:5])
    assert (several.coef.shape, ends.shape) == ((3, 4), (5, 3, 2))
    assert_allclose(several.predict_radius(X[:5]), several.radius)
    groups = np.arange(300) // 3
    grouped = lscover.certify(X, y, groups=groups)
    assert_allclose(grouped.predict_interval(X[:5])[:, 0], grouped.predict(X[:5]) - grouped.radius)
    larger = (grouped.inflated_costs >= grouped.costs[:, None]).sum(axis=1)
    assert_allclose(grouped.p_value(X, y, groups), (1 + larger) / 101)


def test_a_row_outside_the_span_gets_the_whole_line(data):
    X, y = data
    certificate = lscover.certify(np.c_[X, np.zeros(300)], y)
    new = np.c_[X[:2], [0, 1]]
    assert certificate.aliased == [4]
    assert_array_equal(np.isinf(certificate.predict_interval(new)), [[False] * 2, [True] * 2])
    assert_array_equal(certificate.predict_radius(new), [certificate.radius, np.inf])
    several = lscover.certify(np.c_[X, np.zeros(300)], np.c_[y, y])
    assert_allclose(several.p_value(new, np.full((2, 2), 1e3)), [2 / 301, 1])


def test_with_no_regressors_new_rows_need_none():
    certificate = lscover.certify(None, F, level=0.8)
    assert_allclose(certificate.predict_interval(None), [[-3, 16 / 3]])
    assert_allclose(certificate.p_value(None, [5.3, 5.4]), [0.4, 0.2])


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("noise", [0, 1])
def test_the_counting_test_holds_with_no_tolerance(random, offset, noise):
    for _ in range(30):
        X = random.integers(0, 3, size=(14, 2)).astype(float)
        y = offset + X @ [0.1, 0.7] + noise * random.integers(0, 2, size=14)
        misses = np.zeros(13)
        for out in range(14):
            fit = lscover.certify(np.delete(X, out, 0), np.delete(y, out))
            misses += (y[out] - X[out] @ fit.coef - fit.intercept) ** 2 > np.sort(
                fit.inflated_costs
            )
        assert (misses <= np.arange(13, 0, -1)).all()


def test_changing_the_fitted_array_never_changes_an_interval(data):
    X, y = data
    certificate = lscover.certify(X, y)
    X[17] += 1
    with pytest.raises(ValueError, match="changed since they were fitted"):
        certificate.predict_interval(X[:1])


def threshold_of_many_rows():
    return lscover.certify(None, np.arange(100_000)).threshold


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_gets_threads_of_its_own():
    expected = threshold_of_many_rows()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threshold_of_many_rows).get(timeout=60) == expected


def test_other_threads_run_during_a_call(random):
    X, y = random.normal(size=(20_000, 400)), random.normal(size=20_000)
    call = threading.Thread(target=lscover.certify, args=(X, y))
    call.start()
    turns = 0
    while call.is_alive():
        turns += 1
        time.sleep(0)
    # With the GIL held, this thread would get a turn only at the call's two ends.
    assert turns > 20


def test_the_plot_shows_both_curves(data):
    pytest.importorskip("matplotlib").use("Agg")
    guaranteed, raw = lscover.certify(*data).plot().lines[:2]
    assert (guaranteed.get_xdata() > raw.get_xdata()).all()
    assert guaranteed.get_ydata()[-1] == pytest.approx(300 / 301)


@pytest.mark.parametrize(
    "name", ["_certify", "_fitted", "_guarantee", "_kernel", "_plane", "sklearn", "dask"]
)
def test_the_docstrings_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"lscover.{name}"))
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_runs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", Path(page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
