"""The exceptions for a formula that has no meaning, or no value at some point."""


class Unreadable(Exception):
    """The TeX is unknown, ambiguous or meaningless. The message is a sentence for its author."""


class Undefined(Exception):
    """There is no value at this point, though there may be at others. The message is a clause."""


class OutsideDomain(Undefined):
    """The value is missing on a whole region, as with the root of a negative number."""
