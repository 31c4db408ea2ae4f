"""From a course site's roster, through the marks that a person gives, to the upload."""

import csv
import io
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from analysis.files import write_all
from tests.conftest import FRONT, chunk, pdf_pages, write
from tests.course_sites import SITES, Canvas, Moodle, Person, rows_in
from tests.students import as_csv, rows_of, table_of, zipped

PART = """
    import analysis

    def sample(rng):
        return {"x.csv": {"n": range(9), "x": rng.uniform(1, 1000, 9).round(3)}}

    def marks(result):
        spreads = ["the range", "the IQR", "<b>the MAD</b>"]
        return [
            analysis.mark("mean", "the mean", result.mean),
            analysis.mark("spread", "Which are robust?", spreads[1:], choices=spreads),
        ]

    @analysis.part(files=["x.csv"], sample=sample, marks=marks)
    def stats(data):
        return {"mean": data["x.csv"]["x"].mean()}
"""
WHY = """
    ::: asked
    Why is the mean $\\\\bar x$ not robust?
    :::

    ::: answer
    One wild value moves it from << stats.mean | number >> without bound.
    :::
"""
ASKED = "\n## {0} {{#{0}}}\n\n::: asked\nFind the {0}.\n:::\n"
DOCUMENT = f"{FRONT}\n# Statistics {{#stats}}\n{ASKED.format('mean')}{ASKED.format('spread')}"
DOCUMENT += "\n## Why {#why}\n" + chunk('show("stats/why")')
CONFIG = "workings: {parts: [stats], marking: {by_hand: {mean: 4}}}"

NAMES = ["Bo Young", "Bo Young", "Seán O'Brien", "Am Ek", "Gil One", "Gus Two", "Lea Late"]
NAMES += ["Mia Missing", *(f"First{n} Last{n}" for n in range(22))]
PEOPLE = [
    Person(*name.split(), 101 + n, "Team A" if n in (4, 5) else "") for n, name in enumerate(NAMES)
]
BO, OTHER_BO, SEAN, _, GIL, GUS, LEA, MIA, *_ = PEOPLE
PDF = b"%PDF-1.4"


@pytest.fixture
def course(tmp_path):
    files = {"parts/stats.py": PART, "templates/stats/why.md": WHY.replace("\\\\", "\\")}
    write(tmp_path, files | {"report.qmd": DOCUMENT, "_quarto.yml": CONFIG})


@pytest.fixture
def grade(workings):
    def run(*options, code=0):
        done = workings("grade", "work", "--key", "hw/key", "--out", "marks", *options)
        assert done.code == code, done.err
        return done.err if code else {row["id"]: row for row in table_of(Path("marks/grades.csv"))}

    return run


def sheet(id, mean=None, spread="C and b"):
    right = rows_of(Path("hw/key", id, "answers.csv"))[1][2]
    return as_csv([["item", "answer"], ["mean.1", mean or right], ["spread.1", spread]])


def enter(entries, delimiter=",", encoding="utf-8"):
    """Fill in by-hand.csv and save it as a spreadsheet does, without the ids' leading zeros."""
    rows = table_of(Path("marks/by-hand.csv"))
    rows = [row | entries.get(row["id"], {}) | {"id": row["id"].lstrip("0")} for row in rows]
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    Path("marks/by-hand.csv").write_bytes(text.getvalue().encode(encoding))


