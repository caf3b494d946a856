"""The command and the package give the same answers, and open each other's files."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import lscover

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[3] / "target"))
COMMAND = TARGET / "release/lscover"
pytestmark = pytest.mark.skipif(not COMMAND.exists(), reason="needs cargo build --release")

OPTIONS = {"groups": "group", "sample_weight": "weight"}
MODELS = {
    "segments": ("log(price) ~ carat * cut", {"by": "region", "level": [0.8, 0.9]}),
    "groups": ("price ~ carat", {"groups": "lot", "level": 0.9}),
    "rows of groups": ("price ~ carat", {"groups": "lot", "per": "row", "side": "lower"}),
    "weights": ("price ~ carat + cut", {"sample_weight": "depth", "ridge": "auto", "seed": 3}),
    "several responses": ("price + depth ~ carat", {}),
    "confidence": ("price ~ s(carat)", {"confidence": 0.9, "side": "equal-tails", "level": 0.8}),
    "gaps": ("price ~ .", {"missing": "keep", "ignore": "lot", "letter_case": "keep"}),
    "learn": ("price ~ carat + cut + region", {"learn": True}),
}


def command(*arguments):
    return subprocess.check_output([COMMAND, *arguments], text=True)


def assert_same_table(found, written):
    expected = pd.read_csv(io.StringIO(written), dtype={"note": str, "group": str})
    expected["note"] = expected.note.fillna("")
    pd.testing.assert_frame_equal(
        found.reset_index(drop=True), expected, check_dtype=False, rtol=1e-8
    )


@pytest.mark.parametrize(("formula", "keywords"), MODELS.values(), ids=MODELS)
def test_tables_reports_checks_and_files_are_the_same(stones, tmp_path, formula, keywords):
    stones = stones.assign(lot=np.arange(600) // 3)
    stones.iloc[::50, 2] = None
    old, new = stones[:510], stones[510:]
    file, rows, model = (tmp_path / name for name in ["old.csv", "new.csv", "model"])
    old.to_csv(file, index=False)
    new.to_csv(rows, index=False)
    options = ["--formula", formula]
    for name, value in keywords.items():
        options.append("--" + OPTIONS.get(name, name).replace("_", "-"))
        options += [] if value is True else [",".join(map(str, np.atleast_1d(value)))]
    gaps = {} if keywords.get("learn") else {"missing": "drop"}
    certificate = lscover.certify(formula, data=old, **gaps | keywords)

    assert_same_table(certificate.predict_frame(new), command("predict", file, rows, *options))
    report = command("fit", file, "--save", model, *options)
    # The first line says how the file was read.
    assert report.split("\n", 1)[1].split() == certificate.summary().split("\n", 1)[1].split()
    loaded = lscover.load(model)
    assert_allclose(loaded.predict_interval(new), certificate.predict_interval(new), rtol=1e-8)
    certificate.save(model)
    assert_same_table(loaded.predict_frame(new), command("predict", model, rows))

    found, expected = (
        certificate.check(new),
        json.loads(command("check", file, rows, "--json", *options)),
    )
    assert found.observed_coverage == expected["observed_coverage"]
    assert [(f.kind, f.message) for f in found.findings] == [
        (f["kind"], f["message"]) for f in expected["findings"]
    ]


WRITERS = {
    "pandas.csv": lambda table, path: table.to_csv(path),
    "semicolons.csv": lambda table, path: table.to_csv(
        path, sep=";", decimal=",", encoding="utf-16"
    ),
    "pandas.parquet": lambda table, path: table.set_axis(table.index[::-1].tolist()).to_parquet(
        path
    ),
    "polars.parquet": lambda table, path: pl.from_pandas(table).write_parquet(
        path, row_group_size=7
    ),
    "pandas.xlsx": lambda table, path: table.to_excel(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_arrays_give_the_answers_of_their_file(data, tmp_path, name):
    X, y = data
    path, weights = tmp_path / name, 1 + X[:, 0] ** 2
    WRITERS[name](pd.DataFrame(X, columns=list("abcd")).assign(y=y, w=weights), path)

    def run(*arguments):
        options = ["--response", "y", "--weight", "w", "--ridge", "2"]
        return command(*arguments, *options)

    certificate = lscover.certify(X, y, sample_weight=weights, ridge=2)
    assert json.loads(run("fit", path, "--json"))["threshold"] == pytest.approx(
        certificate.threshold, rel=1e-9
    )
    table = pd.read_csv(io.StringIO(run("predict", path, path)))
    assert_allclose(
        table[["lower", "upper"]], certificate.predict_interval(X, None, weights), rtol=1e-8
    )
    assert_allclose(table["p_value"], certificate.p_value(X, y, sample_weight=weights))


@pytest.mark.parametrize("name", ["pandas.csv", "pandas.parquet"])
def test_a_model_of_booleans_scores_their_file(stones, tmp_path, name):
    X = stones[["carat"]].assign(is_ideal=stones.cut == "Ideal")
    certificate = lscover.certify(X, stones.price)
    certificate.save(tmp_path / "model")
    WRITERS[name](X, tmp_path / name)
    assert_same_table(
        certificate.predict_frame(X), command("predict", tmp_path / "model", tmp_path / name)
    )
