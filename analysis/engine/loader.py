"""Finding parts: the package's, and then the project's, which win when the names are equal."""

import importlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

from analysis.engine.part import SUPPLIED, Part
from analysis.errors import Problem, described, places, suggestion
from analysis.files import PACKAGE, snapshot, walk
from analysis.formats import quoted
from analysis.project.layout import PARTS, Project, is_installed, source_files

# These already mean something in the settings, in answers.json or in a template.
RESERVED = {
    *SUPPLIED,
    *("title", "author", "parts", "courses", "categories", "include", "all"),
    *("optional_columns", "numeric_columns"),
    *("format", "sample", "missing", "inputs", "checks", "cautions"),
    *("report", "style", "edition", "settings", "versions", "tables", "figures", "part"),
    *("figure", "tabulate", "folded", "checked", "summary", "appendix", "references"),
}
DECLARES_A_PART = re.compile(rb"^\s*@(\w+\.)?part\b", re.MULTILINE)
_imported: dict[str, Path] = {}  # These are the user's modules that the project's code has loaded.


def find_parts(project: Project) -> dict[str, Part]:
    """Every part that the project can use, by name."""
    parts = {p.name: p for file in _declaring(PACKAGE) for p in _declared_in(file, PACKAGE.parent)}
    if not project.root:
        return parts
    _unload(project)
    files = [f for f in source_files(project.root) if f.suffix == ".py" and project.owns(f)]
    as_loaded, declaring = snapshot(files), _declaring(project.root)
    own: dict[str, Part] = {}
    with running_code_of(project), chdir(project.root):
        for file in declaring:
            for part in _declared_in(file, project.root):
                if own.setdefault(part.name, part).file != part.file:
                    both = [project.relative(each.file) for each in (own[part.name], part)]
                    raise Problem(
                        f"{quoted(both)} both have a part called {part.name}. Rename one."
                    )
    helpers = tuple(file for file in files if file not in declaring)
    parts |= {
        name: replace(part, snapshot=as_loaded, helpers=helpers) for name, part in own.items()
    }
    for part in own.values():
        _refuse_misdeclared(part, parts, project.relative(part.file))
    return parts


def _declared_in(file: Path, root: Path) -> list[Part]:
    module = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    found = vars(importlib.import_module(module)).values()
    return [part for part in found if isinstance(part, Part) and part.parameters is not None]


def _declaring(root: Path) -> list[Path]:
    """Helper modules are left for the parts to import, so that a stray script is never run."""
    modules = sorted(file for file in walk(root / PARTS) if file.suffix == ".py")
    return [file for file in modules if DECLARES_A_PART.search(file.read_bytes())]


def imported_files() -> set[Path]:
    """The files of the user's modules that have been loaded since the parts were last found."""
    return {file for file in _imported.values() if not file.is_dir()}


def _unload(project: Project) -> None:
    """A notebook may have loaded an older text of the user's modules."""
    own = [name for name in list(sys.modules) if project.owns(_location(name))]
    for name in {*own, *_imported} - {"__main__"}:
        sys.modules.pop(name, None)
    _imported.clear()
    importlib.invalidate_caches()


def _location(module: str) -> Path | None:
    """The file of a loaded module, or the folder of a namespace package."""
    known = getattr(sys.modules.get(module), "__dict__", {})
    place = known.get("__file__") or next(iter(known.get("__path__") or ()), None)
    # A module that a library makes up, such as torch.ops, may claim a relative path.
    is_real = isinstance(place, str) and Path(place).is_absolute()
    return Path(os.path.normpath(str(place))) if is_real else None


def _refuse_misdeclared(part: Part, parts: dict[str, Part], file: str) -> None:
    if part.name in RESERVED or any(part.name in other.shared for other in parts.values()):
        raise Problem(f"{file}: the name {part.name!r} has another use. Rename the function.")
    for name in part.uses:
        if name not in parts:
            raise Problem(
                f"{file}: the parameter {name!r} of {part.name} is neither a part nor one of "
                f"{', '.join(SUPPLIED)}.{suggestion(name, [*parts, *SUPPLIED])} "
                "To make it a setting, give it a default."
            )


@contextmanager
def running_code_of(project: Project) -> Iterator[None]:
    """Let the project's modules import each other, and name the file and line of their errors."""
    # The folders go last on the path, so that a file called random.py hides no library. Compiled
    # copies are not kept, because Python would miss an edit made within the same second.
    folders = [str(folder) for folder in project.code_folders]
    sys.path += folders
    loaded = set(sys.modules)
    sys.dont_write_bytecode, before = bool(folders), sys.dont_write_bytecode
    try:
        with redirect_stdout(sys.stderr):  # What `--json` prints must stay JSON.
            yield
    except (Exception, SystemExit) as error:
        for file, line in places(error):
            if project.owns(file):
                place = f"{project.relative(Path(file))}, line {line}"
                raise Problem(f"{place}: {described(error)}") from error
        raise
    finally:
        for name in sys.modules.keys() - loaded:
            if (module := _location(name)) and (project.owns(module) or not is_installed(module)):
                _imported[name] = module
        sys.dont_write_bytecode = before
        for folder in folders:
            sys.path.remove(folder)
