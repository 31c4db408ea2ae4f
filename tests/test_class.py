"""A class of thirty, from the roster to the gradebook."""

import io
import json
import re
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import openpyxl
import pytest
from pypdf import PdfReader

from analysis.cli import main
from analysis.files import write_all
from analysis.teaching.student_data import StudentData
from tests import students
from tests.conftest import command, configure, html_text, pdf_pages
from tests.students import as_csv, filled, predictions, rows_of, solve, table_of, zipped

pytestmark = pytest.mark.xdist_group("class")

IDS = [f"s{n:02}" for n in range(1, 31)]
NAMES = {"s03": "Ada Lovelace", "s04": "José Núñez", "s30": '=HYPERLINK("x")'}
ATTEMPT = "Homework 1_{}_attempt_2031-09-0{}-10-00-00"


def roster(ids):
    return as_csv([["ID", "Name"], *([id, NAMES.get(id, "")] for id in ids)])


def contents(folder):
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and file.name != ".lock")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """The first two students are issued their data before the others join."""
    root = tmp_path_factory.mktemp("course")
    configure(root, **students.SETTINGS)
    write_all(root, {"early.csv": roster(IDS[:2]), "roster.csv": roster(IDS)})
    with chdir(root), patch("secrets.token_hex", return_value="5eed" * 16):
        assert main(["handout", "--roster", "early.csv", "--out", "hw"]) == 0
    early = contents(root / "hw")
    said = command("workings", "handout", "--roster", "roster.csv", "--out", "hw", cwd=root).stdout
    return SimpleNamespace(
        root=root, issue=root / "hw/issue", key=root / "hw/key", early=early, said=said
    )


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.fixture(scope="module")
def graded(course):
    def sheet(id, write=str, **slip):
        return filled(course.issue / id, solve(course.issue / id, **slip), write)

    def good(id, noise=300):
        return predictions(course.key / id, noise, int(id[1:]))

    def both(id, rows=None, **dialect):
        own = as_csv(rows or sheet(id), **dialect)
        return {f"{id}/answers.csv": own, f"{id}/submission.csv": good(id)}

    def with_answer(id, item, typed):
        return [[*row[:2], typed] if row[0] == item else row for row in sheet(id)]

    header, *labels = rows_of(course.key / "s22/test_labels.csv")
    constant = as_csv([header, *([id, 1500] for id, _ in labels)])
    work = {
        **both("s01"),
        "s01/solution.py": b"open('ran', 'w')",
        f"{ATTEMPT.format('s02', 1)}.txt": b"Name: (s02)\nFiles: answers.csv",
        f"{ATTEMPT.format('s02', 1)}_answers.csv": as_csv(sheet("s02", "{:.2f}".format)),
        f"{ATTEMPT.format('s02', 1)}_submission.csv": good("s02", 20),
        "lovelaceada_4411_90001_hw1.zip": zipped(both("s03", sheet("s03", "{:.3g}".format))),
        "nunezjose_LATE_4412_90002_answers-1.xlsx": workbook(sheet("s04", float)),
        "nunezjose_LATE_4412_90003_submission-1.csv": good("s04"),
        "submission_metadata.yml": b"submission_77:\n  :submitters:\n  - :name: X\n    :sid: s05\n",
        "submission_77/answers.csv": as_csv(sheet("s05")),
        "submission_77/submission.csv": good("s05"),
        **both("s06", sheet("s06", lambda x: f"{x:.4f}".replace(".", ",")), delimiter=";"),
        **both("s07", sheet("s07", "{:.0f}".format)),
        **both("s08", sheet("s08", intercept="free")),
        **both("s09", sheet("s09", "{:.3f}".format, measure=lambda e: np.mean(e) ** 0.5)),
        **both("s10", sheet("s10", mean_loss=True)),
        **both("s11", sheet("s11", over_folds=np.sum)),
        **both("s12", sheet("s12", shuffle=True)),
        **both("s13", sheet("s13", intercept="none", measure=np.sum)),
        **both("s14", with_answer("s14", "ridge-1a.2", "=cmd|' /c calc'!A0")),
        **both("s15", sheet("s01")),
        **both("s16"),
        "s16/submission.csv": good("s01"),
        **both("s18"),
        "s18/answers.csv": bytes(range(256)),
        "s19.zip": zipped(both("s19"))[:-30],
        "s20.zip": zipped(both("s20") | {"padding": bytes(101 * 10**6)}),
        f"{ATTEMPT.format('s21', 1)}_all.zip": zipped(both("s21", sheet("s01"))),
        f"{ATTEMPT.format('s21', 2)}_all.zip": zipped(both("s21")),
        **both("s22"),
        "s22/submission.csv": constant,
        "s23_answers.csv": as_csv(sheet("s23")),
        **both("s24", rows_of(course.issue / "s24/answers.csv")),
        **both("s25"),
        "s25/answers (1).csv": as_csv(sheet("s25")),
        "s25/as issued/answers.csv": (course.issue / "s25/answers.csv").read_bytes(),
        "s26.zip": zipped({f"../../{name}": file for name, file in both("s26").items()}),
        "s27/report.docx": b"PK",
        **both("s28"),
        "s28/submission.csv": predictions(course.key / "s28", 300, seed=1),
        "s29/submission.csv": good("s29"),
        **both("s30"),
        "a stranger.csv": as_csv(sheet("s01")),
    }
    write_all(course.root / "work", work)
    (course.root / "work/s29/answers.csv").symlink_to(course.key / "s29/answers.csv")
    done = command(
        "workings", "grade", "work", "--key", "hw/key", "--out", "marks", cwd=course.root
    )
    out = course.root / "marks"
    return SimpleNamespace(
        out=out,
        done=done,
        rows={row["id"]: row for row in table_of(out / "grades.csv")},
        told={id: (out / f"feedback/{id}.txt").read_text("utf-8") for id in IDS},
    )


