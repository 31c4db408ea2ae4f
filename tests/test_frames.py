"""Figures with a slider: a user's own in each format, and the two that are built in."""

import io
import re
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from matplotlib.path import Path
from PIL import Image

from analysis import Axis, Panel, Problem, Recipe, Series, fit, frames
from analysis.cli import main
from analysis.exhibits.drawing import draw_frames
from analysis.methods.dataset import Dataset
from analysis.methods.ridge.study import Method, study
from analysis.parts.boosting import slider as boosting
from analysis.parts.ridge import slider as ridge
from tests.conftest import FRONT, chunk, pdf_pages, write
from tests.test_report import visit

PART = """
from matplotlib.figure import Figure

import analysis
from analysis import Axis, Panel, Series

def dot(title, x):
    point = Series("dot", [x], [1], "points", 1, in_legend=False)
    return Panel(title, Axis("x"), Axis("y"), [Series("track", [0, 9], [0, 0]), point])

def drawn(word):
    axes = Figure(figsize=(3.2, 2)).add_subplot()
    axes.plot([0, len(word)])
    return axes

@analysis.part
def walk():
    dots = {n: [dot("Out", n), dot("Back", 9 - n)] for n in range(10)}
    return {
        "dots": analysis.frames(dots, label="step", shown=[0, 4, 9]),
        "own": analysis.frames({w: drawn(w) for w in ("low", "<b>", "high")}, label="gear"),
    }
"""
PLACED = '<% call figure("walk-{}") %>\nA caption.\n<% endcall %>\n'
on_the_walk = pytest.mark.xdist_group("frames")


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["new", ".", "--empty"]) == 0
        config = (folder / "_quarto.yml").read_text().replace("[line]", "[walk]")
        files = {
            "_quarto.yml": config,
            "parts/walk.py": PART,
            "templates/walk/1.md": PLACED.format("dots") + PLACED.format("own"),
            "report.qmd": FRONT + "\n# A walk {#walk}\n" + chunk('show("walk/1")'),
        }
        write(folder, files)
        assert main(["render", "--only", "walk"]) == 0
        assert main(["render", "--only", "walk", "--to", "docx", "--out", "word"]) == 0
    return folder


def place_of_the_dot(image):
    """How far across the picture its orange pixels lie."""
    image.evaluate("image => image.decode()")
    pixels = np.array(Image.open(io.BytesIO(image.screenshot())).convert("RGB"), dtype=int)
    _, columns = np.nonzero(pixels[..., 0] - pixels[..., 2] > 60)
    assert np.ptp(columns) < 15  # The dots of the other frames are not there.
    return columns.mean() / pixels.shape[1]


@on_the_walk
@pytest.mark.parametrize("width", [390, 1300])
def test_the_keys_move_all_the_panels_together(browser, walk, width):
    page = visit(browser, walk / "_output/report.html", width)
    page.add_style_tag(content=".to-contents { display: none }")
    figure, slider = page.locator("#fig-walk-dots"), page.get_by_role("slider", name="step")
    places = []
    for key, step in [("ArrowRight", 5), ("Home", 0), ("End", 9)]:
        slider.press(key)
        assert figure.locator("label").inner_text().strip() == f"step = {step}"
        assert slider.get_attribute("aria-valuetext") == str(step)
        images = figure.get_by_role("img").all()
        assert images[0].get_attribute("alt").startswith(f"Out, step = {step}:")
        places.append(list(map(place_of_the_dot, images)))
    middle, start, end = np.array(places)
    assert start[0] < 0.35 < 0.8 < end[0]
    assert end == pytest.approx(start[::-1], abs=0.02)
    assert middle == pytest.approx(start + (end - start) * 5 / 9, abs=0.02)
    assert page.evaluate("document.documentElement.scrollWidth") == width


@on_the_walk
def test_matplotlib_frames_may_have_words_for_values(browser, walk):
    page = visit(browser, walk / "_output/report.html")
    figure = page.locator("#fig-walk-own")
    figure.get_by_role("slider").press("ArrowRight")
    assert figure.locator("label").inner_text().strip() == "gear = <b>"
    image = figure.get_by_role("img")
    image.evaluate("image => image.decode()")
    assert "gear = &lt;b&gt;" in image.evaluate("image => decodeURIComponent(image.src)")


@on_the_walk
@pytest.mark.parametrize("scripts", [True, False])
def test_in_print_or_without_scripts_the_shown_frames_stand_in(browser, walk, scripts):
    page = visit(browser, walk / "_output/report.html", scripts=scripts)
    if scripts:
        page.get_by_role("slider", name="step").wait_for()
        page.emulate_media(media="print")
    images = page.locator("#fig-walk-dots").get_by_role("img").all()
    assert [image.get_attribute("alt").partition(":")[0] for image in images] == [
        f"{title}, step = {step}" for title in ("Out", "Back") for step in (0, 4, 9)
    ]
    assert page.get_by_role("slider").count() == 0


