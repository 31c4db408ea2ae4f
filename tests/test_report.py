"""Real renders: the HTML in Chromium, offline, and the PDF through its text and positions."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from pypdf import PdfReader

from analysis.exhibits.tables import to_csv
from analysis.files import write_all
from tests.conftest import (
    FRONT,
    ROOT,
    chunk,
    command,
    configure,
    eventually,
    has_ended,
    html_text,
    pdf_pages,
    write,
)
from tests.layout import alt_texts, layout_faults
from tests.renders import awkward_report, full_report

QUESTIONS = [
    *(f"ridge-{q}" for q in ["1", "1a", "1b", "1c", "2a", "2b", "2c", "2d", "3"]),
    *(f"boosting-{q}" for q in ["i", "ii", "iii", "iv"]),
    *(f"likelihood-{q}" for q in ["i", "ii"]),
    *(f"conjunctions-{q}" for q in ["i", "ii", "iii"]),
    *(f"competition-{q}" for q in ["model", "writeup"]),
]
HOSTILE = [
    "$a_b$",
    "@ref",
    "<script>x</script>",
    "#import",
    "{{< include x >}}",
    "=1+1",
    "../*x*|`",
]
on_the_full_report = pytest.mark.xdist_group("report")


@pytest.fixture
def report(tmp_path_factory):
    return full_report(tmp_path_factory)


def visit(browser, file, width=1300, scripts=True, **device):
    screen = {"width": width, "height": 900}
    page = browser.new_page(viewport=screen, offline=True, java_script_enabled=scripts, **device)
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or faults.append(r.url))
    page.goto(file.as_uri())
    if scripts:
        page.evaluate("document.fonts.load('1em \"Report Math\"')")  # fit.js waits for this too.
        page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
    assert faults == []
    return page


@on_the_full_report
@pytest.mark.parametrize("width", [390, 1300])
def test_the_page_is_whole(browser, report, width):
    page = visit(browser, report / "report.html", width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => e.id)")
    targets = page.eval_on_selector_all("a[href^='#']", "all => all.map(a => a.hash.slice(1))")
    assert set(QUESTIONS) <= set(targets) <= set(ids)
    assert len(ids) == len(set(ids))
    assert page.eval_on_selector_all("img", "all => all.every(i => i.naturalWidth && i.alt)")
    assert page.locator("#summary dl").count() == len(QUESTIONS)
    assert page.evaluate("document.fonts.ready.then(f => [...f].every(x => x.status == 'loaded'))")


@on_the_full_report
def test_pointing_at_a_curve_reads_it(browser, report):
    curves = json.loads((report / "answers.json").read_text())["ridge"]["datasets"]["100-10"]
    page = visit(browser, report / "report.html")
    panel = page.locator("#fig-ridge-paths .panel").first
    readout = panel.locator("output")
    assert page.locator("#fig-ridge-paths .hint").count() == 1
    for key, penalty in [("ArrowRight", 0), ("ArrowRight", 1), ("End", 150), ("Home", 0)]:
        panel.press(key)
        assert readout.inner_text().startswith(f"λ = {penalty}\n")
    panel.press("Escape")
    assert not readout.is_visible()
    panel.hover()
    assert 40 < int(re.match(r"λ = (\d+)", readout.inner_text())[1]) < 80

    with page.expect_download() as download:
        page.locator("#ridge-1 .behind a").first.click()
    rows = Path(download.value.path()).read_text().splitlines()
    assert rows[:2] == ["panel,series,λ,MSE", f"100-10,test,0.0,{curves['test_mse'][0]}"]


@on_the_full_report
def test_a_phone_can_zoom_scroll_and_find_its_way(browser, report):
    page = visit(browser, report / "report.html", 390, has_touch=True)
    panel = page.locator("#fig-ridge-paths .panel").first
    assert "pinch-zoom" in panel.evaluate("panel => getComputedStyle(panel).touchAction")
    panel.tap()
    assert panel.locator("output").is_visible()
    panel.dispatch_event("pointercancel")  # A finger that starts to scroll gives this.
    assert not panel.locator("output").is_visible()

    page.locator("a[href^='#ref-']").first.click()
    paint = "entry => getComputedStyle(entry).backgroundColor"
    cited, other = (page.locator(f".csl-entry{s}").first for s in (":target", ":not(:target)"))
    assert cited.evaluate(paint) != other.evaluate(paint)
    assert 0 < page.get_by_role("link", name="↑ Contents").bounding_box()["y"] < 900
    page.get_by_role("link", name="↑ Contents").click()
    assert 0 < page.locator(f"#contents a[href='#{QUESTIONS[1]}']").bounding_box()["y"] < 900


@on_the_full_report
def test_the_dark_scheme_reaches_the_figures_but_not_the_printer(browser, tmp_path_factory):
    file = awkward_report(tmp_path_factory) / "report.html"
    page = visit(browser, file, color_scheme="dark")

    def shades():
        picture = Image.open(io.BytesIO(page.locator(".panel").first.screenshot())).convert("L")
        return np.percentile(picture, [0.5, 50, 99.5])

    _, ground, ink = shades()
    assert ground < 40 and ink > 120
    page.emulate_media(media="print")
    ink, ground, _ = shades()
    assert ground == 255 and ink < 140


@on_the_full_report
def test_no_printed_page_ends_on_a_heading(browser, report, tmp_path):
    page = visit(browser, report / "report.html")
    openings = page.locator("main :is(h1, h2, h3, .asked)").all_inner_texts()
    page.pdf(path=tmp_path / "printed.pdf", margin=dict.fromkeys(["top", "bottom"], "1cm"))
    sheets = ["".join(sheet.split()) for sheet in pdf_pages(tmp_path / "printed.pdf")]
    ends = tuple("".join(opening.split())[-30:] for opening in openings)
    assert len(sheets) > 15
    assert [sheet[-40:] for sheet in sheets if sheet.endswith(ends)] == []


@on_the_full_report
def test_an_awkward_report_is_well_set_too(tmp_path_factory):
    file = awkward_report(tmp_path_factory) / "report.pdf"
    assert layout_faults(file, forced=["A forced break"]) == []
    pages = pdf_pages(file)
    assert "My subtitle Cooking + tax, week #1 Ada · 2020-03-04" in pages[0]
    listed = [n for n, page in enumerate(pages) for _ in re.findall(r"total_\d+ =", page)]
    assert len(listed) == 100
    assert len(set(listed)) > 1
    assert "(1 over n) the sum from i = 1 to n of x sub i squared" in alt_texts(file)


@on_the_full_report
def test_it_reads_with_scripts_off(browser, report):
    page = visit(browser, report / "report.html", scripts=False)
    assert page.locator("math").count() > 200
    assert not re.search(
        r"\\[a-z]{3}|\?@|@(eq|fig|tbl|thm)-|:::", page.locator("main").inner_text()
    )
    page.locator("#ridge-1 .folded summary").first.click()
    assert page.locator("#ridge-1 .folded[open] tbody tr").count() == 151
    page.locator("#ridge-1 .behind summary").first.click()
    code = page.locator("#ridge-1 .behind").first.inner_text()
    assert re.search(r"# analysis/methods/ridge/design.py, line \d+\s+def solve\(", code)


@on_the_full_report
def test_the_pdf_is_well_set(report):
    assert layout_faults(report / "report.pdf") == []
    first, *rest = pdf_pages(report / "report.pdf")
    for page_one in (first, html_text(report / "report.html")[:3000]):
        assert "CS 6930, assignment 1" in page_one and "COMS 4771, homework 3" in page_one
        assert re.search(r"\b\d\d? [A-Z][a-z]+ 2\d{3}\b", page_one)
        assert "worked answers to a set of questions. It was made with Workings" in page_one
        assert "generated sample" in page_one
    text = " ".join(rest)
    assert not re.search(r"\\[a-z]{3}|\?@|@(eq|fig|tbl|thm)-|:::|\$", text)
    assert text.count("✓") > 20
    assert "What was checked" in text
    assert all(f"Figure {n}. " in text for n in range(1, 13))
    reader = PdfReader(report / "report.pdf")
    assert reader.outline[0].title == "Summary"
    assert sum(len(page["/Annots"]) for page in reader.pages[:2]) >= len(QUESTIONS)
    for font in reader.pages[1]["/Resources"]["/Font"].values():
        descriptor = font["/DescendantFonts"][0]["/FontDescriptor"]
        assert any(key.startswith("/FontFile") for key in descriptor)


@on_the_full_report
def test_every_question_with_a_proof_has_a_check(report):
    checks = json.loads((report / "answers.json").read_text())["checks"]
    assert {check["question"] for check in checks} >= set(QUESTIONS[9:18])


@on_the_full_report
def test_names_stay_text(browser, tmp_path):
    rng = np.random.default_rng(0)
    X, level = rng.normal(size=(80, 8)), rng.choice(HOSTILE, 80)
    y = X.sum(axis=1) + 30 * (level == HOSTILE[4]) + rng.normal(size=80)
    rows = [[*x, kind, label] for x, kind, label in zip(X.tolist(), level, y.tolist(), strict=True)]
    header = [*HOSTILE, "long" * 30, 'a "kind"\\', "@y $"]
    (tmp_path / "[a]_b_.csv").write_bytes(to_csv([header, *rows], verbatim=True))
    configure(tmp_path, author=" ".join(HOSTILE))
    command("workings", "render", "[a]_b_.csv", "--target", "@y $", cwd=tmp_path)

    page = visit(browser, tmp_path / "_output/report.html", 390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("script").count() == 3
    assert page.title() == "Predicting @y $ from [a]_b_.csv"
    assert page.locator(".report-author").first.inner_text() == " ".join(HOSTILE)
    first, *rest = pdf_pages(tmp_path / "_output/report.pdf")
    assert " ".join(HOSTILE) in first
    for text in (page.locator("#tbl-table-largest").inner_text(), " ".join(rest)):
        assert sum(name in text for name in HOSTILE) >= 6
    assert "course" not in " ".join(rest)
    assert "one column of a table" in first
    assert "assignment" not in first
    assert layout_faults(tmp_path / "_output/report.pdf") == []
    assert "\n'=1+1," in (tmp_path / "_output/tables/table-coefficients.csv").read_text()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_broken_template_or_an_interrupt_leaves_the_old_report(tmp_path, workings, stop):
    configure(tmp_path, parts=["boosting"])
    remark = "## Mine {#ridge-mine}\n\nSee @tbl-ridge-best.\n\n# Problem 1"
    (tmp_path / "report.qmd").write_text(
        (ROOT / "report.qmd").read_text().replace("# Problem 1", remark)
    )
    assert workings("render", "--to", "html").code == 0
    good = (tmp_path / "_output/report.html").read_bytes()
    assert b'id="ridge' not in good

    write_all(tmp_path, {"templates/boosting/i.md": b"See @fig-nowhere."})
    run = workings("render", "--to", "html")
    assert run.code == 1
    assert re.search(
        "boosting/i.md, line 1: @fig-nowhere is neither.*are old", run.err.splitlines()[-1]
    )

    endless = chunk("import time; open('.begun', 'w'); time.sleep(10**6)")
    write(tmp_path, {"report.qmd": FRONT + endless})
    render = subprocess.Popen([sys.executable, "-m", "analysis", "render"], stderr=subprocess.PIPE)
    assert eventually((tmp_path / ".begun").exists)
    children = psutil.Process(render.pid).children(recursive=True)
    render.send_signal(stop)
    assert b"Interrupted" in render.communicate()[1]
    assert render.returncode == 130
    assert eventually(lambda: all(map(has_ended, children)))
    assert (tmp_path / "_output/report.html").read_bytes() == good


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel in an environment of its own. It borrows this one's libraries, to save time."""
    folder = tmp_path_factory.mktemp("wheel") / "l'été 2"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    into = ["--python", folder / "env/bin/python", "install", "--no-deps", *folder.glob("*.whl")]
    subprocess.run([*pip, *into], check=True)
    libraries = Path(np.__file__).parent.parent
    (next(folder.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(str(libraries))

    impostor = json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"})
    write_all(folder, {"jupyter/kernels/python3/kernel.json": impostor.encode()})
    path = os.pathsep.join([str(folder / "env/bin"), os.defpath])
    environment = os.environ | {"PATH": path, "JUPYTER_PATH": str(folder / "jupyter")}

    def run(*arguments, cwd):
        return subprocess.run(arguments, cwd=cwd, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.xdist_group("wheel")
def test_an_installed_project_renders_the_same_both_ways(installed, tmp_path, edition_files):
    where = installed("python", "-c", "import analysis; print(analysis.__file__)", cwd=tmp_path)
    assert "l'été 2" in where.stdout
    project = tmp_path / "Zoë's work"
    assert installed("workings", "new", project, cwd=tmp_path).returncode == 0
    write_all(project / "data", edition_files)
    configure(project, parts=["ridge"], author="Zoë")

    # The worked example of docs/extending.md, taken from its code blocks.
    guide = (ROOT / "docs/extending.md").read_text()
    template, heading = re.findall(r"````markdown\n(.*?)````", guide, re.DOTALL)
    (project / "templates/ridge/4.md").write_text(template)
    document = project / "report.qmd"
    document.write_text(document.read_text().replace("# Problem 1", heading + "\n# Problem 1", 1))

    outputs = []
    for program in ("workings", "quarto"):
        shutil.rmtree(project / "_output", ignore_errors=True)
        done = installed(program, "render", cwd=project)
        assert done.returncode == 0, done.stderr
        files = {p.relative_to(project): p for p in (project / "_output").rglob("*.*")}
        pdf = pdf_pages(files.pop(Path("_output/report.pdf")))
        outputs.append(
            (pdf, {name: file.read_bytes() for name, file in files.items() if name.name[0] != "."})
        )
    assert outputs[0] == outputs[1]
    assert "Ridge gains most on" in outputs[0][0][0]

    (project / "data/test-100-10.csv").unlink()
    failed = installed("quarto", "render", cwd=project)
    assert failed.returncode != 0
    assert re.search("Missing from the data: test-100-10.csv.*are old", failed.stderr)


@pytest.mark.xdist_group("wheel")
def test_the_hand_in_lists_the_pages_of_each_question(installed, data, tmp_path):
    configure(tmp_path, folds=5)
    done = installed("workings", "submit", data, "--name", "../Ada Lovelace", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    out = tmp_path / "_output"
    assert (out / "submission.csv").read_text().startswith("id,duration\n2000,")

    pages = pdf_pages(out / "Ada_Lovelace_COMS4771_HW3.pdf")
    listed = (out / "Ada_Lovelace_COMS4771_HW3_pages.txt").read_text().splitlines()
    assert len(listed) == 11
    for line in listed:
        title, numbers = re.fullmatch(r"[^,]+, (.*): ([\d, ]+)", line).groups()
        assert any(title in pages[int(n) - 1] for n in numbers.split(", "))
