"""What a hand-in's zip holds besides the PDF: the code, its declared data and what is included."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from glob import glob
from importlib import metadata
from pathlib import Path, PurePosixPath

import yaml

from analysis.engine.imports import dependencies
from analysis.engine.results import Results
from analysis.engine.running import data_of
from analysis.engine.settings import Course
from analysis.engine.templates import CAUTIONS
from analysis.errors import Problem
from analysis.files import PACKAGE, walk
from analysis.project.config import merged, read_config
from analysis.project.layout import CONFIG, LICENCE, TEMPLATES, Project, is_foreign

PDF, CHUNKS = "report.pdf", "report_chunks.py"
ENTRY_POINTS = [PACKAGE / "__main__.py", PACKAGE / "commands" / "answers.py"]
# A hand-in has no text whose maths would be checked, and is not run in a notebook.
UNUSED_FOLDER, UNUSED_LIBRARIES = PACKAGE / "maths", {"ipython", "lark"}
PURPOSES = {
    PDF: "The written answers and graphs",
    "analysis.py": "The program that reads the data, prints the tables and draws the graphs",
    "analysis": "Workings, which runs the parts",
    TEMPLATES: "The wording of the cautions",
    "parts": "The computations behind the answers",
    "settings.json": "The settings",
    CONFIG: "The settings",
    "data": "The data files",
    CHUNKS: "The code that is written in the report itself, for reading",
    "requirements.txt": "The libraries that the code needs",
    LICENCE: "The licence of the code that comes from Workings, the generator that made the report",
}
README = """\
# {title}

To reproduce the numbers, with Python {python} or later, run this in the unzipped folder:

    pip install -r requirements.txt
    python -m analysis answers

Add `--out results` to save the graphs too.

| Where | What |
|---|---|
{contents}
"""


def members_of(results: Results, course: Course, chunks: Sequence[str]) -> dict[str, bytes]:
    """A single part that can stand alone is handed in as its own small program."""
    project, (first, *others) = results.project, results.with_dependencies.values()
    included = _included(project, [*results.settings.include, *course.include])
    # These are the modules as the parts found them, whatever has been edited since.
    texts = {
        file: text
        for run in results.with_dependencies.values()
        for file, text in run.code.files.items()
        if project.owns(file)
    }
    texts |= {file: text for file, text in included.items() if file.suffix == ".py"}
    imported = dependencies([*texts, *ENTRY_POINTS], project.code_folders, texts)
    if chunks:
        texts[Path(project.root or "", CHUNKS)] = "\n".join(chunks).encode()
    own = dependencies(texts, project.code_folders, texts, into_package=False)
    if stands_alone := bool(first.part.hand_in and not others):
        program = _program(results)
        requirements = sorted({"matplotlib", "numpy", *_distributions(own.libraries)})
    else:
        program = _package(results, imported.files)
        requirements = _requirements(results.libraries | imported.libraries | own.libraries)
    members = {
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
        **{project.relative(file): text for file, text in (own.files | included).items()},
        **program,
        LICENCE: project.files[f"{TEMPLATES}/{LICENCE}"],
    }
    readme = README.format(
        title=course.title or "Worked answers",
        python="3.8" if stands_alone else "3.11",
        contents="\n".join(_contents([PDF, *members], results)),
    )
    return {"README.md": readme.encode()} | members


def _included(project: Project, patterns: Sequence[str]) -> dict[Path, bytes]:
    """A hidden file is never taken for being in a folder, or for matching a wildcard."""
    files: list[Path] = []
    for pattern in patterns:
        root, steps = project.root or Path(), PurePosixPath(pattern.replace("\\", "/"))
        if Path(pattern).anchor or ".." in steps.parts:
            raise Problem(f"{pattern!r}, under `include`, lies outside the project. Copy it in.")
        matches = glob(str(steps), root_dir=root, recursive=True)  # noqa: PTH207 (it skips hidden files)
        named = [str(steps)] if (root / steps).exists() else matches
        found = [
            file
            for place in sorted(root / name for name in named)
            for file in (walk(place, is_foreign) if place.is_dir() else [place])
            if file.suffix != ".pyc" and project.owns(file)
        ]
        if not found:
            raise Problem(f"{pattern!r}, under `include`, matches no file in the project.")
        files += found
    return {file: file.read_bytes() for file in files}


def _contents(members: Iterable[str], results: Results) -> Iterator[str]:
    programs = {
        run.part.program: "The implementation" for run in results.with_dependencies.values()
    }
    for name in dict.fromkeys(member.partition("/")[0] for member in members):
        yield f"| {name} | {(PURPOSES | programs).get(name, 'A file that the code uses')} |"


def _program(results: Results) -> Mapping[str, bytes]:
    ((name, run),) = results.with_dependencies.items()
    assert run.part.hand_in
    return run.part.hand_in(run.outcome.result, data_of(run.files, results.settings.by_part[name]))


def _package(results: Results, imported: Iterable[Path]) -> dict[str, bytes]:
    """The modules of Workings that these parts and its commands rest on, with the parts' data."""
    members = {CONFIG: _settings(results)}
    modules = {PACKAGE / "__init__.py", *imported}
    for run in results.with_dependencies.values():
        modules |= run.code.files.keys()
        if any(caution.macro for caution in run.outcome.cautions):
            wordings = (
                f"{TEMPLATES}/{folder}{CAUTIONS}.md" for folder in ("", f"{run.part.name}/")
            )
            files = results.project.files
            members |= {name: files[name] for name in wordings if name in files}
        members |= {f"data/{name}": made for name, made in run.outcome.files.items()}
        for name, source in run.files.items():
            stem = PurePosixPath(name).stem
            members.setdefault(f"data/{stem}{source.filename[len(stem) :].lower()}", source.content)
    ours = sorted(file for file in modules if file.is_relative_to(PACKAGE))
    needed = (file for file in ours if not file.is_relative_to(UNUSED_FOLDER))
    return members | {results.project.relative(file): file.read_bytes() for file in needed}


def _distributions(libraries: Iterable[str]) -> set[str]:
    providing = metadata.packages_distributions()
    return {name.lower() for library in libraries for name in providing.get(library, ())}


def _requirements(libraries: Iterable[str]) -> list[str]:
    """Each library by the package's own requirement, or else at least the version that ran."""
    ours = (line for line in metadata.requires("workings") or [] if "extra ==" not in line)
    stated = {re.split(r"[^\w-]", line)[0]: line for line in ours}
    names = sorted(_distributions(libraries) - UNUSED_LIBRARIES)
    return [stated.get(name) or f"{name}>={metadata.version(name)}" for name in names]


def _settings(results: Results) -> bytes:
    """The settings that these parts ran with, as they were typed."""
    layers = read_config(results.project.config).values()
    given = merged(*(layer.get("workings") or {} for layer in layers))
    parts = [run.part for run in results.with_dependencies.values()]
    wanted = {"seed", *(key for part in parts for key in (part.name, *part.top_level))}
    settings = {key: value for key, value in given.items() if key in wanted}
    settings |= {"parts": list(results.shown), "courses": {}}
    return yaml.safe_dump({"workings": settings}, sort_keys=False, allow_unicode=True).encode()
