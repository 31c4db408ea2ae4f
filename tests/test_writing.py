"""What an author writes is either set in both formats, or stops the render with its place."""

import json
import re

import pytest
from jupyter_client.manager import run_kernel

from analysis.engine.request import Request, compute
from analysis.files import write_all
from analysis.project.layout import Project
from analysis.publishing.build import build_files
from analysis.publishing.outline import read_outline
from tests.conftest import FRONT, ROOT, chunk, command, html_text, pdf_pages, write

SETTINGS = "workings:\n  parts: [boosting]\n"
LATEX = r"""
# Mine

See \eqref{eq:last}, \ref{first} and \eqref{mine}.

\begin{align}
p &= q + 111 \label{first} \\
r &= \begin{pmatrix} 1 \\ 222 \end{pmatrix} \nonumber \\
s &= 233 \label{eq:last}
\end{align}

\begin{equation} u = 333 \end{equation} and $$ z = 444 \tag{A.9} \label{mine} $$

\begin{gather*} a = 455 \tag*{star} \\ b = 466 \end{gather*}

\begin{eqnarray} c & = & 477 \end{eqnarray}

\newcommand{\R}{\mathbb{R}} $x \in \R^{555}$

\noindent \textbf{bold666} and \emph{it777}, as \cite{freund1997} says.

\begin{itemize}
\item item888
\item \[ v = 899 \tag{B.1} \]
\end{itemize}

\begin{tabular}{ll} cell901 & cell902 \end{tabular}

\begin{table}\begin{tabular}{l} cell910 \end{tabular}\caption{caption911}\label{tab:a}\end{table}

Table \ref{tab:a}. \noindent{kept912} \quad a<b and c>d, \( w^{913} \) and \[ y = 914 \]

| a |
|---|
| b |

: caption915

\begin{enumerate} \item[(z)] item916 \end{enumerate}

$$ f = \mbox{word917} \\ g = \begin{array}{c|c} 9 & 18 \\ \hline 1 & 2 \end{array} $$

[]{#spot} An anchor, and [a link](#spot).
"""
OWN_CHUNKS = [
    'show("mine/1")',
    'show("notes")',
    '#| output: true\nimport pandas\npandas.DataFrame({"frame903": [904]})',
]


def test_latex_and_an_authors_own_content_reach_both_formats(tmp_path):
    write(
        tmp_path,
        {
            "_quarto.yml": SETTINGS,
            "report.qmd": FRONT + LATEX + "\n## Heading905\n" + "".join(map(chunk, OWN_CHUNKS)),
            "templates/mine/1.md": "Rounds<< boosting.errors | length >>.",
            "templates/notes.md": "Notes906.",
            "templates/mine/draft.md": "<< not finished",
            "analysis.py": "raise RuntimeError('This script is not for the report.')",
        },
    )
    command("workings", "render", cwd=tmp_path)
    expected = [
        "111",
        "222",
        "233",
        "333",
        "444",
        "455",
        "star",
        "466",
        "477",
        "555",
        "899",
        "(B.1)",
    ]
    expected += ["bold666", "it777", "item888", "cell902", "frame903", "904", "Heading905"]
    expected += ["cell910", "caption911", "Table1.kept912a<bandc>d", "913", "914", "caption915"]
    expected += ["(z)item916", "word917"]
    expected += ["Rounds400", "Notes906", "Freund", "See(2),1and(A.9)."]
    for text in (" ".join(pdf_pages("_output/report.pdf")), html_text("_output/report.html")):
        assert [piece for piece in expected if piece not in "".join(text.split())] == []


