"""Issuing and marking an instructor's own data, and an instructor's own parts."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.files import write_all
from analysis.teaching.questions import _taken
from tests.conftest import (
    FRONT,
    ROOT,
    SHARED,
    chunk,
    configure,
    needs_real_data,
    pdf_pages,
    unpack_release,
    write,
)
from tests.students import SETTINGS, as_csv, filled, rows_of, solve, table_of

ROSTER = {"roster.csv": "id\nann\nbob\n"}
PART = """
    import analysis

    def sample(rng, truth):
        x = rng.normal(truth, 1, 40).round(3)
        return {
            "x.csv": {"n": range(40), "x": x},
            "next.csv": {"id": range(9), "x": rng.normal(truth, 1, 9)},
        }

    def marks(result):
        return [
            analysis.mark("mean-1", "the mean", result.mean, conventions={"median": result.median}),
            analysis.mark("mean-1", "is it positive", result.mean > 0),
            analysis.contest("mean-2", labels="next.csv", pass_mark=0.1, loss="squared"),
        ]

    @analysis.part(files=["x.csv"], sample=sample, marks=marks, hidden=["next.csv"])
    def mean(data, truth: float = 3.25):
        x = data["x.csv"]["x"]
        return {"mean": x.mean(), "median": sorted(x)[20], "rows": len(x)}
"""
QUESTION = """
    <% set rows = mean.rows %>
    ::: asked
    What is the mean of the << rows >> values?

    ::: callout-tip
    Add them up first.
    :::
    :::

    ::: answer
    It is << mean.mean | number >>.
    :::
