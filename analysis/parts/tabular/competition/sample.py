"""Generates sample data for the competition."""

import numpy as np

from analysis.parts.tabular.competition.names import COMPETITION_FILES, TEST_LABELS

TRIPS, TEST_TRIPS = 2000, 500
SPREAD = 700  # A constant then has this MAE, so that the usual pass mark takes a model to reach.


def sample_files(rng: np.random.Generator) -> dict[str, bytes]:
    """Trips between zones of a made-up town, slower by day, with a few meters left running."""
    n, zones = TRIPS + TEST_TRIPS, 25
    start = np.datetime64("2020-01-01") + rng.integers(366 * 86400, size=n).astype("m8[s]")
    hour = start.astype(int) % 86400 / 3600
    origin, destination = rng.integers(zones, size=(2, n))
    place, delay = rng.random((zones, 2)) * 5, rng.exponential(120, zones)
    distance = np.abs(place[origin] - place[destination]).sum(axis=1) + rng.exponential(0.6, n)
    pace = 170 + 110 * np.exp(-(((hour - 15) / 5) ** 2))
    duration = (distance * pace + delay[origin]) * rng.lognormal(0, 0.15, n)
    duration[rng.random(n) < 0.004] *= 12
    duration *= SPREAD / np.abs(duration - np.median(duration)).mean()
    riders = np.where(rng.random(n) < 0.02, "", rng.integers(1, 6, n).astype(str))
    payment = rng.choice(["card", "cash", "voucher"], n, p=[0.65, 0.3, 0.05])

    header = ["id," + ",".join(f"feature_{j}" for j in range(6))]
    rows = [
        f"{i},{str(start[i])[5:].replace('T', ' ')},{riders[i]},{distance[i]:.2f},"
        f"{origin[i]},{destination[i]},{payment[i]}"
        for i in range(n)
    ]
    label_header, labels = ["id,duration"], [f"{i},{duration[i]:.0f}" for i in range(n)]
    tables = (
        header + rows[:TRIPS],
        label_header + labels[:TRIPS],
        header + rows[TRIPS:],
        label_header + labels[TRIPS:],
    )
    return {
        name: "".join(line + "\n" for line in lines).encode()
        for name, lines in zip((*COMPETITION_FILES, TEST_LABELS), tables, strict=True)
    }
