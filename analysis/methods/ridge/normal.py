"""The normal equations (AᵀA + λI)w = b of sparse rows, solved without forming AᵀA.

Centring would fill a sparse matrix, so the k prepared rows are kept as A = B − 1cᵀ, where B is
sparse and c holds what is taken from each column. With m for the means of B's columns,

    AᵀA = BᵀB − k mmᵀ + k (m − c)(m − c)ᵀ.
"""

from collections.abc import Sequence

import numpy as np

from analysis.methods.arrays import Bools, Floats, Ints, Sparse
from analysis.methods.ridge import lanczos
from analysis.methods.ridge.solvers import EPSILON, TRUSTED_CONDITION

ILL_SCALED = 1e5  # Such a column's sum of squares is this many times above or below the median.
MOST_ILL_SCALED = 32  # Each needs a basis of its own, and a solution for every λ.


class NormalEquations:
    """The matrix AᵀA of k rows and p columns, none of them empty.

    BᵀB is the product of the sparse `factors`, the rightmost first. `sums` and `squares` are those
    of B's columns.

    Attributes:
        sizes: The sum of the squares that each entry on the diagonal is made from, (p,).
        entries: The number of sparse entries that one product reads.
    """

    def __init__(
        self, factors: Sequence[Sparse], sums: Floats, squares: Floats, centre: Floats, rows: int
    ) -> None:
        self._factors, self._rows = factors, rows
        means = sums / rows
        self._terms = [(means, -rows * means)] if centre.any() else []
        if self._terms and (rows * (means - centre) ** 2 > EPSILON**1.5 * squares).any():
            self._terms.append((means - centre, rows * (means - centre)))
        self.sizes = squares + rows * centre**2
        self.entries = sum(factor.nnz for factor in factors)

    def times(self, v: Floats) -> Floats:
        product = v
        for factor in self._factors:
            product = factor @ product
        for left, right in self._terms:
            product += (left @ v) * right
        return product

    def solve(
        self, b: Floats, length: float, lambdas: Floats, steps: int, error: float = 0.0
    ) -> tuple[Floats, Bools]:
        """The weights, (p, L), and at which λ Lanczos's method converged and can be trusted.

        A few ill-scaled columns would keep it from converging. So the others are solved for first,
        and those few then come from their Schur complement, where units do no harm.

        Args:
            length: The norm of y in b = Aᵀy, which sets how much rounding there is in b.
            steps: About how many products may be taken in all.
            error: The share of b that may be left in the residual, if more than rounding.
        """
        ill, mask = self._ill_scaled_columns(), np.ones(len(b))
        mask[ill] = 0
        sizes = self.sizes[mask > 0]
        times = (lambda v: mask * self.times(v)) if len(ill) else self.times
        found = np.ones(len(lambdas), dtype=bool)

        def among_the_rest(right: Floats, norm: float, share: float) -> Floats:
            right = mask * right
            noise = max(share, EPSILON * self._rows**0.5) * float(np.linalg.norm(right))
            noise += EPSILON * sizes.max() ** 0.5 * norm
            budget = steps // (len(ill) + 1) if found.any() else 0
            x, converged = lanczos.solve(times, right, lambdas, noise, budget, sizes.min())
            found[~converged] = False
            return x

        weights = among_the_rest(b, length, error)
        if len(ill):
            columns = np.array([self.times(1.0 * (np.arange(len(b)) == j)) for j in ill])
            norms = np.sqrt(self.sizes[ill])
            fits = np.stack(
                [among_the_rest(*each, 0) for each in zip(columns, norms, strict=True)], 1
            )
            schur = columns[:, ill] + lambdas[:, None, None] * np.eye(len(ill)) - fits @ columns.T
            units = np.sqrt(norms**2 + lambdas[:, None])
            schur /= units[:, :, None] * units[:, None, :]
            found &= np.linalg.eigvalsh(schur)[:, 0] * TRUSTED_CONDITION > 1
            right, own = (b[ill] - weights @ columns.T) / units, np.zeros_like(units)
            own[found] = np.linalg.solve(schur[found], right[found, :, None])[..., 0] / units[found]
            weights -= np.einsum("lj,ljp->lp", own, fits)
            weights[:, ill] = own
        return weights.T, found

    def _ill_scaled_columns(self) -> Ints:
        logs = np.log(self.sizes)
        distances = np.abs(logs - np.quantile(logs, 0.5, method="lower"))
        ill = np.flatnonzero(distances > np.log(ILL_SCALED))
        return ill[np.argsort(-distances[ill], kind="stable")[:MOST_ILL_SCALED]]
