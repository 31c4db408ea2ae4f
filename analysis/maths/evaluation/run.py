"""The values of a real run, looked up as the TeX asks for them."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from analysis.maths.errors import Undefined
from analysis.maths.evaluation.arithmetic import Value, from_floats, is_matrix, position, to_floats


class Sample:
    """One sample of a run. Each value is converted, and each call is made, only once."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values
        self._known: dict[Hashable, Value] = {}

    def value(self, key: str, given: list[Value]) -> Value:
        """Return the value under a key, for these indices and arguments.

        Raises:
            Undefined: If this sample lacks it, or the run's function fails there.
            Unreadable: If an index is out of range.
        """
        address = (key, *[tuple(each.flat) if is_matrix(each) else each for each in given])
        if address not in self._known:
            try:
                self._known[address] = from_floats(self._found(key, given))
            except (TypeError, ValueError) as error:
                raise Undefined(f"the run's {key} is not a number or an array here") from error
        return self._known[address]

    def _found(self, key: str, given: list[Value]) -> Any:
        found: Any = self.values.get(key)
        for place, index in enumerate(given):
            if callable(found):
                try:
                    with np.errstate(all="ignore"):
                        return found(*map(to_floats, given[place:]))
                except Exception as error:
                    raise Undefined(f"the run's {key} fails ({error})") from error
            found = found[position(index, len(found), key)]
        return found
