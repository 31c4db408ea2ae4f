"""Where a project's files lie. What it lacks comes from the starter project in the package."""

import os
import re
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from analysis.files import PACKAGE, walk

# A wheel carries the starter inside the package. In a checkout, the starter is the checkout.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
INSTALLED = (PACKAGE, *map(Path, (sys.prefix, sys.base_prefix, site.getusersitepackages())))
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

CONFIG, DOCUMENT, LICENCE = "_quarto.yml", "report.qmd", "LICENSE"
TEMPLATES, PARTS, EXTENSION = "templates", "parts", "_extensions/workings"
BIBLIOGRAPHY, STYLE = f"{TEMPLATES}/references.bib", f"{TEMPLATES}/style"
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
        mentions_us = re.compile(rb"workings(:| hook|/)|type: *workings|_hook\.lua").search
        for root in (folder, *folder.parents):
            if (root / CONFIG).is_file() and mentions_us((root / CONFIG).read_bytes()):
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
        """All that the document may refer to, by its path in the project."""
        return starter_files() | (read_assets(self.root) if self.root else {}) | extension_files()

    def owns(self, file: str | Path | None) -> bool:
        """Whether this file is the user's own, and not part of anything installed."""
        if not (self.root and file and Path(file).is_relative_to(self.root)):
            return False
        inside = (folder for folder in INSTALLED if folder.is_relative_to(self.root))
        is_library = LIBRARY_FOLDERS & {*Path(file).relative_to(self.root).parts}
        return not (is_library or any(map(Path(file).is_relative_to, inside)))

    def relative(self, file: Path) -> str:
        """The path of one of the project's files or of the package's, the same on any machine."""
        root = self.root if self.root and self.owns(file) else PACKAGE.parent
        return file.relative_to(root).as_posix()


def is_installed(file: Path) -> bool:
    """Whether the file belongs to Python, to Workings or to a library in site-packages."""
    return bool(LIBRARY_FOLDERS & {*file.parts}) or any(map(file.is_relative_to, INSTALLED))


def is_foreign(folder: Path) -> bool:
    """Whether a subfolder holds output, an environment or another project."""
    return any(os.access(folder / mark, os.F_OK) for mark in (MANIFEST, "pyvenv.cfg", CONFIG))


def starter_files() -> dict[str, bytes]:
    """The package's own settings, document and templates. A hand-in has only the first."""
    present = (name for name in (CONFIG, DOCUMENT) if (STARTER / name).is_file())
    return {name: (STARTER / name).read_bytes() for name in present} | _licensed(TEMPLATES)


def extension_files() -> dict[str, bytes]:
    """The Quarto extension: the filters, the hook and the styles."""
    return _licensed(EXTENSION)


def _licensed(folder: str) -> dict[str, bytes]:
    files = read_assets(STARTER / folder) | {LICENCE: (STARTER / LICENCE).read_bytes()}
    return {f"{folder}/{name}": content for name, content in files.items()}


def read_assets(root: Path) -> dict[str, bytes]:
    """The files that a document can use."""
    assets = (file for file in source_files(root) if ASSETS.search(file.name))
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in assets}


def source_files(root: Path) -> Iterator[Path]:
    return walk(root, lambda folder: folder == root / "data" or is_foreign(folder))
