"""`workings preview`, as a process of its own, through HTTP and in Chromium."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect

from analysis.project.layout import Project
from analysis.publishing.preview.watcher import Watcher
from tests.conftest import chunk, command, configure, eventually, has_ended, replace_in, write

ANSWER = "templates/line/1.md"
UP_TO_DATE = 'role="status" hidden>'
PAUSE = """
def pause():
    import os, time
    while os.path.exists(".paused"):
        time.sleep(0.05)
    return ""
"""
expect.set_options(timeout=300_000)


@contextmanager
def previewing(*arguments, opens=False):
    """A running preview. Its `shows` waits for a current page with some text, and returns it."""
    (scratch := Path(".scratch").absolute()).mkdir(exist_ok=True)
    start = [sys.executable, "-m", "analysis", "preview", *arguments]
    start += [] if opens else ["--no-browser"]
    with Path(".terminal").open("w") as terminal:
        process = psutil.Popen(
            start,
            stdout=subprocess.PIPE,
            stderr=terminal,
            env=os.environ | {"TMPDIR": str(scratch)},
        )
    address = process.stdout.readline().decode().strip()

    def shows(text):
        def has_it():
            seen.append(urlopen(address).read().decode())
            return text in seen[-1] and UP_TO_DATE in seen[-1]

        seen = []
        assert eventually(has_it), Path(".terminal").read_text()
        return seen[-1]

    try:
        yield SimpleNamespace(process=process, address=address, shows=shows, scratch=scratch)
    finally:
        if process.is_running():
            process.terminate()
        process.communicate()


def append(file, text):
    with Path(file).open("a") as stream:
        stream.write(text)


def test_the_page_reloads_keeps_its_place_and_shows_a_fault_as_text(project, browser):
    filler = "A paragraph.\n\n" * 60
    append(ANSWER, f"\n{filler}### Here {{#here}}\n\n{filler}<< line.pause() >>")
    append("parts/line.py", PAUSE)
    replace_in("parts/line.py", '"slope": slope', '"pause": pause, "slope": slope')
    with previewing() as preview:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(preview.address)
        banner, body = page.get_by_role("status"), page.locator("body")
        expect(body).to_contain_text("has a slope of")
        page.get_by_text("Show the code").click()
        page.evaluate("document.getElementById('here').scrollIntoView(); scrollBy(0, 100)")

        def is_in_place():
            return abs(page.locator("#here").bounding_box()["y"] + 100) < 2

        Path(".paused").touch()
        replace_in(ANSWER, "@fig-line-fit shows", f"{filler}@fig-line-fit displays")
        expect(banner).to_contain_text("out of date")
        expect(banner).to_be_visible()
        Path(".paused").unlink()
        expect(body).to_contain_text("displays the line")
        assert eventually(is_in_place)
        expect(banner).to_be_hidden()
        expect(page.locator("details pre")).to_be_visible()

        replace_in(ANSWER, "line.slope", "line['<img src=x>']")
        fault = f"{ANSWER}, line 6: There is no '<img src=x>' here."
        expect(page.get_by_role("alert")).to_contain_text(fault)
        expect(body).not_to_contain_text("displays the line")
        assert fault in Path(".terminal").read_text()

        replace_in(ANSWER, "line['<img src=x>']", "line.slope")
        expect(body).to_contain_text("displays the line")
        assert eventually(is_in_place)

        assert eventually(lambda: page.evaluate("history.scrollRestoration") == "auto")
        page.locator("#contents a").first.click()
        assert not is_in_place()
        page.go_back()
        assert eventually(is_in_place)
    expect(banner).to_contain_text("The preview has stopped")
    assert errors == []


def test_it_follows_every_kind_of_file_and_leaves_the_output_alone(project):
    Path("data").rename(given := project / ".elsewhere")
    replace_in("parts/line.py", '"slope": slope', '"slope": slope * helper.FACTOR')
    replace_in("parts/line.py", "import analysis", "import analysis, helper")
    with previewing(given) as preview:
        preview.shows("parts/line.py, line 8: ModuleNotFoundError")
        write(project, {"helper.py": "FACTOR = float(open('factor.txt').read())"})
        write(project, {"factor.txt": "10"})
        preview.shows("slope of 20.07")
        write(project, {"factor.txt": "100"})
        preview.shows("slope of 200.7")

        write(project, {".saving": "x,y\n0,0\n1,3\n2,6\n"})
        Path(".saving").replace(given / "points.csv")
        preview.shows("slope of 300.000")

        replace_in("_quarto.yml", "at: 10", "at: 20")
        replace_in("_quarto.yml", "lang: en", "lang: en-GB")  # A waiting Quarto has read this.
        assert 'lang="en-GB"' in preview.shows("predicts 60.000")

        write(project, {"templates/line/new.md": "It is << line.slope | number >> again."})
        append("report.qmd", chunk('show("line/new")'))
        preview.shows("It is 300.000 again.")
        Path("templates/line/new.md").unlink()
        preview.shows("There is no templates/line/new.md")
    assert not Path("_output").exists()


def test_a_save_ends_an_endless_loop_and_a_template_spoils_no_result(project):
    endless = "open('.begun', 'w'); all(iter(lambda: 1, 0)); x, y ="
    replace_in("parts/line.py", "x, y =", endless)
    replace_in("parts/line.py", '"slope": slope', '"left": list(range(9)), "slope": slope')
    append(ANSWER, "\nPopped << line.left.pop() >>.")
    with previewing() as preview:
        assert eventually(Path(".begun").exists)
        replace_in("parts/line.py", endless, "x, y =")
        preview.shows("Popped 8.")
        append(ANSWER, " Again.")
        assert "Popped 8." in preview.shows("Again.")


def test_code_that_writes_a_file_sets_off_no_endless_round(project):
    replace_in("parts/line.py", "x, y =", "open('runs.csv', 'a').write('.'); x, y =")
    with previewing() as preview:
        warning = "may be out of date: &#x27;runs.csv&#x27; changed"
        assert eventually(lambda: warning in urlopen(preview.address).read().decode())
        append(ANSWER, " Again.")
        assert eventually(lambda: "Again." in urlopen(preview.address).read().decode())
        assert eventually(lambda: warning in urlopen(preview.address).read().decode())
    assert Path("runs.csv").read_text() == "...."


def test_a_file_edited_while_a_part_runs_is_read_again_but_not_for_wording(project):
    reading = """factor = float(Path("raw", "w" + ".bin").read_text())
    with open(".runs", "a") as runs:
        runs.write(".")
    while not Path(".go").exists():
        time.sleep(0.05)
    x, y ="""
    replace_in("parts/line.py", "x, y =", reading)
    replace_in(
        "parts/line.py", "import analysis", "import analysis, time\nfrom pathlib import Path"
    )
    replace_in("parts/line.py", '"slope": slope', '"slope": slope * factor')
    write(project, {"raw/w.bin": "10"})
    with previewing() as preview:
        assert eventually(Path(".runs").exists)
        write(project, {"raw/w.bin": "100", ".go": ""})
        preview.shows("slope of 200.7")
        append(ANSWER, " Again.")
        preview.shows("Again.")
    assert Path(".runs").read_text() == ".."


def test_the_browsers_command_line_does_not_hold_the_token(project, monkeypatch):
    write(project, {".browser": '#!/bin/sh\necho "$1" > .opening && mv .opening .opened'})
    Path(".browser").chmod(0o700)
    monkeypatch.setenv("BROWSER", str(project / ".browser"))
    with previewing(opens=True) as preview:
        assert eventually(Path(".opened").exists)
        redirect = Path(Path(".opened").read_text().strip().removeprefix("file://"))
        assert preview.address in redirect.read_text()
        assert redirect.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_it_serves_only_the_report_to_this_machine_and_leaves_nothing(project, stop):
    def status(path, token=None, **headers):
        root, _, right = preview.address.partition("?")
        try:
            return urlopen(Request(f"{root}{path}?{token or right}", headers=headers)).status
        except HTTPError as refusal:
            return refusal.code

    with previewing() as preview:
        preview.shows("has a slope of")
        family = preview.process.children(recursive=True)
        sockets = preview.process.net_connections()
        for member in family:
            with suppress(psutil.NoSuchProcess):  # Some of Quarto's steps last only a moment.
                sockets += member.net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
        assert status("") == status("", Host="localhost:1") == 200
        assert status("", Host="example.com") == status("changes", Host="example.com") == 403
        wrong = ("x", "token=", "token=%ff", "token=guess")
        assert {status(path, token) for path in ("", "changes") for token in wrong} == {403}
        assert {status(p) for p in ("report.qmd", "data/points.csv", "../_quarto.yml")} == {404}
        preview.process.send_signal(stop)
        assert preview.process.wait() == 0
    assert eventually(lambda: all(map(has_ended, family)))
    assert list(preview.scratch.iterdir()) == []
    assert "Traceback" not in Path(".terminal").read_text()


def test_a_port_that_cannot_be_had_is_named(workings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = workings("preview", "--port", port := taken.getsockname()[1])
    assert (run.code, f"Port {port} is in use." in run.err) == (1, True)
    assert "between 1 and 65535" in workings("preview", "--port", 70000).err


def test_a_change_is_a_change_of_content_in_a_file_that_may_matter(project):
    watcher = Watcher(Project(project), project / "data")
    write(
        project, dict.fromkeys(("a.log", "a.md~", "_output/.workings-files.json", ".a.md.swp"), "")
    )
    write(project, {"_output/report.html": "", ANSWER: Path(ANSWER).read_text()})
    assert watcher.changes(at_once=True) == set()

    before = Path("data/points.csv").stat()
    replace_in("data/points.csv", "2.9", "3.9")

    def is_backdated():  # The clock of a file system moves in steps.
        os.utime("data/points.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
        return Path("data/points.csv").stat().st_ctime_ns > before.st_ctime_ns

    assert eventually(is_backdated)
    write(project, {"implementation.py": "", "raw/b.bin": ""})
    changed = {"data/points.csv", "implementation.py", "raw/b.bin"}
    assert watcher.changes(at_once=True) == {project / name for name in changed}


def test_every_route_gives_the_same_report(workings, tmp_path):
    def made(*arguments):
        Path("_output/report.html").unlink(missing_ok=True)
        done = command(*arguments, "--to", "html", cwd=tmp_path)
        return Path("_output/report.html").read_text(), "Starting workings kernel" in done.stderr

    assert workings("new", ".").code == 0
    configure(tmp_path, parts=["likelihood"], date="Today")
    report, has_kernel = made("workings", "render", "--verbose")
    assert "data-readout='{" in report
    assert ("<math" in report, "<!--formula" in report) == (True, False)
    assert not has_kernel
    assert made("quarto", "render") == (report, False)
    assert not Path("_freeze").exists()
    with previewing() as preview:
        assert preview.shows("</html>").startswith(report)

        append("report.qmd", chunk("print('Six times seven is', 6 * 7)"))
        with_chunk, has_kernel = made("workings", "render", "--verbose")
        assert has_kernel
        assert with_chunk.replace("<p>Six times seven is 42</p>\n", "") == report != with_chunk
        assert preview.shows("is 42").startswith(with_chunk)
    # This also shows that packing the words and the tables changes nothing.
    write(tmp_path, {"idle.lua": "return {}"})  # They are not packed beside another filter.
    replace_in("report.qmd", "jupyter:", "filters: [idle.lua]\njupyter:")
    assert made("quarto", "render") == (with_chunk, True)