def test_a_longer_roster_adds_students_and_changes_no_file(course):
    assert "Editions written: 28. Already there: 2." in course.said
    assert contents(course.root / "hw").items() > course.early.items()
    assert sorted(path.name for path in course.issue.iterdir()) == ["questions.pdf", *IDS]


def test_every_data_file_is_the_students_own(course):
    for name in {file.name for file in course.issue.glob("s01/*.csv")} - {"answers.csv"}:
        assert len({(course.issue / id / name).read_bytes() for id in IDS}) == len(IDS), name


def test_the_handout_is_enough_to_work_from(course):
    text = " ".join(pdf_pages(course.issue / "questions.pdf"))
    for phrase in (
        "worth 270 points",
        "2a. Cross-validation (30 points)",
        "leading column of ones",
        "5 folds of consecutive rows",
        "from the first 20 and 45 rows of train-120-20.csv",
        "items ridge-2a.1 to ridge-2a.12",
        "It starts from the weights",
        "Theorem 4",
        "the mean log-likelihood is",
        "The empty conjunction labels every point",
        "of at most 500",
    ):
        assert phrase in text


def test_nothing_that_is_issued_gives_an_answer_away(course):
    pdf = PdfReader(course.issue / "questions.pdf")
    text = " ".join(pdf_pages(course.issue / "questions.pdf")) + str(pdf.metadata)
    assert not re.search(r"Proof|The idea|(?i:worked answers)|three quantities|\d\.\d{3}", text)
    assert not pdf.attachments
    secret = json.loads((course.key / "class.json").read_bytes())["secret"]
    for id in IDS:
        own = contents(course.issue / id)
        assert {row["answer"] for row in table_of(course.issue / id / "answers.csv")} == {""}
        assert not [name for name in own if re.search("test_labels|marking|key", name)]
        assert json.loads(own["edition.json"]).keys() == {"edition", "parts", "settings", "files"}
        assert b"sample" not in own["edition.json"]
        everything = b"".join(own.values())
        answers = (row["answer"] for row in table_of(course.key / id / "answers.csv"))
        assert not [a for a in [secret, *answers] if len(a) > 12 and a[:12].encode() in everything]
        test_ids = {row[0] for row in rows_of(course.issue / id / "test_examples.csv")[1:]}
        assert test_ids.isdisjoint(
            row[0] for row in rows_of(course.issue / id / "train_labels.csv")
        )


