"""Rosters, downloads, sheets and numbers, as people and course sites really write them."""

import io
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Problem
from analysis.files import write_all
from analysis.inputs.sources import Source
from analysis.teaching.answer_matching import is_right
from analysis.teaching.answer_sheets import read_answers
from analysis.teaching.archives import TooLarge, unzip_all
from analysis.teaching.downloads import match_download
from analysis.teaching.key import Item
from analysis.teaching.names import with_issued_ids
from analysis.teaching.roster import Student, read_roster
from analysis.teaching.sites import parse_upload
from tests.students import zipped

ITEMS = [
    Item(f"q.{n}", f"the {word} one", 0, n == 2, 0, {})
    for n, word in enumerate(["first", "second", "third"], 1)
]
SIZES = st.floats(1e-6, 1e9) | st.floats(-1e9, -1e-6)


def counts(typed, right, exact=False, asked="the test MSE", choices=()):
    return is_right(typed, Item("q.1", asked, right, exact, 1e-5, {}, choices), rounding=0.02)


@pytest.mark.parametrize(
    ("right", "accepted", "refused"),
    [
        (
            4.15973,
            "4.16|4.160|4.1597|4.15|4.2|4,16|≈ 4.16|~4.16|MSE = 4.16|[4.16]|'4.16|4.16.|"
            "4.16e0|np.float64(4.15973)|array([4.15973])|=4.16|about 4.16|"
            "4.16 (approx)|tensor(4.16)|mse 4.16|"
            "+4.16|４.１６|4.159731234567|416e-2",
            "4|4.17|4.14|4.150|4.1600|-4.16|416|4.16 or 4.2|4.16-4.2|"
            "|nan|inf|1e999|=A4.16|<4.16|4.1.6",
        ),
        (
            1234.56,
            "1,235|1234.6|1,234.56|1.234,56|1 234,56|1.23e3|1.23×10^3|1.23 x 10³",
            "1.235|1e3",
        ),
        (0.124, "12.4%|12,4 %|.124|31/250|0.1240", "12.4|0.1|1/0"),
        (-0.5, "−0.5|-.50|-1/2", "0.5|-1|0"),
        (0.0, "0|0.0|1e-28", "0.001"),
    ],
)
def test_a_number_counts_as_people_type_it(right, accepted, refused):
    assert [typed for typed in accepted.split("|") if not counts(typed, right)] == []
    assert [typed for typed in refused.split("|") if counts(typed, right)] == []


@pytest.mark.parametrize(
    ("right", "accepted", "wrong", "for_a_person"),
    [
        (12346.7, "12350|12,350|12340|12300|1.235e4", "12400|12000|12350.0", "12.35k|0.012 M"),
        (-4.1597, "- 4.16|MSE = - 4.16|-$4.16|$-4.16$", "4.16|+ 4.16", "minus 4.16|--4.16|4.16-"),
        (
            4.1597,
            "4.16 s|4.16kg|$4.16|4.16 €|the MSE is 4.16|best_mse: 4.16|4.16 MSE",
            "- 4.16|4.16%",
            "sqrt(4.16)|√4.16|4.16 million|4.16M|4.16²|log 4.16|exp(4.16)|±4.16|4.16!|4.16?",
        ),
        (0.12, "12%|0.12", "0.12%", "12 out of 100"),
        (9, "9|λ 9|lambda = 9", "19", "not 9|λ is not 9|not = 9|λ != 9|≠9|>9|<=9|over 9|9 or 10"),
        ("no", "F|false|No.|N", "T|yes", "maybe|0|not sure"),
        (
            "A, C",
            "C, A|AC|A and C|a;c|(a), (c)|A & C|['A', 'C']",
            "A|ABC|A, B",
            "A or C|none|not A",
        ),
        ("B", "(b)|b.|B)|option B", "C|A, B", "not B|2"),
        ("Ridge", "ridge| Ridge.", "lasso", ""),
    ],
)
def test_an_answer_is_right_wrong_or_left_to_a_person(right, accepted, wrong, for_a_person):
    for verdict, typed in {True: accepted, False: wrong, None: for_a_person}.items():
        found = {each: counts(each, right) for each in typed.split("|") if each}
        assert found == dict.fromkeys(found, verdict)


