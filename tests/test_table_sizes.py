"""Tables with many levels, rows or columns take shortcuts, which must change no answer."""

import subprocess
import sys
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analysis.errors import Problem
from analysis.inputs.readers import delimited
from analysis.inputs.sheet import read_sheet
from analysis.inputs.sources import Source
from analysis.methods import columns, encoding, threads
from analysis.methods.arrays import is_sparse
from analysis.methods.baselines import Linear
from analysis.methods.columns import Column, Examples, Kind
from analysis.methods.importance import importances
from analysis.methods.screening import association
from analysis.parts.tabular import drivers, study
from analysis.parts.tabular.inputs import LabelledFile, StudySettings
from analysis.parts.tabular.table import experiments
from analysis.parts.tabular.table.files import OwnTable
from analysis.parts.tabular.table.ridge_model import RidgeSettings
from tests.regressor_tables import save


def quick_study(own, lambdas=None):
    settings = StudySettings("table", "squared", seed=0, holdout=0.2)
    return experiments.solve(own, settings, RidgeSettings(lambdas, 3, 1), is_quick=True)


def table(rows, *levels):
    """Categories, a number with gaps and its twin, and labels that are often 0."""
    rng = np.random.default_rng(0)
    x = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(5e6, 1e3, rows))
    found = [Column("x", Kind.NUMBER, x), Column("twin", Kind.NUMBER, x + rng.normal(0, 99, rows))]
    y = np.nan_to_num(x - 5e6) / 1e3 + rng.normal(1, size=rows)
    for count in levels:
        codes, names = rng.integers(count, size=rows), tuple(map(str, range(count)))
        found.append(Column(f"c{len(found)}", Kind.TEXT, codes.astype(float), names))
        y += rng.normal(size=count)[codes]
    return OwnTable("y", LabelledFile("t", Examples(found, y.clip(0)), np.arange(rows)))


@pytest.mark.parametrize("few_features", [0, 100])
def test_features_are_laid_out_alike_whether_sparse_or_dense(few_features):
    names = tuple("abcdefgh")
    known = [
        Column("x", Kind.NUMBER, np.r_[np.nan, 1:14]),
        Column("c", Kind.TEXT, np.r_[:7, :7] + 0.0, names),
    ]
    new = [Column("x", Kind.NUMBER, np.r_[np.nan, 4]), Column("c", Kind.TEXT, np.r_[2.0, 7], names)]
    plan = encoding.plan(known)
    with patch.object(encoding, "FEW_FEATURES", few_features):
        X = encoding.encode(new, plan, np.r_[2.0, [1] * 7])
    assert is_sparse(X) == (not few_features)
    expected = [[np.nan, 0, 0, 1, 0, 0, 0, 0], [2, 0, 0, 0, 0, 0, 0, 0]]
    assert_array_equal(X.toarray() if is_sparse(X) else X, expected)
    means, deviations = encoding.moments(known, plan)
    assert_allclose(means[:2], [7, 1 / 7])
    assert_allclose(deviations[:2], [np.r_[7, 1:14].std(), np.eye(7)[0].std()])
    assert_array_equal(encoding.weighted_sum(new, plan, np.r_[1.0:9], means), [7 + 4, 4])


def test_the_study_of_sparse_features_is_that_of_dense_ones():
    own = table(1200, 200, 150)
    ours = quick_study(own)
    with patch.object(encoding, "FEW_FEATURES", 10_000):
        dense = quick_study(own)
    for read in (
        lambda found: found.study.cv_mse,
        lambda found: found.curve.mean,
        lambda found: found.comparison.on_folds["ridge"].predicted,
        lambda found: [each.margin for each in found.largest],
    ):
        assert_allclose(read(ours), read(dense), rtol=1e-6, atol=1e-9)


def test_no_model_holds_a_dense_matrix_of_indicators():
    own, few_levels = table(4000, 700, 700, 700), table(10_000, *[100] * 5).train.examples
    for work, cells in (
        (lambda: quick_study(own, [0.1, 1, 10]), 3200 * 2000),
        (lambda: Linear(few_levels)(few_levels.columns), 10_000 * 500),
    ):
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 * cells


def test_ridges_drivers_are_those_of_shuffling_the_whole_table():
    own = table(300, 5, 9, 3)
    with patch.object(study, "find_drivers", wraps=drivers.find_drivers) as called:
        quick_study(own)
    models = called.call_args.args[0]
    test = models.rows.test.take(np.random.default_rng(0).permutation(60))
    expected = importances(models.recommended.predict, test.examples, [(0, 1), (2,), (3,), (4,)])
    with patch.object(drivers, "BATCH", 3):
        found = drivers.find_drivers(models, 0)
    rises = sorted((rise.value for rise in expected.values()), reverse=True)
    assert_allclose([driver.rise.value for driver in found], rises)


def test_twins_are_found_across_blocks_of_columns():
    values = np.random.default_rng(0).normal(size=(3, 50))[[0, 1, 2, 1, 0, 2, 0]]
    given = [Column(str(at), Kind.NUMBER, (-1) ** at * each) for at, each in enumerate(values)]
    with patch.object(association, "BLOCK", 2):
        assert association.twin_sets(given, [6, 0, 1, 2, 3, 5]) == [(6, 0), (1, 3), (2, 5)]


def test_long_columns_are_cut_alike_in_threads():
    given, rows = table(50, 4).train.examples.columns, np.array([7, 0, -1, 7])
    with (
        patch.multiple(threads, FEWEST_CELLS=0, FEWEST_ROWS=0, cores=lambda: 2),
        patch.object(columns, "FEWEST_ROWS", 0),
    ):
        cut = columns.take(given, rows)
    assert_array_equal([each.values for each in cut], [each.values[rows] for each in given])


def test_a_file_of_many_blocks_keeps_its_order_and_its_row_numbers():
    def read(lines):
        return read_sheet(Source.of_bytes("t.csv", "\n".join(lines).encode()))

    lines = ["a,b", *(f"{row},{row / 4}" for row in range(500))]
    with patch.multiple(delimited, BLOCK_BYTES=256, BYTES_PER_COLUMN=1):
        sheet = read(lines)
        assert_array_equal([sheet.numbers(name) for name in "ab"], np.outer([1, 0.25], range(500)))
        with pytest.raises(Problem, match="row 401, column 2"):
            read([*lines[:400], "7", *lines[400:]])


def test_the_quick_study_does_not_load_pandas():
    rng = np.random.default_rng(0)
    days, towns = np.datetime64("2020-01-01") + np.r_[:40], rng.choice(["Ayr", "Bath", ""], 40)
    save("t.csv", day=days.astype(str), town=towns, x=["", *rng.random(39)], y=rng.random(40))
    run = "main(['answers', 't.csv', '--target', 'y', '--only', 'ridge'])"
    code = f"import sys; from analysis.cli import main; sys.exit({run} or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