@pytest.mark.parametrize("site", SITES, ids=lambda site: type(site).__name__)
def test_a_class_of_thirty_goes_from_the_export_to_the_upload(
    course, workings, grade, no_pdf, site
):
    def uploaded():
        return site.imported(Path("marks/upload.csv").read_bytes(), PEOPLE)

    Path(site.roster).write_bytes(site.export(PEOPLE))
    assert "written: 30." in workings("handout", "--roster", site.roster, "--out", "hw").out
    work = {}
    for person in (person for person in PEOPLE if person not in (MIA, GUS)):
        id = site.id(GUS if person == GIL else person)
        own = sheet(id, spread="B" if person == OTHER_BO else "C and b")
        files = {
            "answers.csv": own,
            "edition.json": Path("hw/issue", id, "edition.json").read_bytes(),
        }
        if person == LEA:  # Moodle's download keeps only the later upload.
            work[site.download(person, "hw.zip", False)] = zipped({"answers.csv": sheet(id, "0")})
        work[site.download(person, "hw.zip", person == LEA)] = zipped(files)
    write_all(Path("work"), {"download.zip": zipped(work)})

    rows = grade(*site.column)
    assert not Path("marks/unmatched.txt").exists()
    assert rows[site.id(BO)] | {"files": ""} == {
        **{"id": site.id(BO), "name": rows[site.id(BO)]["name"], "status": "marked"},
        **{"mean": "by hand", "spread": "10", "why": "by hand", "to_mark": "mean; why"},
        **{"points": "16", "out_of": "16", "percent": "100", "notes": "", "files": ""},
    }
    assert ("latest of 2 uploads" in rows[site.id(LEA)]["notes"]) != isinstance(site, Moodle)
    assert uploaded() == {site.target: dict.fromkeys(PEOPLE, "")}

    marks = {site.id(p): {"mean": "4", "why": "7,5"} for p in PEOPLE if p not in (MIA, GUS)}
    marks[site.id(SEAN)] |= {"why": "", "comments": "Très bien"}
    marks[site.id(BO)] |= {"comments": "<script> is no proof"}
    enter(marks, ";", "windows-1252")
    rows = grade(*site.column)
    assert [rows[site.id(SEAN)][name] for name in ("points", "out_of", "to_mark")] == [
        *("20", "20", "why")
    ]
    expected = dict.fromkeys(PEOPLE, "55") | {OTHER_BO: "35", SEAN: "", MIA: ""}
    assert uploaded() == {site.target: expected}
    for name in ("grades.csv", "upload.csv"):
        content = Path("marks", name).read_bytes()
        assert content.isascii() or content.startswith(b"\xef\xbb\xbf")

    assert Path("marks/feedback.zip").exists() == hasattr(site, "recipient")
    if hasattr(site, "recipient"):
        with zipfile.ZipFile("marks/feedback.zip") as packed:
            told = {n: packed.read(n) for n in packed.namelist()}
        told = {
            (site.recipient(name, work), "team" in name.lower()): (
                zipfile.ZipFile(io.BytesIO(text)).read("feedback.txt")
                if text[:2] == b"PK"
                else text
            ).decode()
            for name, text in told.items()
        }
        assert len(told) == 28
        assert "Très bien" in told[site.id(SEAN), False]
        assert "Total: 17.5 of 30 points" in told[site.id(OTHER_BO), False]

    # Without --column, the marks go into a new column, out of the assignment's own points.
    grade("--roster", site.roster)
    ((column, marks),) = uploaded().items()
    is_moodle = isinstance(site, Moodle)
    assert (column == site.target, marks[BO]) == (is_moodle, "55" if is_moodle else "27.5")


@pytest.fixture
def small(course, workings, no_pdf):
    """Three students, of whom the first two have handed in right sheets."""
    write(Path(), {"roster.csv": "id,name\n007,Ann Lee\n7,Zoë Ray\n00123,Cy Ek\n"})
    assert workings("handout", "--roster", "roster.csv", "--out", "hw").code == 0
    write_all(Path("work"), {f"{id}/answers.csv": sheet(id) for id in ("007", "7")})


def test_a_person_settles_overrides_and_comments(small, grade):
    write_all(Path("work"), {"7/answers.csv": sheet("7", "4.16 million")})
    row = grade()["7"]
    assert (row["status"], row["points"], row["to_mark"]) == (
        "unreadable",
        "",
        "mean; mean program; why",
    )
    assert "under 'mean program'" in row["notes"]
    assert rows_of(Path("marks/by-hand.csv"))[0] == ["id", "name", "mean", "why", "comments"]
    enter(
        {
            "007": {"mean": "1", "why": "10", "spread": "2.5", "why comments": "Neat.\nThanks."},
            "7": {"mean": "4", "why": "0", "mean program": "3", "Total": "7"},
            "00123": {"total override": "0"},
        }
    )
    rows = grade()
    assert [(row["points"], row["out_of"], row["to_mark"]) for row in rows.values()] == [
        (points, "30", "") for points in ("19.5", "17", "0")
    ]
    assert "A person set this total" in Path("marks/feedback/00123.txt").read_text()
    told = Path("marks/feedback/007.txt").read_text()
    assert "why: 10 of 10 points\n  Neat.\n  Thanks.\n" in told
    assert "mean: 7 of 10 points\n  The written part earned 1 of 4 points." in told
    assert "A person gave 2.5 of 10 points, in place of the program's mark." in told


