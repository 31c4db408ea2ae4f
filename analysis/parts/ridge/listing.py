"""The program that the report prints, and its check against the fast solver."""

import ast
import inspect
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analysis import Check, Problem, formats
from analysis.methods.arrays import Floats, one_blas_thread
from analysis.methods.dataset import Dataset
from analysis.methods.intercept import Intercept
from analysis.methods.ridge import Recipe, cross_validate, fit, learning_curve, singular_values
from analysis.methods.ridge.study import Study
from analysis.parts.ridge import mistakes
from analysis.parts.ridge.plan import IMPLEMENTATION
from analysis.parts.ridge.program import conventions, implementation

FUNCTIONS = {
    "fit": "X, y, lam",
    "mse": "X, y, w",
    "cross_validate": "X, y, lam, folds",
    "learning_point": "X, y, X_test, y_test, lam, size, repeats, seed",
}
CLAIM = "The printed program gives the same {} as the faster solver that made the tables"
WELL_POSED = 1e8  # Past this condition number, a plain solver may differ by rounding alone.
SUBSET = 200  # The subsets of a learning curve are checked at this size, or at half the rows.


@dataclass(frozen=True)
class Listing:
    source: str
    own_file: Path | None = None  # This is where it lies, if the student wrote it.

    def of(self, function: str) -> str:
        """The source of one function."""
        lines = self._lines(function)
        return "\n".join(self.source.splitlines()[lines.start - 1 : lines.stop - 1])

    @property
    def fitting(self) -> str:
        """All that the later questions do not print."""
        rest = self.source.replace(self.of("cross_validate"), "")
        rest = rest.replace(self.of("learning_point"), "")
        return re.sub(r'\A""".*?"""', "", rest, flags=re.DOTALL).strip()

    def place(self, function: str) -> str:
        return f"{IMPLEMENTATION}, line {self._lines(function).start}"

    def _lines(self, function: str) -> range:
        for node in ast.parse(self.source).body:
            if isinstance(node, ast.FunctionDef) and node.name == function:
                return range(node.lineno, (node.end_lineno or node.lineno) + 1)
        raise Problem(f"{IMPLEMENTATION} must define {function}({FUNCTIONS[function]}).")


def listing_of(own: Path | None, intercept: Intercept) -> Listing:
    """The student's own program if there is one, and else the textbook's for this convention."""
    if own:
        return Listing(own.read_text("utf-8-sig"), own)
    source = inspect.getsource(implementation).replace("  # fmt: skip", "")
    if intercept != "penalised":
        other = inspect.getsource(getattr(conventions, intercept))
        other = other.replace(f"def {intercept}", "def fit")
        source = source.replace(inspect.getsource(implementation.fit), other)
    return Listing(source)


@one_blas_thread()
def check_listing(
    listing: Listing,
    datasets: Mapping[str, Dataset],
    studies: Sequence[Study],
    folds: int,
    curve_set: str,
) -> list[Check]:
    """Run the printed program. Raises Problem, with the likely cause, where it disagrees."""
    code = compile(listing.source, listing.own_file or IMPLEMENTATION, "exec")
    for function in FUNCTIONS:
        listing.place(function)  # This refuses a program that lacks the function.
    program = {"__name__": "implementation", "__file__": str(listing.own_file)}
    exec(code, program)
    runs = {
        s.name: _ProgramRun(
            listing, program, datasets[s.name], s.recipe, _lambdas(datasets[s.name], s)
        )
        for s in studies
    }
    on = f"at {min(len(run.lambdas) for run in runs.values())} or more values of λ"
    if len(runs) > 1:
        on += " on each set"
    in_fits = max(run.fits() for run in runs.values())
    in_cv = max(run.folds(folds) for run in runs.values())
    in_curve = runs[curve_set].subsets()

    def same(question: str, label: str, what: str, on: str, discrepancy: float) -> Check:
        return Check(question, label, CLAIM.format(what), on, discrepancy, mistakes.TOLERANCE)

    point = "point of the learning curve"
    return [
        same("ridge-1", "ridge-fit", "test MSEs", on, in_fits),
        same("ridge-2a", "ridge-cv", "CV scores", on, in_cv),
        same("ridge-3", "ridge-learning", point, "on the whole training file", in_curve),
    ]


def _lambdas(data: Dataset, study: Study) -> Floats:
    """The λ that the answers rest on, and one more, so that there is always a positive one."""
    squares = np.append(singular_values(data.X, study.recipe) ** 2, 0.0)
    wanted = {study.lambdas[0], study.hindsight.penalty, study.validated.penalty, study.lambdas[-1]}
    floor = squares[0] / WELL_POSED
    in_place_of_zero = squares[max(len(squares) - 2, 0)] * 1e4  # No XᵀX is formed at λ = 0.
    sound = {lam for lam in wanted if (lam or in_place_of_zero) >= floor}
    return np.array(sorted(sound | {max(2.0, 100 * floor)}), dtype=float)


