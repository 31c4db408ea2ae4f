"""The result of the ridge part, which its templates read. It compares the data sets."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from analysis import formats
from analysis.methods.ridge.learning_study import BAND, Learning
from analysis.methods.ridge.study import Method, Study
from analysis.parts.ridge.certainty import Certainty
from analysis.parts.ridge.forecast import TheoryCurves
from analysis.parts.ridge.listing import Listing
from analysis.parts.ridge.plan import REQUIRED_REPEATS, Plan
from analysis.parts.ridge.stability import FOLD_COUNTS, RESHUFFLES, Stability
from analysis.parts.ridge.unpenalised import Diagnosis, Peak

MOST_SPECTRA = 6  # A panel has no more colours.
MOST_PATHS = 12
LARGE_OFFSET = 0.25  # This is the share of a test MSE that is one constant error.


@dataclass(frozen=True)
class RidgeResult:
    plan: Plan
    method: Method
    conventions: dict[str, dict[str, Study]]  # These are by intercept, and then by name.
    diagnoses: dict[str, Diagnosis]
    peak: Peak
    stability: dict[str, Stability]
    learning: Learning
    certainty: dict[str, Certainty]
    forecast: TheoryCurves
    listing: Listing
    seed: int

    band, required_repeats, reshuffles, most_paths = BAND, REQUIRED_REPEATS, RESHUFFLES, MOST_PATHS

    @property
    def studies(self) -> dict[str, Study]:
        return self.conventions[self.method.recipe.intercept]

    @property
    def sets(self) -> list[Study]:
        return list(self.studies.values())

    @property
    def curve_set(self) -> Study:
        """The set of question 3."""
        return self.studies[self.plan.curve_set.name]

    def as_all(self, sets: Sized) -> str:
        """Words such as "all six sets", or none unless there are several and these are all."""
        if (count := len(sets)) < max(len(self.sets), 2):
            return ""
        return "both sets" if count == 2 else f"all {formats.word(count)} sets"

    @property
    def shifted(self) -> list[Certainty]:
        return [c for c in self.certainty.values() if c.is_shifted]

    def shifted_among(self, sets: Iterable[Study | Certainty]) -> list[Certainty]:
        names = {each.name for each in sets}
        return [c for c in self.shifted if c.name in names]

    @property
    def sound(self) -> list[Certainty]:
        """The sets whose training and test labels have one distribution."""
        return [c for c in self.certainty.values() if not c.is_shifted]

    @property
    def sound_probes(self) -> list[Stability]:
        """CV is judged on the sound sets, if there are any, since a shift is not its fault."""
        return [self.stability[each.name] for each in self.sound] or self.probes

    @property
    def with_split(self) -> list[Certainty]:
        """The sets whose test MSE can be split into noise, bias and variance."""
        return [c for c in self.sound if c.split]

    @property
    def without_split(self) -> list[Certainty]:
        """The sound sets whose test files have too few rows for that."""
        return [c for c in self.sound if not c.split]

    @property
    def is_noiseless(self) -> bool:
        """Whether the labels are an exact linear function, wherever there are rows to tell."""
        exact = [c.split.noise == 0 for c in self.certainty.values() if c.split]
        exact += [d.interpolates for d in self.diagnoses.values() if d.rows > d.rank + 1]
        return bool(exact) and all(exact)

    @property
    def worst_shifted(self) -> Certainty:
        return max(self.shifted, key=lambda each: each.above_floor)

    @property
    def least_at_start(self) -> list[Study]:
        return [s for s in self.sets if not (s.has_inner_minimum or s.at_upper_edge(s.hindsight))]

    @property
    def least_at_end(self) -> list[Study]:
        return [s for s in self.sets if s.at_upper_edge(s.hindsight)]

    @property
    def test_below_training(self) -> list[Certainty]:
        assessed = self.certainty.values()
        return [c for c in assessed if c.study.hindsight.test_mse < c.study.hindsight.train_mse]

    @property
    def trading(self) -> list[Certainty]:
        """The sets that show the trade-off between bias and variance."""
        return [c for c in self.certainty.values() if c.trades_variance_for_bias]

    @property
    def offset_at_the_end(self) -> list[Certainty]:
        """The sets on which the largest λ mostly shifts every prediction towards zero."""
        if self.method.recipe.intercept == "free":
            return []
        return [
            each
            for each in self.certainty.values()
            if each.offset_share(-1) > LARGE_OFFSET
            and self.freed(each) < each.study.test_mse[-1] - each.offsets[-1] ** 2 / 2
        ]

    def freed(self, each: Certainty) -> float:
        """A set's test MSE at the largest λ, with an intercept that is not penalised."""
        return float(self.conventions["free"][each.name].test_mse[-1])

    @property
    def most_pulled(self) -> Certainty:
        return max(self.offset_at_the_end, key=lambda each: each.offset_share(-1))

    @property
    def worst_inverted(self) -> Diagnosis | None:
        """The singular set on which inverting XᵀX regardless does most harm, if it does any."""
        harmed = [d for d in self.singular if (d.inverted_mse or 0) > 2 * d.test_mse + 1e-6]
        return max(harmed, key=lambda d: d.inverted_mse or 0, default=None)

    @property
    def without_clear_gain(self) -> list[Certainty]:
        return [c for c in self.sound if not c.gains_clearly]

    @property
    def clear_losses(self) -> list[Certainty]:
        return [c for c in self.sound if c.loses_clearly]

    @property
    def harmed_more_than_asked(self) -> list[Diagnosis]:
        """The other sets on which λ = 0 does more harm than on one of the scarce ones."""
        if self.shifted:
            return []
        least = min((d.excess for d in self.scarce_diagnoses), default=np.inf)
        asked = {shape.name for shape in self.plan.scarce}
        others = (d for name, d in self.diagnoses.items() if name not in asked)
        return [d for d in others if d.excess > least and d.harm != "none"]

    @property
    def with_inner_minimum(self) -> list[Study]:
        return [s for s in self.sets if s.has_inner_minimum]

    @property
    def trouble(self) -> dict[str, list[Study]]:
        """Signs that the data or the range is not what the assignment expects."""
        signs = {
            "upper_edge": self.least_at_end,
            "lower_edge": [s for s in self.sets if s.at_lower_edge(s.hindsight)],
            "constant": [s for s in self.sets if s.mean_mse == 0],
            "no_gain": [s for s in self.sets if s.mean_mse > 0 and s.learns_nothing(s.hindsight)],
            "test_low": [s for s in self.sets if s.test_far_below_training],
            "test_high": [s for s in self.sets if s.test_far_above_validation],
        }
        return {sign: sets for sign, sets in signs.items() if sets}

    @property
    def zoom_start(self) -> int:
        return self.method.zoom_start

    @property
    def scarce(self) -> list[Study]:
        """The sets of 1b and 1c. There may be none."""
        return [self.studies[shape.name] for shape in self.plan.scarce]

    @property
    def scarce_diagnoses(self) -> list[Diagnosis]:
        return [self.diagnoses[shape.name] for shape in self.plan.scarce]

    @property
    def scarce_unknowns(self) -> list[int]:
        """Their distinct numbers of weights, in rising order."""
        return sorted({d.unknowns for d in self.scarce_diagnoses})

    @property
    def with_spectrum(self) -> list[Diagnosis]:
        """Those of them whose singular values are drawn."""
        return self.scarce_diagnoses[:MOST_SPECTRA]

    @property
    def crossing(self) -> list[Study]:
        """The scarce sets on which training MSE ends above test MSE."""
        return [s for s in self.scarce if s.train_mse[-1] > s.test_mse[-1]]

    @property
    def singular(self) -> list[Diagnosis]:
        return [d for d in self.scarce_diagnoses if d.is_singular]

    @property
    def interpolating(self) -> list[Diagnosis]:
        return [d for d in self.scarce_diagnoses if d.interpolates]

    def harmed(self, degree: str) -> list[Diagnosis]:
        """The scarce sets on which λ = 0 does "mild" harm, or "severe"."""
        return [d for d in self.scarce_diagnoses if d.harm == degree]

    @property
    def noise_explains_harm(self) -> bool:
        """Whether the scarce set that amplifies noise least also suffers least, and only mildly."""
        if len(self.scarce) < 2 or self.is_noiseless:
            return False
        calmest = min(self.scarce_diagnoses, key=lambda d: d.amplification)
        others = [d for d in self.scarce_diagnoses if d is not calmest]
        suffers_least = all(d.excess > calmest.excess and d.norm > calmest.norm for d in others)
        furthest_left = min(self.scarce_diagnoses, key=lambda d: d.rows / d.unknowns)
        is_left = calmest is furthest_left and calmest.is_left_of_peak
        return calmest.harm == "mild" and suffers_least and is_left

    @property
    def theory_applies(self) -> bool:
        """The theory of the learning curves assumes one distribution of labels."""
        return not self.certainty[self.curve_set.name].is_shifted

    @property
    def clearly_inflated_by_halving(self) -> list[Stability]:
        """The sets on which two folds add more than a standard error to the least CV MSE."""
        return [
            probe
            for probe in self.probes
            if probe.schemes[0].cv_mse - probe.one_out.cv_mse
            > self.certainty[probe.name].chosen_cv_error
        ]

    @property
    def worse_by_one_standard_error(self) -> list[Certainty]:
        assessed = self.certainty.values()
        return [c for c in assessed if c.one_standard_error.test_mse > c.study.validated.test_mse]

    @property
    def most_variable(self) -> Diagnosis | None:
        """The harmed scarce set with the largest variance term, if that can explain the harm."""
        harmed = (d for d in self.scarce_diagnoses if not self.certainty[d.name].is_shifted)
        explained = [d for d in harmed if d.harm != "none" and d.variance_explains_harm]
        return max(explained, key=lambda d: d.variance or 0, default=None)

    @property
    def explored(self) -> Study:
        """The set of the slider. The penalty matters most where rows are scarce."""
        return (self.scarce or self.sets)[0]

    @property
    def narrowest(self) -> Study:
        return min(self.sets, key=lambda study: study.features)

    def cv_choice_is(self, direction: int) -> list[Study]:
        """The sets on which CV's λ is above (1), at (0) or below (−1) that of 1a."""
        return [s for s in self.sets if np.sign(s.validated.index - s.hindsight.index) == direction]

    @property
    def has_infinite_regret(self) -> bool:
        """Whether some way of cross-validating misses a λ that has no test error at all."""
        worst = (max(p.study.cv_regret, p.worst_split_regret, p.scheme_regret) for p in self.probes)
        return np.inf in worst

    @property
    def fits(self) -> int:
        """For one data set: every λ on every fold, and the final refit."""
        return self.method.folds * len(self.method.lambdas) + 1

    @property
    def probes(self) -> list[Stability]:
        return list(self.stability.values())

    @property
    def lacks_fold_counts(self) -> bool:
        """Whether some set has too few rows for one of the numbers of folds that 2d compares."""
        return any(len(probe.by_folds) < len(FOLD_COUNTS) for probe in self.probes)

    @property
    def inflated_by_halving(self) -> list[Stability]:
        return [probe for probe in self.probes if probe.halving_inflates_score]

    @property
    def by_size(self) -> list[Stability]:
        """The subsets of the longest file that has any, smallest first, and then the whole."""
        families = self.plan.families
        if not families:
            return []
        whole = max(families, key=lambda shape: shape.rows)
        in_order = sorted([*families[whole], whole], key=lambda shape: shape.rows)
        return [self.stability[shape.name] for shape in in_order]

    @property
    def by_width(self) -> list[Stability]:
        """Two sets with equally many rows, of which the wider is nearer to square, or none."""
        pairs = [
            (a, b)
            for a, b in permutations(self.plan.all, 2)
            if a.rows == b.rows and a.features < b.features < a.rows**2 / a.features
        ]
        pair = max(pairs, key=lambda pair: pair[1].features / pair[0].features, default=())
        return [self.stability[shape.name] for shape in pair]

    @property
    def also_wide(self) -> Stability | None:
        """Another set of the same shape as the wider of those."""
        twins = (
            probe
            for wide in self.by_width[1:]
            for probe in self.probes
            if probe is not wide
            and (probe.study.rows, probe.study.features) == (wide.study.rows, wide.study.features)
        )
        return next(twins, None)

    @property
    def width_raises_regret(self) -> bool:
        regrets = [probe.mean_regret for probe in self.by_width]
        return bool(regrets) and regrets[1] > regrets[0]

    @property
    def cv_at_edge(self) -> list[Study]:
        return [s for s in self.sets if s.at_edge(s.validated)]
