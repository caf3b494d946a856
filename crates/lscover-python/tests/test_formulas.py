"""Formulas against formulaic's designs, fitted by statsmodels."""

import formulaic
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import lscover

BOUNDS = "lower_bound=0, upper_bound=3"
#: Each is spelt for formulaic too where that differs.
FORMULAS = [
    "price ~ carat + cut",
    "price ~ carat * cut - carat:cut + depth",
    "price ~ carat:cut",
    "price ~ cut:region",
    "price ~ cut + cut:region",
    "price ~ carat * cut * region",
    "price ~ (carat + depth + cut)^2",
    "price ~ (carat + depth):cut",
    "price ~ .",
    "price ~ . - depth",
    "price ~ carat - 1",
    "price ~ 0 + cut + region",
    "price ~ carat:cut + region - 1",
    "price ~ 1",
    "price ~ C(grade) * carat",
    "price ~ I(carat * depth - 2) + I(1 / carat) + I(carat ** 2)",
    ("price ~ I(-carat^2 + carat)", "price ~ I(-carat**2 + carat)"),
    "log(price) ~ log(carat) + exp(carat)",
    ("log1p(price) ~ log1p(carat)", "np.log1p(price) ~ np.log1p(carat)"),
    ("sqrt(price) ~ sqrt(carat):cut", "np.sqrt(price) ~ np.sqrt(carat):cut"),
    "price ~ poly(depth, 3) * cut",
    "price ~ poly(carat, 2, raw=True) - 1",
    "price ~ bs(carat, knots=[1, 1.5])",
    f"price ~ bs(carat, knots=[1, 1.5], degree=2, {BOUNDS}) - 1",
    (
        f"price ~ ns(carat, knots=[1, 1.5], {BOUNDS})",
        f"price ~ cr(carat, knots=[1, 1.5], {BOUNDS})",
    ),
    "price ~ `table width (%)` * cut",
]
INVERSES = {"log(": np.exp, "log1p(": np.expm1, "sqrt(": np.square}


@pytest.mark.filterwarnings("ignore:.*rank-deficient")
@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_a_formula_fits_as_it_does_elsewhere(stones, random, formula):
    ours, theirs = (formula, formula) if isinstance(formula, str) else formula
    stones = stones.assign(
        grade=random.integers(1, 5, 600), **{"table width (%)": random.normal(size=600)}
    )
    y, X = (own.to_numpy(float) for own in formulaic.model_matrix(theirs, stones))
    peer, certificate = sm.OLS(y[:, 0], X).fit(), lscover.certify(ours, data=stones)
    back = next((undo for name, undo in INVERSES.items() if ours.startswith(name)), np.asarray)
    assert certificate.rank == np.linalg.matrix_rank(X)
    assert_allclose(certificate.predict(stones), back(peer.fittedvalues), rtol=1e-7)
    assert_allclose(certificate.leverages, np.diag(X @ np.linalg.pinv(X)), atol=1e-8)


def test_coefficients_are_those_of_treatment_coding(stones):
    formula = "log(price) ~ carat * cut"
    peer = sm.OLS(*formulaic.model_matrix(formula, stones)).fit().params
    certificate = lscover.certify(formula, data=stones)
    names = [term.replace("=", "[T.") + "]" * ("=" in term) for term in certificate.terms]
    assert_allclose([certificate.intercept, *certificate.coef], peer[["Intercept", *names]])
