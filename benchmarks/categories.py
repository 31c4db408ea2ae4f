"""Generated tables whose categories have many levels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, scale

from analysis.methods.arrays import Floats, Sparse

PENALTIES = np.logspace(-3, 6, 91)


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int
    levels: tuple[int, ...]
    skew: float = 0  # The share of the kth level is in proportion to 1 / k**skew.
    is_nested: bool = False  # The first category then settles the others.
    numbers: int = 0  # Each is in units a thousand times those of the last.

    def table(self) -> pd.DataFrame:
        rng, columns = np.random.default_rng(self.rows), {}
        y, codes = rng.normal(size=self.rows), []
        for count in self.levels:
            shares = np.arange(1.0, count + 1) ** -self.skew
            own = rng.choice(count, self.rows, p=shares / shares.sum())
            codes.append(codes[0] % count if codes and self.is_nested else own)
            columns[f"c{len(codes)}"] = [f"L{code}" for code in codes[-1]]
            y += rng.normal(size=count)[codes[-1]]
        for j, values in enumerate(rng.normal(size=(self.numbers, self.rows))):
            columns[f"x{j}"], y = (values + 5) * 1000.0 ** (j - 1), y + values
        return pd.DataFrame(columns | {"y": y})

    def matrix(self) -> tuple[Sparse, Floats]:
        """The indicators and the scaled numbers, as a user of scikit-learn would make them."""
        table = self.table()
        blocks = [OneHotEncoder().fit_transform(table.filter(like="c"))]
        blocks += [scale(table.filter(like="x"))] if self.numbers else []
        return sparse.hstack(blocks, format="csr"), table["y"].to_numpy()

    def save(self, file: Path) -> None:
        self.table().to_csv(file, index=False, float_format="%.8g")


SHAPES = [
    Shape("6,000 rows, four categories of 900 levels", 6000, (900,) * 4),
    Shape("The same, with skewed frequencies", 6000, (900,) * 4, skew=1.1),
    Shape("6,000 rows, three of 900 levels, four numbers", 6000, (900,) * 3, numbers=4),
    Shape(
        "10,000 rows, nested, of 1,000, 100 and 10 levels", 10_000, (1000, 100, 10), is_nested=True
    ),
    Shape("300 rows, categories of 60 and 20 levels", 300, (60, 20)),
]
TALL = Shape("100,000 rows, one category of 1,000 levels", 100_000, (1000,))
