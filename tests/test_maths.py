"""What the checker finds in a text, what it says, and the standard derivations."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from analysis.maths import check
from tests.derivations import DERIVATIONS
from tests.proofs import PROOF_PARTS, proof

ROOT = Path(__file__).parent.parent
REAL = "<!-- given: x \\in \\mathbb{R} -->\n"


def steps(text, values=(), seed=0, verdicts=None):
    return [step for each in check({"a": text}, values, seed, verdicts) for step in each.steps]


def statuses(text, values=()):
    return [step.status for step in steps(text, values)]


def line(text, offset):
    return text.count("\n", 0, offset)


@pytest.mark.parametrize("name", DERIVATIONS)
def test_a_standard_derivation_passes_and_each_slip_is_caught_on_its_line(name):
    text, slips = DERIVATIONS[name]
    verdicts = {}  # The steps that a slip leaves alone are judged once.
    assert {step.status for step in steps(text, verdicts=verdicts)} <= {"checked", "definition"}
    for right, wrong in slips.items():
        assert text.count(right) == 1
        slipped = text.replace(right, wrong)
        first = next(step for step in steps(slipped, verdicts=verdicts) if step.is_fault)
        assert first.status == "false"
        assert line(slipped, first.offset) == line(text, text.index(right))


@pytest.mark.parametrize("part", PROOF_PARTS)
def test_every_formula_of_a_proof_part_is_accounted_for(part):
    texts, samples = proof(part)
    formulas = check(texts, pickle.loads(pickle.dumps(samples)))
    found = [step for formula in formulas for step in formula.steps]
    assert {step.status for step in found} <= {"checked", "definition", "argued"}
    assert sum(step.status != "checked" for step in found) <= 1
    displayed = [formula for formula in formulas if formula.kind == "displayed"]
    assert len(displayed) == sum(text.count("$$") for text in texts.values()) / 2


def test_a_slip_in_a_theorem_names_its_place_and_both_sides():
    texts, samples = proof("boosting")
    slipped = texts["boosting/iii"].replace(r"Z_t = 2 \sqrt", r"Z_t = 3 \sqrt")
    (formula,) = [f for f in check(texts | {"boosting/iii": slipped}, samples) if f.faults]
    assert (formula.text, formula.label) == ("boosting/iii", "eq-normaliser")
    assert slipped[formula.faults[0].offset :].startswith(r"= 3 \sqrt")
    assert re.search(r"of the run at t = \d, .*ε_\d = .* left is", formula.faults[0].message)


def test_a_counterexample_is_a_whole_sentence():
    text = r"<!-- given: \varepsilon \in \{0.3\} --> $$2\sqrt{E} = 3\sqrt{E}$$"
    (step,) = steps(text.replace("E", r"\varepsilon (1 - \varepsilon)"))
    assert step.message == "This step is false: at ε = 0.3 the left is 0.917 and the right 1.375."


def test_the_example_in_the_manual_passes_and_fails_as_the_manual_says():
    manual = (ROOT / "docs/maths.md").read_text(encoding="utf-8")
    example = manual.split("```markdown\n")[1].split("```")[0]
    assert len(example.splitlines()) <= 10
    assert set(statuses(example)) == {"checked"}
    assert steps(example.replace(r"\le", r"\ge"))[-1].message in " ".join(manual.split())


def test_a_text_without_our_comments_is_left_unchecked():
    text = "<!-- given the above, check this -->\n$$1 = 2$$ $$\\unknown{$$"
    assert statuses(text) == ["unchecked", "unchecked"]
    assert statuses("<!-- check maths -->" + text) == ["false", "unreadable"]


def test_declarations_carry_over_but_each_text_opts_in_for_itself():
    texts = {"intro": REAL, "i": "<!-- check maths -->$$x + x = 2x$$", "ii": "$$x = 1$$"}
    assert [(f.text, f.steps[0].status) for f in check(texts)] == [
        ("i", "checked"),
        ("ii", "unchecked"),
    ]


def test_formulas_are_found_with_their_places_and_labels():
    wanted = [
        "$$1 = 1$$ {#eq-one}",
        r"\[2 = 2\]",
        r"\begin{equation} 3 = 3 \tag{a} \end{equation}",
        r"\begin{gather*} 4 = 4 \\ 5 = 5 \end{gather*}",
        "$6 = 6$",
        "$$7 = 7$$",
    ]
    text = (
        "<!-- check maths -->\n{}\n{}\n{}\n{}\n$0 = 1$ costs \\$5.\n"
        "```\n$$0 = 1$$\n```\n`$$0 = 1$$` <!-- $$0 = 1$$ -->\n\nCode:\n\n    $$0 = 1$$\n\n"
        "::: {{.answer}}\n::: inner\n:::\n$z$ and {}\n:::\n$0 = 1$\n\n1. Item\n\n    {}\n"
    ).format(*wanted)
    formulas = check({"a": text})
    assert [text[f.start : f.end] for f in formulas] == wanted
    assert [f.label for f in formulas] == ["eq-one", *[None] * 5]
    assert {step.status for f in formulas for step in f.steps} == {"checked"}


def test_a_comment_in_code_does_not_opt_in():
    assert statuses("```\n<!-- check maths -->\n```\n$$0 = 1$$") == ["unchecked"]


def test_all_faults_are_listed_and_a_bad_row_spoils_only_its_own_steps():
    text = REAL + r"$$x = x \\ = 2x \\ = x + x \\ = \foo \\ = x \\ = x$$ $$x = 1$$"
    found = ["checked", "false", "checked", "unreadable", "unreadable", "checked", "false"]
    assert statuses(text) == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("<!-- argued: by magic -->$$x = \\foo{ = 2$$", ["argued"]),
        ("<!-- argued step 2: by magic -->$$x = x = \\foo$$", ["checked", "argued"]),
        ("$$x = x \\\\ = 1 % argued: by magic\n \\\\ = 2$$", ["checked", "argued", "false"]),
        ("$$x = x \\\\ = 1 \\\\ % argued: by magic\n = 2$$", ["checked", "argued", "false"]),
    ],
)
def test_a_step_or_a_formula_can_be_argued(text, found):
    assert statuses(REAL + text + "$$x = 1$$") == [*found, "false"]
    assert [step.on for step in steps(REAL + text) if step.status == "argued"] == ["by magic"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("<!-- assume: x > 0 -->$$|x| = x$$ $$|x| = x$$", ["checked", "false"]),
        ("<!-- assumed -->$$x^3 > 0$$ $$|x| = x$$", ["definition", "checked"]),
        ("<!-- given: x > 0 -->$$x > 0$$<!-- given: x < 0 -->$$x < 0$$", ["checked"] * 2),
        ("<!-- means: 2x -->$$x + x$$<!-- means: 2x -->$$x$$", ["checked", "false"]),
        ("<!-- means: x > 1 -->$$2x > 2$$<!-- means: x > 1 -->$$x > 0$$", ["checked", "false"]),
        ("$$x + x = 2x$$ $$= x$$", ["checked", "false"]),
        ("$$y = 2x$$ $$y = x + x$$ $$y = x$$", ["definition", "checked", "false"]),
        ("$$x + x = 2x = 4 \\implies x = 2$$", ["checked", "checked"]),
        ("$$x + x = 3x = 0 \\implies x = 0$$", ["false", "checked"]),
        ("$$y = 1/(x - x)$$", ["unreadable"]),
        ("\\newcommand{\\R}{\\mathbb{R}}<!-- given: y \\in \\R -->$$y = x$$", ["false"]),
        ("<!-- argued step 3: no -->$$x = x$$", ["unreadable"]),
        ("$$x = x$$<!-- argued: nothing follows -->", ["checked", "unreadable"]),
        ("<!-- given: y, z -->", ["unreadable"] * 2),
        ("<!-- given: 0 < y, z < 1 -->", ["unreadable"]),
        ("<!-- from the run: Z_t -->", ["unreadable"]),
    ],
)
def test_comments_and_definitions_reach_as_far_as_they_should(text, found):
    assert statuses(REAL + text) == found


@pytest.mark.parametrize(
    ("given", "formula", "reason"),
    [
        ("x > 1, x < 0", "x = x", "no drawn point meets the conditions"),
        (r"x \in \mathbb{R}, x^2 + 1 = 0", "x = 5", "no drawn point meets the conditions"),
        ("x < 0", r"\ln x = \ln x", "logarithm of a negative number"),
        ("x > 0", r"x + \pi < \pi + x", "cannot be told apart"),
    ],
)
def test_a_check_that_cannot_fail_is_a_fault(given, formula, reason):
    (step,) = steps(f"<!-- given: {given} -->$${formula}$$")
    assert step.status == "unreadable"
    assert reason in step.message


def test_values_of_every_kind_come_from_the_run():
    X = np.array([[1.0, 2], [3, 5]])
    values = {"n": 2, "x_i": X, "X": X, "w": X[0], "D": X, "f": np.sum, "g_t(x)": [abs, np.square]}
    text = r"""<!-- from the run: D_t(i) -->
    $$\sum_{i=1}^n x_i^\top w = f(Xw) = 18, \quad D_2(1) = X_{21} = w_2 + 1, \quad g_2(-3) = 9$$"""
    assert statuses(text, values) == ["checked"] * 5
    assert statuses(text, [values, values | {"n": 1}])[0] == "false"
    assert "sample 2" in steps(text, [values, values | {"n": 1}])[0].message


def test_a_definition_is_compared_with_the_run():
    text = "<!-- check maths -->$$s := 2 + 2$$"
    assert [statuses(text, values) for values in ({}, {"s": 4}, {"s": 5})] == [
        ["definition"],
        ["checked"],
        ["false"],
    ]


def test_a_bad_key_is_the_callers_error():
    with pytest.raises(ValueError, match="not the TeX for a symbol"):
        check({}, {"a + b": 1})


def test_the_seed_alone_fixes_the_result():
    first, again, other = (steps(REAL + "$$x = 2x$$", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_library_stands_alone():
    code = "import sys, analysis.maths; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    ours = {name.split(".")[1] for name in loaded if name.startswith("analysis.")}
    assert ours == {"maths", "markdown", "files"}  # The package itself imports the second.
    assert not {"sympy", "scipy", "mpmath"} & set(loaded)