def test_the_hidden_labels_cannot_be_made_again(course, tmp_path, workings, no_pdf):
    def labels(folder):
        return sorted(row[1] for row in rows_of(folder / "test_labels.csv"))

    configure(tmp_path, **students.SETTINGS)
    workings("sample", "sample")
    assert len(labels(tmp_path / "sample/key")) == len(labels(course.key / "s01"))
    # The same roster and settings twice, and then on the files of the default seed.
    again = ["--only", "competition", "--roster", course.root / "early.csv", "--out"]
    workings("handout", *again, "first")
    workings("handout", *again, "second")
    assert "gets new data" in workings("handout", "sample", *again, "third").err
    keys = ["sample/key", "first/key/s01", "second/key/s01", "third/key/s01"]
    assert len({tuple(labels(tmp_path / key)) for key in keys}) == 4


def test_a_render_of_an_issued_folder_is_its_key_and_says_so(course, tmp_path):
    edition = json.loads((course.issue / "s07/edition.json").read_bytes())["edition"]
    only = ["--only", "ridge", "--out", tmp_path]
    command("workings", "render", "hw/issue/s07", *only, cwd=course.root)
    assert re.fullmatch(r"[0-9A-F]{6}, for s07", edition)
    assert f"Edition {edition}" in pdf_pages(tmp_path / "report.pdf")[0]
    assert f"Edition {edition}" in html_text(tmp_path / "report.html")
    answers = json.loads((tmp_path / "answers.json").read_bytes())
    key = [float(row["answer"]) for row in table_of(course.key / "s07/answers.csv")]
    assert key[:8] == [
        n for each in answers["ridge"]["datasets"].values() for n in each["best"].values()
    ]
    assert key == pytest.approx(solve(course.issue / "s07"), rel=1e-8)
    assert not [caution for caution in answers["cautions"] if "issued" in caution["text"]]


def test_a_report_does_not_pass_for_the_key_of_other_settings_or_data(course, tmp_path, workings):
    def answers():
        return json.loads(workings("answers", "s07", "--only", "ridge", "--json").out)

    shutil.copytree(course.issue / "s07", "s07")
    configure(tmp_path, **students.SETTINGS | {"folds": 4})
    assert "issued with other values of ridge.folds" in answers()["cautions"][0]["text"]
    shutil.copy(course.issue / "s08/test-30-5.csv", "s07")
    assert answers()["edition"] == ""


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ({"folds": 4}, ["--roster", "roster.csv"], "other values of ridge.folds"),
        ({}, ["--roster", "roster.csv", "--only", "ridge"], "--only boosting,competition,"),
        ({}, [], "issued with a roster"),
        ({"marking": {"points": {"ridge-1a": 5}}}, ["--roster", "roster.csv"], "other points"),
    ],
)
def test_another_assignment_is_not_mixed_in(course, tmp_path, workings, settings, arguments, cause):
    configure(tmp_path, **students.SETTINGS | settings)
    write_all(tmp_path, {"roster.csv": roster(["late"])})
    done = workings("handout", *arguments, "--out", course.root / "hw")
    assert done.code == 1
    assert cause in done.err
    assert not (course.issue / "late").exists()


def test_a_lost_folder_is_made_again_as_it_was_and_a_lost_key_is_not(course, tmp_path, workings):
    configure(tmp_path, **students.SETTINGS)
    write_all(tmp_path / "hw", course.early)
    write_all(tmp_path, {"roster.csv": roster(["S01", "s02", "s09"])})
    shutil.rmtree("hw/issue/s01")
    Path("hw/issue/s02/test-30-5.csv").unlink()
    assert workings("handout", "--roster", "roster.csv", "--out", "hw").code == 0
    for id in ("s01", "s02", "s09"):  # Another process wrote the last one before.
        assert contents(tmp_path / "hw/issue" / id) == contents(course.issue / id)
    shutil.rmtree("hw/key")
    assert (
        "but no key/class.json" in workings("handout", "--roster", "roster.csv", "--out", "hw").err
    )


