"""Whether X is worked on as a dense array or as a sparse one."""

from math import prod

from numpy.typing import ArrayLike

from analysis.methods.arrays import CELLS_PER_ENTRY, Ints, Sparse, is_sparse
from analysis.methods.ridge.design import Design, Recipe

FEW_CELLS = 200_000  # A matrix this small is quicker dense, however empty it is.


def design_of(
    X: ArrayLike | Sparse, y: ArrayLike, recipe: Recipe, columns: Ints | None = None
) -> Design:
    """Return the design of `X`, `y`, `recipe` and `columns`, which is sparse only if that pays.

    Raises:
        ValueError: `Design` refuses them.
    """
    if not is_sparse(X):
        return Design(X, y, recipe, columns)
    from analysis.methods.ridge.sparse import SparseDesign  # Dense work need not load it.

    stored: Sparse = X
    if prod(stored.shape) <= max(FEW_CELLS, CELLS_PER_ENTRY * stored.nnz):
        return Design(stored.toarray(), y, recipe, columns)
    return SparseDesign(stored, y, recipe, columns)
