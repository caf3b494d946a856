"""Cross-checks against outside code."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from online_cp import ConformalRidgeRegressor
from sklearn.linear_model import Ridge

import lscover


def test_coefficients_and_leverages_match_statsmodels(data, random):
    X, y = data
    weights = random.uniform(0.2, 3, size=len(y))
    weighted = sm.WLS(y, sm.add_constant(X), weights).fit()
    certificate = lscover.certify(X, y, sample_weight=weights)
    assert_allclose([certificate.intercept, *certificate.coef], weighted.params, rtol=1e-10)
    assert_allclose(certificate.costs, weighted.wresid**2, rtol=1e-8)
    leverages = sm.OLS(y, sm.add_constant(X)).fit().get_influence().hat_matrix_diag
    assert_allclose(lscover.certify(X, y).leverages, leverages, rtol=1e-10)


@pytest.mark.parametrize("shape", [(200, 5), (20, 50)])
@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_matches_scikit_learn(random, shape, intercept):
    X, y = random.normal(3, 1, size=shape), random.normal(size=(shape[0], 2))
    weights = random.uniform(0.2, 3, size=len(y))
    peer = Ridge(alpha=2.5, fit_intercept=intercept, solver="svd").fit(X, y, weights)
    certificate = lscover.certify(X, y, sample_weight=weights, ridge=2.5, fit_intercept=intercept)
    assert_allclose(certificate.coef, peer.coef_, rtol=1e-8)
    assert_allclose(certificate.intercept, peer.intercept_, rtol=1e-8)


@pytest.mark.parametrize("ridge", [0, 3])
def test_each_end_is_where_the_scores_of_online_cp_cross(data, ridge):
    """online-cp ranks signed scores and cuts each tail apart, so its own ends differ from ours."""
    X, y = np.c_[np.ones(300), data[0]], data[1]
    certificate = lscover.certify(X[:199], y[:199], 0.9, ridge=ridge, fit_intercept=False)
    peer = ConformalRidgeRegressor(a=ridge, studentised=True)
    peer.learn_initial_training_set(X[:199], y[:199])
    for x, ends in zip(X[199:], certificate.predict_interval(X[199:]), strict=True):
        theirs, parts = peer.predict(x, epsilon=0.1, return_update=True)
        for end, order in [(theirs.lower, 10), (theirs.upper, 190)]:
            signed = parts["A"] + parts["B"] * end
            assert signed[-1] == pytest.approx(np.sort(signed[:-1])[order - 1], rel=1e-9)
        for end in ends:
            scores = np.abs(parts["A"] + parts["B"] * end)
            assert scores[-1] == pytest.approx(np.sort(scores[:-1])[179], rel=1e-9)
