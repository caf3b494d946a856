import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import lscover
from lscover.sklearn import EXPECTED_FAILED_CHECKS, CertifiedRegressor


@pytest.mark.parametrize("settings", [{}, {"learn": True}, {"features": Ridge(), "level": 0.5}])
def test_the_checks_of_scikit_learn_pass(settings):
    results = check_estimator(
        CertifiedRegressor(**settings), expected_failed_checks=EXPECTED_FAILED_CHECKS
    )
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
    predictions, ends = pipeline.predict(X, return_interval=True)
    assert_array_equal(predictions, pipeline.predict(X))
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


def test_sparse_dummies_and_frames_with_text_give_one_answer(stones):
    X, y = stones[["cut", "region"]], stones.price
    expected = lscover.certify(X, y).predict_interval(X)
    pipeline = make_pipeline(OneHotEncoder(), CertifiedRegressor()).fit(X, y)
    assert_allclose(pipeline.predict(X, return_interval=True)[1], expected, rtol=1e-8)
    for frame in [X, pl.from_pandas(X), pa.Table.from_pandas(X, preserve_index=False)]:
        assert_array_equal(
            CertifiedRegressor().fit(frame, y.to_numpy()).predict_interval(frame), expected
        )


def test_the_estimator_has_the_guards_of_certify(data):
    X, y = data
    model = CertifiedRegressor().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.ma.masked_greater(X, 2), y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ValueError, match="indexes of X and y differ"):
        model.fit(pd.DataFrame(X)[::-1], pd.Series(y))
    grades = pd.DataFrame({"grade": pd.Categorical(np.arange(300) % 3)})
    assert model.fit(grades, y).certificate_.terms == ["grade=1", "grade=2"]
    with pytest.warns(lscover.DataWarning, match="dates"):
        model.fit(pl.DataFrame({"a": X[:, 0], "t": range(300)}).cast({"t": pl.Date}), y)


def test_the_guarantees_of_certify_are_parameters(stones):
    X, y = stones.drop(columns="price"), stones.price
    X.iloc[::9, 0] = np.nan
    settings = {"level": 0.8, "by": "region", "side": "upper", "learn": True, "seed": 2}
    model, expected = CertifiedRegressor(**settings).fit(X, y), lscover.certify(X, y, **settings)
    assert_array_equal(model.predict_interval(X), expected.predict_interval(X))
    assert_array_equal(model.predict_distribution(X, y), expected.predict_distribution(X, y))
    assert model.threshold_ == expected.thresholds


def trees():
    encoder = make_column_transformer(
        (OneHotEncoder(), ["cut", "region"]), remainder=SimpleImputer()
    )
    return make_pipeline(encoder, ExtraTreesRegressor(10, random_state=0))


@pytest.mark.parametrize("settings", [{}, {"by": "region"}, {"confidence": 0.9}, {"learn": True}])
@pytest.mark.parametrize("groups", [None, np.arange(600) // 3])
def test_no_row_outside_the_pilot_reaches_the_features(stones, settings, groups):
    X, y = stones.drop(columns="price"), stones.price.copy()
    X["region"] = X.region.to_numpy()[::3].repeat(3)
    X.iloc[::9, 0] = np.nan
    model = CertifiedRegressor(0.8, features=trees(), **settings).fit(X, y, groups=groups)
    others, changed = np.setdiff1d(np.arange(600), model.pilot_), X.copy()
    changed.iloc[others, 1], y.iloc[others] = 0.0, -1.0
    again = CertifiedRegressor(0.8, features=trees(), **settings).fit(changed, y, groups=groups)
    assert_array_equal(again.features_.predict(X), model.features_.predict(X))
    is_ranked = ~np.isnan(model.certificate_.inflated_costs)
    assert_array_equal(np.flatnonzero(is_ranked), others if groups is None else others[::3] // 3)
    assert np.isfinite(pickle.loads(pickle.dumps(model)).predict_interval(X)).all()


@pytest.mark.parametrize("alike", [["a", "A"], ["1", "1.0"], ["a", "a "], ["", "b"]])
def test_group_labels_that_look_alike_leave_the_pilot_unranked(random, alike):
    X, y = random.normal(size=(200, 2)), random.normal(size=200)
    groups = np.array([*alike, *(f"g{number}" for number in range(198))])
    model = CertifiedRegressor(0.8, features=StandardScaler()).fit(X, y, groups=groups)
    assert_array_equal(np.flatnonzero(np.isnan(model.certificate_.inflated_costs)), model.pilot_)


def test_selection_among_noise_covers_only_if_the_pilot_does_it(random):
    covered = {"pilot": [], "leaky": []}
    for _ in range(30):
        X, y, select = (
            random.normal(size=(400, 1000)),
            random.normal(size=400),
            SelectKBest(f_regression, k=20),
        )
        models = {
            "pilot": CertifiedRegressor(0.8, features=select),
            "leaky": make_pipeline(select, CertifiedRegressor(0.8)),
        }
        for name, model in models.items():
            lower, upper = model.fit(X[:100], y[:100]).predict(X[100:], return_interval=True)[1].T
            covered[name].append(np.mean((lower <= y[100:]) & (y[100:] <= upper)))
    error = np.std(covered["pilot"]) / np.sqrt(30)
    assert np.mean(covered["leaky"]) < 0.8 - 3 * error < np.mean(covered["pilot"])


def test_learnt_features_are_never_confused_with_raw_ones(data, tmp_path):
    X, y = pd.DataFrame(data[0]), data[1]
    model = CertifiedRegressor(features=StandardScaler()).fit(X, y)
    for raw in [X, data[0]]:
        with pytest.raises((TypeError, ValueError), match=r"features\[0\]"):
            model.certificate_.predict_interval(raw)
    with pytest.raises(ValueError, match="pickle the estimator"):
        model.certificate_.save(tmp_path / "model")
    with pytest.raises(ValueError, match="in that order"):
        model.predict(X[[1, 0, 2, 3]])
    ends = model.predict_interval(X)
    assert_array_equal(model.predict_frame(X)[["lower", "upper"]], ends)
    assert model.check(X, y).observed_coverage == np.mean((ends[:, 0] <= y) & (y <= ends[:, 1]))
    assert "chose the features" in model.summary()
    X.iloc[0, 0] = np.nan
    with pytest.raises(ValueError, match="found NaN"):
        model.fit(X, y)
    assert model.set_params(missing="keep").fit(X, y).certificate_.observations == 300


def test_a_column_that_is_left_out_has_the_coefficient_0(data):
    X = pd.DataFrame({"a": data[0][:, 0], "id": range(300), "b": data[0][:, 1]})
    with pytest.warns(lscover.DataWarning):
        model = CertifiedRegressor().fit(X, data[1])
    assert model.coef_[1] == 0
    assert_allclose(X @ model.coef_ + model.intercept_, model.predict(X))
