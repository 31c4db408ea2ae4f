"""Figures: their names, scales, downloads and code, and what stands above the first of them."""

import ast
import base64
import inspect
import json
import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from analysis.engine.settings import Course
from analysis.exhibits import drawing
from analysis.exhibits.drawing.text import SMALL
from analysis.exhibits.figures import Axis, Figure, Panel, Series, source_of
from analysis.exhibits.tables import table
from analysis.methods.ridge import fit
from analysis.project.layout import BUILD
from analysis.publishing import embeds
from analysis.publishing.build import build_files
from tests.conftest import configure
from tests.editions import edition

X = np.linspace(0, 10, 51)


@pytest.fixture
def drawn(monkeypatch):
    """Gives matplotlib's figures for some panels, in place of their SVG."""

    def laid_out(figure, _):
        FigureCanvasAgg(figure).draw()
        return figure

    monkeypatch.setattr(drawing, "finished", laid_out)
    return lambda *panels, **options: drawing.draw_all(panels, **options)


def panel_of(*series, y="y"):
    return Panel("Title", Axis("x"), Axis(y) if isinstance(y, str) else y, series)


def names(figure):
    return {text.get_text(): text.get_window_extent() for text in figure.texts}


def keys(figure):
    return [text.get_text() for legend in figure.legends for text in legend.texts]


@pytest.mark.xdist_group("editions")
@pytest.mark.parametrize("name", ["usual", "boosting", "likelihood", "conjunctions", "mixed table"])
def test_every_series_is_named_and_no_text_touches_another_or_a_line(drawn, name):
    for panels in (figure.panels for each in edition(name).outcomes for figure in each.figures):
        for panel, figure in zip(panels, drawn(*panels), strict=True):
            assert {s.label for s in panel.series if s.in_legend} <= {*names(figure), *keys(figure)}
            texts = [t for t in figure.findobj(Text) if t.get_visible() and t.get_text()]
            boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts]
            for (text, box), (other, beside) in combinations(boxes, 2):
                assert not box.overlaps(beside), (panel.title, text, other)
            for text, box in boxes:
                assert figure.bbox.count_contains(box.corners()) == 4, (panel.title, text)
            axes = figure.axes[0]
            for line in (line for line in axes.lines if line.get_linestyle() != "None"):
                path = line.get_transform().transform_path(line.get_path())
                for text, box in names(figure).items():
                    seen = box.intersection(box.padded(-1), axes.bbox)
                    assert not (seen and path.intersects_bbox(seen, filled=False)), text
            for leader in figure.artists:
                path = leader.get_transform().transform_path(leader.get_path())
                near = [box.padded(1.5) for box in names(figure).values()]
                assert sum(path.intersects_bbox(box, filled=False) for box in near) <= 1


def test_a_name_stands_by_its_own_curve_and_only_twins_need_a_legend(drawn):
    slopes = {"steep": 3, "middle": 2, "twin": 1, "other twin": 1}
    lines = [Series(name, X, slope * X, ink=n) for n, (name, slope) in enumerate(slopes.items())]
    (figure,) = drawn(panel_of(*lines))
    assert keys(figure) == ["twin", "other twin"]
    for name in ("steep", "middle"):
        x, y = figure.axes[0].transData.inverted().transform(names(figure)[name].corners().mean(0))
        assert min(slopes, key=lambda other: abs(slopes[other] * x - y)) == name


def test_a_name_that_needs_a_legend_in_one_panel_has_one_in_all(drawn):
    def lines(slope):
        return panel_of(Series("a", X, X), Series("b", X, slope * X, ink=1), Series("c", X, 5 * X))

    assert keys(drawn(lines(3), lines(3))[1]) == []
    assert keys(drawn(lines(1), lines(3))[1]) == ["a", "b"]


@pytest.mark.parametrize("axis", [Axis("y", log=True), Axis("y", log_above=2e9)])
def test_an_axis_writes_its_large_numbers_in_one_way(drawn, axis):
    values = np.append(1e12 if axis.log_above else 6e9, np.linspace(4e8, 2e9, 50))
    (figure,) = drawn(panel_of(Series("a", X, values), y=axis))
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert len(labels) > 2
    assert [label for label in labels if not re.search("10[⁸⁹¹]", label)] == []


def test_a_lone_panel_is_legible_on_a_phone_and_large_ones_are_large():
    def sizes(count, large):
        pictures = drawing.draw_all([panel_of(Series("a", X, X))] * count, large)
        pattern = r'width="(.+?)pt" height="(.+?)pt" viewBox="0 0 (\S+)'
        return map(float, re.search(pattern, pictures[0].svg).groups())

    for large, centimetres in [(False, 6), (True, 8)]:
        _, height, drawn_width = sizes(1, large)
        assert height / 72 * 2.54 > centimetres
        assert SMALL * 358 / drawn_width > 11  # A screen of 390 px leaves a picture 358.
    width, height, _ = sizes(6, True)
    assert width > 200
    assert height > 150