@pytest.mark.parametrize(
    ("entries", "messages"),
    [
        (
            {"007": {"mean": "5"}, "00123": {"why": "7/10"}},
            ["row 2, column 'mean': '5' is not a mark from 0 to 4", "row 4, column 'why': '7/10'"],
        ),
        ({"7": {"why": "-1"}}, ["row 3, column 'why'"]),
        ({"007": {"name": "", "why": "1"}}, ["row 3, column 'id': '7' is in two rows"]),
        ({"7": {"sprad": "1"}}, ["Did you mean 'spread'?"]),
    ],
)
def test_a_bad_entry_is_named_and_the_old_grades_are_flagged(small, grade, entries, messages):
    grade()
    enter(entries)
    typed = Path("marks/by-hand.csv").read_bytes()
    error = grade(code=1)
    assert [message for message in messages if message not in error] == []
    assert Path("marks/by-hand.csv").read_bytes() == typed
    assert Path("marks/OUT-OF-DATE.txt").exists()


def test_a_late_student_is_added_and_a_mangled_roster_adds_no_one(small, workings, grade):
    grade()
    enter({"007": {"why": "9", "mine": "é"}}, ";", "utf-8-sig")
    typed = Path("marks/by-hand.csv").read_bytes()
    write(Path(), {"roster.csv": "id,name\n007,Ann Lee\n7,Zoë Ray\n123,Cy Ek\nnew,Di New\n"})
    assert "written: 1." in workings("handout", "--roster", "roster.csv", "--out", "hw").out
    write_all(Path("work"), {"123.csv": sheet("00123")})
    rows = grade("--roster", "roster.csv")
    assert (rows["007"]["why"], rows["00123"]["percent"]) == ("9", "100")
    assert Path("marks/by-hand.csv").read_bytes() == typed + b"new;Di New;;;;\r\n"

    Path("marks/by-hand.xlsx").write_bytes(b"PK")
    Path("marks/by-hand.csv").touch()
    grade()
    os.utime("marks/by-hand.csv", (0, 0))
    assert "by-hand.xlsx is newer" in grade(code=1)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_each_file_comes_from_the_latest_upload_that_has_it_and_twins_are_seen(small, grade):
    shutil.rmtree("work")
    name = "HW_{}_attempt_2031-09-0{}-10-00-00_{}".format
    with zipfile.ZipFile(twins := io.BytesIO(), "w") as archive:
        for mean in ("0", None):
            archive.writestr("answers.csv", sheet("7", mean))
    work = {name("007", 1, "answers.csv"): sheet("007"), name("007", 2, "graph.pdf"): PDF}
    work[name("007", 1, "report.pdf")] = PDF + b"1"
    shutil.rmtree("hw/issue")  # No model answers are rendered then.
    write_all(Path("work"), work | {name("7", 1, "hw.zip"): twins.getvalue()})
    rows = grade()
    assert (rows["007"]["percent"], rows["7"]["status"]) == ("100", "doubled")
    assert "No later upload has answers.csv" in rows["007"]["notes"]
    links = BeautifulSoup(Path("marks/marking/why.html").read_bytes(), "html.parser")(
        "a", target=True
    )
    assert [link.text for link in links] == ["graph.pdf", "report.pdf (earlier upload)"]


def test_a_roster_and_its_groups_are_remembered_but_only_for_one_key(small, workings, grade):
    shutil.rmtree("work")
    write_all(Path("work"), {"teama_7_1002_answers.csv": sheet("007"), "teama_7_1001_a.docx": b""})
    write(Path(), {"groups.csv": "id,Group\n007,Team A\n7,Team A\n"})
    rows = grade("--roster", "groups.csv")
    assert [row["percent"] for row in rows.values()] == ["100", "100"]
    assert grade() == rows
    assert zipfile.ZipFile("marks/feedback.zip").namelist() == ["teama_7_1002_feedback.txt"]
    assert grade("--roster", "roster.csv")["7"]["percent"] == "100"
    shutil.rmtree("hw")
    workings("handout", "--roster", "roster.csv", "--out", "hw")
    assert "holds the marks of another assignment" in grade(code=1)


