import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lscover import KernelBand, KernelSet, LeastSquaresSet, certify


@pytest.mark.parametrize("bandwidth", [0.5, [0.5, 0.5], 0.25 * np.eye(2)])
def test_membership_and_p_values_match_the_definition(random, bandwidth):
    points, candidates = random.normal(size=(99, 2)), random.uniform(-3, 3, size=(500, 2))

    def kernel(a):
        return np.exp(-2 * ((a[:, None] - points) ** 2).sum(axis=2))

    near = kernel(candidates)
    counts = (kernel(points).sum(axis=1) + near <= near.sum(axis=1, keepdims=True) + 1).sum(axis=1)
    region = KernelSet(points, bandwidth, level=0.9)
    assert_array_equal(region.contains(candidates), counts >= 10)
    assert_allclose(region.p_value(candidates), (1 + counts) / 100)
    inner, outer = (region.contains(candidates, name) for name in ["inner", "outer"])
    assert inner.sum() < (counts >= 10).sum() <= outer.sum()


@pytest.mark.parametrize("method", ["split", "bonferroni"])
def test_tuning_finds_a_small_set_and_pickles(random, method):
    tuned = KernelSet.tuned(random.normal(size=(2000, 2)), [0.01, 0.6], level=0.9, method=method)
    assert tuned.bandwidth == 0.6
    # The smallest set of probability p has the area −2π log(1 − p).
    miscoverage = 0.1 if method == "split" else 0.05
    assert tuned.volume().value == pytest.approx(-2 * np.pi * np.log(miscoverage), rel=0.1)
    assert pickle.loads(pickle.dumps(tuned)).volume() == tuned.volume()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bandwidth": 0}, "positive bandwidth"),
        ({"bandwidth": [1, 2, 3]}, "dimension 2, found 3"),
        ({"kernel": "box"}, "gaussian"),
        ({"points": [[0, np.nan]]}, "row 0, column 1"),
        ({"points": np.empty((0, 2))}, "at least 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        KernelSet(**{"points": np.eye(2), **arguments})


def test_the_default_bandwidth_follows_the_units(random):
    points, units = random.normal(size=(500, 2)), np.array([0.01, 5000])
    plain, scaled = KernelSet(points), KernelSet(points * units)
    assert_allclose(scaled.bandwidth, plain.bandwidth * units)
    assert scaled.volume().value == pytest.approx(plain.volume().value * units.prod())
    assert (
        pickle.loads(pickle.dumps(KernelSet(points, seed=3))).volume()
        == KernelSet(points, seed=3).volume()
    )
    with pytest.raises(ValueError, match="at most 1000"):
        KernelSet(np.zeros((30, 50_000)))


def holds(slices, y):
    return np.array(
        [
            any(low <= own <= high for low, high in pieces)
            for pieces, own in zip(slices, y, strict=True)
        ]
    )


def test_a_band_has_a_piece_for_each_branch(random):
    x = random.uniform(size=2000)
    y = random.choice([-5, 5], 2000) + 0.3 * random.normal(size=2000)
    band = pickle.loads(pickle.dumps(KernelBand(x[:1000], y[:1000], level=0.9, local=True)))
    assert len(band.slices([0.5])[0]) == 2
    assert len(set(band.bins(x))) > 1
    assert holds(band.slices(x[1000:]), y[1000:]).mean() > 0.85


def test_slices_agree_with_membership(random):
    points, (x, y) = random.normal(size=(200, 2)), random.uniform(-3, 3, size=(2, 300))
    kernel, plane = KernelSet(points, 0.6, 0.9), LeastSquaresSet(*points.T, 0.9)
    inside, sliced = kernel.contains(np.c_[x, y]), holds(kernel.slices(x), y)
    assert (sliced >= inside).all()
    assert inside.mean() == pytest.approx(sliced.mean(), abs=0.02)
    assert_array_equal(holds(plane.slices(x), y), plane.contains(x, y))
    assert 0 < plane.supremum() <= certify(*points.T, 0.9, bound="refined").threshold