FIRST = FRONT.count("\n") + 2  # The faults below start on this line of report.qmd.
FILTER_ERRORS = {
    "unknown environment": ("Fine.\n\n\\begin{tikzpicture}\n\\end{tikzpicture}", 2, "tikzpicture"),
    "unknown command": ("Fine.\nA \\textbf{\\foo{word}} here.", 1, r"\foo is LaTeX that cannot"),
    "bad maths": ("$a$\n\n\\begin{align}\na &= 1 \\\\\nb &= \\alhpa\n\\end{align}", 4, r"\alhpa"),
    "open brace": ("$\\frac{1}{2}$\n\n$$\\frac{1}$$", 2, r"\frac cannot be set"),
    "broken maths": ("$a^2$\n\n$$a^$$ and $b$", 2, "this formula cannot be set"),
    "citation": ("@freund1997 and\n@freund199.", 1, "@freund199 is neither"),
    "reference": ("Fine.\n\nSee \\eqref{nowhere}.", 2, "neither a label"),
    "picture": ("Fine.\n\n![A cat](cat.png)", 2, "there is no picture cat.png"),
    "per cent": ("\\begin{itemize}\n\\item 90% of it\n\\end{itemize}", 1, "for per cent"),
    "link": ("Fine.\n[There](#nowhere)", 1, "leads to nothing"),
}
CHUNK_ERRORS = [
    (chunk("#| echo: false\n\nx = 1\n\ny = x / 0"), 6, "ZeroDivisionError"),
    (chunk("x = 1") + chunk("x = 1\ny = = 2"), 7, "SyntaxError"),
    (chunk("from analysis import mine"), 2, "Your analysis.py has the name"),
]
RENDER_ERRORS = {
    "filter": FILTER_ERRORS["bad maths"],
    "chunk": CHUNK_ERRORS[0],
    "inline": ("Fine.\n\nIt is `{python} nothing`.", 2, "NameError"),
    "template": (chunk('show("boosting/v")'), 2, "Did you mean 'boosting/iv'?"),
    "false step": ("<!-- given: x > 0 -->\n\n$$\nx + x\n= 3x\n$$", 4, "This step is false"),
    "part": ("# Mine {part=bosting}", 0, "Did you mean 'boosting'?"),
}


@pytest.mark.parametrize("case", RENDER_ERRORS)
def test_an_error_stops_the_render_with_its_line(workings, tmp_path, case):
    text, below, cause = RENDER_ERRORS[case]
    write(tmp_path, {"_quarto.yml": SETTINGS, "report.qmd": f"{FRONT}\n{text}\n"})
    run = workings("render", "--to", "html")
    assert run.code == 1
    assert f"report.qmd, line {FIRST + below}: " in run.err
    assert cause in run.err


def test_the_filters_name_each_error_with_its_line(tmp_path):
    for case, (text, _, _) in FILTER_ERRORS.items():
        front = json.dumps({"sources": ["report.qmd"]})
        write(tmp_path / case, {"report.qmd": f"{FRONT}\n{text}\n", ".workings/front.json": front})
    script, extension = ROOT / "tests/filter_errors.lua", ROOT / "_extensions/workings"
    done = command("quarto", "pandoc", "lua", script, extension, *FILTER_ERRORS, cwd=tmp_path)
    messages = json.loads(done.stdout)
    for (_, below, cause), message in zip(FILTER_ERRORS.values(), messages, strict=True):
        assert f"report.qmd, line {FIRST + below}: " in message
        assert cause in message


def test_one_kernel_names_each_error_with_its_line(tmp_path, monkeypatch):
    document, expected = FRONT + "\n", []
    for text, below, cause in CHUNK_ERRORS:
        line = len(document.splitlines()) + 1 + below
        expected.append(f"workings: report.qmd, line {line}: .*{cause}")
        document += f"{text}\n"
    write(tmp_path, {"_quarto.yml": SETTINGS, "report.qmd": document, "analysis.py": "mine = 1"})
    write_all(tmp_path, build_files(compute(Project(tmp_path), Request())))
    monkeypatch.setenv("WORKINGS_BUILD", str(tmp_path / ".workings"))
    with run_kernel(kernel_name="workings") as kernel:
        chunks = read_outline(document).all_chunks
        replies = [kernel.execute(each.code, reply=True, stop_on_error=False) for each in chunks]
    said = [line for reply in replies for line in reply["content"].get("traceback", [])[-1:]]
    for pattern, message in zip(expected, said, strict=True):
        assert re.match(pattern, message)
