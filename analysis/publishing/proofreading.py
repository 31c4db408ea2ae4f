"""`workings check`: every fault in a report's text that can be found without Quarto."""

import re
from collections.abc import Iterator, Mapping

from analysis import markdown
from analysis.engine.results import Results
from analysis.errors import Problem, suggestion
from analysis.project.layout import DOCUMENT, TEMPLATES, starter_files
from analysis.publishing.draft import Draft
from analysis.publishing.maths_check import check_maths
from analysis.publishing.outline import read_outline

NOT_PROSE = (*markdown.CODE, "front_matter", "comment", "displayed", "inline")
REFERENCES = re.compile(r"(?<![\w\\/.])@(\w(?:[\w:.-]*\w)?)|\]\(#([^)\s]+)|\\(?:eq)?ref\{(.*?)\}")
LABELS = re.compile(r"\{[^{}\n]*?#([\w:.-]+)|^#\| *label: *(\S+)|\\label\{(.*?)\}", re.MULTILINE)


def proofread(results: Results) -> tuple[str, list[str]]:
    """A sentence on what was looked at, and a message for each fault."""
    draft, filled, faults = Draft(results), {}, []
    shown = [name for name, _ in draft.shown()]
    for name in dict.fromkeys([*shown, *draft.templates.names]):
        try:
            filled[name] = draft.filled(name)
        except Problem as fault:
            faults.append(str(fault))
    derivations, false_steps = check_maths(draft, list(filled))
    texts = {f"{TEMPLATES}/{name}.md": text for name, text in filled.items() if text}
    # A template that could not be filled still has its labels, so its fault is told only once.
    unfilled = [draft.templates.sources[name] for name in shown if name not in filled]
    faults += [*false_steps, *_dangling(results, texts | {DOCUMENT: draft.own_text}, unfilled)]
    checked, argued = (
        sum(getattr(d, count) for d in derivations) for count in ("checked", "argued")
    )
    return (
        f"Templates filled: {len(texts)}. Steps of maths checked: {checked}. "
        f"Steps argued in words: {argued}. Faults: {len(faults)}."
    ), faults


def _dangling(results: Results, texts: Mapping[str, str], unfilled: list[str]) -> Iterator[str]:
    files, whole = results.project.files, "\n".join([*texts.values(), *unfilled])
    bibliographies = (
        text
        for each in (files, starter_files())
        for name, text in each.items()
        if name.endswith(".bib")
    )
    known = {
        key.decode() for text in bibliographies for key in re.findall(rb"@\w+\{\s*([^,\s]+)", text)
    }
    known |= {"".join(found) for found in LABELS.findall(whole)}
    known |= {section.id for section in read_outline(whole).walk()}
    exhibits = re.findall(r"""(figure|tabulate)\(["'](.*?)["']""", "".join(unfilled))
    known |= {f"{'fig' if macro == 'figure' else 'tbl'}-{id}" for macro, id in exhibits}
    for file, text in texts.items():
        prose = markdown.without(text, NOT_PROSE)
        for found in REFERENCES.finditer(prose):
            id = "".join(found.groups(""))
            if known.isdisjoint([id, id[0].lower() + id[1:]]):  # @Fig-a is the same as @fig-a.
                source = files[file].decode("utf-8-sig", "replace")
                line = markdown.source_line(source, text, found.start())
                yield (
                    f"{file}, line {line}: {id!r} is neither a label in this report nor an entry "
                    f"of its bibliography.{suggestion(id, known)}"
                )
