"""Segments, sides, a confidence, rows of groups, and weights of 0."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from online_cp import ConformalRidgeRegressor
from scipy.stats import binom

import lscover


@pytest.mark.parametrize("ridge", [0, 3])
def test_one_sided_ends_are_those_of_online_cp(data, ridge):
    X, y = np.c_[np.ones(300), data[0]], data[1]
    certificate = lscover.certify(X[:199], y[:199], 0.9, ridge=ridge, fit_intercept=False)
    peer = ConformalRidgeRegressor(a=ridge, studentised=True)
    peer.learn_initial_training_set(X[:199], y[:199])
    theirs = np.array(
        [(own.lower, own.upper) for own in (peer.predict(x, epsilon=0.1) for x in X[199:])]
    )
    assert_allclose(certificate.predict_interval(X[199:], side="equal-tails"), theirs, atol=1e-8)
    upper, lower = (certificate.predict_interval(X[199:], 0.95, side=s) for s in ["upper", "lower"])
    assert_allclose(np.c_[lower[:, 0], upper[:, 1]], theirs, atol=1e-8)
    assert_array_equal(np.c_[upper[:, 0], lower[:, 1]], [[-np.inf, np.inf]] * 101)


@pytest.mark.parametrize("settings", [{}, {"learn": True}])
def test_quantiles_invert_the_distribution_function(data, settings):
    X, y = data
    certificate, levels = lscover.certify(X, y, **settings), [0.1, 0.5, 0.9]
    quantiles = certificate.predict_quantiles(X[:20] + 0.1, levels)
    assert quantiles.shape == (20, 3)
    for level, own in zip(levels, quantiles.T, strict=True):
        below, above = (
            certificate.predict_distribution(X[:20] + 0.1, own + d) for d in [-1e-6, 1e-6]
        )
        assert (below[:, 0] < level).all()
        assert (above[:, 0] >= level).all()


def test_each_segment_ranks_its_own_rows(data):
    X, y = data
    segment = np.where(np.arange(300) < 5, "rare", np.where(X[:, 3] > 0, "high", "low"))
    certificate, shared = lscover.certify(X, y, 0.9, by=segment), lscover.certify(X, y)
    for name in ["high", "low"]:
        costs = np.sort(shared.inflated_costs[segment == name])
        order = -(-9 * (len(costs) + 1) // 10)
        assert certificate.thresholds[name] == pytest.approx(costs[order - 1])
    assert certificate.unbounded_reason.startswith("in rare, this level needs at least 9")
    ends = certificate.predict_interval(X[:3], by=["low", "rare", "new"])
    assert np.isfinite(ends).all(axis=1).tolist() == [True, False, False]


def test_a_confidence_takes_the_order_of_wilks(data):
    certificate = lscover.certify(*data, 0.9, confidence=0.95)
    held_out = np.sort(certificate.inflated_costs[~np.isnan(certificate.inflated_costs)])
    order = int(binom.ppf(0.95, len(held_out), 0.9)) + 1
    assert (len(held_out), certificate.order, certificate.bound) == (150, order, None)
    assert certificate.threshold == held_out[order - 1]
    assert lscover.certify(*data, 0.9, confidence=0.95, seed=1).threshold != certificate.threshold


def test_one_row_of_a_group_needs_less_than_all_its_rows(data):
    groups = np.arange(300) // 6
    whole, one = (lscover.certify(*data, 0.8, groups, per=per) for per in ["group", "row"])
    widths = [np.diff(own.predict_interval(data[0])).mean() for own in (whole, one)]
    assert widths[1] < 0.7 * widths[0]
    assert (len(whole.p_value(*data, groups)), len(one.p_value(*data))) == (50, 300)
    with pytest.raises(ValueError, match="has no side"):
        whole.predict_interval(data[0], side="upper")


def test_several_responses_get_their_own_ends(data):
    X, y = data
    ends = lscover.certify(X, np.c_[y, 1000 * y], 0.9).predict_interval(X[:5])
    alone = lscover.certify(X, y, 0.95).predict_interval(X[:5])
    assert_allclose(ends, np.stack([alone, 1000 * alone], axis=1), rtol=1e-8)


def test_rows_of_weight_0_count_for_nothing(data):
    X, y = data
    weights = (np.arange(300) < 40).astype(float)
    found, expected = lscover.certify(X, y, sample_weight=weights), lscover.certify(X[:40], y[:40])
    assert (found.observations, found.threshold) == (40, pytest.approx(expected.threshold))
    assert_allclose(found.predict_interval(X, None, np.ones(300)), expected.predict_interval(X))
    assert "260 rows of weight 0" in found.summary()


def test_learning_narrows_the_intervals_of_a_curve(random):
    X = random.uniform(-3, 3, size=(1500, 2))
    y = np.sin(2 * X[:, 0]) + 0.1 * random.normal(size=1500)
    learnt, plain = (lscover.certify(X[:500], y[:500], 0.9, learn=own) for own in [True, False])
    lower, upper = learnt.predict_interval(X[500:]).T
    assert np.mean((lower <= y[500:]) & (y[500:] <= upper)) > 0.8
    assert np.mean(upper - lower) < 0.3 * np.diff(plain.predict_interval(X[500:])).mean()
