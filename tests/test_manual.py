"""What the manual promises to authors is there."""

import re

import pytest

import analysis
from analysis.engine.templates import Templates
from analysis.publishing.prose import Prose
from tests.conftest import ROOT
from tests.editions import edition

EDITIONS = ["usual", "boosting", "likelihood", "conjunctions", "trips", "table"]


@pytest.mark.xdist_group("editions")
def test_every_result_that_templates_may_rely_on_exists():
    expressions, ids = (ROOT / "docs/results.md").read_text().split("| Part | Figures")
    values, figures, tables = {}, {}, {}
    for name in EDITIONS:
        templates = Templates(edition(name).project.files)
        values |= (own := Prose(edition(name), templates).values)
        figures, tables = figures | own["figures"], tables | own["tables"]
    listed = re.findall(
        r"`(\w+\.[\w.\[\]]+)`", "".join(re.findall(r"(?m)^\| `.*? \|", expressions))
    )
    assert len(listed) > 40
    for expression in listed:
        assert templates.jinja.compile_expression(f"{expression} is defined")(**values), expression
    for of_figures, of_tables in re.findall(r"(?m)^\| \w+ \| (`.*) \| (`.*) \|", ids):
        assert set(re.findall(r"[\w-]+", of_figures)) <= figures.keys()
        assert set(re.findall(r"[\w-]+", of_tables)) <= tables.keys()


def test_every_public_name_is_in_the_manual():
    manual = "".join(file.read_text() for file in (ROOT / "docs").glob("*.md"))
    assert [n for n in analysis.__all__ if not re.search(rf"(`|analysis\.){n}\b", manual)] == []
