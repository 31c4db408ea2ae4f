"""edition.json, which lies beside issued data and says which edition it is."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature

from analysis.engine.cache import fingerprint
from analysis.engine.part import Part
from analysis.engine.settings import Settings
from analysis.exhibits.serialise import plain
from analysis.inputs.sources import Source

RECORD = "edition.json"


@dataclass(frozen=True)
class Issued:
    """Students get this record, so it holds nothing from which the data could be made again."""

    edition: str
    parts: Sequence[str]
    settings: Mapping[str, str]  # Each setting that bears on the answers has a digest.
    files: Mapping[str, str]  # Each data file has its SHA-256.

    def covers(self, used: Iterable[Source]) -> bool:
        """Whether these files are as they were issued."""
        return {source.sha256 for source in used} <= {*self.files.values()}


def changed_since(issued: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    """The names that were issued with one value and now have another."""
    return [name for name, value in now.items() if issued.get(name, value) != value]


def find_issued(sources: Sequence[Source]) -> Issued | None:
    """The record among the files. A file of that name that is someone else's is passed over."""
    for source in sources:
        if source.filename == RECORD:
            try:
                record = json.loads(source.content)
                parts, settings, files = record["parts"], record["settings"], record["files"]
                return Issued(str(record["edition"]), list(parts), dict(settings), dict(files))
            except (ValueError, LookupError, TypeError):
                continue
    return None


def setting_digests(parts: Iterable[Part], settings: Settings, public: bool) -> dict[str, str]:
    """A digest of each of the parts' settings.

    A sample's own settings may be the very truth that students estimate, and a short value can be
    guessed from its digest. So those are left out of a `public` record.
    """
    values: dict[str, object] = {}
    for part in parts:
        private = signature(part.sample).parameters if public and part.sample else ()
        own = settings.by_part[part.name].items()
        values |= {f"{part.name}.{name}": value for name, value in own if name not in private}
        if "seed" in part.needs:
            values["seed"] = settings.seed
    return {name: fingerprint(_stable(value))[:12] for name, value in values.items()}


def _stable(value: object) -> object:
    """The value in a form that does not depend on its Python type, as 1 and 1.0 do."""
    return json.loads(json.dumps(value, default=_plain_or_text), parse_int=float)


def _plain_or_text(value: object) -> object:
    try:
        return plain(value)
    except TypeError:
        return repr(value)
