"""One Quarto process, which makes one format from a private copy of the project.

Quarto needs most of a second to start. So it may be started before there is a report to give it,
and is then held in a pre-render script. Quarto reads the project again after such a script.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from analysis.project.layout import BUILD, CONFIG, DOCUMENT, Project, write_all
from analysis.publishing.chunks import BUILD_FOLDER
from analysis.publishing.processes import stop

OUTPUT = "_output"
ENGINES = {"html": "html", "pdf": "typst", "docx": "docx"}
# This waits for a word from us. If we are killed, it fails, and so no Quarto is left waiting.
GATE = f'"{sys.executable}" -ISc "import sys; sys.exit(not sys.stdin.read())"'
# With its usual settings, Pandoc spends a quarter of its time on collecting garbage.
PANDOC_MEMORY = {"GHCRTS": "-A32m -O256m"}


class Stage:
    """A Quarto that waits until `begin`. `close` ends it, and removes its folder.

    Args:
        quarto: The program.
        project: The project. Chunks run in its folder, so that they find its files.
        form: One of "html", "pdf" and "docx".
    """

    def __init__(self, quarto: str, project: Project, form: str) -> None:
        self.form, self._files = form, _copy_of(project) | {DOCUMENT: b""}
        self._scratch = tempfile.TemporaryDirectory(prefix="workings-", ignore_cleanup_errors=True)
        self._folder, self._log = Path(self._scratch.name, form), Path(self._scratch.name, "log")
        write_all(self._folder, self._files)
        ours = {"QUARTO_PYTHON": sys.executable, BUILD_FOLDER: str(self._folder / BUILD)}
        ours |= {"NO_COLOR": "1", "TMPDIR": self._scratch.name}  # A Quarto that is ended litters.
        command = [quarto, "render", DOCUMENT, "--to", ENGINES[form]]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--execute-dir", str(project.root or self._folder)],
                cwd=self._folder,
                env=PANDOC_MEMORY | os.environ | ours,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Were it to die first at Ctrl-C, its kernel would be lost.
            )
        self._options = _options(project)

    def suits(self, project: Project) -> bool:
        """Whether it is still waiting, and was started with the options that the project has."""
        return self.process.poll() is None and self._options == _options(project)

    def begin(self, project: Project, over: Mapping[str, bytes]) -> None:
        """Let Quarto go on, with the project as it is now and these files laid over it."""
        files = _copy_of(project) | dict(over)
        for name in self._files.keys() - files.keys():
            (self._folder / name).unlink()
        write_all(self._folder, dict(files.items() - self._files.items()))
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as gate:  # If it has failed, its log says why.
            gate.write(b"go")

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
        self._scratch.cleanup()


def _options(project: Project) -> dict[str, bytes]:
    """The files that Quarto may read as it starts."""
    is_yaml = re.compile(r"\.ya?ml(\.local)?$").search
    return {name: file for name, file in project.files.items() if is_yaml(name)}


def _copy_of(project: Project) -> dict[str, bytes]:
    """In the copy, the configuration and its profiles have no hooks or settings."""
    names = filter(re.compile(r"_quarto[^/]*\.ya?ml(\.local)?").fullmatch, project.files)
    return project.files | {name: _config(name, project.files[name]) for name in names}


@lru_cache(maxsize=16)
def _config(name: str, typed: bytes) -> bytes:
    def blocks(text: bytes | str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        root: Any = yaml.compose(text)  # Nodes keep each value just as it was typed.
        is_mapping = isinstance(root, yaml.MappingNode)
        return {key.value: (key, value) for key, value in root.value} if is_mapping else {}

    kept = blocks(typed)
    own: dict[str, object] = {"type": "default", "output-dir": OUTPUT}
    if name == CONFIG:  # Unless it is named, Quarto overlooks a document under a hidden folder.
        own |= {"render": [DOCUMENT], "pre-render": GATE}
        if "format" not in kept:  # The file holds settings alone.
            kept = blocks(Project(None).config.read_bytes()) | kept
    kept |= blocks(json.dumps({"project": own}, ensure_ascii=False))
    kept.pop("workings", None)
    return yaml.serialize(yaml.MappingNode("tag:yaml.org,2002:map", [*kept.values()])).encode()
