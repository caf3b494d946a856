"""Data frames of every library and type are read as the command reads a file."""

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lscover

FORMULA = "log(price) ~ carat * cut"
LIBRARIES = {
    "pandas": lambda table: table,
    "objects": lambda table: table.astype(object),
    "nullable": lambda table: table.convert_dtypes(),
    "arrow-backed": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "pyarrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
    "chunked": lambda table: pa.concat_tables(
        pa.Table.from_pandas(part, preserve_index=False) for part in (table[:7], table[7:])
    ),
}


def test_text_columns_are_dummies(stones):
    X, y = stones.drop(columns="price"), stones.price
    dummies = pd.get_dummies(X, drop_first=True).to_numpy(float)
    found, expected = lscover.certify(X, y), lscover.certify(dummies, y.to_numpy())
    assert found.terms == ["carat", "depth", "cut=Good", "cut=Ideal", "region=south", "region=west"]
    assert_allclose(found.coef, expected.coef, rtol=1e-9)
    assert_allclose(found.predict(stones), expected.predict(dummies), rtol=1e-9)
    assert_allclose(found.predict_interval(X), expected.predict_interval(dummies), rtol=1e-8)
    assert_allclose(found.p_value(stones[::-1], "price"), expected.p_value(dummies, y)[::-1])
    assert_allclose(found.cost(X, y), expected.costs, rtol=1e-6)
    assert_allclose(lscover.certify(stones, "price").threshold, expected.threshold, rtol=1e-9)


@pytest.mark.parametrize("library", LIBRARIES.values(), ids=LIBRARIES)
def test_each_type_is_read_alike_in_each_library(stones, random, library):
    rows = len(stones)
    seconds, grade = random.integers(0, 5000, rows), random.choice([1, 5, 20], rows)
    typed = stones.assign(
        polished=random.random(rows) < 0.5,
        wait=pd.to_timedelta(seconds, unit="s"),
        sold=pd.Timestamp("2020-01-01", tz="Europe/Paris") + pd.to_timedelta(seconds, unit="D"),
        count=pd.Series(grade, stones.index, "Int64").mask(seconds < 300),
        cut=stones.cut.mask(seconds > 4700, "").mask(seconds > 4850),
    )
    plain = stones.assign(
        polished=typed.polished.astype(float),
        wait=seconds.astype(float),
        count=np.where(seconds < 300, np.nan, grade),
        cut=stones.cut.mask(seconds > 4700, "none"),
    )
    with pytest.warns(lscover.DataWarning, match=r"ignored sold \(dates or times\)"):
        found = lscover.certify(library(typed), "price", missing="keep")
    expected = lscover.certify(plain, "price", missing="keep")
    assert found.coef[found.terms.index("wait")] == pytest.approx(
        expected.coef[expected.terms.index("wait")]
    )
    assert_allclose(
        found.predict_interval(library(typed)), expected.predict_interval(plain), rtol=1e-7
    )


@pytest.mark.parametrize("name", ["pandas", "pyarrow", "chunked"])
def test_declared_categories_of_integers_are_no_slopes(stones, name):
    coded = stones.assign(
        cut=stones.cut.map({"Fair": 7, "Good": 1, "Ideal": 30}).astype("category")
    )
    found = lscover.certify(LIBRARIES[name](coded[["carat", "cut"]]), stones.price.to_numpy())
    assert found.terms == ["carat", "cut=7", "cut=30"]
    assert found.threshold == pytest.approx(
        lscover.certify("price ~ carat + cut", stones).threshold
    )


def test_python_objects_keep_their_meaning(stones):
    day = datetime.date(2024, 1, 1)
    data = {
        "carat": [Decimal(str(carat)) for carat in stones.carat],
        "cut": stones.cut.tolist(),
        "day": [day + datetime.timedelta(i) for i in range(600)],
        "tags": [[i] for i in range(600)],
        "price": stones.price.to_numpy(),
    }
    with pytest.warns(lscover.DataWarning, match=r"day \(dates or times\), tags \(ids or free"):
        found = lscover.certify("price ~ .", data=data)
    assert_allclose(found.coef, lscover.certify("price ~ carat + cut", stones).coef)


