"""Ridge regression for many penalties at once, and the ways to choose among them.

Throughout, X holds n rows of d features, y holds their n labels, and there are L penalties λ. The
weights w minimise ‖Xw − y‖² + λ‖w‖², as in Hoerl and Kennard (1970), "Ridge Regression: Biased
Estimation for Nonorthogonal Problems". MSE is the mean squared error.
"""

from analysis.methods.ridge.design import Recipe
from analysis.methods.ridge.influence import influences
from analysis.methods.ridge.learning_study import learning_curve
from analysis.methods.ridge.path import fit, singular_values
from analysis.methods.ridge.validation import (
    best_index,
    cross_validate,
    leave_one_out,
    predict_folds,
    score_folds,
)

__all__ = [
    "Recipe",
    "best_index",
    "cross_validate",
    "fit",
    "influences",
    "learning_curve",
    "leave_one_out",
    "predict_folds",
    "score_folds",
    "singular_values",
]
