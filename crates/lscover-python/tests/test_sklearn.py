import pickle

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import lscover
from lscover.sklearn import EXPECTED_FAILED_CHECKS, CertifiedRegressor


def test_the_checks_of_scikit_learn_pass():
    results = check_estimator(CertifiedRegressor(), expected_failed_checks=EXPECTED_FAILED_CHECKS)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_weight_is_no_count_of_repeats(data):
    X, y = data
    weighted = CertifiedRegressor().fit(X, y, sample_weight=np.full(300, 2))
    repeated = CertifiedRegressor().fit(np.r_[X, X], np.r_[y, y])
    assert_allclose(weighted.coef_, repeated.coef_)
    assert weighted.threshold_ > 1.9 * repeated.threshold_


def test_scaling_in_a_pipeline_changes_no_interval(data):
    X, y = pd.DataFrame(data[0], columns=list("abcd")), data[1]
    assert CertifiedRegressor().fit(X, y).certificate_.feature_names == list("abcd")
    pipeline = make_pipeline(StandardScaler(), CertifiedRegressor()).fit(X, y)
    ends = pipeline[-1].predict_interval(pipeline[:-1].transform(X))
    assert_allclose(ends, lscover.certify(X, y).predict_interval(X), rtol=1e-8)


def test_parallel_cross_validation(data):
    scores = cross_val_score(CertifiedRegressor(), *data, n_jobs=2)
    assert_allclose(scores, cross_val_score(LinearRegression(), *data))


def test_the_estimator_keeps_its_own_rows_and_pickles(data):
    X, y = data
    new, expected = X.copy(), lscover.certify(X, y).predict_interval(X)
    model = CertifiedRegressor().fit(X, y)
    X[:], y[:] = 0, 0
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_interval(new), expected)