def test_every_student_has_a_row_and_none_a_silent_zero(graded):
    assert list(graded.rows) == IDS
    troubled = {
        "s14": ("unreadable", "for a person to read"),
        "s16": ("unreadable", "none of the ids of the test rows"),
        "s17": ("missing", "No file was found under"),
        "s18": ("unreadable", "answers.csv is not a text table"),
        "s19": ("unreadable", "s19.zip is damaged"),
        "s20": ("unreadable", "s20.zip is too large"),
        "s23": ("incomplete", "No submission.csv was found"),
        "s24": ("incomplete", "answers.csv is blank"),
        "s27": ("unreadable", "It holds 'report.docx'"),
        "s29": ("incomplete", "No answers.csv was found"),
    }
    for id, row in graded.rows.items():
        status, note = troubled.get(id, ("marked", ""))
        assert (id, row["status"]) == (id, status)
        assert note in row["notes"]
        assert note in graded.told[id]
        assert row["percent"] == {"incomplete": "50", "marked": row["percent"]}.get(status, "")
        assert row["ridge-2c"] == row["boosting-i"] == ("" if status == "missing" else "by hand")
    assert (graded.out / "unmatched.txt").read_text() == "a stranger.csv\n"
    assert "'a stranger.csv'" in graded.done.stderr
    assert graded.rows["s18"]["competition-model"] == "50"


def test_right_and_rounded_sheets_earn_all_the_points_in_any_download(graded):
    full = [id for id, row in graded.rows.items() if row["percent"] == "100"]
    assert full == ["s01", "s02", "s03", "s04", "s05", "s06", "s21", "s25", "s26", "s28", "s30"]
    assert float(graded.rows["s07"]["percent"]) < 95
    assert "which has too few digits" in graded.told["s07"]
    assert (graded.rows["s14"]["ridge-1a"], graded.rows["s14"]["ridge-2a"]) == ("", "30")
    assert "to ridge-1a earn 17.5 of 20 points" in graded.rows["s14"]["notes"]
    assert "The latest of 2 uploads, of 2031-09-02 10:00, counts" in graded.rows["s21"]["notes"]
    assert "handed in more than once" in graded.rows["s25"]["notes"]


def test_feedback_names_the_slip(graded):
    slips = {
        "s08": ["the intercept is not penalised"] * 2,
        "s09": ["it takes the root of the MSE, which is the RMSE"] * 2,
        "s10": ["λ is multiplied by the number of rows, as when the loss is a mean"] * 2,
        "s11": ["the folds' errors are summed, not averaged"],
        "s12": ["it uses other folds"],
        "s13": ["the intercept is missing and the squared errors are summed, not averaged"] * 2,
    }
    for id in IDS:
        assert re.findall(r"The likely cause is that ([^.]+)", graded.told[id]) == slips.get(id, [])


def test_copying_is_pointed_out_to_the_instructor_alone(graded):
    assert "20 of its 20 answers are right for the data of s01" in graded.rows["s15"]["notes"]
    assert "the same as those of s01, or almost" in graded.rows["s28"]["notes"]
    assert float(graded.rows["s15"]["ridge-1a"]) < 10
    assert [id for id, row in graded.rows.items() if "copied" in row["notes"]] == ["s15"]
    assert "s01" not in graded.told["s15"] + graded.told["s28"]


