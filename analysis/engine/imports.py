"""The modules and libraries that a module depends on, found from its import statements."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import analysis
from analysis.files import PACKAGE

# The package's own code is formatted, so its imports can be picked out. Parsing it all is slow.
STATEMENT = re.compile(rb"\n *((?:from [\w.]+ )?import (?:\([^)]*\)|[\w., ]+(?=\r?\n|#)))")


@dataclass(frozen=True)
class Code:
    files: dict[Path, bytes]  # These are the package's modules and the project's.
    libraries: set[str]  # These are the names under which other people's code is imported.


def dependencies(
    starts: Iterable[Path],
    folders: Sequence[Path] = (),
    texts: Mapping[Path, bytes] = {},
    into_package: bool = True,
) -> Code:
    """The modules at `starts`, and all that they import from the package or from `folders`.

    `texts` holds the source of any of them that is not on disk. Without `into_package`, only the
    project's modules are followed.
    """
    code, waiting = Code({}, set()), list(starts)
    while waiting:
        if (file := waiting.pop()) in code.files:
            continue
        code.files[file] = texts[file] if file in texts else file.read_bytes()
        for level, name in _imported(code.files[file], file not in texts and _is_ours(file)):
            top = name.partition(".")[0]
            if level:
                waiting += _modules(file.parents[level - 1], name)
            elif top == PACKAGE.name:
                waiting += _package_modules(name) if into_package else []
            elif top not in sys.stdlib_module_names and top not in code.libraries:
                own = [folder for folder in folders if any(_modules(folder, name))]
                waiting += _modules(own[0], name) if own else []
                if not own and not any((folder / top).is_dir() for folder in folders):
                    code.libraries.add(top)
    return code


def _is_ours(file: Path) -> bool:
    return file.parts[: len(PACKAGE.parts)] == PACKAGE.parts


@cache
def _package_modules(name: str) -> list[Path]:
    """The package's own `__init__` names every public module, so it is not followed."""
    within = name.partition(".")[2]
    within = analysis.MODULE_OF.get(within, name).partition(".")[2]
    return list(_modules(PACKAGE, within)) if within else []


def _module(stem: Path) -> Iterator[Path]:
    return filter(Path.is_file, [stem / "__init__.py", stem.parent / f"{stem.name}.py"])


def _modules(folder: Path, name: str) -> Iterator[Path]:
    """The files that importing a dotted name runs."""
    steps = name.split(".")
    for length in range(1, len(steps) + 1):
        yield from _module(folder.joinpath(*steps[:length]))


@lru_cache(maxsize=512)
def _imported(source: bytes, is_formatted: bool) -> set[tuple[int, str]]:
    """Each imported name, with the number of dots before it. Imports in functions count too."""
    names: set[tuple[int, str]] = set()
    waiting: list[ast.AST] = []
    statements = [b"\n".join(STATEMENT.findall(b"\n" + source))] if is_formatted else []
    for text in [*statements, source]:
        with suppress(SyntaxError):  # Running the module will report it, with its file and line.
            waiting.append(ast.parse(text))
            break
    while waiting:
        match node := waiting.pop():
            case ast.Import():
                names |= {(0, alias.name) for alias in node.names}
            case ast.ImportFrom():
                prefix = f"{node.module}." if node.module else ""
                names |= {(node.level, prefix + alias.name) for alias in node.names}
            case _:
                waiting += [n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr)]
    if names & {(0, PACKAGE.name), (0, f"{PACKAGE.name}.*")}:
        mentioned = (name for name in analysis.MODULE_OF if name.encode() in source)
        names |= {(0, f"{PACKAGE.name}.{name}") for name in mentioned}
    return names
