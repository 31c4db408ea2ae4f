"""Writing to the output folder atomically, with no stale file left and none of the user's lost."""

import hashlib
import io
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from analysis.errors import Problem
from analysis.formats import quoted
from analysis.progress import log
from analysis.publishing.manifest import REPORT, Manifest, Stamp, read_manifest, save_manifest

WARNING = "OUT-OF-DATE.txt"
HAND_IN_WARNING = "HAND-IN-OUT-OF-DATE.txt"
WARNING_TEXT = "The last run has not finished. The files in this folder are from an earlier one.\n"
DOCUMENTS = (".html", ".pdf", ".docx", ".zip")


@dataclass
class OutputFolder:
    path: Path
    was_current: bool = False  # No warning stood there when this run began.

    @contextmanager
    def being_updated(self, hand_in: bool = False) -> Iterator[None]:
        """Earlier files get their warning at once, since a run that is killed can leave none."""
        if self.path.is_file():
            raise Problem(f"{self.path} is a file. Give --out a folder.")
        self.was_current = not self._warning(hand_in).exists()
        stamps = (stamp for _, stamp in read_manifest(self.path).values())
        if has_earlier := any(stamp.is_hand_in == hand_in for stamp in stamps):
            self.flag(hand_in)
        try:
            yield
        except BaseException as error:
            if has_earlier:
                error.add_note(f"The files in {self.path} are old: they are from an earlier run.")
            raise

    def flag(self, hand_in: bool = False) -> None:
        self._warning(hand_in).write_text(WARNING_TEXT)

    def _warning(self, hand_in: bool) -> Path:
        return self.path / (HAND_IN_WARNING if hand_in else WARNING)

    def claim(self, names: Iterable[str], written: bool = False) -> None:
        """Take over files that Quarto is about to write itself, or has just `written`."""
        with self._locked() as (manifest, drafts):
            wanted = dict.fromkeys(names, b"")
            if not written:
                self._refuse_foreign(wanted, manifest)
            save_manifest(dict.fromkeys(wanted, ("", Stamp())) | manifest, self.path, drafts)

    def publish(self, files: Mapping[str, bytes], stamp: Stamp, clear: bool = True) -> None:
        """Every file is written in full before the first is moved into place.

        Files that this run makes stale are removed. Without `clear`, a warning is left instead.
        """
        with self._locked() as (manifest, drafts):
            self._refuse_foreign(files, manifest)
            for number, content in enumerate(files.values()):
                (drafts / str(number)).write_bytes(content)
            stale, behind = self._outdated(manifest, files, stamp)
            manifest |= {
                name: (_sha(content), stamp)
                for name, content in files.items()
                if name in manifest or not (self.path / name).exists()
            }
            save_manifest(manifest, self.path, drafts)
            warning = self._warning(hand_in := stamp.is_hand_in)
            # A run that renders nothing cannot vouch for a report that a failed render left.
            kept = {name: entry for name, entry in manifest.items() if name not in stale}
            has_report = any(
                n.endswith(DOCUMENTS) and s.group == REPORT for n, (_, s) in kept.items()
            )
            was_flagged = warning.exists() and not self.was_current
            still_old = has_report and was_flagged and not stamp.wording
            self.flag(hand_in)  # The warning stands until the last file is in place.
            for number, name in enumerate(files):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (drafts / str(number)).replace(self.path / name)
            if clear:
                self._remove(stale)
                save_manifest(kept, self.path, drafts)
            elif old := [name for name in stale if (self.path / name).exists()]:
                warning.write_text(
                    f"These files are from an earlier run: {quoted(old, len(old))}.\n"
                )
                still_old = True
            if not still_old:
                warning.unlink(missing_ok=True)
        if behind:  # A hand-in is a record, so it is never removed unasked.
            log.warning(f"Now out of date: {quoted(behind)}. Run `workings submit` again.")

    def _outdated(
        self, manifest: Manifest, files: Mapping[str, bytes], stamp: Stamp
    ) -> tuple[dict[str, str], list[str]]:
        """This group's stale files with their digests, and the hand-ins that are left behind."""
        stale, behind = {}, []
        for name, (digest, old) in manifest.items():
            if name not in files and stamp.outdates(old, name.endswith(DOCUMENTS)):
                if old.group == stamp.group:
                    stale[name] = digest
                elif stamp.group == REPORT and (self.path / name).exists():
                    behind.append(name)
        return stale, behind

    def _remove(self, stale: Mapping[str, str]) -> None:
        """A file that has been edited since it was written is the user's now, and stays."""
        removed = []
        for name, digest in stale.items():
            file = self.path / name
            inside = file.resolve().is_relative_to(self.path.resolve())
            if inside and file.is_file() and _sha(file.read_bytes()) == digest:
                file.unlink()
                removed.append(name)
        if removed:
            log.info(f"Removed what no longer matches: {quoted(removed, 3)}")

    def _refuse_foreign(self, files: Mapping[str, bytes], manifest: Manifest) -> None:
        for name, content in files.items():
            file = self.path / name
            ours = file.is_file() and (name in manifest or file.read_bytes() == content)
            if os.path.lexists(file) and not ours:
                raise Problem(
                    f"{file} was not written by Workings, so it is left alone. "
                    "Move it, or choose another folder with --out."
                )

    @contextmanager
    def _locked(self) -> Iterator[tuple[Manifest, Path]]:
        self.path.mkdir(parents=True, exist_ok=True)
        with (
            FileLock(self.path / ".workings.lock"),
            tempfile.TemporaryDirectory(prefix=".workings-", dir=self.path) as drafts,
        ):
            yield read_manifest(self.path), Path(drafts)


def as_zip(members: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return packed.getvalue()


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