def test_the_leaderboard_tells_clear_gaps_from_noise(course, graded):
    first, second, third, *_, last = lines = table_of(graded.out / "leaderboard.csv")
    assert (first["id"], first["best_rank"], first["worst_rank"]) == ("s02", "1", "1")
    assert (second["gap_is"], third["gap_is"], last["gap_is"]) == ("clear", "within noise", "clear")
    assert (third["best_rank"], last["id"], last["best_rank"]) == ("2", "s22", str(len(lines)))
    hidden = np.loadtxt(course.key / "s22/test_labels.csv", delimiter=",", skiprows=1)[:, 1]
    assert float(last["mae"]) == pytest.approx(np.abs(hidden - 1500).mean(), rel=1e-5)
    assert graded.rows["s22"]["competition-model"] == "0"
    assert f"Your rank is 1 of {len(lines)}." in graded.told["s02"]


def test_students_files_and_text_do_nothing(course, graded):
    assert not list(course.root.parent.rglob("ran"))
    assert not (course.root.parent / "s26").exists()
    assert graded.rows["s30"]["name"] == "'" + NAMES["s30"]
    assert not [c for row in graded.rows.values() for c in row.values() if c.startswith(("=", "@"))]


def test_a_setting_accepts_another_convention(course, graded, tmp_path, workings):
    def grade(*accept):
        configure(tmp_path, marking={"accept": list(accept)})
        return workings("grade", "s.zip", "--key", course.root / "hw", "--out", "marks")

    own = {f"all/s08/{name}": file for name, file in contents(course.root / "work/s08").items()}
    write_all(tmp_path, {"s.zip": zipped(own)})
    assert float(graded.rows["s08"]["percent"]) < 90
    assert grade("no intercept", "free intercept").code == 0
    assert table_of(tmp_path / "marks/grades.csv")[7]["percent"] == "100"
    assert (
        "accepted convention: free intercept" in (tmp_path / "marks/feedback/s08.txt").read_text()
    )
    assert "Did you mean 'free intercept'?" in grade("free intercep").err

    # Marks that the instructor has typed in are never overwritten.
    edited = (tmp_path / "marks/grades.csv").read_bytes().replace(b"by hand", b"7")
    (tmp_path / "marks/grades.csv").write_bytes(edited)
    assert "You have edited 'grades.csv'" in grade().err
    assert (tmp_path / "marks/grades.csv").read_bytes() == edited


@pytest.fixture
def regrade(course, tmp_path, workings):
    """Marks a few files against a copy of the first students' key."""
    shutil.copytree(course.key, "hw/key", ignore=lambda _, names: {*names} & {*IDS[3:]})

    def grade(files, out="work/marks"):
        write_all(tmp_path / "work", files)
        done = workings("grade", "work", "--key", "hw/key", "--out", out)
        if done.code:
            return done.err
        rows = {row["id"]: row for row in table_of(tmp_path / out / "grades.csv")}
        return {
            id: row | {"told": Path(out, f"feedback/{id}.txt").read_text()}
            for id, row in rows.items()
        }

    return grade


def right_sheet(course, id):
    return (course.key / id / "answers.csv").read_bytes()


def test_work_that_may_be_there_is_not_given_a_zero(course, regrade):
    short = predictions(course.key / "s01", 300).rsplit(b"\r\n", 2)[0]
    words = as_csv(filled(course.issue / "s03", ["see my report"] * 20))
    rows = regrade(
        {
            "s01/answers.csv": right_sheet(course, "s01"),
            "s01/preds.csv": short,
            "s02/answers.csv": (course.issue / "s02/answers.csv").read_bytes(),
            "s02/hw1.ods": b"PK",
            "s02/submission.csv": predictions(course.key / "s02", 300),
            "s03/answers.csv": words,
        }
    )
    assert {(row["status"], row["percent"]) for row in rows.values()} == {("unreadable", "")}
    assert "preds.csv lacks the ids" in rows["s01"]["notes"]
    assert "hw1.ods is not a CSV file" in rows["s02"]["notes"]
    assert "has no answer that can be read" in rows["s03"]["notes"]


