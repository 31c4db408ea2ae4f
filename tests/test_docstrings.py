"""The numerics explain every parameter, and their examples are true."""

import doctest
import inspect
import pkgutil
import re
from enum import Enum
from importlib import import_module

import pytest

import analysis
from analysis import methods
from analysis.methods import boosting, conjunctions, likelihood, ridge

MODULES = [
    import_module(found.name)
    for found in pkgutil.walk_packages(methods.__path__, f"{methods.__name__}.")
]
IN_THE_MANUAL = [
    ridge.Recipe,
    ridge.cross_validate,
    ridge.fit,
    ridge.learning_curve,
    ridge.leave_one_out,
    boosting.boost,
    boosting.listed,
    conjunctions.learn_by_queries,
    conjunctions.learn_from_examples,
    likelihood.maximise,
]


def public(owner, module):
    """The functions, classes, methods and properties that `module` defines in `owner`."""
    for name, member in vars(owner).items():
        member = member.fget if isinstance(member, property) else member
        member = member.__func__ if isinstance(member, classmethod) else member
        is_public = name == "__call__" or not name.startswith("_")
        if is_public and callable(member) and getattr(member, "__module__", "") == module.__name__:
            yield member
            if inspect.isclass(member):
                yield from public(member, module)


def unexplained(member):
    text = member.__doc__ or ""
    # A dataclass with no docstring is given its signature as one, which is no sentence.
    if not text.partition("\n")[0].endswith("."):
        return ["what it is"]
    if inspect.isclass(member) and issubclass(member, Enum):
        return []
    parameters = set(inspect.signature(member).parameters) - {"self", "cls"}
    return [name for name in parameters if not re.search(rf"`{name}`|\n +{name}: ", text)]


def test_every_public_name_and_parameter_is_explained():
    members = [member for module in MODULES for member in public(module, module)]
    assert set(IN_THE_MANUAL) < set(members)
    assert {each.__qualname__: gaps for each in members if (gaps := unexplained(each))} == {}


@pytest.mark.parametrize("member", IN_THE_MANUAL, ids=lambda member: member.__name__)
def test_what_the_manual_shows_has_an_example(member):
    assert doctest.DocTestParser().get_examples(member.__doc__)


def test_the_examples_give_what_they_say():
    for_parts = [import_module(name) for name in set(analysis.MODULE_OF.values())]
    results = {module.__name__: doctest.testmod(module) for module in MODULES + for_parts}
    assert sum(result.attempted for result in results.values()) > len(IN_THE_MANUAL)
    assert [name for name, result in results.items() if result.failed] == []
