"""The page that the preview serves: the report, an error, or a notice that it is being built."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from string import Template

FRAME = Template(Path(__file__).with_name("frame.html").read_text("utf-8"))
NOTICE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><link rel="icon" href="data:,">
<body id="workings-notice"><h1>{title}</h1><pre role="alert">{text}</pre><p>{advice}</p>
"""
UPDATING = "This page is out of date. The report is being made."


@dataclass(frozen=True)
class Page:
    html: bytes
    banner: str = ""  # It says why the page is not current.

    @classmethod
    def of_fault(cls, message: str) -> "Page":
        """The fault takes the report's place, so that an old report is never taken for new."""
        words = {"title": "The report cannot be made", "advice": "Save again once it is mended."}
        return cls(NOTICE.format(text=escape(message), **words).encode(errors="replace"))

    @classmethod
    def at_start(cls) -> "Page":
        words = {"title": "Making the report", "advice": "The terminal shows how far it is."}
        return cls(NOTICE.format(text="", **words).encode(), UPDATING)

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.html).hexdigest()

    @property
    def served(self) -> bytes:
        """The page itself, followed by the banner and the script that keep it current."""
        hidden = "" if self.banner else "hidden"
        frame = FRAME.substitute(id=self.id, banner=escape(self.banner), hidden=hidden)
        return self.html + frame.encode(errors="replace")
