"""The page on a desk and on a phone, as Chromium, WebKit and Firefox lay them out.

No driver is needed: a script opens the reports in frames, measures them and posts the result back.
"""

import io
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path
from queue import Queue
from statistics import median
from threading import Thread

import pytest
from PIL import Image

from tests.conftest import FRONT, chunk, pdf_pages, write
from tests.renders import awkward_report, full_report

pytestmark = pytest.mark.xdist_group("report")

WEBKIT = next(map(str, Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser")), "MiniBrowser")
COMMANDS = {
    "Chromium": ["chromium", "--headless", "--no-sandbox", "--remote-debugging-port=0"],
    "WebKit": ["xvfb-run", "--auto-servernum", WEBKIT],
    "Firefox": ["firefox-esr", "--headless", "--no-remote"],
}
SLACK = 1.5  # Engines round positions differently, by up to this many pixels.
OPERATOR_SPACE = 6  # Chromium leaves the space before a relation out of its box, in pixels.
MEASURE = b"<script>%s</script>" % Path(__file__).with_name("measure.js").read_bytes()


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    full = (full_report(tmp_path_factory) / "report.html").read_bytes()
    return {
        "/": MEASURE,
        "/full": full,
        "/unscripted": re.sub(rb"(?s)<script.*?</script>", b"", full),
        "/awkward": (awkward_report(tmp_path_factory) / "report.html").read_bytes(),
    }


@contextmanager
def serving(pages, received):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

        def do_POST(self):
            if self.path == "/":
                received.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.fixture(scope="module", params=COMMANDS)
def measured(request, tmp_path_factory):
    command = COMMANDS[request.param]
    programs = [word for word in command if not word.startswith("-")]
    if not all(map(shutil.which, programs)) and not os.environ.get("CI"):
        pytest.skip(f"{request.param} is not installed")
    home, received = str(tmp_path_factory.mktemp("browser")), Queue()
    with serving(request.getfixturevalue("pages"), received) as address:
        # The server is the browser's proxy too, so that nothing leaves the machine.
        proxies = {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1"}
        browser = subprocess.Popen(
            [*command, address],
            env={"PATH": os.environ["PATH"], "HOME": home, **proxies},
            start_new_session=True,
        )
        try:
            return received.get(timeout=300)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGTERM)
            browser.wait()


@pytest.fixture
def derivations(measured):
    """Each derivation's TeX, and the boxes of its cells and of their contents, row by row."""
    assert len(measured["derivations"]) >= 2 * 3
    return measured["derivations"]


@pytest.fixture(params=["full", "awkward"])
def phone(request, measured):
    return measured[request.param]


def test_nothing_passes_the_edge_of_a_phone(phone):
    assert phone["width"] <= 390
    assert phone["outside"] == []
    assert phone["scrolling"] == []


def test_a_formula_that_is_broken_to_fit_keeps_every_symbol(phone):
    assert len(phone["formulas"]) >= 4
    for formula in phone["formulas"]:
        assert formula["shown"] == formula["written"]
        assert formula["smallest"] >= 9, formula["written"]
        for pair in combinations(formula["pieces"], 2):
            assert overlap(*pair) <= SLACK, formula["written"]


def test_a_table_that_is_cut_to_fit_shows_every_column_beside_the_first(phone):
    assert phone["tables"]
    for table in phone["tables"]:
        assert set().union(*table["shown"]) == {*table["written"]}
        assert {columns[0] for columns in table["shown"]} == {table["written"][0]}


def test_without_scripts_what_is_too_wide_scrolls_under_a_shadow(measured):
    found = measured["unscripted"]
    assert found["width"] <= 390
    assert found["shadowed"] == len(found["scrolling"]) > 5


def test_a_wider_screen_gets_the_originals_back(measured):
    assert measured["copiesWhenWide"] == 0


def overlap(one, other):
    width = min(one["right"], other["right"]) - max(one["left"], other["left"])
    height = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
    return min(width, height)


def test_no_cell_overprints_another(derivations):
    for table in derivations:
        inks = [each["ink"] for row in table["rows"] for each in row if each["ink"]]
        assert len(inks) > len(table["rows"])
        assert max(overlap(*pair) for pair in combinations(inks, 2)) <= SLACK, table["tex"]


def test_columns_are_flush_right_and_left_by_turns(derivations):
    for table in derivations:
        for row in table["rows"]:
            for column, each in enumerate(row):
                content, cell = each["content"], each["cell"]
                if content and column % 2:
                    assert -SLACK <= content["left"] - cell["left"] <= OPERATOR_SPACE, table["tex"]
                elif content:
                    assert abs(content["right"] - cell["right"]) <= SLACK, table["tex"]


TABLES = """
import analysis

@analysis.part
def mine():
    wide = {f"{n}00(1000)-100": [n + 0.125] for n in range(1, 9)}
    long = {name: [0.125] * 50 for name in "abcdefgh"}
    return {"wide": analysis.table({"Set": ["MSE"]} | wide), "long": analysis.table(long)}
"""
ANSWER = '::: answer\n<< tables["mine-wide"] | pipe_table >>\n:::\n\n<< folded("mine-long") >>'
GAP = """row => {
  const [first, second] = [1, 2].map((index) => {
    const range = new Range();
    range.selectNodeContents(row.cells[index]);
    return range.getBoundingClientRect();
  });
  return second.left - first.right;
}"""


def test_tables_can_be_read_on_paper_and_on_a_phone(workings, tmp_path, browser):
    summary = "\n::: answers\n:::\n\n{{< pagebreak >}}\n\n# Mine\n\n## First\n"
    files = {"parts/mine.py": TABLES, "templates/mine/1.md": ANSWER}
    files["report.qmd"] = FRONT + summary + chunk('show("mine/1")')
    write(tmp_path, files | {"_quarto.yml": "workings: {parts: mine}"})
    assert (done := workings("render", "--to", "html")).code == 0, done.err
    page = browser.new_page(viewport={"width": 390, "height": 900})
    page.goto((tmp_path / "_output/report.html").as_uri())
    for paper in ("A4", "Letter"):
        page.pdf(path="printed.pdf", format=paper, margin={"left": "2cm", "right": "2cm"})
        assert len(re.findall(r"\d\.125", pdf_pages("printed.pdf")[0])) == 8

    def shade_of_foot():
        picture = Image.open(io.BytesIO(table.screenshot())).convert("L")
        return median(picture.crop((0, picture.height - 9, *picture.size)).tobytes())

    page.click(".folded summary")
    table = page.locator(".folded .slice").first
    assert table.locator("tbody tr").first.evaluate(GAP) > 13
    assert shade_of_foot() < 230
    table.evaluate("table => table.scrollTo(0, table.scrollHeight)")
    assert shade_of_foot() == 255
