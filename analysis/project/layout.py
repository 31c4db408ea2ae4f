"""The user's project, laid over the starter that comes with the package."""

import os
import re
import site
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# A wheel carries the starter inside the package. In a checkout, the starter is the checkout.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
INSTALLED = (PACKAGE, *map(Path, (sys.prefix, sys.base_prefix, site.getusersitepackages())))
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

CONFIG, DOCUMENT, HOOK, LICENCE = "_quarto.yml", "report.qmd", "_hook.lua", "LICENSE"
TEMPLATES, PARTS = "templates", "parts"
BUILD = ".workings"  # This folder beside the document holds what its chunks and filter read.
MANIFEST = ".workings-files.json"  # This file marks an output folder, and lists our files in it.
ASSETS = re.compile(
    r"\.(q?md|ya?ml(\.local)?|bib|csl|s?css|js|lua|typ|html|docx"
    r"|png|jpe?g|gif|svg|webp|woff2?|[ot]tf)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Project:
    root: Path | None  # It is None outside any project.

    @classmethod
    def around(cls, folder: Path) -> "Project":
        """The nearest folder, from this one upwards, whose `_quarto.yml` mentions Workings."""
        for root in (folder, *folder.parents):
            config = root / CONFIG
            if config.is_file() and re.search(
                rb"workings(:| hook)|_hook\.lua", config.read_bytes()
            ):
                return cls(root)
        return cls(None)

    @property
    def config(self) -> Path:
        return (self.root or STARTER) / CONFIG

    @property
    def data(self) -> Path:
        if self.root:
            return self.root / "data"
        return Path("data") if Path("data").is_dir() else STARTER / "data"

    @property
    def output(self) -> Path:
        return (self.root or Path()) / "_output"

    @property
    def code_folders(self) -> list[Path]:
        """Where the project's own parts, and the modules that they import, may lie."""
        return [self.root, self.root / PARTS] if self.root else []

    @cached_property
    def files(self) -> dict[str, bytes]:
        """All that the document may refer to. What the project lacks comes from the starter."""
        return starter_files() | (read_assets(self.root) if self.root else {})

    def owns(self, file: str | Path | None) -> bool:
        """Whether this file is the user's own, and not part of anything installed."""
        if not (self.root and file and Path(file).is_relative_to(self.root)):
            return False
        inside = (folder for folder in INSTALLED if folder.is_relative_to(self.root))
        is_library = LIBRARY_FOLDERS & {*Path(file).relative_to(self.root).parts}
        return not (is_library or any(map(Path(file).is_relative_to, inside)))

    def relative(self, file: Path) -> str:
        return file.relative_to(
            self.root if self.root and self.owns(file) else PACKAGE.parent
        ).as_posix()


def is_installed(file: Path) -> bool:
    """Whether the file belongs to Python, to Workings or to a library in site-packages."""
    return bool(LIBRARY_FOLDERS & {*file.parts}) or any(map(file.is_relative_to, INSTALLED))


def starter_files() -> dict[str, bytes]:
    """The package's own settings, document and templates, with the notice that goes with them."""
    present = (name for name in (CONFIG, DOCUMENT, HOOK) if (STARTER / name).is_file())
    files = {name: (STARTER / name).read_bytes() for name in present}  # A hand-in has only one.
    files[f"{TEMPLATES}/{LICENCE}"] = (STARTER / LICENCE).read_bytes()
    return files | {
        f"{TEMPLATES}/{name}": file for name, file in read_assets(STARTER / TEMPLATES).items()
    }


def read_assets(root: Path) -> dict[str, bytes]:
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in assets(root)}


def assets(root: Path) -> Iterator[Path]:
    """The files that a document can use."""
    return own_files(root, ASSETS)


def own_files(root: Path, kind: re.Pattern[str]) -> Iterator[Path]:
    """The files with such names, outside the data folder."""
    return (file for file in walk(root, without=[root / "data"]) if kind.search(file.name))


def walk(root: Path, without: Collection[Path] = (), follow_links: bool = False) -> Iterator[Path]:
    """The files that are not hidden, outside outputs, environments and other projects."""
    visited = set[str]()  # A link may lead back up the tree.
    for name, folders, files in os.walk(root, followlinks=follow_links):
        folder, real = Path(name), os.path.realpath(name)
        is_foreign = folder != root and {MANIFEST, "pyvenv.cfg", CONFIG} & set(files)
        if is_foreign or folder in without or real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        yield from (folder / file for file in sorted(files) if not file.startswith("."))


def write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
