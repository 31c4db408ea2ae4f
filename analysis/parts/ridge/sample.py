"""Generated data sets, for when the course's files are not there."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from analysis.methods.arrays import Floats
from analysis.parts.ridge.plan import plan_of

FAINT = 0.1  # Rounding to the course's five digits could rival any noise below this.


@dataclass(frozen=True)
class SampleSettings:
    noise: Annotated[float, Field(ge=0, le=1e6)] = 2.0  # This is a standard deviation.
    sparsity: Annotated[float, Field(ge=0, lt=1)] = 0.0  # This share of the true weights is zero.
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0.0  # Any two features have it.
    test_rows: Annotated[int, Field(ge=10, le=100_000)] = 1000


def _only_its_keys(raw: Any) -> Any:
    keys = [field.name for field in fields(SampleSettings)]
    if not isinstance(raw := raw or {}, dict) or raw.keys() - keys:
        raise ValueError(f"given as {{noise: 2}}, with any of the keys {', '.join(keys)}")
    return raw


SampleOptions = Annotated[SampleSettings, BeforeValidator(_only_its_keys)]
DEFAULT_SAMPLE = SampleSettings()


def sample_files(
    rng: np.random.Generator, sets: Sequence[str], sample: SampleSettings
) -> dict[str, bytes]:
    """Features and weights are uniform on (0, 1), with no intercept. The noise is Gaussian."""
    # These have streams of their own, so that changing one setting changes nothing else.
    zeros, shared = rng.spawn(2)
    digits = "%.5g" if sample.noise >= FAINT else "%.17g"
    files = {}
    for each in plan_of(sets).sets:
        weights = rng.random(each.features)
        unused = min(round(sample.sparsity * each.features), each.features - 1)
        weights[zeros.permutation(each.features)[:unused]] = 0
        header = ",".join(each.header)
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
