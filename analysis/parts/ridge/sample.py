"""A generated edition of the ridge files."""

import io
from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Floats
from analysis.parts.ridge.plan import plan_of
from analysis.parts.ridge.settings import Sample

FAINT = 0.1  # Rounding to the course's five digits could rival any noise below this.


def sample_files(rng: np.random.Generator, sets: Sequence[str], sample: Sample) -> dict[str, bytes]:
    """A training file and a test file for each of the `sets`, by name.

    Features and weights are uniform on (0, 1), apart from the weights that `sample.sparsity` makes
    zero. There is no intercept, and the noise is Gaussian.
    """
    # These have streams of their own, so that changing one setting changes nothing else.
    zeros, shared = rng.spawn(2)
    digits = "%.5g" if sample.noise >= FAINT else "%.17g"
    files = {}
    for each in plan_of(sets).sets:
        weights = rng.random(each.features)
        unused = min(round(sample.sparsity * each.features), each.features - 1)
        weights[zeros.permutation(each.features)[:unused]] = 0
        header = ",".join([*(f"x{j + 1}" for j in range(each.features)), "y"])
        for file, n in ((each.train_file, each.rows), (each.test_file, sample.test_rows)):
            X = _correlated(rng.random((n, each.features)), sample.correlation, shared)
            y = (X * weights).sum(axis=1) + rng.normal(0, sample.noise, n)
            text = io.BytesIO()
            np.savetxt(text, np.column_stack([X, y]), digits, ",", header=header, comments="")
            files[file] = text.getvalue()
    return files


def _correlated(X: Floats, correlation: float, rng: np.random.Generator) -> Floats:
    """Every two columns get this correlation, and each stays uniform: it is a Gaussian copula."""
    if not correlation:
        return X
    from scipy.special import ndtr, ndtri  # SciPy is slow to load.

    of_normals = 2 * np.sin(np.pi * correlation / 6)
    common = rng.normal(size=(len(X), 1))
    return ndtr(np.sqrt(of_normals) * common + np.sqrt(1 - of_normals) * ndtri(X))
