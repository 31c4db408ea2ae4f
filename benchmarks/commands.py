"""Wall seconds of whole commands, the median of three, beside Quarto's floor."""

import compileall
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np

from analysis.files import PACKAGE, write_all
from analysis.publishing.install import find_quarto
from benchmarks.numerics import REAL, generated
from benchmarks.previews import save_to_page
from benchmarks.timing import header, row, wall_time

FLOOR = """---
format: {html: default, typst: default}
execute: {daemon: false}
---

```{python}
1 + 1
```
"""
# Quarto keeps its usual options here, under which a preview keeps its kernel alive.
LIVE = "---\nformat: html\n---\n\n```{python}\n1 + 1\n```\n"
WORKINGS = [sys.executable, "-m", "analysis"]
FIRST_RELEASE = "52dfb27"


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(3))


def write_table(path: Path, n: int, d: int) -> None:
    names = ",".join([*(f"x{j}" for j in range(d)), "y"])
    np.savetxt(path, np.column_stack(generated(n, d)), "%.6g", ",", header=names, comments="")


def first_release(scratch: Path) -> Path | None:
    """A folder that holds the first release, or None if this checkout has no history."""
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "archive", FIRST_RELEASE]
        packed = subprocess.check_output(command, cwd=PACKAGE.parent, stderr=subprocess.DEVNULL)
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(scratch, filter="data")
        return scratch
    return None


def first_render_by(release: Path, data: Path, scratch: Path) -> float:
    """That release's `render`, in a project of its own and with its own kernel."""
    kernel = (release / "analysis/publishing/kernel.json").read_bytes()
    write_all(scratch, {"kernels/workings/kernel.json": kernel})
    with patch.dict(os.environ, PYTHONPATH=str(release), JUPYTER_PATH=str(scratch)):
        compileall.compile_dir(release / "analysis", quiet=1)
        wall_time([*WORKINGS, "new", "project"], scratch, scratch / "cache")
        return wall_time([*WORKINGS, "render", data], scratch / "project", scratch / "cache")


def mistaken_work(key: Path) -> dict[str, bytes]:
    """Each student hands in the next one's sheet, so that every mistake and every key is tried."""
    folders, rng, work = sorted(key.glob("s*")), np.random.default_rng(0), {}
    for own, other in zip(folders, [*folders[1:], folders[0]], strict=True):
        labels = np.loadtxt(own / "test_labels.csv", delimiter=",", skiprows=1)
        lines = (f"{id:.0f},{label + rng.laplace(0, 300)}\n" for id, label in labels)
        work[f"{own.name}/submission.csv"] = "".join(["id,duration\n", *lines]).encode()
        work[f"{own.name}/answers.csv"] = (other / "answers.csv").read_bytes()
    return work


def main() -> None:
    compileall.compile_dir(PACKAGE, quiet=1)  # Installing a wheel does this too.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    quarto = find_quarto()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        project, kept = root / "project", root / "cache"

        def cold(*command: object, cwd: Path = root) -> float:
            return median(lambda: wall_time(command, cwd, Path(tempfile.mkdtemp(dir=root))))

        def reworded(*command: object) -> float:
            with (project / "templates/ridge/2d.md").open("a") as template:
                template.write("\nOne more sentence.\n")
            return wall_time(command, project, kept)

        wall_time([*WORKINGS, "new", project], root, kept)
        if REAL.is_dir():
            for file in REAL.iterdir():
                (project / "data" / file.name).write_bytes(file.read_bytes())
        else:
            wall_time([*WORKINGS, "sample", project / "data"], root, kept)
        (root / "floor.qmd").write_text(FLOOR)
        write_table(root / "big.csv", 200_000, 100)
        data = project / "data"

        floor = cold(quarto, "render", "floor.qmd")
        header("Command", "Seconds", "Against")
        row("The floor: one trivial chunk to HTML and PDF", f"{floor:.1f}", "")

        def against_floor(name: str, seconds: float) -> None:
            row(name, f"{seconds:.1f}", f"{seconds / floor:.2f}× the floor")

        against_floor(
            "`render --only ridge`, new files", cold(*WORKINGS, "render", data, "--only", "ridge")
        )
        (root / "none").mkdir()
        against_floor("`render`, the sample, an empty cache", cold(*WORKINGS, "render", "none"))
        first = wall_time([*WORKINGS, "render"], project, kept)
        against_floor("`render`, all parts, new files", first)
        if release := first_release(root / "release"):
            then = first_render_by(release, data, root / "then")
            row("The same, in the first release", f"{then:.1f}", f"now {first / then:.2f}× that")
        against_floor(
            "`render` after a wording change", median(lambda: reworded(*WORKINGS, "render"))
        )
        against_floor(
            "`quarto render` after a wording change", median(lambda: reworded(quarto, "render"))
        )

        (root / "live.qmd").write_text(LIVE)
        live = save_to_page([quarto, "preview", "live.qmd"], root / "live.qmd", root, kept)
        row("Save to page: `quarto preview` on one trivial chunk", f"{live:.1f}", "")
        for name, only in ("one proof part", ["--only", "boosting"]), ("the whole report", []):
            proof = project / "templates/boosting/i.md"
            seconds = save_to_page([*WORKINGS, "preview", *only], proof, project, kept)
            row(
                f"Save to page: `preview`, {name}",
                f"{seconds:.1f}",
                f"{seconds / live:.2f}× Quarto's",
            )
        recalled = median(lambda: reworded(*WORKINGS, "check"))
        row("`check` after a wording change", f"{recalled:.1f}", "")

        imports = cold(
            sys.executable, "-c", "import analysis.commands.answers, analysis.methods.ridge"
        )
        ridge = cold(*WORKINGS, "answers", data, "--only", "ridge")
        row("`answers --only ridge`, new files", f"{ridge:.1f}", f"{imports:.1f} s is start-up")
        theory = cold(*WORKINGS, "answers", "--only", "boosting,likelihood,conjunctions")
        row("`answers` for the three parts with proofs", f"{theory:.1f}", "")
        checked = cold(*WORKINGS, "check", "--only", "boosting,likelihood,conjunctions")
        row("`check` for those parts, an empty cache", f"{checked:.1f}", "")
        pandas = cold(sys.executable, "-c", "import pandas; pandas.read_csv('big.csv')")
        table = cold(*WORKINGS, "answers", "big.csv", "--target", "y", "--only", "ridge")
        row(
            "`answers --only ridge`, a 200,000 × 100 CSV",
            f"{table:.1f}",
            f"{table / pandas:.1f}× pandas' read",
        )
        (root / "class.csv").write_text("\n".join(["id", *(f"s{n:03}" for n in range(100))]))
        issued = wall_time(
            [*WORKINGS, "handout", "--roster", "class.csv", "--out", "hw"], root, kept
        )
        row("`handout`, all parts, 100 students", f"{issued:.1f}", "")
        write_all(root / "work", mistaken_work(root / "hw/key"))
        grade = [*WORKINGS, "grade", "work", "--key", "hw/key", "--out", "marks"]
        row("`grade` for them, with every sheet wrong", f"{cold(*grade):.1f}", "")
        pdf = (root / "hw/issue/questions.pdf").read_bytes()
        write_all(root / "work", {f"s{n:03}/report.pdf": pdf for n in range(100)})
        row("The same with PDFs, so with model answers", f"{cold(*grade):.1f}", "")
        row("`--help`", f"{cold(*WORKINGS, '--help'):.2f}", "")