@dataclass(frozen=True)
class _ProgramRun:
    """The printed program on one data set. Each method returns its worst discrepancy."""

    listing: Listing
    program: Mapping[str, Any]
    data: Dataset
    recipe: Recipe
    lambdas: Floats

    def fits(self) -> float:
        def theirs(X: Floats, y: Floats, X_test: Floats, y_test: Floats, lam: float) -> Any:
            return self.program["mse"](X_test, y_test, self.program["fit"](X, y, lam))

        def cause(found: Floats) -> str:
            lambdas, found = self.lambdas[self.lambdas > 0], found[self.lambdas > 0]
            return mistakes.cause_in_test_mse(found, data, lambdas, self.recipe.intercept)

        data = self.data
        right = fit(data.X, data.y, self.lambdas, recipe=self.recipe).mse(data.X_test, data.y_test)
        return self._compare("fit", "test MSE", theirs, right, cause)

    def folds(self, folds: int) -> float:
        data = self.data
        right = cross_validate(data.X, data.y, self.lambdas, folds, recipe=self.recipe).mse
        return self._compare(
            "cross_validate",
            "CV MSE",
            lambda X, y, X_test, y_test, lam: self.program["cross_validate"](X, y, lam, folds),
            right,
            lambda found: mistakes.cause_in_cv(found, right, data, folds),
            held_out=math.ceil(len(data.y) / folds),
        )

    def subsets(self) -> float:
        """Subsets are random, so only the last point of a curve has one right value."""
        data, point = self.data, self.program["learning_point"]
        arrays, lam = (data.X, data.y, data.X_test, data.y_test), self.lambdas[-1]
        size = min(SUBSET, len(data.y) // 2)
        right = learning_curve(*arrays, self.lambdas, [size, len(data.y)], 1, recipe=self.recipe)[0]
        discrepancy = self._compare(
            "learning_point",
            "test MSE with all the rows",
            lambda *given: point(*given, len(data.y), 2, 0),
            right[-1],
            lambda found: mistakes.OTHER_SUBSETS,
        )
        first = fit(data.X[:size], data.y[:size], [lam], recipe=self.recipe).mse(*arrays[2:])
        on_subsets = np.array([point(*arrays, lam, size, 2, 0), right[0, -1]])
        theirs, ours = mistakes.discrepancy(on_subsets, first, data)
        if self.listing.own_file and theirs < 1e-12 and ours > mistakes.TOLERANCE:
            place = self.listing.place("learning_point")
            raise Problem(f"{place}: it fits the first rows of the file, and not random ones.")
        return discrepancy

    def _compare(
        self,
        function: str,
        what: str,
        theirs: Callable[..., Any],
        right: Floats,
        cause: Callable[[Floats], str],
        held_out: int = 0,
    ) -> float:
        found = np.array(list(self._results(theirs)))
        errors = np.nan_to_num(mistakes.discrepancy(found, right, self.data), nan=np.inf)
        if errors.max() < mistakes.TOLERANCE:
            return float(errors.max())
        at = int(np.flatnonzero(errors >= mistakes.TOLERANCE)[-1])
        is_singular = self.lambdas[at] == 0 and self._lacks_inverse(len(self.data.y) - held_out)
        likely = mistakes.INVERTED if is_singular else cause(found)
        hint = (
            f"The likely cause is that {likely}."
            if likely
            else "It is none of the common mistakes."
        )
        if "intercept" in likely:
            hint += " If that is meant, set workings.intercept to match."
        raise Problem(
            f"{self.listing.place(function)}: on {self.data.name} at "
            f"λ = {formats.exact(self.lambdas[at])}, its {what} is "
            f"{formats.apart(found[at], right[at])}, "
            f"and should be {formats.apart(right[at], found[at])}. {hint}"
        )

    def _lacks_inverse(self, rows: int) -> bool:
        """Whether XᵀX is singular in a fit to this many of the rows."""
        unknowns = self.data.X.shape[1] + (self.recipe.intercept == "penalised")
        return len(singular_values(self.data.X[-rows:], self.recipe)) < unknowns

    def _results(self, theirs: Callable[..., Any]) -> Iterator[float]:
        data = self.data
        for lam in self.lambdas.tolist():
            arrays = [each.copy() for each in (data.X, data.y, data.X_test, data.y_test)]
            try:
                yield float(np.asarray(theirs(*arrays, lam), dtype=float).item())
            except np.linalg.LinAlgError:
                yield np.nan
