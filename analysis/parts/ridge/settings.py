"""The settings that say which data sets there are, and what a sample of them is like."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from analysis import limits
from analysis.parts.ridge.names import COUNT, Shape
from analysis.parts.ridge.plan import AUTO, FEWEST_ROWS, MOST_SETS


@dataclass(frozen=True)
class Sample:
    """How the sample is drawn.

    Attributes:
        noise: The standard deviation of the noise in a label.
        sparsity: The share of the true weights that are zero. One weight always remains.
        correlation: The correlation between any two features.
        test_rows: The number of rows in each test file.
    """

    noise: Annotated[float, Field(ge=0, le=1e6)] = 2.0
    sparsity: Annotated[float, Field(ge=0, lt=1)] = 0.0
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0.0
    test_rows: Annotated[int, Field(ge=10, le=100_000)] = 1000


USUAL_SAMPLE = Sample()


def _only_its_keys(raw: Any) -> Any:
    keys = [field.name for field in fields(Sample)]
    if not isinstance(raw := raw or {}, dict) or raw.keys() - keys:
        raise ValueError(f"given as {{noise: 2}}, with any of the keys {', '.join(keys)}")
    return raw


def _typed(raw: Any) -> tuple[str, ...]:
    """The names in a list, or in text with commas. A file's name stands for its set."""
    items = raw if isinstance(raw, list | tuple) else str("" if raw is None else raw).split(",")
    bare = (re.sub(r"\s|^\s*(train|test)-|\.csv\s*$", "", str(item).lower()) for item in items)
    return tuple(dict.fromkeys(filter(None, bare)))


def _sets(raw: Any) -> tuple[str, ...]:
    shapes = list(map(Shape.named, names := _typed(raw)))
    whole = [shape for shape in shapes if shape and not shape.parent]
    if len(whole) < len(shapes) or not 1 <= len(whole) <= MOST_SETS:
        raise ValueError(
            f"1 to {MOST_SETS} names of the form ROWS-FEATURES, as in [100-10, 1000-100]"
            + " (a name with brackets belongs under subsets)" * any(s and s.parent for s in shapes)
        )
    if any(shape.rows < FEWEST_ROWS for shape in whole):
        raise ValueError(f"sets of at least {FEWEST_ROWS} rows")
    if any(s.features >= limits.COLUMNS or s.rows * (s.features + 1) > limits.CELLS for s in whole):
        raise ValueError(f"sets of at most {limits.COLUMNS:,} columns and {limits.CELLS:,} cells")
    return names


def _auto_or_list(is_valid: Callable[[str], object], wanted: str) -> PlainValidator:
    def read(raw: Any) -> tuple[str, ...] | str:
        if (names := _typed(raw)) in [(AUTO,), ("none",)]:
            return AUTO if AUTO in names else ()
        if not all(map(is_valid, names)):
            raise ValueError(f"auto, none or a list of {wanted}")
        return names

    return PlainValidator(read)


def _is_subset(name: str) -> bool:
    return bool(shape.parent if (shape := Shape.named(name)) else re.fullmatch(COUNT, name))


def _one_set(raw: Any) -> str:
    if len(names := _typed(raw)) != 1 or not (AUTO in names or Shape.named(names[0])):
        raise ValueError("auto or the name of one set, such as 1000-100")
    return names[0]


Sets = Annotated[tuple[str, ...], PlainValidator(_sets)]
Subsets = Annotated[
    tuple[str, ...] | str,
    _auto_or_list(_is_subset, "names such as 50(1000)-100, or of numbers of rows"),
]
SomeSets = Annotated[tuple[str, ...] | str, _auto_or_list(Shape.named, "names such as 100-100")]
OneSet = Annotated[str, PlainValidator(_one_set)]
SampleOptions = Annotated[Sample, BeforeValidator(_only_its_keys)]
