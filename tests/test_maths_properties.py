"""Random formulas, random noise, rounding, and formulas that are too large."""

import re
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.maths import check
from tests.notation import DECLARED, GIVEN, NUMBERS, PAIRS


def steps(declarations, formula, seed=0, values=()):
    text = f"<!-- given: {declarations} -->$${formula}$$"
    return [step for each in check({"a": text}, values, seed) for step in each.steps]


def random_formula(rng, depth):
    """TeX and its exact value at x = 0.3, which Python's fractions give."""
    if not depth:
        return rng.choice([("x", Fraction(3, 10)), *((str(n), Fraction(n)) for n in range(6))])
    (first, a), (second, b) = (random_formula(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            (f"{first} + {second}", a + b),
            (rf"{first} - \left( {second} \right)", a - b),
            (f"({first})({second})", a * b),
            (rf"\frac{{{first}}}{{1 + ({second})^2}}", a / (1 + b**2)),
            (f"-({first})^2", -(a**2)),
            (rf"\lvert {first} \rvert", abs(a)),
            (rf"\left[ \sum_{{k=1}}^3 k ({first}) \right]", 6 * a),
        ]
    )


@given(st.integers())
def test_a_random_formula_has_the_value_that_exact_arithmetic_gives(seed):
    tex, value = random_formula(Random(seed), depth=5)
    for claimed, status in [(value, "checked"), (value + (1 + abs(value)) / 10**6, "false")]:
        (step,) = steps(
            "x = 0.3", rf"{tex} = \frac{{{claimed.numerator}}}{{{claimed.denominator}}}"
        )
        assert step.status == status


@settings(max_examples=12)
@given(st.integers(-50, 50), st.integers(1, 50), st.integers(0, 1000))
def test_draws_stay_in_their_range_and_reach_its_closed_edge(low, width, seed):
    declared, high = rf"{low} < x \le {low + width}", low + width
    found = steps(declared, rf"{low} < x \le {high}, \quad x < {high}", seed)
    assert [step.status for step in found] == ["checked", "checked", "false"]


HARD_BUT_TRUE = r"""
1000 \le x \le 10^6 ;; \ln(e^x) = x
x > 0 ;; \ln(1 + e^{1000x}) = 1000x + \ln(1 + e^{-1000x})
x > 0 ;; (1 + e^{-x}) - 1 = e^{-x}
x > 0 ;; (10^{40} + x) - 10^{40} = x
x \in \mathbb{R} ;; \tanh x < 1
x > 0 ;; 1 - e^{-x} < 1
x \ge 0 ;; \sqrt{x + 1} - \sqrt{x} = \frac{1}{\sqrt{x + 1} + \sqrt{x}}
x \in \mathbb{R} ;; \sqrt{1 - \sin^2 x - \cos^2 x + x^2} = |x|
x \in \mathbb{R} ;; \frac{x}{3} \cdot 3 - x = 0
x \ge 1/3 ;; 3x \ge 1
x \in \{1/3, 2/3\}^2 ;; 3x_1 \ge 1
n \in \mathbb{Z} ;; \sin(n\pi) = 0
x \in \mathbb{R} ;; \frac{d}{dx} \max(x, 0) = \mathbf{1}[x > 0]
x > 0 ;; \frac{d^2}{dx^2} \ln x = -\frac{1}{x^2}
x \in \mathbb{R} ;; \frac{d}{dx} \arctan x = \frac{1}{1 + x^2}
x \in \mathbb{R} ;; \frac{d}{dx} e^{-x^2} \sin 9x = e^{-x^2} (9 \cos 9x - 2x \sin 9x)
x \in \mathbb{R} ;; \sum_{k=0}^\infty \frac{x^k}{k!} = e^x
0 < x < 1 ;; \sum_{k=1}^\infty \frac{x^k}{k} = -\ln(1 - x)
1 \le n \le 400, n \in \mathbb{N} ;; \frac{(n + 1)!}{n!} = n + 1
n \in \mathbb{N} ;; \lceil \log_3 3^n \rceil = n
A \in \mathbb{R}^{2 \times 2} ;; A A^{-1} = I
u \in \mathbb{R}^3 ;; \det(u u^T) = 0
u \in \mathbb{R}^3 ;; u u^T \succeq 0
u, v \in \mathbb{R}^2, u^T v = 0 ;; \|u + v\|^2 = \|u\|^2 + \|v\|^2
""".strip().splitlines()


