"""The types of the settings that every ridge study has, with their validation."""

from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WrapValidator

from analysis import limits
from analysis.methods.intercept import Intercept

MOST_LAMBDAS = 10_000
MOST_CURVES = 4  # A figure cannot tell more apart.


def _penalties(least: int, most: int) -> WrapValidator:
    wanted = (
        f"{least} to {most:,} different numbers, none below 0, "
        "as a list or as {from: 0, to: 150, step: 1}"
    )

    def expanded(raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        try:  # Decimal steps reach 0.3 exactly, and binary ones do not.
            start, stop = Decimal(str(raw["from"])), Decimal(str(raw["to"]))
            step = Decimal(str(raw.get("step", 1)))
            if raw.keys() <= {"from", "to", "step"} and 0 <= stop - start < most * step:
                return [start + i * step for i in range(int((stop - start) / step) + 1)]
        except (KeyError, ArithmeticError):
            pass
        raise ValueError(wanted)

    def in_order(raw: Any, as_floats: Callable[[Any], tuple[float, ...]]) -> tuple[float, ...]:
        values = as_floats(expanded(raw))
        in_range = all(0 <= value <= limits.MAGNITUDE for value in values)
        if not (in_range and least <= len(set(values)) <= most):
            raise ValueError(wanted)
        return tuple(sorted(set(values)))

    return WrapValidator(in_order)


Grid = Annotated[tuple[float, ...], _penalties(2, MOST_LAMBDAS)]
CurveLambdas = Annotated[tuple[float, ...], _penalties(1, MOST_CURVES)]
Folds = Annotated[int, Field(ge=2, le=1_000)]
Repeats = Annotated[int, Field(ge=1, le=10_000)]
Convention = Annotated[
    Intercept, BeforeValidator(lambda raw: str(raw).lower().replace("penalized", "penalised"))
]
