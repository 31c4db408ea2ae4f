"""The design matrix for a sparse X.

A column that is mostly zeros has a median of 0, so the augmented rows Z stay sparse. A fit tries
Lanczos's method for as long as the direct solvers would take, and leaves to them any λ that it has
not settled by then.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from analysis.methods.arrays import Bools, Floats, Ints, Sparse
from analysis.methods.ridge import lanczos, solvers
from analysis.methods.ridge.design import (
    Design,
    LearnedPreparation,
    Preparation,
    Recipe,
    as_real,
    rough_medians,
)
from analysis.methods.ridge.normal import NormalEquations

HEAVY = 1 / 8  # BLAS multiplies columns that are fuller than this faster than sparse code does.
HEAVY_ROWS = 16_384  # This many rows of them are made dense at a time.
CORRECTION_ERROR = 1e-4  # A correction to weights that are almost right needs few digits.

# Rough costs, in multiplications by BLAS. They choose a solver, and play no part in its accuracy.
PER_STEP, PER_ENTRY, PER_COPIED_CELL = 500_000, 25, 200
PER_CUBE_NORMAL, PER_CUBE_SVD = 2, 25


class SparseDesign(Design):
    """X is copied, and so never changed. Empty columns are left out, since their weight is 0."""

    def __init__(
        self, X: Sparse, y: ArrayLike, recipe: Recipe, columns: Ints | None = None
    ) -> None:
        super().__init__(X, y, recipe, columns)
        self._is_heavy = _counts(self.X) > HEAVY * len(self.y)
        # This bounds the entries of ZᵀZ, and a product reads each entry of Z twice.
        light = np.diff(self.X[:, np.flatnonzero(~self._is_heavy)].indptr).astype(float)
        entries = light @ light + 2 * (self._is_heavy.sum() + 2) * self.width
        per_row = 2 * (self.X.nnz / len(self.y) + 2)
        self.rows_for_gram = int(min(entries, self.width**2) / per_row) + 1

    def _stored(self, X: Sparse, columns: Ints | None) -> tuple[Sparse, Ints]:
        X = canonical(X)
        if columns is None:
            columns = np.union1d(np.flatnonzero(_counts(X)), [0])  # A design needs one column.
        return X[:, columns] if len(columns) < X.shape[1] else X, columns

    def _squares(self) -> tuple[float, Ints]:
        missing = np.isnan(self.X.data) & self.recipe.fill
        values = self.X.data[~missing]
        return float(values @ values), np.unique(self.X.indices[missing]).astype(np.int64)

    def _rough_medians(self) -> Floats:
        full = np.flatnonzero(2 * _counts(self.X) > len(self.y))
        medians = np.zeros(self.X.shape[1] + 1)
        medians[np.append(full, -1)] = rough_medians(self.X[:, full].toarray(), self.y)
        return medians

    @cached_property
    def _augmented(self) -> Sparse:
        X, n = self.X.copy(), len(self.y)
        missing = np.isnan(X.data)
        indicators = sparse.csr_array((1.0 * missing, X.indices, X.indptr), X.shape)[
            :, self.incomplete
        ]
        X.data[missing] = self.shift[X.indices[missing]]
        if self.shift[:-1].any():
            X = X - sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(self.shift[None, :-1])
        last = np.ones((n, self.width - X.shape[1] - len(self.incomplete)))
        last[:, -1] = self.y - self.shift[-1]
        Z = sparse.hstack([X, indicators, sparse.csr_array(last)], format="csr")
        Z.eliminate_zeros()
        return Z

    def rows(self, index: Ints) -> Sparse:
        return self._augmented[index]

    def gram(self, index: Ints) -> Sparse:
        is_heavy = np.append(self._is_heavy, np.ones(self.width - len(self._is_heavy), dtype=bool))
        heavy, light = np.flatnonzero(is_heavy), np.flatnonzero(~is_heavy)
        Z = self.rows(index)
        S, among, between = Z[:, light], 0.0, 0.0
        for start in range(0, len(index), HEAVY_ROWS):
            some = slice(start, start + HEAVY_ROWS)
            D = Z[some][:, heavy].toarray()
            among, between = among + D.T @ D, between + S[some].T @ D
        corner, edge = sparse.csr_array(among), sparse.csr_array(between)
        gram = sparse.block_array([[(S.T @ S).T, edge], [edge.T.tocsr(), corner]], format="csr")
        order = np.argsort(np.append(light, heavy))
        return gram[order][:, order]

    def solve(
        self,
        index: Ints,
        lambdas: Floats,
        gram: Sparse | None = None,
        factor: Callable[[], Floats] | None = None,
    ) -> Floats:
        found = np.zeros(len(lambdas), dtype=bool)
        is_costly = self._cost(len(index), by_svd=False) > lanczos.BLOCK * PER_STEP
        if lambdas.min() == 0 or is_costly:
            coefficients, found = self._iterate(index, lambdas, gram)
        if not found.any():
            return super().solve(index, lambdas, gram, factor)
        if not found.all():
            coefficients[:, ~found] = super().solve(index, lambdas[~found], gram, factor)
        return coefficients

    def equations(
        self, index: Ints, gram: Sparse | None = None
    ) -> tuple[NormalEquations, Ints, Preparation, Floats]:
        """Prepare some rows by their own statistics, and keep them sparse.

        Returns:
            The normal equations of the columns of A that are not empty, the positions of those
            columns, the preparation, and [Aᵀy, yᵀy].
        """
        Z: Sparse = self.rows(index) if gram is None else None
        if gram is None:
            sums, squares = Z.sum(axis=0), Z.power(2).sum(axis=0)
        else:
            sums, squares = gram[[-2]].toarray()[0], gram.diagonal()
        preparation = self._preparation(lambda: (sums, squares))
        to_B, centre = self._sparse_part(preparation)
        of_B = to_B.power(2).T @ squares  # A value and its indicator are never both set.
        used = np.flatnonzero(of_B + centre**2 > 0)
        to_B = to_B[:, used]
        y = -preparation.residual_coefficients(np.zeros((self.unknowns, 1)))
        if gram is not None:
            factors, products = [to_B.T.tocsr() @ gram @ to_B], gram @ y
        else:
            factors, products = [B := Z @ to_B, B.T], Z.T @ (Z @ y)
        equations = NormalEquations(factors, sums @ to_B, of_B[used], centre[used], len(index))
        return equations, used, preparation, preparation.apply(products.T)[0]

    def _sparse_part(self, preparation: Preparation) -> tuple[Sparse, Floats]:
        """Return the matrix that turns Z into B, (width, p), and the centre c, (p,)."""
        shape, centre = (self.width, self.unknowns), np.zeros(self.unknowns)
        if not isinstance(preparation, LearnedPreparation):
            return sparse.eye_array(*shape, format="csr"), centre
        factor, d = preparation.factor, self.X.shape[1]
        centre[:d] = preparation.centre[:-1] * factor
        ones = np.ones(self.unknowns - d)
        values = np.concatenate([factor, preparation.fill * factor[self.incomplete], ones])
        targets = np.concatenate([np.arange(d), self.incomplete, np.full(len(ones), d)])
        places = np.array([np.arange(len(values)), targets], dtype=np.int32)
        return sparse.csr_array((values, tuple(places)), shape), centre

    def _iterate(self, index: Ints, lambdas: Floats, gram: Sparse | None) -> tuple[Floats, Bools]:
        equations, used, preparation, moments = self.equations(index, gram)
        weights = np.zeros((self.unknowns, len(lambdas)))
        if not len(used):
            return preparation.residual_coefficients(weights), np.ones(len(lambdas), dtype=bool)
        by_svd = lambdas.min() * solvers.TRUSTED_CONDITION <= equations.sizes.sum()
        step = PER_STEP + PER_ENTRY * (equations.entries + 4 * len(used))
        if (steps := int(self._cost(len(index), by_svd) / step)) < lanczos.BLOCK:
            return weights, np.zeros(len(lambdas), dtype=bool)

        length = max(moments[-1], 0) ** 0.5
        weights[used], found = equations.solve(moments[used], length, lambdas, steps)
        is_close = ~solvers.leaves_a_residual(moments, weights, lambdas) & (len(index) >= len(used))
        for j in np.flatnonzero(found & is_close):
            # So close a fit needs its last digits, which its own residuals give back.
            Z = self.rows(index)
            errors = Z @ preparation.residual_coefficients(weights[:, [j]])
            slope = preparation.apply((Z.T @ errors).T)[0, used] + lambdas[j] * weights[used, j]
            change, found[[j]] = equations.solve(
                slope, float(np.linalg.norm(errors)), lambdas[[j]], steps, CORRECTION_ERROR
            )
            weights[used, j] -= change[:, 0]
        return preparation.residual_coefficients(weights), found

    def _cost(self, rows: int, by_svd: bool) -> float:
        """What a direct fit to that many rows would cost, by the SVD or by the normal equations."""
        side, width = min(rows, self.unknowns), float(self.width)
        if by_svd:
            return PER_CUBE_SVD * side**3 + rows * width * (2 * side + PER_COPIED_CELL)
        return PER_CUBE_NORMAL * side**3 + side * width * (PER_COPIED_CELL + side * (rows == side))

    def means(self) -> Floats:
        missing, d = np.isnan(self.X.data), self.X.shape[1]
        present = len(self.y) - np.bincount(self.X.indices[missing], minlength=d)
        return np.bincount(self.X.indices[~missing], self.X.data[~missing], d) / np.maximum(
            present, 1
        )


def canonical(X: Sparse) -> Sparse:
    """A copy in CSR form and float64, with no entry stored twice and no zero stored."""
    as_real(np.zeros(0, X.dtype))  # This refuses complex numbers.
    X = X.copy()  # Even a change of format may sort its argument.
    if X.dtype != float:  # Duplicates add up in the caller's type, as they do in `toarray`.
        X = sparse.coo_array(X)
        X.sum_duplicates()
    X = sparse.csr_array(X, dtype=float)
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def _counts(X: Sparse) -> Ints:
    return np.bincount(X.indices, minlength=X.shape[1])