def test_blind_marking_on_moodle_without_folders(course, workings, grade, no_pdf):
    header = ["Identifier", "Grade", "Maximum Grade", "Last modified (grade)"]
    rows = ([f"Participant {n}", "", "30,00", "-"] for n in (11, 12))
    Path("blind.csv").write_bytes(as_csv([header, *rows]))
    workings("handout", "--roster", "blind.csv", "--out", "hw")
    name = "Participant_{}_assignsubmission_file_answers.csv".format
    write_all(Path("work"), {name(n): sheet(str(n), spread="BC"[: n - 10]) for n in (11, 12)})
    assert [row["points"] for row in grade().values()] == ["6", "16"]


def test_a_sites_export_is_tied_to_a_class_that_was_issued_by_login(
    course, workings, grade, no_pdf
):
    site, people = Canvas(), [BO, OTHER_BO, MIA]
    Path("roster.csv").write_bytes(as_csv([["id"], *([person.login] for person in people)]))
    workings("handout", "--roster", "roster.csv", "--out", "hw")
    Path("export.csv").write_bytes(site.export(people).replace(b"u_108,A,4,,", b"u_108,A,4,EX,"))
    stranger = Person("Mia", "Missing", 500)
    work = {site.download(p, "a.csv", False): sheet(BO.login) for p in (BO, stranger)}
    write_all(Path("work"), work)
    assert "needs a course site's export" in grade("--column", "HW 1", code=1)
    assert "Did you mean 'HW 1'?" in grade("--roster", "export.csv", "--column", "HW1", code=1)
    grade("--roster", "export.csv")
    enter({BO.login: {"mean": "4", "why": "10"}})
    grade("--roster", "export.csv", "--column", "HW 1 (8)")
    assert [row[-1] for row in rows_in(Path("marks/upload.csv").read_bytes())[2:]] == [
        "60",
        "",
        "EX",
    ]
    assert Path("marks/unmatched.txt").read_text().startswith("missingmia_500")


def test_the_handout_prints_the_choices_and_a_page_has_all_that_a_marker_needs(
    course, workings, grade
):
    write(Path(), {"roster.csv": "id,name\nann,<i>Ann</i>\nbob,Bob\n"})
    assert workings("handout", "--roster", "roster.csv", "--out", "hw").code == 0
    text = " ".join(pdf_pages("hw/issue/questions.pdf"))
    assert re.search(r"all that apply.*A\) ?the range.*B\) ?the IQR.*C\) ?<b>the MAD</b>", text)
    assert "The written part of your answer is worth 4 points" in text

    typed = "<script>alert(1)</script>"
    work = {"answers.csv": sheet("bob", typed), '"><img src=x>.pdf': PDF, "fake.pdf": b"<html>"}
    write_all(Path("work"), {"bob.zip": zipped(work), "ann.csv": sheet("ann")})
    grade()
    page = BeautifulSoup(Path("marks/marking/why.html").read_bytes(), "html.parser")
    means = {id: float(rows_of(Path("hw/key", id, "answers.csv"))[1][2]) for id in ("ann", "bob")}
    assert f"moves it from {means['ann']:.3f}" in page.select_one("#model").get_text()
    assert page.select_one("#model math")
    ann, bob = page.select(".student")
    assert ("<i>Ann</i>" in ann.get_text(), "No PDF" in ann.get_text()) == (True, True)
    assert f"{means['bob']:.6g}" in bob.get_text()
    assert typed in bob.get_text()
    assert not page.select("script, .student img, .student i, [src^=http], link[href^=http]")
    (frame,) = bob.select("iframe")
    assert Path("marks/marking", frame["src"].partition("#")[0]).read_bytes() == PDF

    shutil.rmtree("hw/issue")
    grade()
    assert "There is no model answer" in Path("marks/marking/why.html").read_text()