@pytest.mark.parametrize("case", HARD_BUT_TRUE)
def test_a_true_step_never_fails_through_rounding_or_overflow(case):
    for seed in range(6):
        (step,) = steps(*case.split(" ;; "), seed)
        assert (step.status, step.message) == ("checked", "")


def test_the_rounding_of_a_run_is_forgiven_but_a_small_slip_is_not():
    values = {"a": 0.1 + 0.2, "b": 0.3}
    found = steps("c = 1", r"a - b = 0, \quad a \le b, \quad a = 1.000001 b", values=values)
    assert [step.status for step in found] == ["checked", "checked", "false"]


@pytest.mark.parametrize(
    "formula",
    [
        r"\sum_{k=1}^{10^{12}} k = 1",
        r"\sum_{i=1}^{9999} \sum_{j=1}^{9999} \sum_{k=1}^{9999} x = 1",
        r"9^{9^{9^{9^9}}} = 1",
        r"(10^{9})! = \binom{10^9}{10^8}",
        r"1 = I_{99999}",
        r"\int_0^1 \int_0^1 \int_0^1 \int_0^1 x \, da \, db \, dc \, dt = x",
        r"\sin(10^{999}) = 1",
        r"\newcommand{\a}{\a\a} \a = 1",
        r"f(x) = f(x) + f(x)",
        "(" * 3000 + "x" + ")" * 3000 + " = x",
        "{" * 3000 + "x" + "}" * 3000 + " = x",
        r"\hat" * 3000 + " x = x",
        r"\frac{d}{dx}" * 90 + "x = 1",
        r"\mathrm{Var}(" * 35 + "x" + ")" * 35 + " = 1",
        "-" * 900 + "x = 1",
        "x + " * 20_000 + "x = x",
    ],
    ids=lambda formula: formula[:24],
)
def test_a_huge_formula_is_refused(formula):
    (step,) = steps(r"x \in \mathbb{R}", formula)
    assert step.status == "unreadable"


def garbled(rng, tex, stock):
    tokens = re.findall(r"\\[a-zA-Z]+|\\.|.", tex)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(tokens) + 1)
        tokens[place : place + rng.randint(0, 2)] = rng.choices(stock, k=rng.randint(0, 2))
    return "".join(f"{token} " if token.startswith("\\") else token for token in tokens)


def fuzzed(seed):
    """A text made from the examples of notation, garbled in its formula or its declarations."""
    rng = Random(seed)
    stock = [*re.findall(r"\\[a-zA-Z]+|\\.|.", "".join(NUMBERS + PAIRS + DECLARED)), *"%#$²é\n"]
    if seed % 2:
        formula = rng.choice(NUMBERS + PAIRS).split(" ;; ")[0]
        return f"{GIVEN}$${garbled(rng, formula, stock)}$$"
    declared, formula, _ = rng.choice(DECLARED).split(" ;; ")
    if seed % 4:
        return f"<!-- given: {garbled(rng, declared, stock)} -->$${formula}$$"
    return f"<!-- given: {declared} -->$${garbled(rng, formula, stock)}$$"


def test_garbled_tex_gives_whole_sentences_and_never_a_crash():
    texts = [fuzzed(seed) for seed in range(200)]
    faults = [(text, s) for text in texts for f in check({"a": text}) for s in f.faults]
    assert len(faults) > len(texts) / 2
    for text, fault in faults:
        assert 0 <= fault.offset < len(text)
        assert re.fullmatch(r"[A-Z“].*\.", fault.message, re.DOTALL)
