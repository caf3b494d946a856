"""Pickles and saved models, of this release and of earlier ones."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lscover

PICKLES = Path(__file__).parent / "pickles"
MODELS = {
    "numbers": lambda t: lscover.certify(t[["carat", "depth"]], t.price, ridge=2),
    "several": lambda t: lscover.certify(t[["carat"]], t[["price", "depth"]]),
    "grouped": lambda t: lscover.certify(t[["carat"]], t.price, groups=np.arange(600) // 3),
    "formula": lambda t: lscover.certify(
        "log(price) ~ s(carat) + cut", t, by="region", side="upper"
    ),
    "held out": lambda t: lscover.certify(t, "price", confidence=0.9, sample_weight="depth"),
    "learnt": lambda t: lscover.certify(t, "price", learn=True),
}


@pytest.mark.parametrize("path", sorted(PICKLES.glob("format-*")), ids=lambda path: path.stem)
def test_an_earlier_pickle_gives_the_answers_that_it_gave(path):
    """Each file holds an object, and what its release answered to some calls."""
    opened, calls = pickle.loads(path.read_bytes())
    for stored in [opened, pickle.loads(pickle.dumps(opened))]:
        for name, arguments, keywords, expected in calls:
            found = getattr(stored, name)
            found = found(*arguments, **keywords) if arguments else found
            if isinstance(expected, float | np.ndarray):
                assert_allclose(found, expected, rtol=1e-9, err_msg=name)
            else:
                assert found == expected, name


def test_an_earlier_pickle_is_not_fitted_again_without_its_penalty():
    """It is of ``certify([0, 0, 0, 1], [1, 2, 3, 5], 0.6, fit_intercept=False)``."""
    saved = pickle.loads((PICKLES / "small.pickle").read_bytes())
    assert_allclose(saved.inflated_costs, [1, 4, 9, np.inf])
    assert_allclose(saved.predict_interval([0]), [[-3, 3]])
    with pytest.raises(ValueError, match="certify again"):
        saved.summary()


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
def test_a_pickle_answers_all_that_the_original_does(stones, fit):
    certificate = fit(stones)
    restored = pickle.loads(pickle.dumps(certificate))
    assert (repr(restored), restored.summary()) == (repr(certificate), certificate.summary())
    assert_array_equal(
        restored.predict_interval(stones, 0.7), certificate.predict_interval(stones, 0.7)
    )
    assert restored.predict_frame(stones).equals(certificate.predict_frame(stones))


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
def test_a_saved_model_gives_the_same_ends(stones, fit, tmp_path):
    certificate = fit(stones)
    certificate.save(tmp_path / "model")
    loaded = pickle.loads(pickle.dumps(lscover.load(tmp_path / "model")))
    assert_allclose(
        loaded.predict_interval(stones), certificate.predict_interval(stones), rtol=1e-9
    )
    assert_allclose(loaded.predict(stones), certificate.predict(stones), rtol=1e-9)
    assert loaded.summary() == certificate.summary()
    with pytest.raises(ValueError, match="fit it again"):
        loaded.predict_interval(stones, 0.7)


def test_a_model_of_arrays_is_loaded_for_arrays(data, tmp_path):
    certificate = lscover.certify(*data, level=[0.8, 0.9])
    certificate.save(tmp_path / "model")
    found, expected = (
        c.predict_quantiles(data[0], [0.8, 0.9])
        for c in [lscover.load(tmp_path / "model"), certificate]
    )
    assert_allclose(found, expected, rtol=1e-9)
    with pytest.raises(FileNotFoundError):
        certificate.save(tmp_path / "absent" / "model")
    (tmp_path / "table").write_text("x,y\n")
    with pytest.raises(ValueError, match="expected a saved model"):
        lscover.load(tmp_path / "table")


@pytest.mark.parametrize("make", [lscover.certify, lambda X, y: lscover.KernelSet(X)])
def test_a_flipped_bit_in_a_pickled_row_is_refused(data, make):
    contents = bytearray(pickle.dumps(make(*data)))
    contents[contents.index(data[0][17, 2].tobytes())] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        pickle.loads(contents)
