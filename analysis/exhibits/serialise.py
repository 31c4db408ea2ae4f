"""Results as the plain values that JSON can hold."""

import math
from dataclasses import asdict, is_dataclass
from typing import Any


def plain(value: Any) -> Any:
    """The value for JSON, which has no infinity. Raises TypeError if it has no such form."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if hasattr(value, "items"):
        return {str(key): plain(item) for key, item in value.items()}
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":
        value = value.astype(str)
    value = value.tolist() if hasattr(value, "tolist") else value
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value))
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    raise TypeError(f"{type(value).__name__} has no form in JSON")
