"""One Quarto process, which renders one format from a private copy of the project.

Quarto needs most of a second to start. So it may be started early, and then waits in a pre-render
script until there is a report. Quarto reads the project again after such a script.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from analysis.files import write_all
from analysis.project.layout import BUILD, CONFIG, DOCUMENT, EXTENSION, Project
from analysis.publishing.chunks import BUILD_FOLDER
from analysis.publishing.processes import stop

OUTPUT = "_output"
ENGINES = {"html": "html", "pdf": "typst", "docx": "docx"}
# The system releases our lock if we are killed, so no Quarto is left waiting.
LOCK = ".waiting"
WAIT = (
    f'"{sys.executable}" -Pc '
    f'''"import filelock; filelock.FileLock('{LOCK}').acquire(poll_interval=0.01)"'''
)
# It is a reference to nothing, so a Quarto that overlooks the real document fails.
PLACEHOLDER = "@no-document-yet"
# With its usual settings, Pandoc spends a quarter of its time on collecting garbage.
PANDOC_MEMORY = {"GHCRTS": "-A32m -O256m"}


class QuartoProcess:
    """It renders the project with the `built` files laid over it, or else waits for `resume`.

    Chunks run in the project's folder, so that they find its files. It must be closed.
    """

    def __init__(
        self, quarto: str, project: Project, form: str, built: Mapping[str, bytes] | None = None
    ) -> None:
        self.form, self.was_started_early, self._options = form, built is None, _options(project)
        self._scratch = tempfile.TemporaryDirectory(prefix="workings-", ignore_cleanup_errors=True)
        self._folder, self._log = Path(self._scratch.name, form), Path(self._scratch.name, "log")
        self._files = self._copy_of(project) | dict(built or {DOCUMENT: PLACEHOLDER.encode()})
        write_all(self._folder, self._files)
        self._lock = FileLock(self._folder / LOCK)
        self._lock.acquire()
        ours = {"QUARTO_PYTHON": sys.executable, BUILD_FOLDER: str(self._folder / BUILD)}
        ours |= {"NO_COLOR": "1", "TMPDIR": self._scratch.name}  # A Quarto that is ended litters.
        command = [quarto, "render", DOCUMENT, "--to", ENGINES[form]]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--execute-dir", str(project.root or self._folder)],
                cwd=self._folder,
                env=PANDOC_MEMORY | os.environ | ours,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Were it to die first at Ctrl-C, its kernel would be lost.
            )

    def suits(self, project: Project) -> bool:
        """Whether it is still waiting, and was started with the options that the project has."""
        return self.process.poll() is None and self._options == _options(project)

    def resume(self, project: Project, built: Mapping[str, bytes]) -> None:
        files = self._copy_of(project) | dict(built)
        for name in self._files.keys() - files.keys():
            (self._folder / name).unlink()
        write_all(self._folder, dict(files.items() - self._files.items()))
        self._lock.release()

    @property
    def printed(self) -> str:
        """All that Quarto has printed, without colours."""
        return re.sub(r"\x1b\[[\d;]*m", "", self._log.read_text("utf-8", "replace"))

    @property
    def documents(self) -> dict[str, bytes]:
        """What Quarto made, by file name."""
        made = (self._folder / OUTPUT).glob(f"*.{self.form}")
        return {file.name: file.read_bytes() for file in made}

    def close(self) -> None:
        stop(self.process)
        self._lock.release()
        self._scratch.cleanup()

    def _copy_of(self, project: Project) -> dict[str, bytes]:
        """In the copy, the configuration, its profiles and the extension have no hooks."""
        files, extension = dict(project.files), f"{EXTENSION}/_extension.yml"
        files[extension] = re.sub(rb".*-render: .*\n", b"", files[extension])
        for name in filter(re.compile(r"_quarto[^/]*\.ya?ml(\.local)?").fullmatch, files):
            files[name] = _config(name, files[name], self.was_started_early)
        return files


def _options(project: Project) -> dict[str, bytes]:
    """The files that Quarto may read as it starts."""
    is_yaml = re.compile(r"\.ya?ml(\.local)?$").search
    return {name: file for name, file in project.files.items() if is_yaml(name)}


@lru_cache(maxsize=16)
def _config(name: str, typed: bytes, waits: bool) -> bytes:
    def blocks(text: bytes | str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        root: Any = yaml.compose(text)  # Nodes keep each value just as it was typed.
        is_mapping = isinstance(root, yaml.MappingNode)
        return {key.value: (key, value) for key, value in root.value} if is_mapping else {}

    kept = blocks(typed)
    own: dict[str, object] = {"output-dir": OUTPUT}
    if name == CONFIG:
        # Unless it is named, Quarto overlooks a document under a hidden folder.
        own |= {"type": "workings", "render": [DOCUMENT], "pre-render": [WAIT] if waits else []}
        if re.search(rb"(?m)^[^#\n]*/report\.lua", typed):
            own["type"] = "default"  # It spells out all that the extension would add.
        elif "format" not in kept:  # It holds settings alone.
            kept = blocks(Project(None).config.read_bytes()) | kept
    kept |= blocks(json.dumps({"project": own}, ensure_ascii=False))
    kept.pop("workings", None)
    return yaml.serialize(yaml.MappingNode("tag:yaml.org,2002:map", [*kept.values()])).encode()