@on_the_walk
def test_the_pdf_and_word_have_the_shown_frames_side_by_side(walk):
    text = " ".join(pdf_pages(walk / "_output/report.pdf"))
    assert re.findall(r"(?:step|gear) = (\d|low|high|<b>)", text) == [*"049049", "low", "high"]
    with ZipFile(walk / "word/report.docx") as word:
        widths = re.findall(rb'<wp:extent cx="(\d+)"', word.read("word/document.xml"))
    inches = [int(width) / 914_400 for width in widths]
    assert len(inches) == 8
    assert sum(inches[:3]) < 6 < sum(inches[:4])


def line(slope, label="a"):
    return Panel("", Axis("x"), Axis("y"), [Series(label, [0, 1], [0, slope])])


@pytest.mark.parametrize(
    ("by_value", "shown", "message"),
    [
        ({}, [], "1 to 200 frames"),
        ([line(1)], [], "a dictionary"),
        ({1: line(1)}, [2], "no frame for k = 2"),
        ({1: line(1), 2: "text"}, [], "k = 2 must be a Panel"),
        ({1: line(1), 2: [line(1), line(2)]}, [], "as long in every frame"),
    ],
)
def test_a_mistake_is_named(by_value, shown, message):
    with pytest.raises(Problem, match=message):
        frames(by_value, "k", shown)


def words(picture):
    return {text.text for text in ElementTree.fromstring(picture.svg).iterfind(".//{*}text")}


def test_the_axes_stand_still_unless_the_names_change():
    (steady,) = draw_frames(frames({k: line(k) for k in (1, 900)}, "k").slider)
    assert words(steady[0]) ^ words(steady[1]) == {"k = 1", "k = 900"}
    (renamed,) = draw_frames(frames({k: line(k, f"× {k}") for k in (1, 900)}, "k").slider)
    assert {"× 1", "× 900"} < words(renamed[0]) ^ words(renamed[1])


@pytest.mark.parametrize(
    ("rows", "features", "lambdas", "noise"),
    [
        (30, 30, np.arange(151.0), 1),
        (500, 300, np.linspace(0, 50, 2000), 1),
        (4, 1, np.array([1.0, 2.0]), 1),
        (20, 3, np.geomspace(1e-6, 1e9, 16), 1),
        (6, 2, np.arange(3.0), 0),
    ],
)
def test_each_ridge_frame_shows_the_fit_at_its_own_penalty(rows, features, lambdas, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2 * rows, features))
    y = noise * (X[:, 0] + rng.normal(size=2 * rows) + 5)
    data, recipe = Dataset("set", X[:rows], y[:rows], X[rows:], y[rows:]), Recipe("free")
    found = study(data, Method(lambdas, 2, recipe))
    slider = ridge.slider(data, found).slider
    stops = []
    for weights, predictions, errors in slider.frames:
        (penalty,), (mse,) = errors.series[-2].x, errors.series[-2].y
        path = fit(data.X, data.y, [penalty], recipe=recipe)
        assert mse == pytest.approx(path.mse(data.X_test, data.y_test)[0])
        dots = weights.series[-1]
        assert dots.y == pytest.approx(path.weights[dots.x - 1, 0])
        dots = predictions.series[-1]
        predicted = dict(zip(data.y_test, path.predict(data.X_test)[:, 0], strict=True))
        assert dots.y == pytest.approx([predicted[label] for label in dots.x])
        hidden = min(rows, ridge.MOST_POINTS) - len(dots.x)
        assert predictions.note.endswith(f", {hidden} off scale") == (hidden > 0)
        stops.append(penalty)
    assert {lambdas[0], found.hindsight.penalty, lambdas[-1]} <= {stops[i] for i in slider.shown}
    assert all(words(each) for pictures in draw_frames(slider) for each in pictures)


@pytest.mark.parametrize("seed", range(3))
def test_the_boosting_region_makes_the_marked_error_and_its_mistakes_weigh_most(seed):
    for plane, errors in boosting.slider(seed).slider.frames:
        *classes, region = plane.series
        cells = [Path(cell[:5]) for cell in np.column_stack([region.x, region.y]).reshape(-1, 6, 2)]
        is_wrong = np.array(
            [
                any(cell.contains_point(point) for cell in cells) != (each.label == "+1")
                for each in classes
                for point in zip(each.x, each.y, strict=True)
            ]
        )
        sizes = np.concatenate([each.sizes for each in classes])
        bound, error = (mark.y[0] for mark in errors.series[2:])
        assert is_wrong.mean() == error <= bound
        assert sizes[is_wrong].min(initial=np.inf) > sizes[~is_wrong].max()
        assert sizes.mean() == pytest.approx(1)
