"""The output folder's manifest: which files Workings wrote, and what each was made from."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from analysis.project.layout import MANIFEST

REPORT, GRADES = "report", "grades.csv"


@dataclass(frozen=True)
class Stamp:
    """What a file was made from."""

    edition: str = ""
    parts: Mapping[str, str] = field(default_factory=dict)  # Each part's result has a key.
    wording: str = ""  # It is empty if no document was rendered.
    group: str = REPORT  # A hand-in's is its course. A run clears only files of its own group.

    @property
    def is_hand_in(self) -> bool:
        return self.group not in (REPORT, GRADES)

    def outdates(self, old: "Stamp", is_document: bool) -> bool:
        reworded = is_document and self.wording not in ("", old.wording)
        if self.group == old.group:
            return reworded or self.edition != old.edition
        return reworded or any(self.parts.get(part, key) != key for part, key in old.parts.items())


Manifest = dict[str, tuple[str, Stamp]]  # Each file has its SHA-256 and its stamp.


def read_manifest(folder: Path) -> Manifest:
    """A list that is absent or damaged claims nothing."""
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())
        return {name: (digest, Stamp(**stamp)) for name, (digest, stamp) in listed.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def save_manifest(manifest: Manifest, folder: Path, drafts: Path) -> None:
    (drafts / MANIFEST).write_text(json.dumps(manifest, default=asdict))
    (drafts / MANIFEST).replace(folder / MANIFEST)