def test_a_percentage_may_keep_its_sign_when_one_is_asked_for():
    assert counts("12%", 12.0, asked="the error, in percent")
    assert counts("12%", 12.0) is False


def test_a_choice_may_be_named_by_its_text_unless_that_is_anothers_letter():
    def verdicts(right, *typed):
        return [counts(each, right, choices=["C", "Python", "R and S", "5"]) for each in typed]

    assert verdicts("B, D", "5, python", "DB", "B, D.", "python") == [True, True, True, False]
    assert verdicts("C", "R and S", "(c) R and S", "C", "E", "Java") == [True, True] + 3 * [None]


@given(st.lists(st.sampled_from("ABCDE"), min_size=1, unique=True), st.data())
def test_any_order_and_spelling_of_choices_counts_just_when_it_is_the_right_set(letters, data):
    right = sorted(data.draw(st.sets(st.sampled_from("ABCDE"), min_size=1) | st.just(letters)))
    spelt = map(data.draw(st.sampled_from([str, str.lower, "({})".format])), letters)
    typed = data.draw(st.sampled_from(["", " ", ",", ", ", "; ", " and ", "/", "+"])).join(spelt)
    assert counts(typed, ", ".join(right), choices="12345") == (sorted(letters) == right)


def test_a_choice_is_never_rounded():
    typed = ["148", "148.0", "λ = 148", "lambda=148", "1.5e2", "150", "147.9"]
    assert [counts(each, 148, exact=True) for each in typed] == 4 * [True] + 3 * [False]


@given(SIZES, st.integers(3, 17), st.sampled_from([".", ","]))
def test_three_digits_are_enough_and_must_be_right(right, digits, mark):
    def is_accepted(value):
        return counts(f"{value:.{digits - 1}e}".replace(".", mark), right)

    assert is_accepted(right)
    assert not is_accepted(right * 1.021)


@given(st.text(max_size=30) | st.text("0123456789.,e-+%/ ^x", max_size=12))
def test_no_text_is_two_different_answers(typed):
    assert not (counts(typed, 3.21) and counts(typed, 4.56))


def answers(text, encoding="utf-8"):
    return read_answers(Source.of_bytes("answers.csv", text.encode(encoding)), ITEMS).answers


