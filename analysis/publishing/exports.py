"""The files that are saved beside the report: answers.json, the tables, and the parts' own."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from analysis.engine import cache
from analysis.engine.results import Results
from analysis.engine.running import Solved
from analysis.exhibits.serialise import plain
from analysis.exhibits.tables import to_csv
from analysis.publishing.manifest import Stamp

FORMAT = 1  # This is the version of the layout of answers.json.


def answers_of(edition: Results, parts: Mapping[str, Solved]) -> dict[str, Any]:
    """The contents of answers.json, for these parts of the edition."""
    outcomes = [solved.outcome for solved in parts.values()]
    answers = {"format": FORMAT, "sample": edition.sample, "seed": edition.settings.seed}
    return plain(
        {
            **answers,
            "edition": edition.name,
            **{key: value for outcome in outcomes for key, value in outcome.answers.items()},
            "checks": [asdict(check) | {"passed": check.passed} for check in edition.checks],
            "cautions": edition.cautions,
            "inputs": edition.inputs,
            "missing": edition.missing,
        }
    )


def answers_json(edition: Results) -> str:
    return json.dumps(answers_of(edition, edition.behind), indent=1)


def stamp(edition: Results, with_wording: bool = False) -> Stamp:
    """What files made from this edition depend on. A document depends on the wording too."""
    keys = {name: solved.key for name, solved in edition.parts.items()}
    whole = keys, edition.settings, edition.missing, edition.sample, edition.name, edition.caution
    wording = cache.fingerprint(edition.project.files) if with_wording else ""
    return Stamp(cache.fingerprint(whole), keys, wording)


def side_files(edition: Results) -> dict[str, bytes]:
    files = {"answers.json": (answers_json(edition) + "\n").encode()}
    for outcome in edition.outcomes:
        files |= outcome.files
        for table in outcome.tables:
            files[f"tables/{table.id}.csv"] = to_csv([list(table.columns), *table.rows])
    return files