def test_a_floor_is_named_and_theory_differs_from_measurement(drawn):
    panel = panel_of(
        Series("measured", X, 5 + np.exp(-X)),
        Series("theory", X, 5 + np.exp(-X / 4), "prediction"),
        Series("floor", [0, 10], [5, 5], "level", in_legend=False),
    )
    (figure,) = drawn(panel)
    measured, theory, _ = figure.axes[0].lines
    assert names(figure).keys() == {"Title", "measured", "theory", "floor"}
    assert theory.get_color() == measured.get_color()
    assert theory.get_linewidth() < measured.get_linewidth() / 2
    assert theory.get_marker() != measured.get_marker()


def test_a_prediction_with_no_value_is_only_listed(drawn):
    (figure,) = drawn(panel_of(Series("a", X, X), Series("theory", X, X * np.nan, "prediction")))
    assert keys(figure) == ["theory"]


def test_a_spike_leaves_most_of_the_axis_to_the_rest_and_the_label_says_how(drawn):
    spiked = Series("test", X, np.append(1e8, 4 + X[1:] / 10))
    axes = Axis("Error", log_above=5), Axis("Error", log=True), Axis("Error", log_above=1e9)
    broken, logarithmic, plain = (drawn(panel_of(spiked, y=y))[0].axes[0] for y in axes)
    shares = broken.transAxes.inverted().transform(broken.transData.transform([(0, 4), (0, 5)]))
    assert np.ptp(shares[:, 1]) > 0.55
    assert broken.get_ylim()[1] > 1e8
    assert broken.get_yticks()[-1] > 1e5
    assert broken.get_ylabel() == "Error (log above 5)"
    assert logarithmic.get_ylabel() == "Error (log scale)"
    assert "log" not in plain.get_ylabel()


def pieces_of(*panels, code=""):
    return dict(embeds._figure(Figure("it", panels, code)))


def test_a_download_is_headed_by_its_axes():
    banded = panel_of(Series("a", [1], [2], band=([0], [3])), y="Cost")
    behind = pieces_of(banded, panel_of(Series("b", [4], [5]), y="=Time"))["behind-it"]
    assert base64.b64decode(re.search(r'base64,(.*?)"', behind)[1]).decode().splitlines() == [
        'panel,series,x,Cost,"Cost, low","Cost, high",\'=Time',
        "Title,a,1,2,0,3,",
        "Title,b,4,,,,5",
    ]


def test_a_download_says_that_its_names_are_names():
    behind = pieces_of(panel_of(Series("a", [1], ["rain"], "bars"), y=""))["behind-it"]
    numbers = base64.b64decode(re.search(r'base64,(.*?)"', behind)[1]).decode()
    assert numbers.splitlines() == ["panel,series,x,name", "Title,a,1,rain"]


def test_the_read_out_rounds_as_a_table_does_and_holds_only_measurements():
    x, y = [0, 1], [0.012345, 4.56789]
    others = Series("theory", x, y, "prediction"), Series("floor", x, [0, 0], "level")
    figure = pieces_of(panel_of(Series("a", x, y), *others))["fig-it"]
    readout = json.loads(re.search("data-readout='(.*?)'", figure)[1])
    assert readout["lines"] == {"a": table({"a": y}).formatted()[0]}


def test_the_code_is_whole_without_its_docstring_and_names_what_it_leaves_out():
    code = source_of(fit)
    assert code.startswith("# analysis/methods/ridge/path.py, line ")
    (definition,) = ast.parse(code).body
    whole = ast.parse(inspect.getsource(fit)).body[0]
    assert list(map(ast.dump, definition.body)) == list(map(ast.dump, whole.body[1:]))
    assert "#   Design.solve, in analysis/methods/ridge/design.py" in code.splitlines()


@pytest.mark.xdist_group("editions")
def test_page_one_names_only_the_courses_that_are_shown():
    def front(name, title="", **settings):
        found = edition(name)
        courses = {part: Course((part,), "a.pdf", f"On {part}") for part in found.known}
        found = replace(found, settings=replace(found.settings, courses=courses, **settings))
        return json.loads(build_files(found, title)[f"{BUILD}/front.json"])

    assert front("boosting")["courses"] == ["On boosting"]
    assert front("boosting", "The one handed in")["courses"] == ["The one handed in"]
    assert front("mixed table")["courses"] == []
    assert front("boosting", date="Spring term")["date"] == "Spring term"


def test_quartos_own_date_may_stand_beside_the_settings(tmp_path, workings):
    configure(tmp_path, parts=["boosting"], date="2020-03-04")
    with Path("_quarto.yml").open("a") as config:
        config.write("date: today\n")
    assert workings("answers").code == 0
