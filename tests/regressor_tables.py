"""Generated tables of several kinds, shared by the regressor's tests and its benchmark."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from analysis.exhibits.tables import to_csv
from analysis.methods.arrays import Floats, Ints
from analysis.methods.columns import Column, Examples, Kind

DAY = 86_400
NEW_YEAR_2021 = 18_628 * DAY


def number(values: Floats | Ints, name: str = "x") -> Column:
    return Column(name, Kind.NUMBER, np.asarray(values, dtype=float))


def text(codes: Floats | Ints, name: str = "t", pattern: str = "level{}") -> Column:
    levels = tuple(pattern.format(code) for code in range(int(np.nanmax(codes)) + 1))
    return Column(name, Kind.TEXT, np.asarray(codes, dtype=float), levels)


def numbers(X: Floats) -> list[Column]:
    return [number(values, f"x{at}") for at, values in enumerate(X.T)]


def linear(rows: int, rng: np.random.Generator) -> Examples:
    """Numbers only, and negative labels."""
    X = rng.normal(size=(rows, 8))
    return Examples(numbers(X), X @ rng.normal(size=8) - 50 + rng.normal(size=rows))


def steps(rows: int, rng: np.random.Generator) -> Examples:
    """Sharp thresholds among irrelevant columns, which suits trees best."""
    X = rng.uniform(size=(rows, 12))
    y = 5 * (X[:, 0] > 0.5) + 4 * (X[:, 1] > 0.3) * (X[:, 2] < 0.6)
    return Examples(numbers(X), y + rng.normal(0, 0.5, rows))


def categories(rows: int, rng: np.random.Generator) -> Examples:
    """Text only, with rare levels and an interaction."""
    sizes = (4, 12, 60, 600)
    codes = [(size * rng.uniform(size=rows) ** 2).astype(int) for size in sizes]
    y = sum(rng.normal(size=size)[code] for size, code in zip(sizes, codes, strict=True))
    y += rng.normal(size=sizes[:2])[codes[0], codes[1]] + rng.normal(0, 0.5, rows)
    return Examples([text(code, f"t{at}") for at, code in enumerate(codes)], y)


def journeys(rows: int, rng: np.random.Generator) -> Examples:
    """Coordinates, a timestamp and a code, with empty cells and a few wild labels."""
    ends = rng.normal([40.75, -74.0] * 2, 0.03, (rows, 4))
    seconds = NEW_YEAR_2021 + rng.integers(180 * DAY, size=rows).astype(float)
    vehicle = rng.integers(12, size=rows)
    pace = rng.uniform(0.7, 1.3, 12)[vehicle] * (1.3 - 0.4 * np.cos(seconds * 4 * np.pi / DAY))
    distance = np.hypot(*(ends[:, :2] - ends[:, 2:]).T)
    y = (60 + 12_000 * distance * pace) * rng.lognormal(0, 0.2, rows)
    y[rng.uniform(size=rows) < 0.002] = 80_000
    gappy = np.where(rng.uniform(size=rows) < 0.05, np.nan, vehicle)
    start = Column("start", Kind.TIMESTAMP, seconds)
    return Examples([*numbers(ends), start, number(gappy, "vehicle")], y)


def claims(rows: int, rng: np.random.Generator) -> Examples:
    """Labels that are zero about half the time, and otherwise heavy-tailed."""
    X = rng.normal(size=(rows, 6))
    occurs = X[:, 0] + rng.normal(0, 0.5, rows) > 0
    return Examples(numbers(X), occurs * 100 * rng.lognormal(X[:, 1], 0.5))


def noise(rows: int, rng: np.random.Generator) -> Examples:
    """Nothing to learn."""
    columns = [*numbers(rng.normal(size=(rows, 4))), text(rng.integers(rows // 4, size=rows))]
    return Examples(columns, rng.normal(size=rows))


TABLES: dict[str, Callable[[int, np.random.Generator], Examples]] = {
    make.__name__: make for make in (linear, steps, categories, journeys, claims, noise)
}


def save(name, **columns):
    Path(name).write_bytes(to_csv([list(columns), *zip(*columns.values(), strict=True)], True))