"""
DOCUMENT = (
    f"{FRONT}\n# The mean {{#mean}}\n\n## One {{#mean-1}}\n{chunk('show(`mean/1`)')}\n"
    "## Two {#mean-2}\n\n::: {.asked}\nPredict nine more.\n:::\n\nThey are near 3.25.\n"
).replace("`mean/1`", '"mean/1"')


@pytest.fixture
def own(tmp_path):
    files = {"parts/mean.py": PART, "templates/mean/1.md": QUESTION, "report.qmd": DOCUMENT}
    write(tmp_path, files | ROSTER | {"_quarto.yml": "workings:\n  parts: [mean]\n"})
    return tmp_path


def grades(workings, files, *options):
    shutil.rmtree("work", ignore_errors=True)
    write_all(Path("work"), files)
    done = workings("grade", "work", "--key", "hw/key", "--out", "marks", *options)
    assert done.code == 0, done.err
    return {row["id"]: row for row in table_of(Path("marks/grades.csv"))}


def test_the_example_is_issued_and_marked_with_no_code_in_the_package(tmp_path, workings):
    shutil.copytree(ROOT / "examples/classification", tmp_path, dirs_exist_ok=True)
    write(tmp_path, ROSTER)
    assert workings("handout", "--roster", "roster.csv", "--out", "hw").code == 0
    (page,) = pdf_pages("hw/issue/questions.pdf")
    assert "Derive the gradient of its penalised loss" in page
    assert "from among 1, 3, 5, 9, 15, 25, 45 and 75" in page
    assert "The gradient is" not in page
    assert "References" not in page
    assert Path("hw/issue/ann/train.csv").read_text() != Path("hw/issue/bob/train.csv").read_text()

    *right, k, error = (float(row["answer"]) for row in table_of(Path("hw/key/bob/answers.csv")))
    slipped = filled(Path("hw/issue/bob"), [*right, int(k), f"{1 - error:.1%}"])
    ann = Path("hw/key/ann/answers.csv").read_bytes()
    rows = grades(workings, {"ann.csv": ann, "bob.csv": as_csv(slipped)})
    assert [(row["percent"], row["logistic-1"]) for row in rows.values()] == [
        ("100", "by hand"),
        ("75", "by hand"),
    ]
    assert "it counts the right predictions" in Path("marks/feedback/bob.txt").read_text()


def test_a_part_of_your_own_may_have_conventions_words_and_a_contest(own, workings, no_pdf):
    workings("handout", "--roster", "roster.csv", "--out", "hw")
    text = Path("hw/issue/questions.pdf").read_text()
    assert "What is the mean of the 40 values?" in text
    assert "Add them up first." in text
    assert "Predict nine more." in text
    assert "It is" not in text
    assert "3.25" not in text
    assert "truth" not in Path("hw/issue/ann/edition.json").read_text()
    assert not Path("hw/issue/ann/next.csv").exists()

    x = np.loadtxt("hw/issue/ann/x.csv", delimiter=",", skiprows=1)[:, 1]
    header, *hidden = rows_of(Path("hw/key/ann/next.csv"))
    spread = np.std([float(value) for _, value in hidden])
    halfway = [[id, float(value) + (0.1 + spread) / 2] for id, value in hidden]
    work = {
        "ann/a.csv": as_csv(filled(Path("hw/issue/ann"), [np.sort(x)[20], "TRUE"])),
        "ann/submission.csv": as_csv([header, *halfway]),
        "bob/submission.csv": Path("hw/key/bob/next.csv").read_bytes(),
    }
    ann = grades(workings, work)["ann"]
    assert (ann["mean-1"], ann["mean-2"]) == ("5", "5")
    assert (
        "another convention than the handout's (median)"
        in Path("marks/feedback/ann.txt").read_text()
    )
    assert [row["id"] for row in table_of(Path("marks/leaderboard.csv"))] == ["bob", "ann"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"templates/mean/1.md": "::: asked\nWhy is it << mean.mean | number >>?\n:::\n"},
            "templates/mean/1.md: the question changes with the data",
        ),
        (
            {"templates/mean/1.md": "::: asked\nWhy?\n\n::: answer\nSo.\n:::\n"},
            "templates/mean/1.md: a block `::: asked` is never closed",
        ),
        (
            {"templates/mean/1.md": "No question.", "report.qmd": DOCUMENT.partition("## Two")[0]},
            "There are no questions to hand out",
        ),
        (
            {"_quarto.yml": "workings:\n  parts: [mean]\n  marking: {points: {mean1: 3}}\n"},
            "Did you mean 'mean-1'?",
        ),
        ({"parts/mean.py": PART.replace("result.median", "[1, 2]")}, "parts/mean.py, line 13"),
        (
            {"parts/mean.py": PART.replace('"mean-1", "is', '"mean-9", "is')},
            "A part has marks for 'mean-9', but no heading with that id",
        ),
        (
            {"parts/mean.py": PART.replace("result.mean > 0", "0, choices=[0, result.mean]")},
            "The choices of 'mean-1.2' are not those of the handout",
        ),
        (
            {"_quarto.yml": "workings:\n  parts: [mean]\n  marking: {by_hand: {mean-1: 11}}\n"},
            "by_hand gives 11 points of 'mean-1'",
        ),
        ({"data/x.csv": "n,x\n1,2\n2,3\n"}, "needs next.csv in the data"),
        ({"hw/issue/notes.txt": "mine"}, "already has 'issue/notes.txt'"),
    ],
)
def test_a_fault_is_told_before_anything_is_issued(own, workings, no_pdf, files, message):
    write(own, files)
    done = workings("handout", "--roster", "roster.csv", "--out", "hw")
    assert done.code == 1
    assert message in done.err
    assert not [*own.glob("hw/*/*/*"), *own.glob("hw/*/*.pdf"), *own.glob("hw/key/*.json")]


NESTED = """
    :::: asked
    SHOWN-A

    ::: answer
    SECRET << mean.mean | number >>

    ::: given
    SECRET
    :::

    SECRET
    :::

    1. SHOWN-B [SECRET]{.answer}

       ::: {#a .answer}
       SECRET
       :::

    > :::answer
    > SECRET
    > :::

    <div class="answer">SECRET</div>

    << solution() >>

    {{< include _solution.md >}}

    SHOWN-C
    ::::

    <div class="answer">

    ::: given
    SECRET
    :::

    </div>
"""


def test_no_answer_reaches_the_questions_however_it_is_nested(own, workings):
    answer = "::: answer\nSECRET\n:::\n"
    files = {
        "templates/mean/1.md": NESTED,
        "templates/mean/macros.md": f"<% macro solution() %>\n{answer}<% endmacro %>",
        "templates/mean/handout.md": f"SHOWN-D\n\n{answer}",
        "_solution.md": answer,
        "report.qmd": DOCUMENT.replace("more.\n", f"more.\n\n{answer}"),
    }
    write(own, files)
    done = workings("handout", "--roster", "roster.csv", "--out", "hw")
    assert done.code == 0, done.err
    text = " ".join(pdf_pages("hw/issue/questions.pdf"))
    assert re.findall(r"SECRET|SHOWN-\w", text) == ["SHOWN-D", "SHOWN-A", "SHOWN-B", "SHOWN-C"]


FENCES = [
    "::: KIND\n{}\n:::",
    "::::{{#id .KIND}} ::::\n{}\n:::::",
    '<div class="KIND">\n{}\n</div>',
]
KINDS = st.sampled_from(["asked", "given", "answer", "note"])
BLOCKS = st.recursive(
    st.none(), lambda inner: st.tuples(KINDS, st.sampled_from(FENCES), st.lists(inner, max_size=3))
)


@given(st.lists(BLOCKS, max_size=3))
def test_text_is_printed_just_when_it_is_asked_or_given_and_in_no_answer(blocks):
    def written(block, around):
        if block is None:
            is_shown = {"asked", "given"} & around and "answer" not in around
            return "SHOWN" if is_shown else "SECRET"
        kind, fences, inner = block
        body = "\n\n".join(written(each, around | {kind}) for each in inner)
        return fences.replace("KIND", kind).format(body)

    text = "\n\n".join(written(block, set()) for block in blocks)
    assert re.findall("SHOWN|SECRET", _taken(text)) == re.findall("SHOWN", text)


STREAMS = """
    import analysis

    def first(rng):
        return {"a.csv": {"id": [1, 2], "x": rng.random(2)}}

    def pair(hidden):
        def sample(rng):
            values = {"id": [1, 2], "x": rng.random(2)}
            return {"b.csv": values, hidden: values}
        return sample

    @analysis.part(files=["a.csv"], sample=first)
    def one(): return {}

    @analysis.part(files=["b.csv"], sample=pair("two.csv"), hidden=["two.csv"])
    def two(): return {}

    @analysis.part(files=["b.csv"], sample=pair("three.csv"), hidden=["three.csv"])
    def three(): return {}
"""


def test_parts_draw_from_streams_of_their_own_unless_they_make_one_file(own, workings, no_pdf):
    config = "workings: {parts: [mean, one, two, three]}"
    write(own, {"parts/more.py": STREAMS, "_quarto.yml": config})
    assert workings("handout", "--roster", "roster.csv", "--out", "hw").code == 0
    issued, kept = Path("hw/issue/ann"), Path("hw/key/ann")
    assert rows_of(issued / "b.csv") == rows_of(kept / "two.csv") == rows_of(kept / "three.csv")
    assert rows_of(issued / "a.csv")[1] != rows_of(kept / "two.csv")[1]


def test_a_key_of_format_1_restores_the_same_files_and_marks_its_class(tmp_path, workings):
    def everything():
        return {file: file.read_bytes() for file in Path("hw").glob("*/[ab]*/*")}

    unpack_release("d16681c", release := tmp_path / ".release")
    configure(tmp_path, release, **SETTINGS, parts=["ridge", "competition"])
    write(tmp_path, ROSTER)
    options = ["handout", "--roster", "roster.csv", "--out", "hw"]
    issue = "import sys, secrets; secrets.token_hex = str; from analysis import cli; cli.main()"
    environment = os.environ | {"PYTHONPATH": str(release)}
    subprocess.run([sys.executable, "-c", issue, *options], env=environment, check=True)
    assert json.loads(Path("hw/key/class.json").read_bytes())["format"] == 1
    issued = everything()

    shutil.rmtree("hw/issue/ann")
    assert "Editions written: 1." in workings(*options).out
    assert everything() == issued
    sheet = as_csv(filled(Path("hw/issue/ann"), solve(Path("hw/issue/ann"))))
    ann = grades(workings, {"ann/answers.csv": sheet})["ann"]
    assert (ann["ridge-1a"], ann["ridge-2a"]) == ("20", "30")


def test_marks_that_are_given_no_points_need_no_heading(own, workings, no_pdf):
    config = "workings: {parts: [mean], marking: {points: {mean-2: 0}}}"
    write(own, {"report.qmd": DOCUMENT.partition("## Two")[0], "_quarto.yml": config})
    assert workings("handout", "--out", "hw").code == 0
    assert json.loads(Path("hw/key/class.json").read_bytes())["points"] == {"mean-1": 10}


def test_only_the_branch_that_is_taken_is_asked(own, workings, no_pdf):
    asked = "::: asked\n{}\n:::\n"
    branches = f"<% if mean.rows > 9 %>\n{asked}<% else %>\n{asked}<% endif %>\n"
    write(own, {"templates/mean/1.md": branches.format("Use a program.", "Use your head.")})
    workings("handout", "--out", "hw")
    text = Path("hw/issue/questions.pdf").read_text()
    assert ("Use a program." in text, "Use your head." in text) == (True, False)


def test_data_that_cannot_be_varied_is_issued_as_it_is_with_a_warning(own, workings, no_pdf):
    x = as_csv([["n", "x"], *enumerate(range(5, 45))])
    write_all(
        own, {"data/x.csv": x, "data/next.csv": b"id,x\n1,2\n2,2.1\n", "data/solved.txt": b""}
    )
    said = workings("handout", "--roster", "roster.csv", "--out", "hw").err
    assert "All students have the same files for the mean part" in said
    assert "a constant prediction scores 0.05 and so meets the pass mark" in said
    assert Path("hw/issue/bob/x.csv").read_bytes() == x
    assert {file.name for file in own.glob("hw/issue/bob/*")} == {
        "x.csv",
        "answers.csv",
        "edition.json",
    }


def test_without_a_roster_the_names_of_the_files_give_the_ids(own, workings, no_pdf):
    workings("handout", "--out", "hw")
    key = Path("hw/key/answers.csv").read_bytes()
    assert rows_of(Path("hw/issue/answers.csv"))[1] == ["mean-1.1", "the mean", ""]
    work = {
        "download/HW_jdoe_attempt_2031-01-01-10-00-00_answers.csv": key,
        "download/roejane_77_1001_answers.csv": key,
        "download/kim/answers.csv": key,
        "download/lee_answers (1).csv": key,
        "download/=1+1\udcff.csv": key,
    }
    rows = grades(workings, work)
    assert {id: row["mean-1"] for id, row in rows.items()} == dict.fromkeys(
        ["77", "'=1+1 ", "jdoe", "kim", "lee"], "10"
    )
    assert len(list(own.glob("marks/feedback/*.txt"))) == 5

    # A correction to the key counts, a roster shows who is missing, and old feedback goes.
    Path("hw/key/answers.csv").write_bytes(key.replace(b"yes", b"no"))
    write(own, {"roster.csv": "id,first name,last name\nkim,,\nann,,\njr,Jane,Roe\n"})
    rows = grades(workings, work, "--roster", "roster.csv")
    assert {id: row["mean-1"] for id, row in rows.items()} == {"kim": "5", "ann": "", "jr": "5"}
    assert len(list(own.glob("marks/feedback/*.txt"))) == 3


def test_an_issued_folder_knows_its_parts(tmp_path, workings, no_pdf):
    workings("handout", "--only", "conjunctions", "--out", "hw")
    answers = json.loads(workings("answers", "hw/issue", "--json").out)
    assert ("conjunctions" in answers, "boosting" in answers, answers["missing"]) == (
        True,
        False,
        {},
    )
    row = grades(workings, {"ann.txt": b"My proof."})["ann"]
    assert (row["status"], row["conjunctions-i"], row["percent"]) == ("received", "by hand", "")


@pytest.mark.parametrize(
    ("intercept", "rule"), [("free", "is not penalised"), ("none", "Give the model no intercept")]
)
def test_the_handout_and_its_key_follow_the_convention(tmp_path, workings, no_pdf, intercept, rule):
    configure(tmp_path, **SETTINGS, intercept=intercept)
    workings("handout", "--only", "ridge", "--out", "hw")
    assert rule in Path("hw/issue/questions.pdf").read_text()
    key = [float(row["answer"]) for row in table_of(Path("hw/key/answers.csv"))]
    assert key == pytest.approx(solve(Path("hw/issue"), intercept=intercept))


def test_a_source_that_a_question_cites_is_listed(own, workings):
    write(own, {"templates/mean/handout.md": "Read @stone1974 first."})
    assert workings("handout", "--out", "hw").code == 0
    assert re.search("Read Stone .* References Stone", pdf_pages("hw/issue/questions.pdf")[0])


@needs_real_data
def test_the_key_to_the_real_files_is_the_reference_answer(tmp_path, workings, no_pdf):
    configure(tmp_path)
    done = workings("handout", SHARED / "data/2017", "--out", "hw")
    assert "The competition part is left out" in done.err
    expected = json.loads((SHARED / "expected/2017.json").read_bytes())["ridge"]["datasets"]
    key = {row["asked"]: float(row["answer"]) for row in table_of(Path("hw/key/answers.csv"))}
    for name, each in expected.items():
        assert key[f"{name}: the lambda with the least test MSE"] == each["best"]["lambda"]
        refitted = key[f"{name}: the test MSE at that lambda after refitting"]
        assert refitted == pytest.approx(each["cv"]["test_mse"])
    for file in (SHARED / "data/2017").glob("*.csv"):
        assert Path("hw/issue", file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_competition_keeps_each_row_with_its_label(tmp_path, workings, no_pdf, has_labels):
    def examples(ids, leak=""):
        rows = (f'{i};{i},5;"a;""b{i}"' + f";{10 * i}" * bool(leak) for i in ids)
        return "\n".join([f"id;size;note{leak}", *rows])

    def labels(ids):
        return "\n".join(["id,price", *(f"{i},{10 * i}" for i in reversed(ids))])

    train, test = range(100), range(100, 130)
    files = {
        "train_examples.csv": examples(train),
        "train_labels.csv": labels(train),
        "test_examples.csv": examples(test, leak=";price"),
        **({"test_labels.csv": labels(test)} if has_labels else {}),
    }
    write(tmp_path / "given", files)
    said = workings("handout", "given", "--only", "competition", "--out", "hw").err
    assert ("a secret fifth" in said) != has_labels
    sizes = []
    for role, side in (("train", "issue"), ("test", "key")):
        header, *lines = Path(f"hw/issue/{role}_examples.csv").read_text().splitlines()
        prices = dict(rows_of(Path(f"hw/{side}/{role}_labels.csv")))
        assert (header, prices.pop("id")) == ("id;size;note", "price")
        assert sorted(lines) == sorted(
            f'{id};{price[:-1] or 0},5;"a;""b{price[:-1] or 0}"' for id, price in prices.items()
        )
        sizes.append(len(lines))
    assert sizes == ([100, 30] if has_labels else [80, 20])


def test_the_questions_are_worded_without_running_a_part(workings, tmp_path, no_pdf, monkeypatch):
    def refuse(*_):
        raise AssertionError("a part was run")

    monkeypatch.setattr("analysis.teaching.questions._with_results", refuse)
    configure(tmp_path, ridge={"sets": ["30-5", "40-35"]}, lambdas=[0, 2, 3, 9])
    assert workings("handout", "--only", "ridge", "--out", "hw").code == 0
    text = " ".join((tmp_path / "hw/issue/questions.pdf").read_text().split())
    assert "draw the graph again for λ from 2 to 9." in text
    assert "at least 10 random subsets" in text
