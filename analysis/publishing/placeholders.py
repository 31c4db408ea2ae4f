"""Placeholders for the listings, downloads, long tables and read-outs that only the HTML has.

They are most of a report's text, and Quarto would spend seconds parsing them to no effect.
So it gets a placeholder instead of each, and they join the page when it has finished.
"""

import re
from collections.abc import Callable, Mapping

from analysis.engine import cache
from analysis.project.layout import BUILD

EXTRA = re.compile(r'(?m)(?<=```\{=html}\n)<(?:div class="behind"|details class="folded").*$')
READOUT = re.compile(r"(?m)(?<= )data-readout='[^'\n]*'(?=\}$)")
PLACEHOLDER = re.compile(rb'(?:<!--|data-readout=")(extra-[0-9a-f]{16}\.html)(?:-->|")')
FORMULA = re.compile(rb"(?s)<!--formula (<math.*?</math>)-->")  # unpack.lua writes these.


def with_placeholders(markdown: str, into: dict[str, bytes]) -> str:
    """The Markdown with placeholders, each of which names a file that is added to `into`."""

    def file_of(extra: re.Match[str]) -> str:
        into[name := f"extra-{cache.fingerprint(extra[0])[:16]}.html"] = extra[0].encode()
        return name

    markdown = EXTRA.sub(lambda extra: f"<!--{file_of(extra)}-->", markdown)
    return READOUT.sub(lambda extra: f'data-readout="{file_of(extra)}"', markdown)


def fill_placeholders(
    documents: Mapping[str, bytes], read: Callable[[str], bytes]
) -> dict[str, bytes]:
    """The documents with their placeholders filled. `read` gives a file of the project."""

    def extra(placeholder: re.Match[bytes]) -> bytes:
        return read(f"{BUILD}/{placeholder[1].decode()}")

    return {
        name: PLACEHOLDER.sub(extra, FORMULA.sub(rb"\1", content))
        if name.endswith(".html")
        else content
        for name, content in documents.items()
    }
