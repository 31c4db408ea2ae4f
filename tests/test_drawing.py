"""Figures: their names, scales, downloads and code, and what stands above the first of them."""

import base64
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
    return lambda *panels: drawing.draw_all(panels)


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


def test_a_name_stands_by_its_own_curve_and_only_twins_need_a_legend(drawn):
    slopes = {"steep": 3, "middle": 2, "twin": 1, "other twin": 1}
    lines = [Series(name, X, slope * X, ink=n) for n, (name, slope) in enumerate(slopes.items())]
    (figure,) = drawn(panel_of(*lines))
    assert keys(figure) == ["twin", "other twin"]
    for name in ("steep", "middle"):
        x, y = figure.axes[0].transData.inverted().transform(names(figure)[name].corners().mean(0))
        assert min(slopes, key=lambda other: abs(slopes[other] * x - y)) == name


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


def test_the_read_out_rounds_as_a_table_does_and_holds_only_measurements():
    x, y = [0, 1], [0.012345, 4.56789]
    others = Series("theory", x, y, "prediction"), Series("floor", x, [0, 0], "level")
    figure = pieces_of(panel_of(Series("a", x, y), *others))["fig-it"]
    readout = json.loads(re.search("data-readout='(.*?)'", figure)[1])
    assert readout["lines"] == {"a": table({"a": y}).formatted()[0]}


def test_the_code_has_its_path_and_goes_on_past_a_wrapper():
    paths = re.findall(r"(?m)^# (\S+), line \d+$", source_of(fit))
    assert paths[0] == "analysis/methods/ridge/path.py"
    assert "analysis/methods/ridge/solvers.py" in paths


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
