"""Each edition gets the right sentences."""

import re

import pytest

from analysis.engine.templates import Templates
from analysis.errors import Problem
from analysis.project.layout import starter_files
from analysis.publishing import exports, terminal
from tests.editions import RECIPES, each_section, edition, prose_of

pytestmark = pytest.mark.xdist_group("editions")  # they are computed once for each process


def prose(name):
    return prose_of(edition(name))


SENTENCES = {
    "usual": (
        [
            "first falls and then rises on all six sets",
            "λ = 0 multiplies the test MSE of the best positive λ by",
            "This bump",
            "On all six sets, the sum dips",
            "The prediction agrees",
        ],
        ["Read the cautions", "generated"],
    ),
    "no noise": (["On this data it does not", "not clearly highest there"], ["The harm is severe"]),
    "pure noise": (["no λ does noticeably better than predicting", "largest one tried"], []),
    "large offset": (["With an intercept that is not penalised, the test MSE at that λ falls"], []),
    "unrelated test labels": (
        ["test labels of all six sets have another", "says little about how well CV works"],
        ["the sum dips", "trade-off", "This bump", "starts so high"],
    ),
    "clean test labels": (["the noise’s standard deviation is"], ["Look for outliers"]),
    "one shifted file": (
        ["test labels of 100-10 have another", "left out for that set"],
        ["On all six sets, the terms"],
    ),
    "drifted": (["and then rises to"], ["with the measurements", "prediction of the theory"]),
    "duplicated columns": (["not clearly highest there"], ["it peaks at"]),
    "constant target": (
        ["nothing to learn", "every λ has the same test MSE", "| λ | 0 | 0 | 0 | 0 | 0 | 0 |"],
        ["falls from", "smallest one tried", "shifted"],
    ),
    "no intercept": (
        ["has no *intercept*", "5-fold", "a single random subset", "at least 10 repeats"],
        ["10-fold", "percentile"],
    ),
    "short range": (
        ["λ = 0.25 and 0.5", "from 0.25 to 0.5", "largest one tried", "least at the end"],
        ["to 150"],
    ),
    "high range": (["smallest one tried", "least at the start", "not penalised"], ["first falls"]),
    "one tall set": (
        ["For 200-20, which λ", "This value of λ gives", "as many rows as weights."],
        ["1b", "1c", "each set", "every set", "loses most", "widest", "first rows"],
    ),
    "one short set": (
        ["shows the graph. It leaves", "this set has 61", "cannot show the whole peak"],
        ["The prediction", "thin line", "prediction of the theory", "plentiful"],
    ),
    "one shifted set": (
        ["and 1 feature.", "That does not happen on 60-1", "even the best λ misses the mean"],
        ["no more rows than features", "between sets", "The worst of these"],
    ),
    "two short sets": (
        ["rises on both sets", "The two sets of 1b have no more rows", "only chance"],
        ["all two", "with the first", "rows each"],
    ),
    "tiny sets": (["A dash stands where a set has fewer"], ["four choices"]),
    "ten sets": (
        [
            "each of the 10 sets",
            "have from 4 to 41",
            "of the first six sets",
            "The test rows of 10-40",
        ],
        ["The seven sets", "their matrix"],
    ),
    "two families": (
        [
            "The sets 20(40)-30 and 30(40)-30 are the first rows of train-40-30.csv",
            "The set 15(200)-30 is the first 15 rows of train-200-30.csv",
            "The set 15(200)-30 has no more rows",
            "with the first 15 rows of 200-30",
        ],
        ["marked (", "of the three"],
    ),
    "exact sets": (
        ["labels have no noise", "1a has no error at all", "makes that share infinite"],
        ["noise included", "free to fit the noise", "noise in the training labels, on which"],
    ),
    "no files": (["this part needs train-100-10.csv"], ["generated sample"]),
    "sample": (["on a generated sample", "says nothing about the real competition"], []),
    "table": (
        ["ridge regression, misses y by", "raised no caution", "strongest driver is x. As it goes"],
        ["course", "could be chance", "no real use", "cautions"],
    ),
    "mixed table": (["nearly every row has its own value: key.", "0/1 feature kind: a."], []),
    "blank category": (["0/1 feature kind: (empty)"], []),
    "exact table": (["a suspected leak in 'x'", "lower.", "plain least squares"], []),
    "noise table": (["of no real use", "No column can be shown"], ["called its gain"]),
    "constant table": (["nothing to predict", "Every coefficient is zero"], ["no real use"]),
    "easy test file": (["come from the test file"], ["set aside at random"]),
    "foreign test file": (["of no real use", "The intervals were too narrow"], []),
    "narrow grid": (["Widen `table.lambdas`", "in their own units", "last 60 in the file"], []),
    "curved table": (
        ["an ensemble of", "up and down", "its logarithm", "together with"],
        ["quick"],
    ),
    "untidy table": (["one value of ward stayed", "copies of a row", "is filled: remark"], []),
    "shops": (["the latest 60 by day", "for the same shop"], []),
    "dated table": (["with only earlier rows to learn from", "From 2020-01-"], ["cautions"]),
    "walks": (["last 60 in the file", "rows that come later in the file. For random rows"], []),
    "walk contest": (["The last 60 of the 300 labelled rows"], ["drawn at random"]),
    "drifting": (["for rows that lie between known ones. For rows that come later in"], []),
    "patients": (["known values of who. For new values of it, ", "whole groups of who"], []),
    "new patients": (["holds for new values of who. For further rows of the known ones"], []),
    "some new patients": (["The intervals of 30 rows of new groups"], ["cautions concern"]),
    "two words": (["a yes means Ill", "was stratified"], []),
    "yes or no": (["gets y right in", "The AUC is"], ["misses y"]),
    "skewed table": (["formula gives a negative y", "nearly collinear"], []),
    "too high": (["too high by"], []),
    "upset": (["the mean did clearly better"], []),
    "doubted trips": (
        [
            "cannot be taken as a pass",
            "3 labels lie far above",
            "shuffled as one",
            "how long a trip",
        ],
        ["below the pass mark", "drawn at random"],
    ),
    "trips": (
        [
            "wholly below the pass mark",
            "**helped** by",
            "New York taxi trips",
            "skewed and never negative",
        ],
        ["not clearly better"],
    ),
    "noise contest": (
        ["a pass is uncertain", "not clearly better than always"],
        ["Ours is clearly better than the median", "than each of the simpler"],
    ),
    "hard contest": (["a pass is unlikely"], []),
    "constant contest": (["predicts the median", "predicted exactly"], ["blends"]),
    "beaten": (["It is beaten by the median", "**hurt** by"], []),
    "fast boosting": (["From round 8 the product"], []),
    "slow boosting": (
        ["training error ends at 0.100", "happens to be below"],
        ["reaches zero in"],
    ),
}


