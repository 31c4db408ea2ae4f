"""The warning about files that look like ridge sets which the settings do not list."""

import re
from collections.abc import Iterable, Sequence

from analysis.formats import joined
from analysis.inputs.sources import Source
from analysis.parts.ridge.names import Shape
from analysis.parts.ridge.plan import Plan


def advice(unread: Sequence[str], plan: Plan) -> str:
    """The setting that would read those of the `unread` files that are named like sets, if any."""
    files = {name: shape for name in unread if (shape := _shape_of(name))}
    found = sorted(set(files.values()), key=lambda s: (s.origin.rows, s.features, s.rows))
    sets = [shape for shape in found if not shape.parent]
    subsets = [shape for shape in found if shape.parent in (sets or plan.sets)]
    if not (names := [name for name, shape in files.items() if shape in sets + subsets]):
        return ""
    shown = joined(names if len(names) < 5 else [*names[:3], f"{len(names) - 3} more files"])
    lines = [
        f"The ridge part does not read {shown}, because its settings name other data sets. "
        f"To use {'them' if len(names) > 1 else 'it'}, put this in _quarto.yml:\n",
        "workings:\n  ridge:",
    ]
    if sets:
        lines.append(f"    sets: [{_listed(sets)}]")
    if subsets:
        lines.append(f"    subsets: [{_listed(subsets if sets else [*plan.subsets, *subsets])}]")
    if sets:
        lines.append(f"\nThat replaces {_listed(plan.sets)}. Add any of those that you still want.")
    if lacking := [f for s in sets for f in (s.train_file, s.test_file) if not _has(unread, f)]:
        lines.append(f"Each set needs two files, so add {joined(lacking)} to the data.")
    return "\n".join(lines)


def _shape_of(filename: str) -> Shape | None:
    found = re.match(r"(?:train|test)-([^.]+)", filename.lower())
    return Shape.named(found[1]) if found and _has([filename], f"{found[0]}.csv") else None


def _has(filenames: Iterable[str], wanted: str) -> bool:
    """The reader decides what counts as the file, since a table may come in any format."""
    return any(Source.of_bytes(name, b"").is_called(wanted) for name in filenames)


def _listed(shapes: Iterable[Shape]) -> str:
    return ", ".join(shape.name for shape in shapes)
