"""The public API explains every parameter, and every example in the package is true."""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module

import pytest

import analysis
from analysis import methods
from analysis.methods import boosting, conjunctions, likelihood

MODELS_IN_THE_MANUAL = [
    analysis.Recipe,
    analysis.cross_validate,
    analysis.fit,
    analysis.learning_curve,
    analysis.leave_one_out,
    boosting.boost,
    boosting.listed,
    conjunctions.learn_by_queries,
    conjunctions.learn_from_examples,
    likelihood.maximise,
]
PUBLIC = [getattr(analysis, name) for name in analysis.__all__]


def defined_in(owner, module):
    """The functions, classes, methods and properties that the module defines in `owner`."""
    for name, member in vars(owner).items():
        member = member.fget if isinstance(member, property) else member
        member = getattr(member, "__func__", member)
        if name[0] != "_" and callable(member) and getattr(member, "__module__", "") == module:
            yield member


def members(public):
    if inspect.ismodule(public):
        yield from defined_in(public, public.__name__)
    elif inspect.isclass(public):
        yield from (public, *defined_in(public, public.__module__))
    elif inspect.isfunction(public):
        yield public


def unexplained(member):
    text = member.__doc__ or ""
    # A dataclass with no docstring is given its signature as one, which is no sentence.
    if not text.partition("\n")[0].endswith("."):
        return ["what it is"]
    if inspect.isclass(member) and issubclass(member, Exception | float):
        return []
    parameters = set(inspect.signature(member).parameters) - {"self", "cls"}
    return [name for name in parameters if not re.search(rf"`{name}`|\n +{name}: ", text)]


def test_every_public_name_and_parameter_is_explained():
    found = [member for public in PUBLIC + MODELS_IN_THE_MANUAL for member in members(public)]
    assert {analysis.part, analysis.Data.sheet, analysis.formats.number} < set(found)
    assert {each.__qualname__: gaps for each in found if (gaps := unexplained(each))} == {}


@pytest.mark.parametrize("member", MODELS_IN_THE_MANUAL, ids=lambda member: member.__name__)
def test_what_the_manual_shows_has_an_example(member):
    assert doctest.DocTestParser().get_examples(member.__doc__)


def test_the_examples_give_what_they_say():
    numerics = (
        found.name for found in pkgutil.walk_packages(methods.__path__, "analysis.methods.")
    )
    names = {*numerics, *analysis.MODULE_OF.values()}
    results = {name: doctest.testmod(import_module(name)) for name in names}
    assert sum(result.attempted for result in results.values()) > len(MODELS_IN_THE_MANUAL)
    assert [name for name, result in results.items() if result.failed] == []