@pytest.mark.parametrize("name", SENTENCES)
def test_the_right_sentences_are_chosen(name):
    said, (right, wrong) = prose(name), SENTENCES[name]
    assert [sentence for sentence in right if sentence not in said] == []
    assert [sentence for sentence in wrong if sentence in said] == []


@pytest.mark.parametrize("name", RECIPES)
def test_every_edition_can_be_written_and_exported(name):
    found = edition(name)
    assert not re.search(
        r"\b(nan|inf|None(?! of))\b|<%|<<| [.,] ", re.sub(r"\$\$.*?\$\$", "x", prose(name))
    )
    assert "nan" not in terminal.tables(found).split()
    assert exports.side_files(found)["answers.json"]


def test_a_faulty_template_is_named_with_its_line():
    for fault in (
        "<< boosting.nothing >>",
        "<% if %>",
        "<< boosting.errors[0] >>",
        '<< checked("typo") >>',
        '<< folded("typo") >>',
        '<% call figure("typo") %><% endcall %>',
    ):
        files = starter_files() | {"templates/boosting/i.md": f"Fine.\n{fault}".encode()}
        with pytest.raises(Problem, match=r"templates/boosting/i.md, line 2: "):
            list(each_section(edition("boosting"), Templates(files)))


def test_a_range_over_some_levels_does_not_pass_for_that_of_all():
    assert "Among its commonest levels, the average prediction" in prose("many levels")
    assert "The average prediction runs from" in prose("blank category")