@pytest.mark.parametrize(
    ("name", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame), ("pyarrow", pa.Table)]
)
def test_predict_frame_answers_in_the_library_of_the_new_rows(stones, name, kind):
    certificate = lscover.certify(FORMULA, data=stones, level=[0.8, 0.95])
    new = stones[:9].copy()
    new.iloc[1, 2], new.iloc[2, 0] = "Rough", np.nan
    answers = certificate.predict_frame(LIBRARIES[name](new))
    assert isinstance(answers, kind)
    table = answers if name == "pandas" else answers.to_pandas()
    assert list(table) == [
        "prediction",
        "lower_0.8",
        "upper_0.8",
        "lower_0.95",
        "upper_0.95",
        "p_value",
        "note",
    ]
    assert name != "pandas" or table.index.equals(new.index)
    assert list(table.note[1:3]) == [
        "unseen category Rough in column cut",
        "column carat is missing",
    ]
    assert_array_equal(table.prediction, certificate.predict(new))
    assert_array_equal(table[["lower_0.8", "upper_0.8"]], certificate.predict_interval(new)[..., 0])
    assert_array_equal(table.p_value, certificate.p_value(new))
    assert len(certificate.predict_frame(LIBRARIES[name](new[:0]))) == 0


def test_columns_may_be_named_or_given(stones, random):
    stones = stones.assign(w=random.uniform(1, 2, 600), lot=np.arange(600) // 2 + 2**60)
    stones["region"] = stones.region.to_numpy()[::2].repeat(2)
    named = lscover.certify("price ~ carat", stones, 0.8, "lot", "w", by="region")
    given = {"sample_weight": stones.w.to_numpy(), "by": stones.region.tolist()}
    arrays = lscover.certify(stones.carat.to_numpy(), stones.price, 0.8, stones.lot, **given)
    assert (named.observations, named.thresholds) == (300, arrays.thresholds)
    assert_array_equal(
        named.predict_interval(stones), arrays.predict_interval(stones.carat, **given)
    )
    assert_array_equal(
        named.p_value(stones), arrays.p_value(stones.carat, stones.price, stones.lot, **given)
    )
    assert_array_equal(named.predict(stones[["carat"]]), arrays.predict(stones.carat))
    with pytest.raises(ValueError, match='no column "w"'):
        named.predict_interval(stones[["carat", "region"]])


def test_a_frame_of_numbers_drops_its_gaps_and_says_so(data):
    X, y = pd.DataFrame(data[0], columns=list("abcd")), data[1]
    whole, gappy = lscover.certify(X[1:], y[1:]), X.copy()
    gappy.iloc[0, 1] = np.nan
    with pytest.warns(lscover.DataWarning, match=r"dropped 1 row with cells missing in b \(1\)"):
        dropped = lscover.certify(gappy, y)
    assert_allclose(dropped.predict_interval(gappy), whole.predict_interval(gappy), rtol=1e-9)
    assert_array_equal(whole.predict_interval(gappy)[0], [-np.inf, np.inf])
    with pytest.raises(ValueError, match="row 0, column 1, found NaN"):
        lscover.certify(gappy.to_numpy(), y, by=y > 0)
    assert lscover.certify(gappy.to_numpy(), y, missing="keep").observations == 300


def test_a_row_number_is_no_feature_but_a_dose_is(data):
    order = np.argsort(data[1])
    X, y = pd.DataFrame(data[0][order], columns=list("abcd")), data[1][order]
    with pytest.warns(lscover.DataWarning, match=r"ignored stone_id \(row numbers"):
        found = lscover.certify(X.assign(stone_id=range(300)), y)
    assert found.threshold == pytest.approx(lscover.certify(X, y).threshold)
    assert lscover.certify(X.assign(dose=range(300)), y).terms[-1] == "dose"


@pytest.mark.parametrize("part", ["y", "sample_weight", "groups", "by"])
def test_columns_in_another_order_are_refused(stones, part):
    X = stones[["carat"]]
    arguments = {"y": stones.price, part: stones.price.sort_index()}
    with pytest.raises(
        ValueError, match=rf"indexes of X and {part} differ.*{part}\.loc\[X\.index\]"
    ):
        lscover.certify(X, **arguments)
    with pytest.raises(ValueError, match="indexes of X and y differ"):
        lscover.certify(X, stones.price).p_value(X, stones.price.sort_index())


def test_arrays_have_reports_checks_and_tables_too(data):
    X, y = data
    certificate = lscover.certify(X[:200], y[:200], ridge=3)
    table = certificate.predict_frame(X[200:], y=y[200:])
    assert_allclose(table[["lower", "upper"]], certificate.predict_interval(X[200:]), rtol=1e-9)
    assert "intercept, x0, x1, x2, x3" in certificate.summary()
    assert certificate.check().findings == []
    shifted = certificate.check(X[200:], y[200:] + 3)
    assert shifted.observed_coverage == np.mean(
        (table.lower <= y[200:] + 3) & (y[200:] + 3 <= table.upper)
    )
    assert [finding.kind for finding in shifted.findings] == ["shift"]
    assert shifted.findings[0].message in str(shifted)


def test_a_report_is_never_of_changed_arrays(data):
    certificate = lscover.certify(*data)
    data[0][3] += 1
    with pytest.raises(ValueError, match="changed since they were fitted"):
        certificate.summary()


def test_drift_is_found_by_a_column_of_dates(data, random):
    X, y = data
    day = random.permutation(300)
    frame = pd.DataFrame(X).assign(y=y + day / 40, when=pd.to_datetime(day, unit="D"))
    checks = lscover.certify(frame, "y", ignore="when", time="when").check()
    assert [finding.kind for finding in checks.findings] == ["drift"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: lscover.certify("price ~ carot", t), 'did you mean "carat"'),
        (lambda t: lscover.certify("log(depth - 61) ~ carat", t), r"row \d+: log"),
        (lambda t: lscover.certify("cut ~ carat", t), 'expected a number in column "cut"'),
        (lambda t: lscover.certify("price ~ carat"), "a frame for the formula"),
        (lambda t: lscover.certify(t), "expected X and y"),
        (lambda t: lscover.certify(t, "price", missing="fill"), "drop or keep"),
        (lambda t: lscover.certify(t, "price", per="row"), "name the groups"),
        (lambda t: lscover.certify(t, "price", by=[1, 2]), "expected 600 rows"),
        (lambda t: lscover.certify(t, "price", by="region").threshold, "ask for the thresholds"),
        (lambda t: lscover.certify(t, "price").predict(t[["carat"]]), 'no column "depth"'),
        (lambda t: lscover.certify(t, "price").p_value(t.drop(columns="price")), "must hold price"),
    ],
)
def test_bad_input_is_named(stones, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(stones)


@pytest.mark.parametrize(
    ("absent", "frame"),
    [("pyarrow", "import pandas; data = pandas.DataFrame(data)"), ("pandas", "")],
)
def test_no_library_is_needed_beside_the_one_in_use(absent, frame):
    program = f"""
import sys
sys.modules["{absent}"] = None
import lscover
data = {{"y": [i % 7 for i in range(60)], "kind": ["a", "b", None] * 20}}
{frame}
print(len(lscover.certify("y ~ kind", data=data, missing="keep").predict_frame(data)["upper"]))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "60\n"


def test_a_feature_is_never_taken_for_a_given_column_of_its_name(data):
    X, y = pd.DataFrame(data[0], columns=["x", "y", "Weight", "z"]), data[1]
    certificate = lscover.certify(X, y, sample_weight=np.ones(300), missing="keep")
    assert "p_value" not in certificate.predict_frame(X, sample_weight=np.ones(300))
    with pytest.raises(ValueError, match="the fit was given sample_weight"):
        certificate.predict_interval(X)


def test_positions_count_from_0(data):
    X = np.c_[data[0], np.arange(300) % 2]
    found = lscover.certify(X, data[1], ignore=[0, 2], categorical=4)
    assert found.terms == ["x1", "x3", "x4=1"]
    assert_array_equal(found.predict(X), found.predict(X[:, [1, 3, 4]]))
    with pytest.raises(ValueError, match="expected 5 columns in X, found 6"):
        found.predict(np.c_[X, X[:, 0]])
    with pytest.raises(ValueError, match="position below 5"):
        lscover.certify(X, data[1], ignore=5)


def test_what_pandas_notes_in_a_pyarrow_table_is_used(stones, tmp_path):
    X = stones[["carat"]].rename_axis("shelf").assign(grade=pd.Categorical(np.arange(600) % 2))
    X.to_parquet(tmp_path / "table")
    assert lscover.certify(pq.read_table(tmp_path / "table"), stones.price).terms == [
        "carat",
        "grade=1",
    ]


def test_a_large_category_has_the_fit_of_its_dummies(stones):
    X = stones[["carat"]].assign(shop=pd.Categorical(np.arange(600) % 50), twice=2 * stones.carat)
    dummies = pd.get_dummies(X, drop_first=True).drop(columns="twice")
    found, expected = lscover.certify(X, stones.price), lscover.certify(dummies, stones.price)
    assert (found.aliased, found.intercept) == (["twice"], pytest.approx(expected.intercept))
    assert_allclose(found.coef[:-1], expected.coef)
    assert_allclose(found.predict(X), expected.predict(dummies))


def test_new_rows_are_never_read_by_a_guessed_position(stones):
    formula, numbers = (
        lscover.certify("price ~ depth + carat", stones),
        lscover.certify(stones.carat, stones.price),
    )
    with pytest.raises(TypeError, match="expected a frame"):
        formula.predict(stones[["carat", "depth"]].to_numpy())
    for certificate in [formula, numbers]:
        assert_array_equal(certificate.predict(stones.iloc[3]), certificate.predict(stones[3:4]))
        with pytest.raises(ValueError, match="carat"):
            certificate.predict(stones.depth)


@pytest.mark.parametrize("columns", [["carat"], ["carat", "cut"]])
def test_a_response_that_came_apart_is_not_looked_up_by_its_name(stones, columns):
    certificate = lscover.certify(stones[columns], np.log(stones.price))
    assert "p_value" not in certificate.predict_frame(stones)
    with pytest.raises(ValueError, match="give y"):
        certificate.check(stones)
    assert certificate.check(stones, np.log(stones.price)).observed_coverage > 0.9
    with pytest.raises(ValueError, match="predict itself"):
        lscover.certify(stones[[*columns, "price"]], stones.price)


def test_a_segment_is_found_again_only_if_it_was_a_column(stones):
    own, apart = (
        lscover.certify(FORMULA, stones, by=by) for by in [stones.region, stones.carat > 1]
    )
    assert np.isfinite(own.predict_interval(stones)).all()
    with pytest.raises(ValueError, match="the fit was given by"):
        apart.predict_interval(stones)
    with pytest.raises(ValueError, match="not in its units"):
        own.predict_radius(stones)


def test_groups_that_come_apart_are_the_same_on_every_path(data):
    groups = [f"{'aA'[i % 2]}{i // 6}" for i in range(300)]
    plain, table = (lscover.certify(*data, groups=groups, missing=own) for own in [None, "keep"])
    assert (plain.observations, table.observations) == (100, 100)
    assert_allclose(table.p_value(*data, groups), plain.p_value(*data, groups))
    with pytest.raises(ValueError, match="group label at row 0"):
        lscover.certify(*data, groups=[None, *groups[1:]], missing="keep")
    assert lscover.certify(pd.DataFrame(data[0]), np.int64(0)).terms == ["1", "2", "3"]
