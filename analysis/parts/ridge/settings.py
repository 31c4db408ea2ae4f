"""Validation of the settings that name the data sets, and advice on sets that they miss."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

from pydantic import PlainValidator

from analysis import formats, limits
from analysis.parts.ridge.plan import AUTO, COUNT, FEWEST_ROWS, MOST_SETS, Plan, Shape


def _set_names(raw: Any) -> tuple[str, ...]:
    """The names in a list, or in text with commas. A file's name stands for its set."""
    items = raw if isinstance(raw, list | tuple) else str("" if raw is None else raw).split(",")
    bare = (re.sub(r"\s|^\s*(train|test)-|\.csv\s*$", "", str(item).lower()) for item in items)
    return tuple(dict.fromkeys(filter(None, bare)))


def _sets(raw: Any) -> tuple[str, ...]:
    names = _set_names(raw)
    shapes = list(map(Shape.named, names))
    whole = [shape for shape in shapes if shape and not shape.parent]
    if len(whole) < len(shapes) or not 1 <= len(whole) <= MOST_SETS:
        wanted = f"1 to {MOST_SETS} names of the form ROWS-FEATURES, as in [100-10, 1000-100]"
        if any(shape and shape.parent for shape in shapes):
            wanted += " (a name with brackets belongs under subsets)"
        raise ValueError(wanted)
    if any(shape.rows < FEWEST_ROWS for shape in whole):
        raise ValueError(f"sets of at least {FEWEST_ROWS} rows")
    if any(s.features >= limits.COLUMNS or s.rows * (s.features + 1) > limits.CELLS for s in whole):
        raise ValueError(f"sets of at most {limits.COLUMNS:,} columns and {limits.CELLS:,} cells")
    return names


def _auto_or_list(is_valid: Callable[[str], object], wanted: str) -> PlainValidator:
    def read(raw: Any) -> tuple[str, ...] | str:
        if (names := _set_names(raw)) in [(AUTO,), ("none",)]:
            return AUTO if AUTO in names else ()
        if not all(map(is_valid, names)):
            raise ValueError(f"auto, none or a list of {wanted}")
        return names

    return PlainValidator(read)


def _is_subset(name: str) -> bool:
    shape = Shape.named(name)
    return bool(shape.parent if shape else re.fullmatch(COUNT, name))


def _one_set(raw: Any) -> str:
    if len(names := _set_names(raw)) != 1 or not (AUTO in names or Shape.named(names[0])):
        raise ValueError("auto or the name of one set, such as 1000-100")
    return names[0]


Sets = Annotated[tuple[str, ...], PlainValidator(_sets)]
Subsets = Annotated[
    tuple[str, ...] | str,
    _auto_or_list(_is_subset, "names such as 50(1000)-100, or of numbers of rows"),
]
SomeSets = Annotated[tuple[str, ...] | str, _auto_or_list(Shape.named, "names such as 100-100")]
OneSet = Annotated[str, PlainValidator(_one_set)]


def advice(unread: Sequence[str], plan: Plan) -> str:
    """The setting that would read those of the `unread` files that are named like sets, if any."""
    files = {name: shape for name in unread if (shape := _shape_of(name))}
    found = sorted(set(files.values()), key=lambda s: (s.origin.rows, s.features, s.rows))
    sets = [shape for shape in found if not shape.parent]
    subsets = [shape for shape in found if shape.parent in (sets or plan.sets)]
    if not (names := [name for name, shape in files.items() if shape in sets + subsets]):
        return ""
    shown = names if len(names) < 5 else [*names[:3], f"{len(names) - 3} more files"]
    lines = [
        f"The ridge part does not read {formats.joined(shown)}, because its settings name other "
        f"data sets. To use {'them' if len(names) > 1 else 'it'}, put this in _quarto.yml:\n",
        "workings:\n  ridge:",
    ]
    if sets:
        lines.append(f"    sets: [{_with_commas(sets)}]")
    if subsets:
        kept = () if sets else plan.subsets
        lines.append(f"    subsets: [{_with_commas([*kept, *subsets])}]")
    if sets:
        replaced = _with_commas(plan.sets)
        lines.append(f"\nThat replaces {replaced}. Add any of those that you still want.")
    if lacking := [f for s in sets for f in (s.train_file, s.test_file) if not _has(unread, f)]:
        lines.append(f"Each set needs two files, so add {formats.joined(lacking)} to the data.")
    return "\n".join(lines)


def _shape_of(filename: str) -> Shape | None:
    found = re.match(r"(?:train|test)-([^.]+)", filename.lower())
    return Shape.named(found[1]) if found and _has([filename], f"{found[0]}.csv") else None


def _has(filenames: Iterable[str], wanted: str) -> bool:
    from analysis import Data  # The reader is slow to load, and this is seldom called.

    return any(Data.is_called(name, wanted) for name in filenames)


def _with_commas(shapes: Iterable[Shape]) -> str:
    return ", ".join(shape.name for shape in shapes)