def test_a_group_is_marked_on_the_data_that_fits_and_is_not_accused(course, regrade):
    metadata = b"submission_1:\n  :submitters:\n  - :sid: s01\n  - :sid: s02\n"
    work = {
        "submission_metadata.yml": metadata,
        "submission_1/answers.csv": right_sheet(course, "s02"),
        "submission_1/submission.csv": predictions(course.key / "s02", 300),
        "submission_1/train_labels.csv": (course.issue / "s02/train_labels.csv").read_bytes(),
    }
    rows = regrade(work)
    assert (rows["s01"]["percent"], rows["s01"]["notes"]) == (
        "100",
        "It was handed in jointly with s02.",
    )
    # The results lie among the submissions, and are not taken for anyone's work.
    assert regrade({}) == rows
    assert "among what the students get" in regrade({}, out="hw/issue/marks")


def test_a_cause_is_named_only_if_the_answers_bear_it_out(course, regrade):
    swapped, rooted = solve(course.issue / "s01"), solve(course.issue / "s02")
    swapped[9::3], swapped[10::3] = swapped[10::3], swapped[9::3]
    rooted = [n if isinstance(n, int) else n**0.5 for n in rooted]
    sheets = {"s01": swapped, "s02": rooted}
    rows = regrade({f"{id}.csv": as_csv(filled(course.issue / id, n)) for id, n in sheets.items()})
    assert "likely cause" not in rows["s01"]["told"]
    assert rows["s02"]["told"].count("which is the RMSE") == 2


def test_mistakes_are_worked_out_only_for_wrong_answers(course, regrade, monkeypatch):
    assert "RMSE" not in (course.key / "s02/marking.json").read_text()
    solved, marks = [], StudentData.marks
    monkeypatch.setattr(StudentData, "marks", lambda *a, **k: solved.append(a[1]) or marks(*a, **k))
    answers = {"s01": solve(course.issue / "s01"), "s02": solve(course.issue / "s02", np.sum)}
    sheets = {f"{id}.csv": as_csv(filled(course.issue / id, n)) for id, n in answers.items()}
    assert "summed, not averaged" in regrade(sheets)["s02"]["told"]
    issued = (course.issue / "s02/train-30-5.csv").read_bytes()
    assert [files["train-30-5.csv"] for files in solved] == [issued]


def test_data_that_has_changed_since_gives_no_cause_and_no_other_mark(course, regrade, workings):
    sheet = as_csv(filled(course.issue / "s02", solve(course.issue / "s02", intercept="free")))
    before = regrade({"s02.csv": sheet})["s02"]
    assert "likely cause" in before["told"]
    shutil.copytree(course.issue / "s09", "hw/issue/s02")
    after = regrade({})["s02"]
    assert after["points"] == before["points"] and "likely cause" not in after["told"]
    configure(Path(), marking={"accept": ["free intercept"]})
    done = workings("grade", ".", "--key", "hw", "--out", "other")
    assert done.code == 1 and "now give other answers than the key has" in done.err


def test_a_key_that_is_rounded_or_corrected_by_hand_is_fair(course, regrade):
    answers = solve(course.issue / "s01")
    key = filled(course.issue / "s01", [answers[0], 123.5, *answers[2:]], "{:.3g}".format)
    key[2][2] = "123.5"
    Path("hw/key/s01/answers.csv").write_bytes(as_csv(key))
    sheet = filled(course.issue / "s01", [answers[0], 123.4567, *answers[2:]])
    row = regrade({"s01.csv": as_csv(sheet)})["s01"]
    assert (row["ridge-1a"], row["ridge-2a"]) == ("20", "30")


def test_a_pasted_column_of_predictions_does_not_fit(course, regrade):
    def examples(id):
        return rows_of(course.issue / id / "test_examples.csv")[1:]

    labels = dict(rows_of(course.key / "s01/test_labels.csv"))
    column = [labels[row[0]] for row in examples("s01")]
    work = {
        f"{id}_submission.csv": as_csv(
            [["id", "duration"], *zip((r[0] for r in examples(id)), column, strict=True)]
        )
        for id in ("s01", "s02")
    }
    rows = regrade(work)
    assert (rows["s01"]["competition-model"], rows["s02"]["competition-model"]) == ("50", "0")
    assert "Its predictions are the hidden labels" in rows["s01"]["notes"]