@pytest.mark.parametrize(
    "text",
    [
        "item,asked,answer\nq.1,the first one,4.5\nq.2,the second one,7\nq.3,the third one,\n",
        "\ufeffItem , Asked , Answer\r\n Q.2 , b , 7 \r\n\r\nq.1,a, 4.5\r\nq.3",
        "sep=;\nAda's answers;;\nitem;asked;answer\nq.1;a, b;4.5\nq.2;c;7\n",
        "answer\titem\tmy notes\n4.5\tq.1\tunsure\n7\tq.2\n",
        ",item,asked,answer\n0,q.1,a,4.5\n1,q.2,b,7\n2,q.3,c,\n",
        '"item","asked","answer"\r"q.1","a","4.5"\r"q.2","b","7"\r"q.2","b","7"',
        "item,asked,answer\nq.1,the first one,,4.5\nq.2,the second one,7,\n",
        'item,asked,answer\nq.3,"the third one,\nq.1,a,4.5\nq.2,b,7\n',
        "q.1,the first one,4.5\nq.2,the second one,7\nq.3,the third one\n",
        'item,asked,answer\nq.1,"two\nlines",4.5\nq.2,b,7\n',
        "q.1,4.5\nq.2,7\n",
        "q.1: 4.5\nq.2: 7\n",
        ",item,asked,value\n0,q.1,the first one,4.5\n1,q.2,the second one,7\n",
        '"item","asked","answer"\n"1","q.1","a",4.5\n"2","q.2","b",7\n',
        "item,asked,answer,mine\nq.1,a,,4.5\nq.2,b,,7\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_sheet_is_read_as_people_save_it(text, encoding):
    text = text.removeprefix("\ufeff") if encoding == "utf-16" else text
    assert answers(text, encoding) == {"q.1": "4.5", "q.2": "7"}


def test_a_decimal_comma_needs_no_quotes():
    assert answers("item,asked,answer\nq.1,a,4,5\nq.2,b,7\n") == {"q.1": "4,5", "q.2": "7"}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("item,asked,answer,\nq.1,a,4,1\nq.2,b,7,\n", "4"),
        ("item,asked,answer\nq.1,a,4,1\nq.2,b,7,2\n", "4"),
        ("item,asked,answer\nq.1,a,4.5,1\nq.2,b,7,0\n", "4.5"),
        ("item,asked,answer\nq.1,a,A,C\nq.2,b,7\n", "A, C"),
    ],
)
def test_an_unheaded_column_is_no_decimal_part(text, first):
    assert answers(text) == {"q.1": first, "q.2": "7"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,answer\nq.1,4\nq.1,5\n", "two different answers for q.1"),
        ("x,y\n1,2\n", "none of the items"),
        ("", "none of the items"),
        ("item,answer\nq.1,4" + " " * 5 * 10**6, "too large"),
    ],
    ids=range(4),
)
def test_a_sheet_that_cannot_be_marked_says_why(text, cause):
    with pytest.raises(Problem, match=cause):
        answers(text)


CLASS = [
    Student("ann", "Ann Smith", ["asmith@example.edu"]),
    Student("ann_lee", "Lee, Ann Marie"),
    Student("007", "Bo Young"),
    Student("7", "Bo Young"),
    Student("ob", "Seán O'Brien", ["am@example.edu"]),
    Student("0012345"),
]


@pytest.mark.parametrize(
    ("name", "owner"),
    [
        ("ANN.csv", "ann"),
        ("ann (2).zip", "ann"),
        ("hw1-ann_lee-final.zip", "ann_lee"),
        ("section 2/ann_lee/ann.csv", "ann_lee"),
        ("annie.csv", None),
        ("ann_lee_and_smithann.csv", None),
        ("007/answers.csv", "007"),
        ("ann (7).csv", "ann"),
        ("7_answers.csv", "7"),
        ("7_hw1.zip", "7"),
        ("ann_hw_7.zip", "ann"),
        ("Zoe hw 7.zip", None),
        ("Section 7/ann.zip", "ann"),
        ("nobody_555_12345_answers-7.csv", None),
        ("Homework 7_ann_lee_attempt_2031-07-07-07-07-07_ann.csv", "ann_lee"),
        ("Homework 7_asmith_attempt_2031-07-07-07-07-07_a.csv", "ann"),
        ("Homework 7_nobody_attempt_2031-07-07-07-07-07_ann.csv", None),
        ("leeannmarie_LATE_555_7_ann.csv", "ann_lee"),
        ("youngbo_7_12345_answers.csv", "7"),
        ("youngbo_555_12345_answers.csv", None),
        ("nobody_555_7_answers.csv", None),
        ("smithann_7_12345_answers.csv", None),
        ("Ann Smith_7_assignsubmission_file_/answers.csv", "ann"),
        ("Zed Ek_7_assignsubmission_file/answers.csv", None),
        ("Zed Ek_9_assignsubmission_file/ann.csv", None),
        ("Sean OBrien_9_assignsubmission_file_answers.csv", "ob"),
        ("Sean Patrick OBrien_9_assignsubmission_file/answers.csv", "ob"),
        ("Ann Lee_9_assignsubmission_file/answers.csv", "ann_lee"),
        ("Sean_OBrien_CS6930_HW1.zip", "ob"),
        ("Sean_P_O_Brien.zip", None),
        ("Sean_Patrick_OBrien_HW1.zip", "ob"),
        ("obriensean_9_1001_text.html", "ob"),
        ("Bo Young_9_assignsubmission_file/answers.csv", None),
        ("Bo Young_9_assignsubmission_file/007.zip", "007"),
        ("Participant_9_assignsubmission_file/ann_lee.zip", "ann_lee"),
        ("LATE_anon_Ab3xZ_1001_ann.zip", "ann"),
        ("anon_7_1001_answers.csv", None),
        ("99-1 - Zed Ek - Oct 10, 2025 1022 AM/answers.csv", None),
        ("99-1 - Ann Smith - Oct 10, 2025 1022 AM - answers.csv", "ann"),
        ("12345_hw1.zip", "0012345"),
    ],
)
def test_a_file_goes_to_the_one_student_whom_its_name_points_to(tmp_path, name, owner):
    write_all(tmp_path / "all", {name: b"", "other.txt": b""})
    download = match_download(tmp_path / "all", CLASS)
    assert list(download.work) == ([owner] if owner else [])
    assert (name in download.unmatched) == (owner is None)


