"""The files that are saved beside the report: answers.json, the tables, and the parts' own."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from analysis.engine import cache
from analysis.engine.results import Results
from analysis.engine.running import PartRun
from analysis.exhibits.serialise import plain
from analysis.exhibits.tables import to_csv
from analysis.publishing.manifest import Stamp

FORMAT = 1  # This is the version of the layout of answers.json.


def answers_of(results: Results, parts: Mapping[str, PartRun]) -> dict[str, Any]:
    """The contents of answers.json, for these parts."""
    outcomes = [run.outcome for run in parts.values()]
    answers = {"format": FORMAT, "sample": results.sample, "seed": results.settings.seed}
    return plain(
        {
            **answers,
            "edition": results.name,
            **{key: value for outcome in outcomes for key, value in outcome.answers.items()},
            "checks": [asdict(check) | {"passed": check.passed} for check in results.checks],
            "cautions": results.cautions,
            "inputs": results.inputs,
            "missing": results.missing,
        }
    )


def answers_json(results: Results) -> str:
    return json.dumps(answers_of(results, results.with_dependencies), indent=1)


def stamp(results: Results, with_wording: bool = False) -> Stamp:
    """What files made from these results depend on. A document depends on the wording too."""
    keys = {name: run.key for name, run in results.parts.items()}
    whole = keys, results.settings, results.missing, results.sample, results.name, results.caution
    wording = cache.fingerprint(results.project.files) if with_wording else ""
    return Stamp(cache.fingerprint(whole), keys, wording)


def side_files(results: Results) -> dict[str, bytes]:
    files = {"answers.json": (answers_json(results) + "\n").encode()}
    for outcome in results.outcomes:
        files |= outcome.files
        for table in outcome.tables:
            files[f"tables/{table.id}.csv"] = to_csv([list(table.columns), *table.rows])
    return files
