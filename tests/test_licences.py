"""The notices that must travel with the font and with the package."""

import subprocess
import sys
import zipfile
from email import message_from_bytes

import pytest
from fontTools.ttLib import TTFont

from tests.conftest import ROOT

COPYRIGHT, FAMILY, FULL_NAME, POSTSCRIPT_NAME, DESCRIPTION, LICENCE = 0, 1, 4, 6, 10, 13
TYPOGRAPHIC_FAMILY = 16


@pytest.fixture(scope="module")
def font():
    return TTFont(ROOT / "_extensions/workings/math.woff2")


def test_the_font_says_whose_it_is_and_that_it_is_a_subset(font):
    entry = font["name"].getDebugName
    assert "B. Jackowski, P. Strzelczyk and P. Pianowski" in entry(COPYRIGHT)
    assert "GUST Font License" in entry(LICENCE)
    assert "subset of Latin Modern Math" in entry(DESCRIPTION)
    assert f"keeps {len(font.getGlyphOrder()):,} of" in entry(DESCRIPTION)


def test_the_subset_does_not_go_by_the_name_of_the_original(font):
    outlines = font["CFF "].cff
    names = [*outlines.fontNames, outlines[0].FamilyName, outlines[0].FullName]
    names += map(
        font["name"].getDebugName, [FAMILY, FULL_NAME, POSTSCRIPT_NAME, TYPOGRAPHIC_FAMILY]
    )
    assert set(names) == {"Report Math", "ReportMath-Regular"}


@pytest.mark.wheel
def test_the_wheel_declares_and_carries_both_licences(tmp_path):
    build = ["wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *build], check=True)
    wheel = zipfile.Path(*tmp_path.glob("*.whl"))
    (about,) = (each for each in wheel.iterdir() if each.name.endswith(".dist-info"))
    metadata = message_from_bytes((about / "METADATA").read_bytes())
    assert metadata["License-Expression"] == "MIT AND LPPL-1.3c"
    code, font = ((about / "licenses" / n).read_bytes() for n in metadata.get_all("License-File"))
    assert b"Permission is hereby granted" in code
    assert b"Copyright 2012--2014" in font
    assert b"either version 1.3c" in font


def test_the_page_carries_the_notice_for_its_styles_and_scripts():
    assert (ROOT / "LICENSE").read_text().strip() in (
        ROOT / "_extensions/workings/page.html"
    ).read_text()