def test_a_group_on_gradescope_is_credited_to_each_member(tmp_path):
    metadata = (
        "---\nsubmission_7:\n  :submitters:\n"
        "  - :name: A\n    :sid:\n    :email: asmith@example.edu\n"
        "  - :name: B\n    :sid: 007\n  :created_at: 2031-01-01 10:00:00 Z\n"
    )
    export = {"submission_metadata.yml": metadata, "submission_7/answers.csv": "", "__MACOSX/7": ""}
    archive = zipped({f"assignment_7_export/{name}": text for name, text in export.items()})
    write_all(tmp_path, {"download/submissions.zip": archive})
    for path in ("download", "download/submissions.zip"):
        download = match_download(tmp_path / path, CLASS)
        assert (list(download.work), download.unmatched) == (["ann", "007"], [])


@pytest.mark.parametrize("students", [CLASS, []])
@pytest.mark.parametrize(
    "name",
    [
        "Ann Smith_{}_assignsubmission_file/answers.csv",
        "Participant_{}_assignsubmission_file_ann.csv",
        "smithann_{}_1001_answers.csv",
        "anon_{}_1001_ann.csv",
        "{}-5 - Ann Smith - Oct 10, 2025 1022 AM/answers.csv",
        "HW_1_{}_ann_attempt_2031-07-07-07-07-07_answers.csv",
    ],
)
def test_two_uploaders_are_never_one_student(tmp_path, name, students):
    write_all(tmp_path, {name.format(number): b"" for number in (81, 82)})
    download = match_download(tmp_path, students)
    sizes = [len(work.entries) for work in download.work.values()]
    assert (sizes, len(download.unmatched)) == (([], 2) if students else ([1, 1], 0))


def test_a_later_download_beside_the_first_is_opened_too(tmp_path):
    names = ["smithann_1_1001_answers.csv", "smithann_LATE_1_1002_answers.csv"]
    write_all(tmp_path, {f"submissions ({n}).zip": zipped({names[n]: ""}) for n in (0, 1)})
    uploads = match_download(tmp_path, CLASS).work["ann"].uploads
    assert [file.filename for (file,) in uploads] == names[::-1]


@given(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)), st.integers(0, 3))
def test_the_time_in_a_brightspace_name_is_read(time, style):
    time, clock = time.replace(second=0, microsecond=0), f"{int(f'{time:%I}')}{time:%M %p}"
    written = [
        f"{time:%b} {time.day}, {time.year} {clock}",
        f"{time:%B %d, %Y %I%M %p}",
        f"{time.day} {time:%B %Y} {clock}",
        f"{time:%d %b %Y %H%M}",
    ][style]
    assert parse_upload(f"1-2 - Ann Lee-Ray - {written} - a - b.zip").time == time


