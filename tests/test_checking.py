"""The printed maths in the product: `workings check`, the render, and answers.json."""

import json
import re
from pathlib import Path

import pytest

from analysis.markdown import source_line
from analysis.maths import check
from analysis.project.layout import starter_files
from tests.conftest import FRONT, ROOT, chunk, configure, html_text, write
from tests.proofs import PROOF_PARTS, proof


def changed(template, old, new):
    """A project's copy of a template with one change, and the line that the change is on."""
    source = starter_files()[file := f"templates/{template}.md"].decode()
    write(Path(), {file: source.replace(old, new, 1)})
    return f"{file}, line {source[: source.index(old)].count(chr(10)) + 1}: "


@pytest.mark.parametrize("command", ["render", "answers", "check"])
def test_a_false_theorem_stops_every_command(workings, tmp_path, command):
    configure(tmp_path, parts=["boosting"])
    place = changed("boosting/iii", "Z_t = 2 \\sqrt", "Z_t = 3 \\sqrt")
    run = workings(command)
    assert run.code == 1
    assert re.search(f"{place}This step is false.* the left is .* and the right ", run.err)


def test_check_lists_every_fault_and_needs_no_quarto(workings, tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.publishing.install.find_quarto", None)
    configure(tmp_path, parts=list(PROOF_PARTS))
    assert "Faults: 0." in workings("check").out
    places = [
        changed("boosting/iv", "(-2 \\sum_t", "(-3 \\sum_t"),
        changed("boosting/intro", "@freund1997", "@freund1979"),
        changed("likelihood/ii", "@eq-jab", "@eq-jam"),
        changed("conjunctions/i", "conjunctions.asked", "conjunctions.askd"),
    ]
    run = workings("check")
    assert run.code == 1
    assert [place for place in places if place not in run.err] == []
    assert "Faults: 4." in run.err
    assert "Did you mean 'freund1997'?" in run.err


@pytest.mark.parametrize("part", PROOF_PARTS)
def test_each_template_is_checked_and_stands_without_the_others(part):
    """A user may keep an older copy of any other, which declares nothing."""
    texts, samples = proof(part)
    declared = {name: text for name, text in texts.items() if name.endswith("symbols")}
    for name, text in texts.items():
        steps = [step for each in check(declared | {name: text}, samples) for step in each.steps]
        assert {step.status for step in steps} <= {"checked", "definition", "argued"}, name


def test_the_manuals_example_needs_no_python(workings, tmp_path):
    example = re.search(r"(?s)```markdown\n(.*?)```", (ROOT / "docs/maths.md").read_text())[1]
    assert len(example.splitlines()) <= 10
    document = FRONT + "\n# Mine\n" + chunk('show("mine/1")') + chunk('show("report/checks")')
    files = {"report.qmd": document, "templates/mine/1.md": example}
    write(tmp_path, files | {"_quarto.yml": "workings: {parts: boosting}"})
    assert workings("render", "--to", "html").code == 0
    text = html_text("_output/report.html")
    assert "Mine 2 printed steps, on random values" in text
    assert text.partition("When this report")[0].count("✓") >= 1
    checks = json.loads(Path("_output/answers.json").read_text())["checks"]
    assert [c["claim"] for c in checks if c["question"] == "mine"] == ["2 printed steps hold"]


def test_a_part_gives_the_values_of_its_run(workings, tmp_path):
    part = "import analysis\n@analysis.part\ndef mine(mean: float = 3):\n"
    part += "    return {'run': analysis.symbols({'n': 3, 'x_i': [1, 2, 6], 'm': mean})}"
    formula = "<!-- from the run: n, x_i, m -->\n$$m = \\frac{1}{n} \\sum_{i=1}^n x_i$$"
    write(tmp_path, {"parts/mine.py": part, "templates/mine/1.md": formula})
    for mean, code in ((3, 0), (4, 1)):
        write(tmp_path, {"_quarto.yml": f"workings: {{parts: mine, mine: {{mean: {mean}}}}}"})
        assert workings("check").code == code


@pytest.mark.parametrize("file", ["templates/mine/1.md", "report.qmd"])
def test_a_block_that_is_left_open_is_not_taken_for_a_false_step(workings, tmp_path, file):
    text = "<!-- given: x > 0 -->\n\n::: answer\nIt is $x + x = 2x$.\n\nSuppose that $x = 3$.\n"
    write(tmp_path, {file: text, "_quarto.yml": "workings: {parts: boosting}"})
    run = workings("check")
    assert f"{file}, line 3: the block `::: answer` is never closed." in run.err
    assert "false" not in run.err


def test_a_line_is_traced_through_the_template():
    source = "<% set a = 1 %>\n<% if b %>\nnot this\n<% endif %>\nx = << a >>\n\ny = 2\n"
    filled = "x = 1\n\ny = 2\n"
    assert [source_line(source, filled, filled.index(letter)) for letter in "xy"] == [5, 7]
