"""Every notation passes in a true step, fails in a false one, or is refused by name."""

import pytest

from analysis.maths import check
from tests.notation import DECLARED, GIVEN, NUMBERS, PAIRS, REFUSED


def steps(formula, given=GIVEN):
    return [step for each in check({"a": f"{given}\n$${formula}$$"}) for step in each.steps]


def assert_true_and_false(true, false, given=GIVEN):
    passed = steps(true, given)
    assert [step.message for step in passed if step.is_fault] == []
    assert passed[-1].status == "checked"
    assert steps(false, given)[-1].status == "false"


@pytest.mark.parametrize("formula", NUMBERS)
def test_an_equation_holds_until_one_side_is_changed(formula):
    left, right = formula.rsplit(" = ", 1)
    assert_true_and_false(formula, rf"{left} = 1 + 2 \left( {right} \right)")


@pytest.mark.parametrize("pair", PAIRS)
def test_a_true_statement_passes_and_its_false_twin_fails(pair):
    assert_true_and_false(*pair.split(" ;; "))


@pytest.mark.parametrize("case", DECLARED)
def test_a_declaration_gives_the_values_that_it_says(case):
    given, true, false = case.split(" ;; ")
    assert_true_and_false(true, false, f"<!-- given: {given} -->")


@pytest.mark.parametrize("case", REFUSED)
def test_unknown_or_ambiguous_notation_is_refused_by_name(case):
    formula, words = case.split(" ;; ")
    (step,) = steps(formula)
    assert step.status == "unreadable"
    assert words in step.message