def test_zips_inside_zips_share_one_limit():
    inner = zipped({"zeros": bytes(40 * 10**6)})
    two, three = (zipped({f"{n}.zip": inner for n in range(count)}) for count in (2, 3))
    files, faults = unzip_all([Source.of_bytes("a.zip", two)])
    assert (len(files), faults) == (2, [])
    with pytest.raises(TooLarge):
        unzip_all([Source.of_bytes("a.zip", three)])
    with pytest.raises(TooLarge):
        unzip_all([Source("a.zip", 10**9, io.BytesIO)])


@pytest.mark.parametrize(
    ("text", "students"),
    [
        ("id\n007\n12\n", [Student("007"), Student("12")]),
        (
            "student,id,section,HW (1)\n,,,Muted\nPunkte,,,9\nAl,4,A,\nTest Student,5,A,\n",
            [Student("4", "Al", site_id="Canvas 4")],
        ),
        ("Org Defined ID,End-of-Line Indicator\n#007,#\n", [Student("007")]),
        ("ID\n7\n", [Student("7")]),
        ("Student,ID,HW\n  Points Possible,,10\nAnn Lee,41,\n", [Student("41", "Ann Lee")]),
        ("\ufeff Id ;Student\r\n 12.0 ;Núñez, José\r\n;\r\n", [Student("12", "Núñez, José")]),
        (
            "First Name,Last Name,id,Email,Score\nA,B,a.b,ab@example.edu,3\n",
            [Student("a.b", "A B", ("ab@example.edu",))],
        ),
    ],
)
def test_a_roster_is_read_as_people_save_it(tmp_path, text, students):
    write_all(tmp_path, {"roster.csv": text.encode()})
    assert read_roster(tmp_path / "roster.csv").students == students


@pytest.mark.parametrize(
    ("id", "cause"),
    [
        *((id, "cannot name a folder") for id in ["../x", "a/b", "a\\b", "..", ".x", "=1", "NUL"]),
        ("questions.pdf", "cannot name a folder"),
        ("ANN", "is on the roster twice"),
        ("", "holds no id"),
        *((id, "what a spreadsheet has made of an id") for id in ["1.23457E+11", "2-Sep"]),
    ],
)
def test_an_id_that_could_do_harm_is_refused_by_its_row(tmp_path, workings, id, cause):
    write_all(tmp_path, {"roster.csv": f"id,name\nann,A\n{id},B\n".encode()})
    done = workings("handout", "--roster", "roster.csv", "--out", "hw")
    assert "roster.csv, row 3, column 'id'" in done.err
    assert cause in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["roster.csv"]


@pytest.mark.parametrize(
    ("issued", "now", "ids"),
    [
        ([Student("00123")], [Student("123"), Student("124")], ["00123", "124"]),
        ([Student("123")], [Student("00123")], ["123"]),
        ([Student("007")], [Student("7"), Student("007")], ["7", "007"]),
        ([Student("1234567890123456")], [Student("1234567890123450")], ["1234567890123456"]),
        ([Student("al", "A Lee")], [Student("41", "Lee, A", ["al@example.edu"])], ["al"]),
        ([Student("a", "Al Ek", ["a@x.edu"])], [Student("a", "Bo Yu", ["a@x.edu"])], ["a"]),
        ([Student("a", "Al Ek")], [Student("a", "Al Ek"), Student("b", "Al Ek")], ["a", "b"]),
        ([Student("007", "Al Ek")], [Student("7", "Bo Yu")], None),
        ([Student("7", "Al Ek")], [Student("7", "Bo Yu")], None),
        ([Student("007"), Student("07")], [Student("7")], None),
        ([Student("a", "Al Ek")], [Student("41", "Ek, Al")], None),
    ],
)
def test_a_later_roster_never_makes_one_student_two(issued, now, ids):
    if ids:
        assert [student.id for student in with_issued_ids(now, issued)] == ids
    else:
        with pytest.raises(Problem, match="who already has an edition"):
            with_issued_ids(now, issued)
